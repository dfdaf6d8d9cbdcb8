"""A table of estimates as CSV, Parquet or NILMTK HDF5."""

from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from nilmtk_attention_bitcn.files import as_cell
from nilmtk_attention_bitcn.meters.reader import HDF5

FORMATS = (".csv", ".parquet", *HDF5)


def write_table(table: pd.DataFrame, path: Path, suffix: str) -> None:
    if suffix.lower() in HDF5:
        from nilmtk_attention_bitcn.plugin.hdf5 import write_estimates

        write_estimates(path, table)
    elif suffix.lower() == ".parquet":
        pyarrow.parquet.write_table(as_arrow(table), path)
    else:
        times = table.index
        times = times if (times.asi8 % 10**9).any() else times.as_unit("s")
        rounded = table.round(2).set_axis(times).rename(columns=as_cell)
        pyarrow.csv.write_csv(as_arrow(rounded), path)


def as_arrow(table: pd.DataFrame) -> pyarrow.Table:
    """With the time as a plain first column, and NaN as null."""
    columns = {name: pyarrow.array(watts, from_pandas=True) for name, watts in table.items()}
    return pyarrow.table({"time": pyarrow.array(table.index), **columns})
