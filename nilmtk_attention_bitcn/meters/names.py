"""What the names of columns say: units, and which is the mains."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import pairwise
from operator import and_

from nilmtk_attention_bitcn.errors import InputError, suggestion

OTHER = "other"
"""The unit of what is neither power nor energy."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNITS = {
    word: unit
    for unit, spellings in {
        "kWh": "kwh kwhs kwatthours",
        "Wh": "wh watthours",
        "kW": "kw kwatt kwatts kilowatt kilowatts kva",
        "W": "w watt watts va",
    }.items()
    for word in spellings.split()
}
_OTHER_QUANTITIES = _set(
    "volt volts voltage amp amps ampere frequency hz factor pf reactive var kvar kvarh temperature "
    "humidity cost price gas m3 mwh mw rssi issues"
)
_OTHER_IN_BRACKETS = r"[(\[]\s*(v|a|ma|%|°?[cf]|m³|[$£€]|eur|gbp|usd|j|kj)\s*[)\]]|_(v|%)$"

_MAINS = _set("mains aggregate")
_WHOLE_HOUSE = _set(
    "main total house household home whole site building grid net import imported consumption "
    "consumed use usage demand delivered"
)
_PLAIN = _set(
    "sensor meter smart p1 power energy active real apparent electricity electric electrical value "
    "state reading load instantaneous current average avg mean global from of phase leg tariff"
)
_PART = r"[abc]|[ltpe]?\d|peak|offpeak|day|night|low|high|normal"
_HOUSES = _set("house home household building site flat")
_PHASE = r"[abc]|[lp]\d"
_EXPORT = _set("export exported exports returned injection injected feedin")
_GENERATION = _set("solar pv generation generated production produced inverter photovoltaic")
_GRID = _set("grid net import imported delivered")
_OWN_USE = _set("house household home consumption consumed use usage load")


def words(name: str) -> list[str]:
    """In lower case, with camelCase taken apart. Units such as kWh stay whole."""
    name = re.sub(r"(?i)\b(kilo|k)?(watt)[ -]?hours?", lambda m: "kwh" if m[1] else "wh", name)
    name = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z]{3})(?=\d)", " ", name)
    name = re.sub(r"(?i)(?<![a-z])(k|kilo)[ _-](?=w(h|att|atts)?(?![a-z]))", r"\1", name)
    return re.findall(r"[^\W_]+", name.casefold())


def unit_in(name: str) -> str | None:
    named = words(name)
    unit = next((_UNITS[word] for word in reversed(named) if word in _UNITS), None)
    bracketed = re.search(_OTHER_IN_BRACKETS, name.casefold())
    is_phase = unit and bracketed and bracketed[1] in ("a", "c")  # As in "energy Wh (A)".
    if _OTHER_QUANTITIES.intersection(named) or (bracketed and not is_phase):
        return OTHER
    return unit or (OTHER if "current" in named and "power" not in named else None)


def is_unit(text: str) -> bool:
    return "".join(words(text)) in _UNITS


def is_generation(name: str) -> bool:
    return bool(_GENERATION.intersection(words(name))) and not is_export(name)


def is_phase(name: str) -> bool:
    return any(re.fullmatch(_PHASE, word) for word in words(name))


def is_grid(name: str) -> bool:
    return bool(_GRID.intersection(words(name)))


def is_own_use(name: str) -> bool:
    return bool(_OWN_USE.intersection(words(name))) and not is_grid(name)


def is_energy(name: str, unit: str | None) -> bool:
    return unit in ("Wh", "kWh") or (unit is None and "energy" in words(name))


def is_export(name: str) -> bool:
    return bool(_EXPORT.intersection(words(name)))


def without_unit(name: str) -> str:
    bare = re.sub(r"[\s_]*(\([^)]*\)|\[[^]]*]|[\s_]([kK] )?[a-zA-Z]+)\s*$", "", name).strip()
    return bare if bare and unit_in(name) and not unit_in(bare) else name


