"""Saved and pretrained models, made ready to predict without starting Keras."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from os import PathLike
from pathlib import Path

from platformdirs import user_cache_path

from nilmtk_attention_bitcn.data.series import is_coarser
from nilmtk_attention_bitcn.engine.locations import CARD, GRAPHS, MANIFEST, PRETRAINED, model_folder
from nilmtk_attention_bitcn.engine.onnx_runtime import OnnxRuntime
from nilmtk_attention_bitcn.engine.prediction import Runtime
from nilmtk_attention_bitcn.engine.predictor import Predictor
from nilmtk_attention_bitcn.files import replacing
from nilmtk_attention_bitcn.report.household import Card

ModelName = str | PathLike[str]

PRETRAINED_PERIODS = (30, 60)

CACHE_VERSION = 2
"""Raise it when `Scope` changes, or when graphs are built differently."""


@dataclass(frozen=True)
class Loaded:
    name: str
    predictor: Predictor
    card: Card | None


def load_model(model: ModelName | None, period: float | None) -> Loaded:
    """This model, or else the finest pretrained one, for readings that come at this period."""
    if model is None:
        suited = [each for each in PRETRAINED_PERIODS if not is_coarser(period, each)]
        if not suited:
            raise ValueError(
                f"The readings are too coarse: one every {_duration(period)}. The pretrained "
                f"models need one every {PRETRAINED_PERIODS[-1]} s or faster, since a kettle or a "
                "microwave is over in minutes. Export finer data, or train on your own submeters."
            )
        folder, model = PRETRAINED / f"british-{suited[0]}s", f"british-{suited[0]}s"
    else:
        folder = model_folder(model)
    predictor = Predictor(_runtime(folder, digest(folder)))
    if is_coarser(period, predictor.period):
        raise ValueError(
            f"The readings are too coarse: one every {_duration(period)}, where {model} needs one "
            f"every {_duration(predictor.period)} or faster."
        )
    card = json.loads((folder / CARD).read_bytes()) if folder.parent == PRETRAINED else None
    return Loaded(str(model), predictor, card)


def check_can_replace(folder: Path, start: ModelName | None, overwrite: bool) -> None:
    """Training may save over the model that it went on from, and otherwise only if told."""
    goes_on = start is not None and model_folder(start).resolve() == folder.resolve()
    if (folder / MANIFEST).exists() and not (overwrite or goes_on):
        raise FileExistsError(f"{folder} has a model. Choose another folder, or give --overwrite.")


def digest(folder: Path) -> str:
    """Changes whenever the saved model does."""
    content = hashlib.sha256(bytes(CACHE_VERSION))
    for path in [*folder.glob(MANIFEST), *sorted(folder.glob("weights-*.npz"))]:
        content.update(path.read_bytes())
    return content.hexdigest()[:32]


@lru_cache(maxsize=8)
def _runtime(folder: Path, key: str) -> Runtime:
    """Only a graph that this package built is run: one in a stranger's folder is not."""
    cache = user_cache_path("nilmtk-attention-bitcn") / key
    files = [(folder if folder.parent == PRETRAINED else cache) / name for name in GRAPHS]
    with suppress(Exception):  # Absent or damaged. ONNX Runtime's errors have no narrower base.
        return OnnxRuntime(*(file.read_bytes() for file in takewhile(Path.exists, files)))

    from nilmtk_attention_bitcn.engine import saving

    runtime = saving.load(folder).runtime
    if isinstance(runtime, OnnxRuntime):
        for name, graph in zip(GRAPHS, runtime.graphs, strict=False):
            with suppress(OSError), replacing(cache / name) as draft:  # It is only for speed.
                draft.write_bytes(graph)
    return runtime


def _duration(seconds: float | None) -> str:
    return f"{seconds / 60:g} minutes" if seconds and seconds > 90 else f"{seconds:g} s"
