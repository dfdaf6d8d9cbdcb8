"""What `adapt` gains in each house of the panel, starting from a model that has never seen it."""

import argparse
import json
from pathlib import Path

import keras
import pandas as pd
from build import tuned
from houses import longest_at
from panel import LEAST_WATTS
from training import PLANS, trained

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.absence import SHORTEST_RECORDING
from nilmtk_attention_bitcn.engine.adaptation import adapted
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.files import write
from nilmtk_attention_bitcn.metrics import score


def ratios(model: Model, truth: pd.DataFrame) -> dict[str, float]:
    """MAE over always-off's, for each appliance that the house uses."""
    names = [name for name in model.columns if name in truth and truth[name].mean() > LEAST_WATTS]
    errors = score(truth, model.predict([truth["mains"]], names)[0])["mae"]
    return {name: round(float(errors[name] / truth[name].mean()), 3) for name in names}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of house tables and traces")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "runs")
    parser.add_argument("--model", choices=PLANS, default="general-60s")
    given = parser.parse_args()
    period, shipped = PLANS[given.model].period, Model.load(given.model).columns
    for recording, table in reversed(longest_at(given.data, period)):
        house, fold = recording.house, recording.fold
        file = given.out / given.model / "adapted" / f"{house}.json"
        if len(table) * period < SHORTEST_RECORDING:
            continue
        if not file.exists():
            before = tuned(trained(given.model, fold or "all", given.data, given.out)).keeping(
                shipped
            )
            after = adapted(before, [House.of(table["mains"])], options=Options(verbose=False))
            write(
                file, json.dumps({"before": ratios(before, table), "after": ratios(after, table)})
            )
            keras.backend.clear_session()
        found = pd.DataFrame(json.loads(file.read_text()))
        print(house, found.mean().round(3).to_dict(), found.T.to_dict("list"), flush=True)
