"""One table of readings: how it is laid out, and its numbers by time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow.parquet

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import layout, numbers, odd_rows, zones
from nilmtk_attention_bitcn.meters.hints import Hints
from nilmtk_attention_bitcn.meters.known_layouts import fits, layout_of
from nilmtk_attention_bitcn.meters.layout import Field, Strays
from nilmtk_attention_bitcn.meters.sheet import OddRow, Sheet, is_parquet, open_sheet
from nilmtk_attention_bitcn.meters.sources import Source
from nilmtk_attention_bitcn.meters.times import Clock, find_clock


@dataclass(frozen=True)
class Table:
    source: Source
    sheet: Sheet
    clock: Clock
    hints: Hints
    """The user's, and those that its layout settles."""
    layout: str
    """The name of its layout, if that is a known one."""
    fields: dict[str, Field]
    strays: Strays

    @classmethod
    def open(cls, connection: Any, source: Source, hints: Hints) -> "Table":
        with _explained(source, hints):
            sheet = open_sheet(connection, source.data, hints.encoding, source.header)
            known = layout_of(sheet.columns)
            sheet = sheet.only([name for name in sheet.columns if not fits(known.ignored, name)])
            defaults: dict[str, Any] = {**source.defaults, **known.defaults}
            hints = replace(hints, **{k: v for k, v in defaults.items() if not getattr(hints, k)})
            clock = find_clock(sheet, hints)
            fields, strays = layout.find_fields(sheet, clock, known)
            if strays != Strays():  # Another header would have made fields of its own.
                odd_rows.count_untimed(sheet, clock)
        return cls(source, sheet, clock, hints, known.name, fields, strays)

    @property
    def zone(self) -> zones.Zone | None:
        if self.hints.timezone:
            return zones.zone_named(self.hints.timezone)
        return _stored_zone(self.source.data) or self._zone_in_header or self.clock.zone

    def span(self) -> tuple[int, int]:
        """Its first and last time as written, in microseconds."""
        with _explained(self.source, self.hints):
            times = self.sheet.rows.project(f"{self.clock.microseconds} AS time")
            return times.aggregate("coalesce(min(time), 0), coalesce(max(time), 0)").fetchall()[0]

    def load(self, fields: Mapping[str, Field]) -> tuple[dict[str, pd.Series], int]:
        """Each field's numbers by time, and how many rows had no usable time or label."""
        with _explained(self.source, self.hints):
            loaded, has_untimed = layout.load(self.sheet, self.clock, fields, self._decimal())
            has_untimed |= self.strays.untimed > 0
            untimed = odd_rows.count_untimed(self.sheet, self.clock) if has_untimed else 0
            untimed += self.strays.unlabelled
        if not self.clock.zone:
            written_in = self._zone_in_header or self.zone
            zones.check_wall_clock(next(iter(loaded.values())), has_zone=bool(written_in))
        placed = {name: self._placed(each) for name, each in loaded.items()}
        return placed, untimed + max(len(loaded[name]) - len(placed[name]) for name in loaded)

    @property
    def _zone_in_header(self) -> zones.Zone | None:
        return zones.zone_in(" ".join(self.clock.columns))

    def _decimal(self) -> str:
        """Columns that are not wanted may be the ones that show it."""
        columns = dict.fromkeys(each.column for each in self.fields.values())
        texts = [
            self.sheet.cells(name) for name in columns if self.sheet.type_of(name) == "VARCHAR"
        ]
        return self.hints.decimal or (numbers.find_decimal(pd.concat(texts)) if texts else "point")

    def _placed(self, readings: pd.Series) -> pd.Series:
        """In the zone, without the rows of a repeated hour that came in no order."""
        if self.clock.zone:
            readings.index = readings.index.tz_localize("UTC").tz_convert(self.zone)
        elif written_in := self._zone_in_header or self.zone:
            if written_in != self.zone and not zones.has_all(written_in, readings.index):
                written_in = self.zone or written_in  # The header is wrong.
            readings.index = zones.localized(readings.index, written_in).tz_convert(self.zone)
        return readings[readings.index.notna()] if readings.index.hasnans else readings


@contextmanager
def _explained(source: Source, hints: Hints) -> Iterator[None]:
    is_text = isinstance(source.data, Path) and not is_parquet(source.data)
    try:
        yield
    except OddRow as error:
        line = (
            odd_rows.line_of(error.cells, source.data, hints.encoding)
            if is_text and error.cells
            else None
        )
        raise InputError(f"Line {line}: {error}" if line else str(error)) from error
    except (duckdb.Error, OSError) as error:
        if "nvalid unicode" in str(error):
            raise InputError(
                "It is not UTF-8 text. Save it as that, "
                "or give `encoding='latin-1'` or `encoding='utf-16'`."
            ) from error
        cause = str(error).splitlines()[0]
        if "quoted new lines" in cause:
            cause = "A cell has a line break in it, or a quotation mark is never closed."
        raise InputError(
            f"It cannot be read as {'CSV' if is_text else 'Parquet'}. {cause}"
        ) from error


def _stored_zone(data: Path | pyarrow.Table) -> zones.Zone | None:
    """Parquet has instants, and beside them the zone that pandas showed them in."""
    if isinstance(data, Path):
        types = pyarrow.parquet.read_schema(data).types if is_parquet(data) else []
    else:
        types = data.schema.types
    return next(
        (pd.Timestamp(0, tz=each.tz).tz for each in types if getattr(each, "tz", None)), None
    )
