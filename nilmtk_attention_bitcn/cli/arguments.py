"""Arguments that several commands have."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from typing import Any

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.meters.hints import CHOICES, Hints


def add_model(parser: ArgumentParser, use: str = "to use", required: bool = False) -> None:
    add = parser.add_argument
    add("--model", required=required, help=f"a saved model's folder or a pretrained one, {use}")
    add("--network", type=_network, metavar="MODULE.CLASS", help="a network of your own")


def add_set(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--set", type=_option, action="append", default=[], metavar="OPTION=VALUE", help=meaning
    )


def add_appliance(parser: ArgumentParser, default: str) -> None:
    meaning = f"a submetered column; can be repeated ({default})"
    parser.add_argument("--appliance", action="append", metavar="[NAME=]COLUMN", help=meaning)


def add_hints(parser: ArgumentParser, *, for_files: bool = True) -> None:
    add = parser.add_argument_group("where the input leaves a doubt").add_argument
    add("--mains", action="append", metavar="COLUMN", help="the whole house; repeat it to sum")
    add("--generation", action="append", metavar="COLUMN", help="solar power, to add to the mains")
    add("--time", metavar="COLUMN", help="the column of times")
    add("--unit", action="append", metavar="[COLUMN=]UNIT", help="W, kW, Wh or kWh")
    add("--timezone", metavar="ZONE", help="such as Europe/London")
    if not for_files:
        return
    add("--export", action="append", metavar="COLUMN", help="what went to the grid")
    add("--date-order", choices=CHOICES["date_order"], help="of day, month and year")
    add("--decimal", choices=CHOICES["decimal"], help="what marks the decimals")
    add("--energy", choices=CHOICES["energy"], help="what a column of Wh or kWh holds")
    add("--changes-only", action="store_true", default=None, help="a value lasts until the next")
    add("--encoding", help="utf-8, utf-16 or latin-1 (utf-8)")
    add("--house", type=int, metavar="N", help="of a NILMTK data set")
    add("--start", metavar="TIME", help="use the readings from this time, such as 2026-03-09")
    add("--end", metavar="TIME", help="use the readings before this time")


def hints_in(given: Namespace) -> Hints:
    hints = {each.name: getattr(given, each.name, None) for each in fields(Hints)}
    if units := hints["unit"]:
        pairs = [unit.rpartition("=") for unit in units]
        if len(units) > 1 and not all(column for column, _, _ in pairs):
            raise InputError("Give one --unit for all columns, or --unit COLUMN=UNIT for each.")
        hints["unit"] = {column: unit for column, _, unit in pairs} if pairs[0][0] else units[0]
    return Hints(**{name: value for name, value in hints.items() if value is not None})


def appliances_in(given: Namespace) -> dict[str, str] | None:
    pairs = (each.partition("=") for each in given.appliance or [])
    return {name: column or name for name, _, column in pairs} or None


def _network(path: str) -> Any:
    from nilmtk_attention_bitcn.networks.base import as_network

    sys.path.append("")  # The user has named the module, and it may be in the current folder.
    try:
        return as_network(path)
    except InputError as error:
        raise ArgumentTypeError(str(error)) from error


def _option(text: str) -> tuple[str, Any]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise ArgumentTypeError(f"{text!r} is not OPTION=VALUE")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value
