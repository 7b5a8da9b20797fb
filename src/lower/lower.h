// In: a resolved file. Out: its kernels, kernel loops and the device procedures that they call, as IR in ir_module,
// and what the host code must do to launch each.
#ifndef CUFC_LOWER_H
#define CUFC_LOWER_H

#include "ir/ir.h"
#include "sema/sema.h"

typedef struct {
  Term *term;
  bool with_bounds; // its lower bounds go along
  bool is_outcome;  // a scalar that the launch sets
  bool is_length;   // only the length of the string goes
} Pushed;

typedef struct KernelLoop {
  const char *finder;  // the C name of its CufcKernelFinder
  StmtList body;       // the statements that it stands for
  TermList controls;   // of the loops whose limits the host evaluates, outermost first; none if it is serial
  VEC(Pushed) pushes;  // in order
  Term *shape;         // instead of controls: an array whose extents count the iterations
  TermList results;    // scalars that get their last values
  bool runs_if_empty;  // once, since even an empty shape has a result
  bool has_lanes;      // the lanes of a warp are one more loop, within those
  TermList lane_loops; // see LoopPlan
  bool maps_host_data, follows_pointers; // the second: in components, which the host has not named for it
  bool waits;                            // the host reads a managed scalar to start a reduction
} KernelLoop;

typedef struct {
  bool check_bounds, reallocate_on_assignment, checks;
  bool for_flang; // descriptors follow its layout, and not gfortran's
} LowerOptions;

void lower_file(File *file, const LowerOptions *options);

// The C names by which host code and device code find each other.
const char *kernel_finder(const Scope *kernel);
const char *module_data_procedure(const Scope *module); // its name in Fortran
const char *module_data_function(const Scope *module);
int module_data_index(const Symbol *variable);
bool is_module_data(Symbol *symbol);
bool is_mapped_module_data(Symbol *symbol); // a host variable that the module can lend to offloaded code

// How a kernel takes one of its dummies, or a variable of a module.
CufcArgumentKind argument_kind(Symbol *symbol);

#endif
