"""Running a model along stretches of mains, a tile at a time. Nothing here needs Keras."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.series import Stretch, Watts

WINDOWS_AT_ONCE = 32
GRAIN = 64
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

    def __call__(self, tiles: Watts) -> Watts:
        """From (tile, time) to (tile, time, appliance), which lacks the context at each end."""


def predict(runtime: Runtime, stretches: Sequence[Stretch]) -> Watts:
    """A row for each slot of the stretches, laid end to end, and a column an appliance."""
    estimates = np.empty((sum(map(len, stretches)), len(runtime.scope.profiles)), np.float32)

    def fill(mains: Watts, first: int, rows: Watts) -> None:
        rows[:] = predict_part(runtime, mains, first, len(rows))

    tiles = [
        (stretch.mains, first, rows[first:last])
        for stretch, rows in zip(stretches, split_like(estimates, stretches), strict=True)
        for first, last in _tiles(runtime, len(stretch))
    ]
    threads = min(runtime.threads, len(tiles))
    with ThreadPoolExecutor(max(threads, 1)) as pool:
        list((pool.map if threads > 1 else map)(lambda tile: fill(*tile), tiles))
    return estimates


def predict_part(runtime: Runtime, mains: Watts, first: int, count: int) -> Watts:
    """For `count` samples from `first`. The end readings are repeated as far as the model sees."""
    scope = runtime.scope
    length = count if scope.windowed else scope.whole(count + -count % GRAIN)
    places = np.arange(first - scope.reach, first + length + scope.reach)
    seen = mains.take(places, mode="clip")
    tiles = sliding_window_view(seen, 2 * scope.reach + 1) if scope.windowed else seen[None]
    return runtime(tiles).reshape(-1, len(scope.profiles))[:count]


def _tiles(runtime: Runtime, length: int) -> Iterator[tuple[int, int]]:
    """Of equal size, as a short last one would be nearly all context."""
    most = WINDOWS_AT_ONCE if runtime.scope.windowed else runtime.tile
    size = runtime.scope.whole(-(-length // -(-length // most)))
    return ((first, first + size) for first in range(0, length, size))


def split_like(rows: Watts, stretches: Sequence[Stretch]) -> list[Watts]:
    """Rows that were laid end to end, as one array a stretch."""
    return np.split(rows, np.cumsum([len(stretch) for stretch in stretches], dtype=int))[:-1]
