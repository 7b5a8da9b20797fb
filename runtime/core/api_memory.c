// cudaMalloc, cudaFree and their kin, for raw addresses and for Fortran variables.
#include "runtime/core/api.h"

enum { PITCH_ALIGNMENT = 512 };

int api_memory_info(size_t *available, size_t *total) {
  TRY(backend->free_memory(available));
  return backend->total_memory(total, this_thread.device);
}

static int allocate(void **address, long long count, long long element, CufcSpace space, Owner owner,
                    void *const *stream) {
  long long bytes;
  if (count < 0 || __builtin_mul_overflow(count, element, &bytes) || bytes > PTRDIFF_MAX / 2)
    return cudaErrorMemoryAllocation;
  Block *block;
  if (stream) {
    TRY(backend->allocate_in_stream(address, larger(bytes, 1), *stream));
    block = block_adopt(*address, larger(bytes, 1), space, owner, "");
  } else {
    TRY(block_allocate(&block, bytes, space, owner, ""));
  }
  *address = block->start;
  return 0;
}

int api_allocate(void **address, long long bytes, CufcSpace space, void *const *stream) {
  *address = NULL;
  return bytes ? allocate(address, bytes, 1, space, OWNER_PROGRAM, stream) : 0;
}

static long long padded(long long width, long long element) {
  long long unit = larger(PITCH_ALIGNMENT / element, 1);
  return (width + unit - 1) / unit * unit;
}

int api_allocate_pitched(void **address, long long *pitch, long long width, long long height) {
  if (width < 0 || width > INT32_MAX || height < 0) return cudaErrorInvalidValue;
  *pitch = padded(width, 1);
  return allocate(address, height, *pitch, CUFC_DEVICE, OWNER_PROGRAM, NULL);
}

int api_allocate_volume(PitchedPointer *volume, const Extent *extent) {
  long long rows;
  if (extent->depth < 0 || __builtin_mul_overflow(extent->height, extent->depth, &rows)) return cudaErrorInvalidValue;
  volume->width = extent->width;
  volume->height = extent->height;
  return api_allocate_pitched((void **)&volume->address, &volume->pitch, extent->width, rows);
}

static int release(void *address, bool pinned, void *const *stream, bool variable_remains) {
  Place place = locate(address);
  Block *block = place.block;
  if (place.start != address || (place.space == CUFC_PINNED) != pinned) return cudaErrorInvalidValue;
  if (block && (block->owner == OWNER_STATIC || block->owner == OWNER_REGISTERED)) return cudaErrorInvalidValue;
  // The allocatable that owned it will still call free(), which must then do nothing.
  if (block && block->owner == OWNER_ALLOCATABLE && variable_remains) borrow(address);
  size_t bytes = place.end - place.start;
  if (!stream || place.space != CUFC_DEVICE)
    return block ? block_release(block) : backend->release(address, bytes, place.space, false);
  if (block) block_forget(block);
  return backend->release_in_stream(address, bytes, *stream);
}

int api_free(void *address, bool pinned, void *const *stream) {
  return address ? release(address, pinned, stream, true) : 0;
}

static int allocate_variable(Descriptor *variable, Owner owner, const long long *extents, CufcSpace space,
                             void *const *stream) {
  long long count = 1;
  for (int d = 0; d < variable->rank; d++)
    if (extents[d] < 0 || __builtin_mul_overflow(count, extents[d], &count)) return cudaErrorMemoryAllocation;
  void *address;
  TRY(allocate(&address, count, (long long)variable->element, space, owner, stream));
  if (owner == OWNER_ALLOCATABLE) cufc_free(variable->base);
  variable->base = address;
  set_bounds(variable, (long long[]){1, 1}, extents);
  return 0;
}

int cufc_api_allocate_variable(Descriptor *variable, Owner owner, long long count, CufcSpace space,
                               void *const *stream) {
  if (variable->rank > 1 || (!variable->rank && count != 1)) return cudaErrorInvalidValue;
  return allocate_variable(variable, owner, (long long[]){count, 1}, space, stream);
}

int cufc_api_allocate_matrix(Descriptor *variable, Owner owner, long long *pitch, long long width, long long height) {
  if (variable->rank != 2 || width < 0 || width > INT32_MAX) return cudaErrorInvalidValue;
  *pitch = padded(width, (long long)variable->element);
  return allocate_variable(variable, owner, (long long[]){*pitch, height}, CUFC_DEVICE, NULL);
}

int cufc_api_free_variable(Descriptor *variable, Owner owner, void *const *stream) {
  void *address = variable->base;
  if (!address) return 0;
  bool borrowed = owner == OWNER_ALLOCATABLE && is_borrowed(address);
  int status = release(address, locate(address).space == CUFC_PINNED, stream, borrowed || owner == OWNER_POINTER);
  if (status == cudaErrorInvalidValue) return status;
  if (borrowed) end_borrow(address);
  variable->base = NULL;
  return status;
}

int api_register(void *address, long long bytes, long long flags) {
  if (!address || bytes <= 0) return cudaErrorInvalidValue;
  if (block_find(address) || block_find((char *)address + bytes - 1)) return cudaErrorHostMemoryAlreadyRegistered;
  TRY(backend->register_host(address, bytes, (unsigned)flags));
  block_adopt(address, bytes, CUFC_PINNED, OWNER_REGISTERED, "");
  return 0;
}

int api_unregister(void *address) {
  Block *block = block_find(address);
  if (!block) return backend->is_gpu ? backend->unregister_host(address) : cudaErrorHostMemoryNotRegistered;
  return block->owner == OWNER_REGISTERED && block->start == address ? block_release(block) : cudaErrorInvalidValue;
}

int api_symbol(void **address, size_t *bytes, const Descriptor *variable) {
  View view;
  view_from_descriptor(&view, variable);
  CufcSpace space = locate(view.base).space;
  if (!is_on_device(space) && space != CUFC_MANAGED) return cudaErrorInvalidSymbol;
  *address = view.base;
  *bytes = (size_t)view_bytes(&view);
  return 0;
}

// With unified addressing, pinned memory has the same address on both sides.
int api_map(void **device_address, void *host_address) {
  CufcSpace space = locate(host_address).space;
  if (space != CUFC_PINNED && space != CUFC_MANAGED) return cudaErrorInvalidValue;
  *device_address = host_address;
  return 0;
}
