"""A finished segmentation, and the files that it is saved as."""

import os
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from keenmeans.segments.judging.choice import Trial
from keenmeans.segments.judging.verdict import VERDICTS
from keenmeans.segments.model import Model
from keenmeans.segments.placing import notes_on_placing
from keenmeans.segments.profiles import Members, Profile, Spread
from keenmeans.segments.traits import Contrasts
from keenmeans.tables.destination import Destination
from keenmeans.tables.paths import user_path
from keenmeans.tables.table import Table
from keenmeans.tables.writing import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEGMENTS, _MODEL, _REPORT = "segments.csv", "model.json", "report.html"
_ALL_FILES = ("assignments.csv", "assignments.parquet", _SEGMENTS, _MODEL, _REPORT)


def result_destination(folder: Path, source: Path | None, overwrite: bool) -> Destination:
    """Where a result goes, given the file that it comes from."""
    return Destination(user_path(folder), _ALL_FILES, overwrite, [source] if source else [])


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """What `keenmeans.segment` returns.

    Its tables are pandas for pandas input, Arrow for Arrow, and Polars for anything else.
    """

    model: Model
    _: KW_ONLY
    table: Table  # one row a customer
    added: pl.DataFrame
    sources: pl.DataFrame  # one column a feature, in the user's units
    members: Members
    profiles: list[Profile]  # of the columns clustered on, then of those that only describe
    contrasts: Contrasts
    decisions: dict[str, str]  # what was done to each column clustered on
    trials: list[Trial]  # the best first if k was chosen, and otherwise by k
    value: str | None  # the column that says what a customer is worth
    options: dict[str, Any]  # the arguments that were not left at their defaults

    @cached_property
    def assignments(self) -> Any:
        """Every customer, in order, with its segment, distance, runner-up and margin."""
        return self.table.native_with(self.added)

    @cached_property
    def segments(self) -> Any:
        """One row a segment: its number, name, size, means and medians in the user's units."""
        return self.table.as_native(self._segment_rows())

    @property
    def notes(self) -> list[str]:
        """What a careful reader should know of how the table was read, and of the result."""
        notes = [*self.table.notes, *notes_on_placing(self.table, self.added)]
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
            "segments": [
                {
                    "segment": number,
                    "name": each.name,
                    "size": each.size,
                    "mean": dict(each.mean),
                    "stability": each.stability,
                }
                for number, each in enumerate(model.segments)
            ],
            "prepared": dict(self.decisions),
            "left_out": {each.column: each.reason for each in model.left_out},
            "trials": [trial._asdict() for trial in self.trials],
            "notes": self.notes,
        }

    def report(self) -> str:
        """The contents of `report.html`: one offline page, with no customer's details in it."""
        from keenmeans.export.report import report

        return report(self)

    def charts(self) -> dict[str, "Figure"]:
        """The report's charts as matplotlib figures, by name. pyplot does not know of them."""
        from keenmeans.export.charts import charts

        return charts(self)

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the assignments, `segments.csv`, `model.json` and `report.html`: all, or none.

        An earlier result is replaced only with `overwrite`, and the input never is.
        Returns the paths written.
        """
        destination = result_destination(Path(folder), self.table.path, overwrite)
        assignments = "assignments" + self.table.saved_suffix
        with destination.staging() as scratch:
            write_table(self.table.cells_with(self.added), scratch / assignments)
            write_table(self._segment_rows(), scratch / _SEGMENTS)
            (scratch / _MODEL).write_bytes(self.model.to_json())
            (scratch / _REPORT).write_bytes(self.report().encode())
        return [destination.folder / name for name in (assignments, _SEGMENTS, _MODEL, _REPORT)]

    def _repr_html_(self) -> str:
        from keenmeans.export.report import notebook_view

        return notebook_view(self)

    def __repr__(self) -> str:
        model = self.model
        lines = [f"Segmentation of {model.fit.rows:,} rows: {VERDICTS[model.fit.structure][0]}"]
        lines += [f"  {n}: {s.name} (size {s.size:,})" for n, s in enumerate(model.segments)]
        lines += [f"  {note}" for note in self.notes]
        lines += [f"  Left out {each.column!r}: {each.reason}" for each in model.left_out]
        return "\n".join(lines)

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
