"""What the report says, checked against the table that it was made from."""

import datetime
import html
import io
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import keenmeans
from keenmeans.cli.run import run
from keenmeans.errors import InputError
from keenmeans.export.measures import Measure
from keenmeans.export.plots import SHADES
from keenmeans.export.summary import Summary
from keenmeans.export.wording import percent
from keenmeans.segments import profiles

ROOT = Path(__file__).parents[2]
SIX = ROOT / "examples" / "six_customers.csv"


def text_of(page):
    body = page.partition("</style>")[2] or page
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub(r"</?bdi>", "", body))).split())


def command_in(page):
    return html.unescape(re.search(r"<pre><code>(.*)</code>", page, re.DOTALL)[1])


def groups(sizes, name="visits", **others):
    """A table with a tight group of each size. `others` give a value for each group."""
    group = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(0).random(len(group))
    table = {column: np.array(values)[group] for column, values in others.items()}
    return {name: 10 * group + noise, **table}


@pytest.fixture(scope="module")
def shop():
    return keenmeans.segment(ROOT / "examples" / "customers.csv", 4)


@pytest.mark.parametrize(
    ("table", "k", "sentence"),
    [
        (groups([88, 12], revenue=[47 / 88, 53 / 12]), 2, "12% of customers bring 53% of revenue."),
        (groups([398, 1], revenue=[1, 398]), 2, "Under 1% of customers bring 50% of revenue."),
        (groups([60, 40], churn=[0, 1]), 2, "Churn is 100% in one segment and 0% in another."),
        (groups([70, 30]), 2, "100 customers fall into 2 segments, and the largest holds 70%."),
        # A loss has no shares, and nearly equal shares are no news.
        (groups([50, 50], revenue=[-5, 9]), 2, "100 customers fall into 2 segments of equal size."),
        (
            groups([49, 51], revenue=[9, 10]),
            2,
            "100 customers fall into 2 segments of similar size.",
        ),
        (groups([50, 50]), 1, "All 100 customers are in one segment."),
    ],
)
def test_the_headline_is_the_most_useful_true_sentence(table, k, sentence):
    page = keenmeans.segment(table, k, columns="visits", scale="standard").report()
    assert re.search("<h1>(.*)</h1>", page)[1] == sentence


def test_page_one_and_the_cards_give_the_members_own_figures(shop):
    text = text_of(shop.report())
    for (number,), members in shop.assignments.group_by("segment"):
        orders, name = members["orders"], shop.model.names[number]
        share = percent(len(members) / 600)
        assert f"{number} {name} {share} ({len(members)}) {orders.median():g} " in text
        low, high = np.percentile(orders, [25, 75])
        card = Summary(shop).cards[number]
        assert list(map(float, card.ranges[0].text.split(" to "))) == pytest.approx(
            [low, high], 0.05
        )
    assert not re.search(r"(?i)cluster|z-score|centroid|resampl|standardi", text.split("Who is")[0])


def test_close_calls_are_counted_among_the_rows_that_have_a_segment():
    table = np.random.default_rng(0).normal(size=(300, 2))
    table[:7] = np.nan
    result = keenmeans.segment(table, 3)
    rows = result.assignments.drop_nulls("segment").select("segment", "distance", "margin").rows()
    close = [segment for segment, near, margin in rows if near + margin < 1.1 * near]
    summary = Summary(result)
    assert 0 < summary.close_calls == len(close) / 293
    assert [round(r.close_calls * r.size) for r in summary.rows] == np.bincount(close).tolist()
    assert "7 row(s) are blank in every column" in text_of(result.report())


def test_other_columns_put_outcomes_first_and_leave_chance_unshaded():
    table = groups([100, 100], plan=["Basic", "Gold"])
    table["coin"] = np.resize(["heads", "tails", "tails"], 200)
    table["churn"] = np.r_[np.arange(100) < 50, np.arange(100) < 10]
    described = Summary(keenmeans.segment(table, 2, columns="visits")).described
    assert [row.measure.column for row in described] == ["churn", "plan", "plan", "coin", "coin"]
    assert [described[0].measure.text(s) for s in (0, 1, -1)] == ["50%", "10%", "30%"]
    assert [np.sign(SHADES.index(shade) - 3) for shade in described[0].shades] == [1, -1]
    assert described[-1].shades == ["#ffffff"] * 2


def test_dates_levels_and_mostly_zero_columns_are_told_in_their_own_terms():
    days = [datetime.date(2020, 1, 5), datetime.date(2023, 6, 1)]
    table = pl.DataFrame(groups([60, 40], plan=["Basic", "Gold"])).with_columns(
        joined=pl.Series([days[0]] * 60 + [days[1]] * 40), refunds=pl.Series([0] * 90 + [8] * 10)
    )
    result = keenmeans.segment(table, 2, columns=table.columns, scale="standard")
    basic = result.assignments["segment"][0]
    rows = {row.measure.heading: row for row in Summary(result).heat_map}
    figures = {
        name: [r.measure.text(s) for s in (basic, 1 - basic, -1)] for name, r in rows.items()
    }
    assert figures["Joined"] == ["5 Jan 2020", "1 Jun 2023", "5 Jan 2020"]
    assert figures["Plan: Gold"] == ["0%", "100%", "40%"]
    assert figures["Refunds (average)"] == ["0", "2", "0.8"]
    assert rows["Joined"].shades[1 - basic] == SHADES[-1]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([25.71, 311.4], ["26", "311"]),
        ([0.08333, 0.9167], ["0.083", "0.917"]),
        ([939_321, 1_594_000], ["939k", "1.59M"]),
        ([51.5074, 51.4545], ["51.51", "51.45"]),
        ([-1250.4, np.nan], ["\N{MINUS SIGN}1,250", "\N{EN DASH}"]),
    ],
)
def test_figures_have_only_the_digits_that_matter(values, texts):
    measure = Measure("x", "X", "median", np.array(values), np.ones(2))
    assert [measure.text(0), measure.text(1)] == texts


