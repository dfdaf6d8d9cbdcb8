import matplotlib
import pytest

from nilmtk_attention_bitcn import simulate_home

matplotlib.use("Agg")


@pytest.fixture(scope="session", autouse=True)
def _cache_of_its_own(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def home():
    """Ten days at one minute. Tests must not change it."""
    return simulate_home(1, days=10, period=60)
