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

# From redd.h5, ukdale.h5 and refit.h5. Most budgets are cut to fit two cores; see docs/experiments.md.
RESULTS = experiments/results
STUDY = $(BIN)/attention-bitcn experiment experiments/$(1).toml --data $(2).h5 --out $(RESULTS)/$(1)
PAPER_BUDGET = --seeds 0 --set n_epochs=1
REPORTED = default-redd-60s default-redd default-ukdale default-refit peers-ukdale peers-redd ablation redd-full-budget redd ukdale

results: $(VENV)/installed
	$(call STUDY,default-redd-60s,redd)
	$(call STUDY,default-redd,redd)
	$(call STUDY,default-ukdale,ukdale)
	$(call STUDY,default-refit,refit)
	$(call STUDY,peers-ukdale,ukdale)
	$(call STUDY,peers-redd,redd)
	$(call STUDY,ablation,redd) --set n_epochs=4
	$(call STUDY,redd-full-budget,redd)
	$(call STUDY,redd,redd) $(PAPER_BUDGET) --set steps_per_epoch=250
	$(call STUDY,ukdale,ukdale) $(PAPER_BUDGET) --set steps_per_epoch=75
	$(MAKE) report

.PHONY: report
report: $(VENV)/installed
	$(BIN)/attention-bitcn report --out docs/results.md $(addprefix $(RESULTS)/,$(REPORTED))
