"""What the engine asks of a network."""

from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import accumulate
from typing import ClassVar, Self

import numpy as np

from nilmtk_attention_bitcn.networks.layers import Tensor, causal, centred


class Network(ABC):
    """A frozen dataclass of settings that builds a trunk. The settings are what is saved."""

    by_name: ClassVar[dict[str, type["Network"]]] = {}

    pads: ClassVar[bool] = True
    """Whether the features are as long as the input. If not, they lose `reach` at each end."""
    paper_epochs: ClassVar[int] = 20

    filters: int

    def __init_subclass__(cls) -> None:
        Network.by_name[cls.__name__] = cls

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor:
        """Features at each time step. Layers with weights are named: saves go by the names."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How many samples on each side of a block its features depend on."""

    @property
    def block(self) -> int:
        """How many time steps get their features together. The input is whole blocks."""
        return 1

    @property
    def context(self) -> int:
        """How many samples the features of one time step depend on."""
        return self.block + 2 * self.reach

    @abstractmethod
    def reaching(self, reach: int) -> Self:
        """The same network, seeing all that it can of `2 * reach + 1` samples."""

    @property
    def ahead(self) -> int:
        """How many later samples the features of one time step may depend on."""
        return self.block - 1 + self.reach

    def looking_ahead(self, samples: int) -> Self:
        """The same network, as near as it can come to seeing no further ahead than this."""
        return self.reaching(samples // 2 if self.block > 1 else samples)

    def as_in_paper(self) -> Self:
        return self

    def is_variant_of(self, other: "Network") -> bool:
        """Whether the two differ only in what options and data decide: their size."""
        return type(self) is type(other)


class ResidualBlocks(Network):
    """A network with two convolutions of three taps at each dilation."""

    dilations: tuple[int, ...]
    most_ahead: int | None

    @property
    def taps(self) -> list[range]:
        """Of each block. The first ones see the future, until they have used up `most_ahead`."""
        allowed = self.reach if self.most_ahead is None else self.most_ahead
        return [
            centred(dilation) if 2 * so_far <= allowed else causal(dilation)
            for dilation, so_far in zip(self.dilations, accumulate(self.dilations), strict=True)
        ]

    @property
    def ahead(self) -> int:
        return 2 * sum(map(max, self.taps))

    def looking_ahead(self, samples: int) -> Self:
        return replace(self, most_ahead=samples)  # type: ignore[type-var]

    @property
    def reach(self) -> int:
        return 2 * sum(self.dilations)

    def reaching(self, reach: int) -> Self:
        dilations = growing_dilations(len(self.dilations), reach // 2)
        return replace(self, dilations=dilations)  # type: ignore[type-var]


def growing_dilations(count: int, total: int, first: int = 1) -> tuple[int, ...]:
    """The steepest geometric series from `first` whose sum is within `total`, or else ones."""
    for largest in range(total, first, -1):
        dilations = np.geomspace(first, largest, count).round().astype(int)
        if dilations.sum() <= total:
            return tuple(dilations.tolist())
    return (1,) * count
