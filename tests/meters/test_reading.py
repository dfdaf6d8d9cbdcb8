"""One small day of readings, saved in many ways."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nilmtk_attention_bitcn import read_meter
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.meters.names import find_mains, unit_in
from nilmtk_attention_bitcn.meters.plausibility import household_use

EXPORTS = Path(__file__).parents[3] / "shared" / "meter-exports"
ROWS = 300


def house(start="2024-03-20 22:00", rows=ROWS, zone=None, freq="min"):
    times = pd.date_range(start, periods=rows, freq=freq, tz=zone, name="time", unit="ns")
    watts = np.random.default_rng(0).integers(100, 3000, rows) + 0.5
    return pd.DataFrame({"mains": watts, "fridge": watts % 90}, times)


@pytest.fixture
def read(tmp_path):
    def read(text, **hints):
        path = tmp_path / "it's a [file].csv"
        path.write_bytes(text.encode(hints.get("encoding", "utf-8")))
        return read_meter(path, **hints)

    return read


def assert_same(found, expected):
    assert found.index.equals(expected.index)
    np.testing.assert_allclose(found[list(expected)], expected, rtol=1e-4)


def spelt(form):
    return lambda table: table.to_csv(date_format=form)


SAVINGS = {
    "plain": lambda t: t.to_csv(),
    "semicolons": lambda t: t.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"),
    "tabs": lambda t: t.to_csv(sep="\t", lineterminator="\r\n"),
    "quoted commas": lambda t: t.to_csv(decimal=","),
    "thousands": lambda t: t.map("{:,.1f}".format).to_csv(),
    "title": lambda t: "\ufeffMy meter\nFrom,2024-03-20 22:00\n\n" + t.to_csv(),
    "padded title": lambda t: "My meter,,\n,,\n" + t.to_csv() + ",,\nTotal,5,5\n",
    "empty rows": lambda t: t.to_csv().replace("\n", "\n\n"),
    "joined exports": lambda t: t[:200].to_csv() + t[150:].to_csv(),
    "shuffled": lambda t: t.sample(frac=1, random_state=0).to_csv(),
    "row numbers": lambda t: t.reset_index().to_csv(),
    "units row": lambda t: (t / 1000).to_csv().replace("\n", "\n,kW,kW\n", 1),
    "dashes for units": lambda t: t.to_csv().replace("\n", "\nISO,-,-\n", 1),
    "spaced units": lambda t: (t / 1000).add_suffix(" K W").to_csv(),
    "spreadsheet errors": lambda t: t.to_csv() + "2024-03-22 00:00:00,#DIV/0!,#N/A\n",
    "kilowatts": lambda t: (t / 1000).add_suffix(" [KW]").to_csv(),
    "month first": spelt("%m/%d/%Y %I:%M:%S %p"),
    "named month": spelt("%d %b %Y %H:%M"),
    "american words": spelt("%B %d, %Y %I:%M%p"),
    "slashes": spelt("%Y/%m/%d %H:%M"),
    "compact": spelt("%Y%m%d%H%M%S"),
    "date and time": lambda t: "date," + t.to_csv(date_format="%d/%m/%Y|%H:%M").replace("|", ","),
    "day numbers": lambda t: t.set_axis(t.index.asi8 / 864e11 + 25569).to_csv(index_label="date"),
    "long": lambda t: t.melt(var_name="sensor", ignore_index=False).to_csv(),
    "long, oddly named": lambda t: t.melt(var_name="what", ignore_index=False).to_csv(),
    "a tariff column": lambda t: t.assign(tariff=np.where(t.index.hour, "a", "b")).to_csv(),
    "energy": lambda t: (t / 60).add_suffix(" (Wh)").to_csv(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving_gives_the_same_table(read, saving):
    assert_same(read(SAVINGS[saving](house())), house())


@pytest.mark.parametrize("scale", [10**9, 10**6, 1])
def test_unix_time_in_any_unit(read, scale):
    table = house(zone="UTC")
    assert_same(read(table.set_axis(table.index.asi8 // scale).to_csv(index_label="ts")), table)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_parquet_keeps_its_zone(tmp_path, zone):
    house(zone=zone).to_parquet(tmp_path / "house.PARQUET")
    found = read_meter(tmp_path / "house.PARQUET")
    assert_same(found, house(zone=zone))
    assert str(found.index.tz) == str(zone)


@pytest.mark.parametrize("start", ["2024-03-30 22:00", "2024-10-26 22:00"])
@pytest.mark.parametrize("order", ["rising", "falling", "by the clock"])
def test_both_clock_changes(read, start, order):
    table = house(start, 400, "Europe/London")
    local = table.tz_localize(None)
    rows = {
        "rising": local,
        "falling": local[::-1],
        "by the clock": local.sort_index(kind="stable"),
    }
    assert_same(read(rows[order].to_csv(), timezone="europe/london"), table)
    assert_same(read(rows[order].to_csv(index_label="Time (Europe/London)")), table)
    assert_same(read(table.to_csv()).tz_convert("Europe/London"), table)


def test_a_repeated_hour_in_no_order_is_a_gap(read):
    table = house("2024-10-26 22:00", 400, "Europe/London")
    shuffled = table.tz_localize(None).sample(frac=1, random_state=0)
    assert read(shuffled.to_csv(), timezone="Europe/London")["mains"].isna().sum() == 120


def test_the_date_order_is_the_only_one_that_keeps_the_days_together(read):
    table = house("2024-03-04 22:00")
    for form in ("%m/%d/%Y %H:%M", "%d/%m/%Y %H:%M", "%d-%m-%y %H:%M"):
        hints = {"date_order": "dmy"} if "%y" in form else {}
        assert_same(read(table.to_csv(date_format=form), **hints), table)


def test_a_counter_that_resets_or_glitches_loses_only_those_intervals(read):
    table = house()[["mains"]]
    counter = 9000 + table["mains"].cumsum().shift(fill_value=0) / 60_000
    counter.iloc[200:] -= counter.iloc[200]
    counter.iloc[100] = 0
    found = read(counter.to_frame("Total (kWh)").to_csv())
    wrong = np.flatnonzero(~np.isclose(found["mains"], table["mains"][:-1], rtol=1e-4))
    assert wrong.tolist() == [99, 100, 199]
    assert found["mains"].max() < 3001


def test_a_counter_in_whole_watt_hours_is_averaged_until_its_steps_are_small(read):
    counter = (house(freq="10s")["mains"].cumsum() / 360).round()
    assert read(counter.to_frame("import_wh").to_csv()).index.diff()[1].seconds == 60


def test_a_log_of_changes_holds_each_value_until_unavailable(read):
    table = house(zone="UTC").astype(object)
    table.loc[table.index[100], :] = "unavailable"
    rows = [
        ("sensor.house_power", w, t) for t, w in table["mains"].drop(table.index[101:130]).items()
    ]
    plug = {0: 0, 100: "unavailable", 130: 0, 140: 2000, 150: 0}
    rows += [("sensor.dishwasher_plug", watts, table.index[row]) for row, watts in plug.items()]
    text = pd.DataFrame(rows, columns=["entity_id", "state", "last_changed"]).to_csv(index=False)
    found = read(text, appliances=["dish washer"])
    assert found.isna().sum().to_dict() == {"mains": 30, "dish washer": 30}
    assert found["dish washer"].sum() == 20_000


def test_a_gap_is_empty_and_a_stray_date_costs_one_row(read):
    table = house().drop(house().index[100:130])
    found = read(table.to_csv() + "2090-01-01 00:00:00,500,0\n")
    assert (len(found), found["mains"].isna().sum()) == (ROWS + 2, 31)


def test_named_columns_are_summed_renamed_and_cut(read):
    text = house().set_axis(["left", "right"], axis="columns").assign(plug=5).to_csv()
    hints = {"start": "2024-03-21", "end": "2024-03-21 01:00", "encoding": "utf-16"}
    found = read(text, mains=["LEFT", "right"], appliances={"lamp": "plug"}, **hints)
    assert_same(found, house().sum(axis="columns").to_frame("mains").assign(lamp=5)[120:180])


def test_one_unit_leaves_alone_a_column_that_names_another(read):
    table = (house() / [1000, 1]).set_axis(["mains", "fridge (W)"], axis="columns")
    assert_same(read(table.to_csv(), unit="kW"), house())
    mislabelled = (house() / 1000).add_suffix(" (W)")
    assert_same(read(mislabelled.to_csv(), unit="kW"), house())


@pytest.mark.parametrize(
    ("columns", "mains"),
    [
        ("Shed-Mains_A (kWatts),Shed-Mains_B (kWatts),Shed-Main Bedroom (kWatts)", [0, 1]),
        ("Voltage,Active Power,Reactive Power,Current (A)", [1]),
        ("active_power_w,active_power_l1_w,active_power_l2_w,total_power_import_kwh", [0]),
        ("Import T1 kWh,Import T2 kWh,Export T1 kWh", [0, 1]),
        ("sensor.dryer_power,sensor.house_power,sensor.home_office_power", [1]),
        ("house 1,house 2", None),
        ("house1 mains,house2 mains", None),
        ("house 2 mains 1,house 2 mains 2", [0, 1]),
        ("em 3 phase 1 power,em 3 phase 2 power,em 3 phase 3 power", [0, 1, 2]),
        ("house,total", None),
        ("Main Bedroom,Kitchen", None),
    ],
)
def test_the_mains_is_found_by_name_or_not_at_all(columns, mains):
    units = {name: unit_in(name) for name in columns.split(",")}
    if mains:
        assert find_mains(units) == [list(units)[each] for each in mains]
    else:
        with pytest.raises(ValueError, match="mains=COLUMN"):
            find_mains(units)


AUTUMN = house("2024-10-26 22:00", 400, "Europe/London").tz_localize(None)
DOUBTS = {
    "`date_order='dmy'` or `date_order='mdy'`": house("2024-03-04").to_csv(
        date_format="%d/%m/%Y %R"
    ),
    "`decimal='comma'`": (house() / 1000 + 1)
    .map("{:.3f}".format)
    .to_csv(sep=";")
    .replace(".", ","),
    "not like a house's watts": (house() / 1000).to_csv(),
    "counter": house().cumsum().to_csv(),
    "solar export": (house() - 900).to_csv(),
    "`unit='kWh'`": house()[["mains"]].set_axis(["energy"], axis="columns").to_csv(),
    "comes twice": AUTUMN.to_csv(),
    "clocks went forward": house("2024-03-31").to_csv(index_label="time (Europe/London)"),
    "'12x', which is not a number": house().to_csv() + "2024-03-22 00:00:00,12x,0\n",
    "'5 kW', which is not": house().assign(mains="5 kW").to_csv(),
    "'inf', which is not a number": house().to_csv() + "2024-03-22 00:00:00,inf,0\n",
    "'2024-13-45 00:00' cannot be read": house().to_csv() + "2024-13-45 00:00,500,0\n",
    "'2024-03-22 00:00:00Z' cannot be": house().to_csv() + "2024-03-22 00:00:00Z,500,0\n",
    "more cells than the header": house().to_csv().replace(".", ","),
    "No row has a date": "time,mains\n",
}


@pytest.mark.parametrize("message", DOUBTS)
def test_a_doubt_is_an_error_that_names_it(read, message):
    with pytest.raises(ValueError, match=message):
        household_use(House.from_table(read(DOUBTS[message])))


@pytest.mark.skipif(not EXPORTS.is_dir(), reason="needs the sample exports")
@pytest.mark.parametrize(
    ("name", "column", "kwh", "gaps"),
    [
        ("emporia-1min", "mains", "391.2", 0),
        ("home-assistant-history", "mains", "9.30", 1),
        ("home-assistant-history", "sensor.dishwasher_plug_power", "1.44", 1),
        ("homewizard-counter-15min", "mains", "135.6", 0),
        ("refit-house2-first-day", "mains", "4.4", 2),
    ],
)
def test_real_exports(name, column, kwh, gaps):
    watts = read_meter(EXPORTS / f"{name}.csv")[column]
    found = watts.sum() * (watts.index[1] - watts.index[0]).seconds / 3.6e6
    assert f"{found:.{len(kwh.partition('.')[2])}f}" == kwh
    assert (watts.isna() & watts.shift().notna()).sum() == gaps
