import random
from dataclasses import replace

import keras
import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, estimator, fitted, readings, same_weights, share_of_always_off

from nilmtk_attention_bitcn import metrics, simulate_home
from nilmtk_attention_bitcn.config import ZScore
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine import training


@pytest.fixture(scope="module")
def trained(home):
    return fitted(home.iloc[:10_000], n_epochs=2)


@pytest.fixture
def copy(trained, tmp_path):
    trained.save(tmp_path)
    return estimator(pretrained_model_path=tmp_path)


@pytest.fixture(scope="module")
def later(home):
    return home.iloc[10_000:]


def test_it_beats_always_off_on_later_days(trained, later):
    estimates = trained.predict(later["mains"])
    for name in ("fridge", "kettle", "dish washer"):
        assert share_of_always_off(later[name], estimates[name]) < 0.6


def test_off_is_standby_and_nothing_passes_the_mains(trained, later):
    estimates = trained.predict(later["mains"])
    assert estimates["microwave"].median() == 2
    assert estimates.le(later["mains"], axis="index").all().all()
    assert (trained.predict(readings([-50] * 9, 60)) == 0).all().all()


def test_states_and_runs(trained, later):
    mains = later["mains"].tz_convert("Europe/Paris")
    states, runs = trained.states(mains), trained.runs(mains)
    assert (states["fridge"].to_numpy() == (later["fridge"] > 20)).mean() > 0.85
    kettle = runs[runs["appliance"] == "kettle"]
    assert kettle["energy_kwh"].sum() == pytest.approx(later["kettle"].sum() / 60_000, rel=0.4)
    assert states["kettle"][kettle["start"]].all()
    assert str(runs["start"].dt.tz) == "Europe/Paris"
    assert trained.runs(mains[:0]).empty


def test_finer_data_is_answered_on_the_callers_index(trained):
    fine = simulate_home(2, days=1, period=10)["mains"]
    coarse = trained.predict(fine.resample("60s").mean())
    estimates = trained.predict(fine)
    assert estimates.index.equals(fine.index)
    np.testing.assert_allclose(estimates, coarse.loc[fine.index.floor("60s")], atol=0.1)


def test_coarser_data_is_an_error_that_names_both_periods(trained, later):
    coarse = later.resample("300s").mean()
    with pytest.raises(ValueError, match=r"every 300 s.*every 60 s"):
        trained.predict(coarse["mains"])
    with pytest.raises(ValueError, match=r"every 300 s.*every 60 s"):
        trained.fit([House.from_table(coarse)])


def test_long_gaps_are_nan_and_short_ones_are_bridged(trained):
    mains = readings([300] * 100, 60)
    mains.iloc[10:12] = mains.iloc[50:60] = np.nan
    unknown = trained.predict(mains)["fridge"].isna()
    assert np.flatnonzero(unknown).tolist() == [*range(50, 60)]
    assert trained.states(mains)["fridge"].isna().equals(unknown)


def test_the_seed_decides_the_weights_and_is_kept_from_the_caller(home):
    state = random.getstate()
    network = replace(SMALL, heads=6)
    first, again, other = (
        fitted(home, network, seed=seed, steps_per_epoch=5, validation_fraction=0).model.weights
        for seed in (1, 1, 2)
    )
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert random.getstate() == state


def test_the_papers_recipe_trains_and_keeps_its_best_epoch(home, later, capsys):
    model = estimator(
        recipe="paper",
        filters=12,
        n_epochs=12,
        steps_per_epoch=25,
        learning_rate=0.05,
        mains_mean=400,
        appliance_params={"kettle": {"mean": 700, "std": 1000}},
        verbose=True,
    )
    table = home[["mains", "kettle", "dish washer"]]
    model.fit([House.from_table(table.iloc[:10_000])], [House.from_table(later[list(table)])])
    estimates = model.predict(later["mains"])
    kept = np.mean([metrics.mae(later[name], estimates[name]) for name in estimates])
    assert kept == pytest.approx(min(model.trainer.errors), rel=1e-3)
    assert share_of_always_off(later["dish washer"], estimates["dish washer"]) < 1
    assert model.model.spec.mains.mean == 400
    assert model.model.spec.profiles[0].z_score == ZScore(700, 1000)
    assert f"Training with {keras.backend.backend()} on {model.device}" in capsys.readouterr().err


def test_windowed_training_learns(home, later):
    model = fitted(home.iloc[:10_000], windowed=True, sequence_length=49, batch_size=64)
    assert share_of_always_off(later["kettle"], model.predict(later["mains"])["kettle"]) < 0.8


def test_a_second_fit_adds_an_appliance_and_keeps_the_others(copy, home, later):
    table = home[["mains"]].assign(shower=np.where(np.arange(len(home)) % 700 < 8, 8500, 0))
    table["mains"] += table["shower"]
    before = copy.model.spec
    copy.fit([House.from_table(table.iloc[:10_000])])
    estimates = copy.predict(table["mains"].iloc[10_000:])
    assert share_of_always_off(table["shower"].iloc[10_000:], estimates["shower"]) < 0.2
    assert share_of_always_off(later["fridge"], estimates["fridge"]) < 0.6
    assert copy.model.spec.steps_trained == before.steps_trained + 200
    assert copy.model.spec.mains == before.mains


