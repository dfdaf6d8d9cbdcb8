"""One house's estimates, summed up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import kwh
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.household.parts import Part
from nilmtk_attention_bitcn.household.shares import UNNAMED

MOST_HOURS_MISSING = 0.5
"""A day that lacks more is a part day."""


@dataclass(frozen=True)
class Breakdown:
    parts: Sequence[Part]
    """In order of time. There are several only where the period of the readings changes."""
    facts: Mapping[str, str]

    @cached_property
    def table(self) -> pd.DataFrame:
        """Watts: `mains`, then the appliances, which are NaN in a part whose model lacks them."""
        tables = [part.table for part in self.parts]
        return tables[0] if len(tables) == 1 else pd.concat(tables)

    @property
    def names(self) -> list[str]:
        """Of the shares that add up to the mains: the appliances, then the unnamed."""
        appliances = dict.fromkeys(name for part in self.parts for name in part.verdicts)
        return [*(name for name in appliances if name not in UNNAMED), *UNNAMED]

    @property
    def span(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        """From the start of the first row to the end of the last."""
        last = self.parts[-1]
        return self.table.index[0], last.table.index[-1] + pd.Timedelta(seconds=last.period)

    @cached_property
    def kwh(self) -> pd.DataFrame:
        """Of each share, by the half hours of the local clock that have readings."""
        by_name = (each.T.groupby(level=0).sum().T for each in self._by_half_hour)
        return pd.concat(by_name).groupby("at").sum()[self.names]

    @cached_property
    def hours(self) -> pd.Series:
        """Of readings, in each of those half hours."""
        rows = pd.concat(each.index.to_frame(index=False) for each in self._by_half_hour)
        return rows.groupby("at")["hours"].sum()

    def daily_kwh(self) -> pd.DataFrame:
        """`mains` and its shares by local day. A day with no readings is left out."""
        daily = self.kwh.groupby(self.kwh.index.normalize().rename("day")).sum()
        return pd.concat([daily.sum(axis=1).rename("mains"), daily], axis=1)

    def days(self) -> pd.DataFrame:
        """By local day, its `hours` of readings and whether it is a `part_day`."""
        hours = self.hours.groupby(self.hours.index.normalize().rename("day")).sum()
        zone, is_first = self.table.index.tz, np.ones(len(hours), bool)
        starts, ends = (
            each.tz_localize(zone, is_first, "shift_forward")
            for each in (hours.index, hours.index + pd.Timedelta(days=1))
        )
        missing = (ends - starts).total_seconds().to_numpy() / 3600 - hours
        return pd.DataFrame({"hours": hours, "part_day": missing.round(6) > MOST_HOURS_MISSING})

    def by_time_of_day(self) -> tuple[pd.DataFrame, pd.Series]:
        """The kWh of each share, and the hours of readings, in each of a day's 48 half hours."""
        halves = 2 * self.kwh.index.hour + self.kwh.index.minute // 30
        energy, hours = (each.groupby(halves).sum() for each in (self.kwh, self.hours))
        return energy.reindex(range(48), fill_value=0), hours.reindex(range(48), fill_value=0)

    def runs(self) -> pd.DataFrame:
        runs = [part.runs() for part in self.parts]
        return pd.concat([each for each in runs if len(each)] or runs, ignore_index=True)

    @cached_property
    def _by_half_hour(self) -> list[pd.DataFrame]:
        return [part.by_half_hour() for part in self.parts]


def describe(house: House, parts: Sequence[Part]) -> dict[str, str]:
    """How a file was read, by subject."""
    periods = dict.fromkeys(_period(part) for part in parts)
    exported = f"; {house.exported_kwh:,.1f} kWh exported" if house.exported_kwh else ""
    exported = "" if "solar" in house.facts else exported
    first, last = (f"{parts[end].table.index[end]:%Y-%m-%d %H:%M}" for end in (0, -1))
    energy = sum(kwh(np.nansum(part.table["mains"], dtype=float), part.period) for part in parts)
    return {
        **house.facts,
        "period": "; ".join(periods),
        "rows": f"{sum(len(part.table) for part in parts):,}, from {first} to {last}",
        "gaps": _gaps(parts),
        "energy": f"{energy:,.2f} kWh{exported}",
        **({"appliances": ", ".join(map(str, house.appliances))} if house.appliances else {}),
    }


def how_it_was_read(house: House) -> str:
    parts = [Part.of(each, None) for each in replace(house, appliances={}).parts()]
    if not (parts := [part for part in parts if part.stretches]):
        raise InputError("The mains has no readings in that time.")
    return aligned(list(describe(house, parts).items()), left=2) + "\n"


def _period(part: Part) -> str:
    averaged = "" if part.period == part.read_every else f", averaged over {part.period:g} s"
    return f"{part.read_every:g} s{averaged}"


def _gaps(parts: Sequence[Part]) -> str:
    """How many there are, and how long."""
    spans = [
        (each.start * part.period, (each.start + len(each)) * part.period)
        for part in parts
        for each in part.stretches
    ]
    starts, ends = np.transpose(spans) / 60
    minutes = starts[1:] - ends[:-1]
    if not len(minutes := minutes[minutes >= 1]):
        return "none between those times"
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
