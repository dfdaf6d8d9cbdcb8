import matplotlib
import pytest

from nilmtk_attention_bitcn import simulate_home

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def home():
    """Ten days at one minute. Tests must not change it."""
    return simulate_home(1, days=10, period=60)
