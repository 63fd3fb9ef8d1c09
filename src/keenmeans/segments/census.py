"""One pass over all the rows, for every figure that is not left to the sample."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.columns import Column, Kind, read_column
from keenmeans.segments.features import Feature, Number, sources_of
from keenmeans.segments.placing import place_rows, read_features
from keenmeans.segments.profiles import Tallies, tally
from keenmeans.segments.refit.moves import count_moves
from keenmeans.tables.table import Table
from keenmeans.threads import map_on_threads

CLOSE_CALL = 0.1  # The runner-up is less than this much farther than the nearest centre.


@dataclass(frozen=True)
class Census:
    """The figures of two runs of rows add up to those of both."""

    sizes: np.ndarray
    close_calls: np.ndarray
    inertia: float
    tallies: Tallies
    capped: Counter[tuple[str, str]]  # by column, and "low" or "high"
    rare_members: list[pl.DataFrame]  # their cells
    moves: np.ndarray | None  # from the previous model's segments
    placed: pl.DataFrame | None  # kept only for a table that is in memory

    def __add__(self, other: "Census") -> "Census":
        shared = self.tallies.keys() & other.tallies.keys()
        return Census(
            self.sizes + other.sizes,
            self.close_calls + other.close_calls,
            self.inertia + other.inertia,
            {name: self.tallies[name] + other.tallies[name] for name in shared},
            self.capped + other.capped,
            self.rare_members + other.rare_members,
            None if self.moves is None else self.moves + other.moves,
            None,
        )


@dataclass(frozen=True)
class Counting:
    """What is to be counted. It is sent to wherever the rows are."""

    features: Sequence[Feature]
    centres: np.ndarray
    described: Mapping[str, Kind]
    levels: Mapping[str, Sequence[str]]
    rare: Mapping[int, int]  # for a segment that the sample hardly has, keep one member in so many
    previous_centres: np.ndarray | None
    keeps_placed: bool

    def __call__(self, table: Table) -> Census:
        columns, k = read_features(table, self.features), len(self.centres)
        sources = sources_of(columns, self.features)
        read = partial(self._read_described, table)
        columns += filter(None, map_on_threads(read, list(self.described), pl.thread_pool_size()))
        placed = place_rows(sources, self.features, self.centres)
        labels = placed["segment"].fill_null(-1).to_numpy()
        is_close = placed["margin"] < CLOSE_CALL * placed["distance"]
        kept = [np.flatnonzero(labels == segment)[::step] for segment, step in self.rare.items()]
        moves = None
        if (earlier := self.previous_centres) is not None:
            before = place_rows(sources, self.features, earlier)["segment"]
            moves = count_moves(before, placed["segment"], len(earlier), k)
        return Census(
            np.bincount(labels + 1, minlength=k + 1)[1:],
            np.bincount(placed["segment"].filter(is_close).to_numpy(), minlength=k),
            float(np.square(placed["distance"].drop_nulls().to_numpy()).sum()),
            tally(columns, labels, k, self.levels),
            _count_capped(self.features, sources),
            [table.cells[rows] for rows in kept if len(rows)],
            moves,
            placed if self.keeps_placed else None,
        )

    def _read_described(self, table: Table, name: str) -> Column | None:
        try:
            return read_column(table, name, self.described[name], levels=tuple(self.levels[name]))
        except InputError:  # A column that is not used never stops the run.
            return None


def _count_capped(features: Sequence[Feature], sources: pl.DataFrame) -> Counter[tuple[str, str]]:
    def count(pair: tuple[Feature, pl.Series]) -> dict[tuple[str, str], int]:
        feature, values = pair
        if not isinstance(feature, Number) or feature.low is None or feature.high is None:
            return {}
        values = values.cast(pl.Float64) if values.dtype == pl.Float32 else values
        beyond = {"low": values < feature.low, "high": values > feature.high}
        return {(feature.column, side): int(rows.sum()) for side, rows in beyond.items()}

    counts = map_on_threads(count, list(zip(features, sources, strict=True)), pl.thread_pool_size())
    return Counter({key: number for each in counts for key, number in each.items()})
