"""The houses of an API dictionary, read by NILMTK, with whichever appliances they meter."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from nilmtk import DataSet
from nilmtk.electric import Electric
from nilmtk.measurement import LEVEL_NAMES
from tables import is_hdf5_file

from nilmtk_attention_bitcn.appliances import Name, appliance_type
from nilmtk_attention_bitcn.config import suggestion
from nilmtk_attention_bitcn.plugin.frames import ApplianceFrames
from nilmtk_attention_bitcn.plugin.quiet import quietly

Datasets = Mapping[str, Mapping[str, Any]]
"""What an API dictionary has under "datasets"."""


class DataMismatch(ValueError):
    """The data lacks something that the experiment asks of it."""


@dataclass(frozen=True)
class Source:
    dataset: str
    path: Path
    building: int
    start: Any = None
    end: Any = None

    def __str__(self) -> str:
        return f"{self.dataset} house {self.building}"


@dataclass(frozen=True)
class Meter:
    watts: pd.Series
    """Named by NILMTK's column, such as `("power", "active")`."""
    period: float
    power_types: list[str]
    """Those that were asked for and that it has. The first is read."""


@dataclass(frozen=True)
class Readings:
    source: Source
    mains: Meter
    appliances: dict[Name, Meter]
    absent: dict[Name, str]
    """Why each other appliance has no readings here."""
    table: pd.DataFrame
    """`mains` and the appliances, in the rows that all of them have."""
    metadata: Mapping[str, Any]

    def frame(self, name: Name) -> pd.DataFrame:
        """A copy of one meter, shaped as the API hands it to a model. NaN if it is absent."""
        meter = self.appliances.get(name, self.mains)
        watts = None if name in self.absent else self.table[name].to_numpy(copy=True)
        columns = pd.MultiIndex.from_tuples([meter.watts.name], names=LEVEL_NAMES)
        return pd.DataFrame(watts, self.table.index, columns, dtype="float32")


def as_arguments(
    houses: Sequence[Readings], names: Sequence[Name]
) -> tuple[list[pd.DataFrame], ApplianceFrames]:
    """For `partial_fit`."""
    mains = [house.frame("mains") for house in houses]
    return mains, [(name, [house.frame(name) for house in houses]) for name in names]


def sources(datasets: Datasets) -> Iterator[Source]:
    for name, dataset in datasets.items():
        for building, window in dataset["buildings"].items():
            path = Path(dataset["path"])
            yield Source(name, path, building, window["start_time"], window["end_time"])


class Loader:
    """Reads each house once, however many checks and models ask for it."""

    def __init__(self, experiment: Mapping[str, Any]) -> None:
        self._appliances, self._power = experiment["appliances"], experiment["power"]
        self._rate = experiment["sample_rate"]
        self._read: dict[Source, Readings] = {}

    def houses(self, datasets: Datasets) -> list[Readings]:
        return [self.house(source) for source in sources(datasets)]

    def house(self, source: Source) -> Readings:
        if source not in self._read:
            _check_is_dataset(source.path)
            with quietly(), closing((dataset := DataSet(str(source.path))).store):
                self._read[source] = self._readings(dataset, source)
        return self._read[source]

    def _readings(self, dataset: DataSet, source: Source) -> Readings:
        if source.building not in dataset.buildings:
            raise DataMismatch(
                f"{source.dataset} has no house {source.building!r}, "
                f"only {sorted(dataset.buildings)}."
            )
        elec = dataset.buildings[source.building].elec
        if elec.mains() is None:
            raise DataMismatch(f"{source} has no mains meter.")
        recorded = elec.mains().get_timeframe()
        try:
            dataset.set_window(source.start, source.end)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The window of {source} is wrong: {error}.") from error
        mains = self._meter(elec.mains(), "mains", f"The mains of {source}")
        if mains.watts.empty:
            raise DataMismatch(
                f"{source} has no readings from {source.start} to {source.end}. "
                f"Its mains runs from {recorded.start} to {recorded.end}."
            )
        meters, absent = {}, {}
        for name in self._appliances:
            try:
                found = elec[name]
            except KeyError:
                known = {each.identifier.type for each in elec.appliances}
                hint = suggestion(name, sorted(known - {appliance_type(name)}))
                absent[name] = f"{source} has no {name!r}. {hint}"
                continue
            except Exception as error:  # NILMTK raises nothing narrower for synonyms.
                raise DataMismatch(f"{name!r} is not one meter in {source}: {error}.") from error
            meters[name] = self._meter(found, "appliance", f"The {name!r} of {source}")
            if meters[name].watts.empty:
                absent[name] = f"The {name!r} of {source} has no readings in its window."
                del meters[name]
        columns = {"mains": mains.watts} | {name: each.watts for name, each in meters.items()}
        table = pd.concat(columns.values(), axis="columns", join="inner")
        table.columns = pd.Index(columns, tupleize_cols=False)
        if table.empty:
            raise DataMismatch(f"The meters of {source} have no time in common in its window.")
        return Readings(source, mains, meters, absent, table, dataset.metadata)

    def _meter(self, meter: Electric, role: str, label: str) -> Meter:
        wanted, has = self._power[role], sorted(meter.available_ac_types("power"))
        power_types = [
            each for each in ([wanted] if isinstance(wanted, str) else wanted) if each in has
        ]
        if not power_types:
            raise DataMismatch(f"{label} has no {wanted} power, only {has}.")
        if self._rate < meter.sample_period():
            raise DataMismatch(
                f"{label} has a reading every {meter.sample_period()} s, so a sample_rate of "
                f"{self._rate} would only repeat them."
            )
        column = ("power", power_types[0])
        chunks = meter.load(physical_quantity="power", ac_type=column[1], sample_period=self._rate)
        parts = [chunk[column].dropna() for chunk in chunks if not chunk.empty]
        watts = pd.concat(parts) if parts else pd.Series(dtype="float32")
        return Meter(watts[~watts.index.duplicated()], meter.sample_period(), power_types)


def _check_is_dataset(path: Path) -> None:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    if is_hdf5_file(path):
        with pd.HDFStore(path, "r") as store:
            if "metadata" in store.root._v_attrs:
                return
    raise ValueError(f"{path} is not NILMTK HDF5. attention-bitcn convert makes that.")
