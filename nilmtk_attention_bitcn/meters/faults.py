"""Readings that a faulty meter makes. They become gaps, and are counted."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.channels import Channel, run_edges
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import known, nanoseconds
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.sun import is_import_of_solar_house, summed
from nilmtk_attention_bitcn.meters.units import IDLE_PHASE

HIGH_WATTS = 25_000
"""Few houses ever draw this, so it is a spike if it is brief and far above all else."""
IMPOSSIBLE_WATTS = 60_000
"""More than a house's fuses carry, unless the usual power is a twentieth of it."""
STUCK_SECONDS = 3600
LEAST_WATTS = 20
"""A house that is connected uses more."""

Spells = tuple[NDArray[np.int64], NDArray[np.int64]]
"""When each starts and ends, in nanoseconds."""


def without_faults(house: House) -> House:
    """With gaps for spikes, for a meter that is stuck, and for outages that were logged as 0."""
    if house.is_screened or not house.period:
        return house
    legs = [leg.between(house.start, house.end) for leg in house.mains]
    house = replace(house, mains=legs, is_screened=True)
    if not house.generation and not house.exported_kwh:  # Sunshine takes an import near to 0.
        _check_unit_holds(summed(house))
    house = _without_stuck(_without_spikes(house))
    return _without_outages(house)


def spelt(seconds: float) -> str:
    return f"{seconds / 60:,.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"


def _without_spikes(house: House) -> House:
    counts = []

    def cleared(channel: Channel) -> Channel:
        if not max(channel.watts.max(), -channel.watts.min()) > HIGH_WATTS:
            return channel
        watts = channel.watts.abs().to_numpy(float, na_value=np.nan)
        usual, high = np.nanquantile(watts, [0.5, 0.95])
        is_high = watts > max(HIGH_WATTS, 5 * high)
        lengths = np.diff(run_edges(is_high))
        is_spike = is_high & np.repeat(lengths <= 3, lengths)
        is_spike |= watts > max(IMPOSSIBLE_WATTS, 20 * usual)
        counts.append(int(is_spike.sum()))
        return channel.without(is_spike)

    house = house.with_each(cleared)
    if not sum(counts):
        return house
    return house.noting("spikes", f"{sum(counts):,} impossibly high readings count as missing")


def _without_stuck(house: House) -> House:
    """One value for far longer than the meter otherwise keeps one."""
    legs = []
    for leg in house.mains:
        watts = known(leg.watts)
        values, period = watts.to_numpy(), leg.period or 0
        if period and len(values) and _has_run(values, max(20, int(STUCK_SECONDS / period / 4))):
            edges = run_edges(values)
            lengths = np.diff(edges)
            runs = np.flatnonzero(lengths >= 20 * np.quantile(lengths, 0.9))
            starts, ends = _spells(watts, edges[runs], edges[runs + 1], period)
            # An idle phase is steady, and so is a small load in coarse digits.
            least = max(
                IDLE_PHASE if len(house.mains) > 1 else 0, 30 * leg.last_digit * 3600 / period
            )
            is_stuck = (ends - starts >= STUCK_SECONDS * 1e9) & (abs(values[edges[runs]]) > least)
            if is_stuck.any():
                spells = starts[is_stuck], ends[is_stuck]
                leg = _outside(leg, spells)
                house = house.noting("stuck", f"one value for {_told(spells, house)}, left out")
        legs.append(leg)
    return replace(house, mains=legs)


def _has_run(values: NDArray[np.generic], length: int) -> bool:
    """A quick test, which every run of one value this long passes."""
    step = length // 10
    sampled = values[::step]
    return bool(np.diff(run_edges(sampled)).max() >= 10)


def _without_outages(house: House) -> House:
    if not all((leg.watts == 0).any() for leg in house.mains):
        return house
    mains = summed(house)
    is_zero = mains.to_numpy() == 0
    if is_zero.all() or not is_zero.any() or is_import_of_solar_house(house, mains):
        return house
    edges = run_edges(is_zero)
    runs = np.flatnonzero(is_zero[edges[:-1]])
    starts, ends = _spells(mains, edges[runs], edges[runs + 1], house.period or 0)
    # Energy in coarse digits is 0 until enough has been used to show.
    digit = max(leg.last_digit for leg in house.mains)
    is_out = (ends - starts) / 1e9 > digit * 3600 / LEAST_WATTS
    days = max((mains.index[-1] - mains.index[0]) / pd.Timedelta(days=1), 1)
    if not is_out.any() or (is_out.sum() > 5 * days and is_zero.mean() > 0.2):
        return house  # It is a circuit that is often off.
    spells = starts[is_out], ends[is_out]
    # What a counter missed, it adds to its next reading.
    legs = [_outside(leg, spells, and_next="counter" in leg.kind) for leg in house.mains]
    told = f"0 W for {_told(spells, house)}, left out as an outage"
    return replace(house, mains=legs).noting("zeros", told)


def _check_unit_holds(mains: pd.Series) -> None:
    """Refuse a long spell of readings that are a thousand times the rest, or a thousandth."""
    mains = mains.iloc[:: 1 + len(mains) // 200_000]
    watts = mains.to_numpy(float)
    for is_odd in ((watts > 0) & (watts < LEAST_WATTS), watts > HIGH_WATTS):
        if min(is_odd.sum(), (~is_odd).sum()) < 20:
            continue
        edges = run_edges(is_odd)
        run = np.argmax(np.diff(edges) * is_odd[edges[:-1]])
        spell, rest = watts[edges[run] : edges[run + 1]], np.median(np.abs(watts[~is_odd]))
        low, high = sorted([np.median(spell), rest])
        is_alone = len(spell) > is_odd.sum() / 2
        if is_alone and len(np.unique(spell)) >= 10 and 200 * low < high < 5000 * low:
            change = mains.index[edges[run] or edges[run + 1]].strftime("%Y-%m-%d %H:%M:%S")
            raise InputError(
                f"The mains changes about a thousandfold at {change}, as from W to kW. Read the "
                f"parts apart, each in its unit, with `end={change!r}` and `start={change!r}`."
            )


def _spells(
    watts: pd.Series, firsts: NDArray[np.int64], ends: NDArray[np.int64], period: float
) -> Spells:
    """Of the rows from each first and before each end."""
    times = nanoseconds(watts.index)
    following = np.append(times, np.iinfo(np.int64).max)[ends]
    return times[firsts], np.minimum(times[ends - 1] + round(period * 1e9), following)


def _outside(leg: Channel, spells: Spells, *, and_next: bool = False) -> Channel:
    times = nanoseconds(leg.watts.index)
    is_in = np.searchsorted(spells[0], times, "right") > np.searchsorted(spells[1], times, "right")
    return leg.without(is_in | np.append(False, is_in[:-1]) if and_next else is_in)


def _told(spells: Spells, house: House) -> str:
    starts, ends = spells
    longest = pd.Timestamp(starts[np.argmax(ends - starts)], tz="UTC").tz_convert(house.zone)
    several = f" in {len(starts):,} spells, the longest" if len(starts) > 1 else ""
    return f"{spelt((ends - starts).sum() / 1e9)}{several} from {longest:%Y-%m-%d %H:%M}"
