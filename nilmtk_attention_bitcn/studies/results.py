"""A finished run: a JSON file, with its estimates and its saved model beside it."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import pandas as pd

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import replacing, write


@dataclass(frozen=True)
class Result:
    """docs/experiments.md describes each field."""

    study: dict[str, Any]
    model: str
    position: list[int]
    class_path: str
    options: dict[str, Any]
    seed: int
    setup: str
    data_checksum: str
    versions: dict[str, str]
    finished: str
    seconds: dict[str, float]
    training: dict[str, Any]
    validation_mae: float | None
    scores: dict[str, dict[str, dict[str, float | None]]]
    fold: str = ""
    curves: dict[str, list[float | None]] = field(default_factory=dict)
    days: dict[str, dict[str, dict[str, list[Any]]]] = field(default_factory=dict)
    format: Literal[1] = 1

    @staticmethod
    def file_name(model: str, setup: str, seed: int, fold: str = "") -> str:
        return "-".join([*words(model)[:8], *words(fold), setup, f"seed{seed}.json"])

    def write(self, path: Path, watts: Mapping[str, pd.DataFrame] | None = None) -> None:
        """The result comes last, as it is what says that the run has finished."""
        if watts:
            table = pd.concat({house: each.tz_convert("UTC") for house, each in watts.items()})
            with replacing(estimates_path(path)) as draft:
                table.rename_axis(["house", "time"]).to_parquet(draft, compression="zstd")
        text = json.dumps(asdict(self), indent=1, default=str)
        series = r'\[(\n +(null|[-+.e\d]+|"[-\d]+"),?)+\n *\]'  # Each goes on one line.
        write(path, re.sub(series, lambda each: "".join(each[0].split()), text) + "\n")

    @classmethod
    def read(cls, path: Path) -> "Result":
        try:
            return msgspec.convert(json.loads(path.read_bytes()), cls)
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{path} is not a result that this release reads: {error}.") from error


def estimates_path(result: Path) -> Path:
    return result.with_suffix(".parquet")


def words(text: str) -> list[str]:
    """For a file's name."""
    return re.findall(r"[a-z0-9]+", text.lower())


def latest_in(folder: Path) -> list[Path]:
    """The result files on the data that was used last, and of each model's last setup."""
    results = {path: Result.read(path) for path in folder.glob("*-seed*.json")}
    if not results:
        raise FileNotFoundError(f"There are no result files in {folder}.")
    by_age = sorted(results.values(), key=lambda result: result.finished)
    setups = {
        (each.model, each.position[1]): each.setup
        for each in by_age
        if each.data_checksum == by_age[-1].data_checksum
    }
    return [
        path
        for path, each in results.items()
        if setups.get((each.model, each.position[1])) == each.setup
    ]
