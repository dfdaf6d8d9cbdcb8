"""Running a model along stretches of mains, a tile at a time. Nothing here needs Keras."""

import json
import operator
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.series import Stretch, Watts

WINDOWS_AT_ONCE = 32
SHORT = 1024
"""Samples. A stretch that is no longer is mostly context."""
GRAIN = 16
"""Tiles are a multiple of this long, as a runtime keeps a plan for each length that it meets."""


@dataclass(frozen=True)
class Scope:
    """What a model's caller must know of it."""

    period: float
    reach: int
    """Samples on each side of a tile that are context only."""
    ahead: int
    """How many later samples an estimate depends on."""
    block: int
    """A tile is whole blocks of this many samples, counted from the start of its stretch."""
    windowed: bool
    """Whether a tile must be a single sample."""
    usual_watts: float
    """The mean of the mains that it trained on."""
    profiles: tuple[Profile, ...]
    footprints: tuple[Footprint, ...]

    def whole(self, samples: int) -> int:
        """Rounded up to whole blocks."""
        return samples + -samples % self.block

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Scope":
        saved = json.loads(text)
        profiles = tuple(map(Profile.from_saved, saved.pop("profiles")))
        footprints = tuple(Footprint(**each) for each in saved.pop("footprints"))
        return cls(**saved, profiles=profiles, footprints=footprints)


class Runtime(Protocol):
    scope: Scope
    tile: int
    """The most samples that a call should estimate."""
    threads: int
    """How many calls are worth making at once."""

    @property
    def for_short(self) -> "Runtime | None":
        """One that is quicker for short stretches, given whole and several at a time."""

    def __call__(self, tiles: Watts) -> Watts:
        """From (tile, time) to (tile, time, appliance), which lacks the context at each end."""


def predict(runtime: Runtime, stretches: Sequence[Stretch]) -> Watts:
    """A row for each slot of the stretches, laid end to end, and a column an appliance."""
    estimates = np.empty((sum(map(len, stretches)), len(runtime.scope.profiles)), np.float32)
    jobs = list(_jobs(runtime, stretches, split_like(estimates, stretches)))
    threads = min(runtime.threads, len(jobs))
    with ThreadPoolExecutor(max(threads, 1)) as pool:
        list((pool.map if threads > 1 else map)(operator.call, jobs))
    return estimates


def predict_part(runtime: Runtime, mains: Watts, first: int, count: int) -> Watts:
    """For `count` samples from `first`."""
    scope = runtime.scope
    length = count if scope.windowed else scope.whole(count + -count % GRAIN)
    seen = _with_context(mains, first, length, scope.reach)
    tiles = sliding_window_view(seen, 2 * scope.reach + 1) if scope.windowed else seen[None]
    return runtime(tiles).reshape(-1, len(scope.profiles))[:count]


def _jobs(
    runtime: Runtime, stretches: Sequence[Stretch], estimates: Sequence[Watts]
) -> Iterator[Callable[[], None]]:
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
            count = 2 * SHORT // (length + SHORT // 8)  # So that a batch fits the cache.
            for first in range(0, len(alike), count):
                yield partial(_fill_short, for_short, length, alike[first : first + count])


def _fill(runtime: Runtime, mains: Watts, first: int, rows: Watts) -> None:
    rows[:] = predict_part(runtime, mains, first, len(rows))


def _fill_short(runtime: Runtime, length: int, pieces: Sequence[tuple[Watts, Watts]]) -> None:
    seen = np.stack([_with_context(mains, 0, length, runtime.scope.reach) for mains, _ in pieces])
    for (_, rows), watts in zip(pieces, runtime(seen), strict=True):
        rows[:] = watts[: len(rows)]


def _with_context(mains: Watts, first: int, length: int, reach: int) -> Watts:
    """The end readings are repeated as far as the model sees."""
    return mains.take(np.arange(first - reach, first + length + reach), mode="clip")


def _tiles(runtime: Runtime, length: int) -> Iterator[tuple[int, int]]:
    """Of equal size, as a short last one would be nearly all context."""
    most = WINDOWS_AT_ONCE if runtime.scope.windowed else runtime.tile
    size = runtime.scope.whole(-(-length // -(-length // most)))
    return ((first, first + size) for first in range(0, length, size))


def split_like(rows: Watts, stretches: Sequence[Stretch]) -> list[Watts]:
    """Rows that were laid end to end, as one array a stretch."""
    return np.split(rows, np.cumsum([len(stretch) for stretch in stretches], dtype=int))[:-1]
