"""A table of estimates as CSV, Parquet or NILMTK HDF5."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet

from nilmtk_attention_bitcn.tasks.reading import HDF5

FORMATS = (".csv", ".parquet", *HDF5)
PAGES = (".html", ".htm")


def check_destination(path: Path, suffixes: Sequence[str], inputs: Sequence[Path]) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"The name {path} must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder.")
    if any(path.exists() and each.exists() and path.samefile(each) for each in inputs):
        raise ValueError(f"{path} is the input, which is never overwritten. Choose another name.")


def write_table(table: pd.DataFrame, path: Path, suffix: str) -> None:
    if suffix.lower() in HDF5:
        from nilmtk_attention_bitcn.plugin.meters import write_estimates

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


def as_cell(name: str) -> str:
    """A spreadsheet would run a name that begins like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
