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
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes
from nilmtk_attention_bitcn.engine.absence import is_absent
from nilmtk_attention_bitcn.engine.model import Model, columns_of
from nilmtk_attention_bitcn.engine.preparation import with_profiles
from nilmtk_attention_bitcn.engine.schedule import Schedule
from nilmtk_attention_bitcn.engine.self_labels import noted, self_labelled
from nilmtk_attention_bitcn.engine.tiling import predict, split_like
from nilmtk_attention_bitcn.engine.training import Trainer
from nilmtk_attention_bitcn.engine.whole_runs import in_whole_runs
from nilmtk_attention_bitcn.errors import InputError

FEWEST_DAYS = 3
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
    spec = model.spec
    if spec.recipe.head != "gated" or spec.window:
        raise InputError("Only a model of the default recipe, without windows, can adapt.")
    stretches = [stretch for house in houses for stretch in house.stretches(spec.period)]
    if (days := sum(map(len, stretches)) * spec.period / 86_400) < FEWEST_DAYS:
        raise InputError(
            f"Adapting needs {FEWEST_DAYS} days of readings, and these are {days:.1f}."
        )
    lacking, notes = columns_of(list(absent), spec.appliances), None
    if runs is not None and len(runs):
        if both := set(absent) & set(runs["appliance"]):
            raise InputError(f"{sorted(both)} cannot be absent and have runs.")
        names = list(dict.fromkeys([*spec.appliances, *runs["appliance"]]))
        notes = noted(model, stretches, runs, names)
        new = with_profiles(spec, names, notes, options).profiles[len(spec.profiles) :]
        spec = replace(
            spec, profiles=(*spec.profiles, *(replace(p, weight=NEW_WEIGHT) for p in new))
        )
    recipe = replace(
        spec.recipe, pasted_runs=1, swapped_share=0, simulated_share=0.4, last_simulated_share=0.4
    )
    trainer = Trainer(spec := replace(spec, recipe=recipe, adapted=True), options, model.device)
    rate = RATE if spec.appliances == model.spec.appliances else RATE * NEW_WEIGHT
    scored = spec.whole_blocks(min(int(CROP_SECONDS / spec.period), 1536))
    steps = Schedule(
        BatchShape(CROPS, scored, spec.cropped), 1, options.steps_per_epoch or STEPS, rate, True
    )
    original, homes = model.spec, None

    def corrected(estimates: Sequence[Stretch]) -> list[Stretch]:
        """By what the owner has said."""
        labelled = [each.widened(len(spec.profiles)) for each in estimates]
        for stretch, own in zip(labelled, notes or (), strict=False):
            np.copyto(stretch.appliances, own.appliances, where=~np.isnan(own.appliances))
        for stretch in labelled:
            stretch.appliances[:, lacking] = 0
        return labelled

    watts, log_odds = np.split(predict(model.runtime, stretches, "watts", "log_odds"), 2, axis=1)
    estimates = in_whole_runs(split_like(watts, stretches), original)
    unfound = is_absent(original, np.concatenate(estimates), log_odds)
    if options.simulated_homes:
        own = [replace(s, appliances=each) for s, each in zip(stretches, estimates, strict=True)]
        homes = MadeUpHomes.like([corrected(own)], spec.profiles, spec.period)
    for _ in range(ROUNDS):
        labelled = corrected(self_labelled(model, stretches))
        trainer.start_from(spec, model.weights)
        model = trainer.fit(
            Crops(labelled, thresholds(spec.profiles), spec.period, recipe, homes), [], steps
        )
        spec = model.spec
    profiles = list(spec.profiles)
    for column in np.flatnonzero(unfound).tolist():
        if runs is None or profiles[column].name not in set(runs["appliance"]):
            profiles[column] = replace(profiles[column], least_confidence=NEARLY_CERTAIN)
    for column in lacking:
        profiles[column] = replace(profiles[column], caution=NEVER, standby=0)
    return Model(
        replace(spec, recipe=original.recipe, profiles=tuple(profiles)), model.weights, model.device
    )
