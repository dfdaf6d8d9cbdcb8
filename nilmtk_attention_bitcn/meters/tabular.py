"""From tables of readings to a `House`. A doubt is an error that names its option."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data.channels import Channel
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import joining, names
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.legs import as_legs
from nilmtk_attention_bitcn.meters.plausibility import check_is_watts
from nilmtk_attention_bitcn.meters.roles import Chooser, Roles, find_roles
from nilmtk_attention_bitcn.meters.sheet import connect
from nilmtk_attention_bitcn.meters.sources import Source
from nilmtk_attention_bitcn.meters.sun import EXPORTING
from nilmtk_attention_bitcn.meters.tables import Table
from nilmtk_attention_bitcn.meters.units import IDLE_PHASE, as_power, is_counter

MOST_LISTED = 8


def read_tabular(sources: Sequence[Source], hints: Hints, choose: Chooser) -> House:
    with connect() as connection:
        tables = joining.open_tables(connection, sources, hints)
        roles = find_roles(joining.fields_of(tables), hints, choose)
        loaded, untimed = joining.load(tables, roles.fields)
    channels = _as_channels(loaded, roles, tables)

    def of(wanted: Iterable[str]) -> dict[str, Channel]:
        return {name: channels[name] for name in wanted if name in channels}

    if not (legs := of(roles.mains)):
        raise InputError(f"There are no readings in {' or '.join(map(repr, roles.mains))}.")
    if roles.generation and not roles.is_generation_guessed and not of(roles.generation):
        raise InputError(f"There are no readings in {roles.generation[0]!r}.")
    if unitless := [name for name in legs if not roles.fields[name].unit]:
        largest = max((legs[name].watts for name in unitless), key=lambda w: max(w.max(), -w.min()))
        check_is_watts(largest, repr(unitless[0]))
    if roles.is_generation_guessed:
        roles = _with_generation_settled(roles, legs, of(roles.exports), hints)
    appliances: dict[Name, Channel] = {
        name: channels[column] for name, column in roles.appliances.items() if column in channels
    }
    facts = _facts(sources, tables, roles, channels)
    if untimed:
        facts["left out"] = (
            f"rows with no time or label, or in an hour that came twice: {untimed:,}"
        )
    return House(
        as_legs(legs),
        appliances,
        facts,
        exports=as_legs(of(roles.exports)),
        generation=[*of(roles.generation).values()],
    )


def _as_channels(
    loaded: dict[str, pd.Series], roles: Roles, tables: Sequence[Table]
) -> dict[str, Channel]:
    """Of the fields that are not empty."""
    loaded = {name: each for name, each in loaded.items() if each.count()}
    units = {name: roles.fields[name].unit or "W" for name in loaded}
    # A quiet phase, or an inverter by night, is silent for hours. The busiest phase is not.
    busiest = max(roles.mains, key=lambda name: len(loaded.get(name, ())))
    most_held = dict.fromkeys(roles.mains, IDLE_PHASE) | {busiest: -math.inf}
    has_counter = any(is_counter(loaded[name]) for name in loaded if units[name].endswith("h"))
    channels, end = {}, None
    for name, numbers in loaded.items():
        table = next(each for each in tables if name in each.fields)
        is_log = table.hints.changes_only
        is_log = table.clock.logs_changes if is_log is None else is_log
        end = end or (max(each.index.max() for each in loaded.values()) if is_log else None)
        is_idle = has_counter and numbers.min() == numbers.max()
        channel = as_power(
            numbers,
            units[name],
            energy=table.hints.energy or ("counter" if is_idle else None),
            held_until=end if is_log else None,
            most_held=most_held.get(name, math.inf),
            marks_ends=table.clock.marks_ends,
        )
        is_quiet = is_log and name != busiest and not units[name].endswith("h")
        channels[name] = replace(channel, period=None, periods=()) if is_quiet else channel
    return channels


def _with_generation_settled(
    roles: Roles, legs: Mapping[str, Channel], exports: Mapping[str, Channel], hints: Hints
) -> Roles:
    """A column that is named like solar power is added only to a mains that is net of it."""
    (name,) = roles.generation
    is_signed = any((leg.watts < EXPORTING).mean() > 0.005 for leg in legs.values())
    is_own_use = any(map(names.is_own_use, legs))
    is_grid = any(map(names.is_grid, legs)) or (exports and not is_own_use)
    if is_signed or (is_grid and not hints.mains_names):
        appliances = {each: column for each, column in roles.appliances.items() if column != name}
        return replace(roles, appliances=appliances)
    if hints.mains_names or (is_own_use and not exports):
        return replace(roles, generation=[])
    raise InputError(
        f"{name!r} is named like solar power. If the mains is what comes from the grid, give "
        f"`generation={name!r}`. If it is what the house uses, name it: "
        + " ".join(f"`mains={leg!r}`" for leg in legs)
        + "."
    )


def _facts(
    sources: Sequence[Source], tables: Sequence[Table], roles: Roles, read: Mapping[str, Channel]
) -> dict[str, str]:
    legs = [name for name in roles.mains if name in read]
    empty = [f"{name} is empty" for name in roles.mains if name not in legs]
    kinds = dict.fromkeys(read[name].kind for name in legs)
    has_units = all(roles.fields[name].unit for name in legs)
    used = {*roles.mains, *roles.exports, *roles.generation, *roles.appliances.values()}
    used_files = [table.source.name for table in tables if used & {*table.fields}]
    unused = [name for name in joining.fields_of(tables) if name not in used]
    unused += [each.name for each in sources if each.name not in used_files]
    clock = tables[0].clock
    facts = {
        "files": _listed(used_files) if len(sources) > 1 else "",
        "layout": _listed([table.layout for table in tables if table.layout]),
        "mains": "; ".join([" + ".join(legs), *empty]),
        "export": " + ".join(roles.exports),
        "generation": " + ".join(roles.generation),
        "unit": " and ".join(kinds) + ("" if has_units else " (the file names no unit)"),
        "time": ", ".join(filter(None, [" + ".join(clock.columns), clock.spelling])),
        "time zone": str(tables[0].zone or "not stated, so times are as written"),
        "not used": _listed(unused),
    }
    return {subject: fact for subject, fact in facts.items() if fact}


def _listed(items: Sequence[str]) -> str:
    items = list(dict.fromkeys(items))
    more = f" and {len(items) - MOST_LISTED:,} more" if len(items) > MOST_LISTED else ""
    return ", ".join(items[:MOST_LISTED]) + more