def test_percents_never_round_some_to_none():
    assert list(map(percent, [0, 0.001, 0.225, 0.999, 1])) == ["0%", "<1%", "23%", ">99%", "100%"]


def test_dots_on_real_axes_stand_where_the_ticks_say():
    dot_map = Summary(keenmeans.segment(SIX, 2)).dot_map
    read = [
        np.polyval(np.polyfit(*np.array(axis.ticks, float).T, 1), places).round(1).tolist()
        for axis, places in zip(dot_map.axes, dot_map.dots.T, strict=True)
    ]
    assert sorted(zip(dot_map.segments, *read, strict=True)) == [
        (segment, spending, visits)
        for segment, spending in enumerate([1, 10])
        for visits in (0, 2, 4)
    ]


def test_a_tiny_segment_has_dots_and_a_sample_is_owned_up_to(monkeypatch, shop):
    monkeypatch.setattr(profiles, "SAMPLED_MEMBERS", 1000)
    result = keenmeans.segment(
        {"visits": [*range(5000), 1e7, 1e7, 1e7]}, 2, columns="visits", scale="none"
    )
    assert Summary(result).dot_map.segments.count(1) == 3
    assert "estimated from a sample" in result.report()
    assert "estimated from a sample" not in shop.report()


@pytest.mark.parametrize("n_rows", [6, 400])
@pytest.mark.parametrize("is_log", [False, True])
def test_no_customer_s_details_and_no_folder_are_in_the_page(tmp_path, n_rows, is_log):
    rows = range(n_rows)
    private = {
        "customer_id": [str(7_340_001 + 13 * i) for i in rows],
        "name": [f"Zelda Quist{i}" for i in rows],
        "contact": [f"zq{i}@example.org" for i in rows],
        "feedback": [f"My parcel {i} was late" for i in rows],
    }
    plans = ["my own words", *["Basic"] * (n_rows - 1)]
    table = pl.DataFrame({**private, **groups([n_rows // 2] * 2, "amount"), "plan": plans})
    options = {}
    if is_log:
        table = pl.concat([table.with_columns(date=pl.lit(f"2024-0{m}-01")) for m in range(1, 7)])
        options = {"customer": "customer_id", "date": "date", "amount": "amount"}
    (folder := tmp_path / "secret client").mkdir()
    table.write_csv(folder / "shop.csv")
    result = keenmeans.segment(folder / "shop.csv", 2, **options)
    assert "shop.csv" in result.report()
    for page in (result.report(), result._repr_html_()):
        for secret in ("Zelda", "example.org", "parcel", "my own words", "secret"):
            assert secret not in text_of(page)
        assert not [cell for cells in private.values() for cell in cells if cell in page]


def test_people_with_several_rows_do_not_pass_for_a_category():
    table = groups([100, 100], plan=["Basic", "Gold"])
    table["who"] = [f"Zelda Quist{i % 20}" for i in range(200)]
    table["reach"] = [f"zq{i % 4}@example.org" for i in range(200)]
    page = keenmeans.segment(table, 2).report()
    assert [text for text in ("Gold", "Zelda", "example.org") if text in page] == ["Gold"]


def test_the_command_shown_repeats_the_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["-net, $HOME", 'it\'s "b"; ls']
    table = {names[0]: [1, 2, 3, 9, 8, 7], names[1]: [1, 5, 2, 4, 3, 7], "c": [4, 1, 4, 2, 9, 3]}
    pl.DataFrame(table).write_csv("-my shop.csv", separator="\t")
    options = {"columns": names, "weight": {names[0]: np.float64(2)}, "treat": {names[1]: "log"}}
    options |= {"seed": 3, "scale": "standard", "as_is": True, "separator": "\t", "header": True}
    result = keenmeans.segment(tmp_path / "-my shop.csv", 2, **options)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert run(shlex.split(command_in(result.report()))[1:]) == 0
    assert keenmeans.load("out/model.json") == result.model

    del options["separator"], options["header"]
    call = command_in(keenmeans.segment(table, 2, **options).report())
    assert eval(call, {"keenmeans": keenmeans, "table": table}).model == result.model


def test_standard_input_is_repeated_as_a_command(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SIX.read_bytes())))
    assert command_in(keenmeans.segment("-", 2).report()) == "keenmeans segment - -k 2"


def test_the_page_stays_small_with_many_segments_and_long_names():
    rng = np.random.default_rng(0)
    table = {f"{j}" + '<"&>' * 200: rng.normal(size=120) for j in range(400)}
    page = keenmeans.segment(table, 60, columns=list(table)).report()
    assert len(page.encode()) < 1_000_000
    assert "shows 40 of the 60 segments" in page
    assert "model.json lists the other 100 columns" in page


def test_the_report_is_saved_with_the_other_files_or_nothing_is(tmp_path, monkeypatch, shop):
    paths = shop.save(tmp_path / "a")
    assert sorted(paths) == sorted((tmp_path / "a").iterdir())
    assert paths[-1].read_text("utf-8") == shop.report()
    for path in paths[:-1]:
        path.unlink()
    with pytest.raises(InputError, match=r"report\.html already exists"):
        shop.save(tmp_path / "a")
    monkeypatch.setattr(Summary, "__init__", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shop.save(tmp_path / "b")
    assert not (tmp_path / "b").exists()
