"""From the mains to what each appliance used."""

import pandas as pd

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import to_table
from nilmtk_attention_bitcn.engine.model import Model, model_for
from nilmtk_attention_bitcn.files import PathName, check_destination, write
from nilmtk_attention_bitcn.household.breakdown import Breakdown, describe
from nilmtk_attention_bitcn.household.page import PAGES, page
from nilmtk_attention_bitcn.meters.plausibility import check_house


def disaggregate(
    mains: pd.Series | pd.DataFrame,
    model: PathName | None = None,
    *,
    report: PathName | None = None,
    price: float | None = None,
) -> pd.DataFrame:
    """`mains` and a column of watts for each appliance, at the model's period. Gaps are NaN.

    Args:
        mains: watts by time, or a table with a `mains` column.
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
        report: an HTML page to write.
        price: of a kWh, for the page.
    """
    path = check_destination(report, PAGES) if report else None
    house = House.from_table(mains if isinstance(mains, pd.Series) else mains.filter(["mains"]))
    breakdown = break_down(house, model_for(model, house.period))
    if path:
        write(path, page(breakdown, "Electricity by appliance", price))
    return breakdown.table


def break_down(house: House, model: Model) -> Breakdown:
    """Estimate a house, and refuse the result if its mains does not suit the model."""
    spec, (stretches,) = model.spec, model.estimate([house])
    table = to_table(stretches, spec.period, house.zone, model.columns)
    check_house(house, table["mains"], spec.period, spec.mains.mean)
    facts = describe(house, table["mains"], spec.period) | {"model": model.name}
    return Breakdown(table, stretches, model, facts)
