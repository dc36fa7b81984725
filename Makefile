PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Debian's packages serve Debian's own Python, which need not be the first on PATH.
PYTHON ?= $(if $(wildcard /etc/debian_version),/usr/bin/python3,python3)
PYTEST = PYTHON=$(PYTHON) JOBS=$(JOBS) scripts/tests
CHECKED = -DFUZZGATE_TESTS=ON -DFUZZGATE_STRICT=ON
MAKEFLAGS += --no-print-directory

.PHONY: all demo checked test test-long toolchains test-integrations lint format bench bench-quick bench-adoption bench-draft install package gate clean
.NOTPARALLEL:

all:
	@scripts/packages --list-missing build
	@cmake -S . -B build --log-level=WARNING
	@cmake --build build -j $(JOBS)

demo:
	@scripts/packages build fuzz
	@$(MAKE) all
	@scripts/demo

checked:
	@scripts/packages build fuzz test
	cmake -S . -B build --log-level=WARNING $(CHECKED)
	cmake --build build -j $(JOBS)
	cmake -S . -B build-sanitized --log-level=WARNING $(CHECKED) -DFUZZGATE_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug
	cmake --build build-sanitized -j $(JOBS)

test: checked
	cd build && ctest --output-on-failure --no-tests=error
	cd build-sanitized && ctest --output-on-failure --no-tests=error
	$(PYTEST) tests/e2e

test-long: checked
	$(PYTEST) tests/long

toolchains:
	@scripts/packages build fuzz test
	@PYTHON=$(PYTHON) scripts/toolchains

test-integrations: toolchains
	@$(MAKE) all
	$(PYTEST) tests/integration

gate:
	@scripts/packages build fuzz
	@$(MAKE) all
	build/fuzzgate replay
	build/fuzzgate run --time 20s

lint:
	@scripts/packages build test lint
	@PYTHON=$(PYTHON) JOBS=$(JOBS) scripts/lint

format:
	@scripts/packages lint
	@PYTHON=$(PYTHON) scripts/lint --format

bench bench-quick:
	@scripts/packages build fuzz bench adoption
	@$(MAKE) all
	$(PYTHON) -B -m bench $(if $(filter bench-quick,$@),--quick) $(PARTS) $(OPTIONS)

bench-adoption:
	@scripts/packages build fuzz adoption
	@$(MAKE) all
	$(PYTHON) -B -m bench.adoption $(PACKAGES)

bench-draft:
	@$(MAKE) bench PARTS="drafts draft-bugs"

install: all
	cmake --install build --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

package:
	@scripts/packages build package
	@$(MAKE) all
	cd build && cpack

clean:
	rm -rf build build-sanitized
