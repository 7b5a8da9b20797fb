// Launches whose arguments may be host data, and the choice between host and device for a plain loop.
#include "runtime/core/workers.h"
#include "runtime/offload/mapping.h"
#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// Rough costs in nanoseconds. They need only be right to within a small factor, since PATIENCE absorbs the rest.
static const double HOST_OPERATION = 0.2, DEVICE_OPERATION = 8, LAUNCH = 5000, BYTE = 0.1, TRANSFER = 15000,
                    START_UP = 3e8;
static const double DEVICE_THREADS = 20000;
// Data moves to the device once the time lost by not having it there is this many times the cost of moving it.
static const double PATIENCE = 4, MOST_PATIENCE = 256;

// A GPU sets this much aside for every thread that it can hold, which comes to gigabytes.
enum { MOST_STACK = 16 << 10 };

static double time_lost;
static _Thread_local bool is_handing_over;

typedef struct {
  const CufcArgument *argument;
  View view;
  long long lower[CUFC_MAX_RANK];
  char *start, *end; // what the launch may reach
  AddressRange declared;
  bool is_in_place; // the device reaches it with no copy
} Use;

// Objects of version 0.1.0 say here how far the next launch goes into its assumed-size arrays. Any beyond the table's
// room just stay without a size.
enum { MOST_REACHES = 32 };
static _Thread_local struct { char *start, *end; } reaches[MOST_REACHES];
static _Thread_local int reach_count;

void cufc_reach(char *start, char *end) {
  int i = 0;
  while (i < reach_count && reaches[i].start != start) i++;
  if (i == MOST_REACHES || (i < reach_count && reaches[i].end > end)) return;
  reach_count += i == reach_count;
  reaches[i].start = start;
  reaches[i].end = end;
}

typedef struct {
  Use *items;
  int count, how;
  bool reaches_managed, lacks_result, has_footprint;
  bool has_present_scalar; // so the host may have worked out footprints from stale values
} Uses;

static bool overlaps_present_data(const char *start, const char *end) {
  for (const Mapping *mapping = mapping_over(start, end); mapping; mapping = mapping_after(mapping, end))
    if (!is_cache(mapping)) return true;
  return false;
}

static void note_scalar(const CufcArgument *argument, Pushed *item, void *uses) {
  const char *base = item->view.base;
  bool is_mapped_scalar =
      base && !item->view.rank && argument->flags & CUFC_MAPPED && argument->kind != CUFC_ARG_REDUCTION;
  ((Uses *)uses)->has_present_scalar |= is_mapped_scalar && overlaps_present_data(base, base + 1);
}

// A copy that stays on the device had best be whole, since the next launch may want the rest.
static bool goes_by_footprint(const Uses *uses, const Use *use, AddressRange footprint) {
  int flags = use->argument->flags;
  if (!footprint.start || use->is_in_place) return false;
  if (flags & CUFC_OPEN_ENDED) return !overlaps_present_data(use->start, use->start + 1);
  if (uses->has_present_scalar || flags & CUFC_ALWAYS_PRESENT) return false;
  const Mapping *first = mapping_over(use->start, use->end);
  if (first && !is_cache(first)) return first->start > use->start || first->end < use->end; // it is partly present
  bool is_trusted = !(flags & CUFC_MAY_OVERRUN) && (!(uses->how & CUFC_HAND_BACK) || !view_is_contiguous(&use->view));
  return !is_trusted || (first && overlaps_present_data(use->start, use->end));
}

static void note_use(const CufcArgument *argument, Pushed *item, void *context) {
  Uses *uses = context;
  const View *view = &item->view;
  uses->lacks_result |= !view->base && argument->kind == CUFC_ARG_REDUCTION;
  if (!view->base || argument->kind == CUFC_ARG_CONSTANT) return;
  bool is_scalar = argument->kind == CUFC_ARG_VALUE || argument->kind == CUFC_ARG_REDUCTION;
  bool is_in_place = !is_scalar && !(argument->flags & CUFC_MAPPED && needs_mapping(view));
  const Block *block = is_in_place ? block_find(view->base) : NULL;
  uses->reaches_managed |= block && host_can_reach(block->space);
  if (!(argument->flags & CUFC_MAPPED) && (is_scalar || !(uses->how & CUFC_IF_APART))) return;
  Use *use = &uses->items[uses->count++];
  use->is_in_place = is_in_place;
  use->argument = argument;
  use->view = *view;
  memcpy(use->lower, item->lower, view->rank * sizeof *item->lower);
  host_range(view, &use->start, &use->end);
  if (argument->flags & CUFC_FALSE_SIZE) use->end = use->start;
  use->declared = (AddressRange){use->start, use->end};
  bool checks_extent = is_in_place && argument->flags & CUFC_OPEN_ENDED && item->footprint.start;
  if (goes_by_footprint(uses, use, item->footprint) || checks_extent) {
    use->start = item->footprint.start;
    use->end = item->footprint.end;
    uses->has_footprint = true;
  } else {
    item->footprint = (AddressRange){0};
  }
  for (int i = 0; i < reach_count && argument->flags & CUFC_OPEN_ENDED; i++)
    if (reaches[i].start == use->start && reaches[i].end > use->end &&
        !overlaps_present_data(use->start, use->start + 1))
      use->end = reaches[i].end;
}

