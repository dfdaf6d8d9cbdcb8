"""From a file and the user's hints to a `Meter`. A doubt is an error that names its option."""

from dataclasses import replace
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet

from nilmtk_attention_bitcn.meters import names, numbers, zones
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.layout import Channel, find_channels, load
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.meters.plausibility import check_is_watts
from nilmtk_attention_bitcn.meters.readings import Readings, as_power
from nilmtk_attention_bitcn.meters.roles import Chooser, Roles, find_roles
from nilmtk_attention_bitcn.meters.sheet import Sheet, connect, is_parquet, open_sheet
from nilmtk_attention_bitcn.meters.times import Clock, find_clock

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
        if "quoted new lines" in cause:
            cause = "A cell has a line break in it, or a quotation mark is never closed."
        kind = "Parquet" if is_parquet(path) else "CSV"
        raise ValueError(f"It cannot be read as {kind}. {cause}") from error


def _read(
    sheet: Sheet, clock: Clock, stored_zone: zones.Zone | None, hints: Hints, choose: Chooser
) -> Meter:
    channels = find_channels(sheet, clock)
    roles = find_roles(channels, hints, choose)
    loaded = load(sheet, clock, roles.channels, hints.decimal or _decimal(sheet, channels))
    zone = zones.zone_named(hints.timezone) if hints.timezone else stored_zone or _zone(clock)
    unplaced = _place_in_time(loaded, clock, zone, roles.mains[0])
    readings = _as_readings(loaded, roles, clock, hints)

    if not (legs := {name: readings[name] for name in roles.mains if name in readings}):
        raise ValueError(f"There are no readings in {' or '.join(map(repr, roles.mains))}.")
    if unitless := [name for name in legs if not roles.channels[name].unit]:
        largest = max((legs[name].watts for name in unitless), key=pd.Series.max)
        check_is_watts(largest, repr(unitless[0]))

    empty = [f"{name} is empty" for name in roles.mains if name not in legs]
    kinds = dict.fromkeys(each.kind for each in legs.values())
    facts = {
        "mains": "; ".join([" + ".join(legs), *empty]),
        "unit": " and ".join(kinds) + " (the file names no unit)" * bool(unitless),
        "time": ", ".join(filter(None, [" + ".join(clock.columns), clock.spelling])),
        "time zone": str(zone or "not stated, so times are as written"),
    }
    if unplaced:
        facts["left out"] = f"{unplaced} rows of an hour that came twice, in no order"
    appliances = {name: readings[n] for name, n in roles.appliances.items() if n in readings}
    meter = Meter(legs, appliances, facts)
    exported = [_kwh(readings[name], meter.period) for name in roles.exports if name in readings]
    return replace(meter, exported_kwh=sum(exported))


def _decimal(sheet: Sheet, channels: dict[str, Channel]) -> str:
    """Columns that are not wanted may be the ones that show it."""
    columns = dict.fromkeys(each.column for each in channels.values())
    texts = [sheet.cells(name) for name in columns if sheet.type_of(name) == "VARCHAR"]
    return numbers.find_decimal(pd.concat(texts)) if texts else "point"


def _as_readings(
    loaded: dict[str, pd.Series], roles: Roles, clock: Clock, hints: Hints
) -> dict[str, Readings]:
    """Of the channels that are not empty."""
    is_log = names.words(clock.columns[0])[:2] in _LOGS_OF_CHANGES
    is_log = is_log if hints.changes_only is None else hints.changes_only
    end = max(each.index.max() for each in loaded.values()) if is_log else None
    return {
        name: as_power(
            each,
            roles.channels[name].unit or "W",
            energy=hints.energy,
            held_until=end,
            is_mains=name in roles.mains,
        )
        for name, each in loaded.items()
        if each.count()
    }


def _kwh(readings: Readings, period: float) -> float:
    return Meter({"mains": readings}).table(period)["mains"].abs().sum() * period / 3.6e6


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
