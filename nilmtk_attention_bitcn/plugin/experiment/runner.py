"""Running each model of a study for each seed, and leaving a result file for each run."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import keras
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.experiment import provenance
from nilmtk_attention_bitcn.plugin.experiment.checks import check_for_experiment_api
from nilmtk_attention_bitcn.plugin.experiment.measuring import measure
from nilmtk_attention_bitcn.plugin.experiment.protocol import Method
from nilmtk_attention_bitcn.plugin.experiment.study import Study
from nilmtk_attention_bitcn.report.results import Result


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
        methods = {run.method.label: run.model()}
        check_for_experiment_api({**study.experiment, "methods": methods}, study.loader)
    folder.mkdir(parents=True, exist_ok=True)
    for number, (run, setup, path) in enumerate(missing, start=1):
        print(
            f"Run {number} of {len(missing)}: {run.method.label}, seed {run.seed}", file=sys.stderr
        )
        is_candidate = len(run.method.candidates) > 1
        measured, estimates = measure(study, run.model(), run.seed, validate=is_candidate)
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
