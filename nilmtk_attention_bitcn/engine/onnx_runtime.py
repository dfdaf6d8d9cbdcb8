"""Prediction on a CPU. ONNX Runtime starts at once, and takes tiles of any length."""

import os
from functools import cached_property

import onnxruntime

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.prediction import Scope


class OnnxRuntime:
    tile = 8192

    def __init__(self, *graphs: bytes) -> None:
        """Those of `Model.graphs`."""
        options = onnxruntime.SessionOptions()
        # A tile for each core is faster than all cores on each tile.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self.graphs = graphs
        self._session = onnxruntime.InferenceSession(graphs[0], options, ["CPUExecutionProvider"])
        self.scope = Scope.from_json(self._session.get_modelmeta().custom_metadata_map["scope"])
        self.threads = usable_cores()

    @cached_property
    def for_short(self) -> "OnnxRuntime | None":
        return OnnxRuntime(self.graphs[1]) if len(self.graphs) > 1 else None

    def __call__(self, tiles: Watts) -> Watts:
        return self._session.run(None, {"mains": tiles[..., None]})[0]

    def __reduce__(self) -> tuple[type, tuple[bytes, ...]]:
        return type(self), self.graphs


def usable_cores() -> int:
    is_linux = hasattr(os, "sched_getaffinity")
    return len(os.sched_getaffinity(0)) if is_linux else os.cpu_count() or 1
