"""What a segmentation and a size chart have in common: their tables, and their four files."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from keenmeans.segments.base_model import BaseModel
from keenmeans.segments.sources.source import Placer, Source
from keenmeans.tables.destination import Destination
from keenmeans.tables.paths import user_path
from keenmeans.tables.table import Table
from keenmeans.tables.writing import write_table
from keenmeans.threads import Background

_SEGMENTS, _MODEL, _REPORT = "segments.csv", "model.json", "report.html"
_ALL_FILES = ("assignments.csv", "assignments.parquet", _SEGMENTS, _MODEL, _REPORT)


def result_destination(folder: Path, source: Path | None, overwrite: bool) -> Destination:
    """Where a result goes, given the file that it comes from."""
    return Destination(user_path(folder), _ALL_FILES, overwrite, [source] if source else [])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(ABC):
    """Its tables are pandas for pandas input, Arrow for Arrow, and Polars for anything else."""

    model: BaseModel
    source: Source  # one row a customer
    options: dict[str, Any]  # the arguments that were not left at their defaults

    @property
    def table(self) -> Table:
        return self.source.table

    @cached_property
    def assignments(self) -> Any:
        """Every customer, in order, with its segment, distance, runner-up and margin.

        This loads a table that was read in parts. `save` does not.
        """
        return self.source.with_added(self._placer())

    @cached_property
    def segments(self) -> Any:
        """One row a segment: its number, name, size and figures in the user's units."""
        return self.table.as_native(self._segment_rows())

    def rename(self, segment: int | str, name: str) -> Self:
        """A copy in which a segment, given by its number or its name, has a new name."""
        return replace(self, model=self.model.rename(segment, name))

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
        with destination.staging() as scratch, Background() as thread:
            report = thread.submit(self.report)  # It needs the GIL, and writing does not.
            self.source.write(self._placer(), scratch / assignments)
            write_table(self._segment_rows(), scratch / _SEGMENTS)
            (scratch / _MODEL).write_bytes(self.model.to_json())
            (scratch / _REPORT).write_bytes(report.result().encode())
        return [destination.folder / name for name in (assignments, _SEGMENTS, _MODEL, _REPORT)]

    @abstractmethod
    def _placer(self) -> Placer: ...

    @abstractmethod
    def _segment_rows(self) -> pl.DataFrame: ...
