"""A real Dask scheduler and its workers, each a process that listens on loopback alone."""

import json
import subprocess
import sys
import time

import pytest

# Even with no dashboard each process serves HTTP, and by default on every interface.
_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, {}  # processes, by their ids
        self._file = folder / "scheduler.json"
        self._scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", self._file)

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *_LOOPBACK]
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

    @property
    def address(self):
        for _ in range(1200):
            try:
                return json.loads(self._file.read_text())["address"]
            except (FileNotFoundError, json.JSONDecodeError):
                time.sleep(0.05)
        raise TimeoutError((self.folder / "log").read_text())

    def fill(self, count=2):
        """Start workers until there are so many, and wait for them."""
        from distributed import Client

        if len(self.workers) >= count:
            return
        while len(self.workers) < count:
            options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
            worker = self._start("worker", self.address, *options)
            self.workers[worker.pid] = worker
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)

    def kill_worker(self, pid=None):
        """SIGKILL the worker with this process id, or else the oldest."""
        worker = self.workers.pop(pid or next(iter(self.workers)))
        worker.kill()
        worker.wait()

    def close(self):
        while self.workers:
            self.kill_worker()
        self._scheduler.kill()
        self._scheduler.wait()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The cluster of the whole session. It has workers once `scheduler` has been asked for."""
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.close()


@pytest.fixture(scope="session")
def scheduler(cluster):
    """The address of a scheduler with two workers."""
    cluster.fill()
    return cluster.address


@pytest.fixture
def kill_worker(cluster, scheduler):
    """`kill_worker(pid=None)`, for an id in `cluster.workers`. It is replaced after the test."""
    yield cluster.kill_worker
    cluster.fill()


@pytest.fixture
def idle_scheduler(tmp_path_factory):
    """The address of a scheduler with no workers."""
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster.address
    cluster.close()
