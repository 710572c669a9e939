# `make demo` and `make test` each create .venv, and install what they need into it.
BIN := .venv/bin
DENO_FMT := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno fmt --line-width 100 --ignore=static/icon.svg
# With an NVIDIA card, the demo also gets PyTorch, which the GPU needs.
FOR_A_CARD := $(if $(shell nvidia-smi --list-gpus 2>/dev/null | grep '^GPU'),-torch)
# `make test ARGS="-n 0 -k undo"` runs some tests in one process.
PYTEST := $(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder -rfEs --no-fold-skipped
unexport PYTHONDONTWRITEBYTECODE  # the tests start hundreds of processes

.PHONY: demo test test-services lint format

demo: .venv/.installed$(FOR_A_CARD)
	$(BIN)/cropstudy demo $(ARGS)

test: .venv/.installed-dev
	@$(BIN)/python -m tests.programs
	$(PYTEST) $(ARGS)

# The tests of the site again, on PostgreSQL, Redis and an S3 server, which .ci/run installs.
test-services: .venv/.installed-dev
	TEST_ON=services $(PYTEST) $(ARGS)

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

.venv/.installed-torch: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[torch]'
	touch $@ .venv/.installed

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed .venv/.installed-torch

$(BIN)/pip:
	python3 -m venv .venv
