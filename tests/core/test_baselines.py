from dataclasses import replace

import keras
import numpy as np
import pytest
from helpers import fitted, noise, on_keras, planned, random_model, stretches, tiled

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.schedule import batch_shape
from nilmtk_attention_bitcn.networks import BitcnNetwork, FCNNetwork, LSTMNetwork, Seq2PointNetwork
from nilmtk_attention_bitcn.networks.layers import ValidConv
from nilmtk_attention_bitcn.recipes import DEFAULT, PAPER

NETWORKS = {
    "BitcnNILM": BitcnNetwork(),
    "FCN": FCNNetwork(),
    "Seq2Point": Seq2PointNetwork(),
    "BiLSTM": LSTMNetwork(bidirectional=True),
}
each_network = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


@pytest.mark.parametrize(
    ("network", "weights", "context"),
    [
        (BitcnNetwork(), 929_153, 1021),
        (FCNNetwork(), 1280 + 8 * 49_280 + 33_024 + 257, 1029),
        (Seq2PointNetwork(), 37_400 + 570 * 50 * 1024 + 1024 + 1025, 599),
        (LSTMNetwork(), 4 * 130 * 128 + 129, 599),
        (LSTMNetwork(bidirectional=True), 8 * 130 * 128 + 257, 599),
    ],
)
def test_the_papers_sizes(network, weights, context):
    spec = replace(planned(network, recipe="paper"), profiles=(Profile("fridge"),))
    assert sum(each.size for each in KerasModel(spec).learned().values()) == weights
    assert spec.context == context


@pytest.mark.parametrize(("taps", "length"), [(10, 40), (22, 40), (13, 40), (22, 22)])
def test_the_valid_convolution_is_keras_own(taps, length):
    x, ours = noise(2, length, 3), ValidConv(5, taps, name="conv")
    result = ours(x)
    expected = keras.ops.conv(x, np.reshape(ours.kernel.numpy(), (taps, 3, 5)))
    np.testing.assert_allclose(result, expected, atol=1e-5)


@each_network
@pytest.mark.parametrize("recipe", [DEFAULT, PAPER], ids=["default", "paper"])
def test_the_context_fits_any_sequence_length_and_period(network, recipe):
    for length in [33, 34, 61, 99, 100, 599, 1500]:
        for period, windowed in [(1, False), (6, True), (900, False)]:
            options = Options(sequence_length=length, windowed=windowed)
            spec = planned(
                network, period, recipe=recipe, sequence_length=length, windowed=windowed
            )
            assert spec.context <= length
            assert batch_shape(spec, options).scored % spec.network.block == 0


@each_network
def test_an_estimate_depends_on_its_context_alone_whatever_the_tiles(network):
    model = random_model(network, recipe="paper", sequence_length=61, filters=8)
    pieces = stretches(300, 2, 70)
    expected = tiled(model, pieces, tile=122)
    alone = np.concatenate([tiled(model, [piece], tile=61) for piece in pieces])
    np.testing.assert_allclose(alone, expected, rtol=1e-5, atol=1e-2)
    pieces[0].mains[150] = 1e5
    changed = np.flatnonzero((tiled(model, pieces, tile=122) != expected).any(axis=1))
    assert 15 < changed[-1] - changed[0] < model.spec.context <= 61


def test_seq2point_along_the_signal_equals_a_dense_layer_on_each_window():
    model = random_model(Seq2PointNetwork(), recipe="paper", sequence_length=61, filters=8)
    (piece,) = stretches(80)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(piece.mains, 30, "edge"), 61)
    expected = on_keras(model, windows[..., None].copy())[:, 0]
    np.testing.assert_allclose(tiled(model, [piece], tile=80), expected, rtol=1e-5, atol=1e-2)


@pytest.mark.parametrize(("name", "recipe"), [("Seq2Point", "paper"), ("BiLSTM", "default")])
def test_a_network_that_never_pads_trains_on_windows(home, name, recipe):
    options = {"sequence_length": 61, "filters": 8, "batch_size": 16, "validation_fraction": 0}
    table = home[["mains", "kettle"]]
    model = fitted(table, NETWORKS[name], recipe=recipe, windowed=True, **options)
    estimates = model.predict(table["mains"])
    assert estimates["kettle"].corr(table["kettle"]) > 0.5
    assert model.model.spec.recipe.n_epochs == {"Seq2Point": 2, "BiLSTM": 16}[name]
