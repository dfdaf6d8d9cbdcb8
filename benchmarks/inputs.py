"""Simulated readings, and a model for them. Speed depends on neither's values."""

from pathlib import Path

import numpy as np
import pandas as pd

import nilmtk_attention_bitcn as package

APPLIANCES = ["fridge", "microwave", "dish washer", "washing machine"]
ROWS = {"hour": 600, "day": 14_400, "month": 432_000, "year": 5_256_000}
"""At 6 s."""
PIECES, METERS = 5000, 300
SPANS = {"day": 8640, "week": 60_480}
"""The rows of each meter of a fleet, at 10 s."""
BRIEF = {"n_epochs": 1, "steps_per_epoch": 2, "validation_fraction": 0, "verbose": False}
WHOLE_CONTEXT = {"sequence_length": 10_000}
"""A model that trains on a day or two would otherwise get a smaller one."""


def home(rows: int, period: int = 6, columns: list[str] | None = None) -> pd.DataFrame:
    """A week with no gap, repeated."""
    week = package.simulate_home(0, days=7, period=period)[columns or ["mains", *APPLIANCES]]
    watts = np.resize(week.round(1).to_numpy(), (rows, week.shape[1]))
    times = pd.date_range("2024-01-01", periods=rows, freq=f"{period}s", tz="UTC", name="time")
    return pd.DataFrame(watts, times, week.columns, copy=False)


def mains(size: str) -> pd.DataFrame:
    """A size such as "month", or "month in pieces" for the same rows with long gaps."""
    table = home(ROWS[size.split()[0]], columns=["mains"])
    if size.endswith("pieces"):
        gaps = np.searchsorted(cuts(len(table)), np.arange(len(table)), side="right")
        table.index += pd.to_timedelta(gaps * 300, "s")
    return table


def cuts(rows: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(np.arange(1, rows), PIECES - 1, replace=False))


def arguments(table: pd.DataFrame) -> tuple[list, list]:
    """Of `partial_fit`."""
    return [table[["mains"]]], [(name, [table[[name]]]) for name in table if name != "mains"]


def write(folder: Path) -> dict[str, float]:
    from nilmtk_attention_bitcn.household.writing import write_table

    package.train(home(ROWS["day"]), folder / "model", overwrite=True, **BRIEF | WHOLE_CONTEXT)
    for size in [*ROWS, "month in pieces"]:
        for suffix in (".csv", ".parquet"):
            write_table(mains(size), folder / f"{size}{suffix}", suffix)
    for size in ("hour", "month", "year"):
        package.write_hdf5(folder / f"{size}.h5", {1: home(ROWS[size])}, overwrite=True)
    for name, rows in (("year", 31_536_000), ("tenth of a year", 3_153_600)):
        write_table(home(rows, 1, ["mains"]), folder / f"{name} at 1 s.csv", ".csv")
    week = home(SPANS["week"], 10, ["mains"])
    for span, rows in SPANS.items():
        (folder / f"fleet, {span}").mkdir(exist_ok=True)
        for meter in range(METERS):
            shifted = week.assign(mains=np.roll(week["mains"], 37 * meter) + meter % 50)
            write_table(shifted[:rows], folder / f"fleet, {span}" / f"{meter}.parquet", ".parquet")
    return {}
