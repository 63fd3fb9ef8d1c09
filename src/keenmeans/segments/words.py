"""The words in a column's name."""

import re

_UNITS = re.compile(r"\(.*?\)|\[.*?\]")
_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def words_of(column: str) -> list[str]:
    """`AnnualIncome (k$)` and `Annual_Income` both give Annual and Income."""
    spaced = _CAMEL_CASE_JOINT.sub(" ", _UNITS.sub(" ", column))
    return re.sub(r"[_.\-]", " ", spaced).split()
