// The CPU posing as a CUDA device: the same limits and error codes, but every operation is finished when it returns.
#include "runtime/core/runtime.h"
#include "runtime/cpu/arena.h"
#include "runtime/cpu/check.h"
#include "runtime/cpu/execute.h"
#include "runtime/cpu/memory.h"
#include "runtime/cpu/streams.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 16, THREADS_PER_PROCESSOR = 2048, BLOCKS_PER_PROCESSOR = 32, ATTRIBUTE_COUNT = 148 };

// The limits are those of compute capability 9.0. What is not listed is 0.
static const int attributes[ATTRIBUTE_COUNT] = {
    [cudaDevAttrMaxThreadsPerBlock] = 1024,
    [cudaDevAttrMaxBlockDimX] = 1024,
    [cudaDevAttrMaxBlockDimY] = 1024,
    [cudaDevAttrMaxBlockDimZ] = 64,
    [cudaDevAttrMaxGridDimX] = INT_MAX,
    [cudaDevAttrMaxGridDimY] = 65535,
    [cudaDevAttrMaxGridDimZ] = 65535,
    [cudaDevAttrMaxSharedMemoryPerBlock] = 48 << 10,
    [cudaDevAttrMaxSharedMemoryPerBlockOptin] = 227 << 10,
    [cudaDevAttrMaxSharedMemoryPerMultiprocessor] = 228 << 10,
    [cudaDevAttrTotalConstantMemory] = 64 << 10,
    [cudaDevAttrWarpSize] = 32,
    [cudaDevAttrMaxPitch] = INT_MAX,
    [cudaDevAttrMaxRegistersPerBlock] = 65536,
    [cudaDevAttrMaxRegistersPerMultiprocessor] = 65536,
    [cudaDevAttrMaxThreadsPerMultiProcessor] = THREADS_PER_PROCESSOR,
    [cudaDevAttrMaxBlocksPerMultiprocessor] = BLOCKS_PER_PROCESSOR,
    [cudaDevAttrTextureAlignment] = 256,
    [cudaDevAttrComputeCapabilityMajor] = 9,
    [cudaDevAttrCanMapHostMemory] = 1,
    [cudaDevAttrUnifiedAddressing] = 1,
    [cudaDevAttrManagedMemory] = 1,
    [cudaDevAttrConcurrentManagedAccess] = 1,
    [cudaDevAttrCooperativeLaunch] = 1,
    [cudaDevAttrHostRegisterSupported] = 1,
    [cudaDevAttrMemoryPoolsSupported] = 1,
    // Nominal figures, since programs divide by them.
    [cudaDevAttrClockRate] = 1000000,
    [cudaDevAttrMemoryClockRate] = 1000000,
    [cudaDevAttrGlobalMemoryBusWidth] = 128,
    [cudaDevAttrSingleToDoublePrecisionPerfRatio] = 2,
};

static Backend cpu;
static _Atomic unsigned device_flags;
static _Atomic bool peers[MOST_DEVICES][MOST_DEVICES];
static _Atomic size_t limits[] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

static int check_device(int device) { return device >= 0 && device < cpu.device_count ? 0 : cudaErrorInvalidDevice; }
static int activate(int *device, bool insist) { return (void)insist, check_device(*device); }
static int current_device(int otherwise) { return otherwise; }
static int reset(void) {
  cpu_fault = 0;
  return 0;
}
static int set_profiling(bool on) { return (void)on, 0; }
static int driver_version(int *version) { return *version = 13000, 0; }
static int total_memory(size_t *bytes, int device) { return *bytes = arena_capacity(), check_device(device); }
static int free_memory(size_t *bytes) { return *bytes = arena_available() + check_released_bytes(), cpu_fault; }
static int set_flags(unsigned flags) {
  device_flags = flags;
  return 0;
}
static int get_flags(unsigned *flags) { return *flags = device_flags | cudaDeviceMapHost, 0; }

static int attribute(int *value, int which, int device) {
  TRY(check_device(device));
  if (which < 1 || which >= ATTRIBUTE_COUNT) return cudaErrorInvalidValue;
  *value = which == cudaDevAttrMultiProcessorCount ? cufc_cpu_worker_count()
           : which == cudaDevAttrPciBusId          ? device
                                                   : attributes[which];
  return 0;
}

static int device_name(char *name, int size, int device) {
  snprintf(name, size, "cufc CPU back end");
  return check_device(device);
}

static int check_limit(int which) {
  return which >= 0 && (size_t)which < sizeof limits / sizeof *limits ? 0 : cudaErrorUnsupportedLimit;
}

static int get_limit(size_t *value, int which) {
  TRY(check_limit(which));
  *value = limits[which];
  return 0;
}

static int set_limit(int which, size_t value) {
  TRY(check_limit(which));
  limits[which] = value;
  return 0;
}

static int can_access_peer(int *can, int device, int peer) {
  *can = device != peer;
  return check_device(device) ? cudaErrorInvalidDevice : check_device(peer);
}

static int set_peer_access(int peer, bool enable) {
  if (check_device(peer) || peer == this_thread.device) return cudaErrorInvalidDevice;
  if (peers[this_thread.device][peer] == enable)
    return enable ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled;
  peers[this_thread.device][peer] = enable;
  return 0;
}

void *memory_take(size_t bytes, CufcSpace space) {
  void *address;
  if (space == CUFC_DEVICE) return arena_allocate(bytes);
  return posix_memalign(&address, 256, bytes) ? NULL : address;
}

void memory_give_back(void *address, size_t bytes, CufcSpace space) {
  if (space == CUFC_DEVICE)
    arena_release(address, bytes);
  else
    free(address);
}

static int allocate(void **address, size_t bytes, CufcSpace space) {
  TRY(cpu_fault);
  *address = (checking ? check_allocate : memory_take)(bytes, space);
  return *address ? 0 : cudaErrorMemoryAllocation;
}

static void release_now(void *address, size_t bytes, CufcSpace space) {
  if (checking)
    check_release(address);
  else
    memory_give_back(address, bytes, space);
}

static int release(void *address, size_t bytes, CufcSpace space, bool reusable) {
  (void)reusable;
  release_now(address, bytes, space);
  return check_device_wait();
}

static int allocate_in_stream(void **address, size_t bytes, void *stream) {
  TRY(check_stream(stream));
  return allocate(address, bytes, CUFC_DEVICE);
}

typedef struct {
  void *address;
  size_t bytes;
} Release;

static int run_release(const void *data) {
  release_now(((const Release *)data)->address, ((const Release *)data)->bytes, CUFC_DEVICE);
  return 0;
}

static int release_in_stream(void *address, size_t bytes, void *stream) {
  return submit_release(stream, run_release, &(Release){address, bytes}, sizeof(Release));
}

static int register_host(void *address, size_t bytes, unsigned flags) {
  return (void)address, (void)bytes, (void)flags, cpu_fault;
}
static int unregister_host(void *address) { return (void)address, cpu_fault; }

// Only the runtime allocates device memory here.
static void locate_foreign(const void *address, Place *place) { (void)address, (void)place; }

static int advise(const void *address, size_t bytes, int advice, int device) {
  (void)address, (void)bytes;
  if (advice < cudaMemAdviseSetReadMostly || advice > cudaMemAdviseUnsetAccessedBy) return cudaErrorInvalidValue;
  return device == cudaCpuDeviceId || advice <= cudaMemAdviseUnsetReadMostly ? 0 : check_device(device);
}

static int prefetch(const void *address, size_t bytes, int device, void *stream) {
  TRY(check_stream(stream));
  return advise(address, bytes, cudaMemAdviseSetAccessedBy, device);
}

static int run_move(const void *data) {
  const View *views = data;
  move_on_host(&views[0], &views[1]);
  return 0;
}

