"""make NILMTK HDF5 from a REDD, UK-DALE or REFIT download, or from house tables"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="with house_1/, CLEAN_House1.csv or house1.parquet")
    add("out", type=Path, help="the HDF5 file to write")
    add("--houses", type=int, nargs="+", default=[], metavar="N", help="only these")
    add("--timezone", help="of house tables, such as Europe/London")
    add("--mains-type", choices=["active", "apparent"], help="of house tables")
    add("--overwrite", action="store_true", help="replace OUT if it exists")


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.plugin.convert import convert

    options = {
        key: getattr(given, key) for key in ("houses", "timezone", "mains_type", "overwrite")
    }
    print(f"Wrote houses {convert(given.folder, given.out, **options)} to {given.out}")
