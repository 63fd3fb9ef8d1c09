"""What a segmentation and a size chart have in common: their tables, and their four files."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from keenmeans.segments.base_model import BaseModel
from keenmeans.tables.destination import Destination
from keenmeans.tables.paths import user_path
from keenmeans.tables.table import Table
from keenmeans.tables.writing import write_table

_SEGMENTS, _MODEL, _REPORT = "segments.csv", "model.json", "report.html"
_ALL_FILES = ("assignments.csv", "assignments.parquet", _SEGMENTS, _MODEL, _REPORT)


def result_destination(folder: Path, source: Path | None, overwrite: bool) -> Destination:
    """Where a result goes, given the file that it comes from."""
    return Destination(user_path(folder), _ALL_FILES, overwrite, [source] if source else [])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """Its tables are pandas for pandas input, Arrow for Arrow, and Polars for anything else."""

    model: BaseModel
    table: Table  # one row a customer
    added: pl.DataFrame
    options: dict[str, Any]  # the arguments that were not left at their defaults

    @cached_property
    def assignments(self) -> Any:
        """Every customer, in order, with its segment, distance, runner-up and margin."""
        return self.table.native_with(self.added)

    @cached_property
    def segments(self) -> Any:
        """One row a segment: its number, name, size and figures in the user's units."""
        return self.table.as_native(self._segment_rows())

    @abstractmethod
    def report(self) -> str:
        """The contents of `report.html`."""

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
            (scratch / _REPORT).write_text(self.report(), "utf-8")
        return [destination.folder / name for name in (assignments, _SEGMENTS, _MODEL, _REPORT)]

    @abstractmethod
    def _segment_rows(self) -> pl.DataFrame: ...
