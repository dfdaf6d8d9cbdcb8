"""Train, score and remember, so that an experiment that was stopped goes on where it was."""

import argparse
import hashlib
import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import keras
import pandas as pd
from splits import REDD_JUDGED_BY_MAE, Split, Tables

import nilmtk_attention_bitcn
from nilmtk_attention_bitcn import metrics
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.files import replacing

Rows = list[dict[str, Any]]


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder of house tables")
    arguments.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "runs")
    arguments.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    return arguments


def run(estimator: Estimator, split: Split, out: Path) -> tuple[pd.DataFrame, Path]:
    """The scores, and the folder that holds them with the trained model."""
    folder = out / _fingerprint(estimator, split)
    if not (folder / "scores.json").exists():
        started = time.perf_counter()
        estimator.fit(_houses(split.training), _houses(split.validation))
        cost = {
            "seconds": time.perf_counter() - started,
            "steps": estimator.blueprint.steps_trained,
        }
        rows = [
            {"scored": name, **row, **cost, "validation": estimator.validation_errors}
            for name, tables in split.scored.items()
            for row in _scores(estimator, tables)
        ]
        estimator.save(folder)
        with replacing(folder / "scores.json") as draft:
            draft.write_text(json.dumps(rows))
        keras.backend.clear_session()
    return pd.DataFrame(json.loads((folder / "scores.json").read_text())), folder


def means(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Over the appliances, for each seed. REDD's washer counts in F1 alone."""
    no_mae = scores["scored"].str.startswith("REDD") & ~scores["appliance"].isin(REDD_JUDGED_BY_MAE)
    scores = scores.assign(mae=scores["mae"].mask(no_mae))
    return scores.groupby([*by, "seed"], sort=False)[["mae", "f1"]].mean()


def always_off(scores: pd.DataFrame, label: str) -> pd.DataFrame:
    rows = scores.drop_duplicates(["scored", "appliance"])
    return rows.assign(**{label: "always off"}, mae=rows["always_off_mae"], f1=0.0)


def with_spread(values: pd.Series) -> str:
    """The mean, and the standard deviation if there are several seeds."""
    spread = f" ± {values.std():.2f}" if values.count() > 1 else ""
    return f"{values.mean():.2f}{spread}"


def summary(scores: pd.DataFrame, rows: list[str], column: str) -> pd.DataFrame:
    """MAE / F1 in each cell, over the seeds."""
    cells = scores.groupby([*rows, column], sort=False)[["mae", "f1"]].agg(with_spread)
    cells = (cells["mae"] + " / " + cells["f1"]).reset_index(name="cell")
    return cells.pivot_table("cell", rows, column, aggfunc="first", sort=False)


def markdown(table: pd.DataFrame) -> str:
    table = table.reset_index()
    lines = [list(table), ["---"] * len(table.columns), *table.to_numpy().tolist()]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _scores(estimator: Estimator, tables: Tables) -> Rows:
    truth = pd.concat(tables, ignore_index=True)
    watts = pd.concat([estimator.predict(table["mains"]) for table in tables], ignore_index=True)
    return [
        {
            "appliance": name,
            "mae": metrics.mae(truth[name], watts[name]),
            "f1": metrics.f1(truth[name], watts[name]),
            "always_off_mae": metrics.mae(truth[name], watts[name] * 0),
        }
        for name in watts
        if name in truth
    ]


def _houses(tables: Tables) -> list[House]:
    return [House.from_table(table) for table in tables]


def _fingerprint(estimator: Estimator, split: Split) -> str:
    """Changes with the settings, the data, the backend and the source."""
    digest = hashlib.sha256(
        repr((estimator.network, estimator.options, keras.backend.backend())).encode()
    )
    for tables in (split.training, split.validation, *split.scored.values()):
        digest.update(repr([pd.util.hash_pandas_object(each).sum() for each in tables]).encode())
    for source in _sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _sources() -> Iterable[Path]:
    return [Path(__file__), *sorted(Path(nilmtk_attention_bitcn.__file__).parent.rglob("*.py"))]
