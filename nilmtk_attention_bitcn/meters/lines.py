"""Readings from lines of CSV, as they arrive."""

import csv
import math
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names, zones
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.layout import Field
from nilmtk_attention_bitcn.meters.roles import find_roles
from nilmtk_attention_bitcn.meters.times import unix_scale

LONGEST_LINE = 65_536
MOST_HEADINGS = 20
"""Of the lines of text before a reading, the last so many may be its header."""

Reading = tuple[datetime, float, float | None]
"""A time, the watts from the grid less those to it, and the panels' if a column has them."""


def readings_in(
    lines: Iterable[str], hints: Hints, leave_out: Callable[[str], object]
) -> Iterator[Reading]:
    """A time and watts for each line that has them. Any other is described to `leave_out`.

    A pipe cannot be sampled ahead, so the first line with a time shows the layout, with the header
    above it. Text before that line is passed over. A header that comes again is followed.
    """
    layout, headings, has_read = None, deque[str](maxlen=MOST_HEADINGS), False
    for whole_line in lines:
        if not (line := whole_line.strip("\ufeff \r\n")):
            continue
        try:
            if len(whole_line) >= LONGEST_LINE:
                raise InputError("It is too long.")
            if layout and layout.is_header(line):
                layout = None
            if not layout and not re.search(r"\d{4}[-/\d]{4}|^\W*\d", line):
                headings.append(line)
                continue
            fitted = layout or _Layout(line, headings, hints)
            reading = fitted.read(line)
        except (ArithmeticError, ValueError, csv.Error) as error:
            if isinstance(error, _WrongColumns) and not has_read:
                raise
            leave_out(f"{line[:80]!r}: {error}")
        else:
            layout, has_read = fitted, True
            yield reading


class _WrongColumns(InputError):
    """No line under this header can be read."""


class _Layout:
    """Is made from a line of data. Its header is the last heading with as many cells, if any."""

    def __init__(self, line: str, headings: Iterable[str], hints: Hints) -> None:
        self._separator = next((each for each in "\t;," if each in line), " ")
        first = self._cells(line)
        if len(first) < 2 or not any(map(_as_time, first)):
            raise InputError("Expected an ISO or Unix time, and watts.")
        headers = [cells for cells in map(self._cells, headings) if len(cells) == len(first)]
        # A banner under the header may have as many cells, but it will hardly name a time.
        headers.sort(key=lambda cells: bool(re.search("(?i)time|date", " ".join(cells))))
        if not headers and len(first) > 2:
            raise InputError("Without a header, a line has only a time and watts.")
        self._header = headers[-1] if headers else ["time", "mains"]
        self._latest = -math.inf
        try:
            self._find_columns(self._header, hints)
        except InputError as error:
            raise _WrongColumns(error) from None

    def _find_columns(self, header: list[str], hints: Hints) -> None:
        if {"entity_id", "state"} <= {*header}:
            raise InputError("A stream is one meter's readings. For a history, use disaggregate.")
        time = names.find(hints.time, header) if hints.time else header[0]
        fields = {name: Field(name, names.unit_in(name)) for name in header if name != time}
        roles = find_roles(fields, hints, lambda _: {})
        # A counter of export says nothing of the power.
        exports = [name for name in roles.exports if _is_power(roles.fields[name])]
        panels = roles.generation
        if roles.is_generation_guessed:  # Names must do, as the readings are yet to come.
            is_net = bool(exports) and not any(map(names.is_own_use, roles.mains))
            is_net = not hints.mains_names and (is_net or any(map(names.is_grid, roles.mains)))
            panels = [name for name in panels if is_net and _is_power(roles.fields[name])]
        self._time = header.index(time)
        self._mains, self._exports, self._panels = (
            {header.index(name): _scale(roles.fields[name]) for name in role}
            for role in (roles.mains, exports, panels)
        )
        self._last_used = max(self._time, *self._mains, *self._exports, *self._panels)
        zone = zones.zone_named(hints.timezone) if hints.timezone else zones.zone_in(time)
        self._zone = ZoneInfo(zone) if isinstance(zone, str) else zone

    def is_header(self, line: str) -> bool:
        return self._header[self._time] in line and self._header[self._time] in self._cells(line)

    def read(self, line: str) -> Reading:
        """The watts are NaN where a cell has no digits, as in `unavailable`."""
        row = self._cells(line)
        if len(row) <= self._last_used or any(row[len(self._header) :]):
            raise InputError(f"It has {len(row)} cells, not {len(self._header)}.")
        mains, exported, made = (
            sum(_number(row[column]) * scale for column, scale in scales.items())
            for scales in (self._mains, self._exports, self._panels)
        )
        if not (time := _as_time(row[self._time])):
            raise InputError(f"{row[self._time]!r} is no ISO or Unix time in 1980 to 2099.")
        net = mains if mains < 0 or math.isnan(exported) else mains - abs(exported)
        return self._in_zone(time), net, abs(made) if self._panels else None

    def _cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=self._separator))]

    def _in_zone(self, time: datetime) -> datetime:
        if time.tzinfo or not self._zone:
            return time.astimezone(self._zone) if self._zone else time
        time = time.replace(tzinfo=self._zone)
        clocks_went_back = 0 < self._latest - time.timestamp() <= 7200
        time = time.replace(fold=int(clocks_went_back))
        self._latest = time.timestamp()
        return time


def _as_time(text: str) -> datetime | None:
    with suppress(ArithmeticError, ValueError):
        if re.fullmatch(r"[\d.]+", text) and (scale := unix_scale(float(text))):
            time = datetime.fromtimestamp(float(text) / scale, UTC)
        else:
            time = datetime.fromisoformat(text)
        return time if 1980 <= time.year < 2100 else None
    return None


def _scale(field: Field) -> float:
    if not _is_power(field):
        raise InputError(f"A stream takes power, in W or kW, which {field.column!r} is not.")
    return 1000 if field.unit == "kW" else 1


def _is_power(field: Field) -> bool:
    return field.unit in (None, "W", "kW")


def _number(cell: str) -> float:
    if not re.search(r"\d", cell):
        return math.nan
    try:
        return float(cell)
    except ValueError:
        raise InputError(f"{cell!r} is not a number with a decimal point.") from None
