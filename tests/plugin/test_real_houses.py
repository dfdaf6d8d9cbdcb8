from pathlib import Path

import pandas as pd
import pytest

from nilmtk_attention_bitcn import AlwaysOff, AttentionBiTCNLite, write_hdf5

HOUSE = Path(__file__).parents[3] / "shared/data/redd/house2.parquet"


@pytest.mark.skipif(not HOUSE.exists(), reason="the REDD tables are not beside the project")
def test_a_real_house_through_the_api(run_api, tmp_path):
    path = tmp_path / "redd.h5"
    write_hdf5(path, {2: pd.read_parquet(HOUSE)}, mains_type="apparent")

    def days(start, end):
        return {
            "REDD": {"path": str(path), "buildings": {2: {"start_time": start, "end_time": end}}}
        }

    api = run_api(
        {"ours": AttentionBiTCNLite({"n_epochs": 1}), "off": AlwaysOff()},
        appliances=["fridge", "microwave"],
        sample_rate=6,
        train={"datasets": days(None, "2011-04-28")},
        test={"datasets": days("2011-04-28", None), "metrics": ["mae"]},
    )
    share_of_always_off = api.errors[0]["ours"] / api.errors[0]["off"]
    assert share_of_always_off["fridge"] < 0.3
    assert share_of_always_off["microwave"] < 1
