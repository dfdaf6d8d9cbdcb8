"""How a trunk's features become watts, and the loss that goes with each way.

A readout's output has the estimates in its first channels, one an appliance; any further
channels are for its loss. A NaN label adds no loss.
"""

from collections.abc import Sequence

from keras import ops

from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.networks.layers import Formula, Ops, Shape, Tensor
from nilmtk_attention_bitcn.recipes import Recipe

HEADROOM = 1.25
"""An estimate may pass the highest power seen in training by this factor."""

POWER_ERROR_UNIT = 250
"""The watts of error that cost as much as one unit of cross-entropy."""

MOST_AT_STAKE = 3000
"""Watts. Without a limit, a car charger would drown the other appliances."""


class Readout(Formula):
    """Profiles are held in a variable, so they can change without a new compilation."""

    def __init__(self, appliances: int) -> None:
        super().__init__(name="readout")
        self.appliances = appliances
        self.constants = self.add_weight(
            shape=(appliances, len(self.constants_of(Profile("")))),
            initializer="ones",
            trainable=False,
            name="constants",
        )

    def set_profiles(self, profiles: Sequence[Profile]) -> None:
        self.constants.assign([self.constants_of(profile) for profile in profiles])

    def constants_of(self, profile: Profile) -> list[float]:
        raise NotImplementedError

    def errors(self, truth: Tensor, outputs: Tensor, recipe: Recipe) -> Tensor:
        raise NotImplementedError

    def loss(self, labels: Tensor, outputs: Tensor, recipe: Recipe) -> Tensor:
        known = ops.logical_not(ops.isnan(labels))
        errors = self.errors(ops.where(known, labels, 0.0), outputs, recipe)
        weights = ops.cast(known, errors.dtype)
        return ops.sum(errors * weights) / ops.maximum(ops.sum(weights), 1)


class ZScoreReadout(Readout):
    """The paper's: one z-score an appliance (eq. 10), and its squared error (eq. 13)."""

    def constants_of(self, profile: Profile) -> list[float]:
        return [profile.z_score.mean, profile.z_score.std, float(profile.was_on)]

    def formula(self, ops: Ops, z_scores: Tensor) -> Tensor:
        mean, std, was_on = ops.unstack(self.constants, axis=1)
        watts = mean + std * z_scores
        return ops.concatenate([ops.maximum(watts, 0) * was_on, watts], axis=-1)

    def errors(self, truth: Tensor, outputs: Tensor, recipe: Recipe) -> Tensor:
        _, std, was_on = ops.unstack(self.constants, axis=1)
        return ops.square((outputs[..., self.appliances :] - truth) / std) * was_on

    def compute_output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], 2 * self.appliances)


class GatedReadout(Readout):
    """Says whether an appliance is on and, if so, what share of the mains is its own.

    The mains is cut into bands at its baselines, and the appliance takes a share of each band.
    Its power is thus read from the meter, not remembered from the houses of the training data.
    """

    @staticmethod
    def channels(bands: int) -> int:
        """Inputs for each appliance: on or off, a correction, and a share of each band."""
        return 2 + bands

    def constants_of(self, profile: Profile) -> list[float]:
        return [profile.threshold, profile.standby, HEADROOM * profile.peak, profile.caution]

    def formula(self, ops: Ops, inputs: list[Tensor]) -> Tensor:
        heads, levels = inputs
        _, standby, ceiling, caution = ops.unstack(self.constants, axis=1)
        count = self.channels(levels.shape[-1])
        logit, correction, *shares = (heads[..., channel::count] for channel in range(count))
        tops = ops.split(levels, levels.shape[-1], axis=-1)
        bands = [top - bottom for top, bottom in zip(tops, [*tops[1:], 0], strict=True)]
        power = 100 * correction + sum(
            ops.sigmoid(share) * band for share, band in zip(shares, bands, strict=True)
        )
        logit = logit - 2  # Most appliances are mostly off, so start there.
        watts = ops.where(logit > caution, ops.maximum(power, standby), standby)
        estimate = ops.minimum(watts, ops.minimum(tops[0], ceiling))
        return ops.concatenate([estimate, power, logit], axis=-1)

    def errors(self, truth: Tensor, outputs: Tensor, recipe: Recipe) -> Tensor:
        threshold, *_ = ops.unstack(self.constants, axis=1)
        _, power, logit = ops.split(outputs, 3, axis=-1)
        on = ops.cast(truth >= threshold, logit.dtype)
        wrong_state = ops.binary_crossentropy(on, logit, from_logits=True)
        at_stake = ops.stop_gradient(ops.clip(ops.where(on > 0, truth, power), 0, MOST_AT_STAKE))
        wrong_power = on * ops.abs(power - truth) / POWER_ERROR_UNIT
        return wrong_state * (1 + recipe.weight_per_kw * at_stake / 1000) + wrong_power

    def compute_output_shape(self, shapes: list[Shape]) -> Shape:
        return (*shapes[0][:-1], 3 * self.appliances)
