"""The commands. Each imports what it needs when it runs, so that `--help` stays quick."""

from collections.abc import Callable

from cyclopts import App, Parameter

from keenmeans.cli.assign import assign
from keenmeans.cli.rename import rename
from keenmeans.cli.segment import segment
from keenmeans.cli.sizes import sizes
from keenmeans.cli.sql import sql
from keenmeans.cli.watch import watch

app = App(
    name="keenmeans",
    help="Split a table of customers into named segments, and place new customers in them.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
    result_action="return_none",
)

_COMMANDS: list[Callable[..., None]] = [segment, assign, rename, sql, sizes, watch]
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
