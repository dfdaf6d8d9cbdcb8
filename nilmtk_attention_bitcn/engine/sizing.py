"""Sizing a new model for its options and its data."""

import math
from dataclasses import replace

from nilmtk_attention_bitcn.config import SHORTEST_SEQUENCE, Options
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.networks.base import Network, ReceptiveField
from nilmtk_attention_bitcn.networks.floors import usable_reach
from nilmtk_attention_bitcn.recipes import Recipe

SETTINGS = ("filters", "heads", "dropout", "kernel_size", "dilations")
"""The options that set a network's field of the same name."""

PAPER_WINDOW = 599
INPUT_REACH = 2186
LONGEST_RUN_REACH = 3600
"""Seconds."""

# Between these periods context is the same number of samples; beyond, the same time.
FINE_PERIOD, COARSE_PERIOD = 6, 120


def plan(network: Network, options: Options, period: float, longest: int = 0) -> ModelSpec:
    """A spec with no appliances yet. `longest` is a context to aim at if the options set none."""
    recipe, past = recipe_for(network, options), 0
    if recipe.fits_data:
        zoom = context_zoom(period)
        network = network.reaching(round(_half_context(network) * zoom))
        past = usable_reach(max(1, INPUT_REACH * zoom) if recipe.reads_floors else 1)
    else:
        network = network.as_in_paper()
    for name in SETTINGS:
        if (value := getattr(options, name)) is not None:
            if not hasattr(network, name):
                raise InputError(f"{network.name} has no field {name!r} for that option to set.")
            network = replace(network, **{name: value})  # type: ignore[type-var]

    length = options.sequence_length or (PAPER_WINDOW if options.windowed else longest)
    allowed = (length - 1) // 2
    if length and past + _half_context(network) > allowed:
        past = usable_reach(min(past, (allowed - SHORTEST_SEQUENCE // 2 + 1) // 2))
        if not (options.dilations or (options.windowed and network.pads)):
            network = network.reaching(min(_half_context(network), allowed - past))
        if not (options.windowed and network.pads):
            past = usable_reach(max(0, min(past, allowed - _half_context(network))))
    inputs = ReceptiveField(past, past - past % 2)
    spec = ModelSpec(network, recipe, period, inputs, length if options.windowed else None)
    if spec.context > (options.sequence_length or spec.context):
        raise InputError(f"{network.name} needs a sequence_length of at least {spec.context}.")
    if options.lookahead is not None:
        spec = _looking_ahead(spec, options.lookahead)
    if not (options.windowed or options.dilations):
        spec = _in_patches(spec)
    return replace(spec, most_run_reach=_most_run_reach(spec, options))


def recipe_for(network: Network, options: Options) -> Recipe:
    recipe = options.chosen_recipe
    return recipe if recipe.fits_data else replace(recipe, n_epochs=network.paper_epochs)


def context_zoom(period: float) -> float:
    """How many times the usual number of samples a model should see at this period."""
    return min(max(period, FINE_PERIOD), COARSE_PERIOD) / max(period, 1)


def _half_context(network: Network) -> int:
    return network.block // 2 + network.reach


def _in_patches(spec: ModelSpec) -> ModelSpec:
    """A step then has fewer time steps to learn from, so its gradient is noisier."""
    network, recipe = spec.network.in_patches(spec.recipe.patch), spec.recipe
    rate = recipe.learning_rate / math.sqrt(network.block / spec.network.block)
    return replace(spec, network=network, recipe=replace(recipe, learning_rate=rate))


def _most_run_reach(spec: ModelSpec, options: Options) -> int:
    """Telling a blip from a run may use only the context that the options leave to spare."""
    limits = [int(LONGEST_RUN_REACH / spec.period) if spec.recipe.whole_runs else 0]
    if options.sequence_length:
        limits.append((options.sequence_length - spec.context) // 2)
    if options.lookahead is not None:
        limits.append(int(options.lookahead // spec.period) - spec.field.future)
    return min(limits)


def _looking_ahead(spec: ModelSpec, seconds: float) -> ModelSpec:
    """The network may have two thirds of the future, and the input features get the rest."""
    allowed = int(seconds // spec.period)
    if spec.field.future <= allowed:
        return spec
    share = max(allowed * 2 // 3, allowed - spec.inputs.future)
    network = spec.network.looking_ahead(min(spec.network.future, share))
    if network.future > allowed:
        raise InputError(
            f"At a period of {spec.period:g} s this network needs a lookahead of at least "
            f"{network.future * spec.period:g} s, not {seconds:g}."
        )
    future = min(spec.inputs.future, (allowed - network.future) // 2 * 2)
    return replace(spec, network=network, inputs=replace(spec.inputs, future=future))