def matches(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that are this one or, failing that, that have its words in them."""
    squashed = "".join(words(wanted))

    def has_words(name: str) -> bool:
        parts = words(name)
        spans = ((first, last) for last in range(len(parts) + 1) for first in range(last))
        return any("".join(parts[first:last]) == squashed for first, last in spans)

    return (
        [name for name in names if name == wanted]
        or [name for name in names if "".join(words(without_unit(name))) == squashed]
        or [name for name in names if has_words(name)]
    )


def find(wanted: str, names: Sequence[str]) -> str:
    found = matches(wanted, names)
    if not found:
        raise InputError(f"There is no column {wanted!r}. {suggestion(wanted, names)}")
    if len(found) > 1:
        raise InputError(f"{wanted!r} could be any of {found}. Give the whole name.")
    return found[0]


def find_mains(units: dict[str, str | None]) -> list[str]:
    """The one column, or the one set of phases or tariffs, whose name says that it is the mains."""
    names = [name for name, unit in units.items() if unit != OTHER and not is_export(name)]
    names = [name for name in names if not is_generation(name)] or names
    if len(names) == 1:
        return names
    shared = frozenset.intersection(*(frozenset(words(name)) for name in names or [""]))
    shared_parts = reduce(and_, (Counter(_parts(name)) for name in names or [""]))
    families: dict[tuple[tuple[int, ...], tuple[str, ...]], list[str]] = {}
    for name in names:
        named = [word for word in words(name) if word not in _UNITS]
        stem = tuple(word for word in named if not re.fullmatch(_PART, word))
        # "house 1" and "power 2" may be anything, but "mains 1" is a leg.
        is_numbered = any(map(str.isdigit, Counter(_parts(name)) - shared_parts)) or any(
            map(str.isdigit, {*stem} - shared)
        )
        is_numbered &= not {"phase", "leg", "tariff"} & {*named}
        is_plain = {*stem} <= _WHOLE_HOUSE | _PLAIN | shared and not is_numbered
        if _MAINS.intersection(stem) or (is_plain and {*stem} & (_WHOLE_HOUSE | _PLAIN)):
            rank = _rank(name, units[name], Counter(_parts(name)) - shared_parts)
            families.setdefault((rank, stem), []).append(name)
    named_whole = [key for key in families if {*key[1]} & (_MAINS | _WHOLE_HOUSE)]
    best = min((rank for rank, _ in families), default=None)
    chosen = [key for key in families if key[0] == best]
    chosen = [key for key in chosen if key in named_whole] or chosen
    legs = families[chosen[0]] if len(chosen) == 1 else []
    houses = {b for leg in legs for a, b in pairwise(words(leg)) if a in _HOUSES and b.isdigit()}
    if not legs or len(houses) > 1 or len({_parts(name) for name in legs}) < len(legs):
        shown = names or list(units)
        raise InputError(
            f"Cannot tell which of {shown[:40]}{' and more' if shown[40:] else ''} is the power of "
            "the whole house. Name it with `mains=COLUMN`, or name each of its phases."
        )
    return legs


def once_each(units: dict[str, str | None]) -> list[str]:
    """Of columns that measure one thing in several ways, those of the best way."""
    ranks = {name: _rank(name, unit, _parts(name)) for name, unit in units.items()}
    return [name for name in units if ranks[name] == min(ranks.values())]


def _rank(name: str, unit: str | None, parts: Collection[str]) -> tuple[int, ...]:
    """Power comes before energy, active before apparent, and a whole before phases or tariffs."""
    split = 0 if not parts else 1 if any(re.fullmatch(_PHASE, part) for part in parts) else 2
    return is_energy(name, unit), bool({"apparent", "va", "kva"} & {*words(name)}), split


def _parts(name: str) -> tuple[str, ...]:
    """The words that say which phase or tariff it is."""
    return tuple(word for word in words(name) if re.fullmatch(_PART, word))
