// The addresses behind the CPU back end's device memory. Offsets count from their start. arena.c holds the lock.
#ifndef CUFC_CPU_RANGE_H
#define CUFC_CPU_RANGE_H

#include <stdbool.h>
#include <stddef.h>

char *range_start(size_t bytes); // returns the first address; ends the run if there is none
bool range_holds(const void *address);
bool range_claim(size_t start, size_t end, bool accessible); // false if the system has no room
void range_give_up(size_t start, size_t end);                // the huge pages that lie wholly within
void range_set_access(bool accessible);                      // of all that is claimed

#endif
