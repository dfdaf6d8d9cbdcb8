"""One house of a NILMTK data set as a meter file, and estimates as a data set."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import tables
from nilm_metadata import get_appliance_types
from nilmtk import DataSet

from nilmtk_attention_bitcn.meters import names, zones
from nilmtk_attention_bitcn.meters.hints import Hints, unit_named
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.meters.readings import Readings, as_power
from nilmtk_attention_bitcn.meters.roles import Chooser
from nilmtk_attention_bitcn.plugin.hdf5 import write_hdf5
from nilmtk_attention_bitcn.plugin.quiet import quietly


def read_hdf5(path: Path, hints: Hints, choose: Chooser) -> Meter:
    if not tables.is_hdf5_file(path):
        raise ValueError("It is not an HDF5 file.")
    with quietly():
        try:
            dataset = DataSet(str(path))
        except (AttributeError, KeyError) as error:
            raise ValueError("It is HDF5, but not a data set of NILMTK's.") from error
        with closing(dataset.store):
            return _read(dataset, hints, choose)


def write_estimates(path: Path, table: pd.DataFrame) -> None:
    """As house 1. An appliance that NILMTK has no type for is `unknown`, with its name kept."""
    if table.index.tz is None:
        raise ValueError("NILMTK's HDF5 needs a time zone. Name one, as in --timezone UTC.")
    types = get_appliance_types()
    kinds = {
        name: name.lower() if name.lower() in types else "unknown" for name in table.columns[1:]
    }
    counts = pd.Series(kinds).groupby(kinds).cumcount() + 1
    typed = {name: (kind, int(counts[name])) for name, kind in kinds.items()}
    columns = pd.Index(["mains", *typed.values()], tupleize_cols=False)
    zone = str(table.index.tz) if "/" in str(table.index.tz) else "UTC"
    with quietly():
        write_hdf5(
            path,
            {1: table.set_axis(columns, axis="columns")},
            name="estimates",
            timezone=zone,
            original_names={pair: name for name, pair in typed.items()},
        )


def _read(dataset: DataSet, hints: Hints, choose: Chooser) -> Meter:
    houses = sorted(dataset.buildings)
    house = houses[0] if hints.house is None and len(houses) == 1 else hints.house
    if house not in houses:
        raise ValueError(f"It has houses {houses}. Name one of them with --house.")
    elec = dataset.buildings[house].elec
    sites = {
        f"meter {each.instance()}": [each] for each in elec.all_meters() if each.is_site_meter()
    }
    submeters = {_name(each): _parts(each) for each in elec.submeters().meters if each.appliances}
    meters = sites | submeters
    mains = [names.find(name, list(meters)) for name in hints.mains_names]
    mains = mains or [f"meter {each.instance()}" for each in _parts(elec.mains())]
    if not mains:
        raise ValueError(
            f"House {house} has no site meter. Name one of {list(meters)} with --mains."
        )
    given = dict.fromkeys(meters, hints.unit) if isinstance(hints.unit, str) else hints.unit or {}
    units = dict.fromkeys(meters, "W")
    units |= {names.find(name, list(meters)): unit_named(unit) for name, unit in given.items()}
    zone = zones.zone_named(hints.timezone or dataset.metadata.get("timezone") or "UTC")

    def readings(name: str) -> Readings:
        loaded = {str(each.identifier): each.power_series_all_data() for each in meters[name]}
        if any(watts is None for watts in loaded.values()):
            raise ValueError(f"{name!r} of house {house} has no readings of power.")
        legs = {
            key: as_power(watts.tz_convert(zone), units[name], energy=hints.energy)
            for key, watts in loaded.items()
        }
        first, together = next(iter(legs.values())), Meter(legs)
        if len(legs) == 1:
            return first
        return replace(first, watts=together.table(together.period)["mains"])

    appliances = choose([name for name in submeters if name not in mains])
    unit = " and ".join(dict.fromkeys(units[name] for name in mains))
    return Meter(
        {name: readings(name) for name in mains},
        {name: readings(column) for name, column in appliances.items()},
        {"mains": f"{' + '.join(mains)} of house {house}", "unit": unit, "time zone": str(zone)},
    )


def _parts(meter: Any) -> list[Any]:
    """A 240 V load, and often the mains, is a group of one meter a leg."""
    return [] if meter is None else getattr(meter, "meters", [meter])


def _name(meter: Any) -> str:
    appliance = meter.appliances[0]
    kind, instance = appliance.identifier
    if kind == "unknown" and "original_name" in appliance.metadata:
        return str(appliance.metadata["original_name"])
    return kind if instance == 1 else f"{kind} {instance}"
