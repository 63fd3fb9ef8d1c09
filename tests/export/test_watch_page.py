import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from keenmeans.export.palette import colour_of
from keenmeans.export.plane import Plane
from keenmeans.export.watch import Recording, watch_page
from keenmeans.segments.roles import Wishes
from keenmeans.segments.watching import play, read_starts, set_scene
from keenmeans.tables.reading import read_table

SIX = Path(__file__).parents[2] / "examples/six_customers.csv"
GOOD, BAD = "1,2;10,0", "1,2;1,4"
# Each dot's colour, and the colours of the regions that hold it.
DOTS = """() => [...document.querySelectorAll(".dots circle")].map((dot) => {
    const [x, y] = ["cx", "cy"].map((name) => parseFloat(dot.getAttribute(name)));
    const regions = [...document.querySelectorAll(".regions polygon")];
    const under = regions.filter((region) => region.isPointInFill(new DOMPoint(x, y)));
    return [dot.getAttribute("fill"), under.map((region) => region.getAttribute("fill"))];
})"""


def record(table, k, starts, scale="none", max_rounds=1000):
    scene = set_scene(read_table(table), Wishes(), scale)
    plane = Plane(scene.features, scene.matrix, seed=0)
    recordings = [Recording(plane, start) for start in read_starts(scene, starts, k, seed=0)]
    for recording in recordings:
        for round_ in play(scene, recording.start, max_rounds):
            recording.add(round_)
    return scene, recordings


@pytest.fixture
def show(tmp_path, open_page):
    def open_recordings(scene, recordings, title="table", **size):
        (path := tmp_path / "watch.html").write_text(watch_page(title, scene, recordings), "utf-8")
        return open_page(path, **size)

    return open_recordings


def cloud(rows, spreads):
    rng = np.random.default_rng(0)
    return {f"x{j}": rng.normal(size=rows) * spread for j, spread in enumerate(spreads)}


def state(page):
    return tuple(page.locator(".stage, .inertia, .moved").all_inner_texts())


