"""What the default recipe loses without each ingredient, measured away from all test data.

It trains the light network for a third of the usual steps, so that a row takes minutes.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path

import pandas as pd
import runner
from splits import choosing_split

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.recipes import DEFAULT, PAPER

RECIPES = {
    "default": DEFAULT,
    "no baselines": replace(DEFAULT, reads_baselines=False),
    "no decoys or base load": replace(DEFAULT, decoys=0, base_load=0),
    "no pasted runs": replace(DEFAULT, pasted_runs=0),
    "no crops around runs": replace(DEFAULT, active_share=0),
    "no weight on watts": replace(DEFAULT, weight_per_kw=0),
    "no caution": replace(DEFAULT, caution=0),
    "Adam for Muon": replace(DEFAULT, optimizer="adam", learning_rate=0.004),
    "the paper's recipe": PAPER,
}
SPLITS = ["UK-DALE", "REFIT", "REDD 2+6", "REDD 3+5"]


def measure(data: Path, out: Path, recipe: str, split: str, seed: int) -> pd.DataFrame:
    options = Options(RECIPES[recipe], filters=16, n_epochs=5, seed=seed, validation_fraction=0)
    estimator = Estimator(AttentionBiTCNNetwork(heads=0), options)
    scores, _ = runner.run(estimator, choosing_split(data, split), out)
    return scores.assign(recipe=recipe, seed=seed)


if __name__ == "__main__":
    parser = runner.parser(__doc__)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    given = parser.parse_args()
    runs = product(given.recipes, SPLITS, given.seeds)
    scores = pd.concat(measure(given.data, given.out, *run) for run in runs)
    scores = pd.concat([runner.always_off(scores, "recipe"), scores])
    means = runner.means(scores, ["recipe", "scored"])
    print(runner.markdown(runner.summary(means, ["recipe"], "scored")))
