// --check: judges each access of a kernel by where it falls, what is there, and who came before.
#include "runtime/cpu/check_launch.h"
#include <string.h>

enum { LONGEST_PROBE = 16, PATIENCE = 1 << 24, SHARED_NEIGHBOURHOOD = 64 << 10 };

// An access in the text mostly falls in the same allocation as the last time.
typedef struct {
  const char *text;
  Time launch;
  const char *low, *high;
  Tracked *tracked;
} Label;

static Label labels[1 << LABEL_BITS];

typedef struct {
  Strand *strand;
  const char *address;
  size_t bytes;
  int how;
  Label *label;
  const void *value;
  Tracked *tracked; // null in shared memory
  Time since;       // older cells mean nothing
} Visit;

static Label *find_label(const char *text) {
  size_t slot = (uintptr_t)text * 0x9e3779b97f4a7c15ULL >> (64 - LABEL_BITS);
  for (int probes = 0; probes < LONGEST_PROBE && labels[slot].launch == checker.start; probes++) {
    if (labels[slot].text == text) return &labels[slot];
    slot = (slot + 1) % (1 << LABEL_BITS);
  }
  labels[slot] = (Label){.text = text, .launch = checker.start};
  return &labels[slot];
}

static const char *verb(bool writes, bool is_atomic) { return writes ? is_atomic ? "updates" : "writes" : "reads"; }

static const char *own_verb(const Visit *visit) {
  return verb(visit->how & CUFC_ACCESS_WRITE, visit->how & CUFC_ACCESS_READ);
}

// Counted as in an array of rank 1. The size of a component says nothing of the elements', so that is placed by bytes.
static bool is_component(const Visit *visit) { return strchr(visit->label->text, '%'); }
static const char *unit_name(const Visit *visit) { return is_component(visit) ? "byte" : "element"; }
static long long unit_bytes(const Visit *visit) { return is_component(visit) ? 1 : (long long)visit->bytes; }

static long long unit_number(const Visit *visit, const char *start) {
  long long offset = visit->address - start, bytes = unit_bytes(visit);
  return offset >= 0 ? offset / bytes + 1 : (offset + 1) / bytes;
}

// Races

static inline bool is_ordered(const Visit *visit, const Access *earlier) {
  return time_of(*earlier) < visit->since || earlier->thread == visit->strand->id ||
         is_ordered_slowly(earlier, visit->strand);
}

static inline bool conflicts(const Visit *visit, AccessKind kind, const Access *earlier) {
  bool both_atomic = kind != PLAIN && kind_of(*earlier) != PLAIN && (kind == ATOMIC || kind_of(*earlier) == ATOMIC);
  return !both_atomic && !is_ordered(visit, earlier);
}

static _Noreturn void report_race(const Visit *visit, const Access *earlier, bool it_wrote) {
  static const char *const spaces[] = {[CUFC_DEVICE] = "global", [CUFC_MANAGED] = "managed", [CUFC_PINNED] = "pinned"};
  const Launch *launch = checker.launch;
  const char *own = visit->label->text, *other = labels[label_of(*earlier)].text;
  uint32_t threads = (uint32_t)launch->block_threads;
  const char *cause = time_of(*earlier) < visit->strand->acquired ? "; the second needs a threadfence after that"
                      : launch->kernel->loop_depth                ? "; iterations run at the same time"
                      : earlier->thread / threads == visit->strand->id / threads ? ", with no barrier between"
                                                                                 : "; blocks run at the same time";
  write_report(site_of(own), visit->tracked, "race in %s memory: %s %s '%s' here, and %s %s '%s' at %s%s",
               visit->tracked ? spaces[visit->tracked->space] : "shared", who(visit->strand->id).text, own_verb(visit),
               own, who(earlier->thread).text, verb(it_wrote, kind_of(*earlier) == ATOMIC), other, site_of(other),
               cause);
  fail_with_report();
}

