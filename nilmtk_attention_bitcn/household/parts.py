"""A part of a house's readings that has one period, with its estimates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data import series
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.runs import runs_table
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.tiling import with_appliances
from nilmtk_attention_bitcn.engine.verdicts import Verdict, verdicts
from nilmtk_attention_bitcn.household.shares import LARGE, UNNAMED, shares_of

COARSE = 300
"""Seconds. From this period on, the readings show a day's energy but not an appliance's runs."""
LEAST_LARGE_RUN = 0.05
"""In kWh. A smaller run of a large load is mostly the edge of an appliance's, and is not listed."""
COARSEST = 3600
"""Seconds. Readings that are further apart show neither the always-on load nor a day's shape."""
HALF_HOUR, DAY = 1800, 86_400


@dataclass(frozen=True)
class Part:
    table: pd.DataFrame
    """Watts at the period: `mains`, then the appliances. Gaps are NaN."""
    stretches: Sequence[Stretch]
    """The same, without the gaps."""
    period: float
    read_every: float
    """The period of the readings, which a model may have averaged."""
    model: Model | None
    """None where no model suits, and there are then no appliances."""

    @classmethod
    def of(cls, house: House, model: Model | None) -> "Part":
        """At the model's period, or with no model at the house's own."""
        period = model.spec.period if model else house.period or COARSE
        stretches = model.estimate([house])[0] if model else house.stretches(period)
        table = series.to_table(stretches, period, house.zone, model.columns if model else ())
        return cls(table, stretches, period, house.period or period, model)

    @cached_property
    def verdicts(self) -> Mapping[str, Verdict]:
        return verdicts(self.model, self.stretches) if self.model else {}

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Watts that add up to the mains, with no rows for gaps. What was not found has none."""
        known = self.table[self.table["mains"].notna()]
        is_found = np.array([each.found for each in self.verdicts.values()], bool)
        watts, days = known.to_numpy(), _on_the_clock(known.index) // DAY
        shares = shares_of(watts[:, 0], watts[:, 1:] * is_found, days)
        if series.is_coarser(self.period, COARSEST):  # All that has no name is then the rest.
            shares[:, -1] += shares[:, -3] + shares[:, -2]
            shares[:, -3:-1] = 0
        return pd.DataFrame(shares, known.index, [*self.verdicts, *UNNAMED])

    def by_half_hour(self) -> pd.DataFrame:
        """The kWh of each share, by the half hours of the clock, with the hours of readings."""
        pieces = math.ceil(self.period / COARSE)  # A long slot lies in several half hours.
        seconds = self.period / pieces
        times = _on_the_clock(self.shares.index)[:, None] + (np.arange(pieces) * seconds).round()
        half_hours = (times.ravel() // HALF_HOUR).astype(np.int64)
        firsts = np.flatnonzero(np.diff(half_hours, prepend=-1))
        watts = self.shares.to_numpy()
        watts = watts.repeat(pieces, axis=0) if pieces > 1 else watts
        kwh = series.kwh(np.add.reduceat(watts, firsts, dtype=float), seconds)
        hours = np.diff(firsts, append=len(watts)) * seconds / 3600
        starts = pd.to_datetime(half_hours[firsts] * HALF_HOUR, unit="s")
        return pd.DataFrame(kwh, [starts, hours], self.shares.columns).rename_axis(["at", "hours"])

    def runs(self) -> pd.DataFrame:
        """Appliance, start, end and kWh. Coarse readings show only those of the large loads."""
        own = self.model.spec.profiles if self.model and self.period < COARSE else ()
        profiles = [
            replace(each, name=name) for each, name in zip(own, self.verdicts, strict=False)
        ]
        watts = self.shares.to_numpy()[:, [*range(len(own)), len(self.verdicts) + 1]]
        stretches = with_appliances(self.stretches, watts)
        runs = runs_table(stretches, [*profiles, Profile(LARGE)], self.period, self.table.index.tz)
        return runs[(runs["appliance"] != LARGE) | (runs["energy_kwh"] >= LEAST_LARGE_RUN)]


def _on_the_clock(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Whole seconds since the local midnight that began 1970."""
    return series.nanoseconds(times.tz_localize(None)) // 10**9
