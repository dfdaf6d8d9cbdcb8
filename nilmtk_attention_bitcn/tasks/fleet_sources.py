"""The meters of a fleet: a folder with a file each, or a Parquet data set with a meter column."""

import glob
import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb
import pyarrow
import pyarrow.parquet

from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.sheet import connect, is_parquet, literal
from nilmtk_attention_bitcn.tasks.reading import HDF5

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".pq", *HDF5)


class Folder:
    """A meter is named after its file."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._files: dict[str, Path] = {}
        for file in files:
            meter = file.relative_to(folder).with_suffix("").as_posix()
            if self._files.setdefault(meter, file) != file:
                raise ValueError(f"{self._files[meter]} and {file} would be the same meter.")

    def versions(self) -> dict[str, str]:
        """For each meter, something that changes whenever its readings do."""
        return {meter: _checksum(file) for meter, file in self._files.items()}

    def files(self, meters: Collection[str], scratch: Path) -> dict[str, Path]:
        return {meter: self._files[meter] for meter in meters}


class DataSet:
    def __init__(self, files: list[Path], column: str) -> None:
        self._first, self._column = files[0], column
        self._meter = '"' + column.replace('"', '""') + '"'
        patterns = ", ".join(literal(glob.escape(str(file))) for file in files)
        self._rows = f"read_parquet([{patterns}], union_by_name=true, hive_types_autocast=false)"

    def versions(self) -> dict[str, str]:
        with _reading() as connection:
            sums = connection.sql(
                f"SELECT {self._meter}::VARCHAR, sum(hash(whole_row)) "
                f"FROM {self._rows} AS whole_row GROUP BY 1 ORDER BY 1"
            ).fetchall()
        if not all(meter for meter, _ in sums):
            raise ValueError(f"Some rows have nothing in the column {self._column!r}.")
        return {meter: str(total) for meter, total in sums}

    def files(self, meters: Collection[str], scratch: Path) -> dict[str, Path]:
        """Sorts the data set once, on disk if need be, so that no task has to search it."""
        files = {meter: scratch / f"{number}.parquet" for number, meter in enumerate(meters)}
        stored = pyarrow.parquet.read_schema(self._first)
        zoned = {field.name: field for field in stored if getattr(field.type, "tz", None)}
        with _reading() as connection:
            connection.execute(f"SET temp_directory = {literal(scratch)}; SET memory_limit = '1GB'")
            connection.register("wanted", pyarrow.table({"meter": list(meters)}))
            batches = connection.sql(
                f"SELECT {self._meter}::VARCHAR, * EXCLUDE ({self._meter}) FROM {self._rows} "
                f"WHERE {self._meter}::VARCHAR IN (FROM wanted) "
                "ORDER BY 1, filename, file_row_number"
            ).to_arrow_reader(500_000)
            schema = pyarrow.schema([zoned.get(each.name, each) for each in batches.schema][1:])
            for meter, parts in groupby(_by_meter(batches), key=lambda part: part[0]):
                with pyarrow.parquet.ParquetWriter(files[meter], schema) as writer:
                    for _, rows in parts:
                        writer.write_batch(rows.cast(schema))
        return files


def find_fleet(source: Path, meter_column: str | None) -> Folder | DataSet:
    if not source.exists():
        raise FileNotFoundError(f"There is no file or folder {source}.")
    files = [source] if source.is_file() else _meter_files(source)
    if not files:
        raise FileNotFoundError(f"{source} has no files that end in {', '.join(SUFFIXES)}.")
    if not all(map(is_parquet, files)):
        if meter_column:
            raise ValueError("Only Parquet files can be split by a meter column.")
        return Folder(source if source.is_dir() else source.parent, files)
    columns = _columns(files[0])
    if meter_column:
        return DataSet(files, names.find(meter_column, columns))
    if named := [each for each in columns if names.words(each) in (["meter"], ["meter", "id"])]:
        return DataSet(files, named[0])
    return Folder(source if source.is_dir() else source.parent, files)


@contextmanager
def _reading() -> Iterator[Any]:
    try:
        with connect() as connection:
            yield connection
    except duckdb.Error as error:
        raise ValueError(f"The data set cannot be read. {str(error).splitlines()[0]}") from error


def _by_meter(batches: Iterable[pyarrow.RecordBatch]) -> Iterator[tuple[str, pyarrow.RecordBatch]]:
    for batch in batches:
        first = 0
        for run in batch.column(0).value_counts().to_pylist():
            yield run["values"], batch.remove_column(0).slice(first, run["counts"])
            first += run["counts"]


def _meter_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _columns(file: Path) -> list[str]:
    """With those in folder names such as meter=7. A damaged file is left for its task to report."""
    with suppress(duckdb.Error), connect() as connection:
        return connection.sql(f"FROM read_parquet({literal(glob.escape(str(file)))})").columns
    return []


def _checksum(file: Path) -> str:
    with suppress(OSError), file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
    return "unreadable"
