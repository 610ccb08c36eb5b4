# make         build .venv from the lock file, then run the pipeline
# make test    the same set-up, then the tests

PYTHON ?= python3
UV := $(shell command -v uv || echo .uv/bin/uv)
INSTALL = $(UV) pip install --quiet --compile-bytecode --python .venv -c requirements.lock
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro test lint test-browser test-wheel test-cluster bench lock

repro: .venv/ready
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	.venv/bin/dvc repro

test: .venv/ready
	GAPFIT_OFFLINE=1 .venv/bin/pytest -n auto --dist loadfile -m "not browser and not wheel and not cluster"

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# Needs Chromium on PATH.
test-browser: .venv/ready
	GAPFIT_OFFLINE=1 .venv/bin/pytest -m browser

test-wheel: .venv/ready
	GAPFIT_OFFLINE=1 UV=$(abspath $(UV)) .venv/bin/pytest -m wheel

# Needs Linux, root and PostgreSQL. Every server lives and dies in namespaces with only loopback.
test-cluster: .venv/ready
	$(INSTALL) -e ".[ray]" --group cluster
	GAPFIT_OFFLINE=1 unshare --net --pid --fork --mount-proc --kill-child \
		sh -c 'ip link set lo up && .venv/bin/pytest -m cluster'

bench: .venv/ready
	$(INSTALL) --group bench
	GAPFIT_OFFLINE=1 .venv/bin/python -m benchmarks $(ONLY)

lock: | $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--fork-strategy fewest \
		pyproject.toml --all-extras --group dev --group cluster --group bench -o requirements.lock

# An environment holds its own path, so one that was moved or copied is installed anew.
ifneq ($(shell cat .venv/ready 2>/dev/null),$(CURDIR))
.PHONY: .venv/ready
ANEW := --reinstall
endif

.venv/ready: pyproject.toml requirements.lock | .venv $(UV)
	@.venv/bin/python -m venv --without-pip .venv
	$(INSTALL) $(ANEW) -e ".[joblib,slurm]" --group dev
	@pwd -P > $@

.venv:
	@$(PYTHON) -c 'import sys; v = sys.version_info[:2]; sys.exit(0 if (3, 11) <= v <= (3, 13) else \
		"gapfit needs Python 3.11 to 3.13, not %d.%d. Name another: make PYTHON=python3.12" % v)'
	$(PYTHON) -m venv --without-pip .venv

.uv/bin/uv: | .venv
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
