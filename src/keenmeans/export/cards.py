"""A card for each segment: what sets it apart, and its typical ranges."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from keenmeans.export.measures import Measure
from keenmeans.segments.traits import Contrasts

_MOST_TRAITS, _MOST_RANGES = 3, 6


class Difference(NamedTuple):
    label: str
    own: str
    everyone: str
    is_higher: bool


class Range(NamedTuple):
    """The places are percents along a scale that every card shares."""

    label: str
    text: str
    start: float
    end: float
    everyone: float


class Card(NamedTuple):
    differences: list[Difference]
    ranges: list[Range]


def card(segment: int, measures: Sequence[Measure], contrasts: Contrasts) -> Card:
    scores = contrasts.scores[segment]
    traits = (measures[trait.feature] for trait in contrasts.traits[segment])
    differences = (
        Difference(m.heading, m.text(segment), m.text(-1), m.typical[segment] > m.typical[-1])
        for m in traits
        if m.text(segment) != m.text(-1)
    )
    most_telling = np.sort(np.argsort(-np.abs(scores), kind="stable")[:_MOST_RANGES])
    known = [measures[j] for j in most_telling if not np.isnan(measures[j].typical[segment])]
    return Card(list(islice(differences, _MOST_TRAITS)), [_range(m, segment) for m in known])


def _range(measure: Measure, segment: int) -> Range:
    if measure.quartiles is None:
        share, everyone = 100 * measure.typical[[segment, -1]]
        return Range(measure.label, measure.text(segment), 0, share, everyone)
    ends, everyone = measure.quartiles[segment], measure.typical[-1]
    scale = np.append(measure.quartiles, everyone)
    places = (np.append(ends, everyone) - np.nanmin(scale)) / (
        np.nanmax(scale) - np.nanmin(scale) or 1
    )
    text = " to ".join(dict.fromkeys(map(measure.say, ends)))
    return Range(measure.label, text, *100 * places)
