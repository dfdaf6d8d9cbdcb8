"""An ONNX graph that is written with the operators and the names of `keras.ops`.

A symbol is indexed as Keras tensors are, (batch, time, channels), but is laid out as an image,
(1, channels, batch, time): ONNX Runtime's fast convolutions are those for images, and every other
operation then runs along time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 20, 9
CHANNELS, TIME = 1, 3
_END = np.iinfo(np.int32).max


def _operator(kind: str, *, reflected: bool = False) -> Any:
    def apply(self: "Symbol", other: Any) -> "Symbol":
        if kind == "Add" and isinstance(other, int) and other == 0:  # As `sum` begins.
            return self
        return self.graph.each(kind, *((other, self) if reflected else (self, other)))

    return apply


@dataclass(frozen=True, eq=False)
class Symbol:
    graph: "Graph"
    name: str
    channels: int
    trimmed: int = 0
    """Samples cut off each end, of those that saw padding. What it is combined with follows."""
    step: int = 1
    """How many samples each of its time steps stands for."""
    parts: tuple["Symbol", ...] = ()
    """The symbols whose channels it joins, if it does."""

    __array_ufunc__ = None  # So that an array on the left defers to the reflected operators.
    __add__, __radd__ = _operator("Add"), _operator("Add", reflected=True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", reflected=True)
    __sub__, __truediv__, __gt__ = _operator("Sub"), _operator("Div"), _operator("Greater")

    @property
    def shape(self) -> tuple[None, None, int]:
        return None, None, self.channels

    def __getitem__(self, index: Any) -> "Symbol":
        """`x[number]`, which keeps its axis, `x[:, times]` or `x[..., channels]`."""
        if isinstance(index, int):
            return self.sliced(0, slice(index, index + 1))
        return self.sliced(CHANNELS if index[0] is ... else TIME, index[1])

    def sliced(self, axis: int, part: slice) -> "Symbol":
        bounds = (part.start or 0, _END if part.stop is None else part.stop, axis, part.step or 1)
        kept = len(range(self.channels)[part]) if axis == CHANNELS else self.channels
        return self.graph.node("Slice", self, *([each] for each in bounds), channels=kept)


def _elementwise(kind: str) -> Any:
    return lambda self, *operands: self.each(kind, *operands)


class Graph:
    abs, sign, sqrt = _elementwise("Abs"), _elementwise("Sign"), _elementwise("Sqrt")
    exp, log, sigmoid = _elementwise("Exp"), _elementwise("Log"), _elementwise("Sigmoid")
    maximum, minimum = _elementwise("Max"), _elementwise("Min")
    isnan, where = _elementwise("IsNaN"), _elementwise("Where")

    def __init__(self, padded: int = 0) -> None:
        self.padded = padded
        """Samples at each end of the trunk's output that have seen its convolutions' padding."""
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def mains(self) -> Symbol:
        """The graph's input, which comes as (batch, time, 1)."""
        by_channel = self.node("Transpose", Symbol(self, "mains", 1), perm=[2, 0, 1])
        return self.node("Unsqueeze", by_channel, [0])

    def trimmed_to(self, x: Symbol, trimmed: int) -> Symbol:
        more = (trimmed - x.trimmed) // x.step
        return replace(x[:, more:-more], trimmed=trimmed) if more > 0 else x

    def serialized(
        self,
        outputs: Mapping[str, Symbol],
        seen: tuple[int | str, ...] = ("tile", "seen"),
        kept: tuple[int | str, ...] = ("tile", "kept"),
        metadata: Mapping[str, str] | None = None,
    ) -> bytes:
        """A whole ONNX file. `seen` and `kept` are the batch and time of its input and outputs."""
        ends = [helper.make_tensor_value_info("mains", TensorProto.FLOAT, (*seen, 1))]
        for name, x in outputs.items():
            ends.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, (*kept, x.channels)))
            squeezed = self.node("Squeeze", x, [0]).name
            self._nodes.append(helper.make_node("Transpose", [squeezed], [name], perm=[1, 2, 0]))
        nodes = self._leading_to(set(outputs))
        used = {name for node in nodes for name in node.input}
        constants = [each for each in self._constants if each.name in used]
        model = helper.make_model(
            helper.make_graph(nodes, "attention-bitcn", ends[:1], ends[1:], constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        helper.set_model_props(model, dict(metadata or {}))
        return model.SerializeToString()

    def node(self, kind: str, *inputs: Any, channels: int = 0, **attributes: Any) -> Symbol:
        """Inputs that are not symbols become constants. Channels default to the widest input's."""
        symbols = [each for each in inputs if isinstance(each, Symbol)]
        trimmed = max(each.trimmed for each in symbols)
        names = [
            self.trimmed_to(each, trimmed).name
            if isinstance(each, Symbol)
            else self._constant(each)
            for each in inputs
        ]
        name = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [name], **attributes))
        channels = channels or max(each.channels for each in symbols)
        return Symbol(self, name, channels, trimmed, symbols[0].step)

    def each(self, kind: str, *operands: Any) -> Symbol:
        """An operation on each element. A constant is one number, or one for each channel."""
        shaped = [
            each if isinstance(each, Symbol) else np.float32(each).reshape(-1, 1, 1)
            for each in operands
        ]
        return self.node(kind, *shaped, channels=max(map(_channels, shaped)))

    def convolve(
        self, x: Symbol, kernel: Any, bias: Any = None, *, taps: range = range(1)
    ) -> Symbol:
        """With zeros beyond the ends. `kernel` has a row for each tap and channel."""
        if len(taps) == 1 and x.parts and min(part.channels for part in x.parts) > 1:
            # A product for each part saves copying them all together.
            kernels = np.split(kernel, np.cumsum([part.channels for part in x.parts])[:-1])
            first, *others = map(self.convolve, x.parts, kernels, [bias] + [None] * len(kernels))
            return sum(others, first)
        return self.convolve_valid(x, kernel, bias, taps.step, (-min(taps), max(taps)))

    def convolve_valid(
        self, x: Symbol, kernel: Any, bias: Any, dilation: int = 1, pads: tuple[int, int] = (0, 0)
    ) -> Symbol:
        filters = kernel.shape[1]
        return self.node(
            "Conv",
            x,
            np.array(kernel).reshape(-1, 1, x.channels, filters).T,
            np.zeros(filters, np.float32) if bias is None else bias,
            dilations=[1, dilation],
            pads=[0, pads[0], 0, pads[1]],
            channels=filters,
        )

    def concatenate(self, parts: Sequence[Symbol], axis: int) -> Symbol:
        joined = self.node("Concat", *parts, axis=(0, TIME, CHANNELS)[axis])
        channels = sum(part.channels for part in parts)
        return replace(joined, channels=channels, parts=tuple(parts)) if axis == -1 else joined

    def split(self, x: Symbol, count: int, axis: int) -> list[Symbol]:
        """Along the channels, whatever `axis` says: no formula splits anything else."""
        size = x.channels // count
        return [x[..., first : first + size] for first in range(0, x.channels, size)]

    def stop_gradient(self, x: Symbol) -> Symbol:
        return x

    def _leading_to(self, needed: set[str]) -> list[Any]:
        for node in reversed(self._nodes):
            needed.update(node.input if node.output[0] in needed else ())
        return [node for node in self._nodes if node.output[0] in needed]

    def _constant(self, value: Any) -> str:
        array = np.array(value, np.int64 if isinstance(value, list) else np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


class ShortGraph(Graph):
    """For whole stretches that are short beside their context, which only repeats their ends.

    Out there each layer is constant, from where the layers before it have reached. So it is worked
    out only that far, or as far as the later ones need, and its own ends are repeated beyond.
    """

    def __init__(self, padded: int, varying: int) -> None:
        super().__init__(padded)
        self.varying = varying
        """Samples beyond each end in which the trunk's input still varies. They must be given."""

    def trimmed_to(self, x: Symbol, trimmed: int) -> Symbol:
        return self._widened(x, trimmed, range(1)) if trimmed > x.trimmed else x

    def convolve(
        self, x: Symbol, kernel: Any, bias: Any = None, *, taps: range = range(1)
    ) -> Symbol:
        if len(taps) == 1:
            return super().convolve(x, kernel, bias)
        widened = self._widened(x, x.trimmed + x.step * max(map(abs, taps)), taps)
        return self.convolve_valid(widened, kernel, bias, taps.step)

    def _widened(self, x: Symbol, trimmed: int, taps: range) -> Symbol:
        more = (self._beyond(trimmed) - self._beyond(x.trimmed)) // x.step
        if any(pads := [more - min(taps), more + max(taps)]):  # Negative ones crop.
            x = self.node("Pad", x, [0, 0, 0, pads[0], 0, 0, 0, pads[1]], mode="edge")
        return replace(x, trimmed=trimmed)

    def _beyond(self, trimmed: int) -> int:
        return min(self.varying + trimmed, self.padded - trimmed)


def _channels(operand: Any) -> int:
    return operand.channels if isinstance(operand, Symbol) else len(operand)
