"""A spec as Keras layers: what trains, what predicts on a GPU, and what ONNX is made from."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
from keras import ops

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.compilations import despite_damage
from nilmtk_attention_bitcn.engine.heads import HEADS, Answer
from nilmtk_attention_bitcn.engine.saving import Weights, with_stable_names
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.tiling import most_at_once
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.networks.base import Tensor
from nilmtk_attention_bitcn.networks.floors import trim


class KerasModel(keras.Model):
    """From the mains, as (batch, time, 1), to the head's named outputs."""

    tile, threads, for_short = 262_144, 1, None

    def __init__(
        self, spec: ModelSpec, device: str = "cpu:0", seed: int = 0, mixed_precision: bool = False
    ) -> None:
        super().__init__()
        self.spec, self.device, self.context = spec, device, spec.field.past
        self.head = head = HEADS[spec.recipe.head](spec)
        with keras.device(device), _seeded(seed):
            features = keras.Input((None, head.features))
            with _in_bfloat16(mixed_precision):
                self.trunk = keras.Model(features, spec.network(features))
            units = head.units * len(spec.profiles)
            self.dense = keras.layers.Dense(units, kernel_initializer=head.initializer, name="head")
            self.dense.build(self.trunk.outputs[0].shape)
            # A variable, so that profiles can change without a new compilation.
            constants = np.array([head.constants(each) for each in spec.profiles], np.float32)
            self.constants = keras.Variable(constants, trainable=False)
        self.built = self.jit_compile = True

    def call(self, mains: Tensor, training: bool = False) -> Answer:
        def trunk(x: Tensor) -> list[Tensor]:
            kernel, bias = self.readout()
            units = ops.matmul(ops.cast(self.trunk(x, training=training), "float32"), kernel) + bias
            return ops.split(units, self.head.units, axis=-1)

        return self.head.answer(ops, mains, trunk, ops.unstack(self.constants, axis=1))

    def readout(self) -> list[Tensor]:
        """The last layer's kernel and bias, by unit and then appliance, as that is quick to split.

        They are kept by appliance and then unit, so that an appliance can be added at the end.
        """
        order = np.arange(self.dense.units).reshape(-1, self.head.units).T.ravel()
        reordering = np.eye(len(order), dtype=np.float32)[:, order]
        return [ops.matmul(each, reordering) for each in (self.dense.kernel, self.dense.bias[None])]

    def compute_loss(self, x: Any, y: Tensor, y_pred: Answer, *_: Any, **__: Any) -> Tensor:
        """The mean of the head's errors where there is a label, and any layer's own penalty."""
        labels, constants = trim(y, self.spec.cropped), ops.unstack(self.constants, axis=1)
        known = ops.logical_not(ops.isnan(labels))
        errors = self.head.errors(ops.where(known, labels, 0.0), y_pred, constants)
        weights = ops.cast(known, errors.dtype)
        return sum(self.losses, ops.sum(errors * weights) / ops.maximum(ops.sum(weights), 1))

    def run(self, tiles: Watts, *outputs: str) -> Watts:
        """As a `Runtime`. Each new shape is compiled, so tiles are padded to one of a few."""
        spec, count, kept = self.spec, len(tiles), tiles.shape[1] - 2 * self.context
        if spec.slides:
            more, longer = max(count, min(_power_of_eight(count), most_at_once(self))), kept
        else:
            more, longer = count, spec.whole_blocks(max(4096, _power_of_eight(kept)))
        tiles = np.pad(tiles, ((0, more - count), (0, longer - kept)), "edge")
        with keras.device(self.device):
            answer = despite_damage(self, lambda: self.predict_on_batch(tiles[..., None]))
        chosen = np.concatenate([answer[name] for name in outputs or ["watts"]], -1)
        return trim(chosen, spec.padded)[:count, :kept]

    def learned(self) -> Weights:
        """A copy of every weight, those of nested layers too."""
        return {name: np.array(variable.numpy()) for name, variable in self._named().items()}

    def take(self, spec: ModelSpec, weights: Weights) -> "KerasModel":
        """Take on these weights, and the profiles of a spec that is otherwise the same."""
        variables = self._named()
        if {name: each.shape for name, each in weights.items()} != {
            name: tuple(each.shape) for name, each in variables.items()
        }:
            raise InputError(f"the weights do not fit {spec.network.name} as it is now written")
        for name, variable in variables.items():
            variable.assign(weights[name])
        self.spec = spec
        self.constants.assign([self.head.constants(each) for each in spec.profiles])
        return self

    def _named(self) -> dict[str, keras.Variable]:
        layers = [*self.trunk.layers, self.dense]
        return with_stable_names(
            (f"{each.name}.{v.name}", v) for each in layers for v in each.weights
        )


def _power_of_eight(least: int) -> int:
    return 8 ** math.ceil(math.log2(least) / 3)


@contextmanager
def _in_bfloat16(is_wanted: bool) -> Iterator[None]:
    """For the trunk alone: its three digits are too few for watts."""
    usual = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if is_wanted else usual)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(usual)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras seeds new layers from Python's generator. The caller gets its own state back."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
