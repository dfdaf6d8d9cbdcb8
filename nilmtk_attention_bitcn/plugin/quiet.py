"""NILMTK narrates every step and uses deprecated pandas. A command's user needs neither."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from tables.exceptions import UnclosedFileWarning


@contextmanager
def quietly() -> Iterator[None]:
    # The API never closes its files, which PyTables reports at exit.
    warnings.filterwarnings("ignore", category=UnclosedFileWarning)
    # TensorFlow takes several models in one process for one that is compiled too often.
    logging.getLogger("tensorflow").addFilter(_is_not_about_retracing)
    with redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"nilmtk\.|nilm_metadata\.")
        warnings.filterwarnings("ignore", "serializing objects with pickle")
        yield


def _is_not_about_retracing(record: logging.LogRecord) -> bool:
    return "tf.function retracing" not in record.getMessage()
