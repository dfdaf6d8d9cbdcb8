"""A protocol file: which houses train and test which models. docs/experiments.md has the format."""

import re
import sys
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from nilmtk_attention_bitcn.appliances import Name, as_text
from nilmtk_attention_bitcn.config import Count, Positive, Whole
from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.studies.days import FORMULAS
from nilmtk_attention_bitcn.studies.paper import PRINTED
from nilmtk_attention_bitcn.studies.scores import ALWAYS_OFF, USUAL_METRICS

ROLES = ("train", "validate", "test")
ANY_POWER: dict[str, str | list[str]] = {
    "mains": ["active", "apparent"],
    "appliance": ["active", "apparent"],
}


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    """Some houses of a data set, within a window and then within a share of its rows."""

    data: str
    houses: list[int]
    start: Any = None
    end: Any = None
    share: tuple[float, float] = (0, 1)
    meters: dict[str, Count | list[Count]] = {}
    """By appliance, the number of the meter to read in these houses, or of several to add up."""

    def __post_init__(self) -> None:
        if not 0 <= self.share[0] < self.share[1] <= 1:
            raise InputError(f"A share is two rising numbers from 0 to 1, not {self.share}")


class Method(Struct, frozen=True):
    """A line of the protocol's models."""

    label: str
    class_path: str = field(name="class")
    options: dict[str, Any] = {}
    candidates: list[dict[str, Any]] = []
    """Further options. Each set is run, and the report takes the one that validates best."""


class Protocol(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    sample_rate: Count
    appliances: list[Name]
    models: list[Method]
    train: list[Part] = []
    validate: list[Part] = []
    test: list[Part] = []
    leave_one_out: list[Part] = []
    """In place of `train` and `test`: each house is tested on models trained on the others."""
    seeds: list[Whole] = field(default_factory=lambda: [0])
    power: dict[str, str | list[str]] = field(default_factory=ANY_POWER.copy)
    options: dict[str, Any] = {}
    """For this package's models."""
    paper: str | None = None
    notes: list[str] = []
    averaged: list[str] = []
    """The appliances in the report's means, if not all."""
    on_off_only: list[str] = []
    """Appliances whose watts are in doubt. They are left out of the means of errors."""
    metrics: list[str] = field(default_factory=USUAL_METRICS.copy)
    """Those in the report. The first decides the winner, and the second stands beside it."""
    thresholds: dict[str, Positive] = {}
    fallback: "Protocol | None" = None
    """For data that cannot meet this one."""

    def __post_init__(self) -> None:
        if self.paper and self.paper not in PRINTED:
            raise InputError(f"The paper has no such study. {suggestion(self.paper, PRINTED)}")
        if (self.train or self.test) if self.leave_one_out else not self.test:
            raise InputError("It needs either 'train' and 'test', or 'leave_one_out'")
        named = {key: getattr(self, key) for key in ("averaged", "on_off_only", "thresholds")}
        named["meters"] = [name for part in self.parts for name in part.meters]
        for key, names in named.items():
            if unknown := set(names) - set(map(as_text, self.appliances)):
                raise InputError(f"{key!r} has {sorted(unknown)}, which 'appliances' lacks")
        for metric in set(self.metrics or [""]) - set(FORMULAS):
            raise InputError(f"There is no metric {metric!r}. {suggestion(metric, FORMULAS)}")
        if any(len(each.candidates) > 1 for each in self.models) and not self.validate:
            raise InputError("Candidates are chosen on validation data, so add 'validate'")
        if any(each.label == ALWAYS_OFF for each in self.models):
            raise InputError(f"{ALWAYS_OFF!r} is in every study, so leave it out of the models")

    @classmethod
    def read(cls, path: Path) -> "Protocol":
        """Modules beside the file become importable, so that it can name a user's own model."""
        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            protocol = msgspec.convert(_spelt_out(table), cls)
        except (ValueError, msgspec.ValidationError) as error:
            unknown = re.search(r"unknown field `(.*?)`", str(error))
            keys = [*cls.__struct_fields__, *Part.__struct_fields__]
            cause = unknown and f"There is no key {unknown[1]!r}. {suggestion(unknown[1], keys)}"
            raise InputError(
                f"{path}: {cause or str(error).replace('`', '').replace('$.', '')}"
            ) from error
        sys.path.append(str(path.parent.resolve()))
        return protocol

    @property
    def parts(self) -> list[Part]:
        return [*self.train, *self.validate, *self.test, *self.leave_one_out]

    @property
    def houses(self) -> dict[str, set[int]]:
        """The numbers of those that it uses, by data set."""
        houses: dict[str, set[int]] = {}
        for part in self.parts:
            houses.setdefault(part.data, set()).update(part.houses)
        return houses


def _spelt_out(table: dict[str, Any]) -> dict[str, Any]:
    """With each model as a `Method`'s fields, and the fallback as a whole protocol."""
    if isinstance(changes := table.pop("fallback", None), dict):
        changes = _spelt_out(table | changes)
    if not isinstance(table.get("models"), Mapping):
        raise InputError("It needs a table of [models]")
    models = []
    for label, line in table["models"].items():
        options = line.copy() if isinstance(line, dict) else {"class": line}
        own = {key: options.pop(key) for key in ("class", "candidates") if key in options}
        models.append({"label": label, "options": options, **own})
    return table | {"models": models, "fallback": changes}
