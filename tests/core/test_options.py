import keras
import numpy as np
import pytest
from helpers import SMALL, estimator

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.engine.devices import choose_device
from nilmtk_attention_bitcn.engine.schedule import SHORTEST_EPOCH, schedule
from nilmtk_attention_bitcn.engine.sizing import plan


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_epoch": 3}, "Did you mean 'n_epochs'"),
        ({"epochs": 3}, "Did you mean 'n_epochs'"),
        ({"Sequence-Length": 99}, "Did you mean 'sequence_length'"),
        ({"xyz": 1}, "Choose from"),
        ({"n_epochs": 2.5}, "'n_epochs' must be an integer"),
        ({"n_epochs": True}, "'n_epochs' must be an integer"),
        ({"sequence_length": 32}, "at least 33"),
        ({"learning_rate": float("nan")}, "'learning_rate' must be"),
        ({"validation_fraction": 1}, "below 1"),
        ({"recipe": "Paper"}, "'default' or 'paper'"),
        ({"recipe": {"decoy": 0}}, "Did you mean 'decoys'"),
        ({"device": "tpu"}, "'cpu', 'cuda'"),
        ({"windowed": "no"}, "True or False"),
        ({"appliances": "fridge"}, "a list"),
        ({"appliance_params": {"fridge": {"mean": 1, "std": 0}}}, "'appliance_params' must be"),
        ({"save_model_path": "a", "save-model-path": "b"}, "given twice"),
    ],
)
def test_a_bad_option_is_named(params, message):
    with pytest.raises(ValueError, match=message):
        Options.parse(params)


@pytest.mark.parametrize(
    "key", ["pretrained_model_path", "pretrained-model-path", "load_model_path", "load-model-path"]
)
def test_every_spelling_of_the_path(key):
    assert Options.parse({key: "folder"}).pretrained_model_path == "folder"


def test_none_means_the_default_and_numpy_numbers_are_numbers():
    params = {"seed": None, "device": None, "verbose": None, "n_epochs": np.int64(2)}
    assert Options.parse(params) == Options(n_epochs=2)


def test_options_without_effect_share_one_warning():
    with pytest.warns(UserWarning, match="batch_size, mains_mean, mains_std") as caught:
        estimator(batch_size=32, mains_mean=1800, mains_std=600, appliance_params={})
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
def test_options_with_effect_give_no_warning():
    model = estimator(recipe="paper", windowed=True, batch_size=32, mains_mean=1800)
    assert model.options.chosen_recipe.head == "z-score"


def test_a_gpu_is_used_where_there_is_one(monkeypatch):
    monkeypatch.setattr(keras.distribution, "list_devices", lambda: ["cpu:0", "gpu:0", "gpu:1"])
    wanted = (None, "cpu", "cuda", "cuda:1")
    assert [choose_device(each) for each in wanted] == ["gpu:0", "cpu:0", "gpu:0", "gpu:1"]


def test_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(ValueError, match="'cuda:99' is not there"):
        estimator(device="cuda:99")


def planned(rows, chunk=False, **params):
    options = Options(**params)
    return schedule(plan(SMALL, options, 6), options, rows, chunk=chunk)


def test_an_epoch_is_a_pass_and_never_too_short():
    assert planned(1000, n_epochs=1).steps == SHORTEST_EPOCH
    assert planned(4096 * 1000, n_epochs=3).steps == 3000


def test_the_default_budget_follows_the_data():
    day, month, decade = (planned(14_400 * days).steps for days in (1, 30, 3650))
    assert day < month < decade
    assert decade == pytest.approx(14_400 * 3650 / 4096, abs=1)


def test_steps_follow_the_size_of_a_chunk():
    assert planned(40_960, chunk=True).steps == 10 * planned(4096, chunk=True).steps


def test_the_literal_procedure_has_the_papers_numbers():
    paper = planned(1280, recipe="paper", windowed=True)
    assert (paper.epochs, paper.steps_per_epoch) == (20, 10)
    assert (paper.shape.crops, paper.shape.length) == (128, 599)
    assert paper.learning_rate(0) == paper.learning_rate(199) == 0.001


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="about TensorFlow alone")
def test_a_tensorflow_that_would_crash_on_this_numpy_is_named(monkeypatch):
    monkeypatch.setattr("numpy.__version__", "1.26.4")
    monkeypatch.setattr("tensorflow.__version__", "2.21.0")
    assert choose_device("cpu") == "cpu:0"
    monkeypatch.setattr("tensorflow.__version__", "2.22.1")
    with pytest.raises(ImportError, match=r"tensorflow<2\.22"):
        choose_device("cpu")
