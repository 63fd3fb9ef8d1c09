"""A finished segmentation."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from keenmeans.segments.base_result import Result
from keenmeans.segments.census import Census
from keenmeans.segments.judging.choice import Trial
from keenmeans.segments.judging.verdict import VERDICTS
from keenmeans.segments.model import Model
from keenmeans.segments.placing import (
    ADDED,
    notes_on_clashes,
    notes_on_counts,
    with_names,
)
from keenmeans.segments.profiles import Members, Profile, Spread
from keenmeans.segments.refit.comparison import Changes
from keenmeans.segments.sources.source import Placer
from keenmeans.segments.traits import Contrasts
from keenmeans.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmentation(Result):
    """What `keenmeans.segment` returns."""

    model: Model
    census: Census
    sources: pl.DataFrame  # of a sample: one column a feature, in the user's units
    members: Members  # of the same rows
    profiles: list[Profile]  # of the columns clustered on, then of those that only describe
    contrasts: Contrasts
    decisions: dict[str, str]  # what was done to each column clustered on
    trials: list[Trial]  # the best first if k was chosen, and otherwise by k
    value: str | None  # the column that says what a customer is worth
    changes: Changes | None  # since the previous model

    @property
    def is_k_chosen(self) -> bool:
        return not self.options.keys() & {"k", "previous"}

    @property
    def notes(self) -> list[str]:
        """What a careful reader should know of how the table was read, and of the result."""
        unplaced = {"unplaced": self.source.n_rows - self.model.fit.rows}
        notes = [
            *self.table.notes,
            *notes_on_clashes(self.table, ADDED),
            *notes_on_counts(unplaced),
        ]
        if not self.source.is_in_memory:
            notes.append("The table was read a part at a time.")
        if self.source.is_sampled:
            notes.append(
                "Column roles, scales, caps and medians are estimated from a random sample of "
                f"{self.source.sample.cells.height:,} rows. Segments, sizes and means count all."
            )
        for number, segment in enumerate(self.model.segments):
            if segment.size == 1:
                notes.append(f"Segment {number} has one member, so its figures are one customer's.")
        if not self.model.fit.converged:
            notes.append(f"The fit stopped after {self.model.fit.rounds} rounds, with rows moving.")
        return notes

    @property
    def value_shares(self) -> list[float] | None:
        """Each segment's share of the value column's total, unless some total is negative."""
        for each in self.profiles:
            if isinstance(each, Spread) and each.column == self.value:
                is_shared = each.totals.min() >= 0 and each.totals[-1] > 0
                return (each.totals[:-1] / each.totals[-1]).tolist() if is_shared else None
        return None

    def summary(self) -> dict[str, Any]:
        """The result as plain data: what `keenmeans segment --json` prints."""
        model = self.model
        return {
            "rows": model.fit.rows,
            "k": len(model.segments),
            "features": model.columns,
            "inertia": model.fit.inertia,
            "structure": model.fit.structure,
            "converged": model.fit.converged,
            "segments": [each.summary(number) for number, each in enumerate(model.segments)],
            "prepared": dict(self.decisions),
            "left_out": {each.column: each.reason for each in model.left_out},
            "trials": [trial._asdict() for trial in self.trials],
            "notes": self.notes,
            **({"previous": self.changes.summary()} if self.changes else {}),
        }

    def report(self) -> str:
        """The contents of `report.html`: one offline page, with no customer's details in it."""
        from keenmeans.export.report import report

        return report(self)

    def charts(self) -> dict[str, "Figure"]:
        """The report's charts as matplotlib figures, by name. pyplot does not know of them."""
        from keenmeans.export.charts import charts

        return charts(self)

    def _repr_html_(self) -> str:
        from keenmeans.export.report import notebook_view

        return notebook_view(self)

    def __repr__(self) -> str:
        model = self.model
        lines = [f"Segmentation of {model.fit.rows:,} rows: {VERDICTS[model.fit.structure][0]}"]
        lines += [f"  {n}: {s.name} (size {s.size:,})" for n, s in enumerate(model.segments)]
        changes = [self.changes.headline, *self.changes.sentences] if self.changes else []
        lines += [f"  {note}" for note in (*changes, *self.notes)]
        lines += [f"  Left out {each.column!r}: {each.reason}" for each in model.left_out]
        return "\n".join(lines)

    def _placer(self) -> Placer:
        if (placed := self.census.placed) is not None:
            return lambda table: with_names(placed, self.model.names)
        return partial(_place, self.model)

    def _segment_rows(self) -> pl.DataFrame:
        segments, rows = self.model.segments, self.model.fit.rows
        figures: dict[str, Any] = {"share": [each.size / rows for each in segments]}
        if shares := self.value_shares:
            figures[f"share_of_{self.value}"] = shares
        figures["stability"] = [each.stability for each in segments]
        for label in segments[0].mean:
            figures[f"mean_{label}"] = [each.mean[label] for each in segments]
        for each in self.profiles[: len(self.model.columns)]:
            if isinstance(each, Spread) and each.kind == "number":
                figures[f"median_{each.column}"] = each.medians[:-1]
        return pl.DataFrame(
            {
                "segment": range(len(segments)),
                "segment_name": self.model.names,
                "size": [each.size for each in segments],
                **{n: pl.Series(v, dtype=pl.Float64, nan_to_null=True) for n, v in figures.items()},
            }
        )


def _place(model: Model, table: Table) -> pl.DataFrame:
    return model.place(model.read_columns(table)).select(ADDED)
