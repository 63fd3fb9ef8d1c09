"""Size charts: the grid, its agreement with assign, and the figures beside it."""

import json

import numpy as np
import polars as pl
import pytest

import keenmeans
from keenmeans.errors import InputError
from keenmeans.segments.sizes.lookup import lookup_lines

COLUMNS = ["height", "weight"]


def people(count=1500, seed=0):
    rng = np.random.default_rng(seed)
    is_man = rng.random(count) < 0.5
    height = 1.63 + 0.13 * is_man + 0.065 * rng.normal(size=count)
    weight = 25.5 * height**2 * rng.lognormal(0, 0.14, count)
    chest = 72 + 0.7 * weight - 14 * height + 2.5 * rng.normal(size=count)
    columns = {"height": height.round(2), "weight": weight.round(), "chest": chest.round(1)}
    return pl.DataFrame({"sex": np.where(is_man, "M", "F"), **columns})


@pytest.mark.parametrize("k", range(3, 8))
@pytest.mark.parametrize("options", [{}, {"fit": "chest", "by": "sex"}])
def test_the_grid_has_every_size_and_never_steps_down(k, options):
    chart = keenmeans.size_chart(people(), COLUMNS, sizes=list("abcdefg"[:k]), **options)
    for group in chart.groups:
        sizes = group.cells[0]
        assert set(sizes.flat) == set(range(k))
        assert min(np.diff(sizes, axis=0).min(), np.diff(sizes, axis=1).min()) >= 0
        assert (np.diff(group.spreads[2].medians[:-1]) > 0).all()
        assert sum(group.per_thousand) == 1000
        np.testing.assert_allclose(
            group.per_thousand, group.sizes / group.sizes.sum() * 1e3, atol=1
        )


@pytest.mark.parametrize("dtype", [pl.Float64, pl.Float32])
def test_assign_agrees_with_the_grid_on_its_edges_and_within_its_cells(tmp_path, dtype):
    chart = keenmeans.size_chart(people(), COLUMNS, by="sex")
    chart.save(tmp_path)
    model, grid = keenmeans.load(tmp_path / "model.json"), chart.grid
    for part in (0, 0.5, 0.99):
        corners = {
            name: ((1 - part) * pl.col(f"{name}_from") + part * pl.col(f"{name}_to")).cast(dtype)
            for name in COLUMNS
        }
        placed = model.assign(grid.select(sex=pl.col("group").str.to_lowercase(), **corners))
        assert placed["segment_name"].to_list() == grid["segment_name"].to_list()
        assert placed["between_sizes"].equals(grid["between_sizes"])
        assert not placed["out_of_range"].any()


@pytest.mark.parametrize("columns", [["weight"], COLUMNS, ["chest", *COLUMNS]])
def test_the_ranges_that_are_printed_give_everyone_their_size(columns):
    def holds(text, value):
        low, _, high = text.replace("under ", "0-").replace("any", "0+").strip("+").partition("-")
        return bool(text) and float(low) <= value < float(high or "inf")

    chart = keenmeans.size_chart(people(300), columns, sizes=["S", "M", "L", "XL"])
    lines = lookup_lines(chart.groups[0])
    for *leading, last, size in chart.assignments.select(*columns, "segment").rows():
        (line,) = (each for each in lines if all(map(holds, each.conditions, leading)))
        assert [holds(text, last) for text in line.ranges] == [j == size for j in range(4)]


def test_coverage_is_what_the_assignments_show_and_fit_raises_it():
    def covered(chart):
        gap = pl.col("chest") - pl.col("chest").median().over("segment")
        return chart.assignments.select((gap.abs() <= 4 + 1e-9).mean()).item()

    fitted = keenmeans.size_chart(people(), COLUMNS, fit="chest", tolerance=4)
    coverage = fitted.summary()["charts"][0]["coverage"]
    assert coverage["3"] == pytest.approx(covered(fitted))
    assert covered(keenmeans.size_chart(people(), COLUMNS)) + 0.04 < coverage["3"] < coverage["5"]


def test_the_figures_are_the_members_own():
    chart = keenmeans.size_chart(people(), COLUMNS)
    chests = [chart.assignments.filter(segment=size)["chest"].to_numpy() for size in range(3)]
    for row, chest in zip(chart.segments.rows(named=True), chests, strict=True):
        found = [row[f"{figure}_chest"] for figure in ("p5", "median", "p95")]
        assert (row["size"], found) == (
            len(chest),
            pytest.approx(np.percentile(chest, [5, 50, 95])),
        )
    assert chart.segments[2, "step_chest"] == np.median(chests[2]) - np.median(chests[1])


def test_slips_are_flagged_and_do_not_shape_the_chart():
    slips = pl.DataFrame({"height": [175.0, 1.7, 1.7], "weight": [70.0, 0.0, None]})
    chart = keenmeans.size_chart(pl.concat([people(), slips], how="diagonal"), COLUMNS)
    assert chart.grid.equals(keenmeans.size_chart(people(), COLUMNS).grid)
    assert chart.assignments["suspect"].arg_true().to_list() == [1500, 1501]
    assert chart.assignments["out_of_range"][-3:].to_list() == [True, True, None]
    assert chart.assignments["segment"][-1] is None
    assert chart.segments["mean_height"].max() < 2


def test_a_group_too_small_for_a_chart_gets_no_size_and_a_note():
    table = (
        people()
        .with_row_index()
        .with_columns(sex=pl.when(pl.col("index") < 2).then(pl.lit("X")).otherwise("sex"))
    )
    chart = keenmeans.size_chart(table, COLUMNS, by="sex")
    assert chart.assignments["segment"].is_null().arg_true().to_list() == [0, 1]
    assert chart.notes[0].startswith("There is no chart for one group of 2: too few people")


def test_six_people_are_enough():
    table = {"height": [152, 155, 168, 170, 183, 188], "weight": [48, 52, 66, 68, 88, 93]}
    names = keenmeans.size_chart(table, COLUMNS).assignments["segment_name"]
    assert names.to_list() == ["S", "S", "M", "M", "L", "L"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": list("abcd")}, "1 to 3 measurements"),
        ({"columns": ["sex"]}, "'sex' holds"),
        ({"sizes": ["S", "S"]}, "different names"),
        ({"tolerance": 4}, "--tolerance needs --fit"),
        ({"fit": "chest", "tolerance": -1}, "positive number"),
        ({"by": "chest"}, "different values"),
        ({"by": "height"}, "also in --by"),
    ],
)
def test_a_faulty_call_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        keenmeans.size_chart(people(), **{"columns": COLUMNS} | options)


def test_a_saved_chart_whose_sizes_are_out_of_order_is_refused(tmp_path):
    document = json.loads(keenmeans.size_chart(people(), COLUMNS).model.to_json())
    document["charts"][0]["segments"].reverse()
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="smaller than the one before"):
        keenmeans.load(tmp_path / "model.json")


def test_a_renamed_size_has_its_new_name_everywhere():
    rows = np.random.default_rng(0).normal(170, 8, (200, 1))
    chart = keenmeans.size_chart(rows, "x0").rename("S", "Petite")
    for table in (chart.segments, chart.grid, chart.assignments, chart.model.assign(rows)):
        assert set(table["segment_name"]) == {"Petite", "M", "L"}
