// Where the CPU back end's allocations come from: directly, or under --check by way of check_memory.c.
#ifndef CUFC_CPU_MEMORY_H
#define CUFC_CPU_MEMORY_H

#include "runtime/core/runtime.h"

// backend.c
void *memory_take(size_t bytes, CufcSpace space); // null if there is none
void memory_give_back(void *address, size_t bytes, CufcSpace space);

// check_memory.c
void *check_allocate(size_t bytes, CufcSpace space);
void check_release(void *address);
size_t check_released_bytes(void); // of device memory that is only being held back
void check_note_release(const Block *block);
bool check_was_released(const char *address);
void check_inspect(const View *view, Inspection how, const char *site);
bool check_describe_fault(char *text, size_t size, const char *address);
_Noreturn void check_announce(const Launch *launch); // prints the report of a launch that ended with CHECK_FAILED

#endif
