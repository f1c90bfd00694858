PYTHON ?= python3
BIN := .venv/bin

.PHONY: install bytecode test pytest test-action lint demo lock

install: .venv/installed

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements-dev.txt --editable ".[dev]"
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests start thousands of processes. Where PYTHONDONTWRITEBYTECODE is set, each would compile the package again.
bytecode: install
	$(BIN)/python -m compileall -q compas_ci

test: lint pytest

pytest: bytecode
	$(BIN)/pytest -n auto

# act opens a connection to a public address whenever it starts, so it gets a network with loopback only.
test-action: bytecode
	bash .ci/install-tools
	unshare -rn sh -c 'ip link set lo up && exec $(BIN)/pytest -n 2 -o addopts=--import-mode=importlib tests/action'

demo: install
	$(BIN)/python examples/demo.py

# Keeps each pin that pyproject.toml still allows. UPGRADE=all, or UPGRADE="ruff mypy", takes the newest releases.
lock:
	PYTHON=$(PYTHON) bash .ci/lock $(UPGRADE)
