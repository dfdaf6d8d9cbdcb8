"""From the houses given to a fit, to the spec and the stretches that training needs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import Options, ZScore
from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import Profile, typical_run, z_score_of
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.sizing import plan
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.tiling import predict, split_like
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.networks.base import Network

SHORT_RECORDING = 14 * 86_400
"""Seconds. A network that sees much of such a recording at once learns it by heart."""

LONGEST_BLIP = 540
"""Seconds. Longer spells are kept, as only the heating of a wash may have been seen."""

SHORTEST_CONTEXT = 241
"""In samples, and in minutes."""


def labelled_stretches(house: House, period: float, names: Sequence[Name]) -> list[Stretch]:
    """The parts where the mains and at least one of the named appliances were metered."""
    parts = []
    for stretch in house.stretches(period, names):
        if (metered := np.asarray(~np.isnan(stretch.appliances).all(axis=1))).any():
            parts.append(
                stretch.cut(int(metered.argmax()), len(metered) - int(metered[::-1].argmax()))
            )
    return parts


def usable_stretches(
    houses: Sequence[House], period: float, names: Sequence[Name], role: str
) -> list[list[Stretch]]:
    """The stretches of each house that has readings. A house that is left out is named."""
    usable = []
    for number, house in enumerate(houses, start=1):
        label = f"{role} house {number} of {len(houses)}"
        if not house.has_labels:
            warnings.warn(f"Left out {label}: it has no usable rows.", stacklevel=2)
        elif stretches := labelled_stretches(house, period, names):
            usable.append(stretches)
        else:
            first, last = house.table(period).index[[0, -1]]
            raise InputError(
                f"The mains and the appliances of {label} share no timestamps: the mains runs "
                f"from {first} to {last}."
            )
    return usable


def new_spec(
    network: Network,
    options: Options,
    period: float,
    houses: Sequence[Sequence[Stretch]],
    *,
    is_chunk: bool,
) -> ModelSpec:
    """For a model that has not trained yet. A chunk says nothing of how much data is to come."""
    stretches = [stretch for house in houses for stretch in house]
    rows, appliances = sum(map(len, stretches)), stretches[0].appliances.shape[1]
    is_short = not is_chunk and rows * period < SHORT_RECORDING and not options.windowed
    is_short &= options.chosen_recipe.fits_data
    longest = max(SHORTEST_CONTEXT, int(SHORTEST_CONTEXT * 60 / period), rows // 12)
    spec = plan(network, options, period, longest if is_short else 0)
    if is_short and spec.recipe.pasted_runs:
        # With traces swapped, it cannot rely on which appliances happened to run together.
        recipe = replace(spec.recipe, pasted_runs=min(1, 4 / appliances), swapped_share=0.5)
        spec = replace(spec, recipe=recipe)
    if is_chunk:  # It is too soon over for made-up homes.
        spec = replace(spec, recipe=spec.recipe.without_simulation())
    elif len(houses) == 1:
        spec = replace(spec, recipe=spec.recipe.for_one_house(rows * period / 86_400))
    learned = z_score_of([stretch.mains for stretch in stretches])
    mean = learned.mean if options.mains_mean is None else options.mains_mean
    return replace(spec, mains=ZScore(mean, options.mains_std or learned.std))


def with_profiles(
    spec: ModelSpec, names: Sequence[Name], stretches: Sequence[Stretch], options: Options
) -> ModelSpec:
    """The spec with what these stretches show of each appliance, known or new."""
    known, profiles = dict(zip(spec.appliances, spec.profiles, strict=True)), []
    for column, name in enumerate(names):
        old = known.get(name, Profile(name))
        pieces = [each.appliances[:, column] for each in stretches]
        new = old.updated(pieces, spec.recipe.caution)
        if spec.most_run_reach and (run := typical_run(pieces, new.threshold, spec.period, 0.05)):
            new = replace(new, shortest_run=min(run[1] / 4, LONGEST_BLIP))
        given = None if old.was_on else (options.appliance_params or {}).get(name)
        profiles.append(replace(new, z_score=given or new.z_score))
    return replace(spec, profiles=tuple(profiles))


def with_footprints(spec: ModelSpec, houses: Sequence[Sequence[Stretch]]) -> ModelSpec:
    """The spec of a model that has also seen these houses."""
    new = [Footprint.of(house, spec.period) for house in houses if house]
    return replace(spec, footprints=tuple(dict.fromkeys([*spec.footprints, *new])))


def with_made_up_homes(
    spec: ModelSpec, houses: Sequence[Sequence[Stretch]]
) -> tuple[ModelSpec, MadeUpHomes | None]:
    """Homes like these houses. If they can teach nothing, the spec says that it had none."""
    homes = MadeUpHomes.like(houses, spec.profiles, spec.period)
    if not homes.taught_share:
        return replace(spec, recipe=spec.recipe.without_simulation()), None
    return spec, homes


def with_own_labels(model: Model, stretches: Sequence[Stretch]) -> list[Stretch]:
    """Label with the model's own estimates each appliance that it knows and these do not meter.

    All appliances share one trunk, so one that had no loss would drift as the others train.
    """
    unmetered = np.all([np.isnan(each.appliances).all(axis=0) for each in stretches], axis=0)
    columns = [n for n, each in enumerate(model.spec.profiles) if each.was_on and unmetered[n]]
    if not columns:
        return list(stretches)
    labelled = [replace(each, appliances=each.appliances.copy()) for each in stretches]
    estimates = split_like(predict(model.runtime, stretches), stretches)
    for stretch, own in zip(labelled, estimates, strict=True):
        stretch.appliances[:, columns] = own[:, columns]
    return labelled
