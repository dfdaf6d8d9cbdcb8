"""The paper's scores.

Each takes the truth and the estimate in watts, as two Series on one index. The truth's name is
the appliance. Rows without a truth are left out, and a score with nothing to divide by is NaN.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from nilmtk_attention_bitcn.appliances import on_threshold
from nilmtk_attention_bitcn.errors import InputError


def mae(truth: pd.Series, estimate: pd.Series) -> float:
    """Mean absolute error, in watts."""
    truth, estimate = _scored_rows(truth, estimate)
    return _ratio((estimate - truth).abs().sum(), len(truth))


def rmse(truth: pd.Series, estimate: pd.Series) -> float:
    """Root mean squared error, in watts."""
    truth, estimate = _scored_rows(truth, estimate)
    return math.sqrt(_ratio(((estimate - truth) ** 2).sum(), len(truth)))


def sae(truth: pd.Series, estimate: pd.Series) -> float:
    """The absolute errors in the energy of each local day, summed, over the true energy."""
    truth, estimate = _scored_rows(truth, estimate)
    days = truth.index.tz_localize(None).normalize()
    return _ratio((estimate - truth).groupby(days).sum().abs().sum(), truth.sum())


def sae_total(truth: pd.Series, estimate: pd.Series) -> float:
    """The absolute error in the energy of the whole period, over the true energy."""
    truth, estimate = _scored_rows(truth, estimate)
    return _ratio(abs((estimate - truth).sum()), truth.sum())


def precision(truth: pd.Series, estimate: pd.Series) -> float:
    """The share of the rows estimated on that are on."""
    rows = _count_states(truth, estimate)
    return _ratio(rows.both_on, rows.estimated_on)


def recall(truth: pd.Series, estimate: pd.Series) -> float:
    """The share of the rows that are on that are estimated on."""
    rows = _count_states(truth, estimate)
    return _ratio(rows.both_on, rows.truly_on)


def accuracy(truth: pd.Series, estimate: pd.Series) -> float:
    """The share of the rows whose state is right."""
    rows = _count_states(truth, estimate)
    return _ratio(rows.agreeing, rows.total)


def f1(truth: pd.Series, estimate: pd.Series) -> float:
    """The harmonic mean of precision and recall; 0 where every run is missed."""
    rows = _count_states(truth, estimate)
    return _ratio(2 * rows.both_on, rows.truly_on + rows.estimated_on)


METRICS: dict[str, Callable[[pd.Series, pd.Series], float]] = {
    each.__name__: each for each in (rmse, mae, sae, sae_total, precision, recall, accuracy, f1)
}


def score(truth: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """Every metric as a column, and a row for each appliance that is a column of `estimates`."""
    rows = [[each(truth[n], estimates[n]) for each in METRICS.values()] for n in estimates]
    return pd.DataFrame(rows, estimates.columns.rename("appliance"), list(METRICS))


class _StateCounts(NamedTuple):
    total: int
    truly_on: int
    estimated_on: int
    both_on: int
    agreeing: int


def _count_states(truth: pd.Series, estimate: pd.Series) -> _StateCounts:
    if truth.name is None:
        raise InputError("Name the truth after its appliance: the name selects the threshold.")
    threshold = on_threshold(truth.name)
    on, said_on = (watts >= threshold for watts in _scored_rows(truth, estimate))
    return _StateCounts(
        len(on), on.sum(), said_on.sum(), (on & said_on).sum(), (on == said_on).sum()
    )


def _scored_rows(truth: pd.Series, estimate: pd.Series) -> tuple[pd.Series, pd.Series]:
    if not truth.index.equals(estimate.index):
        raise InputError(f"The truth and the estimate of {truth.name!r} have different indexes.")
    known = truth.notna()
    if estimate[known].isna().any():
        raise InputError(f"The estimate of {truth.name!r} is NaN in rows that have a truth.")
    return truth[known].astype("float64"), estimate[known].astype("float64")


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else math.nan
