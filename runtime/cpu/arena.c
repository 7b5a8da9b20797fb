// Deals out the CPU back end's device memory by first fit, and catches host code that touches it.
#include "runtime/cpu/arena.h"
#include "runtime/core/address_space.h"
#include "runtime/cpu/memory.h"
#include "runtime/cpu/range.h"
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GRANULE = 256, WORTH_RETURNING = 64 << 20 };

typedef struct Gap {
  size_t start, end;
  struct Gap *next;
} Gap;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *base;
static size_t capacity, used;
static Gap *gaps; // in address order
static bool protecting, is_limited;
static int openers;
static struct sigaction earlier_action;

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

bool arena_holds(const void *address) { return range_holds(address); }

static void on_fault(int number, siginfo_t *information, void *context) {
  char *address = information->si_addr;
  if (arena_holds(address)) {
    char memory[MESSAGE_SIZE], text[2 * MESSAGE_SIZE];
    if (!check_describe_fault(memory, sizeof memory, address))
      block_describe(memory, sizeof memory, block_in_signal_handler(address), CUFC_DEVICE);
    int length = snprintf(text, sizeof text, "cufc: error: host code touched %s, which would fail on a GPU\n", memory);
    if (write(STDERR_FILENO, text, length) < 0) _exit(1);
  }
  // The earlier handler is usually Fortran's, which prints a backtrace.
  if (earlier_action.sa_flags & SA_SIGINFO)
    earlier_action.sa_sigaction(number, information, context);
  else if (earlier_action.sa_handler != SIG_DFL && earlier_action.sa_handler != SIG_IGN)
    earlier_action.sa_handler(number);
  else
    signal(number, SIG_DFL);
}

// The range is as wide as the machine's memory even under a limit, where a gap costs nothing.
void arena_start(void) {
  size_t span =
      environment_number("CUFC_CPU_MEMORY", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / GRANULE * GRANULE;
  capacity = smaller(span, address_space_limit());
  is_limited = address_space_limit() != NO_LIMIT;
  protecting = environment_number("CUFC_PROTECT", 0) || checking;
  base = range_start(span);
  gaps = must_allocate(sizeof *gaps);
  gaps->end = span;
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  if (protecting) sigaction(SIGSEGV, &action, &earlier_action);
}

size_t arena_capacity(void) { return capacity; }

static void give_up_gaps(void) {
  for (const Gap *gap = gaps; gap; gap = gap->next) range_give_up(gap->start, gap->end);
}

// Under a limit, host data and the workers' stacks draw on the same room. A quarter of it is not promised.
size_t arena_available(void) {
  pthread_mutex_lock(&lock);
  if (is_limited) give_up_gaps();
  size_t available = used < capacity ? capacity - used : 0;
  pthread_mutex_unlock(&lock);
  return smaller(available, address_space_left() / 4 * 3);
}

static bool claim(size_t start, size_t end) {
  bool accessible = !protecting || openers;
  if (range_claim(start, end, accessible)) return true;
  give_up_gaps();
  return range_claim(start, end, accessible);
}

void *arena_allocate(size_t bytes) {
  bytes = round_up(bytes, GRANULE);
  char *address = NULL;
  pthread_mutex_lock(&lock);
  Gap **link = &gaps, *gap;
  while ((gap = *link) && gap->end - gap->start < bytes) link = &gap->next;
  if (gap && claim(gap->start, gap->start + bytes)) {
    address = base + gap->start;
    used += bytes;
    if ((gap->start += bytes) == gap->end) {
      *link = gap->next;
      free(gap);
    }
  }
  pthread_mutex_unlock(&lock);
  return address;
}

static void join_with_next(Gap *gap) {
  Gap *next = gap->next;
  if (!next || gap->end != next->start) return;
  *gap = (Gap){gap->start, next->end, next->next};
  free(next);
}

void arena_release(void *address, size_t bytes) {
  Gap *gap = must_allocate(sizeof *gap), *before = NULL;
  gap->start = (char *)address - base;
  gap->end = gap->start + round_up(bytes, GRANULE);
  pthread_mutex_lock(&lock);
  used -= gap->end - gap->start;
  Gap **link = &gaps;
  for (; *link && (*link)->start < gap->start; link = &before->next) before = *link;
  gap->next = *link;
  *link = gap;
  if (bytes >= WORTH_RETURNING) range_give_up(gap->start, gap->end);
  join_with_next(gap);
  bool joins_before = before && before->end == gap->start;
  if (joins_before) join_with_next(before);
  const Gap *whole = joins_before ? before : gap;
  // Many small arrays may have left this gap, and the host may need their room.
  if (is_limited) range_give_up(whole->start + WORTH_RETURNING, whole->end);
  pthread_mutex_unlock(&lock);
}

static void count_opener(int change) {
  if (!protecting) return;
  pthread_mutex_lock(&lock);
  bool was_open = openers > 0;
  openers += change;
  if (was_open != (openers > 0)) range_set_access(openers > 0);
  pthread_mutex_unlock(&lock);
}

void arena_open(void) { count_opener(1); }
void arena_close(void) { count_opener(-1); }
