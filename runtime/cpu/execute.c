// Plans a launch, gives each host thread its runner, and runs the kernels that need no fibers.
#include "runtime/cpu/execute.h"
#include "runtime/cpu/runner.h"
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  BASE_STACK_BYTES = 64 << 10, // for spills, libm and printf
  PLAIN_STACK_BYTES = 16 << 20,
  SIGNAL_STACK_BYTES = 256 << 10,
  SHARED_ALIGNMENT = 128,
  SHARED_MARGIN = 1024,        // a GPU forgives an access just outside shared memory, and programs depend on that
  MOST_GUARDED_STACKS = 16384, // each takes two of the 65,530 mappings that Linux allows a process
  MOST_BLOCKS_AT_ONCE = 256,
  NANOSECONDS_PER_RUNNER = 4000, // less work does not pay for calling in another
  PATIENCE_NANOSECONDS = 40000,
  REMEMBERED_KERNELS = 509,
};

// What a host thread keeps from one launch to the next.
typedef struct {
  Runner *runner;
  Region signal_stack;
} HostThread;

_Thread_local Runner *cufc_runner;
static pthread_key_t host_thread_key;

static long long volume(CufcDim3 size) { return (long long)size.x * size.y * size.z; }

static CufcDim3 index_of(long long number, CufcDim3 size) {
  return (CufcDim3){(int)(number % size.x), (int)(number / size.x % size.y), (int)(number / size.x / size.y)};
}

CufcThread cufc_first_thread(const Launch *launch, long long block, char *shared) {
  CufcDim3 grid = launch->grid, size = launch->cluster;
  CufcDim3 cluster =
      index_of(block / launch->cluster_blocks, (CufcDim3){grid.x / size.x, grid.y / size.y, grid.z / size.z});
  CufcDim3 within = index_of(block % launch->cluster_blocks, size);
  return (CufcThread){
      .block = {cluster.x * size.x + within.x, cluster.y * size.y + within.y, cluster.z * size.z + within.z},
      .block_size = launch->block,
      .grid_size = grid,
      .static_shared = shared,
      .dynamic_shared = shared + launch->static_bytes,
      .scratch_left = launch->scratch_bytes};
}

// The memory ends near the region's fence, so that a real overrun faults.
char *cufc_reserve_shared(Region *region, const Launch *launch, long long blocks) {
  size_t bytes = launch->shared_bytes * (size_t)blocks + SHARED_MARGIN;
  return cufc_region_reserve(region, bytes + SHARED_MARGIN) ? region->start + region->bytes - bytes : NULL;
}

// Takes blocks in runs that shrink towards the end of the grid, so that runners seldom meet yet finish together.
static void run_blocks(void) {
  Runner *runner = cufc_runner;
  Launch *launch = runner->launch;
  char *shared = cufc_reserve_shared(&runner->shared, launch, 1);
  long long started = monotonic_nanoseconds(), now = started;
  for (long long first = 0; first < launch->teams && (!launch->deadline || now < launch->deadline);) {
    long long count = (launch->teams - first) / (4LL * launch->runners) + 1;
    if (count > MOST_BLOCKS_AT_ONCE) count = MOST_BLOCKS_AT_ONCE;
    first = atomic_fetch_add(&launch->next_team, count);
    if (first >= launch->teams) break;
    CufcThread thread = cufc_first_thread(launch, first, shared);
    runner->thread = &thread;
    for (; count > 0 && first < launch->teams; count--, first++) {
      if (launch->error) cufc_abandon();
      thread.thread = (CufcDim3){0};
      launch->kernel->run_on_cpu(&thread, launch->parameters);
      next_index(&thread.block, launch->grid);
    }
    runner->thread = NULL;
    now = monotonic_nanoseconds();
  }
  launch->nanoseconds += now - started;
  cufc_abandon();
}

// The host thread's stack may be too small, and a stack of our own can be dropped when the kernel fails.
static void run_without_fibers(Runner *runner) {
  Launch *launch = runner->launch;
  size_t bytes = launch->stack_bytes + PLAIN_STACK_BYTES;
  if (!cufc_region_reserve(&runner->stack, bytes) || !cufc_reserve_shared(&runner->shared, launch, 1)) {
    if (launch->runners == 1)
      cufc_launch_fail(launch, NULL, KERNEL_OUT_OF_RESOURCES, NULL, "no memory for a stack of %zu bytes", bytes);
    return;
  }
  cufc_context_prepare(&runner->context, runner->stack.start, runner->stack.bytes, run_blocks);
  cufc_context_switch(&runner->home, &runner->context);
}

static void end_host_thread(void *data) {
  HostThread *host = data;
  for (Runner *runner = host->runner, *nested; runner; runner = nested) {
    nested = runner->nested;
    cufc_region_release(&runner->stack);
    cufc_region_release(&runner->shared);
    cufc_team_free(runner->spare);
    free(runner);
  }
  if (host->signal_stack.start) sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  cufc_region_release(&host->signal_stack);
  free(host);
}

static HostThread *begin_host_thread(void) {
  HostThread *host = calloc(1, sizeof *host);
  if (!host) return NULL;
  pthread_setspecific(host_thread_key, host);
  // The handler of a stack overflow needs a stack of its own.
  stack_t before;
  sigaltstack(NULL, &before);
  if (before.ss_flags & SS_DISABLE && cufc_region_reserve(&host->signal_stack, SIGNAL_STACK_BYTES))
    sigaltstack(&(stack_t){.ss_sp = host->signal_stack.start, .ss_size = host->signal_stack.bytes}, NULL);
  return host;
}

