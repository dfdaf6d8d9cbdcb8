"""Which times to believe, of readings that come one at a time."""

from collections.abc import Callable
from datetime import timedelta

from nilmtk_attention_bitcn.data.series import BRIDGED_SECONDS

Reading = tuple[timedelta, float]
"""The time since 1970, and watts."""

STEP = timedelta(seconds=BRIDGED_SECONDS)
"""A longer step forward is a jump."""
STRAY = timedelta(days=1)
"""A reading that is this far from both its neighbours has a wrong date."""
SET_BACK, SET_BACK_READINGS = timedelta(hours=2), 12
"""The logger's clock was set back if it goes back this far, and so many readings carry on from
there. Readings that go back less are taken for repeats."""


class Timeline:
    """Holds a reading back after a jump in time, until the next ones carry on from it."""

    def __init__(self, reject: Callable[[timedelta], object]) -> None:
        self._reject = reject
        self._latest: timedelta | None = None
        self._ahead: list[Reading] = []
        self._behind: list[Reading] = []

    def push(self, reading: Reading) -> list[Reading]:
        """The readings that are now believed."""
        time = reading[0]
        if self._latest is not None and time < self._latest:
            return self._go_back(reading, self._latest - time)
        self._drop(self._behind)
        believed = self._settle(time)
        if self._latest is not None and time - self._latest <= STEP:
            return believed + self._believe([reading])
        self._ahead.append(reading)
        return believed

    def finish(self) -> list[Reading]:
        self._drop(self._behind)
        return self._settle(None)

    def _settle(self, following: timedelta | None) -> list[Reading]:
        """Believe or drop the reading that jumped ahead, given the time of the next."""
        if not self._ahead:
            return []
        time = self._ahead[0][0]
        steps = [abs(each - time) for each in (self._latest, following) if each is not None]
        if (following is not None and following < time) or min(steps, default=STEP) > STRAY:
            self._drop(self._ahead)
        return self._believe(self._ahead)

    def _go_back(self, reading: Reading, distance: timedelta) -> list[Reading]:
        if self._behind and reading[0] < self._behind[-1][0]:
            self._drop(self._behind)
        self._behind.append(reading)
        if distance < SET_BACK:
            self._drop(self._behind)
        if len(self._behind) < SET_BACK_READINGS:
            return []
        return self._settle(None) + self._believe(self._behind)

    def _believe(self, held: list[Reading]) -> list[Reading]:
        believed, held[:] = list(held), []
        self._latest = believed[-1][0] if believed else self._latest
        return believed

    def _drop(self, held: list[Reading]) -> None:
        while held:
            self._reject(held.pop(0)[0])
