"""The fields of a sheet: a column each, or in a long layout some of the rows each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import names, numbers
from nilmtk_attention_bitcn.meters.known_layouts import KnownLayout, fits
from nilmtk_attention_bitcn.meters.sheet import NoReadings, Sheet, literal
from nilmtk_attention_bitcn.meters.times import Clock, time_columns

BATCH_ROWS = 500_000
MOST_METERS = 200
"""In a long layout, where each is a pass through the file."""
EARLIEST, LATEST = 315_532_800 * 10**6, 4_102_444_800 * 10**6
"""1980 and 2100, in microseconds. Beyond them a time was misread, or its clock was never set."""

_ROWS, _HAS_TIME, _HAS_UNIT = range(3)
"""Columns beside those of the file, whose names are all text."""

_BAD_NUMBER = literal("{} at {} is '{}', which is not a number with a decimal {}")
_BAD_TIME = literal("The time '{}' cannot be read like the others, or is not in 1980 to 2099")
_BAD_ZONE = literal(
    ". If it ends in a zone's letters, name the zone, as in `timezone='Europe/London'`"
)

_LABELS = {"entity", "statistic", "sensor", "channel", "name", "meter", "device", "appliance"}
_LABELS |= {"circuit", "metric", "variable", "field", "series", "source", "label", "house", "phase"}
_LABELS |= {"topic", "register", "measurement", "node"}
_NUMBERED = {"meter", "channel", "phase", "circuit", "device", "sensor", "node", "register"}
_REMARKS = {"status", "quality", "flag", "tariff", "rate", "note", "notes", "comment", "estimated"}
_VALUES = {"state", "value", "reading", "mean"}


@dataclass(frozen=True)
class Field:
    column: str
    unit: str | None
    rows: str = "true"
    """SQL for which rows are its own."""
    role: str | None = None
    """`mains` or `export`, in a known layout."""


@dataclass(frozen=True)
class Strays:
    """How many rows of a long layout are no field's."""

    untimed: int = 0
    unlabelled: int = 0


def find_fields(sheet: Sheet, clock: Clock, known: KnownLayout) -> tuple[dict[str, Field], Strays]:
    others = [name for name in sheet.columns if name not in {*clock.columns, *time_columns(sheet)}]
    units = next((name for name in others if fits(known.unit_column, name)), None)
    others = [name for name in others if name != units and not _counts_rows(sheet, name)]
    labels = [name for name in others if _is_label(sheet, clock, name)]
    values = [name for name in others if name not in labels and _may_be_readings(sheet, name)]
    if not values:
        raise NoReadings(f"None of its columns holds readings as numbers: {_first_row(sheet)}.")
    if labels or units:
        fields, strays = _long_fields(sheet, clock, values, labels, units)
    else:
        fields, strays = {name: Field(name, names.unit_in(name)) for name in values}, Strays()
    return {
        name: replace(each, unit=each.unit or known.unit_of(name), role=known.role_of(name))
        for name, each in fields.items()
    }, strays


def _long_fields(
    sheet: Sheet, clock: Clock, values: list[str], labels: list[str], units: str | None
) -> tuple[dict[str, Field], Strays]:
    keys = [*labels, *filter(None, [units])]
    is_timed = f"coalesce({numbers.has_digits_sql(clock.text)}, false)"
    grouping = ", ".join([is_timed, *(f"nullif({sheet.text(key)}, '')" for key in keys)])
    found = sheet.rows.aggregate(f"count(*), {grouping}", grouping).limit(10 * MOST_METERS)
    groups = pd.DataFrame(found.fetchall(), columns=[_ROWS, _HAS_TIME, *keys], dtype=object)
    has_time = groups[_HAS_TIME].astype(bool)
    is_own = has_time & groups[labels].notna().any(axis="columns")
    is_own = is_own if is_own.any() else has_time
    strays = Strays(groups[_ROWS][~has_time].sum(), groups[_ROWS][has_time & ~is_own].sum())
    groups = groups[is_own].sort_values(keys)
    groups[_HAS_UNIT] = groups[units].str.contains(r"[^\s-]", na=False) if units else False
    if len(groups) > MOST_METERS:
        raise InputError(
            f"Its column {groups[keys].nunique().idxmax()!r} names more than {MOST_METERS} meters, "
            "which is the most for one house."
        )
    varying = [key for key in labels if groups[key].nunique(dropna=False) > 1]
    fields: dict[str, Field] = {}
    unstated = names.OTHER if groups[_HAS_UNIT].any() else None
    for group in groups.sort_values(_HAS_UNIT, ascending=False, kind="stable").to_dict("records"):
        rows = " AND ".join(
            f"coalesce({sheet.text(key)}, '') = {literal(group[key] or '')}" for key in varying
        )
        stated = group[_HAS_UNIT] and (names.unit_in(group[units]) or names.OTHER)
        labelled = [names.unit_in(group[key]) for key in labels if names.is_unit(group[key] or "")]
        for column in values:
            is_plain = {*names.words(names.without_unit(column))} <= _VALUES
            parts = [group[key] for key in varying or labels * is_plain if group[key]]
            name = " ".join(parts + [column] * (len(values) > 1 or not parts))
            unit = names.unit_in(column) or stated or next(iter(labelled), names.unit_in(name))
            field = fields.setdefault(name, Field(column, unit or unstated, rows or "true"))
            if field.unit != unit and (stated or not units):
                raise InputError(f"The unit of {name!r} changes within the file.")
    return fields, strays


