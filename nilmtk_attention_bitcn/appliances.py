"""Appliance names, and the fixed thresholds at which scores count them as on."""

import math

from nilmtk_attention_bitcn.errors import InputError

Name = str | tuple[str, int]
"""An appliance type, or NILMTK's pair of type and instance, such as `("fridge", 1)`."""

UNKNOWN_THRESHOLD = 10.0
"""NILMTK's own default, for every appliance that the paper does not score."""

_PAPER_THRESHOLDS = {
    "fridge": 50.0,
    "microwave": 200.0,
    "dish washer": 10.0,
    "washing machine": 20.0,
    "kettle": 2000.0,
}
# As in nilm_metadata, which the core must work without.
SYNONYMS = {
    "fridge freezer": "fridge",
    "freezer": "fridge",
    "washer dryer": "washing machine",
    "dishwasher": "dish washer",
}
_overrides: dict[Name, float] = {}


def appliance_type(name: Name) -> str:
    return name if isinstance(name, str) else name[0]


def as_text(name: Name) -> str:
    return name if isinstance(name, str) else f"{name[0]} {name[1]}"


def on_threshold(name: Name) -> float:
    """The watts at or above which the metrics count an appliance as on."""
    spelling = appliance_type(name).lower()
    kind = SYNONYMS.get(spelling, spelling)
    for key in (name, spelling, kind):
        if key in _overrides:
            return _overrides[key]
    return _PAPER_THRESHOLDS.get(kind, UNKNOWN_THRESHOLD)


def set_on_threshold(name: Name, watts: float | None) -> None:
    """Score the appliance `name` as on from `watts` upwards, or as usual again if that is None."""
    key = name.lower() if isinstance(name, str) else name
    if watts is None:
        _overrides.pop(key, None)
    elif math.isfinite(watts) and watts > 0:
        _overrides[key] = float(watts)
    else:
        raise InputError(f"The threshold of {name!r} must be above 0 W, not {watts}.")
