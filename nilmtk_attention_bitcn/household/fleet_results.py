"""A fleet's folder of results: a file of watts for each meter, and one table of daily energy."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import pandas as pd
import pyarrow.parquet

from nilmtk_attention_bitcn.files import DRAFT, replacing, write
from nilmtk_attention_bitcn.household.breakdown import Breakdown
from nilmtk_attention_bitcn.household.shares import UNNAMED
from nilmtk_attention_bitcn.household.writing import as_arrow

ESTIMATES, DAILY, PART, STALE = "estimates", "daily_kwh.parquet", "part.parquet", "_stale.txt"
GUIDE = "meter=!"
"""The folder of a meter with no rows. It sorts first, and no quoted name is like it."""
FINGERPRINT = "fingerprint 2"
"""Its key in a meter's record. With a new number, what earlier releases wrote is made again."""


@dataclass(frozen=True)
class Results:
    folder: Path

    def write(self, meter: str, breakdown: Breakdown, fingerprint: str) -> None:
        """The watts, with the daily energy and the fingerprint as a record in the same file."""
        table = breakdown.table
        daily = pd.concat([breakdown.daily_kwh(), breakdown.days()], axis=1)
        days = daily.set_axis(daily.index.strftime("%Y-%m-%d")).to_dict("split")
        record = json.dumps({FINGERPRINT: fingerprint, "daily": days})
        rows = as_arrow(table.tz_convert("UTC") if table.index.tz else table)
        with replacing(self._part(meter)) as draft:
            pyarrow.parquet.write_table(rows.replace_schema_metadata({"record": record}), draft)
        self.mark_fresh(meter)

    def fingerprint(self, meter: str) -> str | None:
        """None for a file that is missing or damaged, which is then made again."""
        schema = self._schema(meter)
        return _record(schema).get(FINGERPRINT) if schema else None

    def mark_fresh(self, meter: str) -> None:
        self._mark(meter).unlink(missing_ok=True)

    def mark_stale(self, meters: Collection[str], why: str) -> None:
        """Those that have results. The daily table says so at once, in case this run is killed."""
        if earlier := [meter for meter in meters if self._part(meter).exists()]:
            for meter in earlier:
                self.explain(meter, why)
            self.gather()

    def explain(self, meter: str, why: str) -> None:
        """Leave a note beside a meter's results, if it has any, of why they are stale."""
        if self._part(meter).exists():
            write(self._mark(meter), f"These estimates are of an earlier run. {why}\n")

    @contextmanager
    def stale_on_failure(self) -> Iterator[None]:
        """For the steps before it is known which meters have changed."""
        try:
            yield
        except Exception as error:
            with suppress(OSError):
                self.mark_stale(self._meters(), f"A later one failed: {error}")
            raise

    def gather(self) -> None:
        """Write the daily table of every meter in the folder, and clear up after killed workers."""
        for draft in (self.folder / ESTIMATES).glob(f"meter=*/.*{DRAFT}"):
            draft.unlink(missing_ok=True)
        schemas = {meter: schema for meter in self._meters() if (schema := self._schema(meter))}
        rows = [
            {"meter": meter, "day": day, **dict(zip(daily["columns"], cells, strict=True)), **mark}
            for meter, schema in schemas.items()
            if (daily := _record(schema).get("daily"))
            for mark in [{"stale": self._mark(meter).exists()}]
            for day, cells in zip(daily["index"], daily["data"], strict=True)
        ]
        last = [*UNNAMED, "hours", "part_day", "stale"]
        table = pd.DataFrame(rows, columns=None if rows else ["meter", "day"])
        table = table.reindex(columns=[*(name for name in table if name not in last), *last])
        with replacing(self.folder / DAILY) as draft:
            table.assign(day=pd.to_datetime(table["day"]).dt.date).to_parquet(draft, index=False)
        self._guide_readers(schemas)

    def _guide_readers(self, schemas: dict[str, Any]) -> None:
        """Add a meter with no rows, where readers of the data set would go wrong without.

        They take the columns of the first file for those of all. And they take names for numbers,
        and so 007 for 7, unless one is no number.
        """
        fields = {field.name: field for schema in schemas.values() for field in schema}
        are_numbers = all(re.fullmatch(r"[-+]?\d+|0[xX][\da-fA-F]+", each) for each in schemas)
        guide = self.folder / ESTIMATES / GUIDE / PART
        if schemas and (are_numbers or any(len(each) < len(fields) for each in schemas.values())):
            with replacing(guide) as draft:
                pyarrow.parquet.write_table(pyarrow.schema(fields.values()).empty_table(), draft)
        else:
            guide.unlink(missing_ok=True)

    def _meters(self) -> list[str]:
        parts = (self.folder / ESTIMATES).glob(f"meter=[!!]*/{PART}")
        return sorted(unquote(part.parent.name.removeprefix("meter=")) for part in parts)

    def _part(self, meter: str) -> Path:
        return self.folder / ESTIMATES / f"meter={quote(meter, safe='')}" / PART

    def _mark(self, meter: str) -> Path:
        return self._part(meter).with_name(STALE)

    def _schema(self, meter: str) -> Any:
        with suppress(OSError, ValueError):
            return pyarrow.parquet.read_schema(self._part(meter))
        return None


def _record(schema: Any) -> dict[str, Any]:
    with suppress(KeyError, TypeError, ValueError):
        return json.loads(schema.metadata[b"record"])
    return {}
