"""Readings one at a time."""

import math
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.data.series import MAX_WATTS, is_coarser, sample_period
from nilmtk_attention_bitcn.engine.streaming import Row, SlotStream
from nilmtk_attention_bitcn.meters.plausibility import check_suits_model
from nilmtk_attention_bitcn.tasks.models import Loaded, ModelName, load_model

READINGS_FOR_PERIOD = 12
CHECKED_READINGS = 1000
"""The mains is checked before its first estimate, and again when this many readings have come."""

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
        self._first_readings: list[tuple[int, float]] = []
        self._has_estimated = False
        self._latest: int | None = None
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
        earlier, self._latest, self._zone = self._latest, _microseconds(time), time.tzinfo
        reading = (self._latest, watts)
        if len(self._first_readings) < CHECKED_READINGS:
            self._first_readings.append(reading)
            if len(self._first_readings) == CHECKED_READINGS:
                self._check_mains()
        if self._slots:
            return self._estimates(self._push(self._slots, [reading]))
        seconds = math.inf if earlier is None else (self._latest - earlier) / 1e6
        suits_model = self.model and not is_coarser(seconds, self.model.predictor.period)
        if suits_model or len(self._first_readings) >= READINGS_FOR_PERIOD:
            return self._estimates(self._begin(None if suits_model else self._period()))
        return []

    def finish(self) -> list[Estimate]:
        """The rows that are left, as at the end of a file."""
        rows = self._begin(self._period()) if self._first_readings and not self._slots else []
        return self._estimates(rows + (self._slots.finish() if self._slots else []))

    def check(self, time: datetime, watts: float) -> None:
        """Refuse a reading as `push` would. The stream can go on with the next."""
        if abs(watts) > MAX_WATTS:
            raise ValueError(f"{watts} W at {time} is impossibly large.")
        if self._latest is None:
            return
        if (time.tzinfo is None) != (self._zone is None):
            raise ValueError(f"Some times have a zone and some have none, such as {time}.")
        if _microseconds(time) < self._latest:
            raise ValueError(f"{time} is before the reading that came last.")

    def _period(self) -> float | None:
        period = sample_period(self._first_mains().index)
        if period is None and self._wanted is None:
            raise ValueError("There are too few readings to show how often they come.")
        return period

    def _begin(self, period: float | None) -> list[Row]:
        self.model = load_model(self._wanted, period)
        self._slots = SlotStream(self.model.predictor.runtime)
        return self._push(self._slots, self._first_readings)

    def _push(self, slots: SlotStream, readings: list[tuple[int, float]]) -> list[Row]:
        step = round(slots.period * 1e6)
        return [row for instant, watts in readings for row in slots.push(instant // step, watts)]

    def _estimates(self, rows: list[Row]) -> list[Estimate]:
        if not (rows and self.model):
            return []
        if not self._has_estimated:
            self._check_mains()
            self._has_estimated = True
        predictor = self.model.predictor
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

    def _check_mains(self) -> None:
        if self.model:
            check_suits_model(self._first_mains(), self.model.predictor.runtime.scope.usual_watts)

    def _first_mains(self) -> pd.Series:
        instants, watts = zip(*self._first_readings, strict=True)
        return pd.Series(watts, pd.DatetimeIndex(np.array(instants, "M8[us]")))


def _microseconds(time: datetime) -> int:
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND
