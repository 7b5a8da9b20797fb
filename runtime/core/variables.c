// Gives Fortran variables their storage in device, managed, pinned or constant memory, and takes it back.
#include "runtime/core/entries.h"
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { STAT_ALREADY_ALLOCATED = 5014 }; // as gfortran's own ALLOCATE reports it

typedef struct {
  const char *key;
  int device;
  Block *block;
} StaticData;

static pthread_mutex_t static_lock = PTHREAD_MUTEX_INITIALIZER;
static void *static_tree;

static int compare_static(const void *first, const void *second) {
  const StaticData *a = first, *b = second;
  return a->device != b->device ? a->device - b->device : strcmp(a->key, b->key);
}

static int initialize(Block *block, const void *value, size_t bytes) {
  View all;
  view_of_run(&all, block->start, 1, (long long)bytes);
  void *stream;
  TRY(begin_setup(&stream));
  return end_setup(stream, value ? transfer_bytes(block->start, value, bytes, stream) : fill(&all, "", stream));
}

// Static data has a block on each device, except that all devices share what the host can reach.
static int find_static(Block **block, const char *key, size_t bytes, CufcSpace space, const void *value,
                       bool is_undefined, const char *site) {
  StaticData wanted = {key, host_can_reach(space) ? -1 : this_thread.device, NULL};
  int status = 0;
  pthread_mutex_lock(&static_lock);
  StaticData **found = tfind(&wanted, &static_tree, compare_static);
  if (found) {
    *block = (*found)->block;
  } else if (!(status = block_allocate(block, bytes, space, OWNER_STATIC, site))) {
    if (!checking || !is_undefined || host_can_reach(space)) status = initialize(*block, value, bytes);
    size_t key_size = strlen(key) + 1;
    StaticData *entry = must_allocate(sizeof *entry + key_size);
    *entry = (StaticData){memcpy(entry + 1, key, key_size), wanted.device, *block};
    tsearch(entry, &static_tree, compare_static);
  }
  pthread_mutex_unlock(&static_lock);
  if (!status && (size_t)((*block)->end - (*block)->start) < bytes)
    die(site, "'%s' needs %zu bytes here, but was given only %td at %s", key, bytes, (*block)->end - (*block)->start,
        (*block)->site);
  return status;
}

static void report_allocation(int status, size_t bytes, CufcSpace space, const char *site, int *stat) {
  if (stat) *stat = status;
  if (stat || !status) return;
  size_t available;
  if (status != cudaErrorMemoryAllocation) check(status, site, "allocating memory");
  if (bytes == SIZE_MAX) die(site, "out of %s memory: the size in bytes overflows", space_name(space));
  if (space != CUFC_PINNED && !backend->free_memory(&available))
    die(site, "out of %s memory: cannot allocate %zu bytes, with %zu free", space_name(space), bytes, available);
  die(site, "out of %s memory: cannot allocate %zu bytes", space_name(space), bytes);
}

// SIZE_MAX if it overflows.
static size_t bytes_within(const Descriptor *variable, const long long *lower, const long long *upper) {
  size_t bytes = variable->element;
  for (int d = 0; d < variable->rank; d++)
    if (upper[d] < lower[d]) return 0;
  for (int d = 0; d < variable->rank; d++)
    if (__builtin_mul_overflow(bytes, (size_t)upper[d] - (size_t)lower[d] + 1, &bytes)) return SIZE_MAX;
  return bytes;
}

void set_bounds(Descriptor *variable, const long long *lower, const long long *upper) {
  long long stride = (long long)variable->element;
  for (int d = 0; d < variable->rank; d++) {
    variable->dimension[d].lower = lower[d];
    variable->dimension[d].extent = larger(upper[d] - lower[d] + 1, 0);
    variable->dimension[d].stride = stride;
    stride *= variable->dimension[d].extent;
  }
}

static int allocate_storage(char **address, size_t bytes, CufcSpace space, Owner owner, const char *key,
                            const void *value, bool is_undefined, const char *site) {
  if (space == CUFC_HOST) {
    *address = bytes > PTRDIFF_MAX ? NULL : cufc_malloc(bytes ? bytes : 1);
    return *address ? 0 : cudaErrorMemoryAllocation;
  }
  Block *block;
  TRY(key && *key ? find_static(&block, key, bytes, space, value, is_undefined, site)
                  : block_allocate(&block, bytes, space, owner, site));
  *address = block->start;
  if (!*block->name) strncat(block->name, site + strlen(site) + 1, sizeof block->name - 1);
  if (value && !(key && *key)) check(initialize(block, value, bytes), site, "a copy to the device");
  return 0;
}

