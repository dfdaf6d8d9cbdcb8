"""Which of a file's fields are the mains, solar export and appliances, and in what units."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.hints import Hints, unit_named
from nilmtk_attention_bitcn.meters.layout import Field

Chooser = Callable[[Collection[str]], Mapping[str, str]]
"""From the columns that are not the mains, to the column of each appliance that is wanted."""


@dataclass(frozen=True)
class Roles:
    mains: list[str]
    exports: list[str]
    appliances: Mapping[str, str]
    fields: dict[str, Field]
    """Only those that have a role."""


def find_roles(fields: dict[str, Field], hints: Hints, choose: Chooser) -> Roles:
    if isinstance(hints.unit, Mapping):
        units = {names.find(name, list(fields)): unit for name, unit in hints.unit.items()}
        fields = _in_units(fields, units)
    mains = [names.find(name, list(fields)) for name in hints.mains_names]
    if len(set(mains)) < len(mains):
        raise InputError(f"A column is given twice as the mains: {mains}.")
    mains = mains or names.find_mains({name: each.unit for name, each in fields.items()})
    if isinstance(hints.unit, str):
        # To correct the mains' unit says nothing of a column that names another.
        like_mains = {None, *(fields[name].unit for name in mains)} - {names.OTHER}
        alike = [name for name, each in fields.items() if each.unit in like_mains]
        fields = _in_units(fields, dict.fromkeys(alike, hints.unit))

    others = [n for n, each in fields.items() if n not in mains and each.unit != names.OTHER]
    exports = [] if hints.mains_names else list(filter(names.is_export, others))
    appliances = choose([name for name in others if name not in exports])
    for name in (*mains, *appliances.values()):
        _check_unit(name, fields[name].unit)
    used = {name: fields[name] for name in (*mains, *exports, *appliances.values())}
    return Roles(mains, exports, appliances, used)


def _in_units(fields: dict[str, Field], units: Mapping[str, str]) -> dict[str, Field]:
    return fields | {n: replace(fields[n], unit=unit_named(unit)) for n, unit in units.items()}


def _check_unit(name: str, unit: str | None) -> None:
    if unit == names.OTHER:
        raise InputError(
            f"{name!r} is not named like power or energy. If it is, give `unit={{{name!r}: 'W'}}`."
        )
    if unit is None and names.is_energy(name, unit):
        raise InputError(f"{name!r} names no unit. Say which, with `unit='kWh'` or `unit='Wh'`.")
