"""One meter's readings, as they were measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import nanoseconds, sample_period, times_of

Periods = Sequence[tuple[int, float]]
"""Each period of a meter, after the time in nanoseconds from which it holds."""

OTHER_PERIOD = 1.4
"""Readings this much closer or further apart come at another period."""
SHORTEST_PART = 1800
"""Seconds. A change of period that is over sooner is a hiccup of the logger."""
QUIET_SECONDS = 280
"""A log of changes has no row for this long just because nothing changed."""


@dataclass(frozen=True)
class Channel:
    watts: pd.Series
    period: float | None = None
    """The usual seconds between readings, where that is known."""
    kind: str = "W"
    """What the file held, in words."""
    seconds: NDArray[np.float64] | None = None
    """How long each reading lasts. None for samples, which stand for their moment alone."""
    periods: Periods = ()
    """Empty unless the period changes."""
    last_digit: float = 0.0
    """In Wh, if the watts were worked out from energy."""

    def period_at(self, time: int) -> float | None:
        begun = [period for start, period in self.periods if start <= time]
        return begun[-1] if begun else self.periods[0][1] if self.periods else self.period

    def between(self, start: pd.Timestamp | None, end: pd.Timestamp | None) -> "Channel":
        """The readings from `start` and before `end`, and one that lasts into that time."""
        times = self.watts.index
        if not len(times) or not (start or end):
            return self
        if not times.is_monotonic_increasing:
            return replace(self, watts=self.watts.sort_index(kind="stable")).between(start, end)
        first, last = np.searchsorted(
            nanoseconds(times),
            [start.value if start else -(2**63), end.value if end else 2**63 - 1],
        )
        if self.seconds is None:
            return replace(self, watts=self.watts.iloc[first:last])
        rows = slice(max(first - 1, 0), last)
        return replace(self, watts=self.watts.iloc[rows], seconds=self.seconds[rows])

    def without(self, rows: NDArray[np.bool_]) -> "Channel":
        return replace(self, watts=self.watts.mask(rows)) if rows.any() else self

    @property
    def column(self) -> tuple[str, ...]:
        """The name of its readings, such as NILMTK's `("power", "active")`."""
        parts = self.watts.name if isinstance(self.watts.name, tuple) else (self.watts.name,)
        return tuple(str(part) for part in parts if part is not None)

    def samples(self, period: float) -> pd.Series:
        """Samples as they are, and readings that last as their mean in each slot half covered."""
        if self.seconds is None:
            return self.watts
        is_known = self.watts.notna().to_numpy() & (self.seconds > 0)
        if not is_known.any():
            return self.watts[:0]
        step = round(period * 1e9)
        starts, seconds = nanoseconds(self.watts.index)[is_known], self.seconds[is_known]
        ends = starts + (seconds * 1e9).round().astype(np.int64)
        slots = _covering(starts // step, (ends - 1) // step)
        knots = np.column_stack([starts, ends]).ravel() - starts[0]

        def in_each_slot(amounts: NDArray[np.float64]) -> NDArray[np.float64]:
            so_far = np.append(0, np.cumsum(amounts).repeat(2)[:-1])
            edges = slots * step - starts[0]
            return np.interp(edges + step, knots, so_far) - np.interp(edges, knots, so_far)

        joules = in_each_slot(self.watts.to_numpy()[is_known] * seconds)
        covered = in_each_slot(seconds)
        watts = (joules / np.where(covered >= period / 2 - 1e-6, covered, np.nan)).round(4)
        return pd.Series(watts, times_of(slots, period, self.watts.index.tz), "float32")


def find_periods(index: pd.Index, *, is_log: bool = False) -> Periods:
    """Of readings at these times. Empty if one period holds throughout."""
    if len(index) < 8 or np.ptp(nanoseconds(index)) < SHORTEST_PART * 1e9:
        return ()
    index = index if index.is_monotonic_increasing else index.sort_values()
    found = _periods(index, QUIET_SECONDS if is_log else 0) or []
    found[1:] = [new for old, new in pairwise(found) if new[1] != old[1]]
    return found if len(found) > 1 else ()


def run_edges(values: NDArray[np.generic]) -> NDArray[np.int64]:
    """The first row of each run of equal values, and then the number of rows."""
    return np.concatenate([[0], np.flatnonzero(values[1:] != values[:-1]) + 1, [len(values)]])


def _periods(index: pd.DatetimeIndex, quiet: float) -> list[tuple[int, float]]:
    """The commonest period, and in turn those of the long spells that do not keep to it."""
    if not (usual := sample_period(index)):
        return []
    times = nanoseconds(index)
    steps = np.diff(times)
    pace = (steps > max(usual * OTHER_PERIOD, quiet) * 1e9).view(np.int8)
    if usual > quiet:
        pace -= (steps < usual / OTHER_PERIOD * 1e9) & (steps > 0)
    del steps
    edges = run_edges(pace)
    firsts = edges[:-1][np.diff(edges) >= 3]  # One or two odd steps are gaps, or jitter.
    edges = np.append(firsts, len(pace))[run_edges(pace[firsts])]
    is_long = np.diff(times[edges]) >= SHORTEST_PART * 1e9
    found = [(int(times[0]), usual)]
    for first, last in zip(edges[:-1][is_long], edges[1:][is_long], strict=True):
        spell = index[first : last + 1]
        if pace[first] and len(spell) < len(index) and _has_own_period(spell, usual, quiet):
            found = found[:-1] if first == 0 or found[-1][0] == times[first] else found
            found += _periods(spell, quiet)
            found += [(int(times[last]), usual)] if last < len(pace) else []
    return found


def _has_own_period(index: pd.DatetimeIndex, usual: float, quiet: float) -> bool:
    """Stray readings in an outage have none, nor have lost readings or a log that is quiet."""
    period = sample_period(index)
    if not period or 1 / OTHER_PERIOD < period / usual < OTHER_PERIOD:
        return False
    steps = np.diff(nanoseconds(index)) / 1e9
    on_time = (np.abs(steps / period - 1) < 0.1).mean()
    is_proven = len(steps) >= (12 if on_time > 0.9 else 24)
    may_be_losses = not is_proven or (steps < usual * OTHER_PERIOD).mean() > 0.1
    if usual < period <= 4 * usual and may_be_losses:
        return False
    return on_time > 0.7 or (len(index) > 10 and not (quiet and period > usual))


def _covering(firsts: NDArray[np.int64], lasts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every whole number in some of these rising ranges, once."""
    firsts = np.maximum(firsts, np.append(firsts[0], lasts[:-1] + 1))
    counts = np.maximum(lasts - firsts + 1, 0)
    return np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
