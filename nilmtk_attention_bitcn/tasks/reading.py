"""Meter files of every format."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.meters.reader import read_file
from nilmtk_attention_bitcn.meters.roles import Chooser

HDF5 = (".h5", ".hdf5", ".hdf")
RESERVED = ("time", "mains")

Appliances = Sequence[str] | Mapping[str, str]
"""Columns, or for each appliance's name its column."""


def read_meter(
    path: str | PathLike[str],
    *,
    appliances: Appliances | None = None,
    period: float | None = None,
    **hints: Any,
) -> pd.DataFrame:
    """A file as watts at a regular period: `mains`, and these appliances or all that it has.

    Gaps are NaN. The hints are the command's options, such as `mains`, `unit` and `timezone`.
    """
    meter = open_meter(Path(path), Hints(**hints), choosing(appliances))
    return meter.table(period or meter.period)


def open_meter(path: Path, hints: Hints, choose: Chooser) -> Meter:
    path = path.expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".zip", ".json"):
            raise ValueError("Save it as CSV or Parquet first.")
        if path.suffix.lower() in HDF5:
            from nilmtk_attention_bitcn.plugin.meters import read_hdf5

            meter = read_hdf5(path, hints, choose)
        else:
            meter = read_file(path, hints, choose)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error
    return meter.between(hints.start, hints.end)


def choosing(appliances: Appliances | None, known: Sequence[str] = ()) -> Chooser:
    """These appliances, or with None every column: by a known name where it has one."""

    def choose(columns: Collection[str]) -> dict[str, str]:
        if appliances is not None:
            wanted = [appliances] if isinstance(appliances, str) else appliances
            pairs = wanted.items() if isinstance(wanted, Mapping) else ((n, n) for n in wanted)
            chosen = {name: names.find(column, list(columns)) for name, column in pairs}
        else:
            chosen = dict(choosing_known(known)(columns))
            for column in (each for each in columns if each not in chosen.values()):
                name = names.without_unit(column)
                chosen[column if name in {*chosen, *columns, *RESERVED} else name] = column
        if taken := [name for name in chosen if name in RESERVED]:
            raise ValueError(
                f"An appliance cannot be called {taken[0]!r}. Use --appliance NAME=COLUMN."
            )
        return chosen

    return choose


def choosing_known(known: Sequence[str]) -> Chooser:
    """Those of a model's appliances that a column is named after."""
    return lambda columns: {
        name: names.find(name, list(columns))
        for name in known
        if names.matches(name, list(columns))
    }
