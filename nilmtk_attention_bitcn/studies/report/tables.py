"""A study's scores as tables."""

import math

import pandas as pd

from nilmtk_attention_bitcn.studies.paper import MEAN, PROPOSED, STATE_METRICS, Printed
from nilmtk_attention_bitcn.studies.report.document import Bold, Table
from nilmtk_attention_bitcn.studies.scores import ALWAYS_OFF, Scores, best_of, validation_mae

NAMES = {"mae": "MAE in watts", "rmse": "RMSE in watts", "sae": "Daily SAE", "f1": "F1"}


def cells(scores: Scores, house: str, metric: str) -> pd.DataFrame:
    """As `Scores.grid`, in words: the mean ± the standard deviation, with the best in bold."""
    means, spreads = (scores.grid(house, metric, each) for each in ("mean", "std"))
    digits = 2 if metric in ("mae", "rmse") else 3
    table = means.astype(object)
    for appliance in means:
        best = means[appliance].get(best_of(means[appliance], metric))
        for model, mean in means[appliance].items():
            text = "-" if math.isnan(mean) else f"{mean:.{digits}f}"
            if not math.isnan(spread := spreads.at[model, appliance]):
                text += f" ± {spread:.{digits}f}"
            table.at[model, appliance] = Bold(text) if mean == best else text
    return table


def by_appliance(scores: Scores, house: str, metric: str) -> Table:
    table = cells(scores, house, metric)
    if metric == "mae" and scores.printed and scores.printed.mae_gaps and PROPOSED in table.index:
        means = scores.grid(house, metric)[MEAN]
        table[f"above {PROPOSED} (paper's)"] = [
            _with_printed(
                f"{mean - means[PROPOSED]:+.2f}", scores.printed.mae_gaps.get(model), "+.2f"
            )
            for model, mean in means.items()
        ]
    rows = [list(row) for row in table.itertuples()]  # iterrows would lose the bold in pandas 3.
    return Table(f"{NAMES[metric]}, on {house}.", ["model", *table], rows)


def states(scores: Scores, house: str, printed: Printed) -> Table:
    tables = {metric: cells(scores, house, metric) for metric in STATE_METRICS}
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
        for appliance in scores.study["test_runs"][house]
        for model in scores.chosen
    ]
    caption = f"Table {printed.table}: on and off, on {house}. The paper's values are in brackets."
    return Table(caption, ["appliance", "model", "P", "R", "A", "F1"], rows)


def costs(scores: Scores) -> Table:
    rows = []
    for model, candidates in scores.candidates.items():
        for seeds in candidates if model != ALWAYS_OFF else []:
            first, seconds = seeds[0], pd.DataFrame([each.seconds for each in seeds]).mean()
            options = ", ".join(f"{key}={value}" for key, value in first.options.items())
            if len(candidates) > 1:
                verdict = "chosen" if seeds is candidates[0] else "not chosen"
                options += f" (validation MAE {validation_mae(seeds):.2f}: {verdict})"
            sizes = [first.training.get(key) for key in ("parameters", "context", "steps")]
            rows.append(
                [
                    model,
                    ", ".join(str(each.seed) for each in seeds),
                    *("-" if size is None else f"{size:,}" for size in sizes),
                    *(f"{seconds[task]:,.0f}" for task in ("training_cpu", "testing_cpu")),
                    options or "defaults",
                ]
            )
    header = ["model", "seeds", "weights", "context", "steps", "training", "testing", "options"]
    return Table(
        "Budgets. Times are processor seconds for one seed, compiling included.", header, rows
    )


def _with_printed(cell: str, printed: float | None, form: str) -> str:
    return cell if printed is None else type(cell)(f"{cell} ({printed:{form}})")
