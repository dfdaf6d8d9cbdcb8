"""From the `device` option, which is in PyTorch's words, to a Keras device."""

import keras


def choose_device(wanted: str | None) -> str:
    """The one asked for, or else the first GPU if there is one."""
    gpus = [name for name in keras.distribution.list_devices() if name.startswith(("gpu", "cuda"))]
    if str(wanted) == "cpu" or (wanted is None and not gpus):
        return "cpu:0"
    number = int(str(wanted).partition(":")[2] or 0)
    if number >= len(gpus):
        raise ValueError(
            f"device={wanted!r} is not there: {keras.backend.backend()} sees {len(gpus)} GPUs. "
            "The [gpu] extra installs CUDA for TensorFlow."
        )
    return f"gpu:{number}"
