"""Which of the new segments are the old ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keenmeans.segments.base_model import Segment
from keenmeans.segments.naming import Naming
from keenmeans.segments.traits import Contrasts

# Jaccard indices. The lower one suffices where all that was said of the members still holds.
_SAME, _AKIN = 0.5, 0.25


class Match(NamedTuple):
    """The old segment that a new one is most like."""

    number: int
    overlap: float


def match(shared: np.ndarray) -> tuple[np.ndarray, list[Match | None]]:
    """From the rows that each old and each new segment share: the new order, and the matches.

    A segment takes its match's number, unless k has fallen below that.
    """
    from scipy.optimize import linear_sum_assignment

    k, either = shared.shape[1], shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    overlaps = shared / np.maximum(either, 1)
    olds, news = linear_sum_assignment(overlaps, maximize=True)
    found = {new: Match(int(old), overlaps[old, new]) for old, new in zip(olds, news, strict=True)}
    settled = {each.number: new for new, each in found.items() if each.number < k}
    others = iter(sorted(set(range(k)) - set(settled.values())))
    order = [settled[number] if number in settled else next(others) for number in range(k)]
    return np.array(order), [found.get(new) for new in order]


def inherit(
    old: Sequence[Segment], matches: Sequence[Match | None], fresh: Naming, contrasts: Contrasts
) -> tuple[Naming, dict[int, int], list[str]]:
    """Keep each name that still has its members.

    Also gives the number now of each old segment that lives on, and what is new, gone or changed.
    """
    names, traits, heirs, changes = list(fresh.names), list(fresh.traits), {}, []
    for number, found in enumerate(matches):
        if found is None:
            continue
        before = old[found.number]
        true = {trait.claim for trait in contrasts.traits[number]}
        lost = [phrase for phrase in before.traits if phrase not in true]
        if found.overlap < (_AKIN if before.traits and not lost else _SAME):
            continue
        names[number], traits[number], heirs[found.number] = before.name, before.traits, number
        if found.number != number:
            changes.append(f"{before.name!r} was segment {found.number}, and is now {number}.")
        if lost:
            changes.append(
                f"Segment {number}, {before.name!r}, no longer fits its name: "
                f"{' and '.join(map(repr, lost))} is not true of most members now. "
                f"Today it would be called {fresh.names[number]!r}."
            )
    changes += [
        f"{segment.name!r}, which was segment {number}, is gone."
        for number, segment in enumerate(old)
        if number not in heirs
    ]
    for number in sorted(set(range(len(names))) - set(heirs.values())):
        # An old name on other people would send a campaign to the wrong ones.
        taken = {segment.name for segment in old} | {*names[:number], *names[number + 1 :]}
        while names[number].casefold() in map(str.casefold, taken):
            names[number] += " (new)"
        changes.append(f"Segment {number}, {names[number]!r}, is new.")
    return Naming(names, traits), heirs, changes
