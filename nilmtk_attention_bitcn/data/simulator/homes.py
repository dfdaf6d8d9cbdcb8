"""A made-up home, from its machines to its meter's readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.simulator.kinds import KINDS, MEALS, Kind
from nilmtk_attention_bitcn.data.simulator.meter import Floats, Meter
from nilmtk_attention_bitcn.data.simulator.stages import Machine, between, in_turn
from nilmtk_attention_bitcn.errors import InputError

DAY = 86_400
BUSY_SHARE = 0.35
PLAIN_HOME = ("fridge", "dish washer", "washing machine", "microwave", "kettle")
STANDBY = {"dish washer": 1, "washing machine": 1, "microwave": 2}
PLAIN_OTHERS = ("oven", "toaster", "light")


@dataclass(frozen=True)
class Load:
    """One machine's use over a recording."""

    kind: Kind
    times: Floats
    """When its power changes, in seconds."""
    watts: Floats
    """From each of those times on."""


def simulate_home(
    seed: int = 0,
    *,
    days: int = 7,
    period: int = 6,
    region: Literal["europe", "america"] | None = None,
) -> pd.DataFrame:
    """One home's watts: `mains`, and a column an appliance. The logger misses some rows.

    Args:
        seed: decides the home's machines and habits.
        days: how long the recording is.
        period: seconds a row.
        region: for a home like those that models train on, with whichever loads it happens to own
            and a flawed meter. Without one, it is a quiet European home with a good meter, a
            fridge, a dish washer, a washing machine, a microwave and a kettle.
    """
    if days < 1 or period < 1 or region not in (None, "europe", "america"):
        raise InputError("days and period must be at least 1, and region 'europe' or 'america'.")
    rng, american, rows = np.random.default_rng(seed), region == "america", days * DAY // period
    if region:
        loads, meter = draw_loads(KINDS, american, days * DAY, rng), Meter.draw(rng, period)
        names = list(dict.fromkeys(load.kind.name for load in loads))
    else:
        kinds = [kind for kind in dict.fromkeys(KINDS) if kind.name in PLAIN_HOME + PLAIN_OTHERS]
        loads = [used(kind, kind.maker(rng, False), days * DAY, rng) for kind in kinds]
        meter, names = Meter(), list(PLAIN_HOME)
    watts = np.column_stack(metered(loads, [[name] for name in names], meter, rows, period, rng))
    watts += [sum(STANDBY.values()), *(STANDBY.get(name, 0) for name in names)]
    times = pd.date_range("2024-03-04", periods=rows, freq=f"{period}s", tz="UTC", name="time")
    logged = rng.random(rows) > 0.002
    for start in rng.integers(rows, size=1 + days // 4):
        logged[start : start + int(rng.uniform(600, 3600) / period)] = False
    return pd.DataFrame(watts, times, ["mains", *names], dtype="float32")[logged]


def draw_loads(kinds: Sequence[Kind], american: bool, seconds: float, rng: Generator) -> list[Load]:
    """The machines that one home turns out to own, each in use."""
    owned = [kind for kind in kinds if rng.random() < kind.owned[american]]
    bustle = between(rng, 0.6, 2)
    busy_times = _times_of_day(
        MEALS, rng.integers(1 + int(seconds // DAY), size=2 + int(2 * seconds // DAY)), rng
    )
    return [
        used(
            kind, kind.maker(rng, american), seconds, rng, bustle * between(rng, 0.5, 2), busy_times
        )
        for kind in owned
    ]


def used(
    kind: Kind,
    machine: Machine,
    seconds: float,
    rng: Generator,
    keenness: float = 1,
    busy_times: Floats | None = None,
) -> Load:
    """Runs at the kind's hours, never two at once.

    Some start near the home's `busy_times`, as people do many things at once. Without those, the
    runs are spread evenly over the days.
    """
    days = int(np.ceil(seconds / DAY))
    rate = kind.daily * keenness * days
    if busy_times is None:
        count = max(1, round(rate))
        times = _times_of_day(kind.hours, np.arange(count) * days // count, rng)
    else:
        times = _times_of_day(kind.hours, rng.integers(days, size=rng.poisson(rate)), rng)
        busy = rng.choice(busy_times, len(times)) + rng.normal(0, 1500, len(times))
        times = np.where(rng.random(len(times)) < BUSY_SHARE, busy, times)
    starts, free = iter(np.sort(times)), -rng.uniform(0, DAY / 4)
    first, parts = free, []
    while (start := next(starts, seconds) if kind.daily else free) < seconds:
        if start >= free:
            parts += [(0, start - free), run := machine()]
            free = start + run[:, 1].sum()
    stages = in_turn(*parts, (0, 0))
    return Load(kind, first + np.cumsum(stages[:, 1]) - stages[:, 1], stages[:, 0])


def _times_of_day(hours: Sequence[float], days: NDArray[np.int64], rng: Generator) -> Floats:
    """One in each of these days, in seconds."""
    totals = np.cumsum(hours)
    hour = np.searchsorted(totals, rng.random(len(days)) * totals[-1]) + rng.random(len(days))
    return days * DAY + hour * 3600


def metered(
    loads: Sequence[Load],
    columns: Sequence[Sequence[str]],
    meter: Meter,
    rows: int,
    period: float,
    rng: Generator,
) -> tuple[Floats, Floats]:
    """The mains, and for each column the sum of the loads of those names."""
    phase = rng.uniform(0, meter.hold)

    def mean_power(steps: Sequence[tuple[Floats, Floats]], lag: float = 0) -> Floats:
        """Each change counts from the meter's next look, and in its period by the time left."""
        if not steps:
            return np.zeros(rows)
        times = np.concatenate([times for times, _ in steps]) + lag
        changes = np.concatenate([np.diff(watts, prepend=0) for _, watts in steps])
        seen = (np.ceil((times - phase) / meter.hold) * meter.hold + phase) / period
        late, row = np.modf(seen.clip(0, rows))
        slots = np.concatenate([row, row + 1]).astype(int)
        shares = np.concatenate([changes * (1 - late), changes * late])
        return np.cumsum(np.bincount(slots, shares, rows + 2))[:rows].round(3).clip(0)

    def drift(seconds: float, spread: float) -> Floats:
        knots = rng.normal(0, spread, 2 + int(rows * period / max(seconds, period)))
        return np.interp(np.arange(rows), np.linspace(0, rows, len(knots)), knots)

    voltage = 1 + drift(1800, 0.012) + drift(60, 0.003)
    always_on = between(rng, 30, 400) * (
        1 + drift(3600, 0.04) + drift(20, between(rng, 0.002, 0.04))
    )
    active = mean_power([(load.times, load.watts) for load in loads], meter.lag) * voltage
    motors = [
        (load.times, np.minimum(load.watts, load.kind.reactive) * rng.uniform(0.1, 0.9))
        for load in loads
        if load.kind.reactive and meter.is_apparent
    ]
    reactive = mean_power(motors, meter.lag) + always_on * rng.uniform(-0.5, 0.6)
    labels = [
        mean_power([(load.times, load.watts) for load in loads if load.kind.name in names])
        for names in columns
    ]
    mains = meter.read(active + always_on, reactive, period, rng)
    return mains, np.reshape(labels, (len(columns), rows)).T * voltage[:, None]
