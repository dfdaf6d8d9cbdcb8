"""A saved model: a folder with a JSON spec, and the weights file that it names.

The weights are written first, under a name made from their checksum, and the spec is then replaced
in one step. Whenever a save is cut short, the spec names weights that are whole.
"""

import hashlib
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from nilmtk_attention_bitcn.engine.spec import ModelSpec
from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.files import check_writable, write
from nilmtk_attention_bitcn.networks.base import Network
from nilmtk_attention_bitcn.recipes import PAPER, Recipe

Weights = Mapping[str, NDArray[np.float32]]

FORMAT, MANIFEST, VERSION = "nilmtk-attention-bitcn", "attention-bitcn.json", 5

_DEFAULT_UP_TO_3 = Recipe(
    "default", "gated", True, 16, "muon", 0.002, True, 1, True, 2, 0.5, 0.25, 0, 4, 200, 0.6
)
"""Formats 1 to 3 saved only the recipe's name."""


def save(spec: ModelSpec, weights: Weights, folder: Path) -> None:
    check_can_save(folder)
    archive, manifest = io.BytesIO(), folder / MANIFEST
    np.savez(archive, **weights)  # type: ignore[arg-type]
    name, fields = _weights_name(archive.getvalue()), asdict(spec)
    fields["network"] = {"type": type(spec.network).__name__, **fields["network"]}
    fields = {"format": FORMAT, "version": VERSION, "weights": name, **fields}
    text = json.dumps(fields, indent=2, allow_nan=False, default=np.generic.item) + "\n"
    earlier = re.findall(r'"(weights-\w{16}\.npz)"', _text(manifest))[:1]
    write(folder / name, archive.getvalue(), like=folder / earlier[0] if earlier else None)
    write(manifest, text)
    for each in {*earlier} - {name}:
        (folder / each).unlink(missing_ok=True)


def check_can_save(folder: Path) -> None:
    """Refuse a place that cannot take a model, or where another program's file would be lost."""
    check_writable(folder)
    if (folder / MANIFEST).exists() and FORMAT not in _text(folder / MANIFEST):
        raise FileExistsError(f"{folder / MANIFEST} is not a model's. Save to another folder.")


def load(folder: Path) -> tuple[ModelSpec, Weights]:
    """Only JSON and plain arrays are read, so a model from a stranger runs no code."""
    saved = _manifest(folder)
    if (kind := saved["network"]["type"]) not in Network.by_name:
        raise InputError(
            f"The model in {folder} needs the code of its network, {kind}, which has layers of "
            f"its own. Import it first, or give `network='module.{kind}'`."
        )
    try:
        content = (folder / Path(saved["weights"]).name).read_bytes()
        if _weights_name(content) != saved["weights"]:
            raise ValueError(f"{saved['weights']} does not match its checksum")
        weights = with_stable_names(np.load(io.BytesIO(content), allow_pickle=False).items())
        saved = _migrated(saved) if saved["version"] < 4 else saved
        return msgspec.convert(saved, ModelSpec, dec_hook=_network), weights
    except (KeyError, OSError, TypeError, ValueError, msgspec.ValidationError) as error:
        raise damaged(folder, error) from error


def damaged(folder: Path, cause: object) -> InputError:
    cause = f"{cause} is missing or unknown" if isinstance(cause, KeyError) else cause
    return InputError(f"The model in {folder} is damaged: {cause}.")


def digest(folder: Path) -> str:
    """Changes whenever the saved model does, as its manifest has the checksum of its weights."""
    return hashlib.sha256(_text(folder / MANIFEST).encode()).hexdigest()[:32]


def with_stable_names(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keras numbers unnamed layers anew in each process, so repeats are counted in their order."""
    named, counts = {}, Counter[str]()
    for name, value in pairs:
        counts[name := re.sub(r"_\d+(?=\.|$)", "", name)] += 1
        named[name if counts[name] == 1 else f"{name}#{counts[name]}"] = value
    return named


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        saved = json.loads(_text(folder / MANIFEST) or "null")
    except ValueError as error:
        raise damaged(folder, f"{MANIFEST} is not JSON") from error
    match saved:
        case {"format": "nilmtk-attention-bitcn", "version": int(version)} if version > VERSION:
            raise InputError(
                f"The model in {folder} is in a newer format ({version}) than this release reads "
                f"({VERSION}). Upgrade {FORMAT}."
            )
        case {"format": "nilmtk-attention-bitcn", "version": int(), "network": {"type": str()}}:
            return saved
        case {"format": "nilmtk-attention-bitcn"}:
            raise damaged(folder, "it has no format version or no network")
    raise InputError(f"{folder} is not a model of {FORMAT}: it has no {MANIFEST} of its own.")


def _migrated(saved: dict[str, Any]) -> dict[str, Any]:
    network, past, limit = saved["network"], saved["input_reach"], saved.get("most_input_ahead")
    paper = replace(PAPER, n_epochs=Network.by_name[network["type"]].paper_epochs)
    return saved | {
        "network": network | {"max_future": network.get("most_ahead")},
        "recipe": {"default": _DEFAULT_UP_TO_3, "paper": paper}[saved["recipe"]],
        "inputs": {"past": past, "future": min(past - past % 2, past if limit is None else limit)},
    }


def _network(_: type, saved: dict[str, Any]) -> Network:
    return msgspec.convert(saved, Network.by_name[saved["type"]])


def _weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.npz"


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
