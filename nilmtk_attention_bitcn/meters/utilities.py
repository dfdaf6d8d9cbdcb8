"""The formats of utilities and their meters that are not tables: each is made into one."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta, timezone
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow

from nilmtk_attention_bitcn.errors import InputError


@dataclass(frozen=True)
class Format:
    name: str
    start: bytes
    """A pattern for how its files begin."""
    read: Callable[[Path], Iterator[pd.Series]]
    """Pieces of columns, by time."""
    defaults: Mapping[str, str]

    def table(self, path: Path) -> pyarrow.Table:
        """A row a reading, so that a repeated time is met as in any other file."""
        try:
            pieces = list(self.read(path))
        except (ValueError, LookupError, csv.Error, ElementTree.ParseError) as error:
            raise InputError(f"It cannot be read as {self.name}: {error}.") from error
        if not any(map(len, pieces)):
            raise InputError(f"It holds no readings of electricity as {self.name}.")
        rows = pd.concat(pieces, keys=[each.name for each in pieces], names=["meter", "time"])
        return pyarrow.Table.from_pandas(rows.rename("value").reset_index())


def _nem12(path: Path) -> Iterator[pd.Series]:
    """A 200 record names a channel, and each 300 record after it holds a day, in market time."""
    text = path.read_text("utf-8-sig")
    rows = csv.reader(text.splitlines(), delimiter=text.lstrip('"0123456789')[0])
    records = [row for row in rows if row[:1] in (["200"], ["300"])]
    has_several = len({row[1] for row in records if row[0] == "200"}) > 1
    name, minutes, scale = "", 0, 1.0
    for row in records:
        if row[0] == "200":
            direction = {"E": "import", "B": "export"}.get(row[4][:1].upper(), "reactive")
            name = f"{row[1] if has_several else ''} {direction} {row[4]} (kWh)".strip()
            minutes, scale = int(row[8]), {"wh": 1e-3, "mwh": 1e3}.get(row[7].lower(), 1)
        elif not 0 < minutes <= 1440:
            raise ValueError(f"no 200 record gives the interval of the day {row[1]}")
        else:
            count = 1440 // minutes
            times = pd.date_range(
                row[1], periods=count, freq=f"{minutes}min", tz="Australia/Brisbane"
            )
            values, quality = row[2 : 2 + count], "".join(row[2 + count : 3 + count])
            if not quality[:1].isalpha():
                raise ValueError(f"the day {row[1]} does not have {count} readings")
            if quality != "N":
                yield pd.Series([float(each or "nan") * scale for each in values], times, name=name)


def _green_button(path: Path) -> Iterator[pd.Series]:
    """An Atom feed, in which links lead from a block of readings to its meter and its unit."""
    feed = ElementTree.parse(path)
    entries = feed.findall("{*}entry")
    zone = timezone(timedelta(seconds=int(feed.findtext(".//{*}tzOffset") or 0)))

    def links(entry: ElementTree.Element, relation: str) -> list[str]:
        return [each.get("href", "") for each in entry.findall(f"{{*}}link[@rel='{relation}']")]

    def holding(tag: str) -> list[ElementTree.Element]:
        return [each for each in entries if each.find(f"{{*}}content/{{*}}{tag}") is not None]

    def number(element: ElementTree.Element, tag: str, default: str = "nan") -> float:
        return float(element.findtext(f".//{{*}}{tag}") or default)

    types, meters = holding("ReadingType"), holding("MeterReading")
    for block in holding("IntervalBlock"):
        place = (*links(block, "up"), *links(block, "self"), "")[0]
        owners = [
            meter
            for meter in meters
            if any(f"{place}/".startswith(f"{each}/") for each in links(meter, "related"))
        ]
        related = {link for meter in owners for link in links(meter, "related")}
        kinds = [each for each in types if related.intersection(links(each, "self"))] or types
        if len(kinds) != 1:
            raise ValueError(f"no link leads from the readings {place!r} to their unit")
        if number(kinds[0], "uom") != 72:  # Wh. Others are gas, water or demand.
            continue
        direction = {19: "export", 4: "net"}.get(int(number(kinds[0], "flowDirection", "1")))
        readings = block.findall(".//{*}IntervalReading")
        starts, seconds, wh = (
            np.array([number(each, tag) for each in readings])
            for tag in ("start", "duration", "value")
        )
        wh *= 10 ** number(kinds[0], "powerOfTenMultiplier", "0")
        piece = pd.Series(wh, pd.to_datetime(starts, unit="s", utc=True).tz_convert(zone))
        yield piece[~(seconds > 3600)].rename(f"{direction or 'import'} (Wh)")  # Not daily totals.


def _p1_telegrams(path: Path) -> Iterator[pd.Series]:
    """DSMR 4 and 5. A time ends in S in summer and W in winter."""
    telegrams = path.read_text(errors="replace").split("0-0:1.0.0(")[1:]
    stamps = [each[:12] + {"S": "+0200"}.get(each[12:13], "+0100") for each in telegrams]
    times = pd.to_datetime(stamps, format="%y%m%d%H%M%S%z", utc=True, errors="coerce")
    for name, code in {"import (kW)": "1-0:1.7.0", "export (kW)": "1-0:2.7.0"}.items():
        kw = pd.Series(telegrams, times, object).str.extract(re.escape(code) + r"\(([\d.]+)\*kW")[0]
        yield kw.astype(float).rename(name)


_NEM12 = rb'"?(100\W+NEM12|200\W[^\n]*\W(?i:[km]?wh)\W+\d)'

FORMATS = (
    Format("NEM12", _NEM12, _nem12, {"energy": "interval"}),
    Format("Green Button", rb"\s*<", _green_button, {"energy": "interval"}),
    Format("DSMR", rb"(?s).*\n0-0:1\.0\.0\(", _p1_telegrams, {"timezone": "Europe/Amsterdam"}),
)
