# NILMTK's PyPI repackaging needs Python 3.11.
CANDIDATES = $(PYTHON) python3.11 python3 python $(wildcard $(HOME)/.pyenv/versions/3.11*/bin/python)
VENV = .venv
BIN = $(VENV)/bin

.PHONY: demo test test-jax lint results

demo: $(VENV)/installed
	$(BIN)/attention-bitcn demo

test: $(VENV)/installed
	$(BIN)/pytest -n 2 --dist loadfile

test-jax: $(VENV)/installed
	KERAS_BACKEND=jax $(BIN)/pytest -n 2 --dist loadfile \
		$(addprefix tests/core/test_,networks.py saving.py)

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

# From redd.h5, ukdale.h5 and refit.h5. In full this takes days: see docs/experiments.md.
RESULTS = experiments/results
STUDY = $(BIN)/attention-bitcn experiment experiments/$(1).toml --out $(RESULTS)/$(1)
REPORTED = peers-redd leave-one-out-redd peers-ukdale ablation default-refit across redd-full-budget ukdale-full-budget

results: $(VENV)/installed
	$(call STUDY,peers-redd) --data redd.h5
	$(call STUDY,leave-one-out-redd) --data redd.h5
	$(call STUDY,peers-ukdale) --data ukdale.h5
	$(call STUDY,ablation) --data redd.h5
	$(call STUDY,default-refit) --data refit.h5
	$(call STUDY,across) --data ukdale=ukdale.h5 --data redd=redd.h5
	$(call STUDY,redd-full-budget) --data redd.h5
	$(call STUDY,ukdale-full-budget) --data ukdale.h5
	$(MAKE) report

.PHONY: report
report: $(VENV)/installed
	$(BIN)/attention-bitcn report --out docs/results.md $(addprefix $(RESULTS)/,$(REPORTED))
