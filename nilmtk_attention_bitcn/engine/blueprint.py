"""Everything about a model except its weights, and the Keras model that it describes."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import keras
from keras import layers

from nilmtk_attention_bitcn.config import SHORTEST_SEQUENCE, Options
from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.profiles import Profile, ZScore
from nilmtk_attention_bitcn.engine.prediction import Scope
from nilmtk_attention_bitcn.networks.base import Network
from nilmtk_attention_bitcn.networks.inputs import MainsFeatures, usable_reach
from nilmtk_attention_bitcn.networks.layers import Tensor
from nilmtk_attention_bitcn.networks.readouts import GatedReadout, ZScoreReadout
from nilmtk_attention_bitcn.recipes import RECIPES, Recipe

PAPER_WINDOW = 599
INPUT_REACH = 2186

# Between these periods context is the same number of samples; beyond, the same time.
FINE_PERIOD, COARSE_PERIOD = 6, 120


@dataclass(frozen=True)
class Blueprint:
    network: Network
    recipe: str
    period: float
    """Seconds a sample."""
    input_reach: int
    """Samples on each side that the input features use up."""
    window: int | None
    """The window's length in the literal procedure; None on the shared pass."""
    mains_column: tuple[str, ...] = ()
    mains: ZScore = ZScore()
    profiles: tuple[Profile, ...] = ()
    steps_trained: int = 0
    footprints: tuple[Footprint, ...] = ()
    most_input_ahead: int | None = None

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES or not self.period > 0:
            raise ValueError(f"there is no {self.recipe!r} recipe at a period of {self.period} s")

    @property
    def cuts_context(self) -> bool:
        """Whether a window decides what is seen. A network that never pads is sized to fit it."""
        return bool(self.window) and self.network.pads

    @property
    def reach(self) -> int:
        """How many samples on each side of an estimate's block it depends on."""
        if self.window and self.cuts_context:
            return (self.window - 1) // 2
        return self.input_reach + self.network.reach

    @property
    def input_ahead(self) -> int:
        """How many later samples the input features depend on."""
        baselines = self.input_reach - self.input_reach % 2
        return baselines if self.most_input_ahead is None else min(baselines, self.most_input_ahead)

    @property
    def ahead(self) -> int:
        """How many later samples an estimate may depend on."""
        return min(self.input_ahead + self.network.ahead, self.network.block - 1 + self.reach)

    @property
    def context(self) -> int:
        """How many samples an estimate depends on."""
        return self.network.block + 2 * self.reach

    @property
    def margin(self) -> int:
        """How much shorter the output is than the input, at each end."""
        return self.input_reach if self.network.pads else self.reach

    @property
    def scope(self) -> Scope:
        return Scope(
            period=self.period,
            reach=self.reach,
            ahead=self.ahead,
            block=self.network.block,
            windowed=self.cuts_context,
            usual_watts=self.mains.mean,
            profiles=self.profiles,
            footprints=self.footprints,
        )

    @property
    def spare(self) -> int:
        """How many of the outputs at each end lack some of their context."""
        return self.reach - self.margin

    def estimates(self, outputs: Tensor) -> Tensor:
        """From the built model's outputs, the watts of the samples that had their whole context."""
        return outputs[:, self.spare : -self.spare or None, : len(self.profiles)]

    def build(self, seed: int, mixed_precision: bool = False) -> keras.Model:
        """Mains to estimates, in watts. The output is `margin` shorter at each end."""
        count = len(self.profiles)
        mains = keras.Input((None, 1))
        with _seeded(seed):
            if self.recipe == "paper":
                scale = 1 / self.mains.std
                x = layers.Rescaling(scale, -self.mains.mean * scale)(mains)
                z_scores = layers.Dense(count, name="head")(
                    _trunk(self.network, x, mixed_precision)
                )
                return keras.Model(mains, ZScoreReadout(count)(z_scores))
            x, levels = MainsFeatures(self.input_reach, self.input_ahead)(mains)
            if used_up := self.margin - self.input_reach:
                levels = layers.Cropping1D(used_up)(levels)
            units = count * GatedReadout.channels(levels.shape[-1])
            heads = layers.Dense(units, kernel_initializer="zeros", name="head")(
                _trunk(self.network, x, mixed_precision)
            )
            return keras.Model(mains, GatedReadout(count)([heads, levels]))


def plan(network: Network, options: Options, recipe: Recipe, period: float) -> Blueprint:
    """Size a new model for the options and the data's period. It has no appliances yet."""
    input_reach = 0
    if recipe.is_paper:
        network = network.as_in_paper()
    else:
        zoom = context_zoom(period)
        network = network.reaching(round(network.context // 2 * zoom))
        input_reach = usable_reach(max(1, INPUT_REACH * zoom) if recipe.reads_baselines else 1)
    if options.filters:
        network = replace(network, filters=int(options.filters))  # type: ignore[type-var]

    length = int(options.sequence_length or (PAPER_WINDOW if options.windowed else 0))
    allowed = (length - 1) // 2
    if length and input_reach + network.context // 2 > allowed:
        spare = allowed - SHORTEST_SEQUENCE // 2
        input_reach = usable_reach(min(input_reach, (spare + 1) // 2))
        if not (options.windowed and network.pads):
            network = network.reaching(min(network.context // 2, allowed - input_reach))
    window = length if options.windowed else None
    blueprint = Blueprint(network, recipe.name, period, input_reach, window)
    return blueprint if options.lookahead is None else _looking_ahead(blueprint, options.lookahead)


def _looking_ahead(blueprint: Blueprint, seconds: float) -> Blueprint:
    """The network may have two thirds of the future, and the input features get the rest."""
    allowed, network = int(seconds // blueprint.period), blueprint.network
    if blueprint.ahead <= allowed:
        return blueprint
    share = max(allowed * 2 // 3, allowed - blueprint.input_ahead)
    network = network.looking_ahead(min(network.ahead, share))
    if network.ahead > allowed:
        raise ValueError(
            f"At a period of {blueprint.period:g} s this network needs a lookahead of at least "
            f"{network.ahead * blueprint.period:g} s, not {seconds:g}."
        )
    return replace(blueprint, network=network, most_input_ahead=(allowed - network.ahead) // 2 * 2)


def context_zoom(period: float) -> float:
    """How many times the usual number of samples a model should see at this period."""
    return min(max(period, FINE_PERIOD), COARSE_PERIOD) / max(period, 1)


def _trunk(network: Network, x: Tensor, mixed_precision: bool) -> Tensor:
    """Only the trunk may use bfloat16, whose three digits are too few for watts."""
    usual = keras.config.dtype_policy()
    keras.config.set_dtype_policy("mixed_bfloat16" if mixed_precision else usual)
    try:
        return network(x)
    finally:
        keras.config.set_dtype_policy(usual)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras seeds new layers from Python's generator. The caller gets its own state back."""
    state = random.getstate()
    random.seed(int(seed))
    try:
        yield
    finally:
        random.setstate(state)
