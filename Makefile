# Each target installs what it needs, into folders that git ignores.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

export DAGSTER_DISABLE_TELEMETRY := 1

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable '.[dev]'
	touch $@
