"""A grid as a short table of ranges. Sizes never step down, so each is one range in a row."""

from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from keenmeans.segments.sizes.bands import Bands
from keenmeans.segments.sizes.result import Group


class Line(NamedTuple):
    conditions: list[str]  # a range for each measurement but the last
    ranges: list[str]  # of the last measurement, for each size; empty if the line has none


def lookup_lines(group: Group) -> list[Line]:
    """Neighbouring bands that give the same sizes share a line."""
    *leading, last = group.chart.features
    sizes, k = group.cells[0], len(group.chart.segments)

    def ranges(row: np.ndarray) -> list[str]:
        starts = row.searchsorted(np.arange(k + 1))
        return [range_text(last, *starts[size : size + 2]) for size in range(k)]

    if not leading:
        return [Line([], ranges(sizes))]
    *outer, inner = leading
    lines = []
    for place in product(*(range(len(each.middles)) for each in outer)):
        fixed = [range_text(each, band, band + 1) for each, band in zip(outer, place, strict=True)]
        first = 0
        for found, run in groupby(map(ranges, sizes[place])):
            end = first + len(list(run))
            lines.append(Line([*fixed, range_text(inner, first, end)], found))
            first = end
    return lines


def range_text(feature: Bands, first: int, end: int) -> str:
    """Bands from `first` up to but not including `end`. The outer bands take in all beyond them."""
    low, high = edge_text(feature, first), edge_text(feature, end)
    if first == end:
        return ""
    if end == len(feature.middles):
        return f"{low}+" if first else "any"
    return f"{low}-{high}" if first else f"under {high}"


def edge_text(feature: Bands, place: int) -> str:
    return f"{feature.edges[place]:.12g}"
