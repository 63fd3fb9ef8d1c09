"""A text file is read rightly, or refused with its cause."""

import csv
import io
import random

import polars as pl
import pytest

from keenmeans.errors import InputError
from keenmeans.tables import limits


@pytest.mark.parametrize(
    "contents",
    [
        "id,spend\n007,1.50\n008,2\n",
        "id,spend\n007,1.50\n008,2",
        "id,spend\r\n007,1.50\r\n008,2\r\n",
        "id,spend\r007,1.50\r008,2\r",
        "id,spend\r\r\n007,1.50\r\r\n008,2\r\r\n",
        '\ufeff"id","spend"\n"007","1.50"\n"008","2"\n',
        "\n\nid,spend\n007,1.50\n\n,\n  \n,,,,\n008,2\n\n\n",
        "id , spend\n007,1.50\n008,2\n",
        '"id", "spend"\n"007", "1.50"\n"008", "2"\n',
        "id;spend\n007;1,50\n008;2\n",
        "id\tspend\n007\t1.50\n008\t2\n",
        "id|spend\n007|1.50\n008|2\n",
        "  id   spend\n 007    1.50 \n 008    2\n",
        "sep=;\nid;spend\n007;1.50\n008;2\n",
        "id,spend,\n007,1.50,\n008,2,\n",
        "id,spend\n007,1.50,\n008,2,\n",
        "id,spend,,\n007,1.50\n008,2\n",
        ",id,,spend\n,007,,1.50\n,008,,2\n",
        "id,spend\n007\0,1.50\n008,2\n",
        "```\nid,spend\n007,1.50\n008,2\n```\n",
        "id,spend\n007,1.50\nid,spend\n008,2\n",
    ],
)
def test_ways_of_saving_one_table_give_the_same_values(read, parsed, contents):
    assert parsed(read(contents)) == {"id": ["007", "008"], "spend": [1.5, 2]}


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("a,b\n1,2\n3,4,5\n", r"Line 3 .* 3 field.*--separator"),
        ("a,b\n1,2,3\n4,5,6\n", r"Line 2 .* 3 field"),
        ("a,b,note\n1,2,\n3,4\n", r"Line 3 .* 2 field"),
        ("a,b,note\n1,2,\n3,1,200,\n4,5,\n", r"Line 3 .* 4 field"),
        ("a,b,note\n1,2\n3,4\n", r"Line 2 .* 2 field"),
        ('a,b\n"two\nlines",2\nx,1\ny\n', r"Line 5 .* 1 field"),
        ("id,a,b\n" + "C1,1,2\n" * 500 + "C2", r"Line 502 .* 1 field"),
        ("id,a,b\n" + "C1,1,2\n" * 500 + "C2,1,2,3\nC3,1,2\n", r"Line 502 .* 4 field"),
        ('a,b\n"open,2\n3,4\n', "Line 2 .* quote mark"),
        ("a,b\n" + "x,1\n" * 500 + '"open,2\ny,3\n"z",4\n', "Line 502 .* quote mark"),
        ("a,a\n1,2\n", "2 columns are called 'a'"),
        ("spend\n1,5\n2,5\n", "--separator"),
    ],
)
def test_a_file_that_cannot_be_read_rightly_is_refused(read, contents, cause):
    with pytest.raises(InputError, match=cause):
        read(contents)


def test_the_separator_can_be_named(read, parsed):
    assert parsed(read("spend\n1,5\n2,5\n", separator="semicolon")) == {"spend": [1.5, 2.5]}
    assert parsed(read("a¦b\n1¦2\n", separator="¦")) == {"a": [1], "b": [2]}


def test_one_column_may_have_a_name_of_two_words(read, parsed):
    assert parsed(read("total spend\n1\n2\n")) == {"total spend": [1, 2]}


def test_spaces_inside_cells_do_not_rival_the_separator(read, parsed):
    rows = "".join(f"{n} €\t{n}\n" for n in range(30))
    assert parsed(read(f"Report\nsum\tyearly visits (all)\n{rows}"))["sum"] == list(range(30))


def test_quote_marks_inside_cells_are_kept(read):
    table = read('item,n\n5" disk,1\nplain,2\n3" nail,3\n')
    assert table.column("item").to_list() == ['5" disk', "plain", '3" nail']
    table = read('item,n\n"say \\"hi\\", Ann",1\n"plain",2\n')
    assert table.column("item").to_list() == ['say "hi", Ann', "plain"]


def test_a_header_may_hold_quotes_commas_and_line_breaks(read):
    table = read('"say ""hi""","a,\nb",\n1,2,3\n')
    assert table.cells.to_dicts() == [{'say "hi"': "1", "a, b": "2", "Unnamed: 2": "3"}]


def test_a_row_is_placed_by_its_line_in_the_file(read):
    table = read('Title\na,b\n\n"two\nlines",1\n,\nlast,2\n')
    assert [table.place(0), table.place(1)] == ["line 4", "line 7"]


def test_an_empty_line_in_a_single_column_is_a_blank_unless_it_ends_the_file(read):
    assert read("spend\n1\n\n3\n\n").column("spend").to_list() == ["1", None, "3"]


def test_a_header_alone_is_a_table_of_no_rows(read):
    assert read("id,spend\n").cells.shape == (0, 2)


def test_too_many_columns_are_refused(read):
    names = ",".join(f"c{at}" for at in range(limits.MOST_COLUMNS + 1))
    with pytest.raises(InputError, match="20,001 columns"):
        read(f"{names}\n{names}\n")


def test_python_gets_numbers_only_where_no_digit_is_lost(read):
    table = read("code;long;count;price\n007;12345678901234567890123;1;1,50 €\n8;1;n/a;2 €\n")
    rows = table.native_with(pl.DataFrame({"added": [0, 1]}))
    assert rows.row(0) == ("007", "12345678901234567890123", 1, 1.5, 0)
    assert rows.schema["count"] == pl.Int64


@pytest.mark.parametrize("seed", range(60))
def test_whatever_the_csv_module_writes_is_read_back(read, seed):
    rng = random.Random(seed)
    words = ["Ann", "Lee, Bo", 'say "hi"', "a;b", "two\nlines", "Zoë", "", "x|y", "O'Neil", "a\tb"]
    rows = [
        [f"C{at}", rng.choice(words), str(rng.randrange(100, 200)), rng.choice(words)]
        for at in range(rng.choice([1, 2, 5, 200]))
    ]
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), quoting=quoting)
    writer.writerows([["id", "name", "spend", "note"], *rows])
    assert read(text.getvalue()).cells.fill_null("").rows() == list(map(tuple, rows))
