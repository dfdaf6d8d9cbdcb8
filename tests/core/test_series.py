import numpy as np
import pandas as pd
import pytest
from helpers import readings

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import (
    check_readings,
    in_slots,
    sample_period,
    slots_of,
    to_stretches,
)


@pytest.mark.parametrize("period", [0.5, 1, 6, 30, 900])
@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_the_period_shows_through_holes_and_shuffling(period, unit):
    mains = readings(np.ones(500), period).sample(frac=0.5, random_state=0)
    assert sample_period(mains.index.as_unit(unit)) == period


def test_the_period_shows_through_jitter():
    index = readings(np.ones(500)).index
    jitter = pd.to_timedelta(np.random.default_rng(0).uniform(-0.4, 0.4, 500), "s")
    assert sample_period(index + jitter) == 6


@pytest.mark.parametrize("rows", [[], [0], [0, 500], [0, 20, 500], [3, 3, 3]])
def test_too_few_rows_show_no_period(rows):
    assert sample_period(readings(np.ones(501)).index[rows]) is None


@pytest.mark.parametrize(
    ("period", "missing", "lengths"),
    [(6, 30, [32]), (6, 31, [1, 1]), (900, 1, [3]), (900, 2, [1, 1])],
)
def test_only_short_gaps_are_bridged(period, missing, lengths):
    stretches = to_stretches(readings([5, *[np.nan] * missing, 9], period), period)
    assert [len(stretch) for stretch in stretches] == lengths
    assert set(np.concatenate([each.mains for each in stretches])[:-1]) == {5}


def test_finer_data_is_averaged():
    (stretch,) = to_stretches(readings([1, 3, 10, 20], period=3), 6)
    assert stretch.mains.tolist() == [2, 15]


def test_meters_are_aligned_by_time_not_position():
    fridge = readings([7, 8, 9], start="2024-01-01 00:00:12").tz_convert("Asia/Tokyo")
    (stretch,) = to_stretches(readings([1, 2, 3, 4]), 6, [fridge])
    np.testing.assert_array_equal(stretch.appliances[:, 0], [np.nan, np.nan, 7, 8])


@pytest.mark.parametrize("seed", range(10))
def test_every_reading_comes_back_on_its_own_row(seed):
    rng = np.random.default_rng(seed)
    mains = readings(rng.uniform(0, 3000, 600), 60, "2024-10-26 20:00:07", tz="Europe/London")
    mains = mains.sample(frac=rng.uniform(0.1, 1), random_state=seed)
    stretches = to_stretches(mains, 60)
    rows = np.concatenate([stretch.mains for stretch in stretches])[:, None]
    np.testing.assert_array_equal(in_slots(rows, stretches, slots_of(mains.index, 60))[:, 0], mains)


def test_a_gap_of_years_takes_no_memory():
    mains = pd.concat([readings([1, 2], 1, "1971-01-01"), readings([3], 1, "2200-01-01")])
    assert [len(stretch) for stretch in to_stretches(mains, 1)] == [2, 1]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (readings([1, np.inf]), "infinite.*00:00:06"),
        (readings([1, -1e30]), "impossibly large"),
        (pd.Series([1.0, 2.0]), "DatetimeIndex"),
        (readings([1, 2]).astype(str), "numbers"),
        (pd.Series([1.0], pd.DatetimeIndex([pd.NaT])), "without a timestamp"),
    ],
)
def test_bad_readings_are_named(bad, message):
    with pytest.raises((TypeError, ValueError), match=f"The mains.*{message}"):
        check_readings(bad, "The mains")


def test_long_readings_give_the_same_labels_in_parts(monkeypatch):
    fine = readings(np.random.default_rng(0).random(1000), period=1)
    (whole,) = to_stretches(fine, 6, [fine])
    monkeypatch.setattr("nilmtk_attention_bitcn.data.series.ROWS_AT_ONCE", 70)
    (in_parts,) = to_stretches(fine, 6, [fine])
    np.testing.assert_array_equal(in_parts.appliances, whole.appliances)
    np.testing.assert_array_equal(whole.appliances[:, 0], whole.mains)


@pytest.mark.parametrize("period", [6, 60, 900])
@pytest.mark.parametrize("seed", range(5))
def test_readings_that_are_lost_at_random_do_not_change_the_period(period, seed):
    house = House.of(readings(np.ones(20_000), period).sample(frac=0.6, random_state=seed))
    assert [part.period for part in house.parts()] == [house.period] == [period]
