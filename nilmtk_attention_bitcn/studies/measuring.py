"""One model through the API, and what a result file keeps of that."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.schedule import batch_shape
from nilmtk_attention_bitcn.metrics import score
from nilmtk_attention_bitcn.plugin.api import ExperimentAPI
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.loading import ApiRows
from nilmtk_attention_bitcn.plugin.quiet import quietly
from nilmtk_attention_bitcn.studies.results import rounded
from nilmtk_attention_bitcn.studies.study import Study


def measure(
    study: Study, model: Any, seed: int, validate: bool
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The measured fields of a `Result`, and the estimates beside the truth."""
    random.seed(seed)  # For models that take no seed, such as CO.
    np.random.seed(seed)
    with quietly():
        api = ExperimentAPI({**study.experiment, "methods": {"model": model}}, study.loader)
        validation_mae = (
            _validation_mae(api.classifiers[0][1], api.validation) if validate else None
        )
    scores, watts = {}, {}
    for house, estimates in zip(study.houses("test"), api.estimates.values(), strict=True):
        tables = {"truth": house.table, "estimate": estimates["model"][house.appliances]}
        table = score(*tables.values())
        scores[str(house.source)] = {
            as_text(name): dict(zip(table, map(rounded, row), strict=True))
            for name, *row in table.itertuples()
        }
        columns = {(kind, as_text(n)): each for kind in tables for n, each in tables[kind].items()}
        watts[str(house.source)] = pd.DataFrame(columns).tz_convert("UTC")
    is_ours = isinstance(model, NeuralDisaggregator)
    fields = {
        "seconds": {task: round(seconds, 1) for task, seconds in api.seconds.items()},
        "training": _training(model.estimator, study) if is_ours else {},
        "validation_mae": validation_mae,
        "scores": scores,
    }
    return fields, pd.concat(watts, names=["house", "time"])


def _validation_mae(model: Any, houses: Sequence[ApiRows]) -> float | None:
    """The mean over the appliances, each on all the rows that meter it."""
    estimates = [
        model.disaggregate_chunk([each.frame("mains")])[0][: len(each.table)] for each in houses
    ]
    truth = pd.concat(each.table.tz_convert("UTC") for each in houses)
    watts = pd.concat(estimates).set_axis(truth.index)
    return rounded(score(truth, watts[[name for name in watts if name in truth]])["mae"].mean())


def _training(estimator: Estimator, study: Study) -> dict[str, Any]:
    spec, rows = estimator.model.spec, sum(len(house.table) for house in study.houses("train"))
    shape = batch_shape(spec, estimator.options)
    return {
        "recipe": spec.recipe.name,
        "windowed": bool(spec.window),
        "filters": getattr(spec.network, "filters", None),
        "parameters": sum(each.size for each in estimator.model.weights.values()),
        "context": spec.context,
        "steps": spec.steps_trained,
        "passes": round(spec.steps_trained * shape.crops * shape.scored / max(rows, 1), 2),
        "paper_passes": spec.network.paper_epochs,
        "paper_filters": getattr(spec.network.as_in_paper(), "filters", None),
        "device": estimator.device,
    }
