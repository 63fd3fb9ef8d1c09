"""The examples in the docs run, and show what the program gives."""

import re
import runpy
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import keenmeans

ROOT = Path(__file__).parents[2]


def first_block(page, language):
    text = (ROOT / page).read_text("utf-8")
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def _examples_folder(folder):
    (folder / "examples").symlink_to(ROOT / "examples")


def test_the_commands_print_the_table_shown(run):
    lines = first_block("docs/segmenting.md", "sh").splitlines()
    statuses, outputs, _ = zip(
        *(run(line.removeprefix("keenmeans")) for line in lines), strict=True
    )
    assert set(statuses) == {0}
    assert first_block("docs/segmenting.md", "text") in outputs[0]


def test_the_python_example_saves_the_model_that_it_loads():
    names = {}
    exec(first_block("docs/segmenting.md", "python"), names)
    assert names["model"] == names["result"].model


def test_the_model_shown_is_the_model_saved():
    Path("shown.json").write_text(first_block("docs/model-format.md", "json"))
    shown, fitted = keenmeans.load("shown.json"), keenmeans.segment("six_customers.csv", 2).model
    assert (shown.features, shown.left_out) == (fitted.features, fitted.left_out)
    assert shown.segments == fitted.segments


def test_the_example_s_planted_groups_are_found():
    generator = runpy.run_path("examples/make_customers.py")
    sizes = keenmeans.segment("customers.csv", 4).segments["size"]
    assert sorted(sizes) == sorted(size for size, *_ in generator["GROUPS"].values())
    assert_frame_equal(generator["make_customers"](), pl.read_csv("customers.csv"))
