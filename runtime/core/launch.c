// Launches kernels and loop kernels: their shapes, CUDA's limits on them, and the results of their reductions.
#include "runtime/core/runtime.h"
#include "runtime/core/workers.h"
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
  long long grid[3], block[3], shared_bytes;
  void *stream;
  const char *site;
} Configuration;

// Evaluating one launch's arguments may launch other kernels.
static _Thread_local struct {
  Configuration *items;
  int count, capacity;
} configured;

enum { MOST_THREADS = 1024, SHARED_BYTES_WITHOUT_ASKING = 48 << 10, RESULT_ALIGNMENT = 16, CPU_LOOP_BLOCKS = 256 };
enum { MOST_LOCAL_BYTES = 512 << 10 };

void cufc_configure(const long long *grid, const long long *block, long long shared_bytes, const char *site,
                    void *const *stream) {
  if (configured.count == configured.capacity) {
    configured.capacity = 2 * configured.capacity + 4;
    Configuration *grown = realloc(configured.items, configured.capacity * sizeof *grown);
    if (!grown) die(site, "out of host memory");
    configured.items = grown;
  }
  configured.items[configured.count++] = (Configuration){{grid[0], grid[1], grid[2]},
                                                         {block[0], block[1], block[2]},
                                                         shared_bytes,
                                                         stream ? *stream : this_thread.default_stream,
                                                         site};
}

bool cufc_is_configured(void) { return configured.count; }

bool cufc_prepare_c_launch(const char *site, void *const *stream, void **chosen) {
  enter_or_die(site);
  *chosen = stream ? *stream : this_thread.default_stream;
  return backend->is_gpu;
}

void cufc_refuse_c_launch(const char *site) { die(site, "this kernel is written in CUDA C, so it needs a GPU"); }

static void begin(Launch *launch, CufcKernel *kernel, const char *site, void *stream, char *parameters, Span *spans) {
  if (kernel->image && kernel->image->abi_version > CUFC_ABI_VERSION)
    die(site, "%s was compiled by a newer cufc than this runtime", kernel->image->file);
  enter_or_die(site);
  launch->kernel = kernel;
  launch->variant = 0;
  launch->shared_bytes = 0;
  launch->stream = stream;
  launch->site = site;
  launch->spans = is_captured(stream) ? spans : NULL;
  launch->parameters = memset(parameters, 0, kernel->parameter_bytes);
  launch->message[0] = '\0';
  refresh_routine_records(launch);
}

#define REJECT(launch, status, ...) (snprintf((launch)->message, MESSAGE_SIZE, __VA_ARGS__), (status))

static int set_block(Launch *launch, const long long *block) {
  if (block[0] < 1 || block[1] < 1 || block[2] < 1 || block[0] > MOST_THREADS || block[1] > MOST_THREADS ||
      block[2] > 64 || block[0] * block[1] * block[2] > MOST_THREADS)
    return REJECT(launch, cudaErrorInvalidConfiguration,
                  "a block of %lld x %lld x %lld threads; the limits are 1 to 1024 threads, and 64 along z", block[0],
                  block[1], block[2]);
  launch->block = (CufcDim3){(int)block[0], (int)block[1], (int)block[2]};
  if (launch->kernel->max_threads && block[0] * block[1] * block[2] > launch->kernel->max_threads)
    return REJECT(launch, cudaErrorInvalidValue, "a block of %lld threads, but its LAUNCH_BOUNDS allow %d",
                  block[0] * block[1] * block[2], launch->kernel->max_threads);
  return 0;
}

static int set_shared(Launch *launch, long long dynamic_bytes) {
  int most = SHARED_BYTES_WITHOUT_ASKING, fixed = launch->kernel->shared_bytes;
  if (dynamic_bytes > most - fixed)
    TRY(backend->attribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, this_thread.device));
  if (dynamic_bytes < 0 || dynamic_bytes > most - fixed)
    return REJECT(launch, cudaErrorInvalidValue, "%d static and %lld dynamic bytes of shared memory; the limit is %d",
                  fixed, dynamic_bytes, most);
  launch->shared_bytes = dynamic_bytes;
  return 0;
}

static int fill_device(Launch *launch) {
  int each, processors;
  launch->grid = (CufcDim3){1, 1, 1};
  TRY(backend->occupancy(launch, &each));
  TRY(backend->attribute(&processors, cudaDevAttrMultiProcessorCount, this_thread.device));
  launch->grid.x = each * processors;
  return each ? 0 : cudaErrorLaunchOutOfResources;
}