static Runner *idle_runner(void) {
  HostThread *host = pthread_getspecific(host_thread_key);
  if (!host && !(host = begin_host_thread())) return NULL;
  Runner **place = cufc_runner ? &cufc_runner->nested : &host->runner;
  if (!*place) *place = calloc(1, sizeof **place);
  return *place;
}

static bool needs_fibers(const CufcKernel *kernel) { return kernel->flags & CUFC_SYNCHRONIZES; }

static void take_part(void *data) {
  Launch *launch = data;
  Runner *outer = cufc_runner, *runner = idle_runner();
  if (!runner) {
    if (launch->runners == 1) cufc_launch_fail(launch, NULL, KERNEL_OUT_OF_RESOURCES, NULL, "no memory to run it");
    return;
  }
  // A GPU rounds to nearest, never traps, and raises no flag that the host can see.
  fenv_t environment;
  fegetenv(&environment);
  fesetenv(FE_DFL_ENV);
  runner->launch = launch;
  cufc_runner = runner;
  if (needs_fibers(launch->kernel))
    cufc_fibers_run(runner);
  else
    run_without_fibers(runner);
  cufc_runner = outer;
  fesetenv(&environment);
}

static size_t aligned_for_shared(size_t bytes) {
  return (bytes + SHARED_ALIGNMENT - 1) / SHARED_ALIGNMENT * SHARED_ALIGNMENT;
}

static void plan(Launch *launch, size_t dynamic_shared_bytes) {
  const CufcKernel *kernel = launch->kernel;
  bool fibers = needs_fibers(kernel);
  launch->cluster = fibers && volume(kernel->cluster) ? kernel->cluster : (CufcDim3){1, 1, 1};
  launch->cluster_blocks = (int)volume(launch->cluster);
  launch->block_threads = (int)volume(launch->block);
  launch->team_blocks = fibers && kernel->flags & CUFC_COOPERATIVE ? volume(launch->grid) : launch->cluster_blocks;
  launch->teams = volume(launch->grid) / launch->team_blocks;
  launch->static_bytes = aligned_for_shared((size_t)kernel->cpu_shared_bytes);
  launch->shared_bytes = launch->static_bytes + aligned_for_shared(dynamic_shared_bytes);
  launch->dynamic_bytes = dynamic_shared_bytes;
  launch->scratch_bytes = ((const CufcLaunchHeader *)launch->parameters)->scratch_bytes;
  // The C compiler pads, copies structures, and may keep a callee's frame once for each place where it was inlined.
  launch->stack_bytes = BASE_STACK_BYTES + 4 * (size_t)kernel->frame_bytes + 2 * (size_t)launch->scratch_bytes;

  long long runners = cufc_cpu_worker_count();
  if (runners > launch->teams) runners = launch->teams;
  if (fibers && kernel->flags & CUFC_RECURSIVE)
    while (runners > 1 && runners * launch->team_blocks * launch->block_threads > MOST_GUARDED_STACKS) runners--;
  launch->runners = (int)runners;
}

// A kernel that was short last time gets few runners. Should it take long after all, the rest of it gets them all.
static void run_adaptively(Launch *launch) {
  static atomic_llong last_times[REMEMBERED_KERNELS];
  atomic_llong *last_time = &last_times[(uintptr_t)launch->kernel % REMEMBERED_KERNELS];
  long long expected = *last_time, enough = expected / NANOSECONDS_PER_RUNNER + 1;
  int all = launch->runners;
  if (expected && enough < all) {
    launch->runners = (int)enough;
    launch->deadline = monotonic_nanoseconds() + PATIENCE_NANOSECONDS;
    cufc_workers_share(take_part, launch, launch->runners - 1);
    launch->runners = all;
    launch->deadline = 0;
  }
  if (launch->next_team < launch->teams && !launch->error) cufc_workers_share(take_part, launch, all - 1);
  *last_time = launch->nanoseconds;
}

static void start_up(void) {
  pthread_key_create(&host_thread_key, end_host_thread);
  cufc_catch_faults();
}

int cufc_cpu_execute(const CufcKernel *kernel, CufcDim3 grid, CufcDim3 block, size_t dynamic_shared_bytes,
                     const void *parameters, char *message, size_t message_size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_up);
  if (!volume(grid) || !volume(block)) return 0;
  Launch launch = {.kernel = kernel,
                   .parameters = parameters,
                   .grid = grid,
                   .block = block,
                   .message = message,
                   .message_size = message_size};
  plan(&launch, dynamic_shared_bytes);
  if (kernel->flags & CUFC_CHECKED) check_launch_begins(&launch);
  if (needs_fibers(kernel))
    cufc_workers_share(take_part, &launch, launch.runners - 1);
  else
    run_adaptively(&launch);
  // A runner that finds no memory for its stacks leaves its share to the others. If all did, one tries alone.
  if (launch.next_team < launch.teams && !launch.error) {
    launch.runners = 1;
    take_part(&launch);
  }
  if (launch.is_checked) check_launch_ends(&launch);
  if (launch.printed) fflush(stdout);
  return launch.error;
}
