// In: a resolved file. Out: the same tree, with a plan on each host statement that is to run on the device: DO
// CONCURRENT, OpenACC's compute regions, and plain loops and array statements that are provably independent.
#ifndef CUFC_OFFLOAD_H
#define CUFC_OFFLOAD_H

#include "lower/lower.h"

typedef struct {
  bool concurrent, openacc, plain;
  bool reports; // a line for each loop
  bool (*is_scratch_known)(const IrKernel *kernel);
  bool initializes_locals; // on the host
} OffloadOptions;

void plan_offloading(File *file, const OffloadOptions *options);

// An element as far into an assumed-size array as a launch goes, if the conditions hold.
typedef struct {
  Term *array;
  StringList conditions;
  const char *subscripts;
} Reach;
typedef VEC(Reach) ReachList;

// A launch, or a DO, IF, SELECT CASE, ASSOCIATE or BLOCK that the host runs around further steps.
typedef struct Step Step;
typedef VEC(Step *) StepList;
struct Step {
  KernelLoop *launch;
  Stmt *statement; // the first that it stands for; each branch of a construct is a step of its own
  bool is_case;
  StepList body;
  ReachList reaches;
  TermList device_values; // scalars in its limits or condition whose device copies are the ones to use
};

typedef struct Offload {
  StepList steps;
  TermList restored; // variables that the region may change only for itself
  bool is_fleeting;  // it uses data that is gone before the procedure returns, so nothing may stay on the device
  bool may_decline;  // a DO CONCURRENT that stays as the alternative, in case a size is unknown or a result absent

  // Of a plain statement, which stays as the alternative.
  const char *work;       // a Fortran expression for its cost on the host, in operations
  const char *condition;  // that must hold for the launch to do what it does; may be NULL
  Term *other_shape;      // an array whose shape that looks at; may be NULL
  StringList entry_tests; // if one of them fails, the innermost loop is never reached
  TermList live_controls; // for each mapped loop its control, if its index is used afterwards; else NULL

  Term *reduction;      // if the launch does not stand for the statement, but computes this part of it
  struct Offload *next; // the statement's next reduction
} Offload;

typedef struct {
  Term *term; // a variable
  bool writes;
  bool is_whole; // an element that starts a sequence
} Access;

// What statements may do, with the procedures that they call.
typedef struct {
  VEC(Access) accesses;
  SymbolList outside;   // variables that those procedures use besides their own
  bool writes_outside;  // to any of them
  const char *obstacle; // the first reason why they cannot run on the device, or not in any order
  bool is_opaque;       // they may use any data at all
  bool has_concurrent;  // a DO CONCURRENT is among them
  int operations;
  TermList done; // set beforehand: terms to leave out
} Effects;

void add_term_effects(Effects *effects, Term *term);
void add_subscripts(Effects *effects, const Term *designator);
void add_own_effects(Effects *effects, const Stmt *statement); // without those of its body
Effects effects_of(StmtList statements);
StmtList exits_of(const Stmt *construct); // the statements in it that may jump out of it

// Whether a procedure leaves data on the device between launches, and so sees to it before its host statements.
bool keeps_data_on_device(const Unit *unit);
// The subroutine or the functions that a statement calls and that may leave their arguments on the device too.
TermList handed_calls(const Stmt *statement);
bool is_array_value(Term *term);               // a named constant or a constructor, which such a call may be given
Term *tested_condition(const Stmt *statement); // an IF, ELSE IF or DO WHILE; else NULL
bool can_come_first(const Stmt *statement, const Term *part, TermList done); // ahead of all its parts but those done
bool has_device_work(Stmt *statement);
bool has_associate_name(const Scope *scope, const Symbol *variable); // in a construct around the scope
bool is_open_common(Symbol *variable); // w(1) in COMMON, which old programs write for the rest of the block
bool has_dynamic_component(Type type);
static inline bool is_number(Type type) { return type.class >= TYPE_INTEGER && type.class <= TYPE_LOGICAL; }

#endif
