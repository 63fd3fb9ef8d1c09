"""A pytest plugin that runs scikit-learn's installed k-means tests, in place, on keenmeans."""

import sklearn.cluster

import keenmeans

for name in ("KMeans", "MiniBatchKMeans", "k_means", "kmeans_plusplus"):
    setattr(sklearn.cluster, name, getattr(keenmeans, name))


def calls_private_code(item):
    """Whether the test is of a private function or method of scikit-learn's own k-means."""
    for name in item.function.__code__.co_names:
        home = getattr(vars(item.module).get(name), "__module__", None) or ""
        if name == "_init_centroids" or home.startswith("sklearn.cluster._"):
            return True
    return False


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not calls_private_code(item)]
    print(f"\nfunctions kept: {len({item.function for item in items})}")
