"""Loads added to a crop, so that a few houses teach the network about many."""

import numpy as np
from numpy.random import Generator

from nilmtk_attention_bitcn.data.series import Watts

RUN_SCALE = (0.8, 1.25)
DECOY_WATTS = (30, 7000)
DECOY_SECONDS = (20, 7200)
DECOY_CYCLE_SECONDS = (20, 900)
CYCLING_SHARE = 0.3


def crop_size(length: int, period: float) -> float:
    """In units of 1,024 samples; finer data counts as if at 6 s, or it would be crowded."""
    return length / 1024 * min(1, period / 6)


def paste(run: Watts, mains: Watts, labels: Watts, threshold: float, rng: Generator) -> None:
    """Add the run somewhere in the crop, unless the appliance is, or may be, already on there."""
    start = int(rng.integers(1 - len(run), len(mains)))
    run = run[max(-start, 0) : len(mains) - start] * _log_uniform(*RUN_SCALE, rng)
    rows = slice(max(start, 0), max(start, 0) + len(run))
    if (labels[rows] < threshold).all() or np.isnan(labels).all():
        mains[rows] += run
        labels[rows] = run


def swap(trace: Watts, mains: Watts, labels: Watts) -> None:
    """Put this trace of the appliance in place of its own, wherever both were metered."""
    rows = ~np.isnan(trace + labels)
    mains[rows] = np.maximum(mains - labels, 0)[rows] + trace[rows]
    labels[rows] = trace[rows]


def add_decoy(mains: Watts, period: float, rng: Generator) -> None:
    """Add a load that is none of the appliances: steady, or cycling as under a thermostat."""
    samples = _log_uniform(*DECOY_SECONDS, rng) / period
    start = rng.uniform(-samples, len(mains))
    first, last = max(int(start), 0), min(int(start + samples) + 1, len(mains))
    time_on = np.clip(np.arange(first, last + 1) - start, 0, samples)
    if rng.random() < CYCLING_SHARE:
        cycle = _log_uniform(*DECOY_CYCLE_SECONDS, rng) / period
        spell = cycle * rng.uniform(0.2, 0.8)
        time_on = time_on // cycle * spell + np.minimum(time_on % cycle, spell)
    # The rise in time spent on is the share of each sample, as a meter that averages sees it.
    mains[first:last] += _log_uniform(*DECOY_WATTS, rng) * np.diff(time_on)


def add_base_load(mains: Watts, most: float, rng: Generator) -> None:
    """Raise the steady load under everything else, or lower it a little."""
    mains += rng.uniform(-np.clip(mains.min(), 0, most) / 2, most)


def _log_uniform(least: float, most: float, rng: Generator) -> float:
    return least * (most / least) ** rng.random()
