// --check: allocations get margins and the undefined pattern, and their addresses are not reused at once.
#include "runtime/core/address_space.h"
#include "runtime/cpu/arena.h"
#include "runtime/cpu/check.h"
#include "runtime/cpu/memory.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A NaN as a real(4) and as a real(8), and an integer that no program is likely to compute.
static const uint32_t UNDEFINED = 0x7ff5a3c7;

enum {
  LEAST_MARGIN = 256,
  MOST_MARGIN = 64 << 10,
  LEAST_CELLS = 1 << 18,
  MOST_CELLS = (1 << 24) + 1,
  MOST_RELEASED = 4096
};
// The pattern makes memory resident that the program might never have touched.
static const size_t MOST_POISONED_BYTES = 2UL << 30, MOST_RELEASED_BYTES = 256 << 20;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Tracked **table; // in order of address
static size_t count, capacity, poisoned_bytes, cell_count;
static struct {
  Tracked *oldest, *latest;
  size_t count, bytes, device_bytes;
} released;

void check_lock(void) { pthread_mutex_lock(&lock); }
void check_unlock(void) { pthread_mutex_unlock(&lock); }
bool is_device_address(const void *address) { return count && arena_holds(address); }
static size_t whole_bytes(const Tracked *tracked) { return tracked->high - tracked->low; }

// Of the first that ends after the address.
static size_t position_of(const char *address) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (table[middle]->high > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

Tracked *tracked_at(const char *address, const char **low, const char **high) {
  size_t position = position_of(address);
  Tracked *found = position < count && table[position]->low <= address ? table[position] : NULL;
  if (!low) return found;
  *low = found ? found->low : position ? table[position - 1]->high : NULL;
  *high = found              ? found->high
          : position < count ? table[position]->low
                             : (char *)-1; // NOLINT(performance-no-int-to-ptr)
  return found;
}

// Shadow cells, and the pattern

static void warn_once(bool *warned, const char *what) {
  if (!*warned) fprintf(stderr, "cufc: warning: to save memory, --check does not look for %s\n", what);
  *warned = true;
}

void shadow_reserve(Shadow *shadow, int size_log) {
  static bool warned;
  long long wanted = ((shadow->end - shadow->start) >> size_log) + 1;
  long long room =
      sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE) / (long long)sizeof(Cell) - (long long)cell_count;
  room = smaller(room, address_space_left() / 4 / (long long)sizeof(Cell));
  size_t given = smaller(wanted, larger(smaller(room, MOST_CELLS), LEAST_CELLS));
  if ((long long)given < wanted) warn_once(&warned, "races in the later parts of large arrays");
  shadow->cells[size_log] = must_allocate(given * sizeof(Cell));
  cell_count += shadow->cell_counts[size_log] = given;
}

void shadow_release(Shadow *shadow) {
  for (int i = 0; i < PART_SIZES; i++) {
    free(shadow->cells[i]);
    cell_count -= shadow->cell_counts[i];
  }
  *shadow = (Shadow){.start = shadow->start, .end = shadow->end};
}

void poison(char *start, size_t bytes) {
  size_t done = sizeof UNDEFINED;
  if (bytes) memcpy(start, &UNDEFINED, done);
  for (size_t step; done < bytes; done += step) memcpy(start + done, start, step = smaller(done, bytes - done));
}

static bool holds_pattern(const char *word) { return *(const uint32_t *)word == UNDEFINED; }

// Arithmetic keeps a NaN's payload, but may change its sign and make it quiet.
bool comes_from_pattern(const void *value, size_t bytes) {
  const uint32_t SIGN = 1U << 31, QUIET = 1U << 19;
  uint32_t words[2];
  if (bytes != 4 && bytes != 8) return false;
  memcpy(words, value, bytes);
  return (words[0] & ~SIGN) == UNDEFINED && (bytes == 4 || (words[1] & ~SIGN & ~QUIET) == UNDEFINED);
}

static bool was_written(const Shadow *shadow, const char *address, int size_log, Time since) {
  size_t index = (size_t)(address - shadow->start) >> size_log;
  return address >= shadow->start && address < shadow->end && index < shadow->cell_counts[size_log] &&
         time_of(shadow->cells[size_log][index].write) >= since;
}

bool is_undefined(Shadow *shadow, const char *address, size_t bytes, int size_log, bool is_real, Time since) {
  enum { WORD = sizeof UNDEFINED };
  const char *first = address - (uintptr_t)address % WORD, *word = first;
  for (; word < address + bytes; word += WORD)
    if (!holds_pattern(word)) return false;
  if (is_real) return true;
  if (was_written(shadow, address, size_log, since)) return false;
  // One word among random integers may be the pattern by chance, unless it lies among those that kernels wrote.
  return bytes > WORD || holds_pattern(first - WORD) || holds_pattern(word) ||
         was_written(shadow, first - WORD, size_log, since) || was_written(shadow, word, size_log, since) ||
         word >= shadow->end;
}

// Allocating and releasing

static void reuse_oldest(void) {
  Tracked *tracked = released.oldest;
  released.oldest = tracked->next_released;
  released.count--;
  released.bytes -= whole_bytes(tracked);
  if (tracked->space == CUFC_DEVICE) released.device_bytes -= whole_bytes(tracked);
  size_t position = position_of(tracked->low);
  memmove(table + position, table + position + 1, (--count - position) * sizeof(Tracked *));
  memory_give_back(tracked->low, whole_bytes(tracked), tracked->space);
  free(tracked->description);
  free(tracked);
}

