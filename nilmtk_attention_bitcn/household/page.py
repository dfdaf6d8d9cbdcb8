"""One house's estimates as a page that needs no network. Its script draws everything."""

import base64
import html
import json
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.household.breakdown import Breakdown
from nilmtk_attention_bitcn.household.summary import coverage, figures, notes

MOST_POINTS = 600_000
"""In the trace, which is averaged to fit. That is a year by the minute."""

PAGES = (".html", ".htm")
ASSETS = Path(__file__).with_name("assets")
SCRIPTS = ("common", "prices", "tables", "charts", "trace", "start")
"""They are joined in this order, into one module."""


def page(breakdown: Breakdown, title: str, prices: Sequence[tuple[int, float]]) -> str:
    """The HTML. `prices` are those of `price_bands`, which the reader can change."""
    shares = [figure._asdict() for figure in figures(breakdown)]
    names, runs = breakdown.names, breakdown.runs()
    kwh, hours = breakdown.by_time_of_day()
    content = {
        "shares": shares,
        "prices": prices,
        "coverage": coverage(breakdown),
        "solar": breakdown.facts.get("solar"),
        "notes": notes(breakdown),
        "facts": list(breakdown.facts.items()),
        "halfHours": {"kwh": _listed(kwh, 6), "hours": _listed(hours, 6)},
        "days": _days(breakdown),
        "runs": {
            "share": runs["appliance"].map(names.index).tolist(),
            "start": _seconds(runs["start"]).tolist(),
            "end": _seconds(runs["end"]).tolist(),
            "kwh": _listed(runs["energy_kwh"], 4),
        },
        "trace": _trace(breakdown),
    }
    return Template(_asset("page.html")).substitute(
        title=html.escape(title),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in SCRIPTS),
        content=json.dumps(content, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _days(breakdown: Breakdown) -> list[dict[str, Any]]:
    """With the mains' kWh in each half hour, from which the page works out a day's cost."""
    days, daily, mains = breakdown.days(), breakdown.daily_kwh(), breakdown.kwh.sum(axis=1)
    times = days.index.to_numpy()[:, None] + np.arange(48) * np.timedelta64(30, "m")
    half_hours = mains.reindex(times.ravel(), fill_value=0).to_numpy().reshape(times.shape)
    return days.assign(
        date=days.index.strftime("%Y-%m-%d"),
        kwh=_listed(daily.iloc[:, 1:], 4),
        halfHours=_listed(half_hours, 4),
    ).to_dict("records")


def _trace(breakdown: Breakdown) -> dict[str, Any]:
    """Each point's seconds since the one before, its length, and its shares' watts, deflated."""
    least = sum(len(part.shares) * part.period for part in breakdown.parts) / MOST_POINTS
    starts, columns, offsets = [], [], []
    for part in breakdown.parts:
        step = math.ceil(part.period) if part.period >= least else 60 * math.ceil(least / 60)
        seconds = _seconds(part.shares.index)
        means = part.shares.groupby(seconds // step * step).mean()
        means = means.T.groupby(level=0).sum().reindex(breakdown.names, fill_value=0)
        starts.append(means.columns.to_numpy())
        columns.append(np.vstack([np.full(means.shape[1], step), means.to_numpy().round()]))
        offset = (_seconds(part.shares.index.tz_localize(None)) - seconds).round()
        changes = np.flatnonzero(np.diff(offset, prepend=np.inf))
        offsets += [[seconds[row], offset[row]] for row in changes]
    times = np.concatenate(starts)
    numbers = np.vstack([np.diff(times, prepend=times[0]), np.hstack(columns)]).astype("<i4")
    packed = base64.b64encode(zlib.compress(numbers.tobytes(), 3)).decode()
    return {"start": times[0], "offsets": offsets, "packed": packed}


def _listed(numbers: Any, digits: int) -> list[Any]:
    return np.asarray(numbers, float).round(digits).tolist()


def _seconds(times: pd.Series | pd.Index) -> np.ndarray:
    return pd.DatetimeIndex(times).as_unit("ns").asi8 / 1e9


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")
