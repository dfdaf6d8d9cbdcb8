"""The houses of an API dictionary, as NILMTK would load them, with the appliances they meter."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
from nilm_metadata import get_appliance_types
from nilmtk.measurement import LEVEL_NAMES

from nilmtk_attention_bitcn.appliances import Name, appliance_type, as_text
from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.meters.hdf5 import DataSet, StoredMeter, open_data_set
from nilmtk_attention_bitcn.plugin.frames import ApplianceFrames

Datasets = Mapping[str, Mapping[str, Any]]
"""What an API dictionary has under "datasets"."""

appliance_types = cache(get_appliance_types)


class DataMismatch(InputError):
    """The data lacks something that the experiment asks of it."""


@dataclass(frozen=True)
class Source:
    dataset: str
    path: Path
    building: int
    start: Any = None
    end: Any = None
    meters: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """The numbers of the meters to add up, for appliances whose name does not settle it."""

    def __str__(self) -> str:
        return f"{self.dataset} house {self.building}"


@dataclass(frozen=True)
class ApiRows:
    """What the API gives its models of one house."""

    source: Source
    table: pd.DataFrame
    """`mains` and the appliances, in the rows that the mains has. NaN where a meter has none."""
    meters: dict[Name, dict[str, Any]]
    """Of each column: its `period`, the wanted power `types` that it has, its meters' `numbers`,
    the other appliances that those are `shared_with`, the `span` of NILMTK's rows, and how many of
    those are `readings`."""
    absent: dict[Name, str]
    """Why each other appliance has no readings here."""
    metadata: Mapping[str, Any]

    @property
    def appliances(self) -> list[Name]:
        return list(self.meters)[1:]

    def is_whole(self, names: Sequence[Name]) -> bool:
        """Whether each of these appliances has a reading in every row."""
        return all(name in self.meters and self.table[name].notna().all() for name in names)

    def where_metered(self, name: Name) -> "ApiRows":
        return replace(self, table=self.table[self.table[name].notna()])

    def frame(self, name: Name) -> pd.DataFrame:
        """A copy of one column, shaped as the API hands it to a model. NaN if it is absent."""
        watts = None if name in self.absent else self.table[name].to_numpy(copy=True)
        power_type = self.meters.get(name, self.meters["mains"])["types"][0]
        columns = pd.MultiIndex.from_tuples([("power", power_type)], names=LEVEL_NAMES)
        return pd.DataFrame(watts, self.table.index, columns, dtype="float32")


def as_arguments(
    houses: Sequence[ApiRows], names: Sequence[Name]
) -> tuple[list[pd.DataFrame], ApplianceFrames]:
    """The mains and the appliances, as `partial_fit` takes them."""
    mains = [house.frame("mains") for house in houses]
    return mains, [(name, [house.frame(name) for house in houses]) for name in names]


def as_choices(meters: Mapping[str, int | Sequence[int]]) -> tuple[tuple[str, Any], ...]:
    """A house's "meters", which gives an appliance one number or several, as a `Source` has it."""
    return tuple((name, (n,) if isinstance(n, int) else tuple(n)) for name, n in meters.items())


def sources(datasets: Datasets) -> Iterator[Source]:
    for name, dataset in datasets.items():
        for building, window in dataset["buildings"].items():
            ends, meters = (window["start_time"], window["end_time"]), window.get("meters", {})
            yield Source(name, Path(dataset["path"]), building, *ends, as_choices(meters))


