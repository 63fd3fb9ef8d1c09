import numpy as np
import oracle
import pytest

from keenmeans.backends.gaps import RowsWithGaps
from keenmeans.backends.small import SmallRows
from keenmeans.core.lloyd import Rules, lloyd, rounds


def table(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(30, 120), rng.integers(1, 12)))
    return X, rng.uniform(0.2, 3, len(X)) if seed % 2 else None, X[: rng.integers(2, 11)].copy()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("max_rounds", "tolerance"), [(300, 0.0), (300, 0.05), (2, 0.0)])
def test_the_compiled_descent_is_lloyds_loop(seed, max_rounds, tolerance):
    X, weights, start = table(seed)
    *_, last = rounds(
        SmallRows(X, weights, n_clusters=len(start)), start, Rules(max_rounds, tolerance, "reseed")
    )
    centres, *ending = lloyd(
        SmallRows(X, weights, n_clusters=len(start)), start, Rules(max_rounds, tolerance, "reseed")
    )
    np.testing.assert_array_equal(centres, last.means)
    assert ending == [last.number, last.is_last]


def test_the_compiled_descent_leaves_an_empty_cluster_to_the_loop():
    rows = SmallRows(np.array([[0.0], [1.0]]), n_clusters=2)
    stride = rows.stride(np.array([[0.0], [9.0]]), 5, 0.0)
    assert (stride.rounds, stride.step.sizes.tolist()) == (1, [2, 0])


def inertia_of_partition(X, weights, labels):
    total = 0
    for label in set(labels):
        mine = labels == label
        total += oracle.inertia(X[mine], [np.average(X[mine], 0, weights[mine])], weights[mine])
    return total


def test_after_hartigans_moves_no_single_row_can_move_for_the_better():
    improved = 0
    for seed in range(6):
        X, weights, start = table(seed)
        rows = SmallRows(X, weights, n_clusters=len(start))
        before, *_ = lloyd(rows, start, Rules(300, 0.0, "reseed"))
        while (after := rows.refine(before)) is not None:
            assert rows.inertia(after) < oracle.inertia(X, before, weights)
            before, improved = lloyd(rows, after, Rules(300, 0.0, "reseed"))[0], improved + 1
        labels, weights = oracle.nearest(X, before), rows.weights()
        least = inertia_of_partition(X, weights, labels)
        for row in range(len(X)):
            for label in range(len(start)):
                moved = np.where(np.arange(len(X)) == row, label, labels)
                assert inertia_of_partition(X, weights, moved) > least * (1 - 1e-6)
    assert improved >= 3


def test_rows_with_gaps_count_in_a_small_descent():
    X = np.array([[0.0, 0], [2, np.nan], [10, 10], [12, 12]])
    rows = RowsWithGaps(X.copy(), np.isnan(X).any(axis=1), n_clusters=2)
    descent = lloyd(rows, X[[0, 2]], Rules(9, 0.0, "reseed"))
    np.testing.assert_array_equal(descent.centres, [[1, 0], [11, 11]])
