"""What a house with solar panels used, with and without a record of what they made."""

import numpy as np
import pandas as pd
import pytest
from meters.layouts import history, kwh, random_house, saved, wh

from nilmtk_attention_bitcn import read_meter
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.plausibility import household_use

USED = random_house(0)
HOURS = USED.index.hour + USED.index.minute / 60
CLOUDS = np.random.default_rng(0).uniform(0.4, 1, len(USED) // 20).repeat(20)
MADE = pd.Series(5000 * np.sin((HOURS - 7) / 10 * np.pi) * CLOUDS, USED.index, name="power")
MADE = MADE.where((HOURS > 7) & (HOURS < 17), 0)
NET = (USED - MADE).rename("power")
IMPORT, EXPORT = NET.clip(lower=0), (-NET).clip(lower=0)
AWAKE = pd.concat([MADE[MADE > 0], MADE[-1:]])


def table(**columns):
    return pd.DataFrame(columns).to_csv()


EXACT = {
    "net": (table(grid=NET, roof=MADE), {"mains": "grid", "generation": "roof"}),
    "by name": (table(mains=NET, solar=MADE), {}),
    "as a second mains": (table(mains=NET, solar=MADE), {"mains": ["mains", "solar"]}),
    "negative": (table(mains=NET, solar=-MADE), {}),
    "import and export": (table(imported=IMPORT, exported=EXPORT, pv=MADE), {}),
    "named": (table(a=IMPORT, b=EXPORT, c=MADE), {"mains": "a", "export": "b", "generation": "c"}),
    "asleep by night": ({"grid.csv": NET.to_csv(), "solar.csv": AWAKE.to_csv()}, {}),
    "late": (history(grid_power=NET, pv_power=MADE.shift(12, fill_value=0)), {}),
    "not net of it": (table(consumption=USED, production=MADE), {}),
}


@pytest.mark.parametrize("name", EXACT)
def test_generation_gives_what_the_house_used(tmp_path, name):
    files, hints = EXACT[name]
    found = read_meter(saved(tmp_path, files), **hints)
    assert household_use(House.from_table(found)).table()["mains"].equals(found["mains"])
    assert found["mains"].to_numpy() == pytest.approx(USED.to_numpy(), abs=30)


def test_a_slow_inverter_keeps_the_energy_and_is_never_negative(tmp_path):
    slow = wh(MADE.resample("15min").mean()).to_csv(header=["solar (Wh)"])
    found = read_meter(saved(tmp_path, {"grid.csv": NET.to_csv(), "roof.csv": slow}))["mains"]
    assert kwh(found) == pytest.approx(kwh(USED), rel=0.02)
    assert found.min() >= 0


def test_a_day_that_the_inverter_did_not_log_is_a_gap(tmp_path):
    found = read_meter(saved(tmp_path, table(mains=NET, solar=MADE[:1440])))
    assert found["mains"].reindex(USED.index)[1440:][MADE > 0].isna().all()
    assert "are left out" in House.from_table(found).facts["solar"]


@pytest.mark.parametrize("door", ["net", "import", "import and export", "far east"])
def test_without_generation_only_the_nights_are_kept(tmp_path, door):
    shift = pd.Timedelta(hours=11 if door == "far east" else 0)
    house = House.of((IMPORT if door == "import" else NET).shift(freq=shift))
    if door == "import and export":
        file = saved(tmp_path, table(imported=IMPORT, exported=EXPORT))
        house = House.from_table(read_meter(file))
    nights = household_use(house)
    kept = nights.table()["mains"].dropna().shift(freq=-shift)
    assert kept.to_numpy() == pytest.approx(USED[kept.index].to_numpy())
    assert len(kept) > 0.4 * len(USED)
    assert f"{kwh(IMPORT):.2f} kWh was imported" in nights.facts["solar"]
    assert household_use(nights).facts == nights.facts


@pytest.mark.parametrize(("watts", "why"), [(-USED, "wrong way"), (NET[600:800], "by night")])
def test_a_mains_that_never_shows_the_house_is_refused(watts, why):
    with pytest.raises(InputError, match=why):
        household_use(House.of(watts))
