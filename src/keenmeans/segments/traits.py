"""What can truly be said of a segment's members, and in which words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from keenmeans.segments.blocks import block_of
from keenmeans.segments.features import Days, Feature, Flag, Level, prepare_block
from keenmeans.segments.profiles import Members
from keenmeans.segments.words import column_words

# "High" needs this share of the members above the table's middle, so outliers cannot earn it.
_MOST_MEMBERS = 2 / 3
# It also needs a gap to the other customers, in standard deviations: in a skewed column, most
# members of any group are below the mean.
_CLEAR_GAP = 0.45
_SAMPLED = 10_000

# "Low recency" would mean the opposite of what it seems to.
_ORDER_WORDS = {"recency": ("recent", "lapsed"), "frequency": ("infrequent", "frequent")}
_BY_AGE = {"low": "younger", "high": "older"}
_BY_BIRTH = {"low": "older", "high": "younger"}
_BY_TENURE = {"low": "short tenure", "high": "long tenure"}
_PLAINER = {
    f"{side} {words}": phrase
    for columns, phrases in [
        (("age", "customer age", "age years", "age in years"), _BY_AGE),
        (("birth year", "year birth", "year of birth"), _BY_BIRTH),
        (("tenure", "tenure days", "tenure months"), _BY_TENURE),
    ]
    for words in columns
    for side, phrase in phrases.items()
}


@dataclass(frozen=True)
class Trait:
    feature: int
    claim: str  # as a model stores it, so that a refit can check it whatever the name's wording
    has_degrees: bool
    is_extreme: bool = False

    @property
    def phrase(self) -> str:
        phrase = _PLAINER.get(self.claim.lower(), self.claim)
        degree = "much" if phrase in _BY_AGE.values() else "very"
        return f"{degree} {phrase}" if self.is_extreme else phrase


@dataclass(frozen=True)
class Contrasts:
    """The arrays are (segments, features)."""

    words: list[str]  # for each feature
    scores: np.ndarray  # standard deviations from everyone's mean, after compressing and capping
    means: np.ndarray  # in the user's units
    traits: list[list[Trait]]  # for each segment, the most striking first
    is_share: list[bool]  # for each feature


def contrast(
    features: Sequence[Feature],
    sources: pl.DataFrame,
    members: Members,
    means: np.ndarray,
    are_orders: bool,
) -> Contrasts:
    def prepared(rows: np.ndarray) -> np.ndarray:
        return prepare_block(block_of(sources[rows[:: -(-len(rows) // _SAMPLED)]]), features)

    everyone = prepared(members.samples[-1])
    middle = _mean_of_known(everyone)
    deviation = np.sqrt(_mean_of_known((everyone - middle) ** 2)).clip(np.finfo(float).tiny ** 0.5)
    columns = list(dict.fromkeys(feature.column for feature in features))
    by_column = dict(zip(columns, column_words(columns), strict=True))
    words = [by_column[feature.column] for feature in features]
    phrases = [_phrases(*pair, are_orders) for pair in zip(features, words, strict=True)]

    all_scores, traits = [], []
    for segment, rows in enumerate(members.samples[:-1]):
        # Rounded, so that rounding noise never decides a side, or between two equal traits.
        offsets = ((prepared(rows) - middle) / deviation).round(9)
        scores = _mean_of_known(offsets).round(6)
        sides = np.sign(scores)
        others = max(1 - members.sizes[segment] / members.sizes.sum(), 1e-9)
        is_true = np.abs(scores) / others >= _CLEAR_GAP
        is_true &= (np.sign(offsets) == sides).mean(axis=0) >= _MOST_MEMBERS
        is_true &= np.sign(means[segment] - means[-1]) == sides  # as the reader will check it
        strongest = sorted(np.flatnonzero(is_true), key=lambda j: (-abs(scores[j]), words[j]))
        found = [(int(j), phrases[j][int(sides[j] > 0)]) for j in strongest]
        traits.append(
            [Trait(j, text, features[j].kind in ("number", "date")) for j, text in found if text]
        )
        all_scores.append(scores)
    labels = [
        f"{word} {each.level}" if isinstance(each, Level) else word
        for each, word in zip(features, words, strict=True)
    ]
    is_share = [isinstance(each, Flag | Level) for each in features]
    return Contrasts(labels, np.array(all_scores), means[:-1], traits, is_share)


def _phrases(feature: Feature, words: str, are_orders: bool) -> tuple[str, str]:
    """For members that are low on a feature, and for those that are high."""
    if isinstance(feature, Level):
        return "", f"{words} " + "".join(filter(str.isprintable, feature.level[:30]))
    if isinstance(feature, Flag):
        return f"not {words}", words
    if isinstance(feature, Days):
        return f"recent {words}", f"early {words}"
    if are_orders and feature.column in _ORDER_WORDS:
        return _ORDER_WORDS[feature.column]
    return f"low {words}", f"high {words}"


def _mean_of_known(block: np.ndarray) -> np.ndarray:
    return np.nansum(block, axis=0) / np.isfinite(block).sum(axis=0).clip(1)
