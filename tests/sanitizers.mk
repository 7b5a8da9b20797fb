# make sanitize  runs SANITIZED_CASES under AddressSanitizer and UBSan, and THREADED_CASES under ThreadSanitizer
# make fuzz      fuzzes the readers of sources and module files for FUZZ_SECONDS each; needs clang

.PHONY: sanitize sanitize-address sanitize-thread fuzz fuzzer

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# Other tools link the programs of tests/install, so the sanitizer's library cannot come first in them.
SANITIZED_CASES ?= $(filter-out tests/install/ tests/fuzz/,$(wildcard tests/*/))
THREADED_CASES ?= tests/faults/host_threads tests/runtime/graph_replay.cuf tests/runtime/thread_loops.cuf \
  tests/runtime/large_copies.cuf tests/runtime/two_devices

sanitize:
	@$(MAKE) --no-print-directory sanitize-address
	@$(MAKE) --no-print-directory sanitize-thread

# Builds some files with other flags, and lays them over a copy of the ordinary build.
define overlay # FOLDER, FLAGS, FILES
	+@$(MAKE) $(PARALLEL) all
	+@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/$1 CFLAGS='-g1 $2' $(addprefix $(BUILD)/$1/,$3)
	rm -rf $(BUILD)/$1/whole && mkdir $(BUILD)/$1/whole && cp -RP $(BUILD)/bin $(BUILD)/lib $(BUILD)/$1/whole
	cd $(BUILD)/$1 && cp --parents $3 whole
endef

sanitize-address:
	$(call overlay,address,$(SANITIZERS),bin/cufc lib/libcufc.so.0 lib/libcufc_libraries.so.0)
	FC='$(FC)' tests/sanitized address,undefined $(BUILD)/address/whole $(TESTFLAGS) $(SANITIZED_CASES)

# A kernel that fails abandons its fiber, whose frames would stay poisoned.
ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
$(BUILD)/objects/runtime/cpu/%.o: RUNTIME_CFLAGS += --param=asan-stack=0
endif

# Fibers would confuse ThreadSanitizer's own record of calls, so it keeps none.
sanitize-thread:
	$(call overlay,thread,-fsanitize=thread --param=tsan-instrument-func-entry-exit=0,lib/libcufc.so.0)
	FC='$(FC)' tests/sanitized thread $(BUILD)/thread/whole $(TESTFLAGS) $(THREADED_CASES)

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 1200
FUZZ_CFLAGS := -std=gnu17 -Isrc -I. -D_GNU_SOURCE -gline-tables-only -MMD -MP
FUZZED_SOURCES := $(filter-out src/driver/%,$(wildcard src/*/*.c)) src/driver/translate.c
FUZZED_OBJECTS := $(FUZZED_SOURCES:%.c=$(BUILD)/fuzz/objects/%.o)

fuzz:
	@$(MAKE) $(PARALLEL) all fuzzer
	FC='$(FC)' tests/fuzz/run $(BUILD) $(FUZZ_SECONDS)

fuzzer: $(BUILD)/fuzz/fuzzer

$(BUILD)/fuzz/fuzzer: $(FUZZED_OBJECTS) $(BUILD)/fuzz/objects/targets.o
	$(FUZZ_CC) -fsanitize=fuzzer $(SANITIZERS) -o $@ $^ -lz

$(BUILD)/fuzz/objects/targets.o: tests/fuzz/targets.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -Wall -Wextra -O2 -fno-builtin -c -o $@ $<

# Tracing comparisons would cost much time and find little: names are compared as pointers, and the dictionary has them.
$(BUILD)/fuzz/objects/%.o: %.c tests/fuzz/resettable.h
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -O1 -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp $(SANITIZERS) \
	  -include tests/fuzz/resettable.h -c -o $@ $<

-include $(FUZZED_OBJECTS:.o=.d) $(BUILD)/fuzz/objects/targets.d
