"""Downloads of REDD, UK-DALE and REFIT, and folders of house tables, as NILMTK HDF5."""

import re
import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from nilm_metadata import save_yaml_to_datastore
from nilmtk.dataset_converters.redd.convert_redd import _convert
from nilmtk.dataset_converters.ukdale.convert_ukdale import convert_ukdale
from nilmtk.utils import get_datastore, get_module_directory
from tables import HDF5ExtError

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName, check_writable, replacing
from nilmtk_attention_bitcn.meters.hdf5 import open_data_set
from nilmtk_attention_bitcn.plugin import refit
from nilmtk_attention_bitcn.plugin.hdf5 import PowerType, write_hdf5
from nilmtk_attention_bitcn.plugin.quiet import quietly

CONVERTERS = Path(get_module_directory(), "dataset_converters")
SHARED_METADATA = ["dataset.yaml", "meter_devices.yaml"]

Converter = Callable[[Path, Path], None]
"""From a folder with the metadata and the files, to the HDF5 file."""


def convert(
    folder: PathName,
    out: PathName,
    *,
    houses: Collection[int] = (),
    timezone: str | None = None,
    mains_type: PowerType | None = None,
    overwrite: bool = False,
) -> list[int]:
    """Make NILMTK HDF5, and return the numbers of the houses in it.

    Args:
        folder: a download of REDD, UK-DALE or REFIT, or tables named like `house1.parquet`.
        out: the file to write.
        houses: only these.
        timezone: of house tables. A download's metadata has its own.
        mains_type: "apparent" for house tables whose mains is in VA.
        overwrite: whether to replace a file that exists.
    """
    folder, out = Path(folder), Path(out)
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder {folder}.")
    if out.exists() and not (overwrite and out.is_file()):
        raise FileExistsError(f"{out} exists. Choose another name, or give `overwrite=True`.")
    check_writable(out.parent)
    if tables := _numbered(folder, r"house[ _-]?(\d+)\.parquet"):
        chosen = _choose(tables, houses, folder)
        if out.resolve() in {path.resolve() for path in tables.values()}:
            raise InputError(f"{out} is one of the tables to convert.")
        read = {number: _table(path) for number, path in chosen.items()}
        options: dict[str, Any] = {"timezone": timezone, "mains_type": mains_type or "active"}
        write_hdf5(out, read, name=folder.resolve().name, overwrite=True, **options)
        return list(chosen)
    if timezone or mains_type:
        raise InputError("A time zone and a mains type can be set for house tables only.")
    if folder.resolve() in out.resolve().parents:
        raise InputError(f"{out} is inside the download, which is never written to.")
    if files := _numbered(folder, refit.FILE_NAME):
        chosen = _choose(refit.renumbered(files), houses, folder)
        _write(partial(refit.write_refit, chosen), CONVERTERS / "refit/metadata", chosen, [], out)
        return list(chosen)
    inner = folder / "low_freq"
    return _convert_download(inner if inner.is_dir() else folder, out, houses)


