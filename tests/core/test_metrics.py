import math

import numpy as np
import pytest
from helpers import readings

from nilmtk_attention_bitcn import metrics, set_on_threshold
from nilmtk_attention_bitcn.appliances import on_threshold


def test_scores_worked_out_on_paper():
    truth = readings([0, 50, 100, 100, 100, 0], name="fridge")
    estimate = readings([60, 50, 100, 49, 0, 0])
    scores = {name: metric(truth, estimate) for name, metric in metrics.METRICS.items()}
    assert scores == pytest.approx(
        {
            "rmse": (16201 / 6) ** 0.5,
            "mae": 211 / 6,
            "sae": 91 / 350,
            "sae_total": 91 / 350,
            "nde": (16201 / 32500) ** 0.5,
            "mcc": 0,
            "precision": 2 / 3,
            "recall": 2 / 4,
            "accuracy": 3 / 6,
            "f1": 4 / 7,
        }
    )


def test_daily_errors_do_not_cancel_and_days_are_local():
    truth = readings([100, 100], 3600, "2024-01-01 23:00", "fridge", tz="America/New_York")
    estimate = truth + np.array([50, -50])
    assert metrics.sae(truth, estimate) == 0.5
    assert metrics.sae_total(truth, estimate) == 0
    assert metrics.sae(truth.tz_convert("UTC"), estimate.tz_convert("UTC")) == 0


def test_a_day_without_a_midnight_is_scored():
    truth = readings([100] * 48, 3600, "2018-11-03", "fridge", tz="America/Sao_Paulo")
    assert metrics.sae(truth, truth * 2) == 1


@pytest.mark.parametrize("name", ["sae", "sae_total", "nde", "mcc", "precision", "recall", "f1"])
def test_nothing_to_divide_by_is_nan(name):
    off = readings([0, 0], name="kettle")
    assert math.isnan(metrics.METRICS[name](off, off))


@pytest.mark.parametrize("metric", metrics.METRICS.values())
def test_rows_without_a_truth_are_left_out(metric):
    truth, estimate = readings([np.nan, 90, 0], name="fridge"), readings([500, 70, 60])
    assert metric(truth, estimate) == metric(truth[1:], estimate[1:])
    assert math.isnan(metric(truth[:1], estimate[:1]))


def test_missing_every_run_has_an_f1_of_zero():
    assert metrics.f1(readings([3000, 0], name="kettle"), readings([0, 0])) == 0


def test_the_correlation_of_states():
    truth = readings([90, 90, 90, 0, 0], name="fridge")
    assert metrics.mcc(truth, readings([90, 90, 0, 0, 0])) == pytest.approx(2 / 3)
    assert [metrics.mcc(truth, each) for each in (truth, 90 - truth, truth * 0)] == [1, -1, 0]


def test_estimates_that_cannot_be_scored_are_refused():
    truth = readings([1, 2], name="kettle")
    with pytest.raises(ValueError, match="NaN"):
        metrics.mae(truth, readings([1, np.nan]))
    with pytest.raises(ValueError, match="different indexes"):
        metrics.mae(truth, readings([1, 2], period=7))


@pytest.mark.parametrize(
    ("name", "watts"),
    [
        ("fridge", 50),
        (("fridge freezer", 2), 50),
        ("Microwave", 200),
        ("dishwasher", 10),
        ("washer dryer", 20),
        ("kettle", 2000),
        ("heat pump", 10),
    ],
)
def test_thresholds(name, watts):
    assert on_threshold(name) == watts


def test_an_override_reaches_synonyms_and_can_be_undone():
    set_on_threshold("fridge", 30)
    set_on_threshold(("fridge", 2), 70)
    found = [on_threshold(name) for name in ("freezer", ("fridge", 1), ("fridge", 2))]
    set_on_threshold("fridge", None)
    set_on_threshold(("fridge", 2), None)
    assert found == [30, 30, 70]
    assert on_threshold(("fridge", 2)) == 50
