"""From a file and the user's hints to a `Meter`. A doubt is an error that names its option."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet

from nilmtk_attention_bitcn.meters import names, numbers, zones
from nilmtk_attention_bitcn.meters.hints import Hints, unit_named
from nilmtk_attention_bitcn.meters.layout import Channel, find_channels, load
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.meters.plausibility import check_is_watts
from nilmtk_attention_bitcn.meters.readings import as_power
from nilmtk_attention_bitcn.meters.sheet import Sheet, connect, is_parquet, open_sheet
from nilmtk_attention_bitcn.meters.times import Clock, find_clock

Chooser = Callable[[Collection[str]], Mapping[str, str]]
"""From the columns that are not the mains, to the column of each appliance that is wanted."""

_LOGS_OF_CHANGES = (["last", "changed"], ["last", "updated"])


def read_file(path: Path, hints: Hints, choose: Chooser) -> Meter:
    try:
        with connect() as connection:
            sheet = open_sheet(connection, path, hints.encoding)
            return _read(sheet, find_clock(sheet, hints), _stored_zone(path), hints, choose)
    except (duckdb.Error, OSError) as error:
        if "nvalid unicode" in str(error):
            raise ValueError(
                "It is not UTF-8 text. Save it as that, or give --encoding latin-1 or utf-16."
            ) from error
        cause = str(error).splitlines()[0]
        kind = "Parquet" if is_parquet(path) else "CSV"
        raise ValueError(f"It cannot be read as {kind}. {cause}") from error


def _read(
    sheet: Sheet, clock: Clock, stored_zone: zones.Zone | None, hints: Hints, choose: Chooser
) -> Meter:
    channels = _with_units(find_channels(sheet, clock), hints.unit)
    mains = [names.find(name, list(channels)) for name in hints.mains_names]
    if len(set(mains)) < len(mains):
        raise ValueError(f"A column is given twice as the mains: {mains}.")
    found = mains or names.find_mains({name: each.unit for name, each in channels.items()})
    exports = (
        []
        if mains
        else [n for n in channels if names.is_export(n) and channels[n].unit != names.OTHER]
    )
    appliances = choose(
        [
            name
            for name in channels
            if name not in {*found, *exports} and channels[name].unit != names.OTHER
        ]
    )
    wanted = {name: channels[name] for name in (*found, *exports, *appliances.values())}
    for name in (*found, *appliances.values()):
        _check_unit(name, wanted[name].unit)

    columns = dict.fromkeys(each.column for each in channels.values())
    texts = [sheet.cells(name) for name in columns if sheet.type_of(name) == "VARCHAR"]
    decimal = hints.decimal or (numbers.find_decimal(pd.concat(texts)) if texts else "point")
    loaded = load(sheet, clock, wanted, decimal)
    zone = zones.zone_named(hints.timezone) if hints.timezone else stored_zone or _zone(clock)
    unplaced = _place_in_time(loaded, clock, zone, found[0])

    is_log = names.words(clock.columns[0])[:2] in _LOGS_OF_CHANGES
    is_log = is_log if hints.changes_only is None else hints.changes_only
    end = max(each.index.max() for each in loaded.values()) if is_log else None
    readings = {
        name: as_power(
            each,
            wanted[name].unit or "W",
            energy=hints.energy,
            held_until=end,
            is_mains=name in found,
        )
        for name, each in loaded.items()
        if each.count()
    }
    if not (legs := {name: readings[name] for name in found if name in readings}):
        raise ValueError(f"There are no readings in {' or '.join(map(repr, found))}.")
    if unitless := [name for name in legs if not wanted[name].unit]:
        check_is_watts(
            max((legs[name].watts for name in unitless), key=pd.Series.max), repr(unitless[0])
        )

    kinds = dict.fromkeys(each.kind for each in legs.values())
    facts = {
        "mains": " + ".join(legs)
        + "".join(f"; {name} is empty" for name in found if name not in legs),
        "unit": " and ".join(kinds) + ", as it names none" * bool(unitless),
        "time": ", ".join(filter(None, [" + ".join(clock.columns), clock.spelling])),
        "time zone": str(zone or "not stated, so times are as written"),
    }
    if unplaced:
        facts["left out"] = f"{unplaced} rows of an hour that came twice, in no order"
    meter = Meter(
        legs,
        {name: readings[column] for name, column in appliances.items() if column in readings},
        facts,
    )
    exported = [Meter({name: readings[name]}) for name in exports if name in readings]
    kwh = sum(
        each.table(meter.period)["mains"].abs().sum() * meter.period / 3.6e6 for each in exported
    )
    return replace(meter, exported_kwh=kwh)


def _with_units(
    channels: dict[str, Channel], unit: str | Mapping[str, str] | None
) -> dict[str, Channel]:
    """One unit is for every column that is not plainly another quantity."""
    if isinstance(unit, str):
        unit = {name: unit for name, each in channels.items() if each.unit != names.OTHER}
    given = {
        names.find(name, list(channels)): unit_named(each) for name, each in (unit or {}).items()
    }
    return {name: replace(each, unit=given.get(name, each.unit)) for name, each in channels.items()}


def _check_unit(name: str, unit: str | None) -> None:
    if unit == names.OTHER:
        raise ValueError(
            f"{name!r} is not named like power or energy. If it is one, say so: --unit '{name}=W'."
        )
    if unit is None and names.is_energy(name, unit):
        raise ValueError(f"{name!r} names no unit. Say which, with --unit kWh or --unit Wh.")


def _stored_zone(path: Path) -> zones.Zone | None:
    """Parquet has instants, and beside them the zone that pandas showed them in."""
    types = pyarrow.parquet.read_schema(path).types if is_parquet(path) else []
    return next(
        (pd.Timestamp(0, tz=each.tz).tz for each in types if getattr(each, "tz", None)), None
    )


def _zone(clock: Clock) -> zones.Zone | None:
    return zones.zone_in(" ".join(clock.columns)) or clock.zone


def _place_in_time(
    loaded: dict[str, pd.Series], clock: Clock, zone: zones.Zone | None, mains: str
) -> int:
    """Put each channel's times in the zone, and count the mains' rows that could not be."""
    rows = len(loaded[mains])
    written_in = zones.zone_in(" ".join(clock.columns)) or zone
    for name, each in loaded.items():
        if clock.zone:
            each.index = each.index.tz_localize("UTC").tz_convert(zone)
        elif written_in:
            each.index = zones.localized(each.index, written_in).tz_convert(zone)
            loaded[name] = each[each.index.notna()] if each.index.hasnans else each
        elif name == mains:
            zones.check_clocks_never_go_back(each.index)
    return rows - len(loaded[mains])
