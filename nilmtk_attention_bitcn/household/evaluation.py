"""A model's estimates against submeters."""

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import kwh, slots_of
from nilmtk_attention_bitcn.engine.model import Model, model_for
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName
from nilmtk_attention_bitcn.household.parts import Part
from nilmtk_attention_bitcn.meters.plausibility import check_house, household_use
from nilmtk_attention_bitcn.meters.reader import choosing_known
from nilmtk_attention_bitcn.metrics import score


def evaluate(table: pd.DataFrame, model: PathName | None = None) -> pd.DataFrame:
    """Scores, a row for each of the model's appliances that the table has a column for.

    Rows that the model trained on are left out. If there are no others, `trained_on` is True.

    Args:
        table: watts by time: `mains`, and a column an appliance.
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
    """
    house = House.from_table(table)
    return scores(house, model_for(model, house.period))


def scores(house: House, model: Model) -> pd.DataFrame:
    house, period = household_use(house), model.spec.period
    estimates = Part.of(house, model).table
    check_house(house, estimates["mains"], model.spec.mains.mean)
    names = list(estimates)[1:]
    if not (columns := choosing_known(names)(list(map(str, house.appliances)))):
        raise InputError(
            f"No column is named after one of the model's appliances, {names}. Read the file with "
            "`appliances={NAME: COLUMN}` to pair them up."
        )
    is_scored = is_new = estimates["mains"].notna().to_numpy()
    slots = slots_of(estimates.index, period)
    for seen in model.seen_slots(house):
        is_new = is_new & ((slots < seen.start) | (slots >= seen.stop))
    rows = np.flatnonzero(is_new if is_new.any() else is_scored)
    truth = house.table(period)[list(columns.values())].set_axis(list(columns), axis=1).iloc[rows]
    estimates = estimates[list(columns)].iloc[rows].mask(truth.isna())
    table = score(truth, estimates)[["mae", "f1", "sae"]]
    table.insert(1, "always_off_mae", score(truth, estimates * 0)["mae"])
    return table.assign(
        true_kwh=kwh(truth.astype(float).sum(), period),
        estimated_kwh=kwh(estimates.astype(float).sum(), period),
        rows=truth.count(),
        trained_on=not is_new.any(),
    )
