// The CUDA driver's API, declared here so that building needs no toolkit, and what the GPU back end's files share.
#ifndef CUFC_GPU_DRIVER_H
#define CUFC_GPU_DRIVER_H

#include "runtime/core/runtime.h"
#include "runtime/gpu/nvrtc.h"

// Device addresses are declared as pointers, which the ABI passes just like CUdeviceptr.
typedef struct {
  size_t x, y;
  int memory_type;
  const void *host, *device, *array;
  size_t pitch;
} CopySide;

typedef struct {
  CopySide from, to;
  size_t width, height;
} RowCopy;

typedef struct {
  int id;
  union {
    char padding[64];
    void *alignment;
    int cooperative, overlaps;
    CufcDim3 cluster;
  } value;
} LaunchAttribute;

typedef struct {
  CufcDim3 grid, block;
  unsigned shared_bytes;
  void *stream;
  LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfiguration;

typedef struct {
  void *function;
  CufcDim3 grid, block;
  unsigned shared_bytes;
  void **parameters, **extra;
} KernelNode;

enum { MEMORY_HOST = 1, MEMORY_UNIFIED = 4 };
enum { POINTER_TYPE = 2, POINTER_IS_MANAGED = 8, POINTER_DEVICE = 9, POINTER_START = 11, POINTER_SIZE = 12 };
enum { FUNCTION_LARGE_CLUSTERS = 14 };
enum { LAUNCH_COOPERATIVE = 2, LAUNCH_CLUSTER = 4, LAUNCH_OVERLAPS = 6 };

#define DRIVER_FUNCTIONS(X)                                                                                            \
  X(cuInit, unsigned)                                                                                                  \
  X(cuDriverGetVersion, int *)                                                                                         \
  X(cuDeviceGetCount, int *)                                                                                           \
  X(cuDeviceGetAttribute, int *, int, int)                                                                             \
  X(cuDeviceGetName, char *, int, int)                                                                                 \
  X(cuDeviceTotalMem_v2, size_t *, int)                                                                                \
  X(cuDeviceCanAccessPeer, int *, int, int)                                                                            \
  X(cuDevicePrimaryCtxRetain, void **, int)                                                                            \
  X(cuDevicePrimaryCtxSetFlags_v2, int, unsigned)                                                                      \
  X(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                                                                \
  X(cuCtxGetCurrent, void **)                                                                                          \
  X(cuCtxSetCurrent, void *)                                                                                           \
  X(cuCtxGetDevice, int *)                                                                                             \
  X(cuCtxSynchronize, void)                                                                                            \
  X(cuCtxGetLimit, size_t *, int)                                                                                      \
  X(cuCtxSetLimit, int, size_t)                                                                                        \
  X(cuCtxEnablePeerAccess, void *, unsigned)                                                                           \
  X(cuCtxDisablePeerAccess, void *)                                                                                    \
  X(cuCtxGetStreamPriorityRange, int *, int *)                                                                         \
  X(cuProfilerStart, void)                                                                                             \
  X(cuProfilerStop, void)                                                                                              \
  X(cuMemGetInfo_v2, size_t *, size_t *)                                                                               \
  X(cuMemAlloc_v2, void **, size_t)                                                                                    \
  X(cuMemAllocManaged, void **, size_t, unsigned)                                                                      \
  X(cuMemAllocAsync, void **, size_t, void *)                                                                          \
  X(cuMemHostAlloc, void **, size_t, unsigned)                                                                         \
  X(cuMemFree_v2, void *)                                                                                              \
  X(cuMemFreeAsync, void *, void *)                                                                                    \
  X(cuMemFreeHost, void *)                                                                                             \
  X(cuMemHostRegister_v2, void *, size_t, unsigned)                                                                    \
  X(cuMemHostUnregister, void *)                                                                                       \
  X(cuPointerGetAttributes, unsigned, const int *, void **, const void *)                                              \
  X(cuMemPrefetchAsync, const void *, size_t, int, void *)                                                             \
  X(cuMemAdvise, const void *, size_t, int, int)                                                                       \
  X(cuMemcpyAsync, void *, const void *, size_t, void *)                                                               \
  X(cuMemcpy2DAsync_v2, const RowCopy *, void *)                                                                       \
  X(cuMemsetD8Async, void *, unsigned char, size_t, void *)                                                            \
  X(cuMemsetD16Async, void *, unsigned short, size_t, void *)                                                          \
  X(cuMemsetD32Async, void *, unsigned, size_t, void *)                                                                \
  X(cuStreamCreateWithPriority, void **, unsigned, int)                                                                \
  X(cuStreamDestroy_v2, void *)                                                                                        \
  X(cuStreamQuery, void *)                                                                                             \
  X(cuStreamSynchronize, void *)                                                                                       \
  X(cuStreamWaitEvent, void *, void *, unsigned)                                                                       \
  X(cuEventCreate, void **, unsigned)                                                                                  \
  X(cuEventDestroy_v2, void *)                                                                                         \
  X(cuEventRecord, void *, void *)                                                                                     \
  X(cuEventQuery, void *)                                                                                              \
  X(cuEventSynchronize, void *)                                                                                        \
  X(cuEventElapsedTime, float *, void *, void *)                                                                       \
  X(cuStreamBeginCapture_v2, void *, int)                                                                              \
  X(cuStreamEndCapture, void *, void **)                                                                               \
  X(cuStreamGetCaptureInfo_v2, void *, int *, unsigned long long *, void **, void *const **, size_t *)                 \
  X(cuGraphInstantiateWithFlags, void **, void *, unsigned long long)                                                  \
  X(cuGraphExecKernelNodeSetParams, void *, void *, const KernelNode *)                                                \
  X(cuGraphLaunch, void *, void *)                                                                                     \
  X(cuGraphDestroy, void *)                                                                                            \
  X(cuGraphExecDestroy, void *)                                                                                        \
  X(cuFuncSetCacheConfig, void *, int)                                                                                 \
  X(cuLinkCreate_v2, unsigned, int *, void **, void **)                                                                \
  X(cuLinkAddData_v2, void *, int, const void *, size_t, const char *, unsigned, int *, void **)                       \
  X(cuLinkComplete, void *, void **, size_t *)                                                                         \
  X(cuLinkDestroy, void *)                                                                                             \
  X(cuModuleLoadData, void **, const void *)                                                                           \
  X(cuModuleGetGlobal_v2, void **, size_t *, void *, const char *)                                                     \
  X(cuModuleGetFunction, void **, void *, const char *)                                                                \
  X(cuFuncGetAttribute, int *, int, void *)                                                                            \
  X(cuFuncSetAttribute, void *, int, int)                                                                              \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, void *, int, size_t)                                           \
  X(cuLaunchKernelEx, const LaunchConfiguration *, void *, void **, void **)

typedef struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
  DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
} Driver;

