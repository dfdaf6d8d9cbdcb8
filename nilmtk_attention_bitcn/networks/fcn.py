"""The fully convolutional network of Brewitt and Goddard 2018."""

from dataclasses import dataclass, replace
from typing import Self

from nilmtk_attention_bitcn.networks.base import Network, Tensor, centred, growing_dilations

STEM_REACH = 4
STEM_TAPS = range(-STEM_REACH, STEM_REACH + 1)


@dataclass(frozen=True)
class FCNNetwork(Network):
    filters: int = 32
    dilations: tuple[int, ...] = (2, 4, 8, 16, 32, 64, 128, 256)

    def __call__(self, x: Tensor) -> Tensor:
        from keras import layers

        from nilmtk_attention_bitcn.networks.layers import DilatedConv

        x = layers.ReLU()(DilatedConv(self.filters, STEM_TAPS, bias=True, name="stem")(x))
        for number, dilation in enumerate(self.dilations):
            x = DilatedConv(self.filters, centred(dilation), bias=True, name=f"conv{number}")(x)
            x = layers.ReLU()(x)
        return layers.Dense(2 * self.filters, activation="relu", name="mix")(x)

    @property
    def reach(self) -> int:
        return STEM_REACH + sum(self.dilations)

    def reaching(self, reach: int) -> Self:
        dilations = growing_dilations(len(self.dilations), reach - STEM_REACH, first=2)
        return replace(self, dilations=dilations)

    def as_in_paper(self) -> Self:
        return replace(self, filters=128)
