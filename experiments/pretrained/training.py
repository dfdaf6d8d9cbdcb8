"""Training a pretrained model: long on made-up homes, then briefly with real houses beside them."""

from dataclasses import dataclass, replace
from pathlib import Path

import keras
import numpy as np
from houses import recordings_at
from traces import with_real_machines

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.crops import BatchShape, Crops
from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import thresholds
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes
from nilmtk_attention_bitcn.engine import saving
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.preparation import labelled_stretches, with_profiles
from nilmtk_attention_bitcn.engine.schedule import Schedule
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.training import Trainer
from nilmtk_attention_bitcn.networks import ScalesNetwork
from nilmtk_attention_bitcn.networks.base import ReceptiveField
from nilmtk_attention_bitcn.recipes import DEFAULT

COLUMNS = {
    "fridge": ["fridge", "freezer"],
    "microwave": ["microwave"],
    "dish washer": ["dish washer"],
    "washing machine": ["washing machine"],
    "kettle": ["kettle"],
    "tumble dryer": ["tumble dryer"],
    "electric shower": ["electric shower"],
    "water heater": ["water heater"],
    "heat pump": ["heat pump", "air conditioner"],
    "cooker": ["oven", "hob"],
}
"""Look-alikes get outputs of their own, whether or not those ship."""

WEIGHTS = {
    "microwave": 3,
    "dish washer": 2,
    "washing machine": 2,
    "kettle": 4,
    "fridge": 0.7,
    "heat pump": 0.1,
}
"""Of each one's loss, or else `OTHER_WEIGHT`. Large loads would drown the small ones."""
OTHER_WEIGHT = 0.4

RECIPE = replace(
    DEFAULT,
    caution=0,
    weight_per_kw=3,
    decoys=2,
    swapped_share=0.15,
    simulated_share=1,
    last_simulated_share=1,
)
REAL_SHARE = 0.3


@dataclass(frozen=True)
class Plan:
    period: int
    network: ScalesNetwork
    inputs: ReceptiveField
    shape: tuple[int, int]
    """Crops a step, and samples in each."""
    steps: int
    real_steps: int
    starts_from: str | None = None


PLANS = {
    "general-60s": Plan(60, ScalesNetwork(), ReceptiveField(728, 80), (8, 768), 14_000, 700),
    "general-30s": Plan(
        30, ScalesNetwork(), ReceptiveField(728, 160), (8, 1024), 3000, 600, "general-60s"
    ),
    "general-10s": Plan(
        10, ScalesNetwork((12, 24, 48, 80)), ReceptiveField(2186, 480), (6, 3072), 5000, 400
    ),
    "general-15min": Plan(
        900, ScalesNetwork((16, 32, 48), (1, 2)), ReceptiveField(80, 80), (8, 384), 4000, 0
    ),
}


def trained(name: str, stage: str, data: Path, runs: Path) -> Model:
    """Of the stage "made-up", "a" or "b" (without that fold), or "all". Each is kept in `runs`."""
    plan, folder = PLANS[name], runs / name / stage
    if stage != "made-up" and not plan.real_steps:
        return trained(name, "made-up", data, runs)
    if not (folder / saving.MANIFEST).exists():
        _train(name, stage, data, runs).save(folder)
        keras.backend.clear_session()
    return Model.load(folder)


def _train(name: str, stage: str, data: Path, runs: Path) -> Model:
    plan, names = PLANS[name], list(COLUMNS)
    homes = MadeUpHomes(list(COLUMNS.values()), plan.period, 0.3, with_real_machines(data))
    if stage == "made-up":
        start = plan.starts_from and trained(plan.starts_from, stage, data, runs)
        rng = np.random.default_rng(0)
        stretches = [homes.new_home(0, rng) for _ in range(300)]
        spec = ModelSpec(
            plan.network, RECIPE, plan.period, plan.inputs, most_run_reach=3600 // plan.period
        )
        spec = with_profiles(spec, names, stretches, Options())
        profiles = [replace(p, weight=WEIGHTS.get(p.name, OTHER_WEIGHT)) for p in spec.profiles]
        spec = replace(spec, profiles=tuple(profiles), mains=replace(spec.mains, mean=600, std=900))
        steps, rate = plan.steps, 0.001 if start else 0.002
    else:
        start, stretches, footprints = trained(name, "made-up", data, runs), [], []
        for recording, table in recordings_at(data, plan.period):
            if recording.fold not in (None, stage):
                # This one's washer also dries, and the model is to tell the two apart.
                table = table.drop(
                    columns=["washing machine"] if recording.house == "UK-DALE 5" else []
                )
                own = labelled_stretches(House.from_table(table), plan.period, names)
                footprints.append(Footprint.of(own, plan.period))
                stretches += own * int(np.clip(4 * 86_400 / plan.period / len(table), 1, 6))
        made_up = 1 - REAL_SHARE
        recipe = replace(RECIPE, simulated_share=made_up, last_simulated_share=made_up)
        spec = replace(start.spec, recipe=recipe, footprints=tuple(footprints))
        steps, rate = plan.real_steps, 0.0005
    trainer = Trainer(spec, Options(), "cpu:0")
    trainer.start_from(spec, start.weights if start else {})
    crops = Crops(stretches, thresholds(spec.profiles), plan.period, spec.recipe, homes)
    return trainer.fit(
        crops, [], Schedule(BatchShape(*plan.shape, spec.cropped), 1, steps, rate, True)
    )
