"""Numbers and names last from one fit to the next, and what does change is said."""

import datetime

import numpy as np
import polars as pl
import pytest

import keenmeans
from keenmeans.errors import InputError

CENTRES = {"a": (10, 10, 50), "b": (40, 10, 50), "c": (10, 40, 50), "d": (70, 70, 50)}


def customers(groups="abc", seed=0, **moved):
    rng, group = np.random.default_rng(seed), np.resize(list(groups), 900)
    values = np.array([(CENTRES | moved)[each] for each in group]) + rng.normal(0, 2, (900, 3))
    table = pl.DataFrame(values, ["income", "visits", "age"])
    return table.with_columns(customer_id=np.arange(900), truth=group)


def by_truth(result):
    pairs = result.assignments.select("truth", "segment", "segment_name").unique().rows()
    assert len(pairs) == len({truth for truth, *_ in pairs})
    return {truth: (number, name) for truth, number, name in pairs}


@pytest.fixture(scope="module")
def first():
    result = keenmeans.segment(customers(), 3, columns=["income", "visits"], scale="standard")
    for truth, (number, _) in by_truth(result).items():
        result = result.rename(number, f"Ours {truth}")
    return result


def test_names_numbers_and_preparation_survive_a_change_of_order(first):
    later = customers(seed=1, a=(13, 8, 50), c=(6, 40, 50))
    result = keenmeans.segment(later.reverse(), previous=first.model, seed=3)
    assert by_truth(result) == by_truth(first)
    assert result.model.features == first.model.features
    assert (result.changes.sentences, result.changes.stayed) == ([], 1)
    assert any("'income'" in sentence for sentence in result.changes.drift)
    assert "What has changed since last time" in result.report()


def test_a_new_group_is_new_and_the_others_keep_their_names(first):
    result = keenmeans.segment(customers("abcd"), 4, previous=first)
    found = by_truth(result)
    assert found.pop("d")[0] == 3
    assert found == by_truth(first)
    assert result.changes.sentences[-1] == f"Segment 3, {result.model.names[3]!r}, is new."


@pytest.mark.parametrize("gone", "abc")
def test_a_group_that_is_gone_is_said_to_be(first, gone):
    result = keenmeans.segment(customers("abc".replace(gone, "")), 2, previous=first)
    before, after = by_truth(first), by_truth(result)
    assert (
        f"'Ours {gone}', which was segment {before[gone][0]}, is gone." in result.changes.sentences
    )
    for truth, (number, name) in after.items():
        assert name == before[truth][1]
        if before[truth][0] != number:
            assert f"{name!r} was segment 2, and is now {number}." in result.changes.sentences


def test_a_name_does_not_pass_to_other_people(first):
    result = keenmeans.segment(customers("abdd", d=(70, 10, 50)), previous=first)
    assert "Ours c" not in result.model.names
    assert any("'Ours c'" in each and "gone" in each for each in result.changes.sentences)


def test_a_segment_that_no_longer_fits_its_name_keeps_it_and_says_so(first):
    result = keenmeans.segment(customers(c=(90, 140, 50)), previous=first)
    assert by_truth(result) == by_truth(first)
    said = [each for each in result.changes.sentences if "'Ours b', no longer fits" in each]
    assert "'high income' is not true" in said[0]


def test_customers_are_followed_by_id_from_the_saved_assignments(first, tmp_path):
    first.save(tmp_path)
    later = pl.concat([customers().head(600), customers("b").tail(300)]).with_columns(
        customer_id=pl.when(pl.col("customer_id") < 30)
        .then(pl.col("customer_id") + 1000)
        .otherwise("customer_id")
    )
    result = keenmeans.segment(later, previous=tmp_path / "model.json")
    a, b, c = (by_truth(first)[truth][0] for truth in "abc")
    moves = result.changes.moves
    assert result.changes.is_by_id
    assert (moves[a, a], moves[a, b], moves[c, b], moves[b, b]) == (190, 100, 100, 290)
    assert moves[-1].tolist() == [10, 10, 10]
    keenmeans.segment(customers("ab"), 2).save(tmp_path / "other")
    (tmp_path / "other/assignments.csv").replace(tmp_path / "assignments.csv")
    assert not keenmeans.segment(later, previous=tmp_path).changes.is_by_id


def test_a_log_is_rolled_up_as_before_but_to_its_new_last_day():
    rng, day = np.random.default_rng(0), datetime.date(2024, 1, 1)
    log = pl.DataFrame(
        {
            "who": rng.integers(200, size=2000),
            "when": [day + datetime.timedelta(int(n)) for n in rng.integers(360, size=2000)],
            "paid": rng.lognormal(3, 1, 2000),
        }
    )
    first = keenmeans.segment(
        log, 3, customer="who", date="when", amount="paid", as_of="2024-09-30"
    )
    later = keenmeans.segment(log, previous=first)
    assert later.model.order_log.as_of == log["when"].max()
    assert later.model.features == first.model.features


def test_a_level_that_nobody_has_now_is_kept():
    table = customers()
    first = keenmeans.segment(table, 2, columns=["income", "truth"])
    later = keenmeans.segment(table.filter(pl.col("truth") != "c"), previous=first)
    assert {each.mean["truth=c"] for each in later.model.segments} == {0}


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (customers().drop("visits"), {}, "no column 'visits'"),
        (customers(), {"weight": {"income": 2}}, "cannot go with --weight"),
    ],
)
def test_what_cannot_keep_the_preparation_is_refused(first, table, options, cause):
    with pytest.raises(InputError, match=cause):
        keenmeans.segment(table, previous=first, **options)


def test_one_mistyped_year_does_not_move_the_day_that_dates_count_from():
    days = pl.Series(19_000 + np.random.default_rng(0).integers(700, size=900)).cast(pl.Date)
    table = customers().with_columns(joined=days)
    first = keenmeans.segment(table, 3, columns=["income", "joined"])
    table[5, "joined"] = datetime.date(2042, 1, 1)
    assert keenmeans.segment(table, previous=first).model.features == first.model.features
    log = {"customer": "truth", "date": "joined", "amount": "income"}
    with pytest.raises(InputError, match="'2042-01-01' at row 6, which is long after the other"):
        keenmeans.segment(table, 2, **log)
    assert keenmeans.segment(table, 2, as_of="2024-12-31", **log).model.fit.rows == 3


@pytest.mark.parametrize("counter", ["Unnamed: 0", "id", "row_id"])
def test_customers_are_never_followed_by_their_row_number(tmp_path, counter):
    table = customers().with_row_index(counter).select(counter, pl.exclude(counter))
    shuffled = customers().sample(fraction=1, shuffle=True, seed=1).with_row_index(counter)
    keenmeans.segment(table, 3).save(tmp_path)
    for later, is_by_id in [(shuffled, True), (shuffled.drop("customer_id"), False)]:
        changes = keenmeans.segment(later, previous=tmp_path).changes
        assert (changes.is_by_id, changes.stayed) == (is_by_id, 1)


def test_the_id_and_the_value_column_are_carried_from_refit_to_refit():
    table = customers().rename({"customer_id": "who"})
    result = keenmeans.segment(table, 3, id="who", value="income")
    for _ in range(2):
        result = keenmeans.segment(table, previous=result.model)
    assert (result.model.id, result.value) == ("who", "income")
    with pytest.raises(InputError, match="keeps the model's columns, and 'visits' is one"):
        keenmeans.segment(table, previous=result, exclude="visits")
