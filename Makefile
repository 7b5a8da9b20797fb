# make        builds $(BUILD)/bin/cufc and its runtime, usable from there
# make demo   builds, then compiles and runs an example
# make test   runs the project's tests; TESTFLAGS goes to tests/run
# make bench  measures cufc against CUDA C and plain Fortran; see docs/performance.md
# make lint   checks format, warnings and the layering of the sources
# make install, uninstall, dist, deb and test-release: see packaging/packaging.mk

BUILD ?= build
CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu17 -Wall -Wextra -Isrc -I. -D_GNU_SOURCE
# FC becomes cufc's default host compiler, and later runs of make remember it.
DEFAULT_HOST := $(BUILD)/lib/cufc/default_host
ifeq ($(origin FC),default)
FC := $(shell cat $(DEFAULT_HOST) 2>/dev/null || echo gfortran)
endif
JOBS := $(shell getconf _NPROCESSORS_ONLN)
PARALLEL := --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

CUFC := $(BUILD)/bin/cufc
COMPILER_SOURCES := $(wildcard src/*/*.c) runtime/gpu/nvrtc.c runtime/gpu/locate.c runtime/gpu/builtin_source.c
COMPILER_OBJECTS := $(COMPILER_SOURCES:%.c=$(BUILD)/compiler/%.o)
INCLUDE_FILES := $(patsubst include/%,$(BUILD)/lib/cufc/include/%,$(wildcard include/*))
SELF_TEST_FILES := $(patsubst src/driver/%,$(BUILD)/lib/cufc/%,$(wildcard src/driver/self_test/*))

.PHONY: all compiler runtime packages demo bench test clean lint lint-format lint-layers lint-scripts lint-python
.DELETE_ON_ERROR:

all: compiler runtime

compiler: $(CUFC) $(INCLUDE_FILES) $(SELF_TEST_FILES) | $(BUILD)/lib/cufc/include

$(CUFC): $(COMPILER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lz -lm -ldl -pthread

$(BUILD)/compiler/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

# The assembler embeds these, so the compiler's dependency file lacks them.
$(BUILD)/compiler/src/driver/object.o: $(wildcard abi/*.h)

$(BUILD)/lib/cufc/include:
	mkdir -p $@

$(BUILD)/lib/cufc/include/%: include/% | $(BUILD)/lib/cufc/include
	cp $< $@

$(BUILD)/lib/cufc/self_test/%: src/driver/self_test/%
	install -D -m 644 $< $@

include runtime/runtime.mk
include packaging/packaging.mk
include tests/sanitizers.mk
-include $(COMPILER_OBJECTS:.o=.d)

packages:
	@CC='$(CC)' FC='$(FC)' tools/install-packages build

demo: packages
	@$(MAKE) $(PARALLEL) all
	@mkdir -p $(BUILD)/demo
	$(CUFC) -O2 -J $(BUILD)/demo examples/demo.cuf -o $(BUILD)/demo/demo
	cd $(BUILD)/demo && ./demo

test: packages
	@tools/install-packages libraries
	@$(MAKE) $(PARALLEL) all
	tests/run --cufc $(CUFC) $(TESTFLAGS)

BENCH_PARTS ?= cpu compiling $(shell command -v nvcc >/dev/null && nvidia-smi >/dev/null 2>&1 && echo kernels transfers)
bench: packages
	@$(MAKE) $(PARALLEL) all
	@$(MAKE) $(PARALLEL) -C bench OUT=$(abspath $(BUILD))/bench CUFC=$(abspath $(CUFC)) \
	  cpu $(if $(filter kernels transfers,$(BENCH_PARTS)),gpu)
	CUFC=$(abspath $(CUFC)) FC='$(FC)' bench/run $(BUILD)/bench $(BENCH_PARTS) >$(BUILD)/bench/results.txt
	python3 bench/report.py $(BUILD)/bench/results.txt $(BUILD)/bench/kernels.svg

clean:
	rm -rf $(BUILD)

LINTED_SOURCES := $(sort $(wildcard src/*/*.c runtime/*/*.c api/*.c tools/*.c tests/*/*.c tests/*/*/*.c))
LINTED_HEADERS := $(wildcard src/*/*.h runtime/*/*.h api/*.h tools/*.h abi/*.h)
LINT_STAMPS := $(LINTED_SOURCES:%=$(BUILD)/lint/%.passed)

lint:
	@$(MAKE) $(PARALLEL) --keep-going lint-format lint-layers lint-scripts lint-python $(LINT_STAMPS)

lint-format:
	@clang-format --dry-run --Werror $(LINTED_SOURCES) $(LINTED_HEADERS)

lint-layers:
	@tools/check-layers

lint-scripts:
	@shellcheck bench/run .ci/run tests/run tests/sanitized tests/fuzz/run tests/fuzz/seed tests/upgrade/*/make-built \
	  $(addprefix tests/hosts/,with-host with-mpi on-rhel-8) $(addprefix packaging/,install uninstall make-deb nvfortran) \
	  $(addprefix tools/,check-layers install-packages install-toolchains)

lint-python: $(BUILD)/python/bin/ruff
	@$< check --quiet --no-cache .
	@$(BUILD)/python/bin/mypy --strict --no-error-summary --cache-dir=$(BUILD)/lint/mypy $(wildcard bench/*.py tools/*.py examples/projects/*/*.py)
	@$(BUILD)/python/bin/mypy --strict --no-error-summary --cache-dir=$(BUILD)/lint/mypy tests/offload/random_nests

$(BUILD)/python/bin/ruff:
	python3 -m venv $(BUILD)/python
	$(BUILD)/python/bin/pip install --quiet ruff mypy

$(BUILD)/lint/tests/%: override CFLAGS += $(shell mpicc.openmpi --showme:compile) -DMAJOR=13 -DGPUS=1
$(BUILD)/lint/%.passed: % $(LINTED_HEADERS) .clang-tidy
	@mkdir -p $(@D)
	@echo lint $<
	@$(if $(filter tests/%,$<),,$(CC) $(CFLAGS) -Werror -fsyntax-only $<)
	@clang-tidy --quiet $< -- $(CFLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@
