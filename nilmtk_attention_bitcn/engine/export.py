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

from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.engine.onnx.building import answer_in_graph, checked_runtime
from nilmtk_attention_bitcn.engine.onnx.graph import Graph
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.whole_runs import whole_runs
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName, check_destination, write
from nilmtk_attention_bitcn.networks.base import Tensor
from nilmtk_attention_bitcn.networks.floors import trim
from nilmtk_attention_bitcn.networks.layers import Ops

LONGEST_TILE = 2**20


def export(model: PathName, out: PathName, *, tile: int = 8192) -> dict[str, Any]:
    """Write a model for another runtime, and return the period, tile, margin and appliances.

    Args:
        model: a saved model's folder, or a pretrained model's name.
        out: a file that ends in `.onnx` or, for LiteRT, `.tflite`.
        tile: about how many estimates one call gives.
    """
    path = check_destination(out, (".onnx", ".tflite"))
    if not 1 <= tile <= LONGEST_TILE:
        raise InputError(f"The tile must be from 1 to {LONGEST_TILE:,} samples, not {tile}.")
    built = (loaded := Model.load(model)).on_keras()
    tile = 1 if built.spec.slides else built.spec.whole_blocks(tile)
    sizes = {
        "period_seconds": built.spec.period,
        "tile": tile,
        "margin": built.context + built.spec.run_reach,
    }
    facts = {**sizes, "appliances": loaded.columns}
    write(
        path, _onnx(built, tile, facts) if path.suffix.lower() == ".onnx" else _litert(built, tile)
    )
    return facts


def _onnx(model: KerasModel, tile: int, facts: dict[str, Any]) -> bytes:
    checked_runtime(model)
    graph, length = Graph(model.spec.padded), tile + 2 * (model.context + model.spec.run_reach)
    watts = _masked(
        graph, lambda x: answer_in_graph(model, x)["watts"], graph.mains(), model.spec, length
    )
    metadata = {key: json.dumps(value) for key, value in facts.items()}
    return graph.serialized({"watts": watts}, (1, length), (1, tile), metadata)


def _litert(model: KerasModel, tile: int) -> bytes:
    if keras.backend.backend() != "tensorflow":
        raise InputError("Export to LiteRT needs TensorFlow. Unset KERAS_BACKEND.")
    length = tile + 2 * (model.context + model.spec.run_reach)
    mains = keras.Input(batch_shape=(1, length, 1), name="mains")
    watts = _masked(
        keras.ops, lambda x: trim(model(x)["watts"], model.spec.padded), mains, model.spec, length
    )
    signature = [keras.InputSpec(shape=mains.shape, dtype="float32", name="mains")]
    with TemporaryDirectory() as scratch, redirect_stdout(io.StringIO()):
        path = Path(scratch, "model.tflite")
        keras.Model(mains, watts).export(str(path), "litert", False, signature)
        return path.read_bytes()


def _masked(
    ops: Ops, estimate: Callable[[Tensor], Tensor], mains: Tensor, spec: ModelSpec, length: int
) -> Tensor:
    """NaN gets NaN for an estimate. The network sees the reading before it, or else the next."""

    def filled(x: Tensor) -> Tensor:
        steps = [2**power for power in range((length - 1).bit_length())]
        for step in steps:
            x = ops.where(ops.isnan(x), ops.concatenate([x[:, :step], x[:, :-step]], axis=1), x)
        for step in steps:
            x = ops.where(ops.isnan(x), ops.concatenate([x[:, step:], x[:, -step:]], axis=1), x)
        return x

    is_missing, nan = ops.isnan(trim(mains, spec.field.past)), np.float32("nan")
    watts = ops.where(is_missing, nan, estimate(filled(mains)))
    if not spec.run_reach:
        return watts
    length -= 2 * spec.field.past  # For `filled`, as the watts are shorter than the mains.
    return ops.where(trim(is_missing, spec.run_reach), nan, whole_runs(ops, filled(watts), spec))
