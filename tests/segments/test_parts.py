"""A table that is read in parts, here or by Dask's workers, gives what it gives in memory."""

import gzip
import os
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import keenmeans
from keenmeans.errors import InputError
from keenmeans.segments.assigning import Batch
from keenmeans.segments.sources.opening import open_table
from keenmeans.tables import sampling
from keenmeans.tables.options import Reading
from keenmeans.tables.parts.part import Part

N = 30_000


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLED_ROWS", 3000)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    group = np.sort(rng.integers(3, size=N))  # so that no part is like the whole
    return pl.DataFrame(
        {
            "ref": np.arange(N),
            "spend": rng.lognormal(3 + group, 0.7).round(2),
            "visits": rng.poisson(3 + 2 * group),
            "score": pl.Series(rng.normal(size=N)).scatter(rng.choice(N, 900), None),
            "region": rng.choice(["North", "South", 'the "far"\nWest, é'], N),
        }
    )


def write_folder(table, folder, suffix):
    folder.mkdir()
    for number, part in enumerate(table.iter_slices(2500)):
        part = part.select(reversed(part.columns)) if number % 2 else part
        getattr(part, f"write_{suffix}")(folder / f"part{number}.{suffix}")
    (folder / "_SUCCESS").touch()
    return folder


def assert_same(result, expected):
    assert result.model.features == expected.model.features
    assert result.model.left_out == expected.model.left_out
    assert (result.model.names, result.decisions) == (expected.model.names, expected.decisions)
    centres = [[each.centre for each in one.model.segments] for one in (result, expected)]
    np.testing.assert_allclose(*centres, rtol=0, atol=1e-9)
    assert_frame_equal(result.segments, expected.segments, rel_tol=1e-9)
    assert_frame_equal(result.assignments, expected.assignments, check_dtypes=False)


@pytest.fixture(params=["file.parquet", "file.csv", "folder.parquet", "folder.csv"])
def path(request, table, tmp_path):
    form, suffix = request.param.split(".")
    if form == "folder":
        return write_folder(table, tmp_path / "parts", suffix)
    getattr(table, f"write_{suffix}")(tmp_path / request.param)
    return tmp_path / request.param


def test_parts_give_what_memory_gives(table, path, tmp_path):
    expected, result = keenmeans.segment(table, 4), keenmeans.segment(path, 4, memory="1MB")
    assert not result.source.is_in_memory
    assert result.model.columns == ["spend", "visits", "score"]
    assert_same(result, expected)
    saved = result.save(tmp_path / "out")[0]
    rows = getattr(pl, f"read_{saved.suffix[1:]}")(saved)
    assert_frame_equal(rows, expected.assignments, check_dtypes=False)
    assert any("random sample" in note for note in result.notes)


def test_sizes_means_and_labels_count_every_row(table, tmp_path):
    result = keenmeans.segment(write_folder(table, tmp_path / "parts", "parquet"), 3, memory="1MB")
    groups = result.model.assign(table).group_by("segment")
    expected = groups.agg(pl.len(), pl.col("spend", "score").mean()).sort("segment")
    found = result.segments.select("segment", "size", "mean_spend", "mean_score")
    np.testing.assert_allclose(found.to_numpy(), expected.to_numpy(), rtol=1e-12)


def test_workers_read_fit_and_write_their_own_parts(table, path, tmp_path, scheduler):
    expected = keenmeans.segment(table, 4)
    result = keenmeans.segment(path, 4, memory="1MB", scheduler=scheduler)
    assert_same(result, expected)
    for _ in range(2):
        folder = result.save(tmp_path / "out", overwrite=True)[0]
    assert len(list(folder.iterdir())) > 2
    rows = getattr(pl, f"read_{folder.suffix[1:]}")(folder / f"*{folder.suffix}")
    assert_frame_equal(rows, expected.assignments, check_dtypes=False)