static void find_uses(const CufcKernel *kernel, Uses *uses) {
  // Other threads cannot know of a copy that outlasts the launch.
  if (is_one_of_several_threads()) uses->how |= CUFC_HAND_BACK;
  visit_arguments(kernel, note_use, uses);
  if (uses->has_footprint) visit_arguments(kernel, note_scalar, uses);
  if (uses->has_present_scalar) {
    uses->count = 0;
    visit_arguments(kernel, note_use, uses);
  }
  reach_count = 0;
}

static bool is_unsized(const Use *use) {
  return !use->is_in_place && use->argument->flags & CUFC_OPEN_ENDED && use->start == use->end;
}

static bool needs_copy(const Use *use) {
  return !use->is_in_place && (use->argument->kind == CUFC_ARG_ADDRESS || use->argument->kind == CUFC_ARG_ARRAY);
}
static bool is_written(const Use *use) {
  return use->argument->flags & CUFC_WRITTEN || use->argument->kind == CUFC_ARG_REDUCTION;
}

static void cache(const Use *use, int how, const char *site) {
  char *start = use->start, *end = use->end;
  const char *name = use->argument->name;
  const Mapping *next = use->argument->flags & CUFC_OPEN_ENDED ? mapping_over(start, LAST_ADDRESS) : NULL;
  // Data that follows an assumed-size array in memory may be part of it or another array. Only a data clause can tell.
  if (next && next->start >= end && holds_section_of(next, start)) return;
  bool starts_present = next && !is_cache(next) && next->start <= start;
  if (is_unsized(use) && (how & CUFC_UNKNOWN_REACH ? !starts_present : !next))
    die(site,
        "'%s' is assumed-size, so its size is not known: declare its last bound, or name a section in a data clause",
        name);
  if (start == end) return;
  if (use->argument->flags & CUFC_ALWAYS_PRESENT) acc_data(&use->view, CUFC_PERMANENT | CUFC_COPY_IN, name, site);
  Mapping *first = mapping_over(start, end);
  for (const Mapping *mapping = first; mapping; mapping = mapping_after(mapping, end)) {
    if (is_cache(mapping)) continue;
    if (mapping != first || mapping_after(mapping, end))
      die(site, "'%s' is on the device in several pieces, so a kernel cannot use it", name);
    return;
  }
  if (how & CUFC_MUST_BE_PRESENT && use->view.rank && !(use->argument->flags & CUFC_OWN_CLAUSE))
    die(site, "'%s' is not present on the device", name);
  cache_range((AddressRange){start, end}, use->declared, name, site);
}

Translated translate_argument(const CufcArgument *argument, Pushed *item, AddressRange *mapped, const char *site) {
  View *view = &item->view;
  AddressRange declared;
  if (!view->base) return NOT_MAPPED;
  host_range(view, &declared.start, &declared.end);
  AddressRange sought = item->footprint.start ? item->footprint : declared;
  if (argument->flags & CUFC_OPEN_ENDED && needs_mapping(view)) sought.end = LAST_ADDRESS;
  Mapping *mapping = sought.start < sought.end ? mapping_over(sought.start, sought.end) : NULL;
  bool only_reads_value = argument->kind == CUFC_ARG_VALUE;
  if (!mapping || (only_reads_value && is_cache(mapping) && !mapping->is_newer)) return NOT_MAPPED;
  bool stores = argument->flags & CUFC_WRITTEN || argument->kind == CUFC_ARG_REDUCTION;
  if (stores && is_cache(mapping)) cache_prepare_for_stores(mapping, site);
  mapping->is_newer |= stores;
  view->base = device_address(mapping, view->base);
  *mapped = (AddressRange){device_address(mapping, declared.start > mapping->start ? declared.start : mapping->start),
                           device_address(mapping, declared.end < mapping->end ? declared.end : mapping->end)};
  return mapping->start > declared.start || mapping->end < declared.end ? PARTLY_MAPPED : MAPPED;
}

