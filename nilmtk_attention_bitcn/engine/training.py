"""The training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import keras
import numpy as np
from tqdm.auto import tqdm

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.crops import Crops
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.engine.compilations import despite_damage
from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx.building import fastest_runtime
from nilmtk_attention_bitcn.engine.saving import Weights
from nilmtk_attention_bitcn.engine.schedule import Schedule
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.tiling import predict
from nilmtk_attention_bitcn.recipes import Recipe

MUON_GAIN = 5
"""Muon takes larger steps than Adam. With this, rates that users know from Adam suit it too."""


class Trainer:
    """A compiled network with its optimiser, both of which last from one fit to the next."""

    def __init__(self, spec: ModelSpec, options: Options, device: str) -> None:
        self.keras = KerasModel(spec, device, options.seed, bool(options.mixed_precision))
        with keras.device(device):
            self.keras.compile(_optimizer(spec.recipe), jit_compile=True)
            self.keras.optimizer.build(self.keras.trainable_variables)
        self._options = options
        self.errors: list[float] = []
        """The validation MAE after each epoch of the last fit."""

    def start_from(self, spec: ModelSpec, learned: Weights) -> None:
        """Appliances that these weights do not know keep the outputs that they were built with."""
        weights = self.keras.learned()
        for name, values in learned.items():
            np.atleast_1d(weights[name])[..., : np.atleast_1d(values).shape[-1]] = values
        self.keras.take(spec, weights)

    def fit(
        self,
        crops: Crops,
        validation: Sequence[Stretch],
        schedule: Schedule,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> Model:
        """Train, and return the epoch that validates best. A failure resets the optimiser."""
        spec, device, errors = self.keras.spec, self.keras.device, []
        rng = np.random.default_rng([self._options.seed, spec.steps_trained])
        batches = _one_ahead(crops.batches(schedule.shape, rng, schedule.steps))
        best: dict[bool, tuple[float, Model]] = {}  # Of the settled epochs, and of those before.
        bar = tqdm(
            desc=f"Training with {keras.backend.backend()} on {device}",
            total=schedule.steps,
            unit="step",
            mininterval=1,
            leave=bool(validation),
            disable=not self._options.verbose,
        )
        with keras.device(device), bar, _undone_on_failure(self.keras.optimizer.variables):
            for step in range(schedule.steps):
                self._step(*next(batches), schedule.learning_rate(step))
                bar.update()
                stopped = should_stop()
                if validation and (stopped or (step + 1) % schedule.steps_per_epoch == 0):
                    error, model = self._validated(validation)
                    errors.append(error)
                    if error <= best.get(settled := schedule.is_settled(step), (math.inf,))[0]:
                        best[settled] = error, model
                    bar.set_postfix_str(f"validation MAE {error:.1f} W")
                if stopped:
                    break
            model = best[max(best)][1] if best else Model(spec, self.keras.learned(), device)
            if not all(np.isfinite(each).all() for each in model.weights.values()):
                raise _diverged("weights")
        self.errors = errors
        return replace(model, spec=replace(model.spec, steps_trained=spec.steps_trained + step + 1))

    def _step(self, mains: Watts, labels: Watts, learning_rate: float) -> None:
        self.keras.optimizer.learning_rate = learning_rate
        self.keras.reset_metrics()
        loss = despite_damage(self.keras, lambda: self.keras.train_on_batch(mains, labels))
        if not math.isfinite(loss):
            raise _diverged("loss")

    def _validated(self, validation: Sequence[Stretch]) -> tuple[float, Model]:
        """The mean MAE of the metered appliances, and the model with thresholds to suit."""
        runtime, spec = fastest_runtime(self.keras), self.keras.spec
        truth = np.concatenate([stretch.appliances for stretch in validation])
        estimates, known = predict(runtime, validation), ~np.isnan(truth)
        totals = np.abs(estimates - truth).sum(axis=0, where=known, dtype=np.float64)
        rows = known.sum(axis=0)
        error = float((totals[rows > 0] / rows[rows > 0]).mean()) if rows.any() else 0.0
        profiles = map(Profile.calibrated, spec.profiles, truth.T, estimates.T)
        spec, graphs = replace(spec, profiles=tuple(profiles)), getattr(runtime, "graphs", ())
        return error, Model(spec, self.keras.learned(), self.keras.device, graphs)


@contextmanager
def _undone_on_failure(variables: Sequence[keras.Variable]) -> Iterator[None]:
    before = [np.array(each.numpy()) for each in variables]
    try:
        yield
    except BaseException:
        for variable, value in zip(variables, before, strict=True):
            variable.assign(value)
        raise


def _one_ahead(batches: Iterator[tuple[Watts, Watts]]) -> Iterator[tuple[Watts, Watts]]:
    """Each batch is cut while the one before it trains, so that a GPU does not wait."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches)
        while True:
            batch, coming = coming.result(), pool.submit(next, batches)
            yield batch


def _diverged(what: str) -> FloatingPointError:
    return FloatingPointError(
        f"The {what} stopped being finite in training, so the model is left as it was. "
        "Lower learning_rate, and check that the readings are watts."
    )


def _optimizer(recipe: Recipe) -> keras.Optimizer:
    if recipe.optimizer == "adam":
        return keras.optimizers.Adam(global_clipnorm=recipe.clip_norm)
    return keras.optimizers.Muon(
        rms_rate=0.2 * MUON_GAIN,
        adam_lr_ratio=MUON_GAIN,
        adam_beta_2=0.99,
        weight_decay=0.01 * MUON_GAIN,
        global_clipnorm=recipe.clip_norm,
        exclude_layers=["stem", "attention", "head"],
    )
