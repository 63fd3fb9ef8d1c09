"""Every test here runs in an empty folder that holds copies of the examples."""

import shutil
from pathlib import Path

import pytest

import keenmeans
from keenmeans.cli.run import run as run_line

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for example in EXAMPLES.glob("*.csv"):
        shutil.copy(example, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    return tmp_path


@pytest.fixture(scope="session")
def six_result(tmp_path_factory):
    """The folder of a saved result, to be copied."""
    saved = tmp_path_factory.mktemp("six")
    keenmeans.segment(EXAMPLES / "six_customers.csv", 2).save(saved)
    return saved


@pytest.fixture
def run(capfd):
    """Run a command line in this process; give its status, output and notes."""
    return lambda line: (run_line(line), *capfd.readouterr())
