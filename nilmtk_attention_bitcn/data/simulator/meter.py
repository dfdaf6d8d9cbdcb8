"""A whole-house meter, with the flaws of real ones."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.simulator.stages import between

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Meter:
    """The defaults are those of a good one."""

    hold: float = 1.0
    """Seconds between its looks at the power. It holds each reading until the next."""
    lag: float = 0.0
    """Seconds by which it is behind the plugs."""
    gain: float = 1.0
    noise: float = 0.005
    """As a share of the reading."""
    resolution: float = 0.1
    is_apparent: bool = False
    """Whether it counts reactive power too, as a clamp does."""
    dropouts: float = 0.0
    """How often a day it repeats one reading for a while."""

    @classmethod
    def draw(cls, rng: Generator, period: float) -> "Meter":
        logs_moments = period <= 60 and rng.random() < 0.1
        return cls(
            hold=period if logs_moments else rng.choice([1, 1, 3, 6, 8, 12]),
            lag=rng.choice([0, rng.uniform(-4, 8)]),
            gain=rng.normal(1.01, 0.035),
            noise=between(rng, 0.001, 0.015),
            resolution=rng.choice([0.1, 1, 1, 10]),
            is_apparent=rng.random() < 0.5,
            dropouts=rng.choice([0, between(rng, 1, 30)]),
        )

    def read(self, active: Floats, reactive: Floats, period: float, rng: Generator) -> Floats:
        """What it logs, from the power in each period as its looks saw it."""
        rows, looks = len(active), max(1, period / self.hold)
        watts = np.hypot(active, reactive) if self.is_apparent else active
        watts = watts * self.gain * (1 + rng.standard_normal(rows) * self.noise / looks**0.25)
        for first in rng.integers(rows, size=rng.poisson(self.dropouts * rows * period / 86_400)):
            watts[first : first + 1 + int(between(rng, 10, 150) / period)] = watts[first]
        step = self.resolution / looks
        return (watts / step).round().clip(0) * step
