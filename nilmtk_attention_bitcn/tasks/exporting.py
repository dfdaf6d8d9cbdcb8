"""A saved or pretrained model as a file for another runtime."""

from os import PathLike
from pathlib import Path
from typing import Any

from nilmtk_attention_bitcn.engine.locations import model_folder
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.tasks.models import ModelName
from nilmtk_attention_bitcn.tasks.writing import check_destination

LONGEST_TILE = 2**20


def export(model: ModelName, out: str | PathLike[str], *, tile: int = 8192) -> dict[str, Any]:
    """Write `.onnx` or `.tflite`, and return the file's period, tile, margin and appliances."""
    path = Path(out).expanduser()
    check_destination(path, (".onnx", ".tflite"), list(model_folder(model).iterdir()))
    if not 1 <= tile <= LONGEST_TILE:
        raise ValueError(f"The tile must be from 1 to {LONGEST_TILE:,} samples, not {tile}.")

    from nilmtk_attention_bitcn.engine import saving
    from nilmtk_attention_bitcn.engine.export import interface, to_litert, to_onnx

    loaded = saving.load(model)
    facts = interface(loaded, tile)
    convert = to_onnx if path.suffix.lower() == ".onnx" else to_litert
    with replacing(path) as draft:
        draft.write_bytes(convert(loaded, facts["tile"]))
    return facts
