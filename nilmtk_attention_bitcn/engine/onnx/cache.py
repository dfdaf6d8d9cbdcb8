"""A saved model's ONNX graphs, kept so that its next use need not start Keras."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from nilmtk_attention_bitcn.files import cache_folder, write


def cache_file(digest: str) -> Path:
    """Named by the model and by the code that builds graphs, so a change in either is a miss."""
    name = hashlib.sha256(digest.encode() + _builders()).hexdigest()[:32]
    return cache_folder() / f"{name}.zip"


def read_graphs(file: Path, digest: str) -> list[bytes]:
    """None, if the file is absent, is another model's, or fails the checksums of its format."""
    with suppress(Exception), zipfile.ZipFile(file) as archive:  # Damage raises many kinds.
        return [archive.read(f"{digest}-{n}.onnx") for n in range(len(archive.namelist()))]
    return []


def write_graphs(file: Path, digest: str, graphs: Sequence[bytes]) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, graph in enumerate(graphs):
            archive.writestr(zipfile.ZipInfo(f"{digest}-{number}.onnx"), graph)
    with suppress(OSError):  # It is only for speed.
        write(file, content.getvalue())


@cache
def _builders() -> bytes:
    package = Path(__file__).parents[2]
    sources = sorted([*package.glob("engine/**/*.py"), *package.glob("networks/*.py")])
    return b"".join(path.read_bytes() for path in sources)
