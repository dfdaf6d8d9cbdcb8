"""On small folders in the downloads' own layouts."""

from contextlib import closing, nullcontext

import numpy as np
import pandas as pd
import pytest
import yaml
from nilmtk import DataSet
from nilmtk.api import API

from nilmtk_attention_bitcn import (
    AlwaysOff,
    ExperimentAPI,
    check_experiment,
    convert,
    run_protocol,
    write_report,
)
from nilmtk_attention_bitcn.cli.main import main
from nilmtk_attention_bitcn.plugin.loading import Loader

START = 1_303_132_920
BOTH = "{ fridge = 2, microwave = 2 }"
REDD_CHANNELS = {2: 11, 6: 17}


def write_channel(path, period, *watts):
    """Ten minutes that rise by a watt a row, with the two halves swapped as in a raw file."""
    rows = np.roll(np.arange(600 // period), 300 // period)
    lines = (" ".join(map(str, [START + row * period, *(row + w for w in watts)])) for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


@pytest.fixture(autouse=True)
def _no_collecting(monkeypatch):
    """NILMTK collects garbage at every step, which is slow beside TensorFlow."""
    monkeypatch.setattr("gc.collect", lambda: 0)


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


@pytest.fixture
def refit(tmp_path):
    (folder := tmp_path / "download").mkdir()
    columns = ["Aggregate", *(f"Appliance{number}" for number in range(1, 10))]
    for house in (1, 15):
        table = pd.DataFrame({"Time": "text", "Unix": START + 8 * np.arange(200)[::-1]})
        table[columns] = 100 * np.arange(1, 11) + house
        table.assign(Issues=0).to_csv(folder / f"CLEAN_House{house}.csv", index=False)
    return folder


def at(seconds):
    time = pd.Timestamp(START + seconds, unit="s", tz="US/Eastern")
    return str(time.tz_localize(None))


def experiment(path, house, appliances, split=None, end=None, **in_house):
    """Of a model that is trained already, unless there is a time to split at."""

    def days(start, end):
        window = {"start_time": start, "end_time": end, **in_house}
        return {"data": {"path": str(path), "buildings": {house: window}}}

    model = AlwaysOff()
    model.partial_fit([], [(name, []) for name in appliances])
    model.load_model_path = not split
    return {
        "power": {"mains": ["apparent", "active"], "appliance": ["active"]},
        "sample_rate": 10,
        "appliances": appliances,
        "methods": {"off": model},
        "train": {"datasets": days(None, split) if split else {}},
        "test": {"datasets": days(split, end), "metrics": ["mae"]},
    }


def cut(path, first, last):
    """Leave out the readings between two times, in seconds from the start."""
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(x for x in lines if not first <= int(x.split()[0]) - START < last))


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


def test_refit_has_nilmtks_numbers_and_names(refit, tmp_path):
    assert convert(refit, tmp_path / "refit.h5") == [1, 14]
    houses, dishes = watts(tmp_path / "refit.h5", 1, "dish washer", "active")
    assert (sorted(houses), set(dishes)) == ([1, 14], {701})
    assert dishes.index[0] == pd.Timestamp(START, unit="s", tz="Europe/London")
    assert set(watts(tmp_path / "refit.h5", 14, "mains", "active")[1]) == {115}
    (refit / "CLEAN_House15.csv").write_text("Time,Watts\n1,2\n")
    with pytest.raises(ValueError, match=r"House15\.csv is damaged"):
        convert(refit, tmp_path / "other.h5")


def test_one_of_several_fridges_is_chosen_or_they_are_added_up(refit, tmp_path):
    convert(refit, path := tmp_path / "refit.h5", houses=[1])

    def mae(**choice):
        return ExperimentAPI(experiment(path, 1, ["fridge"], **choice)).errors[0].iat[0, 0]

    with pytest.raises(ValueError, match=r"choose from \[2\] \(fridge\), \[3\] \(freezer\), \[4\]"):
        mae()
    with pytest.raises(ValueError, match="no appliance on meter 1"):
        mae(meters={"fridge": 1})
    assert [mae(meters={"fridge": 3}), mae(meters={"fridge": [2, 4]})] == [301, 602]


def test_appliances_on_one_meter_are_refused_or_named(ukdale, tmp_path):
    file = ukdale / "metadata/building2.yaml"
    building = yaml.safe_load(file.read_text())
    building["appliances"].append({"type": "microwave", "instance": 1, "meters": [2]})
    file.write_text(yaml.safe_dump(building))
    convert(ukdale, path := tmp_path / "ukdale.h5")
    with pytest.raises(ValueError, match="'fridge' and 'microwave' share meter 2 of data house 2"):
        ExperimentAPI(experiment(path, 2, ["fridge", "microwave"]))
    (protocol := tmp_path / "shared.toml").write_text(
        f"""
        title = "Shared"
        sample_rate = 6
        appliances = ["fridge", "microwave"]
        train = [{{ data = "d", houses = [2], share = [0, 0.5], meters = {BOTH} }}]
        test = [{{ data = "d", houses = [2], share = [0.5, 1], meters = {BOTH} }}]
        models = {{}}
        """
    )
    (page,) = write_report([run_protocol(protocol, path, tmp_path / "out")], tmp_path / "page.md")
    assert "In d house 2, the meter of the fridge also measures: microwave." in page.read_text()


def test_the_loader_reads_the_rows_that_nilmtk_does(redd, tmp_path):
    """With gaps long and short in one leg of the mains, in both, and in an appliance."""
    gaps = [(1, 30, 120), (1, 200, 300), (2, 220, 300), (9, 350, 380), (9, 420, 540), (10, 0, 25)]
    for channel, *gap in gaps:
        cut(redd / f"low_freq/house_2/channel_{channel}.dat", *gap)
    convert(redd, path := tmp_path / "redd.h5", houses=[2])
    settings = experiment(path, 2, ["fridge", "dish washer"], end=at(583))
    api, (house,) = API(settings), Loader(settings).houses(settings["test"]["datasets"])
    theirs = api.gt_overall.assign(mains=api.test_mains[0].iloc[:, 0])
    assert 30 < len(theirs) < len(house.table) < 59
    pd.testing.assert_frame_equal(house.table.dropna(), theirs, check_like=True, check_freq=False)


@pytest.mark.parametrize(
    ("gaps", "message"),
    [
        ([(9, 100, 130), (1, 300, 400)], None),
        ([(1, 500, 600), (2, 500, 600)], "end at different times"),
        ([(1, 591, 600), (2, 591, 600)], "end at different times"),
        ([(9, 300, 400)], "have gaps.*'mae'"),
    ],
)
def test_without_dropping_rows_the_check_passes_just_what_runs(redd, tmp_path, gaps, message):
    for channel, *gap in gaps:
        cut(redd / f"low_freq/house_2/channel_{channel}.dat", *gap)
    convert(redd, path := tmp_path / "redd.h5", houses=[2])
    settings = experiment(path, 2, ["fridge"], split=at(200)) | {"DROP_ALL_NANS": False}
    for step, error in ((check_experiment, message), (API, "Length of values|NaN")):
        with pytest.raises(ValueError, match=error) if message else nullcontext():
            step(settings)


@pytest.mark.parametrize("source", ["tables", "ukdale"])
def test_a_full_disk_fails_and_keeps_the_earlier_output(home, ukdale, tmp_path, source, full_disk):
    (tables := tmp_path / "tables").mkdir()
    home[:500].to_parquet(tables / "house1.parquet")
    folder, out = tables if source == "tables" else ukdale, tmp_path / "out" / "data.h5"
    convert(folder, out)
    earlier = out.read_bytes()
    with pytest.raises(OSError, match="could not be written"), full_disk(len(earlier) // 2):
        convert(folder, out, overwrite=True)
    assert [path.read_bytes() for path in out.parent.iterdir()] == [earlier]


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
