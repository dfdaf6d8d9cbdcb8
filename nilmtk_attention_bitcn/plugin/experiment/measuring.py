"""One model through the API, and what a result file keeps of that."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.engine.schedule import batch_shape
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.experiment.api import ExperimentAPI
from nilmtk_attention_bitcn.plugin.experiment.loading import Readings
from nilmtk_attention_bitcn.plugin.experiment.study import SCORES, Study
from nilmtk_attention_bitcn.plugin.quiet import quietly
from nilmtk_attention_bitcn.report.results import rounded

LABEL = "model"


def measure(
    study: Study, model: Disaggregator, seed: int, *, validate: bool
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The measured fields of a `Result`, and the estimates beside the truth."""
    # For models that take no seed, such as CO.
    random.seed(seed)
    np.random.seed(seed)
    with quietly():
        api = ExperimentAPI({**study.experiment, "methods": {LABEL: model}}, study.loader)
        ((_, fitted),) = api.classifiers
        validation_mae = _validation_mae(fitted, api.validation) if validate else None
    keys = dict(zip(api.estimates, study.houses("test"), strict=True))
    fields = {
        "seconds": {task: round(seconds, 1) for task, seconds in api.seconds.items()},
        "training": _training(model, study) if isinstance(model, NeuralDisaggregator) else {},
        "validation_mae": validation_mae,
        "scores": {str(house.source): _scores(api, key) for key, house in keys.items()},
    }
    watts = {
        str(house.source): _side_by_side(truth=house.table, estimate=api.estimates[key][LABEL])
        for key, house in keys.items()
    }
    return fields, pd.concat(watts, names=["house", "time"])


def _scores(api: ExperimentAPI, key: str) -> dict[str, dict[str, float | None]]:
    errors = dict(zip(api.errors_keys, api.errors, strict=True))
    return {
        as_text(name): {each: rounded(errors[f"{key}_{each}"][LABEL].iloc[row]) for each in SCORES}
        for row, name in enumerate(api.appliances)
    }


def _side_by_side(**tables: pd.DataFrame) -> pd.DataFrame:
    columns = {
        (kind, as_text(name)): watts for kind in tables for name, watts in tables[kind].items()
    }
    return pd.DataFrame(columns).tz_convert("UTC")


def _validation_mae(model: Disaggregator, houses: Sequence[Readings]) -> float | None:
    """The mean over the appliances, each on all the rows that meter it."""
    errors = []
    for house in houses:
        (estimates,) = model.disaggregate_chunk([house.frame("mains")])
        estimates = estimates[: len(house.table)].set_axis(house.table.index)
        names = list(house.appliances)
        errors.append((estimates[names] - house.table[names]).abs())
    return rounded(pd.concat(errors).mean().mean())


def _training(model: NeuralDisaggregator, study: Study) -> dict[str, Any]:
    estimator, blueprint = model.estimator, model.estimator.blueprint
    rows = sum(len(house.table) for house in study.houses("train"))
    shape = batch_shape(blueprint, estimator.options)
    return {
        "recipe": blueprint.recipe,
        "windowed": bool(blueprint.window),
        "filters": blueprint.network.filters,
        "parameters": sum(each.size for each in estimator.model.weights().values()),
        "context": blueprint.context,
        "steps": blueprint.steps_trained,
        "passes": round(blueprint.steps_trained * shape.crops * shape.scored / max(rows, 1), 2),
        "paper_passes": blueprint.network.paper_epochs,
        "paper_filters": blueprint.network.as_in_paper().filters,
        "device": estimator.device,
    }
