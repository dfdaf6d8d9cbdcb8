"""A protocol with its data: the API dictionary that it stands for, loaded and checked."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.appliances import as_text, on_threshold
from nilmtk_attention_bitcn.data.runs import run_bounds
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.checks import check_for_experiment_api, check_layout
from nilmtk_attention_bitcn.plugin.loading import ApiRows, DataMismatch, Loader, Source
from nilmtk_attention_bitcn.studies.protocol import ROLES, Part, Protocol


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    experiment: Mapping[str, Any]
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
            experiment[role]["datasets"] = _datasets(getattr(protocol, role), files, loader)
        check_for_experiment_api(experiment, loader)
        return cls(protocol, experiment, loader)

    def houses(self, role: str) -> list[ApiRows]:
        return self.loader.houses(self.experiment[role]["datasets"])

    def checksum(self) -> str:
        """Of the rows that models see and of how they are scored, wherever the files lie."""
        names = self.protocol.appliances
        digest = hashlib.sha256(repr([(name, on_threshold(name)) for name in names]).encode())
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
            "sample_rate": protocol.sample_rate,
            "houses": {role: [_described(each) for each in self.houses(role)] for role in ROLES},
            "test_runs": {str(each.source): self._runs(each) for each in self.houses("test")},
        }

    def _runs(self, house: ApiRows) -> dict[str, int]:
        on = {name: house.table[name].to_numpy() >= on_threshold(name) for name in house.appliances}
        return {as_text(name): len(run_bounds(on[name], self.protocol.sample_rate)) for name in on}


def _described(house: ApiRows) -> dict[str, Any]:
    times = house.table.index
    return {
        "name": str(house.source),
        "from": times[0].isoformat(),
        "to": times[-1].isoformat(),
        "rows": len(times),
        "lacks": [as_text(name) for name in house.absent],
        "from_tables": house.metadata.get("converted_from") == "tables",
    }


def _datasets(parts: Sequence[Part], files: Mapping[str, Path], loader: Loader) -> dict[str, Any]:
    datasets: dict[str, Any] = {}
    for part in parts:
        dataset = datasets.setdefault(part.data, {"path": files[part.data], "buildings": {}})
        for number in part.houses:
            source = Source(part.data, files[part.data], number, part.start, part.end)
            if number in dataset["buildings"]:
                raise InputError(f"{source} is listed twice in one role.")
            if part.share != (0, 1):
                source = _share_of(loader.house(source), *part.share)
            dataset["buildings"][number] = {"start_time": source.start, "end_time": source.end}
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
