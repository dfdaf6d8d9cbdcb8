"""From the times on a wall clock to instants, across both clock changes."""

import re
from datetime import tzinfo
from functools import cache
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError, suggestion

Zone = str | tzinfo

HOUR = np.timedelta64(1, "h")


@cache
def zone_named(name: str) -> str:
    known = {each.casefold(): each for each in available_timezones()}
    if name.casefold() not in known:
        hint = suggestion(name, known.values())
        hint = hint if hint.startswith("Did") else "One is 'Europe/London'."
        raise InputError(f"There is no time zone {name!r}. {hint}")
    return known[name.casefold()]


def zone_in(header: str) -> Zone | None:
    """As in `Time (America/New_York)` and `time_utc`."""
    if found := re.search(
        r"(?i)(africa|america|asia|atlantic|australia|europe|pacific|us)/[\w/ -]+", header
    ):
        return zone_named(found[0].strip().replace(" ", "_"))
    if found := re.search(
        r"(?i)(?<![a-z])(?:utc|gmt)(?![a-z])\s*(?:([+-])(\d\d?):?(\d\d)?)?", header
    ):
        sign, hours, minutes = found.groups("0")
        return pd.Timestamp(f"2000-01-01 00:00{sign.replace('0', '+')}{hours:0>2}:{minutes:0>2}").tz
    return None


def localized(wall: pd.DatetimeIndex, zone: Zone) -> pd.DatetimeIndex:
    """The order of the rows tells apart the two hours that share a name. NaT where it cannot."""
    times = wall.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    rows = np.flatnonzero(times.isna())
    if not len(rows):
        return times
    doubtful = wall[rows]
    summer, winter = (
        doubtful.tz_localize(zone, ambiguous=np.full(len(rows), each), nonexistent="NaT")
        for each in (True, False)
    )
    if summer.hasnans:
        raise InputError(
            f"There was no {doubtful[summer.isna()][0]} in {zone}: the clocks went forward. "
            "If the file's times never change with the season, give `timezone='UTC'`."
        )
    first, second = np.minimum(summer.asi8, winter.asi8), np.maximum(summer.asi8, winter.asi8)
    instants, nights = times.asi8.copy(), doubtful.normalize()
    for night in (np.flatnonzero(nights == each) for each in nights.unique()):
        night = night if wall[0] <= wall[-1] else night[::-1]
        is_second = _is_second_pass(doubtful.asi8[night])
        if is_second is not None:
            instants[rows[night]] = np.where(is_second, second[night], first[night])
    return pd.DatetimeIndex(instants.view("M8[ns]")).tz_localize("UTC").tz_convert(zone)


def _is_second_pass(wall: np.ndarray) -> np.ndarray | None:
    steps = np.diff(wall, prepend=wall[0] - 1)
    if (steps < 0).sum() == 1:
        return np.cumsum(steps < 0) > 0
    # Sorted by the wall clock, the two passes alternate.
    return steps == 0 if (steps >= 0).all() else None


def check_clocks_never_go_back(wall: pd.DatetimeIndex) -> None:
    """Without a zone, the hour that comes twice would be averaged into one."""
    hours, rows = np.unique(wall.to_numpy()[_at_night(wall)].astype("M8[h]"), return_counts=True)
    count = dict(zip(hours, rows, strict=True))
    for hour in hours:
        around = [count.get(hour + step * HOUR, 0) for step in (-1, 1)]
        if all(1.7 * each < count[hour] < 2.3 * each for each in around):
            raise InputError(
                f"The hour from {pd.Timestamp(hour)} comes twice, as when the clocks go back. "
                "Name the zone, as in `timezone='Europe/London'`."
            )


def _at_night(wall: pd.DatetimeIndex) -> np.ndarray:
    """From Saturday at 22:00 to Sunday at 05:00, which is when clocks change."""
    in_week = wall.asi8 // (3600 * 10**9)
    in_week %= 7 * 24  # 1970 began on a Thursday.
    return (in_week >= 70) & (in_week < 77)
