// Chooses the GPUs to build for, and finds the device code that is too new for one.
#include "driver/architecture.h"

#include "driver/driver.h"
#include "ir/ir.h"
#include "runtime/gpu/locate.h"
#include "runtime/gpu/nvrtc.h"

static bool contains(ArchitectureList list, int architecture) {
  FOR_EACH(item, list)
    if (item == architecture) return true;
  return false;
}

// 0 if none is named.
static int oldest_named(void) {
  int oldest = 0;
  FOR_EACH(architecture, options.architectures)
    if (!oldest || architecture < oldest) oldest = architecture;
  return oldest;
}

ArchitectureList choose_architectures(void) {
  ArchitectureList asked = {0}, supported = {0}, chosen = {0};
  cufc_set_target_architecture(oldest_named());
  if (!cufc_nvrtc_available()) { // the same warning is printed only once
    if (options.no_jit) fatal_at(NOWHERE, "-gpu=nojit needs NVRTC, which was not found; set CUDA_HOME");
    warning_at(NOWHERE, "NVRTC was not found, so GPU code will be compiled when it is first launched");
    return chosen;
  }
  FOR_EACH(architecture, options.architectures) PUSH(asked, architecture);
  for (const KnownGpu *gpu = cufc_known_gpus; gpu->architecture; gpu++) {
    if (!cufc_nvrtc_builds_for(gpu)) continue;
    PUSH(supported, gpu->architecture);
    if (options.all_architectures && gpu->common) PUSH(asked, gpu->architecture);
  }
  int version = cufc_nvrtc_version();
  FOR_EACH(architecture, asked) {
    if (!contains(supported, architecture))
      warning_at(NOWHERE, "-gpu=cc%d is ignored: CUDA %d.%d does not support it", architecture, version / 1000,
                 version % 1000 / 10);
    else if (!contains(chosen, architecture))
      PUSH(chosen, architecture);
  }
  int present = chosen.count ? 0 : cufc_present_architecture();
  if (contains(supported, present)) PUSH(chosen, present);
  if (options.no_jit && !chosen.count) fatal_at(NOWHERE, "-gpu=nojit needs a GPU to be named, as by -gpu=cc90");
  return chosen;
}

// Functions of the preludes, by a part of their names; the first row that matches counts. The preludes test
// __CUDA_ARCH__ against the same numbers.
static const struct {
  const char *part, *feature;
  int architecture;
} features[] = {
    {"match_a", "a warp match", 70}, {"m16n16k8", "WMMA in TF32", 80},       {"m8n8k4", "WMMA in double precision", 80},
    {"wmma_", "WMMA", 70},           {"cluster", "a cluster of blocks", 90},
};
enum { FIRST_WITH_ALLOCA = 52, FIRST_WITH_LARGE_PARAMETERS = 70, FIRST_WITH_CLUSTERS = 90 };

typedef struct {
  int architecture;
  Location loc;
} Use;

// -gpu=ccall names no GPU, and its user does not expect all code to run on the oldest.
static void warn_if_lacking(const Use *use, const char *feature, int needed) {
  bool is_wanted = !options.all_architectures;
  FOR_EACH(architecture, options.architectures) is_wanted |= architecture == use->architecture;
  if (is_wanted && use->architecture < needed)
    warning_at(use->loc, "%s needs compute capability %d.%d, so this cannot run on cc%d", feature, needed / 10,
               needed % 10, use->architecture);
}

static void check_call(IrExpr *expr, void *use) {
  bool is_imported = expr->kind == IR_CALL && expr->function->linkage == IR_FROM_PRELUDE;
  const char *name = expr->kind == IR_BUILTIN ? expr->text : is_imported ? expr->function->symbol : "";
  for (int i = 0; i < COUNT_OF(features); i++) {
    if (!strstr(name, features[i].part)) continue;
    warn_if_lacking(use, features[i].feature, features[i].architecture);
    return;
  }
}

static void check_block(IrBlock block, int architecture) {
  FOR_EACH(statement, block) {
    Use use = {architecture, statement->loc};
    if (statement->kind == IR_SCRATCH) warn_if_lacking(&use, "an automatic array or temporary", FIRST_WITH_ALLOCA);
    IrStatement head = {.target = statement->target, .value = statement->value}, *alone = &head;
    ir_walk((IrBlock){.items = &alone, .count = 1}, check_call, &use);
    check_block(statement->body, architecture);
    check_block(statement->other, architecture);
  }
}

static int64_t parameter_bytes(const IrKernel *kernel) {
  enum { WORD = 8 };
  int64_t bytes = (int64_t)sizeof(CufcLaunchHeader) + (int64_t)kernel->loops.count * WORD;
  FOR_EACH(argument, kernel->arguments) {
    FOR_EACH(variable, argument->variables) bytes += (variable->type->size + WORD - 1) / WORD * WORD;
  }
  return bytes;
}

bool check_features(int architecture) {
  enum { OLD_PARAMETER_BYTES = 4096, FIRST_NVRTC_WITH_LARGE_PARAMETERS = 12010 };
  FOR_EACH(function, ir_module.functions) check_block(function->body, architecture);
  bool can_build = true;
  FOR_EACH(kernel, ir_module.kernels) {
    Use use = {architecture, kernel->loc};
    if (kernel->cluster[0]) warn_if_lacking(&use, "CLUSTER_DIMS", FIRST_WITH_CLUSTERS);
    if (parameter_bytes(kernel) <= OLD_PARAMETER_BYTES) continue;
    warn_if_lacking(&use, "a kernel with over 4 KB of arguments", FIRST_WITH_LARGE_PARAMETERS);
    bool nvrtc_can = cufc_nvrtc_version() >= FIRST_NVRTC_WITH_LARGE_PARAMETERS;
    if (!nvrtc_can) warning_at(kernel->loc, "a kernel with over 4 KB of arguments needs NVRTC 12.1 to run on a GPU");
    can_build &= nvrtc_can && architecture >= FIRST_WITH_LARGE_PARAMETERS;
  }
  return can_build;
}
