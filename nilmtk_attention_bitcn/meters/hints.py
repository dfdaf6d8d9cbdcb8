"""What a user can say of a file, where the file itself leaves a doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nilmtk_attention_bitcn.errors import InputError

UNITS = ("W", "kW", "Wh", "kWh")
CHOICES = {
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": ("point", "comma"),
    "energy": ("counter", "interval"),
}


@dataclass(frozen=True)
class Hints:
    """docs/meter-files.md says what each means. None leaves it to the file."""

    mains: str | Sequence[str] = ()
    generation: str | Sequence[str] = ()
    export: str | Sequence[str] = ()
    time: str | None = None
    unit: str | Mapping[str, str] | None = None
    timezone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    energy: str | None = None
    changes_only: bool | None = None
    encoding: str = "utf-8"
    house: int | None = None
    start: str | None = None
    end: str | None = None

    def __post_init__(self) -> None:
        import pandas as pd  # Late, as `--help` imports this module.

        from nilmtk_attention_bitcn.meters.zones import zone_named

        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        # A mistyped hint is one error at the start, and not one for each file of a fleet.
        for unit in self.unit.values() if isinstance(self.unit, Mapping) else [self.unit or "W"]:
            unit_named(unit)
        if self.timezone:
            zone_named(self.timezone)
        for text in filter(None, (self.start, self.end)):
            if pd.isna(pd.to_datetime(text, format="ISO8601", errors="coerce")):
                raise InputError(f"Write {text!r} like 2026-03-09 or '2026-03-09 15:00'.")

    @property
    def mains_names(self) -> list[str]:
        return _listed(self.mains)

    @property
    def generation_names(self) -> list[str]:
        return _listed(self.generation)

    @property
    def export_names(self) -> list[str]:
        return _listed(self.export)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def unit_named(text: str) -> str:
    for unit in UNITS:
        if unit.lower() == text.strip().lower():
            return unit
    raise InputError(f"The unit must be one of {', '.join(UNITS)}, not {text!r}.")
