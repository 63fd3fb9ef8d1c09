"""The textbook's six customers, from the table to new customers' segments."""

import itertools
import math

import numpy as np
import polars as pl
import pytest

import keenmeans

SIX = np.array([[1, 2], [1, 4], [1, 0], [10, 2], [10, 4], [10, 0]])
NEW = {"visits": [3, 5, 1], "spending": [8, 2, 5]}
SHOWN = ("segment", "segment_name", "size", "share", "mean_spending", "mean_visits")


def six_customers(order=range(6)):
    return pl.DataFrame(SIX[list(order)], schema=["spending", "visits"], orient="row")


def test_any_seed_and_row_order_give_low_and_high_spenders():
    for seed, order in enumerate(itertools.islice(itertools.permutations(range(6)), 0, None, 3)):
        result = keenmeans.segment(six_customers(order), 2, seed=seed)
        assert result.segments.select(SHOWN).rows() == [
            (0, "Low spending", 3, 0.5, 1.0, 2.0),
            (1, "High spending", 3, 0.5, 10.0, 2.0),
        ], (seed, order)
        assert result.assignments["segment"].to_list() == [int(row >= 3) for row in order]
        assert result.model.fit.inertia == pytest.approx(6)


def test_without_k_there_are_two_segments_and_no_verdict():
    summary = keenmeans.segment(six_customers()).summary()
    assert (summary["k"], summary["structure"]) == (2, "too-few-rows")


@pytest.mark.parametrize("scale", ["auto", "standard", "none"])
def test_new_customers_go_to_high_low_and_low(scale):
    placed = keenmeans.segment(six_customers(), 2, scale=scale).model.assign(NEW)
    assert placed["segment_name"].to_list() == ["High spending", "Low spending", "Low spending"]
    assert placed["runner_up"].to_list() == [0, 1, 1]


def test_unscaled_centres_and_distances_are_the_textbook_s():
    model = keenmeans.segment(six_customers(), 2, scale="none").model
    assert [segment.centre for segment in model.segments] == [(1, 2), (10, 2)]
    assert model.fit.inertia == 16
    last = model.assign(NEW).row(-1, named=True)
    assert last["distance"] == pytest.approx(math.sqrt(17))
    assert last["distance"] + last["margin"] == pytest.approx(math.sqrt(26))


def test_a_customer_half_way_goes_to_the_lower_segment():
    model = keenmeans.segment(six_customers(), 2).model
    placed = model.assign({"spending": [5.5], "visits": [2]})
    assert placed.select("segment", "runner_up", "margin").row(0) == (0, 1, 0.0)


def test_a_weight_lets_visits_decide():
    result = keenmeans.segment(six_customers(), 3, weight={"visits": 4})
    assert result.segments["mean_visits"].to_list() == [0, 2, 4]
    assert result.model.names == ["Low visits", "Near average", "High visits"]
    assert result.model.segments[2].centre == pytest.approx((0, 4 * math.sqrt(1.5)))


def test_one_segment_has_no_runner_up():
    rows = keenmeans.segment(six_customers(), 1).assignments
    assert rows.select("segment_name", "runner_up", "margin").unique().rows() == [
        ("Everyone", None, None)
    ]
