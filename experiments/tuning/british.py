"""The CC BY houses, and varied copies of them on which the pretrained models train."""

from pathlib import Path

import numpy as np
import pandas as pd
from splits import Tables, read

APPLIANCES = ["fridge", "microwave", "dish washer", "washing machine", "kettle"]
FIRST_DAYS = [1, 4, 5, 6, 7, 8, 9, 10, 12, 13, 15, 16, 17, 18, 19]

# A recording's own period, and how many pieces are drawn from it. Drawn by length, the two long
# recordings would be nearly all of the training data.
RECORDINGS = {
    "ukdale/house2": (30, 24),
    "refit-30s/house2": (30, 12),
    "refit/house2": (8, 12),
    **{f"refit-first-days/house{house}": (8, 10) for house in FIRST_DAYS},
}
PIECE_SECONDS = 2 * 86_400
SLOWING, APPLIANCE_SCALE = 1.35, 1.25
"""The most that a copy differs from its recording, as a factor either way."""


def recording(data: Path, name: str, period: int) -> pd.DataFrame:
    return read(data / f"{name}.parquet", max(period, RECORDINGS[name][0]))


def varied_pieces(data: Path, names: list[str], period: int) -> Tables:
    rng = np.random.default_rng(0)
    pieces = []
    for name in names:
        own_period, count = RECORDINGS[name]
        table = recording(data, name, own_period)
        rows = min(len(table), PIECE_SECONDS // own_period)
        for first in rng.integers(len(table) - rows + 1, size=count):
            piece = _slowed(_rescaled(table.iloc[first : first + rows], rng), own_period, rng)
            piece = piece.resample(f"{period}s").mean().ffill()
            pieces.append(piece.reindex(columns=["mains", *APPLIANCES]))
    return pieces


def _rescaled(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """As if each appliance were a larger or a smaller one."""
    appliances = table.drop(columns="mains")
    scaled = appliances * APPLIANCE_SCALE ** rng.uniform(-1, 1, appliances.shape[1])
    mains = table["mains"] + (scaled - appliances).sum(axis=1)
    return scaled.assign(mains=mains.clip(lower=table["mains"].min()))


def _slowed(table: pd.DataFrame, period: int, rng: np.random.Generator) -> pd.DataFrame:
    """As if everything ran longer or shorter. Rows are repeated or dropped, so edges stay sharp."""
    rows = np.arange(0, len(table), SLOWING ** rng.uniform(-1, 1)).astype(int)
    times = pd.date_range(table.index[0], periods=len(rows), freq=f"{period}s")
    return table.iloc[rows].set_axis(times)
