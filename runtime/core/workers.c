// Hands out work to host threads, which are started when first needed.
#include "runtime/core/workers.h"
#include "runtime/core/address_space.h"
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WORKERS = 1024 };

// Launches come in bursts, and waking a thread takes longer than a small one runs. So threads look this long first.
enum { WATCH_NANOSECONDS = 50000 };

// There is one job at a time. Threads that are awake join and leave it without the lock, which is only for sleeping.
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): the counters have a cache line each
  pthread_mutex_t lock;
  pthread_cond_t posted, finished;
  atomic_bool is_taken, is_awaited;
  atomic_int sleepers;
  int helpers;
  _Alignas(64) atomic_int vacancies;
  void (*work)(void *);
  void *argument;
  _Alignas(64) atomic_int helping;
} Pool;

#define EMPTY_POOL                                                                                                     \
  { .lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER }
static Pool pool = EMPTY_POOL;
static int worker_count;

// A child of fork has none of the threads.
static void forget_helpers(void) { pool = (Pool)EMPTY_POOL; }

static int workers_wanted(void) {
  cpu_set_t allowed;
  int processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MOST_WORKERS;
  const char *setting = getenv("CUFC_THREADS");
  if (!setting || !*setting) return processors;
  char *end;
  long wanted = strtol(setting, &end, 10);
  if (!*end && wanted >= 1 && wanted <= MOST_WORKERS) return (int)wanted;
  fprintf(stderr, "cufc: CUFC_THREADS is '%s', not a number from 1 to %d; using %d\n", setting, MOST_WORKERS,
          processors);
  return processors;
}

// A helper reserves its own stack, a heap of malloc's, and stacks for a block's threads: about this much, though it
// touches little. Under a limit on address space the helpers get a quarter, so that the rest is left for data.
static void count_workers(void) {
  enum { HELPER_BYTES = 160 << 20 };
  pthread_atfork(NULL, NULL, forget_helpers);
  long long affordable = 1 + address_space_limit() / 4 / HELPER_BYTES;
  worker_count = workers_wanted();
  if (worker_count > affordable) worker_count = (int)affordable;
}

int cufc_cpu_worker_count(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, count_workers);
  return worker_count;
}

long long monotonic_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static bool watch_briefly(atomic_int *count, bool until_zero) {
  enum { LOOKS_BETWEEN_YIELDS = 2000 };
  long long end = monotonic_nanoseconds() + WATCH_NANOSECONDS;
  do {
    for (int look = 0; look < LOOKS_BETWEEN_YIELDS; look++)
      if ((*count == 0) == until_zero) return true;
    sched_yield();
  } while (monotonic_nanoseconds() < end);
  return false;
}

static void await_job(void) {
  if (watch_briefly(&pool.vacancies, false)) return;
  pthread_mutex_lock(&pool.lock);
  pool.sleepers++;
  if (!pool.vacancies) pthread_cond_wait(&pool.posted, &pool.lock);
  pool.sleepers--;
  pthread_mutex_unlock(&pool.lock);
}

// Whoever set the condition has done so before, so a thread either sees that or is already waiting.
static void wake(pthread_cond_t *condition, int count) {
  pthread_mutex_lock(&pool.lock);
  pthread_mutex_unlock(&pool.lock);
  if (count >= pool.sleepers)
    pthread_cond_broadcast(condition);
  else
    while (count--) pthread_cond_signal(condition);
}

static void *help(void *unused) {
  for (;;) {
    await_job();
    pool.helping++; // first, so that the job cannot end between taking a vacancy and being counted
    int vacancies = pool.vacancies;
    while (vacancies && !atomic_compare_exchange_weak(&pool.vacancies, &vacancies, vacancies - 1)) continue;
    if (vacancies) pool.work(pool.argument);
    if (!--pool.helping && pool.is_awaited) wake(&pool.finished, MOST_WORKERS);
  }
  return unused;
}

// If a thread cannot be had, the others do its share. The program's own signals are left to its own threads.
static void start_helpers(int wanted) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  for (pthread_t thread; pool.helpers < wanted && pthread_create(&thread, NULL, help, NULL) == 0; pool.helpers++)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void await_helpers(void) {
  if (!pool.helping || watch_briefly(&pool.helping, true)) return;
  pthread_mutex_lock(&pool.lock);
  pool.is_awaited = true;
  while (pool.helping) pthread_cond_wait(&pool.finished, &pool.lock);
  pool.is_awaited = false;
  pthread_mutex_unlock(&pool.lock);
}

void cufc_workers_share(void (*work)(void *), void *argument, int helpers) {
  if (!helpers || atomic_exchange(&pool.is_taken, true)) {
    work(argument);
    return;
  }
  if (pool.helpers < helpers) start_helpers(helpers);
  pool.work = work;
  pool.argument = argument;
  pool.vacancies = helpers;
  int missing = helpers - (pool.helpers - pool.sleepers);
  if (missing > 0) wake(&pool.posted, missing);
  work(argument);
  pool.vacancies = 0;
  await_helpers();
  pool.is_taken = false;
}
