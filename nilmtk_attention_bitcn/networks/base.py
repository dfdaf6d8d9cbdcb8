"""What the engine asks of a network."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from nilmtk_attention_bitcn.networks.layers import Tensor


class Network(ABC):
    """A frozen dataclass of settings that builds a trunk. The settings are what is saved."""

    by_name: ClassVar[dict[str, type["Network"]]] = {}

    filters: int

    def __init_subclass__(cls) -> None:
        Network.by_name[cls.__name__] = cls

    @abstractmethod
    def __call__(self, x: Tensor) -> Tensor:
        """Features at each time step. Layers with weights are named: saves go by the names."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How many samples on each side of a time step its features depend on."""

    @abstractmethod
    def reaching(self, reach: int) -> Self:
        """The same network, seeing as far as it can within this reach."""

    def as_in_paper(self) -> Self:
        return self

    def is_variant_of(self, other: "Network") -> bool:
        """Whether the two differ only in what options and data decide: their size."""
        return type(self) is type(other)
