"""Fitting a model to one's own house, with no submeters."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nilmtk_attention_bitcn.config import Options
from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.engine.adaptation import adapted
from nilmtk_attention_bitcn.engine.model import model_for
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.household.training import check_can_replace
from nilmtk_attention_bitcn.meters.notes import read_runs
from nilmtk_attention_bitcn.meters.plausibility import check_house, household_use


def adapt(
    mains: pd.Series | pd.DataFrame | House,
    out: PathName,
    model: PathName | None = None,
    *,
    absent: Sequence[str] = (),
    runs: PathName | pd.DataFrame | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Teach a model this house from its mains, save it, and return the folder.

    Args:
        mains: watts by time for three days or more, or a table with a `mains` column.
        out: the folder to save in.
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
        absent: the model's appliances that the house does not have.
        runs: a table or a CSV file of noted runs: `start`, `end` and `appliance`, which may be new.
        overwrite: whether to replace another model that is in `out`.
        options: `seed`, `verbose` and `simulated_homes`, as for the model classes.
    """
    folder = Path(out).expanduser()
    check_can_replace(folder, model, overwrite)
    if isinstance(mains, pd.DataFrame):
        mains = House.from_table(mains.filter(["mains"]))
    house = household_use(mains if isinstance(mains, House) else House.of(mains))
    start = model_for(model, house.period)
    check_house(house, house.table(start.spec.period)["mains"], start.spec.mains.mean)
    notes = None if runs is None else read_runs(runs, house.zone, start.spec.appliances)
    lacking = [absent] if isinstance(absent, str) else absent
    adapted(start, [house], lacking, notes, Options.parse(options)).save(folder)
    model_for(folder, None)  # Fills the cache, so that the first use is quick.
    return folder