static int set_grid(Launch *launch, const long long *grid) {
  if (grid[0] == -1 && grid[1] == 1 && grid[2] == 1) return fill_device(launch);
  if (grid[0] < 1 || grid[1] < 1 || grid[2] < 1 || grid[0] > INT_MAX || grid[1] > 65535 || grid[2] > 65535)
    return REJECT(
        launch, cudaErrorInvalidConfiguration,
        "a grid of %lld x %lld x %lld blocks; the limits are 1 to 2147483647 along x, and 65535 along y and z", grid[0],
        grid[1], grid[2]);
  launch->grid = (CufcDim3){(int)grid[0], (int)grid[1], (int)grid[2]};
  CufcDim3 cluster = launch->kernel->cluster;
  if (cluster.x && (grid[0] % cluster.x || grid[1] % larger(cluster.y, 1) || grid[2] % larger(cluster.z, 1)))
    return REJECT(launch, cudaErrorInvalidClusterSize, "the grid is no multiple of the cluster, %d x %d x %d",
                  cluster.x, cluster.y, cluster.z);
  return 0;
}

static long long result_bytes(const CufcArgument *argument) {
  return argument->kind == CUFC_ARG_REDUCTION ? (argument->size / RESULT_ALIGNMENT + 1LL) * RESULT_ALIGNMENT : 0;
}

static int set_workspace(Launch *launch, CufcLaunchHeader *header) {
  const CufcKernel *kernel = launch->kernel;
  long long total = 0;
  for (int i = 0; i < kernel->argument_count; i++) total += result_bytes(&kernel->arguments[i]);
  Workspace workspace;
  TRY(find_workspace(&workspace, launch->stream, partial_bytes(launch), total));
  header->partials = workspace.header.partials;
  header->arrivals = workspace.header.arrivals;
  header->done = workspace.header.done;
  for (int i = 0; i < kernel->argument_count; i++) {
    if (!result_bytes(&kernel->arguments[i])) continue;
    memcpy(launch->parameters + kernel->arguments[i].offset, &workspace.results, sizeof workspace.results);
    workspace.results += result_bytes(&kernel->arguments[i]);
  }
  return 0;
}

static long long scratch_bytes(const Launch *launch) {
  static _Atomic long long least = -1;
  if (least < 0) least = environment_number("CUFC_SCRATCH_BYTES", 0);
  CufcThread thread = {.block_size = launch->block, .grid_size = launch->grid};
  return larger(launch->kernel->scratch_bytes(&thread, launch->parameters), least);
}

// Kernels print through C's stdout. gfortran keeps its own buffer when that is a file, and must empty it first.
static void flush_fortran_output(void) {
  flang_flush_output();
  struct stat output;
  if (fstat(1, &output) || !S_ISREG(output.st_mode)) return;
  void (*flush)(const int *unit);
  *(void **)&flush = dlsym(RTLD_DEFAULT, "_gfortran_flush_i4");
  if (flush) flush(&(int){6});
}

// A GPU sets a stack aside for every thread that it can hold, so a lone thread keeps its temporaries in the workspace.
static bool has_scratch_in_workspace(const CufcKernel *kernel) {
  return kernel->flags & CUFC_ONE_THREAD && kernel->scratch_bytes && backend->is_gpu;
}

bool needs_workspace(const CufcKernel *kernel) {
  return kernel->reduction_bytes || kernel->flags & CUFC_COOPERATIVE || has_scratch_in_workspace(kernel);
}

size_t partial_bytes(const Launch *launch) {
  long long scratch = has_scratch_in_workspace(launch->kernel) ? scratch_bytes(launch) : 0;
  return larger(launch->kernel->reduction_bytes, (scratch + CUFC_MOST_PARTIALS - 1) / CUFC_MOST_PARTIALS);
}

// The CPU back end could give more, but then a program would fail only on a GPU.
static int check_stack(Launch *launch) {
  const CufcKernel *kernel = launch->kernel;
  long long bytes = ((const CufcLaunchHeader *)launch->parameters)->scratch_bytes + kernel->frame_bytes;
  if (bytes <= MOST_LOCAL_BYTES || kernel->flags & CUFC_ONE_THREAD) return 0;
  return REJECT(launch, cudaErrorInvalidValue,
                "each thread needs %lld bytes of stack for its local arrays; the limit is %d", bytes, MOST_LOCAL_BYTES);
}

void prepare_to_run(Launch *launch) {
  if (launch->kernel->scratch_bytes) ((CufcLaunchHeader *)launch->parameters)->scratch_bytes = scratch_bytes(launch);
  if (launch->kernel->flags & CUFC_PRINTS) flush_fortran_output();
}

static int run(Launch *launch) {
  const CufcKernel *kernel = launch->kernel;
  CufcLaunchHeader *header = (CufcLaunchHeader *)launch->parameters;
  if (needs_workspace(kernel) && !launch->spans) TRY(set_workspace(launch, header));
  prepare_to_run(launch);
  launch->begun = NULL;
  if (kernel->scratch_bytes) TRY(check_stack(launch));
  if (launch->spans) return capture_launch(launch);
  int status = backend->launch(launch);
  if (launch->begun) profile_launch(launch, !status);
  TRY(status);
  note_launch(launch);
  if (kernel->flags & CUFC_LAUNCHES) launch_children(launch);
  if (header->done)
    check(kernel->flags & CUFC_PRINTS ? wait_for_stream(launch->stream) : wait_for_flag(header->done, launch->stream),
          launch->site, "the loop");
  return 0;
}

