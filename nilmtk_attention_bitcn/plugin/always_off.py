"""The baseline that every model must beat."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.appliances import Name


class AlwaysOff(Disaggregator):
    """Says 0 W. Most appliances are mostly off, so this is hard to beat. It ignores `params`."""

    MODEL_NAME = "Always off"
    chunk_wise_training = True

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        self._names: list[Name] = []

    def partial_fit(
        self, train_main: object, train_appliances: Sequence[tuple[Name, object]], *_: object
    ) -> None:
        self._names = [name for name, _ in train_appliances]

    def disaggregate_chunk(self, test_mains: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
        names = pd.Index(self._names, tupleize_cols=False)
        return [pd.DataFrame(0, frame.index, names, dtype="float32") for frame in test_mains]
