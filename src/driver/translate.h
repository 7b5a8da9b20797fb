// The compiler proper, as the driver sees it: one parsed file in, host Fortran and device C out.
#ifndef CUFC_TRANSLATE_H
#define CUFC_TRANSLATE_H

#include "host/flang_bugs.h"
#include "summary/summary.h"

typedef struct {
  int default_integer, default_real; // kinds
  bool reallocate_on_assignment;     // false under -Mallocatable=95
  bool managed_allocatables;         // -gpu=managed
  bool static_locals;                // -Msave
  bool initializes_locals;           // -finit-real and its kin
  StringList initialization_flags;   // those flags
  bool openmp;                       // -mp
  bool thread_loops;                 // the CPU's fast path
  bool check_bounds;                 // -Mbounds
  bool is_for_debugger;              // -g with no optimization
  bool checks;                       // --check, which needs check_bounds too
  bool offloads_concurrent, openacc, offloads_plain, reports_loops;
  const char *dump; // stages joined by commas, from --dump; NULL: none
} TranslateOptions;

typedef struct {
  // In the source form of the input, with line markers; needs no preprocessing and no limit on line length.
  const char *host_fortran;
  // NULL if the file has no kernels. One text for both targets: abi/abi.h and a prelude must come before it. For the
  // CPU, `static CufcImage cufc_image` must come before it too, and it then defines the kernels' records.
  const char *device_c;
  bool imports;      // it calls procedures of other files, so its GPU code is compiled and linked at run time
  bool exports_to_c; // it has BIND(C) device procedures
  bool uses_wmma;
  bool overflows_on_purpose; // as in 2**31 - 1
  bool is_changed;           // the host code differs from the source
  bool needs_shim; // the host code may free device, managed or pinned memory, so the link must take in the free() shim
  HostHazards hazards;
} Translation;

// Problems are reported through error_at; the result is of no use if there were any.
Translation translate(File *file, ModuleSearch *search, const TranslateOptions *options);
// Whether plain Fortran must be translated too, lest the host compiler miscompile it. This uses up the global state.
bool meets_host_bugs(File *file, ModuleSearch *search, const TranslateOptions *options);

#endif
