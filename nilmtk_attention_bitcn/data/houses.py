"""Houses with metered appliances, made ready for training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data.series import (
    Stretch,
    Watts,
    check_not_coarser,
    check_readings,
    to_stretches,
)

MOST_VALIDATION_ROWS = 500_000


@dataclass(frozen=True)
class House:
    """Watts by time. The Series need not share an index; an all-NaN one was not metered."""

    mains: pd.Series
    appliances: Mapping[Name, pd.Series]

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> "House":
        """From a `mains` column, and a column an appliance."""
        return cls(table["mains"], {name: table[name] for name in table if name != "mains"})

    @property
    def has_readings(self) -> bool:
        return self.mains.count() > 0 and any(each.count() for each in self.appliances.values())

    def check(self, label: str) -> None:
        check_readings(self.mains, f"The mains of {label}")
        for name, readings in self.appliances.items():
            check_readings(readings, f"{name!r} of {label}")
        meters = [each for each in (self.mains, *self.appliances.values()) if not each.empty]
        if len({readings.index.tz is None for readings in meters}) > 1:
            raise ValueError(f"Some meters of {label} have a time zone and others have none.")

    def stretches(self, names: Sequence[Name], period: float, label: str) -> list[Stretch]:
        """The parts where the mains and at least one of the named appliances were metered."""
        check_not_coarser(self.mains, period, f"The mains of {label}")
        meters = [self.appliances.get(name, pd.Series(dtype="float32")) for name in names]
        parts = []
        for stretch in to_stretches(self.mains, period, meters):
            metered = np.asarray(~np.isnan(stretch.appliances).all(axis=1))
            if metered.any():
                last = len(metered) - metered[::-1].argmax()
                parts.append(stretch.cut(int(metered.argmax()), int(last)))
        return parts


def hold_out(
    houses: Sequence[Sequence[Stretch]], fraction: float, thresholds: Watts
) -> tuple[list[Stretch], list[Stretch]]:
    """Split into training and validation, by taking one unbroken block from each house.

    The block is the one in which each appliance's share of the activity is nearest to the
    block's share of the rows, so that a rare appliance does not lose its few runs.
    """
    all_rows = sum(len(stretch) for house in houses for stretch in house)
    fraction = min(fraction, MOST_VALIDATION_ROWS / all_rows)
    training: list[Stretch] = []
    validation: list[Stretch] = []
    for house in houses:
        on = np.concatenate([stretch.appliances >= thresholds for stretch in house])
        first, last = _typical_block(on, int(fraction * len(on)))
        training += _rows(house, 0, first) + _rows(house, last, len(on))
        validation += _rows(house, first, last)
    return training, validation


def _typical_block(on: NDArray[np.bool_], size: int) -> tuple[int, int]:
    if size == 0:
        return 0, 0
    firsts = np.linspace(len(on) - size, 0, 20).astype(int)
    activity = np.maximum(on.sum(axis=0), 1)
    shares = np.array([on[first : first + size].sum(axis=0) / activity for first in firsts])
    first = firsts[np.square(shares - size / len(on)).sum(axis=1).argmin()]
    return first, first + size


def _rows(house: Sequence[Stretch], first: int, last: int) -> list[Stretch]:
    """These rows of the stretches laid end to end."""
    parts = []
    for stretch in house:
        if max(first, 0) < min(last, len(stretch)):
            parts.append(stretch.cut(max(first, 0), last))
        first, last = first - len(stretch), last - len(stretch)
    return parts
