"""A house with solar panels and no record of what they made: only its nights show what it used."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.channels import Channel
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import known, kwh, nanoseconds
from nilmtk_attention_bitcn.errors import InputError

EXPORTING = -20
"""Watts. A clamp's error can take the mains a little below zero, but not this far."""
TWILIGHT = 2
"""Hours before the first export and after the last, in which the panels make less than is used."""
LONGEST_DAY = 17
"""Hours. Export that is spread over more of the clock is not the sun's."""


def summed(house: House) -> pd.Series:
    """The known watts of the mains. Legs with the same times are not resampled, which is slow."""
    first, *others = (leg.between(house.start, house.end).watts for leg in house.mains)
    if not house.period or all(each.index.equals(first.index) for each in others):
        return known(sum(others, first))
    return known(replace(house, appliances={}).table()["mains"])


def is_import_of_solar_house(house: House, mains: pd.Series) -> bool:
    """If so, it is 0 when the panels make more than is used."""
    return _has_exported(house) or not zeros_by_day(mains).empty


def _exporting_times(house: House, mains: pd.Series) -> pd.DatetimeIndex:
    """When power went to the grid, or none if it hardly ever did."""
    if (is_negative := mains.to_numpy() < EXPORTING).sum() > max(0.005 * len(mains), 1):
        return mains.index[is_negative]
    if _has_exported(house):
        exported = summed(replace(house, mains=house.exports)).abs()
        return exported.index[exported > min(-EXPORTING, exported.max() / 2)]
    return zeros_by_day(mains)


def _has_exported(house: House) -> bool:
    return bool(house.exports) and exported_kwh(house) > 0.01 * energy(house)


def zeros_by_day(mains: pd.Series) -> pd.DatetimeIndex:
    """When it is 0, if that is often, on several days, and all but only in the daytime."""
    zeros = mains.index[mains.to_numpy() <= 0]
    is_often = len(zeros) > 0.05 * len(mains) and zeros.normalize().nunique() > 1
    is_by_day = is_often and ((zeros.hour >= 6) & (zeros.hour < 20)).mean() > 0.95
    return zeros if is_by_day else zeros[:0]


def exported_kwh(house: House) -> float:
    return sum(abs(energy(replace(house, mains=[each]))) for each in house.exports)


def without_sunny_hours(house: House) -> House:
    """With gaps from before the first export of a day until after the last, month by month."""
    exporting = _exporting_times(house, summed(house))
    if exporting.empty:
        return replace(house, exports=())
    angles = np.exp(2j * np.pi * _hours_after(exporting, 0) / 24)
    noon = np.angle(angles.mean()) * 24 / (2 * np.pi)
    hours, months = _hours_after(exporting, noon), exporting.month
    first, last = _span(hours)
    if last - first > LONGEST_DAY:
        raise InputError(
            "Power goes to the grid by night as well as by day, so solar export does not explain "
            "it: a battery does, or a clamp that is the wrong way round. Name the column of "
            "what the house makes with `generation=COLUMN`. Or name that of its own use, or of "
            "its import to estimate that alone, with `mains=COLUMN`."
        )
    spans = np.tile([first, last], (13, 1))
    for month in months.unique():
        if exporting[months == month].normalize().nunique() >= 10:
            spans[month] = _span(hours[months == month])
    spans += [-TWILIGHT, TWILIGHT]

    def by_night(leg: Channel) -> Channel:
        hours, (dawn, dusk) = _hours_after(leg.watts.index, noon), spans[leg.watts.index.month].T
        lasting = 0 if leg.seconds is None else leg.seconds / 3600
        return leg.without((hours + lasting > dawn) & (hours < dusk))

    nights = replace(house, mains=[*map(by_night, house.mains)], exports=())
    if not all(leg.between(house.start, house.end).watts.count() for leg in nights.mains):
        raise InputError(
            "There is solar export, and no readings by night, so the mains is never what the house "
            "used. Name the column of what the panels made with `generation=COLUMN`."
        )
    imported, below_zero = energy(house, least=0), energy(house, least=0) - energy(house)
    exported = max(exported_kwh(house), below_zero)
    shown = f"{exported:,.2f} kWh exported" if exported else "the import is 0 by day"
    return replace(nights, exported_kwh=exported).noting(
        "solar",
        f"{imported:,.2f} kWh was imported and {shown}. What the panels made is not known, so the "
        f"hours that the sun touches are left out, about {last - first + 2 * TWILIGHT:.0f} a day",
    )


def energy(house: House, least: float | None = None) -> float:
    """The kWh of the mains, with the watts raised to `least`."""
    total = 0.0
    for part in house.parts():
        period = part.period or 60
        for stretch in part.stretches(period):
            watts = stretch.mains if least is None else stretch.mains.clip(least)
            total += kwh(float(watts.sum(dtype=np.float64)), period)
    return total


def _hours_after(times: pd.DatetimeIndex, noon: float) -> NDArray[np.float64]:
    """From -12 to 12. The sun does not follow the clocks, so this counts in UTC."""
    return (nanoseconds(times) / 3.6e12 - noon + 12) % 24 - 12


def _span(hours: NDArray[np.float64]) -> NDArray[np.float64]:
    """The earliest and the latest, but for strays."""
    return np.quantile(hours, [0.005, 0.995], method="nearest")
