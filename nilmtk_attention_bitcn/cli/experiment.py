"""run a protocol file through NILMTK's API, and write its report"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from nilmtk_attention_bitcn.cli.arguments import add_set


def add_arguments(parser: ArgumentParser) -> None:
    add, data = parser.add_argument, "NILMTK HDF5, or a folder to convert; once for each data set"
    add("protocol", type=Path, help="a TOML file, such as experiments/redd.toml")
    add("--data", required=True, action="append", metavar="[NAME=]PATH", help=data)
    add("--out", type=Path, help="the results' folder (results/PROTOCOL)")
    add("--models", nargs="+", default=[], metavar="LABEL", help="only these")
    add("--seeds", type=int, nargs="+", default=[], metavar="N", help="these instead")
    add_set(parser, "for all of this package's models, such as n_epochs=2")


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.studies.report.writing import write_report
    from nilmtk_attention_bitcn.studies.runner import run_protocol

    first, *others = given.data
    data: Any = Path(first).expanduser()
    if others or ("=" in first and not data.exists()):
        pairs = (each.partition("=") for each in given.data)
        data = {name: Path(path).expanduser() for name, _, path in pairs}
    out = given.out or Path("results", given.protocol.stem)
    results = run_protocol(
        given.protocol, data, out, models=given.models, seeds=given.seeds, options=dict(given.set)
    )
    print(*write_report([results], out / "report"), sep="\n")
