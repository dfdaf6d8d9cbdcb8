"""The results of one study, gathered over seeds, houses and appliances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.metrics import ERRORS
from nilmtk_attention_bitcn.studies.days import FORMULAS
from nilmtk_attention_bitcn.studies.intervals import Difference, Sample, difference
from nilmtk_attention_bitcn.studies.paper import MEAN, PRINTED, Printed
from nilmtk_attention_bitcn.studies.results import Result, estimates_path

ALWAYS_OFF = "Always off"
USUAL_METRICS = ["mae", "f1", "sae", "rmse"]


@dataclass(frozen=True)
class Scores:
    files: Sequence[Path]

    @cached_property
    def results(self) -> dict[Path, Result]:
        read = {file: Result.read(file) for file in self.files}
        if len({result.data_checksum for result in read.values()}) != 1:
            raise InputError("The results of one study must all be on the same data.")
        return dict(sorted(read.items(), key=lambda r: (r[1].position, r[1].seed, r[1].fold)))

    @cached_property
    def study(self) -> dict[str, Any]:
        """With what earlier releases did not record."""
        latest = max(self.results.values(), key=lambda result: result.finished).study
        return {"averaged": [], "on_off_only": [], "metrics": USUAL_METRICS, **latest}

    @property
    def printed(self) -> Printed | None:
        return PRINTED.get(self.study["paper"])

    @property
    def houses(self) -> list[str]:
        return list(self.study["test_runs"])

    @property
    def appliances(self) -> list[str]:
        return list(dict.fromkeys(n for runs in self.study["test_runs"].values() for n in runs))

    @cached_property
    def metrics(self) -> list[str]:
        """Those that every result has."""
        kept = [s for r in self.results.values() for h in r.scores.values() for s in h.values()]
        return [metric for metric in FORMULAS if all(metric in each for each in kept)]

    @cached_property
    def candidates(self) -> dict[tuple[str, str], list[list[Result]]]:
        """For each model and fold, the seeds of each setup. The best on validation is first."""
        setups: dict[tuple[str, str], dict[str, list[Result]]] = {}
        for each in self.results.values():
            setups.setdefault((each.model, each.fold), {}).setdefault(each.setup, []).append(each)
        return {key: sorted(each.values(), key=validation_mae) for key, each in setups.items()}

    @cached_property
    def chosen(self) -> dict[str, list[Result]]:
        """For each model, the runs of the seeds that have been tested in every house."""
        runs: dict[tuple[str, int], list[Result]] = {}
        for result in (result for best, *_ in self.candidates.values() for result in best):
            runs.setdefault((result.model, result.seed), []).append(result)
        chosen: dict[str, list[Result]] = {}
        for (model, _), folds in runs.items():
            if sum(len(each.scores) for each in folds) == len(self.houses):
                chosen.setdefault(model, []).extend(folds)
        if not chosen:
            raise InputError(f"No model of {self.study['title']!r} is tested in every house yet.")
        return chosen

    @property
    def lead(self) -> str:
        """The protocol's first model."""
        return next((model for model in self.chosen if model != ALWAYS_OFF), ALWAYS_OFF)

    def seeds(self, model: str) -> list[int]:
        return sorted({result.seed for result in self.chosen[model]})

    def grid(self, metric: str, house: str | None = None, statistic: str = "mean") -> pd.DataFrame:
        """A row a model, and a column an appliance and then their mean. Of all houses, or one."""
        means = self._by_seed[metric, house].groupby(level=0)
        grid = means.agg(statistic).where(means.count().eq(means.size(), axis="index"))
        names = self.study["test_runs"][house] if house else self.appliances
        return grid.reindex(index=list(self.chosen), columns=[*names, MEAN])

    def ranked(self, metric: str, appliance: str = MEAN) -> list[str]:
        """The models that have the score, always-off among them, from best to worst."""
        means = self.grid(metric)[appliance].dropna()
        return list(means.sort_values(ascending=metric in ERRORS, kind="stable").index)

    def advantage(
        self, model: str, rival: str, metric: str, appliance: str = MEAN, share: float = 0
    ) -> Difference:
        """By how much the model is better, once the rival's score is cut by a share."""
        ours, theirs = (self._sample(each, metric, appliance) for each in (model, rival))
        theirs = theirs.scaled(1 - share)
        return difference(theirs, ours) if metric in ERRORS else difference(ours, theirs)

    def estimates(self, model: str, house: str) -> pd.DataFrame | None:
        """Those of the model's first seed, if they are still beside its result."""
        first = next(each for each in self.chosen[model] if house in each.scores)
        file = next(estimates_path(file) for file, each in self.results.items() if each is first)
        return pd.read_parquet(file).loc[house] if file.exists() else None

    @cached_property
    def _cells(self) -> dict[str, pd.DataFrame]:
        """By metric: a row for each model and seed, and a column for each house and appliance.

        The truth alone decides which columns there are, so all models are averaged alike.
        """
        rows = {
            (model, result.seed, house, name): scores
            for model, results in self.chosen.items()
            for result in results
            for house, by_appliance in result.scores.items()
            for name, scores in by_appliance.items()
        }
        table, cells = pd.DataFrame(rows, dtype="float64").T, {}
        for metric in self.metrics:
            every = table[metric].unstack([2, 3])
            if metric in (*ERRORS, "accuracy"):
                cells[metric] = every.dropna(axis="columns", how="all")
            else:
                cells[metric] = every.loc[:, [self.study["test_runs"][h][n] > 0 for h, n in every]]
        return cells

    @cached_property
    def _by_seed(self) -> dict[tuple[str, str | None], pd.DataFrame]:
        """By metric and house, where None is all of them."""
        return {
            (metric, house): self._means(
                cells.loc[:, [house in (None, h) for h, _ in cells]], metric
            )
            for metric, cells in self._cells.items()
            for house in (None, *self.houses)
        }

    def _averaged(self, metric: str) -> list[str]:
        doubted = self.study["on_off_only"] if metric in ERRORS else []
        return [name for name in self.study["averaged"] or self.appliances if name not in doubted]

    def _means(self, cells: pd.DataFrame, metric: str) -> pd.DataFrame:
        """Over the houses for each appliance, and then over the appliances."""
        names, scores = pd.Index([name for _, name in cells]), cells.to_numpy()
        by_name = {name: scores[:, names == name].mean(axis=1) for name in names.unique()}
        means = pd.DataFrame(by_name, cells.index)
        means[MEAN] = means.filter(self._averaged(metric)).mean(axis="columns", skipna=False)
        return means

    def _sample(self, model: str, metric: str, appliance: str) -> Sample:
        """Houses vary more than days and hold them, so several houses are the units."""

        def score(cells: pd.DataFrame) -> pd.Series:
            return self._means(cells, metric)[appliance]

        cells, results = self._cells[metric].loc[model], self.chosen[model]
        names = self._averaged(metric) if appliance == MEAN else [appliance]
        cells = cells.loc[:, [name in names for _, name in cells]]
        houses, left_out = list(dict.fromkeys(house for house, _ in cells)), []
        if len(houses) > 1:
            left_out = [score(cells.drop(columns=[h], level=0)).mean(skipna=False) for h in houses]
        elif all(each.days for each in results):
            runs = [each for each in results if houses[0] in each.days]
            seeds = [score(_without_each_day(each, list(cells), metric)) for each in runs]
            left_out = list(pd.concat(seeds, axis="columns").mean(axis="columns", skipna=False))
        units = "houses" if len(houses) > 1 else "days"
        return Sample(list(score(cells)), left_out, units, is_random=model != ALWAYS_OFF)


def _without_each_day(result: Result, cells: list[tuple[str, str]], metric: str) -> pd.DataFrame:
    sums = {(h, n): pd.DataFrame(result.days[h][n]).set_index("day") for h, n in cells}
    days = sorted({day for each in sums.values() for day in each.index})
    rest = {cell: each.sum() - each.reindex(days, fill_value=0) for cell, each in sums.items()}
    return pd.DataFrame({cell: FORMULAS[metric](each) for cell, each in rest.items()})


def validation_mae(seeds: Sequence[Result]) -> float:
    return pd.Series([result.validation_mae for result in seeds], dtype="float64").mean()
