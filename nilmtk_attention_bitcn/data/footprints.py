"""Enough about a model's training data to know it again, and too little to read it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nilmtk_attention_bitcn.data.series import Slots, Stretch, in_slots, joined

SECONDS_APART, MOST_MARKS = 600, 4096
FEWEST_MATCHES = 6
GAP = "-"


@dataclass(frozen=True)
class Footprint:
    """The last hexadecimal digit of one house's mains, in whole watts, at regular slots."""

    start: int
    step: int
    marks: str

    @classmethod
    def of(cls, house: Sequence[Stretch], period: float) -> "Footprint":
        start, end = house[0].start, house[-1].start + len(house[-1])
        step = max(round(SECONDS_APART / period), 1 + (end - start) // MOST_MARKS)
        return cls(start, step, _marks(house, np.arange(start, end, step)))

    @property
    def end(self) -> int:
        """The first slot that is surely after the data."""
        return self.start + self.step * len(self.marks)

    def is_in(self, house: Sequence[Stretch]) -> bool:
        """Whether these are some of the same readings. Others agree on one mark in sixteen."""
        marks = _marks(house, np.arange(self.start, self.end, self.step))
        agree = [a == b for a, b in zip(self.marks, marks, strict=True) if GAP not in (a, b)]
        return sum(agree) >= max(FEWEST_MATCHES, len(agree) / 2)


def _marks(house: Sequence[Stretch], slots: Slots) -> str:
    watts = in_slots(joined(house)[:, None], house, slots)[:, 0]
    return "".join(GAP if np.isnan(each) else f"{round(each) % 16:x}" for each in watts)
