"""Block shapes for the GPU kernels, measured on an H200. No result depends on them."""

from triton import next_power_of_2

_ONE_BLOCK = 128  # up to this many columns, a block of rows stays on the chip for all centres
_FEW_CENTRES = 16  # so few that a row in doubt is compared with them all, and needs no shortlist
_FEW_CENTRES_CELLS = 2**14  # in a block: each block costs an atomic, so small ones queue

_FEW = {"CENTRES": 16, "LANES": 1, "num_warps": 4, "num_stages": 1}
_NARROW = {"ROWS": 128, "CENTRES": 64, "LANES": 32, "num_warps": 4, "num_stages": 2}
_WIDE = {"ROWS": 128, "CENTRES": 256, "LANES": 64, "num_warps": 8, "num_stages": 3}
_DECIDE_CELLS, _DECIDE_COLUMNS = 128, 1024


def half_width(n_columns: int) -> int:
    """Columns of the float16 copies: whole 16-byte loads, or for wide rows whole cache lines."""
    return n_columns + -n_columns % (8 if n_columns <= _ONE_BLOCK else 64)


def row_blocks(n_columns: int, cells: int = 2048, most_columns: int = 128) -> dict[str, int]:
    """For kernels that read each value once."""
    columns = min(next_power_of_2(max(n_columns, 2)), most_columns)
    return {"ROWS": max(cells // columns, 1), "COLUMNS": columns}


def filter_blocks(n_columns: int, n_clusters: int) -> dict[str, int]:
    columns = max(next_power_of_2(n_columns), 16) if n_columns <= _ONE_BLOCK else 64
    if n_columns <= _ONE_BLOCK and n_clusters <= _FEW_CENTRES:
        return _FEW | {"ROWS": _FEW_CENTRES_CELLS // max(columns, 32), "COLUMNS": columns}
    shape = _NARROW if n_columns <= _ONE_BLOCK else _WIDE
    centres = min(max(next_power_of_2(n_clusters), 16), shape["CENTRES"])
    return shape | {"COLUMNS": columns, "CENTRES": centres, "LANES": min(shape["LANES"], centres)}


def decide_blocks(n_columns: int) -> dict[str, int]:
    shape = row_blocks(n_columns, _DECIDE_CELLS, _DECIDE_COLUMNS)
    return shape | {"ROWS": min(shape["ROWS"], 32), "num_warps": 1}


def move_blocks(n_columns: int) -> dict[str, int]:
    return row_blocks(n_columns, 512, 128)
