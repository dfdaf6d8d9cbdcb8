import numpy as np
import pytest
from scipy import stats

from nilmtk_attention_bitcn.studies.intervals import Sample, difference


def sample(errors):
    """From errors with a row a seed and a column a day."""
    days = errors.mean(axis=0)
    return Sample(errors.mean(axis=1), (days.sum() - days) / (len(days) - 1), "days")


def share_shown(seeds, days, luck_of_seed, luck_of_day, gap=0, trials=1000):
    """Of trials of two models that differ by a gap. Both find the same days hard."""
    rng, shown = np.random.default_rng(0), 0
    for _ in range(trials):
        hardness = rng.lognormal(3, 1, days)
        first, second = (
            hardness
            + rng.normal(0, luck_of_seed, (seeds, 1))
            + rng.normal(0, luck_of_day, days)
            + rng.exponential(0.3, (seeds, days))
            for _ in range(2)
        )
        shown += difference(sample(first + gap), sample(second)).sign > 0
    return shown / trials


@pytest.mark.parametrize(("seeds", "days"), [(2, 3), (3, 6), (3, 18)])
@pytest.mark.parametrize("luck", [(1, 0), (0, 1), (1, 2)])
def test_identical_models_are_told_apart_one_time_in_twenty_at_most(seeds, days, luck):
    assert share_shown(seeds, days, *luck) <= 0.05


def test_a_real_gap_is_found_however_much_the_days_differ():
    assert share_shown(3, 18, 0.3, 1, gap=2, trials=200) > 0.95


def test_one_seed_shows_nothing():
    assert share_shown(1, 18, 0, 0, gap=100, trials=5) == 0


def test_seeds_alone_give_welchs_interval_and_days_alone_the_paired_one():
    first, second = np.random.default_rng(0).normal(size=(2, 5))
    gaps = [
        difference(Sample(first), Sample(second)),
        difference(sample(first[None]), sample(second[None])),
    ]
    tests = [stats.ttest_ind(first, second, equal_var=False), stats.ttest_rel(first, second)]
    for gap, test in zip(gaps, tests, strict=True):
        ends = gap.mean - gap.margin, gap.mean + gap.margin
        assert ends == pytest.approx(tuple(test.confidence_interval()))
