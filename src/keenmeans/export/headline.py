"""The one sentence at the top of the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from keenmeans.export.measures import Measure
from keenmeans.export.wording import counted, percent

_NOTABLE_GAP = 0.1  # between two shares
_MOST_NAMED = 3


class Headline(NamedTuple):
    sentence: str
    segments: Sequence[int] = ()  # those that it speaks of


def headline(
    sizes: np.ndarray, value: str, value_shares: np.ndarray | None, outcomes: Sequence[Measure]
) -> Headline:
    """Who brings the money; failing that, where an outcome differs; failing that, the sizes."""
    shares, customers = sizes / sizes.sum(), counted(sizes.sum(), "customer")
    if len(sizes) == 1:
        return Headline(f"All {customers} are in one segment.")
    if value_shares is not None:
        richest = np.argsort(-value_shares / shares, kind="stable")[:_MOST_NAMED]
        gaps = np.cumsum((value_shares - shares)[richest])
        if gaps.max() >= _NOTABLE_GAP:
            # As few segments as make most of the point.
            top = richest[: np.argmax(gaps >= 0.6 * gaps.max()) + 1]
            few, much = _in_words(shares[top].sum()), _in_words(value_shares[top].sum())
            sentence = f"{few.capitalize()} of customers bring {much} of {value}."
            return Headline(sentence, top.tolist())
    for outcome in outcomes:
        low, high = int(outcome.clear_gaps.argmin()), int(outcome.clear_gaps.argmax())
        if outcome.kind == "share" and outcome.typical[high] - outcome.typical[low] >= _NOTABLE_GAP:
            most, least = _in_words(outcome.typical[high]), _in_words(outcome.typical[low])
            sentence = f"{outcome.label} is {most} in one segment and {least} in another."
            return Headline(sentence, [high, low])
    split = f"{customers} fall into {len(sizes):,} segments"
    if shares.max() < 1.25 * shares.min():
        return Headline(f"{split} of {'similar' if np.ptp(sizes) else 'equal'} size.")
    largest = [int(sizes.argmax())]
    return Headline(f"{split}, and the largest holds {_in_words(shares.max())}.", largest)


def _in_words(share: float) -> str:
    return percent(share).replace("<", "under ").replace(">", "over ")
