import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn import AlwaysOff, AttentionBiTCN, disaggregate, read_meter, write_hdf5
from nilmtk_attention_bitcn.cli.main import main
from nilmtk_attention_bitcn.plugin.hdf5 import write_estimates


def test_hdf5_in_and_out(home, tmp_path):
    write_hdf5(tmp_path / "in.h5", {1: home[:100], 2: home}, timezone="Europe/London")
    arguments = ["disaggregate", str(tmp_path / "in.h5"), "--out", str(tmp_path / "out.h5")]
    with pytest.raises(SystemExit, match=r"houses \[1, 2\].*--house"):
        main(arguments)
    main([*arguments, "--house", "2"])
    expected = disaggregate(home.tz_convert("Europe/London"))
    found = read_meter(tmp_path / "out.h5")
    assert found.index.equals(expected.index)
    np.testing.assert_allclose(found[list(expected)], expected)


def test_a_unit_for_one_meter_of_hdf5(home, tmp_path):
    table = home[:500].assign(kettle=home["kettle"] / 1000)
    write_hdf5(tmp_path / "in.h5", {1: table})
    found = read_meter(tmp_path / "in.h5", unit={"kettle": "kW"})
    np.testing.assert_allclose(found.loc[table.index, list(home)], home[:500], rtol=1e-5)


def test_names_that_nilmtk_has_no_type_for_come_back(home, tmp_path):
    table = home[:500].set_axis(["mains", "Fridge", "My Pump", "x", "y", "kettle"], axis="columns")
    write_estimates(tmp_path / "out.h5", table)
    found = read_meter(tmp_path / "out.h5", appliances=["My Pump", "fridge"])
    pd.testing.assert_series_equal(
        found["My Pump"][table.index], table["My Pump"], check_index=False
    )


def test_a_pretrained_model_loads_by_name_in_the_api(run_api):
    model = AttentionBiTCN({"pretrained_model_path": "british-60s", "appliances": ["fridge"]})
    mae = run_api({"ours": model, "off": AlwaysOff()}, appliances=["fridge"]).errors[0]
    assert mae.at["fridge", "ours"] < 0.7 * mae.at["fridge", "off"]
