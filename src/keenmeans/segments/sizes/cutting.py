"""Cutting one group of people into ordered sizes, and how well those fit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import asdict

from keenmeans.backends.memory import MemoryRows
from keenmeans.core.fit import fit
from keenmeans.core.plan import Plan
from keenmeans.errors import InputError
from keenmeans.segments.blocks import frame_of
from keenmeans.segments.columns import Column
from keenmeans.segments.features import Number, prepare
from keenmeans.segments.placing import place_rows
from keenmeans.segments.preparation import learn_features
from keenmeans.segments.sizes.bands import Bands, plausible_range, round_edges

MOST_BANDS = {1: 40, 2: 30, 3: 12}  # by the number of measurements, for a grid that can be read
_LIGHTEST = 0.05
_FEWEST_TO_WEIGH = 10  # people with the measurement to fit


class Target(NamedTuple):
    """A garment fits someone who is within the tolerance of their size's median."""

    values: np.ndarray  # NaN where blank or implausible
    tolerance: float


class Cutter:
    def __init__(self, people: Mapping[str, np.ndarray], to_fit: np.ndarray | None) -> None:
        """`people` has each measurement, with no blanks; the garment must fit `to_fit`."""
        ranges = {name: plausible_range(values) for name, values in people.items()}
        self.is_sound = np.all(
            [
                (low <= people[name]) & (people[name] <= high)
                for name, (low, high) in ranges.items()
            ],
            axis=0,
        )
        sound = {name: values[self.is_sound] for name, values in people.items()}
        for name, values in sound.items():
            if len(np.unique(values)) < 2:
                raise InputError(f"{name!r} does not vary")
        columns = [Column(name, "number", pl.Series(values)) for name, values in sound.items()]
        weights = {} if to_fit is None else _weights_for(sound, to_fit[self.is_sound])
        plain = learn_features(columns, "standard", weights, {})
        self._sources = frame_of([column.values for column in columns])
        self._matrix = prepare(self._sources, plain)
        self._line = _grading_line(self._matrix)
        self.features = tuple(
            Bands(
                **asdict(feature),
                edges=round_edges(sound[feature.column], _most_bands(feature.weight, len(sound))),
                plausible=ranges[feature.column],
            )
            for feature in plain
            if isinstance(feature, Number)
        )

    def cut(self, k: int) -> tuple[np.ndarray, np.ndarray] | None:
        """Ordered centres, and the sizes that the grid gives; None if some size would be empty."""
        if k > len(self._matrix):
            return None
        rows = MemoryRows((self._matrix @ self._line)[:, None], n_clusters=k)
        places = fit(rows, Plan(k, tolerance=0), np.random.default_rng(0)).centres
        centres = np.outer(np.sort(places.ravel()), self._line)
        labels = place_rows(self._sources, self.features, centres)["segment"].to_numpy()
        return (centres, labels) if len(np.unique(labels)) == k else None

    def coverage(self, k: int, targets: Sequence[Target]) -> float | None:
        """The share of people whom their size fits on every target."""
        values = np.column_stack([target.values[self.is_sound] for target in targets])
        is_known, cut = ~np.isnan(values).any(axis=1), self.cut(k)
        if cut is None or not is_known.any():
            return None
        values, labels = values[is_known], cut[1][is_known]
        for size in np.unique(labels):
            values[labels == size] -= np.median(values[labels == size], axis=0)
        tolerances = np.array([target.tolerance for target in targets]) * (1 + 1e-9)
        return float((np.abs(values) <= tolerances).all(axis=1).mean())


def _most_bands(weight: float, n_measurements: int) -> int:
    """Fine bands are wasted on a measurement that hardly counts."""
    return round(MOST_BANDS[n_measurements] * min(max(2 * weight, 1 / 3), 1))


def _grading_line(matrix: np.ndarray) -> np.ndarray:
    """The direction from small to large: the main axis, with no part of it pointing down.

    Centres on it rise in every measurement, so a larger person never gets a smaller size. Free
    centres zigzag from four sizes on: M is short and broad, and L taller with a smaller waist.
    """
    axis = np.linalg.eigh(matrix.T @ matrix)[1][:, -1]
    axis = (axis * np.sign(axis[np.abs(axis).argmax()])).clip(0)
    return axis / np.linalg.norm(axis)


def _weights_for(people: Mapping[str, np.ndarray], to_fit: np.ndarray) -> dict[str, float]:
    """Weights that lay the borders between sizes along lines of equal predicted `to_fit`.

    Centres then differ in a column by its correlation with it, and a border tilts by that
    times the squared weight. No slope is negative, or a taller person could get a smaller size.
    """
    from scipy.optimize import nnls  # slow to import

    table = np.column_stack([*people.values(), to_fit])[~np.isnan(to_fit)]
    if len(table) < _FEWEST_TO_WEIGH or not table.std(axis=0).all():
        raise InputError(f"--fit needs {_FEWEST_TO_WEIGH} people whose measurements vary")
    scores = (table - table.mean(axis=0)) / table.std(axis=0)
    slopes = nnls(scores[:, :-1], scores[:, -1])[0]
    if not slopes.any():
        raise InputError("the --fit measurement does not rise with any of --columns")
    correlations = scores[:, -1] @ scores[:, :-1] / len(scores)
    weights = np.sqrt(slopes / correlations.clip(0.1))
    weights = (weights / weights.max()).clip(_LIGHTEST).round(2)
    return dict(zip(people, weights.tolist(), strict=True))
