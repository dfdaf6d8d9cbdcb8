"""Checking somebody's network before it is trusted."""

import warnings
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import keras
import numpy as np

from nilmtk_attention_bitcn.config import Options, ZScore
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx.building import NoOnnxForm, checked_runtime, probe
from nilmtk_attention_bitcn.engine.sizing import plan
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.networks.base import Network, as_network
from nilmtk_attention_bitcn.recipes import RECIPES


def check_network(network: Any) -> None:
    """Raise a ValueError that says what to change, unless the network works under both recipes.

    It checks the declared reach, and that a saved copy gives the same outputs. A network that
    cannot run on ONNX passes with a warning, as it then predicts on Keras.

    Args:
        network: a `Network`, its class, or a `NeuralDisaggregator` that has it.
    """
    for recipe in RECIPES:
        spec = plan(as_network(network), Options.parse({"recipe": recipe}), period=60)
        if fault := reach_fault(spec.network):
            raise InputError(fault)
        spec = replace(spec, mains=ZScore(500, 500), profiles=(Profile("kettle", peak=3000),))
        built, rng = KerasModel(spec), np.random.default_rng(0)
        moved = {n: (w + rng.random(w.shape) / 20).astype("f4") for n, w in built.learned().items()}
        built.take(spec, moved)
        with TemporaryDirectory() as folder:
            try:
                Model(spec, built.learned()).save(folder)
                loaded = Model.load(folder).on_keras()
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"{spec.network.name} cannot be saved and loaded. Give it fields of plain "
                    f"types, and make its layers inside __call__. {error}"
                ) from error
        mains = probe(spec.whole_blocks(64) + 2 * spec.field.past)[None, :, None]
        if not np.allclose(built(mains)["power"], loaded(mains)["power"], 1e-4, 0.01):
            raise InputError(
                f"{spec.network.name} gives other outputs after saving. Make its layers depend on "
                "its fields alone, and keep every learned number in a layer's weights."
            )
    try:
        checked_runtime(built)
    except NoOnnxForm as error:
        warnings.warn(f"{error} It will predict on Keras, which is slower.", stacklevel=2)


def reach_fault(network: Network) -> str | None:
    """What to change, if the network sees further than it says."""
    name, reach, block = network.name, network.reach, network.block
    before = (4 * reach + 1024) // block * block
    lost, x = 0 if network.pads else reach, keras.Input((None, 2))
    inputs = (
        np.random.default_rng(0).normal(size=(1, 2 * before + block + 2 * lost, 2)).repeat(3, 0)
    )
    inputs[1:, before + lost] = [[100], [-100]]
    outputs = np.array(keras.Model(x, network(x))(inputs.astype(np.float32)))
    if outputs.ndim != 3 or outputs.shape[1] != 2 * before + block:
        raise InputError(
            f"{name} turns {inputs.shape[1]} time steps into the shape {outputs.shape[1:]}. Keep "
            "their number, as padding='same' does, or set pads = False and lose reach at each end."
        )
    change = np.abs(outputs[1:] - outputs[0]).max(axis=(0, 2))
    moved = np.flatnonzero(change > 1e-6 * change.max()) - before
    past, future = moved.max(initial=0) - block + 1, -moved.min(initial=0)
    if max(past, future) > reach or future > network.future:
        return (
            f"{name} declares a reach of {reach} and a future of {network.future}, but sees at "
            f"least {past} samples back and {future} ahead. Set reach = {max(past, future)} or, if "
            "a layer sees its whole input, cut that into blocks."
        )
    return None
