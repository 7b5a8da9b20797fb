// The limit on address space that a batch system or ulimit -v may set. It counts what is only reserved, too.
#ifndef CUFC_CORE_ADDRESS_SPACE_H
#define CUFC_CORE_ADDRESS_SPACE_H

#include <limits.h>

#define NO_LIMIT LLONG_MAX

// In bytes. Both are NO_LIMIT if there is none.
long long address_space_limit(void);
long long address_space_left(void);

#endif
