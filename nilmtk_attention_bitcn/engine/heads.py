"""Heads: how watts enter a trunk, how its features become watts again, and the loss.

Each is written once against the names of `keras.ops`, and runs on Keras or as an ONNX graph.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import keras

from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.networks.base import Tensor
from nilmtk_attention_bitcn.networks.floors import floors, trim, widths_in
from nilmtk_attention_bitcn.networks.layers import Ops

Answer = dict[str, Tensor]
"""A model's outputs by name, each with a channel an appliance. Every head gives "watts"."""

Trunk = Callable[[Tensor], list[Tensor]]
"""From the features to each of the head's units, which has a channel an appliance."""

HEADROOM = 1.25
"""An estimate may pass the highest power seen in training by this factor."""

POWER_ERROR_UNIT = 250
"""The watts of error that cost as much as one unit of cross-entropy."""

MOST_AT_STAKE = 3000
"""Watts. Without a limit, a car charger would drown the other appliances."""


class Head(ABC):
    features = 1
    """Channels that go into the trunk."""
    units = 1
    """Channels that come out of it for each appliance, through one dense layer."""
    initializer = "glorot_uniform"

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    @abstractmethod
    def constants(self, profile: Profile) -> list[float]:
        """What the other methods get for each appliance, in this order."""

    @abstractmethod
    def answer(self, ops: Ops, mains: Tensor, trunk: Trunk, constants: list[Any]) -> Answer:
        """The outputs, which are `spec.cropped` samples shorter than the mains at each end."""

    @abstractmethod
    def errors(self, truth: Tensor, answer: Answer, constants: list[Any]) -> Tensor:
        """The loss of each sample and appliance."""


class ZScoreHead(Head):
    """The paper's: one z-score an appliance (eq. 10), and its squared error (eq. 13)."""

    def constants(self, profile: Profile) -> list[float]:
        return [profile.z_score.mean, profile.z_score.std, float(profile.was_on)]

    def answer(self, ops: Ops, mains: Tensor, trunk: Trunk, constants: list[Any]) -> Answer:
        mean, std, was_on = constants
        (z_score,) = trunk((mains - self.spec.mains.mean) / self.spec.mains.std)
        power = mean + std * z_score
        return {"watts": ops.maximum(power, 0) * was_on, "power": power}

    def errors(self, truth: Tensor, answer: Answer, constants: list[Any]) -> Tensor:
        _, std, was_on = constants
        return keras.ops.square((answer["power"] - truth) / std) * was_on


class GatedHead(Head):
    """Gives the "log_odds" that an appliance is on, and its "power" if it is.

    The mains is cut into bands at its floors, and the appliance takes a share of each band. Its
    power is thus read from the meter, not remembered from the houses of the training data.
    """

    initializer = "zeros"

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        bands = 1 + len(widths_in(spec.inputs))
        self.features, self.units = 2 * (bands + bool(spec.inputs.past)), 2 + bands

    def constants(self, profile: Profile) -> list[float]:
        ceiling = HEADROOM * profile.peak
        return [profile.threshold, profile.standby, ceiling, profile.caution, profile.weight]

    def answer(self, ops: Ops, mains: Tensor, trunk: Trunk, constants: list[Any]) -> Answer:
        _, standby, ceiling, caution, _ = constants
        features, levels = self._inputs(ops, ops.maximum(mains, 0))
        logit, correction, *shares = trunk(ops.concatenate(features, axis=-1))
        tops = [trim(each, self.spec.cropped - self.spec.inputs.past) for each in levels]
        bands = [top - bottom for top, bottom in zip(tops, [*tops[1:], 0], strict=True)]
        power = 100 * correction + sum(
            ops.sigmoid(share) * band for share, band in zip(shares, bands, strict=True)
        )
        logit = logit - 2  # Most appliances are mostly off, so start there.
        watts = ops.where(logit > caution, ops.maximum(power, standby), standby)
        watts = ops.minimum(watts, ops.minimum(tops[0], ceiling))
        if self.spec.recipe.limits_sum:
            claimed = sum(ops.split(watts, len(self.spec.profiles), axis=-1)) * 1.000001 + 1e-9
            watts = watts * ops.minimum(tops[0] / claimed, 1)
        return {"watts": watts, "power": power, "log_odds": logit}

    def errors(self, truth: Tensor, answer: Answer, constants: list[Any]) -> Tensor:
        ops, power = keras.ops, answer["power"]
        on = ops.cast(truth >= constants[0], power.dtype)
        wrong_state = ops.binary_crossentropy(on, answer["log_odds"], from_logits=True)
        at_stake = ops.stop_gradient(ops.clip(ops.where(on > 0, truth, power), 0, MOST_AT_STAKE))
        wrong_power = on * ops.abs(power - truth) / POWER_ERROR_UNIT
        wrong_state *= 1 + self.spec.recipe.weight_per_kw * at_stake / 1000
        return (wrong_state + wrong_power) * constants[-1]

    def _inputs(self, ops: Ops, x: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """The features (the mains, its last step, its heights), and the mains with its floors."""
        past = self.spec.inputs.past
        mains, lower = trim(x, past), floors(ops, x, self.spec.inputs)
        features = [mains / 1000, _asinh(ops, mains / 100) - 1.5]
        if past:
            step = mains - trim(x[:, :-2], past - 1)
            features += [step / 1000, ops.sign(step) * _asinh(ops, ops.abs(step) / 30) / 2]
        for height in (mains - floor for floor in lower):
            features += [height / 1000, _asinh(ops, height / 50) / 2]
        return features, [mains, *lower]


HEADS: dict[str, type[Head]] = {"z-score": ZScoreHead, "gated": GatedHead}


def _asinh(ops: Ops, x: Tensor) -> Tensor:
    """Of what is never negative. It is written out, because LiteRT has no such operation."""
    return ops.log(x + ops.sqrt(x * x + 1))
