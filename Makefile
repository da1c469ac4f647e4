PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode

.PHONY: install demo test bench bench-delivery docs lock

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(INSTALL) --requirements requirements.lock --editable .
	$(BIN)/python -m compileall -q recsys_assets
	touch $@

demo: install
	$(BIN)/recsys demo

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	$(BIN)/pytest -n 2

bench: install
	$(INSTALL) --constraints requirements.lock --group bench
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-delivery: install
	$(BIN)/python -m benchmarks.delivery $(ARGS)

docs: install
	$(BIN)/recsys goals > docs/goals.md
	$(BIN)/recsys settings > docs/settings.md

lock:
	$(BIN)/uv pip compile --quiet --no-header --no-annotate --universal --upgrade \
		--extra ui --extra demo --extra dask --extra sql --extra serve --group dev pyproject.toml -o requirements.lock
