"""All that a model is but its weights, as plain data."""

from dataclasses import dataclass

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import Positive, ZScore
from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.networks.base import Network, ReceptiveField
from nilmtk_attention_bitcn.recipes import Recipe


@dataclass(frozen=True)
class ModelSpec:
    network: Network
    recipe: Recipe
    period: Positive
    """Seconds a sample."""
    inputs: ReceptiveField
    """Of the features that the head makes from the mains."""
    window: int | None = None
    """The window's length in the literal procedure; None on the shared pass."""
    mains_column: tuple[str, ...] = ()
    mains: ZScore = ZScore()
    profiles: tuple[Profile, ...] = ()
    steps_trained: int = 0
    footprints: tuple[Footprint, ...] = ()
    most_run_reach: int = 0
    """How many samples beyond `field` may be looked at, to tell a blip from a run."""
    adapted: bool = False
    """Whether it has learned a house from the mains alone."""

    @property
    def appliances(self) -> list[Name]:
        return [profile.name for profile in self.profiles]

    @property
    def slides(self) -> bool:
        """Whether each sample needs a window of its own. A network that never pads fits in one."""
        return bool(self.window) and self.network.pads

    @property
    def field(self) -> ReceptiveField:
        """Of an estimate. Its past counts from the start of the estimate's block."""
        network = self.network
        past = self.inputs.past + network.reach
        past = (self.window - 1) // 2 if self.window and self.slides else past
        return ReceptiveField(
            past, min(self.inputs.future + network.future, network.block - 1 + past)
        )

    @property
    def context(self) -> int:
        """How many samples an estimate is given."""
        return self.network.block + 2 * self.field.past

    @property
    def cropped(self) -> int:
        """How many samples the Keras model drops at each end of its input."""
        return self.inputs.past if self.network.pads else self.field.past

    @property
    def padded(self) -> int:
        """How many of the outputs at each end have seen padding, and so are no estimates."""
        return self.field.past - self.cropped

    @property
    def varying(self) -> int | None:
        """How far past a stretch's ends the features vary, where `ShortGraph` gains from that."""
        if self.window or not self.network.settles:
            return None
        steady = max(0, self.inputs.past - self.inputs.future - 1)
        samples = self.whole_blocks(steady + self.network.block)
        return samples if samples < self.padded else None

    @property
    def run_widths(self) -> list[int]:
        """For each appliance, the fewest samples that make a run: an odd number."""
        most = 1 + self.most_run_reach // self.network.block * self.network.block // 3
        widths = (min(int(each.shortest_run / self.period), most) for each in self.profiles)
        return [max(1, width - 1 + width % 2) for width in widths]

    @property
    def run_reach(self) -> int:
        return self.whole_blocks(3 * (max(self.run_widths, default=1) - 1))

    def whole_blocks(self, samples: int) -> int:
        return samples + -samples % self.network.block
