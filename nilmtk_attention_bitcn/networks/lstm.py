"""Keras's own recurrent layers, sequence to sequence."""

from dataclasses import dataclass, replace
from typing import Self

from nilmtk_attention_bitcn.networks.base import Network, Tensor


@dataclass(frozen=True)
class LSTMNetwork(Network):
    pads = False

    filters: int = 32
    window: int = 99
    bidirectional: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        from keras import layers, ops

        from nilmtk_attention_bitcn.networks.layers import EndToEnd, Windows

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
