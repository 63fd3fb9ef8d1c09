"""A user's table: its cells, and the way back to the form in which it came."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import chain, count
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from keenmeans.errors import InputError

RENAMED_SUFFIX = "_input"
_MOST_LISTED = 12


@dataclass(frozen=True, eq=False)
class Table:
    """Cells held by Polars. Subclasses stand for the other forms that a table can take.

    Columns are fetched with `column`, never with `pl.col`, which would take a column called
    `*` or `^a.*$` for a pattern.
    """

    cells: pl.DataFrame
    path: Path | None = None
    saved_suffix: ClassVar[str] = ".csv"

    def column(self, name: str) -> pl.Series:
        """The named column, or an error that offers the nearest name."""
        names = self.cells.columns
        if name in names:
            return self.cells.get_column(name).alias("cell")
        by_folded = {other.casefold(): other for other in names}
        if close := get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.8):
            hint = f"Did you mean {by_folded[close[0]]!r}?"
        else:
            hint = f"Its columns are {listing(map(repr, names))}."
        raise InputError(f"The table has no column {name!r}. {hint}")

    def place(self, row: int) -> str:
        """Where the user will find a row, given its position from 0."""
        return f"row {row + 1:,}"

    def cells_with(self, added: pl.DataFrame) -> pl.DataFrame:
        """All that the table holds, then the added columns: what is written to a file."""
        return side_by_side(self.cells, added)

    def native_with(self, added: pl.DataFrame) -> Any:
        """The table and the added columns, as the kind of data frame that the user passed."""
        return self.cells_with(added)

    def as_native(self, frame: pl.DataFrame) -> Any:
        """Another frame, as the kind of data frame that the user passed."""
        return frame


def side_by_side(kept: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Join two frames of one height. Where names clash, the kept column is renamed."""
    return kept.rename(renamings(kept.columns, added.columns)).hstack(added)


def renamings(names: Sequence[str], reserved: Collection[str]) -> dict[str, str]:
    """New names for those of `names` that are reserved."""
    return {name: unused_name(name + RENAMED_SUFFIX, names) for name in names if name in reserved}


def unused_name(wanted: str, taken: Collection[str]) -> str:
    candidates = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
    return next(name for name in candidates if name not in taken)


def column_names(labels: Iterable[object]) -> list[str]:
    """Distinct text names for a header. A blank one is called what pandas would call it."""
    names = [str(label) or f"Unnamed: {position}" for position, label in enumerate(labels)]
    for name, uses in Counter(names).items():
        if uses > 1:
            raise InputError(f"{uses} columns are called {name!r}. Give each a name of its own.")
    return names


def listing(items: Iterable[str], separator: str = ", ") -> str:
    """A list that stays short enough for a message."""
    items = list(items)
    rest = len(items) - _MOST_LISTED
    return separator.join(items[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
