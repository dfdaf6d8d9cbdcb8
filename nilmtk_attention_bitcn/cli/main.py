"""Argument parsing. Each command imports its work late, so that `--help` answers at once."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def main(arguments: Sequence[str] | None = None) -> None:
    parsed = _parser().parse_args(arguments)
    try:
        parsed.command(parsed)
    except (ModuleNotFoundError, OSError, ValueError) as error:
        sys.exit(f"attention-bitcn: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="attention-bitcn", description="Tell from one meter what each appliance used."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    demo = commands.add_parser("demo", help="train and test on simulated homes, through NILMTK")
    demo.add_argument("--out", type=Path, default="demo", help="the plot's folder (%(default)s)")
    demo.add_argument("--epochs", type=int, default=2, help="more are better (%(default)s)")
    demo.set_defaults(command=_demo)
    return parser


def _demo(parsed: argparse.Namespace) -> None:
    if parsed.epochs < 1:
        raise ValueError("--epochs must be at least 1.")
    from nilmtk_attention_bitcn.plugin.demo import run_demo

    run_demo(parsed.out, epochs=parsed.epochs)
