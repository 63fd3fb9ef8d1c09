"""Options that several commands share, and the reading of lists."""

import csv
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from keenmeans.errors import InputError
from keenmeans.tables.options import DateOrder, DecimalMark, Reading

# Text, not a Path: "-" is standard input, and "./-" a file.
TablePath = Annotated[str, Parameter(allow_leading_hyphen=True)]
Names = Annotated[list[str] | None, Parameter(metavar="A,B", json_list=False)]
ColumnName = Annotated[str | None, Parameter(metavar="COL")]
OutFolder = Annotated[Path, Parameter(metavar="DIR")]
AsOf = Annotated[str | None, Parameter(metavar="DATE")]
Memory = Annotated[str | None, Parameter(metavar="SIZE")]
Flag = Annotated[bool, Parameter(show_default=False)]
AsJson = Annotated[Flag, Parameter(name="--json")]


@Parameter(name="*", group=Group("Reading a database, or a file that is ambiguous", sort_key=9))
@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Reading):
    """The fields of `Reading`, with their help.

    Args:
        sheet: The sheet of a workbook.
        encoding: Such as utf-8 or cp1252.
        separator: The character between the columns, or tab or space.
        decimal: The mark before the decimals, where 1.234 could be either.
        dates: The order, where 03/04/2024 could be either.
        header: Whether the first row holds the names of the columns.
        query: The SELECT to read, where TABLE is a SQLAlchemy URL such as sqlite:///shop.db.
    """

    sheet: Annotated[str | None, Parameter(metavar="NAME")] = None
    encoding: Annotated[str | None, Parameter(metavar="NAME")] = None
    separator: Annotated[str | None, Parameter(metavar="CHAR")] = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    query: Annotated[str | None, Parameter(metavar="SQL", allow_leading_hyphen=True)] = None


AUTOMATIC = ReadingOptions()


def split_names(options: list[str] | None) -> list[str]:
    """Split at commas as a CSV line is split, so that a name with a comma can be quoted."""
    lines = [line for option in options or [] for line in option.splitlines()]
    return [item for items in csv.reader(lines, skipinitialspace=True) for item in items if item]


def split_pairs(
    options: list[str] | None, convert: Callable[[str], Any], example: str
) -> dict[str, Any]:
    def pair(option: str) -> tuple[str, Any]:
        with suppress(ValueError):
            name, setting = option.rsplit("=", 1)
            return name, convert(setting)
        raise InputError(f"This option is written like {example}, not {option!r}.")

    return dict(map(pair, split_names(options)))
