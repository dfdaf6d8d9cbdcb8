"""A new house with four labelled days: fine-tuning a saved model against training from nothing.

The saved model is the light one trained on UK-DALE, which has no fridge. The new house is REFIT 2
at 30 s, scored on its validation fifth.
"""

from pathlib import Path

import pandas as pd
import runner
from splits import Split, final_split, six_two_two

from nilmtk_attention_bitcn import AttentionBiTCNLite

LABELLED_ROWS = 4 * 2880


def measure(data: Path, out: Path, seed: int) -> pd.DataFrame:
    pretraining = AttentionBiTCNLite({"seed": seed}).estimator
    _, saved = runner.run(pretraining, final_split(data, "UK-DALE"), out)
    training, validation, _ = six_two_two(data, "REFIT", period=30)
    split = Split([training.iloc[:LABELLED_ROWS]], {"REFIT": [validation]})
    scores = []
    for start, path in {"from nothing": None, "fine-tuned": saved}.items():
        model = AttentionBiTCNLite({"seed": seed, "pretrained_model_path": path})
        scores.append(runner.run(model.estimator, split, out)[0].assign(start=start, seed=seed))
    return pd.concat(scores)


if __name__ == "__main__":
    given = runner.parser(__doc__).parse_args()
    scores = pd.concat(measure(given.data, given.out, seed) for seed in given.seeds)
    scores = pd.concat([runner.always_off(scores, "start"), scores])
    means = runner.means(scores, ["start"]).reset_index().assign(appliance="mean")
    print(runner.markdown(runner.summary(pd.concat([scores, means]), ["appliance"], "start")))
