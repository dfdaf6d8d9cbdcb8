"""Enough about a model's training data to know it again, and too little to read it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import Slots, Stretch, in_slots, joined

SECONDS_APART, MOST_MARKS = 600, 4096
DIGITS, GAP = "0123456789abcdef", "-"
ZONE_SHIFTS = range(-26 * 3600, 26 * 3600 + 1, 900)
"""The seconds by which naming a time zone, or another one, can move the same readings."""


@dataclass(frozen=True)
class Footprint:
    """The last hexadecimal digit of one house's mains, in whole watts, at regular slots."""

    start: int
    step: int
    marks: str

    @classmethod
    def of(cls, house: Sequence[Stretch], period: float) -> "Footprint":
        start, end = house[0].start, house[-1].start + len(house[-1])
        step = max(round(SECONDS_APART / period), 1 + (end - start) // MOST_MARKS)
        digits = _digits(house, np.arange(start, end, step))
        return cls(start, step, "".join((DIGITS + GAP)[each] for each in digits))


def seen_slots(footprints: Sequence[Footprint], house: House, period: float) -> list[range]:
    """The slots of the house that hold a footprint's readings, in whatever zone it is read."""

    @cache
    def moved_back(seconds: float) -> list[Stretch]:
        shift = pd.Timedelta(seconds=seconds)
        legs = [replace(leg, watts=leg.watts.shift(-1, shift)) for leg in house.mains]
        return (replace(house, mains=legs) if seconds else house).stretches(period)

    seen = []
    for footprint in footprints:
        slots = footprint.start + footprint.step * np.arange(len(footprint.marks))
        marks = np.array([DIGITS.find(each) for each in footprint.marks])
        end = int(slots[-1]) + footprint.step
        for shift in ZONE_SHIFTS:
            whole, part = divmod(shift, period)
            found = _digits(moved_back(part), slots + int(whole))
            compared = (found >= 0) & (marks >= 0)
            agreeing = (found == marks)[compared]
            # Other readings agree on one mark in sixteen. Among many shifts, that needs more proof.
            is_mostly = not shift and agreeing.sum() >= max(6, len(agreeing) / 2)
            if is_mostly or _has_streak(agreeing, marks[compared]):
                seen.append(range(footprint.start + int(whole), end + int(whole) + bool(part)))
    return seen


def _has_streak(agreeing: NDArray[np.bool_], marks: Slots) -> bool:
    """Whether twenty changes of digit agree in a row. A steady load would agree by chance."""
    return bytes([True] * 20) in agreeing[np.diff(marks, prepend=-1) != 0].tobytes()


def _digits(house: Sequence[Stretch], slots: Slots) -> Slots:
    """-1 in a gap."""
    near = [each for each in house if slots[0] - len(each) < each.start <= slots[-1]]
    watts = in_slots(joined(near)[:, None], near, slots)[:, 0]
    return np.where(np.isnan(watts), -1, watts.round() % 16).astype(np.int64)
