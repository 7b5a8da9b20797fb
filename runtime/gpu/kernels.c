// Finds or compiles the variant of a kernel that a launch needs, and launches it.
#include "runtime/gpu/driver.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  VARIANT_COUNT = 2 * CUFC_VARIANT_WIDE,
  MOST_COMPILED_TOGETHER = 16, // kernels; of a larger image a program often runs only a few
  STACK_MARGIN = 512,
  RECURSION_BYTES = 8 << 10,
  PORTABLE_CLUSTER = 8,
  MOST_OVERLAPPED_THREADS = 1 << 22, // in a larger launch, waiting costs more than an early start saves
};

struct Function {
  void *_Atomic handle;
  int local_bytes, most_threads;
  bool may_overlap;
  _Atomic long long dynamic_shared_bytes, stack_bytes; // how much has been arranged for
  Tuning tuning;                                       // the program's latest wish, which is the same in all variants
  int tuning_value;
};

// CufcKernel.state is an array of these, by device. CufcImage.state has two modules for each: variant 0, and any.
typedef struct {
  Function variants[VARIANT_COUNT];
  History *history;
} KernelState;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// A cubin also runs on later minor versions of its architecture.
bool load_embedded(void **module, const CufcImage *image, int variant) {
  int architecture = current_architecture();
  const CufcCubin *best = NULL;
  for (const CufcCubin *cubin = image->cubins; cubin < image->cubins + image->cubin_count; cubin++)
    if (cubin->variant == variant && cubin->architecture / 10 == architecture / 10 &&
        cubin->architecture <= architecture && (!best || cubin->architecture > best->architecture))
      best = cubin;
  return best && !CALL(cuModuleLoadData, module, best->start);
}

// Each kernel's text is guarded by a test of CUFC_ONLY, so counting its mentions estimates their number.
static bool has_many_kernels(const CufcImage *image) {
  int count = 0;
  for (const char *at = image->source; (at = strstr(at, "CUFC_ONLY ==")); at++) count++;
  return count > MOST_COMPILED_TOGETHER;
}

static int compile(void **module, Launch *launch, const char *source, bool alone) {
  const CufcImage *image = launch->kernel->image;
  int count = 0;
  while (image->options && image->options[count]) count++;
  const char *options[count + 3];
  char variant[32], only[32];
  snprintf(variant, sizeof variant, "-DCUFC_VARIANT=%d", launch->variant);
  snprintf(only, sizeof only, "-DCUFC_ONLY=%d", launch->kernel->number);
  for (int i = 0; i < count; i++) options[i] = image->options[i];
  options[count] = variant;
  options[count + 1] = alone ? only : NULL;
  options[count + 2] = NULL;
  if (image->linkage && image->linkage->import_count)
    return load_linked(module, image, options + count, launch->message);
  return load_source(module, source, image->file, options, launch->message);
}

static int find_module(void **module, Launch *launch) {
  CufcImage *image = launch->kernel->image;
  if (launch->variant && image->source) return compile(module, launch, image->source, true);
  if (!image->state) image->state = must_allocate(sizeof(void *) * 2 * backend->device_count);
  void **whole = (void **)image->state + 2L * this_thread.device + (launch->variant != 0);
  if (!*whole && !load_embedded(whole, image, launch->variant ? CUFC_VARIANT_ANY : 0)) {
    *whole = NULL;
    if (!image->source) {
      snprintf(launch->message, MESSAGE_SIZE, "%s was compiled with -gpu=nojit and without -gpu=cc%d", image->file,
               current_architecture());
      return cudaErrorNoKernelImageForDevice;
    }
    if (has_many_kernels(image)) return compile(module, launch, image->source, true);
    TRY(compile(whole, launch, image->source, false));
  }
  *module = *whole;
  return 0;
}

static int apply_tuning(const Function *function, void *handle) {
  if (function->tuning == TUNE_CACHE) return CALL(cuFuncSetCacheConfig, handle, function->tuning_value);
  return function->tuning ? CALL(cuFuncSetAttribute, handle, KERNEL_CARVEOUT, function->tuning_value) : 0;
}

static int load_function(Function *function, void *module, const Launch *launch) {
  void *handle;
  TRY(CALL(cuModuleGetFunction, &handle, module, launch->kernel->symbol));
  TRY(CALL(cuFuncGetAttribute, &function->local_bytes, KERNEL_LOCAL_BYTES, handle));
  TRY(CALL(cuFuncGetAttribute, &function->most_threads, KERNEL_MOST_THREADS, handle));
  function->may_overlap = current_architecture() >= 90 && environment_number("CUFC_OVERLAP", 1) &&
                          !(launch->kernel->flags & CUFC_COOPERATIVE);
  int allowed;
  TRY(CALL(cuFuncGetAttribute, &allowed, KERNEL_DYNAMIC_BYTES, handle));
  function->dynamic_shared_bytes = allowed;
  CufcDim3 cluster = launch->kernel->cluster;
  if (cluster.x * cluster.y * cluster.z > PORTABLE_CLUSTER)
    TRY(CALL(cuFuncSetAttribute, handle, FUNCTION_LARGE_CLUSTERS, 1));
  TRY(apply_tuning(function, handle));
  function->handle = handle;
  return 0;
}

