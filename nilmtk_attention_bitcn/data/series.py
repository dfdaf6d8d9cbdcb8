"""From timestamped readings to regular, gap-free stretches, and back.

Time is counted in slots: whole sample periods since 1970.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.errors import InputError

Watts = NDArray[np.float32]
Slots = NDArray[np.int64]

BRIDGED_SECONDS = 180
"""A gap is bridged if it lasts no longer than this, or is a single missing reading."""

LONGEST_WRITTEN_GAP = 86_400
"""Seconds. A longer gap gets one empty row, so that a stray date cannot fill the disk."""

PERIOD_TOLERANCE = 1.1
"""Meter clocks drift, so a period this much longer than another still counts as the same."""

MAX_WATTS = 1e9
ROWS_AT_ONCE = 1_000_000
MOST_STEPS = 100_000
"""Of those between rows, spread over the data, are enough to show its period."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive slots of one house, with no long gap."""

    start: int
    mains: Watts
    appliances: Watts
    """A row a slot and a column an appliance; NaN where it was not metered."""

    def __len__(self) -> int:
        return len(self.mains)

    def cut(self, first: int, last: int) -> "Stretch":
        return Stretch(self.start + first, self.mains[first:last], self.appliances[first:last])

    def widened(self, appliances: int) -> "Stretch":
        """With unmetered columns added, up to this number."""
        missing = appliances - self.appliances.shape[1]
        if not missing:
            return self
        labels = np.pad(self.appliances, ((0, 0), (0, missing)), constant_values=np.nan)
        return replace(self, appliances=labels)


def check_readings(readings: pd.Series, what: str) -> None:
    """Refuse anything but timestamped watts. NaN is a missing reading."""
    if readings.empty:
        return
    if not isinstance(readings.index, pd.DatetimeIndex):
        raise TypeError(f"{what} needs a DatetimeIndex, not a {type(readings.index).__name__}.")
    if readings.index.hasnans:
        raise InputError(f"{what} has rows without a timestamp.")
    if not pd.api.types.is_numeric_dtype(readings) and readings.notna().any():
        raise TypeError(f"{what} must hold watts as numbers, not {readings.dtype} values.")
    impossible = np.abs(_as_array(readings)) > MAX_WATTS
    if impossible.any():
        row = impossible.argmax()
        raise InputError(
            f"{what} has infinite or impossibly large values, "
            f"the first at {readings.index[row]}: {readings.iloc[row]}."
        )


def sample_period(index: pd.Index) -> float | None:
    """The usual seconds between rows, or None if there are too few rows to show it."""
    if len(index) < 3:
        return None
    times = nanoseconds(index if index.is_monotonic_increasing else index.sort_values())
    stride = 1 + len(times) // MOST_STEPS | 1  # Odd, or rows that come in pairs could hide.
    steps = (times[1::stride] - times[:-1:stride]) / 1e9
    steps = steps[steps > 0]
    # The commonest step is not moved by holes, and rounding takes out a logger's jitter.
    rounded = np.where(steps < 0.9, steps.round(3), steps.round())
    if len(steps) > 1 and (rounded == rounded[0]).all():
        return float(rounded[0])
    sizes, counts = np.unique(rounded, return_counts=True)
    if len(steps) >= 10 and counts.max() <= len(steps) / 10:
        return float(np.median(steps))
    return float(sizes[counts.argmax()]) if len(steps) and counts.max() > 1 else None


def is_coarser(found: float | None, period: float) -> bool:
    return found is not None and found > period * PERIOD_TOLERANCE


def check_period(found: float | None, period: float) -> None:
    """Refuse readings that are too far apart for a period: they could only be repeated."""
    if found and is_coarser(found, period):
        spelt = [
            f"{each / 60:g} minutes" if each >= 600 else f"{each:g} s" for each in (found, period)
        ]
        raise InputError(
            f"The readings are too coarse: one every {spelt[0]}, where one every {spelt[1]} or "
            f"faster is needed. Use finer data, or a model that was trained at {found:g} s."
        )


def kwh(summed_watts: Any, period: float) -> Any:
    """The energy of slots whose watts add up to this."""
    return summed_watts * period / 3.6e6


def known(readings: pd.Series) -> pd.Series:
    """Without NaN. Unlike `dropna`, this copies nothing where there is none."""
    return readings.dropna() if pd.isna(readings.values).any() else readings


