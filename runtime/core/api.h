// What the rows of api/cudafor.table call. Those that the shim holds can reach only names that begin with cufc_.
#ifndef CUFC_CORE_API_H
#define CUFC_CORE_API_H

#include "runtime/core/runtime.h"

// Integer arguments arrive as descriptors, so that every kind is accepted.
static inline long long read_integer(const Descriptor *given) {
  const void *at = given->base;
  switch (given->element) {
  case 1: return *(const int8_t *)at;
  case 2: return *(const int16_t *)at;
  case 4: return *(const int32_t *)at;
  default: return *(const int64_t *)at;
  }
}

static inline void write_integer(Descriptor *given, long long value) {
  void *at = given->base;
  switch (given->element) {
  case 1: *(int8_t *)at = (int8_t)value; break;
  case 2: *(int16_t *)at = (int16_t)value; break;
  case 4: *(int32_t *)at = (int32_t)smaller(value, INT32_MAX); break;
  default: *(int64_t *)at = value;
  }
}

static inline void write_real(Descriptor *given, float value) {
  if (given->element == sizeof(double))
    *(double *)given->base = value;
  else
    *(float *)given->base = value;
}

static inline void *read_stream(const Descriptor *given) {
  return (void *)read_integer(given); // NOLINT(performance-no-int-to-ptr)
}

typedef struct {
  long long width, height, depth;
} Extent;

typedef struct {
  char *address;
  long long pitch, width, height;
} PitchedPointer;

typedef struct {
  struct {
    void *array;
    long long x, y, z;
    PitchedPointer volume;
  } from, to;
  Extent extent;
} VolumeCopy;

// api.c

extern _Atomic int api_cache_preference, api_bank_preference;

int cufc_api_enter(void);
int cufc_api_result(int status);
int api_current_device(long long *device);
int api_reset(void);
int api_prefer(_Atomic int *preference, long long value, int most);
int api_create_stream(void **stream, long long flags, long long priority);
int api_stream_settings(void *stream, long long *flags, long long *priority);
int api_destroy_stream(void *stream);
int api_tie_stream(const Descriptor *array, void *stream);

// api_kernel.c

typedef struct {
  long long shared_bytes, constant_bytes, local_bytes;
  int most_threads, registers, ptx_version, binary_version, caches_loads, dynamic_bytes, carveout;
} KernelAttributes;

int api_kernel_attributes(KernelAttributes *attributes, CufcKernelFinder *finder);
int api_set_kernel_attribute(CufcKernelFinder *finder, long long which, long long value);
int api_set_kernel_cache(CufcKernelFinder *finder, long long preference);
int api_occupancy(int *blocks, CufcKernelFinder *finder, long long threads, long long shared_bytes);
int api_best_block(int *grid, int *block, CufcKernelFinder *finder, long long shared_bytes, long long limit);

// graph.c

int api_begin_capture(void *stream, long long mode);
int api_end_capture(void *stream, void **handle);
int api_capture_status(void *stream, int *status);
int api_instantiate(void **executable, void *handle, long long flags);
int api_launch_graph(void *executable, void *stream);
int api_destroy_graph(void *handle);
int api_destroy_executable(void *executable);

// api_memory.c: where there is a stream, the operation is ordered on it

int api_memory_info(size_t *available, size_t *total);
int api_allocate(void **address, long long bytes, CufcSpace space, void *const *stream);
int api_allocate_pitched(void **address, long long *pitch, long long width, long long height);
int api_allocate_volume(PitchedPointer *volume, const Extent *extent);
int api_free(void *address, bool pinned, void *const *stream);
int cufc_api_allocate_variable(Descriptor *variable, Owner owner, long long count, CufcSpace space,
                               void *const *stream);
int cufc_api_allocate_matrix(Descriptor *variable, Owner owner, long long *pitch, long long width, long long height);
int cufc_api_free_variable(Descriptor *variable, Owner owner, void *const *stream);
int api_register(void *address, long long bytes, long long flags);
int api_unregister(void *address);
int api_symbol(void **address, size_t *bytes, const Descriptor *variable);
int api_map(void **device_address, void *host_address);

// api_copy.c

typedef struct {
  void *stream;
  bool asynchronous;
  const char *site;
} When;

When api_now(void);
When api_later(const Descriptor *direction_or_stream, const Descriptor *stream);
int api_set(const Descriptor *to, const Descriptor *value, long long count, When when);
int api_set_rows(const Descriptor *to, long long pitch, const Descriptor *value, long long width, long long height,
                 When when);
int api_set_volume(const PitchedPointer *volume, char value, const Extent *extent);
int api_copy(const Descriptor *to, long long to_offset, const Descriptor *from, long long from_offset, long long count,
             When when);
int api_copy_rows(const Descriptor *to, long long to_pitch, const Descriptor *from, long long from_pitch,
                  long long width, long long height, When when);
int api_copy_volume(const VolumeCopy *copy, When when);

#endif
