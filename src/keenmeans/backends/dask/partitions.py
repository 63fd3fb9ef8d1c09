"""What is done to one partition, on whichever worker or thread has it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from keenmeans.backends.dense import DenseShard
from keenmeans.backends.pieces import Ledgers, shard_of
from keenmeans.core.seam import Result

_GLIMPSED_ROWS = 4


class Glimpse(NamedTuple):
    n_rows: int
    few_rows: np.ndarray


class Partition(NamedTuple):
    """One that has rows."""

    number: int  # of its chunk
    start: int
    n_rows: int


def glimpse(values: np.ndarray, form: np.ndarray) -> Glimpse:
    if not len(values):
        return Glimpse(0, form)
    values = _in_form(values, form)
    return Glimpse(len(values), values[:: len(values) // _GLIMPSED_ROWS + 1].copy())


def partitions_of(glimpses: list[Glimpse]) -> list[Partition]:
    partitions, start = [], 0
    for number, (n_rows, _) in enumerate(glimpses):
        if n_rows:
            partitions.append(Partition(number, start, n_rows))
            start += n_rows
    return partitions


def visit(
    operation: Callable[[DenseShard], Result],
    ledgers: Ledgers,
    partition: Partition,
    form: np.ndarray,
    *chunks: np.ndarray,
) -> Result:
    """`chunks` are the rows, and then their weights if they have any."""
    if len(chunks[0]) != partition.n_rows:
        raise ValueError(
            f"Partition {partition.number} had {partition.n_rows} rows, but {len(chunks[0])} when "
            "it was computed again. X must give the same rows each time."
        )
    weights = None
    if len(chunks) > 1:
        weights = np.require(chunks[1], float, ["C", "A", "W", "E"])
        _check_shape(weights, (partition.n_rows,), "sample_weight")
    shard = shard_of(_in_form(chunks[0], form), weights, partition.start)
    return ledgers.run(operation, shard, *chunks)


def labels_of(values: np.ndarray, form: np.ndarray, centres: np.ndarray) -> np.ndarray:
    if not len(values):
        return np.empty(0, np.int32)
    labels = shard_of(_in_form(values, form)).labels(_own(centres))
    return labels.copy()  # a view would keep the bounds alive


def distances_of(
    values: np.ndarray, form: np.ndarray, centres: np.ndarray, kind: np.dtype
) -> np.ndarray:
    distances = np.empty((len(values), len(centres)), kind)
    if len(values):
        shard_of(_in_form(values, form)).distances(_own(centres), distances)
    return distances


def _in_form(values: np.ndarray, form: np.ndarray) -> np.ndarray:
    """`form` has the dtype and the columns that Dask promised, and never checks."""
    values = np.asarray(values, form.dtype)
    _check_shape(values, (len(values), form.shape[1]), "X")
    return values


def _check_shape(chunk: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    if chunk.shape != shape:
        raise ValueError(f"A chunk of {name} has the shape {chunk.shape}, in place of {shape}.")


def _own(centres: np.ndarray) -> np.ndarray:
    """An array off the wire may be read-only or unaligned, and the kernels would compile again."""
    return np.array(centres)
