"""Rounds on standard output, each as soon as it has run."""

import numpy as np

from keenmeans.cli.terminal import printable, tell, tell_by_reason
from keenmeans.export.wording import counted
from keenmeans.segments.watching import Round, Scene, Start, inertia_text

_LINE = "{:>5}  {:>10}  {:>23}  {:>20}"


def print_scene(scene: Scene, notes: tuple[str, ...], k: int) -> None:
    for note in notes:
        tell(note)
    tell_by_reason("Left out", ((each.column, each.reason) for each in scene.left_out))
    if scene.blank_rows:
        tell(f"Left out {counted(scene.blank_rows, 'row')} with a blank.")
    _say(f"{counted(len(scene.matrix), 'row')}, k = {k}, by {scene.measured_on}.")


def print_start(start: Start, heading: str) -> None:
    print()
    _say(f"{heading}: {start.description}")
    _say(_LINE.format("Round", "Rows moved", "Inertia after assigning", "after moving centres"))


def print_round(scene: Scene, round_: Round) -> None:
    _say(_LINE.format(round_.number, f"{round_.moved:,}", *map(inertia_text, round_.inertias)))
    for cluster in round_.jumped:
        _say(f"       Centre {cluster} had no rows, so it first jumped to a far row.")
    if scene.row_names and round_.moved:
        for cluster, centre in enumerate(round_.centres[1]):
            members = [scene.row_names[row] for row in np.flatnonzero(round_.labels == cluster)]
            names = ", ".join(members) or "no rows"
            _say(f"       Cluster {cluster}: {names} -> centre {scene.point_text(centre)}")


def print_ending(last: Round) -> None:
    how = "Settled" if last.settled else "Stopped by --max-rounds"
    _say(f"{how} in round {last.number}, at inertia {inertia_text(last.inertias[1])}.")


def _say(line: str) -> None:
    print(printable(line), flush=True)
