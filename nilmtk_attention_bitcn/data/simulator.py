"""Believable homes from a seed, for the demo and the tests."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from nilmtk_attention_bitcn.errors import InputError

DAY = 86_400

Seconds = NDArray[np.float64]
"""Watts, one value a second."""

# How likely a run is to start in each hour of the day, in proportion.
_DAILY_RHYTHM = np.array([1, 0, 0, 0, 0, 1, 4, 9, 9, 6, 4, 4, 6, 6, 4, 4, 6, 9, 9, 9, 7, 6, 4, 2])


def simulate_home(seed: int = 0, *, days: int = 7, period: int = 6) -> pd.DataFrame:
    """One home's watts: `mains`, and a column for each of five appliances.

    Each seed has its own models of the appliances, and its own unmetered loads. The mains is
    noisy, and rows are missing where the logger was down.
    """
    if days < 1 or period < 1:
        raise InputError(f"days and period must be at least 1, not {days} and {period}.")
    rng = np.random.default_rng(seed)
    meters = {
        "fridge": _fridge(rng, days),
        "dish washer": _used(_dish_washer(rng), rng, days, daily=0.9) + 1,
        "washing machine": _used(_washing_machine(rng), rng, days, daily=0.8) + 1,
        "microwave": _used(_one_stage(rng, 1100, 1500, 40, 240), rng, days, daily=3) + 2,
        "kettle": _used(_one_stage(rng, 2400, 3000, 80, 220), rng, days, daily=4),
    }
    mains = sum(meters.values()) + _other_loads(rng, days)
    mains *= rng.normal(1, 0.01, days * DAY)
    seconds = pd.date_range("2024-03-04", periods=days * DAY, freq="s", tz="UTC", name="time")
    table = pd.DataFrame({"mains": mains, **meters}, seconds, dtype="float32")
    table = table.resample(pd.Timedelta(seconds=period)).mean()
    return table[_logged(rng, len(table), days, period)]


def _stages(*stages: tuple[float, float]) -> Seconds:
    """Pairs of watts and seconds, one after another."""
    return np.concatenate([np.full(int(seconds), float(watts)) for watts, seconds in stages])


def _used(run: Callable[[], Seconds], rng: Generator, days: int, *, daily: float) -> Seconds:
    """Runs at the hours when people are up, never two at once."""
    power = np.zeros(days * DAY)
    count = max(1, round(daily * days))
    hours = rng.choice(24, count, p=_DAILY_RHYTHM / _DAILY_RHYTHM.sum())
    starts = np.arange(count) * days // count * DAY + hours * 3600 + rng.integers(3600, size=count)
    for start in starts:
        watts = run()[: len(power) - start]
        if not power[start : start + len(watts)].any():
            power[start : start + len(watts)] = watts
    return power


def _fridge(rng: Generator, days: int) -> Seconds:
    watts, cooling, resting = rng.uniform(85, 140), rng.uniform(800, 1400), rng.uniform(1500, 2400)
    cycles, length = [], 0
    while length < (days + 1) * DAY:
        elapsed = np.arange(cooling * rng.uniform(0.8, 1.2))
        inrush_and_settling = 4 * np.exp(-elapsed) + 0.15 * np.exp(-elapsed / 120)
        rest = np.ones(int(resting * rng.uniform(0.8, 1.2)))
        cycles += [watts * (1 + inrush_and_settling), rest]
        length += len(elapsed) + len(rest)
    return np.concatenate(cycles)[rng.integers(DAY) :][: days * DAY]


def _one_stage(
    rng: Generator, least_watts: float, most_watts: float, shortest: float, longest: float
) -> Callable[[], Seconds]:
    watts = rng.uniform(least_watts, most_watts)
    return lambda: _stages((watts * rng.uniform(0.98, 1.02), rng.uniform(shortest, longest)))


def _dish_washer(rng: Generator) -> Callable[[], Seconds]:
    pump, heater = rng.uniform(70, 130), rng.uniform(1800, 2100)

    def run() -> Seconds:
        fill, wash, rinse, dry = np.array([400, 850, 1400, 700]) * rng.uniform(0.85, 1.15, 4)
        return _stages((pump, fill), (heater, wash), (pump, rinse), (heater, dry), (30, 120))

    return run


def _washing_machine(rng: Generator) -> Callable[[], Seconds]:
    motor, heater = rng.uniform(150, 250), rng.uniform(1900, 2200)

    def tumbling(seconds: float) -> Seconds:
        turns = range(int(seconds) // 50)
        return _stages(*((motor * rng.uniform(0.6, 1.3) if n % 2 else 40, 50) for n in turns))

    def run() -> Seconds:
        heating = tumbling(rng.uniform(500, 1000)) + heater - motor / 2
        spin = np.linspace(motor, 2.5 * motor, 400)
        return np.concatenate([tumbling(300), heating, tumbling(rng.uniform(1800, 2600)), spin])

    return run


def _other_loads(rng: Generator, days: int) -> Seconds:
    oven = _stages((2300, 420), *[(0, 200), (2300, 70)] * 7) * rng.uniform(0.9, 1.2)
    loads = [
        (_one_stage(rng, 20, 60, 600, 10_000), 6),  # lights
        (_one_stage(rng, 60, 200, 1800, 12_000), 2),  # a television
        (_one_stage(rng, 700, 950, 90, 200), 1),  # a toaster
        (lambda: oven, 0.5),
    ]
    always_on = np.full(days * DAY, rng.uniform(50, 150))
    return sum((_used(run, rng, days, daily=daily) for run, daily in loads), always_on)


def _logged(rng: Generator, rows: int, days: int, period: int) -> NDArray[np.bool_]:
    """Single readings are lost now and then, and the logger goes down every few days."""
    logged = rng.random(rows) > 0.002
    for start in rng.integers(rows, size=1 + days // 4):
        logged[start : start + int(rng.uniform(600, 3600) / period)] = False
    return logged