def test_a_worker_killed_during_the_rounds_changes_nothing(table, tmp_path, scheduler, kill_worker):
    folder, stages = write_folder(table, tmp_path / "parts", "parquet"), []

    def kill_in_second_round_on_all_rows(stage):
        stages.append(stage)
        if stage.startswith("Round 2:") and any(f"{N:,} rows moved" in each for each in stages):
            kill_worker()
            stages.append("killed")

    result = keenmeans.segment(
        folder, 6, scheduler=scheduler, progress=kill_in_second_round_on_all_rows
    )
    assert stages[stages.index("killed") + 1].startswith("Round 3:")
    assert_same(result, keenmeans.segment(table, 6))


def test_late_rounds_do_not_read_the_files(table, tmp_path, monkeypatch):
    reads, read = Counter(), Part.read
    monkeypatch.setattr(Part, "read", lambda part, *a: reads.update([part.name]) or read(part, *a))
    result = keenmeans.segment(write_folder(table, tmp_path / "parts", "parquet"), 6, memory="1MB")
    assert result.model.fit.rounds >= 5
    assert max(reads.values()) <= 4  # the sample, the boundary once or twice, and the figures


@pytest.mark.parametrize("memory", ["1MB", None])
def test_five_huge_customers_that_the_sample_misses_get_their_segment(table, tmp_path, memory):
    missed = np.setdiff1d(np.arange(100), sampling.sampled_rows(0, N, 10))[:5]
    table = table.with_columns(table["spend"].clone().scatter(missed, 1e6 + np.arange(5)))
    table.write_parquet(tmp_path / "t.parquet")
    result = keenmeans.segment(tmp_path / "t.parquet", 3, scale="standard", memory=memory)
    assert result.segments.select("size", "median_spend").row(-1) == (5, 1e6 + 2)
    assert result.model.features[0].scale == pytest.approx(table["spend"].std(ddof=0))
    assert "High spend" in result.report()


