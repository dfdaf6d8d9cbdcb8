"""Tables of watts, written as a NILMTK data set."""

import uuid
from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from nilmtk.measurement import LEVEL_NAMES

from nilmtk_attention_bitcn.appliances import Name, appliance_type
from nilmtk_attention_bitcn.data.series import check_readings, sample_period
from nilmtk_attention_bitcn.errors import InputError, suggestion
from nilmtk_attention_bitcn.files import PathName, write
from nilmtk_attention_bitcn.meters.zones import zone_named
from nilmtk_attention_bitcn.plugin.loading import appliance_types
from nilmtk_attention_bitcn.plugin.quiet import quietly

PowerType = Literal["active", "apparent"]


def write_hdf5(
    path: PathName,
    houses: Mapping[int, pd.DataFrame],
    *,
    name: str | None = None,
    timezone: str | None = None,
    mains_type: PowerType = "active",
    overwrite: bool = False,
    original_names: Mapping[Name, str] | None = None,
) -> None:
    """Write houses as a NILMTK data set.

    Args:
        path: the file to write.
        houses: by number, tables of `mains` and a column an appliance. An empty column is left out.
        name: the data set's. The file's by default.
        timezone: the data set's. The tables' by default.
        mains_type: "apparent" for a mains in VA.
        overwrite: whether to replace a file that exists.
        original_names: by column, what to keep in the metadata as its name in the source.
    """
    path = Path(path)
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Give `overwrite=True` to replace it.")
    if mains_type not in ("active", "apparent"):
        raise InputError(f"mains_type must be 'active' or 'apparent', not {mains_type!r}.")
    if not houses:
        raise InputError("There are no houses to write.")
    meters = {number: _meters(number, table) for number, table in houses.items()}
    timezone = zone_named(timezone) if timezone else _shared_timezone(houses)
    devices: dict[str, Any] = {}
    # In memory, because PyTables says nothing when a write to disk fails.
    in_memory = {"driver": "H5FD_CORE", "driver_core_backing_store": 0}
    with quietly(), pd.HDFStore(uuid.uuid4().hex, "w", 1, "zlib", **in_memory) as store:
        for number, house in meters.items():
            elec_meters = {}
            for instance, readings in enumerate(house, start=1):
                key = f"/building{number}/elec/meter{instance}"
                power_type = mains_type if instance == 1 else "active"
                store.put(key, nilmtk_frame(readings, power_type, timezone), format="table")
                device = _device(readings, power_type)
                devices[device["model"]] = device
                role = {"site_meter": True} if instance == 1 else {"submeter_of": 1}
                elec_meters[instance] = {
                    "device_model": device["model"],
                    "data_location": key,
                    **role,
                }
            store.get_node(f"/building{number}")._v_attrs.metadata = {
                "instance": int(number),
                "elec_meters": elec_meters,
                "appliances": _appliances(
                    number, [each.name for each in house[1:]], original_names or {}
                ),
            }
        store.root._v_attrs.metadata = {
            "name": name or path.stem,
            "timezone": timezone,
            "converted_from": "tables",
            "meter_devices": devices,
        }
        write(path, store.root._v_file.get_file_image())


def write_estimates(path: Path, table: pd.DataFrame) -> None:
    """As house 1. An appliance that NILMTK has no type for is `unknown`, with its name kept."""
    if table.index.tz is None:
        raise InputError("NILMTK's HDF5 needs a time zone. Name one, as in `timezone='UTC'`.")
    kinds = {
        n: n.lower() if n.lower() in appliance_types() else "unknown" for n in table.columns[1:]
    }
    counts = pd.Series(kinds).groupby(kinds).cumcount() + 1
    names: dict[Name, str] = {(kind, int(counts[name])): name for name, kind in kinds.items()}
    houses = {1: table.set_axis(pd.Index(["mains", *names], tupleize_cols=False), axis="columns")}
    zone = str(table.index.tz) if "/" in str(table.index.tz) else "UTC"
    write_hdf5(path, houses, name="estimates", timezone=zone, overwrite=True, original_names=names)


def _meters(number: int, table: pd.DataFrame) -> list[pd.Series]:
    """The house's meters that have readings, the mains first."""
    if not isinstance(number, Integral) or number < 1:
        raise InputError(f"NILMTK numbers houses from 1, so {number!r} cannot be one.")
    if table.columns.has_duplicates:
        raise InputError(f"House {number} has a column twice: {list(table.columns)}.")
    if "mains" not in list(table) or table["mains"].isna().all():
        raise InputError(f"House {number} has no readings in a column named 'mains'.")
    columns = ["mains", *(column for column in table if column != "mains")]
    for column in columns:
        check_readings(table[column], f"{column!r} of house {number}")
    return [table[column].dropna() for column in columns if table[column].notna().any()]


def _shared_timezone(houses: Mapping[int, pd.DataFrame]) -> str:
    zones = {str(table.index.tz) for table in houses.values()}
    if len(zones) > 1 or zones == {"None"}:
        raise InputError("The tables do not share a time zone. Pass one, as `timezone='UTC'`.")
    return zones.pop()


def nilmtk_frame(readings: pd.Series, power_type: str, timezone: str) -> pd.DataFrame:
    local = readings.tz_convert(timezone) if readings.index.tz else readings.tz_localize(timezone)
    # NILMTK needs time to rise strictly, in nanoseconds.
    local = local.astype("float32").groupby(local.index.as_unit("ns").rename(None)).mean()
    return local.to_frame().set_axis(
        pd.MultiIndex.from_tuples([("power", power_type)], names=LEVEL_NAMES), axis="columns"
    )


def _device(readings: pd.Series, power_type: str) -> dict[str, Any]:
    period = max(1, round(sample_period(readings.index) or 1))
    return {
        "model": f"{power_type} power every {period} s",
        "sample_period": period,
        "max_sample_period": 3 * period,
        "measurements": [{"physical_quantity": "power", "type": power_type}],
    }


def _appliances(
    number: int, names: list[Name], original_names: Mapping[Name, str]
) -> list[dict[str, Any]]:
    known = appliance_types()
    appliances: list[dict[str, Any]] = []
    for meter, name in enumerate(names, start=2):
        kind = appliance_type(name) if isinstance(name, str | tuple) else str(name)
        if kind not in known:
            raise InputError(
                f"{kind!r} of house {number} is not an appliance type of nilm_metadata. "
                + suggestion(kind, known)
            )
        instance = name[1] if isinstance(name, tuple) else 1
        appliances.append({"type": kind, "instance": instance, "meters": [meter]})
        if name in original_names:
            appliances[-1]["original_name"] = original_names[name]
    for kind, count in Counter(appliance["type"] for appliance in appliances).items():
        instances = sorted(each["instance"] for each in appliances if each["type"] == kind)
        if instances != list(range(1, count + 1)):
            raise InputError(
                f"House {number} must number its {kind!r} from 1 to {count}, not {instances}."
            )
    return appliances
