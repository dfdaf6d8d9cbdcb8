"""Readings from lines of CSV, as they arrive."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names, zones
from nilmtk_attention_bitcn.meters.hints import Hints, unit_named
from nilmtk_attention_bitcn.meters.times import unix_scale

MOST_FAULTS_AT_THE_START = 20
"""With more, and no reading yet, the input is not a stream of readings."""


def readings_in(
    lines: Iterable[str], hints: Hints, leave_out: Callable[[str], object]
) -> Iterator[tuple[datetime, float]]:
    """A time and watts for each line that has them. Any other is described to `leave_out`.

    A pipe cannot be sampled ahead, so the first line that makes sense shows the layout.
    """
    header, has_read, faults = None, False, []
    for line in filter(None, (each.strip("\ufeff \r\n") for each in lines)):
        try:
            if not has_read and not re.search(r"\d{4}[-\d]{4}", line):
                header = _Layout(line, hints, is_header=True)
                continue
            if header and not has_read and len(header.cells(line)) < 2:
                header = None  # It was a banner.
            layout = header or _Layout(line, hints, is_header=False)
            yield layout.read(line)
            header, has_read = layout, True
        except (ArithmeticError, ValueError, csv.Error) as error:
            leave_out(f"{line[:80]!r}: {error}")
            faults += [] if has_read else [error]
            if len(faults) > MOST_FAULTS_AT_THE_START:
                break
    if faults and not has_read:
        raise InputError(str(faults[0]))


class _Layout:
    """Is made from one line: a header, or else a time and a power."""

    def __init__(self, line: str, hints: Hints, is_header: bool) -> None:
        self._separator = next((each for each in "\t;," if each in line), " ")
        first = self.cells(line)
        header = first if is_header else ["time", "mains"]
        if len(first) < 2 or len(header) != len(first):
            raise InputError(f"Expected a time and watts on each line, or a header, not {first}.")
        if {"entity_id", "state"} <= {*header}:
            raise InputError("A stream is one meter's readings. For a history, use disaggregate.")
        time = names.find(hints.time, header) if hints.time else header[0]
        units = {name: names.unit_in(name) for name in header if name != time}
        mains = [names.find(name, list(units)) for name in hints.mains_names]
        mains = mains or names.find_mains(units)
        self._time = header.index(time)
        self._scales = {header.index(name): _scale(name, hints, units[name]) for name in mains}
        zone = zones.zone_named(hints.timezone) if hints.timezone else zones.zone_in(time)
        self._zone = ZoneInfo(zone) if isinstance(zone, str) else zone
        self._latest = -math.inf

    def cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=self._separator))]

    def read(self, line: str) -> tuple[datetime, float]:
        """The watts are NaN where a cell has no digits, as in `unavailable`."""
        if len(row := self.cells(line)) <= max(self._time, *self._scales):
            raise InputError("It has too few cells.")
        watts = sum(_number(row[column]) * scale for column, scale in self._scales.items())
        if not 1980 <= (time := self._moment(row[self._time])).year < 2100:
            raise InputError("The time is not in 1980 to 2099.")
        return time, watts

    def _moment(self, text: str) -> datetime:
        if re.fullmatch(r"[\d.]+", text) and (scale := unix_scale(float(text))):
            return datetime.fromtimestamp(float(text) / scale, self._zone or UTC)
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            raise InputError(f"{text!r} is neither an ISO time nor a Unix time.") from None
        if time.tzinfo or not self._zone:
            return time.astimezone(self._zone) if self._zone else time
        time = time.replace(tzinfo=self._zone)
        time = time.replace(
            fold=int(0 < self._latest - time.timestamp() <= 7200)
        )  # Clocks go back.
        self._latest = time.timestamp()
        return time


def _scale(name: str, hints: Hints, named_unit: str | None) -> float:
    given = hints.unit
    if isinstance(given, Mapping):
        given = next((unit for each, unit in given.items() if names.matches(each, [name])), None)
    unit = unit_named(given) if given else named_unit
    if unit not in (None, "W", "kW") or names.is_energy(name, unit):
        raise InputError(f"A stream takes power, in W or kW, which {name!r} is not.")
    return 1000 if unit == "kW" else 1


def _number(cell: str) -> float:
    if not re.search(r"\d", cell):
        return math.nan
    try:
        return float(cell)
    except ValueError:
        raise InputError(f"{cell!r} is not a number with a decimal point.") from None
