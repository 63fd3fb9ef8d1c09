import inspect
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
import sklearn
import sklearn.cluster
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import keenmeans
from keenmeans import KMeans, MiniBatchKMeans

X, GROUPS = oracle.blobs([[0, 0], [6, 0], [0, 6]], 40, 0.3)
both = pytest.mark.parametrize("Estimator", [KMeans, MiniBatchKMeans])


def expected_failures(_):
    reason = "a random start draws otherwise from weighted rows than from repeated ones"
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([KMeans(), MiniBatchKMeans()], expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_scikit_learns_own_tests_pass_with_our_names_swapped_in(tmp_path):
    tests = Path(sklearn.cluster.__file__).parent / "tests" / "test_k_means.py"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "swap_names",
            "-p",
            "no:cacheprovider",
            "-c",
            os.devnull,
            tests,
        ],
        cwd=tmp_path,
        env=os.environ
        | {"PYTHONPATH": str(Path(__file__).parent), "SKLEARN_RUN_FLOAT32_TESTS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-5000:]
    assert int(re.search(r"functions kept: (\d+)", done.stdout)[1]) >= 47
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 234


@pytest.mark.parametrize("name", ["KMeans", "MiniBatchKMeans", "kmeans_plusplus"])
def test_every_parameter_is_there_with_its_default(name):
    ours, theirs = (
        inspect.signature(getattr(home, name)).parameters for home in (keenmeans, sklearn.cluster)
    )
    assert [(p.name, p.kind, p.default) for p in list(ours.values())[: len(theirs)]] == [
        (p.name, p.kind, p.default) for p in theirs.values()
    ]


def test_k_means_takes_every_parameter_of_scikit_learns():
    parameters = inspect.signature(sklearn.cluster.k_means).parameters.values()
    options = {p.name: p.default for p in parameters if p.kind == p.KEYWORD_ONLY}
    centres, labels, inertia, rounds = keenmeans.k_means(X, 3, **options | {"return_n_iter": True})
    assert oracle.same_partition(labels, GROUPS)
    assert inertia == pytest.approx(oracle.inertia(X, centres))
    assert rounds >= 1


@both
@pytest.mark.parametrize("library", [pd, pl])
def test_data_frames_go_in_and_come_out(Estimator, library):
    frame = library.DataFrame({"spend": X[:, 0], "visits": X[:, 1].round().astype(int)})
    model = Estimator(3, random_state=0).set_output(transform=library.__name__)
    distances = model.fit_transform(frame)
    assert isinstance(distances, library.DataFrame)
    assert list(distances.columns) == [f"{Estimator.__name__.lower()}{i}" for i in range(3)]
    assert model.feature_names_in_.tolist() == ["spend", "visits"]
    assert oracle.same_partition(model.predict(frame), GROUPS)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["visits", "spend"]])


@both
def test_a_grid_search_routes_weights_through_a_pipeline(Estimator):
    with sklearn.config_context(enable_metadata_routing=True):
        model = Estimator(random_state=0).set_fit_request(sample_weight=True)
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(scaler, model.set_score_request(sample_weight=True))
        search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__n_clusters": [1, 2]}, cv=2)
        order = np.random.default_rng(0).permutation(len(X))
        search.fit(X[order], sample_weight=GROUPS[order] < 2)
    scaler, model = search.best_estimator_
    centres = sorted(scaler.inverse_transform(model.cluster_centers_).tolist())
    np.testing.assert_allclose(centres, [[0, 0], [6, 0]], atol=0.2)


@both
def test_a_pickle_or_the_public_attributes_alone_restore_a_model(Estimator):
    model, bare = Estimator(3, random_state=0).fit(X), Estimator(3)
    bare.cluster_centers_ = model.cluster_centers_.tolist()
    for restored in (pickle.loads(pickle.dumps(model)), bare):
        np.testing.assert_array_equal(restored.predict(X), model.labels_)
