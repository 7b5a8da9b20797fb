// In: a resolved file. Out: its kernels, kernel loops and the device procedures that they call, as IR in ir_module,
// and what the host code must do to launch each.
#ifndef CUFC_LOWER_H
#define CUFC_LOWER_H

#include "ir/ir.h"
#include "nest/nest.h"

typedef struct {
  Term *term;
  bool with_bounds; // its lower bounds go along
  bool is_outcome;  // a scalar that the launch sets
  bool is_copied;   // the kernel gets the address of a device copy
  bool is_length;   // only the length of the string goes
  Footprint footprint;
} Pushed;

// A nest's kernel, as the host must launch it.
typedef struct KernelLoop {
  const Nest *nest;
  const char *finder;    // the C name of its CufcKernelFinder
  VEC(Pushed) pushes;    // in order
  bool follows_pointers; // in components, which the host has not named for it
  bool waits;            // the host reads a managed scalar to start a reduction
  // The same statements in one thread, should its arrays turn out to overlap or its grid to have one thread.
  struct KernelLoop *in_order;
} KernelLoop;

typedef struct {
  bool check_bounds, checks;
  bool for_flang; // descriptors follow its layout, and not gfortran's
} LowerOptions;

void lower_file(File *file, const LowerOptions *options); // its kernels and device procedures
KernelLoop *lower_nest(const Nest *nest);                 // NULL after an error
void export_routine(Symbol *procedure); // lets device code in other files call it, if it can run there

// What is lowered in a trial leaves no trace if there is a problem, which is the first error or else the one given.
typedef struct {
  int kernels, functions, instances;
} TrialMark;
TrialMark begin_trial(void);
const char *end_trial(TrialMark mark, const char *problem);
KernelLoop *try_lowering(const Nest *nest, const char **problem, const char *(*check)(const KernelLoop *));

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
