// In: a resolved file whose device code has been lowered. Out: standard Fortran for the host compiler, in which
// everything that concerns the device has become calls to the runtime. Other lines are passed on as they stand.
#ifndef CUFC_HOST_H
#define CUFC_HOST_H

#include "lower/lower.h"

typedef struct {
  bool reallocate_on_assignment, managed_allocatables;
  bool lends_host_data; // modules make their host variables available to offloaded code
  Name (*summary_marker)(Name module);
  bool for_flang, openacc, initializes_locals;
  StringList initialization_flags; // the user's -finit-real and its kin, in order
  bool openmp, static_locals;
  bool checks_shapes; // --check or -Mbounds
} HostOptions;

typedef struct {
  const char *text;
  bool needs_shim, is_changed, overflows_on_purpose;
} HostCode;

HostCode host_rewrite(File *file, const HostOptions *options);

// Plain Fortran that is to be compiled with OpenMP, with a SAVE for its main program's arrays. NULL if it needs none.
const char *host_with_saved_main(const File *file);

#endif
