from dataclasses import replace

import keras
import numpy as np
import pytest
from helpers import (
    SMALL,
    estimator,
    fitted,
    noise,
    on_keras,
    planned,
    random_model,
    share_of_always_off,
    stretches,
    tiled,
)
from scipy import ndimage

from nilmtk_attention_bitcn.engine.conformance import reach_fault
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.networks import FCNNetwork, ScalesNetwork
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.networks.base import ReceptiveField, centred
from nilmtk_attention_bitcn.networks.floors import floors
from nilmtk_attention_bitcn.networks.layers import DilatedConv, LevelAttention
from nilmtk_attention_bitcn.recipes import DEFAULT, PAPER

FULL = AttentionBiTCNNetwork()


@pytest.mark.parametrize("dilation", [4, 70])
def test_the_dilated_convolution_is_keras_own(dilation):
    x, ours = noise(2, 50, 3), DilatedConv(5, centred(dilation), name="conv")
    result = ours(x)
    kernel = np.reshape(ours.kernel.numpy(), (3, 3, 5))
    expected = keras.ops.conv(x, kernel, padding="same", dilation_rate=dilation)
    np.testing.assert_allclose(result, expected, atol=1e-5)


@pytest.mark.parametrize(("size", "scale"), [(3, 1), (1, 1), (1, 10)])
def test_the_attention_is_keras_own_across_levels(size, scale):
    levels = list(noise(8, 2, 5, 16) * scale)  # Scaled, the scores would overflow.
    ours = LevelAttention(6, size, 0.3, name="attention")
    result = np.reshape(ours(levels), (10, size, 8, 6))
    theirs = keras.layers.MultiHeadAttention(6, size, use_bias=False, output_shape=6 * size)
    tokens = np.stack(levels, axis=2).reshape(10, 8, 16)
    theirs(tokens, tokens)
    kernels = [each.reshape(16, size, 6).transpose(0, 2, 1) for each in ours.get_weights()]
    theirs.set_weights([*kernels, np.eye(6 * size).reshape(6, size, -1)])
    expected = np.reshape(theirs(tokens, tokens), (10, 8, 6, size))
    np.testing.assert_allclose(result.transpose(0, 2, 3, 1), expected, atol=1e-5 * scale**3)


def test_attention_drops_weights_in_training_only():
    levels, attention = list(noise(8, 2, 5, 16)), LevelAttention(6, 1, 0.3, name="attention")
    np.testing.assert_array_equal(attention(levels), attention(levels))
    assert not np.allclose(attention(levels, training=True), attention(levels))


def test_floors_are_morphological_openings():
    mains = np.abs(noise(400)) * 500
    levels = floors(np, mains[None, :, None], ReceptiveField(80, 80))
    expected = [ndimage.grey_opening(mains, width)[80:-80] for width in (9, 27, 81)]
    np.testing.assert_array_equal(np.array(levels)[:, 0, :, 0], expected)


def test_the_papers_recipe_has_the_papers_size():
    spec = planned(FULL, 30, recipe="paper")
    assert (spec.network.filters, spec.network.heads) == (128, 6)
    assert spec.network.dilations == (1, 2, 4, 8, 16, 32, 64, 128)
    assert 2 * spec.field.past + 1 == 1021


@pytest.mark.parametrize("recipe", [DEFAULT, PAPER])
def test_the_context_fits_any_sequence_length(recipe):
    for length in [*range(33, 140), 299, 599, 1020, 1021, 1500]:
        seen = 2 * planned(FULL, recipe=recipe, sequence_length=length).field.past + 1
        assert min(0.7 * length, 1021) <= seen <= length


@pytest.mark.parametrize("period", [1, 6, 60, 300])
def test_patches_see_about_as_far_as_samples_and_no_further(period):
    patches, samples = (planned(FULL, period, recipe={"patch": n}).network for n in (4, 1))
    assert (patches.patch, samples.patch) == (4, 1)
    assert 0.9 * samples.reach < patches.reach < patches.future <= samples.future
    assert reach_fault(replace(patches, filters=4, heads=1)) is None


@pytest.mark.parametrize(
    "options",
    [
        {"recipe": "paper"},
        {"windowed": True},
        {"lookahead": 600},
        {"dilations": [1, 30]},
        {"sequence_length": 99},
    ],
)
def test_what_needs_single_samples_gets_them(options):
    assert planned(FULL, **options).network.patch == 1


