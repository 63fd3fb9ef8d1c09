"""Names that are short, distinct, and true of a segment's members."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from keenmeans.segments.profiles import Profiles
from keenmeans.segments.words import words_of

# "High" needs this share of the members above the table's mean, so outliers cannot earn it.
_MOST_MEMBERS = 2 / 3
# It also needs a gap to the other customers, in standard deviations: in a skewed column, most
# members of any group are below the mean.
_CLEAR_GAP = 0.45
_ROOM_FOR_TWO_TRAITS = 48
_LONGEST_WORDS = 40


@dataclass(frozen=True)
class _Trait:
    column: int
    level: str


def name_segments(profiles: Profiles) -> list[str]:
    """One name a segment, such as "High income, low spending score"."""
    if len(profiles.sizes) == 1:
        return ["Everyone"]
    namer = _Namer(profiles)
    for sharpen in (namer.add_trait_or_very, namer.add_figure, namer.add_number):
        for namesakes in namer.namesakes():
            sharpen(namesakes)
    return [namer.name(segment) for segment in range(len(profiles.sizes))]


def format_figure(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, and every digit before the point."""
    if 1000 <= abs(value) < 1e15 or 10 ** (digits - 1) <= abs(value) < 1e15:
        places = max(0, digits - len(str(int(abs(value)))))
        return f"{value:,.{places}f}"
    return f"{value:,.{digits}g}"


class _Namer:
    """Starts from each segment's strongest traits, and adds detail only where names collide."""

    def __init__(self, profiles: Profiles) -> None:
        self.profiles = profiles
        self.words = _column_words(profiles.columns)
        # Rounded, so that rounding noise never decides between two equal traits.
        overall = profiles.overall
        self.scores = ((profiles.means - overall.means) / overall.deviations).round(6)
        self.traits = [self._true_traits(segment) for segment in range(len(profiles.sizes))]
        self.shown = [self._leading(segment) for segment in range(len(profiles.sizes))]
        self.endings: dict[int, str] = defaultdict(str)

    def name(self, segment: int) -> str:
        if self.shown[segment]:
            text = self._phrase(self.shown[segment])
        else:
            text = "near average" if np.abs(self.scores[segment]).max() < 0.5 else "mixed"
        return text[0].upper() + text[1:] + self.endings[segment]

    def namesakes(self) -> list[list[int]]:
        by_name = defaultdict(list)
        for segment in range(len(self.shown)):
            by_name[self.name(segment)].append(segment)
        return [group for group in by_name.values() if len(group) > 1]

    def add_trait_or_very(self, group: list[int]) -> None:
        column = self._most_different(group)
        extreme = max(group, key=lambda segment: abs(self.scores[segment, column]))
        for segment in group:
            shown = self.shown[segment]
            if all(trait.column != column for trait in shown):
                shown += [trait for trait in self.traits[segment] if trait.column == column]
            elif segment == extreme and len(group) == 2:
                shown[:] = [
                    replace(trait, level=f"very {trait.level}") if trait.column == column else trait
                    for trait in shown
                ]

    def add_figure(self, group: list[int]) -> None:
        column = self._most_different(group)
        for digits in range(2, 7):
            figures = [format_figure(mean, digits) for mean in self.profiles.means[group, column]]
            if len(set(figures)) == len(group):
                break
        for segment, figure in zip(group, figures, strict=True):
            is_plain = [trait.column for trait in self.shown[segment]] == [column]
            subject = "" if is_plain else f"{self.words[column]} "
            self.endings[segment] = f" ({subject}about {figure})"

    def add_number(self, group: list[int]) -> None:
        for segment in group:
            self.endings[segment] += f" #{segment}"

    def _true_traits(self, segment: int) -> list[_Trait]:
        """All that can be said of the members, the most striking first."""
        profiles, scores = self.profiles, self.scores[segment]
        gaps = scores / (1 - profiles.sizes[segment] / profiles.sizes.sum())
        high = (gaps >= _CLEAR_GAP) & (profiles.share_above[segment] >= _MOST_MEMBERS)
        low = (gaps <= -_CLEAR_GAP) & (profiles.share_below[segment] >= _MOST_MEMBERS)
        traits = [_Trait(int(j), "high" if high[j] else "low") for j in np.flatnonzero(high | low)]
        return sorted(traits, key=lambda trait: -abs(scores[trait.column]))

    def _leading(self, segment: int) -> list[_Trait]:
        pair = self.traits[segment][:2]
        strengths = [abs(self.scores[segment, trait.column]) for trait in pair]
        if len(pair) == 2 and (
            strengths[1] < strengths[0] / 3 or len(self._phrase(pair)) > _ROOM_FOR_TWO_TRAITS
        ):
            return pair[:1]
        return pair

    def _phrase(self, traits: list[_Trait]) -> str:
        # In the columns' order, so that the same traits always make the same name.
        ordered = sorted(traits, key=lambda trait: trait.column)
        return ", ".join(f"{trait.level} {self.words[trait.column]}" for trait in ordered)

    def _most_different(self, group: list[int]) -> int:
        """The column on which even the two closest of these segments are farthest apart."""
        steps = np.diff(np.sort(self.scores[group], axis=0), axis=0)
        return int(np.lexsort((-steps.sum(axis=0), -steps.min(axis=0)))[0])


def _column_words(columns: Sequence[str]) -> list[str]:
    """Each column as it reads in a sentence, or as it is written if that would be ambiguous."""
    phrases = []
    for column in columns:
        words = [
            word if word.isupper() and len(word) <= 3 else word.lower() for word in words_of(column)
        ]
        phrase = " ".join(words) or column
        phrases.append(phrase[: _LONGEST_WORDS - 1] + "…" if phrase[_LONGEST_WORDS:] else phrase)
    uses = Counter(phrases)
    chosen = (p if uses[p] == 1 else column for p, column in zip(phrases, columns, strict=True))
    return ["".join(filter(str.isprintable, phrase)) for phrase in chosen]
