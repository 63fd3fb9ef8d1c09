"""A user's table: its cells, and the way back to the form in which it came."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.limits import check_width
from keenmeans.tables.marks import marks_shown
from keenmeans.tables.numbers import with_decimal_points
from keenmeans.tables.options import AUTOMATIC, DecimalMark, Reading

RENAMED_SUFFIX = "_input"
_MOST_LISTED = 12
_LONGEST_QUOTE = 40


@dataclass(frozen=True, eq=False)
class Table:
    """Cells held by Polars. Subclasses stand for the other forms that a table can take.

    Columns are fetched with `column`, never with `pl.col`, which would take a column called
    `*` or `^a.*$` for a pattern.
    """

    cells: pl.DataFrame
    path: Path | None = None
    _: KW_ONLY
    # What reading did. They go into a report that is shared, so they never quote a cell.
    notes: tuple[str, ...] = ()
    reading: Reading = AUTOMATIC
    separator: str | None = None
    # For some rows of a larger table: where each stands in it, and a few of its other rows, which
    # may show how numbers and dates are written.
    locate: Callable[[int], str] | None = None
    context: pl.DataFrame | None = None
    folder_keys: tuple[str, ...] = ()  # columns that come from folders such as year=2024
    saved_suffix: ClassVar[str] = ".csv"

    def find(self, name: str) -> str | None:
        """The column's real name: `name`, or the only one like it but for case and spacing."""
        if name in self._by_name:
            return name
        alike = [other for other in self._by_name if _folded(other) == _folded(name)]
        return alike[0] if len(alike) == 1 else None

    def name_of(self, name: str) -> str:
        """As `find`, or an error that offers the nearest name."""
        if (found := self.find(name)) is not None:
            return found
        by_folded = {_folded(other): other for other in self._by_name}
        if close := get_close_matches(_folded(name), by_folded, n=1, cutoff=0.8):
            hint = f"Did you mean {by_folded[close[0]]!r}?"
        else:
            hint = f"Its columns are {listing(map(repr, self._by_name))}."
        raise InputError(f"The table has no column {name!r}. {hint}")

    def column(self, name: str) -> pl.Series:
        return self._by_name[self.name_of(name)].clone()

    def text_columns(self) -> list[pl.Series]:
        return [cells for cells in self._by_name.values() if cells.dtype == pl.String]

    def text_evidence(self) -> list[pl.Series]:
        """The text that may show how numbers and dates are written."""
        others = [] if self.context is None else Table(self.context).text_columns()
        return self.text_columns() + others

    def elsewhere(self, name: str) -> pl.Series:
        """Text from the same column in the table's other parts."""
        if self.context is None or name not in self.context.schema:
            return pl.Series("cell", dtype=pl.String)
        return self.context.get_column(name).alias("cell")

    def place(self, row: int) -> str:
        """Where the user will find a row, given its position from 0."""
        return (self.locate or self._own_place)(row)

    def _own_place(self, row: int) -> str:
        return f"row {row + 1:,}"

    def fault(self, name: str, faulty: pl.Series, problem: str, advice: str) -> InputError:
        """An error that points at the first of a column's faulty cells."""
        rows = faulty.arg_true()
        cell = str(self.column(name)[rows[0]])[:_LONGEST_QUOTE]
        more = f" (one of {len(rows):,} such cells)" if len(rows) > 1 else ""
        where = f"Column {name!r} holds {cell!r} at {self.place(rows[0])}"
        return InputError(f"{where}, {problem}{more}. {advice}".strip())

    def refuse(self, name: str, faulty: pl.Series, problem: str, advice: str) -> None:
        """Raise the `fault`, if there is one."""
        if faulty.any():
            raise self.fault(name, faulty, problem, advice)

    def cells_with(self, added: pl.DataFrame) -> pl.DataFrame:
        """All that the table holds, then the added columns: what is written to a file."""
        kept = {name: with_decimal_points(self, name) for name in self._by_name}
        return side_by_side(pl.DataFrame(kept), added)

    def native_with(self, added: pl.DataFrame) -> Any:
        """The table and the added columns, as the kind of data frame that the user passed."""
        return side_by_side(self.cells, added)

    def as_native(self, frame: pl.DataFrame) -> Any:
        """Another frame, as the kind of data frame that the user passed."""
        return frame

    @cached_property
    def decimal_marks(self) -> set[DecimalMark]:
        """The marks that some column plainly uses: the evidence on one that does not tell."""
        return set().union(*map(marks_shown, self.text_evidence()))

    @cached_property
    def parsed(self) -> dict[Any, Any]:
        """A place to keep what was worked out from the cells, since parsing text is slow."""
        return {}

    @cached_property
    def _by_name(self) -> dict[str, pl.Series]:
        return {cells.name: cells.alias("cell") for cells in self.cells.get_columns()}


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def side_by_side(kept: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Join two frames of one height. Where names clash, the kept column is renamed."""
    renamed = renamings(kept.columns, added.columns)
    return (kept.rename(renamed) if renamed else kept).hstack(added)


def renamings(names: Sequence[str], reserved: Collection[str]) -> dict[str, str]:
    """New names for those of `names` that are reserved."""
    return {name: unused_name(name + RENAMED_SUFFIX, names) for name in names if name in reserved}


def unused_name(wanted: str, taken: Collection[str]) -> str:
    candidates = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
    return next(name for name in candidates if name not in taken)


def column_names(labels: Iterable[object]) -> list[str]:
    """Distinct text names for a header. A blank one is called what pandas would call it."""
    names = [str(label) or f"Unnamed: {position}" for position, label in enumerate(labels)]
    check_width(len(names))
    for name, uses in Counter(names).items():
        if uses > 1:
            raise InputError(f"{uses} columns are called {name!r}. Give each a name of its own.")
    return names


def listing(items: Iterable[str], separator: str = ", ") -> str:
    """A list that stays short enough for a message."""
    items = list(items)
    rest = len(items) - _MOST_LISTED
    return separator.join(items[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def first_line(error: BaseException) -> str:
    """Libraries' errors go on to advise on their own arguments, which users cannot pass."""
    return str(error).partition("\n")[0][:200]
