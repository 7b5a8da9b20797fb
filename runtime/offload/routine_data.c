// The module data of external OpenACC routines, which their callers in other files cannot see. Each routine reads it
// from a record on the device, laid out like a kernel's parameters, which is brought up to date before a launch.
#include "runtime/offload/mapping.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Block *block;
  char *values; // what the block holds
} Record;

typedef struct Routine {
  CufcKernel *_Atomic layout; // null once its library has been unloaded
  void *pointer;              // through which its code for the CPU finds the record
  Record *records;            // one for each device
  struct Routine *next;
} Routine;

// The images that a launch may run, each once.
typedef struct Visit {
  const CufcImage *image;
  struct Visit *next;
} Visit;

// The list only grows, so it is read with no lock. The linker, which has a lock of its own, must not need the
// mappings'.
static Routine *_Atomic routines;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void cufc_add_routine(CufcKernel *layout, void *pointer) {
  Routine *routine = must_allocate(sizeof *routine);
  pthread_mutex_lock(&lock);
  routine->layout = layout;
  routine->pointer = pointer;
  routine->next = routines;
  routines = routine;
  pthread_mutex_unlock(&lock);
}

// Its records stay, since the driver may be gone by now.
void cufc_remove_routine(CufcKernel *layout) {
  for (Routine *routine = routines; routine; routine = routine->next)
    if (routine->layout == layout) routine->layout = NULL;
}

static Record *record_of(Routine *routine) {
  pthread_mutex_lock(&lock);
  if (!routine->records) routine->records = must_allocate(backend->device_count * sizeof(Record));
  Record *record = &routine->records[this_thread.device];
  const CufcKernel *layout = routine->layout;
  if (!record->block)
    check(block_allocate(&record->block, layout->parameter_bytes, CUFC_DEVICE, OWNER_RUNTIME, layout->site),
          layout->site, "allocating memory");
  pthread_mutex_unlock(&lock);
  return record;
}

int visit_routine_records(const CufcImage *image, RecordVisitor *visit, void *context) {
  int status = 0;
  for (Routine *routine = routines; routine && !status; routine = routine->next)
    if (routine->layout && routine->layout->image == image)
      status = visit(routine->layout->symbol, record_of(routine)->block->start, context);
  return status;
}

static void make_present(const CufcArgument *argument, Pushed *item, void *site) {
  if (argument->flags & CUFC_ALWAYS_PRESENT) acc_data(&item->view, CUFC_PERMANENT | CUFC_COPY_IN, argument->name, site);
}

static void refresh(Routine *routine, const Launch *caller) {
  CufcKernel *layout = routine->layout;
  size_t bytes = layout->parameter_bytes;
  const char *site = caller->site;
  if (caller->spans) die(site, "'%s' uses module data from another file, so a graph cannot capture it", layout->name);
  _Alignas(16) char values[bytes];
  Launch launch = {.kernel = layout, .stream = caller->stream, .site = site, .parameters = memset(values, 0, bytes)};
  visit_arguments(layout, make_present, (void *)site);
  if (take_arguments(&launch)) die(site, "'%s' uses a pointer to parts of elements from another file", layout->name);
  Record *record = record_of(routine);
  memcpy(routine->pointer, &record->block->start, sizeof(char *));
  if (record->values && !memcmp(record->values, values, bytes)) return;
  if (!record->values) record->values = must_allocate(bytes);
  // All streams share the record.
  check(wait_for_device(), site, "waiting for the device");
  check(transfer_bytes(record->block->start, memcpy(record->values, values, bytes), bytes, caller->stream), site,
        "passing module data");
  check(wait_for_stream(caller->stream), site, "passing module data");
}

static void add_imports(Visit *first, const CufcLinkage *linkage) {
  for (int i = 0; linkage && i < linkage->import_count; i++) {
    const CufcImage *image = linkage->imports[i] ? linkage->imports[i]() : NULL;
    Visit *last = first;
    while (last->image != image && last->next) last = last->next;
    if (!image || last->image == image) continue;
    last->next = must_allocate(sizeof *last);
    last->next->image = image;
  }
}

void refresh_routine_records(const Launch *launch) {
  // A kernel that calls into another file has this flag, since its stack is not known.
  if (!routines || !(launch->kernel->flags & CUFC_RECURSIVE) || !launch->kernel->image) return;
  lock_mappings();
  Visit start = {0};
  add_imports(&start, launch->kernel->image->linkage);
  for (const Visit *visit = start.next; visit; visit = visit->next) {
    add_imports(&start, visit->image->linkage);
    for (Routine *routine = routines; routine; routine = routine->next)
      if (routine->layout && routine->layout->image == visit->image) refresh(routine, launch);
  }
  unlock_mappings();
  for (Visit *next; start.next; start.next = next) {
    next = start.next->next;
    free(start.next);
  }
}
