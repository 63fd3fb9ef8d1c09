"""Passes over a table that is read a part at a time, here or on a Dask cluster."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from keenmeans.backends.crews import Crew, Result, ThreadCrew
from keenmeans.errors import InputError
from keenmeans.tables.parts.budget import in_words
from keenmeans.tables.parts.part import Part
from keenmeans.tables.sampling import sampled_rows, stride_for
from keenmeans.tables.table import Table

_CONTEXT_ROWS = 500
_PARTS_GLANCED = 6
_MOST_NOTES = 20


@dataclass(frozen=True, eq=False)
class Parts:
    parts: Sequence[Part]
    path: Path
    notes: tuple[str, ...]
    memory: int  # bytes, in each process
    scheduler: str | None = None

    @property
    def n_rows(self) -> int:
        """Of text, an estimate until `sampled` has counted them."""
        return sum(part.n_rows for part in self.parts)

    @property
    def n_bytes(self) -> int:
        return sum(part.n_bytes for part in self.parts)

    @contextmanager
    def crews(self) -> Iterator[tuple[Callable[[Sequence[Any]], Crew], int]]:
        """A way to hand out items, and the number of processes that will hold them."""
        if self.scheduler is None:
            yield ThreadCrew, 1
            return
        from keenmeans.backends.dask.connection import connected
        from keenmeans.backends.dask.crew import DaskCrew

        with connected(self.scheduler) as client:
            yield partial(DaskCrew, client), len(client.nthreads())

    def run(self, operation: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
        with self.crews() as (crew_of, _):
            yield from crew_of(items).map(operation)

    def map(
        self, operation: Callable[[Table], Result], columns: Collection[str] | None = None
    ) -> Iterator[Result]:
        return self.run(lambda part: operation(part.read(columns)), self.parts)

    def knowing(self, table: Table) -> "Parts":
        """Each part then reads its numbers and dates in the light of these other rows."""
        text = {cells.name: cells for cells in table.cells if cells.dtype == pl.String}
        context = pl.DataFrame(text).gather_every(table.cells.height // _CONTEXT_ROWS + 1)
        return replace(self, parts=[replace(part, context=context) for part in self.parts])

    def glance(self) -> Table:
        """A few rows from all along the table, to show how its text is written."""
        schema = self.parts[0].schema
        count = _PARTS_GLANCED if schema is None or pl.String in schema.dtypes() else 1
        places = np.linspace(0, len(self.parts) - 1, count).round().astype(int)
        return _stacked(list(self.run(_few_rows, [self.parts[at] for at in np.unique(places)])))

    def whole(self, columns: Collection[str] | None = None) -> Table:
        """Every row in memory."""
        tables = list(self.map(_detached, columns))
        counted = self._with_heights(table.cells.height for table in tables)
        return counted._joined(tables, range(counted.n_rows))

    def narrowed(self, columns: Collection[str], width: int) -> Table:
        """Some columns of an order log, which has to be rolled up in memory."""
        if (needed := 5 * self.n_bytes * len(columns) / width) > self.memory:
            raise InputError(
                f"An order log is rolled up in memory. This one needs about {in_words(needed)}, "
                f"and {in_words(self.memory)} is allowed. Raise --memory, or roll it up first."
            )
        table = self.whole(columns)
        note = "To save memory, the log's other columns were not read."
        return replace(table, notes=(*table.notes, *[note] * (len(columns) < width)))

    def sampled(self) -> tuple["Parts", Table]:
        """The sample of the table, and the parts with their rows counted."""
        width = len(self.parts[0].schema or self.parts[0].read().cells.columns)
        stride, starts = stride_for(self.n_rows, width), self._starts()
        drawn = list(self.run(partial(_draw, stride), list(zip(self.parts, starts, strict=True))))
        counted = self._with_heights(height for height, _ in drawn)
        if (stride_for(counted.n_rows, width), counted._starts()) != (stride, starts):
            return counted.sampled()  # A wrong estimate shifted the rows that were drawn.
        positions = sampled_rows(0, counted.n_rows, stride)
        sample = counted._joined([table for _, table in drawn], positions)
        return counted.knowing(sample), sample

    def _starts(self) -> list[int]:
        return list(accumulate((part.n_rows for part in self.parts[:-1]), initial=0))

    def _with_heights(self, heights: Iterable[int]) -> "Parts":
        pairs = zip(self.parts, heights, strict=True)
        return replace(self, parts=[replace(part, n_rows=height) for part, height in pairs])

    def _joined(self, tables: list[Table], positions: range | np.ndarray) -> Table:
        """`tables` has some rows of each part, and `positions` says where each is in the whole."""
        starts = self._starts()

        def locate(row: int) -> str:
            number = bisect_right(starts, position := int(positions[row])) - 1
            return self.parts[number].read().place(position - starts[number])

        notes = (*self.notes, *merged_notes([table.notes for table in tables]))
        return replace(_stacked(tables), path=self.path, notes=notes, locate=locate)


def merged_notes(by_part: Sequence[Sequence[str]]) -> list[str]:
    notes = list(dict.fromkeys(note for notes in by_part for note in notes))
    more = len(notes) - _MOST_NOTES
    return notes[:_MOST_NOTES] + [f"There were {more:,} more such notes."] * (more > 0)


def _stacked(tables: list[Table]) -> Table:
    filled = [table.cells for table in tables if table.cells.height]
    return replace(tables[0], cells=pl.concat(filled or [tables[0].cells], rechunk=False))


def _draw(stride: int, part_and_start: tuple[Part, int]) -> tuple[int, Table]:
    part, start = part_and_start
    table = part.read()
    rows = sampled_rows(start, table.cells.height, stride)
    return table.cells.height, _detached(replace(table, cells=table.cells[rows]))


def _few_rows(part: Part) -> Table:
    table = part.read()
    step = table.cells.height * _PARTS_GLANCED // _CONTEXT_ROWS + 1
    return _detached(replace(table, cells=table.cells.gather_every(step)))


def _detached(table: Table) -> Table:
    """Fit to be sent, and with no hold on the rows that it was cut from."""
    return replace(table, locate=None, context=None)
