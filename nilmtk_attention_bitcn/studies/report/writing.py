"""The report of one or more studies, from their result files."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName, as_cell, write
from nilmtk_attention_bitcn.studies.report import figures, findings, tables
from nilmtk_attention_bitcn.studies.report.document import (
    Heading,
    Part,
    Picture,
    Points,
    Table,
    as_html,
    as_latex,
    as_markdown,
)
from nilmtk_attention_bitcn.studies.scores import Scores

TITLE = "Results"
WRITERS = {".md": as_markdown, ".tex": as_latex, ".html": as_html}
FORMATS = [*WRITERS, ".csv"]
KEY = [
    "Generated from result files by attention-bitcn report.",
    "A cell is the mean ± the standard deviation over seeds, or one seed's score. The best of a "
    "column is in bold, and a dash is a score with nothing to divide by.",
    "The paper's values are those printed by Shu et al. 2023 (doi:10.3390/electronics12122736, "
    "CC BY 4.0). Some disagree with each other, so they are no pass mark.",
]


def write_report(studies: Sequence[Sequence[Path]], out: PathName) -> list[Path]:
    """Write a report, and return its files.

    Args:
        studies: for each study, its result files.
        out: a `.md`, `.tex`, `.html` or `.csv` file, or a name with no extension for all four.
    """
    out, gathered = Path(out), [Scores(files) for files in studies]
    if out.suffix and out.suffix.lower() not in FORMATS:
        raise InputError(f"A report's name ends in one of {FORMATS}, or in nothing for all four.")
    paths = [out] if out.suffix else [out.with_suffix(suffix) for suffix in FORMATS]
    parts: list[Part] = [Points(KEY)]
    for number, scores in enumerate(gathered, start=1):
        parts += _section(scores, f"{out.stem}-figures/study{number}")
    parts = [part for part in parts if not isinstance(part, Table) or part.rows]
    if {path.suffix.lower() for path in paths} & {".md", ".tex"}:
        for picture in (part for part in parts if isinstance(part, Picture)):
            write(out.parent / picture.path, picture.png)
    for path in paths:
        writer = WRITERS.get(path.suffix.lower())
        write(path, writer(TITLE, parts) if writer else _csv(gathered))
    return paths


def _section(scores: Scores, prefix: str) -> Iterator[Part]:
    printed, houses = scores.printed, list(scores.study["test_runs"])
    yield Heading(scores.study["title"], 2)
    yield Points(list(findings.setting(scores)))
    for house in houses:
        yield (
            findings.claims(scores, house, printed)
            if printed
            else findings.against_peers(scores, house)
        )
    if printed and (departures := list(findings.departures(scores))):
        yield from (Heading("Departures from the paper", 3), Points(departures))
    yield Heading("Scores", 3)
    for number, house in enumerate(houses, start=1):
        yield from (tables.by_appliance(scores, house, metric) for metric in ("mae", "sae", "rmse"))
        yield (
            tables.states(scores, house, printed)
            if printed
            else tables.by_appliance(scores, house, "f1")
        )
        for kind, caption, figure in _figures(scores, house):
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=90)
            if printed and kind in printed.figures:
                caption = f"Figure {printed.figures[kind]}: {caption}"
            yield Picture(caption, f"{prefix}-{number}-{kind}.png", png.getvalue())
    yield tables.costs(scores)


def _figures(scores: Scores, house: str) -> Iterator[tuple[str, str, Figure]]:
    wanted = scores.printed.figures if scores.printed else ["close-up"]
    if (watts := scores.estimates(house)) is not None:
        truth, estimate = watts["truth"][list(watts["estimate"])], watts["estimate"]
        if "trace" in wanted:
            caption = f"{scores.lead} on all the test data, its estimate drawn downwards."
            yield "trace", caption, figures.whole_traces(truth, estimate)
        if "close-up" in wanted:
            figure = figures.truth_against_estimate(watts["truth", "mains"], truth, estimate)
            yield "close-up", f"{scores.lead} in each appliance's busiest hours (UTC).", figure
    grids = {
        tables.NAMES[metric]: (scores.grid(house, metric), scores.grid(house, metric, "std"))
        for metric in ("mae", "sae")
    }
    yield "bars", f"MAE and SAE on {house}.", figures.bars(grids)


def _csv(studies: Sequence[Scores]) -> str:
    rows = []
    for scores in studies:
        table = scores.summary.rename(columns={"count": "seeds"}).reset_index()
        table.insert(0, "study", scores.study["title"])
        table["test_runs"] = pd.array(
            [scores.study["test_runs"][row.house].get(row.appliance) for row in table.itertuples()],
            "Int64",
        )
        table["paper"] = [
            scores.printed.state(row.model, row.appliance, row.metric) if scores.printed else None
            for row in table.itertuples()
        ]
        rows.append(table.astype({"paper": "float64"}))
    table, words = pd.concat(rows), ["study", "house", "model", "appliance"]
    table[words] = table[words].map(as_cell)
    return table.to_csv(index=False, float_format="%.6g")
