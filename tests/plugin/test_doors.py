"""The same readings give the same answer, whichever way they come in."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import same_weights

from nilmtk_attention_bitcn import (
    AttentionBiTCN,
    Stream,
    disaggregate,
    disaggregate_fleet,
    evaluate,
    read_meter,
    simulate_home,
    train,
    write_hdf5,
)
from nilmtk_attention_bitcn.cli.main import main
from nilmtk_attention_bitcn.engine.model import Model

MODEL = "british-60s"
BRIEF = {"n_epochs": 1, "steps_per_epoch": 2, "verbose": False}
MANUAL = Path(__file__).parents[2] / "docs" / "networks.md"


@pytest.fixture(scope="module")
def uneven():
    """Readings at whole seconds, 1 to 14 s apart, with a gap of an hour."""
    table = simulate_home(3, days=1, period=1).round(1)
    rows = np.cumsum(np.random.default_rng(0).choice([1, 7, 7, 7, 8, 14], 12_000))
    table = table.iloc[rows[rows < len(table)]]
    return table[table.index.hour != 13]


def read_output(source):
    return pd.read_csv(source, index_col="time", parse_dates=True)


def test_every_door_gives_the_same_watts(uneven, run_api, tmp_path, capsys, monkeypatch):
    mains, file = uneven["mains"], tmp_path / "meters" / "home.csv"
    file.parent.mkdir()
    mains.to_csv(file)
    expected, stream = disaggregate(mains, MODEL), Stream(MODEL)
    rows = [row for reading in mains.items() for row in stream.push(*reading)] + stream.finish()
    main(["disaggregate", str(file), "--model", MODEL, "--out", str(tmp_path / "out.csv")])
    capsys.readouterr()
    monkeypatch.setattr("sys.stdin", io.StringIO(file.read_text()))
    main(["stream", "--model", MODEL])
    disaggregate_fleet(file.parent, tmp_path / "fleet", MODEL)
    doors = {
        "read_meter": disaggregate(read_meter(file)["mains"], MODEL),
        "command": read_output(tmp_path / "out.csv"),
        "Stream": pd.DataFrame({r.time: {"mains": r.mains, **r.appliances} for r in rows}).T,
        "stream": read_output(io.StringIO(capsys.readouterr().out)),
        "fleet": pd.read_parquet(tmp_path / "fleet/estimates").set_index("time"),
    }
    assert expected["kettle"].max() > 1000
    for door, found in doors.items():
        assert (found.index == expected.index).all(), door
        np.testing.assert_allclose(found[list(expected)], expected, atol=0.06, err_msg=door)

    # NILMTK holds a reading into a gap, so the API gets the hours before it.
    morning, model = (
        uneven[uneven.index.hour < 13],
        AttentionBiTCN({"pretrained_model_path": MODEL, "appliances": ["fridge", "kettle"]}),
    )
    write_hdf5(tmp_path / "home.h5", {1: morning})
    window = {"start_time": None, "end_time": None}
    data = {"datasets": {"home": {"path": str(tmp_path / "home.h5"), "buildings": {1: window}}}}
    api = run_api({"ours": model}, appliances=["fridge", "kettle"], test=data | {"metrics": []})
    found = api.pred_overall["ours"]
    np.testing.assert_allclose(found, disaggregate(morning, MODEL)[list(found)], atol=0.06)


def test_every_door_trains_the_same_model(uneven, tmp_path):
    table = uneven[["mains", "kettle"]].copy()
    table.iloc[500:510, 1] = np.nan
    table.to_csv(file := tmp_path / "home.csv")
    options = BRIEF | {"filters": 4, "sequence_length": 33}
    settings = [f"--set={key}={value}" for key, value in options.items()]
    main(["train", str(file), "--out", str(tmp_path / "command"), *settings])
    train(read_meter(file), tmp_path / "function", recipe="default", **options)
    plugin = AttentionBiTCN(options)
    plugin.partial_fit([table[["mains"]]], [("kettle", [table[["kettle"]]])])
    for folder in ("command", "function"):
        assert Model.load(tmp_path / folder).spec == plugin.estimator.model.spec
        assert same_weights(Model.load(tmp_path / folder).weights, plugin.estimator.model.weights)


def test_a_changed_table_is_taken_as_it_is_and_a_part_of_one_as_its_readings(uneven, tmp_path):
    uneven.to_csv(tmp_path / "home.csv")
    table = read_meter(tmp_path / "home.csv")
    doubled = disaggregate(table * 2, MODEL)["mains"]
    assert doubled.mean() == pytest.approx(2 * table["mains"].mean(), rel=0.01)
    part = table.iloc[1000:3000]
    readings = uneven[(uneven.index >= part.index[0]) & (uneven.index < table.index[3000])]
    pd.testing.assert_frame_equal(evaluate(part, MODEL), evaluate(readings, MODEL))
    table.to_parquet(tmp_path / "again.parquet")


def test_python_meets_the_guards_of_the_command(home, tmp_path):
    home.assign(export=home["fridge"]).to_csv(tmp_path / "solar.csv")
    table = read_meter(tmp_path / "solar.csv")
    for use in (disaggregate, evaluate, lambda table: train(table, tmp_path / "model")):
        with pytest.raises(ValueError, match=r"solar export.*`mains=COLUMN`"):
            use(table)
    home.resample("15min").mean().to_csv(tmp_path / "coarse.csv")
    with pytest.raises(ValueError, match="too coarse: one every 15 minutes"):
        read_meter(tmp_path / "coarse.csv", period=30)


def test_the_manuals_network_works_in_protocols_and_commands(
    home, homes_file, tmp_path, monkeypatch
):
    (tmp_path / "tiny.py").write_text(MANUAL.read_text().split("```python")[1].split("```")[0])
    (tmp_path / "tiny.toml").write_text(
        'title = "Tiny"\nsample_rate = 60\nappliances = ["kettle"]\n'
        'train = [{ data = "homes", houses = [1], share = [0, 0.7] }]\n'
        'test = [{ data = "homes", houses = [1], share = [0.7, 1] }]\n'
        'models.Paper = { class = "tiny.Tiny", recipe = "paper", steps_per_epoch = 1 }'
    )
    home[["mains", "kettle"]].to_csv(tmp_path / "home.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    main(["experiment", "tiny.toml", "--data", str(homes_file), "--out", "results"])
    assert "Paper" in set(pd.read_csv("results/report.csv")["model"])
    main(["train", "home.csv", "--out", "model", "--network", "tiny.Tiny", "--epochs", "1"])
    assert (scores := evaluate(home, "model").loc["kettle"])["mae"] < scores["always_off_mae"] / 2

    (tmp_path / "tiny.py").unlink()
    command = [Path(sys.executable).with_name("attention-bitcn"), "stream", "--model", "model"]
    done = subprocess.run(command, input=Path("home.csv").read_bytes(), capture_output=True)
    found = read_output(io.BytesIO(done.stdout))
    np.testing.assert_allclose(found, disaggregate(home, "model"), atol=0.06)
