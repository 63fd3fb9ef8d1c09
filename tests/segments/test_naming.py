"""Names are short, distinct and true of the members."""

import re

import numpy as np
import polars as pl
import pytest

import keenmeans
from keenmeans.segments.columns import Column
from keenmeans.segments.features import sources_of
from keenmeans.segments.naming import name_segments
from keenmeans.segments.preparation import learn_features
from keenmeans.segments.profiles import Members, feature_means, tally
from keenmeans.segments.traits import contrast
from keenmeans.segments.words import format_figure


def names_of(columns, labels):
    used = [Column(name, "number", pl.Series(values)) for name, values in columns.items()]
    features = learn_features(used, "standard", {}, {})
    sources = sources_of(used, features)
    members = Members(pl.Series(labels, dtype=pl.Int32), max(labels) + 1)
    means = feature_means(features, tally(used, members.labels, members.k, {}), {})
    return name_segments(contrast(features, sources, members, means, are_orders=False)).names


def test_names_use_the_columns_own_words_without_units():
    columns = {"AnnualIncome (k$)": [1, 9, 5, 1, 9], "CLV_score": [1, 1, 5, 9, 9]}
    assert names_of(columns, range(5)) == [
        "Low annual income, low CLV score",
        "High annual income, low CLV score",
        "Near average",
        "Low annual income, high CLV score",
        "High annual income, high CLV score",
    ]


def test_columns_that_differ_only_in_units_keep_them():
    columns = {"spend (2023)": [1, 9], "spend (2024)": [9, 1]}
    assert names_of(columns, [0, 1])[0] == "Low spend (2023), high spend (2024)"


def test_two_namesakes_are_told_apart_by_very():
    names = names_of({"spend": [10, 20, 30, 40, 50]}, range(5))
    assert names == ["Very low spend", "Low spend", "Near average", "High spend", "Very high spend"]


def test_more_namesakes_are_told_apart_by_their_means():
    names = names_of({"spend": [10, 20, 30, 5000]}, range(4))
    assert names == [*(f"Low spend (about {n})" for n in (10, 20, 30)), "High spend"]


def test_an_outlier_does_not_make_its_segment_high():
    columns = {"age": [20] * 4 + [60] * 4, "spend": [1, 1, 1, 1000, 2, 2, 2, 2]}
    assert "high spend" not in names_of(columns, [0] * 4 + [1] * 4)[0].lower()


def test_a_skew_that_everyone_shares_does_not_make_a_segment_low():
    columns = {"age": [20] * 4 + [60] * 4, "spend": [1, 1, 1, 100] * 2}
    assert names_of(columns, [0] * 4 + [1] * 4) == ["Younger", "Older"]


def test_segments_with_the_same_means_still_get_distinct_names():
    assert len(set(names_of({"spend": [1, 9, 4, 6]}, [0, 0, 1, 1]))) == 2


@pytest.mark.parametrize(("width", "k"), [(1, 9), (2, 12), (3, 30), (12, 8)])
def test_every_claim_holds_for_most_members(width, k):
    rows = np.random.default_rng(k).lognormal(size=(600, width))
    result = keenmeans.segment(rows, k)
    names = result.model.names
    assert len(set(names)) == k
    assert max(map(len, names)) <= 50
    claims = [
        (number, level, int(column))
        for number, name in enumerate(names)
        for level, column in re.findall(r"(high|low) x(\d+)", name.lower())
    ]
    assert len(claims) >= k / 2
    for number, level, column in claims:
        is_member, values = result.assignments["segment"] == number, rows[:, column]
        prepared = result.model.features[column].prepared(values)
        assert np.mean((prepared[is_member] > prepared.mean()) == (level == "high")) >= 2 / 3
        assert (values[is_member].mean() > values.mean()) == (level == "high")


def test_flags_levels_and_dates_have_words_of_their_own():
    table = {
        "newsletter": ["yes"] * 6 + ["no"] * 6,
        "plan": ["Gold"] * 6 + ["Basic"] * 6,
        "joined": ["2024-05-01"] * 6 + ["2019-01-31"] * 6,
    }
    names = [set(keenmeans.segment(table, 2, columns=[name]).model.names) for name in table]
    assert names == [
        {"Newsletter", "Not newsletter"},
        {"Plan Gold", "Plan Basic"},
        {"Recent joined", "Early joined"},
    ]


def test_a_year_has_no_thousands_mark():
    assert format_figure(1972.4, column="Year_Birth") == "1972"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (2.0, "2"),
        (0.01234, "0.0123"),
        (55.26, "55.3"),
        (999.7, "1,000"),
        (-1e6, "-1,000,000"),
    ],
)
def test_figures_are_readable(value, text):
    assert format_figure(value) == text


def test_age_and_tenure_are_put_as_people_put_them():
    assert names_of({"Age": [20, 30, 40, 50, 60]}, range(5))[:2] == ["Much younger", "Younger"]
    columns = {"age": [20, 60], "Year_Birth": [2004, 1964], "tenure": [1, 30]}
    assert names_of(columns, [0, 1]) == ["Younger, short tenure", "Older, long tenure"]
    columns = {"age": [20, 30, 40, 50, 60], "birth year": [2004, 1994, 1984, 1974, 1964]}
    assert names_of(columns, range(5))[:2] == ["Much younger", "Younger"]


def test_a_model_keeps_just_the_claims_that_each_name_makes():
    table = {"age": [20, 21, 60, 61]}
    first = keenmeans.segment(table, 2).model
    assert [each.traits for each in first.segments] == [("low age",), ("high age",)]
    assert keenmeans.segment(table, previous=first).changes.sentences == []
    # The name has room for one trait, and "high spend" is only a part of its words.
    long = "spend on everything that is not food"
    table = {long: [1, 1, 9, 9], "spend": [1, 2, 8, 9]}
    high = keenmeans.segment(table, 2).model.segments[1]
    assert (high.name, high.traits) == (f"High {long}", (f"high {long}",))
