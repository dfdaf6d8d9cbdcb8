"""What the training data says of each meter, at the model's sample period."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import ZScore
from nilmtk_attention_bitcn.data.runs import run_bounds
from nilmtk_attention_bitcn.data.series import Watts

SMALLEST_LOAD = 10.0
"""Watts above standby. A smaller load is lost in the mains."""

COMMON_SHARE = 0.25
"""An appliance that is on for this share of the time, as a fridge is, is not rare."""

NEVER = 1000.0
"""A caution that no log-odds reach, for an appliance that the house was said to lack."""

MOST_ROWS = 5_000_000


def z_score_of(pieces: Sequence[Watts]) -> ZScore:
    watts = _sample(pieces)
    return ZScore(float(watts.mean(dtype=float)), max(float(watts.std(dtype=float)), 1))


@dataclass(frozen=True)
class Profile:
    """One appliance, in watts. The defaults are those of one that has never been seen on."""

    name: Name
    z_score: ZScore = ZScore()
    threshold: float = SMALLEST_LOAD
    """At or above this, the submeter says that it is on."""
    state_threshold: float = SMALLEST_LOAD
    """At or above this, an estimate says that it is on."""
    standby: float = 0.0
    peak: float = 0.0
    caution: float = 0.0
    """The log-odds above which the network says that it is on."""
    shortest_run: float = 0.0
    """Seconds. Anything shorter is no run of this appliance."""
    least_confidence: float = 0.0
    """With less than this over a whole recording, the appliance is taken to be absent."""
    weight: float = 1.0
    """Of its errors in the gated head's loss."""

    @property
    def was_on(self) -> bool:
        return self.peak > 0

    def updated(self, pieces: Sequence[Watts], caution: float = 0) -> "Profile":
        """With what these readings show. The first that show it on set z-score and caution."""
        watts = _sample(pieces)
        if not len(watts):
            return self
        # The cap keeps a load that never rests from being taken for its own standby.
        floor = float(np.clip(np.quantile(watts, 0.2), 0, SMALLEST_LOAD))
        working = watts[watts >= floor + SMALLEST_LOAD]
        if not len(working):
            return self
        threshold = floor + max(SMALLEST_LOAD, 0.02 * float(np.quantile(working, 0.9)))
        off = watts[watts < threshold]
        rarity = max(0, 1 - (1 - len(off) / len(watts)) / COMMON_SHARE)
        return replace(
            self,
            z_score=self.z_score if self.was_on else z_score_of(pieces),
            threshold=threshold,
            state_threshold=threshold,
            standby=max(float(np.median(off)), 0) if len(off) else 0.0,
            peak=max(self.peak, float(working.max())),
            caution=self.caution if self.was_on and self.caution < NEVER else caution * rarity,
            least_confidence=0,  # Its submeter shows that the house has it.
            weight=1,
        )

    def calibrated(self, truth: Watts, estimate: Watts) -> "Profile":
        """With the state threshold that has the best F1 on these rows, unless runs are whole."""
        estimate, on = estimate[~np.isnan(truth)], truth[~np.isnan(truth)] >= self.threshold
        if on.sum() < 100 or self.shortest_run or not self.was_on:
            return self

        def f1(threshold: float) -> float:
            said_on = estimate >= threshold
            return 2 * (said_on & on).sum() / (said_on.sum() + on.sum())

        others = np.geomspace(
            (self.standby + self.threshold) / 2, max(self.peak / 2, self.threshold), 24
        )
        return replace(self, state_threshold=float(max([self.threshold, *others], key=f1)))


def typical_run(
    pieces: Sequence[Watts], threshold: float, period: float, share: float = 0.5
) -> tuple[float, float] | None:
    """The watts and the length of run, in seconds, below which this share of the energy is used."""
    runs = [w[a:b] for w in pieces for a, b in run_bounds(w >= threshold, period)]
    if not runs:
        return None
    runs = [np.nan_to_num(run) for run in runs[:: 1 + sum(map(len, runs)) // MOST_ROWS]]
    watts, energies = np.concatenate(runs).clip(0), [run.sum() for run in runs]
    seconds = [len(run) * period for run in runs]
    watts = watts[:: 1 + len(watts) // 100_000]
    return _weighted_quantile(watts, watts, share), _weighted_quantile(seconds, energies, share)


def _weighted_quantile(values: ArrayLike, weights: ArrayLike, share: float) -> float:
    order = np.argsort(values)
    totals = np.cumsum(np.take(weights, order), dtype=float)
    return float(np.take(values, order[np.searchsorted(totals, share * totals[-1])]))


def thresholds(profiles: Iterable[Profile]) -> Watts:
    return np.array([profile.threshold for profile in profiles], np.float32)


def _sample(pieces: Sequence[Watts]) -> Watts:
    """The known readings, thinned evenly where there are millions."""
    stride = 1 + sum(len(piece) for piece in pieces) // MOST_ROWS
    watts = np.concatenate([piece[::stride] for piece in pieces])
    return watts[~np.isnan(watts)]
