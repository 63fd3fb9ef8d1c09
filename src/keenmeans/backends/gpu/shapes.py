"""Block shapes for the GPU kernels. No result depends on them."""

from triton import next_power_of_2

_ONE_BLOCK = 128  # up to this many columns, a block of rows stays on the chip for all centres


def half_width(n_columns: int) -> int:
    """Columns of the float16 copies: whole 16-byte loads, or for wide rows whole cache lines."""
    return n_columns + -n_columns % (8 if n_columns <= _ONE_BLOCK else 64)


def row_blocks(n_columns: int, cells: int = 2048, most_columns: int = 128) -> dict[str, int]:
    """For kernels that read each value once."""
    columns = min(next_power_of_2(max(n_columns, 2)), most_columns)
    return {"ROWS": max(cells // columns, 1), "COLUMNS": columns}


def filter_blocks(n_columns: int, n_clusters: int) -> dict[str, int]:
    centres = max(next_power_of_2(n_clusters), 16)
    if n_columns <= _ONE_BLOCK:
        columns, centres = max(next_power_of_2(n_columns), 16), min(centres, 128)
        shape = {
            "ROWS": 128,
            "COLUMNS": columns,
            "num_warps": 4 if centres <= 32 else 8,
            "num_stages": 2,
        }
        lanes = 32 if n_clusters > 16 else 1
    else:
        centres, lanes = min(centres, 256), 64
        shape = {"ROWS": 128, "COLUMNS": 64, "num_warps": 8, "num_stages": 3}
    return shape | {"CENTRES": centres, "LANES": min(lanes, centres)}


def decide_blocks(n_columns: int) -> dict[str, int]:
    shape = row_blocks(n_columns, 256, 256)
    return shape | {"ROWS": min(shape["ROWS"], 32), "num_warps": 1}


def move_blocks(n_columns: int) -> dict[str, int]:
    return row_blocks(n_columns, 512, 128)
