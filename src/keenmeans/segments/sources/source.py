"""What a job needs of its rows. Only the way of passing over them differs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from keenmeans.backends.crews import Result
from keenmeans.backends.gaps import rows_in_memory
from keenmeans.backends.streamed import StreamedRows, shards_for
from keenmeans.core.seam import Rows
from keenmeans.segments.placing import ADDED, present_name
from keenmeans.segments.sources.parts import Parts
from keenmeans.tables.destination import part_path
from keenmeans.tables.parts.part import Part
from keenmeans.tables.sampling import sampled_rows, stride_for
from keenmeans.tables.table import Table
from keenmeans.tables.writing import write_frames, write_table

Placer = Callable[[Table], pl.DataFrame]  # gives the columns that are added to some rows
Preparer = Callable[[Table], np.ndarray]

_HEAD_ROWS, _EXCEPTIONS = 20_000, 20
_SHARE_FOR_BOUNDARIES = 0.35  # of the memory


class Source(ABC):
    table: Table  # every row if they are in memory, and otherwise the sample
    sample: Table
    n_rows: int
    is_in_memory: bool

    @property
    def is_sampled(self) -> bool:
        return self.sample.cells.height < self.n_rows

    def sample_exceptions(self, columns: Collection[str]) -> None:
        """Where the sample has one value of a column or none, add a few rows that have others."""
        sample = self.sample
        for name in columns if self.is_sampled else ():
            if len(seen := sample.column(name).drop_nulls().unique()) < 2:
                found = [each for each in self.map(partial(_others, name, seen)) if each.height]
                more = pl.concat(found).head(_EXCEPTIONS) if found else None
                self.sample = self.sample if more is None else with_rows(self.sample, [more])

    @abstractmethod
    def map(
        self, operation: Callable[[Table], Result], columns: Collection[str] | None = None
    ) -> Iterator[Result]:
        """Run on each run of rows, in order. `columns` are all that the operation reads."""

    @abstractmethod
    def head(self) -> Table:
        """Some thousands of the first rows."""

    @abstractmethod
    def prepared(
        self, prepare: Preparer, columns: Collection[str], k: int
    ) -> AbstractContextManager[Rows]:
        """All the rows, for Lloyd's loop."""

    @abstractmethod
    def with_added(self, place: Placer) -> Any:
        """All the rows with their added columns, as the user's kind of data frame."""

    @abstractmethod
    def write(self, place: Placer, path: Path) -> None: ...


class InMemory(Source):
    is_in_memory = True

    def __init__(self, table: Table) -> None:
        self.table = self.sample = table
        self.n_rows = table.cells.height
        if (stride := stride_for(*table.cells.shape)) > 1:
            rows = sampled_rows(0, self.n_rows, stride)
            self.sample = replace(
                table, cells=table.cells[rows], locate=lambda row: table.place(int(rows[row]))
            )

    def map(
        self, operation: Callable[[Table], Result], columns: Collection[str] | None = None
    ) -> Iterator[Result]:
        yield operation(self.table)

    def head(self) -> Table:
        return replace(self.table, cells=self.table.cells.head(_HEAD_ROWS))

    @contextmanager
    def prepared(self, prepare: Preparer, columns: Collection[str], k: int) -> Iterator[Rows]:
        yield rows_in_memory(prepare(self.table), k)

    def with_added(self, place: Placer) -> Any:
        return self.table.native_with(place(self.table))

    def write(self, place: Placer, path: Path) -> None:
        write_table(self.table.cells_with(place(self.table)), path)


class OnDisk(Source):
    is_in_memory = False

    def __init__(self, parts: Parts) -> None:
        self.parts, self.sample = parts.sampled()
        self.table, self.n_rows = self.sample, self.parts.n_rows

    def map(
        self, operation: Callable[[Table], Result], columns: Collection[str] | None = None
    ) -> Iterator[Result]:
        return self.parts.map(operation, None if columns is None else self._spelled(columns))

    def head(self) -> Table:
        return InMemory(next(part for part in self.parts.parts if part.n_rows).read()).head()

    @contextmanager
    def prepared(self, prepare: Preparer, columns: Collection[str], k: int) -> Iterator[Rows]:
        parts, names = self.parts.parts, self._spelled(columns)
        row = prepare(
            replace(self.sample, cells=self.sample.cells.head(1), context=parts[0].context)
        )
        with self.parts.crews() as (crew_of, processes):
            room = _SHARE_FOR_BOUNDARIES * self.parts.memory * processes
            shards = shards_for(
                [partial(_load, part, names, prepare) for part in parts],
                [part.n_rows for part in parts],
                share_kept=room / (self.n_rows * (row.nbytes + 4)),
            )
            yield cast(Rows, StreamedRows(crew_of(shards), row.shape[1]))

    def with_added(self, place: Placer) -> Any:
        return InMemory(self.parts.whole()).with_added(place)

    def write(self, place: Placer, path: Path) -> None:
        if self.parts.scheduler is None:
            write_frames(self.map(lambda table: table.cells_with(place(table))), path)
            return
        path.mkdir()
        save = partial(_save, place, path.absolute())
        list(self.parts.run(save, list(enumerate(self.parts.parts))))

    def _spelled(self, columns: Collection[str]) -> set[str]:
        """As in the files. An earlier result's own columns say what has been pushed aside."""
        return {self.sample.name_of(present_name(self.sample, name)) for name in columns} | {*ADDED}


def with_rows(sample: Table, more: list[pl.DataFrame]) -> Table:
    def locate(row: int) -> str:
        return sample.place(row) if row < sample.cells.height else "some row"

    return replace(sample, cells=pl.concat([sample.cells, *more]), locate=locate)


def _others(name: str, seen: pl.Series, table: Table) -> pl.DataFrame:
    cells = table.column(name)
    is_other = cells != seen[0] if len(seen) else cells.is_not_null()
    return table.cells.filter(is_other).head(_EXCEPTIONS)


def _load(part: Part, columns: Collection[str], prepare: Preparer) -> np.ndarray:
    return prepare(part.read(columns))


def _save(place: Placer, folder: Path, numbered: tuple[int, Part]) -> None:
    table = numbered[1].read()
    write_table(table.cells_with(place(table)), part_path(folder, numbered[0]))
