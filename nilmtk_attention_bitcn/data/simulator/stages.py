"""A machine's run as stages of steady power."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Stages = NDArray[np.float64]
"""A row for each stage, in order: watts, then seconds."""

Machine = Callable[[], Stages]
"""Gives another run each time that it is called."""

Maker = Callable[[Generator, bool], Machine]
"""Draws a machine for a home, which is American or else European."""

Range = tuple[float, float]


def between(rng: Generator, least: float, most: float) -> float:
    """A number that is as likely to be in any part of the range's ratio as in another."""
    return least * (most / least) ** rng.random()


def in_turn(*parts: Any) -> Stages:
    """From single stages and tables of them."""
    return np.concatenate([np.reshape(part, (-1, 2)) for part in parts], dtype=float)


def cycling(rng: Generator, on: Range, off: Range, seconds: float, jitter: float = 0.2) -> Stages:
    """Two stages by turns, for about this long."""
    stages = np.tile(np.array([on, off], float), (max(1, round(seconds / (on[1] + off[1]))), 1))
    stages[:, 1] *= rng.uniform(1 - jitter, 1 + jitter, len(stages))
    return stages


def ramp(first: float, last: float, seconds: float, steps: int = 6) -> Stages:
    return np.array(
        [(first + (last - first) * n / (steps - 1), seconds / steps) for n in range(steps)]
    )


def wandering(rng: Generator, watts: float, seconds: float, depth: float, step: float) -> Stages:
    """Power that changes about every `step` seconds, by up to `depth` of itself."""
    count = 1 + int(seconds / step)
    return np.column_stack(
        [watts * (1 + depth * rng.uniform(-1, 1, count)), rng.exponential(step, count)]
    )


def steady(watts: Range, seconds: Range, depth: Range = (0.002, 0.02)) -> Maker:
    """For a load with one level, which may wander by a share in `depth`."""

    def maker(rng: Generator, american: bool) -> Machine:
        level, usual, own_depth = (between(rng, *each) for each in (watts, seconds, depth))
        step = max(between(rng, 5, 120), usual / 60)

        def run() -> Stages:
            length = usual * rng.lognormal(0, 0.45)
            stages = wandering(rng, level, length, own_depth, step)
            return stages * (1, length / stages[:, 1].sum())

        return run

    return maker


def thermostat(
    watts: Range, warming: Range, on: Range, off: Range, seconds: Range, fan: Range = (0, 1)
) -> Maker:
    """For an element that heats without a break at first, and then cycles over its fan."""

    def maker(rng: Generator, american: bool) -> Machine:
        low = rng.uniform(*fan)
        high, first, heat, rest = (between(rng, *each) for each in (watts, warming, on, off))
        jitter = rng.uniform(0.03, 0.5)

        def run() -> Stages:
            holding = cycling(rng, (low, rest), (low + high, heat), between(rng, *seconds), jitter)
            return in_turn((low + high, first * rng.lognormal(0, 0.3)), holding)

        return run

    return maker


def by_region(european: Maker, american: Maker) -> Maker:
    return lambda rng, is_american: (american if is_american else european)(rng, is_american)
