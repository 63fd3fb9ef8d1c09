"""So many Lloyd rounds in each library, then a label for every row. Each returns its centres."""

import importlib.util

import numpy as np


def _estimator(module, **options):
    def fit(X, start, rounds):
        kind = importlib.import_module(module).KMeans
        model = kind(len(start), init=start, n_init=1, max_iter=rounds, tol=0, **options)
        return model.fit(X).cluster_centers_

    return fit


def _faiss(X, start, rounds):
    import faiss

    model = faiss.Kmeans(
        X.shape[1],
        len(start),
        niter=rounds,
        max_points_per_centroid=len(X),
        min_points_per_centroid=1,
    )
    X = np.ascontiguousarray(X, np.float32)
    model.train(X, init_centroids=start.astype(np.float32))
    model.assign(X)
    return model.centroids


def _fastkmeanspp(X, start, rounds):
    import fastkmeanspp

    model = fastkmeanspp.KMeans(len(start), n_iter=rounds)
    model._init_centroids = lambda _: start.astype(np.float32)  # it has no option for a start
    return model.fit(X).cluster_centers_


def _superkmeans(X, start, rounds):
    """From its own random rows: it takes no start."""
    import superkmeans

    model = superkmeans.SuperKMeans(
        *start.shape,
        hierarchical=False,
        iters=rounds,
        sampling_fraction=1.0,
        max_points_per_cluster=len(X),
        early_termination=False,
    )
    X = np.ascontiguousarray(X, np.float32)
    centres = model.train(X)
    model.assign(X, centres)
    return centres


keenmeans = _estimator("keenmeans")

_PEERS = {
    "Lloyd": ("sklearn", _estimator("sklearn.cluster")),
    "Elkan": ("sklearn", _estimator("sklearn.cluster", algorithm="elkan")),
    "oneDAL": ("sklearnex", _estimator("sklearnex.cluster")),
    "faiss": ("faiss", _faiss),
    "fastkmeanspp": ("fastkmeanspp", _fastkmeanspp),
    "SuperKMeans": ("superkmeans", _superkmeans),
}
NAMES = list(_PEERS)
INSTALLED = {
    name: fit for name, (package, fit) in _PEERS.items() if importlib.util.find_spec(package)
}