def test_assign_in_parts_gives_the_same_rows_and_warnings(table, path):
    model = keenmeans.segment(table.head(N // 2), 3).model
    parts, whole = (Batch(model, open_table(path, Reading(), size)) for size in ("1MB", None))
    frames = list(parts.frames())
    assert len(frames) > 2
    assert_frame_equal(pl.concat(frames), *whole.frames())
    assert parts.notes == whole.notes
    assert parts.drift == whole.drift != []


def test_a_long_csv_as_people_save_it(table, tmp_path):
    table = table.with_columns(pl.col("region").str.replace("\n", " "))
    lines = table.write_csv(separator=";", decimal_comma=True).splitlines()
    lines[9000:9000] = ["", ";;;;", lines[0]]
    total = f"Total;{table['spend'].sum():.0f};{table['visits'].sum()};;"
    text = "\r\n".join(["Customers 2024", "", *lines, total, "", "Source: our shop"])
    (tmp_path / "t.csv").write_bytes(text.encode("cp1252"))
    result = keenmeans.segment(tmp_path / "t.csv", 4, memory="1MB", encoding="cp1252")
    assert_same(result, keenmeans.segment(table, 4))
    assert any("total" in note and f"line {N + 7:,}" in note for note in result.notes)


def test_a_folder_of_keys_gzip_and_other_types_is_one_table(tmp_path):
    for year, spend in [(2023, [1, 2, 3]), (2024, [8.5, 9.5, 7.5])]:
        frame = pl.DataFrame({"spend": spend})
        for kind in ("parquet", "csv"):
            (tmp_path / kind / f"year={year}").mkdir(parents=True)
        frame.write_parquet(tmp_path / f"parquet/year={year}/0.parquet")
        packed = gzip.compress(frame.write_csv().encode())
        (tmp_path / f"csv/year={year}/0.csv.gz").write_bytes(packed)
    for kind in ("parquet", "csv"):
        rows = keenmeans.segment(tmp_path / kind, 2, columns="spend").assignments
        assert rows["spend"].to_list() == [1, 2, 3, 8.5, 9.5, 7.5]
        assert rows["year"].cast(int).to_list() == [2023] * 3 + [2024] * 3


def test_a_log_is_recognised_though_its_sample_has_few_repeats(tmp_path):
    rng = np.random.default_rng(0)
    days = pl.Series(rng.integers(19_000, 19_400, N)).cast(pl.Date)
    log = pl.DataFrame({"customer_id": np.arange(N) // 2, "day": days, "amount": rng.random(N)})
    log.sample(fraction=1, shuffle=True, seed=0).write_parquet(tmp_path / "log.parquet")
    with pytest.raises(InputError, match="order log is rolled up in memory"):
        keenmeans.segment(tmp_path / "log.parquet", 2, memory="1MB")
    wide = log.with_columns(**{f"x{j}": rng.random(N) for j in range(12)})
    wide.write_parquet(tmp_path / "log.parquet")
    result = keenmeans.segment(tmp_path / "log.parquet", 2, memory="5MB")
    assert result.model.fit.rows == N // 2


@pytest.mark.parametrize(
    ("suffix", "spoil", "cause"),
    [
        ("parquet", lambda p: os.truncate(p, 999), "part7.parquet cannot be read as Parquet"),
        (
            "parquet",
            lambda p: pl.read_parquet(p).rename({"spend": "cost"}).write_parquet(p),
            "part7.parquet has other columns .* lacks 'spend' and also has 'cost'",
        ),
        (
            "parquet",
            lambda p: pl.read_parquet(p).with_columns(visits=pl.lit("x")).write_parquet(p),
            "'visits' holds String in part7.parquet",
        ),
        (
            "csv",
            lambda p: p.write_text(p.read_text() + "North,1,many,2,3\n"),
            r"'visits' holds 'many' at line 3,\d+ of part7.csv",
        ),
        ("csv", lambda p: p.write_text(p.read_text() + "1,2,3,4,5,6\n"), "of part7.csv has 6"),
    ],
)
@pytest.mark.parametrize("where", ["memory", "parts", "workers"])
def test_a_bad_part_is_named(table, tmp_path, request, suffix, spoil, cause, where):
    spoil(write_folder(table, tmp_path / "parts", suffix) / f"part7.{suffix}")
    scheduler = request.getfixturevalue("scheduler") if where == "workers" else None
    memory = "1MB" if where == "parts" else None
    with pytest.raises(InputError, match=cause):
        keenmeans.segment(tmp_path / "parts", 2, memory=memory, scheduler=scheduler)


def test_a_file_that_changes_before_the_save_leaves_no_result(table, tmp_path):
    folder = write_folder(table, tmp_path / "parts", "parquet")
    result = keenmeans.segment(folder, 2, memory="1MB")
    with pytest.raises(InputError, match="holds the input's parts"):
        result.save(folder)
    table.head(5).write_parquet(folder / "part7.parquet")
    with pytest.raises(InputError, match=r"part7\.parquet changed"):
        result.save(tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("memory", ["lots", "1", "-1GB", "1 TiBs"])
def test_a_size_that_is_none_is_refused(table, memory):
    with pytest.raises(InputError, match="--memory takes a size"):
        keenmeans.segment(table, 2, memory=memory)


def test_a_column_of_nothing_is_carried_along(table, tmp_path):
    table.with_columns(notes=None).write_parquet(tmp_path / "t.parquet")
    result = keenmeans.segment(tmp_path / "t.parquet", 3, memory="1MB")
    assert pl.read_parquet(result.save(tmp_path / "out")[0])["notes"].null_count() == N


def test_a_sorted_file_is_read_as_a_whole(tmp_path):
    """Alone, most parts would be ambiguous in their dates, and one in its numbers and its NA."""
    rng, step = np.random.default_rng(0), np.arange(N)
    table = pl.DataFrame(
        {
            "seen": pl.Series(19_723 + step * 15 // N).cast(pl.Date).dt.strftime("%d/%m/%Y"),
            "rate": np.where(step < N // 2, "1.051", rng.integers(10, 99, N).astype(str)),
            "plan": np.where(step < N // 2, "NA", rng.choice(["basic", "plus"], N)),
            "spend": rng.random(N),
        }
    )
    table = table.with_columns(table["rate"].scatter(np.arange(N - 2000, N, 2), "2.5"))
    table.write_csv(path := tmp_path / "t.csv", separator=";")
    whole, parts = (
        keenmeans.segment(path, 3, columns=table.columns, memory=size) for size in (None, "1MB")
    )
    assert_same(parts, whole)
    placed = pl.concat(Batch(whole.model, open_table(path, Reading(), "1MB")).frames())
    assert placed["distance"].equals(whole.assignments["distance"])


def test_numbers_that_are_ambiguous_in_the_whole_are_so_in_each_part(tmp_path):
    model = keenmeans.segment({"spend": [1, 2, 3000, 4000]}, 2).model
    for name, spend in [("a", "980"), ("b", "3.620")]:
        pl.DataFrame({"spend": [spend] * N}).write_csv(tmp_path / f"{name}.csv")
    with pytest.raises(InputError, match="decimals or for thousands"):
        list(Batch(model, open_table(tmp_path, Reading(), "1MB")).frames())


def test_parts_as_pandas_saves_them_are_one_table_and_keep_their_digits(table, tmp_path):
    frame = table.head(100).to_pandas().assign(card=10**17 + np.arange(100), day=pd.Timestamp(0))
    for shard, part in enumerate([frame, frame.iloc[[9, 1, 4]].astype({"day": "M8[ms]"}), frame]):
        (tmp_path / f"shard={shard}").mkdir()
        part.to_parquet(tmp_path / f"shard={shard}/0.parquet")
    result = keenmeans.segment(tmp_path, 2, id="card", exclude="ref", as_is=True)
    assert (result.model.fit.rows, result.model.columns) == (203, ["spend", "visits", "score"])
    frame.assign(card=np.nan).to_parquet(tmp_path / "shard=2/0.parquet")
    with pytest.raises(InputError, match="'card' holds long whole numbers in shard=0"):
        keenmeans.segment(tmp_path, 2)


def test_a_named_column_is_used_though_the_sample_misses_its_values(table):
    missed = np.setdiff1d(np.arange(100), sampling.sampled_rows(0, N, 10))[:3]
    table = table.with_columns(vip=np.isin(np.arange(N), missed))
    assert keenmeans.segment(table, 2, columns=["spend", "vip"]).model.columns == ["spend", "vip"]


def test_a_run_of_guests_does_not_make_an_order_log(table):
    guests = table.with_columns(customer_id=np.maximum(np.arange(N), 2500))
    assert keenmeans.segment(guests, 2).model.fit.rows == N


def test_the_sample_is_even_on_a_table_made_from_seed_zero():
    group = np.random.default_rng(0).choice(3, 300_000, p=[1 / 3] * 3)
    shares = np.bincount(group[sampling.sampled_rows(0, 300_000, 2)]) / 150_000
    np.testing.assert_allclose(shares, 1 / 3, atol=0.01)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_quoted_and_empty_lines_cost_no_second_pass(table, tmp_path, monkeypatch, ending):
    text = table.write_csv(line_terminator=ending).replace(f"North{ending}", f"North{ending * 2}")
    (tmp_path / "t.csv").write_bytes(f"Our customers{ending * 2}{text}".encode())
    parts, reads, read = open_table(tmp_path / "t.csv", Reading(), "1MB"), [], Part.read
    monkeypatch.setattr(Part, "read", lambda part: reads.append(part) or read(part))
    sample = parts.sampled()[1]
    assert len(reads) == len(parts.parts) > 2
    assert sample.cells["ref"].cast(int).to_list() == sampling.sampled_rows(0, N, 10).tolist()


def test_the_sample_is_the_same_though_reading_drops_rows(table, tmp_path):
    (tmp_path / "t.csv").write_text(table.write_csv().replace("North\n", "North\n,,,,\n"), "utf-8")
    sample = open_table(tmp_path / "t.csv", Reading(), "1MB").sampled()[1]
    assert sample.cells["ref"].cast(int).to_list() == sampling.sampled_rows(0, N, 10).tolist()
