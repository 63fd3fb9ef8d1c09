"""What each chart shows. The page and the matplotlib figures both draw from this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from keenmeans.export.measures import Measure
from keenmeans.export.plane import Axis, Plane
from keenmeans.segments.blocks import block_of
from keenmeans.segments.features import Number, prepare_block
from keenmeans.segments.filling import filled
from keenmeans.segments.result import Segmentation

# From far below everyone to far above. Pale, so that none is taken for a segment's colour.
SHADES = ("#9db7d5", "#c3d3e6", "#e4ecf5", "#ffffff", "#fbe9e4", "#f5c9be", "#eaa292")
_SHADE_EDGES = (-1.2, -0.6, -0.2, 0.2, 0.6, 1.2)  # standard deviations
_DOTS, _DOTS_OF_A_WIDE_TABLE, _FEWEST_DOTS = 800, 300, 5
_WIDE = 200  # features
_LABEL_WIDTH = 4  # percent of the map


class HeatRow(NamedTuple):
    measure: Measure
    shades: list[str]  # for each segment


class DotMap(NamedTuple):
    """Places are percents from the left and from the bottom."""

    dots: np.ndarray
    segments: list[int]  # of the dots
    centres: dict[int, np.ndarray]
    axes: list[Axis]  # across, then up; one feature has no second
    is_projected: bool
    is_jittered: bool
    is_capped: bool  # Some dot lies at a cap on a real axis, short of its true value.


class Point(NamedTuple):
    k: int
    score: float
    across: float  # percent
    up: float
    is_unstable: bool


class Curve(NamedTuple):
    title: str
    points: list[Point]
    zero: float  # percent


def heat_row(measure: Measure, gaps: np.ndarray) -> HeatRow:
    return HeatRow(measure, [SHADES[i] for i in np.digitize(gaps, _SHADE_EDGES)])


def dot_map(result: Segmentation, shown: Sequence[int], measures: Sequence[Measure]) -> DotMap:
    features, rng = result.model.features, np.random.default_rng(0)
    rows = _sampled_rows(result, shown, rng)
    values = block_of(result.sources[rows])
    is_capped = len(features) <= 2 and any(
        isinstance(each, Number) and (abs(column.clip(each.low, each.high) - column) > 0).any()
        for each, column in zip(features, values.T, strict=True)
    )
    matrix = prepare_block(values, features)
    is_whole = ~np.isnan(matrix).any(axis=1)
    if len(features) <= 2 and is_whole.any():  # On real axes, a stand-in would pass for a fact.
        rows, matrix = rows[is_whole], matrix[is_whole]
    named = [replace(f, column=m.label) for f, m in zip(features, measures, strict=True)]
    plane = Plane(named, filled(matrix), 0)
    centres = plane.flatten(np.array([result.model.segments[number].centre for number in shown]))
    if len(features) == 1:
        centres[:, 1] = np.resize([0, 0.6, -0.6, 0.3, -0.3] if len(shown) > 5 else [0], len(shown))

    points = np.concatenate([plane.dots, centres])
    spans = 1.14 * np.ptp(points, axis=0)
    spans = np.maximum(spans, 1e-9 * spans.max() or 1)  # or rounding noise would fill an axis
    low = (points.min(axis=0) + points.max(axis=0) - spans) / 2
    window = plane.window(centres)._replace(low=low, spans=spans)
    dots = window.percent(plane.dots)
    distinct = len(np.unique(dots.round(1), axis=0))
    if is_jittered := distinct < len(dots) / 2:
        dots += rng.uniform(-1, 1, dots.shape) * np.clip(15 / distinct**0.5, 1, 5)

    if plane.is_faithful:
        axes = [
            Axis(m.label, [(6.1, "No"), (93.9, "Yes")]) if m.kind == "share" else axis
            for m, axis in zip(measures, plane.axes(window), strict=True)
        ]
    else:
        axes = [Axis(_leaning(direction, measures), []) for direction in plane.directions]
    return DotMap(
        dots.round(1),
        result.members.labels[rows[plane.sampled]].tolist(),
        dict(zip(shown, _apart(window.percent(centres)).round(1), strict=True)),
        axes,
        not plane.is_faithful,
        is_jittered,
        is_capped,
    )


def _sampled_rows(
    result: Segmentation, shown: Sequence[int], rng: np.random.Generator
) -> np.ndarray:
    """In proportion to the segments' sizes, but with a few dots for even the smallest."""
    members = result.members
    dots = _DOTS if len(result.model.features) < _WIDE else _DOTS_OF_A_WIDE_TABLE
    sizes = members.sizes[list(shown)]
    shares = np.diff(sizes.cumsum() * dots // sizes.sum(), prepend=0)  # They add up to `dots`.
    quotas = np.minimum(np.maximum(shares, _FEWEST_DOTS), [len(members.samples[s]) for s in shown])
    pairs = zip(shown, quotas, strict=True)
    return np.concatenate([rng.choice(members.samples[s], n, replace=False) for s, n in pairs])


def _apart(places: np.ndarray) -> np.ndarray:
    """Move a label that would hide an earlier one to the nearest free spot, if one is near."""
    steps = np.mgrid[-5:6, -5:6].reshape(2, -1).T
    steps = steps[np.hypot(*steps.T).argsort(kind="stable")]
    for i in range(1, len(places)):
        room = np.linalg.norm((places[i] + steps)[:, None] - places[:i], axis=2).min(axis=1)
        places[i] += steps[room.clip(max=_LABEL_WIDTH).argmax()]
    return places


def _leaning(direction: np.ndarray, measures: Sequence[Measure]) -> str:
    """What grows along an axis of the projection, such as "Higher: Spend, Orders. Lower: Age"."""
    pulls = np.abs(direction)
    leading = [j for j in np.argsort(-pulls, kind="stable")[:3] if pulls[j] > pulls.max() / 2]
    sides: dict[str, list[str]] = {}
    for j in leading:
        words = {"date": ("Later", "Earlier"), "share": ("Less often", "More often")}
        side = words.get(measures[j].kind, ("Lower", "Higher"))[int(direction[j] > 0)]
        sides.setdefault(side, []).append(measures[j].label)
    return ". ".join(f"{side}: {', '.join(labels)}" for side, labels in sides.items())


def k_curve(result: Segmentation) -> Curve | None:
    """The score that k was chosen by, or would be on a small table."""
    trials = sorted(result.trials, key=lambda trial: trial.k)
    if len(trials) < 2:
        return None
    has_gain = trials[0].gain is not None
    scores = [trial.silhouette if trial.gain is None else trial.gain for trial in trials]
    low, high = min(0, *scores), max(0.05, *scores)
    zero, *heights = (6 + 76 * (score - low) / (high - low) for score in [0, *scores])
    unstable = {trial.k: trial.structure == "practical" for trial in trials}
    if has_gain:  # The fit to all rows has the last word on its own k, as in the verdict.
        unstable[result.members.k] = result.model.fit.structure == "practical"
    points = [
        Point(t.k, scores[i], 100 * (i + 0.5) / len(trials), heights[i], unstable[t.k])
        for i, t in enumerate(trials)
    ]
    return Curve("Separation beyond chance" if has_gain else "Separation", points, zero)
