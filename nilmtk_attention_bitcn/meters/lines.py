"""Readings from lines of CSV, as they arrive."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import chain
from zoneinfo import ZoneInfo

from nilmtk_attention_bitcn.meters import names, zones
from nilmtk_attention_bitcn.meters.hints import Hints, unit_named
from nilmtk_attention_bitcn.meters.times import unix_scale


def rows_of(lines: Iterable[str]) -> Iterator[list[str]]:
    """A pipe cannot be sampled ahead, so the first line alone shows the separator."""
    filled = (line.lstrip("\ufeff") for line in lines if line.strip())
    first = next(filled, "")
    separator = next((each for each in "\t;," if each in first), " ")
    for line in chain([first] * bool(first), filled):
        yield [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]


class LineReader:
    """Is made from the first row: a header, or else a time and a power."""

    def __init__(self, first: list[str], hints: Hints) -> None:
        self.has_header = not re.match(r"\d{4}", first[0])
        header = first if self.has_header else ["time", "mains"]
        if len(first) < 2 or len(header) != len(first):
            raise ValueError(f"Expected a time and watts on each line, or a header, not {first}.")
        if {"entity_id", "state"} <= {*header}:
            raise ValueError("A stream is one meter's readings. For a history, use disaggregate.")
        time = names.find(hints.time, header) if hints.time else header[0]
        units = {name: names.unit_in(name) for name in header if name != time}
        mains = [names.find(name, list(units)) for name in hints.mains_names]
        mains = mains or names.find_mains(units)
        self._time = header.index(time)
        self._scales = {header.index(name): _scale(name, hints, units[name]) for name in mains}
        zone = zones.zone_named(hints.timezone) if hints.timezone else zones.zone_in(time)
        self._zone = ZoneInfo(zone) if isinstance(zone, str) else zone
        self._latest = -math.inf

    def read(self, row: list[str]) -> tuple[datetime, float]:
        """The watts are NaN where a cell has no digits, as in `unavailable`."""
        if len(row) <= max(self._time, *self._scales):
            raise ValueError("It has too few cells.")
        watts = sum(_number(row[column]) * scale for column, scale in self._scales.items())
        return self._moment(row[self._time]), watts

    def _moment(self, text: str) -> datetime:
        if re.fullmatch(r"[\d.]+", text) and (scale := unix_scale(float(text))):
            return datetime.fromtimestamp(float(text) / scale, self._zone or UTC)
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            raise ValueError(f"{text!r} is neither an ISO time nor a Unix time.") from None
        if time.tzinfo or not self._zone:
            return time.astimezone(self._zone) if self._zone else time
        time = time.replace(tzinfo=self._zone)
        time = time.replace(fold=int(time.timestamp() < self._latest))  # The clocks went back.
        self._latest = time.timestamp()
        return time


def _scale(name: str, hints: Hints, named_unit: str | None) -> float:
    given = hints.unit
    if isinstance(given, Mapping):
        given = next((unit for each, unit in given.items() if names.matches(each, [name])), None)
    unit = unit_named(given) if given else named_unit
    if unit not in (None, "W", "kW") or names.is_energy(name, unit):
        raise ValueError(f"A stream takes power, in W or kW, which {name!r} is not.")
    return 1000 if unit == "kW" else 1


def _number(cell: str) -> float:
    if not re.search(r"\d", cell):
        return math.nan
    try:
        return float(cell)
    except ValueError:
        raise ValueError(f"{cell!r} is not a number with a decimal point.") from None
