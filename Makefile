PYTHON ?= python3
BIN := .venv/bin
COMPILE := $(BIN)/uv pip compile --python-version 3.11 --no-header --no-annotate pyproject.toml

.PHONY: demo test lint corpus docs lock

demo: .venv/default
	$(BIN)/python examples/demo.py

test: .venv/dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/docverb check .

# COPIES may name a directory of OWNER/NAME clones; missing ones are fetched.
corpus: .venv/default
	$(BIN)/docverb train corpus $(if $(COPIES),--copies $(COPIES))

docs: .venv/dev
	$(BIN)/python -m docs.generate

# Which NVIDIA packages torch needs is left to pip: its CPU build needs none.
# The Action installs the other two files with --no-deps on any platform, so --universal adds environment markers.
lock: .venv/dev
	$(COMPILE) --all-extras --group dev | grep -Ev '^(nvidia|cuda|triton)' > requirements/dev.txt
	$(COMPILE) --constraint requirements/dev.txt --universal > requirements/default.txt
	$(COMPILE) --constraint requirements/dev.txt --universal --extra gpu > requirements/gpu.txt

.venv/default: pyproject.toml requirements/default.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements/default.txt -e .
	touch $@

.venv/dev: .venv/default requirements/dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements/dev.txt
	touch $@
