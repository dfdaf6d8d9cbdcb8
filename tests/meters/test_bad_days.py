"""Full disks, damaged files and faults in the program lose nothing, and hide nothing."""

import os
import random
import re
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nilmtk_attention_bitcn
from nilmtk_attention_bitcn import disaggregate
from nilmtk_attention_bitcn.cli.main import with_flags
from nilmtk_attention_bitcn.engine import presets, saving
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx import cache

MODEL = "british-60s"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.h5", "page.html"])
def test_a_full_disk_keeps_the_old_output(command, file, tmp_path, full_disk, capsys, name):
    if name == "out.h5":
        pytest.importorskip("nilmtk")
    (out := tmp_path / name).write_text("old")
    option = "--report" if name == "page.html" else "--out"
    with pytest.raises(SystemExit) as stop, full_disk():
        command("disaggregate", file, option, out)
    assert stop.value.code == f"attention-bitcn: {out} could not be written: File too large."
    assert "Wrote" not in capsys.readouterr().out
    assert out.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [file, out]


def test_a_page_that_does_not_fit_keeps_the_old_table_too(command, days, tmp_path, full_disk):
    days[:100].to_csv(tmp_path / "in.csv")
    out, page = tmp_path / "out.csv", tmp_path / "page.html"
    out.write_text("old")
    with pytest.raises(SystemExit, match=f"^attention-bitcn: {page} could not"), full_disk():
        command("disaggregate", tmp_path / "in.csv", "--out", out, "--report", page)
    assert out.read_text() == "old"


def test_a_full_disk_keeps_the_old_model(tmp_path, full_disk):
    Model.load(MODEL).save(tmp_path)
    before, other = {p: p.read_bytes() for p in tmp_path.iterdir()}, Model.load("british-30s")
    with pytest.raises(OSError, match="could not be written"), full_disk():
        other.save(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "page.html"])
def test_a_replaced_output_keeps_its_permissions_and_its_link(command, file, tmp_path, name):
    (target := tmp_path / "private").touch(0o600)
    (link := tmp_path / name).symlink_to(target)
    command("disaggregate", file, "--report" if name == "page.html" else "--out", link)
    assert link.is_symlink()
    assert target.stat().st_size > 1000
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_model_saved_again_stays_private(tmp_path):
    Model.load(MODEL).save(tmp_path)
    for path in tmp_path.iterdir():
        path.chmod(0o600)
    Model.load("british-30s").save(tmp_path)
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600] * 2


def test_train_refuses_an_unwritable_folder_before_it_reads(command, file, tmp_path, full_disk):
    with pytest.raises(SystemExit, match="is a file"):
        command("train", "absent.csv", "--out", file / "model")
    with pytest.raises(SystemExit, match="Nothing can be written"), full_disk(0):
        command("train", "absent.csv", "--out", tmp_path / "model")


def test_no_damage_to_a_cache_file_changes_a_graph(tmp_path):
    file, graphs, rng = tmp_path / "cache.zip", [b"first" * 20, b"second" * 20], random.Random(0)
    cache.write_graphs(file, "digest", graphs)
    assert cache.read_graphs(file, "digest") == graphs
    assert cache.read_graphs(file, "another") == []
    whole = file.read_bytes()
    for place, byte in enumerate(whole):
        flipped = bytes([byte ^ 1 << rng.randrange(8)])
        for damaged in (whole[:place], whole[:place] + flipped + whole[place + 1 :]):
            file.write_bytes(damaged)
            # The second graph only saves time.
            assert cache.read_graphs(file, "digest") in ([], graphs[:1], graphs)


def test_a_damaged_cache_is_built_again(home, tmp_path):
    (model := Model.load(MODEL)).save(tmp_path)
    file = cache.cache_file(digest := saving.digest(tmp_path))
    cache.write_graphs(file, digest, model.graphs)
    whole = file.read_bytes()
    file.write_bytes(whole[:20_000] + b"\x7f" * 400 + whole[20_400:])
    mains = home["mains"][:2000]
    pd.testing.assert_frame_equal(disaggregate(mains, tmp_path), disaggregate(mains, MODEL))
    assert cache.read_graphs(file, digest)


def test_nothing_is_written_in_a_fresh_home(days, tmp_path):
    """ONNX Runtime would keep a device id there, in the command and in a fleet's workers."""
    pytest.importorskip("distributed")
    for name in ("home", "meters"):
        (tmp_path / name).mkdir()
    days[:2000].to_csv(tmp_path / "meters" / "a.csv")
    code = (
        "from nilmtk_attention_bitcn.cli.main import main\n"
        "main(['disaggregate', 'meters/a.csv']); main(['disaggregate', 'meters', '--out', 'out'])"
    )
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment = kept | {"HOME": str(tmp_path / "home")}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert list((tmp_path / "home").rglob("*")) == []


def test_a_fault_in_the_program_is_raised_and_a_users_is_with_debug(command, file, monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", "3")
    for arguments in (["--debug", "disaggregate"], ["disaggregate", "--debug"]):
        with pytest.raises(ValueError, match="no column 'nothing'"):
            command(*arguments, file, "--mains", "nothing")
    monkeypatch.setattr(presets, "model_folder", lambda _: int("a fault"))
    with pytest.raises(ValueError, match="a fault"):
        command("disaggregate", file)


def test_only_the_commands_speak_of_flags():
    package = Path(nilmtk_attention_bitcn.__file__).parent
    sources = [path for path in package.rglob("*.py") if path.parent.name != "cli"]
    flag = r"--(unit|mains|time|timezone|model|out|overwrite|appliance|generation|price|period)\b"
    assert [path.name for path in sources if re.search(flag, path.read_text())] == []
    message = "`unit={'a': 'W'}`, `meter_column=COLUMN` or `overwrite=True`"
    assert with_flags(message) == "--unit a=W, --meter-column COLUMN or --overwrite"
