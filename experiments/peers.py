"""nilmtk-contrib's models on a budget that is not a whole number of passes.

One pass of its larger models takes hours on a CPU, and neighbouring windows are nearly the same.
So this draws a number of them at random, and hands those to the model's own training.
"""

import nilmtk_contrib.torch
import numpy as np
import pandas as pd
import torch
from nilmtk.disaggregate import Disaggregator


class Contrib(Disaggregator):
    """`model` names the class, and `windows` how many it trains on. It gets the other options."""

    def __init__(self, params):
        options = dict(params)
        self.MODEL_NAME, self.windows = options.pop("model"), options.pop("windows", None)
        self.model = getattr(nilmtk_contrib.torch, self.MODEL_NAME)(options)
        self.seed = options["seed"]

    def partial_fit(self, train_main, train_appliances):
        torch.manual_seed(self.seed)
        torch.set_flush_denormal(True)  # Tiny numbers would slow the model on a CPU.
        model, watts = self.model, pd.concat(train_main).to_numpy()
        # Its default scaling, 1,800 ± 600 W, is far from these houses'.
        model.mains_mean, model.mains_std = float(watts.mean()), float(watts.std())
        model.set_appliance_params(train_appliances)
        mains, appliances = model.call_preprocessing(train_main, train_appliances, "train")
        count = sum(map(len, mains))
        rows = np.sort(np.random.default_rng(self.seed).permutation(count)[: self.windows])

        def drawn(frames):
            return [pd.DataFrame(np.concatenate(frames)[rows])]

        appliances = [(name, drawn(frames)) for name, frames in appliances]
        model.partial_fit(drawn(mains), appliances, do_preprocessing=False)

    def save_model(self, folder_name):
        weights = {str(name): each.state_dict() for name, each in self.model.models.items()}
        torch.save(weights, f"{folder_name}/weights.pt")

    def disaggregate_chunk(self, test_mains):
        self.model.batch_size = max(self.model.batch_size, 64)  # The same estimates, sooner.
        return self.model.disaggregate_chunk(test_mains)
