"""Rebuild the pretrained models and their cards. It goes on from the last stage that finished."""

import argparse
import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import panel
from training import PLANS, trained

from nilmtk_attention_bitcn.engine import presets, saving
from nilmtk_attention_bitcn.engine.absence import SHORTEST_RECORDING
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx.cache import write_graphs

SETTINGS = {
    "fridge": (0.5, 0.8),
    "microwave": (0.5, 0),
    "dish washer": (0.5, 0.85),
    "kettle": (0.7, 0.83),
    "tumble dryer": (0.5, 0.76),
    "water heater": (0, 0.7),
    "heat pump": (0.5, 0.8),
}
COARSE_SETTINGS = {"fridge": (0.2, 0), "water heater": (-0.5, 0), "heat pump": (0.8, 0.85)}
USUAL = 0.5, 0.83
"""An appliance's caution and its least confidence, as chosen on the panel."""


def tuned(model: Model) -> Model:
    settings, profiles = COARSE_SETTINGS if model.spec.period > 60 else SETTINGS, []
    for profile in model.spec.profiles:
        caution, least = settings.get(profile.name, USUAL)
        profiles.append(replace(profile, caution=caution, least_confidence=least))
    return Model(replace(model.spec, profiles=tuple(profiles)), model.weights)


def ship(name: str, data: Path, runs: Path) -> None:
    @cache
    def without(fold: str | None) -> Model:
        return tuned(trained(name, fold or "all", data, runs))

    rows = panel.scored(without, data)
    errors = panel.errors(rows)
    print(name, errors.round(2).to_string(), sep="\n")
    if PLANS[name].period > 60:
        is_useful = errors["daily_error"] < 0.9 * errors["guess_error"].clip(upper=1)
    else:
        is_useful = errors["mae"] < errors["always_off_mae"]
    names = [
        each for each in without(None).columns if is_useful.get(each) and errors["houses"][each]
    ]
    rows = rows[rows["appliance"].isin(names)]
    ranges, coverage = panel.ranges(rows, SHORTEST_RECORDING / 86_400)
    short_ranges, _ = panel.ranges(rows, 0)
    card = {
        "credit": Path(__file__).with_name("credit.txt").read_text(encoding="utf-8").splitlines(),
        "ranges": ranges,
        "short_ranges": short_ranges,
        "range_coverage": round(coverage, 2),
        "errors": json.loads(errors.loc[names].round(2).to_json(orient="index")),
        "houses": json.loads(rows.round(2).to_json(orient="records")),
    }
    model, folder = without(None).keeping(names), presets.PRETRAINED / name
    shutil.rmtree(folder, ignore_errors=True)
    model.save(folder)
    write_graphs(folder / presets.GRAPHS, saving.digest(folder), model.runtime.graphs)
    (folder / presets.CARD).write_text(json.dumps(card, indent=1) + "\n", encoding="utf-8")
    print(f"Shipped {names}. The ranges held in {coverage:.0%} of the cases left out.\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of house tables and traces")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "runs")
    parser.add_argument("--models", nargs="+", choices=PLANS, default=list(PLANS))
    given = parser.parse_args()
    for model_name in given.models:
        ship(model_name, given.data, given.out)
