"""What differs between databases, each in its own SQL, where `x`, `y` and `z` are arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from keenmeans.errors import InputError
from keenmeans.tables.numbers import LARGEST

_NUMERAL = "'^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
_LARGEST = f"{LARGEST:e}".replace(".000000", "")

_COMMON = {
    # Text that compares letter for letter.
    "as_text": "CAST(x AS STRING)",
    # The same, with a date or a time stamp written year first.
    "day_text": "as_text(x)",
    # Whether a cell of any type is a finite number. It never raises.
    "is_number": f"ABS(TRY_CAST(x AS DOUBLE)) <= {_LARGEST}",
    # Without any of the characters of `y` at either end.
    "stripped": "TRIM(x, y)",
    # In Unicode's form C, where the database can.
    "composed": "x",
    # The character with code `x`, which is `y` in UTF-8 as hexadecimal digits.
    "one_character": "CHR(x)",
    # One of a group's values, of any type.
    "any_of": "MIN(x)",
    # Also needed: days_between(x, y), from one text like 2024-12-31 to another and NULL or an
    # error if there is no such day; and stop(x), which ends the query with a message.
}


@dataclass(frozen=True)
class Dialect:
    name: str  # sqlglot's
    # How working columns are kept out of the result: see `steps`.
    shape: Literal["except", "lateral", "subquery"]
    own_macros: Mapping[str, str]
    # A LIMIT and an OFFSET that drop no row, but keep a step from being worked out at each use.
    fence: tuple[int | None, int | None] = (None, None)
    has_translate: bool = True
    tells_case_in_names: bool = False
    unquotable: tuple[str, ...] = ()  # in a name

    @property
    def macros(self) -> Mapping[str, str]:
        return {**_COMMON, **self.own_macros}


_ALL = [
    Dialect(
        "duckdb",
        "except",
        {
            "composed": "NFC_NORMALIZE(x)",
            "days_between": "DATE_DIFF('day', TRY_CAST(x AS DATE), CAST(y AS DATE))",
            "stop": "ERROR(x)",
        },
    ),
    Dialect(
        "postgres",
        # With a lateral join for each step, its Memoize node takes time that grows as rows squared.
        "subquery",
        {
            "as_text": 'CAST(x AS TEXT) COLLATE "C"',
            "is_number": (
                "(PG_TYPEOF(x) IN ('int4', 'int8', 'float8', 'numeric') "
                f"OR CAST(x AS TEXT) ~ {_NUMERAL}) AND ABS(CAST(x AS FLOAT8)) <= {_LARGEST}"
            ),
            "any_of": "(ARRAY_AGG(x))[1]",  # MIN takes no UUID or BOOLEAN.
            "days_between": "CAST(y AS DATE) - CAST(x AS DATE)",
            "stop": "CAST(x AS INT)",
        },
        fence=(None, 0),
        tells_case_in_names=True,
    ),
    Dialect(
        "sqlite",
        "subquery",
        {
            "as_text": "CAST(x AS TEXT)",
            # The comparison turns text to a number only if all of it is one; a cast always does.
            "is_number": (
                "TYPEOF(x) = 'integer' "
                f"OR x = CAST(x AS REAL) AND ABS(CAST(x AS REAL)) <= {_LARGEST}"
            ),
            "one_character": "CHAR(x)",
            "days_between": (
                "CASE WHEN DATE(x, '+0 days') = x "
                "THEN CAST(JULIANDAY(y) - JULIANDAY(x) AS INTEGER) END"
            ),
            "stop": "JSON_TYPE('0', x)",  # RAISE works in triggers alone. This quotes a bad path.
        },
        fence=(-1, 0),
        has_translate=False,
    ),
    Dialect(
        "mysql",
        "lateral",
        {
            # The default collation takes é for e.
            "as_text": "CAST(x AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
            "is_number": (
                f"REGEXP_LIKE(CAST(x AS CHAR), {_NUMERAL}) AND ABS(CAST(x AS DOUBLE)) <= {_LARGEST}"
            ),
            "stripped": "REGEXP_REPLACE(x, CONCAT('^[', y, ']+|[', y, ']+$'), '')",
            "one_character": "CAST(UNHEX(y) AS CHAR CHARACTER SET utf8mb4)",
            "days_between": "DATEDIFF(y, x)",
            "stop": "LENGTH(UUID_TO_BIN(x))",  # SIGNAL is a statement. This quotes a bad UUID.
        },
        has_translate=False,
    ),
    Dialect(
        "bigquery",
        "except",
        {
            "is_number": f"ABS(SAFE_CAST(x AS FLOAT64)) <= {_LARGEST}",
            "composed": "NORMALIZE(x)",
            "days_between": "DATE_DIFF(CAST(y AS DATE), SAFE_CAST(x AS DATE), DAY)",
            "stop": "ERROR(x)",
        },
        unquotable=("`", "\\", "\n"),
    ),
    Dialect(
        "snowflake",
        "except",
        {
            "is_number": f"ABS(TRY_TO_DOUBLE(CAST(x AS VARCHAR))) <= {_LARGEST}",
            "days_between": "DATEDIFF(DAY, TRY_TO_DATE(x, 'YYYY-MM-DD'), CAST(y AS DATE))",
            "stop": "CAST(x AS INT)",
        },
    ),
    Dialect(
        "spark",
        "except",
        {
            "stripped": "BTRIM(x, y)",
            "one_character": "CAST(UNHEX(y) AS STRING)",  # CHR stops at 255.
            "days_between": "DATEDIFF(CAST(y AS DATE), TRY_CAST(x AS DATE))",
            "stop": "RAISE_ERROR(x)",
        },
        unquotable=("${",),  # Spark puts in its variables before it parses.
    ),
    Dialect(
        "tsql",
        "lateral",
        {
            "as_text": "CAST(x AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
            "day_text": "CONVERT(NVARCHAR(4000), x, 126) COLLATE Latin1_General_100_BIN2",
            # Empty text would be cast to 0.
            "is_number": (
                f"CAST(x AS NVARCHAR(4000)) <> '' AND ABS(TRY_CAST(x AS FLOAT)) <= {_LARGEST}"
            ),
            "stripped": "TRIM(y FROM x)",
            "one_character": "NCHAR(x)",
            "days_between": "DATEDIFF(DAY, TRY_CAST(x AS DATE), CAST(y AS DATE))",
            "stop": "CAST(x AS INT)",
        },
        fence=(1, None),
        unquotable=("\n",),
    ),
]
_BY_NAME = {dialect.name: dialect for dialect in _ALL}
_OTHER_NAMES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def dialect_named(name: str) -> Dialect:
    plain = "".join(filter(str.isalnum, str(name).lower()))
    if dialect := _BY_NAME.get(_OTHER_NAMES.get(plain, plain)):
        return dialect
    known = ", ".join(_BY_NAME).replace("tsql", "sqlserver")
    raise InputError(f"The dialect must be one of {known}, not {name!r}.")
