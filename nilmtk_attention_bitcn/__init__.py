"""Attention-bitcn load disaggregation, as a NILMTK plugin.

Names are imported on first use, so that only those who need TensorFlow or NILMTK wait for them.
"""

import os
from importlib import import_module
from typing import Any

# TensorFlow reads these when it starts. Its pooling allocator keeps the large buffers of one
# step for the next; the system's gives them back and pays to fetch them again.
os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

_MODULES = {
    "AlwaysOff": "plugin.always_off",
    "AttentionBiTCN": "plugin.models",
    "AttentionBiTCNLite": "plugin.models",
    "AttentionBiTCNNoAttention": "plugin.models",
    "AttentionBiTCNNoGeLU": "plugin.models",
    "BiLSTM": "plugin.models",
    "BitcnNILM": "plugin.models",
    "ExperimentAPI": "plugin.experiment.api",
    "FCN": "plugin.models",
    "LSTM": "plugin.models",
    "Seq2Point": "plugin.models",
    "Stream": "tasks.live",
    "check_experiment": "plugin.experiment.checks",
    "convert": "plugin.convert",
    "disaggregate": "tasks.disaggregation",
    "disaggregate_fleet": "tasks.fleet",
    "evaluate": "tasks.evaluation",
    "export": "tasks.exporting",
    "read_meter": "tasks.reading",
    "run_protocol": "plugin.experiment.command",
    "set_on_threshold": "appliances",
    "simulate_home": "data.simulator",
    "train": "tasks.training",
    "write_hdf5": "plugin.hdf5",
    "write_report": "report.study",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
