"""From a file's bytes to UTF-8."""

import codecs
import gzip
import io
import re
import zlib

from keenmeans.errors import InputError
from keenmeans.tables import limits

_BLOCK = 2**16
# Windows' £ before a figure and € after one. chardet would take them for Polish or Thai letters.
_CURRENCY_SIGN = re.compile(rb"(?<![\x80-\xff])\xa3(?=[-(0-9])|(?<=[0-9]) ?\x80")


def gunzip(packed: bytes, name: str) -> bytes:
    unpacked = io.BytesIO()
    # The size in the trailer refuses most such files at once. A file that was cut short has
    # chance bytes there, which often give a ratio that no compression reaches.
    if (stated := int.from_bytes(packed[-4:], "little")) < 1_032 * len(packed):
        limits.check_unpacked(f"{name} is cut short, or", stated)
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            while block := file.read(256 * _BLOCK):
                unpacked.write(block)
                limits.check_unpacked(name, unpacked.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is damaged or cut short: {error}.") from error
    return unpacked.getvalue()


def as_utf8(
    data: bytes, encoding: str | None, name: str, lines_before: int = 0
) -> tuple[bytes, tuple[str, ...]]:
    """The text in UTF-8 with no byte-order mark, and a note if it came in another encoding."""
    found = codecs.lookup(encoding or detect_encoding(data, name)).name
    if found == "ascii" and not encoding:
        return data, ()
    try:
        if found in ("utf-8", "utf-8-sig"):
            _check_utf8(data)
            return data.removeprefix(codecs.BOM_UTF8), ()
        text = data.decode(found).removeprefix("\ufeff")
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(found, "ignore")
        line = lines_before + before.count("\n") + 1
        raise InputError(
            f"Line {line:,} of {name} is not {found} text. "
            "Name the encoding with --encoding, such as cp1252 or utf-16."
        ) from error
    return text.encode(errors="replace"), () if encoding else notes_on_guessing(found)


def notes_on_guessing(encoding: str) -> tuple[str, ...]:
    found = codecs.lookup(encoding).name
    note = f"Read the text as {found}. If letters look wrong, name the encoding with --encoding."
    return () if found in ("ascii", "utf-8", "utf-8-sig") else (note,)


def _check_utf8(data: bytes) -> None:
    """A block at a time, since a large file as text takes up to four times its size."""
    view, start = memoryview(data), 0
    while start < len(data):
        is_last = start + _BLOCK >= len(data)
        try:
            start += codecs.utf_8_decode(view[start : start + _BLOCK], "strict", is_last)[1]
        except UnicodeDecodeError as error:
            error.start += start
            raise


def detect_encoding(data: bytes, name: str) -> str:
    import chardet

    # Only bytes outside ASCII tell encodings apart, and the first may come late.
    blocks = (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
    sample = next((block for block in blocks if not block.isascii()), data[:_BLOCK])
    result = chardet.detect(
        _CURRENCY_SIGN.sub(b"", sample) if b"\0" not in sample else sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=not sample.isascii(),
        compat_names=False,
    )
    if result["encoding"] is None:
        raise InputError(
            f"{name} is not a table that can be read. Pass CSV (which may be gzipped), "
            "a workbook, Parquet or JSON Lines. If it is text, name its --encoding."
        )
    return result["encoding"]
