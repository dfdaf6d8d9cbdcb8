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
# ONNX Runtime would keep a device id and upload what it runs. It reads this when it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_NAMES = {
    "appliances": "set_on_threshold",
    "data.simulator.homes": "simulate_home",
    "engine.conformance": "check_network",
    "engine.export": "export",
    "household.adapting": "adapt",
    "household.disaggregation": "disaggregate",
    "household.evaluation": "evaluate",
    "household.fleet": "disaggregate_fleet",
    "household.live": "Stream",
    "household.training": "train",
    "meters.reader": "read_meter",
    "networks.base": "Network",
    "plugin.always_off": "AlwaysOff",
    "plugin.api": "ExperimentAPI",
    "plugin.checks": "check_experiment",
    "plugin.convert": "convert",
    "plugin.disaggregator": "NeuralDisaggregator",
    "plugin.hdf5": "write_hdf5",
    "plugin.models": "AttentionBiTCN AttentionBiTCNLite AttentionBiTCNNoAttention "
    "AttentionBiTCNNoGeLU BiLSTM BitcnNILM FCN LSTM Seq2Point",
    "studies.report.writing": "write_report",
    "studies.runner": "run_protocol",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
