"""The two ways to train a network. docs/accuracy.md has what each ingredient gains."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Recipe:
    """How a network is sized, fed and trained. The defaults add nothing to the paper's way.

    A saved model keeps its recipe, so a new field's default must be what was done before it.
    """

    name: str = "paper"
    head: Literal["z-score", "gated"] = "z-score"
    """How watts enter and leave the network, and the loss."""
    fits_data: bool = False
    """Whether the context and the number of steps follow the data. If not, they are the paper's."""
    n_epochs: int = 20
    optimizer: Literal["muon", "adam"] = "adam"
    learning_rate: float = 0.001
    anneals: bool = False
    clip_norm: float | None = None
    reads_floors: bool = False
    """Whether the network is given the mains' height above its floors."""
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
    limits_sum: bool = False
    """Whether estimates that add up to more than the mains are scaled down to it."""
    whole_runs: bool = False
    """Whether spells that are far shorter than any run of the appliance are dropped."""
    simulated_share: float = 0.0
    """The share of crops that come from made-up homes, at the start of training."""
    last_simulated_share: float = 0.0
    """The same in its last third."""
    patch: int = 1
    """How many samples a network may take as one time step, which divides its work by as many."""

    def for_one_house(self, days: float) -> "Recipe":
        """With less that guards against unfamiliar houses, as it is most likely for that one.

        A recording of under a month gets more decoys instead, or it would be learned by heart.
        """
        return replace(
            self,
            simulated_share=self.simulated_share / 3,
            last_simulated_share=self.last_simulated_share * 0.3,
            decoys=self.decoys * (2 if days < 30 else 0.5),
            caution=0,
        )

    def without_simulation(self) -> "Recipe":
        return replace(self, simulated_share=0, last_simulated_share=0)


PAPER = Recipe()
DEFAULT = Recipe(
    "default",
    head="gated",
    fits_data=True,
    n_epochs=16,
    optimizer="muon",
    learning_rate=0.002,
    anneals=True,
    clip_norm=1.0,
    reads_floors=True,
    weight_per_kw=2,
    active_share=0.5,
    pasted_runs=0.25,
    decoys=2,
    base_load=200,
    caution=0.3,
    limits_sum=True,
    whole_runs=True,
    simulated_share=0.75,
    last_simulated_share=0.5,
    patch=4,
)
RECIPES = {recipe.name: recipe for recipe in (DEFAULT, PAPER)}
