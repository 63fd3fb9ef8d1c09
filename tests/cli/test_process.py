"""The command as a real process: signals, failed writes, pipes and terminals."""

import contextlib
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import keenmeans

COMMAND = [sys.executable, "-m", "keenmeans"]


def start(line, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([*COMMAND, *line.split()], **options)


def wait_until_writing(process, name):
    while not any(Path("out").glob(f".keenmeans-*/new/{name}")):
        assert process.poll() is None, "the run ended before it was seen writing"
        time.sleep(0.001)


def saved_result():
    return {path.name: path.is_file() and path.read_bytes() for path in Path("out").iterdir()}


@pytest.fixture
def old_result(six_result):
    shutil.copytree(six_result, "out")
    return saved_result()


def large_table(rows):
    values = np.random.default_rng(0).random((2, rows))
    return pl.DataFrame({"spending": values[0] + np.arange(rows) % 2 * 9, "visits": values[1]})


def test_the_first_run_says_that_it_compiles_and_the_next_does_not(old_result, folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    first, second = (
        start("assign out/model.json new_customers.csv", env=environment).communicate()
        for _ in range(2)
    )
    assert first[0] == second[0] != ""
    assert (first[1].count("Compiling"), second[1].count("Compiling")) == (1, 0)


def test_help_loads_nothing_heavy():
    timed = [sys.executable, "-X", "importtime", *COMMAND[1:], "segment", "--help"]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--overwrite" in done.stdout
    assert "cyclopts" in imported
    assert not imported & {"numpy", "numba", "polars", "pandas", "sklearn"}


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_during_the_write_leaves_the_old_result(old_result, number, status):
    large_table(1_000_000).write_csv("large.csv")
    process = start("segment large.csv -k 2 --overwrite")
    wait_until_writing(process, "assignments.csv")
    process.send_signal(number)
    output, notes = process.communicate()
    assert (process.returncode, output) == (status, "")
    assert "Traceback" not in notes
    assert saved_result() == old_result


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_failed_write_leaves_the_old_result(old_result, suffix):
    getattr(large_table(20_000), f"write_{suffix}")(f"large.{suffix}")
    process = start(f"segment large.{suffix} -k 2 --overwrite")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (200_000, 200_000))
    output, notes = process.communicate()
    assert (process.returncode, output) == (1, "")
    assert notes.splitlines()[-1].startswith("Error: Cannot write into out: ")
    assert "File too large" in notes
    assert "Traceback" not in notes
    assert saved_result() == old_result


def test_a_signal_during_a_write_in_parts_leaves_nothing():
    large_table(300_000).write_parquet("large.parquet")
    process = start("segment large.parquet -k 2 --memory 2MB")
    wait_until_writing(process, "assignments.parquet")
    process.terminate()
    assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, Path("out").exists()) == (143, False)


@pytest.mark.usefixtures("old_result")
def test_a_table_may_come_on_standard_input():
    process = start("assign out/model.json -", stdin=subprocess.PIPE)
    output, _ = process.communicate("visits;spending\n3;8,5\n")
    assert output.splitlines()[1].startswith("3,8.5,1,High spending,")


@pytest.mark.usefixtures("old_result")
def test_a_reader_that_stops_early_is_not_an_error():
    large_table(20_000).write_csv("large.csv")
    with start("assign out/model.json large.csv") as process:
        assert process.stdout.readline().startswith("spending,visits,segment,")
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 141


def test_tables_that_nobody_reads_are_not_a_failure_of_the_machine():
    with start("segment six_customers.csv -k 2") as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert (process.returncode, len(saved_result())) == (141, 4)


def test_a_quick_exit_loses_no_buffered_output():
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    process = start("--version", env=environment)
    assert (process.communicate()[0], process.returncode) == (f"{keenmeans.__version__}\n", 0)


@pytest.mark.usefixtures("old_result")
def test_a_terminal_gets_progress_and_no_escape_code_from_a_cell():
    Path("in.csv").write_text("note,spending,visits\n\x1b]0;title\x07,1,2\n")
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    process = start(
        "assign out/model.json in.csv --encoding utf-8",
        stdout=terminal,
        stderr=terminal,
        env=environment,
    )
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    assert process.wait() == 0
    assert b"Placing 1 row" in shown
    assert rb"\x1b]0;title\x07,1,2,0,Low spending" in shown
