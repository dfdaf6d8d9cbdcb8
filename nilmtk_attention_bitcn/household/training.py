"""Training on tables of submetered watts."""

import math
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine import saving
from nilmtk_attention_bitcn.engine.estimator import Estimator
from nilmtk_attention_bitcn.engine.model import model_for
from nilmtk_attention_bitcn.engine.presets import model_folder
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.meters.plausibility import check_house, household_use
from nilmtk_attention_bitcn.networks import AttentionBiTCNNetwork


def train(
    tables: pd.DataFrame | Sequence[pd.DataFrame | House],
    out: PathName,
    model: PathName | None = None,
    *,
    overwrite: bool = False,
    period: float | None = None,
    network: Any = None,
    **options: Any,
) -> Path:
    """Train, save, and return the folder. Ctrl-C saves the best weights so far, and is then raised.

    Args:
        tables: one for each house, of watts by time: `mains`, and a column an appliance.
        out: the folder to save in.
        model: a saved or pretrained model to go on from.
        overwrite: whether to replace another model that is in `out`.
        period: seconds to average over, for a new model. The readings' own by default.
        network: a `Network` of your own, for a new model.
        options: those of the model classes.
    """
    folder, given = Path(out).expanduser(), [tables] if isinstance(tables, pd.DataFrame) else tables
    check_can_replace(folder, model, overwrite)
    if options.get("n_epochs") == 0:
        raise InputError("Training needs at least one epoch.")
    houses = [each if isinstance(each, House) else House.from_table(each) for each in given]
    houses = [*map(household_use, houses)]
    coarsest = max((house.period or 0 for house in houses), default=0)
    if period is not None and (model or not coarsest <= period < math.inf):
        raise InputError(f"`period=SECONDS` is for a new model, and at least {coarsest:g} s.")
    start = model_for(model, coarsest).spec if model else None
    period = start.period if start else period or coarsest
    for house in houses:
        if not house.appliances:
            raise InputError("Training needs a submetered column beside the mains.")
        mains = replace(house, appliances={}).table(period)["mains"]
        check_house(house, mains, start.mains.mean if start else None)
    paths = {"pretrained_model_path": model, "save_model_path": folder}
    network = network or (start.network if start else AttentionBiTCNNetwork())
    estimator = Estimator(network, Options.parse(options | paths))
    with _stopped_by_ctrl_c(estimator):
        estimator.fit(houses, period=period)
    model_for(folder, None)  # Fills the cache, so that the first use is quick.
    if estimator.should_stop:
        steps = estimator.model.spec.steps_trained
        raise KeyboardInterrupt(
            f"Stopped at step {steps}. The best weights so far are in {folder}."
        )
    return folder


def check_can_replace(folder: Path, start: PathName | None, overwrite: bool) -> None:
    """Training may save over the model that it went on from, and otherwise only if told."""
    saving.check_can_save(folder)
    goes_on = start is not None and model_folder(start).resolve() == folder.resolve()
    if (folder / saving.MANIFEST).exists() and not (overwrite or goes_on):
        raise FileExistsError(f"{folder} has a model. Choose another, or give `overwrite=True`.")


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
