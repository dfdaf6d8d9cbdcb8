"""The cleaned release of REFIT. NILMTK's own converter needs all twenty houses."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import pandas as pd
from nilm_metadata import save_yaml_to_datastore
from nilmtk.utils import get_datastore

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.plugin.hdf5 import nilmtk_frame

FILE_NAME = r"(?:clean_)?house_?(\d+)\.csv"
METERS = ["Aggregate", *(f"Appliance{number}" for number in range(1, 10))]
ABSENT_HOUSE = 14


def renumbered(files: Mapping[int, Path]) -> dict[int, Path]:
    """By NILMTK's numbers, which close the gap in REFIT's, so that a protocol fits either file."""
    if ABSENT_HOUSE in files:
        raise InputError(f"REFIT has no house 14, so {files[ABSENT_HOUSE]} has been renamed.")
    return {n - 1 if n > ABSENT_HOUSE else n: path for n, path in files.items()}


def write_refit(files: Mapping[int, Path], staging: Path, out: Path) -> None:
    """`staging` has the metadata of just these houses."""
    with closing(get_datastore(str(out), "HDF", mode="w")) as store:
        for house, path in files.items():
            try:
                table = pd.read_csv(path, usecols=["Unix", *METERS], dtype="float64")
                table.index = pd.to_datetime(table["Unix"].astype("int64"), unit="s", utc=True)
            except ValueError as error:
                raise InputError(f"{path} is damaged, or is not REFIT's: {error}") from error
            for meter, column in enumerate(METERS, start=1):
                if (watts := table[column].dropna()).empty:
                    raise InputError(f"{path} has no readings in {column!r}.")
                frame = nilmtk_frame(watts, "active", "Europe/London")
                store.put(f"/building{house}/elec/meter{meter}", frame)
        save_yaml_to_datastore(str(staging / "metadata"), store)
