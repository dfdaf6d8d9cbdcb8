"""How much to train, in what batches, and how fast."""

import math
from dataclasses import dataclass

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.crops import BatchShape
from nilmtk_attention_bitcn.engine.sizing import context_zoom
from nilmtk_attention_bitcn.engine.spec import ModelSpec

SAMPLES_A_STEP = 4096
CROP = 1024
PAPER_BATCH = 128

SHORTEST_EPOCH = 250
"""Steps. With fewer, a dictionary that asks for one epoch would not beat always-off."""

# Left to itself, the default recipe makes this many passes, within these numbers of steps.
PASSES, FEWEST_STEPS, MOST_STEPS = 100, 1500, 4000
FEWEST_BLOCK_STEPS = 2500
"""For a network that takes samples in blocks. Its steps cost less, and teach less."""

CHUNK_PASSES = 16
"""Over each chunk, until the model has had the fewest steps; after that, one."""


@dataclass(frozen=True)
class Schedule:
    shape: BatchShape
    epochs: int
    steps_per_epoch: int
    peak_rate: float
    anneals: bool

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch

    def learning_rate(self, step: int) -> float:
        """A short rise and half a cosine, or else constant."""
        if not self.anneals:
            return self.peak_rate
        progress = (step + 0.5) / self.steps
        return self.peak_rate * min(progress / 0.05, (1 + math.cos(math.pi * progress)) / 2)

    def is_settled(self, step: int) -> bool:
        """Whether these weights may be kept. Earlier ones validate well mostly by luck."""
        return not self.anneals or step >= 0.75 * self.steps


def schedule(spec: ModelSpec, options: Options, rows: int, *, chunk: bool) -> Schedule:
    recipe, shape = spec.recipe, batch_shape(spec, options)
    one_pass = math.ceil(rows / (shape.crops * shape.scored))
    if chunk:
        young = recipe.fits_data and spec.steps_trained < FEWEST_STEPS
        epochs, steps = 1, one_pass * (CHUNK_PASSES if young and not spec.window else 1)
    else:
        literal = spec.window and not recipe.fits_data
        steps = one_pass if literal else max(one_pass, SHORTEST_EPOCH)
        fewest = FEWEST_STEPS if spec.network.block == 1 else FEWEST_BLOCK_STEPS
        budget = min(max(PASSES * one_pass, fewest), MOST_STEPS)
        chosen = max(1, budget // steps) if recipe.fits_data else recipe.n_epochs
        epochs = options.n_epochs or chosen
    rate = options.learning_rate or recipe.learning_rate
    if recipe.anneals:
        # The more a model has learned, the less new data may overwrite.
        rate /= math.sqrt(1 + spec.steps_trained / 1000)
    return Schedule(shape, epochs, options.steps_per_epoch or steps, rate, recipe.anneals)


def batch_shape(spec: ModelSpec, options: Options) -> BatchShape:
    block = spec.network.block
    if spec.window:
        return BatchShape(options.batch_size or PAPER_BATCH, block, spec.field.past)
    zoom = context_zoom(spec.period) if spec.recipe.fits_data else 1
    samples = options.samples_per_step or SAMPLES_A_STEP
    crops = max(1, round(samples / (CROP * zoom)))
    blocks = max(1, round(samples // crops / block))
    return BatchShape(crops, blocks * block, spec.cropped)
