"""The report as a browser shows it. `open_page` fails a test on any error or request."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import keenmeans
from keenmeans.export.palette import colour_of

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = ["<img src=x onerror=alert(1)>", '"><script>alert(2)</script>', "</svg>{{ 7*7 }} &amp;"]
LEVELS = ["</td><svg onload=alert(3)>", "$5 to $10", "' onclick='alert(4)"]

# Text that sticks out of the window, or out of its own cell, unless it is in a scrolling table.
OVERFLOWING = """() =>
    [...document.querySelectorAll("h1, h2, h3, p, li, th, td, pre, text, .ranges > *")]
    .filter(each => each.checkVisibility() && each.textContent)
    .filter(each => {
        const box = each.getBoundingClientRect();
        const spills = each.tagName != "text" && each.scrollWidth > each.clientWidth + 1;
        return spills || !each.closest(".scrolls") && (box.left < 0 || box.right > innerWidth);
    }).map(each => each.textContent)"""


@pytest.fixture
def show(tmp_path, open_page):
    def show_html(text, **size):
        (tmp_path / "page.html").write_text(text, "utf-8")
        return open_page(tmp_path / "page.html", **size)

    return show_html


def hostile(folder, n_columns):
    rng, group = np.random.default_rng(0), np.arange(90) % 3
    table = {name: 9 * group + rng.random(90) + 1 for name in NAMES}
    table["<b>plan</b>"] = np.array(LEVELS)[group]
    pl.DataFrame(table).write_parquet(path := folder / "a&lt;b.parquet")
    return keenmeans.segment(path, 3, columns=[*NAMES, "<b>plan</b>"][:n_columns], value=NAMES[1])


@pytest.mark.parametrize("width", [375, 1200])
def test_a_size_chart_shows_hostile_names_as_text(show, width):
    people = pl.read_csv(EXAMPLES / "people.csv").rename({"height": NAMES[0], "weight": NAMES[1]})
    people = people.with_columns(pl.col("sex").replace("man", LEVELS[0]))
    chart = keenmeans.size_chart(people, NAMES[:2], sizes=LEVELS, by="sex")
    page = show(chart.report(), width=width)
    text = page.text_content("main")
    assert [each for each in [*NAMES[:2], *LEVELS] if each not in text] == []
    assert page.locator("img, script, svg[onload], [onclick]").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [375, 1200])
def test_a_refit_shows_hostile_names_as_text(show, tmp_path, width):
    first = hostile(tmp_path, 2).rename(0, LEVELS[0])
    page = show(keenmeans.segment(first.table.path, 2, previous=first).report(), width=width)
    assert LEVELS[0] in page.inner_text("#changes")
    assert page.locator("#changes .moves tbody tr").count() == 3
    assert page.evaluate(OVERFLOWING) == []


@pytest.fixture(scope="module")
def refit():
    first = keenmeans.segment(EXAMPLES / "customers.csv", 4)
    return keenmeans.segment(EXAMPLES / "customers.csv", 5, previous=first).report()


def test_on_a_phone_an_earlier_segment_s_name_has_room_and_its_bar_lies_below(show, refit):
    row = show(refit, width=360).locator(".moves tbody tr").first
    name, bar = (row.locator(part).bounding_box() for part in ("th", ".strip"))
    assert name["width"] > 120
    assert bar["width"] > 300
    assert bar["y"] >= name["y"] + name["height"]


def test_on_paper_only_page_one_ends_early(show, refit):
    page = show(refit)
    page.emulate_media(media="print")
    breaks = page.evaluate("""() => [...document.querySelectorAll("section")]
        .filter(each => getComputedStyle(each).breakBefore == "page").map(each => each.id)""")
    assert breaks == ["changes"]


def test_on_a_phone_a_size_s_figures_keep_clear_of_the_next_size_s(show):
    people = pl.read_csv(EXAMPLES / "people.csv").select(pl.col("height", "weight", "chest") * 10)
    chart = keenmeans.size_chart(people, ["chest"], sizes=["S", "M", "L", "XL"])
    gaps = show(chart.report(), width=375).evaluate("""() =>
        [...document.querySelectorAll(".measurements td + td")].map(cell => {
            const words = document.createRange();
            words.selectNodeContents(cell.querySelector("b").firstChild);
            return words.getBoundingClientRect().left - cell.getBoundingClientRect().left;
        })""")
    assert min(gaps) > 8


@pytest.mark.parametrize("n_columns", [2, 4])
def test_hostile_names_and_values_appear_as_text(show, tmp_path, n_columns):
    result = hostile(tmp_path, n_columns)
    page = show(result.report())
    text = page.inner_text("main")
    assert [each for each in [*NAMES, *LEVELS, *result.model.names] if each not in text] == []
    assert page.title() == "Customer segments: a&lt;b.parquet"
    assert page.locator("script, img, [onload], [onclick], [onerror]").count() == 0


def test_a_notebook_shows_the_segments_and_keeps_its_own_style(show, tmp_path):
    result = hostile(tmp_path, 4)
    page = show(f'<meta charset="utf-8">{result._repr_html_()}')
    assert all(name in page.inner_text("table") for name in result.model.names)
    assert page.locator("style, link, script, img, svg").count() == 0


def test_a_segment_has_one_colour_throughout(show):
    result = keenmeans.segment(EXAMPLES / "customers.csv", 4)
    page = show(result.report())
    marks = page.evaluate("""() => [
        ...[...document.querySelectorAll(".badge")].map(e => [e.textContent, e.style.background]),
        ...[...document.querySelectorAll(".strip b")].map(e => [e.textContent, e.closest("div").style.background]),
        ...[...document.querySelectorAll(":is(.card, .trust tr) .track i")].map(e =>
            [e.closest(".card, tr").querySelector(".badge").textContent, e.style.background]),
    ]""")  # noqa: E501
    colours = [colour_of(number) for number in range(4)]
    expected = {(str(n), f"rgb{tuple(bytes.fromhex(c[1:]))}") for n, c in enumerate(colours)}
    assert set(map(tuple, marks)) == expected
    dots = [page.locator(f'.dots [fill="{colour}"]').count() for colour in colours]
    assert dots == result.segments["size"].to_list()


def long_names():
    rng, group = np.random.default_rng(0), np.arange(200) % 3
    names = [
        "年間購入金額" * 9,
        "عدد الزيارات في الشهر",
        "Kundenzufriedenheit" * 9,
        "How so? " * 20,
    ]
    return {name: (group + rng.random(200)) * 10.0 ** (4 * j) for j, name in enumerate(names)}


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


CASES = {
    "six rows": lambda: (EXAMPLES / "six_customers.csv", None),
    "two rows": lambda: (noise(2, 3), 2),
    "one segment": lambda: (EXAMPLES / "customers.csv", 1),
    "one feature": lambda: (np.exp(noise(200, 1)) * 1e6, 2),
    "two flags": lambda: ({"a": np.arange(60) % 2, "b": np.arange(60) % 3 // 2}, 3),
    "blanks": lambda: (np.where(noise(200, 2)[::-1] > 0.5, np.nan, noise(200, 2)), 4),
    "100 features, 30 segments": lambda: (noise(200, 100), 30),
    "long names": lambda: (long_names(), 3),
}


@pytest.mark.parametrize("case", CASES)
def test_everything_fits_a_desktop_a_phone_and_paper(show, case):
    result = keenmeans.segment(*CASES[case]())
    page = show(result.report())
    assert page.locator(".card").count() == len(result.model.segments)
    assert "nan" not in page.inner_html("main").lower()
    for media, width in [("screen", 1200), ("screen", 360), ("print", 680)]:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(OVERFLOWING) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
