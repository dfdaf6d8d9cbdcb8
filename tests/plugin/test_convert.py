"""On small folders in the downloads' own layouts."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import yaml
from nilmtk import DataSet

from nilmtk_attention_bitcn import convert
from nilmtk_attention_bitcn.cli.main import main

START = 1_303_132_920
REDD_CHANNELS = {2: 11, 6: 17}


def write_channel(path, period, *watts):
    """Ten minutes that rise by a watt a row, with the two halves swapped as in a raw file."""
    rows = np.roll(np.arange(600 // period), 300 // period)
    lines = (" ".join(map(str, [START + row * period, *(row + w for w in watts)])) for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


@pytest.fixture
def redd(tmp_path):
    for house, count in REDD_CHANNELS.items():
        for channel in range(1, count + 1):
            path = tmp_path / "download" / "low_freq" / f"house_{house}" / f"channel_{channel}.dat"
            write_channel(path, 1 if channel <= 2 else 3, 1000.0 * channel)
    return tmp_path / "download"


@pytest.fixture
def ukdale(tmp_path):
    def device(period, *powers):
        measurements = [{"physical_quantity": "power", "type": each} for each in powers]
        return {"sample_period": period, "max_sample_period": 120, "measurements": measurements}

    folder = tmp_path / "download"
    building = {
        "elec_meters": {
            1: {"device_model": "clamp", "site_meter": True, "disabled": True},
            2: {"device_model": "plug", "submeter_of": 0},
            3: {"device_model": "sound card", "site_meter": True},
        },
        "appliances": [{"type": "fridge", "instance": 1, "meters": [2]}],
    }
    metadata = {
        "dataset": {"name": "UK-DALE", "timezone": "Europe/London"},
        "meter_devices": {
            "clamp": device(6, "apparent"),
            "plug": device(6, "active"),
            "sound card": device(1, "active", "apparent"),
        },
        **{f"building{number}": building | {"instance": number} for number in (1, 2)},
    }
    (folder / "metadata").mkdir(parents=True)
    for name, content in metadata.items():
        (folder / "metadata" / f"{name}.yaml").write_text(yaml.safe_dump(content))
    write_channel(folder / "house_2" / "channel_1.dat", 6, 900)
    write_channel(folder / "house_2" / "channel_2.dat", 6, 80)
    write_channel(folder / "house_2" / "mains.dat", 1, 500.5, 600.5, 240.1)
    (folder / "house_2" / "channel_2_button_press.dat").write_text(f"{START} 1\n")
    return folder


def state(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def watts(path, house, name, power):
    with closing((dataset := DataSet(str(path))).store):
        elec = dataset.buildings[house].elec
        meter = elec.mains() if name == "mains" else elec[name]
        return list(dataset.buildings), next(meter.load(ac_type=power)).iloc[:, 0]


def test_redd_with_some_of_its_houses(redd, tmp_path, capsys):
    before = state(redd)
    main(["convert", str(redd), str(tmp_path / "redd.h5"), "--houses", "2"])
    assert capsys.readouterr().out == f"Wrote houses [2] to {tmp_path / 'redd.h5'}\n"
    houses, fridge = watts(tmp_path / "redd.h5", 2, "fridge", "active")
    assert houses == [2]
    assert fridge.tolist() == list(range(9000, 9200))
    assert fridge.index[0] == pd.Timestamp(START, unit="s", tz="US/Eastern")
    assert watts(tmp_path / "redd.h5", 2, "mains", "apparent")[1].iloc[1] == 3002
    assert state(redd) == before


def test_ukdale_is_sorted_and_its_download_is_untouched(ukdale, tmp_path):
    before = state(ukdale)
    assert convert(ukdale, tmp_path / "ukdale.h5") == [2]
    houses, mains = watts(tmp_path / "ukdale.h5", 2, "mains", "active")
    assert houses == [2]
    np.testing.assert_array_equal(mains, np.arange(600) + 500.5)
    assert watts(tmp_path / "ukdale.h5", 2, "fridge", "active")[1].tolist() == list(range(80, 180))
    assert state(ukdale) == before


def test_every_missing_file_is_named(redd, tmp_path):
    (redd / "low_freq/house_2/channel_3.dat").unlink()
    (redd / "low_freq/house_6/channel_17.dat").write_text("")
    with pytest.raises(FileNotFoundError, match=r"house_2.channel_3\.dat\n.*house_6.channel_17"):
        convert(redd, tmp_path / "out.h5")
    with pytest.raises(FileNotFoundError, match=r"has houses \[2, 6\], and not \[1\]"):
        convert(redd, tmp_path / "out.h5", houses=[1, 2])


@pytest.mark.parametrize("name", ["house_2/mains.dat", "metadata/building2.yaml"])
def test_ukdale_needs_its_mains_and_metadata(ukdale, tmp_path, name):
    (ukdale / name).unlink()
    with pytest.raises(FileNotFoundError, match=name):
        convert(ukdale, tmp_path / "out.h5")


def test_a_damaged_file_is_named_and_the_earlier_output_stays(ukdale, tmp_path):
    out = tmp_path / "out" / "ukdale.h5"
    out.parent.mkdir()
    out.write_text("earlier")
    with pytest.raises(FileExistsError):
        convert(ukdale, out)
    (ukdale / "house_2/channel_2.dat").write_text(f"{START} 5\n{START + 6} five\n")
    with pytest.raises(ValueError, match=r"channel_2\.dat is damaged"):
        convert(ukdale, out, overwrite=True)
    assert [path.read_text() for path in out.parent.iterdir()] == ["earlier"]


def test_the_download_is_no_place_for_the_output(ukdale, redd):
    for folder in (ukdale, redd):
        with pytest.raises(ValueError, match="inside the download"):
            convert(folder, folder / "out.h5")


def test_house_tables_however_they_were_saved(home, tmp_path):
    table = home[:50]
    table.to_parquet(tmp_path / "house1.parquet")
    table.rename_axis("time").reset_index()[::-1].rename(columns=str.title).to_parquet(
        tmp_path / "House_3.parquet"
    )
    assert convert(tmp_path, tmp_path / "out.h5", mains_type="apparent") == [1, 3]
    for house in (1, 3):
        _, mains = watts(tmp_path / "out.h5", house, "mains", "apparent")
        np.testing.assert_array_equal(mains, table["mains"])
    with pytest.raises(SystemExit, match="no time zone 'Londres'"):
        main(["convert", str(tmp_path), str(tmp_path / "other.h5"), "--timezone", "Londres"])
