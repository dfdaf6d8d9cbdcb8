"""Time everything that users call. Each case runs in a new process, and is kept once it has run."""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import cases
import growth


def measure(name: str, given: argparse.Namespace) -> dict[str, float]:
    command = [sys.executable, __file__, *sys.argv[1:], "--inside", name]
    with (given.out / "log.txt").open("a") as log:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        lines = process.stdout.read().splitlines()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"failed; see {log.name}")
    return json.loads(lines[-1]) | {"peak MB": usage.ru_maxrss / 1024}


def in_words(figures: dict[str, float]) -> str:
    return "; ".join(
        f"{name} {value:,.0f}" if value >= 100 else f"{name} {value:.3g}"
        for name, value in figures.items()
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the cases' names")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("runs"))
    parser.add_argument("--data", type=Path, help="house tables, for training on UK-DALE")
    parser.add_argument("--gpu", action="store_true", help="the cases for a GPU instead")
    parser.add_argument("--again", action="store_true", help="even those that have run")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    given.out = given.out.resolve()
    on_cpu = cases.on_cpu(given.out, given.data) | growth.on_cpu(given.out)
    listed = cases.on_gpu() if given.gpu else on_cpu
    if given.inside:
        sys.exit(print(json.dumps(listed[given.inside]())))
    for name in listed:
        if name != "inputs" and not re.search(given.only, name):
            continue
        saved = given.out / f"{name}.json"
        try:
            if not saved.exists() or (given.again and name != "inputs"):
                saved.write_text(json.dumps(measure(name, given)))
            print(f"{name}: {in_words(json.loads(saved.read_text()))}", flush=True)
        except RuntimeError as error:
            print(f"{name}: {error}", flush=True)
