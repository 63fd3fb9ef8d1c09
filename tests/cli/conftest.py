"""Every test here runs in an empty folder that holds copies of the examples."""

import shutil
import signal
from pathlib import Path

import pytest

from keenmeans.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for example in EXAMPLES.glob("*.csv"):
        shutil.copy(example, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return tmp_path


@pytest.fixture
def run(capfd):
    """Run a command line in this process; give its status, output and notes."""

    def run_command(line):
        return main(line), *capfd.readouterr()

    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    yield run_command
    for number, handler in handlers.items():
        signal.signal(number, handler)
