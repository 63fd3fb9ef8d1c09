"""What a user can say about how a table is to be read. Light, because `--help` imports it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from keenmeans.errors import InputError

DecimalMark = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]

_OUR_NAMES = {"n_clusters": "k", "random_state": "seed", "sep": "separator", "sheet_name": "sheet"}
_NAMED_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class Reading:
    """Each option settles one ambiguity. None leaves it to be worked out from the table."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    header: bool | None = None
    query: str | None = None  # which makes the table a database URL

    def __post_init__(self) -> None:
        for option, allowed in (("decimal", get_args(DecimalMark)), ("dates", get_args(DateOrder))):
            if (value := getattr(self, option)) not in (None, *allowed):
                raise InputError(f"--{option} must be {' or '.join(allowed)}, not {value!r}.")
        if self.separator is not None:
            mark = _NAMED_SEPARATORS.get(self.separator.lower(), self.separator)
            if len(mark) != 1 or mark in '"\r\n':
                raise InputError(
                    "--separator must be one character, or comma, semicolon, tab or space, "
                    f"not {self.separator!r}."
                )
            object.__setattr__(self, "separator", mark)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise InputError(
                    f"--encoding {self.encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
                ) from error


AUTOMATIC = Reading()


def reading_from(options: Mapping[str, Any]) -> Reading:
    """From the keywords that a public function has left over."""
    for name in options.keys() - {field.name for field in fields(Reading)}:
        advice = f" Its name here is {_OUR_NAMES[name]!r}." if name in _OUR_NAMES else ""
        raise TypeError(f"There is no option {name!r}.{advice}")
    return Reading(**options)
