# NILMTK's PyPI repackaging needs Python 3.11.
CANDIDATES = $(PYTHON) python3.11 python3 python $(wildcard $(HOME)/.pyenv/versions/3.11*/bin/python)
VENV = .venv
BIN = $(VENV)/bin

.PHONY: demo test test-jax lint

demo: $(VENV)/installed
	$(BIN)/attention-bitcn demo

test: $(VENV)/installed
	$(BIN)/pytest -n 2 --dist loadfile

test-jax: $(VENV)/installed
	KERAS_BACKEND=jax $(BIN)/pytest -n 2 --dist loadfile tests/core

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/installed: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[nilmtk-pypi,dev]"
	@touch $@

$(BIN)/python:
	@for python in $(CANDIDATES); do \
		if $$python -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null; then \
			exec $$python -m venv $(VENV); \
		fi; \
	done; \
	echo "Python 3.11 was not found. Install it, or run: make PYTHON=/path/to/python3.11" >&2; exit 1
