"""A CSV file is read rightly, or refused with its cause."""

import gzip

import polars as pl
import pytest

from keenmeans.errors import InputError
from keenmeans.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    def read_bytes(contents, name="table.csv"):
        (tmp_path / name).write_bytes(contents)
        return read_table(tmp_path / name)

    return read_bytes


@pytest.mark.parametrize(
    "contents",
    [
        b"id,spend\n007,1.50\n008,2\n",
        b"id,spend\n007,1.50\n008,2",
        b"id,spend\r\n007,1.50\r\n008,2\r\n",
        b"id,spend\r\r\n007,1.50\r\r\n008,2\r\r\n",
        b'\xef\xbb\xbf"id","spend"\n"007","1.50"\n"008","2"\n',
        b"\n\nid,spend\n007,1.50\n\n,\n  \n008,2\n\n\n",
        b"id , spend\n007,1.50\n008,2\n",
    ],
)
def test_ways_of_saving_one_table_give_the_same_cells(read, contents):
    cells = read(contents).cells
    assert cells.to_dict(as_series=False) == {"id": ["007", "008"], "spend": ["1.50", "2"]}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b"a;b\n1;2\n", "separated by semicolons"),
        (b"id;spend, net;visits\nA;1,5;2\n", "separated by semicolons"),
        (b"a\tb\n1\t2\n", "separated by tabs"),
        (b"a|b\n1|2\n", "separated by vertical bars"),
        (b"a,b\n1,2\n3,4,5\n", r"Line 3 .* 3 field"),
        (b"a,b\n1,2,3\n4,5,6\n", r"Line 2 .* 3 field"),
        (b"a,b,note\n1,2,\n3,4\n", r"Line 3 .* 2 field"),
        (b"a,b,note\n1,2\n3,4\n", r"Line 2 .* 2 field"),
        (b'a,b\n"two\nlines",2\n3\n', r"Line 4 .* 1 field"),
        (b"My customers\na,b\n1,2\n", "no title"),
        (b"My customers,,\na,b,c\n1,2,3\n", "Remove any title"),
        (b'a,b\n1,2\n5" disk,2\n3,4\n', "Line 3 .* quote mark"),
        (b'a,b\n"open,2\n3,4\n', "Line 2 .* quote mark"),
        (b"a,b\r1,2\r3,4\r", "Line 1 .* lone carriage return"),
        (b"\ra,b\n1,2\n3,4\n", "Line 1 .* lone carriage return"),
        (b"a,a\n1,2\n", "2 columns are called 'a'"),
        ("a,b\n1,2\nZoë,3\n".encode("cp1252"), r"not UTF-8 text \(see line 3"),
        ("a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not UTF-8"),
        (gzip.compress(b"a,b\n1,2\n", mtime=0), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_rightly_is_refused(read, contents, cause):
    with pytest.raises(InputError, match=cause):
        read(contents)


def test_a_quoted_name_may_hold_other_separators(read):
    assert read(b'"a;b;c",d\n1,2\n').cells.columns == ["a;b;c", "d"]


def test_a_header_may_hold_quotes_commas_and_line_breaks(read):
    table = read(b'"say ""hi""","a,\nb",\n1,2,3\n')
    assert table.cells.to_dicts() == [{'say "hi"': "1", "a,\nb": "2", "Unnamed: 2": "3"}]


def test_a_row_is_placed_by_its_line_in_the_file(read):
    table = read(b'a,b\n\n"two\nlines",1\n,\nlast,2\n')
    assert [table.place(0), table.place(1)] == ["line 3", "line 6"]


def test_an_empty_line_in_a_single_column_is_a_blank_unless_it_ends_the_file(read):
    assert read(b"spend\n1\n\n3\n\n").column("spend").to_list() == ["1", None, "3"]


def test_brackets_in_a_file_name_are_not_a_pattern(read):
    read(b"a\n1\n", "c1.csv")
    assert read(b"a\n2\n", "c[1].csv").cells.item() == "2"


def test_python_gets_numbers_only_where_no_digit_is_lost(read):
    table = read(b"code,long,count,price\n007,12345678901234567890123,1,1.50\n8,1,,2\n")
    rows = table.native_with(pl.DataFrame({"added": [0, 1]}))
    assert rows.row(0) == ("007", "12345678901234567890123", 1, 1.5, 0)


def test_a_cut_off_parquet_file_is_refused(read, tmp_path):
    pl.DataFrame({"a": range(100)}).write_parquet(tmp_path / "whole.parquet")
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read((tmp_path / "whole.parquet").read_bytes()[:-20], "cut.parquet")
