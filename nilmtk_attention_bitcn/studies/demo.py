"""The whole product in a minute: simulated homes, HDF5, NILMTK's API, scores and a plot."""

import tempfile
from pathlib import Path

import pandas as pd

from nilmtk_attention_bitcn.data.simulator.homes import simulate_home
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import check_writable, replacing
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.api import ExperimentAPI
from nilmtk_attention_bitcn.plugin.hdf5 import write_hdf5
from nilmtk_attention_bitcn.plugin.models import AttentionBiTCN, model_class
from nilmtk_attention_bitcn.plugin.quiet import quietly
from nilmtk_attention_bitcn.studies.report.figures import truth_against_estimate

TRAINING_HOMES, TEST_HOME = range(1, 7), 7
DAYS, PERIOD = 7, 30
METRICS = ["mae", "sae", "precision", "recall", "accuracy", "f1"]


def run_demo(folder: Path, *, epochs: int) -> None:
    if epochs < 1:
        raise InputError("The demo needs at least one epoch.")
    check_writable(folder)
    print(f"Training on {len(TRAINING_HOMES)} simulated homes of {DAYS} days, testing on another.")
    homes = {n: simulate_home(n, days=DAYS, period=PERIOD) for n in (*TRAINING_HOMES, TEST_HOME)}
    models = [
        AttentionBiTCN({"n_epochs": epochs}),
        model_class("nilmtk.disaggregate.Mean")({}),
        AlwaysOff(),
    ]
    with tempfile.TemporaryDirectory() as scratch, quietly():
        write_hdf5(path := Path(scratch, "homes.h5"), homes)

        def data(*numbers: int) -> dict[str, object]:
            buildings = {number: {"start_time": None, "end_time": None} for number in numbers}
            return {"datasets": {"simulated": {"path": path, "buildings": buildings}}}

        experiment = {
            "power": {"mains": ["active"], "appliance": ["active"]},
            "sample_rate": PERIOD,
            "appliances": list(homes[TEST_HOME])[1:],
            "methods": {model.MODEL_NAME: model for model in models},
            "train": data(*TRAINING_HOMES),
            "test": data(TEST_HOME) | {"metrics": METRICS},
        }
        api = ExperimentAPI(experiment)
    scores = pd.concat(api.errors, axis="columns", keys=METRICS).stack(future_stack=True)
    print(f"\n{scores.to_string(float_format='{:.2f}'.format, na_rep='-')}\n")
    print("MAE is in watts. A dash is a score with nothing to divide by.")
    estimates = {"estimate": api.pred_overall[AttentionBiTCN.MODEL_NAME]}
    figure = truth_against_estimate(api.test_mains[0].iloc[:, 0], api.gt_overall, estimates)
    with replacing(folder / "estimates.png") as draft:
        figure.savefig(draft, format="png")
    print(f"Truth against estimate: {folder / 'estimates.png'}")
