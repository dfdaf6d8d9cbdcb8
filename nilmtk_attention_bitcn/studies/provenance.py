"""What a result depends on besides its data, so that no change is answered from an old result."""

import hashlib
import json
import platform
import sys
from collections.abc import Iterator, Mapping
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import keras

LIBRARIES = {
    *("nilmtk-attention-bitcn", "nilmtk", "nilmtk-s14pe", "nilmtk-contrib"),
    *("keras", "tensorflow", "jax", "torch", "numpy", "pandas"),
}


def versions() -> dict[str, str]:
    installed = {(each.name or "").lower().replace("_", "-"): each for each in distributions()}
    libraries = {name: installed[name].version for name in sorted(LIBRARIES & set(installed))}
    return {"python": platform.python_version(), "backend": keras.backend.backend(), **libraries}


def setup_checksum(model_class: type, options: Mapping[str, Any], *facts: Any) -> str:
    """Of the facts, the options, the files that they name, and the class's whole package."""
    described = [model_class.__module__, model_class.__qualname__, options, *facts]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
    package = sys.modules[model_class.__module__.partition(".")[0]]
    sources = getattr(package, "__path__", None) or [package.__file__]
    files = [file for source in sources for file in _files(Path(str(source)), "*.py")]
    for key, value in options.items():
        if isinstance(value, str) and value and "path" in key and "save" not in key:
            files += _files(Path(value).expanduser(), "*")
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:10]


def _files(place: Path, pattern: str) -> Iterator[Path]:
    return (path for path in (place, *sorted(place.rglob(pattern))) if path.is_file())
