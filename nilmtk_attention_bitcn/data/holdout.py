"""Choosing the rows that validate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import Stretch, Watts

MOST_VALIDATION_ROWS = 500_000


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
