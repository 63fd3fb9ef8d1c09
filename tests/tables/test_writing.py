"""CSV output is safe to open in a spreadsheet, and otherwise unchanged."""

import csv
import io
from datetime import timedelta

import polars as pl
import pytest

from keenmeans.tables.writing import spreadsheet_safe


def written(frame):
    return list(csv.reader(io.StringIO(spreadsheet_safe(frame).write_csv(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1+1", " =1", "-inf"])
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
