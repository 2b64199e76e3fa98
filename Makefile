# Each target sets up .venv by itself. To use an environment of your own: make test PYTHON=python

VENV_PYTHON := .venv/bin/python
PYTHON ?= $(VENV_PYTHON)
ENVIRONMENT := $(if $(filter $(VENV_PYTHON),$(PYTHON)),.venv/.installed)
JOBS ?= 2
SIZE ?= cpu
EXAMPLES ?= 100
FIELD_CASES := tests/ops/test_field_cases.py
SLOW := tests/stress tests/consumers tests/ops/test_tridiagonal.py
MESA := libegl1 libegl-mesa0 libgl1-mesa-dri

.PHONY: test test-slow test-drivers test-platforms demo bench lint conformance consumers driver

# On llvmpipe, LLVM's optimizer costs the tests more time than it saves them.
test test-slow test-drivers: export GALLIVM_PERF ?= nopt

test: driver
	$(PYTHON) -m pytest -q -n $(JOBS) $(addprefix --ignore=,$(SLOW))
	GLARRAY_PIPELINE=fragment $(PYTHON) -m pytest -q -n $(JOBS) $(FIELD_CASES)

test-slow: driver
	$(PYTHON) -m pytest -q -n $(JOBS) $(SLOW)

test-drivers: driver
	GLARRAY_PIPELINE=fragment $(PYTHON) -m pytest -q -n $(JOBS) tests/ops tests/controls \
	  --ignore=$(FIELD_CASES)
	JOBS=$(JOBS) $(PYTHON) tests/tools/driver_matrix.py $(ARGS)
	GALLIVM_PERF= $(PYTHON) -m glarray check --thorough

test-platforms: $(ENVIRONMENT)
	JOBS=$(JOBS) $(PYTHON) tests/platforms/run.py $(ARGS)

demo: driver
	$(PYTHON) docs/examples/demo.py

bench: driver
	$(PYTHON) tests/benchmarks/run.py --size $(SIZE) $(ARGS)

lint: $(ENVIRONMENT)
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy --strict glarray
	$(PYTHON) -c 'from importlinter.cli import lint_imports_command as run; run()' --no-cache

conformance: driver
	@test -d "$(ARRAY_API_TESTS)/array-api/spec" || { \
	  echo "Set ARRAY_API_TESTS to a checkout of data-apis/array-api-tests that has the spec" \
	    "(data-apis/array-api) in its array-api folder." >&2; exit 2; }
	python=$$($(PYTHON) -c 'import sys; print(sys.executable)') && cd "$(ARRAY_API_TESTS)" && \
	  PYTHONPATH="$(CURDIR):$$PYTHONPATH" ARRAY_API_TESTS_MODULE=glarray \
	  ARRAY_API_TESTS_VERSION=2025.12 "$$python" -m pytest array_api_tests -q -n $(JOBS) \
	  --max-examples $(EXAMPLES) --disable-deadline --derandomize $(ARGS)

consumers: driver
	$(PYTHON) tests/consumers/run_suites.py $(SUITES) -- -n $(JOBS) $(ARGS)

.venv/.installed: pyproject.toml
	test -x $(VENV_PYTHON) || python3 -m venv .venv
	$(VENV_PYTHON) -m pip install --quiet --editable '.[dev,conformance]'
	touch $@

# With no driver, install Mesa if that needs no password. If not, `info` prints the line that does.
driver: $(ENVIRONMENT)
	@if $(PYTHON) -m glarray info 2>&1 | grep -q 'no usable OpenGL driver'; then \
	  sudo=$$(test "$$(id -u)" = 0 || echo sudo -n); \
	  if command -v apt-get >/dev/null && $$sudo true 2>/dev/null; then \
	    $$sudo apt-get update -qq && $$sudo apt-get install -qq -y --no-install-recommends $(MESA); \
	  fi; \
	  $(PYTHON) -m glarray info >/dev/null; \
	fi