static int move(const View *to, const View *from, void *stream) {
  View views[] = {*to, *from};
  return submit(stream, run_move, views, sizeof views);
}

typedef struct {
  char *to;
  const char *from;
  size_t to_pitch, from_pitch, width, rows;
} RowCopy;

static int run_copy(const void *data) {
  const RowCopy *copy = data;
  for (size_t row = 0; row < copy->rows; row++)
    memmove(copy->to + row * copy->to_pitch, copy->from + row * copy->from_pitch, copy->width);
  return 0;
}

static int copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
                     void *stream) {
  return submit(stream, run_copy, &(RowCopy){to, from, to_pitch, from_pitch, width, rows}, sizeof(RowCopy));
}

static int copy(void *to, const void *from, size_t bytes, void *stream) {
  return copy_rows(to, 0, from, 0, bytes, 1, stream);
}

typedef struct {
  void *to;
  unsigned value;
  int width;
  size_t count;
} Fill;

static int run_fill(const void *data) {
  Fill job = *(const Fill *)data;
  if (job.width == 1) memset(job.to, (int)job.value, job.count);
  for (size_t i = 0; job.width == 2 && i < job.count; i++) ((uint16_t *)job.to)[i] = (uint16_t)job.value;
  for (size_t i = 0; job.width == 4 && i < job.count; i++) ((uint32_t *)job.to)[i] = job.value;
  return 0;
}

static int set(void *to, unsigned value, int width, size_t count, void *stream) {
  return submit(stream, run_fill, &(Fill){to, value, width, count}, sizeof(Fill));
}

static int run_reduce(const void *data) {
  const ReduceJob *job = data;
  reduce_on_host(job);
  *job->header.done = 1;
  return 0;
}

static int reduce(const ReduceJob *job, void *stream) { return submit(stream, run_reduce, job, sizeof *job); }

// Registers never limit it.
static int occupancy(Launch *launch, int *blocks) {
  enum { SHARED_BYTES_RESERVED = 1024 };
  int warp = attributes[cudaDevAttrWarpSize];
  int threads = (launch->block.x * launch->block.y * launch->block.z + warp - 1) / warp * warp;
  long long shared_bytes = launch->kernel->shared_bytes + launch->shared_bytes + SHARED_BYTES_RESERVED;
  *blocks = (int)smaller(smaller(THREADS_PER_PROCESSOR / threads, BLOCKS_PER_PROCESSOR),
                         attributes[cudaDevAttrMaxSharedMemoryPerMultiprocessor] / shared_bytes);
  return 0;
}

// CufcKernel.state points to this, once the program has set anything.
typedef struct {
  int dynamic_bytes, carveout;
} Settings;

static Settings settings_of(const CufcKernel *kernel) {
  if (kernel->state) return *(Settings *)kernel->state;
  return (Settings){attributes[cudaDevAttrMaxSharedMemoryPerBlock] - kernel->shared_bytes,
                    cudaSharedmemCarveoutDefault};
}

static int kernel_attributes(Launch *launch, int values[KERNEL_ATTRIBUTE_COUNT]) {
  const CufcKernel *kernel = launch->kernel;
  memset(values, 0, KERNEL_ATTRIBUTE_COUNT * sizeof *values);
  values[KERNEL_MOST_THREADS] = kernel->max_threads ? kernel->max_threads : attributes[cudaDevAttrMaxThreadsPerBlock];
  values[KERNEL_SHARED_BYTES] = kernel->shared_bytes;
  values[KERNEL_LOCAL_BYTES] = (int)smaller(kernel->frame_bytes, INT_MAX);
  values[KERNEL_PTX_VERSION] = values[KERNEL_BINARY_VERSION] = 10 * attributes[cudaDevAttrComputeCapabilityMajor];
  values[KERNEL_DYNAMIC_BYTES] = settings_of(kernel).dynamic_bytes;
  values[KERNEL_CARVEOUT] = settings_of(kernel).carveout;
  return 0;
}

