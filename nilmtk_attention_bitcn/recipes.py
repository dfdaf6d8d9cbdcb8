"""The two ways to train a network. docs/accuracy.md has what each ingredient gains."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    name: Literal["default", "paper"]
    """Chooses how watts enter and leave the network, and the loss."""
    n_epochs: int
    optimizer: Literal["muon", "adam"]
    learning_rate: float
    anneals: bool
    reads_baselines: bool = False
    """Whether the network is given the mains' height above its baselines."""
    weight_per_kw: float = 0.0
    """How much more a wrong state costs for each kilowatt that it gets wrong."""
    active_share: float = 0.0
    """The share of crops that are drawn around a run."""
    pasted_runs: float = 0.0
    """Real runs of each appliance moved into a crop from elsewhere, for each 1,024 samples."""
    swapped_share: float = 0.0
    """The share of crops in which an appliance's whole trace is one from another time."""
    decoys: float = 0.0
    """Made-up loads that are none of the appliances, for each 1,024 samples."""
    base_load: float = 0.0
    """The most watts of steady load added to a crop."""
    caution: float = 0.0
    """The log-odds needed to call a rare appliance on, as the crops make it seem commoner."""

    @property
    def is_paper(self) -> bool:
        return self.name == "paper"


DEFAULT = Recipe(
    "default",
    n_epochs=16,
    optimizer="muon",
    learning_rate=0.002,
    anneals=True,
    reads_baselines=True,
    weight_per_kw=2,
    active_share=0.5,
    pasted_runs=0.25,
    decoys=4,
    base_load=200,
    caution=0.6,
)
PAPER = Recipe("paper", n_epochs=20, optimizer="adam", learning_rate=0.001, anneals=False)

RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
