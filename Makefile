PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint pins

run: .venv/installed
	$(BIN)/wikibot serve

# Each test process gets one core, or the models' threads would fight over them.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. Run it after changing the dependencies in pyproject.toml.
PIN := uv pip compile pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -q
pins:
	$(PIN) -o requirements.txt
	$(PIN) --extra dev --extra ocr -c requirements.txt -o requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("wikibot needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the dependencies. This takes a minute or two, once."
	$(BIN)/pip install -q -r requirements.txt
	$(BIN)/pip install -q --no-deps -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@
