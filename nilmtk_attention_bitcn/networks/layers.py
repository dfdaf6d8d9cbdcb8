"""The layers that the networks are made of. Tensors are (batch, time, channels)."""

from collections.abc import Sequence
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
        # Shifting after the product, and not before it, gives XLA a far quicker gradient.
        side_by_side = ops.concatenate(ops.split(self.kernel, len(self.taps)), axis=1)
        products = ops.split(ops.matmul(x, side_by_side), len(self.taps), axis=-1)
        y = reduce(ops.add, map(_moved, products, self.taps))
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

    def projection(self) -> Tensor:
        """One kernel for the scaled queries, the keys and the values."""
        return ops.concatenate([self.query / self.head_size**0.5, self.key, self.value], axis=1)

    def call(self, levels: list[Tensor], training: bool = False) -> Tensor:
        count, (batch, time, _) = len(levels), ops.shape(levels[0])
        kernel = ops.transpose(self.projection())
        rows = [ops.reshape(level, (-1, level.shape[-1])) for level in levels]
        x = ops.stack([ops.matmul(kernel, ops.transpose(each)) for each in rows])
        x = ops.reshape(x, (count, kernel.shape[0], batch, time))
        kept = None
        if training and self.dropout:
            # One mask a crop: drawing one for each time step would halve the speed of training.
            kept = keras.random.dropout(
                ops.ones((count, count, 1, batch, 1), x.dtype), self.dropout, seed=self.seed
            )
        mixed = attend(ops, count, ops.split(x, 3 * self.head_size, axis=1), kept)
        channels = self.head_size * count * self.heads
        y = ops.reshape(ops.concatenate(mixed), (channels, -1))
        # A transpose, as a product: XLA would fuse a real one with the sums, and slow them down.
        y = ops.matmul(ops.transpose(y), ops.eye(channels, dtype=y.dtype))
        return ops.reshape(y, (batch, time, channels))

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


def attend(ops: Ops, count: int, parts: list[Tensor], kept: Tensor = None) -> list[Tensor]:
    """The values, mixed across the `count` levels that are each tensor's first axis.

    `parts` has a tensor for each channel of a head: the queries, then the keys, then the values.
    """
    size = len(parts) // 3
    queries, keys, values = parts[:size], parts[size:-size], parts[-size:]

    def score(key: Sequence[Tensor]) -> Tensor:
        return sum(q * k for q, k in zip(queries, key, strict=True))

    by_level = rivals = [[k[j] for k in keys] for j in range(count)]
    if size == 1:  # The best key is then the greatest or the least.
        rivals = [[reduce(pick, (k for (k,) in by_level))] for pick in (ops.maximum, ops.minimum)]
    highest = ops.stop_gradient(reduce(ops.maximum, map(score, rivals)))
    weights = [ops.exp(score(key) - highest) for key in by_level]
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


def _moved(x: Tensor, samples: int) -> Tensor:
    """What comes so many samples later, with zeros beyond the ends."""
    if samples > 0:
        return ops.pad(x, ((0, 0), (0, samples), (0, 0)))[:, samples:]
    return ops.pad(x, ((0, 0), (-samples, 0), (0, 0)))[:, :samples] if samples else x


def _shifted(x: Tensor, count: int, step: int) -> list[Tensor]:
    """Views of equal length, each starting `step` samples after the last."""
    return [x[:, tap * step : (tap + 1 - count) * step or None] for tap in range(count)]
