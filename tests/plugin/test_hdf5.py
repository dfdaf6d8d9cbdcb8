import numpy as np
import pandas as pd
import pytest
from nilm_metadata.convert_yaml_to_hdf5 import _sanity_check_appliances, _sanity_check_meters
from nilmtk import DataSet

from nilmtk_attention_bitcn import write_hdf5


def test_nilmtk_reads_back_what_was_written(home, tmp_path):
    second = home[["kettle", "mains"]].assign(fridge=np.nan).iloc[::-1]
    second.index = second.index.as_unit("s")
    path = tmp_path / "mine.h5"
    write_hdf5(path, {1: home, 4: second}, timezone="Europe/Paris", mains_type="apparent")
    data = DataSet(str(path))
    for number in (1, 4):
        elec = data.buildings[number].elec
        mains, kettle = next(elec.mains().load()), next(elec["kettle"].load())
        assert list(mains) == [("power", "apparent")]
        assert mains.index.equals(home.index.tz_convert("Europe/Paris"))
        np.testing.assert_array_equal(mains.iloc[:, 0], home["mains"])
        np.testing.assert_array_equal(kettle["power", "active"], home["kettle"])
        assert elec["kettle"].sample_period() == 60
        metadata = data.store.load_metadata(f"/building{number}")
        _sanity_check_appliances(metadata)
        _sanity_check_meters(metadata["elec_meters"], data.metadata["meter_devices"])
    assert len(data.buildings[4].elec.appliances) == 1
    data.store.close()


def test_two_appliances_of_one_type(home, tmp_path):
    table = home[["mains", "fridge", "kettle"]]
    table.columns = pd.Index(["mains", "fridge", ("fridge", 2)], tupleize_cols=False)
    write_hdf5(tmp_path / "two.h5", {1: table})
    data = DataSet(str(tmp_path / "two.h5"))
    second = next(data.buildings[1].elec["fridge", 2].load())
    np.testing.assert_array_equal(second.iloc[:, 0], home["kettle"])
    data.store.close()


@pytest.mark.parametrize(
    ("houses", "message"),
    [
        (lambda t: {}, "no houses"),
        (lambda t: {0: t}, "from 1"),
        (lambda t: {1: t.drop(columns="mains")}, "'mains'"),
        (lambda t: {1: t.tz_localize(None)}, "time zone"),
        (lambda t: {1: t.assign(kettle=np.inf)}, "'kettle' of house 1 has infinite"),
        (lambda t: {1: t, 2: t.rename(columns={"kettle": "Ketle"})}, "Did you mean 'kettle'"),
        (lambda t: {1: t.rename(columns={"kettle": "fridge"})}, "twice"),
    ],
)
def test_bad_tables_are_named_and_the_earlier_file_stays(home, tmp_path, houses, message):
    path = tmp_path / "mine.h5"
    path.write_text("earlier")
    with pytest.raises(ValueError, match=message):
        write_hdf5(path, houses(home), overwrite=True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_a_file_is_replaced_only_when_asked(home, homes_file):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        write_hdf5(homes_file, {1: home})