static int tune_kernel(Launch *launch, Tuning tuning, int value) {
  Settings settings = settings_of(launch->kernel);
  settings.dynamic_bytes = (int)larger(settings.dynamic_bytes, launch->shared_bytes);
  if (tuning == TUNE_CARVEOUT) settings.carveout = value;
  if (!launch->kernel->state) launch->kernel->state = must_allocate(sizeof settings);
  *(Settings *)launch->kernel->state = settings;
  return 0;
}

// A GPU reports a fault at the next wait, not at the launch, and so do we.
static int execute(Launch *launch) {
  int status = cufc_cpu_execute(launch->kernel, launch->grid, launch->block, launch->shared_bytes, launch->parameters,
                                launch->message, sizeof launch->message);
  if (status == CHECK_FAILED) check_announce(launch);
  if (!is_fault(status)) return status;
  note_detail(launch->message);
  cpu_fault = status;
  return 0;
}

typedef struct {
  Launch launch;
  _Alignas(16) char parameters[];
} KeptLaunch;

static size_t kept_bytes(const Launch *launch) { return sizeof(KeptLaunch) + launch->kernel->parameter_bytes; }

static KeptLaunch *keep_launch(const Launch *launch) {
  KeptLaunch *kept = must_allocate(kept_bytes(launch));
  kept->launch = *launch;
  memcpy(kept->parameters, launch->parameters, launch->kernel->parameter_bytes);
  return kept;
}

static int run_kept_launch(const void *data) {
  const KeptLaunch *kept = data;
  Launch launch = kept->launch;
  launch.parameters = (char *)kept->parameters;
  return execute(&launch);
}

static int graph_update(void *executable, void *node, Launch *launch) {
  KeptLaunch *kept = keep_launch(launch);
  int status = replace_task_data(executable, node, kept);
  free(kept);
  return status;
}

static int launch_kernel(Launch *launch) {
  int status;
  if (stream_is_captured(launch->stream)) {
    KeptLaunch *kept = keep_launch(launch);
    status = submit(launch->stream, run_kept_launch, kept, kept_bytes(launch));
    free(kept);
    return status;
  }
  TRY(check_stream(launch->stream));
  if (profiling) launch->begun = profile_begin(launch->stream);
  arena_open();
  status = execute(launch);
  arena_close();
  return status;
}

const Backend *cpu_start(void) {
  long long count = environment_number("CUFC_CPU_DEVICES", 1);
  if (count < 1 || count > MOST_DEVICES) die(NULL, "CUFC_CPU_DEVICES must be from 1 to %d", MOST_DEVICES);
  arena_start();
  cpu = (Backend){
      .device_count = (int)count,
      .activate = activate,
      .current_device = current_device,
      .attribute = attribute,
      .device_name = device_name,
      .total_memory = total_memory,
      .free_memory = free_memory,
      .driver_version = driver_version,
      .get_limit = get_limit,
      .set_limit = set_limit,
      .set_flags = set_flags,
      .get_flags = get_flags,
      .can_access_peer = can_access_peer,
      .set_peer_access = set_peer_access,
      .set_profiling = set_profiling,
      .synchronize = check_device_wait,
      .reset = reset,
      .allocate = allocate,
      .release = release,
      .allocate_in_stream = allocate_in_stream,
      .release_in_stream = release_in_stream,
      .register_host = register_host,
      .unregister_host = unregister_host,
      .locate = locate_foreign,
      .prefetch = prefetch,
      .advise = advise,
      .copy = copy,
      .copy_rows = copy_rows,
      .set = set,
      .move = move,
      .reduce = reduce,
      .launch = launch_kernel,
      .occupancy = occupancy,
      .kernel_attributes = kernel_attributes,
      .tune_kernel = tune_kernel,
      .graph_update = graph_update,
      .inspect = checking ? check_inspect : NULL,
      .was_released = checking ? check_was_released : NULL,
      .note_release = checking ? check_note_release : NULL,
  };
  add_stream_functions(&cpu);
  return &cpu;
}
