"""Solar panels, for readings that come one at a time and so cannot be looked at as a whole."""

import math
from collections import deque
from datetime import timedelta

from nilmtk_attention_bitcn.meters.sun import EXPORTING, TWILIGHT

HELD = timedelta(minutes=30)
"""An inverter logs more slowly than a meter, so its last reading stands for this long."""
EXPORTING_MINUTES = 5
"""Export in fewer minutes of a twilight is a glitch."""
REMEMBERED = timedelta(days=14)
"""How long a time of day stays sunny after the last export near it."""

_MINUTE, _QUARTER, _QUARTERS = timedelta(minutes=1), timedelta(minutes=15), 96


class Inverter:
    """Adds what the panels make to a net meter. Times count from 1970."""

    def __init__(self) -> None:
        self._time, self._watts = timedelta(), math.nan

    def use(self, time: timedelta, net: float, generation: float) -> float:
        """The house's watts, or NaN where the inverter is silent, or lags too far to tell."""
        if not math.isnan(generation):
            self._time, self._watts = time, generation
        if self._watts > -EXPORTING and abs(time - self._time) > HELD:  # It may sleep at night.
            return math.nan
        return max(use, 0) if (use := net + self._watts) >= EXPORTING else math.nan


class Daylight:
    """Learns from a net meter's export which times of day the sun touches."""

    def __init__(self) -> None:
        self._minutes = deque[int](maxlen=EXPORTING_MINUTES)
        self._last_sun: dict[int, timedelta] = {}

    def see(self, time: timedelta, watts: float) -> None:
        if not watts < EXPORTING or (minute := time // _MINUTE) in self._minutes:
            return
        self._minutes.append(minute)
        if len(self._minutes) == EXPORTING_MINUTES and minute - self._minutes[0] <= 60 * TWILIGHT:
            first, last = self._minutes[0] // 15 - 4 * TWILIGHT, minute // 15 + 4 * TWILIGHT
            self._last_sun |= {quarter % _QUARTERS: time for quarter in range(first, last + 1)}

    @property
    def was_seen(self) -> bool:
        return bool(self._last_sun)

    def touches(self, time: timedelta) -> bool:
        last = self._last_sun.get(time // _QUARTER % _QUARTERS) if self._last_sun else None
        return last is not None and time - last < REMEMBERED
