PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest
PYTEST := pytest -q -rs -n 2 --dist loadgroup --ignore tests/with_torch

.PHONY: run test test-thorough test-torch test-lowest lint benchmark animation

run: .venv/.run
	$(BIN)/denoise-lab $(ARGS)

test: .venv/.dev
	PYTHONWARNDEFAULTENCODING=1 $(BIN)/$(PYTEST) -m 'not thorough' $(ARGS)

test-thorough: .venv/.dev
	PYTHONWARNDEFAULTENCODING=1 $(BIN)/$(PYTEST) -m thorough $(ARGS)

test-torch: .venv/.torch
	$(BIN)/pytest -q -rs tests/with_torch $(ARGS)

# The tests, with each of the app's dependencies at its lower bound in pyproject.toml.
test-lowest: .venv/.dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile -q --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		pyproject.toml -o $(LOWEST)/pins.txt
	$(BIN)/uv pip install -q --python $(LOWEST) -c $(LOWEST)/pins.txt -e '.[dev]'
	$(LOWEST)/bin/$(PYTEST) $(ARGS)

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
