// Without LOCAL, the standard still lets all iterations of a DO CONCURRENT use one array, if each sets what it reads.
#ifndef CUFC_OFFLOAD_SHARING_H
#define CUFC_OFFLOAD_SHARING_H

#include "lower/loop.h"

// Describes data with no role that several iterations may assign to and use; NULL if there is none.
const char *find_shared_scratch(const LoopPlan *plan);
// Likewise a variable of which each thread has a copy, but that it may also reach by a way that leads to the original.
const char *find_bypassed_copy(const LoopPlan *plan);

#endif
