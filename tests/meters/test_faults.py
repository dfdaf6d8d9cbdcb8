"""No file gives a wrong number: a fault is a gap that is counted, or an error that names it."""

import numpy as np
import pandas as pd
import pytest
from meters.layouts import counter, history, kwh, random_house, saved, unix, wh

from nilmtk_attention_bitcn import read_meter, train
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.plausibility import household_use
from nilmtk_attention_bitcn.meters.reader import choosing, read_house
from nilmtk_attention_bitcn.meters.sun import energy

WATTS = random_house(0, days=1, zone=None)
DAY = f"{WATTS.index[0]:%Y-%m-%d}"


@pytest.fixture
def read(tmp_path):
    return lambda files, **hints: read_house(saved(tmp_path, files), Hints(**hints), choosing([]))


def with_value(value, rows):
    watts = WATTS.copy()
    watts.iloc[rows] = value
    return watts


@pytest.mark.parametrize(
    ("value", "rows", "subject", "fact"),
    [
        (65_535, range(50, 1400, 100), "spikes", "14 impossibly high"),
        (32_767, [70, 71], "spikes", "2 impossibly high"),
        (-99_999, [70], "spikes", "1 impossibly high"),
        (2900, range(300, 600), "stuck", f"5.0 hours from {DAY} 05:00"),
        (0, range(300, 390), "zeros", f"90 minutes from {DAY} 05:00"),
    ],
)
def test_a_fault_is_missing_and_counted_at_every_door(read, value, rows, subject, fact):
    faulty, expected = with_value(value, rows), House.of(with_value(np.nan, rows)).table()
    for house in (read(faulty.to_csv()), House.of(faulty)):
        used = household_use(household_use(house))
        np.testing.assert_allclose(used.table(), expected, rtol=1e-6)
        assert used.facts[subject].count(fact) == 1


