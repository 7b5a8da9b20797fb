// Lets the host compiler copy objects that own device, managed or pinned components. While a thread is armed we watch
// its malloc and memcpy; afterwards each new block that copies one of ours is swapped for one in the same space.
#include "runtime/core/entries.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct Record {
  char *start, *end;
  int depth;
  CufcSpace space; // where it belongs
  // Device data is copied here at once. Other data stays in the host block until the end, because the host compiler
  // goes on to copy the components within it.
  Block *twin;
  bool referenced;
  struct Record *next, *previous, *next_to_scan;
} Record;

static _Atomic int armed_threads;
static _Thread_local struct {
  int depth;
  void *tree;
  Record *newest, *to_scan;
} watch;

static bool is_armed(void) { return armed_threads && watch.depth; }

static int compare_records(const void *first, const void *second) {
  const Record *a = first, *b = second;
  return a->end <= b->start ? -1 : b->end <= a->start;
}

static Record *record_around(const void *address) {
  Record key = {.start = (char *)address, .end = (char *)address + 1};
  Record **found = tfind(&key, &watch.tree, compare_records);
  return found ? *found : NULL;
}

static Record *record_at(const void *address) {
  Record *record = record_around(address);
  return record && record->start == address ? record : NULL;
}

// Where the data for that address is now. flang copies some arrays piece by piece, so it may lie within a block.
static void *redirected(const void *address) {
  const Record *record = record_around(address);
  return record && record->twin ? record->twin->start + ((const char *)address - record->start) : (void *)address;
}

static void drop(Record *record) {
  tdelete(record, &watch.tree, compare_records);
  *(record->previous ? &record->previous->next : &watch.newest) = record->next;
  if (record->next) record->next->previous = record->previous;
  if (record->twin) block_release(record->twin);
  free(record);
}

static void *remember(char *address, size_t bytes) {
  if (!address) return NULL;
  Record *record = must_allocate(sizeof *record), **found;
  *record = (Record){.start = address, .end = address + (bytes ? bytes : 1), .depth = watch.depth};
  while ((found = tsearch(record, &watch.tree, compare_records)) && *found != record) drop(*found);
  record->next = watch.newest;
  if (watch.newest) watch.newest->previous = record;
  watch.newest = record;
  return address;
}

void deep_copy_forget(void *address) {
  Record *record = is_armed() ? record_at(address) : NULL;
  if (record) drop(record);
}

void *cufc_malloc(size_t bytes) { return is_armed() ? remember(malloc(bytes), bytes) : malloc(bytes); }

void *cufc_realloc(void *address, size_t bytes) {
  Block *block = address && may_be_ours(address) ? block_find(address) : NULL;
  if (!block && !(address && may_be_ours(address) && is_borrowed(address))) {
    deep_copy_forget(address);
    end_declared_copies(address);
    void *moved = realloc(address, bytes);
    return is_armed() ? remember(moved, bytes) : moved;
  }
  void *moved = cufc_malloc(bytes ? bytes : 1);
  if (!moved) return NULL;
  if (block && host_can_reach(block->space))
    memcpy(moved, address, smaller((long long)bytes, block->end - (char *)address));
  cufc_free(address);
  return moved;
}

static void make_twin(Record *record) {
  if (record->twin) return;
  check(block_allocate(&record->twin, record->end - record->start, record->space, OWNER_ALLOCATABLE, ""), NULL,
        "allocating a component for the copy of an object");
}

static void *watched_copy(void *to, const void *from, size_t bytes) {
  Record *target = record_at(to), *source = record_at(from);
  const void *data = redirected(from);
  Place from_place = locate(data);
  bool whole = from_place.start == data || is_borrowed((void *)data);
  if (target && source) target->space = source->space;
  if (target && whole && from_place.space != CUFC_HOST &&
      (!from_place.block || from_place.block->owner != OWNER_REGISTERED))
    target->space = from_place.space == CUFC_CONSTANT ? CUFC_DEVICE : from_place.space;
  if (target && target->space == CUFC_DEVICE) make_twin(target);
  void *destination = redirected(to);
  if (host_can_reach(from_place.space) && host_can_reach(locate(destination).space))
    memmove(destination, data, bytes);
  else
    check(transfer_bytes(destination, data, bytes, this_thread.default_stream), NULL, "copying a device component");
  return to;
}

// OpenMP's clauses have the host compiler copy objects while no thread is armed. Their components then stay where it
// allocates them, until a statement hands them on.
static _Atomic bool expects_private_copies;

void cufc_expect_private_copies(void) { expects_private_copies = true; }

static bool starts_device_block(const void *address) {
  const Block *block = may_be_ours(address) ? block_find(address) : NULL;
  return block && !host_can_reach(block->space);
}

static bool is_private_copy(const void *to, const void *from) {
  return expects_private_copies && (starts_device_block(from) || starts_device_block(to));
}

