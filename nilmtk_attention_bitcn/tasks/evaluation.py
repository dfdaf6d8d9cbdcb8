"""A model's estimates against submeters."""

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn import metrics
from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.data import series
from nilmtk_attention_bitcn.engine.prediction import Scope
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.report.household import kwh
from nilmtk_attention_bitcn.tasks.disaggregation import checked_table
from nilmtk_attention_bitcn.tasks.models import Loaded, ModelName, load_model
from nilmtk_attention_bitcn.tasks.reading import choosing_known


def evaluate(table: pd.DataFrame, model: ModelName | None = None) -> pd.DataFrame:
    """Scores, a row for each of the model's appliances that the table has a column for.

    Rows that the model trained on are left out. If there are no others, `trained_on` is True.
    """
    meter = Meter.of(table)
    return scores(meter, load_model(model, meter.period))


def scores(meter: Meter, model: Loaded) -> pd.DataFrame:
    table, predictor = checked_table(meter, model), model.predictor
    estimates = predictor.predict(table["mains"]).rename(columns=as_text)
    columns = choosing_known(list(estimates))(list(meter.appliances))
    is_scored = table["mains"].notna()
    is_new = is_scored & ~_was_seen(table["mains"], predictor.runtime.scope)
    is_scored = is_new if is_new.any() else is_scored
    rows = {}
    for name, column in columns.items():
        truth = table.loc[is_scored, column].dropna().rename(name)
        estimate = estimates.loc[truth.index, name]
        rows[name] = {
            "mae": metrics.mae(truth, estimate),
            "always_off_mae": metrics.mae(truth, estimate * 0),
            "f1": metrics.f1(truth, estimate),
            "sae": metrics.sae(truth, estimate),
            "true_kwh": kwh(truth, predictor.period),
            "estimated_kwh": kwh(estimate, predictor.period),
            "rows": len(truth),
            "trained_on": not is_new.any(),
        }
    if not rows:
        raise ValueError(
            f"No column is named after one of the model's appliances, {list(estimates)}. "
            "Pair them up, with --appliance NAME=COLUMN."
        )
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("appliance")


def _was_seen(mains: pd.Series, scope: Scope) -> np.ndarray:
    stretches = series.to_stretches(mains, scope.period)
    slots = series.slots_of(mains.index, scope.period)
    seen = np.zeros(len(mains), bool)
    for footprint in scope.footprints:
        if footprint.is_in(stretches):
            seen |= (slots >= footprint.start) & (slots < footprint.end)
    return seen
