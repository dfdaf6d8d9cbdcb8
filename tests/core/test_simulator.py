"""Made-up homes, and what the default recipe takes from them."""

import numpy as np
import pandas as pd
import pytest
from helpers import estimator

from nilmtk_attention_bitcn import simulate_home
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.simulator.homes import Load, metered
from nilmtk_attention_bitcn.data.simulator.kinds import KINDS
from nilmtk_attention_bitcn.data.simulator.meter import Meter
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes

FIVE = ["fridge", "dish washer", "washing machine", "microwave", "kettle"]


@pytest.mark.parametrize("period", [1, 7, 60, 900])
def test_a_run_has_the_same_energy_at_any_period(period):
    load = Load(KINDS[0], np.array([1000.0, 1130, 2000]), np.array([2000.0, 100, 0]))
    _, watts = metered(
        [load], [["fridge"]], Meter(), 7200 // period, period, np.random.default_rng(0)
    )
    assert watts.sum() * period == pytest.approx(130 * 2000 + 870 * 100, rel=0.04)


def test_a_slow_meter_holds_its_readings_and_lags_the_plugs():
    load, rng = (
        Load(KINDS[0], np.array([100.0, 200]), np.array([3000.0, 0])),
        np.random.default_rng(0),
    )
    mains, watts = metered([load], [["fridge"]], Meter(hold=10, lag=20), 300, 1, rng)
    on_plug, on_mains = np.flatnonzero(watts[:, 0] > 1500), np.flatnonzero(mains > 1900)
    assert 100 <= on_plug[0] <= 110
    assert on_mains[0] - on_plug[0] == pytest.approx(20, abs=1)
    assert len(on_plug) == 100


def test_regions_differ_as_real_ones_do():
    europe, america = (
        pd.concat(simulate_home(seed, days=2, period=30, region=region) for seed in range(12))
        for region in ("europe", "america")
    )
    for name in ("dish washer", "washing machine"):
        assert america[name].max() < 1600 < europe[name].max()
    assert europe["tumble dryer"].max() < 3500 < america["tumble dryer"].max()
    assert 250 < europe["mains"].mean() < america["mains"].mean() < 2000


def like(table):
    stretches = House.from_table(table).stretches(60, list(table)[1:])
    pieces = np.concatenate([each.appliances for each in stretches]).T
    profiles = [
        Profile(name).updated([own]) for name, own in zip(list(table)[1:], pieces, strict=True)
    ]
    return MadeUpHomes.like([stretches], profiles, 60)


def test_made_up_homes_are_of_the_houses_region_and_teach_what_they_can(home):
    homes = like(home.rename(columns={"fridge": "Fridge freezer", "microwave": "Plug 3"}))
    assert homes.columns == [["fridge"], ["dish washer"], ["washing machine"], [], ["kettle"]]
    assert homes.american_share < 0.2
    labels = homes.new_home(100, np.random.default_rng(0)).appliances
    assert np.isnan(labels).all(axis=0).tolist() == [False, False, False, True, False]


def test_made_up_machines_never_contradict_a_label(home):
    homes = like(home[["mains", "fridge"]].assign(kettle=home["dish washer"] / 3))
    assert homes.columns == [["fridge"], []]
    assert not {"kettle", "freezer"} & {kind.name for kind in homes.kinds}


def test_the_saved_recipe_says_whether_made_up_homes_were_used(home):
    def share(table, **options):
        model = estimator(
            steps_per_epoch=1, validation_fraction=0, recipe={"optimizer": "adam"}, **options
        )
        model.fit([House.from_table(table)])
        return model.model.spec.recipe.simulated_share

    table = home[["mains", "kettle"]]
    assert share(table) > 0
    assert share(table, simulated_homes=False) == share(table.set_axis(["mains", "x"], axis=1)) == 0
