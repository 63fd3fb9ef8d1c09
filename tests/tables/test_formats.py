"""Every kind of file gives the same values."""

import gzip
import io
import json
import os
import threading
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

from keenmeans.errors import InputError
from keenmeans.tables import limits, values
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table

CLEAN = {
    "id": ["007", "008", "009"],
    "city": ["Köln", "São Paulo", "Besançon"],
    "joined": [date(2024, 3, 4), date(2023, 1, 2), None],
    "spend": [1.234, None, 980.0],
    "member": ["true", "false", "true"],
}
FRAME = pl.DataFrame(CLEAN).with_columns(pl.col("member") == "true")
ROWS = [FRAME.columns, *FRAME.rows()]
CSV = FRAME.write_csv()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet():
    FRAME.write_parquet(file := io.BytesIO())
    return file.getvalue()


def ods():
    pd.DataFrame(FRAME.to_dict(as_series=False)).to_excel(
        file := io.BytesIO(), index=False, engine="odf"
    )
    return file.getvalue()


FILES = {
    "gzip": lambda: gzip.compress(CSV.encode()),
    "utf-8-sig": lambda: CSV.encode("utf-8-sig"),
    "utf-16": lambda: CSV.replace(",", "\t").encode("utf-16"),
    "cp1252": lambda: CSV.encode("cp1252"),
    "xlsx": lambda: workbook(Data=ROWS),
    "xls": Path(__file__).with_name("synthetic.xls").read_bytes,  # ROWS, as Excel 97 saves them
    "ods": ods,
    "parquet": parquet,
    "jsonl": lambda: FRAME.write_ndjson().encode(),
    "json": lambda: FRAME.write_json().encode(),
}


@pytest.mark.parametrize("kind", FILES)
def test_a_file_is_known_by_its_bytes_even_on_standard_input(read, parsed, monkeypatch, kind):
    contents = FILES[kind]()
    assert parsed(read(contents, "export", decimal="point")) == CLEAN
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(contents)))
    assert parsed(read_table("-", Reading(decimal="point"))) == CLEAN


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes here.")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[CSV.encode()])
    writer.start()
    assert read_table(pipe).cells.height == 3
    writer.join()


def test_an_accent_that_comes_late_decides_the_encoding(read):
    contents = "city,n\n" + "Leeds,1\n" * 40_000 + "Besançon près de Genève,2\n"
    table = read(contents.encode("cp1252"))
    assert table.column("city")[-1] == "Besançon près de Genève"
    assert "--encoding" in table.notes[0]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Zoë"), ("cp1251", "Иван Петров"), ("cp932", "東京都 山田太郎")],
)
def test_common_code_pages_are_found(read, encoding, name):
    assert read(("name,n\n" + f"{name},1\n" * 5).encode(encoding)).cells.item(0, 0) == name


@pytest.mark.parametrize("name", ["Ann", "Zoë"])
@pytest.mark.parametrize("money", ["£{}", "{} €"])
def test_money_saved_by_excel_is_read_as_numbers(read, parsed, name, money):
    contents = "name,spend\n" + "".join(f"{name},{money.format(n)}\n" for n in range(90))
    assert parsed(read(contents.encode("cp1252"))) == {"name": [name] * 90, "spend": [*range(90)]}


def test_the_encoding_can_be_named_and_a_wrong_one_is_refused_at_its_line(read):
    contents = CSV.encode("mac-roman")
    assert read(contents, encoding="mac-roman").column("city")[0] == "Köln"
    with pytest.raises(InputError, match=r"Line 2 of table.csv is not utf-8 .* --encoding"):
        read(contents, encoding="utf-8")


def test_a_bad_byte_late_in_a_utf8_file_is_refused_at_its_line(read):
    with pytest.raises(InputError, match="Line 40,002"):
        read(("city,n\n" + "Köln,1\n" * 40_000).encode() + b"K\xf6ln,2\n")


