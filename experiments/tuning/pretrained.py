"""Rebuild the pretrained models, and measure their error on houses left out of training.

Each is trained three times: without one half of the 15 short REFIT recordings, without the other
half, and on everything. The first two give the British error, and the third ships.
"""

import argparse
import json
import shutil
from dataclasses import replace
from pathlib import Path

import british
import pandas as pd
import runner
from splits import Tables, read

from nilmtk_attention_bitcn import metrics
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import to_stretches
from nilmtk_attention_bitcn.engine import saving
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.locations import CARD, GRAPHS, PRETRAINED
from nilmtk_attention_bitcn.networks import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.recipes import DEFAULT

PERIODS = {"british-30s": 30, "british-60s": 60}
LOOKAHEAD = 7200
RECIPE = replace(DEFAULT, pasted_runs=1, decoys=8)
CAUTIONS = (0.6, 1.2, 1.8, 2.4, 3.0)
SHORT = [f"refit-first-days/house{house}" for house in british.FIRST_DAYS]
LEFT_OUT = {"whole": [], "even": SHORT[0::2], "odd": SHORT[1::2]}


def trained(data: Path, runs: Path, name: str, fold: str) -> Estimator:
    period, folder = PERIODS[name], runs / name / fold
    if not folder.exists():
        recordings = [each for each in british.RECORDINGS if each not in LEFT_OUT[fold]]
        options = Options(
            RECIPE, lookahead=LOOKAHEAD, n_epochs=16, steps_per_epoch=250, validation_fraction=0
        )
        estimator = Estimator(AttentionBiTCNNetwork(), options)
        pieces = british.varied_pieces(data, recordings, period)
        estimator.fit([House.from_table(piece) for piece in pieces])
        # It must know the recordings again, and not the varied copies.
        real = (british.recording(data, each, period)["mains"] for each in recordings)
        footprints = tuple(Footprint.of(to_stretches(mains, period), period) for mains in real)
        estimator.model.blueprint = replace(
            estimator.blueprint, footprints=footprints, mains_column=("power", "active")
        )
        estimator.save(folder)
    return Estimator(AttentionBiTCNNetwork(), Options(pretrained_model_path=folder))


def errors(tables: Tables, estimates: Tables) -> dict[str, dict[str, float]]:
    """Over the rows of all the houses that meter each appliance."""
    truth, watts = (pd.concat(each, keys=range(len(each))) for each in (tables, estimates))
    return {
        name: {
            "houses": sum(name in table for table in tables),
            "mae": round(metrics.mae(truth[name], watts[name]), 2),
            "always_off_mae": round(metrics.mae(truth[name], watts[name] * 0), 2),
            "f1": round(metrics.f1(truth[name], watts[name]), 2),
            "energy_error": round(
                float(
                    (watts[name] - truth[name]).groupby(level=0).sum().abs().sum()
                    / truth[name].sum()
                ),
                2,
            ),
        }
        for name in watts
        if name in truth
    }


def estimates(model: Estimator, tables: Tables, caution: float) -> Tables:
    """Leaves the model at this caution, which counts for less the commoner an appliance is."""
    blueprint = model.blueprint
    highest = max(profile.caution for profile in blueprint.profiles)
    profiles = [replace(p, caution=p.caution * caution / highest) for p in blueprint.profiles]
    model.model.blueprint = replace(blueprint, profiles=tuple(profiles))
    return [model.predict(table["mains"]) for table in tables]


def best_caution(model: Estimator, tables: Tables) -> float:
    def total_error(caution: float) -> float:
        scores = errors(tables, estimates(model, tables, caution))
        return sum(row["mae"] for row in scores.values())

    return min(CAUTIONS, key=total_error)


def ship(data: Path, runs: Path, name: str) -> None:
    period = PERIODS[name]
    models = {fold: trained(data, runs, name, fold) for fold in LEFT_OUT}
    even, odd = (
        [british.recording(data, each, period) for each in LEFT_OUT[fold]]
        for fold in ("even", "odd")
    )
    redd = [read(data / f"redd/house{house}.parquet", period) for house in range(1, 7)]
    # Each half is scored at the caution that was chosen on the other.
    on_even, on_odd = best_caution(models["even"], even), best_caution(models["odd"], odd)
    left_out = estimates(models["even"], even, on_odd) + estimates(models["odd"], odd, on_even)
    card = {
        "British": errors(even + odd, left_out),
        "American": errors(redd, estimates(models["whole"], redd, (on_even + on_odd) / 2)),
    }
    useful = [each for each, row in card["British"].items() if row["mae"] < row["always_off_mae"]]
    model = models["whole"].model.keeping(useful)
    shutil.rmtree(PRETRAINED / name, ignore_errors=True)
    saving.save(model, PRETRAINED / name)
    for file, graph in zip(GRAPHS, model.graphs(), strict=False):
        (PRETRAINED / name / file).write_bytes(graph)
    (PRETRAINED / name / CARD).write_text(json.dumps(card, indent=2) + "\n")
    rows = {(country, each): row for country in card for each, row in card[country].items()}
    print(
        f"{name}, cautions {on_even} and {on_odd}", runner.markdown(pd.DataFrame(rows).T), sep="\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of house tables")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "runs")
    parser.add_argument("--models", nargs="+", choices=PERIODS, default=list(PERIODS))
    given = parser.parse_args()
    for model_name in given.models:
        ship(given.data, given.out, model_name)
