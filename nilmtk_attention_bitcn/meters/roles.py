"""Which of a file's fields are the mains, solar power and appliances, and in what units."""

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
    generation: list[str]
    is_generation_guessed: bool
    """From its name alone, so that the readings have yet to show whether the mains is net of it."""
    appliances: Mapping[str, str]
    fields: dict[str, Field]
    """Only those that have a role, the mains first."""


def find_roles(fields: dict[str, Field], hints: Hints, choose: Chooser) -> Roles:
    if isinstance(hints.unit, Mapping):
        units = {names.find(name, list(fields)): unit for name, unit in hints.unit.items()}
        fields = _in_units(fields, units)
    mains, exports, generation = (
        [names.find(name, list(fields)) for name in wanted]
        for wanted in (hints.mains_names, hints.export_names, hints.generation_names)
    )
    if len({*(given := [*mains, *exports, *generation])}) < len(given):
        raise InputError(f"A column is given twice: {given}.")
    if not all(map(names.is_generation, mains)):
        generation += filter(names.is_generation, mains)
        mains = [name for name in mains if name not in generation]
    free = {name: each for name, each in fields.items() if name not in given}
    mains = mains or [
        name for name, each in free.items() if each.role == "mains" and each.unit != names.OTHER
    ]
    mains = mains or names.find_mains({name: each.unit for name, each in free.items()})
    if isinstance(hints.unit, str):
        # To correct the mains' unit says nothing of a column that names another.
        like_mains = {None, *(fields[name].unit for name in mains)} - {names.OTHER}
        alike = [name for name, each in fields.items() if each.unit in like_mains]
        fields = _in_units(fields, dict.fromkeys(alike, hints.unit))

    others = {n: fields[n].unit for n in free if n not in mains and fields[n].unit != names.OTHER}
    # Energy that names no unit is not worth a question, if nobody asked for it.
    usable = {n: unit for n, unit in others.items() if unit or not names.is_energy(n, unit)}
    exporting = {n: usable[n] for n in usable if fields[n].role == "export" or names.is_export(n)}
    if not exports and (generation or not hints.mains_names):
        exports = names.once_each(exporting)
        others = {name: unit for name, unit in others.items() if name not in exporting}
    likely = names.once_each({n: unit for n, unit in usable.items() if names.is_generation(n)})
    is_guessed = not generation and len(likely) == 1
    generation = likely if is_guessed else generation
    appliances = choose(list(others))
    used = {name: fields[name] for name in (*mains, *exports, *generation, *appliances.values())}
    for name, field in used.items():
        _check_unit(name, field.unit)
    return Roles(mains, exports, generation, is_guessed, appliances, used)


def _in_units(fields: dict[str, Field], units: Mapping[str, str]) -> dict[str, Field]:
    return fields | {n: replace(fields[n], unit=unit_named(unit)) for n, unit in units.items()}


def _check_unit(name: str, unit: str | None) -> None:
    if unit == names.OTHER:
        raise InputError(
            f"{name!r} is not named like power or energy. If it is, give `unit={{{name!r}: 'W'}}`."
        )
    if unit is None and names.is_energy(name, unit):
        raise InputError(f"{name!r} names no unit. Say which, with `unit='kWh'` or `unit='Wh'`.")
