"""The default and the light model on the test data of the three protocols."""

from itertools import product
from pathlib import Path

import pandas as pd
import runner
from splits import final_split

from nilmtk_attention_bitcn import AttentionBiTCN, AttentionBiTCNLite
from nilmtk_attention_bitcn.report.figures import truth_against_estimate

MODELS = {"default": AttentionBiTCN, "Lite": AttentionBiTCNLite}
PROTOCOLS = ["REDD", "UK-DALE", "REFIT"]


def measure(data: Path, out: Path, model: str, protocol: str, seed: int) -> pd.DataFrame:
    split = final_split(data, protocol)
    estimator = MODELS[model]({"seed": seed}).estimator
    scores, folder = runner.run(estimator, split, out)
    if model == "default" and seed == 0:
        estimator.load(folder)
        (test,) = split.scored[protocol]
        estimates = estimator.predict(test["mains"])
        figure = truth_against_estimate(test["mains"], test[list(estimates)], estimates, hours=6)
        figure.savefig(out / f"{protocol.lower()}.png", dpi=90)
    return scores.assign(model=model, seed=seed)


def report(scores: pd.DataFrame) -> str:
    cost = scores.groupby(["scored", "model"], sort=False)[["steps", "seconds"]].max().astype(int)
    scores = pd.concat([runner.always_off(scores, "model"), scores])
    tables = [
        runner.summary(runner.means(scores, ["scored", "model"]), ["scored"], "model"),
        runner.summary(scores, ["scored", "appliance"], "model"),
        cost,
    ]
    return "\n".join(map(runner.markdown, tables))


if __name__ == "__main__":
    parser = runner.parser(__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--protocols", nargs="+", choices=PROTOCOLS, default=PROTOCOLS)
    given = parser.parse_args()
    runs = product(given.models, given.protocols, given.seeds)
    print(report(pd.concat(measure(given.data, given.out, *run) for run in runs)))