class Loader:
    """Reads each house once, however many checks and models ask for it."""

    def __init__(self, experiment: Mapping[str, Any]) -> None:
        self._appliances, self._power = experiment["appliances"], experiment["power"]
        self._rate = experiment["sample_rate"]
        self._read: dict[Source, ApiRows] = {}

    def houses(self, datasets: Datasets) -> list[ApiRows]:
        return [self.house(source) for source in sources(datasets)]

    def house(self, source: Source) -> ApiRows:
        if source not in self._read:
            with open_data_set(source.path) as data:
                self._read[source] = self._rows(data, source)
        return self._read[source]

    def _rows(self, data: DataSet, source: Source) -> ApiRows:
        house, zone = source.building, data.metadata["timezone"]
        if house not in data.houses:
            raise DataMismatch(f"{source.dataset} has no house {house!r}, only {[*data.houses]}.")
        if not data.site_meters(house):
            raise DataMismatch(f"{source} has no mains meter.")
        numbers, absent = _meter_numbers(data, source, self._appliances)
        columns: dict[Name, pd.Series] = {}
        meters, window = {}, _window(source, zone)
        for name, each in {"mains": data.site_meters(house), **numbers}.items():
            legs = [data.meter(house, number) for number in each]
            label = f"The {name!r} of {source}"
            types = self._power_types(legs, "mains" if name == "mains" else "appliance", label)
            parts = [self._resampled(leg, types[0], zone, window) for leg in legs]
            # As in NILMTK, a leg that is silent counts as 0 W while another is heard.
            watts = pd.concat(parts, axis="columns", sort=True).sum(axis="columns", min_count=1)
            kept = watts.reindex(columns["mains"].index) if columns else watts.dropna()
            if kept.notna().any():
                columns[name] = kept
                users = [a["type"] for a in data.appliances(house) if {*a["meters"]} & {*each}]
                meters[name] = {
                    "period": legs[0].device["sample_period"],
                    "types": types,
                    "span": self._span(legs, types[0], watts, window),
                    "readings": watts.count(),
                    "numbers": each,
                    "shared_with": [kind for kind in users if not _fits(name, kind)],
                }
            elif name == "mains":
                times = legs[0].watts(types[0]).tz_convert(zone).index
                raise DataMismatch(
                    f"{source} has no readings from {source.start} to {source.end}. "
                    f"Its mains runs from {times.min()} to {times.max()}."
                )
            else:
                absent[name] = f"{label} has no readings beside the mains in its window."
        table = pd.concat(columns.values(), axis="columns")
        table.columns = pd.Index(columns, tupleize_cols=False)
        return ApiRows(source, table, meters, absent, data.metadata)

    def _power_types(self, legs: Sequence[StoredMeter], role: str, label: str) -> list[str]:
        wanted, period = self._power[role], max(leg.device["sample_period"] for leg in legs)
        has = sorted(set.intersection(*({*leg.columns} for leg in legs)))
        types = [each for each in ([wanted] if isinstance(wanted, str) else wanted) if each in has]
        if not types:
            raise DataMismatch(f"{label} has no {wanted} power, only {has}.")
        if self._rate < period:
            raise DataMismatch(
                f"{label} has a reading every {period} s, so a sample_rate of {self._rate} would "
                "only repeat them."
            )
        return types

    def _span(
        self, legs: Sequence[StoredMeter], power: str, watts: pd.Series, window: list[Any]
    ) -> tuple[pd.Timestamp, pd.Timestamp]:
        """NILMTK's first and last row. It gives a sum of meters rows in a window's silent ends."""
        if len(legs) == 1:
            return watts.index[0], watts.index[-1]
        times = [time for leg in legs for time in leg.watts(power).index[[0, -1]]]
        start = max(filter(None, [min(times), window[0]]))
        end = min(filter(None, [max(times), window[1]]))
        origin, step = watts.index[0], pd.Timedelta(seconds=self._rate)
        first, last = math.floor((start - origin) / step), math.ceil((end - origin) / step) - 1
        return origin + first * step, origin + last * step

    def _resampled(self, leg: StoredMeter, power: str, zone: str, window: list[Any]) -> pd.Series:
        """NILMTK's way, for every model alike: means, held as long as the device may be silent."""
        watts = leg.watts(power, *window).tz_convert(zone)
        means = watts[~watts.index.duplicated()].resample(f"{self._rate}s").mean()
        return means.ffill(limit=math.ceil(leg.device["max_sample_period"] / self._rate))


def _window(source: Source, zone: str) -> list[Any]:
    try:
        ends = [each and pd.Timestamp(each, tz=zone) for each in (source.start, source.end)]
        if all(ends) and ends[0] >= ends[1]:
            raise ValueError("it must end after it starts")
    except (TypeError, ValueError) as error:
        raise InputError(f"The window of {source} is wrong: {error}.") from error
    return ends


def _meter_numbers(
    data: DataSet, source: Source, names: Sequence[Name]
) -> tuple[dict[Name, list[int]], dict[Name, str]]:
    """Of each appliance that the house has under this name or a synonym; and why not, of others."""
    numbers: dict[Name, list[int]] = {}
    absent, known, chosen = {}, data.appliances(source.building), dict(source.meters)
    for name in names:
        instance = 1 if isinstance(name, str) else name[1]
        fitting = [each for each in known if _fits(name, each["type"])]
        found = {tuple(each["meters"]) for each in fitting if each["instance"] == instance}
        if choice := chosen.get(as_text(name)):
            for number in {*choice} - {number for each in known for number in each["meters"]}:
                raise DataMismatch(f"{source} has no appliance on meter {number}.")
            found = {choice}
        if len(found) > 1:
            choices = ", ".join(f"{each['meters']} ({each['type']})" for each in fitting)
            raise DataMismatch(
                f"{name!r} is not one meter in {source}. A protocol's 'meters' can "
                f"choose from {choices}."
            )
        if found:
            numbers[name] = list(*found)
        else:
            others = sorted({each["type"] for each in known} - {appliance_type(name)})
            absent[name] = f"{source} has no {name!r}. {suggestion(name, others)}"
    for first, second in combinations(numbers, 2):
        shared = {*numbers[first]} & {*numbers[second]}
        if shared and not {as_text(first), as_text(second)} <= chosen.keys():
            raise DataMismatch(
                f"{first!r} and {second!r} share meter {min(shared)} of {source}, so each would be "
                "scored against both. Leave the house out, or accept that in a protocol's 'meters'."
            )
    return numbers, absent


def _fits(name: Name, kind: str) -> bool:
    return appliance_type(name) in (kind, *appliance_types().get(kind, {}).get("synonyms", []))
