"""One channel's numbers as watts, from power, energy, a counter or a log of changes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.channels import Channel, find_periods
from nilmtk_attention_bitcn.data.series import BRIDGED_SECONDS, known, sample_period
from nilmtk_attention_bitcn.errors import InputError

COARSEST_STEP = 100
"""Watts. Energy in whole Wh is averaged for as long as it takes one of them to be this little."""

LONGEST_SILENCE = 1800
"""Seconds. A whole house never draws the same power for longer, so the log has a gap."""

JUMP_WATTS = 100_000
"""A counter that rises this fast, and a hundred times as fast as usual, has jumped."""


def as_power(
    numbers: pd.Series,
    unit: str,
    *,
    energy: str | None = None,
    held_until: pd.Timestamp | None = None,
    is_mains: bool = False,
) -> Channel:
    """`held_until` is the end of a log that has a row only where a value changes."""
    numbers = _in_order(numbers)
    period = sample_period(known(numbers).index)
    numbers = numbers * 1000 if unit.startswith("k") else numbers
    if unit.endswith("h"):
        numbers = known(numbers)
        numbers = numbers[~numbers.index.duplicated(keep="last")]
        is_counter = energy == "counter" if energy else only_rises(numbers.to_numpy())
        if is_counter:
            return _from_counter(numbers, unit, period, is_log=held_until is not None)
        return _from_intervals(numbers, unit, period)
    if held_until is None:
        return Channel(numbers, period, unit, periods=find_periods(known(numbers).index))
    seconds = np.diff(numbers.index.asi8, append=held_until.value) / 1e9
    seconds[-1] += period if period and is_mains else 0.001
    if is_mains:
        seconds[seconds > max(LONGEST_SILENCE, 2 * (period or 0))] = period or 0
    return Channel(numbers, period, f"{unit}, each held until the next", seconds)


def only_rises(values: NDArray[np.floating], *, for_each_fall: int = 3) -> bool:
    """As a counter does, but for its resets."""
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    return bool(rises >= for_each_fall * falls)


def _in_order(numbers: pd.Series) -> pd.Series:
    """Sorted, and without rows that repeat another."""
    if not numbers.index.is_monotonic_increasing:
        numbers = numbers.sort_index(kind="stable")
    times = numbers.index.asi8
    repeats = np.flatnonzero(times[1:] == times[:-1])
    if not len(repeats):
        return numbers
    rows = np.union1d(repeats, repeats + 1)
    is_kept = np.ones(len(numbers), bool)
    is_kept[rows] = ~pd.DataFrame({"time": times[rows], "value": numbers.array[rows]}).duplicated()
    return numbers[is_kept]


def _from_counter(wh: pd.Series, unit: str, period: float | None, *, is_log: bool) -> Channel:
    """Where it falls or jumps the energy is unknown, as is when it was used within a long gap."""
    used, seconds = np.diff(wh.to_numpy()), np.diff(wh.index.asi8) / 1e9
    watts = used * 3600 / seconds
    longest = max(LONGEST_SILENCE if is_log else BRIDGED_SECONDS, period or 0) + (period or 0)
    has_jumped = watts > max(JUMP_WATTS, 100 * np.median(watts) if len(watts) else 0)
    watts[(used < 0) | has_jumped | ((seconds > longest) & (used > 0))] = np.nan
    resets = int(((used < 0) | has_jumped).sum())
    kind = f"{unit} counter with {resets} resets or jumps" if resets else f"{unit} counter"
    return Channel(pd.Series(watts, wh.index[:-1]), _resolved(period, used), kind, seconds)


def _from_intervals(wh: pd.Series, unit: str, period: float | None) -> Channel:
    if period is None:
        raise InputError(f"{wh.name!r} has too few rows to show how long its intervals are.")
    seconds = np.diff(wh.index.asi8, append=np.iinfo(np.int64).max) / 1e9
    seconds[seconds > 1.5 * period] = period
    kind = f"{unit} in the interval from each time"
    return Channel(wh * 3600 / seconds, _resolved(period, wh.to_numpy()), kind, seconds)


def _resolved(period: float | None, wh: NDArray[np.float64]) -> float | None:
    """The period, or the longer one that the last digit of the energy calls for."""
    last_digit = np.gcd.reduce(np.abs(wh * 1000).round().astype(np.int64)) / 1000
    # A simulated load in round numbers can look coarser than the digits that it is written in.
    last_digit = max(each for each in (0, 1, 10, 100, 1000) if each <= last_digit)
    needed = last_digit * 3600 / COARSEST_STEP
    return period and (period if needed <= period else float(np.ceil(needed / 60) * 60))
