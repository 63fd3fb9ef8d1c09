"""Mini-batch k-means (Sculley, 2010): each centre is the running mean of the rows it has won."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from keenmeans.core.plan import Plan, absolute_tolerance
from keenmeans.core.sampling import Drawer
from keenmeans.core.seam import Rows, round_work
from keenmeans.core.seeding import random_rows
from keenmeans.core.start import find_start
from keenmeans.kernels.means import has_settled

_SEARCH_WORK = 12  # in rounds over all the rows: less than the steps and the labelling will take
_ROWS_BETWEEN_CHECKS = 10  # for each cluster, so that a starving centre has had its chances


class RunningMeans:
    def __init__(
        self,
        centres: np.ndarray,
        masses: np.ndarray,
        reassignment_ratio: float,
        unchecked_rows: int = 0,
    ) -> None:
        self._centres, self.masses = centres, masses  # the weight that each centre has won so far
        self.reassignment_ratio, self.unchecked_rows = reassignment_ratio, unchecked_rows

    def centres(self) -> np.ndarray:
        return self._centres

    def learn(self, batch: Rows, rng: np.random.Generator) -> tuple[float, int]:
        """Take in a batch. Returns its inertia beforehand, and how many centres were reassigned."""
        inertia = self._absorb(batch)
        self.unchecked_rows += batch.n_rows
        if self.unchecked_rows < _ROWS_BETWEEN_CHECKS * len(self.masses) and self.masses.all():
            return inertia, 0
        self.unchecked_rows = 0
        starving = np.count_nonzero(self.masses < self.reassignment_ratio * self.masses.max())
        count = min(int(starving), batch.n_rows // 2, len(self.masses) - 1)
        if count:
            order = self.masses.argsort(kind="stable")
            self.masses[order[:count]] = self.masses[order[count]]  # or they would starve again
            self._place(order[:count], batch.points(random_rows(batch, count, rng)))
        return inertia, count

    def _absorb(self, batch: Rows) -> float:
        before = self._centres
        step = batch.step(before)
        won = step.sizes
        if batch.is_weighted:
            won = np.bincount(batch.labels(before), batch.weights(), len(before))
        self.masses += won
        shares = won / np.where(self.masses > 0, self.masses, 1)
        self._centres = before + shares[:, None] * (step.means - before)
        return batch.inertia(before)

    def _place(self, clusters: np.ndarray, points: np.ndarray) -> None:
        self._centres[clusters] = points


def start_means(
    drawer: Drawer,
    plan: Plan,
    sample_size: int,
    reassignment_ratio: float,
    rng: np.random.Generator,
) -> RunningMeans:
    rows, k = drawer.rows, plan.n_clusters
    if isinstance(plan.start, np.ndarray):
        return RunningMeans(plan.start, np.zeros(k), reassignment_ratio)
    sample = rows if sample_size >= rows.n_rows else drawer.draw(sample_size, k, rng)
    work = _SEARCH_WORK * round_work(*rows.shape, k)
    if sample.n_rows < sample.n_columns:  # each row would hold its own centre in place
        plan = replace(plan, effort="plain")
    centres, _ = find_start(sample, replace(plan, most_work=work), rng, are_all=sample is rows)
    return RunningMeans(centres, np.zeros(k), reassignment_ratio)


class Schedule(NamedTuple):
    batch_size: int
    max_steps: int
    tolerance: float  # relative to the mean variance of the columns; 0 turns this rule off
    patience: int | None  # steps without a new low of the smoothed error


class Run(NamedTuple):
    steps: int
    error: float  # the smoothed mean squared distance of the batches
    ending: str | None  # "shift" or "error", if it stopped by itself


OnStep = Callable[[int, float, float, int], object]  # step, error, smoothed error, reassigned


def run_batches(
    drawer: Drawer,
    means: RunningMeans,
    schedule: Schedule,
    rng: np.random.Generator,
    on_step: OnStep | None = None,
) -> Run:
    rows, size = drawer.rows, schedule.batch_size
    tolerance = absolute_tolerance(rows, schedule.tolerance)
    smoothing = min(2 * size / (rows.n_rows + 1), 1)  # remembers about one pass over the rows
    smoothed, lowest, step_of_lowest = 0.0, np.inf, 0
    for step in range(1, schedule.max_steps + 1):
        before = means.centres() if tolerance > 0 else None
        inertia, reassigned = means.learn(drawer.draw(size, len(means.masses), rng), rng)
        error = inertia / size
        # The first error measures the start, not the learning.
        smoothed = error if step <= 2 else smoothed + smoothing * (error - smoothed)
        if on_step:
            on_step(step, error, smoothed, reassigned)
        if step == 1:
            continue
        if before is not None and has_settled(np.square(means.centres() - before).sum(), tolerance):
            return Run(step, smoothed, "shift")
        if smoothed < lowest:
            lowest, step_of_lowest = smoothed, step
        if schedule.patience is not None and step - step_of_lowest >= schedule.patience:
            return Run(step, smoothed, "error")
    return Run(schedule.max_steps, smoothed, None)
