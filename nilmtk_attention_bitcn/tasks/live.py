"""Readings one at a time."""

import math
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.data.series import MAX_WATTS, sample_period
from nilmtk_attention_bitcn.engine.streaming import Row, SlotStream
from nilmtk_attention_bitcn.meters.plausibility import check_suits_model
from nilmtk_attention_bitcn.tasks.models import Loaded, ModelName, load_model

READINGS_FOR_PERIOD = 12
CHECKED_READINGS = 1000
"""The mains is checked before its first estimate, and again each time this many more have come."""

_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Estimate(NamedTuple):
    time: datetime
    mains: float
    appliances: dict[str, float]
    """Watts. They and the mains are NaN in a gap."""


class Stream:
    """Gives the rows of `disaggregate`, each after at most `delay` seconds, in constant memory.

    Without a model, a pretrained one is chosen by the period of the first readings.
    """

    def __init__(self, model: ModelName | None = None) -> None:
        self._wanted = model
        self.model: Loaded | None = None if model is None else load_model(model, None)
        self._slots: SlotStream | None = None
        self._unchecked: list[tuple[int, float]] = []
        self._has_estimated = False
        self._zone: tzinfo | None = None

    @property
    def delay(self) -> float | None:
        """Seconds. None until the model is chosen."""
        return SlotStream(self.model.predictor.runtime).delay if self.model else None

    def push(self, time: datetime, watts: float) -> list[Estimate]:
        """Take a reading, or NaN for none, and return the rows that it completes."""
        if math.isnan(watts):
            return []
        self.check(time, watts)
        self._zone = time.tzinfo
        self._unchecked.append((_microseconds(time), watts))
        if self._slots:
            return self._estimates(self._push(self._slots, self._unchecked[-1:]))
        return self._estimates(self._begin() if len(self._unchecked) >= READINGS_FOR_PERIOD else [])

    def finish(self) -> list[Estimate]:
        """The rows that are left, as at the end of a file."""
        rows = self._begin() if self._unchecked and not self._slots else []
        return self._estimates(rows + (self._slots.finish() if self._slots else []))

    def check(self, time: datetime, watts: float) -> None:
        """Refuse a reading as `push` would. The stream can go on with the next."""
        if abs(watts) > MAX_WATTS:
            raise ValueError(f"{watts} W at {time} is impossibly large.")
        if self._unchecked and (time.tzinfo is None) != (self._zone is None):
            raise ValueError(f"Some times have a zone and some have none, such as {time}.")
        if self._unchecked and _microseconds(time) < self._unchecked[-1][0]:
            raise ValueError(f"{time} is before the reading that came last.")

    def _begin(self) -> list[Row]:
        period = sample_period(self._unchecked_mains().index)
        if period is None and self._wanted is None:
            raise ValueError("There are too few readings to show how often they come.")
        self.model = load_model(self._wanted, period)
        self._slots = SlotStream(self.model.predictor.runtime)
        return self._push(self._slots, self._unchecked)

    def _push(self, slots: SlotStream, readings: list[tuple[int, float]]) -> list[Row]:
        step = round(slots.period * 1e6)
        return [row for instant, watts in readings for row in slots.push(instant // step, watts)]

    def _estimates(self, rows: list[Row]) -> list[Estimate]:
        if not self.model:
            return []
        predictor = self.model.predictor
        if len(self._unchecked) >= CHECKED_READINGS or (rows and not self._has_estimated):
            mains, self._unchecked = self._unchecked_mains(), self._unchecked[-1:]
            check_suits_model(mains, predictor.runtime.scope.usual_watts)
        if not rows:
            return []
        self._has_estimated = True
        names = [as_text(profile.name) for profile in predictor.profiles]
        return [
            Estimate(
                self._time(slot * predictor.period), mains, dict(zip(names, watts, strict=True))
            )
            for slot, (mains, *watts) in rows
        ]

    def _time(self, seconds: float) -> datetime:
        time = _EPOCH + timedelta(seconds=seconds)
        return time.astimezone(self._zone) if self._zone else time.replace(tzinfo=None)

    def _unchecked_mains(self) -> pd.Series:
        instants, watts = zip(*self._unchecked, strict=True)
        return pd.Series(watts, pd.DatetimeIndex(np.array(instants, "M8[us]")))


def _microseconds(time: datetime) -> int:
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
