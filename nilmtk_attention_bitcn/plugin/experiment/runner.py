"""Running each model of a study for each seed, and leaving a result file for each run."""

import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.schedule import batch_shape
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.experiment import provenance
from nilmtk_attention_bitcn.plugin.experiment.api import ExperimentAPI
from nilmtk_attention_bitcn.plugin.experiment.checks import check_for_experiment_api
from nilmtk_attention_bitcn.plugin.experiment.loading import Readings
from nilmtk_attention_bitcn.plugin.experiment.protocol import Method
from nilmtk_attention_bitcn.plugin.experiment.study import SCORES, Study
from nilmtk_attention_bitcn.plugin.quiet import quietly
from nilmtk_attention_bitcn.report.results import Result, rounded


@dataclass(frozen=True)
class Run:
    method: Method
    position: list[int]
    """The method's in the protocol, and the candidate's in the method."""
    options: dict[str, Any]
    seed: int

    def model(self) -> Disaggregator:
        try:
            return self.method.model_class()(deepcopy(self.options) | {"seed": self.seed})
        except (TypeError, ValueError) as error:
            raise ValueError(f"The model {self.method.label!r}: {error}") from error


def plan_runs(
    study: Study, labels: Sequence[str], seeds: Sequence[int], overrides: Mapping[str, Any]
) -> Iterator[Run]:
    """Always-off, then the named models or all of them. Overrides reach this package's alone."""
    protocol = study.protocol
    yield Run(Method(AlwaysOff.MODEL_NAME, AlwaysOff.__name__), [0, 0], {}, seed=0)
    for seed in dict.fromkeys(seeds or protocol.seeds):
        for place, method in enumerate(protocol.methods, start=1):
            if labels and method.label not in labels:
                continue
            for number, candidate in enumerate(method.candidates):
                options = {**method.options, **candidate}
                if issubclass(method.model_class(), NeuralDisaggregator):
                    options = {**protocol.options, **options, **overrides}
                if "seed" in options:
                    raise ValueError(f"{method.label!r} sets a seed. List it under 'seeds'.")
                yield Run(method, [place, number], options, seed)


def complete(study: Study, runs: Sequence[Run], folder: Path) -> list[Path]:
    """The result file of each run. Those that are missing are made, once all have been checked."""
    data, description, versions = study.checksum(), study.description(), provenance.versions()
    setups = [
        provenance.setup_checksum(
            run.method.model_class(), run.options, run.method.label, data, versions
        )
        for run in runs
    ]
    paths = [
        folder / Result.file_name(run.method.label, setup, run.seed)
        for run, setup in zip(runs, setups, strict=True)
    ]
    missing = [each for each in zip(runs, setups, paths, strict=True) if not each[-1].exists()]
    for run, *_ in missing:
        check_for_experiment_api(_experiment(study, run), study.loader)
    folder.mkdir(parents=True, exist_ok=True)
    for number, (run, setup, path) in enumerate(missing, start=1):
        print(
            f"Run {number} of {len(missing)}: {run.method.label}, seed {run.seed}", file=sys.stderr
        )
        measured, estimates = _measure(study, run)
        Result(
            study=description,
            model=run.method.label,
            position=run.position,
            class_path=run.method.class_path,
            options=run.options,
            seed=run.seed,
            setup=setup,
            data_checksum=data,
            versions=versions,
            finished=datetime.now(UTC).isoformat(),
            **measured,
        ).write(path, estimates)
        keras.backend.clear_session()
    for run, path in zip(runs, paths, strict=True):
        # A new title or order of models changes no score, so it needs no new run.
        result = Result.read(path)
        if (current := replace(result, study=description, position=run.position)) != result:
            current.write(path)
    return paths


def _experiment(study: Study, run: Run) -> dict[str, Any]:
    return {**study.experiment, "methods": {run.method.label: run.model()}}


def _measure(study: Study, run: Run) -> tuple[dict[str, Any], pd.DataFrame]:
    # For models that take no seed, such as CO.
    random.seed(run.seed)
    np.random.seed(run.seed)
    with quietly():
        api = ExperimentAPI(_experiment(study, run), study.loader)
        ((label, model),) = api.classifiers
        is_candidate = len(run.method.candidates) > 1
        validation_mae = _validation_mae(model, api.validation) if is_candidate else None
    errors = dict(zip(api.errors_keys, api.errors, strict=True))
    scores, estimates = {}, {}
    for house, key in zip(study.houses("test"), api.estimates, strict=True):
        by_metric = {metric: errors[f"{key}_{metric}"][label].tolist() for metric in SCORES}
        scores[str(house.source)] = {
            as_text(name): {metric: rounded(each[row]) for metric, each in by_metric.items()}
            for row, name in enumerate(api.appliances)
        }
        watts = {"truth": house.table, "estimate": api.estimates[key][label]}
        estimates[str(house.source)] = pd.concat(
            {
                kind: pd.DataFrame({as_text(name): each for name, each in table.items()})
                for kind, table in watts.items()
            },
            axis="columns",
        ).tz_convert("UTC")
    rows = sum(len(house.table) for house in study.houses("train"))
    return {
        "seconds": {task: round(seconds, 1) for task, seconds in api.seconds.items()},
        "training": _training(model.estimator, rows)
        if isinstance(model, NeuralDisaggregator)
        else {},
        "validation_mae": validation_mae,
        "scores": scores,
    }, pd.concat(estimates, names=["house", "time"])


def _validation_mae(model: Disaggregator, houses: Sequence[Readings]) -> float | None:
    """The mean over the appliances, each on all the rows that meter it."""
    errors = []
    for house in houses:
        (estimates,) = model.disaggregate_chunk([house.frame("mains")])
        estimates = estimates[: len(house.table)].set_axis(house.table.index)
        names = list(house.appliances)
        errors.append((estimates[names] - house.table[names]).abs())
    return rounded(pd.concat(errors).mean().mean())


def _training(estimator: Estimator, rows: int) -> dict[str, Any]:
    blueprint = estimator.blueprint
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
