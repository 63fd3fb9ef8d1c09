"""Rows in the partitions of a Dask collection. This file imports no Dask."""

import sys


def is_dask(values: object) -> bool:
    dask = sys.modules.get("dask") if hasattr(values, "__dask_graph__") else None
    return dask is not None and dask.is_dask_collection(values)
