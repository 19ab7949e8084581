# These are the everyday commands. CMake does the building; CONTRIBUTING.md describes each target.
BUILD ?= build
BUILD_TYPE ?= Release
export CMAKE_GENERATOR ?= Ninja
# The system's Python is the one that sees apt's pytest.
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
# A shell that is not bash leaves the ~ in PREFIX=~/opt as it is.
prefix = $(patsubst ~/%,$(HOME)/%,$(PREFIX))
# Most tests spend their time waiting, so more of them run at once than a small machine has cores.
TEST_JOBS ?= 5
# Each fuzz target runs for this long. With 0, each gets a few thousand inputs.
FUZZ_SECONDS ?= 0
SOAK_SECONDS ?= 900
# This Python runs gpu-check, and must have PyTorch.
GPU_PYTHON ?= python3

.PHONY: all configure install install-commands package dist dist-check test sanitize coverage fuzz soak gpu-check demo bench lint clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all: configure
	cmake --build $(BUILD) --parallel $$(nproc)

configure:
	@scripts/install-packages build
	@# CMake refuses a cache that was made before the tree was moved or copied.
	@grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$(CURDIR)" $(BUILD)/CMakeCache.txt || \
	    rm -rf $(BUILD)/CMakeCache.txt $(BUILD)/CMakeFiles
	cmake -S . -B $(BUILD) -DCMAKE_BUILD_TYPE=$(BUILD_TYPE) $(CMAKE_FLAGS) --log-level=WARNING

install: all
	@scripts/install-packages install
	cmake --build $(BUILD) --target manual
	cmake --install $(BUILD) --prefix "$(prefix)"

install-commands: install
	cmake --install $(BUILD) --prefix "$(prefix)" --component commands

package:
	@scripts/install-packages build install package
	@packaging/build-debs $(BUILD)

dist:
	@scripts/install-packages build install dist
	@packaging/archive/build $(BUILD)

dist-check: dist
	@scripts/install-packages test dist-check
	@packaging/archive/check $(BUILD)
	ROTA_TEST_BUILD=$$(echo $(BUILD)-dist/rota-*/lib/rota) $(PYTHON) -m pytest -q \
	    tests/system/test_mpi.py tests/system/test_watching.py -k "world or top_goes"

test:
	@scripts/install-packages build test
	@$(MAKE) all CMAKE_FLAGS="$(CMAKE_FLAGS) -DROTA_TESTS=ON"
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc) --no-tests=error
	ROTA_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest -q -n $(TEST_JOBS) $(PYTEST_FLAGS)

sanitize:
	@$(MAKE) test BUILD=$(BUILD)-asan BUILD_TYPE=Debug CMAKE_FLAGS="$(CMAKE_FLAGS) -DROTA_SANITIZE=ON"

coverage:
	@scripts/install-packages build test coverage
	@CC=gcc $(MAKE) all BUILD=$(BUILD)-coverage BUILD_TYPE=None \
	    CMAKE_FLAGS="$(CMAKE_FLAGS) -DROTA_TESTS=ON -DROTA_COVERAGE=ON"
	$(PYTHON) scripts/coverage $(BUILD)-coverage -n $(TEST_JOBS) $(PYTEST_FLAGS)

fuzz:
	@scripts/install-packages build fuzz
	@CC=clang $(MAKE) configure BUILD=$(BUILD)-fuzz BUILD_TYPE=None CMAKE_FLAGS=-DROTA_FUZZ=ON
	cmake --build $(BUILD)-fuzz --target fuzzer --parallel $$(nproc)
	@tests/fuzz/run $(BUILD)-fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

soak: all
	@scripts/install-packages test
	ROTA_TEST_BUILD=$(BUILD) SOAK_SECONDS=$(SOAK_SECONDS) $(PYTHON) -m pytest -qs -m slow tests/system/test_soak.py

gpu-check: all
	@ROTA_TEST_BUILD=$(BUILD) $(GPU_PYTHON) tests/gpu/check.py $(GPU_CHECKS)

demo: all
	@examples/demo $(BUILD)/bin

bench: all
	@scripts/install-packages bench
	@bench/run --bin $(BUILD)/bin $(BENCH_FLAGS)

lint:
	@scripts/install-packages build test lint
	@$(MAKE) all CMAKE_FLAGS="$(CMAKE_FLAGS) -DROTA_TESTS=ON"
	scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD) $(BUILD)-asan $(BUILD)-coverage $(BUILD)-fuzz $(BUILD)-dist $(BUILD)-oldest
