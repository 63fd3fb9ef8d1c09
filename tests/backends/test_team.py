"""Tasks, and the threads that share them in compiled code."""

import signal
import threading
import time

import numpy as np
import oracle
import pytest

from keenmeans import threads
from keenmeans.backends import memory, routine, team
from keenmeans.backends.memory import MemoryRows
from keenmeans.core.lloyd import Rules, lloyd, rounds
from keenmeans.core.seam import NotFiniteError
from keenmeans.kernels.compiler import kernel
from keenmeans.kernels.tasks import later


@kernel
def add_to(cell, amount):
    cell[0] += amount
    return amount


@kernel
def allocate(size):
    return len(np.empty(size))


@kernel
def meet(flags, own):
    """Returns 1 only if another thread raises the other flag meanwhile."""
    flags[own] = 1
    for _ in range(200_000_000):
        if flags.copy()[1 - own]:
            return 1
    return 0


@pytest.mark.parametrize("n_threads", [1, 2, 5])
def test_every_task_is_performed_once_in_every_job(n_threads):
    cells = np.zeros((7, 1), np.int64)
    tasks = [later(add_to, cell, 1, then=later(add_to, cell, 10)) for cell in cells]
    sizes = np.random.default_rng(0).integers(1, 8, 3000)
    assert [team.perform(tasks[:size], n_jobs=n_threads) for size in sizes] == list(11 * sizes)
    assert cells[:, 0].tolist() == [11 * (sizes > place).sum() for place in range(7)]


@pytest.mark.parametrize("pause", [0, 0.0002, 0.0005, 0.001, 0.05])
def test_a_helper_takes_part_however_long_ago_the_last_job_was(pause):
    for _ in range(5):
        flags = np.zeros(2, np.int64)
        assert team.perform([later(meet, flags, own) for own in range(2)], n_jobs=2) == 2
        time.sleep(pause)


def test_helpers_leave_once_there_is_no_more_work():
    team.perform([later(allocate, 1)] * 3, n_jobs=3)
    deadline = time.monotonic() + 60
    while threads.own.helpers._present and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threads.own.helpers._present == 0


@pytest.mark.parametrize("place", range(3))
def test_a_fault_in_any_task_reaches_the_caller_and_spoils_no_later_job(place):
    tasks = [later(allocate, 2)] * 3
    faults = {MemoryError: later(allocate, 2**55), NotFiniteError: later(add_to, np.zeros(1), -1)}
    for error, task in faults.items():
        with pytest.raises(error):
            team.perform([*tasks[:place], task, *tasks[place:]], n_jobs=2)
        assert team.perform(tasks, n_jobs=2) == 6


@pytest.fixture
def short_calls(monkeypatch):
    monkeypatch.setattr(memory, "_WORK_OF_ONE_SHARD", 1e3)
    for module in (team, routine):
        monkeypatch.setattr(module, "MOST_WORK", 1e4)


@pytest.mark.parametrize(("d", "k"), [(3, 5), (128, 40)], ids=["plain", "wide"])
def test_rounds_cut_into_many_calls_are_those_of_the_loop(short_calls, d, k):
    X = np.random.default_rng(0).normal(size=(6000, d))
    start, rules = X[:k].copy(), Rules(9, 0.0, "reseed")
    start[1] = 1e3  # falls empty
    *_, last = rounds(MemoryRows(X, n_clusters=k, n_jobs=1), start, rules)
    descent = lloyd(MemoryRows(X, n_clusters=k, n_jobs=2), start, rules)
    np.testing.assert_array_equal(descent.centres, last.means)
    assert descent.rounds == last.number
    np.testing.assert_allclose(last.means, oracle.means(X, last.centres), rtol=1e-14)


@pytest.fixture
def ctrl_c_works():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(("d", "k"), [(3, 5), (128, 40)], ids=["plain", "wide"])
def test_ctrl_c_ends_a_descent_and_the_rows_still_serve(short_calls, ctrl_c_works, d, k):
    X = np.random.default_rng(0).normal(size=(6000, d))
    rows, start = MemoryRows(X, n_clusters=k), X[:k].copy()
    rows.step(start)
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        rows.stride(start, 50_000, -1.0)  # never settles
    oracle.check_rounds(rows, oracle.Case(X, None, start), rounds=2)


def test_after_a_value_is_refused_no_half_done_sweep_counts():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    rows, start = MemoryRows(X, n_clusters=5), X[:5].copy()
    X[2000, 1] = np.nan
    for call in (rows.step, rows.step, rows.labels, rows.inertia):
        with pytest.raises(NotFiniteError):
            call(start)
    X[2000, 1] = 0
    oracle.check_rounds(rows, oracle.Case(X, None, start), rounds=2)
