"""Sizes past which a table is refused at once, before it can exhaust the memory."""

from keenmeans.errors import InputError

MOST_COLUMNS = 20_000
MOST_UNPACKED_BYTES = 2 * 2**30


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "It should have one row a customer or order."
        )


def check_unpacked(name: str, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than {MOST_UNPACKED_BYTES / 2**30:g} GiB, which is the "
            "limit. Pass the table as plain CSV or as Parquet, which have none."
        )
