// In: a resolved file. Out: the same tree, with a Region on each host statement that is to run on the device. There is
// a builder for each way there: kernel loops, DO CONCURRENT, OpenACC's compute regions, and plain code. A builder only
// puts what the user has said into nests; src/nest judges them, and src/lower makes their kernels.
#ifndef CUFC_OFFLOAD_H
#define CUFC_OFFLOAD_H

#include "lower/lower.h"

typedef struct {
  bool concurrent, openacc, plain;
  bool reports; // a line for each loop
  bool (*is_scratch_known)(const IrKernel *kernel);
} OffloadOptions;

void plan_offloading(File *file, const OffloadOptions *options);

// A launch, or a DO, IF, SELECT CASE, ASSOCIATE or BLOCK that the host runs around further steps.
typedef struct Step Step;
typedef VEC(Step *) StepList;
struct Step {
  KernelLoop *launch;
  Stmt *statement; // the first that it stands for; each branch of a construct is a step of its own
  bool is_case;
  StepList body;
  TermList device_values; // scalars in its limits or condition that must come from device copies
};

typedef struct Region {
  StepList steps;
  bool is_fleeting; // it uses data that is gone before the procedure returns, so nothing may stay on the device
  enum {
    LAUNCH_ALWAYS,
    LAUNCH_IF_POSSIBLE, // the statement stays, as the alternative
    LAUNCH_IF_FASTER,   // likewise
  } choice;

  // Of a compute region.
  TermList restored;    // variables that it may change only for itself
  StepList other_gangs; // what all gangs but the first do, if the program can tell

  Term *reduction;     // if the launch does not stand for the statement, but computes this part of it
  struct Region *next; // the statement's next reduction
} Region;

// host_ties.c

bool has_reals(const Nest *nest); // so it may raise IEEE flags, or depend on the modes

// residence.c

// Whether a procedure leaves data on the device between launches, and so sees to it before its host statements.
bool keeps_data_on_device(const Unit *unit);
// The subroutine or the functions that a statement calls and that may leave their arguments on the device too.
TermList handed_calls(const Stmt *statement);
bool is_array_value(Term *term); // a named constant or a constructor, which such a call may be given
bool has_device_work(Stmt *statement);

// ahead.c

Term *tested_condition(const Stmt *statement);                               // an IF, ELSE IF or DO WHILE; else NULL
bool can_come_first(const Stmt *statement, const Term *part, TermList done); // ahead of all its parts but those done

#endif
