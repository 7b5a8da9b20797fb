// What the builders share.
#ifndef CUFC_OFFLOAD_INTERNAL_H
#define CUFC_OFFLOAD_INTERNAL_H

#include "offload/offload.h"

// plan.c
extern OffloadOptions offload_options;
Nest *nest_at(const Dialect *dialect, const Position *position);
void report(const Stmt *statement, const char *pattern, ...) PRINTF_LIKE(2);
void report_launch(const Stmt *statement, const Nest *nest);
bool has_threads(const Unit *unit); // of OpenMP
void attach_launch(Stmt *statement, Region *region, KernelLoop *launch);

// host_ties.c. Each of the last three returns why the statements must stay on the host, or NULL.
void find_ieee_users(UnitList units);
const char *find_host_tie(const Nest *nest);
const char *check_copies(const KernelLoop *launch);
const char *check_plain_launch(const KernelLoop *launch);

// The builders. Those that return a truth value say whether the statement has gone to the device.
void build_kernel_loop(const Position *position);
bool build_concurrent(const Position *position);
void build_compute_region(const Position *position);
bool build_plain(const Position *position);
void build_element(const Position *position); // an assignment to a scalar

// plain.c
bool is_large_array(Term *term);
const char *add_unpromised_iterations(Nest *nest, Stmt *statement); // returns why it has none, or NULL

// device_arrays.c
bool names_device_array(const Stmt *statement);
bool computes_on_device_arrays(const Nest *nest);
bool is_done_by_runtime(const Nest *nest);         // as well as by a kernel: a copy, a fill, or a SUM of a variable
const char *check_device_arrays(const Nest *nest); // returns why the host must compute it, or NULL

// elements.c
void offload_elements(const Unit *unit);

// residence.c
void find_keeping_units(UnitList units);
void check_lifetimes(Region *region);

// ahead.c
TermList output_items(const Stmt *statement); // those that can be computed before it
// Like walk_term, but only over what is evaluated whenever the whole is.
void walk_sure_terms(Term *term, bool (*visit)(Term *term, void *context), void *context);

#endif
