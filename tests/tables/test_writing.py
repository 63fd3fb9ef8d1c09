"""CSV output is safe to open in a spreadsheet, and otherwise unchanged."""

import csv
import io
from datetime import timedelta

import polars as pl
import pytest

from keenmeans.tables.reading import read_table
from keenmeans.tables.writing import spreadsheet_safe, write_table


def written(frame):
    return list(csv.reader(io.StringIO(spreadsheet_safe(frame).write_csv(), newline="")))


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1+1", " =1", "\xa0=1", "-inf"]
)
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_a_formula_is_written_as_text_in_cells_and_in_the_header(text, dtype):
    frame = pl.DataFrame({text: pl.Series([text, "plain", None], dtype=dtype), "n": [1, 2, 3]})
    assert written(frame) == [["'" + text, "n"], ["'" + text, "1"], ["plain", "2"], ["", "3"]]


def test_numbers_and_harmless_text_are_untouched():
    cells = ["-1.50", "+2", "-1e-3", "-5%", "-", "007", "a=b", "ann@example.com"]
    rows = written(pl.DataFrame({"text": cells, "-1": [-1.5] * len(cells)}))
    assert rows == [["text", "-1"], *([cell, "-1.5"] for cell in cells)]


def test_types_that_csv_lacks_are_written_as_text():
    cells = {"tags": [["a", "b"]], "at": [{"x": 1}], "wait": [timedelta(days=1)], "raw": [b"\xff"]}
    assert written(pl.DataFrame(cells))[1] == ['["a", "b"]', '{"x": 1}', "P1D", "ff"]


def test_negative_numbers_as_people_write_them_are_untouched():
    cells = ["-1,200.50", "-$5", "-5,5 €", "-1 234", "-12 %", "-3 kg", "+44 20 7946 0958"]
    assert written(pl.DataFrame({"a": cells}))[1:] == [[cell] for cell in cells]


@pytest.mark.parametrize("formula", ["=1", "@1", "-1+A1", "\xa0=1"])
def test_a_formula_among_numbers_is_found(formula):
    assert written(pl.DataFrame({"a": ["1", formula, "9"]}))[2] == ["'" + formula]


@pytest.mark.parametrize(
    ("contents", "options"),
    [
        ("id;a;b;c;d\n007;1,250;1.250;-0,5;-1.234,5 €\n008;2,375;980;n/a;7 €\n", {}),
        ("id\ta\tb\n007\t1,250\t1.250\n008\t2,375\t2.375\n", {"decimal": "comma"}),
        ("id,a\n007,1.250\n008,980\n", {"decimal": "comma"}),
        ("id,a\n007,1.250\n008,980\n", {"decimal": "point"}),
        ('id,a,b\n007,"1,250","0,5"\n008,"2,5",1\n', {}),
        ('id,=a,b,note\n007,"-1,250",-USD 5,=1+1\n008,--,USD 6,"a, b. c"\n', {}),
    ],
)
def test_our_own_output_reads_back_to_the_same_values(read, parsed, tmp_path, contents, options):
    table = read(contents, **options)
    write_table(table.cells_with(pl.DataFrame({"distance": [0.5, 1.125]})), tmp_path / "out.csv")
    assert parsed(read_table(tmp_path / "out.csv")) == parsed(table) | {"distance": [0.5, 1.125]}


def test_an_id_with_points_is_written_as_it_came(read):
    table = read("id;a\n12.345.678;1,5\n12.345.679;2,5\n")
    assert table.cells_with(pl.DataFrame({"n": [0, 1]})).row(0) == ("12.345.678", "1.5", 0)


def test_only_the_formulas_among_numbers_are_guarded_and_the_frame_is_left_alone():
    frame = pl.DataFrame({"n": ["12", "-3.5", "-3+5", None, "=7", "8"]})
    assert spreadsheet_safe(frame)["n"].to_list() == ["12", "-3.5", "'-3+5", None, "'=7", "8"]
    assert frame["n"][2] == "-3+5"