def test_a_large_load_an_idle_phase_and_coarse_digits_are_no_faults(read):
    heater = with_value(27_000 + WATTS[300:310], range(300, 310))
    phases = pd.DataFrame({"mains a": WATTS, "mains b": with_value(5, range(100, 900))})
    whole = (wh(random_house(1, "h", 9) / 4).cumsum() // 1000).rename("total (kWh)")
    for table, total in [(heater, kwh(heater)), (phases, kwh(phases.sum(axis=1)))]:
        assert energy(read(table.to_csv())) == pytest.approx(total)
    hourly = read(whole.to_csv())
    assert (hourly.period, hourly.table()["mains"].count()) == (3600, len(whole) - 1)
    assert "whole kWh" in hourly.facts["unit"]


def test_a_constant_energy_is_a_steady_load_unless_it_is_beside_a_counter(read):
    assert energy(read((WATTS * 0 + 5).to_csv(header=["Wh"]))) == pytest.approx(7.2)
    tariffs = counter(WATTS).replace("\n", ",0.1\n").replace("(kWh),0.1", "T1 kWh,import T2 kWh")
    assert energy(read(tariffs)) == pytest.approx(kwh(WATTS))


def mixed(column, labels, apart="0s"):
    meters = [(WATTS / 20**n).shift(n, apart).rename("power") for n in range(len(labels))]
    rows = pd.concat(meters, keys=labels, names=[column]).reset_index(column)
    return rows.sort_index(kind="stable")


@pytest.mark.parametrize(
    ("column", "labels", "apart"),
    [("device", [1, 2], "0s"), ("topic", ["m", "f"], "1s"), ("where", ["m", "f"], "20s")],
)
def test_meters_that_take_turns_in_one_column_are_kept_apart(read, column, labels, apart):
    house = read(mixed(column, labels, apart).to_csv(), mains=str(labels[0]))
    assert energy(house) == pytest.approx(kwh(WATTS))
    assert house.facts["not used"] == str(labels[1])


def test_readings_quicker_than_their_clock_are_averaged(read):
    quick = random_house(2, "10s", 0.1)
    assert energy(read(quick.to_csv(date_format="%F %R"))) == pytest.approx(kwh(quick))


def test_rows_with_no_time_are_counted(read):
    assert read(f"{WATTS.to_csv()},500\nTotal,9\n").facts["left out"].endswith(": 2")


def test_rows_with_no_label_are_counted_and_remarks_are_no_labels(read):
    assert read(f"{history(power=WATTS)},5,{DAY}T12:00:30Z\n").facts["left out"].endswith(": 1")
    events = pd.Series(["start", "stop"] * 5, WATTS.index[::144], name="event")
    assert energy(read(WATTS.to_frame().join(events).to_csv())) == pytest.approx(kwh(WATTS))


def test_files_in_two_units_are_joined_when_both_are_named(read):
    files = {
        "a.csv": WATTS[:700].to_csv(header=["mains (W)"]),
        "b.csv": (WATTS[700:] / 1000).to_csv(header=["mains (kW)"]),
    }
    with pytest.raises(InputError, match="Cannot tell"):
        read(files)
    assert energy(read(files, mains=["mains (W)", "mains (kW)"])) == pytest.approx(kwh(WATTS))


PAIR = pd.DataFrame({"mains": WATTS, "fridge": WATTS % 90})
LONG = random_house(0, "10s", 3, None)
WRONG = {
    "several meters": mixed("x", [1, 2]).drop(columns="x").to_csv(),
    "jumps to and fro": mixed("x", [1, 2], "1s").to_csv(),
    "different readings": WATTS.to_csv() + random_house(0, zone=None)[:1440].to_csv(),
    "Line 702: The header changes": PAIR[:700].to_csv() + PAIR[700:].iloc[:, ::-1].to_csv(),
    r"Line 12: .*mains \(kW\)": WATTS[:10].to_csv()
    + (WATTS[10:] / 1e3).to_csv(header=["mains (kW)"]),
    "Line 702: The separator": WATTS[:700].to_csv() + WATTS[700:].to_csv(sep=";", header=False),
    "Line 25002: The separator": LONG[:25_000].to_csv()
    + LONG[25_000:].to_csv(sep=";", header=False),
    f"thousandfold at {DAY} 10:00": with_value(WATTS[600:] / 1000, range(600, 1440)).to_csv(
        header=["W"]
    ),
    "Line 12: The separator": history(w=WATTS[:10])
    + history(w=WATTS[10:]).replace(",", ";").partition("\n")[2],
    "Line 902: The separator": unix(WATTS[:900]).to_csv()
    + unix(WATTS[900:]).to_csv(sep=" ", header=False),
    "no AM or PM": WATTS.to_csv(date_format="%F %I:%M"),
    "would count twice": PAIR.assign(c=PAIR.sum(axis=1))
    .set_axis(["mains 1", "mains 2", "mains 3"], axis=1)
    .to_csv(),
    "2024-10-31 23:00:00 comes twice": WATTS.set_axis(
        pd.date_range("2024-10-31 12:00", periods=1440, freq="min", tz="Africa/Cairo")
    )
    .tz_localize(None)
    .to_csv(),
}


@pytest.mark.parametrize("message", WRONG)
def test_what_cannot_be_followed_is_refused(read, message):
    with pytest.raises(InputError, match=message):
        read(WRONG[message])


def test_a_submeter_above_its_mains_is_an_error_at_every_door(tmp_path):
    table = PAIR.assign(fridge=WATTS * 2)
    with pytest.raises(InputError, match=r"'fridge' averages 2.0 times"):
        read_meter(saved(tmp_path, table.to_csv()), appliances=["fridge"])
    with pytest.raises(InputError, match=r"'fridge' averages 2.0 times"):
        train(table, tmp_path / "model")


@pytest.mark.parametrize("written", ["watts", "energy", "counter", "history"])
@pytest.mark.parametrize("periods", [(60, 900), (3600, 60), (3600, 300, 60)])
def test_each_part_keeps_its_own_period(read, written, periods):
    whole = random_house(3, days=len(periods) / 2)
    parts = [whole[720 * n : 720 * (n + 1)].resample(f"{p}s").mean() for n, p in enumerate(periods)]
    used = pd.concat(map(wh, parts))
    so_far = used.reindex([*used.index, whole.index[-1].ceil("h")]).shift(fill_value=0).cumsum()
    text = {
        "watts": pd.concat(parts).to_csv(),
        "energy": used.to_csv(header=["Wh"]),
        "counter": so_far.to_csv(header=["Wh"]),
        "history": history(house_power=pd.concat(parts)),
    }
    house = read(text[written])
    assert [(p.period, p.start) for p in house.parts()] == [
        (p, each.index[0]) for p, each in zip(periods, parts, strict=True)
    ]
    for part, watts in zip(house.parts(), parts, strict=True):
        np.testing.assert_allclose(part.table()["mains"], watts, rtol=1e-5)
    assert kwh(house.table()["mains"]) == pytest.approx(kwh(whole))
    with pytest.raises(InputError, match="too coarse"):
        house.stretches(60)


def test_a_brief_coarse_part_is_a_gap_at_the_period_of_the_rest():
    watts = random_house(4, days=5)
    house = House.of(watts.drop(watts.index[600:660].difference(watts.index[::3])))
    assert [part.period for part in house.parts()] == [60, 180, 60]
    assert house.table()["mains"].isna().sum() == 60


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Australia/Adelaide", "Asia/Kathmandu"])
def test_hours_stay_whole_in_a_zone_that_is_off_the_hour(read, zone):
    watts = random_house(5, "h", zone=zone)
    house = read(wh(watts).tz_localize(None).to_csv(header=["Wh"]), timezone=zone)
    pd.testing.assert_series_equal(
        house.table()["mains"], watts, check_dtype=False, check_freq=False
    )
    used = household_use(house).table()["mains"]
    assert used.index.equals(watts.index.tz_localize(None))
    np.testing.assert_allclose(used, watts, rtol=1e-6)
