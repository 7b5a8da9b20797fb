// The table of host ranges that have a copy on a device.
#include "runtime/offload/mapping.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Mapping **items; // in order of address, and apart
  int count, capacity;
} Table;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Table *tables;

void lock_mappings(void) { pthread_mutex_lock(&lock); }
void unlock_mappings(void) { pthread_mutex_unlock(&lock); }

static Table *table(void) {
  static Table empty;
  return tables ? &tables[this_thread.device] : &empty;
}

bool needs_mapping(const View *view) {
  if (!view->base) return false;
  // Asking the driver costs a microsecond, and one of our mappings already says that it is host memory.
  if (mapping_over(view->base, view->base + 1)) return true;
  return !backend || !is_on_device(locate(view->base).space);
}

void host_range(const View *view, char **start, char **end) {
  *start = *end = view->base;
  if (view_count(view)) view_span(view, start, end);
}

// The index of the first mapping that ends after the address.
static int position_in(const Table *own, const char *address) {
  int low = 0, high = own->count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (own->items[middle]->end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

Mapping *mapping_over(const char *start, const char *end) {
  int position = position_in(table(), start);
  return position < table()->count && table()->items[position]->start < end ? table()->items[position] : NULL;
}

Mapping *mapping_after(const Mapping *mapping, const char *end) {
  return mapping->end < end ? mapping_over(mapping->end, end) : NULL;
}

Mapping *mapping_of_device(const char *address) {
  for (int i = 0; i < table()->count; i++) {
    Mapping *mapping = table()->items[i];
    if (address >= mapping->device && address < device_address(mapping, mapping->end)) return mapping;
  }
  return NULL;
}

// The copy is aligned as the original is, since a later part of it may need more than its start has.
static size_t lead_of(AddressRange range) { return (uintptr_t)range.start % 16; }
char *copy_start(const Block *block, AddressRange range) { return block->start + lead_of(range); }

Block *allocate_copy(AddressRange range, const char *name, const char *site) {
  Block *block;
  enter_or_die(site);
  int status = block_allocate(&block, range.end - range.start + lead_of(range), CUFC_DEVICE, OWNER_RUNTIME, site);
  if (status == cudaErrorMemoryAllocation)
    die(site, "out of device memory: cannot make a copy of %td bytes of host data", range.end - range.start);
  check(status, site, "allocating memory");
  strncat(block->name, name, sizeof block->name - 1);
  return block;
}

Mapping *mapping_create(char *start, char *end, char *device, const char *name, const char *site) {
  enter_or_die(site);
  if (!tables) tables = must_allocate(backend->device_count * sizeof *tables);
  Mapping *mapping = must_allocate(sizeof *mapping);
  *mapping = (Mapping){.start = start, .end = end, .device = device};
  if (!device) {
    mapping->block = allocate_copy((AddressRange){start, end}, name, site);
    mapping->device = copy_start(mapping->block, (AddressRange){start, end});
  }
  Table *own = table();
  if (own->count == own->capacity) {
    own->capacity = 2 * own->capacity + 64;
    Mapping **grown = realloc(own->items, own->capacity * sizeof(Mapping *));
    if (!grown) die(site, "out of host memory");
    own->items = grown;
  }
  int position = position_in(own, start);
  memmove(own->items + position + 1, own->items + position, (own->count++ - position) * sizeof(Mapping *));
  return own->items[position] = mapping;
}

// Every free() of the program asks whether a watched mapping starts at its address, so most get their answer here,
// with no lock.
static _Atomic int *watched_count(const void *address) {
  enum { BITS = 10 };
  static _Atomic int counts[1 << BITS];
  return &counts[(uintptr_t)address * 0x9e3779b97f4a7c15ULL >> (64 - BITS)];
}

static void remove_from(Table *own, Mapping *mapping) {
  int position = position_in(own, mapping->start);
  if (mapping->is_watched) --*watched_count(mapping->start);
  memmove(own->items + position, own->items + position + 1, (--own->count - position) * sizeof(Mapping *));
  if (mapping->block) block_release(mapping->block);
  for (Attachment *next; mapping->attachments; mapping->attachments = next) {
    next = mapping->attachments->next;
    free(mapping->attachments);
  }
  for (OpenArray *next; mapping->open_arrays; mapping->open_arrays = next) {
    next = mapping->open_arrays->next;
    free(mapping->open_arrays);
  }
  free(mapping);
}

void mapping_remove(Mapping *mapping) { remove_from(table(), mapping); }

void mapping_end_with_allocation(Mapping *mapping) {
  if (!mapping->is_watched) ++*watched_count(mapping->start);
  mapping->is_watched = true;
}

void end_declared_copies(const void *freed) {
  if (!*watched_count(freed)) return;
  lock_mappings();
  for (Table *own = tables; own < tables + backend->device_count; own++) {
    int position = position_in(own, freed);
    Mapping *mapping = position < own->count ? own->items[position] : NULL;
    if (!mapping || mapping->start != freed || !mapping->is_watched) continue;
    mapping->is_permanent = false;
    mapping->dynamic = 0;
    if (!mapping->structured) remove_from(own, mapping); // otherwise the end of its region does
  }
  unlock_mappings();
}

bool holds_section_of(const Mapping *mapping, const char *open_array) {
  const OpenArray *known = mapping->open_arrays;
  while (known && known->start != open_array) known = known->next;
  return known;
}

void mapping_add_section_of(Mapping *mapping, const char *open_array) {
  if (holds_section_of(mapping, open_array)) return;
  OpenArray *added = must_allocate(sizeof *added);
  *added = (OpenArray){open_array, mapping->open_arrays};
  mapping->open_arrays = added;
}

void store_attached(const Mapping *parent, Attachment *link, bool is_overwritten, const char *site) {
  char *value[LARGEST_COMPONENT / sizeof(char *)];
  memcpy(value, link->component, link->bytes);
  // Only a section of the target may be present, so its copy can start further on.
  Mapping *child = needs_mapping(&(View){.base = value[0]}) ? mapping_over(value[0], LAST_ADDRESS) : NULL;
  if (child && link->count) {
    child->is_newer = true; // a kernel can now write to it without naming it
    value[0] = device_address(child, value[0]);
  }
  if (!is_overwritten && !memcmp(link->stored, value, link->bytes)) return;
  memcpy(link->stored, value, link->bytes);
  check(transfer_bytes(device_address(parent, link->component), value, link->bytes, this_thread.default_stream), site,
        "attaching a component");
}

void mapping_copy(Mapping *mapping, const View *view, bool to_device, const char *site) {
  View host, device;
  char *start, *end;
  // A constant may be the argument for a dummy that a kernel could have written, but did not.
  if (!to_device && storage_at(mapping->start) == STORAGE_CONSTANT) return;
  if (view)
    host = *view;
  else
    view_of_run(&host, mapping->start, 1, mapping->end - mapping->start);
  device = host;
  device.base = device_address(mapping, host.base);
  host_range(&host, &start, &end);
  // Each side keeps its own addresses in attached components, which the host may have pointed elsewhere since.
  for (Attachment *link = mapping->attachments; link && !to_device; link = link->next)
    if (link->component >= start && link->component < end) memcpy(link->kept, link->component, link->bytes);
  assign(to_device ? &device : &host, to_device ? &host : &device, 0, site);
  for (Attachment *link = mapping->attachments; link; link = link->next) {
    if (link->component < start || link->component >= end) continue;
    if (to_device)
      store_attached(mapping, link, true, site);
    else
      memcpy(link->component, link->kept, link->bytes);
  }
}
