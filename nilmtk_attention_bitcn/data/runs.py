"""Runs: the spells in which an appliance is on."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import Stretch, kwh, times_of

if TYPE_CHECKING:
    from nilmtk_attention_bitcn.data.profiles import Profile

LONGEST_PAUSE = 300
"""Seconds. A machine that rests no longer than this is still in the same run."""


def run_bounds(on: NDArray[np.bool_], period: float, pause: float = 0) -> list[tuple[int, int]]:
    """The first row of each run, and the row after its last."""
    rows = np.flatnonzero(on)
    if not len(rows):
        return []
    ends = np.flatnonzero(np.diff(rows) > 1 + max(pause, LONGEST_PAUSE) // period)
    return list(zip(rows[np.append(0, ends + 1)], rows[np.append(ends, -1)] + 1, strict=True))


def runs_table(
    stretches: Sequence[Stretch], profiles: Sequence["Profile"], period: float, zone: tzinfo | None
) -> pd.DataFrame:
    """Appliance, start, end and kWh, from stretches that hold estimates."""
    runs = [
        (profile.name, stretch.start + first, stretch.start + last, watts[first:last].sum())
        for stretch in stretches
        for profile, watts in zip(profiles, stretch.appliances.T, strict=True)
        for first, last in run_bounds(
            watts >= profile.state_threshold, period, 2 * profile.shortest_run
        )
    ]
    table = pd.DataFrame(runs, columns=["appliance", "start", "end", "energy_kwh"])
    for column in ("start", "end"):
        table[column] = times_of(table[column].to_numpy(np.int64), period, zone)
    table["energy_kwh"] = kwh(table["energy_kwh"].astype("float64"), period)
    return table.sort_values("start", kind="stable", ignore_index=True)