extern Driver driver;

// The driver and NVRTC raise floating-point exceptions, which the program may have asked to trap.
int mask_traps(void);
void restore_traps(int traps);

#define CALL(name, ...)                                                                                                \
  ({                                                                                                                   \
    int traps_ = mask_traps(), status_ = driver.name(__VA_ARGS__);                                                     \
    if (traps_) restore_traps(traps_);                                                                                 \
    status_;                                                                                                           \
  })

// memory.c
void add_memory_functions(Backend *gpu);
void empty_cache(void);

// compile.c: loads a module for the current device, from the disk cache or through NVRTC
int current_architecture(void);
typedef struct {
  char *bytes;
  size_t size;
} Buffer;
int compile_source(Buffer *code, const char *source, const char *name, const char *const *options, NvrtcOutput output,
                   char message[MESSAGE_SIZE]);
int load_linked(void **module, const CufcImage *image, const char *const *options, char message[MESSAGE_SIZE]);
int load_source(void **module, const char *source, const char *name, const char *const *options,
                char message[MESSAGE_SIZE]);

// kernels.c
typedef struct Function Function;
typedef struct {
  Function *function; // null for the general one
  CufcDim3 fold;      // how many of the launch's blocks each of its own stands for
} Version;
void add_kernel_functions(Backend *gpu);
Function *load_specialized(const Launch *launch, const char *definitions); // null if it cannot
int launch_version(Launch *launch, Version version);

// specialize.c
typedef struct History History;                 // of one kernel on one device
History *new_history(const CufcKernel *kernel); // null if it is never to be specialized
int launch_best_version(History *history, Launch *launch);

// staging.c
bool gpu_stage(char *on_device, const View *on_host, bool to_device, void *stream, int *status);

// graph.c
void add_graph_functions(Backend *gpu);

// builtins.c
bool load_embedded(void **module, const CufcImage *image, int variant);
int gpu_move(const View *to, const View *from, void *stream);
int gpu_reduce(const ReduceJob *job, void *stream);

#endif
