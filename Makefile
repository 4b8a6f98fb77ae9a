# Each target installs what it needs, into folders that git ignores.
# Without a SHELL of its own, the make on macOS ignores the PATH below.
SHELL := /bin/bash
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
READY := .venv/.ready

export DAGSTER_DISABLE_TELEMETRY := 1
export PATH := $(BIN):$(PATH)

.PHONY: install demo dev test test-bigquery test-browser test-host test-package lint docs bench bench-rest bench-scale bench-bigquery

install: $(READY)

demo: $(READY)
	identity-assets demo --warehouse identity-demo/demo.duckdb

# From another folder, because Dagster would let a .env here override the demo's settings.
dev: demo
	@mkdir -p .dagster && cp dagster.yaml .dagster/
	cd identity-demo && export DAGSTER_HOME="$(CURDIR)/.dagster" IDENTITY_SOURCE=export IDENTITY_WAREHOUSE=demo.duckdb \
		IDENTITY_LINK_PARAMS=email_sha256 IDENTITY_SPEND=spend.csv && \
	dagster job launch -w ../workspace.yaml -j refresh_identity --tags "$$(python -m identity_assets.demo.run_tags)" && \
	dagster dev -w ../workspace.yaml --host 127.0.0.1 $(ARGS)

test: $(READY)
	pytest --numprocesses auto --dist worksteal

test-bigquery: $(READY) .venv-emulator/.ready
	pytest --numprocesses auto -m bigquery

test-browser: $(READY)
	@command -v chromium >/dev/null || { echo "Put Chromium on PATH as chromium (apt install chromium)."; exit 2; }
	pytest -m browser

# With dbt and `dg`, which the package does not need.
test-host: .venv-host/.ready
	.venv-host/bin/pytest -m host

# Installs a wheel into a clean environment, and runs the demo and its asset checks in an empty folder.
test-package: $(READY)
	set -e; trial=$$(mktemp -d); trap 'rm -rf $$trial build' EXIT; \
	uv build --quiet --wheel --python $(BIN)/python --out-dir $$trial; \
	uv venv --quiet --python $(BIN)/python $$trial/venv; \
	$(INSTALL) --python $$trial/venv/bin/python $$trial/*.whl; \
	mkdir $$trial/empty; cd $$trial/empty; \
	../venv/bin/identity-assets demo; ../venv/bin/identity-assets check

lint: $(READY)
	ruff check . && ruff format --check . && mypy

docs: $(READY)
	python -m identity_assets_tests.docs.tables > docs/tables.md

bench-rest: $(READY)
	python -m identity_assets_tests.benchmarks.the_rest $(ARGS)

bench-scale: $(READY)
	python -m identity_assets_tests.benchmarks.at_scale

bench-bigquery: $(READY) .venv-emulator/.ready
	python -m identity_assets_tests.benchmarks.bill $(ARGS)

bench: $(READY) .venv-dbt/.ready
	python -m identity_assets_tests.benchmarks.versus_dbt $(ARGS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(INSTALL) --python $(BIN)/python --editable '.[dev]'
	touch $@

.venv-host/.ready: $(READY)
	$(BIN)/uv venv --quiet --clear .venv-host --python $(BIN)/python
	$(INSTALL) --python .venv-host/bin/python --editable '.[dev]' 'dagster-dbt>=0.29' 'dbt-core<1.12' dbt-duckdb dagster-dg-cli
	touch $@

# The emulator needs Python 3.13: one from pyenv, else from PATH or uv's own download.
.venv-emulator/.ready: | $(READY)
	$(BIN)/uv venv --quiet --clear .venv-emulator \
		--python $(firstword $(wildcard $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions/3.13*/bin/python) 3.13)
	$(INSTALL) --python .venv-emulator/bin/python local-bigquery==0.4.0
	touch $@

# dbt 2 needs DuckDB's shared library, which DuckDB's own npm package holds.
.venv-dbt/.ready: | $(READY)
	$(BIN)/uv venv --quiet --clear .venv-dbt --python $(BIN)/python
	$(INSTALL) --python .venv-dbt/bin/python --only-binary :all: dbt-core==2.0.0a4
	cd .venv-dbt && tar xzf $$(npm pack --silent @duckdb/node-bindings-linux-$$(node -p process.arch)@2.0.0-r.1)
	touch $@
