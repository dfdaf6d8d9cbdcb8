"""The mistakes in an API dictionary that NILMTK ignores, or finds only after training."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from numbers import Integral
from typing import Any

import nilmtk.api
import numpy as np
from nilmtk.disaggregate import Disaggregator

from nilmtk_attention_bitcn.config import check_keys
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.metrics import METRICS
from nilmtk_attention_bitcn.plugin.disaggregator import NeuralDisaggregator
from nilmtk_attention_bitcn.plugin.loading import ApiRows, DataMismatch, Loader, sources

Experiment = Mapping[str, Any]

REQUIRED = ["power", "sample_rate", "appliances", "methods", "train", "test"]
NILMTK_ONLY = ["artificial_aggregate", "chunk_size", "DROP_ALL_NANS", "site_only"]


def check_experiment(experiment: Experiment) -> None:
    """Raise a ValueError that lists what would go wrong if NILMTK's `API` ran `experiment`."""
    check_layout(experiment, NILMTK_ONLY)
    loader = Loader(experiment)
    training, test = _load(experiment, loader, "train", "test")
    metered = training if experiment.get("site_only") else [*training, *test]
    problems = [why for house in metered for why in house.absent.values()]
    for house in [*training, *test]:
        problems += _nilmtk_loading_problems(experiment, house)
    if not experiment.get("DROP_ALL_NANS", True) and not experiment.get("site_only"):
        problems += [each for house in test for each in _unmatched_rows(experiment, house)]
    _refuse([*problems, *_leaks(experiment, training, test)])


def check_for_experiment_api(experiment: Experiment, loader: Loader) -> None:
    """As `check_experiment`, but an appliance need only be in one training and one test house."""
    training, validation, test = _load(experiment, loader, "train", "validate", "test")
    names = experiment["appliances"]
    problems = [
        f"No {role} house meters {name!r}: {houses[0].absent[name]}"
        for (role, houses), name in product({"training": training, "test": test}.items(), names)
        if houses and all(name in house.absent for house in houses)
    ]
    problems += [
        f"{house.source} meters none of the appliances."
        for house in [*training, *validation, *test]
        if not {*house.appliances} & {*names}
    ]
    _refuse([*problems, *_leaks(experiment, [*training, *validation], test)])


def check_layout(
    experiment: Experiment, optional: Collection[str], optional_in_house: Collection[str] = ()
) -> None:
    check_keys(experiment, "the experiment", REQUIRED, [*optional, "display_predictions"])
    check_keys(experiment["power"], "'power'", ["mains", "appliance"])
    rate, appliances = experiment["sample_rate"], experiment["appliances"]
    if not isinstance(rate, Integral) or rate < 1:
        raise InputError(f"'sample_rate' must be whole seconds, at least 1, not {rate!r}.")
    if isinstance(appliances, str) or not 0 < len(set(appliances)) == len(appliances):
        raise InputError(f"'appliances' must be a list of different names, not {appliances!r}.")
    for role in experiment.keys() & {"train", "validate", "test"}:
        check_keys(
            experiment[role], repr(role), ["datasets", *(["metrics"] if role == "test" else [])]
        )
        for name, dataset in experiment[role]["datasets"].items():
            check_keys(dataset, f"the data set {name!r}", ["path", "buildings"])
            for number, window in dataset["buildings"].items():
                house = f"{name} house {number}"
                check_keys(window, house, ["start_time", "end_time"], optional_in_house)
    for metric in experiment["test"]["metrics"]:
        if not callable(getattr(nilmtk.api, metric, None)):
            hint = suggestion(metric, [*METRICS, "f1score"])
            raise InputError(f"There is no metric {metric!r}. {hint}")
    for name, model in experiment["methods"].items():
        if not isinstance(model, Disaggregator):
            raise InputError(f"The method {name!r} must be a Disaggregator object, not {model!r}.")


def _load(experiment: Experiment, loader: Loader, *roles: str) -> list[list[ApiRows]]:
    houses: dict[str, list[ApiRows]] = {role: [] for role in roles}
    problems = []
    for role in experiment.keys() & roles:
        for source in sources(experiment[role]["datasets"]):
            try:
                houses[role].append(loader.house(source))
            except DataMismatch as problem:
                problems.append(str(problem))
    _refuse(sorted(problems))
    models = experiment["methods"].values()
    if not houses["train"] and not all(getattr(each, "load_model_path", None) for each in models):
        raise InputError("There is no house to train on.")
    if not houses["test"]:
        raise InputError("There is no house to test on.")
    return list(houses.values())


def _nilmtk_loading_problems(experiment: Experiment, house: ApiRows) -> Iterator[str]:
    meters = house.meters.values()
    if mixed := next((each["types"] for each in meters if len(each["types"]) > 1), None):
        yield f"{house.source} has both of {mixed}, and NILMTK picks by chance. Ask for one."
    if experiment.get("chunk_size") and len({each["period"] for each in meters}) > 1:
        yield f"The meters of {house.source} log at different rates, so chunk_size would lose rows."
    starts = {each["span"][0] for each in meters}
    if not experiment.get("DROP_ALL_NANS", True) and len(starts) > 1:
        yield (
            f"The meters of {house.source} start at different times, so without DROP_ALL_NANS "
            "NILMTK would match the wrong rows."
        )


def _unmatched_rows(experiment: Experiment, house: ApiRows) -> Iterator[str]:
    """What stops the test of a house, after training, when NILMTK drops no rows."""
    mains, *appliances = house.meters.values()
    if not appliances:
        return
    given = appliances[0] if experiment.get("artificial_aggregate") else mains
    first, last = min(m["span"][0] for m in appliances), max(m["span"][1] for m in appliances)
    if given["span"][1] < last:
        yield (
            f"The meters of {house.source} end at different times, so without DROP_ALL_NANS "
            "NILMTK would have fewer estimates than rows to score."
        )
    rows = (last - first).total_seconds() // experiment["sample_rate"] + 1
    theirs = [m for m in experiment["test"]["metrics"] if vars(nilmtk.api)[m] is not METRICS.get(m)]
    if theirs and any(each["readings"] < rows for each in appliances):
        yield (
            f"The appliances of {house.source} have gaps, so without DROP_ALL_NANS NILMTK's "
            f"{theirs[0]!r} would be given NaN."
        )


def _leaks(
    experiment: Experiment, training: Sequence[ApiRows], test: Sequence[ApiRows]
) -> Iterator[str]:
    """Readings are compared, not names, so that a copy of a house is known too."""
    for seen, unseen in product(training, test):
        first, second = seen.table["mains"].align(unseen.table["mains"], join="inner")
        # Two windows that meet inside a sample period both get its row.
        if len(first) > 1 and np.isclose(first, second).mean() > 0.5:
            yield (
                f"The test data of {unseen.source} overlaps the training data of {seen.source}, "
                f"from {first.index[0]} to {first.index[-1]}."
            )
    for (name, model), house in product(experiment["methods"].items(), test):
        trained = isinstance(model, NeuralDisaggregator) and model.estimator.trained
        if trained and trained.seen_slots(House.of(house.table["mains"])):
            yield f"{name!r} was trained on some of the test data of {house.source}."


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        lines = "".join(f"\n- {problem}" for problem in dict.fromkeys(problems))
        raise DataMismatch(f"The experiment cannot run as written:{lines}")
