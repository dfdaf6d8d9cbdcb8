"""A model as one ONNX or LiteRT file: watts in and watts out, on a tile of fixed length."""

import io
import json
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import keras
import numpy as np

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.networks.graph import Graph
from nilmtk_attention_bitcn.networks.layers import Ops, Tensor


def interface(model: Model, tile: int) -> dict[str, Any]:
    """What the file's user must know. The tile is made to suit the model."""
    scope = model.blueprint.scope
    return {
        "period_seconds": scope.period,
        "tile": 1 if scope.windowed else scope.whole(tile),
        "margin": scope.reach,
        "appliances": [as_text(profile.name) for profile in scope.profiles],
    }


def to_onnx(model: Model, tile: int) -> bytes:
    graph, count = Graph(model.blueprint.spare), len(model.blueprint.profiles)
    length = tile + 2 * model.blueprint.reach
    watts = _masked(graph, model.in_graph, graph.input("mains"), length, tile)
    metadata = {key: json.dumps(value) for key, value in interface(model, tile).items()}
    return graph.serialized(watts, {"mains": (1, length, 1), "watts": (1, tile, count)}, metadata)


def to_litert(model: Model, tile: int) -> bytes:
    if keras.backend.backend() != "tensorflow":
        raise ValueError("Export to LiteRT needs TensorFlow. Unset KERAS_BACKEND.")
    length = tile + 2 * model.blueprint.reach
    mains = keras.Input(batch_shape=(1, length, 1), name="mains")
    watts = _masked(
        keras.ops, lambda x: model.blueprint.estimates(model.keras(x)), mains, length, tile
    )
    signature = [keras.InputSpec(shape=mains.shape, dtype="float32", name="mains")]
    with TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        path = Path(scratch, "model.tflite")
        keras.Model(mains, watts).export(str(path), "litert", False, signature)
        return path.read_bytes()


def _masked(
    ops: Ops, estimate: Callable[[Tensor], Tensor], mains: Tensor, length: int, tile: int
) -> Tensor:
    """NaN gets NaN for an estimate. The network sees the reading before it, or else the next."""
    steps = [2**power for power in range((length - 1).bit_length())]
    x = mains
    for step in steps:
        x = ops.where(ops.isnan(x), ops.concatenate([x[:, :step], x[:, :-step]], axis=1), x)
    for step in steps:
        x = ops.where(ops.isnan(x), ops.concatenate([x[:, step:], x[:, -step:]], axis=1), x)
    margin = (length - tile) // 2
    is_missing = ops.isnan(mains[:, margin : length - margin])
    return ops.where(is_missing, np.float32("nan"), estimate(x))
