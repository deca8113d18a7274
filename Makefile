PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-torch lint benchmark animation

run: .venv/.run
	$(BIN)/denoise-lab $(ARGS)

test: .venv/.dev
	PYTHONWARNDEFAULTENCODING=1 $(BIN)/pytest -q -rs -n 2 --dist loadgroup \
		--ignore tests/with_torch $(ARGS)

test-torch: .venv/.torch
	$(BIN)/pytest -q -rs tests/with_torch $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

animation: .venv/.dev
	$(BIN)/python -m benchmarks.readme_animation

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: set PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -r requirements.txt
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/.run

.venv/.torch: .venv/.dev
	$(BIN)/pip install -q -e '.[torch]'
	touch $@
