"""The examples in the docs run, and show what the program gives."""

import re
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import keenmeans

ROOT = Path(__file__).parents[2]

PAGES = [
    path.relative_to(ROOT).as_posix()
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "examples/README.md")
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def section(page, heading):
    return re.search(rf"(?ms)^#+ {heading}$(.*?)^## ", (ROOT / page).read_text("utf-8"))[1]


@pytest.fixture(autouse=True)
def _examples_folder(folder):
    (folder / "examples").symlink_to(ROOT / "examples")


@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/sizes.md", "docs/watching.md"]
)
def test_the_commands_run_and_print_the_tables_shown(run, page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    done = [run(line.removeprefix("keenmeans")) for line in lines if line.startswith("keenmeans")]
    assert {status for status, *_ in done} == {0}
    for table in blocks(page, "text"):
        assert table in "".join(output for _, output, _ in done)


def run_examples(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    return names


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/scikit-learn.md"])
def test_the_estimator_examples_run(page):
    assert run_examples(page)["KMeans"] is keenmeans.KMeans


def test_the_python_examples_give_what_the_page_shows(capsys):
    names = run_examples("docs/python.md")
    assert capsys.readouterr().out.endswith(blocks("docs/python.md", "text")[0])
    assert Path("out/map.png").stat().st_size
    charts = section("docs/python.md", "Charts")
    assert list(names["charts"]) == re.findall(r"(?m)^\| `(\w+)` \|", charts)


def test_the_database_example_runs():
    with closing(sqlite3.connect("shop.db")) as shop:
        pd.read_csv("customers.csv").to_sql("customers", shop, index=False)
    assert run_examples("docs/databases.md")["result"].model.fit.rows == 600


@pytest.mark.parametrize("command", ["segment", "assign", "sql", "sizes", "watch"])
def test_the_page_of_commands_has_every_option_and_no_other(run, command):
    def options_in(text):
        return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))

    shared = options_in(section("docs/commands.md", "Commands"))
    own = options_in(section("docs/commands.md", f"`{command}`"))
    assert own <= options_in(run(f"{command} --help")[1]) <= own | shared


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8")
    ):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_model_shown_is_the_model_saved():
    Path("shown.json").write_text(blocks("docs/model-format.md", "json")[0])
    shown, fitted = keenmeans.load("shown.json"), keenmeans.segment("six_customers.csv", 2).model
    assert (shown.features, shown.left_out) == (fitted.features, fitted.left_out)
    assert shown.segments == fitted.segments


def test_the_example_s_planted_groups_are_found():
    generator = runpy.run_path("examples/make_customers.py")
    sizes = keenmeans.segment("customers.csv", 4).segments["size"]
    assert sorted(sizes) == sorted(size for size, *_ in generator["GROUPS"].values())
    assert_frame_equal(generator["make_customers"](), pl.read_csv("customers.csv"))
