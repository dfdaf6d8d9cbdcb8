import numpy as np
import pytest
from helpers import readings

from nilmtk_attention_bitcn.data.footprints import MOST_MARKS, Footprint
from nilmtk_attention_bitcn.data.series import to_stretches


@pytest.mark.parametrize("seed", range(20))
def test_a_footprint_knows_any_part_of_its_house_and_no_other(seed):
    rng = np.random.default_rng(seed)
    seen, other = (readings(rng.uniform(50, 900, 20_000)) for _ in range(2))
    footprint = Footprint.of(to_stretches(seen.drop(seen.index[500:3000]), 6), 6)
    first = rng.integers(3000, 19_000)
    assert footprint.is_in(to_stretches(seen[first : first + 600], 6))
    assert not footprint.is_in(to_stretches(other[first : first + 600], 6))
    assert not footprint.is_in(to_stretches(seen[500:3000], 6))
    assert not footprint.is_in([])


def test_a_footprint_is_small_however_long_the_data():
    years = to_stretches(readings(np.ones(100_000), period=900), 900)
    assert len(Footprint.of(years, 900).marks) <= MOST_MARKS
