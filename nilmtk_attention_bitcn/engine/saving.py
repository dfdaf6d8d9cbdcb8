"""A saved model: a folder with a JSON blueprint, and the weights file that it names.

The weights are written first, under a name made from their checksum, and the blueprint is then
replaced in one step. Whenever a save is cut short, the blueprint names weights that are whole.
"""

import hashlib
import io
import json
import re
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from nilmtk_attention_bitcn.data.footprints import Footprint
from nilmtk_attention_bitcn.data.profiles import Profile, ZScore
from nilmtk_attention_bitcn.engine.blueprint import Blueprint
from nilmtk_attention_bitcn.engine.devices import Hardware
from nilmtk_attention_bitcn.engine.locations import MANIFEST, model_folder
from nilmtk_attention_bitcn.engine.model import Model
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.networks.base import Network

FORMAT = "nilmtk-attention-bitcn"
VERSION = 3
"""Version 1 had no footprints, and version 2 no limits on looking ahead."""


def save(model: Model, folder: Path) -> None:
    check_can_save(folder)
    earlier = _earlier_weights(folder)
    archive = io.BytesIO()
    np.savez(archive, **model.weights())  # type: ignore[arg-type]
    weights = _weights_path(folder, archive.getvalue())
    blueprint = asdict(model.blueprint)
    blueprint["network"] = {"type": type(model.blueprint.network).__name__, **blueprint["network"]}
    manifest = {"format": FORMAT, "version": VERSION, "weights": weights.name, **blueprint}
    with replacing(weights) as draft:
        draft.write_bytes(archive.getvalue())
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(manifest, indent=2, allow_nan=False) + "\n", encoding="utf-8")
    if earlier and earlier != weights:
        earlier.unlink(missing_ok=True)


def check_can_save(folder: Path) -> None:
    """Refuse a place that cannot take a model, or where another program's file would be lost."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"A model is saved as a folder, but {nearest} is a file.")
    if (folder / MANIFEST).exists() and FORMAT.encode() not in (folder / MANIFEST).read_bytes():
        raise FileExistsError(f"{folder / MANIFEST} is not a model's. Save to another folder.")


def load(source: str | PathLike[str], hardware: Hardware = Hardware()) -> Model:
    """Only JSON and plain arrays are read, so a model from a stranger runs no code."""
    folder = model_folder(source)
    manifest = _read_manifest(folder)
    try:
        weights = folder / Path(manifest.pop("weights")).name
        content = weights.read_bytes()
        if _weights_path(folder, content) != weights:
            raise ValueError(f"{weights.name} does not match its checksum")
        model = Model(_blueprint(manifest), hardware=hardware)
        model.set_weights(dict(np.load(io.BytesIO(content), allow_pickle=False)))
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"The model in {folder} is damaged: {cause}.") from error
    return model


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise ValueError(f"{folder} is not a model of {FORMAT}: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError as error:
        raise ValueError(f"The model in {folder} is damaged: {MANIFEST} is not JSON.") from error
    if not isinstance(manifest, dict) or manifest.pop("format", None) != FORMAT:
        raise ValueError(f"{folder} is not a model of {FORMAT}: {MANIFEST} is something else.")
    version = manifest.pop("version", None)
    if not isinstance(version, int):
        raise ValueError(f"The model in {folder} is damaged: it has no format version.")
    if version > VERSION:
        raise ValueError(
            f"The model in {folder} is in a newer format ({version}) than this release reads "
            f"({VERSION}). Upgrade {FORMAT}."
        )
    return manifest


def _blueprint(saved: dict[str, Any]) -> Blueprint:
    network = _fields(saved["network"])
    return Blueprint(
        **_fields(
            saved,
            network=Network.by_name[network.pop("type")](**network),
            mains=ZScore(**saved["mains"]),
            profiles=[Profile.from_saved(each) for each in saved["profiles"]],
            footprints=[Footprint(**each) for each in saved.get("footprints", [])],
        )
    )


def _fields(saved: dict[str, Any], **rebuilt: Any) -> dict[str, Any]:
    """A dataclass's arguments. JSON has lists where the dataclass had tuples."""
    values = saved | rebuilt
    return {key: tuple(each) if isinstance(each, list) else each for key, each in values.items()}


def _weights_path(folder: Path, content: bytes) -> Path:
    return folder / f"weights-{hashlib.sha256(content).hexdigest()[:16]}.npz"


def _earlier_weights(folder: Path) -> Path | None:
    """The only file that a save may delete."""
    if not (folder / MANIFEST).exists():
        return None
    named = re.search(rb'"(weights-[0-9a-f]{16}\.npz)"', (folder / MANIFEST).read_bytes())
    return folder / named[1].decode() if named else None
