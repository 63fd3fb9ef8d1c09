"""`assign` says when rows no longer resemble the fitted ones, and only then."""

import warnings

import numpy as np
import polars as pl
import pytest

import keenmeans
from keenmeans.errors import DriftWarning


def population(n, seed, shares=(0.5, 0.3, 0.2)):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, n, p=shares)
    return pl.DataFrame(
        {
            "spend": np.exp(rng.normal(4 + group, 0.5)).round(2),
            "visits": rng.poisson(np.array([2, 12, 5])[group]),
            "height": rng.normal(170, 8, n),
            "plan": rng.choice(["basic", "plus", "rare"], n, p=[0.7, 0.298, 0.002]),
            "member": rng.random(n) < 0.4,
        }
    ).with_columns(pl.when(pl.Series(rng.random(n) > 0.03)).then("height"))


def fitted(n, seed=0):
    table = population(n, seed)
    return keenmeans.segment(table, 3, columns=table.columns).model


@pytest.fixture(scope="module")
def model():
    return fitted(3000)


def drift(model, table):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.assign(table)
    return [
        line
        for each in caught
        if each.category is DriftWarning
        for line in str(each.message).splitlines()[1:]
    ]


@pytest.mark.parametrize("n_fitted", [40, 300, 3000, 60_000])
def test_fresh_samples_of_the_same_population_raise_no_alarm(n_fitted):
    model = fitted(n_fitted, n_fitted)
    for seed, n in enumerate([20, 25, 60, 200, 1000, 10_000, 120_000] + [100] * 10):
        assert drift(model, population(n, seed + 1)) == []


def test_few_fresh_rows_are_far(model):
    assert model.assign(population(50_000, 1))["far"].mean() < 0.002


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (pl.col("spend") * 100, r"'spend' is about (9\d|10\d) times what it was: in other units"),
        (pl.col("height") / 2.54, r"'height' is about 0.39 times what it was"),
        (pl.col("height") + 5, r"'height' is over 1\d\d in \d+% of the rows, against \d+%"),
        (pl.col("plan").replace("plus", "premium"), r"'plan' has unseen categories in \d\d%"),
        (pl.when(pl.col("member")).then("visits"), r"'visits' is blank in (5|6)\d% of the rows"),
        (pl.lit(True).alias("member"), r"'member' is yes in 100% of the rows, against \d\d%"),
    ],
)
def test_a_changed_column_is_named(model, change, said):
    with pytest.warns(DriftWarning, match=said) as caught:
        model.assign(population(2000, 1).with_columns(change))
    assert "premium" not in str(caught[0].message)


def test_other_shares_of_the_segments_are_named(model):
    said = drift(model, population(2000, 1, shares=(0.1, 0.3, 0.6)))
    assert any(line.startswith("Segment 2,") for line in said)


def test_new_combinations_of_usual_values_show_in_the_distances():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(2000, 4)) + 10 * rng.integers(2, size=(2000, 1))
    model = keenmeans.segment(table, 2).model
    (said,) = drift(model, rng.permuted(table, axis=0))
    assert said.startswith("Customers fit their segments less well")


def test_a_typo_is_far_though_a_cap_places_it_among_the_others(model):
    rows = population(2, 1).with_columns(height=pl.Series([171, 1710]))
    placed = model.assign(rows)
    assert placed["far"].to_list() == [False, True]
    assert placed["distance"][1] < 5


def test_a_pattern_in_the_rows_does_not_bias_the_baseline():
    rng = np.random.default_rng(0)
    table = {"spend": np.resize([100, 500], 100_000) + rng.normal(size=100_000)}
    model = keenmeans.segment(table, 2).model
    assert drift(model, table) == []


def test_the_members_of_a_small_segment_are_not_far():
    spend = np.random.default_rng(0).normal(100, 10, 20_000)
    spend[:15] *= 500
    model = keenmeans.segment({"spend": spend}, 2, scale="standard").model
    assert not model.assign({"spend": spend[:15]})["far"].any()
