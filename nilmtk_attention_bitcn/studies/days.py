"""A run's errors by day, and the scores that they give."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn import metrics
from nilmtk_attention_bitcn.data.runs import run_bounds
from nilmtk_attention_bitcn.metrics import daily_sums, local_days, ratio


def _run_f1(sums: Any) -> Any:
    precision, recall = sums.right_runs / np.maximum(sums.said_runs, 1), _run_recall(sums)
    return 2 * precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)


def _run_recall(sums: Any) -> Any:
    return ratio(sums.found_runs, sums.runs)


FORMULAS: dict[str, metrics.Formula] = metrics.FORMULAS | {
    "run_precision": lambda sums: ratio(sums.right_runs, sums.said_runs),
    "run_recall": _run_recall,
    "run_f1": _run_f1,
}


def scored(watts: Mapping[str, pd.DataFrame], study: Mapping[str, Any]) -> dict[str, Any]:
    """A result's `scores` and `days`, from each test house's truth and estimates in local time."""
    fields: dict[str, Any] = {"scores": {}, "days": {}}
    for house, table in watts.items():
        scores, days = (each.setdefault(house, {}) for each in fields.values())
        for name in study["test_runs"][house]:
            truth, estimate = table["truth", name].rename(name), table["estimate", name]
            threshold = study["thresholds"][name]
            sums = daily_sums(truth, estimate, threshold)
            estimate = estimate.where(truth.notna())
            runs = _daily_runs(truth >= threshold, estimate >= threshold, study["sample_rate"])
            sums = sums.join(runs)
            scores[name] = {key: rounded(each(sums.sum())) for key, each in FORMULAS.items()}
            days[name] = {"day": list(sums.index.strftime("%Y-%m-%d"))}
            days[name] |= {key: list(map(rounded, column)) for key, column in sums.items()}
    return fields


def runs_of(on: pd.Series, period: int) -> list[tuple[int, int]]:
    """The first row of each run and the row after its last. A long gap in time ends a run."""
    slots = ((on.index - on.index[0]) // pd.Timedelta(seconds=period)).to_numpy()
    regular = np.zeros(slots[-1] + 1, bool)
    regular[slots] = on
    return [(first, end) for first, end in np.searchsorted(slots, run_bounds(regular, period))]


def _daily_runs(on: pd.Series, said_on: pd.Series, period: int) -> pd.DataFrame:
    """Counted on the day that they start. A run is matched if half of its on rows are."""
    counts: dict[str, Any] = {}
    for states, names in ((on, ("runs", "found_runs")), (said_on, ("said_runs", "right_runs"))):
        own, both = states.to_numpy(), (on & said_on).to_numpy()
        starts, matched = np.zeros((2, len(on)))
        for first, end in runs_of(states, period):
            starts[first], matched[first] = 1, 2 * both[first:end].sum() >= own[first:end].sum()
        counts |= dict(zip(names, (starts, matched), strict=True))
    return pd.DataFrame(counts).groupby(local_days(on.index)).sum()


def rounded(score: float) -> float | None:
    """To six digits. JSON has no NaN."""
    return float(f"{score:.6g}") if math.isfinite(score) else None
