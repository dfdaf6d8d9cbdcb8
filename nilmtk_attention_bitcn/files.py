"""Writing a file so that a reader finds the old one or the new one, and never a part."""

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_cache_path

from nilmtk_attention_bitcn.errors import InputError

PathName = str | PathLike[str]

DRAFT = ".draft"


class WriteError(OSError):
    """An output could not be written. The message names it."""


@contextmanager
def replacing(path: Path, like: Path | None = None) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` if the block succeeds.

    A symbolic link stays a link. The new file has the permissions of the one that it replaces, or
    of `like`, and is private until then.
    """
    if path.suffix == DRAFT:  # One writer has handed its draft to another.
        yield path
        return
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} is not a plain file, so it cannot be replaced.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft, like = path.with_name(f".{path.name[:40]}.{uuid.uuid4().hex}{DRAFT}"), like or path
    try:
        draft.touch(0o600 if like.exists() else 0o666)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if like.exists():
            with suppress(AttributeError, PermissionError):  # Windows has no groups.
                os.chown(draft, -1, like.stat().st_gid)
            shutil.copymode(like, draft)
        draft.replace(path)
    except WriteError:
        raise  # It is about another file, which was written in the block.
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise WriteError(f"{path} could not be written: {cause}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: bytes | str, like: Path | None = None) -> None:
    """Replace the file in one step. Text is written as UTF-8."""
    with replacing(path, like) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def check_destination(name: PathName, suffixes: Sequence[str], *inputs: Path) -> Path:
    """The path of an output, once it is known that it can be written and is none of the inputs."""
    path = Path(name).expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name {path} must end in {' or '.join(suffixes)}.")
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder.")
    if any(path.exists() and each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is the input, which is never overwritten. Choose another name.")
    check_writable(path.resolve().parent)
    return path


def check_writable(folder: Path) -> None:
    """Find out before long work whether files can be made in a folder, which need not exist."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise NotADirectoryError(f"{folder} must be a folder, but {nearest} is a file.")
    try:
        with TemporaryFile(dir=nearest, buffering=0) as trial:
            trial.write(b"0")
    except OSError as error:
        raise OSError(f"Nothing can be written in {nearest}: {error.strerror}.") from error


def cache_folder() -> Path:
    """This user's, for what only saves time. It is private, as it holds models' weights."""
    folder = user_cache_path("nilmtk-attention-bitcn")
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def as_cell(text: str) -> str:
    """Text for a CSV file. A spreadsheet would run what begins like a formula."""
    return f"'{text}" if text[:1].isspace() or text.startswith(("=", "+", "-", "@")) else text
