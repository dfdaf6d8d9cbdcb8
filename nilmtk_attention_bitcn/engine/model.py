"""A blueprint with its weights."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.blueprint import Blueprint
from nilmtk_attention_bitcn.engine.devices import Hardware
from nilmtk_attention_bitcn.engine.onnx_runtime import OnnxRuntime
from nilmtk_attention_bitcn.engine.prediction import Runtime, Scope
from nilmtk_attention_bitcn.networks.graph import Graph, ShortGraph, Symbol
from nilmtk_attention_bitcn.networks.lowering import can_lower, lowered

Weights = Mapping[str, NDArray[np.float32]]


class Model:
    _runtime: Runtime | None

    def __init__(
        self, blueprint: Blueprint, seed: int = 0, hardware: Hardware = Hardware()
    ) -> None:
        self.hardware = hardware
        self.keras = blueprint.build(seed, hardware.mixed_precision)
        self.keras.jit_compile = True
        self.readout = self.keras.get_layer("readout")
        self.blueprint = blueprint

    @property
    def blueprint(self) -> Blueprint:
        return self._blueprint

    @blueprint.setter
    def blueprint(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self.changed()
        self.readout.set_profiles(blueprint.profiles)

    @property
    def runtime(self) -> Runtime:
        """What predicts with the present weights. Call `changed` after training them."""
        if self._runtime is None:
            uses_onnx = self.hardware.device.startswith("cpu") and can_lower(self.keras)
            self._runtime = OnnxRuntime(*self.graphs()) if uses_onnx else KerasRuntime(self)
        return self._runtime

    def changed(self) -> None:
        self._runtime = None

    def graphs(self) -> list[bytes]:
        """The model in ONNX, with its scope as metadata: for any tile, then for short stretches.

        There is no second where it would need as much context as the first.
        """
        blueprint = self.blueprint
        graphs = [self._serialized(Graph(blueprint.spare), blueprint.scope)]
        unsettled = max(1, blueprint.input_reach - blueprint.input_ahead)
        if unsettled < blueprint.spare and not blueprint.window:
            scope = replace(blueprint.scope, reach=blueprint.input_reach + unsettled)
            graphs.append(self._serialized(ShortGraph(blueprint.spare, unsettled), scope))
        return graphs

    def in_graph(self, mains: Symbol) -> Symbol:
        """The ONNX form of `blueprint.estimates(keras(mains))`."""
        outputs = mains.graph.having_spent(lowered(self.keras, mains), self.blueprint.spare)
        return replace(outputs[..., : len(self.blueprint.profiles)], spent=0)

    def weights(self) -> Weights:
        """A copy of what was learned, by layer and name."""
        return {name: np.array(variable.numpy()) for name, variable in self._learned().items()}

    def set_weights(self, weights: Weights) -> None:
        variables = self._learned()
        if {name: each.shape for name, each in weights.items()} != {
            name: tuple(each.shape) for name, each in variables.items()
        }:
            raise ValueError("the weights do not fit the network")
        for name, variable in variables.items():
            variable.assign(weights[name])
        self.changed()

    def with_profiles(self, profiles: tuple[Profile, ...], seed: int) -> "Model":
        """This model if the appliances are the same, or else a copy with heads for the new ones."""
        blueprint = replace(self.blueprint, profiles=profiles)
        if len(profiles) == len(self.blueprint.profiles):
            self.blueprint = blueprint
            return self
        grown = Model(blueprint, seed, self.hardware)
        weights = grown.weights()
        for name, learned in self.weights().items():
            weights[name][..., : learned.shape[-1]] = learned
        grown.set_weights(weights)
        return grown

    def keeping(self, names: Collection[Name]) -> "Model":
        """A copy with the heads of these appliances alone."""
        is_kept = np.array([profile.name in names for profile in self.blueprint.profiles])
        profiles = tuple(compress(self.blueprint.profiles, is_kept))
        smaller = Model(replace(self.blueprint, profiles=profiles), hardware=self.hardware)
        weights = dict(self.weights())
        for name in ("head.kernel", "head.bias"):
            channels_each = weights[name].shape[-1] // len(is_kept)
            weights[name] = weights[name][..., is_kept.repeat(channels_each)]
        smaller.set_weights(weights)
        return smaller

    def _serialized(self, graph: Graph, scope: Scope) -> bytes:
        estimates, count = self.in_graph(graph.input("mains")), len(scope.profiles)
        shapes: dict[str, Any] = {"mains": ("tile", "seen", 1), "watts": ("tile", "kept", count)}
        return graph.serialized(estimates, shapes, {"scope": scope.to_json()})

    def _learned(self) -> dict[str, keras.Variable]:
        return {
            f"{layer.name}.{variable.name}": variable
            for layer in self.keras.layers
            if layer is not self.readout
            for variable in layer.weights
        }


class KerasRuntime:
    """Prediction on a GPU, and for a network with a layer that has no ONNX form."""

    tile, threads, for_short = 262_144, 1, None

    def __init__(self, model: Model) -> None:
        self._model, self.scope = model, model.blueprint.scope

    def __call__(self, tiles: Watts) -> Watts:
        """Each new shape is compiled, so tiles are lengthened to one of a few."""
        scope = self.scope
        kept = tiles.shape[1] - 2 * scope.reach
        longer = 1 if scope.windowed else scope.whole(8 ** max(4, math.ceil(math.log2(kept) / 3)))
        tiles = np.pad(tiles, ((0, 0), (0, longer - kept)), "edge")
        with keras.device(self._model.hardware.device):
            outputs = self._model.keras.predict_on_batch(tiles[..., None])
        return self._model.blueprint.estimates(outputs)[:, :kept]
