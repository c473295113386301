PYTHON ?= python3
CONFIG ?= config/config.yaml
BIN := .venv/bin
INSTALL := $(BIN)/pip install --disable-pip-version-check --constraint requirements.txt --editable
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4

.PHONY: run install test test-slow test-slurm lint docs bench

run: .venv/runnable
	$(BIN)/gapsweep run "$(CONFIG)" $(FLAGS)

install: .venv/installed

.venv/runnable: pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed: .venv/runnable
	$(INSTALL) ".[dev]" --quiet
	touch $@

.venv/installed-bench: .venv/installed
	$(INSTALL) ".[bench]"
	touch $@

test: install
	$(PYTEST) -m "not slow and not slurm"

test-slow: install
	$(PYTEST) -m slow

# Needs root on Debian or Ubuntu. The cluster lives in a private network namespace and ends with the tests.
test-slurm: install
	.ci/apt-install slurm-wlm munge iproute2
	tests/cluster/with-slurm gpus $(BIN)/pytest -m slurm tests/cluster
	tests/cluster/with-slurm plain $(BIN)/pytest -m slurm tests/cluster

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
# Jobs run the interpreter that planned them, so the lint that asks for conda or a container does not apply.
	$(BIN)/snakemake --dry-run > /dev/null
	! $(BIN)/snakemake --lint 2>&1 | grep '^ *\* ' | grep -v conda

docs: install
	$(BIN)/python -m gapsweep.study.config.reference

# Rewrites the figures of docs/performance.md. BENCH names some of the benchmarks; the default is all.
bench: run .venv/installed-bench
	$(BIN)/python -m benchmarks --write --study "$(CONFIG)" $(BENCH)
