"""Teaching a trained model one house, from that house's mains alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.crops import BatchShape, Crops
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import NEVER, thresholds
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes
from nilmtk_attention_bitcn.engine.absence import SHORTEST_RECORDING, is_absent
from nilmtk_attention_bitcn.engine.model import Model, columns_of
from nilmtk_attention_bitcn.engine.preparation import with_profiles
from nilmtk_attention_bitcn.engine.schedule import Schedule
from nilmtk_attention_bitcn.engine.self_labels import noted_labels, self_labels
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.tiling import with_appliances
from nilmtk_attention_bitcn.engine.training import Trainer
from nilmtk_attention_bitcn.engine.whole_runs import in_whole_runs
from nilmtk_attention_bitcn.errors import InputError

ROUNDS, STEPS, RATE = 2, 200, 0.0003
CROPS, CROP_SECONDS = 6, 12 * 3600
NEW_WEIGHT = 3
"""Of a new appliance's loss, and of the learning rate when there is one: it has all to learn."""
NEARLY_CERTAIN = 0.95
"""The confidence then needed in what was not found before: adapting alone must not invent it."""


def adapted(
    model: Model,
    houses: Sequence[House],
    absent: Collection[Name] = (),
    runs: pd.DataFrame | None = None,
    options: Options = Options(),
) -> Model:
    """A copy that has trained on its own surest estimates, and on the runs that the owner noted.

    Made-up homes are mixed in, so that it keeps what it knew and does not learn its mistakes.
    """
    start, stretches = model.spec, _checked_stretches(model.spec, houses)
    ran = [] if runs is None else list(runs["appliance"])
    if both := set(absent) & set(ran):
        raise InputError(f"{sorted(both)} cannot be absent and have runs.")
    lacking = columns_of(list(absent), start.appliances)
    names = list(dict.fromkeys([*start.appliances, *ran]))
    outputs = model.outputs(stretches, "watts", "power", "log_odds")

    # What the owner has said overrules any estimate.
    told = np.full((len(outputs["watts"]), len(names)), np.nan, np.float32)
    told = noted_labels(start, stretches, outputs, runs, names) if ran else told
    told[:, lacking] = 0

    def labelled(watts: Watts) -> list[Stretch]:
        labels = told.copy()
        known = labels[:, : watts.shape[1]]
        np.copyto(known, watts, where=np.isnan(known))
        return with_appliances(stretches, labels)

    spec = _spec_to_adapt(start, names, with_appliances(stretches, told), options)
    watts = in_whole_runs(outputs["watts"], [*map(len, stretches)], start)
    unfound, homes = is_absent(start, watts, outputs["log_odds"]), None
    if options.simulated_homes:
        homes = MadeUpHomes.like([labelled(watts)], spec.profiles, spec.period)
    trainer = Trainer(spec, options, model.device)
    steps = _schedule(spec, options, has_new=names != start.appliances)
    for number in range(ROUNDS):
        outputs = model.outputs(stretches, "watts", "log_odds") if number else outputs
        training = labelled(self_labels(model.spec, outputs))
        crops = Crops(training, thresholds(spec.profiles), spec.period, spec.recipe, homes)
        trainer.start_from(spec, model.weights)
        model = trainer.fit(crops, [], steps)
        spec = model.spec

    profiles = list(spec.profiles)
    for column in np.flatnonzero(unfound).tolist():
        if names[column] not in ran:
            profiles[column] = replace(profiles[column], least_confidence=NEARLY_CERTAIN)
    for column in lacking:
        profiles[column] = replace(profiles[column], caution=NEVER, standby=0)
    spec = replace(spec, recipe=start.recipe, profiles=tuple(profiles))
    return Model(spec, model.weights, model.device)


def _checked_stretches(spec: ModelSpec, houses: Sequence[House]) -> list[Stretch]:
    if spec.recipe.head != "gated" or spec.window:
        raise InputError("Only a model of the default recipe, without windows, can adapt.")
    stretches = [stretch for house in houses for stretch in house.stretches(spec.period)]
    if (seconds := sum(map(len, stretches)) * spec.period) < SHORTEST_RECORDING:
        raise InputError(
            f"Adapting needs {SHORTEST_RECORDING // 86_400} days of readings, and these are "
            f"{seconds / 86_400:.1f}."
        )
    return stretches


def _spec_to_adapt(
    spec: ModelSpec, names: Sequence[Name], notes: Sequence[Stretch], options: Options
) -> ModelSpec:
    """With the recipe for adapting, and a profile for each appliance that only the notes have."""
    profiles = with_profiles(spec, names, notes, options).profiles[len(spec.profiles) :]
    new = [replace(each, weight=NEW_WEIGHT) for each in profiles]
    recipe = replace(
        spec.recipe, pasted_runs=1, swapped_share=0, simulated_share=0.4, last_simulated_share=0.4
    )
    return replace(spec, recipe=recipe, profiles=(*spec.profiles, *new), adapted=True)


def _schedule(spec: ModelSpec, options: Options, *, has_new: bool) -> Schedule:
    scored = spec.whole_blocks(min(int(CROP_SECONDS / spec.period), 1536))
    shape, rate = BatchShape(CROPS, scored, spec.cropped), RATE * (NEW_WEIGHT if has_new else 1)
    return Schedule(shape, 1, options.steps_per_epoch or STEPS, rate, anneals=True)
