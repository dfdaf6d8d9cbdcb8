"""One model through the API, and what a result file keeps of that."""

import random
import shutil
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.generic import NDFrame

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.schedule import batch_shape
from nilmtk_attention_bitcn.metrics import score
from nilmtk_attention_bitcn.plugin.api import ExperimentAPI, SideBySide
from nilmtk_attention_bitcn.plugin.checks import Experiment
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.loading import ApiRows, Loader
from nilmtk_attention_bitcn.plugin.quiet import quietly
from nilmtk_attention_bitcn.studies.days import rounded


def measure(
    experiment: Experiment, loader: Loader, model: Any, seed: int, *, validate: bool, save_to: Path
) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Train and test. Returns fields of a `Result`, and each test house's truth and estimates."""
    random.seed(seed)  # For models that take no seed, such as CO.
    np.random.seed(seed)
    with quietly():
        api = ExperimentAPI({**experiment, "methods": {"model": model}}, loader)
        ((_, model),) = api.classifiers
        validation_mae = _validation_mae(model, api.validation) if validate else None
        _save(model, save_to)
    watts = {}
    houses = loader.houses(experiment["test"]["datasets"])
    for house, estimates in zip(houses, api.estimates.values(), strict=True):
        tables = {"truth": house.table, "estimate": estimates["model"]}
        columns = {(kind, as_text(n)): each for kind in tables for n, each in tables[kind].items()}
        watts[str(house.source)] = pd.DataFrame(columns)
    if isinstance(model, NeuralDisaggregator):
        training = _training(model.estimator, loader.houses(experiment["train"]["datasets"]))
    else:
        training = {"parameters": sum(_networks(model).values()) or None}
    fields = {
        "seconds": {task: round(seconds, 1) for task, seconds in api.seconds.items()},
        "training": training,
        "validation_mae": validation_mae,
        "curves": {name: list(map(rounded, each)) for name, each in _curves(model).items() if each},
    }
    return fields, watts


def _validation_mae(model: Any, houses: Sequence[ApiRows]) -> float | None:
    """The mean over the appliances, each on all the rows that meter it."""
    estimates = [
        model.disaggregate_chunk([each.frame("mains")])[0][: len(each.table)] for each in houses
    ]
    truth = pd.concat(each.table.tz_convert("UTC") for each in houses)
    watts = pd.concat(estimates).set_axis(truth.index)
    return rounded(score(truth, watts[[name for name in watts if name in truth]])["mae"].mean())


def _save(model: Any, folder: Path) -> None:
    """A model that cannot be saved still has its scores."""
    shutil.rmtree(folder, ignore_errors=True)  # What an interrupted run left.
    parts = model.models if isinstance(model, SideBySide) else {"": model}
    for name, part in parts.items():
        (place := folder / as_text(name)).mkdir(parents=True, exist_ok=True)
        try:
            with suppress(NotImplementedError):
                part.save_model(str(place))
        except Exception as error:
            warnings.warn(f"{model.MODEL_NAME} could not be saved: {error}", stacklevel=1)
    if not any(map(Path.is_file, folder.rglob("*"))):
        shutil.rmtree(folder)


def _curves(model: Any) -> dict[str, list[float]]:
    """The error on validation data after each epoch, as far as the model tells it."""
    if isinstance(model, SideBySide):
        return {name: each for m in model.models.values() for name, each in _curves(m).items()}
    if isinstance(model, NeuralDisaggregator):
        trainer = model.estimator.trainer
        return {"mean MAE": trainer.errors if trainer else []}
    return {as_text(name): [*each] for name, each in getattr(model, "learning_curves", {}).items()}


def _networks(holder: Any, depth: int = 8) -> dict[int, int]:
    """The number of weights in each Keras or PyTorch network that an object holds, by identity."""
    if not depth or isinstance(holder, type | NDFrame):
        return {}
    if hasattr(holder, "count_params"):
        return {id(holder): holder.count_params() if holder.built else 0}
    if hasattr(holder, "named_parameters"):
        return {id(holder): sum(each.numel() for each in holder.parameters())}
    named = holder if isinstance(holder, Mapping) else getattr(holder, "__dict__", {})
    parts = holder if isinstance(holder, list | tuple) else named.values()
    return {key: size for part in parts for key, size in _networks(part, depth - 1).items()}


def _training(estimator: Estimator, houses: Sequence[ApiRows]) -> dict[str, Any]:
    spec, rows = estimator.model.spec, sum(len(house.table) for house in houses)
    shape = batch_shape(spec, estimator.options)
    return {
        "recipe": spec.recipe.name,
        "simulated_homes": spec.recipe.simulated_share > 0,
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
