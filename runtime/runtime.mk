# Builds the runtime and its Fortran modules. The top Makefile sets BUILD, CC, CFLAGS and FC.
#   libcufc.so              a linker script that joins the others
#   libcufc.so.0            the runtime proper
#   libcufc_libraries.so.0  what stands behind the modules of the CUDA libraries, loaded only by programs that call them
#   libcufc_static.a        the shim and the modules' own procedures, of which each executable or library takes what it needs

GENERATED := $(BUILD)/generated
MODULE_FOLDER := $(BUILD)/lib/cufc/modules
MODULES := $(patsubst api/%.table,%,$(wildcard api/*.table))
MODULE_SOURCES := $(MODULES:%=$(MODULE_FOLDER)/%.f90)
RUNTIME_SOURCES := $(wildcard runtime/core/*.c runtime/cpu/*.c runtime/gpu/*.c runtime/offload/*.c) runtime/libraries/services.c
RUNTIME_OBJECTS := $(RUNTIME_SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/objects/cudafor_stubs.o
STATIC_OBJECTS := $(addprefix $(BUILD)/objects/runtime/shim/,shim.o cuda_c.o flang.o)
LIBRARY_TABLES := cufc_cublas cufft cufftxt curand cusolverdn cusparse nccl
LIBRARY_SOURCES := $(filter-out %/services.c %/nvtx.c,$(wildcard runtime/libraries/*.c))
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/objects/%.o) $(LIBRARY_TABLES:%=$(BUILD)/objects/libraries/%.o)
C_NAME_OBJECTS := $(BUILD)/objects/runtime/libraries/nvtx.o $(LIBRARY_TABLES:%=$(BUILD)/objects/c_names/%.o)
override CFLAGS += -I$(GENERATED)
RUNTIME_CFLAGS = $(CFLAGS) -I. -fPIC -fno-semantic-interposition -fno-plt -ftls-model=initial-exec -MMD -MP

.PHONY: runtime
runtime: $(BUILD)/lib/libcufc.so $(MODULE_SOURCES) $(BUILD)/lib/cufc/include/fixed/openacc_lib.h

$(BUILD)/lib/cufc/include/openacc_lib.h: $(MODULE_FOLDER)/openacc.f90
	@mkdir -p $(@D)
	sed -n '/^! From here/,/^! To here/p' $< >$@

# The same in fixed form, for any line length.
$(BUILD)/lib/cufc/include/fixed/openacc_lib.h: $(BUILD)/lib/cufc/include/openacc_lib.h
	@mkdir -p $(@D)
	sed -E '/^!/d; s/^ */      /; s/, | bind/&\n     +/g' $< >$@

# libc comes first, or any call of malloc or free would pull the shim out of the archive.
$(BUILD)/lib/libcufc.so: $(BUILD)/lib/libcufc.so.0 $(BUILD)/lib/libcufc_static.a $(BUILD)/lib/libcufc_libraries.so.0
	echo 'GROUP ( libcufc.so.0 AS_NEEDED ( -lc ) libcufc_static.a AS_NEEDED ( libcufc_libraries.so.0 ) )' > $@

# Worker threads and the report at exit outlive a dlclose, hence nodelete.
$(BUILD)/lib/libcufc.so.0: $(RUNTIME_OBJECTS) runtime/core/exports.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(RUNTIME_OBJECTS) -Wl,-soname,libcufc.so.0 -Wl,-z,nodelete \
	  -Wl,-Bsymbolic-functions -Wl,--version-script=runtime/core/exports.map -lm -ldl -pthread

$(BUILD)/lib/libcufc_libraries.so.0: $(LIBRARY_OBJECTS) $(BUILD)/lib/libcufc.so.0 runtime/core/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $(LIBRARY_OBJECTS) $(BUILD)/lib/libcufc.so.0 -Wl,-soname,$(@F) -Wl,-z,nodelete \
	  -Wl,-Bsymbolic -Wl,-rpath,'$$ORIGIN' -Wl,--version-script=runtime/core/exports.map -lm -ldl -pthread

# It also takes the modules' procedures as make has compiled them, for links that name only -lcufc.
$(BUILD)/lib/libcufc_static.a: $(STATIC_OBJECTS) $(C_NAME_OBJECTS) $(BUILD)/objects/modules.built
	cd $(BUILD) && { echo create lib/$(@F); find lib/cufc -name libcufc_modules.a -printf 'addlib %p\n'; echo save; } | $(AR) -M
	$(AR) qs $@ $(filter %.o,$^)

$(BUILD)/objects/%.o: %.c | $(MODULE_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_CFLAGS) -c -o $@ $<

$(BUILD)/objects/cudafor_stubs.o: $(MODULE_FOLDER)/cudafor.f90
	@mkdir -p $(@D)
	$(CC) $(RUNTIME_CFLAGS) -c -o $@ $(GENERATED)/cudafor_stubs.c

# Hundreds of small functions that only pass arguments on: optimizing them would cost much of the build's time.
ROW_CFLAGS = $(RUNTIME_CFLAGS) -O0 -g0 -Wno-unused-parameter -Wno-missing-field-initializers -Wno-psabi

$(BUILD)/objects/libraries/%.o: $(MODULE_FOLDER)/%.f90 | $(MODULE_SOURCES)
	@mkdir -p $(@D)
	$(CC) $(ROW_CFLAGS) -c -o $@ $(GENERATED)/$*_stubs.c

$(BUILD)/objects/c_names/%.o: $(MODULE_FOLDER)/%.f90
	@mkdir -p $(@D)
	$(CC) $(ROW_CFLAGS) -c -o $@ -x c $(GENERATED)/$*_shim.inc

$(BUILD)/objects/runtime/shim/shim.o: RUNTIME_CFLAGS += -fno-builtin -fno-lto -g0
$(BUILD)/objects/runtime/shim/shim.o: $(MODULE_SOURCES)
$(BUILD)/objects/runtime/gpu/builtin_source.o $(BUILD)/compiler/runtime/gpu/builtin_source.o: runtime/gpu/builtins.cu

$(BUILD)/tools/generate_module: tools/generate_module.c tools/generate_library.c tools/generate.h
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -O0 -fno-sanitize=all -o $@ $(filter %.c,$^)

$(MODULE_FOLDER)/%.f90: api/%.table $(wildcard api/*.rows) $(BUILD)/tools/generate_module
	@mkdir -p $(@D) $(GENERATED)
	$(BUILD)/tools/generate_module $< $(GENERATED)/$*
	mv $(GENERATED)/$*.f90 $@

# The sources differ for flang, and again from flang 20 on. Each has a folder of its own.
FLANG_VARIANTS := flang flang20
define flang_sources
$$(MODULE_FOLDER)/$1/%.f90: api/%.table $$(wildcard api/*.rows) $$(BUILD)/tools/generate_module
	@mkdir -p $$(@D) $$(GENERATED)/$1
	$$(BUILD)/tools/generate_module $$< $$(GENERATED)/$1/$$* $1
	mv $$(GENERATED)/$1/$$*.f90 $$@
MODULE_VARIANTS += $$(MODULES:%=$$(MODULE_FOLDER)/$1/%.f90)
endef
$(foreach variant,$(FLANG_VARIANTS),$(eval $(call flang_sources,$(variant))))

# FC may have a launcher before it and flags after it.
HOST_COMPILER := $(lastword $(filter-out -%,$(FC)))
FLANG ?= $(shell command -v flang-new-19 || true)

.PHONY: always
$(DEFAULT_HOST): always
	@mkdir -p $(@D)
	@echo '$(HOST_COMPILER)' | cmp -s - $@ || echo '$(HOST_COMPILER)' >$@

# Each folder has room for one compiler's module files. cufc builds any other's when it meets them.
$(BUILD)/objects/modules.built: $(MODULE_SOURCES) $(MODULE_VARIANTS) $(DEFAULT_HOST) src/driver/own_modules.c | $(CUFC)
	@mkdir -p $(@D)
	find $(MODULE_FOLDER) -type f ! -name '*.f90' -delete
	$(if $(FLANG),$(CUFC) --host='$(FLANG)' --install-modules)
	$(CUFC) --host='$(HOST_COMPILER)' --install-modules
	touch $@

$(patsubst %,$(BUILD)/lint/%.passed,$(RUNTIME_SOURCES) $(LIBRARY_SOURCES) runtime/shim/shim.c runtime/shim/flang.c): | $(MODULE_SOURCES)
-include $(RUNTIME_OBJECTS:.o=.d) $(LIBRARY_OBJECTS:.o=.d) $(C_NAME_OBJECTS:.o=.d) $(BUILD)/objects/runtime/shim/shim.d
-include runtime/mpi/mpi.mk
