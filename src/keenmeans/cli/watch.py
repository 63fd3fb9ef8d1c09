"""`keenmeans watch`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from keenmeans.cli.options import AUTOMATIC, Flag, Names, ReadingOptions, TablePath, split_names
from keenmeans.cli.outputs import checked_file, tell_saved
from keenmeans.cli.terminal import showing_progress
from keenmeans.errors import InputError

_MOST_CLUSTERS = 100  # More could not be told apart, and a page keeps a label in one byte.
_Starts = Annotated[
    list[str] | None, Parameter(metavar="1,2;1,4", json_list=False, allow_leading_hyphen=True)
]


def watch(
    table: TablePath,
    /,
    *,
    k: Annotated[int, Parameter(name="-k")],
    start: _Starts = None,
    out: Annotated[Path | None, Parameter(metavar="FILE.html")] = None,
    overwrite: Flag = False,
    columns: Names = None,
    exclude: Names = None,
    scale: Literal["auto", "standard", "none"] = "none",
    seed: int = 0,
    max_rounds: int = 1000,
    reading: ReadingOptions = AUTOMATIC,
) -> None:
    """Show k-means at work, round by round.

    Args:
        table: A file with one row a point, or - for standard input.
        k: The number of clusters.
        start: Centres in the table's units, k-means++ (default) or random. Twice compares two.
        out: Also write a page that steps and plays through the rounds.
        overwrite: Replace that page if it exists.
        columns: Measure distances on these columns alone.
        exclude: Do not measure distances on these columns.
        scale: none keeps the columns' units; auto and standard put them on one scale.
        seed: For a start that is chosen, and for the rows drawn on the page.
        max_rounds: Stop after this many rounds, settled or not.
    """
    texts = start or ["k-means++"]
    _check(k, len(texts), seed, max_rounds, out)

    from keenmeans.backends.steps import steps
    from keenmeans.cli import watch_display as display
    from keenmeans.export.plane import Plane
    from keenmeans.export.watch import Recording, watch_page
    from keenmeans.segments.roles import Wishes
    from keenmeans.segments.watching import play, read_starts, set_scene
    from keenmeans.tables.reading import read_table

    destination = checked_file(out, overwrite, [Path(table)])
    with showing_progress() as progress:
        progress("Reading the table")
        rows = read_table(table, reading)
        scene = set_scene(rows, Wishes(split_names(columns), split_names(exclude)), scale)
        progress("Choosing the start")
        starts = read_starts(scene, texts, k, seed)
        next(steps(scene.matrix[:1], scene.matrix[:1]))  # so that any compiling is announced
    display.print_scene(scene, rows.notes, k)
    plane = Plane(scene.features, scene.matrix, seed)
    recordings = [Recording(plane, each) for each in starts]
    for number, recording in enumerate(recordings, start=1):
        display.print_start(recording.start, f"Start {number}" if starts[1:] else "Start")
        for round_ in play(scene, recording.start, max_rounds):
            display.print_round(scene, round_)
            recording.add(round_)
        display.print_ending(round_)
    if out and destination:
        page = watch_page(rows.path.name if rows.path else "a table", scene, recordings)
        with destination.staging() as scratch:
            (scratch / destination.names[0]).write_text(page, "utf-8")
        tell_saved(out)


def _check(k: int, n_starts: int, seed: int, max_rounds: int, out: Path | None) -> None:
    if not 1 <= k <= _MOST_CLUSTERS:
        raise InputError(f"-k must be from 1 to {_MOST_CLUSTERS}, not {k}.")
    if n_starts > 2:
        raise InputError(f"--start may be given once or twice, not {n_starts} times.")
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")
    if max_rounds < 1:
        raise InputError(f"--max-rounds must be 1 or more, not {max_rounds}.")
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out is a page, so its name must end in .html, unlike {out}.")
