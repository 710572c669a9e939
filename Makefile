# `make demo` and `make test` each create .venv, and install what they need into it.
BIN := .venv/bin
DENO_FMT := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt --line-width 100 --ignore=static/icon.svg

.PHONY: demo test test-services lint format

demo: .venv/.installed
	$(BIN)/cropstudy demo $(ARGS)

test: .venv/.installed-dev
	$(BIN)/python -m pytest $(ARGS)

# The tests of the site again, on PostgreSQL, Redis and an S3 server, which must be on PATH.
test-services: .venv/.installed-dev
	TEST_ON=services $(BIN)/python -m pytest $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --lint --check templates
	$(DENO_FMT) --check static
	$(BIN)/lint-imports
	CROPSTUDY_DATA=.mypy_cache/site $(BIN)/mypy

format: .venv/.installed-dev
	$(BIN)/ruff check --select I --fix .
	$(BIN)/ruff format .
	$(BIN)/djlint --reformat --quiet --warn templates
	$(DENO_FMT) static

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed

$(BIN)/pip:
	python3 -m venv .venv
