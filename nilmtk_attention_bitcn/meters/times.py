"""Which column holds the time, and how its dates are spelt."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo

import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.sheet import Sheet, literal
from nilmtk_attention_bitcn.meters.zones import zone_named

_DATES = {
    "year first": r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    "numeric": r"\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)",
    "named": r"(?:\d\d?[-/. ]+[A-Za-z]{3,9}|[A-Za-z]{3,9}[. ]+\d\d?)[-/., ]+(?:\d{4}|\d\d)",
    "compact": r"(?:19|20)\d\d[01]\d[0-3]\d(?=T?\d{6}\b|\s|$)",
}
_DATE = f"(?:{'|'.join(_DATES.values())})"
_CLOCK = r"\d\d?:\d\d"
_OFFSET = r":\d\d(?:[.,]\d+)?\s*(?:[APap][Mm]\s*)?(Z|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?|UTC|GMT)$"
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "unix", "epoch", "ts", "utc", "t"}

_ORDERS = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y", "ymd": "%Y-%m-%d"}
_NAMED = ["%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y"]
_CLOCKS = [" %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p", " %H%M%S", ""]
_TIDYING = {
    r"^(\d{4})(\d\d)(\d\d)": r"\1-\2-\3 ",
    r"^(\w+)[-/. ]+(\w+)[-/., ]+(\d+)[T, ]*": r"\1-\2-\3 ",
    r"(?i)[\s\x{202f}]*([ap])\.?m\.?": r" \1m",
    r"\s*(Z|UTC|GMT)$": "+00",
    r"\s+(UTC|GMT)?([+-]\d+:?\d*)$": r"\2",
    r"\s+[A-Z]{3,4}$": "",  # Such as BST, which means several things. The time is then local.
}

EXCEL_EPOCH = -25_569
"""In days from 1970."""


@dataclass(frozen=True)
class Clock:
    columns: tuple[str, ...]
    text: str
    """SQL for the cell as it stands."""
    microseconds: str
    """SQL for the time since 1970, which is NULL where the cell cannot be read."""
    zone: tzinfo | None
    """If the times are instants, the zone that they are written in. None for a wall clock's."""
    spelling: str = ""

    @property
    def logs_changes(self) -> bool:
        """As Home Assistant does, which has a row only where a value changes."""
        return names.words(self.columns[0])[:2] in (["last", "changed"], ["last", "updated"])

    @property
    def marks_ends(self) -> bool:
        """Of the intervals, where most files have their starts."""
        return bool({"end", "ending", "until"}.intersection(names.words(self.columns[-1])))


def time_columns(sheet: Sheet) -> list[str]:
    """All that hold dates or times of day, and so no readings."""
    return [
        name
        for name in sheet.columns
        if _mostly(sheet, name, f"{_DATE}|{_CLOCK}") or _numeric_clock(sheet, name)
    ]


def find_clock(sheet: Sheet, hints: Hints) -> Clock:
    """Instants are taken before local times, which say less."""
    found = [names.find(hints.time, list(sheet.columns))] if hints.time else time_columns(sheet)
    whole = [name for name in found if _mostly(sheet, name, rf"{_DATE}(?:[T, ]+\d|\d{{6}})")]
    for name in found:
        if _mostly(sheet, name, f".*{_OFFSET}"):
            return _written_clock(sheet, (name,), hints)
        if clock := _numeric_clock(sheet, name, is_named=bool(hints.time)):
            return clock
    if whole:
        whole.sort(key=lambda name: "end" in names.words(name))
        return _written_clock(sheet, (whole[0],), hints)
    dates = [name for name in sheet.columns if _mostly(sheet, name, _DATE)]
    times = [name for name in sheet.columns if _mostly(sheet, name, _CLOCK)]
    if not dates or not set(found) & {*dates, *times}:
        raise InputError(
            f"None of {found or list(sheet.columns)} holds dates and times. "
            "Name the column with `time=COLUMN`."
        )
    return _written_clock(sheet, (dates[0], *times[:1]), hints)


def is_named_like_time(name: str) -> bool:
    return bool(_TIME_WORDS.intersection(names.words(name)))


def unix_scale(number: float) -> int | None:
    """How many of these make a second, if that gives a time from 1980 to 2096."""
    return next((1000**n for n in range(4) if 3.15e8 < number / 1000**n < 4e9), None)


def _mostly(sheet: Sheet, name: str, pattern: str) -> bool:
    cells = sheet.cells(name)[:200]
    return 2 * sum(bool(re.match(pattern, cell)) for cell in cells) > len(cells)


