"""Results on standard output, and the notes that go with them."""

import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import polars as pl
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from keenmeans.cli.terminal import printable, tell
from keenmeans.segments.columns import ADDED
from keenmeans.segments.model import Model
from keenmeans.segments.naming import format_figure
from keenmeans.segments.result import Segmentation
from keenmeans.tables.table import Table, renamings
from keenmeans.tables.writing import spreadsheet_safe

_Column = list[str]  # A heading, then the cells.
_GAP = 3
_ROWS_PRINTED_AT_ONCE = 100_000


def print_segments(model: Model) -> None:
    """The segments with their averages: side by side if that fits, or else one below the other."""
    console = Console()
    segments, rows = model.segments, model.fit.rows
    overview = [
        ["#", *map(str, range(len(segments)))],
        ["Segment", *model.names],
        ["Size", *(f"{segment.size:,}" for segment in segments)],
        ["Share", *(f"{segment.size / rows:.1%}" for segment in segments)],
    ]
    means = [
        [column, *(format_figure(segment.mean[column]) for segment in segments)]
        for column in model.columns
    ]
    console.print(Text(f"{rows:,} rows in {len(segments)} segment(s), with their averages\n"))
    if _width([*overview, *means]) <= console.width:
        console.print(_grid([*overview, *means], text_column=1))
        return
    console.print(_grid(overview, text_column=1))
    labels, *by_segment = map(list, zip(["Segment", *overview[0][1:]], *means, strict=True))
    while by_segment:
        count = len(by_segment)
        while count > 1 and _width([labels, *by_segment[:count]]) > console.width:
            count -= 1
        console.print("", _grid([labels, *by_segment[:count]], text_column=0))
        del by_segment[:count]


def print_csv(rows: pl.DataFrame, numeric: Collection[str]) -> None:
    """Exact bytes for a file or a pipe; for a terminal, with control codes spelled out."""
    # Through Python, whose errors tell a closed pipe from a full disk; Polars' do not.
    for start in range(0, max(rows.height, 1), _ROWS_PRINTED_AT_ONCE):
        batch = spreadsheet_safe(rows.slice(start, _ROWS_PRINTED_AT_ONCE), numeric)
        text = batch.write_csv(include_header=start == 0)
        if sys.stdout.isatty():
            sys.stdout.write("\n".join(map(printable, text.split("\n"))))
        else:
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(text.encode())


def tell_notes(result: Segmentation) -> None:
    by_reason = defaultdict(list)
    for each in result.model.left_out:
        by_reason[each.reason].append(repr(each.column))
    for reason, columns in by_reason.items():
        tell(f"Left out {', '.join(columns)}: {reason}.")
    tell_renamed(result.table)
    for number, segment in enumerate(result.model.segments):
        if segment.size == 1:
            tell(f"Segment {number} has one member, so its averages are that customer's values.")
    if not result.model.fit.converged:
        tell(f"The fit was stopped after {result.model.fit.rounds} rounds, with rows still moving.")


def tell_renamed(table: Table) -> None:
    for name, new_name in renamings(table.cells.columns, ADDED).items():
        tell(f"The table's own column {name!r} is kept as {new_name!r}.")


def tell_saved(paths: Sequence[Path]) -> None:
    tell(f"Saved {', '.join(map(str, paths))}")


def _width(columns: Sequence[_Column]) -> int:
    return sum(max(cell_len(printable(cell)) for cell in column) + _GAP for column in columns)


def _grid(columns: Sequence[_Column], text_column: int) -> Grid:
    # `Text`, because Rich reads a plain string as markup.
    headings, *rows = zip(*([Text(printable(c)) for c in cells] for cells in columns), strict=True)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        is_text = position == text_column
        grid.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in rows:
        grid.add_row(*row)
    return grid
