"""A table of estimates as CSV, Parquet or NILMTK HDF5."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from nilmtk_attention_bitcn.files import as_cell
from nilmtk_attention_bitcn.meters.reader import HDF5

FORMATS = (".csv", ".parquet", *HDF5)
ROWS_AT_ONCE = 100_000


def write_table(table: pd.DataFrame, path: Path, suffix: str) -> None:
    if suffix.lower() in HDF5:
        from nilmtk_attention_bitcn.plugin.hdf5 import write_estimates

        write_estimates(path, table)
    elif suffix.lower() == ".parquet":
        pyarrow.parquet.write_table(as_arrow(table), path)
    else:
        _write_csv(table, path)


def as_arrow(table: pd.DataFrame) -> pyarrow.Table:
    """With the time as a plain first column, and NaN as null."""
    columns = {name: pyarrow.array(watts, from_pandas=True) for name, watts in table.items()}
    return pyarrow.table({"time": pyarrow.array(table.index), **columns})


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """Every core turns rows into text."""
    times = table.index
    times = times if (times.asi8 % 10**9).any() else times.as_unit("s")

    def lines(first: int) -> pyarrow.Buffer:
        rows, text = slice(first, first + ROWS_AT_ONCE), pyarrow.BufferOutputStream()
        part = as_arrow(table[rows].round(2).rename(columns=as_cell))
        options = pyarrow.csv.WriteOptions(include_header=not first, quoting_style="none")
        pyarrow.csv.write_csv(part.set_column(0, "time", _as_text(times[rows])), text, options)
        return text.getvalue()

    with path.open("wb") as file, ThreadPoolExecutor(pyarrow.cpu_count()) as pool:
        file.writelines(pool.map(lines, range(0, max(len(table), 1), ROWS_AT_ONCE)))


def _as_text(times: pd.DatetimeIndex) -> pyarrow.Array:
    """As Arrow spells them. It is slow with a zone, so each offset is spelt only once."""
    local = times.tz_localize(None)
    _, firsts, which = np.unique(local.asi8 - times.asi8, return_index=True, return_inverse=True)
    clock, examples = (pyarrow.array(each).cast("string") for each in (local, times[firsts]))
    offsets = pyarrow.compute.replace_substring_regex(examples, r"^\S+ [\d:.]+", "")
    return pyarrow.compute.binary_join_element_wise(clock, offsets.take(which), "")