static void visit_cell(const Visit *visit, Cell *cell, Access now) {
  Strand *strand = visit->strand;
  const Access *write = &cell->write;
  AccessKind kind = kind_of(now);
  bool is_own = write->thread == strand->id && time_of(*write) >= visit->since;
  if (kind == ATOMIC && visit->how & CUFC_ACCESS_READ && !is_own && time_of(*write) >= strand->acquired)
    strand->acquired = time_of(*write) + 1;
  // Many threads may raise one flag, so storing what is there already does not clash with another store.
  if (conflicts(visit, kind, write) && !(visit->value && !memcmp(visit->value, visit->address, visit->bytes)))
    report_race(visit, write, true);
  if (visit->how & CUFC_ACCESS_WRITE) {
    for (int i = 0; i < 2; i++)
      if (conflicts(visit, kind, &cell->reads[i])) report_race(visit, &cell->reads[i], false);
    cell->write = now;
  } else if (!is_own || time_of(*write) < strand->last_ordered || kind_of(*write) != kind) {
    // One earlier reader is kept too, or a thread that reads and then writes would hide all the others.
    if (!is_ordered(visit, &cell->reads[0])) cell->reads[1] = cell->reads[0];
    cell->reads[0] = now;
  }
}

static void check_value(const Visit *visit, Shadow *shadow, int size_log) {
  if (!is_undefined(shadow, visit->address, visit->bytes, size_log, visit->how & CUFC_ACCESS_REAL,
                    visit->tracked ? 1 : visit->since))
    return;
  const char *label = visit->label->text;
  if (!visit->tracked && visit->how & CUFC_ACCESS_WRITE) {
    write_report(site_of(label), NULL,
                 "undefined value: %s updates '%s' in shared memory, where nothing has been written",
                 who(visit->strand->id).text, label);
    checker.patience = PATIENCE;
    return;
  }
  if (!visit->tracked) {
    checker.suspect_label = label;
    checker.suspect_id = visit->strand->id;
    return;
  }
  write_report(site_of(label), visit->tracked,
               "undefined value: %s reads '%s', but nothing has written %s %lld of its allocation",
               who(visit->strand->id).text, label, unit_name(visit), unit_number(visit, shadow->start));
  checker.patience = PATIENCE;
}

// Reductions by shuffles let idle lanes load shared memory that nothing wrote, so that counts only if it comes out.
static void check_stored_value(const Visit *visit) {
  if (!comes_from_pattern(visit->value, visit->bytes)) return;
  write_report(site_of(checker.suspect_label), NULL,
               "undefined value: %s reads '%s' in shared memory, where nothing has been written, and %s stores the "
               "result in '%s' at %s",
               who(checker.suspect_id).text, checker.suspect_label, who(visit->strand->id).text, visit->label->text,
               site_of(visit->label->text));
  checker.patience = PATIENCE;
}

static void visit_cells(const Visit *visit, Shadow *shadow) {
  int how = visit->how, sizes = how / CUFC_ACCESS_PARTS;
  if (checker.has_report && !--checker.patience) fail_with_report();
  if (sizes && (how & (CUFC_ACCESS_READ | CUFC_ACCESS_UNUSED)) == CUFC_ACCESS_READ && !checker.has_report &&
      (!visit->tracked || visit->tracked->is_poisoned))
    check_value(visit, shadow, __builtin_ctz(sizes));
  if (checker.suspect_label && visit->value && visit->tracked && !checker.has_report) check_stored_value(visit);
  AccessKind kind = how & CUFC_ACCESS_ATOMIC                           ? ATOMIC
                    : how & CUFC_ACCESS_WRITE && visit->strand->fenced ? AFTER_FENCE
                                                                       : PLAIN;
  Access now = {(checker.now << LABEL_BITS | (visit->label - labels)) << KIND_BITS | kind, visit->strand->id};
  size_t offset = visit->address - shadow->start;
  for (; sizes; sizes &= sizes - 1) {
    // A cell belongs to the access that covers its first byte, so neighbours never share one.
    int size_log = __builtin_ctz(sizes);
    if (!shadow->cells[size_log]) shadow_reserve(shadow, size_log);
    for (size_t index = (offset + (1U << size_log) - 1) >> size_log;
         index << size_log < offset + visit->bytes && index < shadow->cell_counts[size_log]; index++)
      visit_cell(visit, &shadow->cells[size_log][index], now);
  }
  if (kind != PLAIN && how & CUFC_ACCESS_WRITE) checker.now++;
}

