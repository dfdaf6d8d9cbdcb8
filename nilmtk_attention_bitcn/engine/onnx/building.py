"""Making a model's ONNX graphs, and proving them against Keras."""

from contextlib import suppress
from dataclasses import replace

import keras
import numpy as np

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.keras_model import KerasModel
from nilmtk_attention_bitcn.engine.onnx.graph import Graph, ShortGraph, Symbol
from nilmtk_attention_bitcn.engine.onnx.lowering import lowered
from nilmtk_attention_bitcn.engine.onnx.runtime import OnnxRuntime
from nilmtk_attention_bitcn.engine.tiling import Runtime, with_context
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.networks.floors import trim


class NoOnnxForm(InputError):
    """ONNX cannot run this network, or would not give what Keras gives."""


def checked_runtime(model: KerasModel) -> OnnxRuntime:
    """With graphs that have given what Keras gives, on a made-up mains."""
    spec, kept = model.spec, 1 if model.spec.slides else model.spec.whole_blocks(64)
    builders = [Graph(spec.padded)]
    builders += [ShortGraph(spec.padded, spec.varying)] if spec.varying else []
    try:
        graphs = [each.serialized(answer_in_graph(model, each.mains())) for each in builders]
        runtime, mains = OnnxRuntime(spec, graphs), probe(kept)
        with keras.device(model.device):
            expected = model(with_context(mains, 0, kept, runtime.context)[None, :, None])
        for each in filter(None, (runtime, runtime.for_short)):
            tile = with_context(mains, 0, kept, each.context)[None]
            for name in expected.keys() - {"watts"}:  # Watts jump where the state changes.
                wanted = trim(keras.ops.convert_to_numpy(expected[name]), spec.padded)
                if not np.allclose(each.run(tile, name), wanted, 1e-3, 1e-4 * abs(wanted).max()):
                    raise ValueError("a layer has a setting that its ONNX form does not follow")
    except Exception as error:  # ONNX Runtime's errors have no narrower base.
        raise NoOnnxForm(f"{spec.network.name} cannot run on ONNX: {error}.") from error
    return runtime


def answer_in_graph(model: KerasModel, mains: Symbol) -> dict[str, Symbol]:
    """The model's outputs, for the samples that have their whole context."""

    def trunk(x: Symbol) -> list[Symbol]:
        kernel, (bias,) = map(keras.ops.convert_to_numpy, model.readout())
        units = graph.convolve(lowered(model.trunk, x), kernel, bias)
        return graph.split(units, model.head.units, axis=-1)

    graph = mains.graph
    answer = model.head.answer(graph, mains, trunk, list(model.constants.numpy().T))
    return {n: replace(graph.trimmed_to(x, graph.padded), trimmed=0) for n, x in answer.items()}


def probe(length: int) -> Watts:
    """A mains of loads of every size, each a few samples long."""
    levels = 10 ** np.random.default_rng(0).uniform(1.5, 3.7, length)
    return levels.repeat(3)[:length].astype(np.float32)


def fastest_runtime(model: KerasModel) -> Runtime:
    """ONNX Runtime on a CPU, if it gives what Keras gives. Otherwise Keras."""
    if model.device.startswith("cpu"):
        with suppress(NoOnnxForm):
            return checked_runtime(model)
    return model
