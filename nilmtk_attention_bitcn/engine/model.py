"""A blueprint with its weights."""

from collections.abc import Mapping
from dataclasses import replace

import keras
import numpy as np
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.engine.blueprint import Blueprint

Weights = Mapping[str, NDArray[np.float32]]


class Model:
    def __init__(self, blueprint: Blueprint, seed: int = 0) -> None:
        self.keras = blueprint.build(seed)
        self.keras.jit_compile = True
        self.readout = self.keras.get_layer("readout")
        self.blueprint = blueprint

    @property
    def blueprint(self) -> Blueprint:
        return self._blueprint

    @blueprint.setter
    def blueprint(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self.readout.set_profiles(blueprint.profiles)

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

    def with_profiles(self, profiles: tuple[Profile, ...], seed: int) -> "Model":
        """This model if the appliances are the same, or else a copy with heads for the new ones."""
        blueprint = replace(self.blueprint, profiles=profiles)
        if len(profiles) == len(self.blueprint.profiles):
            self.blueprint = blueprint
            return self
        grown = Model(blueprint, seed)
        weights = grown.weights()
        for name, learned in self.weights().items():
            weights[name][..., : learned.shape[-1]] = learned
        grown.set_weights(weights)
        return grown

    def _learned(self) -> dict[str, keras.Variable]:
        return {
            f"{layer.name}.{variable.name}": variable
            for layer in self.keras.layers
            if layer is not self.readout
            for variable in layer.weights
        }
