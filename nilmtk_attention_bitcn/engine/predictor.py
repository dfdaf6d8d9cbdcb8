"""A trained model on pandas objects: watts, states and runs."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.config import suggestion
from nilmtk_attention_bitcn.data import series
from nilmtk_attention_bitcn.data.profiles import Profile
from nilmtk_attention_bitcn.data.runs import runs_table
from nilmtk_attention_bitcn.data.series import Stretch, Watts
from nilmtk_attention_bitcn.engine.prediction import Runtime, predict, split_like


class Predictor:
    def __init__(self, runtime: Runtime, appliances: Sequence[Name] | None = None) -> None:
        known = [profile.name for profile in runtime.scope.profiles]
        check_known(appliances or [], known)
        self.runtime, self.period = runtime, runtime.scope.period
        self._columns = [known.index(name) for name in appliances or known]
        self.profiles = [runtime.scope.profiles[column] for column in self._columns]
        self.names = pd.Index([each.name for each in self.profiles], tupleize_cols=False)

    def predict(self, mains: pd.Series) -> pd.DataFrame:
        """Watts on the input's index, a column an appliance. NaN inside long gaps."""
        return self.predict_each([mains])[0]

    def predict_each(self, meters: Sequence[pd.Series]) -> list[pd.DataFrame]:
        """As `predict`, with the work of all of them shared between the cores."""
        by_meter = [self._stretches(mains) for mains in meters]
        estimates = self._estimate([stretch for each in by_meter for stretch in each])
        ends = np.cumsum([sum(map(len, each)) for each in by_meter], dtype=int)
        return [
            pd.DataFrame(
                series.on_index(watts, stretches, mains.index, self.period),
                mains.index,
                self.names.view(),
            )
            for mains, stretches, watts in zip(
                meters, by_meter, np.split(estimates, ends), strict=False
            )
        ]

    def states(self, mains: pd.Series) -> pd.DataFrame:
        """Whether each appliance is on, at its learned threshold. NA inside long gaps."""
        watts = self.predict(mains)
        on = watts >= np.array([each.state_threshold for each in self.profiles], np.float32)
        return on.astype("boolean").mask(watts.isna())

    def runs(self, mains: pd.Series) -> pd.DataFrame:
        """A row for each spell in which an appliance is on: appliance, start, end, energy_kwh."""
        stretches = self._stretches(mains)
        estimates = split_like(self._estimate(stretches), stretches)
        estimated = [
            replace(stretch, appliances=watts)
            for stretch, watts in zip(stretches, estimates, strict=True)
        ]
        return runs_table(estimated, self.profiles, self.period, getattr(mains.index, "tz", None))

    def _stretches(self, mains: pd.Series) -> list[Stretch]:
        series.check_readings(mains, "The mains")
        series.check_not_coarser(mains, self.period, "The mains")
        return series.to_stretches(mains, self.period)

    def _estimate(self, stretches: Sequence[Stretch]) -> Watts:
        name_the_never_on(self.profiles)
        return predict(self.runtime, stretches).take(self._columns, axis=1)


def check_known(wanted: Sequence[Name], known: Sequence[Name]) -> None:
    for name in wanted:
        if name not in known:
            raise ValueError(f"The model has no appliance {name!r}. {suggestion(name, known)}")


def name_the_never_on(profiles: Sequence[Profile]) -> None:
    if names := [profile.name for profile in profiles if not profile.was_on]:
        warnings.warn(f"Never on in the training data, so estimated at 0 W: {names}.", stacklevel=1)
