"""A CSV or Parquet file as DuckDB sees it, under the names in its header."""

import glob
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.names import unit_in

SAMPLE_ROWS = 5000
"""Of the first rows, from which the layout is worked out. Every row is then held to it."""

MOST_COLUMNS = 500
OTHER_SEPARATOR = "The separator changes. Save each part as a file of its own, and give them all."

_TIME_SHAPED = r"\d{1,4}[-/. ]\w{1,9}[-/., ]+\d|[A-Za-z]{3,9}\.? \d+,? \d|\d{8}|\d{5}[.,]?\d*$"


class NoReadings(InputError):
    """It is no table of readings, as a page of notes beside them is not."""


class OddRow(InputError):
    """A fault in the row that has these cells, by which its line can be found."""

    def __init__(self, message: str, cells: Iterable[str | None] = ()) -> None:
        super().__init__(message)
        self.cells = [cell for cell in cells if cell]


@dataclass(frozen=True)
class Sheet:
    rows: Any
    """A DuckDB relation whose columns are c0, c1 and so on."""
    columns: dict[str, str]
    """From each name in the header to its column."""
    sample: pd.DataFrame
    """The first rows as text, under the header's names."""
    above: Sequence[list[str | None]] = ()
    """The rows before the data: titles and the header."""

    def type_of(self, name: str) -> str:
        return str(self.rows.types[self.rows.columns.index(self.columns[name])])

    def text(self, name: str) -> str:
        """SQL for the column as text."""
        return f"trim({self.columns[name]}::VARCHAR)"

    def cells(self, name: str) -> pd.Series:
        return self.sample[name].dropna()

    def only(self, names: Sequence[str]) -> "Sheet":
        return replace(self, columns={name: self.columns[name] for name in names})


def connect() -> Any:
    settings = {"autoinstall_known_extensions": False, "temp_directory": ""}
    connection = duckdb.connect(config=settings)  # type: ignore[arg-type]
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def literal(text: object) -> str:
    """As a string in SQL."""
    return "'" + str(text).replace("'", "''") + "'"


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def open_sheet(connection: Any, path: Any, encoding: str, header: Sequence[str] = ()) -> Sheet:
    """Of a file, or of an Arrow table. With a `header`, the file has none and spaces part it."""
    if not isinstance(path, Path):
        return _sheet(_numbered(connection.from_arrow(path)), path.column_names)
    pattern = glob.escape(str(path.absolute()))
    if is_parquet(path):
        rows = connection.read_parquet(pattern, hive_partitioning=False)
        return _sheet(_numbered(rows), rows.columns)
    with path.open("rb") as file:  # DuckDB takes minutes to look at thousands of columns.
        lines = file.read(2**18).splitlines() if path.suffix not in (".gz", ".zst") else []
    _check_width(1 + max((line.count(mark) for line in lines[:50] for mark in b",;\t|"), default=0))
    # Everything stays text: DuckDB's own guess at 03/04/2026 is silent, and can be wrong.
    options = "header=false, all_varchar=true, null_padding=true, strict_mode=false"
    options += ", delim=' '" if header else ""
    source = f"{literal(pattern)}, encoding={literal(encoding)}, hive_partitioning=false"
    rows = _numbered(connection.sql(f"FROM read_csv({source}, {options})"))
    if header:
        return _sheet(rows.project(", ".join(rows.columns[: len(header)])), list(header))
    head = _sample(rows)
    _check_first_rows_are_parted(head)
    first = _first_row_of_data(head)
    sheet = _sheet(rows.limit(2**61, first), _header(head[:first], head[first:]))
    return replace(sheet, above=head[:first].to_numpy().tolist())


def _check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"It has {columns:,} columns, and the most is {MOST_COLUMNS}. Save one house's alone."
        )


def _numbered(rows: Any) -> Any:
    _check_width(len(rows.columns))
    return rows.project(", ".join(f"#{n + 1} AS c{n}" for n in range(len(rows.columns))))


def _sample(rows: Any) -> pd.DataFrame:
    cells = rows.limit(SAMPLE_ROWS).project("nullif(trim(COLUMNS(*)::VARCHAR), '')").fetchall()
    return pd.DataFrame(cells, columns=range(len(rows.columns)), dtype=object)


def _sheet(rows: Any, names: list[str]) -> Sheet:
    counts = Counter(names)
    names = [f"{name} #{n}" if counts[name] > 1 else name for n, name in enumerate(names, start=1)]
    sample = _sample(rows).set_axis(names, axis="columns")
    return Sheet(rows, dict(zip(names, rows.columns, strict=True)), sample)


def _check_first_rows_are_parted(head: pd.DataFrame) -> None:
    """If the separator changes, DuckDB may choose the later one."""
    is_parted = head.iloc[:, 1:].notna().any(axis="columns")
    whole = head[0][~is_parted.cummax()].dropna()
    is_reading = whole.str.contains(r"(?:\d:\d\d|\d{10}).*[,;\t|]|[,;\t|].*\d:\d\d")
    if len(head.columns) > 1 and is_reading.sum() >= 5:
        raise OddRow(OTHER_SEPARATOR, head[is_parted].iloc[0] if is_parted.any() else ())


def _first_row_of_data(head: pd.DataFrame) -> int:
    """The first of three in a row with a time, since a title can have a date in it too."""
    head = head.dropna(how="all")[:200]
    timed = head.map(lambda cell: bool(re.match(_TIME_SHAPED, cell or ""))).astype(bool)
    if not timed.any(axis=None):
        first_lines = [[cell for cell in row if cell] for row in head[:2].to_numpy().tolist()]
        raise NoReadings(f"No row has a date and a time. It begins {str(first_lines)[:300]}.")
    # A meter's number can be shaped like a date too, but is the same in every row.
    is_number = (
        head.apply(lambda cells: cells.duplicated() & cells.astype(str).str.isdigit()).mean() > 0.5
    )
    in_column = timed[(timed.sum() / (1 + is_number)).idxmax()]
    in_a_run = in_column[::-1].rolling(3, min_periods=1).min()[::-1]
    return int((in_a_run if in_a_run.any() else in_column).idxmax())


def _header(above: pd.DataFrame, data: pd.DataFrame) -> list[str]:
    """The last row above the data, joined to the one before if it holds only units."""
    rows = above.dropna(how="all").to_numpy().tolist()
    if not rows:
        return [f"column {number + 1}" for number in data]
    names = rows[-1]
    if len(rows) > 1 and _is_row_of_units(names) and sum(map(bool, rows[-2])) > 1:
        names = [
            f"{name} ({unit.strip('()[]')})" if name and re.search(r"\w", unit or "") else name
            for name, unit in zip(rows[-2], names, strict=True)
        ]
    last = max(number for number, name in enumerate(names) if name)
    if data.iloc[:, last + 1 :].notna().any(axis="columns").mean() > 0.05:
        raise InputError(
            f"Its rows have more cells than the header {[*filter(None, names)]} has names. "
            "If commas both part the cells and mark decimals, save it with semicolons."
        )
    return [name or f"column {number}" for number, name in enumerate(names, start=1)]


def _is_row_of_units(row: list[str | None]) -> bool:
    """The cell above the times may say anything, such as their format."""
    cells = [cell for cell in row if cell]
    units = [
        cell
        for cell in cells
        if re.fullmatch(r"\W*\w{0,6}\W*", cell) and (unit_in(f"({cell})") or len(cell) < 3)
    ]
    return len(units) >= max(1, len(cells) - 1)
