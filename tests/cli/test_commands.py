"""What the commands print and save."""

import csv
import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest


def test_json_is_one_object_and_notes_go_to_standard_error(run):
    status, output, notes = run("segment six_customers.csv -k 2 --json")
    assert status == 0
    printed = json.loads(output)
    expected = {
        "rows": 6,
        "k": 2,
        "features": ["spending", "visits"],
        "left_out": {"customer": "an ID, by its name"},
        "inertia": 6,
        "structure": "too-few-rows",
        "converged": True,
    }
    assert {key: printed[key] for key in expected} == expected
    assert [
        [each[key] for key in ("segment", "name", "size", "mean")] for each in printed["segments"]
    ] == [
        [0, "Low spending", 3, {"spending": 1, "visits": 2}],
        [1, "High spending", 3, {"spending": 10, "visits": 2}],
    ]
    assert "Left out 'customer': an ID" in notes
    saved = pl.read_csv("out/segments.csv")
    assert saved.select("segment_name", "share", "mean_spending", "median_visits").rows() == [
        ("Low spending", 0.5, 1, 2),
        ("High spending", 0.5, 10, 2),
    ]


def test_the_six_customers_place_three_new_ones(run):
    _, table, _ = run("segment six_customers.csv -k 2 --scale none")
    assert "6 customers in 2 segments, with averages" in table
    assert re.search(r"1 +High spending +3 +50.0% +90.9% +10 +2", table)
    status, output, _ = run("assign out/model.json new_customers.csv")
    rows = list(csv.DictReader(output.splitlines()))
    assert status == 0
    assert [row["customer"] + row["segment"] for row in rows] == ["G1", "H0", "I0"]
    assert float(rows[2]["distance"]) ** 2 == pytest.approx(17)


def test_assign_on_the_fitted_table_writes_the_same_lines(run):
    run("segment customers.csv -k 4")
    assert run("assign out/model.json customers.csv --out again.csv")[:2] == (0, "")
    without_far = [line.rpartition(",")[0] for line in Path("again.csv").read_text().splitlines()]
    assert without_far == Path("out/assignments.csv").read_text().splitlines()
    run("assign out/model.json customers.csv --out again.parquet")
    assert pl.read_parquet("again.parquet")["distance"].equals(pl.read_csv("again.csv")["distance"])


def test_a_new_name_is_in_every_later_output(run):
    run("segment six_customers.csv")
    assert run("rename out/model.json 1 VIP")[:2] == (0, "")
    run("""rename out/model.json "low spending" "=Our 'bread & butter'" """)
    _, placed, _ = run("assign out/model.json new_customers.csv")
    names = [row["segment_name"] for row in csv.DictReader(placed.splitlines())]
    assert names == ["VIP", *["'=Our 'bread & butter'"] * 2]
    assert "'VIP'" in run("sql out/model.json --table customers")[1]
    _, output, _ = run("segment six_customers.csv --previous out/model.json --overwrite")
    assert "100.0% of the customers seen last time are in the same segment." in output
    for file in ("assignments.csv", "segments.csv", "model.json", "report.html"):
        assert "VIP" in Path("out", file).read_text("utf-8")


def test_assign_warns_of_other_units_and_still_places_the_rows(run):
    run("segment customers.csv -k 4")
    assert run("assign out/model.json customers.csv")[2] == ""
    pl.read_csv("customers.csv").with_columns(pl.col("basket_value") * 100).write_csv("cents.csv")
    status, output, notes = run("assign out/model.json cents.csv")
    assert (status, len(output.splitlines())) == (0, 601)
    assert "'basket_value' is about 100 times what it was" in notes


def test_a_result_that_is_fed_back_gives_the_same_segments(run):
    _, first, _ = run("segment customers.csv -k 4 --json")
    run("assign out/model.json customers.csv --out placed.csv")
    _, second, _ = run("segment placed.csv -k 4 --json --out again")
    assert json.loads(second)["segments"] == json.loads(first)["segments"]


def test_carried_cells_come_out_as_they_went_in(run):
    lines = ['007,12345678901234567890123,"Ng, ""Al""",gold,1.50', "010,2,Zoë,,-9e0"]
    Path("in.csv").write_text("\n".join(["ref,card_id,name,segment,spend", *lines]), "utf-8")
    _, _, notes = run("segment in.csv -k 2")
    header, *saved = Path("out/assignments.csv").read_text("utf-8").splitlines()
    assert header.startswith("ref,card_id,name,segment_input,spend,segment,")
    assert [line.rsplit(",", 5)[0] for line in saved] == lines
    assert "'segment' is kept as 'segment_input'" in notes
    assert "Segment 0 has one member" in notes


def test_column_options_reach_the_model(run):
    Path("in.csv").write_text('"a, net",b=c,d,e\n1,2,3,4\n5,7,8,9\n')
    run("""segment in.csv -k 2 --columns '"a, net", b=c' --columns e --weight b=c=2 --seed 5""")
    model = json.loads(Path("out/model.json").read_text())
    weights = {feature["column"]: feature["weight"] for feature in model["features"]}
    assert (weights, model["fit"]["seed"]) == ({"a, net": 1, "b=c": 2, "e": 1}, 5)
    _, output, _ = run("segment in.csv -k 2 --exclude d,e --id b=c --json --overwrite")
    assert json.loads(output)["features"] == ["a, net"]


