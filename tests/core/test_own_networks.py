"""Networks from outside the package."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import (
    estimator,
    fitted,
    noise,
    on_keras,
    planned,
    random_model,
    same_weights,
    stretches,
)
from keras import layers

from nilmtk_attention_bitcn import Network, check_network, export
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx.runtime import OnnxRuntime
from nilmtk_attention_bitcn.engine.saving import MANIFEST
from nilmtk_attention_bitcn.engine.tiling import predict
from nilmtk_attention_bitcn.networks.floors import trim


@dataclass(frozen=True)
class Plain(Network):
    filters: int = 4
    reach = 5

    def __call__(self, x):
        for dilation in (1, 4):
            x = layers.Conv1D(self.filters, 3, dilation_rate=dilation, padding="same")(x)
        return x


@dataclass(frozen=True)
class Nested(Plain):
    def __call__(self, x):
        levels = layers.Reshape((-1, 2, 2))(super().__call__(x))
        mixed = layers.MultiHeadAttention(2, 3, attention_axes=2)(levels, levels)
        return layers.Reshape((-1, 4))(mixed + levels)


@dataclass(frozen=True)
class Leaky(Plain):
    def __call__(self, x):
        return layers.ReLU(negative_slope=0.3)(super().__call__(x))


@dataclass(frozen=True)
class WithCode(Plain):
    def __call__(self, x):
        return layers.Lambda(lambda y: y * y)(super().__call__(x))


def test_nested_weights_are_kept_with_the_best_epoch_and_saved(home, tmp_path):
    table = home[["mains", "kettle"]]
    trained = fitted(table, Nested(), n_epochs=2, steps_per_epoch=5, save_model_path=tmp_path)
    assert sum("attention" in name for name in trained.model.weights) == 8
    loaded = estimator(Nested(), pretrained_model_path=tmp_path).model
    assert same_weights(loaded.weights, trained.model.weights)
    mains = np.abs(noise(1, 2 * loaded.spec.field.past + 50, 1)) * 800
    np.testing.assert_array_equal(
        *(on_keras(each, mains, "power") for each in (loaded, trained.model))
    )


@pytest.mark.parametrize(("network", "on_onnx"), [(Plain(), True), (Leaky(), False)])
def test_onnx_runs_only_what_it_gives_the_same_for(network, on_onnx, tmp_path):
    model, (piece,) = random_model(network, recipe="paper"), stretches(50)
    expected = trim(on_keras(model, np.pad(piece.mains, 5, "edge")[None, :, None]), 5)[0]
    np.testing.assert_allclose(predict(model.runtime, [piece]), expected, rtol=1e-5)
    assert isinstance(model.runtime, OnnxRuntime) == on_onnx
    if not on_onnx:
        model.save(tmp_path)
        with pytest.raises(ValueError, match="Leaky cannot run on ONNX"):
            export(tmp_path, tmp_path / "model.onnx")


def test_plain_layers_open_without_their_class_and_others_ask_for_it(tmp_path, monkeypatch):
    for network in (Leaky(), WithCode()):
        random_model(network).save(tmp_path / network.name)
    assert isinstance(Model.load(tmp_path / "WithCode").spec.network, WithCode)
    for name in ("Leaky", "WithCode"):
        monkeypatch.delitem(Network.by_name, name)
    assert Model.load(tmp_path / "Leaky").spec.network.name == "Leaky"
    with pytest.raises(ValueError, match="needs the code of its network, WithCode"):
        Model.load(tmp_path / "WithCode")


@pytest.mark.parametrize("name", ["Lambda", "TFSMLayer", "StringLookup", "TorchModuleWrapper"])
def test_saved_layers_that_could_run_code_are_refused(name, tmp_path):
    random_model(Leaky()).save(tmp_path)
    saved = json.loads((tmp_path / MANIFEST).read_text())
    saved["network"]["layers"] = saved["network"]["layers"].replace('"ReLU"', f'"{name}"')
    (tmp_path / MANIFEST).write_text(json.dumps(saved))
    with pytest.raises(ValueError, match=f"{name} is not one of Keras's plain layers"):
        Model.load(tmp_path)


def test_the_check_passes_a_sound_network_and_warns_of_a_slow_one(recwarn):
    check_network(Plain)
    assert not [each for each in recwarn if "ONNX" in str(each.message)]
    with pytest.warns(UserWarning, match="will predict on Keras"):
        check_network(Nested())


def test_the_check_says_what_to_change(home):
    @dataclass(frozen=True)
    class Modest(Plain):
        reach = 2

    @dataclass(frozen=True)
    class Shrinking(Plain):
        def __call__(self, x):
            return layers.Conv1D(4, 3)(x)

    @dataclass(frozen=True)
    class Fickle(WithCode):
        def __call__(self, x):
            return super().__call__(x) * np.random.default_rng().uniform(1, 9)

    class Bare(Network):
        reach, __call__ = 0, lambda self, x: x

    for network, advice in {
        Modest: "Set reach = 5",
        Shrinking: "padding='same'",
        Fickle: "other outputs after saving",
        Bare: r"@dataclass\(frozen=True\)",
    }.items():
        with pytest.raises(ValueError, match=advice):
            check_network(network)
    with pytest.warns(UserWarning, match="Set reach = 5"):
        estimator(Modest(), n_epochs=0).fit([House.from_table(home)])


def test_a_network_that_cannot_shrink_says_what_it_needs():
    @dataclass(frozen=True)
    class Wide(Plain):
        reach = 21

    assert planned(Wide(), sequence_length=45).context <= 45
    with pytest.raises(ValueError, match="sequence_length of at least 43"):
        planned(Wide(), sequence_length=33)
