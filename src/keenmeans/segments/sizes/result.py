"""Finished size charts."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from itertools import pairwise, product
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from keenmeans.segments.base_result import Result
from keenmeans.segments.placing import (
    count_remarkable,
    notes_on_clashes,
    notes_on_counts,
    with_names,
)
from keenmeans.segments.profiles import Spread
from keenmeans.segments.sizes.model import Chart, SizeModel
from keenmeans.segments.sources.source import Placer


@dataclass(frozen=True)
class Group:
    """One chart, and the figures of the people it was made for. Those leave out suspect records."""

    chart: Chart
    spreads: list[Spread]  # the measurements of the grid, then the others
    coverage: dict[int, float | None]  # by the number of sizes
    tolerances: dict[str, float]
    flagged: dict[str, int]
    is_sampled: bool
    PERCENTILES: ClassVar = (5, 25, 50, 75, 95)

    @property
    def sizes(self) -> np.ndarray:
        return np.array([segment.size for segment in self.chart.segments])

    @property
    def per_thousand(self) -> list[int]:
        """Whole numbers that add up to 1,000, by largest remainders."""
        whole, rest = np.divmod(1000 * self.sizes, self.sizes.sum())
        whole[np.argsort(-rest, kind="stable")[: 1000 - whole.sum()]] += 1
        return whole.tolist()

    @cached_property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's size, and whether it is between sizes, with an axis for each measurement."""
        grid, shape = self.chart.grid(), [len(each.middles) for each in self.chart.features]
        return grid["segment"].to_numpy().reshape(shape), grid["between_sizes"].to_numpy().reshape(
            shape
        )

    def segment_rows(self) -> list[dict[str, Any]]:
        rows = []
        for number, segment in enumerate(self.chart.segments):
            row = {"segment": number, "segment_name": segment.name, "size": segment.size}
            row |= {"share": segment.size / self.sizes.sum(), "per_1000": self.per_thousand[number]}
            row |= {f"mean_{column}": mean for column, mean in segment.mean.items()}
            for spread in self.spreads:
                low, _, median, _, high = spread.percentiles[number]
                step = median - spread.medians[number - 1] if number else np.nan
                figures = {"p5": low, "median": median, "p95": high, "step": step}
                row |= {f"{name}_{spread.column}": float(x) for name, x in figures.items()}
            rows.append(row)
        return rows


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SizeChart(Result):
    """What `keenmeans.size_chart` returns."""

    model: SizeModel
    added: pl.DataFrame
    groups: list[Group]
    faults: list[str]  # why some groups have no chart

    @cached_property
    def grid(self) -> Any:
        """One row a cell: each measurement from `_from` up to but not including `_to`."""
        rows = []
        for group in self.groups:
            features, (sizes, between) = group.chart.features, group.cells
            cells = product(*(pairwise(feature.edges) for feature in features))
            for cell, size, is_between in zip(cells, sizes.flat, between.flat, strict=True):
                row = self._label_of(group)
                for feature, (low, high) in zip(features, cell, strict=True):
                    row |= {f"{feature.column}_from": low, f"{feature.column}_to": high}
                row |= {"segment": int(size), "segment_name": self.model.names[size]}
                rows.append(row | {"between_sizes": bool(is_between)})
        return self.table.as_native(pl.DataFrame(rows))

    @property
    def notes(self) -> list[str]:
        placing = notes_on_clashes(self.table, self.added.columns)
        placing += notes_on_counts(count_remarkable(self.added))
        return [*self.table.notes, *self.faults, *placing]

    def summary(self) -> dict[str, Any]:
        """The result as plain data: what `keenmeans sizes --json` prints."""
        distances = self.added["distance"].drop_nulls().to_numpy()
        return {
            "rows": len(distances),
            "k": len(self.model.names),
            "features": self.model.measurements,
            "inertia": float(np.square(distances).sum()),
            "structure": "practical",  # by its making: sizes are a cut, whatever the rows
            "segments": [
                segment.summary(number) | self._label_of(group) | {"per_1000": count}
                for group in self.groups
                for number, (segment, count) in enumerate(
                    zip(group.chart.segments, group.per_thousand, strict=True)
                )
            ],
            "charts": [
                self._label_of(group)
                | {
                    "weights": {each.column: each.weight for each in group.chart.features},
                    "edges": {each.column: list(each.edges) for each in group.chart.features},
                    "grid": np.array(self.model.names)[group.cells[0]].tolist(),
                    "tolerance": group.tolerances,
                    "coverage": {str(k): share for k, share in group.coverage.items()},
                    **group.flagged,
                }
                for group in self.groups
            ],
            "notes": self.notes,
        }

    def rename(self, segment: int | str, name: str) -> Self:
        model = self.model.rename(segment, name)
        pairs = zip(self.groups, model.charts, strict=True)
        return replace(self, model=model, groups=[replace(g, chart=chart) for g, chart in pairs])

    def report(self) -> str:
        from keenmeans.export.size_chart import size_chart_page

        return size_chart_page(self)

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox width="100%" height="640" srcdoc="{escape(self.report())}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"Size chart\n{self._segment_rows()}"

    def _placer(self) -> Placer:
        return lambda table: with_names(self.added.drop("segment_name"), self.model.names)

    def _label_of(self, group: Group) -> dict[str, Any]:
        return {} if self.model.by is None else {"group": group.chart.group}

    def _segment_rows(self) -> pl.DataFrame:
        rows = [self._label_of(g) | row for g in self.groups for row in g.segment_rows()]
        return pl.DataFrame(rows).fill_nan(None)
