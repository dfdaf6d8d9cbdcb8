"""The options dictionary of a model, checked."""

import sys
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, fields
from os import PathLike
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, get_args

import msgspec
import numpy as np
from msgspec import Meta

from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.recipes import DEFAULT, RECIPES, Recipe

SHORTEST_SEQUENCE = 33
"""What sixteen convolutions of three taps see with no dilation at all."""

_ALIASES = {
    "save-model-path": "save_model_path",
    "pretrained-model-path": "pretrained_model_path",
    "load_model_path": "pretrained_model_path",
    "load-model-path": "pretrained_model_path",
}
_MOST = sys.float_info.max

# An error quotes the title.
Whole = Annotated[int, Meta(ge=0, title="an integer of at least 0")]
Count = Annotated[int, Meta(ge=1, title="an integer of at least 1")]
Length = Annotated[int, Meta(ge=SHORTEST_SEQUENCE, title="an integer of at least 33")]
Samples = Annotated[int, Meta(ge=256, title="an integer of at least 256")]
Number = Annotated[float, Meta(ge=-_MOST, le=_MOST, title="a number")]
Positive = Annotated[float, Meta(gt=0, le=_MOST, title="a number above 0")]
Seconds = Annotated[float, Meta(ge=0, le=_MOST, title="seconds, 0 or more")]
Fraction = Annotated[float, Meta(ge=0, lt=1, title="at least 0 and below 1")]
Flag = Annotated[bool | Literal[0, 1], Meta(title="True or False")]
Folder = Annotated[str, Meta(title="a folder's path")]
Device = Annotated[str, Meta(pattern=r"^(cpu|cuda(:\d+)?)$", title="'cpu', 'cuda' or 'cuda:N'")]
Kernel = Annotated[Literal[3, 5, 7, 9], Meta(title="3, 5, 7 or 9")]
Dilations = Annotated[tuple[Count, ...], Meta(min_length=1, title="a list of integers from 1")]
Names = Annotated[list[Any], Meta(min_length=1, title="a list of names")]
Recipes = Annotated[Literal["default", "paper"] | Recipe, Meta(title="'default' or 'paper'")]


@dataclass(frozen=True)
class ZScore:
    mean: Number = 0.0
    std: Positive = 1.0


ZScores = Annotated[dict[Any, ZScore], Meta(title="like {'fridge': {'mean': 200, 'std': 400}}")]


@dataclass(frozen=True)
class Options:
    """A model's options, each as in docs/options.md. None leaves the choice to the recipe."""

    recipe: Recipes | None = None
    windowed: Flag | None = None
    sequence_length: Length | None = None
    lookahead: Seconds | None = None
    filters: Count | None = None
    heads: Whole | None = None
    dropout: Fraction | None = None
    kernel_size: Kernel | None = None
    dilations: Dilations | None = None
    n_epochs: Whole | None = None
    steps_per_epoch: Count | None = None
    batch_size: Count | None = None
    samples_per_step: Samples | None = None
    mixed_precision: Flag = False
    simulated_homes: Flag = True
    learning_rate: Positive | None = None
    validation_fraction: Fraction = 0.1
    mains_mean: Number | None = None
    mains_std: Positive | None = None
    appliance_params: ZScores | None = None
    appliances: Names | None = None
    chunk_wise_training: Flag = False
    seed: Whole = 0
    verbose: Flag = True
    device: Device | None = None
    save_model_path: Folder | None = None
    pretrained_model_path: Folder | None = None

    def __post_init__(self) -> None:
        if isinstance(self.recipe, Mapping):  # Changes to the default, as a protocol writes them.
            check_keys(self.recipe, "the recipe", [], asdict(DEFAULT))
            object.__setattr__(self, "recipe", asdict(DEFAULT) | self.recipe)
        for option in fields(self):
            value = getattr(self, option.name)
            try:
                object.__setattr__(self, option.name, msgspec.convert(_plain(value), option.type))
            except msgspec.ValidationError as error:
                wanted = get_args(get_args(option.type | None)[0])[1].title  # type: ignore[operator]
                message = f"The option {option.name!r} must be {wanted}, not {value!r}."
                raise InputError(message) from error

    @classmethod
    def parse(cls, params: Mapping[str, Any] | None) -> "Options":
        """Read a dictionary in nilmtk-contrib's style, with any of its spellings."""
        known = [option.name for option in fields(cls)]
        values: dict[str, Any] = {}
        for key, value in (params or {}).items():
            if (name := _ALIASES.get(key, key)) not in known:
                raise InputError(f"There is no option {key!r}. {suggestion(key, known)}")
            if value is not None and name in values and values[name] != value:
                raise InputError(f"{name!r} is given twice, as {values[name]!r} and {value!r}.")
            values |= {} if value is None else {name: value}
        return cls(**values)

    @property
    def chosen_recipe(self) -> Recipe:
        recipe = self.recipe or "default"
        recipe = recipe if isinstance(recipe, Recipe) else RECIPES[recipe]
        return recipe if self.simulated_homes else recipe.without_simulation()


def check_keys(
    table: object, what: str, required: Collection[str], optional: Collection[str] = ()
) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"Expected keys such as {list(required)} in {what}, not {table!r}.")
    for key in table:
        if key not in (known := [*required, *optional]):
            raise InputError(f"There is no key {key!r} in {what}. {suggestion(key, known)}")
    if missing := [key for key in required if key not in table]:
        raise InputError(f"The key {missing[0]!r} is missing from {what}.")


def imported(path: str) -> Any:
    """What a user's `module.name` stands for."""
    try:
        return resolve_name(path)
    except (AttributeError, ImportError, ValueError) as error:
        raise InputError(f"Cannot import {path}: {error}.") from error


def _plain(value: Any) -> Any:
    """With Python's numbers and text for NumPy's numbers and for paths."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, PathLike) else value
