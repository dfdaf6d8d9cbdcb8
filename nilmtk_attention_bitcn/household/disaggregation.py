"""From the mains to what each appliance used."""

from dataclasses import replace
from itertools import groupby

import pandas as pd

from nilmtk_attention_bitcn.data.houses import House
from nilmtk_attention_bitcn.data.series import check_period, is_coarser
from nilmtk_attention_bitcn.engine.model import Model, model_for
from nilmtk_attention_bitcn.engine.presets import preset_for
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import PathName, check_destination, write
from nilmtk_attention_bitcn.household.breakdown import Breakdown, describe
from nilmtk_attention_bitcn.household.page import PAGES, page
from nilmtk_attention_bitcn.household.parts import COARSEST, Part
from nilmtk_attention_bitcn.household.prices import Price, price_bands
from nilmtk_attention_bitcn.meters.plausibility import check_house, household_use


def disaggregate(
    mains: pd.Series | pd.DataFrame,
    model: PathName | None = None,
    *,
    report: PathName | None = None,
    price: Price | None = None,
) -> pd.DataFrame:
    """`mains` and a column of watts for each appliance, at the model's period. Gaps are NaN.

    Readings that are too coarse for every pretrained model give `mains` alone, and still a page.

    Args:
        mains: watts by time, or a table with a `mains` column.
        model: a saved model's folder or a pretrained model's name. The readings choose by default.
        report: an HTML page to write.
        price: of a kWh, for the page; or by the time at which each starts, `{"07:00": 0.3, ...}`.
    """
    path, bands = check_destination(report, PAGES) if report else None, price_bands(price)
    house = House.from_table(mains if isinstance(mains, pd.Series) else mains.filter(["mains"]))
    breakdown = break_down(house, model)
    if path:
        write(path, page(breakdown, "Electricity by appliance", bands))
    return breakdown.table


def break_down(house: House, model: PathName | None) -> Breakdown:
    """Estimate each part of a house with this model, or with the pretrained one that suits it."""
    house = household_use(house)
    pieces = house.parts()
    finest = min((piece.period for piece in pieces if piece.period), default=None)
    check_period(finest, model_for(model, None).spec.period if model else COARSEST)
    parts = []
    for suited, group in groupby(pieces, lambda piece: _suited(model, piece.period)):
        alike = list(group)
        if suited and len(alike) > 1:  # One model sees across the changes of period.
            alike = [replace(house, start=alike[0].start, end=alike[-1].end)]
        parts += [Part.of(piece, suited) for piece in alike]
    if not (parts := [part for part in parts if part.stretches]):
        raise InputError("The mains has no readings.")
    for part in parts:
        usual_watts = part.model.spec.mains.mean if part.model else None
        check_house(house, part.table["mains"], usual_watts)
    models = dict.fromkeys(part.model.name if part.model else "none suits" for part in parts)
    return Breakdown(parts, describe(house, parts) | {"model": "; ".join(models)})


def _suited(source: PathName | None, period: float | None) -> Model | None:
    model = model_for(source or preset_for(period), None)
    return None if is_coarser(period, model.spec.period) else model
