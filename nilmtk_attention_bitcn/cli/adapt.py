"""teach a model your house from its mains alone"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nilmtk_attention_bitcn.cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="three days or more of one house")
    add("--out", type=Path, required=True, metavar="FOLDER", help="where to save the model")
    arguments.add_model(parser, "to start from")
    add("--absent", action="append", default=[], metavar="APPLIANCE", help="one that it lacks")
    add("--runs", type=Path, metavar="FILE", help="a CSV of noted runs: start, end, appliance")
    arguments.add_set(parser, "an option of the model, such as seed=1")
    add("--overwrite", action="store_true", help="replace a model that is in FOLDER")
    arguments.add_hints(parser)


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.household.adapting import adapt
    from nilmtk_attention_bitcn.household.breakdown import how_it_was_read
    from nilmtk_attention_bitcn.meters.reader import choosing, read_house

    house = read_house(given.files, arguments.hints_in(given), choosing(()))
    print(how_it_was_read(house), flush=True)
    options = {key: getattr(given, key) for key in ("absent", "runs", "overwrite")}
    folder = adapt(house, given.out, given.model, **options, **dict(given.set))
    print(f"Saved the model in {folder}")