def load(
    sheet: Sheet, clock: Clock, fields: Mapping[str, Field], decimal: str
) -> tuple[dict[str, pd.Series], bool]:
    """Each field's numbers in the file's order by the time as written, and whether a row had none.

    NaN is no reading.
    """
    loaded, has_untimed = {}, False
    for rows in dict.fromkeys(field.rows for field in fields.values()):
        together = {name: each for name, each in fields.items() if each.rows == rows}
        (times, *columns), untimed = _scan(sheet, clock, list(together.values()), decimal)
        has_untimed |= untimed > 0
        index = pd.DatetimeIndex(times.view("M8[ns]"), copy=False)
        for name, values in zip(together, columns, strict=True):
            loaded[name] = pd.Series(values, index, name=name, copy=False)
    return loaded, has_untimed


def _scan(
    sheet: Sheet, clock: Clock, fields: Sequence[Field], decimal: str
) -> tuple[list[np.ndarray], int]:
    """The times and each field's numbers, and how many rows had no time.

    Rows with no digits for a time, such as totals, are passed over. Other faults are errors.
    """
    cells, values, faults = [], [], []
    for n, field in enumerate(fields):
        # A counter's last digits would be lost in single precision.
        precision = "DOUBLE" if field.unit in ("Wh", "kWh") else "FLOAT"
        number = numbers.number_sql(sheet, field.column, decimal)
        cells.append(f"{sheet.columns[field.column]} AS raw{n}, {number} AS value{n}")
        values.append(f"coalesce(try_cast(value{n} AS {precision}), 'nan')")
        has_digits = numbers.has_digits_sql(f"raw{n}::VARCHAR")
        faults.append(
            f"WHEN value{n} IS NULL AND {has_digits} OR isinf(value{n}) "
            f"THEN format({_BAD_NUMBER}"
            f", {literal(repr(field.column))}, written, raw{n}, '{decimal}')"
        )
    has_value = " OR ".join(f"value{n} IS NOT NULL" for n in range(len(fields)))
    is_sound = f"coalesce(time BETWEEN {EARLIEST} AND {LATEST}, false)"
    rows = (
        sheet.rows.filter(fields[0].rows)
        .project(f"{clock.microseconds} AS time, {clock.text} AS written, {', '.join(cells)}")
        .project(
            f"CASE WHEN {is_sound} THEN CASE {' '.join(faults)} END "
            f"WHEN {numbers.has_digits_sql('written')} AND ({has_value}) "
            f"THEN format({_BAD_TIME}, written) "
            f"|| if(regexp_matches(written, ' [A-Z]{{3,4}}$'), {_BAD_ZONE}, '') END, "
            f"CASE WHEN {is_sound} THEN time * 1000 ELSE 0 END, {', '.join(values)}"
        )
    )
    parts: list[list[np.ndarray]] = [[] for _ in range(1 + len(fields))]
    untimed = 0
    for batch in rows.to_arrow_reader(BATCH_ROWS):
        fault, *columns = batch.columns
        if fault.null_count < len(fault):
            raise InputError(f"{fault.drop_null()[0].as_py()}.")
        has_time = columns[0].to_numpy() > 0
        untimed += int((~has_time).sum())
        for part, column in zip(parts, columns, strict=True):
            part.append(column.to_numpy()[has_time])
    if not sum(map(len, parts[0])):
        raise NoReadings("It has no rows with a time.")
    return [np.concatenate(parts.pop(0)) for _ in range(len(parts))], untimed


def _first_row(sheet: Sheet) -> dict[str, str]:
    return next(iter(sheet.sample[:1].to_dict("records")), {})


def _counts_rows(sheet: Sheet, name: str) -> bool:
    """As the index that pandas writes in an unnamed first column does."""
    is_bare = name in ("column 1", "__index_level_0__") or names.words(name) in (["id"], ["index"])
    return is_bare and sheet.cells(name).is_unique and sheet.cells(name).str.isdigit().all()


def _may_be_readings(sheet: Sheet, name: str) -> bool:
    """An empty column may have readings further down."""
    cells = sheet.cells(name)[:200]
    if cells.empty and re.fullmatch(r"column \d+", name):
        return False  # The rows end in a separator.
    return numbers.is_numeric(cells) or (
        not cells.str.contains(r"\d").any() and (cells.empty or bool(names.unit_in(name)))
    )


def _is_label(sheet: Sheet, clock: Clock, name: str) -> bool:
    """Whether the column says whose reading a row is."""
    named, cells = {*names.words(name)}, sheet.cells(name)
    if cells.empty or names.unit_in(name):
        return False
    is_named = bool(named & (_LABELS | {"id"}))
    if is_named and not cells.str.fullmatch(r"[-+\d.,eE ]+").any():
        return True
    if numbers.is_numeric(cells[:200]):
        is_id = "id" in named or (is_named and named - {"number", "no", "nr"} <= _NUMBERED)
        return is_id and cells.nunique() <= len(cells) / 10 and cells.str.isalnum().all()
    is_remark = named & _REMARKS or len(cells) < 0.9 * len(sheet.sample)
    return not is_remark and _takes_turns(sheet, clock, name)


def _takes_turns(sheet: Sheet, clock: Clock, name: str) -> bool:
    """Whether, in order of time, the rows with some value in the column seldom come together."""
    cells = sheet.rows.project(f"{sheet.text(name)} AS label, {clock.microseconds} AS time")
    cells = cells.filter("time NOTNULL AND label NOTNULL")
    if cells.aggregate("min(label) = max(label)").fetchall() != [(False,)]:
        return False
    turns = cells.project("label, (label != lag(label) OVER (ORDER BY time, label))::INT AS turn")
    shares = turns.aggregate("avg(turn) AS share, count(*) AS n", "label")
    return bool(len(shares.filter("share > 0.8 AND n >= 3")))
