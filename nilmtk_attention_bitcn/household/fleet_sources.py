"""The meters of a fleet: a folder with a file each, or a long table with a meter column."""

import glob
import hashlib
from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import reduce
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

import duckdb
import pyarrow
import pyarrow.compute
import pyarrow.parquet

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import WriteError
from nilmtk_attention_bitcn.meters import names
from nilmtk_attention_bitcn.meters.reader import HDF5
from nilmtk_attention_bitcn.meters.sheet import connect, is_parquet, literal, open_sheet
from nilmtk_attention_bitcn.meters.sources import WORKBOOKS

TEXT = (".csv", ".tsv", ".txt")
SUFFIXES = (*TEXT, ".parquet", ".pq", ".dat", ".xml", ".zip", *WORKBOOKS, *HDF5)


class Folder:
    """A meter is named after its file."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._files: dict[str, Path] = {}
        for file in files:
            meter = file.relative_to(folder).with_suffix("").as_posix()
            if self._files.setdefault(meter, file) != file:
                raise InputError(f"{self._files[meter]} and {file} would be the same meter.")

    def versions(self) -> dict[str, str]:
        """For each meter, something that changes whenever its readings do."""
        return {meter: _checksum(file) for meter, file in self._files.items()}

    def readings(self, meters: Collection[str]) -> Generator[tuple[str, Any], None, None]:
        """Each of these meters with its file."""
        yield from ((meter, self._files[meter]) for meter in meters)


class LongTable:
    """A Parquet data set, or CSV files. Those stay text, and are read as any meter's file is."""

    def __init__(self, files: list[Path], column: str, encoding: str) -> None:
        self._files, self._column, self._encoding = files, column, encoding
        self._meter = _quoted(column)

    def versions(self) -> dict[str, str]:
        with self._rows() as connection:
            sums = connection.sql(
                f"SELECT {self._meter}::VARCHAR, sum(hash(whole_row)) "
                "FROM readings AS whole_row GROUP BY 1 ORDER BY 1"
            ).fetchall()
        if not all(meter for meter, _ in sums):
            raise InputError(f"Some rows have nothing in the column {self._column!r}.")
        return {meter: str(total) for meter, total in sums}

    def readings(self, meters: Collection[str]) -> Generator[tuple[str, Any], None, None]:
        """Each of these meters with an Arrow table of its rows.

        One pass deals the rows into a file with no name, which not even a killed run leaves behind.
        """
        stored = pyarrow.parquet.read_schema(self._files[0]) if is_parquet(self._files[0]) else []
        zoned = {field.name: field for field in stored if getattr(field.type, "tz", None)}
        places: dict[str, list[tuple[int, int]]] = {meter: [] for meter in meters}
        with self._rows() as connection, _scratch() as scratch:
            connection.register("wanted", pyarrow.table({"meter": list(meters)}))
            batches = connection.sql(
                f"SELECT {self._meter}::VARCHAR, * EXCLUDE ({self._meter}) FROM readings "
                f"WHERE {self._meter}::VARCHAR IN (FROM wanted)"
            ).to_arrow_reader(2_000_000)
            schema = pyarrow.schema([zoned.get(each.name, each) for each in batches.schema][1:])
            for batch in batches:
                batch, first = batch.take(pyarrow.compute.sort_indices(batch.column(0))), 0
                rows = batch.remove_column(0).cast(schema)
                for run in batch.column(0).value_counts().to_pylist():
                    piece = rows.slice(first, run["counts"]).serialize()
                    places[run["values"]].append((scratch.tell(), scratch.write(piece)))
                    first += run["counts"]
            for meter, spans in places.items():
                pieces = []
                for start, size in spans:
                    scratch.seek(start)
                    pieces.append(pyarrow.ipc.read_record_batch(scratch.read(size), schema))
                yield meter, pyarrow.Table.from_batches(pieces, schema)

    @contextmanager
    def _rows(self) -> Iterator[Any]:
        """A connection in which they are the view `readings`."""
        try:
            with connect() as connection:
                _relation(connection, self._files, self._encoding).create_view("readings")
                yield connection
        except duckdb.Error as error:
            raise InputError(f"The table cannot be read. {str(error).splitlines()[0]}") from error


def find_fleet(source: Path, meter_column: str | None, encoding: str) -> Folder | LongTable:
    """A folder of CSV is a file a meter unless a meter column is named. Else its header decides."""
    if not source.exists():
        raise FileNotFoundError(f"There is no file or folder {source}.")
    files = [source] if source.is_file() else _meter_files(source)
    if not files:
        raise FileNotFoundError(f"{source} has no files that end in {', '.join(SUFFIXES)}.")
    is_text = all(file.suffix.lower() in TEXT for file in files)
    if meter_column and not (is_text or all(map(is_parquet, files))):
        raise InputError("Only CSV files, or only Parquet files, can be split by a meter column.")
    if meter_column:
        return LongTable(files, names.find(meter_column, _columns(files[0], encoding)), encoding)
    if all(map(is_parquet, files)) or (is_text and source.is_file()):
        for column in _columns(files[0], encoding):
            if names.words(column) in (["meter"], ["meter", "id"]):
                return LongTable(files, column, encoding)
    return Folder(source if source.is_dir() else source.parent, files)


@contextmanager
def _scratch() -> Iterator[IO[bytes]]:
    try:
        with TemporaryFile() as file:
            yield file
    except OSError as error:
        raise WriteError(
            f"The table could not be dealt out in {gettempdir()}: {error.strerror or error}. "
            "Set TMPDIR to a folder that has room for it."
        ) from error


def _relation(connection: Any, files: list[Path], encoding: str) -> Any:
    """Parquet also has the columns in its folders' names, such as meter=7."""
    if is_parquet(files[0]):
        patterns = ", ".join(literal(glob.escape(str(file))) for file in files)
        options = "union_by_name=true, hive_types_autocast=false"
        return connection.sql(f"FROM read_parquet([{patterns}], {options})")
    sheets = [open_sheet(connection, file, encoding) for file in files]
    if any(sheet.columns != sheets[0].columns for sheet in sheets):
        raise InputError("The files of a long table need the same header.")
    named = (f"{own} AS {_quoted(name)}" for name, own in sheets[0].columns.items())
    return reduce(lambda a, b: a.union(b), (each.rows for each in sheets)).project(", ".join(named))


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _meter_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _columns(file: Path, encoding: str) -> list[str]:
    """A damaged file has none, and is left for its task to report."""
    with suppress(duckdb.Error, InputError), connect() as connection:
        return _relation(connection, [file], encoding).columns
    return []


def _checksum(file: Path) -> str:
    with suppress(OSError), file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
    return "unreadable"
