"""Tables that are already in memory: pandas, Arrow and arrays.

Neither pandas nor PyArrow is a dependency, and a pandas user need not have PyArrow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from keenmeans.errors import InputError
from keenmeans.tables.limits import check_width
from keenmeans.tables.objects import column_of
from keenmeans.tables.table import Table, column_names, renamings, side_by_side


@dataclass(frozen=True, eq=False, kw_only=True)
class PandasTable(Table):
    original: Any

    def _own_place(self, row: int) -> str:
        return f"index {self.original.index[[row]].tolist()[0]}"

    def cells_with(self, added: pl.DataFrame) -> pl.DataFrame:
        """The index goes first, since it often holds the IDs."""
        import pandas as pd

        index = self.original.index
        rows = super().cells_with(added)
        if index.names == [None] and index.equals(pd.RangeIndex(len(index))):
            return rows
        levels = self.original.iloc[:, :0].reset_index(allow_duplicates=True)
        return side_by_side(_pandas_cells(levels), rows)

    def native_with(self, added: pl.DataFrame) -> Any:
        return pandas_with(self.original, added)

    def as_native(self, frame: pl.DataFrame) -> Any:
        import pandas as pd

        return pd.DataFrame({column.name: _to_pandas(column) for column in frame})


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrowTable(Table):
    original: Any

    def native_with(self, added: pl.DataFrame) -> Any:
        renamed = renamings(self.cells.columns, added.columns)
        rows = self.original.rename_columns(renamed)
        for column in added:
            rows = rows.append_column(column.name, column.to_arrow())
        return rows

    def as_native(self, frame: pl.DataFrame) -> Any:
        return frame.to_arrow()


class ArrayTable(Table):
    """Columns that came without names, and are called x0, x1 and so on."""

    def named(self, names: Sequence[str]) -> Table:
        return Table(self.cells.rename(dict(zip(self.cells.columns, names, strict=True))))


def from_pandas(frame: Any) -> PandasTable:
    # The shallow copy keeps the result whole if the user goes on to change the frame.
    original = frame.copy(deep=False)
    return PandasTable(_pandas_cells(original), original=original)


def pandas_with(frame: Any, added: pl.DataFrame) -> Any:
    """The user's frame with more columns. Where names clash, its own column is renamed."""
    import pandas as pd

    renamed = renamings([label for label in frame.columns if isinstance(label, str)], added.columns)
    rows = frame.rename(columns=renamed) if renamed else frame
    padding = ("",) * (rows.columns.nlevels - 1)
    more = {(c.name, *padding) if padding else c.name: _to_pandas(c) for c in added}
    joined = pd.concat([rows, pd.DataFrame(more, rows.index, copy=False)], axis=1)
    joined.attrs, joined.columns.names = rows.attrs, rows.columns.names
    return joined


def from_arrow(table: Any) -> ArrowTable:
    names = column_names(table.column_names)
    return ArrowTable(pl.DataFrame(table.rename_columns(names)), original=table)


def from_array(rows: Any) -> ArrayTable:
    expected = (
        "A table must be a path, a pandas, Polars or Arrow table, or a two-dimensional array "
        "of numbers with one row a customer"
    )
    try:
        array = np.asanyarray(rows)
        if array.dtype.kind in "OUS" or np.ma.is_masked(array):
            array = np.ma.filled(array.astype(np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}; this {type(rows).__name__} is not.") from error
    if array.ndim != 2 or array.dtype.kind not in "biuf":
        raise InputError(f"{expected}; this has shape {array.shape} and type {array.dtype}.")
    check_width(array.shape[1])
    columns = np.asarray(array, dtype=array.dtype.newbyteorder("=")).T
    return ArrayTable(pl.DataFrame({f"x{j}": column.copy() for j, column in enumerate(columns)}))


def _pandas_cells(frame: Any) -> pl.DataFrame:
    # Two levels, as `groupby().agg()` makes them, read best joined: spend_sum.
    names = column_names(
        "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else label
        for label in frame.columns
    )
    columns = (_from_pandas(column) for _, column in frame.items())
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _from_pandas(column: Any) -> pl.Series:
    kind = column.dtype.kind
    if kind in "biuf" and isinstance(column.dtype, np.dtype):
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if kind == "f":
        return pl.Series(column.to_numpy(na_value=np.nan), nan_to_null=True)
    if kind in "biu":
        if not column.hasnans:
            return pl.Series(column.to_numpy())
        values = pl.Series(column.to_numpy(column.dtype.numpy_dtype, na_value=0))
        return values.set(pl.Series(column.isna().to_numpy()), None)
    if kind == "M" and not hasattr(column.dtype, "pyarrow_dtype") and column.dt.tz is None:
        times = pl.Series(column.to_numpy("datetime64[us]"))
        return times.dt.date() if (times.dt.truncate("1d") == times).all() else times
    if kind in "UO" and getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(column)
    cells = column_of(column.to_numpy(object, na_value=None).tolist())
    return cells.cast(pl.String).cast(pl.Categorical) if column.dtype == "category" else cells


def _to_pandas(column: pl.Series) -> Any:
    import pandas as pd

    if isinstance(column.dtype, pl.Enum):
        codes = column.to_physical().cast(pl.Int32)
        codes = codes.fill_null(-1) if codes.has_nulls() else codes
        return pd.Categorical.from_codes(
            codes.to_numpy(), dtype=_categories(*column.dtype.categories)
        )
    return column.to_numpy(writable=True)


@lru_cache(maxsize=8)
def _categories(*names: str) -> Any:
    """pandas takes longer to check a list of categories than to place a customer."""
    import pandas as pd

    return pd.CategoricalDtype(list(names))