static double iteration_count(const CufcKernel *kernel, const long long *bounds) {
  double iterations = 1;
  for (const long long *loop = bounds; loop < bounds + 3LL * kernel->loop_depth; loop += 3)
    iterations *= loop[2] ? (double)larger((loop[1] - loop[0] + loop[2]) / loop[2], 0) : 0;
  return iterations;
}

static bool launch(CufcKernelFinder *finder, const long long *bounds, const Uses *uses, long long most_stack,
                   const char *site) {
  int how = uses->how;
  // The host reads its scalars without asking, even one that lies between the elements of a section.
  for (const Use *use = uses->items; use < uses->items + uses->count; use++)
    if (use->argument->kind == CUFC_ARG_REDUCTION) release_caches(use->start, use->end, GIVE_BACK, site);
  // An empty loop does not reach into an assumed-size array, so it needs no size.
  for (const Use *use = uses->items; use < uses->items + uses->count; use++)
    if (needs_copy(use) && (!is_unsized(use) || iteration_count(finder(), bounds))) cache(use, how, site);
  copy_loans(true, site);
  bool is_launched = launch_loop(finder, bounds, site, NULL, most_stack);
  copy_loans(false, site);
  if (uses->reaches_managed || how & CUFC_WAIT) check(wait_for_stream(this_thread.default_stream), site, "the loop");
  if (how & CUFC_HAND_BACK) release_all_caches(site);
  return is_launched;
}

void cufc_launch_mapped(CufcKernelFinder *finder, const long long *bounds, long long how, const char *site) {
  const CufcKernel *kernel = finder();
  Use items[kernel->argument_count + 1];
  Uses uses = {.items = items, .how = (int)how};
  enter_or_die(site);
  lock_mappings();
  find_uses(kernel, &uses);
  launch(finder, bounds, &uses, 0, site);
  unlock_mappings();
}

static bool is_forced(void) {
  static _Atomic int forced = -1;
  if (forced < 0) {
    const char *setting = getenv("CUFC_OFFLOAD");
    forced = setting && !strcmp(setting, "always");
  }
  return forced;
}

bool cufc_may_offload(float operations) {
  return cache_count || operations * HOST_OPERATION > 4 * LAUNCH || is_forced();
}

static bool is_same_array(const Use *a, const Use *b) {
  return a->argument->flags & b->argument->flags & CUFC_ELEMENTWISE && a->argument->index == b->argument->index &&
         a->view.base == b->view.base && a->view.element == b->view.element && a->view.rank == b->view.rank &&
         !memcmp(a->lower, b->lower, a->view.rank * sizeof *a->lower) &&
         !memcmp(a->view.dimension, b->view.dimension, a->view.rank * sizeof *a->view.dimension);
}

static long long gcd(long long a, long long b) { return b ? gcd(b, a % b) : llabs(a); }

// As two rows of one matrix do.
static bool interleave(const View *a, const View *b) {
  long long period = 0;
  for (int d = 0; d < a->rank; d++) period = gcd(period, a->dimension[d].extent == 1 ? 0 : a->dimension[d].stride);
  for (int d = 0; d < b->rank; d++) period = gcd(period, b->dimension[d].extent == 1 ? 0 : b->dimension[d].stride);
  long long offset = period ? ((b->base - a->base) % period + period) % period : 0;
  return offset >= a->element && offset + b->element <= period;
}

// The compiler's proof of independence took different names for different memory.
static bool any_overlap(const Uses *uses) {
  for (const Use *a = uses->items; a < uses->items + uses->count; a++) {
    for (const Use *b = uses->items; b < a; b++) {
      bool is_copied_first = (a->argument->flags | b->argument->flags) & CUFC_SNAPSHOT;
      bool may_clash = a->start < b->end && b->start < a->end && (is_written(a) || is_written(b)) && !is_copied_first;
      if (may_clash && !is_same_array(a, b) && !interleave(&a->view, &b->view)) return true;
    }
  }
  return false;
}