def test_a_failed_fit_leaves_the_model_as_it_was(copy, home, monkeypatch):
    houses = [House.from_table(home * 2)]
    copy.options = replace(copy.options, steps_per_epoch=3)
    copy.fit([House.from_table(home)])

    def state():
        variables = copy.trainer.keras.optimizer.variables
        return {**copy.model.weights, **{n: np.array(v.numpy()) for n, v in enumerate(variables)}}

    before, spec = state(), copy.model.spec

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "predict", interrupt)
        copy.fit(houses)
    copy.options = replace(copy.options, learning_rate=1e30)
    with pytest.raises(FloatingPointError, match="stopped being finite"):
        copy.fit(houses)
    assert same_weights(state(), before)
    assert copy.model.spec == spec


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_an_appliance_that_is_never_on_is_named_and_zero(home, recipe):
    table = home[["mains", "fridge"]].assign(kettle=2.0, oven=np.nan)
    with pytest.warns(UserWarning, match=r"Never on.*\['kettle', 'oven'\]"):
        model = fitted(table, recipe=recipe, filters=8, steps_per_epoch=2)
        estimates = model.predict(home["mains"])
    assert (estimates[["kettle", "oven"]] == 0).all().all()


@pytest.mark.filterwarnings("ignore:Never on")
def test_chunks_with_an_appliance_absent_from_the_first_and_the_last(home, later):
    model = estimator(steps_per_epoch=None)
    chunks = [home.iloc[first : first + 2500] for first in range(0, 10_000, 2500)]
    chunks[0], chunks[-1] = chunks[0].assign(kettle=np.nan), chunks[-1].assign(kettle=np.nan)
    model.fit_chunk([House.from_table(home.iloc[:1])])
    assert not model.trained
    scaling = set()
    for _ in range(12):
        for chunk in (*chunks, home.iloc[:0]):
            model.fit_chunk([House.from_table(chunk)])
            scaling.add((model.model.spec.mains, model.model.spec.profiles[0].z_score))
    assert len(scaling) == 1
    assert (
        int(model.trainer.keras.optimizer.iterations.numpy())
        == model.model.spec.steps_trained
        == 768
    )
    assert share_of_always_off(later["kettle"], model.predict(later["mains"])["kettle"]) < 0.6


def test_the_kettle_does_not_collapse_at_900_seconds():
    home = simulate_home(3, days=90, period=900)[["mains", "kettle"]]
    model = fitted(home.iloc[:7000], n_epochs=2)
    truth = home["kettle"].iloc[7000:]
    assert truth.max() < 2000
    assert share_of_always_off(truth, model.predict(home["mains"].iloc[7000:])["kettle"]) < 0.8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: House.from_table(t.iloc[:0]), "no usable rows"),
        (lambda t: House.from_table(t.assign(mains=np.nan)), "no usable rows"),
        (lambda t: House.of(t["mains"], {"kettle": t["kettle"] * np.nan}), "no usable rows"),
        (lambda t: House.of(t["mains"][:99], {"kettle": t["kettle"][999:]}), "share no timestamps"),
        (lambda t: House.from_table(t.assign(kettle=np.inf)), "'kettle'.*infinite"),
        (lambda t: House.of(t["mains"], {"kettle": t["kettle"].tz_localize(None)}), "time zone"),
    ],
)
def test_bad_training_data_names_its_cause(home, change, message):
    model = estimator()
    with pytest.raises(ValueError, match=message):
        model.fit([change(home)])
    assert not model.trained


def test_an_untrained_model_says_so(home, tmp_path):
    with pytest.raises(RuntimeError, match="not trained"):
        estimator().predict(home["mains"])
    with pytest.raises(RuntimeError, match="not trained"):
        estimator().save(tmp_path)


def test_the_appliances_option_selects_outputs(trained, later, tmp_path):
    trained.save(tmp_path)
    model = estimator(pretrained_model_path=tmp_path, appliances=["kettle", "fridge"])
    expected = trained.predict(later["mains"])[["kettle", "fridge"]]
    pd.testing.assert_frame_equal(model.predict(later["mains"]), expected)
    with pytest.raises(ValueError, match="Did you mean 'dish washer'"):
        estimator(pretrained_model_path=tmp_path, appliances=["dishwasher"]).predict(later["mains"])


def test_unheard_of_appliances_train_on_one_day_at_one_second():
    home = simulate_home(4, days=2, period=1)[["mains"]]
    seconds = np.arange(len(home))
    home["heat pump"] = np.where(seconds % 4100 < 1500, 900 + seconds % 4100 / 5, 15)
    home["car charger"] = np.where(seconds % 39_000 < 7000, 7200, 0)
    home["mains"] += home["heat pump"] + home["car charger"]
    model = fitted(home.iloc[:86_400])
    assert model.model.spec.network.patch == 4
    estimates = model.predict(home["mains"].iloc[86_400:])
    for name in estimates:
        assert share_of_always_off(home[name].iloc[86_400:], estimates[name]) < 0.3
