"""Column names and figures, as they read in a sentence."""

import re
from collections import Counter
from collections.abc import Sequence

_LONGEST_WORDS = 40
_UNITS = re.compile(r"\(.*?\)|\[.*?\]")
_CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def words_of(column: str) -> list[str]:
    """`AnnualIncome (k$)` and `Annual_Income` both give Annual and Income."""
    spaced = _CAMEL_CASE_JOINT.sub(" ", _UNITS.sub(" ", column))
    return re.sub(r"[_.\-]", " ", spaced).split()


def column_words(columns: Sequence[str]) -> list[str]:
    """Each column as it reads in a sentence, or as it is written if that would be ambiguous."""
    phrases = []
    for column in columns:
        words = [
            word if word.isupper() and len(word) <= 3 else word.lower() for word in words_of(column)
        ]
        phrase = " ".join(words) or column
        phrases.append(phrase[: _LONGEST_WORDS - 1] + "…" if phrase[_LONGEST_WORDS:] else phrase)
    uses = Counter(phrases)
    chosen = (p if uses[p] == 1 else column for p, column in zip(phrases, columns, strict=True))
    return ["".join(filter(str.isprintable, phrase)) for phrase in chosen]


def format_figure(value: float, digits: int = 3, column: str = "") -> str:
    """At least `digits` significant digits, and every digit before the point."""
    if 1800 <= value < 2200 and "year" in map(str.lower, words_of(column)):
        return f"{value:.{max(digits - 4, 0)}f}"
    if 1000 <= abs(value) < 1e15 or 10 ** (digits - 1) <= abs(value) < 1e15:
        places = max(0, digits - len(str(int(abs(value)))))
        return f"{value:,.{places}f}"
    return f"{value:,.{digits}g}"
