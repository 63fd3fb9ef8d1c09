"""A finished segmentation, and the files that it is saved as."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from keenmeans.segments.model import Model
from keenmeans.tables.destination import Destination
from keenmeans.tables.paths import user_path
from keenmeans.tables.table import Table
from keenmeans.tables.writing import write_table

_SEGMENTS, _MODEL = "segments.csv", "model.json"
_ALL_FILES = ("assignments.csv", "assignments.parquet", _SEGMENTS, _MODEL)


def result_destination(folder: Path, source: Path | None, overwrite: bool) -> Destination:
    """Where a result goes, given the file that it comes from."""
    return Destination(user_path(folder), _ALL_FILES, overwrite, [source] if source else [])


@dataclass(frozen=True, eq=False, repr=False)
class Segmentation:
    """What `keenmeans.segment` returns.

    Its tables are pandas for pandas input, Arrow for Arrow, and Polars for anything else.
    """

    model: Model
    table: Table = field(kw_only=True)
    added: pl.DataFrame = field(kw_only=True)

    @cached_property
    def assignments(self) -> Any:
        """Every input row, in order, with its segment, distance, runner-up and margin."""
        return self.table.native_with(self.added)

    @cached_property
    def segments(self) -> Any:
        """One row a segment: its number, name, size, share and means in the user's units."""
        return self.table.as_native(self._segment_rows())

    def summary(self) -> dict[str, Any]:
        """The result as plain data: what `keenmeans segment --json` prints."""
        model = self.model
        return {
            "rows": model.fit.rows,
            "k": len(model.segments),
            "features": model.columns,
            "left_out": {each.column: each.reason for each in model.left_out},
            "inertia": model.fit.inertia,
            "converged": model.fit.converged,
            "segments": [
                {"segment": number, "name": each.name, "size": each.size, "mean": dict(each.mean)}
                for number, each in enumerate(model.segments)
            ],
        }

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the assignments, `segments.csv` and `model.json`: all of them, or none.

        An earlier result is replaced only with `overwrite`, and the input never is.
        Returns the paths written.
        """
        destination = result_destination(Path(folder), self.table.path, overwrite)
        assignments = "assignments" + self.table.saved_suffix
        with destination.staging() as scratch:
            rows = self.table.cells_with(self.added)
            write_table(rows, scratch / assignments, numeric=self.model.columns)
            write_table(self._segment_rows(), scratch / _SEGMENTS)
            (scratch / _MODEL).write_bytes(self.model.to_json())
        return [destination.folder / name for name in (assignments, _SEGMENTS, _MODEL)]

    def __repr__(self) -> str:
        lines = [f"Segmentation of {self.model.fit.rows:,} rows"]
        lines += [f"  {n}: {s.name} (size {s.size:,})" for n, s in enumerate(self.model.segments)]
        lines += [f"  Left out {each.column!r}: {each.reason}" for each in self.model.left_out]
        return "\n".join(lines)

    def _segment_rows(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "segment": number,
                "segment_name": segment.name,
                "size": segment.size,
                "share": segment.size / self.model.fit.rows,
                **{f"mean_{column}": mean for column, mean in segment.mean.items()},
            }
            for number, segment in enumerate(self.model.segments)
        )
