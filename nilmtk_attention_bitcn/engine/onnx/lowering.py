"""A Keras model's layers as ONNX operations, for prediction and for export."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import keras
import numpy as np

from nilmtk_attention_bitcn.engine.onnx.graph import TIME, Graph, Symbol
from nilmtk_attention_bitcn.networks.layers import attend

Lowering = Callable[[Graph, Any, Any], Symbol]
"""From the graph, a layer and its inputs, to its output. It may be wrong for a layer's rarer
settings, so each graph is checked against Keras."""


def lowered(trunk: keras.Model, x: Symbol) -> Symbol:
    """The output of a functional model, in which each layer is used once."""
    symbols = {id(trunk.inputs[0]): x}
    for layer in trunk.operations[1:]:
        inputs = keras.tree.map_structure(lambda each: symbols[id(each)], layer.input)
        symbols[id(layer.output)] = _lowered_layer(layer, inputs)
    return symbols[id(trunk.outputs[0])]


def _lowered_layer(layer: Any, inputs: Any) -> Symbol:
    if (kind := type(layer).__name__) not in _LOWERINGS:
        raise NotImplementedError(f"the layer {kind} has no ONNX form")
    graph = keras.tree.flatten(inputs)[0].graph
    x = _LOWERINGS[kind](graph, layer, inputs)
    activation = (
        layer.activation.__name__ if kind in ("Activation", "Conv1D", "Dense") else "linear"
    )
    if activation not in _ACTIVATIONS:
        raise NotImplementedError(f"the activation {activation} has no ONNX form")
    return _ACTIVATIONS[activation](graph, x)


def _conv1d(graph: Graph, layer: Any, x: Symbol) -> Symbol:
    kernel, *bias = layer.get_weights()
    (step,), span = layer.dilation_rate, (len(kernel) - 1) * layer.dilation_rate[0]
    kernel, bias = kernel.reshape(-1, layer.filters), bias or [None]
    if layer.padding == "valid":
        return graph.convolve_valid(x, kernel, bias[0], step)
    before = span if layer.padding == "causal" else span // 2
    return graph.convolve(x, kernel, bias[0], taps=range(-before, span - before + 1, step))


def _batch_norm(graph: Graph, layer: Any, x: Symbol) -> Symbol:
    """ONNX Runtime folds this into the convolution before it."""
    return graph.node("BatchNormalization", x, *layer.get_weights(), epsilon=layer.epsilon)


def _attention(graph: Graph, layer: Any, levels: list[Symbol]) -> Symbol:
    heads, size = layer.heads, layer.head_size
    kernels = keras.ops.convert_to_numpy(layer.projection())
    projected = [graph.trimmed_to(graph.convolve(x, kernels), graph.padded) for x in levels]
    parts = graph.split(graph.concatenate(projected, axis=0), 3 * size, axis=-1)
    mixed = attend(graph, len(levels), parts)
    channels = len(levels) * heads * size
    stacked = graph.concatenate(mixed, axis=0)
    return graph.node("Reshape", stacked, [1, channels, 0, 0], channels=channels)


def _windows(graph: Graph, layer: Any, x: Symbol) -> Symbol:
    return _swap_batch(graph, graph.node("Reshape", x, [x.channels, -1, 1, layer.length]))


def _end_to_end(graph: Graph, layer: Any, inputs: list[Symbol]) -> Symbol:
    windows, whole = inputs
    shape = graph.node("Concat", [1, -1], graph.node("Shape", whole, start=2), axis=0)
    return graph.node("Reshape", _swap_batch(graph, windows), shape, channels=windows.channels)


def _regroup(graph: Graph, layer: Any, x: Symbol) -> Symbol:
    by_time = graph.node(
        "Reshape", graph.node("Transpose", x, perm=[0, 2, 3, 1]), [0, 0, -1, layer.channels]
    )
    y = graph.node("Transpose", by_time, perm=[0, 3, 1, 2], channels=layer.channels)
    return replace(y, step=x.step * layer.channels // x.channels)


def _swap_batch(graph: Graph, x: Symbol) -> Symbol:
    return graph.node("Transpose", x, perm=[1, 0, 2, 3])


def _lstm(graph: Graph, layer: Any, x: Symbol) -> Symbol:
    def gates(weights: Any) -> Any:
        admit, forget, cell, emit = np.split(weights.T, 4)
        return np.concatenate([admit, emit, forget, cell])[None]

    kernel, recurrent, bias = map(gates, layer.get_weights())
    by_time = graph.node("Transpose", graph.node("Squeeze", x, [2]), perm=[2, 0, 1])
    biases = np.concatenate([bias, np.zeros_like(bias)], axis=1)
    states = graph.node("LSTM", by_time, kernel, recurrent, biases, hidden_size=layer.units)
    return graph.node("Transpose", states, perm=[2, 3, 1, 0], channels=layer.units)


_ACTIVATIONS: dict[str, Callable[[Graph, Symbol], Symbol]] = {
    "gelu": lambda graph, x: graph.node("Gelu", x),
    "linear": lambda graph, x: x,
    "relu": lambda graph, x: graph.node("Relu", x),
    "sigmoid": lambda graph, x: graph.sigmoid(x),
    "tanh": lambda graph, x: graph.node("Tanh", x),
    "tanh_gelu": lambda graph, x: graph.node("Gelu", x, approximate="tanh"),
}

_LOWERINGS: dict[str, Lowering] = {
    "Activation": lambda graph, layer, x: x,
    "Add": lambda graph, layer, parts: sum(parts[1:], parts[0]),
    "BatchNormalization": _batch_norm,
    "Concatenate": lambda graph, layer, parts: graph.concatenate(parts, axis=-1),
    "Conv1D": _conv1d,
    "Cropping1D": lambda graph, layer, x: x[:, layer.cropping[0] : -layer.cropping[1] or None],
    "Dense": lambda graph, layer, x: graph.convolve(x, *layer.get_weights()),
    "DilatedConv": lambda graph, layer, x: graph.convolve(x, *layer.get_weights(), taps=layer.taps),
    "Dropout": lambda graph, layer, x: x,
    "EndToEnd": _end_to_end,
    "Flip": lambda graph, layer, x: x.sliced(TIME, slice(-1, -(2**31), -1)),
    "LevelAttention": _attention,
    "LSTM": _lstm,
    "ReLU": lambda graph, layer, x: graph.node("Relu", x),
    "Regroup": _regroup,
    "SpatialDropout1D": lambda graph, layer, x: x,
    "ValidConv": lambda graph, layer, x: graph.convolve_valid(x, *layer.get_weights()),
    "Windows": _windows,
}
