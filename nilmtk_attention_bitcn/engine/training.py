"""The training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import keras
import numpy as np
from tqdm.auto import tqdm

from nilmtk_attention_bitcn.data.crops import Crops
from nilmtk_attention_bitcn.data.profiles import thresholds
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.engine.model import Model, Weights
from nilmtk_attention_bitcn.engine.prediction import predict
from nilmtk_attention_bitcn.engine.schedule import Schedule
from nilmtk_attention_bitcn.recipes import Recipe

MUON_GAIN = 5
"""Muon takes larger steps than Adam. With this, rates that users know from Adam suit it too."""


class _Epoch(NamedTuple):
    error: float
    weights: Weights
    estimates: Watts


def train(
    model: Model,
    training: Sequence[Stretch],
    validation: Sequence[Stretch],
    recipe: Recipe,
    schedule: Schedule,
    seed: int,
    progress: tqdm,
    should_stop: Callable[[], bool],
) -> list[float]:
    """Train, keep the epoch that validates best, and return each epoch's validation MAE."""
    blueprint = model.blueprint
    if not model.keras.compiled:
        loss = partial(model.readout.loss, recipe=recipe)
        model.keras.compile(_optimizer(recipe), loss, jit_compile=True)
        model.keras.optimizer.build(model.keras.trainable_variables)
    crops = Crops(training, thresholds(blueprint.profiles), blueprint.period, recipe)
    rng = np.random.default_rng([seed, blueprint.steps_trained])
    batches = _one_ahead(crops.batches(schedule.shape, rng))

    errors: list[float] = []
    no_rows = np.empty((0, len(blueprint.profiles)), np.float32)
    truth = np.concatenate([no_rows, *(stretch.appliances for stretch in validation)])
    best: dict[bool, _Epoch] = {}  # Of the settled epochs, and of those before.
    for step in range(schedule.steps):
        _step(model, *next(batches), schedule.learning_rate(step))
        progress.update()
        stopped = should_stop()
        if validation and (stopped or (step + 1) % schedule.steps_per_epoch == 0):
            estimates = predict(model.runtime, validation)
            errors.append(_mean_error(truth, estimates))
            settled = schedule.is_settled(step)
            if settled not in best or errors[-1] <= best[settled].error:
                best[settled] = _Epoch(errors[-1], model.weights(), estimates)
            progress.set_postfix_str(f"validation MAE {errors[-1]:.1f} W")
        if stopped:
            break

    profiles = blueprint.profiles
    if best:
        _, weights, estimates = best.get(True) or best[False]
        model.set_weights(weights)
        profiles = tuple(
            profile.calibrated(truth[:, column], estimates[:, column])
            for column, profile in enumerate(profiles)
        )
    if not all(np.isfinite(each).all() for each in model.weights().values()):
        raise _diverged("weights")
    steps_trained = blueprint.steps_trained + step + 1
    model.blueprint = replace(blueprint, profiles=profiles, steps_trained=steps_trained)
    return errors


@contextmanager
def undone_on_failure(model: Model | None) -> Iterator[None]:
    """Put back the weights, the optimiser's state and the profiles if the block raises."""
    if model is None:
        yield
        return
    blueprint, was_compiled = model.blueprint, model.keras.compiled
    optimizer = model.keras.optimizer.variables if was_compiled else []
    before = [(each, np.array(each.numpy())) for each in (*model.keras.variables, *optimizer)]
    try:
        yield
    except BaseException:
        for variable, value in before:
            variable.assign(value)
        model.blueprint, model.keras.compiled = blueprint, was_compiled
        raise


def _one_ahead(batches: Iterator[tuple[Watts, Watts]]) -> Iterator[tuple[Watts, Watts]]:
    """Each batch is cut while the one before it trains, so that a GPU does not wait."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches)
        while True:
            batch, coming = coming.result(), pool.submit(next, batches)
            yield batch


def _step(model: Model, mains: Watts, labels: Watts, learning_rate: float) -> None:
    used_up = model.blueprint.margin
    model.keras.optimizer.learning_rate = learning_rate
    model.keras.reset_metrics()
    loss = model.keras.train_on_batch(mains, labels[:, used_up : labels.shape[1] - used_up])
    model.changed()
    if not math.isfinite(loss):
        raise _diverged("loss")


def _diverged(what: str) -> FloatingPointError:
    return FloatingPointError(
        f"The {what} stopped being finite in training, so the model is left as it was. "
        "Lower learning_rate, and check that the readings are watts."
    )


def _optimizer(recipe: Recipe) -> keras.Optimizer:
    clip = None if recipe.is_paper else 1.0
    if recipe.optimizer == "adam":
        return keras.optimizers.Adam(global_clipnorm=clip)
    return keras.optimizers.Muon(
        rms_rate=0.2 * MUON_GAIN,
        adam_lr_ratio=MUON_GAIN,
        adam_beta_2=0.99,
        weight_decay=0.01 * MUON_GAIN,
        global_clipnorm=clip,
        exclude_layers=["stem", "attention", "head"],
    )


def _mean_error(truth: Watts, estimates: Watts) -> float:
    """The mean of the MAEs of the appliances that were metered."""
    rows = (~np.isnan(truth)).sum(axis=0)
    totals = np.abs(estimates - truth).sum(axis=0, where=~np.isnan(truth), dtype=np.float64)
    return float((totals[rows > 0] / rows[rows > 0]).mean()) if rows.any() else 0.0