// Where it falls

static void visit_shared(Visit *visit, const CufcThread *t) {
  const Launch *launch = checker.launch;
  Group *group = visit->strand->group;
  bool is_inside = visit->address >= group->shadow.start && visit->address < group->shadow.end;
  bool is_dynamic = visit->how & CUFC_ACCESS_DYNAMIC_SHARED;
  long long offset = visit->address - t->static_shared, fixed = (long long)launch->static_bytes;
  if (is_inside && !is_dynamic && launch->cluster_blocks > 1)
    offset = (visit->address - group->shadow.start) % (long long)launch->shared_bytes;
  if (offset < (is_dynamic ? fixed : 0) ||
      offset + (long long)visit->bytes > fixed + (long long)launch->dynamic_bytes) {
    const char *label = visit->label->text;
    if (is_dynamic || (offset >= fixed && (launch->dynamic_bytes || !fixed)))
      write_report(site_of(label), NULL,
                   "overrun of dynamic shared memory: %s %s '%s' at bytes %lld to %lld, but the launch gave %zu bytes",
                   who(visit->strand->id).text, own_verb(visit), label, offset - fixed + 1,
                   offset - fixed + (long long)visit->bytes, launch->dynamic_bytes);
    else
      write_report(site_of(label), NULL, "out of bounds: %s %s '%s' outside its block's shared memory",
                   who(visit->strand->id).text, own_verb(visit), label);
    fail_with_report();
  }
  visit->since = group->start;
  visit_cells(visit, &group->shadow);
}

static _Noreturn void report_misplaced(const Visit *visit) {
  const Tracked *tracked = visit->tracked;
  const char *label = visit->label->text;
  Who thread = who(visit->strand->id);
  if (!tracked)
    write_report(site_of(label), NULL, "out of bounds: %s %s '%s' outside every allocation", thread.text,
                 own_verb(visit), label);
  else if (tracked->is_released)
    write_report(site_of(label), tracked, "use after free: %s %s '%s', whose memory has been deallocated", thread.text,
                 own_verb(visit), label);
  else
    write_report(site_of(label), tracked, "out of bounds: %s %s '%s' at %s %lld of an allocation that has %lld",
                 thread.text, own_verb(visit), label, unit_name(visit), unit_number(visit, tracked->shadow.start),
                 (tracked->shadow.end - tracked->shadow.start) / unit_bytes(visit));
  fail_with_report();
}

void *cufc_check_access(CufcThread *t, const volatile void *given, long long bytes, int how, const void *text,
                        const void *value) {
  char *address = (char *)given;
  if (!cufc_runner->launch->is_checked || bytes <= 0) return address;
  Label *label = find_label(text);
  Visit visit = {running_strand(t), address, (size_t)bytes, how, label, value, NULL, checker.start};
  // Nothing else lies this near: shared memory has wide fences around it.
  const Shadow *shared = &visit.strand->group->shadow;
  if (how & CUFC_ACCESS_DYNAMIC_SHARED || (uintptr_t)(address - shared->start) + SHARED_NEIGHBOURHOOD <
                                              (uintptr_t)(shared->end - shared->start) + 2UL * SHARED_NEIGHBOURHOOD) {
    visit_shared(&visit, t);
    return address;
  }
  if (address < label->low || address >= label->high) label->tracked = tracked_at(address, &label->low, &label->high);
  Tracked *tracked = visit.tracked = label->tracked;
  if (!tracked && !is_device_address(address)) {
    checker.stray_label = text;
    checker.stray_address = address;
    return address;
  }
  if (!tracked || tracked->is_released || address < tracked->shadow.start || address + bytes > tracked->shadow.end)
    report_misplaced(&visit);
  visit_cells(&visit, &tracked->shadow);
  return address;
}
