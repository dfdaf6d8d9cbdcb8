from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn import simulate_home
from nilmtk_attention_bitcn.data import augmentation, replay
from nilmtk_attention_bitcn.data.crops import BatchShape, Crops
from nilmtk_attention_bitcn.data.holdout import hold_out
from nilmtk_attention_bitcn.data.profiles import NEVER, Profile
from nilmtk_attention_bitcn.data.runs import runs_table
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.recipes import DEFAULT, PAPER

TEN_WATTS = np.array([10], np.float32)


def stretch(watts, start=0, base=0):
    watts = np.asarray(watts, np.float32)
    return Stretch(start, watts + base, watts[:, None].copy())


def batch(stretches, recipe, shape):
    return next(Crops(stretches, TEN_WATTS, 6, recipe).batches(shape, np.random.default_rng(0)))


def test_a_crop_never_holds_two_stretches():
    stretches = [stretch([watts] * 40) for watts in (100, 200, 300)]
    mains, labels = batch(stretches, PAPER, BatchShape(100, 64, 8))
    assert (np.ptp(mains, axis=1) == 0).all()
    assert set(mains.ravel()) == {100, 200, 300}
    assert (~np.isnan(labels)).sum(axis=1).max() == 40


def test_a_window_is_labelled_at_its_middle_only():
    mains, labels = batch([stretch(np.arange(500))], PAPER, BatchShape(16, 1, 20))
    np.testing.assert_array_equal(labels[:, 20], mains[:, 20])
    assert (~np.isnan(labels)).sum() == 16


def test_augmentation_keeps_appliances_within_the_mains_and_the_source_unchanged():
    watts = np.tile([0] * 400 + [2000] * 20, 10)
    source = stretch(watts, base=150)
    mains, labels = batch([source], DEFAULT, BatchShape(100, 1024, 0))
    assert not (labels > mains).any()
    assert len(np.unique(labels[labels > 0])) > 5
    np.testing.assert_array_equal(source.appliances[:, 0], watts)
    np.testing.assert_array_equal(source.mains, watts + 150)


@pytest.mark.parametrize("seed", range(3))
def test_a_swapped_trace_leaves_the_rest_of_the_house_and_unmetered_rows_alone(seed):
    rng = np.random.default_rng(seed)
    watts = rng.choice([0, 500, 2000], 300)
    source = stretch(watts, base=150)
    source.appliances[rng.random(300) < 0.2] = np.nan
    shape = BatchShape(1, 64, 0)
    recipe = replace(PAPER, swapped_share=1)
    (own_mains,), (own,) = batch([source], PAPER, shape)
    (mains,), (labels,) = batch([source], recipe, shape)
    metered = ~np.isnan(own)
    np.testing.assert_array_equal(~np.isnan(labels), metered)
    assert ((mains - labels)[metered] == 150).all()
    assert (labels != own)[metered].any()
    np.testing.assert_array_equal(source.mains, watts + 150)
    np.testing.assert_array_equal(mains[~metered], own_mains[~metered])


@pytest.mark.parametrize("period", [1, 6, 900])
def test_a_decoy_only_adds_power(period):
    rng, totals = np.random.default_rng(0), []
    for _ in range(200):
        mains = np.zeros(300, np.float32)
        augmentation.add_decoy(mains, period, rng)
        assert -0.01 < mains.min() <= mains.max() <= augmentation.DECOY_WATTS[1]
        totals.append(mains.sum())
    assert np.median(totals) > 0


@pytest.mark.parametrize("seed", range(5))
def test_each_row_trains_or_validates_and_never_both(seed):
    ends = np.unique(np.random.default_rng(seed).integers(1, 1000, 6))
    house = [stretch(rows, rows[0]) for rows in np.split(np.arange(1000), ends)]
    training, validation = hold_out([house], 0.2, TEN_WATTS)
    assert sum(map(len, validation)) == 200
    assert sorted(np.concatenate([part.mains for part in training + validation])) == [*range(1000)]
    assert all(part.start == part.mains[0] for part in training + validation)


def test_an_only_run_stays_in_training():
    _, validation = hold_out([[stretch([0] * 950 + [2000] * 50)]], 0.1, TEN_WATTS)
    assert np.count_nonzero(validation[0].appliances) < 10


def test_the_memory_of_chunks_is_bounded():
    kept = replay.remembered([stretch(np.zeros(3 * replay.MOST_ROWS))], seed=0)
    assert sum(map(len, kept)) == replay.MOST_ROWS


@pytest.mark.parametrize("period", [6, 900])
def test_the_threshold_is_learned_at_the_datas_period(period):
    home = simulate_home(0, period=period)
    microwave = Profile("microwave").updated([home["microwave"].to_numpy()])
    kettle = Profile("kettle").updated([home["kettle"].to_numpy()])
    assert microwave.standby == 2
    assert home["kettle"][home["kettle"] >= kettle.threshold].sum() > 0.99 * home["kettle"].sum()
    assert (home["kettle"].max() < 2000) == (period == 900)


def test_fine_tuning_keeps_the_caution():
    watts = np.float32([0] * 90 + [2000] * 10)
    assert Profile("kettle").updated([watts], caution=1).caution == pytest.approx(0.6)
    assert Profile("kettle", peak=2000, caution=2.4).updated([watts], caution=1).caution == 2.4


def test_a_submeter_overrules_a_verdict_of_absence():
    lacking = Profile("kettle", peak=2000, caution=NEVER, least_confidence=0.9)
    metered = lacking.updated([np.float32([0] * 90 + [2000] * 10)])
    assert (metered.caution, metered.least_confidence) == (0, 0)


def test_a_load_that_never_rests_is_on_and_standby_alone_is_not():
    assert Profile("server").updated([np.full(99, 80, np.float32)]).threshold < 80
    assert not Profile("kettle").updated([np.full(99, 3, np.float32)]).was_on


def test_the_state_threshold_moves_above_false_alarms():
    truth = np.repeat(np.float32([0, 0, 1000]), 200)
    estimate = np.repeat(np.float32([0, 150, 900]), 200)
    assert 150 < Profile("x").updated([truth]).calibrated(truth, estimate).state_threshold <= 900


def test_runs_join_short_pauses_and_count_energy():
    watts = [0, 600, 0, 0, 600, *[0] * 6, 1200]
    table = runs_table([stretch(watts, start=60)], [Profile("oven")], 60, None)
    assert table["start"].tolist() == [pd.Timestamp(f"1970-01-01 01:{m}") for m in ("01", "11")]
    assert table["end"].tolist() == [pd.Timestamp(f"1970-01-01 01:{m}") for m in ("05", "12")]
    assert table["energy_kwh"].tolist() == pytest.approx([0.02, 0.02])


def test_simulated_homes_follow_their_seed(home):
    pd.testing.assert_frame_equal(home, simulate_home(1, days=10, period=60))
    assert not home["kettle"].equals(simulate_home(2, days=10, period=60)["kettle"])


@pytest.mark.parametrize("seed", range(3))
def test_simulated_homes_are_believable(seed):
    home = simulate_home(seed, days=4)
    appliances = home.drop(columns="mains")
    assert (home["mains"] > 0.97 * appliances.sum(axis="columns")).all()
    assert 0.25 < (home["fridge"] > 50).mean() < 0.6
    assert (appliances.drop(columns="fridge").max() > 1000).all()
    assert home.index.to_series().diff().max() > pd.Timedelta(minutes=5)
