"""What a house with solar panels used: what it drew, less what it sent back, and what it made."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.channels import Channel
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import BRIDGED_SECONDS, known, nanoseconds, slots_of
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.faults import spelt
from nilmtk_attention_bitcn.meters.sun import EXPORTING

LONGEST_LAG = 1800
"""Seconds by which an inverter's log may run behind the meter's."""
CLOUD_SECONDS = 300
"""The two logs can disagree on when within this time a cloud passed, but not on its energy."""


def with_generation_added(house: House) -> House:
    """With one mains, which is the house's own use. It has gaps where that cannot be known."""
    if not house.generation or not house.period:
        return house
    house = house.on_the_hour()
    parts = [part for part in house.parts() if part.stretches(part.period or 0)]
    if not parts:
        return house
    rows = pd.concat(map(_balance, parts))
    kwh = rows[["imported", "exported", "made"]].mul(rows["seconds"], axis="index").sum() / 3.6e6
    if kwh["exported"] > 2 * kwh["made"] + 0.1:
        raise InputError(
            f"{kwh['exported']:,.1f} kWh was exported, but the generation is {kwh['made']:,.2f} "
            "kWh. If it is in kilowatts, say so with `unit={COLUMN: 'kW'}`."
        )
    used = replace(house.mains[0], watts=rows["used"], seconds=rows["seconds"].to_numpy(float))
    periods = [(part.start.value, part.period or 0) for part in parts if part.start]
    used = replace(used, period=house.period, periods=periods if len(periods) > 1 else ())
    told = [
        f"{kwh['imported']:,.2f} kWh was imported, {kwh['exported']:,.2f} exported and "
        f"{kwh['made']:,.2f} generated, and the mains is what the house used"
    ]
    if lag := rows["lag"].max():
        told.append(f"the generation is logged {spelt(lag)} late, which is allowed for")
    if lost := rows["seconds"][rows["used"].isna() & rows["imported"].notna()].sum():
        told.append(f"{spelt(lost)} are left out, where the two do not add up or one is missing")
    house = replace(house, mains=[used], exports=(), generation=(), exported_kwh=kwh["exported"])
    return house.noting("solar", "; ".join(told))


def _balance(house: House) -> pd.DataFrame:
    """Watts in each slot of a house that has one period."""
    period = house.period or 0
    mains = replace(house, appliances={}).table()["mains"].astype("float64")
    made = _at(mains.index, period, house.generation)
    made = -made if made.sum() < 0 else made  # Some clamps count it as a negative load.
    is_net = (mains < EXPORTING).any()
    exported = (-mains).clip(lower=0)
    if house.exports and not is_net:
        exported = _at(mains.index, period, house.exports).abs()
    elif not is_net:  # While nothing is imported, an unknown amount is exported.
        exported = exported.mask((mains <= 0) & (made > -EXPORTING))
    imported = mains.clip(lower=0)
    lag = _lag(imported - exported, made, period)
    moved = made.shift(-lag, fill_value=0 if made.iloc[-1] == 0 else np.nan)
    slowest = max(each.period or 0 for each in house.generation)
    used = _evened(imported - exported + moved, period, max(slowest, CLOUD_SECONDS))
    flows = {"imported": imported, "exported": exported, "made": made, "used": used}
    return pd.DataFrame(flows).assign(seconds=period, lag=lag * period)


def _at(times: pd.DatetimeIndex, period: float, channels: Sequence[Channel]) -> pd.Series:
    """The sum of channels in these slots, though they are logged more slowly or not by night."""
    total = pd.Series(0.0, times)
    for channel in channels:
        samples = known(channel.samples(period))
        means = samples.groupby(slots_of(samples.index, period)).mean()
        if means.empty:
            return total * np.nan
        slots, own = slots_of(times, period), means.index.to_numpy()
        before = np.searchsorted(own, slots, "right").clip(1) - 1
        after = np.searchsorted(own, slots).clip(max=len(own) - 1)
        apart = (np.abs(own[after] - slots) + np.abs(slots - own[before])) * period
        is_known = apart <= max(2.5 * (channel.period or 0), BRIDGED_SECONDS)
        watts = pd.Series(np.interp(slots, own, means), times).where(is_known)
        # An inverter sleeps at the times of day at which it never makes anything that month.
        faint = 0.1 * means.abs().max()
        clock = [times.month, nanoseconds(times) // (900 * 10**9) % 96]
        is_beyond = (slots < own[0]) | (slots > own[-1])  # Where no reading marks the dawn.
        is_sunny = watts.abs().groupby(clock).transform("max") > np.where(
            is_beyond, faint / 20, faint
        )
        is_dim = np.maximum(*np.abs(means.to_numpy()[[before, after]])) <= faint
        total += watts.mask(~is_known & ~is_sunny & is_dim & (apart < 86_400), 0)
    return total


def _lag(net: pd.Series, made: pd.Series, period: float) -> int:
    """The slots by which to move the generation earlier, if that clearly smooths the sum."""
    stride, span = max(1, round(30 / period)), max(1, round(CLOUD_SECONDS / period))
    lags = np.arange(0, LONGEST_LAG / period + 1, stride, dtype=int)
    ours, theirs = net.diff(span).to_numpy(), made.diff(span).to_numpy()
    rows = np.flatnonzero((made > 0).to_numpy() | (net < 0).to_numpy())
    rows = rows[rows + lags[-1] < len(net)]
    rows = rows[:: 1 + len(rows) // 20_000]
    changes = np.abs(ours[rows] + theirs[rows + lags[:, None]])
    changes = changes[:, ~np.isnan(changes).any(axis=0)]
    if changes.shape[1] < 12 * span / (1 + len(net) // 20_000):
        return 0
    roughness = changes.mean(axis=1)
    return int(lags[roughness.argmin()]) if roughness.min() < 0.9 * roughness[0] else 0


def _evened(used: pd.Series, period: float, seconds: float) -> pd.Series:
    """A time in which the sum is ever negative gets its mean, or no reading if that is too."""
    groups = used.groupby(slots_of(used.index, max(seconds, period)))
    is_sound = used.isna() | (groups.transform("min") >= 0)
    used = used.where(is_sound, groups.transform("mean"))
    return used.where(used >= 0)
