"""Running a model along stretches of mains, a tile at a time."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.engine.model import Model

TILE = 16_384
"""Estimates from one call of the shared pass. One fixed shape means one compilation."""

WINDOWS_AT_ONCE = 32

Count = TypeVar("Count", int, NDArray[np.int64])


def predict(model: Model, stretches: Sequence[Stretch], tile: int = TILE) -> Watts:
    """A row for each slot of the stretches, laid end to end, and a column an appliance."""
    blueprint = model.blueprint
    reach, block, count = blueprint.reach, blueprint.network.block, len(blueprint.profiles)
    # A window is a tile that yields one estimate.
    crops, kept = (WINDOWS_AT_ONCE, 1) if blueprint.cuts_context else (1, _whole(tile, block))
    first = reach - blueprint.margin
    estimates = np.empty((sum(map(len, stretches)), count), np.float32)
    done = 0
    for mains, is_reading in _tape(stretches, reach, block, crops * kept):
        tiles = sliding_window_view(mains, kept + 2 * reach)[::kept, :, None]
        outputs = model.keras.predict_on_batch(np.ascontiguousarray(tiles))
        rows = outputs[:, first : first + kept, :count].reshape(-1, count)[is_reading]
        estimates[done : done + len(rows)] = rows
        done += len(rows)
    return estimates


def _tape(
    stretches: Sequence[Stretch], reach: int, block: int, size: int
) -> Iterator[tuple[Watts, NDArray[np.bool_]]]:
    """The stretches end to end, `size` samples at a time with `reach` more on each side.

    Each stretch repeats its end readings for as far as the model sees, so none sees another,
    and starts a new block. The mask tells which of the `size` samples are readings.
    """
    if not stretches:
        return
    readings = np.concatenate([stretch.mains for stretch in stretches])
    lengths = np.array([len(stretch) for stretch in stretches])
    first_rows = np.cumsum(lengths) - lengths
    spans = _whole(lengths, block) + 2 * reach
    first_places = np.cumsum(spans) - spans
    row = 0
    while row < len(readings):
        start = row + (first_places - first_rows)[np.searchsorted(first_rows, row, "right") - 1]
        places = np.arange(start - reach, start + size + reach)
        stretch = np.searchsorted(first_places - reach, places, side="right") - 1
        offsets = places - first_places[stretch]
        inside = offsets.clip(0, lengths[stretch] - 1)
        is_reading = (offsets == inside)[reach : reach + size]
        yield readings[first_rows[stretch] + inside], is_reading
        row += is_reading.sum()


def _whole(samples: Count, block: int) -> Count:
    """Rounded up to whole blocks."""
    return samples + -samples % block


def split_like(rows: Watts, stretches: Sequence[Stretch]) -> list[Watts]:
    """Rows that were laid end to end, as one array a stretch."""
    return np.split(rows, np.cumsum([len(stretch) for stretch in stretches], dtype=int))[:-1]
