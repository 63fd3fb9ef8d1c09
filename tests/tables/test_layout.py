"""What stands round a table is skipped, with a note. A customer never is."""

import pytest

from keenmeans.errors import InputError

HEADER = "name,spend,visits\n"
BODY = "Ann,10.5,1\nBo,20,2\nCy,30,4\nDi,45,9\n"
CLEAN = {"name": ["Ann", "Bo", "Cy", "Di"], "spend": [10.5, 20, 30, 45], "visits": [1, 2, 4, 9]}


@pytest.mark.parametrize(
    "title",
    [
        "Customer report\n",
        "Customer report,,\n,,\n",
        "Report,2024\n",
        "Exported:,2024-01-05,\nRows:,4,\n\n",
        "# Exported: 2024-01-05\n# By: the shop, in euros\n",
        "Who,Figures,\n",
        "Shop,Main Street,Leeds\n\n",
    ],
)
def test_a_title_is_skipped(read, parsed, title):
    table = read(title + HEADER + BODY)
    assert parsed(table) == CLEAN
    assert "as a title" in table.notes[0]


@pytest.mark.parametrize(
    "units", [",EUR,count\n", ",(€),\n", ",-,-\n", "Who?,How much?,How often?\n"]
)
def test_a_row_of_units_is_skipped(read, parsed, units):
    table = read(HEADER + units + BODY)
    assert parsed(table) == CLEAN
    assert table.notes == ("Skipped line 2, as the columns' units or descriptions.",)


@pytest.mark.parametrize(
    "foot",
    [
        "Total,105.5,16\n",
        "TOTAL:,105.5,\n",
        "Grand Total,105.50,4\n",
        "Total,,\n",
        ",105.5,16\n",
        ",,\nTotal,105.5,16\n\nSource: the till\n",
        "Average,26.4,4\n",
        "Max,45,9\nAverage,26.375,4\nTotal,105.5,16\n",
        "(4 rows)\n",
        "Source: the till, in euros\n",
        "\nAll figures are in euros,,\nAsk Ann for more,,\n",
        "Exported:,2024-01-05,\n",
    ],
)
def test_totals_and_footnotes_are_skipped(read, parsed, foot):
    table = read(HEADER + BODY + foot)
    assert parsed(table) == CLEAN
    assert table.notes
    assert not any(word in note for note in table.notes for word in ("Ann", "105", "till"))


def test_totals_are_skipped_at_the_top_and_after_each_group(read, parsed):
    assert parsed(read(HEADER + "Total,105.5,16\n" + BODY)) == CLEAN
    groups = BODY.replace("Cy", "North Total,30.5,3\nCy") + "South Total,75,13\n"
    assert parsed(read(HEADER + groups + "Grand Total,105.5,16\n")) == CLEAN


def test_a_total_may_be_the_only_cell_with_a_thousands_mark(read, parsed):
    assert parsed(read("id\tage\n" + "C1\t50\n" * 25 + "Total\t1.250\n"))["age"] == [50] * 25


def test_a_total_in_any_language_is_known_by_its_sums(read):
    rows = "".join(f"K{n};{n},5;1.{n:03}\n" for n in range(20))
    assert read(f"id;a;b\n{rows}Yhteensä;200;20.190\n").cells.height == 20


@pytest.mark.parametrize(
    "last",
    ["Total,25,3", "Max,26.375,4", "Ed,105.5,16", "Ed,,", "Ed,n/a,n/a", "Ed,9000,900", ",7,"],
)
def test_a_customer_is_never_taken_for_a_total_or_a_note(read, last):
    for contents in (HEADER + BODY + last, HEADER + last + "\n" + BODY):
        table = read(contents)
        assert (table.cells.columns, table.cells.height, table.notes) == (list(CLEAN), 5, ())


@pytest.mark.parametrize(
    "contents",
    [
        "spend,id\n60.31,1\n13.01,2\n,3\n",
        "note,spend\nvip: yes,1\nnew,2\nvip: no,\n",
        "id,note\nC1,new\nC2,new\n,vip: yes\n",
        "name,spend\nAnn Lee,1\nBo,2\nCy Fox,\n",
    ],
)
def test_a_last_row_with_blanks_is_kept(read, contents):
    assert read(contents).cells.height == 3


def test_a_total_that_does_not_add_up_is_refused(read):
    with pytest.raises(InputError, match=r"line 6\) is labelled as a total"):
        read(HEADER + BODY + "Total,900,90\n")


@pytest.mark.parametrize(
    "contents", [BODY, "1,2\n1,4\n1,0\n10,2\n", "5\n6\n7\n8\n", "Yes,No\nNo,No\nYes,Yes\nYes,No\n"]
)
def test_without_a_header_the_first_row_is_kept(read, contents):
    table = read(contents)
    assert (table.cells.columns[0], table.cells.height) == ("column_1", 4)
    assert "no column names" in table.notes[0]


@pytest.mark.parametrize(
    ("contents", "names"),
    [
        ("name,2023,2024\n" + BODY, ["name", "2023", "2024"]),
        ("name,2024-01,2024-02\n" + BODY, ["name", "2024-01", "2024-02"]),
        ("Report,Q1\nname,2023,2024\n" + BODY, ["name", "2023", "2024"]),
        (",a,b\nAl,n/a,-\n" + BODY, ["Unnamed: 0", "a", "b"]),
        ("0,1\n1.5,2\n3,4\n", ["0", "1"]),
        (",spend\n0,1.5\n1,2\n", ["Unnamed: 0", "spend"]),
        (",city\nAnn,Leeds\nBo,York\n", ["Unnamed: 0", "city"]),
        ("name,city\nAnn,Leeds\nBo,York\n", ["name", "city"]),
    ],
)
def test_names_that_look_like_data_are_still_names(read, contents, names):
    assert read(contents).cells.columns == names


def test_an_unclear_first_line_is_settled_by_the_option(read):
    contents = "id,10,20,30\n1,5,6,7\n2,8,9,9\n"
    with pytest.raises(InputError, match=r"line 1 of table.csv .* --header or --no-header"):
        read(contents)
    assert read(contents, header=True).cells.columns == ["id", "10", "20", "30"]
    assert read(contents, header=False).cells.height == 3


def test_no_header_keeps_a_first_customer_who_is_mostly_blank(read):
    assert read("My shop,,\nAl,,\n" + BODY, header=False).column("column_1")[0] == "Al"


def test_notes_beside_the_table_are_kept_and_empty_columns_are_not(read):
    table = read("a,b,empty,,\n1,2,,,\n3,4,,,see me\n5,6,,,\n")
    assert table.cells.columns == ["a", "b", "empty", "Unnamed: 4"]


def test_columns_are_found_whatever_their_case_and_spacing(read):
    table = read("Annual  Income,age,AGE\n1,2,3\n")
    assert table.find(" annual_income") == table.name_of("ANNUAL INCOME") == "Annual Income"
    assert (table.find("AGE"), table.find("Age")) == ("AGE", None)
    with pytest.raises(InputError, match="Did you mean 'Annual Income'"):
        table.column("anual income")
