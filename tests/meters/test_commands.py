import io
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from helpers import same_weights, share_of_always_off

from nilmtk_attention_bitcn import Stream, disaggregate, evaluate, read_meter, train
from nilmtk_attention_bitcn.engine import training
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx.building import checked_runtime
from nilmtk_attention_bitcn.engine.presets import PERIODS, PRETRAINED, preset_for


def read_output(source):
    table = pd.read_csv(source, index_col="time")
    return table.set_axis(pd.to_datetime(table.index, utc=True))


def assert_same(found, expected):
    assert np.array_equal(found.index.as_unit("ns").asi8, expected.index.asi8)
    assert list(found) == list(expected)
    np.testing.assert_allclose(found, expected, atol=0.06)


def test_every_format_holds_what_the_function_gives(
    command, days, file, tmp_path, within_the_meter
):
    expected, model = disaggregate(days["mains"]), preset_for(10)
    period = PERIODS[model]
    assert (
        share_of_always_off(
            days["kettle"].resample(f"{period}s").mean()[expected.dropna().index].fillna(0),
            expected.dropna()["kettle"],
        )
        < 0.6
    )
    summary = command("disaggregate", file, "--out", tmp_path / "out.csv")
    command("disaggregate", file, "--out", tmp_path / "out.parquet")
    assert_same(read_output(tmp_path / "out.csv"), expected)
    assert_same(pd.read_parquet(tmp_path / "out.parquet").set_index("time"), expected)
    assert expected.isna().all(axis="columns").sum() == expected["mains"].isna().sum() > 10
    read = "10 s\n" if period == 10 else f"10 s, averaged over {period} s"
    for words in (model, "always on", "unexplained rest", read):
        assert words in summary
    assert re.search(rf"kettle +{within_the_meter(expected)['kettle'].sum():.2f} kWh", summary)


def test_a_new_process_needs_no_framework_and_prints_no_logs(file):
    code = (
        "import sys; sys.modules.update(nilmtk=None, keras=None, tensorflow=None)\n"
        "from nilmtk_attention_bitcn.cli.main import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "disaggregate", file], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.resample("2h").mean(), "too coarse: one every 120 minutes"),
        (lambda t: (t / 1000).add_suffix(" (W)"), "give --unit kW"),
        (lambda t: t.add_suffix(" (kW)"), "give --unit W"),
        (lambda t: t.cumsum().add_suffix(" (W)"), "counter"),
        (lambda t: (t - 500).add_suffix(" (W)"), "by night as well as by day"),
        (lambda t: t.assign(export=t["fridge"]), "by night as well as by day"),
    ],
)
def test_unsuitable_input_leaves_no_output(command, days, tmp_path, change, message):
    change(days).to_csv(tmp_path / "in.csv")
    with pytest.raises(SystemExit, match=message):
        command("disaggregate", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    assert [each.name for each in tmp_path.iterdir()] == ["in.csv"]


def test_the_input_is_never_overwritten(command, file, tmp_path):
    (tmp_path / "link.csv").symlink_to(file)
    with pytest.raises(SystemExit, match="never overwritten"):
        command("disaggregate", file, "--out", tmp_path / "link.csv")


def test_a_failed_page_leaves_no_table(command, file, tmp_path):
    with pytest.raises(SystemExit):
        command("disaggregate", file, "--out", tmp_path / "a.csv", "--report", file / "page.html")
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("name", PERIODS)
def test_a_pretrained_model_is_its_graph_and_beat_always_off(name, days):
    model = Model.load(name)
    assert checked_runtime(model.on_keras()).graphs == model.graphs
    card = model.card["errors"]
    assert model.columns == [n for n in card if card[n]["mae"] < card[n]["always_off_mae"]]
    assert all(low <= 1 <= high for low, high in map(model.card["ranges"].get, model.columns))
    assert sum(path.stat().st_size for path in PRETRAINED.glob("*/*")) < 10e6


def test_the_stream_command_equals_the_batch(command, days, file):
    lines = file.read_text().splitlines()
    streamed = command("stream", stdin="\n".join(lines))
    assert_same(read_output(io.StringIO(streamed)), disaggregate(days))


def test_the_stream_leaves_out_bad_lines_and_goes_on(command, capsys):
    lines = [f"{1_700_000_040 + 60 * n};{300 + n % 2}" for n in range(30)]
    lines[15:15] = ["soon;5", "1700000040;300", "1700009999", "1700000900;unavailable"]
    with pytest.raises(SystemExit, match="Lines left out: 3"):
        command("stream", stdin="\n".join(lines))
    assert len(read_output(io.StringIO(capsys.readouterr().out))) == 30


def test_the_stream_refuses_kilowatts_before_any_estimate():
    stream, start = Stream("british-60s"), datetime(2024, 1, 1)
    with pytest.raises(ValueError, match="kilowatts"):
        for n in range(500):
            assert not stream.push(start + timedelta(minutes=n), 0.3 + n % 2)


def test_the_streams_memory_does_not_grow():
    stream, start = Stream("british-30s"), datetime(2024, 1, 1)
    sizes = []
    tracemalloc.start()
    for n in range(8000):
        stream.push(start + timedelta(seconds=30 * n), 300 + n % 7)
        if n in (3999, 7995):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 12_000


SMALL = {
    "filters": 8,
    "sequence_length": 41,
    "n_epochs": 2,
    "steps_per_epoch": 100,
    "verbose": False,
}


def test_train_then_evaluate_disaggregate_and_go_on(command, home, tmp_path):
    file, folder = tmp_path / "home.csv", tmp_path / "model"
    home.rename(columns={"kettle": "=Plug 1 (W)"})[["mains", "=Plug 1 (W)"]].to_csv(file)
    options = [f"--set={key}={value}" for key, value in SMALL.items()]
    command("train", file, "--out", folder, "--end", "2024-03-11", "--lookahead", 300, *options)
    scores = evaluate(read_meter(file), folder).loc["=Plug 1"]
    assert scores["mae"] < 0.5 * scores["always_off_mae"]
    assert 2.9 * 1440 < scores["rows"] <= 3 * 1440
    assert f"{scores['mae']:.2f}" in command("evaluate", file, "--model", folder)
    assert "very readings" in command("evaluate", file, "--model", folder, "--end", "2024-03-10")
    assert Stream(folder).delay <= 360

    command("disaggregate", file, "--model", folder, "--out", tmp_path / "out.csv")
    assert list(read_output(tmp_path / "out.csv")) == ["mains", "'=Plug 1"]
    with pytest.raises(SystemExit, match="--overwrite"):
        command("train", file, "--out", folder)


def test_ctrl_c_keeps_the_best_weights_so_far(home, tmp_path, monkeypatch):
    step, weights = training.Trainer._step, []

    def spoiled_and_interrupted(trainer, *batch):
        step(trainer, *batch)
        weights.append(trainer.keras.learned())
        if len(weights) == 5:
            spoiled = weights[-1]["head.bias"].copy()
            spoiled[-trainer.keras.head.units :] += 50
            trainer.keras.take(trainer.keras.spec, {**weights[-1], "head.bias": spoiled})
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(training.Trainer, "_step", spoiled_and_interrupted)
    table = home[["mains", "fridge"]].rename(columns={"fridge": "freezer"})
    with pytest.raises(KeyboardInterrupt, match="best weights so far"):
        train(table, tmp_path, "british-60s", n_epochs=50, steps_per_epoch=4, verbose=False)
    assert same_weights(Model.load(tmp_path).weights, weights[3])
    assert list(disaggregate(home, tmp_path))[1:] == [*Model.load("british-60s").columns, "freezer"]
