"""Fast, exact k-means, and customer segmentation built on it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from keenmeans import errors as errors

if TYPE_CHECKING:
    from keenmeans.backends.steps import steps as steps
    from keenmeans.estimators.functions import k_means as k_means
    from keenmeans.estimators.functions import kmeans_plusplus as kmeans_plusplus
    from keenmeans.estimators.kmeans import KMeans as KMeans
    from keenmeans.estimators.minibatch import MiniBatchKMeans as MiniBatchKMeans
    from keenmeans.segments.job import segment as segment
    from keenmeans.segments.loading import load as load
    from keenmeans.segments.sizes.job import size_chart as size_chart

# Each name is imported on first use: Numba, Polars and scikit-learn take seconds between them.
_HOMES = {
    "KMeans": "estimators.kmeans",
    "MiniBatchKMeans": "estimators.minibatch",
    "k_means": "estimators.functions",
    "kmeans_plusplus": "estimators.functions",
    "load": "segments.loading",
    "segment": "segments.job",
    "size_chart": "segments.sizes.job",
    "steps": "backends.steps",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'keenmeans' has no attribute {name!r}")
    return getattr(import_module(f"keenmeans.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
