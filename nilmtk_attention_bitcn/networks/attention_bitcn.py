"""The network of Shu et al. 2023."""

from dataclasses import dataclass, replace
from typing import Self

from nilmtk_attention_bitcn.networks.base import Network, ResidualBlocks, Tensor


@dataclass(frozen=True)
class AttentionBiTCNNetwork(ResidualBlocks):
    filters: int = 24
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64, 128)
    activation: str = "gelu"
    heads: int = 6
    """With none, there is no attention."""
    dropout: float = 0.3
    bypass: bool = True
    """Whether the blocks' outputs also go round the attention."""
    max_future: int | None = None
    kernel_size: int = 3

    def __call__(self, x: Tensor) -> Tensor:
        from keras import layers

        from nilmtk_attention_bitcn.networks.layers import (
            DilatedConv,
            LevelAttention,
            batch_norm,
            tanh_gelu,
        )

        x = layers.Dense(self.filters, name="stem")(x)
        levels = []
        for number, taps in enumerate(self.taps):
            y = x  # Two dilated convolutions, added to their input (eq. 7).
            for unit in range(2):
                y = DilatedConv(self.filters, taps, name=f"block{number}_conv{unit}")(y)
                y = batch_norm(f"block{number}_norm{unit}")(y)
                y = layers.Activation({"gelu": tanh_gelu, "relu": "relu"}[self.activation])(y)
            x = x + y
            levels.append(x)
        if not self.heads:
            return layers.Concatenate()(levels)
        head_size = max(1, self.filters // 32)
        attended = LevelAttention(self.heads, head_size, self.dropout, name="attention")(levels)
        return layers.Concatenate()([*levels, attended]) if self.bypass else attended

    def as_in_paper(self) -> Self:
        return replace(self, filters=128, bypass=False)

    def is_variant_of(self, other: Network) -> bool:
        return (
            isinstance(other, AttentionBiTCNNetwork)
            and other.activation == self.activation
            and bool(other.heads) == bool(self.heads)
        )
