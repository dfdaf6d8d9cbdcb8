"""Where a model is, given its folder or the name of a pretrained one."""

from os import PathLike
from pathlib import Path

MANIFEST = "attention-bitcn.json"
PRETRAINED = Path(__file__).parents[1] / "pretrained"
GRAPHS, CARD = ("graph.onnx", "short.onnx"), "errors.json"
"""What a pretrained model's folder has besides: its ONNX forms, and its measured errors."""


def pretrained_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in PRETRAINED.glob(f"*/{MANIFEST}"))


def model_folder(model: str | PathLike[str]) -> Path:
    """A folder that exists wins over a pretrained model of the same name."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    if str(model) in pretrained_names():
        return PRETRAINED / model
    raise FileNotFoundError(
        f"There is no model folder at {folder}. The pretrained models are {pretrained_names()}."
    )
