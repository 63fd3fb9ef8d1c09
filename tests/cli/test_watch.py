from pathlib import Path

import polars as pl
import pytest

SIX = "watch six_customers.csv -k 2"


def test_with_scaling_the_start_and_the_centres_stay_in_the_table_s_units(run):
    _, output, _ = run(f'{SIX} --scale standard --start "1,2;10,2"')
    assert "Start: (1, 2), (10, 2)" in output
    assert "D, E, F -> centre (10, 2)" in output
    assert "at inertia 6." in output


def test_columns_set_the_order_of_a_centre_s_numbers(run):
    _, output, _ = run(f'{SIX} --columns visits,spending --start "-2,1;0,10"')
    assert "A, B, C -> centre (2, 1)" in output
    _, output, _ = run(f'{SIX} --exclude visits --start "0;7"')
    assert "D, E, F -> centre (10)" in output


def test_a_table_may_come_from_standard_input(run, monkeypatch):
    with Path("six_customers.csv").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        assert "at inertia 16." in run('watch - -k 2 --start "1,2;10,0" --out w.html')[1]


def test_a_seed_repeats_a_chosen_start(run):
    line = "watch customers.csv -k 4 --start random --start k-means++ --seed"
    first, again, other = (run(f"{line} {seed}")[1] for seed in (1, 1, 2))
    assert first == again != other
    assert first.count("Settled") == 2
    assert "Cluster 0" not in first


def test_an_empty_cluster_and_an_early_stop_are_told(run):
    _, output, _ = run(f'{SIX} --start "1,2;500,500" --max-rounds 1')
    assert "Centre 1 had no rows" in output
    assert "Stopped by --max-rounds in round 1" in output


def test_rows_with_a_blank_are_left_out_and_counted(run):
    Path("gap.csv").write_text("customer,x,y\nA,1,2\nB,,4\nC,1,0\nD,10,2\nE,10,4\n")
    _, output, notes = run('watch gap.csv -k 2 --start "1,2;10,0"')
    assert "Left out 1 row with a blank." in notes
    assert "Cluster 0: A, C ->" in output


def test_users_text_cannot_steer_the_terminal(run):
    table = {"customer": ["\x1b[31mA", "B", "C"], "x\x1b[2J": [1, 1, 9], "[red]y": [2, 4, 0]}
    pl.DataFrame(table).write_parquet("odd.parquet")
    status, output, notes = run('watch odd.parquet -k 2 --start "1,2;9,0"')
    assert status == 0
    assert "\x1b" not in output + notes
    assert r"x\x1b[2J and [red]y" in output
    assert r"\x1b[31mA, B" in output


def test_a_page_is_replaced_only_when_asked(run):
    Path("w.html").write_text("mine")
    status, output, notes = run(f"{SIX} --out w.html")
    assert (status, output, Path("w.html").read_text()) == (2, "", "mine")
    assert "--overwrite" in notes
    assert run(f"{SIX} --out w.html --overwrite")[0] == 0
    assert Path("w.html").read_text("utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-k 2 --start 1,2", "has 1 centre(s), but -k is 2"),
        ("-k 2 --start '1,2;3'", "needs one for each of 'spending', 'visits'"),
        ("-k 2 --start '1,2;a,4'", "numbers written like"),
        ("-k 2 --start '1,2;nan,4'", "must lie within"),
        ("-k 2 --start '1,2;1e300,4'", "must lie within"),
        ("-k 2 --start random --start random --start random", "once or twice"),
        ("-k 0", "from 1 to 100"),
        ("-k 7", "only 6 row(s)"),
        ("-k 2 --seed -1", "--seed must be"),
        ("-k 2 --max-rounds 0", "--max-rounds must be"),
        ("-k 2 --out six_customers.csv --overwrite", "must end in .html"),
        ("-k 2 --columns vists", "'visits'"),
    ],
)
def test_a_bad_call_names_its_cause(run, options, message):
    status, output, notes = run(f"watch six_customers.csv {options}")
    assert (status, output) == (2, "")
    assert message in notes
