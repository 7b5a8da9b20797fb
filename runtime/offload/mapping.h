// Device copies of host data, for OpenACC, DO CONCURRENT and plain loops. Callers hold the lock.
#ifndef CUFC_OFFLOAD_MAPPING_H
#define CUFC_OFFLOAD_MAPPING_H

#include "runtime/core/runtime.h"

#define LAST_ADDRESS ((char *)UINTPTR_MAX)

enum { LARGEST_COMPONENT = 40 + 24 * CUFC_MAX_RANK };

// A pointer or allocatable component, which has another value on the device.
typedef struct Attachment {
  char *component; // in the host's object; it starts with its target's address
  size_t bytes;
  char kept[LARGEST_COMPONENT];   // the host's value, while the object is copied back
  char stored[LARGEST_COMPONENT]; // the value last given to the device
  int count;
  struct Attachment *next;
} Attachment;

// An assumed-size array, known by its start, of which a data clause has named a section.
typedef struct OpenArray {
  const char *start;
  struct OpenArray *next;
} OpenArray;

typedef struct {
  char *start, *end; // on the host
  char *device;
  Block *block; // null if the program supplied the device memory
  // With no reference it is a cache, which a launch made and the host may take back at any time.
  int structured, dynamic;
  bool is_permanent;
  bool is_watched;      // see mapping_end_with_allocation
  bool is_newer;        // the device may have written to it; of a cache, since the host last had it
  bool is_filled;       // from the host
  bool owes_copy_out;   // by a clause of the region that is closing
  bool awaits_copy_out; // that EXIT DATA asked for; it is done if only a PRESENT clause stood in the way
  long long region;     // that created it
  char *before_stores;  // of a cache: its contents before kernels stored to it, if others may store to the original
  Attachment *attachments;
  OpenArray *open_arrays; // that reach into it
} Mapping;

static inline bool is_cache(const Mapping *mapping) {
  return !mapping->structured && !mapping->dynamic && !mapping->is_permanent;
}

void lock_mappings(void);
void unlock_mappings(void);

bool needs_mapping(const View *view); // it is there, and in memory that the device is not meant to use
// Of an assumed-size array only the start is known.
void host_range(const View *view, char **start, char **end);
Mapping *mapping_over(const char *start, const char *end); // the first that overlaps, or null
Mapping *mapping_after(const Mapping *mapping, const char *end);
Mapping *mapping_of_device(const char *address);
Block *allocate_copy(AddressRange range, const char *name, const char *site);
char *copy_start(const Block *block, AddressRange range);
Mapping *mapping_create(char *start, char *end, char *device, const char *name, const char *site);
void mapping_remove(Mapping *mapping);
void mapping_end_with_allocation(Mapping *mapping); // under whatever name the host frees it
bool holds_section_of(const Mapping *mapping, const char *open_array);
void mapping_add_section_of(Mapping *mapping, const char *open_array);
void mapping_copy(Mapping *mapping, const View *view, bool to_device, const char *site); // a null view: all of it
// Gives the copy of a component the host's bounds, and the address that its target has on the device.
// It copies nothing if the device has been given that value before, unless `is_overwritten`.
void store_attached(const Mapping *parent, Attachment *link, bool is_overwritten, const char *site);
static inline char *device_address(const Mapping *mapping, const char *host) {
  return mapping->device + (host - mapping->start);
}

// cache.c
extern _Atomic int cache_count;
bool is_one_of_several_threads(void);
void cache_range(AddressRange wanted, AddressRange declared, const char *name,
                 const char *site); // which OpenACC has no part of
void cache_prepare_for_stores(Mapping *cache, const char *site);
void release_caches(const char *start, const char *end, HostUse how, const char *site);
void release_all_caches(const char *site);

// segments.c
typedef enum { STORAGE_DYNAMIC, STORAGE_STATIC, STORAGE_CONSTANT } Storage;
Storage storage_at(void *address);

// loans.c
void copy_loans(bool to_device, const char *site); // around a launch from within the host's loop

// openacc.c
void cufc_acc_finish(bool waits, const char *site);
void cufc_acc_select(long long device, const char *site);
extern _Thread_local long long default_queue;

#endif
