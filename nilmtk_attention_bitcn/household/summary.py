"""A breakdown in plain words, for the terminal and for the page."""

import textwrap
from collections.abc import Mapping
from typing import Any, NamedTuple

from nilmtk_attention_bitcn.data.series import kwh
from nilmtk_attention_bitcn.household.breakdown import Breakdown, aligned
from nilmtk_attention_bitcn.household.parts import COARSE, Part
from nilmtk_attention_bitcn.household.shares import ALWAYS_ON, LARGE, LARGE_WATTS, REST

NOT_FOUND = "not found"


class Figure(NamedTuple):
    name: str
    kwh: float
    found: bool
    sureness: str
    """A few words to stand beside the figure."""


def figures(breakdown: Breakdown) -> list[Figure]:
    """One for each share of the mains."""
    totals = breakdown.kwh.sum()
    watts = 1000 * totals[ALWAYS_ON] / breakdown.hours.sum()
    unnamed = {
        ALWAYS_ON: f"{watts:,.0f} W day and night, read from the meter",
        LARGE: f"{LARGE_WATTS / 1000:g} kW or more at a time, read from the meter",
        REST: "what is left",
    }
    words = {name: unnamed.get(name) or _sureness(breakdown, name) for name in totals.index}
    return [
        Figure(name, totals[name], not said.startswith(NOT_FOUND), said)
        for name, said in words.items()
    ]


def coverage(breakdown: Breakdown) -> str:
    """Sentences on the period of the readings, and how much of it is missing."""
    start, end = breakdown.span
    whole = (end - start).total_seconds() / 3600
    missing, days = whole - breakdown.hours.sum(), breakdown.days()
    first, last = (f"{day.day} {day:%B %Y}" for day in days.index[[0, -1]])
    dates = f"on {first}" if first == last else f"from {first} to {last}"
    share = "under 1%" if missing < 0.01 * whole else f"{missing / whole:.0%}"
    used = f"the house used {breakdown.kwh.sum().sum():,.1f} kWh"
    return f"The readings span {_duration(whole)}, {dates}. " + (
        f"They are missing for {_duration(missing)} ({share}), and in the rest of the time {used}."
        if missing >= 1 / 60
        else f"None are missing, and {used}."
    )


def notes(breakdown: Breakdown) -> list[str]:
    """Sentences on how far the appliances' figures can be trusted."""
    said = [sentence for part in breakdown.parts for sentence in _of_the_model(part)]
    if any(each.range_kwh for part in breakdown.parts for each in part.verdicts.values()):
        said.append(
            "In four of five houses that the model had not seen, such a range held the truth."
        )
    for part in breakdown.parts:
        found = (name for name, verdict in part.verdicts.items() if verdict.found)
        said += [_in_words(name, errors) for name in found if (errors := _errors(part, name))]
    return list(dict.fromkeys(said))


def summary(breakdown: Breakdown) -> str:
    total = breakdown.kwh.sum().sum()
    rows = [*figures(breakdown), Figure("mains", total, True, "")]
    amounts = [
        [name, f"{energy:,.2f} kWh", f"{energy / (total or 1):.0%}"] if found else [name, "-", "-"]
        for name, energy, found, _ in rows
    ]
    lines = zip(aligned(amounts).splitlines(), rows, strict=True)
    sentences = [coverage(breakdown), *notes(breakdown)]
    return "\n\n".join(
        [
            aligned(list(breakdown.facts.items()), left=2),
            "\n".join(f"{line}  {row.sureness}".rstrip() for line, row in lines),
            _average_day(breakdown),
            "\n".join(textwrap.fill(each, 80, subsequent_indent="  ") for each in sentences),
        ]
    )


def _average_day(breakdown: Breakdown) -> str:
    energy, hours = (each.groupby(each.index // 6).sum() for each in breakdown.by_time_of_day())
    watts = (1000 * energy.sum(axis=1) / hours).map("{:,.0f}".format).mask(hours == 0, "-")
    return aligned([["hours", *(f"{3 * n}-{3 * n + 3}" for n in watts.index)], ["mean W", *watts]])


def _sureness(breakdown: Breakdown, name: str) -> str:
    parts = [part for part in breakdown.parts if name in part.verdicts]
    where = "" if len(parts) == len(breakdown.parts) else "; sought in only part of the time"
    if not (found := [part for part in parts if part.verdicts[name].found]):
        return NOT_FOUND + where
    ranges = [own for part in found if (own := part.verdicts[name].range_kwh)]
    if len(ranges) == len(found):
        metered = sum(kwh(float(part.table["mains"].sum()), part.period) for part in found)
        low, high = (min(sum(ends), metered) for ends in zip(*ranges, strict=True))
        return f"likely {low:,.2f} to {high:,.2f} kWh{where}"
    if errors := _errors(found[0], name):
        return f"an estimate, typically {errors['energy_error']:.0%} off{where}"
    return f"an estimate{where}"


def _of_the_model(part: Part) -> list[str]:
    every = _duration(part.period / 3600).removeprefix("1 ")
    if not part.model:
        return [f"Readings every {every} are too far apart for the model to name appliances."]
    said = []
    if part.period >= COARSE:
        said.append(f"Means over every {every} show an appliance's daily energy, but not its runs.")
    if part.model.spec.adapted:
        said.append("The model was adapted to a house's mains, without submeters.")
    return said


def _errors(part: Part, name: str) -> Mapping[str, Any]:
    """Those on a pretrained model's card, or none unless all that is said of them is there."""
    card = part.model.card if part.model else None
    errors = (card or {}).get("errors", {}).get(name) or {}
    is_whole = None not in map(errors.get, ("houses", "mae", "always_off_mae", "energy_error"))
    return errors if is_whole else {}


def _in_words(name: str, errors: Mapping[str, Any]) -> str:
    return (
        f"{name[:1].upper()}{name[1:]}: in {_counted(errors['houses'], 'house')} that the model "
        f"had not seen, the total was typically {errors['energy_error']:.0%} off. The power was "
        f"{errors['mae']:.0f} W off on average, against {errors['always_off_mae']:.0f} W for "
        "guessing that it is never on."
    )


def _duration(hours: float) -> str:
    if hours >= 48:
        return _counted(round(hours / 24, 1), "day")
    return (
        _counted(round(hours, 1), "hour") if hours >= 1 else _counted(round(60 * hours), "minute")
    )


def _counted(number: float, noun: str) -> str:
    return f"{number:,g} {noun}" if number == 1 else f"{number:,g} {noun}s"
