"""All that the report says of a segmentation, cut to what a reader can take in.

Every list has a limit, so the page has one too, whatever the size of the table.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from keenmeans.export import plots
from keenmeans.export.cards import Card, card
from keenmeans.export.command import repeating
from keenmeans.export.flows import Flow, flows
from keenmeans.export.headline import Headline, headline
from keenmeans.export.measures import Measure, feature_measures, labels_of, measures_of
from keenmeans.export.wording import shortened
from keenmeans.segments import hints
from keenmeans.segments.judging.verdict import VERDICTS
from keenmeans.segments.profiles import Mix
from keenmeans.segments.result import Segmentation

_MANY_SEGMENTS = 12  # Past this, the layout is denser.
_MOST_SEGMENTS = 40  # as many as there are colours
_MOST_ON_PAGE_ONE, _MOST_DESCRIBED, _MOST_LEVELS, _MOST_LISTED = 4, 10, 4, 300
_MOST_HEAT_ROWS, _MOST_HEAT_CELLS = 30, 600
_FEW_LEVELS, _COMMON_LEVEL = 12, 0.1
_LONGEST_NAME, _LONGEST_COMMAND = 120, 20_000
# Page one's reader has not heard of resampling.
_IN_BRIEF = {
    "natural": "There are real gaps between them, and they turn up again when the work is redone.",
    "reproducible": "They turn up again when the work is redone, but some shade into each other, "
    "so customers near a border could go either way.",
    "practical": "Like clothing sizes, these segments are useful for targeting, but the lines "
    "could as well be drawn in other places.",
}


class Row(NamedTuple):
    """One segment."""

    number: int
    name: str
    size: int
    share: float
    value_share: float | None
    stability: float | None
    close_calls: float


class Listing(NamedTuple):
    columns_by_reason: dict[str, list[str]]
    unlisted: int


class Summary:
    """Each part is worked out when it is first asked for: a notebook needs only page one."""

    def __init__(self, result: Segmentation) -> None:
        self.result, self.model, self.sizes = result, result.model, result.members.sizes
        self.k, self.customers = len(self.sizes), result.model.fit.rows
        self.has_many = self.k > _MANY_SEGMENTS
        self.verdict = VERDICTS[result.model.fit.structure]
        self.verdict_in_brief = _IN_BRIEF.get(result.model.fit.structure, self.verdict[1])
        self.labels = labels_of(result)
        self.measures = feature_measures(result, self.labels)
        self.value_shares = None if result.value_shares is None else np.array(result.value_shares)
        value = self.labels[result.value] if result.value and result.value_shares else ""
        # As it reads in a sentence: "Total charges" loses its capital, and "CLV" keeps it.
        self.value = value.lower() if value[1:].islower() else value
        self.file = result.table.path.name if result.table.path else None

    @cached_property
    def headline(self) -> Headline:
        return headline(self.sizes, self.value, self.value_shares, self._outcomes)

    @cached_property
    def rows(self) -> list[Row]:
        """Those of the headline and then the largest, if there are too many to show."""
        ranked = dict.fromkeys([*self.headline.segments, *np.argsort(-self.sizes, kind="stable")])
        segments, shares = self.model.segments, self.value_shares
        return [
            Row(
                number,
                shortened(segments[number].name, _LONGEST_NAME),
                segments[number].size,
                segments[number].size / self.customers,
                None if shares is None else shares[number],
                segments[number].stability,
                self.result.census.close_calls[number] / segments[number].size,
            )
            for number in sorted(map(int, list(ranked)[:_MOST_SEGMENTS]))
        ]

    @property
    def strips(self) -> list[tuple[str, list[tuple[int, float]]]]:
        """The customers, and then the value: each with the segments' numbers and shares."""
        customers = ("customers", [(row.number, row.share) for row in self.rows])
        value = (self.value, [(row.number, row.value_share or 0) for row in self.rows])
        return [customers, value] if self.value else [customers]

    @cached_property
    def key_measures(self) -> list[Measure]:
        """For page one: the columns that separate most, and an outcome such as churn."""
        count = _MOST_ON_PAGE_ONE // 2 if self.has_many else _MOST_ON_PAGE_ONE
        return [self.measures[j] for j in self._leading(count)] + self._outcomes[:1]

    @cached_property
    def cards(self) -> list[Card]:
        return [card(row.number, self.measures, self.result.contrasts) for row in self.rows]

    @cached_property
    def heat_map(self) -> list[plots.HeatRow]:
        leading = self._leading(min(_MOST_HEAT_ROWS, _MOST_HEAT_CELLS // len(self.rows)))
        return [plots.heat_row(self.measures[j], self.measures[j].gaps) for j in leading]

    @cached_property
    def described(self) -> list[plots.HeatRow]:
        """The columns not clustered on that differ most, outcomes first."""

        def interest(measures: list[Measure]) -> tuple[bool, float]:
            return hints.OUTCOME.fits(measures[0].column), max(m.strength for m in measures)

        columns = sorted(self._described_columns, key=interest, reverse=True)[:_MOST_DESCRIBED]
        return [plots.heat_row(m, m.clear_gaps) for measures in columns for m in measures]

    @property
    def undescribed(self) -> int:
        return max(len(self._described_columns) - _MOST_DESCRIBED, 0)

    @cached_property
    def dot_map(self) -> plots.DotMap:
        return plots.dot_map(self.result, [row.number for row in self.rows], self.measures)

    @cached_property
    def k_curve(self) -> plots.Curve | None:
        return plots.k_curve(self.result)

    @property
    def flows(self) -> list[Flow]:
        return flows(self.result.changes, _MOST_SEGMENTS) if self.result.changes else []

    @property
    def close_calls(self) -> float:
        return float(self.result.census.close_calls.sum() / self.customers)

    @property
    def used(self) -> Listing:
        return _listing(self.result.decisions.items())

    @property
    def left_out(self) -> Listing:
        return _listing((each.column, each.reason) for each in self.model.left_out)

    @property
    def command(self) -> str | None:
        """None if it is too long to print: part of a command would repeat another run."""
        command = repeating(self.result.table, self.result.options)
        return command if len(command) <= _LONGEST_COMMAND else None

    def _leading(self, count: int) -> list[int]:
        """The features that separate the segments most, in the table's order."""
        separation = (self.sizes @ self.result.contrasts.scores**2).round(6)
        return sorted(np.argsort(-separation, kind="stable")[:count].tolist())

    @cached_property
    def _described_columns(self) -> list[list[Measure]]:
        columns, seen = [], set()
        for profile in self.result.profiles[len(self.model.columns) :]:
            if isinstance(profile, Mix) and _may_name_people(profile):
                continue
            measures = measures_of(profile, self.labels[profile.column])
            # A level such as "No internet service" can recur in many columns. Once is enough.
            fresh = [m for m in measures if not m.level or (m.level, *m.typical) not in seen]
            telling = sorted(fresh, key=lambda m: -m.strength)[:_MOST_LEVELS]
            seen |= {(m.level, *m.typical) for m in telling}
            columns.append(sorted(telling, key=lambda m: -m.typical[-1]))
        return list(filter(None, columns))

    @cached_property
    def _outcomes(self) -> list[Measure]:
        outcomes = (each for each in self._described_columns if hints.OUTCOME.fits(each[0].column))
        return [measures[0] for measures in outcomes if len(measures) == 1]


def _may_name_people(mix: Mix) -> bool:
    """Where each person has several rows, names and e-mails repeat as a category's levels do."""
    is_scattered = len(mix.levels) > _FEW_LEVELS and mix.shares[-1].max() < _COMMON_LEVEL
    return is_scattered or any(re.search(r"\S@\S+\.", level) for level in mix.levels)


def _listing(reasons: Iterable[tuple[str, str]]) -> Listing:
    pairs = list(reasons)
    grouped: dict[str, list[str]] = {}
    for column, reason in pairs[:_MOST_LISTED]:
        grouped.setdefault(reason, []).append(shortened(column, _LONGEST_NAME))
    return Listing(grouped, max(len(pairs) - _MOST_LISTED, 0))
