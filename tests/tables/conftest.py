import pytest

from keenmeans.tables import values
from keenmeans.tables.options import Reading
from keenmeans.tables.reading import read_table


@pytest.fixture
def read(tmp_path):
    """Read these bytes or this text as a file."""

    def read_contents(contents, name="table.csv", **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_table(tmp_path / name, Reading(**options))

    return read_contents


@pytest.fixture
def parsed():
    """Every column of a table, read as its kind."""

    def parse(table):
        readers = {"number": values.numbers, "date": values.dates}
        return {
            name: readers.get(values.kind_of(table, name), values.labels)(table, name).to_list()
            for name in table.cells.columns
        }

    return parse