// A plain statement means the host's copy of such data.
static bool any_belongs_to_openacc(const Uses *uses) {
  for (const Use *use = uses->items; use < uses->items + uses->count; use++)
    if (overlaps_present_data(use->start, use->end) || use->argument->flags & CUFC_ALWAYS_PRESENT) return true;
  return false;
}

static bool needs_unknown_size(const Uses *uses) {
  for (const Use *use = uses->items; use < uses->items + uses->count; use++) {
    const Mapping *mapping = mapping_over(use->start, use->start + 1);
    if (is_unsized(use) && (!mapping || is_cache(mapping))) return true;
  }
  return false;
}

typedef struct {
  const CufcKernel *kernel;
  // It grows for a loop whose data keeps being taken back, and shrinks while the data stays. It is infinite
  // for one that needs too much stack.
  double patience;
  // A run of launches that do not pay is known by the number of those before it that did.
  long long run;
  double lost_in_run;
  int long_runs;
} History;

static int compare_histories(const void *a, const void *b) { return memcmp(a, b, offsetof(History, patience)); }

static History *history_of(const CufcKernel *kernel) {
  static void *histories;
  History **found = tfind(&(History){.kernel = kernel}, &histories, compare_histories),
          *history = found ? *found : NULL;
  if (!history) {
    history = must_allocate(sizeof *history);
    *history = (History){.kernel = kernel};
    tsearch(history, &histories, compare_histories);
  }
  history->patience = fmax(history->patience, PATIENCE);
  return history;
}

// A loop too small for the device follows its data there, as at a boundary. But a long run of such launches, as over
// the rows of a recurrence, costs more than to fetch the data. A loop that has had one gives up sooner the next time.
static bool is_one_too_many(History *history, double loss, double fetching) {
  enum { FEWEST_LAUNCHES = 16, MOST_HALVINGS = 30 };
  static long long launches_that_paid;
  launches_that_paid += loss <= 0;
  if (history->run != launches_that_paid) history->lost_in_run = 0;
  history->run = launches_that_paid;
  history->lost_in_run += fmax(loss, 0);
  if (history->lost_in_run <= FEWEST_LAUNCHES * LAUNCH + ldexp(2 * fetching, -history->long_runs)) return false;
  history->long_runs += history->long_runs < MOST_HALVINGS;
  history->lost_in_run = 0;
  return true;
}

static bool is_worth_it(const CufcKernel *kernel, const Uses *uses, double operations, double iterations, int how) {
  double on_host = operations * HOST_OPERATION, moving = backend ? 0 : START_UP / PATIENCE;
  double fetching = 0;  // what is on the device, for the host to run the loop
  double returning = 0; // results that the host fetched last time, and so will again
  bool is_gpu = !backend || backend->is_gpu;
  double threads = is_gpu ? DEVICE_THREADS : cufc_cpu_worker_count();
  double on_device = (kernel->reduction_bytes ? 3 : 1) * LAUNCH + operations *
                                                                      (is_gpu ? DEVICE_OPERATION : HOST_OPERATION) /
                                                                      (iterations < threads ? iterations : threads);
  for (const Use *use = uses->items; use < uses->items + uses->count; use++) {
    if (use->is_in_place && !(use->argument->flags & CUFC_MAPPED)) on_host += TRANSFER; // it is device data
    if (!needs_copy(use)) continue;
    const Mapping *mapping = mapping_over(use->start, use->end);
    double trip = TRANSFER + (double)(mapping ? mapping->end - mapping->start : use->end - use->start) * BYTE;
    if (!mapping) *(how & CUFC_HAND_BACK ? &on_device : &moving) += (is_written(use) ? 2 : 1) * trip;
    if (mapping) fetching += (mapping->is_newer + is_written(use)) * trip;
    if (mapping && !mapping->is_newer && is_written(use)) returning += trip;
  }
  // Near the point where they are equal the estimates cannot be trusted, and data would move to and fro.
  if (on_device * (moving ? 2 : 1) >= on_host + fetching) return false;
  History *history = history_of(kernel);
  double *patience = &history->patience;
  if (isinf(*patience) || is_one_too_many(history, on_device - on_host, fetching)) return false;
  on_host += fetching;
  time_lost += on_host - on_device;
  bool pays_at_once = 2 * (on_device + moving + returning) < on_host;
  if (!pays_at_once && time_lost < *patience * moving) return false;
  if (moving) time_lost = 0;
  *patience *= !moving ? 0.99 : pays_at_once || *patience >= MOST_PATIENCE ? 1 : 2;
  return true;
}

