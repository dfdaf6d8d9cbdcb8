"""Each fit is in a process of its own, as TensorFlow reads its flags once."""

import os
import subprocess
import sys
from unittest.mock import Mock

import keras
import pytest

from nilmtk_attention_bitcn.engine import compilations

pytestmark = pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="TensorFlow's")

FIT = """
from nilmtk_attention_bitcn import simulate_home
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.networks import FCNNetwork

options = Options("paper", filters=2, dilations=(2,), n_epochs=1, steps_per_epoch=2, verbose=False)
estimator = Estimator(FCNNetwork(), options)
estimator.fit([House.from_table(simulate_home(days=1, period=60))])
print(estimator.model.weights["head.kernel"].sum())
"""


def fit(cache):
    settings = {k: v for k, v in os.environ.items() if k != "TF_XLA_FLAGS"}
    settings["XDG_CACHE_HOME"] = str(cache)
    return subprocess.run([sys.executable, "-c", FIT], env=settings, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="The cache is elsewhere")
def test_a_compiled_step_is_used_again_and_no_cache_can_stop_training(tmp_path):
    first = fit(cache := tmp_path / "my cache")
    (kept,) = cache.glob("*/compiled/*")
    written = kept.stat().st_mtime_ns
    assert float(fit(cache).stdout) == float(first.stdout)
    assert kept.stat().st_mtime_ns == written

    kept.write_bytes(kept.read_bytes()[:300])
    assert fit(cache).stdout == first.stdout
    (tmp_path / "a file").touch()
    assert fit(tmp_path / "a file").stdout == first.stdout


def test_running_out_of_memory_is_raised_at_once_and_costs_no_compiled_step(tmp_path, monkeypatch):
    errors = pytest.importorskip("tensorflow").errors
    monkeypatch.setattr(compilations, "keep_compilations", lambda: tmp_path)
    (kept := tmp_path / "step.pb").touch()
    step = Mock(side_effect=errors.ResourceExhaustedError(None, None, "out of memory"))
    with pytest.raises(errors.ResourceExhaustedError):
        compilations.despite_damage(keras.Model(), step)
    assert step.call_count == 1
    assert kept.exists()
