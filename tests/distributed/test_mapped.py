"""`KMeans` on a memory-mapped file."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from keenmeans import KMeans, MiniBatchKMeans
from keenmeans.backends import mapped

SHAPE = 200_000, 32


@pytest.fixture(scope="module")
def values():
    rng = np.random.default_rng(0)
    centres = rng.integers(100, size=(4, SHAPE[1]), dtype=np.uint8)
    return centres[rng.integers(4, size=SHAPE[0])] + rng.integers(150, size=SHAPE, dtype=np.uint8)


def mapping_of(values, folder):
    np.save(folder / "X.npy", values)
    return np.load(folder / "X.npy", mmap_mode="r")


@pytest.mark.parametrize(
    ("dtype", "scale", "view"),
    [
        ("f8", 1, np.asanyarray),
        ("f4", 1, np.asarray),
        ("u1", 1, np.asanyarray),
        ("i8", 1, np.asarray),
        ("f2", 1, np.asanyarray),
        (">f8", 1, np.asanyarray),
        ("f4", 1, np.flipud),
        ("f8", 1e200, np.asanyarray),
    ],
)
def test_a_mapped_file_is_fitted_as_in_memory_and_never_copied(
    values, tmp_path, dtype, scale, view
):
    X = view(mapping_of((values * scale).astype(dtype), tmp_path))
    expected = KMeans(4, random_state=0).fit(np.array(X))
    KMeans(4, random_state=0).fit(X)  # so that no compiling is counted
    tracemalloc.start()
    model = KMeans(4, random_state=0, n_jobs=2).fit(X)
    predicted, peak = model.predict(X), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.size * 2  # a float32 copy would take twice that
    assert_array_equal(model.labels_, expected.labels_, strict=True)
    assert_array_equal(predicted, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, rtol=1e-9, strict=True)


@pytest.mark.parametrize("kind", [KMeans, MiniBatchKMeans])
def test_weights_and_the_other_methods_work_on_mapped_integers(values, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(mapped, "_FEW_CELLS", 0)
    values, weights = values[:9000], np.arange(9000) % 3
    X = mapping_of(values, tmp_path)
    model, expected = (kind(4, random_state=0).fit(x, sample_weight=weights) for x in (X, values))
    assert_allclose(model.transform(X), expected.transform(values), rtol=1e-9, strict=True)
    assert model.score(X) == pytest.approx(expected.score(values))
    with pytest.raises(ValueError, match="has 31 features"):
        model.predict(X[:, 1:])
