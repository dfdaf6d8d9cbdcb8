"""NILMTK's frames, which may hold several kinds of power or none, as plain Series."""

import warnings
from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd
from nilmtk.measurement import PHYSICAL_QUANTITIES

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data.channels import Channel
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError

Frame: TypeAlias = pd.DataFrame | pd.Series
ApplianceFrames = Sequence[tuple[Name, Sequence[Frame]]]

OTHER_QUANTITIES = set(PHYSICAL_QUANTITIES) - {"power"}


def to_houses(
    mains: Sequence[Frame], appliances: ApplianceFrames, mains_column: tuple[str, ...]
) -> list[House]:
    """The arguments of `partial_fit`. Without a remembered column, the first house sets it."""
    check_is_list(mains, "The mains")
    names = [name for name, _ in appliances]
    for name, frames in appliances:
        check_is_list(frames, f"The readings of {name!r}")
        if names.count(name) > 1:
            raise InputError(f"{name!r} is given twice.")
        if len(frames) != len(mains):
            raise InputError(
                f"{name!r} has {len(frames)} frames for {len(mains)} houses. Give an empty or "
                "all-NaN frame for a house that does not meter it."
            )
    houses = []
    for number, frame in enumerate(mains):
        meters = {name: _power(each[number], _columns(each[number])) for name, each in appliances}
        houses.append(House.of(mains_power(frame, mains_column), meters))
        if houses[-1].has_labels:
            mains_column = mains_column or houses[-1].mains[0].column
    return houses


def mains_power(frame: Frame, remembered: tuple[str, ...]) -> pd.Series:
    """The remembered column, or else the frame's only power, with a warning."""
    columns = _columns(frame)
    for readings in columns:
        if Channel(readings).column == remembered:
            return readings
    readings = _power(frame, columns)
    if len(remembered) == 2 and Channel(readings).column and not readings.empty:
        warnings.warn(
            f"The model's mains, {remembered}, is absent, so {Channel(readings).column} is used.",
            stacklevel=1,
        )
    return readings


def check_is_list(frames: Sequence[Frame], what: str) -> None:
    if isinstance(frames, pd.DataFrame | pd.Series):
        raise TypeError(f"{what} must be a list of frames, one a house, not a single frame.")


def _power(frame: Frame, columns: list[pd.Series]) -> pd.Series:
    """The only column with readings, or else active power, or else apparent."""
    if len(columns) > 1:
        by_name = {Channel(readings).column: readings for readings in columns}
        for name in (("power", "active"), ("power", "apparent")):
            if name in by_name:
                return by_name[name]
        raise InputError(f"Cannot tell which of {list(frame)} is the power. Pass that one alone.")
    if not columns:
        return pd.Series(index=frame.index, dtype="float32")
    (readings,) = columns
    if isinstance(readings.name, tuple) and readings.name[0] in OTHER_QUANTITIES:
        raise InputError(
            f"The frame holds {readings.name[0]}, but the model needs power, in watts."
        )
    return readings


def _columns(frame: Frame) -> list[pd.Series]:
    columns = [frame] if isinstance(frame, pd.Series) else [each for _, each in frame.items()]
    return [readings for readings in columns if not pd.isna(readings.values).all()]
