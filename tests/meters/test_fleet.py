import json
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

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


@pytest.fixture
def assert_as_alone(within_the_meter):
    return partial(_assert_as_alone, within_the_meter)


def _assert_as_alone(within_the_meter, out, meters):
    estimates = pd.read_parquet(out / "estimates")
    daily = pd.read_parquet(out / "daily_kwh.parquet")
    assert set(estimates["meter"]) == set(daily["meter"]) == set(meters)
    for name, mains in meters.items():
        expected = disaggregate(mains)
        found = estimates[estimates["meter"] == name].drop(columns="meter").set_index("time")
        pd.testing.assert_frame_equal(found, expected.tz_convert("UTC"), check_freq=False)
        by_day = within_the_meter(expected)["kettle"].groupby(expected.index.date).sum()
        kwh = daily[daily["meter"] == name].set_index("day")["kettle"]
        assert kwh.to_dict() == pytest.approx(by_day.to_dict(), abs=1e-4)


def test_a_bad_meter_is_reported_and_a_rerun_does_what_changed(
    command, days, tmp_path, assert_as_alone
):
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
def test_a_data_set_with_a_meter_column(cluster, days, tmp_path, partitions, assert_as_alone):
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


def long_csv(path, meters, **options):
    rows = pd.concat(meters, names=["meter"]).reset_index().sort_values("time", kind="stable")
    rows.to_csv(path, index=False, **options)
    return path


def test_one_long_csv_whose_meters_are_numbers(command, cluster, days, tmp_path, assert_as_alone):
    mains = days["mains"][:3000].tz_convert("UTC")
    meters = {"007": mains, "7": mains + 50}
    file = long_csv(tmp_path / "long.csv", meters, sep=";", decimal=",")
    said = command("disaggregate", file, "--out", tmp_path / "out", "--scheduler", cluster[0])
    assert "2 meters done" in said
    assert_as_alone(tmp_path / "out", meters)
    assert "2 unchanged" in command("disaggregate", file, "--out", tmp_path / "out")


def test_a_folder_may_hold_any_kind_of_meter_file(cluster, days, tmp_path):
    mains, folder = days["mains"][:2000], tmp_path / "meters"
    folder.mkdir()
    mains.to_csv(folder / "zipped.zip", compression={"method": "zip", "archive_name": "a.csv"})
    mains.set_axis(mains.index.asi8 // 10**9).to_csv(folder / "raw.dat", sep=" ", header=False)
    outcome = disaggregate_fleet(folder, tmp_path / "out", scheduler=cluster[0])
    assert sorted(outcome.done) == ["raw", "zipped"]


def test_meters_of_every_period_share_one_data_set_and_mark_part_days(cluster, home, tmp_path):
    fine = home["mains"].resample("60s").mean().ffill()["2024-03-04 06:00":"2024-03-05"]
    meters = {"(coarse)": fine.resample("h").mean(), "fine": fine}
    file, out = long_csv(tmp_path / "long.csv", meters), tmp_path / "out"
    assert not disaggregate_fleet(file, out, scheduler=cluster[0]).failed
    assert pd.read_parquet(out / "estimates").query("meter == 'fine'")["kettle"].max() > 1000
    daily = pd.read_parquet(out / "daily_kwh.parquet")
    assert daily[["hours", "part_day"]].to_numpy().tolist() == [[18, True], [24, False]] * 2
    assert list(daily["mains"][:2]) == pytest.approx(list(daily["mains"][2:]))
    shares = daily.drop(columns=["meter", "day", "mains", "hours", "part_day", "stale"])
    assert list(shares)[-3:] == ["always on", "other large loads", "unexplained rest"]
    assert list(shares.sum(axis=1)) == pytest.approx(list(daily["mains"]))


@pytest.mark.parametrize(
    "mistake", [["--timezone", "Europe/Londn"], ["--model", "britsh"], ["--mains", "nothing"], []]
)
def test_a_failed_rerun_keeps_the_results_and_marks_them_stale(
    command, cluster, days, tmp_path, full_disk, mistake
):
    file, out = tmp_path / "meters" / "a.csv", tmp_path / "out"
    file.parent.mkdir()
    days[:2000].to_csv(file)
    run = partial(command, "disaggregate", file.parent, "--out", out, "--scheduler", cluster[0])
    run()
    before, daily = pd.read_parquet(out / "estimates"), pd.read_parquet(out / "daily_kwh.parquet")
    if mistake:
        with pytest.raises(SystemExit, match=mistake[1]):
            run(*mistake)
    else:  # A full disk, which only a worker in this process shares.
        days[:4000].to_csv(file)
        in_process = {"processes": False, "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
        with (
            distributed.LocalCluster(host="127.0.0.1", **in_process) as own,
            pytest.raises(SystemExit, match=r"a: .*could not be written"),
            full_disk(15_000),
        ):
            run("--scheduler", own.scheduler_address)
        days[:2000].to_csv(file)
    assert pd.read_parquet(out / "estimates").equals(before)
    assert pd.read_parquet(out / "daily_kwh.parquet").equals(daily.assign(stale=True))
    assert "earlier run" in (out / "estimates/meter=a/_stale.txt").read_text()
    assert "1 unchanged" in run()
    assert pd.read_parquet(out / "daily_kwh.parquet").equals(daily)


def test_a_full_temporary_folder_is_named(cluster, days, tmp_path, full_disk):
    file = long_csv(tmp_path / "long.csv", {"a": days["mains"][:2000]})
    with pytest.raises(OSError, match="Set TMPDIR"), full_disk():
        disaggregate_fleet(file, tmp_path / "out", scheduler=cluster[0])


def test_a_killed_run_leaves_no_copy_of_the_readings(cluster, days, tmp_path):
    file = long_csv(tmp_path / "long.csv", {"a": days["mains"], "b": days["mains"]})
    code = (
        "import os, sys, distributed, nilmtk_attention_bitcn as package\n"
        "distributed.Client.submit = lambda *_, **__: os.kill(os.getpid(), 9)\n"
        "package.disaggregate_fleet('long.csv', 'out', scheduler=sys.argv[1])"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code, cluster[0]], cwd=tmp_path, env=environment)
    assert done.returncode == -signal.SIGKILL
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [file]


def test_a_killed_worker_loses_and_doubles_nothing(cluster, days, tmp_path, assert_as_alone):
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
