"""The sequence-to-point network of Zhang et al. 2018, which the paper calls CNN."""

from dataclasses import dataclass, replace
from typing import Self

from nilmtk_attention_bitcn.networks.base import Network, Tensor

CONVOLUTIONS = ((30, 10), (30, 8), (40, 6), (50, 5), (50, 5))
"""Filters and taps."""

SPAN = 1 + sum(taps - 1 for _, taps in CONVOLUTIONS)


@dataclass(frozen=True)
class Seq2PointNetwork(Network):
    """A dense layer on each window is a convolution as long as what is left of the window."""

    pads = False
    paper_epochs = 2

    filters: int = 32
    """Of the dense layer, which has nearly all of the weights."""
    window: int = 99

    def __call__(self, x: Tensor) -> Tensor:
        from keras import layers

        from nilmtk_attention_bitcn.networks.layers import ValidConv

        shapes = [*CONVOLUTIONS, (self.filters, self.window - SPAN + 1)]
        for number, (filters, taps) in enumerate(shapes):
            x = layers.ReLU()(
                ValidConv(filters, taps, name=f"conv{number}" if number else "stem")(x)
            )
        return x

    @property
    def reach(self) -> int:
        return self.window // 2

    def reaching(self, reach: int) -> Self:
        return replace(self, window=2 * max(reach, SPAN // 2) + 1)

    def as_in_paper(self) -> Self:
        return replace(self, filters=1024, window=599)
