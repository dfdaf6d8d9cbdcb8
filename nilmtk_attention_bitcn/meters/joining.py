"""Several tables as one house's: each continues the others in time, or has other meters."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.layout import Field
from nilmtk_attention_bitcn.meters.sheet import NoReadings
from nilmtk_attention_bitcn.meters.sources import Source
from nilmtk_attention_bitcn.meters.tables import Table

_DATE = r"\d{4}[-_.]?\d\d[-_.]?\d\d|\d{4}[-_.]\d\d|day[-_ ]?\d+"


def open_tables(connection: Any, sources: Sequence[Source], hints: Hints) -> list[Table]:
    """Of the sources that have readings. A field has the same name in each that continues it."""
    tables, faults = [], []
    for source in sources:
        try:
            with _about(source, len(sources)):
                tables.append(Table.open(connection, source, hints))
        except NoReadings as fault:
            faults.append(fault)
    if not tables:
        raise faults[0]
    if len({bool(table.zone) for table in tables}) > 1:
        raise InputError(
            "The times of some files have a zone, and those of others have none. "
            "Name the zone of the latter, as in `timezone='Europe/London'`."
        )
    if len(tables) == 1 or not _names_clash(tables):
        return tables
    return [each if each.clock.logs_changes else _named_after_file(each) for each in tables]


def fields_of(tables: Sequence[Table]) -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for table in tables:
        for name, field in table.fields.items():
            if fields.setdefault(name, field).unit != field.unit:
                raise InputError(f"The unit of {name!r} is another in {table.source.name}.")
    return fields


def load(tables: Sequence[Table], fields: Mapping[str, Field]) -> tuple[dict[str, pd.Series], int]:
    """Each field's numbers from every table that has it, and how many rows had no usable time."""
    pieces: dict[str, list[pd.Series]] = {name: [] for name in fields}
    untimed, zone = 0, tables[0].zone
    for table in tables:
        own = {
            n: replace(table.fields[n], unit=fields[n].unit) for n in fields if n in table.fields
        }
        with _about(table.source, len(tables)):
            loaded, count = table.load(own) if own else ({}, 0)
        untimed += count
        for name, piece in loaded.items():
            pieces[name].append(piece.tz_convert(zone, copy=False) if zone else piece)
    return {name: _end_to_end(each) for name, each in pieces.items()}, untimed


def _end_to_end(pieces: list[pd.Series]) -> pd.Series:
    if len(pieces) == 1:
        return pieces[0]
    return pd.concat(sorted(pieces, key=lambda piece: piece.index.min()))


@contextmanager
def _about(source: Source, sources: int) -> Iterator[None]:
    """An error names its file, where there are several."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{source.name}: {error}" if sources > 1 else str(error)) from error


def _names_clash(tables: Sequence[Table]) -> bool:
    """Whether two tables use one name, over much the same time, for different readings."""
    tables = [each for each in tables if not each.clock.logs_changes]  # These name their sensors.
    spans = sorted(((*table.span(), table) for table in tables), key=lambda span: span[:2])
    for (start, end, table), (later, later_end, other) in combinations(spans, 2):
        if min(end, later_end) - later > min(end - start, later_end - later) / 2:
            shared = [name for name in table.fields if name in other.fields]
            if shared and not _agree(table, other, shared[:3]):
                return True
    return False


def _agree(one: Table, other: Table, names: list[str]) -> bool:
    """As two downloads of the same days do."""
    ours, theirs = (load([each], {n: each.fields[n] for n in names})[0] for each in (one, other))
    for name in names:
        times = (each[name].index.asi8 for each in (ours, theirs))
        _, here, there = np.intersect1d(*times, return_indices=True)
        same = np.isclose(ours[name].array[here], theirs[name].array[there], equal_nan=True)
        if same.sum() <= 0.9 * len(same):
            return False
    return True


def _named_after_file(table: Table) -> Table:
    """Without the date in the file's name, so that the days of one phase still join."""
    stem = re.sub(_DATE, "", Path(table.source.name).stem).strip("-_. ")
    return replace(table, fields={f"{stem} {n}".strip(): each for n, each in table.fields.items()})