static void track(char *low, size_t bytes, size_t whole, CufcSpace space) {
  static bool warned;
  Tracked *tracked = must_allocate(sizeof *tracked);
  *tracked =
      (Tracked){{.start = low + LEAST_MARGIN, .end = low + LEAST_MARGIN + bytes}, low, low + whole, .space = space};
  tracked->is_poisoned = space != CUFC_PINNED && poisoned_bytes + whole <= MOST_POISONED_BYTES;
  if (tracked->is_poisoned) {
    poisoned_bytes += whole;
    arena_open();
    poison(low, whole);
    arena_close();
  } else if (space != CUFC_PINNED) {
    warn_once(&warned, "undefined values in allocations beyond the first 2 GB");
  }
  if (count == capacity) {
    capacity = 2 * capacity + 64;
    Tracked **grown = realloc(table, capacity * sizeof(Tracked *));
    if (!grown) die(NULL, "out of host memory");
    table = grown;
  }
  size_t position = position_of(low);
  memmove(table + position + 1, table + position, (count++ - position) * sizeof(Tracked *));
  table[position] = tracked;
}

void *check_allocate(size_t bytes, CufcSpace space) {
  size_t whole = (bytes + smaller((long long)bytes, MOST_MARGIN)) / LEAST_MARGIN * LEAST_MARGIN + 3UL * LEAST_MARGIN;
  char *low;
  check_lock();
  while (!(low = memory_take(whole, space)) && released.oldest) reuse_oldest();
  if (low) track(low, bytes, whole, space);
  check_unlock();
  return low ? low + LEAST_MARGIN : NULL;
}

void check_release(void *address) {
  check_lock();
  Tracked *tracked = tracked_at(address, NULL, NULL);
  if (tracked->is_poisoned) poisoned_bytes -= whole_bytes(tracked);
  tracked->is_released = true;
  shadow_release(&tracked->shadow);
  *(released.oldest ? &released.latest->next_released : &released.oldest) = tracked;
  released.latest = tracked;
  released.count++;
  released.bytes += whole_bytes(tracked);
  if (tracked->space == CUFC_DEVICE) released.device_bytes += whole_bytes(tracked);
  size_t most_bytes = smaller(MOST_RELEASED_BYTES, address_space_limit() / 32);
  size_t always_held = address_space_limit() == NO_LIMIT; // the latest, however large
  while (released.count > MOST_RELEASED || (released.count > always_held && released.bytes > most_bytes))
    reuse_oldest();
  check_unlock();
}

size_t check_released_bytes(void) {
  check_lock();
  size_t bytes = released.device_bytes;
  check_unlock();
  return bytes;
}

// It takes no lock, since a signal handler calls it.
void describe_allocation(char *text, size_t size, const Tracked *tracked) {
  if (tracked->description)
    snprintf(text, size, "%s", tracked->description);
  else
    block_describe(text, size, block_in_signal_handler(tracked->shadow.start), tracked->space);
}

void check_note_release(const Block *block) {
  check_lock();
  Tracked *tracked = tracked_at(block->start, NULL, NULL);
  if (tracked && !tracked->description) {
    char text[MESSAGE_SIZE];
    block_describe(text, sizeof text, block, block->space);
    tracked->description = strdup(text);
  }
  check_unlock();
}

// What the host asks of device memory

bool check_describe_fault(char *text, size_t size, const char *address) {
  const Tracked *tracked = tracked_at(address, NULL, NULL);
  if (!tracked) return false;
  char allocation[MESSAGE_SIZE];
  describe_allocation(allocation, sizeof allocation, tracked);
  snprintf(text, size, "%s%s", allocation, tracked->is_released ? " and since deallocated" : "");
  return true;
}

static const char *first_undefined(Tracked *tracked, const View *view) {
  int size_log = (int)smaller(__builtin_ctzll(view->element), PART_SIZES - 1);
  const char *found = NULL;
  Cursor cursor;
  cursor_start(&cursor, view);
  arena_open();
  for (long long left = view_count(view); left && !found; left--, cursor_advance(&cursor, 1))
    if (is_undefined(&tracked->shadow, cursor.at, view->element, size_log, false, 1)) found = cursor.at;
  arena_close();
  return found;
}

static void inspect(Tracked *tracked, const View *view, Inspection how, const char *site) {
  char *start, *end, allocation[MESSAGE_SIZE];
  view_span(view, &start, &end);
  bool is_outside = how >= INSPECT_BOUNDS && (start < tracked->shadow.start || end > tracked->shadow.end);
  bool is_misplaced = tracked->is_released || is_outside;
  const char *undefined =
      !is_misplaced && how == INSPECT_VALUES && tracked->is_poisoned ? first_undefined(tracked, view) : NULL;
  if (!is_misplaced && !undefined) return;
  describe_allocation(allocation, sizeof allocation, tracked);
  if (tracked->is_released) die(site, "use after free: this uses %s and since deallocated", allocation);
  if (is_outside) die(site, "out of bounds: a subscript is outside its array, %s", allocation);
  die(site, "undefined value: nothing has written element %lld of %s",
      (long long)(undefined - tracked->shadow.start) / view->element + 1, allocation);
}

bool check_was_released(const char *address) {
  check_lock();
  const Tracked *tracked = tracked_at(address, NULL, NULL);
  bool is_released = tracked && tracked->is_released;
  check_unlock();
  return is_released;
}

void check_inspect(const View *view, Inspection how, const char *site) {
  check_lock();
  Tracked *tracked = tracked_at(view->base, NULL, NULL);
  if (tracked) inspect(tracked, view, how, site);
  check_unlock();
}

void check_announce(const Launch *launch) {
  die(check_report.site, "%s\n  in %s '%s', launched at %s", check_report.text,
      launch->kernel->loop_depth ? "a loop of" : "kernel", launch->kernel->name, launch->site);
}
