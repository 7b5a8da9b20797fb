// The pool of host threads that help with the CPU's launches and with large copies.
#ifndef CUFC_CORE_WORKERS_H
#define CUFC_CORE_WORKERS_H

// The processors in the affinity mask, or CUFC_THREADS; fewer under a limit on address space.
int cufc_cpu_worker_count(void);

// Calls `work` on this thread and on as many as `helpers` others, should they be idle before this thread's call ends.
void cufc_workers_share(void (*work)(void *), void *argument, int helpers);

long long monotonic_nanoseconds(void);

#endif
