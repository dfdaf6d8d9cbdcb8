"""The tables in a user's files, with zips, workbooks and the utilities' own formats opened."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd
from python_calamine import CalamineError

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters import utilities

MOST_FILES = 2000
MOST_BYTES = 8 * 10**9
"""Of one house's files, or of what is in a zip."""
MOST_BYTES_AT_ONCE = 250 * 10**6
"""Of a file that has to be read whole: a workbook, or a utility's own format."""

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_IN_A_ZIP = (".csv", ".tsv", ".txt", ".dat", ".xml", ".parquet", ".pq", *WORKBOOKS)
_RAW_CHANNEL = rb"\d{9,10}(\.\d+)?( -?[\d.]+)+\r?\n"


@dataclass(frozen=True)
class Source:
    name: str
    data: Any
    """The path of a CSV or Parquet file, or an Arrow table."""
    defaults: Mapping[str, str] = field(default_factory=dict)
    """The hints that its format settles."""
    header: Sequence[str] = ()
    """For a raw channel, which has none, and parts its cells with spaces."""


def sources_in(paths: Sequence[Path], scratch: Path) -> list[Source]:
    """What has to be unpacked goes into `scratch`."""
    _check_size(len(paths), sum(path.stat().st_size for path in paths))
    sources = []
    for path in paths:
        files = _unzipped(path, scratch) if path.suffix.lower() == ".zip" else [path]
        sources += [source for file in files for source in _sources(file, scratch)]
    return sources


def _sources(path: Path, scratch: Path) -> Iterator[Source]:
    with path.open("rb") as file:
        head = file.read(4096).removeprefix(b"\xef\xbb\xbf")
    if path.suffix.lower() == ".json":
        raise InputError("JSON is not read. Save it as CSV or Parquet first.")
    if path.suffix.lower() in WORKBOOKS:
        yield from _sheets(_small(path), scratch)
    elif re.match(_RAW_CHANNEL, head):
        yield _raw_channel(path, cells=len(head.splitlines()[0].split()))
    elif own := next((each for each in utilities.FORMATS if re.match(each.start, head)), None):
        yield Source(path.name, own.table(_small(path)), own.defaults)
    else:
        yield Source(path.name, path)


def _check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise InputError(
            f"A house can have {MOST_FILES:,} files and {MOST_BYTES / 1e9:g} GB, but this one has "
            f"{files:,} and {size / 1e9:,.1f} GB. Read it in parts, or save it as Parquet."
        )


def _small(path: Path) -> Path:
    if (size := path.stat().st_size) > MOST_BYTES_AT_ONCE:
        raise InputError(
            f"A file of this format can have {MOST_BYTES_AT_ONCE / 1e6:g} MB, but {path.name} has "
            f"{size / 1e6:,.0f} MB. Save it as CSV, or in parts."
        )
    return path


def _unzipped(path: Path, scratch: Path) -> list[Path]:
    folder = mkdtemp(dir=scratch)
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                each
                for each in archive.infolist()
                if each.filename.lower().endswith(_IN_A_ZIP)
                and not Path(each.filename).name.startswith(".")  # Such as macOS adds.
            ]
            _check_size(len(members), sum(each.file_size for each in members))
            files = sorted(Path(archive.extract(each, folder)) for each in members)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"It cannot be read as a zip. {error}") from error
    if not files:
        raise InputError(f"The zip holds no file that ends in {', '.join(_IN_A_ZIP)}.")
    return files


def _sheets(path: Path, scratch: Path) -> Iterator[Source]:
    try:
        sheets = pd.read_excel(path, None, header=None, dtype=object, engine="calamine")
    except CalamineError as error:
        raise InputError(f"It cannot be read as a workbook. {error}") from error
    for name, cells in sheets.items():
        file = Path(mkdtemp(dir=scratch), "sheet.csv")
        cells.apply(_as_text).to_csv(file, header=False, index=False)
        has_fractions = cells.map(lambda cell: isinstance(cell, float) and cell % 1 > 0)
        defaults = {"decimal": "point"} if has_fractions.any(axis=None) else {}
        yield Source(f"{path.stem} {name}.csv" if len(sheets) > 1 else path.name, file, defaults)


def _as_text(cells: pd.Series) -> pd.Series:
    """A workbook keeps a date as its midnight, and a time as a fraction that may fall short."""
    is_time = cells.map(lambda cell: isinstance(cell, datetime)).astype(bool)
    times = pd.to_datetime(cells[is_time]).dt.round("10ms").astype(str)
    text = cells.astype(str).str.replace(r"\s+", " ", regex=True)
    return text.mask(is_time, times).where(cells.notna())


def _raw_channel(path: Path, cells: int) -> Source:
    """Of REDD or UK-DALE, under the name that a labels.dat beside it gives."""
    labels = path.with_name("labels.dat")
    text = labels.read_text(errors="replace") if labels.is_file() else ""
    named = {f"channel_{n}": label for n, label in re.findall(r"(?m)^(\d+) (\S+)", text)}
    name = named.get(path.stem, path.stem)
    if Counter(named.values())[name] > 1:
        name += path.stem.removeprefix("channel")
    header = ["time", f"{name} (W)", f"{name} (VA)", f"{name} (V)"]
    if cells not in (2, 4):
        header[1:] = [f"column {number}" for number in range(2, cells + 1)]
    return Source(path.name, path, header=header[:cells])
