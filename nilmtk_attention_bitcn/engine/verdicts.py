"""What can be said of an appliance over a whole recording."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nilmtk_attention_bitcn.data.series import Stretch, kwh
from nilmtk_attention_bitcn.engine.absence import SHORTEST_RECORDING
from nilmtk_attention_bitcn.engine.model import Model


@dataclass(frozen=True)
class Verdict:
    found: bool
    """Whether the recording shows the appliance at all."""
    range_kwh: tuple[float, float] | None = None
    """The true total lay in such a range in four of five houses left out of training."""


def verdicts(model: Model, estimates: Sequence[Stretch]) -> dict[str, Verdict]:
    """By appliance. Only a pretrained model has ranges, as only its errors have been measured."""
    found, card = {}, model.card or {}
    is_short = sum(map(len, estimates)) * model.spec.period < SHORTEST_RECORDING
    ranges = card.get("ranges", {}) | (card.get("short_ranges", {}) if is_short else {})
    for column, (name, profile) in enumerate(zip(model.columns, model.spec.profiles, strict=True)):
        watts = np.concatenate([each.appliances[:, column] for each in estimates])
        total = kwh(float(watts.sum(dtype=float)), model.spec.period)
        is_found = bool((watts >= profile.state_threshold).any())
        factors = ranges.get(name) if is_found else None
        found[name] = Verdict(is_found, factors and (total * factors[0], total * factors[1]))
    return found
