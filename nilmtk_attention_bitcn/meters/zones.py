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


def has_all(zone: Zone, wall: pd.DatetimeIndex) -> bool:
    """Whether none of these times was skipped there."""
    return not wall.tz_localize(zone, np.ones(len(wall), bool), nonexistent="NaT").hasnans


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


def check_wall_clock(readings: pd.Series, *, has_zone: bool) -> None:
    """Refuse times that give two hours one name, as the two would be averaged into one."""
    wall = readings.index
    is_sorted = bool((wall.asi8[1:] > wall.asi8[:-1]).all())
    if not is_sorted:
        _check_is_not_twelve_hours(wall)
        wall = wall[~pd.DataFrame({"time": wall.asi8, "value": readings.array}).duplicated()]
    if has_zone:
        return
    times = wall.to_numpy() if is_sorted else np.sort(wall.to_numpy())
    hours = np.arange(times[0].astype("M8[h]"), times[-1].astype("M8[h]") + 2 * HOUR)
    rows = np.diff(np.searchsorted(times, hours))
    before, own, after = rows[:-2], rows[1:-1], rows[2:]
    is_double = (1.7 * np.maximum(before, after) < own) & (own < 2.3 * np.minimum(before, after))
    for hour in pd.DatetimeIndex(hours[1:-2][is_double]):
        if (hour.hour >= 22 or hour.hour < 5) and _comes_twice(wall, hour):
            raise InputError(
                f"The hour from {hour} comes twice, as when the clocks go back. "
                "Name the zone, as in `timezone='Europe/London'`."
            )


def _comes_twice(wall: pd.DatetimeIndex, hour: pd.Timestamp) -> bool:
    """A log of changes can be twice as busy for an hour, but only by chance on the usual night."""
    steps = np.diff(wall[(wall >= hour) & (wall < hour + HOUR)].asi8)
    is_in_order = (steps > 0).all() or (steps < 0).all()
    return not is_in_order or (hour + 2 * HOUR).day_name() == "Sunday"


def _check_is_not_twelve_hours(wall: pd.DatetimeIndex) -> None:
    hours = wall.hour.to_numpy()
    if hours.min() < 1 or hours.max() != 12:
        return
    is_same_day = np.diff(wall.normalize().asi8) == 0
    wraps = ((hours[:-1] == 12) & (hours[1:] == 1) & is_same_day).any()
    if wraps or (hours.min() == 1 and wall.duplicated().mean() > 0.2):
        raise InputError(
            "Its hours go from 1 to 12 with no AM or PM, so morning and evening are mixed. "
            "Save it with a 24-hour clock."
        )
