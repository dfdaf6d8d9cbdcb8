"""A study's scores as tables."""

import math
from collections.abc import Sequence

import pandas as pd

from nilmtk_attention_bitcn.metrics import ERRORS
from nilmtk_attention_bitcn.studies.intervals import Difference
from nilmtk_attention_bitcn.studies.paper import MEAN, PROPOSED, STATE_METRICS, Printed
from nilmtk_attention_bitcn.studies.report.document import Bold, Table
from nilmtk_attention_bitcn.studies.results import Result
from nilmtk_attention_bitcn.studies.scores import ALWAYS_OFF, Scores, validation_mae

_IN_WATTS = ("mae", "rmse")
_NAMES = {"sae": "daily SAE", "sae_total": "total SAE", "run_f1": "F1 by run"}
_NAMES |= {"run_precision": "precision by run", "run_recall": "recall by run"}
_NAMES |= {metric: metric.upper() for metric in (*_IN_WATTS, "nde", "f1", "mcc")}


def name_of(metric: str, *, with_unit: bool = True) -> str:
    return _NAMES.get(metric, metric) + (" (W)" if with_unit and metric in _IN_WATTS else "")


def number(score: float, metric: str, *, with_unit: bool = False) -> str:
    if math.isnan(score):
        return "-"
    return f"{score:.2f}{' W' if with_unit else ''}" if metric in _IN_WATTS else f"{score:.3f}"


def with_interval(gap: Difference, metric: str) -> str:
    if math.isnan(gap.margin):
        return number(gap.mean, metric)
    ends = (number(gap.mean + side * gap.margin, metric) for side in (-1, 1))
    return f"{number(gap.mean, metric)} ({' to '.join(ends)})"


def cells(scores: Scores, metric: str, house: str | None = None) -> pd.DataFrame:
    """As `Scores.grid`, in words: the mean ± the standard deviation, with the best in bold."""
    means, spreads = (scores.grid(metric, house, each) for each in ("mean", "std"))
    table, bests = means.astype(object), means.min() if metric in ERRORS else means.max()
    for appliance in means:
        for model, mean in means[appliance].items():
            text = number(mean, metric)
            if not math.isnan(spread := spreads.at[model, appliance]):
                text += f" ± {number(spread, metric)}"
            table.at[model, appliance] = Bold(text) if mean == bests[appliance] else text
    return table


def standings(scores: Scores) -> Table:
    """Every model from best to worst, with how far it is behind and what it cost."""
    first = (metrics := scores.study["metrics"][:2])[0]
    ranked, means, rows = scores.ranked(first), [cells(scores, m)[MEAN] for m in metrics], []
    for model in dict.fromkeys([*ranked, *scores.chosen]):
        gap = scores.advantage(ranked[0], model, first) if model in ranked[1:] else None
        seeds = "-" if model == ALWAYS_OFF else str(len(scores.seeds(model)))
        behind = with_interval(gap, first) if gap else "-"
        costs = _costs(scores.chosen[model], "parameters", "steps", "training_cpu")
        rows.append([model, *(each[model] for each in means), behind, seeds, *costs])
    header = ["model", *map(name_of, metrics), "behind by", "seeds", "weights", "steps", "seconds"]
    return Table("standings", "Means over the appliances, best first.", header, rows)


def by_house(scores: Scores, metric: str) -> Table:
    means = {house: cells(scores, metric, house)[MEAN] for house in scores.houses}
    table = pd.DataFrame(means | {"all": cells(scores, metric)[MEAN]}, dtype=object)
    return _of_models(f"{metric} houses", f"Mean {name_of(metric)}, by test house.", table)


def by_appliance(scores: Scores, metric: str, house: str | None) -> Table:
    table = cells(scores, metric, house)
    if metric == "mae" and scores.printed and scores.printed.mae_gaps and PROPOSED in table.index:
        means, printed = scores.grid(metric, house)[MEAN], scores.printed.mae_gaps
        table[f"above {PROPOSED} (paper's)"] = [
            _with_printed(f"{mean - means[PROPOSED]:+.2f}", printed.get(model), "+.2f")
            for model, mean in means.items()
        ]
    caption = f"The {name_of(metric)} of each appliance, in {house or 'all the test houses'}."
    return _of_models(f"{metric} {house or 'all'}", caption, table)


def states(scores: Scores, printed: Printed) -> Table:
    tables = {metric: cells(scores, metric) for metric in STATE_METRICS}
    rows = [
        [
            appliance,
            model,
            *(
                _with_printed(
                    table.at[model, appliance], printed.state(model, appliance, metric), ".4f"
                )
                for metric, table in tables.items()
            ),
        ]
        for appliance in scores.appliances
        for model in scores.chosen
    ]
    caption = (
        f"Table {printed.table}: on and off. In brackets are the values of Shu et al. 2023 "
        "(doi:10.3390/electronics12122736, CC BY 4.0). Some of those disagree with each other."
    )
    return Table("states", caption, ["appliance", "model", "P", "R", "A", "F1"], rows)


def budgets(scores: Scores) -> Table:
    rows = []
    for (model, fold), candidates in scores.candidates.items():
        for seeds in candidates if model != ALWAYS_OFF else []:
            options = ", ".join(f"{key}={value}" for key, value in seeds[0].options.items())
            if len(candidates) > 1:
                verdict = "chosen" if seeds is candidates[0] else "not chosen"
                options += f" (validation MAE {validation_mae(seeds):.2f}: {verdict})"
            rows.append(
                [
                    f"{model}, without {fold}" if fold else model,
                    ", ".join(str(each.seed) for each in seeds),
                    *_costs(seeds, "parameters", "context", "steps", "training_cpu", "testing_cpu"),
                    options or "defaults",
                ]
            )
    header = ["model", "seeds", "weights", "context", "steps", "training", "testing", "options"]
    caption = "Budgets. Times are processor seconds for one run, compiling included."
    return Table("budgets", caption, header, rows)


def _costs(runs: Sequence[Result], *keys: str) -> list[str]:
    table = pd.DataFrame([each.training | each.seconds for each in runs], columns=keys, dtype=float)
    return ["-" if math.isnan(mean) else f"{mean:,.0f}" for mean in table.mean()]


def _of_models(name: str, caption: str, table: pd.DataFrame) -> Table:
    rows = [list(row) for row in table.itertuples()]  # iterrows would lose the bold in pandas 3.
    return Table(name, caption, ["model", *table], rows)


def _with_printed(cell: str, printed: float | None, form: str) -> str:
    return cell if printed is None else type(cell)(f"{cell} ({printed:{form}})")
