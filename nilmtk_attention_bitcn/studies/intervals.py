"""How far a difference between two models can be trusted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Sample:
    """One model's score, with what it would have been by other luck."""

    seeds: Sequence[float]
    left_out: Sequence[float] = ()
    """The mean over the seeds, with each unit of the test data left out in turn."""
    units: str = ""
    """What those are: "days" or "houses"."""
    is_random: bool = True

    def scaled(self, factor: float) -> "Sample":
        seeds, left_out = ([factor * x for x in each] for each in (self.seeds, self.left_out))
        return Sample(seeds, left_out, self.units, self.is_random)


@dataclass(frozen=True)
class Difference:
    mean: float
    margin: float
    """Half the width of the interval. NaN if there is none."""
    over: Sequence[str]
    """The kinds of luck that the interval allows for."""

    @property
    def sign(self) -> int:
        """0 unless the interval excludes zero. One seed shows nothing, as twins differ too."""
        is_shown = "seeds" in self.over and abs(self.mean) > self.margin
        return int(np.sign(self.mean)) if is_shown else 0


def difference(first: Sample, second: Sample) -> Difference:
    """The first's mean less the second's, with a Student's t interval.

    Both were tested on the same days or houses, so that variance is the jackknife's of the paired
    differences. Their seeds are independent. Welch and Satterthwaite's rule joins the three.
    """
    variances, over = [], []  # Each with its degrees of freedom.
    if (count := len(first.left_out)) > 1 and count == len(second.left_out):
        paired = np.subtract(first.left_out, second.left_out)
        variances.append(((count - 1) * paired.var(), count - 1))
        over.append(first.units)
    seeds = [each.seeds for each in (first, second) if each.is_random]
    if all(len(each) > 1 for each in seeds):
        variances += [(np.var(each, ddof=1) / len(each), len(each) - 1) for each in seeds]
        over.append("seeds")
    total = sum(variance for variance, _ in variances) if over else math.nan
    margin = total
    if total > 0:
        freedom = total**2 / sum(variance**2 / degrees for variance, degrees in variances)
        margin = stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * math.sqrt(total)
    return Difference(float(np.mean(first.seeds) - np.mean(second.seeds)), float(margin), over)
