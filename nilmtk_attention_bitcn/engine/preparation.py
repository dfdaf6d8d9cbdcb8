"""From the houses given to a fit, to the stretches and profiles that training needs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import Profile, ZScore
from nilmtk_attention_bitcn.data.series import Stretch, known, sample_period
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.prediction import predict, split_like
from nilmtk_attention_bitcn.recipes import Recipe


def check_houses(houses: Sequence[House], role: str) -> None:
    for number, house in enumerate(houses, start=1):
        house.check(_house_label(role, number, len(houses)))


def common_period(houses: Sequence[House]) -> float | None:
    """The coarsest house's, which all can be resampled to. None if no house shows one."""
    periods = [sample_period(known(house.mains).index) for house in houses if house.has_readings]
    return max(filter(None, periods), default=None)


def usable_stretches(
    houses: Sequence[House], names: Sequence[Name], period: float, role: str
) -> list[list[Stretch]]:
    """The stretches of each house that has readings. A house that is left out is named."""
    usable = []
    for number, house in enumerate(houses, start=1):
        label = _house_label(role, number, len(houses))
        if not house.has_readings:
            warnings.warn(f"Left out {label}: it has no usable rows.", stacklevel=2)
        elif stretches := house.stretches(names, period, label):
            usable.append(stretches)
        else:
            raise ValueError(
                f"The mains and the appliances of {label} share no timestamps: the mains runs "
                f"from {house.mains.first_valid_index()} to {house.mains.last_valid_index()}."
            )
    return usable


def _house_label(role: str, number: int, count: int) -> str:
    return f"the {role} house" if count == 1 else f"{role} house {number} of the {count} given"


def column_name(mains: pd.Series) -> tuple[str, ...]:
    parts = mains.name if isinstance(mains.name, tuple) else (mains.name,)
    return tuple(str(part) for part in parts if part is not None)


def mains_z_score(stretches: Sequence[Stretch], options: Options) -> ZScore:
    learned = ZScore.learn([stretch.mains for stretch in stretches])
    mean = learned.mean if options.mains_mean is None else options.mains_mean
    return ZScore(float(mean), float(options.mains_std or learned.std))


def updated_profiles(
    profiles: Sequence[Profile], stretches: Sequence[Stretch], options: Options, recipe: Recipe
) -> tuple[Profile, ...]:
    updated = []
    for column, profile in enumerate(profiles):
        new = profile.updated(
            [stretch.appliances[:, column] for stretch in stretches], recipe.caution
        )
        if not profile.was_on and (given := (options.appliance_params or {}).get(profile.name)):
            new = replace(new, z_score=ZScore(float(given["mean"]), float(given["std"])))
        updated.append(new)
    return tuple(updated)


def with_own_labels(model: Model, stretches: Sequence[Stretch]) -> list[Stretch]:
    """Label with the model's own estimates each appliance that it knows and these do not meter.

    All appliances share one trunk, so one that had no loss would drift as the others train.
    """
    unmetered = np.all([np.isnan(each.appliances).all(axis=0) for each in stretches], axis=0)
    columns = [
        column
        for column, profile in enumerate(model.blueprint.profiles)
        if profile.was_on and unmetered[column]
    ]
    if not columns:
        return list(stretches)
    labelled = []
    for stretch, own in zip(
        stretches, split_like(predict(model.runtime, stretches), stretches), strict=True
    ):
        labels = stretch.appliances.copy()
        labels[:, columns] = own[:, columns]
        labelled.append(replace(stretch, appliances=labels))
    return labelled
