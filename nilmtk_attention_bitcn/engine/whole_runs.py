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


def in_whole_runs(stretches: Sequence[Watts], spec: ModelSpec) -> Sequence[Watts]:
    """`whole_runs` for each stretch's estimates, whose ends are taken to go on."""
    if not (reach := spec.run_reach) or not stretches:
        return stretches
    lengths = np.array([len(each) for each in stretches])
    ends, repeats = np.cumsum(lengths), np.ones(lengths.sum(), int)
    repeats[ends - lengths] += reach
    repeats[ends - 1] += reach
    padded = np.concatenate([each.T for each in stretches], axis=1).repeat(repeats, axis=1)
    kept = whole_runs(np, padded.T[None], spec)[0]
    firsts = ends - lengths + 2 * reach * np.arange(len(lengths))
    return [kept[first : first + length] for first, length in zip(firsts, lengths, strict=True)]
