import numpy as np
import pytest
from helpers import readings

from nilmtk_attention_bitcn.data.footprints import MOST_MARKS, Footprint, seen_slots
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import slots_of, to_stretches


def seen_rows(footprint, mains, period=6):
    slots = slots_of(mains.index, period)
    spans = seen_slots([footprint], House.of(mains), period)
    return sum((slots >= each.start) & (slots < each.stop) for each in [range(0), *spans]) > 0


@pytest.mark.parametrize("seed", range(20))
def test_a_footprint_knows_any_part_of_its_house_and_no_other(seed):
    rng = np.random.default_rng(seed)
    seen, other = (readings(rng.uniform(50, 900, 20_000)) for _ in range(2))
    footprint = Footprint.of(to_stretches(seen.drop(seen.index[500:3000]), 6), 6)
    first = rng.integers(3000, 19_000)
    assert seen_rows(footprint, seen[first : first + 600]).all()
    assert not seen_rows(footprint, other[first : first + 600]).any()
    assert not seen_rows(footprint, seen[500:3000]).any()
    assert not seen_rows(footprint, seen[:0]).any()


@pytest.mark.parametrize("zone", ["Europe/London", "Asia/Kolkata", "America/Chicago"])
@pytest.mark.parametrize("period", [7, 60])
def test_readings_are_known_in_any_zone_and_across_a_clock_change(zone, period):
    watts = np.random.default_rng(0).uniform(50, 900, 6 * 86_400 // 5)
    zoned = readings(watts, 5, "2024-03-28", tz=zone)
    for trained, scored in [(zoned, zoned.tz_localize(None)), (zoned.tz_localize(None), zoned)]:
        end = len(watts) * 5 // 6
        seen = seen_rows(Footprint.of(to_stretches(trained[:end], period), period), scored, period)
        assert seen[:end].all()
        assert not seen[end + 2 * 720 :].any()


def test_a_steady_load_on_later_days_is_not_taken_for_the_same_readings():
    mains = readings(
        np.tile([100, 190], 30).repeat(np.random.default_rng(0).integers(400, 700, 60))
    )
    assert not seen_rows(Footprint.of(to_stretches(mains[:15_000], 6), 6), mains[15_100:]).any()


def test_a_footprint_is_small_however_long_the_data():
    years = to_stretches(readings(np.ones(100_000), period=900), 900)
    assert len(Footprint.of(years, 900).marks) <= MOST_MARKS
