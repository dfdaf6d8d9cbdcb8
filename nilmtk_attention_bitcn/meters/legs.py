"""Columns that add up to one meter: phases that run together, or tariffs that take turns."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.channels import Channel, find_periods
from nilmtk_attention_bitcn.data.series import known, nanoseconds
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.names import is_phase

EXAMINED_ROWS = 5000


def as_legs(channels: Mapping[str, Channel]) -> list[Channel]:
    """Channels to be summed, with those that take turns made into one."""
    _check_none_is_the_total(channels)
    legs: list[Channel] = []
    for channel in channels.values():
        turns = (n for n, leg in enumerate(legs) if _alone(leg, channel) and _alone(channel, leg))
        if (number := next(turns, None)) is None:
            legs.append(channel)
        else:
            legs[number] = _in_turn(legs[number], channel)
    return legs


def _alone(channel: Channel, other: Channel) -> bool:
    """Whether the other has hardly a reading when this one has."""
    if not (channel.period and other.period and channel.watts.count() and other.watts.count()):
        return False
    times, theirs = (nanoseconds(known(each.watts).index) for each in (channel, other))
    times = times[:: 1 + len(times) // EXAMINED_ROWS]
    near = 0.75e9 * max(channel.period, other.period)
    is_met = np.searchsorted(theirs, times + int(near)) > np.searchsorted(theirs, times - int(near))
    return bool(is_met.mean() < 0.05)


def _in_turn(one: Channel, other: Channel) -> Channel:
    rows = pd.concat(
        pd.DataFrame({"watts": each.watts, "seconds": _lasting(each)}) for each in (one, other)
    )
    rows = rows.dropna().sort_index(kind="stable")
    until_next = np.diff(nanoseconds(rows.index), append=np.iinfo(np.int64).max) / 1e9
    return replace(
        max(one, other, key=lambda each: len(each.watts)),
        watts=rows["watts"],
        seconds=np.minimum(rows["seconds"].to_numpy(), until_next),
        periods=find_periods(rows.index),
    )


def _lasting(channel: Channel) -> NDArray[np.float64] | float | None:
    return channel.period if channel.seconds is None else channel.seconds


def _check_none_is_the_total(channels: Mapping[str, Channel]) -> None:
    if len(channels) < 3 or all(map(is_phase, channels)):
        return
    heads = {name: each.watts.iloc[:EXAMINED_ROWS] for name, each in channels.items()}
    rows = pd.DataFrame({n: each[~each.index.duplicated()] for n, each in heads.items()}).dropna()
    rows = rows.loc[:, rows.any()]
    for name in rows if len(rows) > 10 and len(rows.columns) > 2 else []:
        if (2 * rows[name] - rows.sum(axis="columns")).abs().sum() < 0.01 * rows[name].abs().sum():
            raise InputError(
                f"{name!r} is the sum of the other phases, which would count twice. "
                f"Give it alone, with `mains={name!r}`."
            )
