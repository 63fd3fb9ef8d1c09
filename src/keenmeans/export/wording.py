"""Counts, shares, figures and long names, as a page writes them."""

from keenmeans.segments.words import format_figure

UNKNOWN = "\N{EN DASH}"
_LARGE_UNITS = ((1e12, 1e12, "tn"), (1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e5, 1e3, "k"))


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "2,400 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Whole percents, which never round some to none or most to all."""
    text = f"{share + 1e-9:.0%}"  # Halves go up, as a reader would round them.
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < share < 1 else text


def figure(value: float, digits: int = 3, column: str = "") -> str:
    for least, size, unit in _LARGE_UNITS:
        if least <= abs(value) < 1e15:
            return figure(value / size, digits) + unit
    text = format_figure(abs(value), digits, column)
    return "\N{MINUS SIGN}" + text if value < 0 else text


def shortened(text: str, most: int) -> str:
    """Printable, and cut in the middle: long names often differ only at their ends."""
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"
