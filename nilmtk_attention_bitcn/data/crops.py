"""Training batches, cut from the stretches as they are needed. No window is ever stored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from nilmtk_attention_bitcn.data import augmentation
from nilmtk_attention_bitcn.data.runs import run_bounds
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.data.simulator.teaching import MadeUpHomes
from nilmtk_attention_bitcn.recipes import Recipe

T = TypeVar("T")


@dataclass(frozen=True)
class BatchShape:
    crops: int
    scored: int
    """Samples in the middle of a crop that add to the loss."""
    margin: int
    """Samples on each side of them that are context only."""

    @property
    def length(self) -> int:
        return self.scored + 2 * self.margin


@dataclass(frozen=True)
class _Run:
    stretch: Stretch
    first: int
    last: int
    watts: Watts

    @classmethod
    def at(cls, stretch: Stretch, column: int, first: int, last: int) -> "_Run":
        """Where the submeter missed a reading, the one before is held."""
        watts = stretch.appliances[first:last, column]
        if (is_missed := np.isnan(watts)).any():
            watts = watts[np.maximum.accumulate(np.where(is_missed, 0, np.arange(len(watts))))]
        return cls(stretch, first, last, watts)


class _Lottery(Generic[T]):
    def __init__(self, items: Sequence[T], weights: ArrayLike) -> None:
        self._items, self._totals = items, np.cumsum(weights, dtype=np.float64)

    def draw(self, rng: Generator) -> T:
        return self._items[np.searchsorted(self._totals, rng.random() * self._totals[-1])]


class Crops:
    """Random crops, each from one stretch, with the recipe's augmentation."""

    def __init__(
        self,
        stretches: Sequence[Stretch],
        thresholds: Watts,
        period: float,
        recipe: Recipe,
        made_up: MadeUpHomes | None = None,
    ) -> None:
        self._made_up = made_up
        self._thresholds, self._period, self._recipe = thresholds, period, recipe
        self._stretches = _Lottery(stretches, [len(stretch) for stretch in stretches])
        self._runs: dict[int, _Lottery[_Run]] = {}
        for column, threshold in enumerate(thresholds):
            runs = [
                _Run.at(stretch, column, first, last)
                for stretch in stretches
                for first, last in run_bounds(stretch.appliances[:, column] >= threshold, period)
            ]
            if runs:
                # Blips, such as a door's light, would otherwise crowd out the real runs.
                weights = np.sqrt([max(run.watts.sum(), 1) for run in runs])
                self._runs[column] = _Lottery(runs, weights)

    def batches(
        self, shape: BatchShape, rng: Generator, steps: int = 1
    ) -> Iterator[tuple[Watts, Watts]]:
        """Endless mains and appliances, as (crop, time, meter). Margins have NaN for labels."""
        first, last = self._recipe.simulated_share, self._recipe.last_simulated_share
        for step in count():
            crops = []
            share = np.interp(step / steps, [0.2, 0.7], [first, last])
            if self._made_up:
                made_up = int(share * self._made_up.taught_share * shape.crops + rng.random())
                crops = [self._made_up_crop(self._made_up, shape, rng) for _ in range(made_up)]
            crops += [self._crop(shape, rng) for _ in range(shape.crops - len(crops))]
            mains, labels = (np.stack(part) for part in zip(*crops, strict=True))
            labels[:, : shape.margin] = labels[:, shape.margin + shape.scored :] = np.nan
            yield mains[..., None], labels

    def _crop(self, shape: BatchShape, rng: Generator) -> tuple[Watts, Watts]:
        stretch, row = self._place(rng)
        rows = np.arange(shape.length) + row - shape.margin - rng.integers(shape.scored)
        # Past its ends a stretch repeats its last reading, as it does in prediction.
        inside = rows.clip(0, len(stretch) - 1)
        mains, labels = stretch.mains[inside], stretch.appliances[inside]
        self._augment(mains, labels, rng)
        labels[rows != inside] = np.nan
        return mains, labels

    def _made_up_crop(
        self, homes: MadeUpHomes, shape: BatchShape, rng: Generator
    ) -> tuple[Watts, Watts]:
        """Left as it is, since a made-up home has variety of its own."""
        home = homes.draw(2 * shape.scored + shape.margin, rng)
        row, column = int(rng.integers(len(home))), rng.integers(len(self._thresholds))
        on = np.flatnonzero(home.appliances[:, column] >= self._thresholds[column])
        row = rng.choice(on) if len(on) and rng.random() < self._recipe.active_share else row
        first = np.clip(row - rng.integers(shape.scored), 0, len(home) - shape.scored)
        rows = np.arange(shape.length) + first - shape.margin
        return home.mains.take(rows, mode="wrap"), home.appliances.take(rows, 0, mode="wrap")

    def _place(self, rng: Generator) -> tuple[Stretch, int]:
        if self._runs and rng.random() < self._recipe.active_share:
            run = self._runs[rng.choice(list(self._runs))].draw(rng)
            return run.stretch, int(rng.integers(run.first, run.last))
        stretch = self._stretches.draw(rng)
        return stretch, int(rng.integers(len(stretch)))

    def _augment(self, mains: Watts, labels: Watts, rng: Generator) -> None:
        recipe, size = self._recipe, augmentation.crop_size(len(mains), self._period)
        for column in self._runs:
            # A recipe without swaps draws nothing here, so they do not move its seeded crops.
            if recipe.swapped_share and rng.random() < recipe.swapped_share:
                other = self._stretches.draw(rng)
                rows = (np.arange(len(mains)) + rng.integers(len(other))) % len(other)
                augmentation.swap(other.appliances[rows, column], mains, labels[:, column])
        for column, runs in self._runs.items():
            for _ in range(rng.poisson(recipe.pasted_runs * size)):
                run = runs.draw(rng).watts
                augmentation.paste(run, mains, labels[:, column], self._thresholds[column], rng)
        # Half of the crops go without, or the network would distrust a quiet house.
        if rng.random() < 0.5:
            for _ in range(rng.poisson(recipe.decoys * size)):
                augmentation.add_decoy(mains, self._period, rng)
        if rng.random() < 0.5:
            augmentation.add_base_load(mains, recipe.base_load, rng)
