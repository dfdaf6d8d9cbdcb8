"""One home's readings. Every door makes a `House`, and a model resamples it once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timezone, tzinfo
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.appliances import Name
from nilmtk_attention_bitcn.data import series
from nilmtk_attention_bitcn.data.channels import Channel, find_periods
from nilmtk_attention_bitcn.data.series import Stretch
from nilmtk_attention_bitcn.errors import InputError

SLIGHT_SHARE = 0.01
"""Of a house's time. Coarser parts that add up to less do not set its period, but are gaps."""

_UNMETERED = Channel(pd.Series(dtype="float32"))


@dataclass(frozen=True)
class House:
    """Watts by time, as they were measured. Make one with `of` or `from_table`."""

    mains: Sequence[Channel]
    """The phases or tariffs, which are summed."""
    appliances: Mapping[Name, Channel] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)
    """How its file was read, by subject."""
    exported_kwh: float = 0.0
    start: pd.Timestamp | None = None
    end: pd.Timestamp | None = None
    """Only the readings from `start` and before `end` count."""
    exports: Sequence[Channel] = ()
    """What went to the grid, for as long as the mains is only what came from it."""
    generation: Sequence[Channel] = ()
    """What solar panels made, until it has been added to the mains."""
    is_screened: bool = False
    """Whether the faults of its meters have been made gaps."""

    @classmethod
    def of(cls, mains: pd.Series, appliances: Mapping[Name, pd.Series] | None = None) -> "House":
        """From Series of watts, which need not share an index. An all-NaN one was not metered."""
        appliances = appliances or {}
        origin = mains.attrs.get("origin")
        if isinstance(origin, Origin) and (house := origin.behind(mains, appliances)):
            return house
        series.check_readings(mains, "The mains")
        for name, watts in appliances.items():
            series.check_readings(watts, f"The column {name!r}")
        meters = [each for each in (mains, *appliances.values()) if not each.empty]
        if len({watts.index.tz is None for watts in meters}) > 1:
            raise InputError("Some meters of a house have a time zone and others have none.")
        mains = mains if mains.index.is_monotonic_increasing else mains.sort_index(kind="stable")
        times = series.known(mains).index
        leg = Channel(mains, series.sample_period(times), periods=find_periods(times))
        return cls([leg], {n: Channel(each) for n, each in appliances.items()})

    @classmethod
    def from_table(cls, table: pd.DataFrame | pd.Series) -> "House":
        """From a `mains` column and a column an appliance, or from the mains alone."""
        if isinstance(table, pd.Series):
            return cls.of(table)
        if "mains" not in list(table):
            raise InputError(f"The table needs a column named 'mains', beside {list(table)}.")
        return cls.of(table["mains"], {name: table[name] for name in table if name != "mains"})

    @property
    def period(self) -> float | None:
        """The usual seconds between readings of the mains, or the longest if that changes.

        None if there are too few readings to tell.
        """
        if not any(leg.periods for leg in self.mains) or not (spans := self._spans()):
            return max((leg.period for leg in self.mains if leg.period), default=None)
        left = SLIGHT_SHARE * (spans[-1][1] - spans[0][0])
        for start, end, period in sorted(spans, key=lambda span: -span[2]):
            if (left := left - (end - start)) < 0:
                return period
        return None

    @property
    def zone(self) -> tzinfo | None:
        return getattr(self.mains[0].watts.index, "tz", None)

    @property
    def has_labels(self) -> bool:
        submeters = self.appliances.values()
        return self.mains[0].watts.count() > 0 and any(each.watts.count() for each in submeters)

    def parts(self) -> list["House"]:
        """The house cut where its period changes. Each has its `period`, `start` and `end`."""
        parts = []
        for first, last, period in self._spans():
            start, end = (
                pd.Timestamp(each, tz="UTC").tz_convert(self.zone) for each in (first, last)
            )
            legs = [replace(leg, period=period, periods=()) for leg in self.mains]
            parts.append(replace(self, mains=legs, start=start, end=end))
        return parts or [self]

    def on_the_hour(self) -> "House":
        """With no zone, if its rows start on the hours of one that is half an hour off UTC's.

        Slots are counted from 1970 in UTC, so each such row would be smeared over two of them.
        """
        if not (offset := self._odd_offset(self.period)):
            return self
        return self._at_offset(offset).noting("time zone", f"shown at {offset} throughout")

    def noting(self, subject: str, sentence: str) -> "House":
        """With a fact added, after any other on that subject."""
        said = "; ".join(filter(None, [self.facts.get(subject), sentence]))
        return replace(self, facts={**self.facts, subject: said})

    def with_each(self, change: Callable[[Channel], Channel]) -> "House":
        """With every one of its channels changed."""
        return replace(
            self,
            mains=[*map(change, self.mains)],
            exports=[*map(change, self.exports)],
            generation=[*map(change, self.generation)],
            appliances={name: change(each) for name, each in self.appliances.items()},
        )

    def stretches(self, period: float, names: Sequence[Name] = ()) -> list[Stretch]:
        """The mains and these appliances at a period. Only the mains' short gaps are bridged."""
        series.check_period(self.period, period)
        mains, *others = (self._samples(leg, period) for leg in self.mains)
        if others:  # Each leg is bridged alone, as they need not report together.
            legs = (series.to_stretches(leg, period) for leg in (mains, *others))
            mains = sum(series.to_table(leg, period, None)["mains"] for leg in legs)
        labels = [self._samples(self.appliances.get(name, _UNMETERED), period) for name in names]
        return series.to_stretches(mains, period, labels)

    def table(self, period: float | None = None) -> pd.DataFrame:
        """`mains` and the appliances, a row a slot, at this period or its own. Gaps are NaN."""
        if not (period := period or self.period):
            raise InputError("The mains has too few readings to show how often they come.")
        if offset := self._odd_offset(period):
            return self._at_offset(offset).table(period).tz_localize(offset).tz_convert(self.zone)
        names = list(self.appliances)
        if not (stretches := self.stretches(period, names)):
            when = " in that time" if self.start or self.end else ""
            raise InputError(f"The mains has no readings{when}.")
        return series.to_table(stretches, period, self.zone, names)

    def _odd_offset(self, period: float | None) -> timezone | None:
        """The zone's offset, if the first row starts on a slot of that clock and not of UTC."""
        if not (self.zone and period and period >= 600 and len(times := self.mains[0].watts.index)):
            return None
        offset, seconds = times[0].utcoffset(), times[0].timestamp()
        is_odd = seconds % period and not (seconds + offset.total_seconds()) % period
        return timezone(offset) if is_odd and 3600 % period == 0 else None

    def _at_offset(self, offset: timezone) -> "House":
        shift = round(offset.utcoffset(None).total_seconds() * 1e9)

        def moved(channel: Channel) -> Channel:
            if channel.watts.empty:
                return channel
            watts = channel.watts.tz_convert(offset).tz_localize(None)
            return replace(
                channel, watts=watts, periods=[(t + shift, p) for t, p in channel.periods]
            )

        start, end = (t and t.tz_convert(offset).tz_localize(None) for t in (self.start, self.end))
        return replace(self.with_each(moved), start=start, end=end)

    def _samples(self, channel: Channel, period: float) -> pd.Series:
        channel = channel.between(self.start, self.end)
        if any(series.is_coarser(own, period) for _, own in channel.periods):
            starts, periods = zip(*channel.periods, strict=True)
            is_coarse = np.array([series.is_coarser(own, period) for own in periods])
            part = np.searchsorted(starts[1:], series.nanoseconds(channel.watts.index), "right")
            channel = channel.without(is_coarse[part])
        return Channel(channel.samples(period)).between(self.start, self.end).watts

    def _spans(self) -> list[tuple[int, int, float]]:
        """The start and end in nanoseconds of each time with one period, and that period."""
        legs = [leg for leg in self.mains if leg.period and len(leg.watts)]
        if not legs:
            return []
        first = min(leg.watts.index.min().value for leg in legs)
        last = max(leg.watts.index.max().value for leg in legs)
        changes = sorted({first, *(start for leg in legs for start, _ in leg.periods[1:])})
        paces = groupby(changes, lambda time: max(leg.period_at(time) or 0 for leg in legs))
        starts, periods = zip(*((next(times), period) for period, times in paces), strict=True)
        # A cut within a slot of the coarser side would count the rest of that slot twice.
        steps = [round(max(pair) * 1e9) for pair in pairwise([0, *periods, 0])]
        lasting = max((leg.seconds[-1] for leg in legs if leg.seconds is not None), default=0)
        end = last + max(round(lasting * 1e9) - 1, 0) + steps[-1]
        cuts = [time - time % step for time, step in zip([*starts, end], steps, strict=True)]
        cuts = np.clip(
            np.maximum.accumulate(cuts),
            self.start.value if self.start else None,
            self.end.value if self.end else cuts[-1],
        ).tolist()
        return [(a, b, p) for (a, b), p in zip(pairwise(cuts), periods, strict=True) if a < b]


