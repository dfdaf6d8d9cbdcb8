"""write one report of the latest results in some folders"""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    formats = "a .md, .csv, .tex or .html file, or a name for all four (%(default)s)"
    parser.add_argument("folders", type=Path, nargs="+", help="each from one protocol")
    parser.add_argument("--out", type=Path, default="report", help=formats)


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.studies.report.writing import write_report
    from nilmtk_attention_bitcn.studies.results import latest_in

    print(*write_report([latest_in(folder) for folder in given.folders], given.out), sep="\n")
