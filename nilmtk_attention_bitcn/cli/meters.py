"""The arguments of the commands that take meter files."""

from argparse import ArgumentParser
from pathlib import Path

from nilmtk_attention_bitcn.cli.arguments import add_set
from nilmtk_attention_bitcn.meters.hints import CHOICES

PRETRAINED = "a saved model's folder, or a pretrained model's name (by the readings' period)"


def disaggregate(parser: ArgumentParser) -> None:
    """estimate from a meter file what each appliance used"""
    add = parser.add_argument
    add("file", type=Path, help="CSV, Parquet or NILMTK HDF5; or a folder, for a fleet")
    add("--out", type=Path, help="a .csv, .parquet or .h5 file; for a fleet, a folder")
    add("--model", help=PRETRAINED)
    add("--report", type=Path, metavar="PAGE.html", help="also write a page with charts")
    add("--price", type=float, help="of a kWh, for the page")
    _add_hints(parser)
    add = parser.add_argument_group("for a fleet").add_argument
    add("--meter-column", metavar="COLUMN", help="of a Parquet data set (meter or meter_id)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler (a local cluster)")


def train(parser: ArgumentParser) -> None:
    """train a model on files with submeters; Ctrl-C keeps the best weights so far"""
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="one for each house")
    add("--out", type=Path, required=True, metavar="FOLDER", help="where to save the model")
    add("--model", help="a saved or pretrained model to start from")
    _add_appliance(parser, "all other columns of power")
    add("--period", type=float, metavar="SECONDS", help="to average over (the files' own)")
    add("--lookahead", type=float, metavar="SECONDS", help="the most future to use, for streams")
    add("--epochs", type=int, help="fewer are quicker (by the data)")
    add_set(parser, "any other option of the model, such as seed=1")
    add("--overwrite", action="store_true", help="replace a model that is in FOLDER")
    _add_hints(parser)


def evaluate(parser: ArgumentParser) -> None:
    """score a model against a file's submeters"""
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--model", help=PRETRAINED)
    _add_appliance(parser, "those named after the model's appliances")
    _add_hints(parser)


def stream(parser: ArgumentParser) -> None:
    """read lines of time and watts from standard input, and write estimates as CSV"""
    parser.add_argument("--model", help=PRETRAINED)
    _add_hints(parser, for_files=False)


def export(parser: ArgumentParser) -> None:
    """write a model as ONNX or LiteRT"""
    add = parser.add_argument
    add("--model", required=True, help="a saved model's folder, or a pretrained model's name")
    add("--out", type=Path, required=True, help="a .onnx or .tflite file")
    add("--tile", type=int, default=8192, help="estimates from one call (%(default)s)")


def _add_appliance(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--appliance",
        action="append",
        metavar="[NAME=]COLUMN",
        help=f"a submetered column; can be repeated ({default})",
    )


def _add_hints(parser: ArgumentParser, *, for_files: bool = True) -> None:
    add = parser.add_argument_group("where the input leaves a doubt").add_argument
    add("--mains", action="append", metavar="COLUMN", help="the whole house; repeat it to sum")
    add("--time", metavar="COLUMN", help="the column of times")
    add("--unit", action="append", metavar="[COLUMN=]UNIT", help="W, kW, Wh or kWh")
    add("--timezone", metavar="ZONE", help="such as Europe/London")
    if not for_files:
        return
    add("--date-order", choices=CHOICES["date_order"], help="of day, month and year")
    add("--decimal", choices=CHOICES["decimal"], help="what marks the decimals")
    add("--energy", choices=CHOICES["energy"], help="what a column of Wh or kWh holds")
    add("--changes-only", action="store_true", default=None, help="a value lasts until the next")
    add("--encoding", help="utf-8, utf-16 or latin-1 (utf-8)")
    add("--house", type=int, metavar="N", help="of a NILMTK data set")
    add("--start", metavar="TIME", help="use the readings from this time, such as 2026-03-09")
    add("--end", metavar="TIME", help="use the readings before this time")
