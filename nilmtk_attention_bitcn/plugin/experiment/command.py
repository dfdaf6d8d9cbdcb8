"""From a protocol file and its data to result files."""

import hashlib
import sys
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from nilmtk_attention_bitcn.config import suggestion
from nilmtk_attention_bitcn.plugin.convert import convert
from nilmtk_attention_bitcn.plugin.experiment.protocol import Protocol
from nilmtk_attention_bitcn.plugin.experiment.runner import complete, plan_runs
from nilmtk_attention_bitcn.plugin.experiment.study import Study

Place = str | PathLike[str]


def run_protocol(
    path: Place,
    data: Place | Mapping[str, Place],
    out: Place,
    *,
    models: Sequence[str] = (),
    seeds: Sequence[int] = (),
    options: Mapping[str, Any] | None = None,
) -> list[Path]:
    """Make the runs that `out` lacks, and return the result files of all that were asked for.

    `data` is an HDF5 file or a folder to convert, or one for each of the protocol's data sets.
    """
    protocol, out = Protocol.read(Path(path)), Path(out)
    labels = [method.label for method in protocol.methods]
    for label in set(models) - set(labels):
        raise ValueError(f"{path} has no model {label!r}. {suggestion(label, labels)}")
    houses = protocol.houses
    places = data if isinstance(data, Mapping) else dict.fromkeys(list(houses)[:1], data)
    if set(places) != set(houses):
        raise ValueError(f"{path} needs data for each of {list(houses)}, given as NAME=PATH.")
    files = {name: _hdf5(Path(place), houses[name], out) for name, place in places.items()}
    study = Study.load(protocol, files)
    if study.protocol is not protocol:
        print(
            f"This data needs the protocol's fallback: {study.protocol.appliances}, "
            f"every {study.protocol.sample_rate} s.",
            file=sys.stderr,
        )
    return complete(study, list(plan_runs(study, models, seeds, options or {})), out)


def _hdf5(place: Path, houses: Collection[int], out: Path) -> Path:
    """A folder is converted once, and again whenever a file in it changes."""
    if not place.is_dir():
        return place
    if out.resolve().is_relative_to(place.resolve()):
        raise ValueError(f"{out} is inside the data folder, which is never written to.")
    files = [(path, path.stat()) for path in sorted(place.resolve().rglob("*")) if path.is_file()]
    state = [sorted(houses), *((path, stat.st_size, stat.st_mtime_ns) for path, stat in files)]
    converted = out / f"data-{hashlib.sha256(repr(state).encode()).hexdigest()[:10]}.h5"
    if not converted.exists():
        print(f"Converting {place} to {converted}", file=sys.stderr)
        convert(place, converted, houses=houses)
    return converted
