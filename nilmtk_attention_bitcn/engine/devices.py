"""From the `device` option, which is in PyTorch's words, to a Keras device."""

import sys

import keras
import numpy as np

from nilmtk_attention_bitcn.errors import InputError


def choose_device(wanted: str | None) -> str:
    """The one asked for, or else the first GPU if there is one."""
    _check_backend_can_run()
    gpus = [name for name in keras.distribution.list_devices() if name.startswith(("gpu", "cuda"))]
    if str(wanted) == "cpu" or (wanted is None and not gpus):
        return "cpu:0"
    number = int(str(wanted).partition(":")[2] or 0)
    if number >= len(gpus):
        raise InputError(
            f"The device {wanted!r} is not there: {keras.backend.backend()} sees {len(gpus)} GPUs. "
            "The [gpu] extra installs CUDA for TensorFlow."
        )
    return f"gpu:{number}"


def _check_backend_can_run() -> None:
    """pip allows this pair, which upstream NILMTK invites, and the first tensor is a segfault."""
    if keras.backend.backend() == "tensorflow" and np.__version__.startswith("1."):
        version = sys.modules["tensorflow"].__version__
        if tuple(map(int, version.split(".")[:2])) >= (2, 22):
            raise ImportError(
                f'TensorFlow {version} crashes with NumPy 1. Run pip install "tensorflow<2.22".'
            )
