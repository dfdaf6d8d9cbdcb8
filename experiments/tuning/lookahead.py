"""What it costs to see only one minute of the future, under the protocols of accuracy.py."""

import pandas as pd
import runner
from splits import final_split

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.networks import AttentionBiTCNNetwork

if __name__ == "__main__":
    given = runner.parser(__doc__).parse_args()
    runs = []
    for protocol in ("REDD", "REFIT", "UK-DALE"):
        for seed in given.seeds:
            estimator = Estimator(AttentionBiTCNNetwork(), Options(lookahead=60, seed=seed))
            scores, _ = runner.run(estimator, final_split(given.data, protocol), given.out)
            runs.append(scores.assign(model="lookahead=60", seed=seed))
    scores = pd.concat(runs)
    scores = pd.concat([runner.always_off(scores, "model"), scores])
    means = runner.means(scores, ["scored", "model"]).reset_index()
    print(runner.markdown(runner.summary(means, ["model"], "scored")))
