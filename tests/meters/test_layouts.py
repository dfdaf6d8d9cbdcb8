"""The same house gives the same energy in every layout, with no options."""

import zlib

import pytest
from meters.layouts import LAYOUTS, by_day, kwh, nem12, random_house, redd, saved, zipped

from nilmtk_attention_bitcn import read_meter
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import sources


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_readings(tmp_path, layout):
    watts = random_house(zlib.crc32(layout.encode()), "15min")
    found = read_meter(saved(tmp_path, LAYOUTS[layout](watts)), appliances=[])["mains"]
    assert kwh(found) == pytest.approx(kwh(watts), rel=1e-4)
    assert found.to_numpy() == pytest.approx(watts.to_numpy(), rel=1e-3)
    if layout != "NEM12":  # Its clock is always Brisbane's.
        assert (found.index.asi8 == watts.index.asi8).all()


def test_raw_channels_take_their_names_from_the_labels(tmp_path):
    watts = random_house(0, "15min")
    found = read_meter(saved(tmp_path, redd(watts)))
    assert found["refrigerator"].to_numpy() == pytest.approx(watts.to_numpy() % 90, abs=1e-3)


WATTS = random_house(1, "15min")
REFUSED = {
    "1,001 columns, and the most is 500": "time" + ",a" * 1000 + "\n2024-01-01" + ",1" * 1000,
    "more than 200 meters": "time,meter,W\n" + "".join(f"2024-01-01,m{n},5\n" for n in range(300)),
    "cannot be read as a zip": {"meter.zip": "time,mains"},
    "holds no file": {"meter.zip": zipped({"bill.pdf": ""})},
    "cannot be read as a workbook": {"meter.xlsx": "time,mains"},
    "cannot be read as Green Button": {"meter.xml": "<feed><entry>"},
    "no readings of electricity": {"meter.xml": "<html/>"},
    "does not have 48 readings": nem12(WATTS).replace(",15,", ",30,"),
    "b.csv: 'mains' at .* is '5x'": {
        "a.csv": WATTS[:9].to_csv(),
        "b.csv": f"{WATTS[9:].to_csv()}{WATTS.index[-1]},5x",
    },
    "Cannot tell which of .'house 1 power'": {
        f"house {n}.csv": random_house(1, "15min").add(n).to_csv(header=["power"]) for n in (1, 2)
    },
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_file_past_a_limit_or_damaged_is_refused(tmp_path, message):
    with pytest.raises(InputError, match=message):
        read_meter(saved(tmp_path, REFUSED[message]))


def test_the_size_of_a_zip_is_that_of_its_contents(tmp_path, monkeypatch):
    (path,) = saved(tmp_path, {"days.zip": zipped(by_day(WATTS))})
    monkeypatch.setattr(sources, "MOST_BYTES", path.stat().st_size)
    with pytest.raises(InputError, match="A house can have"):
        read_meter(path)