// Kernels print to standard output, to which the program may no longer have unit 6 connected. Only gfortran's library
// can be asked.
static bool is_unit_six_standard_output(void) {
  int (*descriptor_of)(const int *unit);
  *(void **)&descriptor_of = dlsym(RTLD_DEFAULT, "_gfortran_fnum_i4");
  return descriptor_of && descriptor_of(&(int){6}) == 1;
}

// A procedure that reads IEEE flags or sets modes has called into other files, whose loops knew nothing of that.
static _Atomic bool is_ieee_state_watched;
void cufc_watch_ieee_state(void) { is_ieee_state_watched = true; }

static bool gives_same_result(const CufcKernel *kernel, const Uses *uses) {
  bool is_plain = !(uses->how & CUFC_WHENEVER_POSSIBLE);
  if (uses->lacks_result) return false;
  if (uses->how & CUFC_HAS_REALS && is_ieee_state_watched) return false;
  if (fegetround() != FE_TONEAREST) return false;
  if (kernel->flags & CUFC_PRINTS && !is_unit_six_standard_output()) return false;
  if ((is_plain || uses->how & CUFC_IF_APART) && any_overlap(uses)) return false;
  return !is_plain || !any_belongs_to_openacc(uses);
}

void cufc_offer_launch(CufcKernelFinder *finder, const long long *bounds, long long how, float operations,
                       bool *is_launched, const char *site) {
  const CufcKernel *kernel = finder();
  Use items[kernel->argument_count + 1];
  Uses uses = {.items = items, .how = (int)how};
  double iterations = iteration_count(kernel, bounds);
  lock_mappings();
  find_uses(kernel, &uses);
  bool lacks_size = needs_unknown_size(&uses), is_asked_for = how & CUFC_WHENEVER_POSSIBLE;
  *is_launched = !lacks_size && (iterations || is_asked_for) && gives_same_result(kernel, &uses);
  // Threads would take turns at the device, and move their data for each launch.
  if (*is_launched && !is_asked_for)
    *is_launched =
        !is_one_of_several_threads() && (is_forced() || is_worth_it(kernel, &uses, operations, iterations, (int)how));
  bool limits_stack = !is_asked_for || how & CUFC_IF_STACK_FITS;
  if (lacks_size) release_all_caches(site);
  if (!*is_launched) {
    drop_arguments(kernel);
  } else if (!launch(finder, bounds, &uses, limits_stack ? MOST_STACK : 0, site)) {
    *is_launched = false;
    history_of(kernel)->patience = INFINITY;
  }
  for (const Use *use = items; use < items + uses.count && !*is_launched; use++)
    release_caches(use->start, use->end, is_written(use) ? GIVE_BACK : KEEP_COPY, site);
  unlock_mappings();
}

void release_view(const View *view, HostUse how, const char *site) {
  char *start, *end;
  if (!cache_count || !view->base) return;
  host_range(view, &start, &end);
  lock_mappings();
  bool lasts = how == DISCARD_UNLESS_STATIC && storage_at(start) == STORAGE_STATIC;
  if (start < end && !lasts) release_caches(start, end, how == DISCARD_UNLESS_STATIC ? DISCARD : how, site);
  unlock_mappings();
}

static void release(const Descriptor *array, HostUse how, const char *site) {
  View view;
  if (!cache_count) return;
  view_from_descriptor(&view, array);
  release_view(&view, how, site);
}

void cufc_host_reads(const Descriptor *array, const char *site) { release(array, KEEP_COPY, site); }
void cufc_host_writes(const Descriptor *array, const char *site) { release(array, GIVE_BACK, site); }
void cufc_host_drops(const Descriptor *array, const char *site) { release(array, DISCARD, site); }
void cufc_host_leaves(const Descriptor *array, const char *site) { release(array, DISCARD_UNLESS_STATIC, site); }

void cufc_host_uses_all(const char *site) {
  if (!cache_count) return;
  lock_mappings();
  release_all_caches(site);
  unlock_mappings();
}

void cufc_hand_over(void) { is_handing_over = true; }

void cufc_take_over(bool *was_handed_over) {
  *was_handed_over = is_handing_over;
  is_handing_over = false;
}
