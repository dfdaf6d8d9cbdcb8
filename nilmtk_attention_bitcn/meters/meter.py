"""A house's readings, and their table at any period."""

from dataclasses import dataclass, field, replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.data import series
from nilmtk_attention_bitcn.meters.readings import Readings


@dataclass(frozen=True)
class Meter:
    mains: dict[str, Readings]
    """By column. They are summed."""
    appliances: dict[str, Readings] = field(default_factory=dict)
    facts: dict[str, str] = field(default_factory=dict)
    """How the file was read, by subject."""
    exported_kwh: float = 0.0
    window: tuple[pd.Timestamp | None, pd.Timestamp | None] = (None, None)

    @classmethod
    def of(cls, table: pd.DataFrame | pd.Series) -> "Meter":
        """From the mains in watts, or a table with a `mains` column and a column an appliance."""
        table = table.to_frame("mains") if isinstance(table, pd.Series) else table
        if "mains" not in table:
            raise ValueError(f"The table needs a column named 'mains', beside {list(table)}.")
        readings = {}
        for name, watts in table.items():
            series.check_readings(watts, f"The column {name!r}")
            readings[name] = Readings(watts, "W", series.sample_period(series.known(watts).index))
        return cls({"mains": readings.pop("mains")}, readings)

    def between(self, start: str | None, end: str | None) -> "Meter":
        """From `start` and before `end`, on the file's clock unless they have an offset."""
        return replace(self, window=(self._moment(start), self._moment(end)))

    @property
    def period(self) -> float:
        periods = [each.period for each in self.mains.values() if each.period]
        if not periods:
            raise ValueError("The mains has too few readings to show how often they come.")
        return max(periods)

    def table(self, period: float) -> pd.DataFrame:
        """`mains` and the appliances, in watts, with a row for each slot. Gaps are NaN."""
        first, *others = (
            series.to_stretches(each.samples(period), period) for each in self.mains.values()
        )
        slots = _slots_with_gaps(first, period)
        columns = {"mains": sum(_in_slots(each, slots) for each in (first, *others))}
        for name, readings in self.appliances.items():
            columns[name] = _in_slots(series.to_stretches(readings.samples(period), period), slots)
        table = pd.DataFrame(columns, series.times_of(slots, period, self._zone))
        start, end = self.window
        table = table[table.index >= start] if start else table
        table = table[table.index < end] if end else table
        if not table["mains"].count():
            raise ValueError("The mains has no readings" + " in that time" * any(self.window) + ".")
        return table[table["mains"].first_valid_index() : table["mains"].last_valid_index()]

    @property
    def _zone(self) -> tzinfo | None:
        return getattr(next(iter(self.mains.values())).watts.index, "tz", None)

    def _moment(self, text: str | None) -> pd.Timestamp | None:
        if text is None:
            return None
        moment = pd.to_datetime(text, format="ISO8601", errors="coerce")
        if pd.isna(moment) or (moment.tz and not self._zone):
            raise ValueError(f"Write {text!r} like 2026-03-09 or '2026-03-09 15:00'.")
        return moment if moment.tz else moment.tz_localize(self._zone, True, "shift_forward")


def _slots_with_gaps(stretches: list[series.Stretch], period: float) -> series.Slots:
    parts = [np.empty(0, np.int64)]
    for stretch, following in zip(stretches, [*stretches[1:], None], strict=False):
        end = stretch.start + len(stretch)
        end = series.gap_slots(end, following.start, period).stop if following else end
        parts.append(np.arange(stretch.start, end))
    return np.concatenate(parts)


def _in_slots(stretches: list[series.Stretch], slots: series.Slots) -> series.Watts:
    return series.in_slots(series.joined(stretches)[:, None], stretches, slots)[:, 0]
