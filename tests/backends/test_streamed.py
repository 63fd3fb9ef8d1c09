"""Parts that keep only their boundary rows give the rounds of a plain loop."""

import numpy as np
import pytest

from keenmeans.backends.crews import ThreadCrew
from keenmeans.backends.streamed import StreamedRows, shards_for
from keenmeans.core.lloyd import Rules, lloyd, rounds


def streamed(values, share_kept):
    parts = np.array_split(values, 4)
    shards = shards_for([part.copy for part in parts], list(map(len, parts)), share_kept)
    return StreamedRows(ThreadCrew(shards), values.shape[1])


@pytest.mark.parametrize("share_kept", [0, 0.05, 0.4, 1])
@pytest.mark.parametrize("seed", range(4))
def test_each_round_gives_the_means_of_the_nearest_rows(seed, share_kept):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(2000, 3)).round(seed)  # whole numbers tie
    start = np.unique(values, axis=0)[::25][:5] + 0.0
    values[rng.random(values.shape) < 0.05 * (seed % 2)] = np.nan
    values = values[~np.isnan(values).all(axis=1)]
    for round_ in rounds(streamed(values, share_kept), start, Rules(40, 0, "reseed")):
        labels = np.nansum((values[:, None] - round_.centres) ** 2, axis=2).argmin(axis=1)
        means = [np.nanmean(values[labels == cluster], axis=0) for cluster in range(len(start))]
        np.testing.assert_allclose(round_.means, means, rtol=0, atol=1e-12)
    assert round_.number > 3


def test_an_empty_cluster_moves_to_the_row_that_is_served_worst():
    values = np.array([[0.0], [1], [2], [3], [4], [5], [50], [7]])
    done = lloyd(streamed(values, 0.5), np.array([[2.0], [-99]]), Rules(9, 0, "reseed"))
    assert done.centres.ravel().tolist() == [22 / 7, 50]
