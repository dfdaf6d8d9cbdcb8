"""Readings one at a time."""

import math
import warnings
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.series import BRIDGED_SECONDS, MAX_WATTS, is_coarser, sample_period
from nilmtk_attention_bitcn.engine.model import Model, model_for
from nilmtk_attention_bitcn.engine.streaming import Row, SlotStream
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.meters.plausibility import check_suits_model

ENOUGH_READINGS = 12
"""To show their period, to show their unit, or to show that the logger's clock was set back."""
CHECKED_READINGS = 1000
"""The mains is checked before its first estimate, and again when this many readings have come."""
SET_BACK = timedelta(hours=2)
"""Readings that go back less than this are taken for repeats."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Reading = tuple[timedelta, float]
"""The time since 1970, and watts."""


class Estimate(NamedTuple):
    time: datetime
    mains: float
    appliances: dict[str, float]
    """Watts. They and the mains are NaN in a gap."""


class Stream:
    """Gives the rows of `disaggregate`, each after at most `delay` seconds, in constant memory.

    A reading that cannot be right is left out with a warning, and counted in `left_out`.

    Args:
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
    """

    def __init__(self, model: PathName | None = None) -> None:
        self.model: Model | None = None if model is None else model_for(model, None)
        self.left_out = 0
        self._wanted, self._has_estimated = model, False
        self._slots: SlotStream | None = None
        self._first: list[Reading] = []
        self._doubtful: list[Reading] = []
        self._latest: timedelta | None = None
        self._zone: tzinfo | None = None

    @property
    def delay(self) -> float | None:
        """Seconds. None until the model is chosen."""
        return SlotStream(self.model.runtime).delay if self.model else None

    def push(self, time: datetime, watts: float) -> list[Estimate]:
        """Take the `watts` at a `time`, or NaN for none, and return the rows now complete."""
        if math.isnan(watts):
            return []
        if abs(watts) > MAX_WATTS:
            return self.leave_out(f"{watts} W at {time}: it is impossibly large.")
        if self._latest is not None and (time.tzinfo is None) != (self._zone is None):
            return self.leave_out(f"{time}: some times have a zone and some have none.")
        self._zone = time.tzinfo
        since = (time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH
        return self._estimates(self._take(self._confirmed((since, watts))))

    def finish(self) -> list[Estimate]:
        """The rows that are left, as at the end of a file."""
        if self._doubtful and self._doubtful[0][0] < (self._latest or timedelta.min):
            self._drop_doubtful()
        rows, self._doubtful = self._take(self._doubtful), []
        rows += self._begin() if self._first and not self._slots else []
        return self._estimates(rows + (self._slots.finish() if self._slots else []))

    def leave_out(self, what: str) -> list[Estimate]:
        self.left_out += 1
        # Without a registry, which would remember every message.
        warnings.warn_explicit(f"Left out {what}", UserWarning, __file__, 0)
        return []

    def _confirmed(self, reading: Reading) -> list[Reading]:
        """A jump in time is believed only when the next readings carry on from it."""
        time, latest = reading[0], self._latest
        if latest is not None and 0 <= (time - latest).total_seconds() <= BRIDGED_SECONDS:
            self._drop_doubtful()
            return [reading]
        goes_back = latest is not None and time < latest
        if self._doubtful:
            last = self._doubtful[-1][0]
            if time < last or goes_back != (latest is not None and last < latest):
                self._drop_doubtful()
        self._doubtful.append(reading)
        if latest is not None and goes_back and latest - time < SET_BACK:
            self._drop_doubtful()
        if len(self._doubtful) < (ENOUGH_READINGS if goes_back else 2):
            return []
        confirmed, self._doubtful = self._doubtful, []
        return confirmed

    def _drop_doubtful(self) -> None:
        while self._doubtful:
            self.leave_out(f"{self._time(self._doubtful.pop(0)[0])}: it is out of order.")

    def _take(self, readings: list[Reading]) -> list[Row]:
        rows = []
        for time, watts in readings:
            step = math.inf if self._latest is None else (time - self._latest).total_seconds()
            self._latest = time
            if len(self._first) < CHECKED_READINGS:
                self._first.append((time, watts))
                if len(self._first) == CHECKED_READINGS:
                    self._check_mains()
            if self._slots:
                rows += self._slots.push(time, watts)
            elif self.model and not is_coarser(step, self.model.spec.period):
                rows += self._begin(is_fine_enough=True)
            elif len(self._first) >= ENOUGH_READINGS:
                rows += self._begin()
        return rows

    def _begin(self, is_fine_enough: bool = False) -> list[Row]:
        period = None if is_fine_enough else sample_period(self._first_mains().index)
        if period is None and self._wanted is None:
            raise InputError("There are too few readings to show how often they come.")
        self.model = model_for(self._wanted, period)
        self._slots = SlotStream(self.model.runtime)
        return [row for reading in self._first for row in self._slots.push(*reading)]

    def _estimates(self, rows: list[Row]) -> list[Estimate]:
        if not (rows and self.model):
            return []
        self._has_estimated = self._has_estimated or self._check_mains()
        names, period = self.model.columns, timedelta(seconds=self.model.spec.period)
        return [
            Estimate(self._time(slot * period), mains, dict(zip(names, watts, strict=True)))
            for slot, (mains, *watts) in rows
        ]

    def _time(self, since: timedelta) -> datetime:
        time = _EPOCH + since
        return time.astimezone(self._zone) if self._zone else time.replace(tzinfo=None)

    def _check_mains(self) -> bool:
        """Whether it could be checked. A start at 0 W, or one wild reading, says nothing."""
        mains = self._first_mains().replace(0, np.nan).dropna()
        if self.model and len(mains) >= ENOUGH_READINGS:
            check_suits_model(mains.clip(*mains.quantile([0.1, 0.9])), self.model.spec.mains.mean)
        return len(mains) >= ENOUGH_READINGS or len(self._first) == CHECKED_READINGS

    def _first_mains(self) -> pd.Series:
        times, watts = zip(*self._first, strict=True)
        return pd.Series(watts, pd.DatetimeIndex(np.array(times, "m8[us]").view("M8[us]")), float)
