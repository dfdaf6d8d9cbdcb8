"""What every model class must do. A class in `plugin.models` joins by being there."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from nilmtk.disaggregate import Disaggregator, Mean

import nilmtk_attention_bitcn
from nilmtk_attention_bitcn import AlwaysOff
from nilmtk_attention_bitcn.plugin.models import MODELS

CONTRIB_OPTIONS = {"n_epochs": 1, "batch_size": 32, "sequence_length": 99}
METRICS = ["mae", "sae", "sae_total", "precision", "recall", "accuracy", "f1", "rmse"]


@pytest.fixture(scope="module", params=MODELS, ids=lambda each: each.__name__)
def run(request, run_api, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    # One that sees no future needs longer to tell a dish washer from the other heaters.
    epochs = {"n_epochs": 3} if request.param.__name__ == "LSTM" else {}
    with pytest.warns(UserWarning, match="no effect here: batch_size"):
        model = request.param(CONTRIB_OPTIONS | epochs | {"save-model-path": str(folder)})
    api = run_api({"ours": model, "mean": Mean({}), "off": AlwaysOff()}, metrics=METRICS)
    return SimpleNamespace(model=model, api=api, folder=folder, mains=api.test_mains[0])


def test_it_is_a_public_disaggregator_with_a_name_of_its_own(run):
    assert isinstance(run.model, Disaggregator)
    assert getattr(nilmtk_attention_bitcn, type(run.model).__name__) is type(run.model)
    assert [each.MODEL_NAME for each in MODELS].count(run.model.MODEL_NAME) == 1


def test_a_contrib_dictionary_beats_always_off_and_the_mean(run):
    mae = run.api.errors[0]
    trivial = mae[["off", "mean"]].min(axis="columns")
    assert (mae["ours"] < trivial).all()
    assert mae["ours"].mean() < 0.5 * trivial.mean()


def test_the_api_finds_every_metric(run):
    assert run.api.errors_keys == [f"homes_1_{metric}" for metric in METRICS]
    assert all(np.isfinite(scores["ours"]).all() for scores in run.api.errors)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:.*long gaps")
def test_estimates_are_finite_watts_on_the_inputs_index(run, seed):
    rng = np.random.default_rng(seed)
    frame = run.mains.sample(frac=0.8, random_state=seed) * rng.choice([0.01, 1, 100]) - 50
    frame[rng.random(len(frame)) < 0.2] = np.nan
    untouched = frame.copy()
    (estimates,) = run.model.disaggregate_chunk([frame])
    assert estimates.index.equals(frame.index)
    assert list(estimates) == run.api.appliances
    assert np.isfinite(estimates).all().all()
    assert (estimates >= 0).all().all()
    pd.testing.assert_frame_equal(frame, untouched)


def test_empty_and_one_row_frames(run):
    estimates = run.model.disaggregate_chunk([pd.DataFrame(), run.mains[:0], run.mains[:1]])
    assert [each.shape for each in estimates] == [(0, 3), (0, 3), (1, 3)]


def test_states_and_runs_agree(run):
    (states,), (runs,) = run.model.states([run.mains]), run.model.runs([run.mains])
    assert set(runs["appliance"]) == set(states)
    assert all(states.loc[each.start, each.appliance] for each in runs.itertuples())


def test_a_saved_model_skips_training_and_gives_the_same_estimates(run, run_api):
    chosen = ["kettle", "fridge"]
    loaded = type(run.model)({"pretrained-model-path": str(run.folder), "appliances": chosen})
    api = run_api({"ours": loaded}, appliances=chosen)
    assert loaded.estimator.model.spec == run.model.estimator.model.spec
    pd.testing.assert_frame_equal(api.pred_overall["ours"], run.api.pred_overall["ours"][chosen])
