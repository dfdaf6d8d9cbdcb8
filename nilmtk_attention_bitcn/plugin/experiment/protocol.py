"""A protocol file: which houses train and test which models. docs/experiments.md has the format."""

import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.appliances import Name, as_text
from nilmtk_attention_bitcn.config import check_keys, suggestion
from nilmtk_attention_bitcn.plugin.always_off import AlwaysOff
from nilmtk_attention_bitcn.plugin.models import MODELS
from nilmtk_attention_bitcn.report.paper import PRINTED

OURS = {model.__name__: model for model in (*MODELS, AlwaysOff)}
ROLES = ("train", "validate", "test")
ANY_POWER = {"mains": ["active", "apparent"], "appliance": ["active", "apparent"]}

_SETTINGS = {
    "title": str,
    "sample_rate": int,
    "appliances": list,
    "train": list,
    "test": list,
    "models": dict,
}
_OPTIONAL_SETTINGS = {
    "validate": list,
    "seeds": list,
    "power": dict,
    "options": dict,
    "paper": str,
    "notes": list,
    "averaged": list,
    "fallback": dict,
}


@dataclass(frozen=True)
class Part:
    """Some houses of a data set, within a window and then within a share of its rows."""

    data: str
    houses: Sequence[int]
    start: Any = None
    end: Any = None
    share: Sequence[float] = (0, 1)

    @classmethod
    def parse(cls, table: Mapping[str, Any], role: str) -> "Part":
        kinds = {"start": object, "end": object, "share": list}
        _check_table(table, f"a part of {role!r}", {"data": str, "houses": list}, kinds)
        part = cls(**table)
        match part.share:
            case [int() | float() as first, int() | float() as last] if 0 <= first < last <= 1:
                return part
        raise ValueError(f"A share is two rising numbers from 0 to 1, not {part.share}.")


@dataclass(frozen=True)
class Method:
    """A line of the protocol's models."""

    label: str
    class_path: str
    options: Mapping[str, Any] = field(default_factory=dict)
    candidates: Sequence[Mapping[str, Any]] = ({},)
    """Further options. Each set is run, and the report takes the one that validates best."""

    @classmethod
    def parse(cls, label: str, line: str | Mapping[str, Any]) -> "Method":
        if label == AlwaysOff.MODEL_NAME:
            raise ValueError(f"{label!r} is in every study, so leave it out of the models.")
        options: dict[str, Any] = dict(line) if isinstance(line, Mapping) else {"class": line}
        if not isinstance(class_path := options.pop("class", None), str):
            raise ValueError(f'The model {label!r} needs a class, as in class = "AttentionBiTCN".')
        match options.pop("candidates", [{}]):
            case [_, *_] as candidates if all(isinstance(each, dict) for each in candidates):
                return cls(label, class_path, options, candidates)
        raise ValueError(f"The candidates of {label!r} must be a list of tables of options.")

    def model_class(self) -> type[Disaggregator]:
        if "." not in self.class_path and self.class_path not in OURS:
            hint = suggestion(self.class_path, OURS)
            raise ValueError(f"{self.class_path!r} is neither a model nor an import path. {hint}")
        try:
            found = OURS.get(self.class_path) or resolve_name(self.class_path)
        except (AttributeError, ImportError) as error:
            raise ValueError(f"Cannot import {self.class_path}: {error}.") from error
        if not (isinstance(found, type) and issubclass(found, Disaggregator)):
            raise ValueError(f"{self.class_path} is not a subclass of NILMTK's Disaggregator.")
        return found


@dataclass(frozen=True)
class Protocol:
    title: str
    sample_rate: int
    appliances: Sequence[Name]
    parts: Mapping[str, Sequence[Part]]
    """By role."""
    methods: Sequence[Method]
    seeds: Sequence[int] = (0,)
    power: Mapping[str, Sequence[str]] = field(default_factory=ANY_POWER.copy)
    options: Mapping[str, Any] = field(default_factory=dict)
    """For this package's models."""
    paper: str | None = None
    notes: Sequence[str] = ()
    averaged: Sequence[str] = ()
    """The appliances in the report's means, if not all."""
    fallback: "Protocol | None" = None
    """For data that cannot meet this one."""

    @classmethod
    def read(cls, path: Path) -> "Protocol":
        """Modules beside the file become importable, so that it can name a user's own model."""
        try:
            protocol = cls.parse(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error
        sys.path.append(str(path.parent.resolve()))
        return protocol

    @classmethod
    def parse(cls, table: Mapping[str, Any]) -> "Protocol":
        _check_table(table, "the protocol", _SETTINGS, _OPTIONAL_SETTINGS)
        settings = dict(table)
        if changes := settings.pop("fallback", None):
            settings["fallback"] = cls.parse(settings | changes)
        if (paper := settings.get("paper")) and paper not in PRINTED:
            raise ValueError(f"The paper has no {paper!r} study. {suggestion(paper, PRINTED)}")
        names = [tuple(each) if isinstance(each, list) else each for each in table["appliances"]]
        parts = {
            role: [Part.parse(each, role) for each in settings.pop(role, [])] for role in ROLES
        }
        if unknown := set(settings.get("averaged", [])) - set(map(as_text, names)):
            raise ValueError(f"'averaged' has {sorted(unknown)}, which 'appliances' lacks.")
        if not all(type(seed) is int and seed >= 0 for seed in settings.get("seeds") or [0]):
            raise ValueError(f"'seeds' must be whole numbers from 0, not {settings['seeds']}.")
        methods = [Method.parse(*line) for line in settings.pop("models").items()]
        if any(len(each.candidates) > 1 for each in methods) and not parts["validate"]:
            raise ValueError("Candidates are chosen on validation data, so add 'validate'.")
        settings["appliances"] = names
        return cls(**settings, parts=parts, methods=methods)

    @property
    def houses(self) -> dict[str, set[int]]:
        """Of each data set."""
        houses: dict[str, set[int]] = {}
        for part in (part for parts in self.parts.values() for part in parts):
            houses.setdefault(part.data, set()).update(part.houses)
        return houses


def _check_table(
    table: Mapping[str, Any], what: str, required: Mapping[str, type], optional: Mapping[str, type]
) -> None:
    check_keys(table, what, required, optional)
    for key, value in table.items():
        if not isinstance(value, kind := {**required, **optional}[key]):
            wanted = {str: "text", int: "a whole number", list: "a list", dict: "a table"}[kind]
            raise ValueError(f"{key!r} in {what} must be {wanted}, not {value!r}.")