def _numeric_clock(sheet: Sheet, name: str, *, is_named: bool = False) -> Clock | None:
    """Unix time, or a spreadsheet's count of days."""
    is_named = is_named or is_named_like_time(name)
    is_first = name == next(iter(sheet.columns))
    if not (is_named or is_first) or not _mostly(sheet, name, r"[\d.,eE+]+$"):
        return None
    numbers = pd.to_numeric(sheet.cells(name).str.replace(",", "."), errors="coerce")
    text = sheet.text(name)
    number = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
    if (scale := unix_scale(numbers.median())) and (is_named or numbers.nunique() > 10):
        return Clock(
            (name,), text, f"try_cast({number} * {1e6 / scale} AS BIGINT)", UTC, "Unix time"
        )
    if is_named and 29_000 < numbers.median() < 72_000:
        seconds = f"round(({number} + {EXCEL_EPOCH}) * 86400)"
        return Clock((name,), text, f"try_cast({seconds} * 1e6 AS BIGINT)", None, "day numbers")
    return None


def _written_clock(sheet: Sheet, columns: tuple[str, ...], hints: Hints) -> Clock:
    text = " || ' ' || ".join(map(sheet.text, columns))
    cells, seasons = sheet.cells(columns[-1]), _seasons(hints.timezone)
    zone = _written_zone(cells.replace(seasons, regex=True) if seasons else cells)
    if len(columns) == 1 and sheet.type_of(columns[0]).startswith(("TIMESTAMP", "DATE")):
        return Clock(columns, text, f"epoch_us({sheet.columns[columns[0]]}::TIMESTAMP)", zone)
    kind = next(
        kind for kind, date in _DATES.items() if _mostly(sheet, columns[0], f".*?\\b{date}")
    )
    order = _date_order(sheet, columns[0], hints) if kind == "numeric" else "ymd"
    dates = _NAMED if kind == "named" else [_ORDERS[order]]
    if kind in ("numeric", "named"):
        dates = [*(date.replace("Y", "y") for date in dates), *dates]
    formats = [date + clock + "%z" * bool(zone) for date in dates for clock in _CLOCKS]
    tidy = text
    for pattern, replacement in (seasons | _TIDYING).items():
        tidy = f"regexp_replace({tidy}, {literal(pattern)}, {literal(replacement)})"
    time = f"epoch_us(try_strptime(trim({tidy}), {formats}))"
    if kind == "year first":  # DuckDB's own reading of ISO is ten times faster.
        iso = r"\d{4}-\d\d-\d\d[T ][\d:.]+" + (r"(Z|[+-][\d:]+)" if zone else "")
        cast = f"epoch_us(try_cast({text} AS {'TIMESTAMPTZ' if zone else 'TIMESTAMP'}))"
        time = f"coalesce(CASE WHEN regexp_full_match({text}, '{iso}') THEN {cast} END, {time})"
    spelling = {"dmy": "day first", "mdy": "month first"}.get(order, "")
    return Clock(columns, text, time, zone, spelling)


def _seasons(zone: str | None) -> dict[str, str]:
    """From the zone's own abbreviations at the end of a time, such as BST, to their offsets."""
    days = [pd.Timestamp(2024, month, 1, tz=zone_named(zone)) for month in (1, 7)] if zone else []
    return {rf"\s+{day:%Z}$": f"{day:%z}" for day in days if f"{day:%Z}".isalpha()}


def _written_zone(cells: pd.Series) -> tzinfo | None:
    offsets = cells[:200].str.extract(_OFFSET, expand=False)
    if offsets.notna().mean() < 0.5:
        return None
    digits = re.sub(r"[A-Z:]", "", offsets.mode()[0]) or "+00"
    return datetime.strptime(digits.ljust(5, "0"), "%z").tzinfo


def _date_order(sheet: Sheet, name: str, hints: Hints) -> str:
    """The only order that reads every date, or else the only one that leaves out no days."""
    if hints.date_order:
        return hints.date_order
    date = f"regexp_extract({sheet.text(name)}, {literal('^' + _DATES['numeric'])})"
    written = pd.Series(
        [each for (each,) in sheet.rows.project(date).distinct().fetchall() if each]
    )
    tidy = written.str.replace(r"\D", "-", regex=True)
    days = {
        order: pd.to_datetime(tidy, format=form, errors="coerce").fillna(
            pd.to_datetime(tidy, format=form.replace("Y", "y"), errors="coerce")
        )
        for order, form in _ORDERS.items()
    }
    possible = [order for order in days if days[order].notna().all()]
    if not possible:
        wrong = written[min(days.values(), key=lambda each: each.isna().sum()).isna()].min()
        raise InputError(f"The date {wrong!r} does not fit the order of the other dates.")
    unbroken = [
        order for order in possible if not (days[order].sort_values().diff().dt.days > 1).any()
    ]
    for orders in (possible, unbroken):
        if orders and all(days[order].equals(days[orders[0]]) for order in orders):
            return orders[0]
    raise InputError(
        f"The dates, such as {written.min()!r}, can be read in several orders. Say which, with "
        + " or ".join(f"`date_order={order!r}`" for order in possible)
        + "."
    )
