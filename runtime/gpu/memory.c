// GPU memory and copies. Released blocks are kept for reuse, since the driver takes up to milliseconds to allocate.
#include "runtime/gpu/driver.h"
#include <pthread.h>
#include <string.h>

typedef struct {
  void *address;
  size_t bytes;
  CufcSpace space;
  int device;
} Spare;

// What is kept is hidden from CUDA's libraries and from other processes, so it stays a small share of the device.
enum { MOST_SPARES = 128, SHARE_OF_DEVICE = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Spare spares[MOST_SPARES]; // oldest first
static int spare_count;
static size_t spare_bytes, most_spare_bytes;

static size_t rounded(size_t bytes) { return (bytes + 511) / 512 * 512; }

static int give_back(void *address, CufcSpace space) {
  return space == CUFC_PINNED ? CALL(cuMemFreeHost, address) : CALL(cuMemFree_v2, address);
}

static Spare take_spare(int index) {
  Spare spare = spares[index];
  memmove(&spares[index], &spares[index + 1], (--spare_count - index) * sizeof spare);
  spare_bytes -= spare.bytes;
  return spare;
}

static void drop_oldest(void) {
  Spare spare = take_spare(0);
  give_back(spare.address, spare.space);
}

void empty_cache(void) {
  pthread_mutex_lock(&lock);
  while (spare_count) drop_oldest();
  pthread_mutex_unlock(&lock);
}

static void *reuse(size_t bytes, CufcSpace space) {
  void *address = NULL;
  pthread_mutex_lock(&lock);
  for (int i = spare_count - 1; i >= 0 && !address; i--)
    if (spares[i].bytes == bytes && spares[i].space == space && spares[i].device == this_thread.device)
      address = take_spare(i).address;
  pthread_mutex_unlock(&lock);
  return address;
}

static bool keep(void *address, size_t bytes, CufcSpace space) {
  pthread_mutex_lock(&lock);
  if (!most_spare_bytes && !CALL(cuDeviceTotalMem_v2, &most_spare_bytes, this_thread.device))
    most_spare_bytes /= SHARE_OF_DEVICE;
  bool fits = bytes <= most_spare_bytes;
  if (fits) {
    while (spare_count == MOST_SPARES || spare_bytes + bytes > most_spare_bytes) drop_oldest();
    spares[spare_count++] = (Spare){address, bytes, space, this_thread.device};
    spare_bytes += bytes;
  }
  pthread_mutex_unlock(&lock);
  return fits;
}

static int ask_driver(void **address, size_t bytes, CufcSpace space) {
  if (space == CUFC_MANAGED) return CALL(cuMemAllocManaged, address, bytes, cudaMemAttachGlobal);
  if (space == CUFC_PINNED) return CALL(cuMemHostAlloc, address, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
  return CALL(cuMemAlloc_v2, address, bytes);
}

static int allocate(void **address, size_t bytes, CufcSpace space) {
  bytes = rounded(bytes);
  if ((*address = reuse(bytes, space))) return 0;
  int status = ask_driver(address, bytes, space);
  if (status != cudaErrorMemoryAllocation) return status;
  empty_cache();
  return ask_driver(address, bytes, space);
}

static int release(void *address, size_t bytes, CufcSpace space, bool reusable) {
  TRY(wait_for_device());
  return reusable && keep(address, rounded(bytes), space) ? 0 : give_back(address, space);
}

static int allocate_in_stream(void **address, size_t bytes, void *stream) {
  int status = CALL(cuMemAllocAsync, address, rounded(bytes), stream);
  if (status != cudaErrorMemoryAllocation) return status;
  empty_cache();
  return CALL(cuMemAllocAsync, address, rounded(bytes), stream);
}

static int release_in_stream(void *address, size_t bytes, void *stream) {
  (void)bytes;
  return CALL(cuMemFreeAsync, address, stream);
}

static int free_memory(size_t *bytes) {
  size_t total;
  empty_cache();
  return CALL(cuMemGetInfo_v2, bytes, &total);
}

static void locate_foreign(const void *address, Place *place) {
  static const int wanted[] = {POINTER_TYPE, POINTER_IS_MANAGED, POINTER_DEVICE, POINTER_START, POINTER_SIZE};
  int type = 0, managed = 0, device = 0;
  char *start = NULL;
  size_t size = 0;
  void *answers[] = {&type, &managed, &device, &start, &size};
  if (driver.cuPointerGetAttributes(sizeof wanted / sizeof *wanted, wanted, answers, address) || !type) return;
  CufcSpace space = managed ? CUFC_MANAGED : type == MEMORY_HOST ? CUFC_PINNED : CUFC_DEVICE;
  *place = (Place){space, device < 0 ? this_thread.device : device, start, start + size, NULL};
}

static int register_host(void *address, size_t bytes, unsigned flags) {
  return CALL(cuMemHostRegister_v2, address, bytes, flags);
}
static int unregister_host(void *address) { return CALL(cuMemHostUnregister, address); }

static int prefetch(const void *address, size_t bytes, int device, void *stream) {
  Block *block = block_find(address);
  if (block) block->is_placed = true;
  return CALL(cuMemPrefetchAsync, address, bytes, device, stream);
}

static int advise(const void *address, size_t bytes, int advice, int device) {
  Block *block = block_find(address);
  if (block) block->is_placed = block->is_advised = true;
  return CALL(cuMemAdvise, address, bytes, advice, device);
}

static int copy(void *to, const void *from, size_t bytes, void *stream) {
  return CALL(cuMemcpyAsync, to, from, bytes, stream);
}

static int copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t rows,
                     void *stream) {
  RowCopy copy = {.from = {.memory_type = MEMORY_UNIFIED, .device = from, .pitch = from_pitch},
                  .to = {.memory_type = MEMORY_UNIFIED, .device = to, .pitch = to_pitch},
                  .width = width,
                  .height = rows};
  return CALL(cuMemcpy2DAsync_v2, &copy, stream);
}

static int set(void *to, unsigned value, int width, size_t count, void *stream) {
  if (width == 1) return CALL(cuMemsetD8Async, to, value, count, stream);
  if (width == 2) return CALL(cuMemsetD16Async, to, value, count, stream);
  return CALL(cuMemsetD32Async, to, value, count, stream);
}

void add_memory_functions(Backend *gpu) {
  gpu->free_memory = free_memory;
  gpu->allocate = allocate;
  gpu->release = release;
  gpu->allocate_in_stream = allocate_in_stream;
  gpu->release_in_stream = release_in_stream;
  gpu->register_host = register_host;
  gpu->unregister_host = unregister_host;
  gpu->locate = locate_foreign;
  gpu->prefetch = prefetch;
  gpu->advise = advise;
  gpu->copy = copy;
  gpu->stage = gpu_stage;
  gpu->copy_rows = copy_rows;
  gpu->set = set;
}
