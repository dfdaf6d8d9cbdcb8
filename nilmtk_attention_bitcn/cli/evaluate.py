"""score a model against a file's submeters"""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nilmtk_attention_bitcn.cli import arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    arguments.add_model(parser)
    arguments.add_appliance(parser, "those named after the model's appliances")
    arguments.add_hints(parser)


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.engine.model import model_for
    from nilmtk_attention_bitcn.engine.presets import PERIODS
    from nilmtk_attention_bitcn.household.breakdown import aligned, how_it_was_read
    from nilmtk_attention_bitcn.household.evaluation import scores
    from nilmtk_attention_bitcn.meters.plausibility import household_use
    from nilmtk_attention_bitcn.meters.reader import choosing, choosing_known, read_house

    named = arguments.appliances_in(given)
    models = [given.model] if given.model else PERIODS  # The readings have yet to choose.
    known = [name for each in models for name in model_for(each, None).columns]
    choose = choosing(named) if named else choosing_known(known)
    for file in given.files:
        house = household_use(read_house(file, arguments.hints_in(given), choose))
        print(how_it_was_read(house), flush=True)
        table = scores(house, model := model_for(given.model, house.period))
        header = ["", "MAE, W", "always off", "F1", "daily SAE", "true kWh", "estimated", "rows"]
        rows = [
            [name, *("-" if math.isnan(each) else f"{each:,.2f}" for each in figures), f"{count:,}"]
            for name, *figures, count, _ in table.itertuples()
        ]
        print(aligned([header, *rows]))
        print(
            f"{model.name} trained on these very readings, so it will do worse on others."
            if table["trained_on"].any()
            else f"Scored only on readings that {model.name} did not train on."
        )
