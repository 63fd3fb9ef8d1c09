"""A user's column, read as one of the four kinds that can be clustered on or described."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from keenmeans.tables import values
from keenmeans.tables.table import Table

Kind = Literal["number", "date", "flag", "category"]

ANSWERS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "ja", "oui", "si", "sí", "sim", "wahr"], 1),
    **dict.fromkeys(["0", "false", "f", "no", "n", "nein", "nee", "non", "não", "falsch"], 0),
}
# A level with fewer members could be somebody's own words, or a slip of the keyboard.
FEWEST_IN_A_LEVEL = 5


@dataclass(frozen=True, eq=False)
class Column:
    """`values` is numeric, with nulls for blanks.

    It holds numbers; days since 1970; 1 for yes and 0 for no; or positions in `levels`, which run
    from the commonest to the rarest.
    """

    name: str
    kind: Kind
    values: pl.Series
    levels: tuple[str, ...] = ()

    def is_level(self, level: str) -> pl.Series:
        """In any case of letters; null for a blank."""
        folded = [each.lower() for each in self.levels]
        return self.values == (folded.index(level.lower()) if level.lower() in folded else -1)

    def level_counts(self) -> np.ndarray:
        return np.bincount(self.values.drop_nulls().to_numpy(), minlength=len(self.levels))


def read_column(
    table: Table, name: str, kind: Kind, advice: str = "", levels: tuple[str, ...] = ()
) -> Column:
    """With a model's `levels`, no row's reading depends on the rows that come with it."""
    if (name, kind, levels) not in table.parsed:
        table.parsed[name, kind, levels] = _read(table, name, kind, advice, levels)
    return table.parsed[name, kind, levels]


def _read(table: Table, name: str, kind: Kind, advice: str, levels: tuple[str, ...]) -> Column:
    if kind == "number":
        return Column(name, kind, values.numbers(table, name, advice))
    if kind == "date":
        return Column(name, kind, values.dates(table, name, advice).to_physical())
    cells = table.column(name)
    is_whole = cells.dtype.is_integer() or cells.dtype == pl.Boolean
    if kind == "flag" and is_whole and {cells.min(), cells.max()} <= {0, 1}:
        return Column(name, kind, cells.cast(pl.Int8))
    labels = values.labels(table, name, ("yes", "no") if kind == "flag" else levels)
    if kind == "category":
        return _category(name, labels)
    answers = {label: ANSWERS.get(label.lower()) for label in labels.drop_nulls().unique()}
    flags = labels.replace_strict(answers, default=None, return_dtype=pl.Int8)
    table.refuse(name, flags.is_null() & labels.is_not_null(), "which is not yes or no", advice)
    return Column(name, kind, flags)


def _category(name: str, labels: pl.Series) -> Column:
    """Labels that differ only in case are one level, which takes the commonest spelling."""
    uses = labels.drop_nulls().alias("label").value_counts().rows()
    totals: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for label, count in sorted(uses, key=lambda use: (-use[1], use[0])):
        totals[label.lower()] += count
        spellings.setdefault(label.lower(), label)
    places = {folded: place for place, (folded, _) in enumerate(totals.most_common())}
    codes = {label: places[label.lower()] for label, _ in uses}
    positions = labels.replace_strict(codes, default=None, return_dtype=pl.Int32)
    return Column(name, "category", positions, tuple(spellings[folded] for folded in places))
