"""A bounded memory of earlier chunks, so that the last chunk does not undo the first."""

from collections.abc import Sequence

import numpy as np

from nilmtk_attention_bitcn.data.series import Stretch

MOST_ROWS = 2_000_000
LONGEST_PIECE = 100_000


def remembered(stretches: Sequence[Stretch], seed: int) -> list[Stretch]:
    """Everything while it fits, and after that a random choice of pieces."""
    pieces = [
        stretch.cut(first, first + LONGEST_PIECE)
        for stretch in stretches
        for first in range(0, len(stretch), LONGEST_PIECE)
    ]
    order = np.random.default_rng(seed).permutation(len(pieces))
    fits = np.cumsum([len(pieces[each]) for each in order]) <= MOST_ROWS
    # Copies, because a view would keep its whole chunk in memory.
    return [
        Stretch(piece.start, piece.mains.copy(), piece.appliances.copy())
        for piece in (pieces[each] for each in order[fits])
    ]
