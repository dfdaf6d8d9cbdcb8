"""Which houses train, validate and test. docs/accuracy.md describes the data folder."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

Tables = list[pd.DataFrame]

REDD_JUDGED_BY_MAE = ["fridge", "microwave", "dish washer"]
"""REDD's houses meter one leg of the washer or both, so its watts do not carry over."""


@dataclass(frozen=True)
class Split:
    training: Tables
    scored: dict[str, Tables]
    validation: Tables = field(default_factory=list)


def read(path: Path, period: int) -> pd.DataFrame:
    return pd.read_parquet(path).resample(f"{period}s").mean().dropna(subset="mains")


def redd(data: Path, *houses: int) -> Tables:
    return [read(data / f"redd/house{house}.parquet", 6) for house in houses]


def six_two_two(data: Path, name: str, period: int | None = None) -> Tables:
    folder, own_period = {"UK-DALE": ("ukdale", 30), "REFIT": ("refit", 8)}[name]
    table = read(data / folder / "house2.parquet", period or own_period)
    first, second = len(table) * 6 // 10, len(table) * 8 // 10
    return [table.iloc[:first], table.iloc[first:second], table.iloc[second:]]


def final_split(data: Path, name: str) -> Split:
    """The only splits that score on test data. Never choose a setting on them."""
    if name == "REDD":
        return Split(redd(data, 2, 3, 4, 5, 6), {name: redd(data, 1)})
    training, validation, test = six_two_two(data, name)
    return Split([training], {name: [test]}, [validation])


def choosing_split(data: Path, name: str) -> Split:
    """A validation fifth, or REDD houses that are left out of 2 to 6, as in "REDD 3+5"."""
    if name.startswith("REDD"):
        left_out = [int(house) for house in name.removeprefix("REDD ").split("+")]
        others = [house for house in range(2, 7) if house not in left_out]
        return Split(redd(data, *others), {name: redd(data, *left_out)})
    training, validation, _ = six_two_two(data, name)
    scored = {name: [validation]}
    if name == "UK-DALE":
        houses = sorted((data / "refit-first-days").glob("*.parquet"))
        scored["UK-DALE to REFIT"] = [read(house, 30) for house in houses]
    return Split([training], scored)