def test_a_wide_result_shows_every_average_within_the_terminal(run):
    columns = {f"measure_{j}": [1000 * j + n**3 for n in range(14)] for j in range(1, 9)}
    pl.DataFrame(columns).write_csv("wide.csv")
    _, output, _ = run("segment wide.csv -k 14")
    assert max(map(len, output.splitlines())) <= 80
    for values in columns.values():
        assert {f"{value:,}" for value in values} <= set(output.split())


def test_markup_and_escape_codes_are_shown_not_obeyed(run):
    Path("in.csv").write_text("[/b]a\x1b[2J,[red]:smile:\x07\n1,x\n9,y\n")
    status, output, notes = run("segment in.csv -k 2 --encoding utf-8")
    assert status == 0
    assert r"[/b]a\x1b[2J" in output
    assert r"[red]:smile:\x07" in notes
    assert not set("\x1b\x07") & set(output + notes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("segment absent.csv -k 2", "Cannot read absent.csv: No such file"),
        ("segment ~absent.csv -k 2", "Cannot read ~absent.csv"),
        ("segment . -k 2", "new_customers.csv has other columns"),
        ("segment six_customers.csv --memory lots", "--memory takes a size"),
        ("segment six_customers.csv --scheduler nowhere", "not the address of a Dask scheduler"),
        ("segment customers.csv --previous old/model.json", "no column 'spending'"),
        ("segment six_customers.csv --previous absent.json", "Cannot read absent.json"),
        ("rename old/model.json 2 VIP", "no segment '2'. The model has 0 ('Low spending'), 1"),
        ("rename old/model.json 0 'high SPENDING'", "Segment 1 is already called"),
        ("rename old/model.json 0 ' '", "one line of text"),
        ("segment six_customers.csv -k two", "two"),
        ("segment six_customers.csv -k -1", "k must be"),
        ("segment six_customers.csv -k 7", "k is 7, but the table has only 6 row"),
        ("segment six_customers.csv -k 3 --columns spending", "only 2 distinct rows"),
        ("segment six_customers.csv -k 2 --columns spendings", "Did you mean 'spending'"),
        ("segment six_customers.csv -k 2 --exclude spending,visits", "no usable column"),
        ("segment six_customers.csv -k 2 --weight visits", "written like --weight spend=2"),
        ("segment six_customers.csv -k 2 --weight 2", "written like --weight spend=2"),
        ("segment six_customers.csv -k 2 --scale odd", "odd"),
        ("segment six_customers.csv -k 2 --colour red", "--colour"),
        ("segment six_customers.csv -k 2 --out customers.csv/x", "is not a folder"),
        ("segment absent.csv -k 2 --out old", "already exists"),
        ("segment old/assignments.csv -k 2 --out old --overwrite", "never overwritten"),
        ("assign absent.json new_customers.csv", "Cannot read absent.json"),
        ("assign new_customers.csv old/model.json", "is not a keenmeans model"),
        ("assign old/model.json customers.csv", "no column 'spending'"),
        ("assign old/model.json absent.csv --out customers.csv", "already exists"),
        ("assign old/model.json customers.csv --out customers.csv --overwrite", "never over"),
        ("assign old/model.json new_customers.csv --out old/model.json --overwrite", "never over"),
        ("assign old new_customers.csv --out a.XLSX", "written as .csv or .parquet"),
        ("assign old new_customers.csv --out a.csv.gz", "written as .csv or .parquet"),
        ("segment six_customers.csv --out result.csv", "a folder for four files, such as result,"),
        ("sizes people.csv --columns height --out a.html", "a folder for four files"),
        ("segment my customers.csv", "'customers.csv' was not expected. Put quotes around"),
        ("segment six_customers.csv --columns spending, visits", "list without them, like A,B"),
        ("segment six_customers.csv -o new", "-o. See keenmeans segment --help."),
        ("segment six_customers.csv --out", "--out needs a value."),
        ("assign old", "TABLE is missing. See keenmeans assign --help."),
        ("sql old", "--table is missing."),
        ("sgment six_customers.csv", "sgment"),
    ],
)
def test_a_user_s_fault_gets_one_message_and_status_2_and_changes_nothing(
    run, folder, six_result, line, cause
):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    shutil.copytree(six_result, "old")
    before = everything()
    status, output, notes = run(line)
    assert (status, output, len(notes.splitlines())) == (2, "", 1)
    assert notes.startswith("Error: ")
    assert cause in notes
    assert everything() == before


def test_parquet_from_csv_has_numbers_where_the_model_read_numbers(run):
    run("segment six_customers.csv")
    run("assign out new_customers.csv --out placed.parquet")
    assert pl.read_parquet("placed.parquet")[0, :3].row(0) == ("G", 8.0, 3.0)
