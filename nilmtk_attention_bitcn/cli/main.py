"""Argument parsing. Each command imports its work late, so that `--help` answers at once."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from nilmtk_attention_bitcn.cli import study

NAME = "attention-bitcn"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog=NAME, description="Tell from one meter what each appliance used.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (demo, study.convert, study.experiment, study.report):
        name, summary = command.__name__, command.__doc__
        command(commands.add_parser(name, help=summary, description=summary))
    given = parser.parse_args(arguments)
    warnings.formatwarning = lambda message, *_, **__: f"{NAME}: {message}\n"
    try:
        given.run(given)
    except (FloatingPointError, ModuleNotFoundError, OSError, TypeError, ValueError) as error:
        sys.exit(f"{NAME}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def demo(parser: ArgumentParser) -> None:
    """train and test on simulated homes, through NILMTK"""
    parser.add_argument("--out", type=Path, default="demo", help="the plot's folder (%(default)s)")
    parser.add_argument("--epochs", type=int, default=2, help="more are better (%(default)s)")
    parser.set_defaults(run=_demo)


def _demo(given: Namespace) -> None:
    if given.epochs < 1:
        raise ValueError("--epochs must be at least 1.")
    from nilmtk_attention_bitcn.plugin.demo import run_demo

    run_demo(given.out, epochs=given.epochs)
