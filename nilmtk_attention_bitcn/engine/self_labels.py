"""Labels for a house with no submeters: the model's surest estimates, and its owner's notes."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.special import expit

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data.profiles import COMMON_SHARE, Profile
from nilmtk_attention_bitcn.data.runs import run_bounds
from nilmtk_attention_bitcn.data.series import Stretch, Watts, joined, slots_of
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.errors import InputError

SURELY_OFF, SURELY_ON = 0.15, 0.7
LEAST_CONFIDENCE = 0.86
"""With less in an appliance, the model may be seeing a look-alike, and must not learn that."""
FEWEST_RUNS = 3
SLACK = 120
"""Seconds by which a noted time may be out."""
AROUND = 600
"""Seconds before and after a noted run, which show what else was on."""
MISTAKEN_SHARE = 0.3
"""Of a noted run's energy. Another appliance that is given so much was mistaken for it."""
LEAST_RISE = 60
"""Watts."""


def self_labels(spec: ModelSpec, outputs: Mapping[str, Watts]) -> Watts:
    """The surer half of each appliance's runs, 0 where it is surely off, and NaN elsewhere."""
    columns = zip(spec.profiles, outputs["watts"].T, expit(outputs["log_odds"].T), strict=True)
    return np.column_stack([_sure(*each, spec.period) for each in columns])


def _sure(profile: Profile, watts: Watts, on: Watts, period: float) -> Watts:
    is_on = watts >= profile.threshold
    if is_on.any() and np.average(on[is_on], weights=watts[is_on]) < LEAST_CONFIDENCE:
        return np.full_like(watts, np.nan)
    if is_on.mean() > COMMON_SHARE / 2:  # Its cycles are too many and too alike to choose among.
        return np.where((on > SURELY_ON) | (on < 1 - SURELY_ON), watts, np.nan)
    pause = 2 * profile.shortest_run
    near = maximum_filter1d(on, 3 + 2 * int(pause / period))
    labels = np.where(near < SURELY_OFF, watts, np.float32("nan"))
    runs = [slice(*each) for each in run_bounds(is_on, period, pause)]
    runs = [run for run in runs if (run.stop - run.start) * period >= 2 * pause]
    if len(runs) >= FEWEST_RUNS:
        sureness = np.array([np.average(on[run], weights=watts[run]) for run in runs])
        for run in np.array(runs)[sureness >= max(np.median(sureness), SURELY_ON)]:
            labels[run] = np.where(is_on[run] | (on[run] < SURELY_OFF), watts[run], np.nan)
    return labels


def noted_labels(
    spec: ModelSpec,
    stretches: Sequence[Stretch],
    outputs: Mapping[str, Watts],
    runs: pd.DataFrame,
    names: Sequence[Name],
) -> Watts:
    """The watts of these runs as the mains shows them, a column for each name. NaN elsewhere.

    An appliance that the model does not know is also taken to be off wherever nothing unexplained
    is about its size.
    """
    watts, power, known = outputs["watts"], outputs["power"], len(spec.profiles)
    mains = joined(stretches)
    slots = np.concatenate([each.start + np.arange(len(each)) for each in stretches])
    labels = np.full((len(mains), len(names)), np.nan, np.float32)
    slack, around = (int(np.ceil(each / spec.period)) for each in (SLACK, AROUND))
    cycling = (watts >= [each.threshold for each in spec.profiles]).mean(axis=0) > COMMON_SHARE / 2
    mistaken = np.zeros((len(names), known), bool)
    for start, end, name in runs[["start", "end", "appliance"]].itertuples(index=False):
        first, last = slots_of(pd.DatetimeIndex([start, end]), spec.period)
        first, last = first - slack, last + slack
        rows, column = np.flatnonzero((slots >= first) & (slots <= last)), names.index(name)
        if len(rows) < 0.9 * (last - first):
            raise InputError(f"The mains has no readings for the run of {name!r} at {start}.")
        near = slice(max(rows[0] - around, 0), rows[-1] + around + 1)
        others = cycling & (np.arange(known) != column)
        rest, inside = mains[near] - watts[near][:, others].sum(axis=1), rows - near.start
        levels = np.median(rest[: inside[0] + 1]), np.median(rest[inside[-1] :])
        height = rest[inside] - min(levels)
        if rest[inside].max() < max(levels) + LEAST_RISE:
            raise InputError(
                f"The mains does not rise for the run of {name!r} at {start}. Check the times and "
                "their zone."
            )
        labels[rows, column] = (
            np.minimum(height, power[rows, column]) if column < known else height
        ).clip(0)
        # What the model took this run for was not there.
        claims = watts[rows].sum(axis=0) > MISTAKEN_SHARE * labels[rows, column].sum()
        mistaken[column] |= claims & ~cycling & (np.arange(known) != column)
        labels[rows[:, None], np.flatnonzero(mistaken[column] & claims)] = 0
    for own, rivals in zip(labels.T[known:], mistaken[known:], strict=True):
        may_be_on, is_off = _by_size(mains, own, around)
        labels[np.ix_(may_be_on, np.flatnonzero(rivals))] = 0
        own[np.isnan(own) & is_off] = 0
    return labels


def _by_size(mains: Watts, noted: Watts, around: int) -> tuple[NDArray[np.bool_], ...]:
    """Where the mains has a load about as large as the noted runs, and where it has none."""
    level, length = np.nanquantile(noted, 0.9), 2 * int((~np.isnan(noted)).sum()) + 1
    height = mains - maximum_filter1d(minimum_filter1d(mains, length), length)
    may_be_on = maximum_filter1d((height > 0.75 * level) & (height < 1.3 * level), 2 * around + 1)
    return may_be_on, ~may_be_on & (height < 0.75 * level)
