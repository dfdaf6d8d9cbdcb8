from importlib.util import find_spec

import pytest

collect_ignore_glob = [] if find_spec("nilmtk") else ["test_*.py"]

SPLIT = "2024-03-11"


@pytest.fixture(scope="session")
def homes_file(home, tmp_path_factory):
    from nilmtk_attention_bitcn import write_hdf5

    path = tmp_path_factory.mktemp("data") / "homes.h5"
    write_hdf5(path, {1: home}, timezone="Europe/London")
    return path


@pytest.fixture(scope="session")
def run_api(homes_file):
    """Run NILMTK's own API: train on a week of one home, and test on the days after it."""
    from nilmtk.api import API

    def run(methods, *, path=homes_file, metrics=("mae",), **settings):
        def days(start, end):
            window = {"start_time": start, "end_time": end}
            return {"homes": {"path": str(path), "buildings": {1: window}}}

        experiment = {
            "power": {"mains": ["active", "apparent"], "appliance": ["active"]},
            "sample_rate": 60,
            "appliances": ["fridge", "kettle", "dish washer"],
            "methods": methods,
            "train": {"datasets": days(None, SPLIT)},
            "test": {"datasets": days(SPLIT, None), "metrics": list(metrics)},
        }
        return API(experiment | settings)

    return run
