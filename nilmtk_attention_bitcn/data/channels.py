"""One meter's readings, as they were measured."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import nanoseconds, times_of


@dataclass(frozen=True)
class Channel:
    watts: pd.Series
    period: float | None = None
    """The usual seconds between readings, where that is known."""
    kind: str = "W"
    """What the file held, in words."""
    seconds: NDArray[np.float64] | None = None
    """How long each reading lasts. None for samples, which stand for their moment alone."""

    @property
    def column(self) -> tuple[str, ...]:
        """The name of its readings, such as NILMTK's `("power", "active")`."""
        parts = self.watts.name if isinstance(self.watts.name, tuple) else (self.watts.name,)
        return tuple(str(part) for part in parts if part is not None)

    def samples(self, period: float) -> pd.Series:
        """Samples as they are, and readings that last as their mean over each slot."""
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

        joules, covered = (
            in_each_slot(self.watts.to_numpy()[is_known] * seconds),
            in_each_slot(seconds),
        )
        watts = (joules / np.where(covered > 1e-6, covered, np.nan)).round(4)
        return pd.Series(watts, times_of(slots, period, self.watts.index.tz), "float32")


def _covering(firsts: NDArray[np.int64], lasts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Every whole number in some of these rising ranges, once."""
    firsts = np.maximum(firsts, np.append(firsts[0], lasts[:-1] + 1))
    counts = np.maximum(lasts - firsts + 1, 0)
    return np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
