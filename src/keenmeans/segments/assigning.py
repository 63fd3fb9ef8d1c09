"""Placing new rows by a saved model, a part at a time, and saying what is odd about them."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from keenmeans.segments.base_model import BaseModel, Glimpse
from keenmeans.segments.orders.roll_up import Day
from keenmeans.segments.placing import (
    count_remarkable,
    notes_on_clashes,
    notes_on_counts,
    present_name,
)
from keenmeans.segments.sources.parts import Parts, merged_notes
from keenmeans.tables.table import Table, renamings


class _Placed(NamedTuple):
    frame: pl.DataFrame
    counts: Counter[str]
    glimpse: Glimpse | None
    notes: tuple[str, ...]


class Batch:
    """`notes` and `drift` are complete once all the `frames` have been taken."""

    def __init__(
        self,
        model: BaseModel,
        rows: Table | Parts,
        as_of: Day | None = None,
        is_typed: bool = False,
    ) -> None:
        """With `is_typed`, text that the model reads as numbers is written as numbers."""
        self._is_typed = is_typed
        if isinstance(rows, Parts):
            first = rows.glance()
            if log := model.log_columns(first):
                rows = rows.narrowed(set(map(first.name_of, log)), first.cells.width)
            else:
                rows = rows.knowing(model.customers(first, as_of))
        self._model = model
        self._rows = rows if isinstance(rows, Parts) else model.customers(rows, as_of)
        self.n_rows = self._rows.n_rows if isinstance(self._rows, Parts) else len(self._rows.cells)
        self.notes: list[str] = []
        self.drift: list[str] = []

    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows with their added columns, as they are written to a file."""
        rows, counts, notes = self._rows, Counter[str](), []
        glimpses: list[Glimpse] = []
        parts = rows.map(self._place) if isinstance(rows, Parts) else [self._place(rows)]
        for placed in parts:
            counts.update(placed.counts)
            glimpses += filter(None, [placed.glimpse])
            notes.append(placed.notes)
            yield placed.frame
        self.notes = [*(rows.notes if isinstance(rows, Parts) else ()), *merged_notes(notes)]
        self.notes += notes_on_counts(counts)
        if glimpses:
            self.drift = self._model.drift_in(*map(pl.concat, zip(*glimpses, strict=True)))

    def _place(self, table: Table) -> _Placed:
        columns, added, glimpse = self._model.place_part(table, self.n_rows)
        notes = (*table.notes, *notes_on_clashes(table, added.columns))
        frame = table.cells_with(added)
        for column in columns if self._is_typed else ():
            name = table.name_of(present_name(table, column.name))
            name = renamings(table.cells.columns, added.columns).get(name, name)
            if column.kind == "number" and frame.schema[name] == pl.String:
                frame = frame.with_columns(column.values.alias(name))
        return _Placed(frame, count_remarkable(added), glimpse, notes)
