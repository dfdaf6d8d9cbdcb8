"""The results of one study, gathered over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.studies.paper import MEAN, PRINTED, Printed
from nilmtk_attention_bitcn.studies.results import Result, estimates_path

ALWAYS_OFF = "Always off"
ERRORS = ("mae", "rmse", "sae", "sae_total")
"""The scores in which less is better."""


@dataclass(frozen=True)
class Scores:
    files: Sequence[Path]

    @cached_property
    def results(self) -> dict[Path, Result]:
        read = {file: Result.read(file) for file in self.files}
        if len({result.data_checksum for result in read.values()}) != 1:
            raise InputError("The results of one study must all be on the same data.")
        return dict(sorted(read.items(), key=lambda each: (each[1].position, each[1].seed)))

    @cached_property
    def study(self) -> dict[str, Any]:
        return max(self.results.values(), key=lambda result: result.finished).study

    @property
    def printed(self) -> Printed | None:
        return PRINTED.get(self.study["paper"])

    @cached_property
    def candidates(self) -> dict[str, list[list[Result]]]:
        """For each model, the seeds of each of its setups. The best on validation is first."""
        setups: dict[str, dict[str, list[Result]]] = {}
        for result in self.results.values():
            setups.setdefault(result.model, {}).setdefault(result.setup, []).append(result)
        return {model: sorted(each.values(), key=validation_mae) for model, each in setups.items()}

    @property
    def chosen(self) -> dict[str, list[Result]]:
        return {model: best for model, (best, *_) in self.candidates.items()}

    @property
    def lead(self) -> str:
        """The protocol's first model, which the others are set against."""
        return next((model for model in self.chosen if model != ALWAYS_OFF), ALWAYS_OFF)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Mean, std and count over seeds, by house, metric, model and appliance."""
        rows = []
        for result in (result for seeds in self.chosen.values() for result in seeds):
            for house, by_appliance in result.scores.items():
                table = pd.DataFrame(by_appliance, dtype="float64")
                names = self.study.get("averaged") or list(table)
                table[MEAN] = table[names].mean(axis="columns")
                trusted = [n for n in names if n not in self.study.get("on_off_only", [])]
                errors = table.index.isin([*ERRORS, "nde"])
                table.loc[errors, MEAN] = table.loc[errors, trusted].mean(axis="columns")
                rows += [
                    (house, metric, result.model, appliance, score)
                    for metric, scores in table.iterrows()
                    for appliance, score in scores.items()
                ]
        keys = ["house", "metric", "model", "appliance"]
        scores = pd.DataFrame(rows, columns=[*keys, "score"]).groupby(keys, sort=False)["score"]
        return scores.agg(["mean", "std", "count"])

    def grid(self, house: str, metric: str, statistic: str = "mean") -> pd.DataFrame:
        """A row a model, and a column an appliance and then their mean."""
        grid = self.summary[statistic].xs(house).xs(metric).unstack()
        return grid.loc[list(self.chosen), [*self.study["test_runs"][house], MEAN]]

    def estimates(self, house: str) -> pd.DataFrame | None:
        """Those of the lead's first seed, if they are still beside its result."""
        first = self.chosen[self.lead][0]
        file = next(estimates_path(file) for file, each in self.results.items() if each is first)
        return pd.read_parquet(file).loc[house] if file.exists() else None


def validation_mae(seeds: Sequence[Result]) -> float:
    return pd.Series([result.validation_mae for result in seeds], dtype="float64").mean()


def best_of(scores: pd.Series, metric: str) -> str | None:
    known = scores.dropna()
    return None if known.empty else known.idxmin() if metric in ERRORS else known.idxmax()