def places(page, selector):
    """The middles of some elements, in pixels."""
    boxes = [element.bounding_box() for element in page.locator(selector).all()]
    return np.array([[b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes])


def test_buttons_keys_and_the_slider_step_through_half_rounds(show):
    page = show(*record(SIX, 2, [GOOD]))
    states = [
        ("Before round 1", "–", "–"),  # noqa: RUF001
        ("Round 1: assign", "28", "6"),
        ("Round 1: move", "16", "6"),
        ("Round 2: assign", "16", "0"),
        ("Round 2: settled", "16", "0"),
    ]
    assert state(page) == states[0]
    for button, step in [("Next", 1), ("Next", 2), ("Last", 4), ("Back", 3), ("First", 0)]:
        page.get_by_role("button", name=button).click()
        assert state(page) == states[step]
    keys = [("ArrowLeft", 0), ("ArrowRight", 1), ("End", 4), ("ArrowRight", 4), ("Home", 0)]
    for key, step in keys:
        page.keyboard.press(key)
        assert state(page) == states[step]
    page.get_by_role("slider").fill("3")
    assert state(page) == states[3]
    page.keyboard.press("ArrowLeft")  # once, though the slider has the focus
    assert state(page) == states[2]


@pytest.mark.parametrize("tab", ["own"], indirect=True)
def test_play_runs_to_the_end_and_can_be_paused(show):
    page = show(*record(SIX, 2, [GOOD]))
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.reload()
    page.keyboard.press("Space")
    page.clock.run_for(1000)
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(5000)
    assert state(page)[0] == "Round 1: move"
    page.keyboard.press("Space")  # once, though the button has the focus
    page.clock.run_for(5000)
    assert (state(page)[0], page.inner_text("#play")) == ("Round 2: settled", "Play")
    middles = places(page, f'.dots [fill="{colour_of(1)}"]').mean(axis=0)
    np.testing.assert_allclose(places(page, ".centres .edge")[1], middles, atol=0.5)


def test_two_starts_play_side_by_side_and_the_shorter_waits(show):
    page = show(*record(SIX, 2, ["1,2;10,2", BAD]))
    page.keyboard.press("End")
    assert state(page) == ("Round 1: settled", "16", "6", "Round 2: settled", "125.5", "0")
    assert page.locator(".size").all_inner_texts() == ["3", "3", "4", "2"]
    left, right = places(page, ".chart")
    assert left[1] == right[1]


def test_the_dots_the_trails_and_the_ticks_are_where_the_numbers_say(show):
    page = show(*record(SIX, 2, [BAD]))
    page.keyboard.press("End")
    across, up = (
        np.polyfit(
            places(page, f".grid[{attribute}]")[:, axis],
            [float(label) for label in page.locator(f"text.{name}").all_text_contents()],
            1,
        )
        for axis, (attribute, name) in enumerate([("x1", "across"), ("y1", "up")])
    )
    assert across[0] == pytest.approx(-up[0], rel=0.01)  # so that what looks nearest is nearest

    def in_units(selector):
        x, y = places(page, selector).T
        return np.column_stack([np.polyval(across, x), np.polyval(up, y)]).round(1).tolist()

    assert sorted(in_units(".dots circle")) == sorted(map(list, pl.read_csv(SIX)[:, 1:].rows()))
    assert in_units(".centres .edge") == [[5.5, 1], [5.5, 4]]
    assert in_units(".trails") == [[pytest.approx(3.25, abs=0.06), 2.5]]


@pytest.mark.parametrize(
    ("spreads", "scale"), [([1], "none"), ([1, 1], "none"), ([20, 1], "none"), ([9, 1], "auto")]
)
def test_every_dot_lies_in_the_region_of_its_own_colour(show, spreads, scale):
    table = cloud(150, spreads)
    if scale == "auto":
        table["x1"] = np.exp(table["x1"])
    page = show(*record(table, 5, ["random"], scale))
    for key in ["ArrowRight", "ArrowRight", "ArrowRight", "End"]:
        page.keyboard.press(key)
        dots = page.evaluate(DOTS)
        assert len({colour for colour, _ in dots}) == 5
        assert all(colour in under for colour, under in dots)
        assert sum(len(under) > 1 for _, under in dots) < 3
    assert ("(stretched)" in page.inner_text("figure")) == (spreads[0] == 20)


def test_a_projection_draws_no_boundaries_and_marks_the_rows_that_moved(show):
    page = show(*record(cloud(200, [1] * 6), 4, ["random"]))
    page.get_by_role("slider").fill("3")
    assert page.locator(".regions *").count() == 0
    assert "flattens 6 columns" in page.inner_text("footer")
    assert page.locator(".changed").count() == int(state(page)[2]) > 0


def test_names_stay_text_and_cells_stay_out(show):
    names = ["</script><img src=x onerror=alert(1)>", '"{{7*7}}" & <b>顧客</b>']
    table = pl.read_csv(SIX).rename({"spending": names[0], "visits": names[1]})
    table = table.with_columns(customer="secret-" + pl.col("customer"))
    page = show(*record(table, 2, [GOOD]), title="<svg onload=alert(1)>.csv")
    assert page.locator(".title bdi").all_inner_texts() == names[::-1]
    assert page.inner_text("h1") == "K-means on <svg onload=alert(1)>.csv"
    assert page.locator("img").count() == 0
    assert "secret" not in page.content()


def test_it_fits_a_phone_and_prints_without_controls(show):
    table = dict(zip(["long" * 60, "b"], cloud(80, [1e9, 1e9]).values(), strict=True))
    page = show(*record(table, 12, ["random", "k-means++"]), width=340, height=700)
    page.keyboard.press("End")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.emulate_media(media="print")
    assert not page.locator("nav").is_visible()


def test_the_largest_run_stays_under_a_megabyte_and_keeps_both_endings(show, tmp_path):
    scene, recordings = record(cloud(3000, [1, 1]), 100, ["random", "random"], max_rounds=1)
    for recording, count in zip(recordings, (601, 397), strict=True):
        first = recording.rounds[0]
        recording.rounds = [first._replace(number=n) for n in range(1, count + 1)]
    page = show(scene, recordings)
    assert (tmp_path / "watch.html").stat().st_size < 1_000_000
    assert page.locator(".dots circle").count() == 2000
    assert re.search(r"first 10 rounds, then one in \d+", page.inner_text("footer"))
    page.keyboard.press("End")
    assert state(page)[::3] == ("Round 601: move", "Round 397: move")
