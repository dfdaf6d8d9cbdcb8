"""The mains, split into shares that add up to it at every moment."""

import numpy as np
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import Watts

ALWAYS_ON, LARGE, REST = UNNAMED = "always on", "other large loads", "unexplained rest"

FLOOR_QUANTILE = 0.05
"""The always-on load is the power that the mains is below for this share of a day."""
LARGE_WATTS = 1000
"""Above the always-on load and the appliances, this much is a large load."""


def shares_of(mains: Watts, appliances: Watts, days: NDArray[np.int64]) -> Watts:
    """A row a slot: the appliances, and then `UNNAMED`. None is negative.

    Args:
        mains: with no gaps.
        appliances: estimates, which are scaled down wherever their sum is above the mains.
        days: the local day of each slot.
    """
    mains, total = np.maximum(mains, 0), appliances.sum(axis=1)
    fitting = np.divide(mains, total, out=np.ones_like(mains), where=total > mains)
    unnamed = np.maximum(mains - total, 0)
    always_on = np.minimum(_daily_floor(mains, days), unnamed)
    varying = unnamed - always_on
    is_large = varying >= LARGE_WATTS
    # The lights and the like stay on under a large load.
    usual = 0 if is_large.all() else np.median(varying[~is_large])
    large = np.where(is_large, varying - usual, 0)
    return np.column_stack([appliances * fitting[:, None], always_on, large, varying - large])


def _daily_floor(mains: Watts, days: NDArray[np.int64]) -> Watts:
    by_day = np.split(mains, np.flatnonzero(np.diff(days)) + 1)
    floors = np.array([np.quantile(day, FLOOR_QUANTILE) for day in by_day], np.float32)
    lengths = np.array([len(day) for day in by_day])
    # A few hours may all be busy ones, so such a day is held to the floor of the others.
    is_short = lengths < 0.75 * lengths.max()
    floors[is_short] = np.minimum(floors[is_short], np.median(floors[~is_short]))
    return floors.repeat(lengths)
