"""The CSV layouts of common meters and utilities, where their headers alone leave a doubt."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class KnownLayout:
    """Each pattern is for a whole name, in any case."""

    name: str = ""
    has: tuple[str, ...] = ()
    """The columns by which it is known."""
    ignored: str = ""
    """The columns that would be mistaken for readings, or for whose readings they are."""
    unit_column: str = r"units?\b.*|unit_.*"
    mains: str = ""
    exports: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The hints that it settles."""

    def unit_of(self, name: str) -> str | None:
        return next((unit for each, unit in self.units.items() if fits(each, name)), None)

    def role_of(self, name: str) -> str | None:
        return "mains" if fits(self.mains, name) else "export" if fits(self.exports, name) else None


LAYOUTS = (
    KnownLayout(
        "Shelly EM or 3EM",
        has=("Date/time UTC", "Active energy Wh.*"),
        mains="Active energy Wh.*",
        exports="Returned energy Wh.*",
        defaults={"energy": "interval"},
    ),
    KnownLayout(
        "Shelly Pro",
        has=("timestamp", "([abc]_)?total_act_energy"),
        ignored="(?!timestamp|.*total_act_).*",
        mains="([abc]_)?total_act_energy",
        exports="([abc]_)?total_act_ret_energy",
        units={".*_energy": "Wh"},
        defaults={"energy": "interval"},
    ),
    KnownLayout(
        "InfluxDB",
        has=("_time", "table"),
        ignored="column 1|result|table|_start|_stop",
        defaults={"time": "_time"},
    ),
    KnownLayout(
        "DSMR-reader",
        has=("electricity_currently_delivered",),
        ignored="(?!timestamp|read_at|electricity_currently_).*",
        mains="electricity_currently_delivered",
        exports="electricity_currently_returned",
        units={"electricity_currently_.*": "kW"},
    ),
    KnownLayout(
        "DSMR-reader",
        has=("hour.start", "electricity ?1.*"),
        mains="electricity ?[12](?!.*returned).*",
        exports="electricity ?[12].*returned.*",
        units={"electricity.*": "kWh"},
        defaults={"energy": "interval"},
    ),
    KnownLayout(
        "Fluvius",
        has=(r"\w+ \((date|datum)\)", "Regist(er|re)", "Volume"),
        ignored="(?!From|Van|Du |De |Regist|Volume|Unit|Eenheid).*",
        unit_column="Unit|Unité|Eenheid",
        mains="(Offtake|Afname|Prélèvement).*",
        exports="Inject.*",
        defaults={"energy": "interval", "date_order": "dmy", "timezone": "Europe/Brussels"},
    ),
    KnownLayout(
        "Ameren",
        has=("Start Interval Date/Time", "Usage #3", "Usage #6"),
        ignored="Meter Id|Interval.*|.* #[34]",  # The hourly sums of the quarter hours.
        mains="Usage #6",
        defaults={"energy": "interval", "date_order": "mdy"},
    ),
)


def layout_of(header: Iterable[str]) -> KnownLayout:
    """One that says nothing, if the header is of none that is known."""
    names = list(header)
    for layout in LAYOUTS:
        if all(any(fits(pattern, name) for name in names) for pattern in layout.has):
            return layout
    return KnownLayout()


def fits(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, name, re.IGNORECASE))
