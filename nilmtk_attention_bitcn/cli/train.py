"""train a model on files with submeters; Ctrl-C keeps the best weights so far"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from nilmtk_attention_bitcn.cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="one for each house")
    add("--out", type=Path, required=True, metavar="FOLDER", help="where to save the model")
    arguments.add_model(parser, "to start from")
    arguments.add_appliance(parser, "all other columns of power")
    add("--period", type=float, metavar="SECONDS", help="to average over (the files' own)")
    add("--lookahead", type=float, metavar="SECONDS", help="the most future to use, for streams")
    add("--epochs", type=int, help="fewer are quicker (by the data)")
    arguments.add_set(parser, "any other option of the model, such as seed=1")
    add("--overwrite", action="store_true", help="replace a model that is in FOLDER")
    arguments.add_hints(parser)


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.engine.model import model_for
    from nilmtk_attention_bitcn.household.breakdown import how_it_was_read
    from nilmtk_attention_bitcn.household.training import check_can_replace, train
    from nilmtk_attention_bitcn.meters.reader import choosing, read_house

    check_can_replace(given.out, given.model, given.overwrite)
    known = model_for(given.model, None).columns if given.model else []
    choose = choosing(arguments.appliances_in(given), known)
    houses = [read_house(file, arguments.hints_in(given), choose) for file in given.files]
    print(*map(how_it_was_read, houses), sep="\n", flush=True)
    options = {"lookahead": given.lookahead, "n_epochs": given.epochs, "period": given.period}
    options |= {"overwrite": given.overwrite, "network": given.network, **dict(given.set)}
    print(f"Saved the model in {train(houses, given.out, given.model, **options)}")
