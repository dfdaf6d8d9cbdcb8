"""Running a model along stretches of mains, a tile at a time. Nothing here needs Keras."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.engine.spec import ModelSpec

SHORT = 1024
"""Samples. A stretch that is no longer is mostly context."""
GRAIN = 16
"""Tiles are a multiple of this long, as a runtime keeps a plan for each length that it meets."""


class Runtime(Protocol):
    """What runs a model: ONNX Runtime or Keras."""

    spec: ModelSpec
    context: int
    """Samples on each side of a tile that it must be given, and does not estimate."""
    tile: int
    """About how many samples a call should take in."""
    threads: int
    """How many calls are worth making at once."""

    @property
    def for_short(self) -> "Runtime | None":
        """A runtime that is quicker for short stretches, given whole and several at a time."""

    def run(self, tiles: Watts, *outputs: str) -> Watts:
        """From (tile, time) to (tile, time, appliance), which lacks the context at each end.

        It gives the watts, or else these outputs side by side.
        """


def predict(runtime: Runtime, stretches: Sequence[Stretch], *outputs: str) -> Watts:
    """A row for each slot of the stretches, laid end to end, and a column an appliance."""
    estimates = np.empty(
        (sum(map(len, stretches)), max(1, len(outputs)) * len(runtime.spec.profiles)), np.float32
    )
    jobs = list(_jobs(runtime, stretches, split_like(estimates, stretches)))
    threads = min(runtime.threads, len(jobs))
    with ThreadPoolExecutor(max(threads, 1)) as pool:
        list((pool.map if threads > 1 else map)(lambda job: job(*outputs), jobs))
    return estimates


def predict_part(runtime: Runtime, mains: Watts, first: int, count: int, *outputs: str) -> Watts:
    """The estimates for `count` samples of a stretch's mains, from `first`."""
    spec = runtime.spec
    length = count if spec.slides else spec.whole_blocks(count + -count % GRAIN)
    seen = with_context(mains, first, length, runtime.context)
    tiles = sliding_window_view(seen, 2 * runtime.context + 1) if spec.slides else seen[None]
    return np.concatenate(runtime.run(tiles, *outputs))[:count]


def _jobs(
    runtime: Runtime, stretches: Sequence[Stretch], estimates: Sequence[Watts]
) -> Iterator[Callable[..., None]]:
    """Each fills its own rows: a tile of a stretch, or a batch of short stretches of one length."""
    for_short = runtime.for_short if any(len(each) <= SHORT for each in stretches) else None
    by_length: dict[int, list[tuple[Watts, Watts]]] = {}
    for stretch, rows in zip(stretches, estimates, strict=True):
        if for_short and len(rows) <= SHORT:
            by_length.setdefault(len(rows) + -len(rows) % GRAIN, []).append((stretch.mains, rows))
        else:
            for first, last in _tiles(runtime, len(rows)):
                yield partial(_fill, runtime, stretch.mains, first, rows[first:last])
    if for_short:
        for length, alike in by_length.items():
            count = for_short.tile // 3 // (length + SHORT // 8)  # So that a batch fits the cache.
            for first in range(0, len(alike), count):
                yield partial(_fill_short, for_short, length, alike[first : first + count])


def _fill(runtime: Runtime, mains: Watts, first: int, rows: Watts, *outputs: str) -> None:
    rows[:] = predict_part(runtime, mains, first, len(rows), *outputs)


def _fill_short(
    runtime: Runtime, length: int, pieces: Sequence[tuple[Watts, Watts]], *outputs: str
) -> None:
    seen = np.stack([with_context(mains, 0, length, runtime.context) for mains, _ in pieces])
    for (_, rows), watts in zip(pieces, runtime.run(seen, *outputs), strict=True):
        rows[:] = watts[: len(rows)]


def with_context(mains: Watts, first: int, length: int, context: int) -> Watts:
    """The end readings are repeated as far as the model sees."""
    return mains.take(np.arange(first - context, first + length + context), mode="clip")


def _tiles(runtime: Runtime, length: int) -> Iterator[tuple[int, int]]:
    """Of equal size, as a short last one would be nearly all context."""
    size = runtime.spec.whole_blocks(-(-length // -(-length // most_at_once(runtime))))
    return ((first, first + size) for first in range(0, length, size))


def most_at_once(runtime: Runtime) -> int:
    """How many estimates a call should give. In the literal procedure each takes a whole window."""
    return max(1, runtime.tile // runtime.spec.context) if runtime.spec.slides else runtime.tile


def split_like(rows: Watts, stretches: Sequence[Stretch]) -> list[Watts]:
    """Rows that were laid end to end, as one array a stretch."""
    return np.split(rows, np.cumsum([len(stretch) for stretch in stretches], dtype=int))[:-1]


def with_appliances(stretches: Sequence[Stretch], rows: Watts) -> list[Stretch]:
    """Copies whose appliances are these rows, which lie end to end."""
    parts = zip(stretches, split_like(rows, stretches), strict=True)
    return [Stretch(stretch.start, stretch.mains, own) for stretch, own in parts]
