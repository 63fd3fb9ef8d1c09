"""What kind of file it is: chiefly by its first bytes, since exports are often misnamed."""

import re
from typing import Literal

Format = Literal["gzip", "workbook", "parquet", "json", "text"]

ZIP_MARK, PARQUET_MARK = b"PK\x03\x04", b"PAR1"
_GZIP_MARK, _OLD_EXCEL_MARK = b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')


def format_of(start: bytes, name: str) -> Format:
    if start.startswith(_GZIP_MARK):
        return "gzip"
    if start.startswith((ZIP_MARK, _OLD_EXCEL_MARK)):
        return "workbook"
    if start.startswith(PARQUET_MARK) or name.endswith(".parquet"):
        return "parquet"
    is_named_json = name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return "json" if _JSON_START.match(start) or (start and is_named_json) else "text"
