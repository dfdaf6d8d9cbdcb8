"""Each trap of NILMTK's API is found before anything trains."""

import shutil

import pandas as pd
import pytest
from helpers import SMALL
from nilmtk.disaggregate import CO, Disaggregator, FHMMExact, Mean

from nilmtk_attention_bitcn import AlwaysOff, ExperimentAPI, check_experiment, write_hdf5
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator

ALL = {"start_time": None, "end_time": None}


class Small(NeuralDisaggregator):
    MODEL_NAME, network = "small", SMALL


class Forgetful(Disaggregator):
    """Keeps its last fit alone, and refuses NaN, as other packages' models may."""

    MODEL_NAME = "forgetful"

    def partial_fit(self, mains, appliances):
        assert not any(frame.isna().any().any() for _, frames in appliances for frame in frames)
        self.houses = {name: len(frames) for name, frames in appliances}

    def disaggregate_chunk(self, mains):
        return [pd.DataFrame(self.houses, frame.index) for frame in mains]


@pytest.fixture(scope="module")
def path(home, tmp_path_factory):
    """Days of one home as four houses. The second has no kettle, and the last a late one."""
    home = home.asfreq("60s").ffill()
    days = [home[day * 1440 : (day + 1) * 1440].copy() for day in range(4)]
    days[1] = days[1].drop(columns="kettle")
    days[3].loc[: days[3].index[99], "kettle"] = None
    path = tmp_path_factory.mktemp("data") / "houses.h5"
    write_hdf5(path, dict(enumerate(days, start=1)))
    return path


def experiment(path, train=(1,), test=(3,), window=ALL, metrics=("mae",), **settings):
    def houses(numbers, window):
        return {"homes": {"path": str(path), "buildings": dict.fromkeys(numbers, window)}}

    return {
        "power": {"mains": ["active"], "appliance": ["active"]},
        "sample_rate": 60,
        "appliances": ["fridge", "kettle"],
        "methods": {"off": AlwaysOff()},
        "train": {"datasets": houses(train, ALL)},
        "test": {"datasets": houses(test, window), "metrics": list(metrics)},
    } | settings


def test_a_sound_dictionary_passes_and_then_runs(path):
    from nilmtk.api import API

    sound = experiment(path, metrics=["mae", "f1", "rmse"])
    check_experiment(sound)
    assert len(API(sound).errors) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sample_period": 60}, "no key 'sample_period'.*'sample_rate'"),
        ({"chunksize": 99}, "no key 'chunksize'.*'chunk_size'"),
        ({"window": {"start": None, "end_time": None}}, "no key 'start' in homes house 3"),
        ({"metrics": ["recal"]}, "no metric 'recal'.*'recall'"),
        ({"methods": {"mean": Mean}}, "must be a Disaggregator object"),
        ({"test": (3, 8, 9)}, r"no house 8, only \[1, 2, 3, 4\].\n.*no house 9"),
        ({"appliances": ["dishwasher"]}, "house 3 has no 'dishwasher'.*'dish washer'"),
        ({"train": (1, 2)}, "house 2 has no 'kettle'"),
        ({"window": ALL | {"start_time": "2030-01-01"}}, "no readings from 2030.*runs from 2024"),
        ({"window": {"start_time": "2024-05-01", "end_time": "2024-04-01"}}, "window of homes"),
        ({"power": {"mains": ["apparent"], "appliance": ["active"]}}, r"only \['active'\]"),
        ({"sample_rate": 6}, "every 60 s, so a sample_rate of 6"),
        ({"train": (1, 3)}, "house 3 overlaps the training data"),
        ({"test": (4,), "DROP_ALL_NANS": False}, "start at different times"),
    ],
)
def test_traps(path, changes, message):
    with pytest.raises(ValueError, match=message):
        check_experiment(experiment(path, **changes))


def test_a_copy_of_a_training_house_is_no_test(path, tmp_path):
    copy = experiment(shutil.copy(path, tmp_path / "copy.h5"), test=(1,))["test"]
    with pytest.raises(ValueError, match="overlaps"):
        check_experiment(experiment(path) | {"test": copy})


def test_houses_may_lack_appliances_and_a_loaded_model_knows_what_it_saw(path, tmp_path):
    options = {"n_epochs": 1, "steps_per_epoch": 2, "sequence_length": 99, "verbose": False}
    methods = {
        "ours": Small(options | {"save_model_path": tmp_path}),
        "forgetful": Forgetful(),
        "CO": CO({}),
    }
    api = ExperimentAPI(experiment(path, train=(1, 2), test=(3, 4), methods=methods))
    assert api.errors_keys == ["homes_3_mae", "homes_4_mae"]
    assert api.estimates["homes_3"]["forgetful"].iloc[0].to_dict() == {"fridge": 2, "kettle": 1}
    assert [each["appliance_name"] for each in methods["CO"].model] == ["fridge", "kettle"]
    assert {each.shape for each in api.estimates["homes_4"].values()} == {(1440, 2)}
    assert api.gt_overall.count().to_dict() == {"fridge": 1440, "kettle": 1340}

    loaded = {"loaded": Small({"pretrained_model_path": tmp_path})}
    check_experiment(experiment(path, train=(), methods=loaded))
    with pytest.raises(ValueError, match="'loaded' was trained on some of the test data"):
        check_experiment(experiment(path, train=(), test=(1,), methods=loaded))


def test_an_appliance_must_be_in_a_training_house_and_a_test_house(path):
    with pytest.raises(ValueError, match="house 2 has no 'kettle'"):
        ExperimentAPI(experiment(path, test=(2,)))
    with pytest.raises(ValueError, match="No training house meters 'kettle'"):
        ExperimentAPI(experiment(path, train=(2,)))


def test_a_test_house_is_scored_on_the_appliances_that_it_has(path):
    first, second = ExperimentAPI(experiment(path, test=(2, 4))).errors
    assert first["off"].isna().to_dict() == {"fridge": False, "kettle": True}
    assert second["off"].notna().all()


def test_models_that_need_every_appliance_are_fitted_once(path):
    methods = {"FHMM": FHMMExact({"num_of_states": 2})}
    api = ExperimentAPI(experiment(path, train=(2, 4), methods=methods))
    assert api.classifiers == list(methods.items())
    assert api.errors[0]["FHMM"].notna().sum() == 2


def test_a_name_that_fits_two_meters_is_refused(home, tmp_path):
    write_hdf5(tmp_path / "two.h5", {1: home[:99].assign(freezer=50.0)})
    with pytest.raises(ValueError, match="'fridge' is not one meter in homes house 1"):
        check_experiment(experiment(tmp_path / "two.h5"))


def test_a_file_that_is_no_data_set_is_refused(home, tmp_path):
    home[:9].to_hdf(tmp_path / "table.h5", key="table")
    home[:9].to_csv(tmp_path / "table.csv")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="not NILMTK HDF5"):
            check_experiment(experiment(path))
