"""read lines of time and watts from standard input, and write estimates as CSV"""

import csv
import io
import math
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import Any

from nilmtk_attention_bitcn.cli.arguments import add_hints, add_model, hints_in
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import as_cell

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    add_hints(parser, for_files=False)


def run(given: Namespace) -> None:
    from nilmtk_attention_bitcn.household.live import Stream
    from nilmtk_attention_bitcn.meters.lines import LONGEST_LINE, readings_in

    live, has_begun = Stream(given.model), False
    writer = csv.writer(sys.stdout, lineterminator="\n")

    def write(estimates: Iterable[Any]) -> None:
        nonlocal has_begun
        if live.model and not has_begun:
            has_begun = True
            late = f"Estimates of {live.model.name} come at most {live.delay:,g} s late."
            print(late, file=sys.stderr)
            writer.writerow(["time", "mains", *map(as_cell, live.model.columns)])
        for time, mains, appliances in estimates:
            watts = (mains, *appliances.values())
            writer.writerow([time, *("" if math.isnan(w) else round(w, 2) for w in watts)])
        sys.stdout.flush()

    with _Input(LONGEST_LINE) as lines:
        for reading in readings_in(lines, hints_in(given), live.leave_out):
            write(live.push(*reading))
        write(live.finish())
    if lines.signal:
        sys.exit(128 + lines.signal)
    if live.left_out or not has_begun:
        raise InputError(f"Lines left out: {live.left_out}." if has_begun else "No readings came.")


class _Input:
    """The lines of standard input. A signal ends them, and never cuts the work on one short."""

    def __init__(self, longest: int) -> None:
        self._longest = longest

    def __enter__(self) -> "_Input":
        self.signal, self._is_waiting = 0, False
        caught = [each for each in STOPS if signal.getsignal(each) != signal.SIG_IGN]
        self._usual = {each: signal.signal(each, self._stop) for each in caught}
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8", errors="replace")
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._usual.items():
            signal.signal(number, handler)

    def __iter__(self) -> Iterator[str]:
        while True:
            try:
                self._is_waiting = True
                line = rest = "" if self.signal else sys.stdin.readline(self._longest)
                while len(rest) == self._longest and not rest.endswith("\n"):
                    rest = sys.stdin.readline(self._longest)  # Or its tail would pass for a line.
                self._is_waiting = False
            except EOFError:
                return
            if not line:
                return
            yield line

    def _stop(self, number: int, _: object) -> None:
        self.signal, was_waiting, self._is_waiting = number, self._is_waiting, False
        if was_waiting:
            raise EOFError
