import json
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest

from nilmtk_attention_bitcn import disaggregate, disaggregate_fleet

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler and two workers, on loopback."""
    folder = tmp_path_factory.mktemp("cluster")

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"]
        options = ["--scheduler-file=scheduler.json", "--dashboard-address=127.0.0.1:0"]
        return subprocess.Popen([*command, *options], cwd=folder, stderr=subprocess.DEVNULL)

    processes = [dask("scheduler", "--port=0")]
    processes += [dask("worker", "--nthreads=1", "--no-nanny") for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def assert_as_alone(out, meters):
    estimates = pd.read_parquet(out / "estimates")
    daily = pd.read_parquet(out / "daily_kwh.parquet")
    assert set(estimates["meter"]) == set(daily["meter"]) == set(meters)
    for name, mains in meters.items():
        expected = disaggregate(mains)
        found = estimates[estimates["meter"] == name].drop(columns="meter").set_index("time")
        pd.testing.assert_frame_equal(found, expected.tz_convert("UTC"), check_freq=False)
        by_day = expected["kettle"].groupby(expected.index.date).sum() * 30 / 3.6e6
        kwh = daily[daily["meter"] == name].set_index("day")["kettle"]
        assert kwh.to_dict() == pytest.approx(by_day.to_dict(), abs=1e-4)


def test_a_bad_meter_is_reported_and_a_rerun_does_what_changed(command, days, tmp_path):
    folder, out = tmp_path / "meters", tmp_path / "out"
    folder.mkdir()
    meters = {"a": days["mains"], "b c": days["mains"] + 50}
    for name, mains in meters.items():
        mains.to_frame().to_parquet(folder / f"{name}.parquet")
    (folder / "bad.csv").write_text("nothing here")
    with pytest.raises(SystemExit, match="bad: No row has a date"):
        command("disaggregate", folder, "--out", out)
    assert_as_alone(out, meters)
    (folder / "bad.csv").unlink()
    assert "0 meters done, 2 unchanged" in command("disaggregate", folder, "--out", out)
    with pytest.raises(SystemExit, match="apart from the input"):
        command("disaggregate", folder, "--out", folder / "out")


@pytest.mark.parametrize("partitions", [None, ["meter_id"]])
def test_a_data_set_with_a_meter_column(cluster, days, tmp_path, partitions):
    def run(meters, name):
        rows = pd.concat(meters, names=["meter_id"]).reset_index().sort_values("time")
        rows.to_parquet(tmp_path / name, partition_cols=partitions, index=False)
        return disaggregate_fleet(tmp_path / name, tmp_path / "out", scheduler=cluster[0])

    meters = {"007": days["mains"], "../x": days["mains"] + 50}
    assert sorted(run(meters, "first.parquet").done) == sorted(meters)
    meters["007"] = meters["007"] + 1
    outcome = run(meters, "second.parquet")
    assert (outcome.done, outcome.unchanged, outcome.failed) == (["007"], ["../x"], {})
    assert_as_alone(tmp_path / "out", meters)


def test_a_damaged_data_set_is_one_clear_error(days, tmp_path):
    (tmp_path / "meters").mkdir()
    days.assign(meter="a").to_parquet(tmp_path / "meters" / "0.parquet")
    (tmp_path / "meters" / "1.parquet").write_text("cut short")
    with pytest.raises(ValueError, match=r"cannot be read.*1\.parquet"):
        disaggregate_fleet(tmp_path / "meters", tmp_path / "out")


def test_a_run_without_dask_writes_nothing(days, tmp_path, monkeypatch):
    days.assign(meter="a").to_parquet(tmp_path / "meters.parquet")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ModuleNotFoundError, match="needs Dask"):
        disaggregate_fleet(tmp_path / "meters.parquet", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_killed_worker_loses_and_doubles_nothing(cluster, days, tmp_path):
    address, workers = cluster
    meters = {f"m{n}": days["mains"] + n for n in range(16)}
    (tmp_path / "meters").mkdir()
    for name, mains in meters.items():
        mains.to_frame().to_parquet(tmp_path / "meters" / f"{name}.parquet")
    done_at_death = []

    def kill_midway():
        while len(parts := list(tmp_path.glob("out/estimates/*/part.parquet"))) < 3:
            time.sleep(0.01)
        workers[0].kill()
        done_at_death.append(len(parts))

    threading.Thread(target=kill_midway, daemon=True).start()
    outcome = disaggregate_fleet(tmp_path / "meters", tmp_path / "out", scheduler=address)
    assert done_at_death[0] < len(meters)
    assert sorted(outcome.done) == sorted(meters)
    assert_as_alone(tmp_path / "out", meters)