void cufc_launch(CufcKernelFinder *finder) {
  CufcKernel *kernel = finder();
  if (!configured.count)
    die(kernel->site, "kernel '%s' was called without a launch configuration, <<<grid, block>>>", kernel->name);
  Configuration wanted = configured.items[--configured.count];
  _Alignas(16) char parameters[kernel->parameter_bytes + 16];
  Span spans[kernel->argument_count + 1];
  Launch launch;
  begin(&launch, kernel, wanted.site, wanted.stream, parameters, spans);
  Pending *pending = take_arguments(&launch);
  int status = set_block(&launch, wanted.block);
  if (!status) status = set_shared(&launch, wanted.shared_bytes);
  if (!status) status = set_grid(&launch, wanted.grid);
  if (!status) status = run(&launch);
  if (status) note_failed_launch(&launch, status, !wanted.grid[0] || !wanted.grid[1] || !wanted.grid[2]);
  if (pending) finish_arguments(pending, &launch, !status);
}

// Returns the number of iterations.
static long long set_loops(Launch *launch, const long long *bounds) {
  CufcLoop *loops = (CufcLoop *)(launch->parameters + sizeof(CufcLaunchHeader));
  long long total = 1;
  for (int d = 0; d < launch->kernel->loop_depth; d++, bounds += 3) {
    long long first = bounds[0], last = bounds[1], step = bounds[2];
    if (!step) die(launch->site, "the step of a DO loop is zero");
    loops[d] = (CufcLoop){first, step, (step > 0 ? last < first : last > first) ? 0 : (last - first) / step + 1};
    if (__builtin_mul_overflow(total, loops[d].count, &total)) die(launch->site, "the loops have too many iterations");
    if (llabs(first) >= INT_MAX || llabs(last) >= INT_MAX || llabs(step) >= INT_MAX)
      launch->variant |= CUFC_VARIANT_WIDE;
  }
  // Half the range is left for whole tiles and a grid stride to overshoot.
  if (total > INT_MAX / 2) launch->variant |= CUFC_VARIANT_WIDE;
  return total;
}

static void shape_loop(Launch *launch, long long total) {
  const CufcKernel *kernel = launch->kernel;
  const CufcLoop *loops = (const CufcLoop *)(launch->parameters + sizeof(CufcLaunchHeader));
  long long outermost = loops[kernel->loop_depth - 1].count, unroll = larger(kernel->loop_unroll, 1);
  long long tiles = (total / outermost * ((outermost - 1) / unroll + 1) - 1) / CUFC_LOOP_THREADS + 1;
  long long blocks = smaller(tiles, kernel->reduction_bytes ? CUFC_MOST_PARTIALS : INT_MAX);
  // The order of a reduction must not depend on the number of cores.
  long long cpu_blocks = kernel->reduction_bytes || backend->is_gpu ? CPU_LOOP_BLOCKS : 8 * cufc_cpu_worker_count();
  launch->grid = (CufcDim3){(int)(backend->is_gpu ? blocks : smaller(total, cpu_blocks)), 1, 1};
  launch->block = (CufcDim3){backend->is_gpu ? CUFC_LOOP_THREADS : 1, 1, 1};
}

bool launch_loop(CufcKernelFinder *finder, const long long *bounds, const char *site, void *const *stream,
                 long long most_stack) {
  CufcKernel *kernel = finder();
  _Alignas(16) char parameters[kernel->parameter_bytes + 16];
  Span spans[kernel->argument_count + 1];
  Launch launch;
  begin(&launch, kernel, site, stream ? *stream : this_thread.default_stream, parameters, spans);
  long long total = set_loops(&launch, bounds);
  if (!total) {
    drop_arguments(kernel);
    return true;
  }
  Pending *pending = take_arguments(&launch);
  shape_loop(&launch, total);
  if (most_stack && kernel->frame_bytes + (kernel->scratch_bytes ? scratch_bytes(&launch) : 0) > most_stack) {
    finish_arguments(pending, &launch, false);
    return false;
  }
  int status = run(&launch);
  // The program would go on with results that were never computed.
  if (status && *launch.message) note_detail(launch.message);
  check(status, site, "the loop");
  if (pending) finish_arguments(pending, &launch, true);
  return true;
}

void cufc_launch_loop(CufcKernelFinder *finder, const long long *bounds, const char *site, void *const *stream) {
  launch_loop(finder, bounds, site, stream, 0);
}
