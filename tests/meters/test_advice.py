"""Each refusal that suggests an option leads, when followed, to the right reading."""

import ast
import re

import pandas as pd
import pytest
from meters.layouts import kwh, random_house, saved, wh

from nilmtk_attention_bitcn import read_meter
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.plausibility import check_house, household_use

WATTS = random_house(0, "5min", days=1, zone=None).round()
KW = WATTS / 1000
SUN = (WATTS * 0 + 3000).where(WATTS.index.hour.isin(range(9, 15)), 0) + WATTS % 7
MIDDAY = slice(120, 170)


def at(start, zone=None):
    return WATTS.set_axis(pd.date_range(start, periods=len(WATTS), freq="5min", tz=zone))


def table(**columns):
    return pd.DataFrame(columns).to_csv()


def counting(watts):
    return 5000 + wh(watts).cumsum().reindex(watts.index).shift(fill_value=0) / 1000


AUTUMN = at("2024-10-26 12:00", "Europe/London")
TWO_UNITS = pd.concat([WATTS[:144], KW[144:]]).to_csv()

# A file, the option to follow, what to put for a word in capitals, and the right mains.
ADVICE = {
    "kW with no unit": (KW.to_csv(), "unit", {}, WATTS),
    "kW called W": (KW.to_csv(header=["W"]), "unit", {}, WATTS),
    "W called kW": (WATTS.to_csv(header=["kW"]), "unit", {}, WATTS),
    "a counter with no unit": (counting(WATTS).to_csv(), "unit", {}, WATTS[:-1]),
    "a counter called W": (counting(WATTS).to_csv(header=["W"]), "unit", {}, WATTS[:-1]),
    "energy with no unit": ((wh(KW)).to_csv(header=["energy"]), "unit", {}, WATTS),
    "named like current": (
        WATTS.to_csv(header=["current"]),
        "mains unit",
        {"COLUMN": "current"},
        WATTS,
    ),
    "which column": (table(left=WATTS, right=WATTS % 90), "mains", {"COLUMN": "left"}, WATTS),
    "a total among phases": (
        table(mains_1=WATTS - WATTS % 90, mains_2=WATTS % 90, mains_3=WATTS),
        "mains",
        {},
        WATTS,
    ),
    "which time": (
        table(mains=WATTS, logged=WATTS.index.asi8 // 10**9).replace("2024-05-", "n"),
        "time",
        {"COLUMN": "logged"},
        WATTS,
    ),
    "date order": (at("2024-03-04").to_csv(date_format="%d/%m/%Y %R"), "date_order", {}, WATTS),
    "decimal": (
        WATTS.map("{:,.0f}".format).str.replace(",", ".").to_csv(sep=";"),
        "decimal:2",
        {},
        WATTS,
    ),
    "latin-1": (WATTS.to_csv(header=["Zähler"]).encode("latin-1"), "encoding", {}, WATTS),
    "utf-16": (WATTS.to_csv().encode("utf-16"), "encoding:2", {}, WATTS),
    "a repeated hour": (AUTUMN.tz_localize(None).to_csv(), "timezone", {}, WATTS),
    "BST and GMT": (AUTUMN.to_csv(date_format="%F %T %Z"), "timezone", {}, WATTS),
    "an hour that never was": (
        at("2024-03-31").to_csv(index_label="time (Europe/London)"),
        "timezone",
        {},
        WATTS,
    ),
    "files with and without a zone": (
        {"a.csv": AUTUMN[:99].to_csv(), "b.csv": AUTUMN[99:].tz_localize(None).to_csv()},
        "timezone",
        {},
        WATTS,
    ),
    "the part in W": (TWO_UNITS, "end", {}, WATTS[:144]),
    "the part in kW": (TWO_UNITS, "start unit", {}, WATTS[144:]),
    "net of solar": (table(mains=WATTS - SUN / 40, solar=SUN / 40), "generation", {}, WATTS),
    "not net of solar": (table(mains=WATTS, solar=SUN), "mains", {}, WATTS),
    "no night": (
        table(mains=(WATTS - SUN)[MIDDAY], roof=SUN[MIDDAY]),
        "generation",
        {"COLUMN": "roof"},
        WATTS[MIDDAY],
    ),
    "a battery": (
        table(imported=WATTS, exported=WATTS / 2),
        "mains",
        {"COLUMN": "imported"},
        WATTS,
    ),
    "generation in kW": (
        table(mains=WATTS - SUN, solar=SUN / 1000),
        "unit",
        {"COLUMN": "solar"},
        WATTS,
    ),
    "a submeter in Wh": (
        table(**{"mains (kW)": KW, "oven (kW)": wh(WATTS / 2)}),
        "unit",
        {"COLUMN": "oven"},
        WATTS,
    ),
    "no appliance": (
        table(mains=WATTS, oven=WATTS / 2, other=WATTS * 3),
        "appliances",
        {"NAME": "oven", "COLUMN": "oven"},
        WATTS,
    ),
}


def mains_of(paths, options):
    """As a command reads it, up to the estimate."""
    house = household_use(House.from_table(read_meter(paths, **options)))
    mains = house.table()["mains"]
    check_house(house, mains, usual_watts=600)
    return mains


@pytest.mark.parametrize("name", ADVICE)
def test_following_the_advice_gives_the_right_reading(tmp_path, name):
    files, steps, words, expected = ADVICE[name]
    paths = saved(tmp_path, files if isinstance(files, dict) else {"meter.csv": files})
    options = {}
    for option, _, choice in (step.partition(":") for step in steps.split()):
        with pytest.raises(InputError) as refusal:
            mains_of(paths, options)
        value = re.findall(rf"`{option}=([^`]+)`", str(refusal.value))[int(choice or 1) - 1]
        value = re.sub("COLUMN|NAME", lambda word: repr(words[word[0]]), value)
        options[option] = ast.literal_eval(value)
    assert kwh(mains_of(paths, options)) == pytest.approx(kwh(expected), rel=1e-4)
