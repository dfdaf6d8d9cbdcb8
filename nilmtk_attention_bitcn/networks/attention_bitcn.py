"""The network of Shu et al. 2023."""

from dataclasses import dataclass, replace
from typing import Self

from nilmtk_attention_bitcn.networks.base import Network, ResidualBlocks, Tensor, growing_dilations

SAMPLE_FEATURES = 16
"""What each sample brings to its patch."""


@dataclass(frozen=True)
class AttentionBiTCNNetwork(ResidualBlocks):
    filters: int = 32
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64, 128)
    activation: str = "gelu"
    heads: int = 6
    """With none, there is no attention."""
    dropout: float = 0.3
    bypass: bool = True
    """Whether the blocks' outputs also go round the attention."""
    max_future: int | None = None
    kernel_size: int = 3
    patch: int = 1
    """How many samples the blocks take as one time step. Dilations count such steps."""

    def __call__(self, x: Tensor) -> Tensor:
        if self.patch == 1:
            return self._attended_levels(x)

        from keras import layers

        from nilmtk_attention_bitcn.networks.layers import Regroup

        samples = layers.Dense(SAMPLE_FEATURES, activation="relu", name="stem_samples")(x)
        patches = self._attended_levels(Regroup(SAMPLE_FEATURES * self.patch)(samples))
        # From here on it is linear: an activation or a normalisation would cost accuracy in watts.
        patches = layers.Dense(2 * self.filters, name="mix")(patches)
        patches = layers.Dense(self.filters * self.patch, name="unfold")(patches)
        # Each sample's own inputs go round the blocks, to place a switch within its patch.
        own = layers.Dense(self.filters, use_bias=False, name="stem_skip")(x)
        return Regroup(self.filters)(patches) + own

    def _attended_levels(self, x: Tensor) -> Tensor:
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

    @property
    def block(self) -> int:
        return self.patch

    def in_patches(self, patch: int) -> Self:
        total = (self.reach - patch + 1) // (patch * (self.kernel_size - 1))
        if patch == 1 or self.max_future is not None or total < len(self.dilations):
            return self
        return replace(self, patch=patch, dilations=growing_dilations(len(self.dilations), total))

    def as_in_paper(self) -> Self:
        return replace(self, filters=128, bypass=False)

    def is_variant_of(self, other: Network) -> bool:
        return (
            isinstance(other, AttentionBiTCNNetwork)
            and other.activation == self.activation
            and bool(other.heads) == bool(self.heads)
        )
