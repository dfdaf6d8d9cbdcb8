"""Keras's own recurrent layers, sequence to sequence."""

from dataclasses import dataclass, replace
from typing import Self

from keras import layers, ops

from nilmtk_attention_bitcn.networks.base import Network
from nilmtk_attention_bitcn.networks.layers import Shape, Tensor


@dataclass(frozen=True)
class LSTMNetwork(Network):
    pads = False

    filters: int = 32
    window: int = 99
    bidirectional: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        def memory(name: str, source: Tensor) -> Tensor:
            return layers.LSTM(self.filters, return_sequences=True, name=name)(source)

        windows = Windows(self.window)(x)
        features = memory("forwards", windows)
        if self.bidirectional:
            backwards = ops.flip(memory("backwards", ops.flip(windows, axis=1)), axis=1)
            features = layers.Concatenate()([features, backwards])
        return EndToEnd()([features, x])

    @property
    def reach(self) -> int:
        return 0

    @property
    def block(self) -> int:
        return self.window

    def reaching(self, reach: int) -> Self:
        return replace(self, window=2 * reach + 1)

    def as_in_paper(self) -> Self:
        return replace(self, filters=128, window=599)

    def is_variant_of(self, other: Network) -> bool:
        return isinstance(other, LSTMNetwork) and other.bidirectional == self.bidirectional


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
