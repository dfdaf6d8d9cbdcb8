"""Meter files of every format."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.data.houses import House, Origin
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.roles import Chooser
from nilmtk_attention_bitcn.meters.tabular import read_tabular

HDF5 = (".h5", ".hdf5", ".hdf")
RESERVED = ("time", "mains")

Appliances = Sequence[str] | Mapping[str, str]
"""Columns, or for each appliance's name its column."""


def read_meter(
    path: PathName | Sequence[PathName],
    *,
    appliances: Appliances | None = None,
    period: float | None = None,
    **hints: Any,
) -> pd.DataFrame:
    """A file as watts at a regular period: `mains`, and a column an appliance. Gaps are NaN.

    While its values are unchanged, a model that is given the table, or rows and columns of it,
    goes back to the file's own readings. It then answers exactly as the command does.

    Args:
        path: CSV, Parquet or NILMTK HDF5.
        appliances: the columns to read, or for each appliance's name its column. All by default.
        period: seconds to average over. The file's own by default, and never less.
        hints: what the file leaves in doubt, such as `mains`, `unit` and `timezone`.
    """
    paths = [
        Path(each)
        for each in (path if isinstance(path, Sequence) and not isinstance(path, str) else [path])
    ]
    house = read_house(paths, Hints(**hints), choosing(appliances))
    return Origin.table(paths[0].name, house, period)


def read_house(source: Any, hints: Hints, choose: Chooser) -> House:
    """From a path, a list of the paths of one house, or an Arrow table."""
    if isinstance(source, list):
        if len(source) != 1:
            raise InputError("Give one file.")
        (source,) = source
    read, name = read_tabular, ""
    if isinstance(source, Path):
        source, name = source.expanduser(), f"{source.name}: "
        if not source.is_file():
            raise FileNotFoundError(f"There is no file {source}.")
        if source.suffix.lower() in (".xls", ".xlsx", ".ods", ".zip", ".json"):
            raise InputError(f"{name}Save it as CSV or Parquet first.")
        if source.suffix.lower() in HDF5:
            from nilmtk_attention_bitcn.meters.hdf5 import read_hdf5 as read
    try:
        house = read(source, hints, choose)
    except InputError as error:
        raise InputError(f"{name}{error}") from error
    return replace(house, start=_moment(hints.start, house), end=_moment(hints.end, house))


def _moment(text: str | None, house: House) -> pd.Timestamp | None:
    """On the file's clock, unless it has an offset."""
    if text is None:
        return None
    if (moment := pd.Timestamp(text)).tz and not house.zone:
        raise InputError(f"The file's times have no zone, so write {text!r} without one.")
    return moment if moment.tz else moment.tz_localize(house.zone, True, "shift_forward")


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
            raise InputError(
                f"An appliance cannot be called {taken[0]!r}. Use `appliances={{NAME: COLUMN}}`."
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
