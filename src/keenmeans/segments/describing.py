"""From centres to what the members of each segment are like."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.segments.census import Census, Counting
from keenmeans.segments.columns import Column, read_column
from keenmeans.segments.drift.baseline import Baseline, learn_baseline
from keenmeans.segments.features import Feature, levels_of, sources_of
from keenmeans.segments.placing import place_rows, read_features
from keenmeans.segments.profiles import Members, Profile, feature_means, profile
from keenmeans.segments.roles import Roles
from keenmeans.segments.sources.source import Source, with_rows
from keenmeans.segments.traits import Contrasts, contrast

_RARE = 200  # members in the sample
_MEMBERS_KEPT = 2000  # of a rare segment, at most


class Description(NamedTuple):
    census: Census
    sources: pl.DataFrame  # of the rows that `members` speaks of
    members: Members
    profiles: list[Profile]
    means: np.ndarray
    contrasts: Contrasts
    baseline: Baseline


def describe(
    source: Source,
    roles: Roles,
    features: Sequence[Feature],
    centres: np.ndarray,
    previous_centres: np.ndarray | None,
    are_orders: bool,
) -> Description:
    """Sizes and means count every row. Percentiles and traits come from the sample."""
    sample, k = source.sample, len(centres)
    sources = sources_of(roles.used, features)
    # Placed afresh, as `assign` would: the new order can turn a tie the other way.
    placed = place_rows(sources, features, centres)
    modelled, everything = levels_of(features), (*roles.used, *roles.described)
    levels = {each.name: _levels(each, modelled.get(each.name, ())) for each in everything}
    counting = Counting(
        features,
        centres,
        {column.name: column.kind for column in roles.described},
        levels,
        _rare_segments(placed["segment"], k, source.n_rows) if source.is_sampled else {},
        previous_centres,
        keeps_placed=source.is_in_memory,
    )
    census = reduce(operator.add, source.map(counting))
    if not census.sizes.all():
        raise InputError(
            f"k is {k}, but the table has only {np.count_nonzero(census.sizes)} distinct "
            "rows in the columns clustered on."
        )

    used, described = roles.used, [each for each in roles.described if each.name in census.tallies]
    if census.rare_members:
        table = with_rows(sample, census.rare_members)
        used = read_features(table, features)
        described = [read_column(table, each.name, each.kind) for each in described]
        sources = sources_of(used, features)
        placed = place_rows(sources, features, centres)
    members = Members(placed["segment"], k, census.sizes, sample.cells.height)
    baseline = learn_baseline(sources, placed, members.samples, features, centres)
    columns = [replace(each, levels=levels[each.name]) for each in (*used, *described)]
    profiles = profile(columns, members, tallies=census.tallies)
    means = feature_means(features, census.tallies, levels)
    contrasts = contrast(features, sources, members, means, are_orders)
    return Description(census, sources, members, profiles, means, contrasts, baseline)


def _levels(column: Column, modelled: Sequence[str]) -> tuple[str, ...]:
    """Its own, then any of a previous model's that nobody has now."""
    seen = {level.lower() for level in column.levels}
    return (*column.levels, *(level for level in modelled if level.lower() not in seen))


def _rare_segments(sampled: pl.Series, k: int, n_rows: int) -> dict[int, int]:
    sizes = np.bincount(sampled.drop_nulls().to_numpy(), minlength=k)
    return {
        int(segment): int(sizes[segment] * n_rows / len(sampled) / _MEMBERS_KEPT) + 1
        for segment in np.flatnonzero(sizes < _RARE)
    }
