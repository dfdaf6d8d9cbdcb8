"""NILMTK's `API`, for houses that do not all meter the same appliances at the same times."""

import inspect
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import pandas as pd
from nilmtk.api import API
from nilmtk.disaggregate import CO, Disaggregator, FHMMExact

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.plugin.checks import check_for_experiment_api, check_layout
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.loading import ApiRows, Datasets, Loader, as_arguments


class ExperimentAPI(API):
    """Checks the dictionary, loads the houses, and scores each appliance on its own rows.

    Args:
        params: an API dictionary. It may have a "validate" entry like "train".
        loader: one that has read the houses already.
    """

    def __init__(self, params: Mapping[str, Any], loader: Loader | None = None) -> None:
        check_layout(params, ["validate"], ["meters"])
        self._loader = loader or Loader(params)
        check_for_experiment_api(params, self._loader)
        self.validation = self._loader.houses(params.get("validate", {}).get("datasets", {}))
        self.estimates: dict[str, dict[str, pd.DataFrame]] = {}
        """By test house and method. `pred_overall` keeps only the last house."""
        self.seconds = dict.fromkeys(["training", "training_cpu", "testing", "testing_cpu"], 0.0)
        super().__init__(params)

    def train_jointly(self, clf: Disaggregator, d: Datasets) -> None:
        houses = self._loader.houses(d)
        with self._timing("training"):
            are_whole = all(house.is_whole(self.appliances) for house in houses)
            if are_whole or isinstance(clf, NeuralDisaggregator):
                _fit(clf, houses, self.validation, self.appliances)
            else:
                place = [model for _, model in self.classifiers].index(clf)
                apart = _fitted_apart(clf, houses, self.validation, self.appliances)
                self.classifiers[place] = self.classifiers[place][0], apart

    def test_jointly(self, d: Datasets) -> None:
        for house in self._loader.houses(d):
            self.test_mains, self.test_submeters = as_arguments([house], self.appliances)
            self.storing_key = f"{house.source.dataset}_{house.source.building}"
            with self._timing("testing"):
                self.call_predict(self.classifiers, house.metadata["timezone"])
            self.estimates[self.storing_key] = self.pred_overall

    def compute_loss(
        self, gt: pd.DataFrame, clf_pred: pd.DataFrame, loss_function: Callable[..., float]
    ) -> pd.Series:
        losses = {}
        for name, truth in gt.items():
            known = truth.notna()
            pair = truth[known], clf_pred[name][known]
            losses[name] = loss_function(*pair) if known.any() else math.nan
        return pd.Series(losses)

    @contextmanager
    def _timing(self, task: str) -> Iterator[None]:
        wall, processor = time.perf_counter(), time.process_time()
        yield
        self.seconds[task] += time.perf_counter() - wall
        self.seconds[f"{task}_cpu"] += time.process_time() - processor


class SideBySide(Disaggregator):
    """Models of one appliance each, as one model of them all."""

    def __init__(self, models: Mapping[Name, Disaggregator]) -> None:
        self.models, self.MODEL_NAME = models, next(iter(models.values())).MODEL_NAME

    def disaggregate_chunk(self, test_mains: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
        estimates = [each.disaggregate_chunk(deepcopy(test_mains)) for each in self.models.values()]
        return [pd.concat(parts, axis="columns") for parts in zip(*estimates, strict=True)]


def _fit(
    model: Disaggregator,
    houses: Sequence[ApiRows],
    validation: Sequence[ApiRows],
    names: Sequence[Name],
) -> None:
    """The validation houses go to any model whose `partial_fit` has a parameter for them."""
    validates = "validation" in inspect.signature(model.partial_fit).parameters
    keywords = {"validation": as_arguments(validation, names)} if validates else {}
    model.partial_fit(*as_arguments(houses, names), **keywords)


def _fitted_apart(
    model: Disaggregator,
    houses: Sequence[ApiRows],
    validation: Sequence[ApiRows],
    names: Sequence[Name],
) -> Disaggregator:
    """Fit each appliance on the houses and rows that meter it.

    Each gets a copy of the model, which may keep only what its first or last fit showed it. CO and
    FHMM need all appliances to estimate any, but learn each from its own meter alone.
    """
    if isinstance(model, CO | FHMMExact):
        own = [(name, [each.frame(name) for each in _metering(name, houses)]) for name in names]
        model.partial_fit([house.frame("mains") for house in houses], own)
        return model
    copies = {name: deepcopy(model) for name in names}
    for name, copy in copies.items():
        _fit(copy, _metering(name, houses), _metering(name, validation), [name])
    return SideBySide(copies)


def _metering(name: Name, houses: Sequence[ApiRows]) -> list[ApiRows]:
    return [house.where_metered(name) for house in houses if name in house.appliances]
