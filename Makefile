PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
export PYTHON
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test test-services lint bench constraints system

run: .venv/has-app
	$(BIN)/edgewise $(ARGS)

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

test-services: .venv/has-dev
	scripts/system-packages git xvfb xdotool
	$(BIN)/pytest tests/services $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	@for file in tests/benchmarks/bench_$(or $(ONLY),*).py; do \
		$(BIN)/python -m tests.benchmarks.$$(basename $$file .py) $(ARGS) || exit; \
	done

constraints: .venv/has-dev
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate pyproject.toml --output-file constraints.txt

system:
	@scripts/system-packages

$(BIN)/pip: | system
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Edgewise needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-app: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

.venv/has-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev,services]'
	@touch .venv/has-app $@

.venv/has-bench: .venv/has-dev
	$(INSTALL) '.[dev,services,bench]'
	@# A peer brings these stubs, which would hide PySide6's own from mypy.
	$(BIN)/python -m pip uninstall --quiet --yes types-pyside6
	@touch $@
