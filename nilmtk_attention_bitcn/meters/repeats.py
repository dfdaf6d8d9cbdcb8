"""Rows that share a time: copies, readings quicker than the clock, or several meters mixed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.errors import InputError

MOST_CLASHES = 0.02
"""Of the rows. So few are slips of the logger's clock."""

_SEVERAL_METERS = (
    "so it seems to hold several meters. "
    "Give each a column or a file of its own, or add a column 'meter' that names them."
)


def in_order(numbers: pd.Series, *, can_average: bool = True) -> pd.Series:
    """Sorted, and without rows that repeat another. Of energies at one time, the last is kept."""
    was_sorted = numbers.index.is_monotonic_increasing or numbers.index.is_monotonic_decreasing
    if not numbers.index.is_monotonic_increasing:
        numbers = numbers.sort_index(kind="stable")
    times = numbers.index.asi8
    repeats = np.flatnonzero(times[1:] == times[:-1])
    if not len(repeats):
        _check_no_meters_in_bursts(numbers)
        return numbers
    rows = np.union1d(repeats, repeats + 1)
    shared = pd.DataFrame({"time": times[rows], "value": numbers.array[rows]})
    is_kept = np.ones(len(numbers), bool)
    is_kept[rows] = ~shared.duplicated()
    clashes = shared[is_kept[rows]].dropna()["time"].duplicated()
    is_one_meter = can_average and was_sorted and not _alternates(numbers.to_numpy())
    if clashes.sum() > max(MOST_CLASHES * len(numbers), 2) and not is_one_meter:
        raise InputError(
            f"{numbers.name!r} has different readings for the same times, first at "
            f"{numbers.index[rows[clashes.idxmax()]]}, {_SEVERAL_METERS}"
        )
    numbers = numbers[is_kept]
    return numbers if can_average else numbers[~numbers.index.duplicated(keep="last")]


def _check_no_meters_in_bursts(numbers: pd.Series) -> None:
    """As when a logger asks each meter in turn, and then waits."""
    head = numbers.iloc[:10_000]
    steps = np.diff(head.index.asi8)
    if (
        len(steps) > 100
        and steps.mean() > 2 * np.quantile(steps, 0.4)
        and _alternates(head.to_numpy(), 0.3)
    ):
        raise InputError(f"{numbers.name!r} jumps to and fro between levels, {_SEVERAL_METERS}")


def _alternates(values: NDArray[np.floating], ratio: float = 0.7) -> bool:
    """Whether a value is much more like the one a few rows back than like the one before it."""
    values = values[~np.isnan(values)][:100_000]
    lags = range(1, min(13, len(values) // 3))
    changes = [np.abs(values[lag:] - values[:-lag]).mean() for lag in lags]
    return len(changes) > 1 and min(changes[1:]) < ratio * changes[0]
