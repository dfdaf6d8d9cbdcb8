"""Prediction on a CPU. ONNX Runtime starts at once, and takes tiles of any length."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import onnxruntime

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.spec import ModelSpec

onnxruntime.disable_telemetry_events()  # For Windows, and if it was loaded before this package.


class OnnxRuntime:
    """A `Runtime` of a graph for any tile and, where there is one, a second for short stretches."""

    def __init__(self, spec: ModelSpec, graphs: Sequence[bytes], is_short: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A tile for each core beats all cores on each tile.
        options.log_severity_level = 4
        self.spec, self.graphs, self.threads = spec, graphs, usable_cores()
        self.tile = 8192 * min(spec.network.block, 4)  # So that a layer's output fits the cache.
        self.context = spec.inputs.past + (spec.varying or 0) if is_short else spec.field.past
        self._session = onnxruntime.InferenceSession(graphs[0], options, ["CPUExecutionProvider"])

    @cached_property
    def for_short(self) -> "OnnxRuntime | None":
        return OnnxRuntime(self.spec, self.graphs[1:], True) if len(self.graphs) > 1 else None

    def run(self, tiles: Watts, *outputs: str) -> Watts:
        return np.concatenate(
            self._session.run(outputs or ["watts"], {"mains": tiles[..., None]}), -1
        )

    def __reduce__(self) -> Any:
        return type(self), (self.spec, self.graphs)


def usable_cores() -> int:
    is_linux = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if is_linux else os.cpu_count() or 1
