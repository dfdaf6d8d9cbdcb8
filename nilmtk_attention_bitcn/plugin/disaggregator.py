"""The engine, as NILMTK's `API` expects to find a model."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import nilmtk.api
import numpy as np
import pandas as pd
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.sizing import recipe_for
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.metrics import METRICS
from nilmtk_attention_bitcn.networks.base import Network
from nilmtk_attention_bitcn.plugin import frames
from nilmtk_attention_bitcn.plugin.frames import ApplianceFrames, Frame

# The API looks a metric up among its own module's names.
for _name, _metric in METRICS.items():
    vars(nilmtk.api).setdefault(_name, _metric)


class NeuralDisaggregator(Disaggregator):
    """A network as a NILMTK model. A subclass sets `MODEL_NAME` and `network`.

    Args:
        params: the options of docs/options.md, as a dictionary in nilmtk-contrib's style.
    """

    MODEL_NAME: ClassVar[str]
    network: ClassVar[Network]

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        self._options = Options.parse(params)
        self.estimator = Estimator(self.network, self._options)
        self.chunk_wise_training = self._options.chunk_wise_training
        self.load_model_path = self._options.pretrained_model_path

    @property
    def n_epochs(self) -> int:
        options, model = self.estimator.options, self.estimator.trained
        recipe = model.spec.recipe if model else recipe_for(self.network, options)
        return recipe.n_epochs if options.n_epochs is None else options.n_epochs

    @n_epochs.setter
    def n_epochs(self, epochs: int) -> None:
        self.estimator.options = replace(self._options, n_epochs=epochs)

    def partial_fit(
        self,
        train_main: Sequence[Frame],
        train_appliances: ApplianceFrames,
        current_epoch: int | None = None,
        *,
        validation: tuple[Sequence[Frame], ApplianceFrames] = ((), ()),
        **load_kwargs: Any,
    ) -> None:
        """Train, going on from any earlier fit.

        Args:
            train_main: a frame of the mains for each house.
            train_appliances: for each appliance, its name and a frame for each house.
            current_epoch: given by the API when the frames are one chunk of many.
            validation: a pair like the first two arguments. Without it, rows are held out.
        """
        houses = frames.to_houses(train_main, train_appliances, self._mains_column)
        if current_epoch is None:
            self.estimator.fit(houses, frames.to_houses(*validation, self._mains_column))
        else:
            # The API has set n_epochs to 1, and would never set it back.
            self.estimator.options = self._options
            self.estimator.fit_chunk(houses)

    def adapt(
        self,
        mains: Sequence[Frame],
        absent: Sequence[Name] = (),
        runs: PathName | pd.DataFrame | None = None,
    ) -> None:
        """Learn a house from its mains alone.

        Args:
            mains: frames of one house, with three days or more between them.
            absent: the model's appliances that the house does not have.
            runs: a table or a CSV file of noted runs: `start`, `end` and `appliance`.
        """
        self.estimator.adapt([House.of(each) for each in self._mains(mains)], absent, runs)

    def disaggregate_chunk(self, test_mains: Sequence[Frame]) -> list[pd.DataFrame]:
        """Watts for each frame of `test_mains`, on its index: finite, and never negative."""
        estimates = self.estimator.model.predict(self._mains(test_mains), self._options.appliances)
        gaps = [np.isnan(each.to_numpy()[:, 0]).sum() for each in estimates]
        if unknown := sum(gaps):
            warnings.warn(
                f"{unknown} rows lie in long gaps of the mains, and are estimated at 0 W.",
                stacklevel=2,
            )
        return [each.fillna(0) if gap else each for each, gap in zip(estimates, gaps, strict=True)]

    def states(self, test_mains: Sequence[Frame]) -> list[pd.DataFrame]:
        """For each frame, whether each appliance is on. NA inside long gaps."""
        return [self.estimator.states(mains) for mains in self._mains(test_mains)]

    def runs(self, test_mains: Sequence[Frame]) -> list[pd.DataFrame]:
        """For each frame, a table of runs: appliance, start, end and energy_kwh."""
        return [self.estimator.runs(mains) for mains in self._mains(test_mains)]

    def save_model(self, folder_name: PathName) -> None:
        self.estimator.save(folder_name)

    def load_model(self, folder_name: PathName) -> None:
        self.estimator.load(folder_name)

    @property
    def _mains_column(self) -> tuple[str, ...]:
        return self.estimator.model.spec.mains_column if self.estimator.trained else ()

    def _mains(self, test_mains: Sequence[Frame]) -> list[pd.Series]:
        frames.check_is_list(test_mains, "The mains")
        return [frames.mains_power(frame, self._mains_column) for frame in test_mains]