// The driver sizes the stack for frames that it can see; recursion and automatic arrays are ours to provide for.
static long long stack_needed(const Launch *launch, const Function *function) {
  const CufcKernel *kernel = launch->kernel;
  long long unseen = ((const CufcLaunchHeader *)launch->parameters)->scratch_bytes;
  // A lone thread has its scratch memory in the workspace. Only procedures from objects of 0.1.0 still use the stack.
  if (kernel->flags & CUFC_ONE_THREAD) unseen = smaller(unseen, STACK_MARGIN);
  if (kernel->flags & CUFC_RECURSIVE) unseen += RECURSION_BYTES + 4 * kernel->frame_bytes;
  return unseen ? unseen + larger(function->local_bytes, kernel->frame_bytes) + STACK_MARGIN : 0;
}

static int raise_stack_limit(Launch *launch, long long bytes) {
  size_t limit;
  TRY(CALL(cuCtxGetLimit, &limit, cudaLimitStackSize));
  if ((long long)limit >= bytes) return 0;
  int status = CALL(cuCtxSetLimit, cudaLimitStackSize, bytes);
  if (status == cudaErrorMemoryAllocation) {
    empty_cache();
    status = CALL(cuCtxSetLimit, cudaLimitStackSize, bytes);
  }
  if (status)
    snprintf(launch->message, MESSAGE_SIZE, "each thread needs %lld bytes of stack for its local arrays", bytes);
  return status;
}

static int prepare(Function *function, Launch *launch) {
  if (!function->handle) {
    void *module;
    TRY(find_module(&module, launch));
    TRY(load_function(function, module, launch));
  }
  if (launch->shared_bytes > function->dynamic_shared_bytes) {
    TRY(CALL(cuFuncSetAttribute, function->handle, KERNEL_DYNAMIC_BYTES, (int)launch->shared_bytes));
    function->dynamic_shared_bytes = launch->shared_bytes;
  }
  long long stack_bytes = stack_needed(launch, function);
  if (stack_bytes > function->stack_bytes) {
    TRY(raise_stack_limit(launch, stack_bytes));
    function->stack_bytes = stack_bytes;
  }
  return 0;
}

static KernelState *state_of(CufcKernel *kernel) {
  void *_Atomic *state = (void *_Atomic *)&kernel->state;
  if (!*state) {
    pthread_mutex_lock(&lock);
    KernelState *fresh = *state ? NULL : must_allocate(sizeof *fresh * backend->device_count);
    for (int i = 0; fresh && i < backend->device_count; i++) fresh[i].history = new_history(kernel);
    if (fresh) *state = fresh;
    pthread_mutex_unlock(&lock);
  }
  return (KernelState *)*state + this_thread.device;
}

static Function *general_function(const Launch *launch) { return &state_of(launch->kernel)->variants[launch->variant]; }

static int make_ready(Function *function, Launch *launch) {
  if (function->handle && launch->shared_bytes <= function->dynamic_shared_bytes &&
      stack_needed(launch, function) <= function->stack_bytes)
    return 0;
  pthread_mutex_lock(&lock);
  int status = prepare(function, launch);
  pthread_mutex_unlock(&lock);
  return status;
}

// More local memory than the general version takes would make the driver reserve more for every thread of the device.
static bool is_frugal(const Function *function, const Function *general, const Launch *launch) {
  enum { DEFAULT_STACK_BYTES = 1024 };
  return function->local_bytes <=
         larger(DEFAULT_STACK_BYTES, larger(general->local_bytes, stack_needed(launch, general)));
}

Function *load_specialized(const Launch *launch, const char *definitions) {
  const Function *general = general_function(launch);
  Launch request = *launch;
  char *source;
  if (asprintf(&source, "%s%s", definitions, launch->kernel->image->source) < 0) return NULL;
  Function *function = must_allocate(sizeof *function);
  function->tuning = general->tuning;
  function->tuning_value = general->tuning_value;
  void *module;
  bool is_loaded = !compile(&module, &request, source, true) && !load_function(function, module, launch);
  free(source);
  if (is_loaded && is_frugal(function, general, launch)) return function;
  free(function);
  return NULL;
}

