"""Dropping the blips that are too short to be a run of their appliance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nilmtk_attention_bitcn.data.series import Watts
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.networks.base import Tensor
from nilmtk_attention_bitcn.networks.floors import sliding, trim


def whole_runs(ops: Any, watts: Tensor, spec: ModelSpec) -> Tensor:
    """Estimates as (batch, time, appliance), without `spec.run_reach` samples at each end.

    Spells that are close together count as one run, which is kept if it is long enough. `ops` is
    NumPy, `keras.ops` or an ONNX graph.
    """
    columns = []
    for column, (profile, width) in enumerate(zip(spec.profiles, spec.run_widths, strict=True)):
        own = watts[..., column : column + 1]
        kept = trim(own, spec.run_reach)
        if width > 1:
            near = trim(own, spec.run_reach - 3 * (width - 1))
            joined = sliding(ops.maximum, near, 2 * width - 1)
            lasting = sliding(ops.maximum, sliding(ops.minimum, joined, 3 * width - 2), width)
            is_run = lasting > profile.state_threshold
            kept = ops.where(is_run, kept, ops.minimum(kept, profile.standby))
        columns.append(kept)
    return ops.concatenate(columns, axis=-1)


def in_whole_runs(watts: Watts, lengths: Sequence[int], spec: ModelSpec) -> Watts:
    """`whole_runs` for stretches of these lengths, laid end to end. Each one's ends go on."""
    if not (reach := spec.run_reach) or not lengths:
        return watts
    ends, repeats = np.cumsum(lengths), np.ones(len(watts), int)
    repeats[ends - lengths] += reach
    repeats[ends - 1] += reach
    kept = whole_runs(np, watts.T.repeat(repeats, axis=1).T[None], spec)[0]
    firsts = ends - lengths + 2 * reach * np.arange(len(lengths))
    return np.concatenate([kept[first:][:n] for first, n in zip(firsts, lengths, strict=True)])
