"""One house's estimates, summed up."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.runs import runs_table
from nilmtk_attention_bitcn.data.series import Stretch, kwh
from nilmtk_attention_bitcn.engine.model import Model

REST = "unexplained rest"
ERROR_NOTE = (
    "These are estimates. On houses left out of training, the model's mean error in watts (that of "
    "always saying 0 W), and its error in each house's energy, were:"
)


@dataclass(frozen=True)
class Breakdown:
    table: pd.DataFrame
    """Watts at a regular period: `mains`, then the appliances."""
    stretches: Sequence[Stretch]
    """The same estimates, without the gaps."""
    model: Model
    facts: Mapping[str, str]

    def daily_kwh(self) -> pd.DataFrame:
        """By local day, with the rest after the appliances. A day with no readings is left out."""
        days = self.table.index.tz_localize(None).normalize().rename("day")
        sums = self.table.groupby(days).sum(min_count=1).dropna(how="all").astype("float64")
        daily = kwh(sums, self.model.spec.period)
        return daily.assign(**{REST: daily["mains"] - daily.drop(columns="mains").sum(axis=1)})

    def runs(self) -> pd.DataFrame:
        spec = self.model.spec
        runs = runs_table(self.stretches, spec.profiles, spec.period, self.table.index.tz)
        return runs.assign(appliance=runs["appliance"].map(as_text))

    def errors(self) -> list[list[str]]:
        """A table with a header, which is empty for a model of the user's own."""
        if not (card := self.model.card):
            return []
        rows = [
            [name, *(_error(errors.get(name)) for errors in card.values())]
            for name in self.table.columns[1:]
        ]
        return [["", *(f"{country} houses" for country in card)], *rows]

    def summary(self) -> str:
        totals = self.daily_kwh().sum()
        rows = [
            [name, f"{totals[name]:,.2f} kWh", f"{totals[name] / totals['mains']:.0%}"]
            for name in [*totals.index[1:], "mains"]
        ]
        parts = [aligned(list(self.facts.items()), left=2), aligned(rows)]
        if errors := self.errors():
            parts.append(f"{textwrap.fill(ERROR_NOTE, 80)}\n{aligned(errors)}")
        return "\n\n".join(parts)


def describe(house: House, mains: pd.Series, period: float) -> dict[str, str]:
    """How a file was read, by subject. `mains` is the house's at this period."""
    averaged = "" if period == house.period else f", averaged over {period:g} s"
    exported = f"; {house.exported_kwh:,.1f} kWh exported" if house.exported_kwh else ""
    first, last = mains.index[[0, -1]].strftime("%Y-%m-%d %H:%M")
    return {
        **house.facts,
        "period": f"{house.period or period:g} s{averaged}",
        "rows": f"{len(mains):,}, from {first} to {last}",
        "gaps": _gaps(mains, period),
        "energy": f"{kwh(np.nansum(mains, dtype=float), period):,.2f} kWh{exported}",
        **({"appliances": ", ".join(map(str, house.appliances))} if house.appliances else {}),
    }


def how_it_was_read(house: House) -> str:
    mains = replace(house, appliances={}).table()["mains"]
    return aligned(list(describe(house, mains, house.period or 0).items()), left=2) + "\n"


def _gaps(mains: pd.Series, period: float) -> str:
    """How many there are, and how long."""
    steps = np.diff(mains.dropna().index.asi8) / 1e9
    minutes = (steps[steps > 1.5 * period] - period) / 60
    if not len(minutes):
        return "none"
    longest = f", the longest {minutes.max():,.0f}" if len(minutes) > 1 else ""
    return f"{len(minutes):,}, of {minutes.sum():,.0f} minutes in all{longest}; left out"


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Columns of plain text, of which the first few are flush left."""
    rows = [["".join(filter(str.isprintable, cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if column < left else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    )


def _error(scores: Mapping[str, float] | None) -> str:
    if not scores:
        return "not metered"
    return f"{scores['mae']:.0f} W ({scores['always_off_mae']:.0f} W), {scores['energy_error']:.0%}"
