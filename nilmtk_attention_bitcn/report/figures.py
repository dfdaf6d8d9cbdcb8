"""Figures of estimates."""

import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure


def truth_against_estimate(
    mains: pd.Series, truth: pd.DataFrame, estimate: pd.DataFrame, *, hours: float = 8
) -> Figure:
    """A panel an appliance, on a busy spell. The truth chooses the spell, not the score."""
    figure = Figure(figsize=(10, 1.8 * len(truth.columns)), layout="constrained")
    panels = figure.subplots(len(truth.columns), squeeze=False)[:, 0]
    span = pd.Timedelta(hours=hours)
    for panel, (name, watts) in zip(panels, truth.items(), strict=True):
        busiest = watts.rolling(span / 2).sum().idxmax()
        spell = slice(busiest - span * 3 / 4, busiest + span / 4)
        shown = {"mains": mains[spell], "truth": watts[spell], "estimate": estimate[name][spell]}
        times = {label: each.index.tz_localize(None) for label, each in shown.items()}
        panel.plot(times["mains"], shown["mains"], color="0.75", linewidth=0.7, label="mains")
        panel.fill_between(times["truth"], shown["truth"], color="#8fc1e3", label="truth")
        panel.plot(
            times["estimate"], shown["estimate"], color="#c4380c", linewidth=0.9, label="estimate"
        )
        panel.set_ylim(0, 1.6 * max(shown["truth"].max(), shown["estimate"].max(), 1))
        panel.set_title(str(name), loc="left", fontsize="medium", parse_math=False)
        panel.set_ylabel("W")
        panel.margins(x=0)
        panel.xaxis.set_major_formatter(dates.DateFormatter("%H:%M"))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure
