"""The only code that imports NILMTK."""

from importlib.util import find_spec

if find_spec("nilmtk") is None:
    raise ModuleNotFoundError(
        'NILMTK is not installed: in this project\'s folder run pip install ".[nilmtk-pypi]" '
        '(Python 3.11) or pip install ".[nilmtk]" (upstream, from GitHub).',
        name="nilmtk",
    )
