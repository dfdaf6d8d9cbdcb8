"""Readings one at a time."""

import math
import warnings
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.channels import OTHER_PERIOD
from nilmtk_attention_bitcn.data.series import MAX_WATTS, is_coarser, sample_period
from nilmtk_attention_bitcn.engine.model import Model, model_for
from nilmtk_attention_bitcn.engine.streaming import Row, SlotStream
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.household.live_solar import Daylight, Inverter
from nilmtk_attention_bitcn.household.timeline import Reading, Timeline
from nilmtk_attention_bitcn.meters.faults import IMPOSSIBLE_WATTS
from nilmtk_attention_bitcn.meters.plausibility import check_suits_model

ENOUGH_READINGS = 12
"""To show their period, or their unit."""
CHECKED_READINGS = 1000
"""The mains is checked before its first estimate, and again when this many readings have come."""

SOLAR = (
    "Power goes to the grid, so the hours that the sun touches are gaps. To estimate them, name "
    "the column of what the panels make with `generation=COLUMN`."
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
        self._wanted = model
        self._timeline = Timeline(lambda t: self.leave_out(f"{self._time(t)}: it is out of order."))
        self._inverter, self._daylight = Inverter(), Daylight()
        self._slots: SlotStream | None = None
        self._waiting: list[Reading] = []
        self._sample: list[Reading] = []
        self._latest, self._slow_steps = timedelta(), 0
        self._checks_due = [ENOUGH_READINGS, CHECKED_READINGS]
        self._zone: tzinfo | None = None

    @property
    def delay(self) -> float | None:
        """Seconds. None until the model is chosen."""
        return SlotStream(self.model.runtime).delay if self.model else None

    def push(self, time: datetime, watts: float, generation: float | None = None) -> list[Estimate]:
        """Take a reading, and return the rows now complete.

        Args:
            time: with a zone or, throughout, without.
            watts: of the mains, negative for export, or NaN for no reading.
            generation: the watts of solar panels, or NaN while their last reading holds. Without
                it, the times of day at which power has gone to the grid are gaps.
        """
        since = (time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH
        if self._is_impossible(watts) or self._is_impossible(generation or 0):
            return self.leave_out(f"the watts at {time}: they are impossibly large.")
        use = watts if generation is None else self._inverter.use(since, watts, generation)
        if math.isnan(watts):
            return []
        if (self._slots or self._waiting) and (time.tzinfo is None) != (self._zone is None):
            return self.leave_out(f"{time}: some times have a zone and some have none.")
        self._zone = time.tzinfo
        return self._estimates(self._take(self._timeline.push((since, use))))

    def finish(self) -> list[Estimate]:
        """The rows that are left, as at the end of a file."""
        rows = self._take(self._timeline.finish())
        rows += self._begin(self._period()) if self._waiting else []
        return self._estimates(rows + (self._slots.finish() if self._slots else []))

    def leave_out(self, what: str) -> list[Estimate]:
        """Count a reading that is not used, and warn of `what` it was."""
        self.left_out += 1
        _warn(f"Left out {what}")
        return []

    def _is_impossible(self, watts: float) -> bool:
        """A factory, or a wrong unit, is as high all the time, and has no spikes."""
        if not abs(watts) > IMPOSSIBLE_WATTS:
            return False
        usual = np.median([each for _, each in self._sample] or [MAX_WATTS])
        return abs(watts) > min(20 * usual, MAX_WATTS)

    def _take(self, readings: list[Reading]) -> list[Row]:
        rows = []
        for time, metered in readings:
            watts = self._out_of_the_sun(time, metered)
            if watts > 0 and len(self._sample) < CHECKED_READINGS:  # 0 W says nothing of a unit.
                self._sample.append((time, watts))
            if self._slots:
                is_too_slow = self._is_too_slow(time, self._slots.period)
                rows += self._slots.push(time, math.nan if is_too_slow else watts)
                continue
            step = (time - self._waiting[-1][0]).total_seconds() if self._waiting else math.inf
            self._waiting.append((time, watts))
            if self.model and not is_coarser(step, self.model.spec.period):
                rows += self._begin(None)
            elif len(self._waiting) >= ENOUGH_READINGS:
                rows += self._begin(self._period())
        return rows

    def _out_of_the_sun(self, time: timedelta, watts: float) -> float:
        was_seen = self._daylight.was_seen
        self._daylight.see(time, watts)
        if self._daylight.was_seen and not was_seen:
            _warn(SOLAR)
        return math.nan if self._daylight.touches(time) else watts

    def _is_too_slow(self, time: timedelta, period: float) -> bool:
        """Whether the logger has slowed down so far that the model would only see repeats."""
        is_slow = (time - self._latest).total_seconds() > OTHER_PERIOD * period
        self._latest, self._slow_steps = time, self._slow_steps + 1 if is_slow else 0
        if self._slow_steps == ENOUGH_READINGS:
            _warn(f"The readings up to {self._time(time)} are too coarse, and more will be a gap.")
        return self._slow_steps >= ENOUGH_READINGS

    def _period(self) -> float | None:
        return sample_period(_series(self._waiting).index)

    def _begin(self, period: float | None) -> list[Row]:
        self.model = model_for(self._wanted, period)
        self._slots = SlotStream(self.model.runtime)
        waiting, self._waiting = self._waiting, []
        return [row for reading in waiting for row in self._slots.push(*reading)]

    def _estimates(self, rows: list[Row]) -> list[Estimate]:
        if not (rows and self.model):
            return []
        if self._checks_due and len(self._sample) >= self._checks_due[0]:
            del self._checks_due[0]
            mains = _series(self._sample)
            tamed = mains.clip(*mains.quantile([0.1, 0.9]))  # One wild reading says nothing.
            check_suits_model(tamed, self.model.spec.mains.mean)
        names, period = self.model.columns, timedelta(seconds=self.model.spec.period)
        estimates = []
        for slot, row in rows:
            # The first export shows that the rows which were still waiting are sunny too.
            mains, *watts = [math.nan] * len(row) if self._daylight.touches(slot * period) else row
            appliances = dict(zip(names, watts, strict=True))
            estimates.append(Estimate(self._time(slot * period), mains, appliances))
        return estimates

    def _time(self, since: timedelta) -> datetime:
        time = _EPOCH + since
        return time.astimezone(self._zone) if self._zone else time.replace(tzinfo=None)


def _warn(message: str) -> None:
    # Without a registry, which would remember every message.
    warnings.warn_explicit(message, UserWarning, __file__, 0)


def _series(readings: list[Reading]) -> pd.Series:
    times, watts = zip(*readings, strict=True)
    return pd.Series(watts, pd.DatetimeIndex(np.array(times, "m8[us]").view("M8[us]")), float)
