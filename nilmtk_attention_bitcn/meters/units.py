"""One channel's numbers as watts, from power, energy, a counter or a log of changes."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.channels import Channel, find_periods
from nilmtk_attention_bitcn.data.series import BRIDGED_SECONDS, known, sample_period
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.repeats import in_order

COARSEST_STEP = 100
"""Watts. Energy in whole Wh is averaged for as long as it takes one of them to be this little."""

LONGEST_SILENCE = 1800
"""Seconds. A whole house never draws the same power for longer, so the log has a gap."""

IDLE_PHASE = 100
"""Watts. A phase that draws no more can stay the same for hours."""

STEADIEST_LOAD = 10_000
"""No house draws this much without a change."""

JUMP_WATTS = 100_000
"""A counter that rises this fast, and a hundred times as fast as usual, has jumped."""


def as_power(
    numbers: pd.Series,
    unit: str,
    *,
    energy: str | None = None,
    held_until: pd.Timestamp | None = None,
    most_held: float = math.inf,
    marks_ends: bool = False,
) -> Channel:
    """`held_until` is the end of a log that has a row only where a value changes.

    A long silence in it is a gap after more watts than `most_held`.
    """
    is_log, is_energy = held_until is not None, unit.endswith("h")
    numbers = in_order(known(numbers) if is_energy else numbers, can_average=not is_energy)
    numbers = numbers * 1000 if unit.startswith("k") else numbers
    times = known(numbers).index
    raw = Channel(numbers, sample_period(times), unit, periods=find_periods(times, is_log=is_log))
    if is_energy and (energy == "counter" if energy else _is_counter(raw)):
        return _from_counter(raw, is_log=is_log)
    if is_energy:
        return _from_intervals(raw, marks_ends=marks_ends)
    if held_until is None:
        return raw
    seconds, periods = np.diff(numbers.index.asi8, append=held_until.value) / 1e9, _periods(raw)
    is_regular = len(seconds) > 1 and seconds[-2] == periods[-1]
    seconds[-1] += periods[-1] if is_regular else 0.001
    is_silent = seconds > np.maximum(LONGEST_SILENCE, 1.5 * periods)
    seconds = np.where(is_silent & (numbers.abs() > most_held), periods, seconds)
    return replace(raw, kind=f"{unit}, each held until the next", seconds=seconds)


def only_rises(values: NDArray[np.floating], *, for_each_fall: int = 3) -> bool:
    """As a counter does, but for its resets."""
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    return bool(rises >= max(for_each_fall * falls, 1))


def is_counter(energy: pd.Series) -> bool:
    return only_rises(known(energy).sort_index(kind="stable").to_numpy())


def _is_counter(wh: Channel) -> bool:
    """One that stands still is told from a steady load by being far too large for one."""
    is_idle = wh.watts.min() == wh.watts.max() > STEADIEST_LOAD * (wh.period or 0) / 3600
    return is_idle or is_counter(wh.watts)


def _periods(channel: Channel) -> NDArray[np.float64]:
    """At each reading. 0 where it is not known."""
    starts, periods = zip(*channel.periods or [(0, channel.period or 0.0)], strict=True)
    return np.array(periods)[np.searchsorted(starts[1:], channel.watts.index.asi8, "right")]


def _from_counter(wh: Channel, *, is_log: bool) -> Channel:
    """Where it falls or jumps the energy is unknown, as is when it was used within a long gap."""
    used, seconds = np.diff(wh.watts.to_numpy()), np.diff(wh.watts.index.asi8) / 1e9
    watts, periods = used * 3600 / seconds, _periods(wh)[:-1]
    longest = np.maximum(LONGEST_SILENCE if is_log else BRIDGED_SECONDS, periods) + periods
    has_jumped = watts > max(JUMP_WATTS, 100 * np.median(watts) if len(watts) else 0)
    watts[(used < 0) | has_jumped | ((seconds > longest) & (used > 0))] = np.nan
    resets = int(((used < 0) | has_jumped).sum())
    kind = f"{wh.kind} counter with {resets} resets or jumps" if resets else f"{wh.kind} counter"
    channel = replace(wh, watts=pd.Series(watts, wh.watts.index[:-1]), kind=kind, seconds=seconds)
    return _resolved(channel, used)


def _from_intervals(wh: Channel, *, marks_ends: bool) -> Channel:
    if wh.period is None:
        raise InputError(f"{wh.watts.name!r} has too few rows to show how long its intervals are.")
    times, periods = wh.watts.index, _periods(wh)
    if marks_ends:
        seconds = np.diff(times.asi8, prepend=0) / 1e9
        periods = np.append(periods[0], periods[:-1])
    else:
        seconds = np.diff(times.asi8, append=np.iinfo(np.int64).max) / 1e9
    seconds = np.where(seconds > 1.5 * periods, periods, seconds)
    starts = times - pd.to_timedelta(seconds, "s") if marks_ends else times
    watts = pd.Series(wh.watts.to_numpy() * 3600 / seconds, starts, name=wh.watts.name)
    kind = f"{wh.kind} in the interval {'up to' if marks_ends else 'from'} each time"
    return _resolved(replace(wh, watts=watts, kind=kind, seconds=seconds), wh.watts.to_numpy())


def _resolved(channel: Channel, wh: NDArray[np.float64]) -> Channel:
    """At the longer period, up to an hour, that the last digit of the energy may call for."""
    digit = np.gcd.reduce(np.abs(wh * 1000).round().astype(np.int64)) / 1000
    # A simulated load in round numbers can look coarser than the digits that it is written in.
    digits = (0, 1, 10, 100, 1000) if (wh != wh[:1]).any() else (0,)
    digit = max(each for each in digits if each <= digit)
    needed = min(digit * 3600 / COARSEST_STEP, 3600)

    def resolved(period: float) -> float:
        step = period if period % 60 == 0 else 60
        return period if needed <= period else float(np.ceil(needed / step) * step)

    return replace(
        channel,
        period=channel.period and resolved(channel.period),
        periods=[(start, resolved(period)) for start, period in channel.periods],
        kind=f"{channel.kind}, in whole kWh" if digit == 1000 else channel.kind,
        last_digit=digit,
    )
