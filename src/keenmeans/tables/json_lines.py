"""JSON Lines, and a JSON array of objects. Nested objects become columns such as `home.city`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.limits import check_width
from keenmeans.tables.objects import column_of


def read_json(data: bytes, name: str) -> pl.DataFrame:
    if data[:100].lstrip().startswith(b"["):
        return frame_of_records(_parse(data, name, 0))
    try:
        cells = pl.read_ndjson(data, infer_schema_length=None)
        check_width(cells.width)
        if not any(dtype.is_nested() for dtype in cells.dtypes):
            return cells
    except pl.exceptions.PolarsError:  # A faulty line, or a field that changes its type.
        pass
    lines = enumerate(data.splitlines())
    return frame_of_records([_parse(line, name, above) for above, line in lines if line.strip()])


def frame_of_records(records: Sequence[Any]) -> pl.DataFrame:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"Record {number:,} is not an object of names and values.")
    rows = [dict(_flattened(record, "")) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    check_width(len(names))
    return pl.DataFrame({name: column_of([row.get(name) for row in rows]) for name in names})


def _parse(text: bytes, name: str, lines_above: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = lines_above + getattr(error, "lineno", 1)
        raise InputError(
            f"Line {line:,} of {name} is not valid JSON: {getattr(error, 'msg', error)}. "
            "The file must hold one object a line, or one array of objects."
        ) from error


def _flattened(record: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