def _table(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    table = table.rename(columns=lambda name: str(name).strip().lower())
    table = table.set_index("time") if "time" in table else table
    if not isinstance(table.index, pd.DatetimeIndex):
        raise InputError(f"{path} needs timestamps, as its index or in a column named 'time'.")
    return table.dropna(how="all")


def _convert_download(folder: Path, out: Path, houses: Collection[int]) -> list[int]:
    chosen = _choose(_numbered(folder, r"house_(\d+)"), houses, folder)
    is_ukdale = _is_ukdale(folder, chosen.values())
    metadata = folder / "metadata" if is_ukdale else CONVERTERS / "redd/metadata"
    _require(_descriptions(metadata, chosen))
    files = [
        path / name for number, path in chosen.items() for name in _meter_files(metadata, number)
    ]
    _require(files)
    _write(_ukdale if is_ukdale else _redd, metadata, chosen, files, out)
    return list(chosen)


def _descriptions(metadata: Path, houses: Collection[int]) -> list[Path]:
    return [metadata / name for name in (*SHARED_METADATA, *(f"building{n}.yaml" for n in houses))]


def _write(
    converter: Converter, metadata: Path, houses: Collection[int], files: list[Path], out: Path
) -> None:
    """NILMTK's converters get links to the files, as they write beside them and want them all."""
    with tempfile.TemporaryDirectory() as scratch, replacing(out) as draft:
        staging = Path(scratch)
        (staging / "metadata").mkdir()
        for description in _descriptions(metadata, houses):
            shutil.copyfile(description, staging / "metadata" / description.name)
        for file in files:
            link = staging / file.parent.name.lower() / file.name
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(file.resolve())
        _run(converter, staging, draft, files)
        _check_is_whole(draft, houses)


def _check_is_whole(path: Path, houses: Collection[int]) -> None:
    """PyTables says nothing when a write fails, so every meter is read back."""
    try:
        with open_data_set(path) as data:
            for house in houses:
                for number in data.houses[house]["elec_meters"]:
                    data.meter(house, number).table["index"]
    except InputError as error:
        raise OSError("it came out damaged, as when the disk is full") from error


def _is_ukdale(folder: Path, houses: Collection[Path]) -> bool:
    """UK-DALE calls the first channel "aggregate", and REDD "mains"."""
    labels = [house / "labels.dat" for house in houses]
    return (
        (folder / "metadata").is_dir()
        or any((house / "mains.dat").exists() for house in houses)
        or any(b"aggregate" in path.read_bytes() for path in labels if path.is_file())
    )


def _meter_files(metadata: Path, house: int) -> list[str]:
    devices = yaml.safe_load((metadata / "meter_devices.yaml").read_bytes())
    meters = yaml.safe_load((metadata / f"building{house}.yaml").read_bytes())["elec_meters"]

    def logs_two_powers(meter: dict[str, Any]) -> bool:
        measured = devices[meter["device_model"]]["measurements"]
        return sum(each["physical_quantity"] == "power" for each in measured) > 1

    return [
        "mains.dat" if logs_two_powers(meter) else f"channel_{number}.dat"
        for number, meter in meters.items()
    ]


def _run(converter: Converter, staging: Path, out: Path, files: list[Path]) -> None:
    try:
        with quietly():
            converter(staging, out)
    except (TypeError, ValueError) as error:
        for file in files:  # NILMTK does not say which it was reading.
            try:
                pd.read_csv(file, sep=" ", header=None, dtype="float64")
            except ValueError as cause:
                raise InputError(f"{file} is damaged: {cause}") from error
        raise
    except HDF5ExtError as error:
        raise OSError("HDF5 failed, as it does when the disk is full") from error


def _redd(staging: Path, out: Path) -> None:
    """`convert_redd` but for its metadata, which is always that of six houses."""
    with closing(get_datastore(str(out), "HDF", mode="w")) as store:
        _convert(
            str(staging),
            store,
            lambda _, channel: [("power", "apparent" if channel <= 2 else "active")],
            "US/Eastern",
        )
        save_yaml_to_datastore(str(staging / "metadata"), store)


def _ukdale(staging: Path, out: Path) -> None:
    """`convert_ukdale`, and then the sorting that it leaves out and that windows rely on."""
    convert_ukdale(str(staging), str(out))
    with closing(get_datastore(str(out), "HDF", mode="a")) as store:
        for key in store.store:
            if not store.store.select_column(key, "index").is_monotonic_increasing:
                store.put(key, store[key].sort_index())


def _numbered(folder: Path, pattern: str) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        match = re.fullmatch(pattern, path.name, re.IGNORECASE)
        if match and found.setdefault(int(match[1]), path) != path:
            raise InputError(f"{found[int(match[1])]} and {path} are the same house.")
    return dict(sorted(found.items()))


def _choose(found: dict[int, Path], houses: Collection[int], folder: Path) -> dict[int, Path]:
    if not found:
        raise FileNotFoundError(
            f"{folder} has neither folders such as house_1, as in REDD and UK-DALE, nor files "
            "such as REFIT's CLEAN_House1.csv or house1.parquet."
        )
    if absent := sorted(set(houses) - set(found)):
        raise FileNotFoundError(f"{folder} has houses {list(found)}, and not {absent}.")
    return {number: path for number, path in found.items() if not houses or number in houses}


def _require(files: list[Path]) -> None:
    if missing := [file for file in files if not file.is_file() or not file.stat().st_size]:
        lines = "".join(f"\n- {file}" for file in missing)
        raise FileNotFoundError(f"These files are missing or empty:{lines}")
