"""Somebody's network as the plain Keras layers that it built, which open without its code."""

import json
import re
from dataclasses import dataclass
from typing import Any

from nilmtk_attention_bitcn.errors import InputError
from nilmtk_attention_bitcn.networks.base import Network, Tensor

_PLAIN = (
    r"keras\.src\.layers\.(activations|attention|convolutional|merging|normalization|pooling"
    r"|regularization|reshaping|rnn|core\.(dense|einsum_dense|identity|input_layer))\b.*"
    r"|keras\.(initializers|regularizers|constraints|src\.ops\.(numpy|nn|math))"
)
"""The modules whose classes only compute. Others, such as Lambda's, can run code or read files."""

_VALUES = {"__keras_tensor__", "__tuple__", "__slice__", "__ellipsis__", "DTypePolicy"}


@dataclass(frozen=True)
class SavedLayers(Network):
    name: str = ""
    reach: int = 0
    future: int = 0
    block: int = 1
    pads: bool = True  # type: ignore[misc]
    layers: str = ""
    """Keras's configuration of the trunk, as JSON."""

    @classmethod
    def of(cls, network: Network, trunk: Any) -> "SavedLayers | None":
        """None where a layer is not one of Keras's plain ones."""
        try:
            layers = json.dumps(trunk.get_config())
            json.loads(layers, object_hook=_plain)
        except (NotImplementedError, TypeError, ValueError):
            return None
        return cls(network.name, network.reach, network.future, network.block, network.pads, layers)

    def __call__(self, x: Tensor) -> Tensor:
        import keras

        trunk = keras.Model.from_config(json.loads(self.layers, object_hook=_plain))
        # A copy on `x`, so that its layers are the model's own and not one nested model.
        return keras.models.clone_model(trunk, x).outputs[0]


def _plain(entry: dict[str, Any]) -> dict[str, Any]:
    import keras

    name, module = entry.get("class_name"), entry.get("module")
    if module == "keras.layers":
        module = getattr(getattr(keras.layers, str(name), None), "__module__", None)
    is_plain = str(name)[:1].isupper() and re.fullmatch(_PLAIN, str(module))
    if name is not None and not is_plain and (name not in _VALUES or module not in (None, "keras")):
        raise InputError(f"{name} is not one of Keras's plain layers")
    return entry
