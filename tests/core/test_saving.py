import io
import json
import multiprocessing
import os
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, estimator, random_model, same_weights

from nilmtk_attention_bitcn import networks
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine import saving
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.networks.saved import SavedLayers

RELEASED = Path(__file__).parents[1] / "saved_models"


@pytest.fixture(scope="module")
def model():
    model = random_model(SMALL)
    kettle, fridge = model.spec.profiles
    profiles = (kettle, replace(fridge, name=("fridge", 2)))
    recipe = replace(model.spec.recipe, decoys=9)
    spec = replace(model.spec, profiles=profiles, mains_column=("power", "active"), recipe=recipe)
    return replace(model, spec=spec)


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "new" / "model")
    return tmp_path / "new" / "model"


def edit(folder, **changes):
    path = folder / saving.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def weights_file(folder):
    return next(folder.glob("weights-*"))


def test_a_model_comes_back_whole(model, folder):
    loaded = Model.load(folder)
    assert loaded.spec == model.spec
    assert same_weights(loaded.weights, model.weights)


@pytest.mark.parametrize(
    ("name", "network"),
    [
        ("format1-default", networks.AttentionBiTCNNetwork()),
        ("format1-paper", networks.AttentionBiTCNNetwork()),
        ("format2-bitcn", networks.BitcnNetwork()),
        ("format2-fcn", networks.FCNNetwork()),
        ("format2-seq2point", networks.Seq2PointNetwork()),
        ("format2-bilstm", networks.LSTMNetwork(bidirectional=True)),
        ("format3-lookahead", networks.AttentionBiTCNNetwork()),
        ("format4-scales", networks.ScalesNetwork()),
        ("format4-layers", SavedLayers("Tiny")),
        ("format5-patches", networks.AttentionBiTCNNetwork()),
    ],
)
def test_models_of_earlier_releases_give_the_same_estimates(name, network):
    expected = pd.read_csv(RELEASED / name / "expected.csv", index_col="time", parse_dates=True)
    model = Estimator(network, Options(pretrained_model_path=RELEASED / name))
    assert bool(model.model.seen_slots(House.of(expected["mains"]))) == ("format1" not in name)
    estimates = model.predict(expected.pop("mains"))
    assert expected.std().min() > 10
    np.testing.assert_allclose(estimates[list(expected)], expected, atol=0.1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / saving.MANIFEST).unlink(), "not a model of"),
        (lambda f: (f / saving.MANIFEST).write_text("[1]"), "not a model of"),
        (lambda f: (f / saving.MANIFEST).write_text('{"format'), "damaged.*not JSON"),
        (lambda f: edit(f, version=99), r"newer format \(99\)"),
        (lambda f: edit(f, profiles=3), "damaged"),
        (lambda f: edit(f, period=0), "damaged"),
        (lambda f: edit(f, recipe="other"), "damaged"),
        (lambda f: edit(f, network={"type": "os.system"}), "needs the code.*os.system"),
        (lambda f: edit(f, network={"type": "AttentionBiTCNNetwork"}), "do not fit"),
        (lambda f: weights_file(f).unlink(), "damaged.*weights-"),
        (lambda f: weights_file(f).write_bytes(b"PK"), "damaged.*checksum"),
    ],
)
def test_a_bad_folder_names_its_cause(folder, damage, message):
    damage(folder)
    with pytest.raises(ValueError, match=message):
        Model.load(folder)


def test_a_missing_folder_and_another_network_are_named(folder):
    with pytest.raises(FileNotFoundError, match="no model folder"):
        Model.load(folder / "absent")
    with pytest.raises(ValueError, match="another network"):
        estimator(replace(SMALL, activation="relu"), pretrained_model_path=folder)


def test_pickled_weights_are_never_unpickled(folder, monkeypatch):
    archive = io.BytesIO()
    np.savez(archive, kernel=np.array([{}], dtype=object))
    path = folder / saving._weights_name(archive.getvalue())
    path.write_bytes(archive.getvalue())
    edit(folder, weights=path.name)
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    with pytest.raises(ValueError, match="damaged"):
        Model.load(folder)


def test_a_save_deletes_only_its_own_earlier_weights(folder):
    earlier = weights_file(folder)
    others = [folder / name for name in ("notes.txt", "model.json", f"weights-{'0' * 16}.npz")]
    for path in others:
        path.write_text("mine")
    random_model(SMALL, filters=4).save(folder)
    assert not earlier.exists()
    assert [path.read_text() for path in others] == ["mine"] * 3
    assert len(list(folder.iterdir())) == 5


def test_a_place_that_cannot_take_a_model_is_refused_before_training(tmp_path):
    (tmp_path / saving.MANIFEST).write_text("mine")
    with pytest.raises(FileExistsError, match="not a model's"):
        estimator(save_model_path=tmp_path)
    with pytest.raises(NotADirectoryError, match="is a file"):
        estimator(save_model_path=tmp_path / saving.MANIFEST / "model")


def save_and_die(folder):
    """Die with no clean-up, when the new weights are in place and the manifest is not."""
    rename = Path.replace
    Path.replace = lambda old, new: os._exit(9) if new.suffix == ".json" else rename(old, new)
    random_model(SMALL, filters=4).save(folder)


def test_a_killed_save_leaves_the_earlier_one_whole(model, folder):
    process = multiprocessing.get_context("spawn").Process(target=save_and_die, args=[folder])
    process.start()
    process.join()
    assert process.exitcode == 9
    assert same_weights(Model.load(folder).weights, model.weights)
