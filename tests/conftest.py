from contextlib import contextmanager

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


@pytest.fixture
def full_disk():
    """In its block, no file can grow past this many bytes."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def full_disk(most=8000):
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, usual[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    return full_disk
