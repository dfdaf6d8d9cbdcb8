"""From the mains to what each appliance used."""

from os import PathLike
from pathlib import Path

import pandas as pd

from nilmtk_attention_bitcn.appliances import as_text
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.meters.meter import Meter
from nilmtk_attention_bitcn.meters.plausibility import check_suits_model
from nilmtk_attention_bitcn.report.household import Household, gaps, kwh
from nilmtk_attention_bitcn.report.page import page
from nilmtk_attention_bitcn.tasks.models import Loaded, ModelName, load_model
from nilmtk_attention_bitcn.tasks.writing import PAGES, check_destination


def disaggregate(
    mains: pd.Series | pd.DataFrame,
    model: ModelName | None = None,
    *,
    report: str | PathLike[str] | None = None,
    price: float | None = None,
) -> pd.DataFrame:
    """`mains` and a column of watts for each appliance, at the model's period. Gaps are NaN.

    `mains` is watts by time, or a table with such a column. `report` is an HTML page to write.
    """
    if report:
        check_destination(Path(report), PAGES, [])
    meter = Meter.of(mains if isinstance(mains, pd.Series) else mains.filter(["mains"]))
    household = estimate(meter, load_model(model, meter.period))
    if report:
        with replacing(Path(report)) as draft:
            draft.write_text(page(household, "Electricity by appliance", price), encoding="utf-8")
    return household.table


def estimate(meter: Meter, model: Loaded) -> Household:
    predictor = model.predictor
    mains = checked_table(meter, model)["mains"]
    table = predictor.predict(mains).rename(columns=as_text).mask(mains.isna())
    table.insert(0, "mains", mains)
    facts = describe(meter, mains, predictor.period) | {"model": model.name}
    return Household(table, predictor.period, predictor.profiles, facts, model.card)


def checked_table(meter: Meter, model: Loaded) -> pd.DataFrame:
    table = meter.table(model.predictor.period)
    check_no_export(meter, table["mains"], model.predictor.period)
    check_suits_model(table["mains"], model.predictor.runtime.scope.usual_watts)
    return table


def check_no_export(meter: Meter, mains: pd.Series, period: float) -> None:
    if meter.exported_kwh > 0.01 * kwh(mains, period):
        raise ValueError(
            f"The file shows {meter.exported_kwh:.1f} kWh of solar export, so its import is not "
            "what the house used. Name a column of the house's own use with --mains."
        )


def describe(meter: Meter, mains: pd.Series, period: float) -> dict[str, str]:
    """How the file was read."""
    averaged = f", averaged over {period:g} s" * (period != meter.period)
    exported = f"; {meter.exported_kwh:,.1f} kWh exported" * bool(meter.exported_kwh)
    first, last = mains.index[[0, -1]].strftime("%Y-%m-%d %H:%M")
    return meter.facts | {
        "period": f"{meter.period:g} s{averaged}",
        "rows": f"{len(mains):,}, from {first} to {last}",
        "gaps": gaps(mains, period),
        "energy": f"{kwh(mains, period):,.2f} kWh{exported}",
    }
