"""What a householder is told, at every period."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn import disaggregate
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.model import model_for
from nilmtk_attention_bitcn.engine.verdicts import Verdict
from nilmtk_attention_bitcn.household import parts
from nilmtk_attention_bitcn.household.breakdown import Breakdown
from nilmtk_attention_bitcn.household.disaggregation import break_down
from nilmtk_attention_bitcn.household.prices import price_bands
from nilmtk_attention_bitcn.household.shares import shares_of
from nilmtk_attention_bitcn.household.summary import summary

MODEL = "british-60s"


@pytest.fixture(scope="module")
def unbroken(home):
    return home["mains"].resample("60s").mean().ffill()[:"2024-03-07"]


def test_the_shares_add_up_to_the_mains_and_none_is_negative():
    rng = np.random.default_rng(0)
    mains = rng.lognormal(6, 1.5, 5000).astype("float32") - 10
    appliances = rng.lognormal(4, 2, (5000, 3)).astype("float32")
    shares = shares_of(mains, appliances, np.arange(5000) // 700)
    assert shares.min() >= 0
    np.testing.assert_allclose(shares.sum(axis=1), mains.clip(0), rtol=1e-5, atol=1e-3)
    fits = appliances.sum(axis=1) <= mains
    assert np.array_equal(shares[fits, :3], appliances[fits])


@pytest.mark.parametrize("minutes", [1, 5, 15, 30, 60])
def test_a_known_house_is_split_at_every_period(minutes):
    """120 W always, lights in the evening and a car at night. It starts in a busy hour."""
    times = pd.date_range("2024-05-01 21:00", "2024-05-05", freq=f"{minutes}min", inclusive="left")
    lights, car = 200.0 * (times.hour >= 18), 7000.0 * np.isin(times.hour, [2, 3])
    result = Breakdown([parts.Part.of(House.of(pd.Series(120 + lights + car, times)), None)], {})
    daily = result.daily_kwh()
    assert list(daily) == ["mains", "always on", "other large loads", "unexplained rest"]
    np.testing.assert_allclose(daily, [[0.96, 0.36, 0, 0.6]] + 3 * [[18.08, 2.88, 14, 1.2]])
    assert list(result.days()["part_day"]) == [True, False, False, False]
    assert list(result.runs()["energy_kwh"]) == pytest.approx([14] * 3)
    assert re.search(r"mean W +2,453 +2,453 +120 +120 +120 +120 +320 +320", summary(result))


def test_the_days_that_the_clocks_change_are_whole():
    times = pd.date_range("2024-03-30", "2024-10-29", freq="h", tz="Europe/Paris", inclusive="left")
    days = break_down(House.of(pd.Series(200.0 + times.hour % 3, times)), None).days()
    assert not days["part_day"].any()
    assert list(days["hours"][["2024-03-31", "2024-10-27"]]) == [23, 25]


def test_hourly_readings_get_an_answer_unless_a_model_was_asked_for(command, unbroken, tmp_path):
    unbroken.resample("h").mean().to_csv(file := tmp_path / "hours.csv")
    said = command("disaggregate", file, "--report", tmp_path / "p.html")
    assert re.search(rf"mains +{unbroken.sum() / 60_000:.2f} kWh +100%", said)
    assert re.search(r"always on .* W day and night", said)
    with pytest.raises(SystemExit, match="too coarse: one every 60 minutes"):
        command("disaggregate", file, "--model", MODEL)


@pytest.mark.parametrize("model", [None, MODEL])
def test_each_part_gets_the_model_that_suits_it(unbroken, model):
    hours, minutes = unbroken[:"2024-03-05"].resample("h").mean(), unbroken["2024-03-06":]
    result = break_down(House.of(pd.concat([hours, minutes])), model)
    alone = disaggregate(minutes, model)
    pd.testing.assert_frame_equal(result.table.loc["2024-03-06":, list(alone)], alone)
    assert result.table.loc[:"2024-03-05", "kettle"].isna().all()
    by_day = unbroken.resample("D").sum() / 60_000
    assert list(result.daily_kwh()["mains"]) == pytest.approx(list(by_day), rel=1e-5)
    assert result.facts["gaps"] == "none between those times"
    assert re.search("kettle .* sought in only part of the time", summary(result))


def test_daily_readings_among_finer_ones_count_but_are_not_split(unbroken):
    days = pd.Series(300.0 + np.arange(9) % 2, pd.date_range("2024-02-24", periods=9, tz="UTC"))
    daily = break_down(House.of(pd.concat([days, unbroken])), None).daily_kwh()
    assert list(daily["unexplained rest"][:9]) == pytest.approx(list(days * 0.024))
    assert (daily["always on"][9:] > 1).all()


def test_each_figure_says_how_sure_it_is(unbroken, monkeypatch):
    errors = {"houses": 9, "mae": 7.3, "always_off_mae": 13.0, "f1": 0.8, "energy_error": 0.23}
    card = {"ranges": {"kettle": [0.5, 1.5]}, "errors": {"kettle": errors, "fridge": errors}}
    model, usual = replace(model_for(MODEL, None), card=card), parts.verdicts
    part = parts.Part.of(House.of(unbroken), model)
    kettle = part.table["kettle"].sum() / 60_000
    said = " ".join(summary(Breakdown([part], {"model": MODEL})).split())
    low, high = part.verdicts["kettle"].range_kwh
    assert low < kettle < high
    assert re.search(rf"kettle \S+ kWh \d+% likely {low:.2f} to {high:.2f} kWh", said)
    assert re.search(r"fridge \S+ kWh \d+% an estimate, typically 23% off", said)
    assert "Kettle: in 9 houses that the model had not seen, the total was typically 23%" in said

    monkeypatch.setattr(parts, "verdicts", lambda *all: usual(*all) | {"kettle": Verdict(False)})
    without = Breakdown([replace(part)], {"model": MODEL})
    assert re.search(r"kettle +- +- +not found", summary(without))
    assert "kettle" not in set(without.runs()["appliance"])
    assert without.daily_kwh()["mains"].sum() == pytest.approx(unbroken.sum() / 60_000, rel=1e-5)


def test_the_summary_tells_of_an_adapted_model(unbroken):
    model = model_for(MODEL, None)
    part = parts.Part.of(House.of(unbroken), model)
    assert "adapted" not in summary(Breakdown([part], {"model": MODEL}))
    adapted = replace(model, spec=replace(model.spec))
    vars(adapted.spec)["adapted"] = True
    assert "was adapted" in summary(Breakdown([replace(part, model=adapted)], {"model": MODEL}))


def test_a_model_of_quarter_hours_gives_energy_but_no_runs(unbroken):
    fine = model_for(MODEL, None)
    model = replace(fine, spec=replace(fine.spec, period=900))
    result = Breakdown([parts.Part.of(House.of(unbroken), model)], {"model": "coarse"})
    assert result.daily_kwh()[model.columns].sum().sum() > 0
    assert set(result.runs()["appliance"]) <= {"other large loads"}
    assert "daily energy, but not its runs" in " ".join(summary(result).split())


def test_a_solar_house_is_told_of_its_nights(command, days, tmp_path):
    days.mul(~days.index.hour.isin(range(10, 15)), axis=0).to_csv(tmp_path / "import.csv")
    said = command("disaggregate", tmp_path / "import.csv", "--out", tmp_path / "out.parquet")
    assert "the hours that the sun touches are left out" in said
    table = pd.read_parquet(tmp_path / "out.parquet").set_index("time")
    assert table.between_time("09:00", "16:00").isna().all(axis=None)
    assert table.between_time("20:00", "06:00")["mains"].notna().mean() > 0.9


def test_prices_are_checked():
    assert price_bands({"7:30": 0.3, "00:30": 0}) == [(1, 0), (15, 0.3)]
    for price in (-1, np.nan, {"07:10": 1}, {"24:00": 1}, {"7:00": 1, "07:00": 2}):
        with pytest.raises(ValueError, match="price"):
            price_bands(price)
