"""BitcnNILM (Jia et al. 2021), on which the paper builds."""

from dataclasses import dataclass, replace
from typing import Self

from nilmtk_attention_bitcn.networks.base import ResidualBlocks, Tensor


@dataclass(frozen=True)
class BitcnNetwork(ResidualBlocks):
    filters: int = 24
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64, 128)
    dropout: float = 0.3
    max_future: int | None = None
    kernel_size: int = 3

    def __call__(self, x: Tensor) -> Tensor:
        from keras import layers

        from nilmtk_attention_bitcn.networks.layers import DilatedConv, batch_norm

        x = layers.Dense(self.filters, name="stem")(x)
        skips = []
        for number, taps in enumerate(self.taps):
            y = x
            for unit in range(2):
                name = f"block{number}_conv{unit}"
                y = DilatedConv(self.filters, taps, bias=True, name=name)(y)
                y = layers.ReLU()(batch_norm(f"block{number}_norm{unit}")(y))
                y = layers.SpatialDropout1D(self.dropout)(y)
            x = layers.Dense(self.filters, name=f"block{number}_residual")(x) + y
            skips.append(x)
        return layers.Add()(skips)

    def as_in_paper(self) -> Self:
        return replace(self, filters=128)
