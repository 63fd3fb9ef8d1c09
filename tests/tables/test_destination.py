"""Output files appear together or not at all, and replace only what they may."""

import os
import signal
import sys

import pytest

from keenmeans.errors import InputError
from keenmeans.tables.destination import Destination, file_destination

NAMES = ["a.csv", "a.parquet", "b.json"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def write(destination, text, names=("a.csv", "b.json"), then=lambda: None):
    with destination.staging() as scratch:
        for name in names:
            (scratch / name).write_text(text)
        then()


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)


def test_overwriting_replaces_the_whole_result_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(Destination(tmp_path, NAMES, overwrite=False), "old", ["a.parquet", "b.json"])
    with pytest.raises(InputError, match="--overwrite"):
        write(Destination(tmp_path, NAMES, overwrite=False), "new")
    write(Destination(tmp_path, NAMES, overwrite=True), "new")
    assert contents(tmp_path) == {"a.csv": "new", "b.json": "new", "notes.txt": "mine"}


def test_an_interrupted_first_write_leaves_not_even_a_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(Destination(tmp_path / "deep" / "out", NAMES, False), "new", then=press_ctrl_c)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("renames", range(4))
def test_ctrl_c_between_two_renames_brings_back_the_old_result(tmp_path, renames):
    write(Destination(tmp_path, NAMES, overwrite=False), "old", ["a.parquet", "b.json"])
    countdown = iter(range(renames, -1, -1))

    def after_each_call(frame, event, function):
        if event == "c_return" and function is os.replace and next(countdown) == 0:
            press_ctrl_c()

    sys.setprofile(after_each_call)
    try:
        with pytest.raises(KeyboardInterrupt):
            write(Destination(tmp_path, NAMES, overwrite=True), "new")
    finally:
        sys.setprofile(None)
    assert contents(tmp_path) == {"a.parquet": "old", "b.json": "old"}


def test_a_result_that_arrives_in_the_meantime_is_not_replaced(tmp_path):
    destination = Destination(tmp_path, NAMES, overwrite=False)
    with pytest.raises(InputError, match="already exists"):
        write(destination, "slow", then=lambda: write(destination, "quick"))
    assert contents(tmp_path) == {"a.csv": "quick", "b.json": "quick"}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_recognised_under_another_name(tmp_path, link):
    (tmp_path / "a.csv").write_text("input")
    link(tmp_path / "a.csv", tmp_path / "source.csv")
    with pytest.raises(InputError, match="never overwritten"):
        Destination(tmp_path, NAMES, True, [tmp_path / "source.csv"]).check()


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_only_ordinary_files_are_replaced(tmp_path, make):
    make(tmp_path / "a.csv")
    with pytest.raises(InputError, match="not an ordinary file"):
        Destination(tmp_path, NAMES, overwrite=True).check()


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a.csv").touch(mode=0o600)
    write(Destination(tmp_path, NAMES, overwrite=True), "new")
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


def test_a_single_file_is_written_through_its_link(tmp_path):
    (tmp_path / "latest.csv").symlink_to(tmp_path / "a.csv")
    write(file_destination(tmp_path / "latest.csv", False, []), "new", ["a.csv"])
    assert (tmp_path / "latest.csv").is_symlink()
    assert contents(tmp_path) == {"a.csv": "new", "latest.csv": "new"}
