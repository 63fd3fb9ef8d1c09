"""Names that are short, distinct, and true of a segment's members."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenmeans.segments.traits import Contrasts, Trait
from keenmeans.segments.words import format_figure

_ROOM_FOR_TRAITS = {2: 48, 3: 32}  # characters


class Naming(NamedTuple):
    names: list[str]
    traits: list[tuple[str, ...]]  # what each name says of the members


def name_segments(contrasts: Contrasts) -> Naming:
    """One name a segment, such as "High income, low spending score"."""
    if len(contrasts.traits) == 1:
        return Naming(["Everyone"], [()])
    namer = _Namer(contrasts)
    for sharpen in (namer.add_trait, namer.add_very, namer.add_figure, namer.add_number):
        for namesakes in namer.namesakes():
            sharpen(namesakes)
    claims = [tuple(trait.claim for trait in shown) for shown in namer.shown]
    return Naming([namer.name(segment) for segment in range(len(claims))], claims)


class _Namer:
    """Starts from each segment's strongest traits, and adds detail only where names collide."""

    def __init__(self, contrasts: Contrasts) -> None:
        self.contrasts, self.scores = contrasts, contrasts.scores
        self.shown = [self._leading(segment) for segment in range(len(self.scores))]
        self.endings: dict[int, str] = defaultdict(str)

    def name(self, segment: int) -> str:
        if self.shown[segment]:
            text = _phrase(self.shown[segment])
        else:
            text = "near average" if np.abs(self.scores[segment]).max() < 0.5 else "mixed"
        return text[0].upper() + text[1:] + self.endings[segment]

    def namesakes(self) -> list[list[int]]:
        by_name = defaultdict(list)
        for segment in range(len(self.shown)):
            by_name[self.name(segment)].append(segment)
        return [group for group in by_name.values() if len(group) > 1]

    def add_trait(self, group: list[int]) -> None:
        feature = self._most_different(group)
        for segment in group:
            shown, traits = self.shown[segment], self.contrasts.traits[segment]
            shown += [each for each in traits if each.feature == feature and each not in shown]

    def add_very(self, group: list[int]) -> None:
        feature = self._most_different(group)
        shown = self.shown[max(group, key=lambda segment: abs(self.scores[segment, feature]))]
        for place, trait in enumerate(shown):
            if len(group) == 2 and trait.feature == feature and trait.has_degrees:
                shown[place] = replace(trait, is_extreme=True)

    def add_figure(self, group: list[int]) -> None:
        feature = self._most_different(group)
        means = self.contrasts.means[group, feature]
        if np.isnan(means).any():
            return
        factor, unit = (100, "%") if self.contrasts.is_share[feature] else (1, "")
        for digits in range(2, 7):
            figures = [format_figure(factor * mean, digits) + unit for mean in means]
            if len(set(figures)) == len(group):
                break
        words = self.contrasts.words[feature]
        for segment, figure in zip(group, figures, strict=True):
            shown = self.shown[segment]
            is_plain = len(shown) == 1 and shown[0].phrase.endswith(words)
            self.endings[segment] = f" ({'' if is_plain else f'{words} '}about {figure})"

    def add_number(self, group: list[int]) -> None:
        for segment in group:
            self.endings[segment] += f" #{segment}"

    def _leading(self, segment: int) -> list[Trait]:
        traits, strengths = self.contrasts.traits[segment], np.abs(self.scores[segment])
        for count in (3, 2):
            if (
                len(traits) >= count
                and strengths[traits[count - 1].feature] >= strengths[traits[0].feature] / 3
                and len(_phrase(traits[:count])) <= _ROOM_FOR_TRAITS[count]
            ):
                return traits[:count]
        return traits[:1]

    def _most_different(self, group: list[int]) -> int:
        """The feature on which even the two closest of these segments are farthest apart."""
        steps = np.diff(np.sort(self.scores[group], axis=0), axis=0)
        return int(np.lexsort((-steps.sum(axis=0), -steps.min(axis=0)))[0])


def _phrase(traits: list[Trait]) -> str:
    # In the columns' order, so that the same traits always make the same name.
    ordered = sorted(traits, key=lambda trait: trait.feature)
    # An age and a year of birth say the same thing, which is said once and at its strongest.
    said: dict[str, Trait] = {}
    for trait in ordered:
        if (plain := replace(trait, is_extreme=False).phrase) not in said or trait.is_extreme:
            said[plain] = trait
    return ", ".join(trait.phrase for trait in said.values())
