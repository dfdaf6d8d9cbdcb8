"""A protocol with its data: the API dictionary that it stands for, loaded and checked."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.appliances import Name, as_text, on_threshold
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.checks import Experiment, check_for_experiment_api, check_layout
from nilmtk_attention_bitcn.plugin.loading import ApiRows, DataMismatch, Loader, Source, as_choices
from nilmtk_attention_bitcn.studies.days import runs_of
from nilmtk_attention_bitcn.studies.protocol import ROLES, Part, Protocol


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    experiment: Experiment
    """Houses that are left out in turn are all under "test" here. `folds` has what is run."""
    loader: Loader

    @classmethod
    def load(cls, protocol: Protocol, files: Mapping[str, Path]) -> "Study":
        """The protocol as written if the data can meet it, or else its fallback."""
        try:
            return cls._load(protocol, files)
        except DataMismatch as mismatch:
            if protocol.fallback is None:
                raise
            try:
                return cls._load(protocol.fallback, files)
            except DataMismatch as second:
                raise DataMismatch(f"{mismatch}\nNor can its fallback. {second}") from second

    @classmethod
    def _load(cls, protocol: Protocol, files: Mapping[str, Path]) -> "Study":
        experiment: dict[str, Any] = {
            "power": protocol.power,
            "sample_rate": protocol.sample_rate,
            "appliances": protocol.appliances,
            "methods": {AlwaysOff.MODEL_NAME: AlwaysOff()},
            "train": {"datasets": {}},
            "validate": {"datasets": {}},
            "test": {"datasets": {}, "metrics": ["mae"]},
        }
        check_layout(experiment, ["validate"])
        loader = Loader(experiment)
        for role in ROLES:
            parts = getattr(protocol, role) or (protocol.leave_one_out if role == "test" else [])
            experiment[role]["datasets"] = _datasets(parts, files, loader)
        study = cls(protocol, experiment, loader)
        for fold in study.folds.values():
            check_for_experiment_api(fold, loader)
        return study

    @cached_property
    def folds(self) -> dict[str, Experiment]:
        """The API dictionaries to run, by the house that each leaves out, or else one under ""."""
        if not self.protocol.leave_one_out:
            return {"": self.experiment}
        houses = self.houses("test")
        for name in self.protocol.appliances:
            if sum(name in house.appliances for house in houses) < 2:
                raise DataMismatch(f"To leave one out, two of the houses must meter {name!r}.")
        return {str(house.source): self._leaving_out(house) for house in houses}

    def _leaving_out(self, left_out: ApiRows) -> Experiment:
        """For the appliances that it meters, with the other houses that meter any of them."""
        names = left_out.appliances or self.protocol.appliances

        def others(role: str) -> dict[str, Any]:
            return _as_datasets(
                house.source
                for house in self.houses(role)
                if str(house.source) != str(left_out.source) and {*house.appliances} & {*names}
            )

        return {
            **self.experiment,
            "appliances": names,
            "train": {"datasets": others("test")},
            "validate": {"datasets": others("validate")},
            "test": {"datasets": _as_datasets([left_out.source]), "metrics": ["mae"]},
        }

    def houses(self, role: str) -> list[ApiRows]:
        return self.loader.houses(self.experiment[role]["datasets"])

    def checksum(self) -> str:
        """Of the rows that models see, wherever the files lie."""
        digest = hashlib.sha256(repr(self.protocol.appliances).encode())
        for role in ROLES:
            for house in self.houses(role):
                digest.update(f"{role} {house.source} {house.table.index.tz}".encode())
                digest.update(repr(list(house.table)).encode())
                digest.update(pd.util.hash_pandas_object(house.table).to_numpy().tobytes())
        return digest.hexdigest()[:16]

    def description(self) -> dict[str, Any]:
        """What a report says of the protocol and its data."""
        protocol = self.protocol
        return {
            "title": protocol.title,
            "paper": protocol.paper,
            "notes": protocol.notes,
            "averaged": protocol.averaged,
            "on_off_only": protocol.on_off_only,
            "metrics": protocol.metrics,
            "thresholds": {as_text(name): self._threshold(name) for name in protocol.appliances},
            "sample_rate": protocol.sample_rate,
            "houses": {role: [_described(each) for each in self.houses(role)] for role in ROLES},
            "test_runs": {str(each.source): self._runs(each) for each in self.houses("test")},
        }

    def _threshold(self, name: Name) -> float:
        return self.protocol.thresholds.get(as_text(name), on_threshold(name))

    def _runs(self, house: ApiRows) -> dict[str, int]:
        on = {name: house.table[name] >= self._threshold(name) for name in house.appliances}
        return {as_text(name): len(runs_of(on[name], self.protocol.sample_rate)) for name in on}


def _described(house: ApiRows) -> dict[str, Any]:
    times = house.table.index
    return {
        "name": str(house.source),
        "from": times[0].isoformat(),
        "to": times[-1].isoformat(),
        "rows": len(times),
        "lacks": [as_text(name) for name in house.absent],
        "meters": {as_text(name): each["numbers"] for name, each in house.meters.items()},
        "shared": {
            as_text(name): each["shared_with"]
            for name, each in house.meters.items()
            if each["shared_with"]
        },
        "from_tables": house.metadata.get("converted_from") == "tables",
    }


def _datasets(parts: Sequence[Part], files: Mapping[str, Path], loader: Loader) -> dict[str, Any]:
    sources = []
    for part in parts:
        for number in part.houses:
            choices = part.start, part.end, as_choices(part.meters)
            source = Source(part.data, files[part.data], number, *choices)
            is_all = part.share == (0, 1)
            sources.append(source if is_all else _share_of(loader.house(source), *part.share))
    return _as_datasets(sources)


def _as_datasets(sources: Iterable[Source]) -> dict[str, Any]:
    datasets: dict[str, Any] = {}
    for source in sources:
        dataset = datasets.setdefault(source.dataset, {"path": source.path, "buildings": {}})
        if source.building in dataset["buildings"]:
            raise InputError(f"{source} is listed twice in one role.")
        window = {"start_time": source.start, "end_time": source.end}
        dataset["buildings"][source.building] = window | {"meters": dict(source.meters)}
    return datasets


def _share_of(house: ApiRows, first: float, last: float) -> Source:
    """NILMTK takes a window in local time, so the hour that a clock change repeats is passed."""
    times, source = house.table.index, house.source
    local = times.tz_localize(None)
    is_clear = local.tz_localize(times.tz, ambiguous="NaT").notna()

    def time_at(share: float) -> pd.Timestamp | None:
        row = int(round(share * len(times), 6))
        return next(iter(local[row:][is_clear[row:]]), source.end)

    return replace(source, start=time_at(first) if first else source.start, end=time_at(last))
