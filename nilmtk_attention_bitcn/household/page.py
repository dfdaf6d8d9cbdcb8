"""One house's estimates as a page that needs no network. Its script draws everything."""

import base64
import html
import json
import math
import zlib
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.household.breakdown import ERROR_NOTE, Breakdown

MOST_POINTS = 600_000
"""In the trace, which is averaged to fit. That is a year by the minute."""

PAGES = (".html", ".htm")
ASSETS = Path(__file__).with_name("assets")


def page(breakdown: Breakdown, title: str, price: float | None) -> str:
    check_price(price)
    daily, runs = breakdown.daily_kwh(), breakdown.runs()
    names = list(breakdown.table.columns[1:])
    content = {
        "names": [*names, daily.columns[-1]],
        "price": price,
        "facts": list(breakdown.facts.items()),
        "errors": breakdown.errors(),
        "errorNote": ERROR_NOTE,
        "days": daily.index.strftime("%Y-%m-%d").tolist(),
        "daily": daily.iloc[:, 1:].round(4).to_numpy().tolist(),
        "runs": {
            "appliance": runs["appliance"].map(names.index).tolist(),
            "start": _seconds(runs["start"]).tolist(),
            "end": _seconds(runs["end"]).tolist(),
            "kwh": runs["energy_kwh"].round(4).tolist(),
        },
        "trace": _trace(breakdown.table, breakdown.model.spec.period),
    }
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("page.css"),
        script=_asset("page.js"),
        content=json.dumps(content, separators=(",", ":")).replace("<", "\\u003c"),
    )


def check_price(price: float | None) -> None:
    if price is not None and not 0 <= price < math.inf:
        raise InputError(f"The price of a kWh must be 0 or more, not {price}.")


def _trace(table: pd.DataFrame, period: float) -> dict[str, Any]:
    """Whole watts, and each point's distance in steps from the one before, deflated."""
    step = period * math.ceil(len(table) / MOST_POINTS)
    step = step if step == period else 60 * math.ceil(step / 60)
    seconds = _seconds(table.index)
    means = table.groupby(seconds // step).mean().dropna(subset="mains")
    places = means.index.to_numpy()
    columns = np.vstack([np.diff(places, prepend=places[0]), means.to_numpy().T.round()])
    offsets = _seconds(table.index.tz_localize(None)) - seconds
    changes = np.flatnonzero(np.diff(offsets.round(), prepend=np.inf))
    return {
        "start": places[0] * step,
        "step": step,
        "offsets": [[seconds[row], round(offsets[row])] for row in changes],
        "packed": base64.b64encode(zlib.compress(columns.astype("<i4").tobytes(), 4)).decode(),
    }


def _seconds(times: pd.Series | pd.Index) -> np.ndarray:
    return pd.DatetimeIndex(times).as_unit("ns").asi8 / 1e9


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