static bool is_roomy(const char *address, size_t bytes) {
  const Block *block = block_find(address);
  size_t room = block && block->start == address && block->owner == OWNER_ALLOCATABLE ? block->end - block->start : 0;
  return room && bytes <= room && bytes >= room / 2;
}

void cufc_allocate_variable(Descriptor *variable, bool is_pointer, const long long *lower, const long long *upper,
                            CufcSpace space, const char *site, int *stat, const char *key, void *const *at) {
  char *owned = is_pointer ? NULL : variable->base, *address = NULL;
  bool replaces = space & CUFC_REALLOCATE, is_undefined = space & CUFC_UNDEFINED;
  space &= ~(CUFC_REALLOCATE | CUFC_UNDEFINED);
  if (stat) *stat = 0;
  if (replaces && owned && is_roomy(owned, bytes_within(variable, lower, upper))) {
    set_bounds(variable, lower, upper);
    return;
  }
  if (replaces) {
    cufc_free(owned);
    variable->base = owned = NULL;
  }
  if (at) {
    address = *at;
    if (!is_pointer) borrow(address);
  } else if (owned && !(key && *key)) {
    if (!stat) die(site, "the variable to allocate is already allocated");
    *stat = STAT_ALREADY_ALLOCATED;
    return;
  } else {
    enter_or_die(site);
    size_t bytes = bytes_within(variable, lower, upper);
    bool is_sealed = is_pointer && host_can_reach(space) && is_from_flang(variable);
    int status = allocate_storage(&address, is_sealed ? flang_sealed_size(bytes) : bytes, space,
                                  is_pointer ? OWNER_POINTER : OWNER_ALLOCATABLE, key, NULL, is_undefined, site);
    report_allocation(status, bytes, space, site, stat);
    if (status) return;
    if (is_sealed) flang_seal(address, bytes);
  }
  cufc_free(owned);
  variable->base = address;
  set_bounds(variable, lower, upper);
}

static bool serves_as(CufcSpace actual, CufcSpace wanted) {
  return actual == wanted || actual == CUFC_MANAGED || (!host_can_reach(actual) && !host_can_reach(wanted));
}

void cufc_move_home(void **base, long long bytes, CufcSpace space, bool keep, const char *key, const char *site,
                    int *stat) {
  if (stat) *stat = 0;
  if (!*base || space == CUFC_HOST) return;
  if (may_be_ours(*base)) {
    Block *block = block_find(*base);
    bool rebinding = block && block->owner == OWNER_STATIC && *key;
    if (!rebinding && (is_borrowed(*base) || (block && serves_as(block->space, space)))) return;
  }
  enter_or_die(site);
  char *address = NULL;
  int status = allocate_storage(&address, bytes, space, OWNER_ALLOCATABLE, key, keep ? *base : NULL, false, site);
  report_allocation(status, bytes, space, site, stat);
  cufc_free(*base);
  *base = address;
}

void cufc_borrow_address(void **base, void *address) {
  borrow(address);
  cufc_free(*base);
  *base = address;
}

// Returns false if the address is libc's to free.
static bool let_go(void *address) {
  if (end_borrow(address)) return true;
  Block *block = block_find(address);
  if (!block) return false;
  bool registered = block->owner == OWNER_REGISTERED;
  // A fault that this meets stays with the device, and is reported by whatever needs it next.
  if (registered || block->owner == OWNER_ALLOCATABLE || block->owner == OWNER_POINTER) block_release(block);
  return !registered;
}

void cufc_free(void *address) {
  if (!address) return;
  deep_copy_forget(address);
  end_declared_copies(address);
  if (!may_be_ours(address) || !let_go(address)) free(address);
}

bool cufc_unbound(const Descriptor *variable) {
  if (!variable || !variable->base) return true;
  // Another thread may have stored the address, but not yet the bounds.
  if (is_binding_elsewhere()) wait_for_binding();
  if (!several_devices) return false;
  Block *block = block_find(variable->base);
  return block && block->owner == OWNER_STATIC && !host_can_reach(block->space) && block->device != this_thread.device;
}
