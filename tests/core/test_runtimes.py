"""ONNX Runtime, the stream and the exports all give what Keras gives."""

import json
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import timedelta

import keras
import numpy as np
import onnxruntime
import pytest
from helpers import SMALL, noise, on_keras, planned, random_model, stretches

from nilmtk_attention_bitcn import export, networks
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.onnx.runtime import OnnxRuntime
from nilmtk_attention_bitcn.engine.streaming import SlotStream
from nilmtk_attention_bitcn.engine.tiling import predict, predict_part
from nilmtk_attention_bitcn.networks.floors import trim

ATTENDING = replace(SMALL, heads=6)
CASES = {
    "attention": (ATTENDING, {"sequence_length": 201}),
    "patches": (replace(ATTENDING, dilations=(1, 16)), {"sequence_length": 241}),
    "wide heads": (ATTENDING, {"recipe": "paper", "filters": 64}),
    "relu": (replace(SMALL, activation="relu"), {"lookahead": 60}),
    "windowed": (SMALL, {"windowed": True, "sequence_length": 33, "recipe": "paper"}),
    "bitcn": (networks.BitcnNetwork(8, (1, 4)), {"sequence_length": 61, "lookahead": 30}),
    "fcn": (networks.FCNNetwork(8, (2, 4)), {"sequence_length": 61}),
    "seq2point": (networks.Seq2PointNetwork(8), {"sequence_length": 61}),
    "scales": (networks.ScalesNetwork((4, 6), (1, 2)), {"sequence_length": 121}),
    "bilstm": (networks.LSTMNetwork(8, bidirectional=True), {"sequence_length": 61}),
}


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=0.05)


@pytest.fixture(scope="module", params=CASES)
def model(request):
    network, options = CASES[request.param]
    model = random_model(network, **options)
    weights = dict(model.weights)
    for name in (each for each in weights if "norm" in each or "bias" in each):
        weights[name] += np.abs(noise(*weights[name].shape)) / 10
    return replace(model, weights=weights)


def test_onnx_gives_what_keras_gives(model):
    spec = model.spec
    mains = (
        np.abs(noise(2, (1 if spec.slides else spec.whole_blocks(90)) + 2 * spec.field.past)) * 800
    )
    expected = trim(on_keras(model, mains[..., None]), spec.padded)
    assert isinstance(model.runtime, OnnxRuntime)
    assert model.runtime.spec == spec
    assert expected.std() > 0.5
    close(deepcopy(model.runtime).run(mains), expected)


def test_keras_compiles_few_shapes_for_the_windows_of_many_stretches(monkeypatch):
    model = random_model(SMALL, **CASES["windowed"][1])
    keras_model, shapes, pieces = model.on_keras(), set(), stretches(*range(1, 90, 7))
    keras_model.tile, step = 20 * model.spec.context, keras_model.predict_on_batch
    monkeypatch.setattr(keras_model, "predict_on_batch", lambda x: shapes.add(len(x)) or step(x))
    close(predict(keras_model, pieces), predict(model.runtime, pieces))
    assert shapes == {1, 8, 20}


def test_short_stretches_together_get_what_each_gets_with_its_whole_context(model):
    pieces = stretches(1, 2, 15, 16, 17, 18, 90, 300)
    alone = [predict_part(model.runtime, each.mains, 0, len(each)) for each in pieces]
    close(predict(model.runtime, pieces), np.concatenate(alone))


@pytest.mark.parametrize("options", [{}, {"sequence_length": 700, "lookahead": 1800}])
def test_short_stretches_need_less_context_at_full_depth(options):
    model = random_model(networks.AttentionBiTCNNetwork(8), **options)
    pieces = stretches(3, 200, 1000)
    alone = [predict_part(model.runtime, each.mains, 0, len(each)) for each in pieces]
    assert model.runtime.for_short.context < model.runtime.context
    close(predict(model.runtime, pieces), np.concatenate(alone))


def test_the_stream_equals_the_batch_and_keeps_to_its_delay(model):
    first, second = stretches(260, 45)
    stream, rows = SlotStream(model.runtime), []
    for slot, watts in [*enumerate(first.mains), *enumerate(second.mains, start=300)]:
        rows += stream.push(timedelta(seconds=6 * slot), watts)
        assert slot >= 260 or (slot - len(rows)) * 6 < stream.delay
    slots, values = zip(*rows, *stream.finish(), strict=True)
    values = np.array(values)[:, 1:]
    assert slots == tuple(range(345))
    assert np.isnan(values[260:300]).all()
    close(np.delete(values, slice(260, 300), axis=0), predict(model.runtime, [first, second]))


def test_a_network_with_no_onnx_form_predicts_on_keras():
    @dataclass(frozen=True)
    class Unusual(networks.FCNNetwork):
        def __call__(self, x):
            return keras.layers.Softmax()(super().__call__(x))

    model = random_model(Unusual(4, (2,)), recipe="paper")
    (piece,) = stretches(50)
    assert isinstance(model.runtime, KerasModel)
    padded = np.pad(piece.mains, model.spec.field.past, "edge")[None, :, None]
    close(predict(model.runtime, [piece]), trim(on_keras(model, padded), model.spec.padded)[0])


@pytest.mark.parametrize("seconds", [0, 6, 60, 600])
def test_nothing_beyond_the_lookahead_is_used(seconds):
    model = random_model(networks.AttentionBiTCNNetwork(8, heads=0), lookahead=seconds)
    margin = model.spec.cropped
    mains = np.abs(noise(1, 400 + 2 * margin, 1)).repeat(2, axis=0) * 800
    mains[1, margin + 300 :] = 0
    before, after = on_keras(model, mains, "log_odds")
    first_changed = np.flatnonzero((np.abs(after - before) > 1e-6).any(axis=1))[0]
    assert seconds / 6 - 2 < model.spec.field.future <= seconds / 6
    assert model.spec.field.future / 3 <= 300 - first_changed <= model.spec.field.future


@pytest.mark.parametrize("network", [each for each, _ in CASES.values()])
def test_any_network_keeps_to_a_lookahead_or_says_what_it_needs(network):
    for seconds in (0, 59, 60, 90, 600, 3600, 10**6):
        try:
            assert planned(network, lookahead=seconds).field.future * 6 <= seconds
        except ValueError as error:
            assert "needs a lookahead of at least" in str(error)
            assert seconds < (200 if isinstance(network, networks.ScalesNetwork) else 90)


def run_onnx(path, mains):
    session = onnxruntime.InferenceSession(path)
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["appliances"]) == ["kettle", "fridge"]
    return session.run(["watts"], {"mains": mains})[0]


def run_litert(path, mains):
    interpreter = pytest.importorskip("ai_edge_litert.interpreter").Interpreter(str(path))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], mains)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


@pytest.mark.parametrize(("name", "run"), [("m.onnx", run_onnx), ("m.tflite", run_litert)])
def test_an_export_matches_the_engine_with_missing_readings(name, run, tmp_path):
    model = random_model(ATTENDING, sequence_length=201)
    model.save(tmp_path / "model")
    facts = export(tmp_path / "model", tmp_path / name, tile=120)
    mains = stretches(120)[0].mains
    mains[50:53] = mains[49]
    expected = predict(model.runtime, [Stretch(0, mains, np.empty((120, 0)))])
    mains[50:53] = expected[50:53] = np.nan
    tile = np.pad(mains, facts["margin"], constant_values=np.nan)
    close(run(tmp_path / name, tile[None, :, None])[0], expected)
