"""Arguments that several commands have."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any


def add_set(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--set", type=_option, action="append", default=[], metavar="OPTION=VALUE", help=meaning
    )


def _option(text: str) -> tuple[str, Any]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise ArgumentTypeError(f"{text!r} is not OPTION=VALUE")
    try:
        return name, json.loads(value.lower() if value in ("True", "False") else value)
    except ValueError:
        return name, value
