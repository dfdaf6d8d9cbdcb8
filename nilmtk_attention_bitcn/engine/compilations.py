"""Keeping the steps that TensorFlow has compiled, as that takes it many seconds."""

import hashlib
import os
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import keras
import numpy as np

from nilmtk_attention_bitcn.files import cache_folder, check_writable

T = TypeVar("T")

MOST_KEPT = 40
"""Each takes up to 7 MB."""


@cache
def keep_compilations() -> Path | None:
    """Tell TensorFlow where, and return that. It must be told before its first operation.

    None are kept if the user has set `TF_XLA_FLAGS`, or has no cache folder to write to.
    """
    if keras.backend.backend() != "tensorflow" or "TF_XLA_FLAGS" in os.environ:
        return None
    # They are machine code, and the computers of a cluster may share a home folder.
    processor = np.show_config("dicts").get("SIMD Extensions")
    machine = repr([platform.node(), processor, sys.modules["tensorflow"].__version__])
    with suppress(OSError):
        folder = cache_folder() / "compiled"
        folder.mkdir(0o700, exist_ok=True)
        check_writable(folder)
        for oldest in sorted(folder.iterdir(), key=os.path.getmtime)[:-MOST_KEPT]:
            oldest.unlink()
        os.environ["TF_XLA_FLAGS"] = (
            f'--tf_xla_persistent_cache_directory="{folder.as_posix()}" '
            f"--tf_xla_persistent_cache_prefix={hashlib.sha256(machine.encode()).hexdigest()[:16]}"
        )
        return folder
    return None


def despite_damage(model: keras.Model, step: Callable[[], T]) -> T:
    """Take a step of the model. If TensorFlow fails, try again without what has been kept."""
    try:
        return step()
    except Exception as error:
        if not ((folder := keep_compilations()) and _may_be_damage(error)):
            raise
    for file in folder.iterdir():
        file.unlink(missing_ok=True)
    model.train_function = model.predict_function = None  # These remember that they failed.
    return step()


def _may_be_damage(error: Exception) -> bool:
    """A damaged file gives several kinds of error, but running out of memory is not one."""
    errors = sys.modules["tensorflow"].errors
    is_memory = isinstance(error, errors.ResourceExhaustedError)
    return isinstance(error, errors.OpError) and not is_memory
