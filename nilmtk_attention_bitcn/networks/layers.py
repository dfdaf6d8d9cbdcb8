"""The layers of the paper's network. Tensors are (batch, time, channels)."""

from functools import reduce
from typing import Any

import keras
from keras import layers, ops

Tensor = Any
Shape = tuple[Any, ...]


class DilatedConv(layers.Layer):
    """Three taps: the past, the present and the future (eq. 4), as one matrix product."""

    def __init__(self, filters: int, dilation: int, *, name: str) -> None:
        super().__init__(name=name)
        self.filters, self.dilation = filters, dilation

    def build(self, shape: Shape) -> None:
        self.kernel = self.add_weight(shape=(3 * shape[-1], self.filters), name="kernel")

    def call(self, x: Tensor) -> Tensor:
        padded = ops.pad(x, ((0, 0), (self.dilation, self.dilation), (0, 0)))
        past, future = padded[:, : -2 * self.dilation], padded[:, 2 * self.dilation :]
        return ops.matmul(ops.concatenate([past, x, future], axis=-1), self.kernel)

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.filters)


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

        queries = project(self.query / self.head_size**0.5)
        keys, values = project(self.key), project(self.value)
        scores = [sum(q * k[j] for q, k in zip(queries, keys, strict=True)) for j in range(count)]
        highest = ops.stop_gradient(reduce(ops.maximum, scores))
        weights = [ops.exp(score - highest) for score in scores]
        total = sum(weights)
        if training and self.dropout:
            # One mask a crop: drawing one for each time step would halve the speed of training.
            kept = keras.random.dropout(
                ops.ones((count, count, batch, 1)), self.dropout, seed=self.seed
            )
            weights = [weight * kept[j] for j, weight in enumerate(weights)]
        mixed = [sum(w * v[j] for j, w in enumerate(weights)) / total for v in values]
        by_level = [level for channel in mixed for level in ops.unstack(channel, count)]
        return ops.concatenate([ops.reshape(y, (batch, time, self.heads)) for y in by_level], -1)

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[0][:-1], len(shapes) * self.heads * self.head_size)


def tanh_gelu(x: Tensor) -> Tensor:
    """The approximation in eq. 6."""
    return ops.gelu(x, approximate=True)
