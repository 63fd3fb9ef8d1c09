"""Tables of text for the terminal."""

from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from keenmeans.cli.terminal import printable, printable_lines

Cells = list[str]  # A heading, then a column's cells.
_GAP = 3


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with 1, which says that the machine failed.


def fits(columns: Sequence[Cells]) -> bool:
    widths = (max(cell_len(printable(cell)) for cell in column) + _GAP for column in columns)
    return sum(widths) <= _Console().width


def print_text(text: str) -> None:
    _Console().print(Text(printable_lines(text)))


def print_grid(columns: Sequence[Cells], text_columns: Sequence[int]) -> None:
    # `Text`, because Rich reads a plain string as markup.
    headings, *rows = zip(*([Text(printable(c)) for c in cells] for cells in columns), strict=True)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, heading in enumerate(headings):
        is_text = position in text_columns
        grid.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text
        )
    for row in rows:
        grid.add_row(*row)
    _Console().print(grid, "")


def print_in_parts(labels: Cells, columns: Sequence[Cells]) -> None:
    """As many columns at a time as fit beside their labels."""
    while columns:
        count = len(columns)
        while count > 1 and not fits([labels, *columns[:count]]):
            count -= 1
        print_grid([labels, *columns[:count]], text_columns=[0])
        columns = columns[count:]
