"""The layers that the networks are made of. Tensors are (batch, time, channels)."""

from functools import reduce
from typing import Any

import keras
from keras import layers, ops

from nilmtk_attention_bitcn.networks.base import Tensor

Shape = tuple[Any, ...]
Ops = Any
"""`keras.ops`, or an ONNX `Graph`, which has some of the same names."""


class DilatedConv(layers.Layer):
    """Taps on the past, the present and the future (eq. 4), as one matrix product.

    `taps` are where it reads, in samples after the present.
    """

    def __init__(self, filters: int, taps: range, *, bias: bool = False, name: str) -> None:
        super().__init__(name=name)
        self.filters, self.taps, self.has_bias = filters, taps, bias

    def build(self, shape: Shape) -> None:
        inputs = len(self.taps) * shape[-1]
        self.kernel = self.add_weight(shape=(inputs, self.filters), name="kernel")
        if self.has_bias:
            self.bias = self.add_weight(shape=(self.filters,), initializer="zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        before, after = -min(self.taps), max(self.taps)
        padded = ops.pad(x, ((0, 0), (before, after), (0, 0)))
        taps = [padded[:, before + tap : tap - after or None] if tap else x for tap in self.taps]
        y = ops.matmul(ops.concatenate(taps, axis=-1), self.kernel)
        return y + self.bias if self.has_bias else y

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.filters)


class ValidConv(layers.Layer):
    """A convolution without padding, as matrix products: XLA's own is slow on long kernels."""

    def __init__(self, filters: int, taps: int, *, name: str) -> None:
        super().__init__(name=name)
        self.filters, self.taps = filters, taps

    def build(self, shape: Shape) -> None:
        self.kernel = self.add_weight(shape=(self.taps * shape[-1], self.filters), name="kernel")
        self.bias = self.add_weight(shape=(self.filters,), initializer="zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        if x.shape[1] == self.taps:  # One window, for which this is a dense layer.
            return (
                ops.matmul(ops.reshape(x, (-1, 1, self.kernel.shape[0])), self.kernel) + self.bias
            )
        # A product for each few taps needs far less memory than one for hundreds would.
        few = max(count for count in range(1, 11) if self.taps % count == 0)
        groups = _shifted(ops.concatenate(_shifted(x, few, 1), axis=-1), self.taps // few, few)
        kernels = ops.split(self.kernel, len(groups))
        return sum(map(ops.matmul, groups, kernels), self.bias)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, self.filters)


class LevelAttention(layers.Layer):
    """Multi-head self-attention across the blocks' outputs, at each time step (eqs. 8 and 9).

    The output projection is left to the dense layer that follows, as both are linear. Sums over
    the few levels and head channels are written out, so that every operation runs along time;
    on a CPU that is several times faster than millions of tiny matrix products.
    """

    def __init__(self, heads: int, head_size: int, dropout: float, *, name: str) -> None:
        super().__init__(name=name)
        self.heads, self.head_size, self.dropout = heads, head_size, dropout
        self.seed = keras.random.SeedGenerator(name="dropout")

    def build(self, shapes: list[Shape]) -> None:
        shape = (shapes[0][-1], self.head_size * self.heads)
        self.query = self.add_weight(shape=shape, name="query")
        self.key = self.add_weight(shape=shape, name="key")
        self.value = self.add_weight(shape=shape, name="value")

    def call(self, levels: list[Tensor], training: bool = False) -> Tensor:
        x = ops.stack(levels)
        count, (batch, time, _) = len(levels), ops.shape(levels[0])

        def project(kernel: Tensor) -> list[Tensor]:
            """For each channel of a head, (level, batch, time and head)."""
            parts = ops.split(kernel, self.head_size, axis=1)
            return [ops.reshape(ops.matmul(x, part), (count, batch, -1)) for part in parts]

        kept = None
        if training and self.dropout:
            # One mask a crop: drawing one for each time step would halve the speed of training.
            kept = keras.random.dropout(
                ops.ones((count, count, batch, 1), x.dtype), self.dropout, seed=self.seed
            )
        queries = project(self.query / self.head_size**0.5)
        mixed = attend(ops, count, queries, project(self.key), project(self.value), kept)
        by_level = [level for channel in mixed for level in ops.unstack(channel, count)]
        return ops.concatenate([ops.reshape(y, (batch, time, self.heads)) for y in by_level], -1)

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[0][:-1], len(shapes) * self.heads * self.head_size)


class Windows(layers.Layer):
    """Cuts each crop into a batch of windows, so that each starts with an empty memory."""

    def __init__(self, length: int) -> None:
        super().__init__()
        self.length = length

    def call(self, x: Tensor) -> Tensor:
        return ops.reshape(x, (-1, self.length, x.shape[-1]))

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (None, self.length, shape[-1])


class EndToEnd(layers.Layer):
    """Lays windows end to end again, like the crops that they were cut from."""

    def call(self, inputs: list[Tensor]) -> Tensor:
        windows, crops = inputs
        return ops.reshape(windows, (*ops.shape(crops)[:2], windows.shape[-1]))

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[1][:2], shapes[0][-1])


class Regroup(layers.Layer):
    """The same numbers with so many channels: steps are joined to make more, or split for fewer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels

    def call(self, x: Tensor) -> Tensor:
        return ops.reshape(x, (ops.shape(x)[0], -1, self.channels))

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (shape[0], None, self.channels)


def attend(
    ops: Ops,
    count: int,
    queries: list[Tensor],
    keys: list[Tensor],
    values: list[Tensor],
    kept: Tensor = None,
) -> list[Tensor]:
    """Each list has a tensor for each channel of a head, whose first axis is the `count` levels."""
    scores = [sum(q * k[j] for q, k in zip(queries, keys, strict=True)) for j in range(count)]
    highest = ops.stop_gradient(reduce(ops.maximum, scores))
    weights = [ops.exp(score - highest) for score in scores]
    total = sum(weights)
    if kept is not None:
        weights = [weight * kept[j] for j, weight in enumerate(weights)]
    return [sum(w * v[j] for j, w in enumerate(weights)) / total for v in values]


def tanh_gelu(x: Tensor) -> Tensor:
    """The approximation in eq. 6."""
    return ops.gelu(x, approximate=True)


def batch_norm(name: str) -> layers.Layer:
    """Keras's momentum of 0.99 would leave the statistics behind in a short training."""
    return layers.BatchNormalization(momentum=0.95, name=name)


def _shifted(x: Tensor, count: int, step: int) -> list[Tensor]:
    """Views of equal length, each starting `step` samples after the last."""
    return [x[:, tap * step : (tap + 1 - count) * step or None] for tap in range(count)]
