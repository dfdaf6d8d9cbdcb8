"""Telling that a house lacks an appliance, from how unsure of it a model stays."""

import numpy as np
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.spec import ModelSpec

SHORTEST_RECORDING = 3 * 86_400
"""Seconds. A shorter one has too few runs for a verdict."""


def is_absent(spec: ModelSpec, watts: Watts, log_odds: Watts) -> NDArray[np.bool_]:
    """For each appliance, given a whole recording's outputs."""
    is_long = len(watts) * spec.period >= SHORTEST_RECORDING
    return is_long & (confidence(watts, log_odds) < [p.least_confidence for p in spec.profiles])


def confidence(watts: Watts, log_odds: Watts) -> Watts:
    """For each appliance, the mean probability of its being on, weighted by the estimated watts."""
    probability = (1 + np.tanh(log_odds / 2)) / 2
    return (watts * probability).sum(axis=0, dtype=float) / np.maximum(
        watts.sum(axis=0, dtype=float), 1
    )