def test_only_patches_halve_the_learning_rate():
    rates = [planned(FULL, **each).recipe.learning_rate for each in ({}, {"lookahead": 60})]
    assert rates == [DEFAULT.learning_rate / 2, DEFAULT.learning_rate]


def test_windows_leave_the_dilations_alone():
    spec = planned(FULL, recipe="paper", windowed=True, sequence_length=99)
    assert spec.network.dilations == FULL.dilations


def test_the_context_follows_the_period():
    hours = {period: planned(FULL, period).field.past * period / 3600 for period in (1, 6, 900)}
    assert 1 < hours[1] <= hours[6] < hours[900] < 96


@pytest.mark.parametrize(("recipe", "length"), [("paper", 99), ("default", 33), ("default", 99)])
def test_an_estimate_depends_on_nothing_beyond_the_stated_reach(recipe, length):
    model = random_model(FULL, recipe=recipe, sequence_length=length, filters=8)
    mains, reach = np.abs(noise(1, 401, 1)) * 800, model.spec.field.past
    changed = mains.copy()
    changed[0, 200] = 1e5
    differs = (on_keras(model, mains, "power") != on_keras(model, changed, "power")).any(
        axis=(0, 2)
    )
    distances = np.abs(np.flatnonzero(differs) + model.spec.inputs.past - 200)
    assert reach / 2 < distances.max() <= reach


@pytest.mark.parametrize("recipe", ["paper", {"patch": 1}])
def test_the_shared_pass_equals_the_windowed_reference(recipe):
    shared = random_model(FULL, recipe=recipe, filters=8, sequence_length=1021)
    windowed = Model(replace(shared.spec, window=1021), shared.weights)
    pieces = stretches(1100, 1, 40)
    expected = tiled(windowed, pieces)
    assert expected.std(axis=0).min() > 1
    np.testing.assert_allclose(tiled(shared, pieces), expected, rtol=1e-5, atol=1e-2)


@pytest.fixture(scope="module")
def model():
    return random_model(replace(SMALL, heads=6))


@pytest.mark.parametrize("tile", [61, 2048])
def test_the_tile_size_does_not_change_the_result(model, tile):
    pieces = stretches(5000, 3, 700)
    expected = tiled(model, pieces)
    np.testing.assert_allclose(tiled(model, pieces, tile), expected, rtol=1e-5, atol=1e-2)


def test_no_stretch_sees_another(model):
    pieces = stretches(300, 2, 20_000, 50)
    alone = np.concatenate([tiled(model, [piece]) for piece in pieces])
    np.testing.assert_allclose(tiled(model, pieces), alone, rtol=1e-5, atol=1e-2)


def test_mixed_precision_trains_a_model_that_is_saved_as_any_other(home, tmp_path):
    options = {"filters": 8, "sequence_length": 41, "samples_per_step": 512, "steps_per_epoch": 150}
    table = home[["mains", "kettle"]]
    mixed = fitted(table, replace(SMALL, heads=6), mixed_precision=True, **options)
    mixed.save(tmp_path)
    plain = estimator(replace(SMALL, heads=6), pretrained_model_path=tmp_path)
    layers = [
        each.trunk.get_layer("attention") for each in (mixed.trainer.keras, plain.model.on_keras())
    ]
    assert [layer.compute_dtype for layer in layers] == ["bfloat16", "float32"]
    assert share_of_always_off(table["kettle"], plain.predict(table["mains"])["kettle"]) < 0.8


def test_options_set_the_networks_shape():
    options = {"heads": 2, "dropout": 0, "kernel_size": 5, "dilations": [1, 3]}
    model = random_model(FULL, recipe="paper", filters=8, **options)
    assert model.spec.network == replace(
        FULL, filters=8, bypass=False, **options | {"dilations": (1, 3)}
    )
    assert model.weights["block1_conv0.kernel"].shape == (5 * 8, 8)
    assert (model.spec.field.past, reach_fault(model.spec.network)) == (16, None)
    with pytest.raises(ValueError, match="sequence_length of at least 401"):
        planned(FULL, dilations=[100], sequence_length=99)
    with pytest.raises(ValueError, match="FCNNetwork has no field 'heads'"):
        planned(FCNNetwork(), heads=2)


@pytest.mark.parametrize("widths", [(4, 6), (4, 4, 4, 6)])
def test_the_pretrained_models_network_keeps_to_its_reach(widths):
    assert reach_fault(ScalesNetwork(widths)) is None