static int find_function(void **handle, Launch *launch) {
  Function *function = general_function(launch);
  int status = make_ready(function, launch);
  // No later launch could do better, and a program that ignores errors would compile again for each.
  if (status == cudaErrorNoKernelImageForDevice && *launch->message)
    die(launch->site, "kernel '%s' cannot run: %s", launch->kernel->name, launch->message);
  *handle = function->handle;
  return status;
}

static int occupancy(Launch *launch, int *blocks) {
  void *function;
  TRY(find_function(&function, launch));
  return CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, blocks, function,
              launch->block.x * launch->block.y * launch->block.z, launch->shared_bytes);
}

static int kernel_attributes(Launch *launch, int values[KERNEL_ATTRIBUTE_COUNT]) {
  void *function;
  TRY(find_function(&function, launch));
  for (int i = 0; i < KERNEL_ATTRIBUTE_COUNT; i++) TRY(CALL(cuFuncGetAttribute, &values[i], i, function));
  return 0;
}

static int tune_kernel(Launch *launch, Tuning tuning, int value) {
  void *handle;
  TRY(find_function(&handle, launch));
  if (!tuning) return 0;
  int status = 0;
  Function *variants = state_of(launch->kernel)->variants;
  pthread_mutex_lock(&lock);
  for (Function *function = variants; function < variants + VARIANT_COUNT && !status; function++) {
    function->tuning = tuning;
    function->tuning_value = value;
    if (function->handle) status = apply_tuning(function, function->handle);
  }
  pthread_mutex_unlock(&lock);
  return status;
}

// The parameters go as one block: CU_LAUNCH_PARAM_BUFFER_POINTER is 1, and its size is 2.
#define PARAMETER_BLOCK(launch)                                                                                        \
  { (void *)1, (launch)->parameters, (void *)2, &(size_t){(launch)->kernel->parameter_bytes}, NULL }

static int graph_update(void *executable, void *node, Launch *launch) {
  void *extra[] = PARAMETER_BLOCK(launch);
  KernelNode updated = {NULL, launch->grid, launch->block, launch->shared_bytes, NULL, extra};
  TRY(find_function(&updated.function, launch));
  return CALL(cuGraphExecKernelNodeSetParams, executable, node, &updated);
}

// The kernel is set up while the one ahead of it runs, and then waits for it: see cufc_await_turn.
static bool starts_early(const Function *function, const Launch *launch) {
  CufcDim3 grid = launch->grid, block = launch->block;
  return function->may_overlap && !launch->spans &&
         (double)grid.x * grid.y * grid.z * block.x * block.y * block.z <= MOST_OVERLAPPED_THREADS;
}

static CufcDim3 folded(CufcDim3 grid, CufcDim3 fold) {
  return (CufcDim3){(grid.x - 1) / fold.x + 1, (grid.y - 1) / fold.y + 1, (grid.z - 1) / fold.z + 1};
}

int launch_version(Launch *launch, Version version) {
  const CufcKernel *kernel = launch->kernel;
  int threads = launch->block.x * launch->block.y * launch->block.z;
  if (!version.function || threads > version.function->most_threads || make_ready(version.function, launch))
    version = (Version){general_function(launch), {1, 1, 1}};
  LaunchAttribute attributes[3];
  LaunchConfiguration configuration = {
      folded(launch->grid, version.fold), launch->block, launch->shared_bytes, launch->stream, attributes, 0};
  if ((((CufcLaunchHeader *)launch->parameters)->overlaps = starts_early(version.function, launch)))
    attributes[configuration.attribute_count++] = (LaunchAttribute){LAUNCH_OVERLAPS, {.overlaps = 1}};
  if (kernel->flags & CUFC_COOPERATIVE)
    attributes[configuration.attribute_count++] = (LaunchAttribute){LAUNCH_COOPERATIVE, {.cooperative = 1}};
  if (kernel->cluster.x)
    attributes[configuration.attribute_count++] = (LaunchAttribute){LAUNCH_CLUSTER, {.cluster = kernel->cluster}};
  void *extra[] = PARAMETER_BLOCK(launch);
  if (profiling) launch->begun = profile_begin(launch->stream);
  int status = CALL(cuLaunchKernelEx, &configuration, version.function->handle, NULL, extra);
  if (status == cudaErrorLaunchOutOfResources)
    snprintf(launch->message, MESSAGE_SIZE, "a block of %d threads needs more registers than a multiprocessor has",
             threads);
  return status;
}

static int launch_kernel(Launch *launch) {
  void *general;
  TRY(find_function(&general, launch));
  History *history = state_of(launch->kernel)->history;
  return history && !launch->spans ? launch_best_version(history, launch) : launch_version(launch, (Version){0});
}

void add_kernel_functions(Backend *gpu) {
  gpu->launch = launch_kernel;
  gpu->occupancy = occupancy;
  gpu->kernel_attributes = kernel_attributes;
  gpu->tune_kernel = tune_kernel;
  gpu->graph_update = graph_update;
}
