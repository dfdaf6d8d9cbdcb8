"""NILMTK's HDF5 holds pickles, none of which may run."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import tables
from meters.layouts import random_house

from nilmtk_attention_bitcn import read_meter

nilmtk = pytest.importorskip("nilmtk")

WATTS = random_house(0, days=0.25, zone="Europe/London").astype("float32")
NODES = ["/", "/building1", "/building1/elec/meter1", "/building1/elec/meter1/table"]


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def stored(tmp_path):
    """As NILMTK's own store writes it, with a pickle in its metadata and beside it."""
    trap = Touch(tmp_path / "ran")
    store = nilmtk.HDFDataStore(str(tmp_path / "house.h5"), "w")
    store.put("/building1/elec/meter1", WATTS.to_frame(("power", "active")))
    meter = {"device_model": "clamp", "site_meter": True, "data_location": NODES[2]}
    house = {"instance": 1, "elec_meters": {1: meter}, "appliances": [], "note": trap}
    store.save_metadata("/building1", house)
    store.save_metadata(
        "/", {"meter_devices": {"clamp": {}}, "timezone": "Europe/London", "note": trap}
    )
    store.close()
    with tables.open_file(tmp_path / "house.h5", "a", allow_pickle=False) as file:
        assert file.get_node(NODES[-1]).filters.complib.startswith("blosc")
        for node in NODES:
            file.get_node(node)._v_attrs["note"] = np.bytes_(pickle.dumps(trap, 0))
    trap.path.unlink(missing_ok=True)
    return tmp_path / "house.h5"


@pytest.mark.filterwarnings("ignore:automatic unpickling")
def test_the_pickle_runs_where_the_file_is_opened_in_the_usual_way(stored):
    with tables.open_file(stored, allow_pickle=True) as file:
        file.root._v_attrs["note"]
    assert stored.with_name("ran").exists()


def test_nothing_runs_through_python_or_the_command(stored, command):
    assert read_meter(stored)["mains"].equals(WATTS)
    assert "meter 1 of house 1" in command("disaggregate", stored)
    assert not stored.with_name("ran").exists()
