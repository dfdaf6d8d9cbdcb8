"""The options dictionary of a model, checked."""

import difflib
import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from os import PathLike
from typing import Any

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.recipes import RECIPES, Recipe

SHORTEST_SEQUENCE = 33
"""What sixteen convolutions of three taps see with no dilation at all."""

_ALIASES = {
    "save-model-path": "save_model_path",
    "pretrained-model-path": "pretrained_model_path",
    "load_model_path": "pretrained_model_path",
    "load-model-path": "pretrained_model_path",
}


def _option(wanted: str, accepts: Callable[[Any], bool], default: Any = None) -> Any:
    return field(default=default, metadata={"wanted": wanted, "accepts": accepts})


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _is_positive(value: Any) -> bool:
    return _is_number(value) and value > 0


def _integer(least: int, default: int | None = None) -> Any:
    def accepts(value: Any) -> bool:
        return _is_number(value) and isinstance(value, Integral) and int(value) >= least

    return _option(f"an integer of at least {least}", accepts, default)


def _flag(default: bool | None) -> Any:
    return _option("True or False", lambda value: value in (True, False), default)


def _path() -> Any:
    return _option("a folder's path", lambda value: isinstance(value, str | PathLike))


def _are_z_scores(value: Any) -> bool:
    return isinstance(value, Mapping) and all(
        isinstance(each, Mapping) and _is_number(each.get("mean")) and _is_positive(each.get("std"))
        for each in value.values()
    )


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the recipe. docs/options.md says what each option means."""

    recipe: str | Recipe | None = _option(
        "'default' or 'paper'", lambda value: isinstance(value, Recipe) or value in list(RECIPES)
    )
    windowed: bool | None = _flag(None)
    sequence_length: int | None = _integer(SHORTEST_SEQUENCE)
    lookahead: float | None = _option(
        "seconds, 0 or more", lambda value: _is_number(value) and value >= 0
    )
    filters: int | None = _integer(1)
    n_epochs: int | None = _integer(0)
    steps_per_epoch: int | None = _integer(1)
    batch_size: int | None = _integer(1)
    samples_per_step: int | None = _integer(256)
    mixed_precision: bool = _flag(False)
    learning_rate: float | None = _option("a number above 0", _is_positive)
    validation_fraction: float = _option(
        "at least 0 and below 1", lambda value: _is_number(value) and 0 <= value < 1, 0.1
    )
    mains_mean: float | None = _option("a number", _is_number)
    mains_std: float | None = _option("a number above 0", _is_positive)
    appliance_params: Mapping[Name, Mapping[str, float]] | None = _option(
        "a dictionary such as {'fridge': {'mean': 200, 'std': 400}}", _are_z_scores
    )
    appliances: list[Name] | None = _option(
        "a list of names", lambda value: isinstance(value, list) and len(value) > 0
    )
    chunk_wise_training: bool = _flag(False)
    seed: int = _integer(0, default=0)
    verbose: bool = _flag(True)
    device: str | None = _option(
        "'cpu', 'cuda' or 'cuda:N'",
        lambda value: bool(re.fullmatch(r"cpu|cuda(:\d+)?", str(value))),
    )
    save_model_path: str | PathLike[str] | None = _path()
    pretrained_model_path: str | PathLike[str] | None = _path()

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if value is not None and not option.metadata["accepts"](value):
                wanted = option.metadata["wanted"]
                raise ValueError(f"The option {option.name!r} must be {wanted}, not {value!r}.")

    @classmethod
    def parse(cls, params: Mapping[str, Any] | None) -> "Options":
        """Read a dictionary in nilmtk-contrib's style, with any of its spellings."""
        known = [option.name for option in fields(cls)]
        values: dict[str, Any] = {}
        for key, value in (params or {}).items():
            name = _ALIASES.get(key, key)
            if name not in known:
                raise ValueError(f"There is no option {key!r}. {suggestion(key, known)}")
            if value is None:
                continue
            if name in values and values[name] != value:
                raise ValueError(f"{name!r} is given twice, as {values[name]!r} and {value!r}.")
            values[name] = value
        return cls(**values)

    def given(self, *names: str) -> list[str]:
        return [name for name in names if getattr(self, name) not in (None, {})]


def suggestion(wrong: object, known: Iterable[object]) -> str:
    """A sentence that offers the closest known name, or else all of them."""
    names = {str(name).lower(): name for name in known}
    close = difflib.get_close_matches(str(wrong).lower(), names, n=1)
    return f"Did you mean {names[close[0]]!r}?" if close else f"Choose from {list(names.values())}."


def check_keys(
    table: object, what: str, required: Collection[str], optional: Collection[str] = ()
) -> None:
    if not isinstance(table, Mapping):
        raise ValueError(f"Expected keys such as {list(required)} in {what}, not {table!r}.")
    known = [*required, *optional]
    for key in table:
        if key not in known:
            raise ValueError(f"There is no key {key!r} in {what}. {suggestion(key, known)}")
    if missing := [key for key in required if key not in table]:
        raise ValueError(f"The key {missing[0]!r} is missing from {what}.")
