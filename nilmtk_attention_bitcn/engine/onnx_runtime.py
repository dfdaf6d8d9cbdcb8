"""Prediction on a CPU. ONNX Runtime starts at once, and takes tiles of any length."""

import os

import numpy as np
import onnxruntime

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.prediction import Scope


class OnnxRuntime:
    tile = 8192

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # A tile for each core is faster than all cores on each tile.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self.graph = graph
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self.scope = Scope.from_json(self._session.get_modelmeta().custom_metadata_map["scope"])
        self.threads = usable_cores()

    def __call__(self, tiles: Watts) -> Watts:
        outputs = [self._session.run(None, {"mains": tile[None, :, None]})[0] for tile in tiles]
        return np.concatenate(outputs)

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return type(self), (self.graph,)


def usable_cores() -> int:
    is_linux = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if is_linux else os.cpu_count() or 1
