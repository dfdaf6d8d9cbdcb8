"""How the time of each feature grows: each is timed on an input, and on ten times as much."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
from cases import Cases, Figures, run_command, seconds

import nilmtk_attention_bitcn as package

sys.path.append(str(Path(__file__).parents[1] / "tests" / "meters"))
import layouts

Prepare = Callable[[Path, int], Callable[[], object]]
"""Writes an input of so many days into a folder, and returns the work to time."""

FOLDS = """
title = "Folds"
sample_rate = 60
appliances = ["fridge", "microwave"]
leave_one_out = [{ data = "homes", houses = [1, 2, 3, 4] }]
models = { Mean = "nilmtk.disaggregate.Mean" }
"""


def on_cpu(folder: Path) -> Cases:
    features: dict[str, tuple[Prepare, int]] = {
        "simulator": (simulator, 36),
        "adapt": (adapt, 7),
        "command at 15 minutes": (partial(command, 900), 365),
        "command at an hour": (partial(command, 3600), 365),
        "command with a page": (partial(command, 10, page=True), 36),
        "folds": (folds, 14),
    }
    cases = {f"growth, {name}": partial(growth, folder, *each) for name, each in features.items()}
    return cases | {"growth, layouts": partial(every_layout, folder)}


def growth(folder: Path, prepare: Prepare, days: int) -> Figures:
    def timed(days: int) -> float:
        with TemporaryDirectory(dir=folder) as scratch:
            return seconds(prepare(Path(scratch), days))

    timed(3)  # What is imported or compiled once would flatter the ratio.
    return {f"{each} days s": timed(each) for each in (days, 10 * days)}


def every_layout(folder: Path) -> Figures:
    times = {name: growth(folder, partial(layout, name), 36) for name in layouts.LAYOUTS}
    return {f"{name}, {size}": s for name, each in times.items() for size, s in each.items()}


def simulator(_: Path, days: int) -> Callable[[], object]:
    return partial(package.simulate_home, 1, days=days, period=6, region="america")


def adapt(folder: Path, days: int) -> Callable[[], object]:
    mains = package.simulate_home(1, days=days + 1, period=60)["mains"]
    return partial(package.adapt, mains, folder / "model", verbose=False)


def command(period: int, folder: Path, days: int, page: bool = False) -> Callable[[], object]:
    inputs.home(days * 86_400 // period, period, ["mains"]).to_csv(file := folder / "meter.csv")
    options = ["--report", folder / "page.html"] if page else []
    return partial(run_command, "disaggregate", file, *options)


def folds(folder: Path, days: int) -> Callable[[], object]:
    """With a model that takes no time, so that this is the runner's and the report's."""
    homes = {number: package.simulate_home(number, days=days, period=60) for number in range(1, 5)}
    package.write_hdf5(folder / "homes.h5", homes)
    (protocol := folder / "folds.toml").write_text(FOLDS)
    run = partial(package.run_protocol, protocol, folder / "homes.h5", folder / "out")
    return lambda: package.write_report([run()], folder / "report.html")


def layout(name: str, folder: Path, days: int) -> Callable[[], object]:
    """As the tests write it, with a row every quarter of an hour."""
    files = layouts.saved(folder, layouts.LAYOUTS[name](layouts.random_house(0, "15min", days)))
    return partial(package.read_meter, files, appliances=[])
