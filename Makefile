# `make up` and `make test` need only Python 3.11+ and make. Each sets up what it uses in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: up phone test test-fast agents lint check-pins bench chaos constraints dist

up: .venv/installed
	@exec $(BIN)/decide up $(if $(PORT),--port $(PORT))

# Sets up Telegram (or CHAT=slack), and then runs as `make up` does.
phone: .venv/installed
	@$(BIN)/decide connect $(or $(CHAT),telegram)
	@exec $(BIN)/decide up $(if $(PORT),--port $(PORT))

# Reports the branch coverage of all the source, and fails if the domain's is below 99%.
test: .venv/installed-dev
	$(BIN)/python -m pytest -n 3 --dist loadfile --cov --cov-report= $(ARGS)
ifeq ($(filter --no-cov,$(ARGS)),)
	$(BIN)/python -m coverage report --show-missing --fail-under=99
endif

# Only the tests that start no service, browser or other program than Redis.
test-fast: .venv/installed-dev
	$(BIN)/python -m pytest -n 2 -m 'not slow' $(ARGS)

# The real Claude Code and Codex, about 700 MB. Without them, their tests are skipped.
agents: tests/agents/programs/node_modules/installed

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --colors=off --error-on-warnings
	node_modules/.bin/tsc
	cmp node_modules/idiomorph/dist/idiomorph.min.js services/decide/web/static/vendor/idiomorph.min.js

# Fails unless every pin has a wheel for macOS 13, on Intel and on Apple silicon.
check-pins: .venv/installed-dev
	for cpu in x86_64 aarch64; do \
	  MACOSX_DEPLOYMENT_TARGET=13.0 $(BIN)/uv pip compile --quiet --no-deps --only-binary :all: \
	    --python-platform $$cpu-apple-darwin constraints.txt >/dev/null || exit 1; \
	done

bench: .venv/installed-dev .tools/peers/installed
	PYTHONPATH=tests $(BIN)/python bench/speed.py --peers .tools/peers $(ARGS)
	$(BIN)/python bench/transcripts.py

chaos: .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python -m chaos $(ARGS)

# Both wheels: the whole product, and the small client.
dist: .venv/installed-dev
	for project in . client; do $(BIN)/python -m build --wheel --no-isolation --outdir dist $$project || exit 1; done

# The peers get an environment of their own. Temporal's server comes from conda-forge.
.tools/peers/installed: bench/peers.txt
	micromamba create -y -q -p $(CURDIR)/.tools/peers/temporal -c conda-forge temporalio-cli
	$(PYTHON) -m venv .tools/peers/venv
	.tools/peers/venv/bin/python -m pip install --quiet -r bench/peers.txt
	@touch $@

node_modules/installed: package.json package-lock.json
	npm ci --silent
	@touch $@

tests/agents/programs/node_modules/installed: tests/agents/programs/package-lock.json
	cd $(<D) && npm ci --silent
	@touch $@

# Pins what is installed in .venv now.
constraints:
	$(BIN)/python -m pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("decide needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing decide into .venv (about a minute, the first time)"
	$(INSTALL) -e '.[embedded]'
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[embedded,dev]'
	@touch $@ .venv/installed
