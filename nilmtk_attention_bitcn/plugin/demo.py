"""The whole product in a minute: simulated homes, HDF5, NILMTK's API, scores and a plot."""

import tempfile
from pathlib import Path

import pandas as pd
from nilmtk.api import API
from nilmtk.disaggregate import Mean

from nilmtk_attention_bitcn.data.simulator import simulate_home
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.hdf5 import write_hdf5
from nilmtk_attention_bitcn.plugin.models import AttentionBiTCN
from nilmtk_attention_bitcn.plugin.quiet import quietly
from nilmtk_attention_bitcn.report.figures import truth_against_estimate

TRAINING_HOMES, TEST_HOME = range(1, 7), 7
DAYS, PERIOD = 7, 30
METRICS = ["mae", "sae", "precision", "recall", "accuracy", "f1"]


def run_demo(folder: Path, *, epochs: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Training on {len(TRAINING_HOMES)} simulated homes of {DAYS} days, testing on another.")
    homes = {n: simulate_home(n, days=DAYS, period=PERIOD) for n in (*TRAINING_HOMES, TEST_HOME)}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        path = Path(scratch, "homes.h5")
        write_hdf5(path, homes)
        api = _experiment(path, [name for name in homes[TEST_HOME] if name != "mains"], epochs)

    scores = pd.concat(api.errors, axis="columns", keys=METRICS).stack(future_stack=True)
    print(f"\n{scores.to_string(float_format='{:.2f}'.format, na_rep='-')}\n")
    print("MAE is in watts. A dash is a score with nothing to divide by.")
    figure = truth_against_estimate(
        api.test_mains[0].iloc[:, 0], api.gt_overall, api.pred_overall[AttentionBiTCN.MODEL_NAME]
    )
    with replacing(folder / "estimates.png") as draft:
        figure.savefig(draft, format="png")
    print(f"Truth against estimate: {folder / 'estimates.png'}")


def _experiment(path: Path, appliances: list[str], epochs: int) -> API:
    def homes(*numbers: int) -> dict[str, object]:
        buildings = {number: {"start_time": None, "end_time": None} for number in numbers}
        return {"simulated": {"path": str(path), "buildings": buildings}}

    models = [AttentionBiTCN({"n_epochs": epochs}), Mean({}), AlwaysOff()]
    experiment = {
        "power": {"mains": ["active"], "appliance": ["active"]},
        "sample_rate": PERIOD,
        "appliances": appliances,
        "methods": {model.MODEL_NAME: model for model in models},
        "train": {"datasets": homes(*TRAINING_HOMES)},
        "test": {"datasets": homes(TEST_HOME), "metrics": METRICS},
    }
    with quietly():
        return API(experiment)
