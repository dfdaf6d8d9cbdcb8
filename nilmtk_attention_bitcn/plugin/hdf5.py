"""Tables of watts, written as a NILMTK data set."""

import warnings
from collections import Counter
from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from nilm_metadata import get_appliance_types
from nilmtk.measurement import LEVEL_NAMES

from nilmtk_attention_bitcn.appliances import Name, appliance_type
from nilmtk_attention_bitcn.config import suggestion
from nilmtk_attention_bitcn.data.series import check_readings, sample_period
from nilmtk_attention_bitcn.files import replacing

PowerType = Literal["active", "apparent"]


def write_hdf5(
    path: str | PathLike[str],
    houses: Mapping[int, pd.DataFrame],
    *,
    name: str | None = None,
    timezone: str | None = None,
    mains_type: PowerType = "active",
    overwrite: bool = False,
    original_names: Mapping[Name, str] | None = None,
) -> None:
    """Write numbered houses, each a table with a `mains` column and a column an appliance.

    The data set's name defaults to the file's, and its time zone to the tables'. A column with
    no readings is an appliance that the house does not meter. `original_names` are kept in
    the metadata of the columns that they are given for.
    """
    path = Path(path)
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} exists. Pass overwrite=True to replace it.")
    if mains_type not in ("active", "apparent"):
        raise ValueError(f"mains_type must be 'active' or 'apparent', not {mains_type!r}.")
    if not houses:
        raise ValueError("There are no houses to write.")
    meters = {number: _meters(number, table) for number, table in houses.items()}
    timezone = timezone or _shared_timezone(houses)
    try:
        pd.Timestamp(0, tz=timezone)
    except KeyError as error:
        raise ValueError(f"There is no time zone {timezone!r}. One is 'Europe/London'.") from error
    devices: dict[str, Any] = {}
    with (
        replacing(path) as draft,
        pd.HDFStore(draft, "w", complevel=1, complib="zlib") as store,
        warnings.catch_warnings(),
    ):
        # PyTables would say this for every attribute. Pickled metadata is NILMTK's format.
        warnings.filterwarnings("ignore", "serializing objects with pickle")
        for number, house in meters.items():
            elec_meters = {}
            for instance, readings in enumerate(house, start=1):
                key = f"/building{number}/elec/meter{instance}"
                power_type = mains_type if instance == 1 else "active"
                store.put(key, _nilmtk_frame(readings, power_type, timezone), format="table")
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


def _meters(number: int, table: pd.DataFrame) -> list[pd.Series]:
    """The house's meters that have readings, the mains first."""
    if not isinstance(number, Integral) or number < 1:
        raise ValueError(f"NILMTK numbers houses from 1, so {number!r} cannot be one.")
    if table.columns.has_duplicates:
        raise ValueError(f"House {number} has a column twice: {list(table.columns)}.")
    if "mains" not in list(table) or table["mains"].isna().all():
        raise ValueError(f"House {number} has no readings in a column named 'mains'.")
    columns = ["mains", *(column for column in table if column != "mains")]
    for column in columns:
        check_readings(table[column], f"{column!r} of house {number}")
    return [table[column].dropna() for column in columns if table[column].notna().any()]


def _shared_timezone(houses: Mapping[int, pd.DataFrame]) -> str:
    zones = {str(table.index.tz) for table in houses.values()}
    if len(zones) > 1 or zones == {"None"}:
        raise ValueError("The tables do not share a time zone. Pass one, as timezone='UTC'.")
    return zones.pop()


def _nilmtk_frame(readings: pd.Series, power_type: str, timezone: str) -> pd.DataFrame:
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
    known = get_appliance_types()
    appliances: list[dict[str, Any]] = []
    for meter, name in enumerate(names, start=2):
        kind = appliance_type(name) if isinstance(name, str | tuple) else str(name)
        if kind not in known:
            raise ValueError(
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
            raise ValueError(
                f"House {number} must number its {kind!r} from 1 to {count}, not {instances}."
            )
    return appliances
