"""A network at several time scales, like a U-Net. The pretrained models use it."""

from dataclasses import dataclass

from nilmtk_attention_bitcn.networks.base import Network, Tensor, centred

STRIDE = 4


@dataclass(frozen=True)
class ScalesNetwork(Network):
    """Each scale takes four steps of the one before as one, so its wider layers cost no more."""

    widths: tuple[int, ...] = (24, 48, 96)
    """The filters of each scale, from the finest."""
    dilations: tuple[int, ...] = (1, 2, 4)
    """Of the coarsest scale's blocks. Each other scale has a block on the way down and up."""

    def __call__(self, x: Tensor) -> Tensor:
        from keras import layers

        from nilmtk_attention_bitcn.networks.layers import DilatedConv, Regroup, batch_norm

        def block(x: Tensor, dilation: int, name: str) -> Tensor:
            y = DilatedConv(x.shape[-1], centred(dilation), name=f"{name}_conv0")(x)
            y = layers.ReLU()(batch_norm(f"{name}_norm")(y))
            return x + DilatedConv(x.shape[-1], centred(1), name=f"{name}_conv1")(y)

        x, finer = layers.Dense(self.widths[0], name="stem")(x), []
        for scale, width in enumerate(self.widths[1:]):
            finer.append(x := block(x, 1, f"down{scale}"))
            x = layers.Dense(width, name=f"fold{scale}")(Regroup(x.shape[-1] * STRIDE)(x))
        for number, dilation in enumerate(self.dilations):
            x = block(x, dilation, f"deep{number}")
        for scale, skip in reversed(list(enumerate(finer))):
            x = layers.Dense(skip.shape[-1] * STRIDE, name=f"unfold{scale}")(x)
            x = block(skip + Regroup(skip.shape[-1])(x), 1, f"up{scale}")
        return layers.ReLU()(
            batch_norm("last_norm")(layers.Dense(2 * self.widths[0], name="last")(x))
        )

    def is_variant_of(self, other: Network) -> bool:
        """Of any, as the pretrained models have no model class of their own to load them."""
        return True

    @property
    def block(self) -> int:
        return int(STRIDE ** (len(self.widths) - 1))

    @property
    def reach(self) -> int:
        """In whole blocks, so that a tile's blocks start where its estimates do."""
        return self.block * (sum(self.dilations) + len(self.dilations) + 2)
