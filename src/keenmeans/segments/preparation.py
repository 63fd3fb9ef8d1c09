"""From the user's units to the space in which distances are measured."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np

from keenmeans.errors import InputError
from keenmeans.segments.blocks import map_blocks
from keenmeans.tables.numbers import LARGEST, Numbers
from keenmeans.tables.table import listing

Scale = Literal["auto", "standard", "none"]

_LIGHTEST, _HEAVIEST = 1e-9, 1e9


class Feature(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="number"
):
    """One coordinate of the prepared space: `(value - offset) * (weight / scale)`, in float64."""

    column: str
    offset: Annotated[float, msgspec.Meta(ge=-2 * LARGEST, le=2 * LARGEST)]
    scale: Annotated[float, msgspec.Meta(ge=1 / LARGEST / 1e9)]
    weight: Annotated[float, msgspec.Meta(ge=_LIGHTEST, le=_HEAVIEST)]


@dataclass(frozen=True)
class Moments:
    """Each column's mean and standard deviation over the whole table."""

    means: np.ndarray
    deviations: np.ndarray


def check_options(scale: str, weights: Mapping[str, float]) -> None:
    if scale not in get_args(Scale):
        raise InputError(f"The scale must be one of {listing(get_args(Scale))}, not {scale!r}.")
    for name, weight in weights.items():
        if not (isinstance(weight, Real) and _LIGHTEST <= weight <= _HEAVIEST):
            raise InputError(
                f"The weight of {name!r} must be a positive number, "
                f"from {_LIGHTEST:g} to {_HEAVIEST:g}, not {weight!r}."
            )


def measure(columns: Sequence[Numbers]) -> Moments:
    """Each block is centred on its own mean, so that a large offset costs no precision."""

    def moments(_: slice, block: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        means = block.mean(axis=0)
        block -= means
        return len(block), means, np.einsum("ij,ij->j", block, block)

    sizes, means, squares = map(np.array, zip(*map_blocks(columns, moments), strict=True))
    mean = np.average(means, axis=0, weights=sizes)
    squares += sizes[:, None] * (means - mean) ** 2
    return Moments(mean, np.sqrt(squares.sum(axis=0) / sizes.sum()))


def choose_features(
    names: Sequence[str], moments: Moments, scale: Scale, weights: Mapping[str, float]
) -> tuple[Feature, ...]:
    for name in weights:
        if name not in names:
            raise InputError(
                f"There is a weight for {name!r}, but the columns clustered on are "
                f"{listing(map(repr, names))}."
            )
    features = []
    for name, mean, deviation in zip(names, moments.means, moments.deviations, strict=True):
        offset, divisor = (0.0, 1.0) if scale == "none" else (float(mean), float(deviation))
        features.append(Feature(name, offset, divisor, float(weights.get(name, 1))))
    return tuple(features)


def map_prepared(
    columns: Sequence[Numbers],
    features: Sequence[Feature],
    use: Callable[[slice, np.ndarray], None],
) -> None:
    """Call `use(rows, block)` with each block of rows in the prepared space.

    Fitting and assigning both come here, and a row's result depends on that row alone.
    """
    offsets = np.array([feature.offset for feature in features])
    factors = np.array([feature.weight / feature.scale for feature in features])

    def transform(rows: slice, block: np.ndarray) -> None:
        block -= offsets
        block *= factors
        use(rows, block)

    map_blocks(columns, transform)


def prepare(columns: Sequence[Numbers], features: Sequence[Feature]) -> np.ndarray:
    """All the prepared rows, in the C order that the engine fits fastest."""
    prepared = np.empty((len(columns[0].values), len(features)))
    map_prepared(columns, features, prepared.__setitem__)
    return prepared
