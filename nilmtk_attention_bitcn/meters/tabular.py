"""From CSV or Parquet to a `House`. A doubt is an error that names its option."""

from pathlib import Path

import duckdb
import pandas as pd
import pyarrow.parquet

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data.channels import Channel
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import kwh
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names, numbers, zones
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.layout import Field, find_fields, load
from nilmtk_attention_bitcn.meters.plausibility import check_is_watts
from nilmtk_attention_bitcn.meters.roles import Chooser, Roles, find_roles
from nilmtk_attention_bitcn.meters.sheet import Sheet, connect, is_parquet, open_sheet
from nilmtk_attention_bitcn.meters.times import Clock, find_clock
from nilmtk_attention_bitcn.meters.units import as_power

_LOGS_OF_CHANGES = (["last", "changed"], ["last", "updated"])


def read_tabular(path: Path | pyarrow.Table, hints: Hints, choose: Chooser) -> House:
    try:
        with connect() as connection:
            sheet = open_sheet(connection, path, hints.encoding)
            return _read(sheet, find_clock(sheet, hints), _stored_zone(path), hints, choose)
    except (duckdb.Error, OSError) as error:
        if "nvalid unicode" in str(error):
            raise InputError(
                "It is not UTF-8 text. Save it as that, "
                "or give `encoding='latin-1'` or `encoding='utf-16'`."
            ) from error
        cause = str(error).splitlines()[0]
        if "quoted new lines" in cause:
            cause = "A cell has a line break in it, or a quotation mark is never closed."
        kind = "CSV" if isinstance(path, Path) and not is_parquet(path) else "Parquet"
        raise InputError(f"It cannot be read as {kind}. {cause}") from error


def _read(
    sheet: Sheet, clock: Clock, stored_zone: zones.Zone | None, hints: Hints, choose: Chooser
) -> House:
    fields = find_fields(sheet, clock)
    roles = find_roles(fields, hints, choose)
    loaded = load(sheet, clock, roles.fields, hints.decimal or _decimal(sheet, fields))
    zone = zones.zone_named(hints.timezone) if hints.timezone else stored_zone or _zone(clock)
    unplaced = _place_in_time(loaded, clock, zone, roles.mains[0])
    readings = _as_readings(loaded, roles, clock, hints)

    if not (legs := {name: readings[name] for name in roles.mains if name in readings}):
        raise InputError(f"There are no readings in {' or '.join(map(repr, roles.mains))}.")
    if unitless := [name for name in legs if not roles.fields[name].unit]:
        largest = max((legs[name].watts for name in unitless), key=pd.Series.max)
        check_is_watts(largest, repr(unitless[0]))

    empty = [f"{name} is empty" for name in roles.mains if name not in legs]
    kinds = dict.fromkeys(each.kind for each in legs.values())
    facts = {
        "mains": "; ".join([" + ".join(legs), *empty]),
        "unit": " and ".join(kinds) + (" (the file names no unit)" if unitless else ""),
        "time": ", ".join(filter(None, [" + ".join(clock.columns), clock.spelling])),
        "time zone": str(zone or "not stated, so times are as written"),
    }
    if unplaced:
        facts["left out"] = f"{unplaced} rows of an hour that came twice, in no order"
    appliances: dict[Name, Channel] = {
        name: readings[n] for name, n in roles.appliances.items() if n in readings
    }
    exports = [readings[name] for name in roles.exports if name in readings]
    return House([*legs.values()], appliances, facts, sum(map(_kwh, exports)), exports=exports)


def _decimal(sheet: Sheet, fields: dict[str, Field]) -> str:
    """Columns that are not wanted may be the ones that show it."""
    columns = dict.fromkeys(each.column for each in fields.values())
    texts = [sheet.cells(name) for name in columns if sheet.type_of(name) == "VARCHAR"]
    return numbers.find_decimal(pd.concat(texts)) if texts else "point"


def _as_readings(
    loaded: dict[str, pd.Series], roles: Roles, clock: Clock, hints: Hints
) -> dict[str, Channel]:
    """Of the fields that are not empty."""
    is_log = names.words(clock.columns[0])[:2] in _LOGS_OF_CHANGES
    is_log = is_log if hints.changes_only is None else hints.changes_only
    end = max(each.index.max() for each in loaded.values()) if is_log else None
    return {
        name: as_power(
            each,
            roles.fields[name].unit or "W",
            energy=hints.energy,
            held_until=end,
            is_mains=name in roles.mains,
        )
        for name, each in loaded.items()
        if each.count()
    }


def _kwh(channel: Channel) -> float:
    period = channel.period or 60
    return kwh(float(House([channel]).table(period)["mains"].abs().sum()), period)


def _stored_zone(path: Path | pyarrow.Table) -> zones.Zone | None:
    """Parquet has instants, and beside them the zone that pandas showed them in."""
    if isinstance(path, Path):
        types = pyarrow.parquet.read_schema(path).types if is_parquet(path) else []
    else:
        types = path.schema.types
    return next(
        (pd.Timestamp(0, tz=each.tz).tz for each in types if getattr(each, "tz", None)), None
    )


def _zone(clock: Clock) -> zones.Zone | None:
    return zones.zone_in(" ".join(clock.columns)) or clock.zone


def _place_in_time(
    loaded: dict[str, pd.Series], clock: Clock, zone: zones.Zone | None, mains: str
) -> int:
    """Put each field's times in the zone, and count the mains' rows that could not be."""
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
