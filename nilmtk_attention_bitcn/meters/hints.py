"""What a user can say of a file, where the file itself leaves a doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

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
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")

    @property
    def mains_names(self) -> list[str]:
        return [self.mains] if isinstance(self.mains, str) else list(self.mains)


def unit_named(text: str) -> str:
    for unit in UNITS:
        if unit.lower() == text.strip().lower():
            return unit
    raise ValueError(f"The unit must be one of {', '.join(UNITS)}, not {text!r}.")
