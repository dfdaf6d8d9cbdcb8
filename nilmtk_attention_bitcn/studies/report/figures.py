"""Figures of estimates and of scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

TRUTH, ESTIMATE = "#8fc1e3", "#c4380c"
COLORS = [
    *("0.8", ESTIMATE, "#4477aa", "#66ccee", "#228833", "#ccbb44"),
    *("#aa3377", "#ee99aa", "#332288", "#997700", "#44aa99", "0.3"),
]
"""For always-off, the first model, and the others."""
OVERLAID = [ESTIMATE, "#332288", "#228833", "#997700"]


def truth_against_estimate(
    mains: pd.Series, truth: pd.DataFrame, estimates: Mapping[str, pd.DataFrame], hours: float = 8
) -> Figure:
    """A panel an appliance, on a busy spell. The truth chooses the spell, not the score."""
    figure, panels = _panels(len(truth.columns))
    span = pd.Timedelta(hours=hours)
    for panel, (name, watts) in zip(panels, truth.items(), strict=True):
        busiest = watts.rolling(span / 2).sum().idxmax()
        spell = slice(busiest - span * 3 / 4, busiest + span / 4)
        whole, true = (each[spell].tz_localize(None) for each in (mains, watts))
        panel.plot(whole, color="0.75", linewidth=0.7, label="mains")
        panel.fill_between(true.index, true, color=TRUTH, label="truth")
        lines = {model: each[name][spell].tz_localize(None) for model, each in estimates.items()}
        for (model, line), color in zip(lines.items(), OVERLAID, strict=False):
            panel.plot(line, color=color, linewidth=0.9, label=_plain(model))
        panel.set_ylim(0, 1.6 * max(1, true.max(), *(line.max() for line in lines.values())))
        _label(panel, name)
        panel.xaxis.set_major_formatter(dates.DateFormatter("%H:%M"))
    return _with_legend(figure)


def whole_traces(truth: pd.DataFrame, estimate: pd.DataFrame) -> Figure:
    """A panel an appliance. The estimate hangs below the truth, so that neither hides the other."""
    figure, panels = _panels(len(truth.columns))
    pixel = max((truth.index[-1] - truth.index[0]) / 2000, pd.Timedelta(seconds=1))
    truth, estimate = (each.resample(pixel).max().tz_localize(None) for each in (truth, estimate))
    for panel, (name, watts) in zip(panels, truth.items(), strict=True):
        panel.fill_between(watts.index, watts, color=TRUTH, label="truth")
        panel.fill_between(watts.index, -estimate[name], color=ESTIMATE, label="estimate")
        panel.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
        panel.xaxis.set_major_formatter(dates.DateFormatter("%d %b"))
        _label(panel, name)
    return _with_legend(figure)


def bars(grids: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]) -> Figure:
    """A panel for each score's means and spreads, which have a row a model."""
    figure, panels = _panels(len(grids), height=2.8)
    for panel, (name, (means, spreads)) in zip(panels, grids.items(), strict=True):
        places, width = np.arange(len(means.columns)), 0.85 / len(means)
        for number, (model, row) in enumerate(means.iterrows()):
            shift = (number - (len(means) - 1) / 2) * width
            spread = spreads.loc[model] if spreads.loc[model].notna().any() else None
            color = COLORS[number % len(COLORS)]
            panel.bar(places + shift, row, width, yerr=spread, color=color, label=_plain(model))
        panel.set_xticks(places, map(_plain, means.columns))
        panel.set_ylabel(name)
    return _with_legend(figure)


def curves(errors: Mapping[str, Sequence[tuple[str, Sequence[float | None]]]]) -> Figure:
    """A panel a model, with a line for each of its named curves."""
    figure, panels = _panels(len(errors))
    for panel, (model, lines) in zip(panels, errors.items(), strict=True):
        for name, values in lines:
            panel.plot(range(1, len(values) + 1), np.array(values, float), ".-", label=_plain(name))
        panel.set_title(_plain(model), loc="left", fontsize="medium")
        panel.locator_params("x", integer=True)
        panel.legend(fontsize="x-small", ncols=3)
    panels[-1].set_xlabel("epoch")
    return figure


def _panels(count: int, height: float = 1.8) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10, 0.4 + height * count), layout="constrained")
    return figure, list(figure.subplots(count, squeeze=False)[:, 0])


def _label(panel: Axes, appliance: object) -> None:
    panel.set_title(_plain(appliance), loc="left", fontsize="medium")
    panel.set_ylabel("W")
    panel.margins(x=0)


def _with_legend(figure: Figure) -> Figure:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=6)
    return figure


def _plain(name: object) -> str:
    """Matplotlib would read dollar signs as the bounds of a formula."""
    return str(name).replace("$", r"\$")
