"""The choice of k, and the verdict."""

import numpy as np
import pytest
from sklearn import metrics

import keenmeans
from keenmeans.segments.judging import scores
from keenmeans.segments.judging.valleys import are_all_apart


def planted(sizes, width, seed=0):
    rng = np.random.default_rng(seed)
    turns = np.linspace(0, 2 * np.pi, len(sizes), endpoint=False)
    ring = np.column_stack([np.cos(turns + 0.6), np.sin(turns + 0.6)]) * 3 * (len(sizes) + 1)
    centres = ring if width == 2 else 6 * rng.normal(size=(len(sizes), width))
    return centres.repeat(sizes, axis=0) + rng.normal(size=(sum(sizes), width))


@pytest.mark.parametrize(
    ("sizes", "width"),
    [([300, 40], 2), ([30, 60, 90, 45, 120], 2), (range(20, 70, 5), 8), ([2500, 300, 900], 60)],
)
def test_planted_groups_are_counted_and_called_natural(sizes, width):
    model = keenmeans.segment(planted(list(sizes), width)).model
    assert sorted(segment.size for segment in model.segments) == sorted(sizes)
    assert model.fit.structure == "natural"
    assert min(segment.stability for segment in model.segments) > 0.9


def test_blanks_do_not_fill_the_gaps_between_groups():
    rows = planted([150, 100, 200], 6)
    rows[np.random.default_rng(0).random(rows.shape) < 0.15] = np.nan
    summary = keenmeans.segment(rows).summary()
    assert (summary["k"], summary["structure"]) == (3, "natural")


def test_cutting_a_natural_group_in_two_is_not_natural():
    assert keenmeans.segment(planted([200] * 3, 2), 4).model.fit.structure != "natural"


@pytest.mark.parametrize("shape", [(400, 1), (300, 3), (40, 50)])
@pytest.mark.parametrize("kind", ["normal", "uniform", "lognormal", "poisson"])
def test_a_cloud_is_never_natural(kind, shape):
    rows = getattr(np.random.default_rng(0), kind)(size=shape)
    assert "natural" not in [trial.structure for trial in keenmeans.segment(rows).trials]


def test_a_long_cloud_is_cut_reproducibly_and_a_round_one_is_not():
    rows = np.random.default_rng(0).normal(size=(20_000, 6))
    assert keenmeans.segment(rows, 5).model.fit.structure == "practical"
    assert keenmeans.segment(rows + 3 * rows[:, :1], 2).model.fit.structure == "reproducible"


def test_many_segments_of_few_rows_are_not_judged():
    model = keenmeans.segment(np.random.default_rng(0).normal(size=(40, 2)), 10).model
    assert model.fit.structure == "too-few-rows"
    assert {segment.stability for segment in model.segments} == {None}


def test_k_is_at_most_half_the_rows_and_no_more_than_the_distinct_ones():
    assert keenmeans.segment({"a": [1, 5, 90]}).summary()["k"] == 1
    assert keenmeans.segment({"a": [1, 50, 90] * 40}).summary()["k"] == 3


def test_the_scores_agree_with_scikit_learn():
    rows = np.random.default_rng(0).normal(size=(120, 3)) + 1e4
    result = keenmeans.segment(rows, 3, scale="none")
    labels = result.assignments["segment"].to_numpy()
    trial = next(trial for trial in result.trials if trial.k == 3)
    assert trial.inertia == pytest.approx(result.model.fit.inertia)
    assert trial.silhouette == pytest.approx(metrics.silhouette_score(rows, labels), abs=1e-4)
    assert trial.calinski_harabasz == pytest.approx(metrics.calinski_harabasz_score(rows, labels))


def test_stability_is_the_jaccard_index_of_the_best_match():
    overlaps = scores.best_overlaps(np.array([0, 0, 0, 1, 1]), np.array([1, 1, 0, 0, 0]), 2)
    assert overlaps.tolist() == [2 / 3, 2 / 3]


def test_one_pair_without_a_gap_is_enough():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], 200)
    for centres, expected in ([0, 8, 16], True), ([0, 8, 10], False):
        points = np.array(centres)[labels, None] + rng.normal(size=(600, 1))
        assert are_all_apart(points, labels, 3) is expected
