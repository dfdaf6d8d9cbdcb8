"""Training on tables of submetered watts."""

import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine import saving
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.meters.plausibility import check_is_consumption, check_suits_model
from nilmtk_attention_bitcn.networks import AttentionBiTCNNetwork
from nilmtk_attention_bitcn.recipes import DEFAULT
from nilmtk_attention_bitcn.tasks.models import ModelName, check_can_replace, load_model

SHORTEST_CONTEXT = 241


def train(
    tables: pd.DataFrame | Sequence[pd.DataFrame],
    out: str | PathLike[str],
    model: ModelName | None = None,
    *,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Train on a table a house, from nothing or from `model`, and save to the folder `out`.

    A table has `mains` and a column an appliance. Ctrl-C saves the best weights so far, and is
    then raised. The options are those of the model classes.
    """
    folder = Path(out).expanduser()
    check_can_replace(folder, model, overwrite)
    tables = [tables] if isinstance(tables, pd.DataFrame) else tables
    suited = {} if model or {"recipe", "windowed"} & {*options} else _for_few_days(tables)
    estimator = _estimator(model, suited | options | {"save_model_path": folder})
    for table in tables:
        if not Meter.of(table).appliances:
            raise ValueError("Training needs a submetered column beside the mains.")
        check_is_consumption(table["mains"])
        if estimator.is_trained:
            check_suits_model(table["mains"], estimator.blueprint.mains.mean)
    houses = [House.from_table(table) for table in tables]
    with _stopped_by_ctrl_c(estimator):
        estimator.fit([House(house.mains.rename(None), house.appliances) for house in houses])
    load_model(folder, None)  # Fills the cache, so that the first use is quick.
    if estimator.should_stop:
        steps = estimator.blueprint.steps_trained
        raise KeyboardInterrupt(
            f"Stopped at step {steps}. The best weights so far are in {folder}."
        )
    return folder


def _for_few_days(tables: Sequence[pd.DataFrame]) -> dict[str, Any]:
    """A network that sees much of a short recording at once learns it by heart."""
    rows, appliances = sum(map(len, tables)), len({name for table in tables for name in table}) - 1
    return {
        "sequence_length": max(SHORTEST_CONTEXT, rows // 12),
        "recipe": replace(DEFAULT, pasted_runs=min(1, 4 / max(appliances, 1)), swapped_share=0.5),
    }


def _estimator(model: ModelName | None, options: Mapping[str, Any]) -> Estimator:
    if options.get("n_epochs") == 0:
        raise ValueError("Training needs at least one epoch.")
    network = saving.load(model).blueprint.network if model else AttentionBiTCNNetwork()
    return Estimator(network, Options.parse({**options, "pretrained_model_path": model}))


@contextmanager
def _stopped_by_ctrl_c(estimator: Estimator) -> Iterator[None]:
    """The first Ctrl-C lets the step finish. A second interrupts as usual."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        estimator.should_stop = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    usual = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
