"""NILMTK's HDF5, read so that nothing in the file runs.

The format keeps its metadata as pickles, and PyTables unpickles whatever it finds. h5py never does.
"""

import io
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  It lets h5py read NILMTK's Blosc compression.
import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.channels import Channel
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names, zones
from nilmtk_attention_bitcn.meters.hints import Hints, unit_named
from nilmtk_attention_bitcn.meters.roles import Chooser
from nilmtk_attention_bitcn.meters.units import as_power

POWER_TYPES = ("active", "apparent")


@dataclass(frozen=True)
class StoredMeter:
    table: Any
    device: Mapping[str, Any]

    @property
    def columns(self) -> dict[str, tuple[str, int]]:
        """Where in the table each type of power is."""
        return {
            column[1]: (block, place)
            for block in self.table.dtype.names[1:]
            for place, column in enumerate(_attribute(self.table, f"{block}_kind"))
            if column[0] == "power"
        }

    def watts(self, power_type: str, start: Any = None, end: Any = None) -> pd.Series:
        """By UTC time, from `start` and before `end`."""
        unit = np.datetime_data(_attribute(self.table, "index_kind"))[0].replace("generic", "ns")
        block, place = self.columns[power_type]
        times = pd.to_datetime(self.table["index"], unit=unit, utc=True).as_unit("ns")
        watts = pd.Series(self.table[block][:, place], times, name=("power", power_type))
        watts = watts[watts.index >= start] if start else watts
        return watts[watts.index < end] if end else watts


class DataSet:
    """The metadata of an open file, and its meters."""

    def __init__(self, file: Any) -> None:
        self._file, self.metadata = file, _attribute(file, "metadata")
        groups = [group for name, group in file.items() if name.startswith("building")]
        described = (_attribute(group, "metadata") for group in groups)
        self.houses = dict(sorted((each["instance"], each) for each in described))

    def site_meters(self, house: int, *, disabled: bool = False) -> list[int]:
        """The numbers of those that add up to the mains, and perhaps of the alternatives."""
        meters = self.houses[house]["elec_meters"]
        return [
            number
            for number, each in meters.items()
            if each.get("site_meter") and (disabled or not each.get("disabled"))
        ]

    def appliances(self, house: int) -> list[dict[str, Any]]:
        """The metadata of those that have meters of their own, one for each leg."""
        meters = self.houses[house]["elec_meters"]
        own = {
            n for n, each in meters.items() if not (each.get("site_meter") or each.get("disabled"))
        }
        return [each for each in self.houses[house]["appliances"] if own.issuperset(each["meters"])]

    def meter(self, house: int, number: int) -> StoredMeter:
        described = self.houses[house]["elec_meters"][number]
        table = self._file[described["data_location"]]["table"]
        return StoredMeter(table, self.metadata["meter_devices"][described["device_model"]])


@contextmanager
def open_data_set(path: Path) -> Iterator[DataSet]:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    try:
        with h5py.File(path, locking=False) as file:
            yield DataSet(file)
    except (AttributeError, LookupError, TypeError, pickle.PickleError, OSError) as error:
        raise InputError(
            f"{path} is not NILMTK HDF5, or is damaged. attention-bitcn convert makes that format."
        ) from error


def read_hdf5(path: Path, hints: Hints, choose: Chooser) -> House:
    """One house of a data set."""
    with open_data_set(path) as data:
        house = hints.house or (next(iter(data.houses)) if len(data.houses) == 1 else 0)
        if house not in data.houses:
            raise InputError(f"It has houses {[*data.houses]}. Name one of them with `house=N`.")
        meters = {f"meter {n}": [n] for n in data.site_meters(house, disabled=True)}
        submeters: dict[str, list[int]] = {}
        for each in data.appliances(house):  # A shared meter goes by its first appliance.
            if each["meters"] not in submeters.values():
                submeters[_name(each)] = each["meters"]
        meters |= submeters
        mains = [names.find(name, list(meters)) for name in hints.mains_names]
        if not (mains := mains or [f"meter {number}" for number in data.site_meters(house)]):
            raise InputError(f"It has no site meter. Name one of {[*meters]} with `mains=COLUMN`.")
        given = dict.fromkeys(meters, hints.unit) if isinstance(hints.unit, str) else hints.unit
        units = {names.find(n, [*meters]): unit_named(unit) for n, unit in (given or {}).items()}
        zone = zones.zone_named(hints.timezone or data.metadata.get("timezone") or "UTC")

        def legs(name: str) -> Iterator[Channel]:
            for meter in (data.meter(house, number) for number in meters[name]):
                if not (found := [each for each in POWER_TYPES if each in meter.columns]):
                    raise InputError(f"{name!r} of house {house} has no readings of power.")
                watts = meter.watts(found[0]).tz_convert(zone)
                yield as_power(watts, units.get(name, "W"), energy=hints.energy)

        generation = [names.find(name, list(meters)) for name in hints.generation_names]
        chosen = choose([name for name in submeters if name not in (*mains, *generation)])
        unit = " and ".join(dict.fromkeys(units.get(name, "W") for name in mains))
        return House(
            [leg for name in mains for leg in legs(name)],
            {name: _summed(*legs(column)) for name, column in chosen.items()},
            {"mains": f"{' + '.join(mains)} of house {house}", "unit": unit, "time zone": zone},
            generation=[leg for name in generation for leg in legs(name)],
        )


def _summed(first: Channel, *others: Channel) -> Channel:
    return replace(first, watts=House([first, *others]).table()["mains"]) if others else first


def _name(appliance: Mapping[str, Any]) -> str:
    if appliance["type"] == "unknown" and "original_name" in appliance:
        return str(appliance["original_name"])
    instance = appliance.get("instance", 1)
    return appliance["type"] if instance == 1 else f"{appliance['type']} {instance}"


class _Inert(dict[Any, Any]):
    """Stands in for every class and function that a pickle names."""

    def __init__(self, *_: Any) -> None: ...

    def __call__(self, *_: Any) -> "_Inert":
        return self

    def __setstate__(self, _: Any) -> None: ...


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return type("Inert", (_Inert,), {})


def _attribute(node: Any, name: str) -> Any:
    value = node.attrs[name]
    if isinstance(value, bytes) and value.endswith(b"."):
        return _PlainData(io.BytesIO(value), encoding="latin-1").load()
    return value.decode() if isinstance(value, bytes) else value
