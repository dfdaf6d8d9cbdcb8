"""The commands `convert`, `experiment` and `report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from nilmtk_attention_bitcn.cli.arguments import add_set


def convert(parser: ArgumentParser) -> None:
    """make NILMTK HDF5 from a REDD or UK-DALE download, or from house tables"""
    parser.add_argument("folder", type=Path, help="with house_1/ and so on, or house1.parquet")
    parser.add_argument("out", type=Path, help="the HDF5 file to write")
    parser.add_argument("--houses", type=int, nargs="+", default=[], metavar="N", help="only these")
    parser.add_argument("--timezone", help="of house tables, such as Europe/London")
    parser.add_argument("--mains-type", choices=["active", "apparent"], help="of house tables")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT if it exists")
    parser.set_defaults(run=_convert)


def _convert(given: Namespace) -> None:
    from nilmtk_attention_bitcn.plugin.convert import convert

    houses = convert(
        given.folder,
        given.out,
        houses=given.houses,
        timezone=given.timezone,
        mains_type=given.mains_type,
        overwrite=given.overwrite,
    )
    print(f"Wrote houses {houses} to {given.out}")


def experiment(parser: ArgumentParser) -> None:
    """run a protocol file through NILMTK's API, and write its report"""
    parser.add_argument("protocol", type=Path, help="a TOML file, such as experiments/redd.toml")
    parser.add_argument(
        "--data",
        required=True,
        action="append",
        metavar="[NAME=]PATH",
        help="NILMTK HDF5, or a folder to convert; once for each data set of the protocol",
    )
    parser.add_argument("--out", type=Path, help="the results' folder (results/PROTOCOL)")
    parser.add_argument("--models", nargs="+", default=[], metavar="LABEL", help="only these")
    parser.add_argument(
        "--seeds", type=int, nargs="+", default=[], metavar="N", help="these instead"
    )
    add_set(parser, "for all of this package's models, such as n_epochs=2")
    parser.set_defaults(run=_experiment)


def _experiment(given: Namespace) -> None:
    from nilmtk_attention_bitcn.plugin.experiment.command import run_protocol
    from nilmtk_attention_bitcn.report.study import write_report

    first, *others = given.data
    if not others and ("=" not in first or Path(first).exists()):
        data: Any = Path(first).expanduser()
    else:
        pairs = (each.partition("=") for each in given.data)
        data = {name: Path(path).expanduser() for name, _, path in pairs}
    out = given.out or Path("results", given.protocol.stem)
    results = run_protocol(
        given.protocol, data, out, models=given.models, seeds=given.seeds, options=dict(given.set)
    )
    print(*write_report([results], out / "report"), sep="\n")


def report(parser: ArgumentParser) -> None:
    """write one report of the latest results in some folders"""
    parser.add_argument("folders", type=Path, nargs="+", help="each from one protocol")
    parser.add_argument(
        "--out",
        type=Path,
        default="report",
        help="a .md, .csv, .tex or .html file, or a name for all four (%(default)s)",
    )
    parser.set_defaults(run=_report)


def _report(given: Namespace) -> None:
    from nilmtk_attention_bitcn.report.results import latest_in
    from nilmtk_attention_bitcn.report.study import write_report

    print(*write_report([latest_in(folder) for folder in given.folders], given.out), sep="\n")
