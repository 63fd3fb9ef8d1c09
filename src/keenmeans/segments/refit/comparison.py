"""A new fit beside the previous model: its numbers and names, and what has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from keenmeans.segments import hints
from keenmeans.segments.columns import Column
from keenmeans.segments.describing import Description
from keenmeans.segments.features import Feature, sources_of
from keenmeans.segments.naming import Naming
from keenmeans.segments.placing import place_rows
from keenmeans.segments.refit.matching import inherit, match
from keenmeans.segments.refit.moves import count_moves, segments_last_time
from keenmeans.segments.refit.previous import Previous
from keenmeans.segments.sources.source import Source


@dataclass(frozen=True)
class Changes:
    """`moves` counts the rows by old segment, with a last row for newcomers, and by new one."""

    old_names: list[str]
    heirs: dict[int, int]  # each old segment that lives on, and its number now
    sentences: list[str]  # what is new, gone, renumbered or no longer fits its name
    drift: list[str]
    moves: np.ndarray
    is_by_id: bool  # or else "old" is where the previous model puts a customer today

    @property
    def stayed(self) -> float:
        kept = sum(self.moves[old, new] for old, new in self.heirs.items())
        return float(kept / max(self.moves[:-1].sum(), 1))

    @property
    def headline(self) -> str:
        if self.is_by_id:
            return f"{self.stayed:.1%} of the customers seen last time are in the same segment."
        return f"{self.stayed:.1%} of customers are in the segment that the previous model gives."

    def summary(self) -> dict[str, Any]:
        return {
            "names": self.old_names,
            "stayed": self.stayed,
            "by_id": self.is_by_id,
            "moves": self.moves.tolist(),
            "changes": self.sentences,
            "drift": self.drift,
        }


class Comparison:
    """Segments are matched by the members that they share in today's sample."""

    def __init__(
        self,
        previous: Previous,
        columns: Sequence[Column],
        features: Sequence[Feature],
        centres: np.ndarray,
    ) -> None:
        self._previous, sources = previous, sources_of(columns, features)
        before, after = (place_rows(sources, features, c) for c in (previous.centres, centres))
        k_before, k = len(previous.centres), len(centres)
        shared = count_moves(before["segment"], after["segment"], k_before, k)
        self.order, self._matches = match(shared[:-1])
        self._drift = replace(previous.model, features=tuple(features)).drift_in(sources, before)

    def conclude(
        self, fresh: Naming, found: Description, source: Source, id_column: str | None
    ) -> tuple[Naming, Changes]:
        model = self._previous.model
        naming, heirs, sentences = inherit(model.segments, self._matches, fresh, found.contrasts)
        by_id = self._moves_by_id(found, source, id_column)
        moves = cast(np.ndarray, found.census.moves if by_id is None else by_id)
        return naming, Changes(model.names, heirs, sentences, self._drift, moves, by_id is not None)

    def _moves_by_id(
        self, found: Description, source: Source, id_column: str | None
    ) -> np.ndarray | None:
        model, file, placed = self._previous.model, self._previous.file, found.census.placed
        if file is None or placed is None:
            return None
        named = [id_column, model.order_log.customer if model.order_log else None]
        ids = [each.column for each in model.left_out if each.reason.startswith("an ID")]
        sure = [*filter(None, named), *filter(hints.CUSTOMER_NUMBER.fits, ids)]
        sizes = [segment.size for segment in model.segments]
        before = segments_last_time(file, sizes, source.table, sure, ids)
        if before is None:
            return None
        return count_moves(before, placed["segment"], len(sizes), len(self.order))
