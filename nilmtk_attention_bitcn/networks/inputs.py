"""How the mains enters a network under the default recipe."""

from collections.abc import Callable

from nilmtk_attention_bitcn.networks.layers import Formula, Ops, Shape, Tensor

WIDTHS = (9, 27, 81, 243, 729, 2187, 6561)
"""Of the baselines, in samples."""


def usable_reach(reach: float) -> int:
    """The part of a reach that the inputs would use: a baseline's, one step's, or none."""
    return max(each for each in (0, 1, *(width - 1 for width in WIDTHS)) if each <= reach)


class MainsFeatures(Formula):
    """The mains, its last step, and its height above baselines of several widths.

    A baseline is the mains with every load shorter than the width cut off (a morphological
    opening), so the height above it is the power of those loads, whatever else is running.
    Where it may see only `ahead` samples, an even number, it takes every load to end there.

    Returns the features, and the mains followed by its baselines in watts. Both are shorter than
    the input by `reach` samples at each end.
    """

    def __init__(self, reach: int, ahead: int) -> None:
        super().__init__(name="features")
        self.reach, self.ahead = reach, ahead
        self.widths = [width for width in WIDTHS if width - 1 <= reach]

    def formula(self, ops: Ops, x: Tensor) -> tuple[Tensor, Tensor]:
        x = ops.maximum(x, 0)
        mains = _trim(x, self.reach)
        features = [mains / 1000, _asinh(ops, mains / 100) - 1.5]
        if self.reach:
            step = mains - _trim(x[:, :-2], self.reach - 1)
            features += [step / 1000, _asinh(ops, step / 30) / 2]
        baselines = []
        for width in self.widths:
            ahead = min(width - 1, self.ahead)
            seen = x[:, self.reach - width + 1 : ahead - self.reach or None]
            baselines.append(_sliding(ops.maximum, _sliding(ops.minimum, seen, width), ahead + 1))
            height = mains - baselines[-1]
            features += [height / 1000, _asinh(ops, height / 50) / 2]
        return ops.concatenate(features, axis=-1), ops.concatenate([mains, *baselines], axis=-1)

    def compute_output_shape(self, shape: Shape) -> tuple[Shape, Shape]:
        features = 2 * (1 + bool(self.reach) + len(self.widths))
        return (shape[0], None, features), (shape[0], None, 1 + len(self.widths))


def _sliding(pick: Callable[[Tensor, Tensor], Tensor], x: Tensor, width: int) -> Tensor:
    """The least or greatest of each `width` samples, an odd number, by tripling the span."""
    span = 1
    while step := min(span, (width - span) // 2):
        x = pick(pick(x[:, : -2 * step], x[:, step:-step]), x[:, 2 * step :])
        span += 2 * step
    return x


def _trim(x: Tensor, samples: int) -> Tensor:
    return x[:, samples:-samples] if samples else x


def _asinh(ops: Ops, x: Tensor) -> Tensor:
    """Written out, because LiteRT has no such operation."""
    return ops.sign(x) * ops.log(ops.abs(x) + ops.sqrt(x * x + 1))
