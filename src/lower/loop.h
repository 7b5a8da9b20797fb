// Plans for loop kernels: which loops run side by side, and what becomes of the variables around them.
#ifndef CUFC_LOWER_LOOP_H
#define CUFC_LOWER_LOOP_H

#include "lower/lower.h"

typedef enum {
  ROLE_NONE,
  ROLE_PRIVATE,   // each iteration sets it before use
  ROLE_COPIED,    // each iteration starts with the host's value
  ROLE_RESULT,    // the host gets the last value assigned
  ROLE_REDUCTION, //
} Role;

// A variable from outside that a loop uses.
typedef struct {
  Term *term;
  Role role;
  Name operation;
  int reads, writes, updates;
  bool is_read_first, is_set_first, may_be_written, is_index, has_mixed_updates;
  const Stmt *handed_on_by;  // an inner loop that reads it, but not on its first trip
  bool is_settled, is_given; // its role has been decided; by a clause
} Usage;

// What the lanes of a warp do with a statement. All of them run one that is no such part.
typedef struct {
  enum { PART_FIRST_LANE, PART_SPREAD } kind;
  Term *control; // of a loop that is spread over the lanes
  VEC(const Usage *) reductions;
} Part;

typedef struct {
  Stmt *statement;           // that names it in messages and profiles
  StmtList body;             // the statements that it stands for
  StmtList loops;            // that run side by side, outermost first; a DO CONCURRENT is there once for each index
  TermList controls;         // one for each
  TermList ordered;          // the other controls of a DO CONCURRENT, which each thread runs through
  bool is_serial;            // instead of loops: one thread runs the body
  Stmt *array_statement;     // instead of loops: an assignment or WHERE, over the elements of `shape`
  Term *intrinsic;           // likewise: a call of SUM or its kin
  Usage *reduction;          // receives that; its term is a variable, or else the call
  Term *shape, *other_shape; // the second is an array in the value that is assigned, if there is one
  VEC(Usage *) usages;
  Map by_symbol;
  int statements;

  bool maps_host_data; // it may use host variables and procedures, for which the runtime keeps device copies
  bool may_decline;    // the host still has the statement, should the launch find that arrays overlap
  bool scalars_are_firstprivate, keeps_no_scalars;
  bool is_openacc;     // it takes strings of any length, and CLASS objects for as much as their declared types tell
  bool has_lanes;      // a warp runs each iteration
  TermList lane_loops; // if any: the controls of its inner loops; a thread runs each iteration when all are short
  Map parts;           // from its statements to Part
  Map atomic_arrays;   // reductions, done by atomic updates
  Map own_clauses;     // variables that a PRIVATE, FIRSTPRIVATE or REDUCTION in its region names
  Map by_address;      // scalars whose device copies are the ones to use
  Map kept_by_host;    // outer indices and private scalars, whose device copies would be stale
  Map subscripts;      // of each array that is always given the same ones; see CUFC_ELEMENTWISE
} LoopPlan;

// loop_analysis.c
LoopPlan *plan_loop(Stmt *directive);
void add_level(LoopPlan *plan, Stmt *loop, Term *control);
void add_indices(LoopPlan *plan, Stmt *loop); // of a DO CONCURRENT or FORALL
// Lower for an index that runs along the first dimensions of the arrays in the loop.
double mean_dimension(const Stmt *loop, const Term *control);
void scan_loop(LoopPlan *plan);
Usage *usage_of(LoopPlan *plan, Term *term); // NULL unless it is a variable from outside
bool is_updated_only(const LoopPlan *plan, const Usage *usage);
bool is_plain_scalar(const Term *term); // a number or logical, named with no subscript
Stmt *nested_loop(const Stmt *outer);
bool has_false_size(Symbol *array); // a dummy x(1), which old programs write for x(*)
bool can_map(const LoopPlan *plan, int level);
bool is_invariant(const LoopPlan *plan, Term *term);
static inline Name designator_key(const Term *term) { return span_key(term->source->span); }

// lower.c
KernelLoop *lower_plan(LoopPlan *plan); // NULL after an error
// Reports nothing and leaves no trace if it fails, or if `check` returns a problem.
KernelLoop *try_lowering(LoopPlan *plan, const char **problem, const char *(*check)(const KernelLoop *));
void export_routine(Symbol *procedure); // lets device code in other files call it, if it can run there

// rearrange.c
bool can_pick_elements(const Term *call); // an intrinsic that moves elements, in a way that needs no temporary

// atomic.c
Term *atomic_variable(const Stmt *atomic);

#endif