def test_a_workbook_s_table_is_found_behind_a_cover_and_below_a_title(read, parsed):
    data = [[], [None, "Customers"], [], *([None, *row] for row in ROWS)]
    data += [[None, "Total", None, None, 981.234]]
    table = read(workbook(Cover=[["Report"], ["Year", 2024]], Empty=[], Data=data))
    assert parsed(table) == CLEAN
    assert (table.place(0), len(table.notes)) == ("row 5", 3)
    assert "sheet 'Data'" in table.notes[0]


def test_sheets_with_the_same_columns_need_a_choice(read):
    book = workbook(Jan=ROWS, Feb=ROWS[:3])
    with pytest.raises(InputError, match=r"'Jan', 'Feb' .* --sheet"):
        read(book)
    assert read(book, sheet="feb").cells.height == read(book, sheet="2").cells.height == 2
    with pytest.raises(InputError, match=r"no sheet 'Mar'. It has 'Jan', 'Feb'"):
        read(book, sheet="Mar")


def test_a_workbook_s_columns_may_mix_types(read, parsed):
    rows = [
        ["spend", "seen", "rate"],
        [1.234, datetime(2024, 3, 4, 10, 30), 0.12],
        ["$1,250", "13/03/2024", "#DIV/0!"],
        [980, date(2024, 3, 5), "n/a"],
    ]
    assert parsed(read(workbook(Data=rows))) == {
        "spend": [1.234, 1250, 980],
        "seen": [date(2024, 3, 4), date(2024, 3, 13), date(2024, 3, 5)],
        "rate": [0.12, None, None],
    }


def test_late_junk_in_a_workbook_is_placed_by_its_row(read):
    table = read(workbook(Data=[["id", "spend"], *([n, n % 37] for n in range(300)), [1, "lots"]]))
    with pytest.raises(InputError, match="'lots' at row 302"):
        values.numbers(table, "spend")


def test_json_fields_may_be_nested_missing_long_or_of_two_types(read, parsed):
    records = [{"id": 10**22 + 1, "n": 1, "home": {"city": "Leeds"}}, {"id": 10**22, "n": "2.5"}]
    assert parsed(read("\n".join(map(json.dumps, records)))) == {
        "id": [str(10**22 + 1), str(10**22)],
        "n": [1, 2.5],
        "home.city": ["Leeds", None],
    }


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CSV)
    return file.getvalue()


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (lambda: parquet()[:-20], "cannot be read as Parquet"),
        (lambda: workbook(Data=ROWS)[:-200], "cannot be read as a workbook"),
        (zipped, "zip archive, unpack it"),
        (lambda: workbook(Data=[]), "is empty"),
        (lambda: gzip.compress(CSV.encode())[:-12], "cut short"),
        (lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (lambda: b'{"a": 1}\n\n{"a": \n', "Line 3 .* not valid JSON"),
        (lambda: b'{"a": 1}\n3\n', "Record 2 is not an object"),
    ],
)
def test_a_damaged_file_is_refused(read, contents, cause):
    with pytest.raises(InputError, match=cause):
        read(contents())


@pytest.mark.parametrize(
    "contents", [lambda: workbook(Data=ROWS), lambda: gzip.compress(CSV.encode()) * 100]
)
def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch, contents):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 1_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(contents())


def test_a_stray_cell_in_a_sheet_s_far_corner_is_refused(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="limit"):
        read(file.getvalue())


def test_brackets_in_a_file_name_are_not_a_pattern(read):
    read("a\n1\n", "c1.parquet.x")
    assert read(parquet(), "c[1].parquet.x").cells.equals(FRAME)


@pytest.mark.parametrize(
    "option", [{"decimal": ","}, {"dates": "dmy"}, {"separator": "::"}, {"encoding": "zip"}]
)
def test_a_wrong_option_is_refused_by_name(option):
    with pytest.raises(InputError, match=f"--{next(iter(option))}"):
        Reading(**option)
