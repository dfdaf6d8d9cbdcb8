"""Running each model of a protocol for each seed, and leaving a result file for each run."""

import hashlib
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import keras
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.files import PathName, check_writable
from nilmtk_attention_bitcn.plugin.checks import check_for_experiment_api
from nilmtk_attention_bitcn.plugin.convert import convert
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.models import model_class
from nilmtk_attention_bitcn.studies import provenance
from nilmtk_attention_bitcn.studies.days import scored
from nilmtk_attention_bitcn.studies.measuring import measure
from nilmtk_attention_bitcn.studies.protocol import Method, Protocol
from nilmtk_attention_bitcn.studies.results import Result, estimates_path
from nilmtk_attention_bitcn.studies.scores import ALWAYS_OFF
from nilmtk_attention_bitcn.studies.study import Study


def run_protocol(
    path: PathName,
    data: PathName | Mapping[str, PathName],
    out: PathName,
    *,
    models: Sequence[str] = (),
    seeds: Sequence[int] = (),
    options: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Make the runs that are missing, and return the result files of all that were asked for.

    Args:
        path: the protocol file.
        data: an HDF5 file or a folder to convert, or one for each of the protocol's data sets.
        out: the folder of results.
        models: only those with these labels.
        seeds: these, in place of the protocol's.
        options: for all of this package's models, over the protocol's.
    """
    protocol, out = Protocol.read(Path(path)), Path(out)
    labels, houses = [method.label for method in protocol.models], protocol.houses
    for label in set(models) - set(labels):
        raise InputError(f"{path} has no model {label!r}. {suggestion(label, labels)}")
    places = data if isinstance(data, Mapping) else dict.fromkeys(list(houses)[:1], data)
    if set(places) != set(houses):
        raise InputError(f"{path} needs data for each of {list(houses)}: `data={{NAME: PATH}}`.")
    check_writable(out)
    study = Study.load(protocol, {n: _hdf5(Path(places[n]), houses[n], out) for n in places})
    if (used := study.protocol) is not protocol:
        _say(f"This data needs the fallback: {used.appliances}, every {used.sample_rate} s.")
    return _complete(study, list(_runs(used, models or labels, seeds, options or {})), out)


@dataclass(frozen=True)
class Run:
    method: Method
    position: list[int]
    """The method's in the protocol, and the candidate's in the method."""
    options: dict[str, Any]
    seed: int

    def model(self) -> Any:
        try:
            return model_class(self.method.class_path)(deepcopy(self.options) | {"seed": self.seed})
        except InputError as error:
            raise InputError(f"The model {self.method.label!r}: {error}") from error


def _runs(
    protocol: Protocol, labels: Sequence[str], seeds: Sequence[int], overrides: Mapping[str, Any]
) -> Iterator[Run]:
    yield Run(Method(ALWAYS_OFF, "AlwaysOff"), [0, 0], {}, seed=0)
    for seed in dict.fromkeys(seeds or protocol.seeds):
        for place, method in enumerate(protocol.models, start=1):
            for number, candidate in enumerate(method.candidates or [{}]):
                if method.label not in labels:
                    break
                options = {**method.options, **candidate}
                if issubclass(model_class(method.class_path), NeuralDisaggregator):
                    options = {**protocol.options, **options, **overrides}
                if "seed" in options:
                    raise InputError(f"{method.label!r} sets a seed. List it under 'seeds'.")
                yield Run(method, [place, number], options, seed)


def _complete(study: Study, runs: Sequence[Run], folder: Path) -> list[Path]:
    """The result file of each run. Those that are missing are made, once all have been checked."""
    rows, description, versions = study.checksum(), study.description(), provenance.versions()
    data = hashlib.sha256(repr([rows, description["thresholds"]]).encode()).hexdigest()[:16]
    planned = {}
    for run in runs:
        kind, label = model_class(run.method.class_path), run.method.label
        validates = len(run.method.candidates) > 1
        setup = provenance.setup_checksum(kind, run.options, label, rows, validates)
        for fold in study.folds:
            planned[folder / Result.file_name(label, setup, run.seed, fold)] = run, setup, fold
    missing = {path: each for path, each in planned.items() if not _is_reusable(path, data)}
    for run, _, fold in missing.values():
        methods = {run.method.label: run.model()}
        check_for_experiment_api({**study.folds[fold], "methods": methods}, study.loader)
    for number, (path, (run, setup, fold)) in enumerate(missing.items(), start=1):
        method, without = run.method, f", leaving out {fold}" if fold else ""
        _say(f"Run {number} of {len(missing)}: {method.label}, seed {run.seed}{without}")
        measured, watts = measure(
            *(study.folds[fold], study.loader, run.model(), run.seed),
            validate=len(method.candidates) > 1,
            save_to=path.with_suffix(".model"),
        )
        what = (description, method.label, run.position, method.class_path, run.options, run.seed)
        measured |= scored(watts, description)
        Result(*what, setup, data, versions, _now(), fold=fold, **measured).write(path, watts)
        keras.backend.clear_session()
    for path, (run, *_) in planned.items():
        _bring_up_to_date(path, study, study=description, position=run.position, data_checksum=data)
    return list(planned)


def _is_reusable(path: Path, data: str) -> bool:
    """Under other thresholds, a result is scored again if its estimates have been kept."""
    return path.exists() and (
        estimates_path(path).exists() or Result.read(path).data_checksum == data
    )


def _bring_up_to_date(path: Path, loaded: Study, /, **fields: Any) -> None:
    """A new title, order of models or threshold needs no new run."""
    result = Result.read(path)
    current = replace(result, **fields)
    if current.data_checksum != result.data_checksum:
        stored = pd.read_parquet(estimates_path(path))
        zones = {str(house.source): house.table.index.tz for house in loaded.houses("test")}
        watts = {house: stored.loc[house].tz_convert(zones[house]) for house in result.scores}
        current = replace(current, finished=_now(), **scored(watts, current.study))
    if current != result:
        current.write(path)


def _now() -> str:
    return datetime.now(UTC).isoformat()


def _hdf5(place: Path, houses: Collection[int], out: Path) -> Path:
    """A folder is converted once, and again whenever a file in it changes."""
    if not place.is_dir():
        return place
    if out.resolve().is_relative_to(place.resolve()):
        raise InputError(f"{out} is inside the data folder, which is never written to.")
    files = [(path, path.stat()) for path in sorted(place.resolve().rglob("*")) if path.is_file()]
    state = [sorted(houses), *((path, stat.st_size, stat.st_mtime_ns) for path, stat in files)]
    converted = out / f"data-{hashlib.sha256(repr(state).encode()).hexdigest()[:10]}.h5"
    if not converted.exists():
        _say(f"Converting {place} to {converted}")
        convert(place, converted, houses=houses)
    return converted


def _say(line: str) -> None:
    print(line, file=sys.stderr)