class Origin(str):
    """In the `attrs` of a table: the name of its file, with the house that it was made from.

    It lets a model resample the readings and not the table. It is text because pandas writes
    `attrs` into Parquet as JSON.
    """

    house: House
    period: float

    @classmethod
    def table(cls, name: str, house: House, period: float | None) -> pd.DataFrame:
        table, origin = house.table(period), cls(name)
        origin.house, origin.period = house, period or house.period or 0
        table.attrs["origin"] = origin
        return table

    def behind(self, mains: pd.Series, appliances: Mapping[Name, pd.Series]) -> House | None:
        """That part of the house, if these are still some rows and columns of its table."""
        whole, shown = self.house.table(self.period), series.known(mains)
        if mains.name != "mains" or shown.empty or getattr(shown.index, "tz", 0) != whole.index.tz:
            return None
        rows = whole[shown.index[0] : shown.index[-1]]
        for watts in (mains, *appliances.values()):
            if watts.name not in list(rows) or not watts.dropna().equals(rows[watts.name].dropna()):
                return None
        start, last = rows.index[[0, -1]]
        end = last + pd.Timedelta(seconds=self.period)
        return replace(
            self.house,
            appliances={name: self.house.appliances[own.name] for name, own in appliances.items()},
            exported_kwh=self.house.exported_kwh * len(rows) / len(whole),
            start=self.house.start if start == whole.index[0] else start,
            end=self.house.end if last == whole.index[-1] else end,
        )

    def __deepcopy__(self, _: Any) -> "Origin":
        return self  # pandas copies `attrs` at every step.
