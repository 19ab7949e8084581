# The everyday commands. CMake does the building; CONTRIBUTING.md describes each target.
BUILD ?= build
BUILD_TYPE ?= Release
export CMAKE_GENERATOR ?= Ninja
# The system's Python is the one that sees apt's pytest.
PYTHON ?= /usr/bin/python3

.PHONY: all test sanitize demo bench lint clean
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

all:
	@scripts/install-packages build
	@# CMake refuses a cache that was made before the tree was moved or copied.
	@grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$(CURDIR)" $(BUILD)/CMakeCache.txt || \
	    rm -rf $(BUILD)/CMakeCache.txt $(BUILD)/CMakeFiles
	cmake -S . -B $(BUILD) -DCMAKE_BUILD_TYPE=$(BUILD_TYPE) $(CMAKE_FLAGS) --log-level=WARNING
	cmake --build $(BUILD) --parallel $$(nproc)

test:
	@scripts/install-packages build test
	@$(MAKE) all CMAKE_FLAGS="$(CMAKE_FLAGS) -DROTA_TESTS=ON"
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error
	ROTA_TEST_BUILD=$(BUILD) $(PYTHON) -m pytest -q

sanitize:
	@$(MAKE) test BUILD=$(BUILD)-asan BUILD_TYPE=Debug CMAKE_FLAGS="$(CMAKE_FLAGS) -DROTA_SANITIZE=ON"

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
	rm -rf $(BUILD) $(BUILD)-asan
