// Normally the whole range is reserved at the start. A limit on address space would count all of that, so under one
// the range is only chosen, far from other mappings, and its huge pages are mapped while they are in use.
#include "runtime/cpu/range.h"
#include "runtime/core/address_space.h"
#include "runtime/core/runtime.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static char *base;
static size_t page_count, reached; // no page from `reached` up is claimed
static bool *is_mapped;            // for each page; null if all are reserved

static size_t pages_for(size_t bytes) { return (bytes + HUGE_PAGE - 1) / HUGE_PAGE; }
static char *page_at(size_t page) { return base + page * HUGE_PAGE; }
static int access_of(bool accessible) { return accessible ? PROT_READ | PROT_WRITE : PROT_NONE; }

// The heap and the libraries grow into the terabytes between them, which a limited process cannot cross.
static char *far_from_other_mappings(void) {
  void *probe = mmap(NULL, 1, PROT_NONE, ANONYMOUS, -1, 0);
  if (probe == MAP_FAILED) return probe;
  munmap(probe, 1);
  uintptr_t heap = (uintptr_t)sbrk(0), libraries = (uintptr_t)probe;
  return (char *)(heap / 2 + libraries / 2); // NOLINT(performance-no-int-to-ptr)
}

char *range_start(size_t bytes) {
  page_count = pages_for(bytes);
  bool is_limited = address_space_limit() != NO_LIMIT;
  char *start =
      is_limited ? far_from_other_mappings() : mmap(NULL, (page_count + 1) * HUGE_PAGE, PROT_NONE, ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) die(NULL, "cannot reserve %zu bytes as device memory; set CUFC_CPU_MEMORY lower", bytes);
  base = start + (-(uintptr_t)start & (HUGE_PAGE - 1));
  if (is_limited)
    is_mapped = must_allocate(page_count + 1);
  else
    madvise(base, page_count * HUGE_PAGE, MADV_HUGEPAGE); // small pages make mprotect slow
  return base;
}

bool range_holds(const void *address) { return ((uintptr_t)address - (uintptr_t)base) / HUGE_PAGE < page_count; }

// Moves *first to the next run of pages that are mapped, or are not, and returns its length; 0 if there is none.
static size_t next_run(size_t *first, size_t end, bool mapped) {
  while (*first < end && is_mapped[*first] != mapped) ++*first;
  size_t length = 0;
  while (*first + length < end && is_mapped[*first + length] == mapped) length++;
  return length;
}

// The address is a hint, which Linux follows if it is free. MAP_FIXED would replace whatever lay there.
static bool map_pages(size_t first, size_t end, bool accessible) {
  for (size_t count; (count = next_run(&first, end, false)); first += count) {
    char *given = mmap(page_at(first), count * HUGE_PAGE, access_of(accessible), ANONYMOUS, -1, 0);
    if (given != page_at(first)) {
      if (given != MAP_FAILED) munmap(given, count * HUGE_PAGE);
      return false;
    }
    madvise(given, count * HUGE_PAGE, MADV_HUGEPAGE);
    memset(is_mapped + first, true, count);
  }
  return true;
}

bool range_claim(size_t start, size_t end, bool accessible) {
  size_t beyond = pages_for(end), earlier = reached;
  if (is_mapped) {
    reached = larger(reached, beyond);
    return map_pages(start / HUGE_PAGE, beyond, accessible);
  }
  if (beyond <= earlier) return true;
  if (accessible && mprotect(page_at(earlier), (beyond - earlier) * HUGE_PAGE, access_of(true))) return false;
  reached = beyond;
  return true;
}

void range_give_up(size_t start, size_t end) {
  size_t first = pages_for(start), beyond = smaller(end / HUGE_PAGE, reached);
  if (first >= beyond) return;
  if (is_mapped && beyond == reached) reached = first;
  if (!is_mapped) madvise(page_at(first), (beyond - first) * HUGE_PAGE, MADV_DONTNEED);
  for (size_t count; is_mapped && (count = next_run(&first, beyond, true)); first += count) {
    munmap(page_at(first), count * HUGE_PAGE);
    memset(is_mapped + first, false, count);
  }
}

void range_set_access(bool accessible) {
  if (!is_mapped) mprotect(base, reached * HUGE_PAGE, access_of(accessible));
  for (size_t first = 0, count; is_mapped && (count = next_run(&first, reached, true)); first += count)
    mprotect(page_at(first), count * HUGE_PAGE, access_of(accessible));
}
