// What a back end provides. Functions act on the calling thread's current device and return CUDA's error codes.
#ifndef CUFC_CORE_BACKEND_H
#define CUFC_CORE_BACKEND_H

#include "abi/abi.h"
#include "cudafor_constants.h"
#include "runtime/core/layout.h"
#include <stdbool.h>
#include <stddef.h>

enum { MESSAGE_SIZE = 1024 };

// The allocation that holds an address.
typedef struct {
  CufcSpace space;
  int device;
  char *start, *end;   // null for plain host memory
  struct Block *block; // null unless the runtime allocated or registered it
} Place;

// The memory that a kernel may touch through one argument. For CONSTANT data it is empty, and starts at the data.
typedef struct {
  char *start, *end;
  int flags;
} Span;

typedef struct {
  CufcKernel *kernel;
  int variant;
  CufcDim3 grid, block;
  long long shared_bytes;
  void *stream;
  char *parameters;
  const char *site;
  Span *spans; // one for each argument if the stream is being captured, else null
  void *begun; // when profiling, the back end stores profile_begin() here once the kernel is compiled and loaded
  char message[MESSAGE_SIZE]; // why it failed, if the code does not say it all
} Launch;

typedef struct {
  Reduction reduction;
  NumberType type;
  View array, mask; // the mask's base may be null
  CufcLaunchHeader header;
  Reduced *result;
} ReduceJob;

// Numbered as the CUDA driver does.
enum {
  KERNEL_MOST_THREADS,
  KERNEL_SHARED_BYTES,
  KERNEL_CONSTANT_BYTES,
  KERNEL_LOCAL_BYTES,
  KERNEL_REGISTERS,
  KERNEL_PTX_VERSION,
  KERNEL_BINARY_VERSION,
  KERNEL_CACHES_LOADS,
  KERNEL_DYNAMIC_BYTES,
  KERNEL_CARVEOUT,
  KERNEL_ATTRIBUTE_COUNT
};

typedef enum { TUNE_NOTHING, TUNE_CARVEOUT, TUNE_CACHE } Tuning;

typedef enum { INSPECT_LIFETIME, INSPECT_BOUNDS, INSPECT_VALUES } Inspection; // each includes those before it

typedef struct {
  int status; // a cudaStreamCaptureStatus; the rest is known only while it is active
  unsigned long long id;
  void *last_node;
} CaptureState;

typedef struct {
  bool is_gpu;
  int device_count;

  // Makes *device current. Unless told to insist, it follows a device that CUDA C has since made current instead.
  int (*activate)(int *device, bool insist);
  int (*current_device)(int otherwise); // what activate would choose, without creating a context
  int (*attribute)(int *value, int which, int device);
  int (*device_name)(char *name, int size, int device);
  int (*total_memory)(size_t *bytes, int device);
  int (*free_memory)(size_t *bytes);
  int (*driver_version)(int *version);
  int (*get_limit)(size_t *value, int which);
  int (*set_limit)(int which, size_t value);
  int (*set_flags)(unsigned flags);
  int (*get_flags)(unsigned *flags);
  int (*can_access_peer)(int *can, int device, int peer);
  int (*set_peer_access)(int peer, bool enable);
  int (*set_profiling)(bool on);
  int (*synchronize)(void);
  int (*reset)(void);

  // Addresses are multiples of 256. Release waits for the device; only a reusable block may be kept for later.
  int (*allocate)(void **address, size_t bytes, CufcSpace space);
  int (*release)(void *address, size_t bytes, CufcSpace space, bool reusable);
  int (*allocate_in_stream)(void **address, size_t bytes, void *stream);
  int (*release_in_stream)(void *address, size_t bytes, void *stream);
  int (*register_host)(void *address, size_t bytes, unsigned flags);
  int (*unregister_host)(void *address);
  void (*locate)(const void *address, Place *place); // for memory that other code allocated
  int (*prefetch)(const void *address, size_t bytes, int device, void *stream);
  int (*advise)(const void *address, size_t bytes, int advice, int device);

  int (*copy)(void *to, const void *from, size_t bytes, void *stream);
  int (*copy_rows)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
                   void *stream);
  // May be null. Makes a whole copy between contiguous device memory and pageable memory and sets *status, or returns
  // false if `copy` would be as fast.
  bool (*stage)(char *on_device, const View *on_host, bool to_device, void *stream, int *status);
  int (*set)(void *to, unsigned value, int width, size_t count, void *stream); // width is 1, 2 or 4 bytes
  // Copies in array element order between views of equal size that the device can reach and that do not overlap.
  int (*move)(const View *to, const View *from, void *stream);
  int (*reduce)(const ReduceJob *job, void *stream);
  int (*launch)(Launch *launch);
  int (*occupancy)(Launch *launch, int *blocks); // on one multiprocessor
  int (*kernel_attributes)(Launch *launch, int values[KERNEL_ATTRIBUTE_COUNT]);
  int (*tune_kernel)(Launch *launch, Tuning tuning, int value); // also allows the launch's dynamic shared memory

  int (*stream_create)(void **stream, unsigned flags, int priority);
  int (*stream_destroy)(void *stream);
  int (*stream_query)(void *stream);
  int (*stream_synchronize)(void *stream);
  int (*stream_wait)(void *stream, void *event, unsigned flags);
  int (*stream_priorities)(int *least, int *greatest);
  int (*event_create)(void **event, unsigned flags);
  int (*event_destroy)(void *event);
  int (*event_record)(void *event, void *stream);
  int (*event_query)(void *event);
  int (*event_synchronize)(void *event);
  int (*event_elapsed)(float *milliseconds, void *start, void *end);

  int (*capture_begin)(void *stream);
  int (*capture_end)(void *stream, void **graph);
  int (*capture_state)(void *stream, CaptureState *state);
  int (*graph_instantiate)(void **executable, void *graph, unsigned long long flags);
  int (*graph_update)(void *executable, void *node, Launch *launch);
  int (*graph_launch)(void *executable, void *stream);
  int (*graph_destroy)(void *graph);
  int (*executable_destroy)(void *executable);

  // Null except under --check. The first ends the run if host code may not use the view.
  void (*inspect)(const View *view, Inspection how, const char *site);
  bool (*was_released)(const char *address);
  void (*note_release)(const struct Block *block);
} Backend;

const Backend *cpu_start(void);

// Returns cudaErrorInsufficientDriver, leaving *started null, only if no NVIDIA driver is installed.
int gpu_start(const Backend **started, char message[MESSAGE_SIZE]);

#endif
