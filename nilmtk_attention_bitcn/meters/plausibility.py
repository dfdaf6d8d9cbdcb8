"""Refusing a mains that is not what it was taken for, which would give a table of wrong numbers."""

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import known
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.faults import without_faults
from nilmtk_attention_bitcn.meters.sun import EXPORTING, without_sunny_hours, zeros_by_day
from nilmtk_attention_bitcn.meters.units import only_rises

PLAUSIBLE_MEDIAN = (20, 50_000)
"""Of a house's power, in watts."""

MOST_SUBMETERED = 1.15
"""Times the energy of the mains. Two meters can differ by this much."""

MOST_RATIO = 50
"""Either way, between the mean of the mains and the mean that a model trained on."""


def household_use(house: House) -> House:
    """What the house itself used, with gaps where the readings cannot show it.

    Its `facts` say what was left out. To apply this twice changes nothing.
    """
    return without_sunny_hours(without_faults(house.on_the_hour()))


def check_submeters(house: House) -> None:
    """Refuse an appliance that used more than the whole house while both were metered."""
    if not (house.appliances and house.period):
        return
    names = list(house.appliances)
    totals = np.zeros((2, len(names)))
    for stretch in house.stretches(max(house.period, 60), names):
        is_metered = ~np.isnan(stretch.appliances)
        totals += [np.nansum(stretch.appliances, 0), stretch.mains.clip(0) @ is_metered]
    for name, own, mains in zip(names, *totals, strict=True):
        if own > MOST_SUBMETERED * mains > 0:
            raise InputError(
                f"{name!r} averages {own / mains:,.1f} times the mains, but a submeter cannot "
                "exceed it. If its column is in another unit, say which, as in "
                "`unit={COLUMN: 'Wh'}`. If it is no appliance, name those that are with "
                "`appliances={NAME: COLUMN}`."
            )


def check_house(house: House, mains: pd.Series, usual_watts: float | None) -> None:
    """`mains` is the house's as resampled, and `usual_watts` the mean that it trained on."""
    if not mains.count():
        raise InputError("The mains has no readings.")
    check_suits_model(mains, usual_watts)
    check_submeters(house)


def check_is_watts(mains: pd.Series, name: str) -> None:
    """For a column that names no unit."""
    check_is_no_counter(mains)
    watts = known(mains).to_numpy()
    median = np.median(np.abs(watts[watts != 0])) if watts.any() else 0
    if not PLAUSIBLE_MEDIAN[0] <= median <= PLAUSIBLE_MEDIAN[1]:
        raise InputError(
            f"{name} names no unit, and its median of {median:g} is not like a house's watts. "
            "Say what it is in, with `unit='kW'`, or W, kWh or Wh."
        )


def check_is_no_counter(mains: pd.Series) -> None:
    watts = known(mains).to_numpy()
    is_varied = len(watts) > 30 and len(np.unique(watts[:10_000])) > 20
    if is_varied and only_rises(watts, for_each_fall=20):
        raise InputError(
            "The mains hardly ever falls, so it is a counter of energy and not a power. "
            "Read the file with `unit='kWh'` or `unit='Wh'`."
        )


def check_is_consumption(mains: pd.Series) -> None:
    check_is_no_counter(mains)
    mains = known(mains)
    watts = mains.to_numpy()
    if len(watts) and (negative := (watts < EXPORTING).mean()) > 0.005:
        raise InputError(
            f"The mains is negative {negative:.0%} of the time, as with solar export or a clamp "
            "that is the wrong way round. The models need what the house itself uses: name the "
            "column of what the panels made with `generation=COLUMN`."
        )
    if not zeros_by_day(mains).empty:
        raise InputError(
            "The mains is 0 for much of the daytime, as the import of a house with solar export "
            "is. The models need what the house itself uses."
        )


def check_suits_model(mains: pd.Series, usual_watts: float | None) -> None:
    check_is_consumption(mains)
    mean = float(mains.mean())
    if usual_watts and not usual_watts / MOST_RATIO <= mean <= usual_watts * MOST_RATIO:
        raise InputError(
            f"The mains averages {mean:,.1f} W, but the model trained on houses that average "
            f"{usual_watts:,.0f} W. "
            + (
                "If it is in kilowatts, give `unit='kW'` to read the file."
                if mean < usual_watts
                else "If watts were taken for kilowatts, give `unit='W'` to read the file."
            )
        )
