// Asks Linux how much address space the process may have, and has.
#include "runtime/core/address_space.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

long long address_space_limit(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur > NO_LIMIT ? NO_LIMIT : (long long)limit.rlim_cur;
}

long long address_space_left(void) {
  long long limit = address_space_limit();
  FILE *sizes = limit == NO_LIMIT ? NULL : fopen("/proc/self/statm", "re");
  if (!sizes) return limit;
  char line[128];
  long long used = fgets(line, sizeof line, sizes) ? strtoll(line, NULL, 10) * getpagesize() : 0;
  fclose(sizes);
  return used < limit ? limit - used : 0;
}
