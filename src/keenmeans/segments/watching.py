"""A table and its starts, made ready for `steps`, and the rounds as they are shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from keenmeans.backends.memory import MemoryRows
from keenmeans.backends.steps import steps
from keenmeans.core.seeding import greedy_plus_plus, random_rows
from keenmeans.errors import InputError
from keenmeans.segments.features import Feature
from keenmeans.segments.preparation import Scale, learn
from keenmeans.segments.roles import LeftOut, Wishes, choose_columns
from keenmeans.segments.words import format_figure
from keenmeans.tables.numbers import LARGEST
from keenmeans.tables.table import Table, listing

_SEEDINGS = {"k-means++": greedy_plus_plus, "random": random_rows}
_MOST_NAMED_ROWS, _MOST_SPELLED_NUMBERS, _MOST_LISTED_COLUMNS = 30, 12, 6
_UNITS = {"none": "in their own units", "standard": "standardised", "auto": "put on one scale"}


@dataclass(frozen=True)
class Scene:
    features: tuple[Feature, ...]
    matrix: np.ndarray  # the prepared rows that have no blank
    measured_on: str  # such as "spending and visits, in their own units"
    left_out: list[LeftOut]
    blank_rows: int
    row_names: list[str] | None  # in a tiny table; for the terminal, never for a page

    def point_text(self, centre: np.ndarray) -> str:
        """A centre in the table's units, such as "(5.5, 1)"."""
        figures = []
        for feature, prepared in zip(self.features, centre, strict=True):
            value, offset = feature.in_units(np.array([prepared, 0]))
            is_zero = abs(value) <= 1e-12 * abs(offset)  # but for the rounding of the way back
            figures.append(format_figure(0 if is_zero else value, 4).replace(",", ""))
        return f"({', '.join(figures)})"


class Start(NamedTuple):
    centres: np.ndarray  # prepared
    description: str


class Round(NamedTuple):
    """Both halves of a round. Pairs hold the state after the assignment, then after the move."""

    number: int
    labels: np.ndarray
    sizes: np.ndarray
    moved: int
    jumped: list[int]  # centres that had no rows, and were put on one before the assignment
    centres: np.ndarray  # (2, k, features)
    inertias: tuple[float, float]
    settled: bool


def set_scene(table: Table, wishes: Wishes, scale: Scale) -> Scene:
    roles = choose_columns(table, wishes)
    features, matrix = learn(roles.used, scale, {})
    is_whole = ~np.isnan(matrix).any(axis=1)
    if not is_whole.any():
        raise InputError("Every row has a blank. Choose fuller columns with --columns.")
    blank_rows = len(matrix) - int(is_whole.sum())
    names = [column.name for column in roles.used]
    columns = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    if len(names) > _MOST_LISTED_COLUMNS:
        columns = f"{len(names):,} columns"
    units = _UNITS[scale] if names[1:] else _UNITS[scale].replace("their", "its")
    return Scene(
        features,
        matrix[is_whole] if blank_rows else matrix,
        f"{columns}, {units}",
        roles.left_out,
        blank_rows,
        _row_names(table, roles.left_out, is_whole) if len(matrix) <= _MOST_NAMED_ROWS else None,
    )


def read_starts(scene: Scene, texts: Sequence[str], k: int, seed: int) -> list[Start]:
    """Each text is centres in the table's units, such as "1,2;1,4", or a way to choose them."""
    if k > len(scene.matrix):
        raise InputError(f"-k is {k}, but only {len(scene.matrix):,} row(s) can be clustered.")
    rng, starts = np.random.default_rng(seed), []
    for text in texts:
        if seeding := _SEEDINGS.get(text):
            rows = MemoryRows(scene.matrix, n_clusters=k)
            centres = rows.points(seeding(rows, k, rng))
            description = "random rows" if text == "random" else text
        else:
            centres, description = _given_centres(text, scene.features, k), "the centres given"
            if centres.size <= _MOST_SPELLED_NUMBERS:
                description = ", ".join(map(scene.point_text, centres))
        starts.append(Start(centres, description))
    return starts


def play(scene: Scene, start: Start, max_rounds: int) -> Iterator[Round]:
    halves = steps(scene.matrix, start.centres, halves=True, max_rounds=max_rounds)
    before = start.centres
    for number, (assigned, moved) in enumerate(zip(halves, halves, strict=True), start=1):
        yield Round(
            number,
            assigned.labels,
            np.bincount(assigned.labels, minlength=len(before)),
            assigned.moved,
            np.flatnonzero((assigned.centres != before).any(axis=1)).tolist(),
            np.array([assigned.centres, moved.centres]),
            (assigned.inertia, moved.inertia),
            settled=np.array_equal(assigned.centres, moved.centres),
        )
        before = moved.centres


def inertia_text(inertia: float) -> str:
    return format_figure(inertia, 4)


def _given_centres(text: str, features: Sequence[Feature], k: int) -> np.ndarray:
    centres = [centre.split(",") for centre in text.split(";") if centre.strip()]
    try:
        numbers = [[float(number) for number in centre] for centre in centres]
    except ValueError:
        raise InputError(
            f'--start is k-means++, random, or numbers written like "1,2;1.5,4", not {text!r}.'
        ) from None
    if len(numbers) != k:
        raise InputError(
            f"--start {text!r} has {len(numbers)} centre(s), but -k is {k}. "
            "Put semicolons between centres, and quotes around them all."
        )
    if wrong := [len(centre) for centre in numbers if len(centre) != len(features)]:
        raise InputError(
            f"A centre in --start {text!r} has {wrong[0]} number(s), but needs one for each of "
            f"{listing(repr(feature.label) for feature in features)}."
        )
    values = np.array(numbers)
    if not (np.abs(values) <= LARGEST).all():
        raise InputError(f"The numbers in --start {text!r} must lie within ±{LARGEST:g}.")
    return np.column_stack([feature.prepared(values[:, j]) for j, feature in enumerate(features)])


def _row_names(table: Table, left_out: Sequence[LeftOut], is_whole: np.ndarray) -> list[str]:
    """From the first unused column that tells the rows apart, or else their places."""
    for each in left_out:
        names = [
            ("" if cell is None else str(cell)).strip()[:24] for cell in table.column(each.column)
        ]
        if all(names) and len(set(names)) == len(names):
            return [names[row] for row in np.flatnonzero(is_whole)]
    return [table.place(int(row)) for row in np.flatnonzero(is_whole)]
