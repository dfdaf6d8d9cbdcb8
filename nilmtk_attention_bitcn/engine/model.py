"""A trained model, and the one path from a house's readings to watts."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import Name, as_text
from nilmtk_attention_bitcn.data import series
from nilmtk_attention_bitcn.data.footprints import seen_slots
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.engine import presets, saving
from nilmtk_attention_bitcn.engine.absence import is_absent
from nilmtk_attention_bitcn.engine.onnx import cache
from nilmtk_attention_bitcn.engine.onnx.runtime import OnnxRuntime
from nilmtk_attention_bitcn.engine.saving import Weights
from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.engine.tiling import Runtime, predict, with_appliances
from nilmtk_attention_bitcn.engine.whole_runs import in_whole_runs
from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.networks.saved import SavedLayers

if TYPE_CHECKING:
    from nilmtk_attention_bitcn.engine.keras_model import KerasModel


@dataclass(frozen=True, eq=False)
class Model:
    """A spec with its weights. It never changes, and starts Keras only when it must."""

    spec: ModelSpec
    weights: Weights = field(repr=False)
    device: str = "cpu:0"
    graphs: Sequence[bytes] = field(default=(), repr=False)
    """Its ONNX form, where that has been made already."""
    name: str = "the model"
    card: dict[str, Any] | None = None
    """A pretrained model's measured errors."""

    @classmethod
    def load(cls, source: PathName, device: str = "cpu:0") -> "Model":
        """From a saved model's folder, or the name of a pretrained one."""
        folder = presets.model_folder(source)
        spec, weights = saving.load(folder)
        digest, is_preset = saving.digest(folder), folder.parent == presets.PRETRAINED
        card = json.loads((folder / presets.CARD).read_bytes()) if is_preset else None
        # Only a graph that this package built is run: one in a stranger's folder is not.
        file = folder / presets.GRAPHS if is_preset else cache.cache_file(digest)
        model = cls(spec, weights, device, cache.read_graphs(file, digest), str(source), card)
        if not model.graphs:
            try:
                runtime = model.runtime
            except InputError as error:
                raise saving.damaged(folder, error) from error
            if isinstance(runtime, OnnxRuntime) and spec.network.is_built_in() and not is_preset:
                cache.write_graphs(file, digest, runtime.graphs)
        return model

    def save(self, folder: PathName) -> None:
        network = self.spec.network
        if not network.is_built_in():
            network = SavedLayers.of(network, self.on_keras().trunk) or network
        saving.save(replace(self.spec, network=network), self.weights, Path(folder).expanduser())

    @property
    def columns(self) -> list[str]:
        """Its appliances' names, as text."""
        return [as_text(name) for name in self.spec.appliances]

    def keeping(self, names: Sequence[Name]) -> "Model":
        """A copy with the outputs of these appliances alone."""
        columns, weights = columns_of(names, self.spec.appliances), dict(self.weights)
        for name in ("head.kernel", "head.bias"):
            each = np.split(weights[name], len(self.spec.profiles), axis=-1)
            weights[name] = np.concatenate([each[column] for column in columns], axis=-1)
        profiles = tuple(self.spec.profiles[column] for column in columns)
        return Model(replace(self.spec, profiles=profiles), weights, self.device)

    def on_keras(self) -> "KerasModel":
        from nilmtk_attention_bitcn.engine.keras_model import KerasModel

        return KerasModel(self.spec, self.device).take(self.spec, self.weights)

    @cached_property
    def runtime(self) -> Runtime:
        if self.graphs and self.device.startswith("cpu"):
            return OnnxRuntime(self.spec, self.graphs)
        from nilmtk_attention_bitcn.engine.onnx.building import fastest_runtime

        return fastest_runtime(self.on_keras())

    def outputs(self, stretches: Sequence[Stretch], *names: str) -> dict[str, Watts]:
        """These outputs of the network as they come, each with the stretches' rows end to end."""
        side_by_side = predict(self.runtime, stretches, *names)
        return dict(zip(names, np.split(side_by_side, len(names), axis=1), strict=True))

    def estimate(self, houses: Sequence[House]) -> list[list[Stretch]]:
        """Each house's stretches, with the estimated watts for their appliances."""
        self.warn_of_the_never_on()
        spec = self.spec
        by_house = [house.stretches(spec.period) for house in houses]
        stretches = [stretch for each in by_house for stretch in each]
        can_be_absent = any(each.least_confidence for each in spec.profiles)
        outputs = self.outputs(stretches, "watts", *(["log_odds"] if can_be_absent else []))
        watts = in_whole_runs(outputs["watts"], [*map(len, stretches)], spec)
        ends = np.cumsum([0, *(sum(map(len, own)) for own in by_house)])
        for first, last in pairwise(ends if can_be_absent else ()):
            own = watts[first:last]
            own[:, is_absent(spec, own, outputs["log_odds"][first:last])] = 0
        estimated = iter(with_appliances(stretches, watts))
        return [[next(estimated) for _ in own] for own in by_house]

    def predict(
        self, meters: Sequence[pd.Series], names: Sequence[Name] | None = None
    ) -> list[pd.DataFrame]:
        """For each mains, the watts of these appliances or all, on its index. NaN in long gaps."""
        columns = columns_of(names or self.spec.appliances, self.spec.appliances)
        labels = pd.Index(names or self.spec.appliances, tupleize_cols=False)
        tables = []
        for mains, parts in zip(meters, self.estimate([*map(House.of, meters)]), strict=True):
            watts = np.concatenate(
                [np.empty((0, len(labels)), np.float32)]
                + [each.appliances.take(columns, axis=1) for each in parts]
            )
            watts = series.in_slots(watts, parts, series.slots_of(mains.index, self.spec.period))
            tables.append(pd.DataFrame(watts, mains.index, labels.view(), copy=False))
        return tables

    def warn_of_the_never_on(self) -> None:
        if names := [each.name for each in self.spec.profiles if not each.was_on]:
            warnings.warn(f"Never on in training, so estimated at 0 W: {names}.", stacklevel=1)

    def seen_slots(self, house: House) -> list[range]:
        """The spans of this house that the model trained or validated on."""
        return seen_slots(self.spec.footprints, house, self.spec.period)


def model_for(source: PathName | None, period: float | None) -> Model:
    """This model or else a pretrained one, for readings at this period. It is loaded once."""
    source = source or presets.preset_for(period)
    model = _loaded(str(source), saving.digest(presets.model_folder(source)))
    series.check_period(period, model.spec.period)
    return model


def columns_of(wanted: Sequence[Name], known: Sequence[Name]) -> list[int]:
    for name in wanted:
        if name not in known:
            raise InputError(f"The model has no appliance {name!r}. {suggestion(name, known)}")
    return [known.index(name) for name in wanted]


@lru_cache(maxsize=8)
def _loaded(source: str, digest: str) -> Model:
    return Model.load(source)
