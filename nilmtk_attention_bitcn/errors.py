"""The error for a user's mistake, as against a fault in the program."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The data, an option or a saved file cannot be used, and the message says why.

    A message names an option as Python does, in backticks: `unit='kW'`. The commands print the
    same as their flag.
    """


def suggestion(wrong: object, known: Iterable[object]) -> str:
    """A sentence that offers the closest known name, or else all of them."""
    names = {str(name).lower(): name for name in known}
    close = difflib.get_close_matches(str(wrong).lower(), names, n=1)
    return f"Did you mean {names[close[0]]!r}?" if close else f"Choose from {list(names.values())}."
