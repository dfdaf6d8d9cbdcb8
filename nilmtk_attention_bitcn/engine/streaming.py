"""Estimates from readings as they come, equal to those of the whole recording."""

import math
from array import array
from datetime import timedelta

import numpy as np

from nilmtk_attention_bitcn.data.series import bridged_slots, gap_slots
from nilmtk_attention_bitcn.engine.tiling import Runtime, predict_part
from nilmtk_attention_bitcn.engine.whole_runs import in_whole_runs

Row = tuple[int, list[float]]
"""A slot, and its mains followed by its estimates."""

LONGEST_STEP = 32


class SlotStream:
    """Keeps the slots that are not yet estimated, and the past that the model can see."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._spec = runtime, runtime.spec
        self._future = self._spec.field.future + self._spec.run_reach
        # One estimate costs nearly as much as many, so a sixth more delay buys much speed.
        self._step = self._spec.whole_blocks(min(max(self._future // 6, 1), LONGEST_STEP))
        self.period = self._spec.period
        self._mains = array("f")
        self._first = self._done = 0
        self._open: int | None = None
        self._total, self._count = 0.0, 0

    @property
    def delay(self) -> float:
        """The most seconds of readings from a slot's start to its estimate."""
        return (self._future + self._step) * self.period

    def push(self, time: timedelta, watts: float) -> list[Row]:
        """Take a reading, at a time since 1970. One that goes back starts a new recording.

        NaN says that this time has come with no reading, so that a gap holds no rows back.
        """
        slot, rows = time // timedelta(seconds=self.period), []
        missing = -1 if self._open is None else slot - self._open - 1
        if math.isnan(watts):
            return self._end_stretch() if missing > bridged_slots(self.period) else []
        if self._open is None or slot < self._open:
            rows = self._end_stretch()
            self._first = slot
        elif missing > bridged_slots(self.period):
            nothing = [np.nan] * (1 + len(self._spec.profiles))
            gap = gap_slots(self._open + 1, slot, self.period)
            rows = self._end_stretch() + [(each, nothing) for each in gap]
            self._first = slot
        elif slot > self._open:
            self._close_slot(1 + missing)
            ready = len(self._mains) - self._done - self._future
            rows = self._estimate(ready - ready % self._step) if ready >= self._step else []
        self._open = slot
        self._total += float(np.float32(watts))
        self._count += 1
        return rows

    def finish(self) -> list[Row]:
        """End the recording, and estimate what is left of it."""
        rows, self._open = self._end_stretch(), None
        return rows

    def _end_stretch(self) -> list[Row]:
        if not self._count:
            return []
        self._close_slot(1)
        rows = self._estimate(len(self._mains) - self._done)
        self._mains, self._done = array("f"), 0
        return rows

    def _close_slot(self, held_for: int) -> None:
        self._mains.extend([self._total / self._count] * held_for)
        self._total, self._count = 0.0, 0

    def _estimate(self, count: int) -> list[Row]:
        mains, first = np.array(self._mains, np.float32), self._done
        reach = self._spec.run_reach
        start, end = max(first - reach, 0), min(first + count + reach, len(mains))
        around = predict_part(self._runtime, mains, start, end - start)
        watts = in_whole_runs(around, [len(around)], self._spec)[first - start :][:count]
        values = np.column_stack([mains[first : first + count], watts]).tolist()
        rows = list(enumerate(values, start=self._first + first))
        forgotten = max(0, first + count - reach - self._runtime.context)
        del self._mains[:forgotten]
        self._first += forgotten
        self._done += count - forgotten
        return rows
