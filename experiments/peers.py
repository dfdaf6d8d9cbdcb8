"""nilmtk-contrib's models, trained until their error on validation data stops falling.

One pass of its larger models takes hours on a CPU, and they validate on windows that overlap those
they train on. So each is trained in rounds: its own `partial_fit` makes one pass over a random draw
of windows, and then it is scored on rows that it never trains on. The best round is kept.
"""

import itertools
import time
from copy import deepcopy
from functools import cache

import nilmtk_contrib.torch
import numpy as np
import pandas as pd
import torch
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes

PATIENCE = 5
"""Rounds without a new best, after which an appliance's training ends."""
HOMES_A_ROUND = 16


class Contrib(Disaggregator):
    """A model of nilmtk-contrib for each appliance. It gets any options but these.

    Args:
        params: `model` names the class. A round trains on `windows`, and is scored on
            `validation_windows`. None starts after `minutes` of processor time on an appliance.
            `simulated_share` of the windows come from made-up homes at `sample_period` seconds.
    """

    def __init__(self, params):
        self.options = options = dict(params, n_epochs=1)
        self.MODEL_NAME, self.minutes = options.pop("model"), options.pop("minutes", 15)
        self.windows = options.pop("windows", 20_000)
        self.validation_windows = options.pop("validation_windows", 10_000)
        self.simulated_share = options.pop("simulated_share", 0)
        self.sample_period = options.pop("sample_period", None)
        self.models, self.learning_curves = {}, {}

    def partial_fit(self, train_main, train_appliances, validation=None):
        """Without `validation`, the last tenth of each house is held out."""
        torch.set_flush_denormal(True)  # Tiny numbers would slow the model on a CPU.
        for name, frames in train_appliances:
            houses = list(zip(train_main, frames, strict=True))
            if validation and validation[0]:
                held_out = list(zip(validation[0], dict(validation[1])[name], strict=True))
            else:
                held_out = [[each[-len(each) // 10 :] for each in house] for house in houses]
                houses = [[each[: -len(each) // 10] for each in house] for house in houses]
            self._fit(name, houses, held_out)

    def _fit(self, name, houses, held_out):
        torch.manual_seed(self.options["seed"])
        rng = np.random.default_rng(self.options["seed"])
        model = self.models[name] = getattr(nilmtk_contrib.torch, self.MODEL_NAME)(self.options)
        if hasattr(model, "create_exogene_features"):  # NILMFormer's are the same in every round.
            model.create_exogene_features = cache(model.create_exogene_features)
        watts = np.concatenate([mains for mains, _ in houses])
        # Its default scaling, 1,800 ± 600 W, is far from these houses'.
        model.mains_mean, model.mains_std = float(watts.mean()), float(watts.std())
        model.set_appliance_params([(name, [own for _, own in houses])])
        real = _windows(model, name, houses)
        validation = _drawn(_windows(model, name, held_out), self.validation_windows, rng)
        homes = self.simulated_share and _homes_like(name, houses, self.sample_period)
        made_up = int(self.simulated_share * self.windows) if homes else 0

        errors = self.learning_curves[name] = []
        deadline = time.process_time() + 60 * self.minutes
        for number in itertools.count():
            parts = [_drawn(real, self.windows - made_up, rng)]
            if made_up:
                parts += [_drawn(_windows(model, name, _new_homes(homes, rng)), made_up, rng)]
            mains, targets = _drawn(list(map(np.concatenate, zip(*parts, strict=True))), None, rng)
            targets = [(name, [pd.DataFrame(targets)])]
            model.partial_fit([pd.DataFrame(mains)], targets, do_preprocessing=False)
            errors.append(_mae(model, name, *validation))
            if np.argmin(errors) == number:
                best = deepcopy(model.models[name].state_dict())
            if number - np.argmin(errors) >= PATIENCE or time.process_time() > deadline:
                break
        model.models[name].load_state_dict(best)
        model.batch_size = max(model.batch_size, 64)  # The same estimates, sooner.

    def save_model(self, folder_name):
        weights = {str(name): each.models[name].state_dict() for name, each in self.models.items()}
        torch.save(weights, f"{folder_name}/weights.pt")

    def disaggregate_chunk(self, test_mains):
        # Some models take all the windows of a frame at once, so a long one would fill the memory.
        return [
            pd.concat([_estimates(each, mains) for each in self.models.values()], axis="columns")
            for mains in test_mains
        ]


def _estimates(model, mains, piece=9_900):
    """Pieces overlap by a window, so that their edges change no estimate."""
    margin, parts = model.sequence_length, []
    piece -= piece % margin  # DAE's windows lie end to end.
    for start in range(0, len(mains), piece):
        before = min(start, margin)
        watts = model.disaggregate_chunk([mains[start - before : start + piece + margin]])[0]
        parts.append(watts[before : before + piece])
    return pd.concat(parts)


def _windows(model, name, houses):
    """The model's own windows of the mains, and its targets, wherever those are metered."""
    mains, own = map(list, zip(*houses, strict=True))
    mains, [(_, own)] = model.call_preprocessing(mains, [(name, own)], "train")
    mains, own = np.concatenate(mains, dtype=np.float32), np.concatenate(own, dtype=np.float32)
    metered = np.isfinite(own).all(axis=1)
    return mains[metered], own[metered]


def _drawn(windows, count, rng):
    rows = rng.permutation(len(windows[0]))[:count]
    return [each[rows] for each in windows]


def _mae(model, name, mains, targets):
    """In watts, at the middle of each window."""
    estimates = model.disaggregate_chunk([pd.DataFrame(mains)], do_preprocessing=False)[0]
    scale, middle = model.appliance_params[name], targets.shape[1] // 2
    estimates = estimates.to_numpy().reshape(len(mains), -1)
    truth = targets[:, middle] * scale["std"] + scale["mean"]
    return float(abs(estimates[:, estimates.shape[1] // 2] - truth).mean())


def _homes_like(name, houses, period):
    """Those that this package's own models would train on, or None if they teach nothing."""
    stretches = [[Stretch(0, mains.to_numpy()[:, 0], own.to_numpy())] for mains, own in houses]
    profile = Profile(name).updated([own.to_numpy()[:, 0] for _, own in houses], 0)
    homes = MadeUpHomes.like(stretches, [profile], period)
    return homes if homes.taught_share else None


def _new_homes(homes, rng):
    drawn = (homes.new_home(0, rng) for _ in range(HOMES_A_ROUND))
    return [(pd.DataFrame(each.mains), pd.DataFrame(each.appliances)) for each in drawn]
