"""The floors of the mains: what is left of it when every load shorter than a width is cut off.

A floor is a morphological opening. The height above it is the power of those short loads, whatever
else is running.
"""

from collections.abc import Callable
from typing import Any

from nilmtk_attention_bitcn.networks.base import ReceptiveField, Tensor

WIDTHS = (9, 27, 81, 243, 729, 2187, 6561)
"""In samples."""


def usable_reach(reach: float) -> int:
    """The part of a reach that the inputs would use: a floor's, one step's, or none."""
    return max(each for each in (0, 1, *(width - 1 for width in WIDTHS)) if each <= reach)


def widths_in(field: ReceptiveField) -> list[int]:
    return [width for width in WIDTHS if width - 1 <= field.past]


def floors(ops: Any, mains: Tensor, field: ReceptiveField) -> list[Tensor]:
    """Each is `field.past` shorter at both ends. Loads are taken to end where the future does."""
    found, least, span = [], mains, 1
    for width in widths_in(field):
        least, span = sliding(ops.minimum, least, width, span), width
        future = min(width - 1, field.future)
        seen = least[:, field.past - width + 1 : future - field.past or None]
        found.append(sliding(ops.maximum, seen, future + 1))
    return found


def sliding(
    pick: Callable[[Tensor, Tensor], Tensor], x: Tensor, width: int, span: int = 1
) -> Tensor:
    """The least or greatest of each `width` samples, an odd number, by tripling the span.

    `x` may be that of each `span` samples already.
    """
    while step := min(span, (width - span) // 2):
        x = pick(pick(x[:, : -2 * step], x[:, step:-step]), x[:, 2 * step :])
        span += 2 * step
    return x


def trim(x: Tensor, samples: int) -> Tensor:
    return x[:, samples:-samples] if samples else x
