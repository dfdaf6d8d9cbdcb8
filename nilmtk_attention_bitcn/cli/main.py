"""The `attention-bitcn` command. Each subcommand imports its work late, so `--help` is quick."""

import logging
import os
import re
import sys
import warnings
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from importlib import import_module

from nilmtk_attention_bitcn.errors import InputError

NAME = "attention-bitcn"
COMMANDS = "disaggregate adapt train evaluate stream export demo convert experiment report"

EXPLAINED = (InputError, FloatingPointError, ImportError, OSError)
"""Errors whose message says all that a user needs. Any other shows its traceback."""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog=NAME, description="Tell from one meter what each appliance used.")
    debug = {"action": "store_true", "help": "show tracebacks, and the frameworks' logs"}
    parser.add_argument("--debug", **debug)  # type: ignore[arg-type]
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS.split():
        module = import_module(f"{__package__}.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--debug", default=SUPPRESS, **debug)  # type: ignore[arg-type]
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    given = parser.parse_args(arguments)
    if given.debug:
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "0"
        return given.run(given)
    warnings.formatwarning = lambda message, *_, **__: f"{NAME}: {with_flags(str(message))}\n"
    try:
        with _without_framework_logs():
            given.run(given)
            sys.stdout.flush()
    except BrokenPipeError:  # As under `| head`. Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except EXPLAINED as error:
        sys.exit(f"{NAME}: {with_flags(str(error))}")
    except KeyboardInterrupt as interrupt:
        print(*interrupt.args, file=sys.stderr)
        sys.exit(130)


def with_flags(message: str) -> str:
    """From Python's `unit='kW'`, `unit={'a': 'W'}` and `overwrite=True` to the commands' flags."""

    def flag(option: re.Match[str]) -> str:
        name = option[1].replace("_", "-").replace("appliances", "appliance")
        value = re.sub(r"^\{(.*): (.*)\}$", r"\1=\2", option[2]).replace("'='", "=")
        value = re.sub(r"^'([\w./=+-]+)'$", r"\1", value)
        return f"--{name}" if value == "True" else f"--{name} {value}"

    return re.sub(r"`(\w+)=([^`]+)`", flag, message)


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