static void *copy_privately(void *to, const void *from, size_t bytes) {
  enter_or_die(NULL);
  check(transfer_bytes(to, from, bytes, this_thread.default_stream), NULL, "copying a device component for OpenMP");
  return to;
}

void *cufc_memcpy(void *to, const void *from, size_t bytes) {
  if (is_armed() && backend) return watched_copy(to, from, bytes);
  return is_private_copy(to, from) ? copy_privately(to, from, bytes) : memcpy(to, from, bytes);
}

void *cufc_memmove(void *to, const void *from, size_t bytes) {
  if (is_armed() && backend) return watched_copy(to, from, bytes);
  return is_private_copy(to, from) ? copy_privately(to, from, bytes) : memmove(to, from, bytes);
}

void cufc_arm_deep_copy(void) {
  // The host is about to read managed components, which a kernel may still be writing.
  if (backend && !enter()) wait_for_device();
  if (!watch.depth++) armed_threads++;
}

typedef struct {
  uintptr_t lowest, highest; // of the recorded addresses, to pass quickly over plain numbers
  bool replacing;
} Scan;

static void scan_words(const Scan *scan, char *start, const char *end) {
  for (char *word = start + (-(uintptr_t)start & 7); word + sizeof(void *) <= end; word += sizeof(void *)) {
    char *address;
    memcpy(&address, word, sizeof address);
    if ((uintptr_t)address < scan->lowest || (uintptr_t)address > scan->highest) continue;
    Record *record = record_at(address);
    if (!record || record->depth < watch.depth) continue;
    if (scan->replacing) {
      if (record->twin) memcpy(word, &record->twin->start, sizeof address);
    } else if (!record->referenced) {
      record->referenced = true;
      record->next_to_scan = watch.to_scan;
      watch.to_scan = record;
    }
  }
}

static void scan_record(const Scan *scan, const Record *record) {
  if (record->space != CUFC_DEVICE) scan_words(scan, record->start, record->end);
}

static void scan_object(const Scan *scan, const View *object) {
  if (!object->base || !host_can_reach(locate(object->base).space)) return;
  Cursor cursor;
  cursor_start(&cursor, object);
  for (long long left = view_count(object); left > 0; left--, cursor_advance(&cursor, 1))
    scan_words(scan, cursor.at, cursor.at + object->element);
}

static bool is_current(const Record *record) { return record && record->depth >= watch.depth; }

// Decides which blocks move, and gives each its twin. The object's own block cannot move: we do not see its owner.
static void choose_twins(Scan *scan, const View *object, bool all_to_managed) {
  scan_object(scan, object);
  for (Record *record; (record = watch.to_scan);) {
    watch.to_scan = record->next_to_scan;
    if (all_to_managed && record->space == CUFC_HOST) record->space = CUFC_MANAGED;
    scan_record(scan, record);
  }
  for (Record *record = watch.newest; is_current(record); record = record->next)
    if (!record->referenced) scan_record(scan, record);
  watch.to_scan = NULL;
  for (Record *record = watch.newest; is_current(record); record = record->next) {
    if (object->base >= record->start && object->base < record->end) record->referenced = false;
    if (record->referenced && record->space != CUFC_HOST) make_twin(record);
    if (record->referenced || !record->twin) continue;
    check(transfer_bytes(record->start, record->twin->start, record->end - record->start, this_thread.default_stream),
          NULL, "copying a device component");
    block_release(record->twin);
    record->twin = NULL;
    record->space = CUFC_HOST;
  }
}

static void swap_blocks(const View *object, bool all_to_managed) {
  Scan scan = {.lowest = UINTPTR_MAX};
  for (Record *record = watch.newest; is_current(record); record = record->next) {
    if ((uintptr_t)record->start < scan.lowest) scan.lowest = (uintptr_t)record->start;
    if ((uintptr_t)record->start > scan.highest) scan.highest = (uintptr_t)record->start;
  }
  choose_twins(&scan, object, all_to_managed);
  scan.replacing = true;
  scan_object(&scan, object);
  for (Record *record = watch.newest; is_current(record); record = record->next) scan_record(&scan, record);
}

void deep_copy_end(const View *object, bool all_to_managed, const char *site) {
  if (!watch.depth) die(site, "cufc_copy_end was called without cufc_copy_begin");
  bool any = false;
  for (Record *record = watch.newest; is_current(record); record = record->next)
    any |= all_to_managed || record->space != CUFC_HOST;
  if (any) {
    enter_or_die(site);
    swap_blocks(object, all_to_managed);
  }
  // What stays on the host passes to the enclosing copy, if there is one.
  for (Record *record = watch.newest, *next; is_current(record); record = next) {
    next = record->next;
    char *abandoned = record->twin ? record->start : NULL;
    if (abandoned && record->space != CUFC_DEVICE) memcpy(record->twin->start, abandoned, record->end - abandoned);
    record->twin = NULL;
    record->referenced = false;
    if (!--record->depth || abandoned) drop(record);
    free(abandoned);
  }
  if (!--watch.depth) armed_threads--;
}
