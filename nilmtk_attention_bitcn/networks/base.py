"""What the engine asks of a network. Keras is imported only when one is built."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, is_dataclass, replace
from itertools import accumulate
from typing import Any, ClassVar, Self

import numpy as np

from nilmtk_attention_bitcn.config import imported
from nilmtk_attention_bitcn.errors import InputError

Tensor = Any
"""Of Keras, shaped (batch, time, channels)."""


@dataclass(frozen=True)
class ReceptiveField:
    """How many earlier and later samples an output may depend on."""

    past: int
    future: int


class Network(ABC):
    """A frozen dataclass of settings that builds a trunk: see docs/networks.md.

    A subclass needs `__call__` and `reach`. An option such as `filters` sets its field.
    """

    by_name: ClassVar[dict[str, type["Network"]]] = {}

    pads: ClassVar[bool] = True
    """Whether the features are as long as the input. If not, they lose `reach` at each end."""
    paper_epochs: ClassVar[int] = 20

    def __init_subclass__(cls) -> None:
        known = Network.by_name.get(cls.__name__)
        if known and known.is_built_in():
            raise TypeError(
                f"A saved model goes by its network's name, and {cls.__name__} is taken."
            )
        Network.by_name[cls.__name__] = cls

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor:
        """Apply Keras layers to `x`, and return the features of each time step."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How many samples on each side of a block its features depend on."""

    @property
    def block(self) -> int:
        """How many time steps get their features together. The input is whole blocks."""
        return 1

    @property
    def future(self) -> int:
        """How many later samples the features of one time step may depend on."""
        return self.block - 1 + self.reach

    @property
    def settles(self) -> bool:
        """Whether each layer that mixes time steps is constant where the mains is.

        What has been unfolded from blocks is not: it repeats.
        """
        return self.block == 1

    @property
    def name(self) -> str:
        return type(self).__name__

    def reaching(self, reach: int) -> Self:
        """The same network, as near as it can come to seeing `2 * reach + 1` samples."""
        return self

    def looking_ahead(self, samples: int) -> Self:
        """The same network, as near as it can come to seeing no further ahead than this."""
        return self.reaching(samples // 2 if self.block > 1 else samples)

    def in_patches(self, patch: int) -> Self:
        """The same network on so many samples a step, if it can do that and see no further."""
        return self

    def as_in_paper(self) -> Self:
        """The same network at the size that the paper's recipe gives it."""
        return self

    def is_variant_of(self, other: "Network") -> bool:
        """Whether a model class that has `other` may load this one: they differ only in size."""
        return self.name == other.name

    @classmethod
    def is_built_in(cls) -> bool:
        return cls.__module__.startswith(f"{__package__}.")


def as_network(source: Any) -> Network:
    """From a network, its class, a model class that has one, or the import path of any of them."""
    found = imported(source) if isinstance(source, str) else source
    found = getattr(found, "network", found)
    found = found() if isinstance(found, type) and issubclass(found, Network) else found
    if not (isinstance(found, Network) and is_dataclass(found)):
        raise InputError(f"{source!r} must subclass Network, under @dataclass(frozen=True).")
    return found


class ResidualBlocks(Network):
    """A network with two convolutions at each dilation."""

    dilations: tuple[int, ...]
    kernel_size: int
    max_future: int | None

    settles = True  # Patches are unfolded only after the last convolution.

    @property
    def taps(self) -> list[range]:
        """Of each block. The first ones see the future, until they have used up `max_future`."""
        allowed = self.reach if self.max_future is None else self.max_future
        side = self.kernel_size // 2
        return [
            centred(dilation, side) if 2 * side * so_far <= allowed else causal(dilation, side)
            for dilation, so_far in zip(self.dilations, accumulate(self.dilations), strict=True)
        ]

    @property
    def future(self) -> int:
        return self.block * (2 * sum(map(max, self.taps)) + 1) - 1

    def looking_ahead(self, samples: int) -> Self:
        return replace(self, max_future=samples)  # type: ignore[type-var]

    @property
    def reach(self) -> int:
        return self.block * (self.kernel_size - 1) * sum(self.dilations)

    def reaching(self, reach: int) -> Self:
        total = reach // (self.block * (self.kernel_size - 1))
        dilations = growing_dilations(len(self.dilations), total)
        return replace(self, dilations=dilations)  # type: ignore[type-var]


def growing_dilations(count: int, total: int, first: int = 1) -> tuple[int, ...]:
    """The steepest geometric series from `first` whose sum is within `total`, or else ones."""
    for largest in range(total, first, -1):
        dilations = np.geomspace(first, largest, count).round().astype(int)
        if dilations.sum() <= total:
            return tuple(dilations.tolist())
    return (1,) * count


def centred(dilation: int, side: int = 1) -> range:
    """The present, and so many taps on each side of it."""
    return range(-side * dilation, side * dilation + 1, dilation)


def causal(dilation: int, side: int) -> range:
    """Taps that see no future, and no more of the past than centred ones."""
    half = dilation // 2
    return range(-2 * side * half, 1, half) if half else range(-side, 1)
