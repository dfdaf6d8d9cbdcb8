"""Measured machines, to stand in for some of the made-up ones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.runs import run_bounds
from nilmtk_attention_bitcn.data.simulator.kinds import KINDS, Kind
from nilmtk_attention_bitcn.data.simulator.stages import Maker, Stages, between

SOURCES = ("tracebase", "eco", "rae")
"""The others are of houses in the panel, or too coarse."""

RUNS = {
    "dish washer": (8, 1800, 500, 1800, 14_400),
    "washing machine": (8, 600, 250, 1500, 14_400),
    "tumble dryer": (30, 300, 600, 900, 14_400),
    "microwave": (100, 60, 700, 10, 1500),
    "kettle": (300, 10, 1400, 25, 480),
    "toaster": (200, 10, 500, 25, 600),
    "coffee maker": (30, 200, 600, 20, 5000),
    "clothes iron": (100, 300, 600, 100, 5000),
    "vacuum cleaner": (100, 300, 400, 30, 3600),
}
"""What makes a run: watts to be on, the longest pause, the least peak, and its range of seconds."""

REAL_SHARE = 0.45
PERIOD = 6


def with_real_machines(data: Path) -> list[Kind]:
    """The simulator's kinds, each of which now draws a measured machine some of the time."""
    makers = {}
    for name in (*RUNS, "fridge"):
        files = sorted((data / "traces" / name).glob("*.parquet"))
        found = [(f.stem.startswith("rae"), _runs(f)) for f in files if f.stem.startswith(SOURCES)]
        makers[name] = [(american, runs) for american, runs in found if runs]
    makers["freezer"] = makers["fridge"]
    return [replace(k, maker=_mixed(k.maker, makers.get(k.name, []))) for k in KINDS]


def _runs(file: Path) -> list[Stages]:
    watts = pd.read_parquet(file)["watts"].dropna().to_numpy(float)
    if file.parent.name == "fridge":  # Some hours at a time, from one start to another.
        starts = np.flatnonzero(np.diff((watts > 35).astype(int)) > 0)
        cuts = starts[np.unique(starts // 3600, return_index=True)[1]]
        pieces = [each for each in np.split(watts, cuts)[1:-1] if 1000 < len(each) < 7200]
    else:
        on, pause, peak, shortest, longest = RUNS[file.parent.name]
        pieces = [watts[first:last] for first, last in run_bounds(watts > on, PERIOD, pause)]
        pieces = [w for w in pieces if w.max() > peak and shortest <= len(w) * PERIOD <= longest]
    return [np.column_stack([each, np.full(len(each), PERIOD)]) for each in pieces[:60]]


def _mixed(made_up: Maker, measured: list[tuple[bool, list[Stages]]]) -> Maker:
    def maker(rng: np.random.Generator, american: bool):
        local = [runs for is_american, runs in measured if is_american == american]
        if rng.random() > min(REAL_SHARE, len(local) / 12):
            return made_up(rng, american)
        runs = local[rng.integers(len(local))]
        scale = between(rng, 0.87, 1.15), between(rng, 0.75, 1.33)
        return lambda: runs[rng.integers(len(runs))] * scale

    return maker
