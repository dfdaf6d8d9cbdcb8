"""Learning a house from its mains alone."""

import numpy as np
import pandas as pd
import pytest
from helpers import share_of_always_off

from nilmtk_attention_bitcn import adapt, disaggregate
from nilmtk_attention_bitcn.engine.model import Model


@pytest.fixture(scope="module")
def with_kiln(home):
    minutes = (home.index - home.index[0]).total_seconds() // 60
    kiln = np.where((minutes % 1300 > 150) & (minutes % 1300 <= 190), 3700, 0)
    return home.assign(kiln=kiln, mains=home["mains"] + kiln - home["dish washer"])


def notes(table, count=3):
    starts = table.index[table["kiln"].diff() > 0][:count]
    return pd.DataFrame({"start": starts, "end": starts + pd.Timedelta("40min"), "name": "kiln"})


def test_the_command_learns_a_noted_appliance_and_keeps_the_others(command, with_kiln, tmp_path):
    with_kiln["mains"].to_csv(tmp_path / "mains.csv")
    notes(with_kiln).rename(columns=str.title).to_csv(tmp_path / "runs.csv", sep=";", index=False)
    options = [
        "--absent",
        "dish washer",
        "--runs",
        tmp_path / "runs.csv",
        "--set",
        "steps_per_epoch=80",
    ]
    command("adapt", tmp_path / "mains.csv", "--out", tmp_path / "model", *options)
    before, after = (
        disaggregate(with_kiln, model).loc[with_kiln.index][6000:]
        for model in (None, tmp_path / "model")
    )
    truth = with_kiln[6000:]
    assert share_of_always_off(truth["kiln"], after["kiln"]) < 0.3
    assert not after["dish washer"].any()
    for name in ("fridge", "kettle"):
        errors = [share_of_always_off(truth[name], each[name]) for each in (before, after)]
        assert errors[1] < errors[0] + 0.1
    assert "adapted" in command(
        "disaggregate", tmp_path / "mains.csv", "--model", tmp_path / "model"
    )
    assert Model.load(tmp_path / "model").spec.recipe == Model.load("general-60s").spec.recipe


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda t: {"mains": t[:2000]}, "needs 3 days of readings, and these are 1.4"),
        (lambda t: {"absent": ["dishwasher"]}, "Did you mean 'dish washer'"),
        (
            lambda t: {"runs": notes(t).assign(name="Kettle"), "absent": ["kettle"]},
            "cannot be absent",
        ),
        (lambda t: {"runs": notes(t).assign(end=t.index[0])}, "an end that is after it"),
        (lambda t: {"runs": notes(t).assign(start="3/4/24 10:00")}, "times like 2026-03-09"),
        (lambda t: {"runs": notes(t), "mains": t[2000:]}, "no readings for the run of 'kiln'"),
        (lambda t: {"runs": notes(t), "mains": t["mains"] - t["kiln"]}, "does not rise"),
    ],
)
def test_what_cannot_teach_is_refused_and_writes_nothing(with_kiln, tmp_path, arguments, message):
    with pytest.raises(ValueError, match=message):
        adapt(**{"mains": with_kiln, "out": tmp_path / "model"} | arguments(with_kiln))
    assert not list(tmp_path.iterdir())
