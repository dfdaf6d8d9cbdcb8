"""Meter files of every format."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.data.houses import House, Origin
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.faults import without_faults
from nilmtk_attention_bitcn.meters.generation import with_generation_added
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.plausibility import check_submeters
from nilmtk_attention_bitcn.meters.roles import Chooser
from nilmtk_attention_bitcn.meters.sources import Source, sources_in
from nilmtk_attention_bitcn.meters.sun import exported_kwh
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
        path: a meter file, or the several files of one house.
        appliances: the columns to read, or for each appliance's name its column. All by default.
        period: seconds to average over. The file's own by default, and never less.
        hints: what the file leaves in doubt, such as `mains`, `unit` and `timezone`.
    """
    paths = [path] if isinstance(path, str | PathLike) else list(path)
    house = read_house([*map(Path, paths)], Hints(**hints), choosing(appliances))
    if appliances and not house.exports:
        check_submeters(house)
    return Origin.table(Path(paths[0]).name, house, period)


def read_house(source: Any, hints: Hints, choose: Chooser) -> House:
    """From a path, a list of the paths of one house, or an Arrow table.

    Faults of the meters are gaps, and any generation has been added to the mains.
    """
    if not isinstance(source, Path | list | tuple):
        return _finished(read_tabular([Source("", source)], hints, choose), hints)
    given = [source] if isinstance(source, Path) else source
    if not (paths := list(dict.fromkeys(Path(each).expanduser() for each in given))):
        raise InputError("No file is given.")
    if missing := [path for path in paths if not path.is_file()]:
        raise FileNotFoundError(f"There is no file {missing[0]}.")
    try:
        return _finished(_read_files(paths, hints, choose), hints)
    except InputError as error:
        if len(paths) > 1:
            raise
        raise InputError(f"{paths[0].name}: {error}") from error


def _read_files(paths: list[Path], hints: Hints, choose: Chooser) -> House:
    if any(path.suffix.lower() in HDF5 for path in paths):
        from nilmtk_attention_bitcn.meters.hdf5 import read_hdf5

        if len(paths) > 1:
            raise InputError("An HDF5 file holds whole houses, so give it alone.")
        return read_hdf5(paths[0], hints, choose)
    with TemporaryDirectory() as scratch:
        return read_tabular(sources_in(paths, Path(scratch)), hints, choose)


def _finished(house: House, hints: Hints) -> House:
    house = replace(house, start=_moment(hints.start, house), end=_moment(hints.end, house))
    house = without_faults(replace(house, exported_kwh=exported_kwh(house)))
    return with_generation_added(house)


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
