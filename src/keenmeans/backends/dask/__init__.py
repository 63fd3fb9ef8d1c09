"""Rows in the partitions of a Dask collection. This file imports no Dask."""
