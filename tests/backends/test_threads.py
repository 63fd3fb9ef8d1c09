import multiprocessing
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from keenmeans import KMeans
from keenmeans.threads import map_on_threads


def fingerprint(n_jobs):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(150_000, 12)).astype(np.float32), rng.random(150_000)
    model = KMeans(9, random_state=0, max_iter=15, n_jobs=n_jobs).fit(X, sample_weight=weights)
    return model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_


def test_any_number_of_threads_gives_the_same_bits():
    assert len({fingerprint(n_jobs) for n_jobs in (1, 2, 3, 7, -1, None)}) == 1


def test_fits_in_several_python_threads_do_not_disturb_each_other():
    with ThreadPoolExecutor(3) as callers:
        assert set(callers.map(fingerprint, [2] * 4)) == {fingerprint(1)}


def meet_in_pairs():
    barrier = threading.Barrier(2, timeout=20)  # breaks unless two threads really run
    return sorted(map_on_threads(lambda _: barrier.wait(), [0, 1], 2))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_forked_child_has_threads_of_its_own():
    expected = fingerprint(2)
    with (
        warnings.catch_warnings(action="ignore"),
        multiprocessing.get_context("fork").Pool(1) as pool,
    ):
        assert pool.apply_async(fingerprint, [2]).get(60) == expected
        assert pool.apply_async(meet_in_pairs).get(60) == [0, 1]


def test_a_thread_that_outlives_the_main_one_still_finishes():
    script = """
import threading
from keenmeans.threads import map_on_threads
def late():
    threading.main_thread().join()
    print(map_on_threads(abs, [-1, -2], 2))
threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1, 2]\n"


def test_such_a_thread_can_segment_and_save(tmp_path):
    script = f"""
import threading, keenmeans, polars as pl
table = pl.DataFrame({{"a": [1, 2, 8, 9], "b": [1, 2, 8, 9]}})
table.write_parquet(parquet := {str(tmp_path / "table.parquet")!r})
keenmeans.segment(table, 2).report()  # some libraries cannot be imported later
def late():
    threading.main_thread().join()
    for source in (table, parquet):
        print(keenmeans.segment(source, 2).save({str(tmp_path / "out")!r}, overwrite=True)[0].name)
threading.Thread(target=late).start()
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["assignments.csv", "assignments.parquet"]


def test_a_daemon_thread_that_is_fitting_does_not_hold_up_the_exit():
    script = """
import threading, time, numpy as np
from keenmeans.backends.memory import MemoryRows
X = np.random.default_rng(0).normal(size=(50_000, 8))
rows = MemoryRows(X, n_clusters=9, n_jobs=2)
rows.step(X[:9].copy())
threading.Thread(target=rows.stride, args=[X[:9].copy(), 10**12, -1.0], daemon=True).start()
time.sleep(0.1)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


def test_of_several_errors_the_first_items_is_raised():
    barrier = threading.Barrier(3, timeout=20)

    def fail(item):
        barrier.wait()
        raise KeyError(item)

    for _ in range(20):
        with pytest.raises(KeyError, match="first"):
            map_on_threads(fail, ["first", "second", "third"], 3)


def test_an_error_in_any_thread_reaches_the_caller():
    barrier, caller = threading.Barrier(2, timeout=20), threading.current_thread()

    def fail_away_from_the_caller(_):
        barrier.wait()
        if threading.current_thread() is not caller:
            raise KeyError("from the other thread")

    with pytest.raises(KeyError, match="other thread"):
        map_on_threads(fail_away_from_the_caller, [0, 1], 2)