def bridged_slots(period: float) -> int:
    """The most empty slots in a row that the reading before them fills."""
    return int(max(1, BRIDGED_SECONDS // period))


def gap_slots(first: int, end: int, period: float) -> range:
    """Those of a gap that get an empty row in a table."""
    return range(first, end if (end - first) * period <= LONGEST_WRITTEN_GAP else first + 1)


def to_stretches(
    mains: pd.Series, period: float, appliances: Sequence[pd.Series] = ()
) -> list[Stretch]:
    """Resample by mean, hold the last mains reading over short gaps and split at long ones."""
    starts, pieces = _gap_free_pieces(*_slot_means(mains, period), period)
    lengths = np.array([len(piece) for piece in pieces], np.int64)
    labels = np.full((lengths.sum(), len(appliances)), np.nan, np.float32)
    for column, readings in enumerate(appliances if pieces else []):
        for part in _in_parts(readings, period):
            slots, watts = _slot_means(part, period)
            rows = _rows_of(slots, starts, lengths)
            labels[rows[rows >= 0], column] = watts[rows >= 0]
    label_pieces = np.split(labels, np.cumsum(lengths))[:-1]
    return [Stretch(*parts) for parts in zip(starts.tolist(), pieces, label_pieces, strict=True)]


def _gap_free_pieces(slots: Slots, watts: Watts, period: float) -> tuple[Slots, list[Watts]]:
    """Where each starts, and its mains."""
    if not len(slots):
        return slots, []
    if slots[-1] - slots[0] == len(slots) - 1:
        return slots[:1].copy(), [watts]
    held = np.ones(len(slots), np.int64)
    np.subtract(slots[1:], slots[:-1], out=held[:-1])
    lasts = np.flatnonzero(held > 1 + bridged_slots(period))
    held[lasts] = 1
    firsts = np.append(0, lasts + 1)
    ends = np.cumsum(np.add.reduceat(held, firsts))
    return slots[firsts], np.split(np.repeat(watts, held), ends[:-1])


def joined(stretches: Sequence[Stretch]) -> Watts:
    """The mains of the stretches, end to end."""
    if len(stretches) == 1:
        return stretches[0].mains
    return np.concatenate([np.empty(0, np.float32), *(stretch.mains for stretch in stretches)])


def to_table(
    stretches: Sequence[Stretch], period: float, zone: tzinfo | None, names: Sequence[Any] = ()
) -> pd.DataFrame:
    """`mains` and the appliances, with a row for each slot and empty rows for the gaps."""
    ends = [gap_slots(a.start + len(a), b.start, period).stop for a, b in pairwise(stretches)]
    ends += [last.start + len(last) for last in stretches[-1:]]
    spans = [np.arange(each.start, end) for each, end in zip(stretches, ends, strict=True)]
    slots = np.concatenate([np.empty(0, np.int64), *spans])
    rows = [np.column_stack([each.mains, each.appliances]) for each in stretches]
    values = np.concatenate([np.empty((0, 1 + len(names)), np.float32), *rows])
    columns = pd.Index(["mains", *names], tupleize_cols=False)
    times = times_of(slots, period, zone)
    return pd.DataFrame(in_slots(values, stretches, slots), times, columns, copy=False)


def in_slots(values: Watts, stretches: Sequence[Stretch], slots: Slots) -> Watts:
    """Look up rows, given one for each slot of the stretches. Slots in a gap get NaN."""
    if not stretches:
        return np.full((len(slots), values.shape[1]), np.nan, np.float32)
    is_one_run = len(stretches) == 1 and len(slots) == len(values)
    if is_one_run and slots[0] == stretches[0].start and (np.diff(slots) == 1).all():
        return values
    starts = np.array([stretch.start for stretch in stretches])
    lengths = np.array([len(stretch) for stretch in stretches])
    rows = _rows_of(slots, starts, lengths)
    found = values.take(rows, axis=0)
    found[rows < 0] = np.nan
    return found


def slots_of(index: pd.Index, period: float) -> Slots:
    return nanoseconds(index) // round(period * 1e9) if len(index) else np.empty(0, np.int64)


def times_of(slots: Slots, period: float, zone: tzinfo | None) -> pd.DatetimeIndex:
    """When each slot starts."""
    times = pd.DatetimeIndex((slots * round(period * 1e9)).view("M8[ns]"), name="time")
    return times.tz_localize("UTC").tz_convert(zone)


def _rows_of(slots: Slots, starts: Slots, lengths: Slots) -> Slots:
    """Where each slot lies in the stretches laid end to end, or -1 if in none of them."""
    stretch = np.searchsorted(starts, slots, side="right") - 1
    offset = slots - starts[stretch]
    inside = (stretch >= 0) & (offset < lengths[stretch])
    return np.where(inside, (np.cumsum(lengths) - lengths)[stretch] + offset, -1)


def _in_parts(readings: pd.Series, period: float) -> list[pd.Series]:
    """Cut between slots, so that working on each needs little memory."""
    if len(readings) <= ROWS_AT_ONCE or not readings.index.is_monotonic_increasing:
        return [readings]
    times, step = nanoseconds(readings.index), round(period * 1e9)
    cuts = np.searchsorted(times, times[::ROWS_AT_ONCE] // step * step)
    return [readings.iloc[first:last] for first, last in pairwise([*cuts, len(times)])]


def _slot_means(readings: pd.Series, period: float) -> tuple[Slots, Watts]:
    readings = known(readings)
    if not readings.index.is_monotonic_increasing:
        readings = readings.sort_index(kind="stable")
    slots, watts = slots_of(readings.index, period), _as_array(readings)
    is_new = slots[1:] != slots[:-1]
    if is_new.all():
        return slots, watts
    firsts = np.flatnonzero(np.append(True, is_new))
    slots = slots[firsts]
    totals = np.add.reduceat(watts, firsts, dtype=np.float64)
    return slots, (totals / np.diff(firsts, append=len(watts))).astype(np.float32)


def nanoseconds(index: pd.DatetimeIndex) -> NDArray[np.int64]:
    return (index if index.unit == "ns" else index.as_unit("ns")).asi8


def _as_array(readings: pd.Series) -> Watts:
    return readings.to_numpy(np.float32, na_value=np.nan)
