"""Real files that are hard to read, where they are at hand."""

from pathlib import Path

import pytest

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.reader import choosing, read_house, read_meter
from nilmtk_attention_bitcn.meters.sun import energy

HARD = Path(__file__).parents[3] / "shared" / "meter-exports" / "hard"
pytestmark = pytest.mark.skipif(not HARD.is_dir(), reason="needs the sample exports")

SENSORS = {"mains": ["envoy", "channel a", "channel b", "channel c"]}


@pytest.mark.parametrize(
    ("files", "hints", "kwh", "within", "periods"),
    [
        ("solar-day/*", {}, 14.1, 0.28, [33]),
        ("ha-solar-evening-dropped.csv", SENSORS, 1.04, 0.01, [33]),
        ("ha-solar-one-leg-checked.csv", SENSORS, 0.51, 0.01, [33]),
        ("ha-solar-dusk-too-coarse.csv", SENSORS, 1.02, 0.01, [33]),
        ("ha-hourly-then-raw.csv", {}, 81.5, 0.05, [3600, 33]),
        ("shelly-em3-10min.csv", {}, 7.69, 0.005, [600]),
        ("ukdale-channel_1.dat", {}, 0.21, 0.005, [6]),
        ("fluvius.csv", {}, 25.72, 0.005, [900]),
        ("ameren.csv", {}, 115.42, 0.005, [900]),
        ("nem12.csv", {}, 17.32, 0.005, [300]),
        ("grafana-hourly-counter.csv", {}, 104, 0.005, [3600]),
        ("made-influx.csv", {}, 6.05, 0.005, [60]),
    ],
)
def test_the_energy_and_the_periods(files, hints, kwh, within, periods):
    house = read_house(sorted(HARD.glob(files)), Hints(**hints), choosing([]))
    assert energy(house) == pytest.approx(kwh, abs=within)
    assert [part.period for part in house.parts()] == periods


def test_a_submeter_in_watt_hours():
    file, heater = HARD / "uci-submeter-in-wh.txt", {"heater": "Sub_metering_3"}
    with pytest.raises(InputError, match="cannot exceed"):
        read_meter(file, appliances=heater, unit="kW")
    table = read_meter(file, appliances=heater, unit={"active power": "kW", "metering 3": "Wh"})
    assert (table.sum() / 60_000).tolist() == pytest.approx([6.94, 1.63], abs=0.005)
