"""The shared pass against the 599-sample windowed reference, in samples a second.

Both sides are the paper's network at 128 filters, with the same layers and compiler, and are
timed through the engine's own loops after a first call that compiles.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

import keras

from nilmtk_attention_bitcn import simulate_home
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.prediction import TILE, WINDOWS_AT_ONCE
from nilmtk_attention_bitcn.engine.schedule import batch_shape
from nilmtk_attention_bitcn.networks.attention_bitcn import AttentionBiTCNNetwork

HOME = simulate_home(0, days=14).resample("6s").ffill().drop(columns="kettle")


def best_rate(samples: int, work: Callable[[], object], repeats: int = 2) -> float:
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return samples / min(seconds)


def rates(options: Options, *, steps: int, rows: int) -> tuple[float, float]:
    """Samples a second that get an estimate, and that add to the loss."""
    estimator = Estimator(AttentionBiTCNNetwork(), replace(options, steps_per_epoch=1))
    houses, mains = [House.from_table(HOME)], HOME["mains"].iloc[:rows]
    estimator.fit(houses)
    estimator.predict(mains.iloc[:1])
    estimator.options = replace(options, steps_per_epoch=steps)
    shape = batch_shape(estimator.blueprint, options)
    return (
        best_rate(rows, lambda: estimator.predict(mains)),
        best_rate(steps * shape.crops * shape.scored, lambda: estimator.fit(houses)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, default=128, help="windows a training step")
    batch_size = parser.parse_args().batch_size
    paper = Options(recipe="paper", n_epochs=1, validation_fraction=0, verbose=False)
    literal = replace(paper, windowed=True, batch_size=batch_size)
    shared = rates(paper, steps=20, rows=10 * TILE)
    windowed = rates(literal, steps=max(1, 128 // batch_size), rows=10 * WINDOWS_AT_ONCE)
    print(f"{keras.backend.backend():<12}{'shared':>10}{'windowed':>10}{'ratio':>8}")
    for task, fast, slow in zip(("prediction", "training"), shared, windowed, strict=True):
        print(f"{task:<12}{fast:>10,.0f}{slow:>10.1f}{fast / slow:>8.0f}")
