"""The commands. Each imports its work late, so that `--help` answers at once."""

import logging
import os
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

from nilmtk_attention_bitcn.cli import meters, study

NAME = "attention-bitcn"

EXPLAINED = (FloatingPointError, ModuleNotFoundError, OSError, RuntimeError, TypeError, ValueError)
"""Errors whose message says all that a user needs."""

ON_METERS = (meters.disaggregate, meters.train, meters.evaluate, meters.stream, meters.export)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog=NAME, description="Tell from one meter what each appliance used.")
    parser.set_defaults(run=_on_meters)
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for command in (*ON_METERS, demo, study.convert, study.experiment, study.report):
        name, summary = command.__name__, command.__doc__
        command(commands.add_parser(name, help=summary, description=summary))
    given = parser.parse_args(arguments)
    warnings.formatwarning = lambda message, *_, **__: f"{NAME}: {message}\n"
    try:
        with _without_framework_logs():
            given.run(given)
    except BrokenPipeError:  # As under `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except EXPLAINED as error:
        sys.exit(f"{NAME}: {error}")
    except KeyboardInterrupt as interrupt:
        print(*interrupt.args, file=sys.stderr)
        sys.exit(130)


@contextmanager
def _without_framework_logs() -> Iterator[None]:
    """TensorFlow's C++ writes straight to the descriptor, so Python gets a copy of it."""
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "0" or sys.stderr is not sys.__stderr__:
        yield
        return
    logging.disable()
    with os.fdopen(os.dup(2), "w", 1, errors="backslashreplace") as copy, redirect_stderr(copy):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        try:
            yield
        finally:
            os.dup2(copy.fileno(), 2)
            logging.disable(logging.NOTSET)


def _on_meters(given: Namespace) -> None:
    from nilmtk_attention_bitcn.cli import running

    getattr(running, given.command)(given)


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
