"""The size chart, as one HTML file."""

from itertools import product
from typing import NamedTuple

import numpy as np

from keenmeans.export import page
from keenmeans.export.command import repeating
from keenmeans.export.wording import UNKNOWN, figure
from keenmeans.segments.profiles import SAMPLED_MEMBERS, Spread
from keenmeans.segments.sizes.lookup import edge_text, lookup_lines, range_text
from keenmeans.segments.sizes.model import BETWEEN
from keenmeans.segments.sizes.result import Group, SizeChart

_MOST_MEASUREMENTS = 60


class Grid(NamedTuple):
    """Two measurements, or one; a third gives a grid for each of its bands."""

    caption: str
    across: list[str]
    rows: list[tuple[str, list[tuple[int, bool]]]]  # each cell's size, and whether it is between


def size_chart_page(result: SizeChart) -> str:
    file = result.table.path.name if result.table.path else ""
    return page.render(
        "size_chart.html",
        title="Size chart" + (f": {file}" if file else ""),
        file=file,
        result=result,
        names=result.model.names,
        command=repeating(result.table, result.options, "sizes", "size_chart"),
        grids_of=_grids,
        lookup_lines=lookup_lines,
        say=_say,
        BETWEEN=BETWEEN,
        MOST_MEASUREMENTS=_MOST_MEASUREMENTS // len(result.groups) + 3,
        SAMPLED_MEMBERS=SAMPLED_MEMBERS,
    )


def _grids(group: Group) -> list[Grid]:
    *leading, down = group.chart.features
    outer, shape = leading[:-1], (-1, len(down.middles))
    across = [edge_text(leading[-1], j) for j in range(len(leading[-1].middles))] if leading else []
    grids = []
    for place in product(*(range(len(each.middles)) for each in outer)):
        sizes, between = (cells[place].reshape(shape).T.tolist() for cells in group.cells)
        rows = [
            (edge_text(down, band), list(zip(sizes[band], between[band], strict=True)))
            for band in range(len(down.middles))
        ]
        bands = zip(outer, place, strict=True)
        caption = ", ".join(f"{f.column} {range_text(f, band, band + 1)}" for f, band in bands)
        grids.append(Grid(caption, across, rows))
    return grids


def _say(spread: Spread, value: float) -> str:
    """All of a measurement's figures have the same decimals: enough to show its spread."""
    if np.isnan(value):
        return UNKNOWN
    span = spread.percentiles[-1, -1] - spread.percentiles[-1, 0]
    if not 1e-6 < span < 1e9:
        return figure(value)
    is_whole = (np.nan_to_num(spread.percentiles[-1]) % 1 == 0).all() and span >= 10
    places = 0 if is_whole else max(0, 2 - int(np.floor(np.log10(span))))
    return f"{value:z.{places}f}".replace("-", "\N{MINUS SIGN}")
