"""The command, or the Python call, that repeats a run."""

import csv
import io
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from keenmeans.segments.orders.roll_up import RolledUp
from keenmeans.tables.file_table import FileTable
from keenmeans.tables.passwords import may_hold_a_password
from keenmeans.tables.table import Table


def repeating(
    table: Table, options: Mapping[str, Any], command: str = "segment", function: str = "segment"
) -> str:
    """It names the file alone: a folder can give away a user's or a client's name."""
    lines = table.lines if isinstance(table, RolledUp) else table
    if may_hold_a_password(options.get("query", "")):
        options = {**options, "query": "QUERY"}
    if table.path is None and not isinstance(lines, FileTable) and "query" not in options:
        arguments = (f"{name}={_plain(value)!r}" for name, value in options.items())
        return f"keenmeans.{function}({', '.join(['table', *arguments])})"
    file = "DATABASE_URL" if "query" in options else "-"  # standard input
    if table.path:
        file = "./" * table.path.name.startswith("-") + table.path.name
    words = [word for name, value in options.items() for word in _words(name, _plain(value))]
    return shlex.join(["keenmeans", command, file, *words])


def _plain(value: Any) -> Any:
    """Without the types, such as NumPy's and dates, that the call would have to import."""
    if isinstance(value, dict):
        return {name: v if isinstance(v, str) else float(v) for name, v in value.items()}
    return value if isinstance(value, int | list) else str(value)


def _words(name: str, value: Any) -> Iterator[str]:
    option = "-k" if name == "k" else "--" + name.replace("_", "-")
    if isinstance(value, bool):
        yield option if value else f"--no-{name}"
        return
    if isinstance(value, dict):
        value = [f"{column}={str(each).removesuffix('.0')}" for column, each in value.items()]
    if isinstance(value, list):
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(value)
        value = line.getvalue()
    text = "tab" if value == "\t" else str(value)
    yield from [f"{option}={text}"] if text.startswith("-") else [option, text]
