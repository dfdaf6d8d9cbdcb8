"""Scoring a pretrained model on real houses, each by a copy that has never seen it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from houses import longest_at

from nilmtk_attention_bitcn.data.series import kwh
from nilmtk_attention_bitcn.engine.absence import SHORTEST_RECORDING
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.metrics import score

LEAST_WATTS = 3
"""A house uses an appliance if it averages this much."""
FEWEST_HOUSES = 5
"""For a range of an appliance's own. With fewer, short recordings count too, or all appliances."""


def scored(without: Callable[[str | None], Model], data: Path) -> pd.DataFrame:
    """A row for each house and appliance. `without` gives the model that lacks a fold."""
    period, rows = int(without(None).spec.period), []
    for recording, truth in longest_at(data, period):
        model = without(recording.fold)
        watts, days = model.predict([truth["mains"]])[0], truth.index.floor("D")
        names = [name for name in model.columns if name in truth]
        for name, scores in score(truth, watts[names]).iterrows():
            own = watts[name].mask(truth[name].isna())
            row = {"house": recording.house, "appliance": name, **scores[["mae", "f1"]]}
            row |= {
                "always_off_mae": truth[name].mean(),
                "days": truth[name].count() * period / 86_400,
            }
            row |= {"true_kwh": kwh(truth[name].sum(), period), "kwh": kwh(own.sum(), period)}
            row["daily_error_kwh"] = kwh(
                (own - truth[name]).groupby(days).sum().abs().sum(), period
            )
            row["mains_kwh"] = kwh(truth["mains"][own.notna()].sum(), period)
            if len(truth) * period >= SHORTEST_RECORDING and row["always_off_mae"] > LEAST_WATTS:
                rest = (truth["mains"] - truth[name]).clip(lower=0).dropna()
                row["invented_kwh"] = kwh(model.predict([rest])[0][name].sum(), period)
            rows.append(row)
    return pd.DataFrame(rows).astype({"house": str}).sort_values(["appliance", "house"])


def errors(rows: pd.DataFrame) -> pd.DataFrame:
    """By appliance. A house weighs as much as its days, up to a week of them."""

    def of(own: pd.DataFrame) -> pd.Series:
        weights, daily = own["days"].clip(upper=7), own["days"].clip(upper=7) / own["days"]
        used, true = own[own["always_off_mae"] > LEAST_WATTS], (own["true_kwh"] * daily).sum()
        tried = own.dropna(subset="invented_kwh")
        # The trivial guess: the share of the mains that it has in the other houses.
        shares = own["true_kwh"] / own["mains_kwh"]
        guess = (shares.sum() - shares) / max(len(own) - 1, 1) * own["mains_kwh"]
        return pd.Series(
            {
                "houses": len(used),
                "mae": np.average(own["mae"], weights=weights),
                "always_off_mae": np.average(own["always_off_mae"], weights=weights),
                "f1": used["f1"].mean(),
                "energy_error": ((own["kwh"] - own["true_kwh"]).abs() * daily).sum() / true,
                "daily_error": (own["daily_error_kwh"] * daily).sum() / true,
                "guess_error": ((guess - own["true_kwh"]).abs() * daily).sum() / true,
                "invented": (tried["invented_kwh"] / tried["true_kwh"]).mean(),
            }
        )

    return rows.groupby("appliance").apply(of, include_groups=False)


def ranges(rows: pd.DataFrame, least_days: float) -> tuple[dict[str, list[float]], float]:
    """The factors from an estimate to its 80% range, and how often it holds in a house left out."""
    found = rows[rows["kwh"] > rows["days"] * 0.024]  # Over a watt.
    ratios, is_long = found["true_kwh"] / found["kwh"], found["days"] >= least_days

    def factors(name: str, without: str = "") -> list[float]:
        others = found["house"] != without
        own = others & (found["appliance"] == name)
        enough = (each for each in (own & is_long, own) if each.sum() >= FEWEST_HOUSES)
        chosen = ratios[next(enough, others & is_long)]
        low, high = np.quantile(chosen, [0.1, 0.9], method="weibull")
        return [round(min(float(low), 1), 2), round(max(float(high), 1), 2)]

    bounds = np.array(
        [factors(*each) for each in zip(found["appliance"], found["house"], strict=True)]
    )
    holds = (bounds[:, 0] <= ratios.round(2)) & (ratios.round(2) <= bounds[:, 1])
    return {name: factors(name) for name in rows["appliance"].unique()}, float(
        holds[is_long].mean()
    )
