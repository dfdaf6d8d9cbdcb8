"""Scores of an estimate against the truth.

Each takes the truth and the estimate in watts, as two Series on one index. The truth's name is
the appliance. Rows without a truth are left out, and a score with nothing to divide by is NaN.

Each is written as a formula of `daily_sums`, so that any choice of days can be scored again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import on_threshold
from nilmtk_attention_bitcn.errors import InputError

Metric = Callable[[pd.Series, pd.Series], float]
Formula = Callable[[Any], Any]
"""From the totals of `daily_sums` to a score, or from a table of totals to a score a row."""

METRICS: dict[str, Metric] = {}
FORMULAS: dict[str, Formula] = {}
ERRORS = ("mae", "rmse", "sae", "sae_total", "nde")
"""The scores of watts, in which less is better. The others are of on and off."""


def daily_sums(
    truth: pd.Series, estimate: pd.Series, threshold: float | None = None
) -> pd.DataFrame:
    """What the scores are made of, with a row for each local day.

    An appliance is on from `threshold` watts, or else from the usual threshold of its name.
    """
    if not truth.index.equals(estimate.index):
        raise InputError(f"The truth and the estimate of {truth.name!r} have different indexes.")
    known = truth.notna()
    truth, estimate = truth[known].astype("float64"), estimate[known].astype("float64")
    if estimate.isna().any():
        raise InputError(f"The estimate of {truth.name!r} is NaN in rows that have a truth.")
    threshold = threshold or on_threshold(truth.name or "")
    error, on, said_on = estimate - truth, truth >= threshold, estimate >= threshold
    rows = {"rows": 1, "truth": truth, "squared_truth": truth**2}
    rows |= {"error": error, "absolute_error": error.abs(), "squared_error": error**2}
    rows |= {"on": on, "said_on": said_on, "both_on": on & said_on}
    sums = pd.DataFrame(rows).groupby(local_days(truth.index)).sum().astype("float64")
    return sums.assign(daily_error=sums["error"].abs())


def local_days(times: pd.Index) -> pd.Index:
    """The date of each time, by the wall clock. Rows that have no times count as one day."""
    if isinstance(times, pd.DatetimeIndex):
        return times.tz_localize(None).normalize()
    return pd.Index(np.zeros(len(times)))


def ratio(numerator: Any, denominator: Any) -> Any:
    return numerator / np.where(denominator == 0, np.nan, denominator)


def _metric(formula: Formula) -> Metric:
    name = formula.__name__

    def metric(truth: pd.Series, estimate: pd.Series) -> float:
        if truth.name is None and name not in ERRORS:
            raise InputError("Name the truth after its appliance: the name selects the threshold.")
        return float(formula(daily_sums(truth, estimate).sum()))

    metric.__name__, metric.__qualname__, metric.__doc__ = name, name, formula.__doc__
    METRICS[name], FORMULAS[name] = metric, formula
    return metric


@_metric
def rmse(sums: Any) -> Any:
    """Root mean squared error, in watts."""
    return np.sqrt(ratio(sums.squared_error, sums.rows))


@_metric
def mae(sums: Any) -> Any:
    """Mean absolute error, in watts."""
    return ratio(sums.absolute_error, sums.rows)


@_metric
def sae(sums: Any) -> Any:
    """The absolute errors in the energy of each local day, summed, over the true energy."""
    return ratio(sums.daily_error, sums.truth)


@_metric
def sae_total(sums: Any) -> Any:
    """The absolute error in the energy of the whole period, over the true energy."""
    return ratio(abs(sums.error), sums.truth)


@_metric
def nde(sums: Any) -> Any:
    """Normalised disaggregation error: the root of the squared errors over the squared truth."""
    return np.sqrt(ratio(sums.squared_error, sums.squared_truth))


@_metric
def precision(sums: Any) -> Any:
    """The share of the rows estimated on that are on."""
    return ratio(sums.both_on, sums.said_on)


@_metric
def recall(sums: Any) -> Any:
    """The share of the rows that are on that are estimated on."""
    return ratio(sums.both_on, sums.on)


@_metric
def accuracy(sums: Any) -> Any:
    """The share of the rows whose state is right."""
    return ratio(sums.rows - sums.on - sums.said_on + 2 * sums.both_on, sums.rows)


@_metric
def f1(sums: Any) -> Any:
    """The harmonic mean of precision and recall; 0 where every run is missed."""
    return ratio(2 * sums.both_on, sums.on + sums.said_on)


@_metric
def mcc(sums: Any) -> Any:
    """Matthews' correlation of the true and the estimated state; 0 if the estimate never varies."""
    spread = sums.on * (sums.rows - sums.on)
    spread = spread * np.maximum(sums.said_on * (sums.rows - sums.said_on), 1)
    return ratio(sums.rows * sums.both_on - sums.on * sums.said_on, np.sqrt(spread))


def score(truth: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """Every metric as a column, and a row for each appliance that is a column of `estimates`."""
    totals = (daily_sums(truth[name], estimates[name]).sum() for name in estimates)
    rows = [[float(formula(sums)) for formula in FORMULAS.values()] for sums in totals]
    return pd.DataFrame(rows, estimates.columns.rename("appliance"), list(FORMULAS))
