PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: run test lint bench setup lock

run: setup
	$(BIN)/snakemake --cores all --keep-going --rerun-incomplete $(ARGS)
	@echo "The report is $(CURDIR)/results/report.html"

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/mypy

bench: setup
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[bench]'
	$(BIN)/python -m bench $(ARGS)

setup: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

# Records the installed versions, without build tags such as +cpu, which differ between machines.
lock:
	{ echo '# The tested versions. Written by `make lock`.'; \
	  $(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//'; } > requirements.lock
