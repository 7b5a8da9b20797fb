// What the files of the offloader share.
#ifndef CUFC_OFFLOAD_INTERNAL_H
#define CUFC_OFFLOAD_INTERNAL_H

#include "lower/loop.h"
#include "offload/offload.h"
#include "offload/polynomial.h"

// A statement's place in its procedure.
typedef struct Position {
  StmtList list;
  int index;
  const Stmt *owner; // of the list; NULL at the top
  const struct Position *outer;
} Position;
static inline Stmt *statement_at(const Position *position) { return position->list.items[position->index]; }
static inline StmtList just(const Position *position) {
  return (StmtList){position->list.items + position->index, 1, 1};
}

// plan.c
extern OffloadOptions offload_options;
void report(const Stmt *statement, const char *pattern, ...) PRINTF_LIKE(2);
const char *index_names(TermList controls);
void report_launch(const Stmt *statement, const LoopPlan *plan);
void view_as_device_code(StmtList statements, bool is_device);
bool has_threads(const Unit *unit); // of OpenMP

// roles.c
void give_role(LoopPlan *plan, Term *variable, Role role, Name operation);
void apply_locality(LoopPlan *plan, const Stmt *loop);
void give_default_roles(LoopPlan *plan);
bool keep_live_scalars(LoopPlan *plan, const Position *position);

// captures.c. Each returns why the launch cannot be made, or NULL.
const char *check_captures(const KernelLoop *launch);
const char *check_plain_launch(const KernelLoop *launch);

// concurrent.c
void add_concurrent_levels(LoopPlan *plan, Stmt *loop);
bool offload_concurrent(const Position *position);

// sharing.c
TermList find_sharing_indices(const LoopPlan *plan); // its own, less those proved to split up all shared scratch space
// Each describes the first that it finds, or returns NULL.
const char *find_shared_scratch(const LoopPlan *plan); // data with no role that several iterations may set and use
const char *find_bypassed_copy(const LoopPlan *plan);  // a thread's own copy, whose original it may also reach

// unset.c
const char *find_unset_local(StmtList statements, Term *term); // describes the first; the term may be NULL
void warn_of_unset_local(const Position *position);

// keeping.c
void find_keeping_units(UnitList units);
void check_lifetimes(Offload *offload);

// ahead.c
TermList output_items(const Stmt *statement); // those that can be computed before it
// Like walk_term, but only over what is evaluated whenever the whole is.
void walk_sure_terms(Term *term, bool (*visit)(Term *term, void *context), void *context);

// effects.c
Symbol *visible_definition(Symbol *procedure); // NULL if it is chosen at run time, or we do not have its body
void add_declarations(Effects *effects, const Scope *scope);
Effects opening_effects(const Stmt *construct);             // of its first statement alone
int count_uses(const Effects *effects, const Symbol *root); // writes too
int count_writes(const Effects *effects, const Symbol *root);
bool is_written_in(const Effects *effects, const Symbol *root);
bool may_change(const Effects *effects, const Term *designator); // going by names and components alone
TermList path_of(const Term *designator);                        // its parts, from the variable on
bool jumps_out(const Stmt *loop);                                // a CYCLE of the loop itself does not count

// flow.c
bool find_jump(Stmt *statement, void *found);
bool is_jump_target(const Stmt *statement);
bool ends_at_jump_target(const Stmt *construct);
bool reads_before_setting(StmtList statements, Symbol *variable);
bool may_return_unset(StmtList body, Symbol *result);
bool is_read_from(const Position *position, int first, Symbol *variable); // before it is set
bool is_live_after(const Position *position, Symbol *variable);

// survey.c
typedef struct {
  const Unknown *index; // of the innermost loop around it
  bool is_certain;      // it happens for every value of the indices
} Site;

typedef struct {
  const Effects *effects;
  const Symbol *variable; // the loop's index, like the next two; an array statement has none
  const Unknown *index;
  Polynomial step;
  Map unknowns; // by designator_key
  Map sites;    // from the term of an access
  Map spans;    // from a subscript to an Unknown that has its limits, and in `outer` its innermost loop
} Survey;

Survey *survey_loop(const Effects *body, Stmt *loop, Term *control);
Survey *survey_array_statement(const Effects *effects, StmtList statement);
bool is_fixed(const Survey *survey, Term *term);                      // the same in all iterations
const Symbol *find_reaches(const Survey *survey, ReachList *reaches); // returns an array for which it cannot

// dependence.c
const char *find_dependence(const Survey *survey, const Access *write);
bool are_apart(const Survey *survey, Term *a, Term *b);
bool moves_with_index(const Survey *survey, const Term *term);
bool are_in_step(const Term *a, const Term *b);
Name subscripts_key(const Term *term);

// independent.c. The plans return why not, or NULL.
bool find_call(Term *term, void *found);
bool can_join(const LoopPlan *plan, int level); // a loop to the nest of those around it
const char *plan_independent_loop(LoopPlan *plan, const Position *position);
void privatize_scratch_arrays(LoopPlan *plan, const Position *position); // of a DO CONCURRENT
const char *plan_forall(LoopPlan *plan, Stmt *forall);
const char *plan_array_statement(LoopPlan *plan, Stmt *statement); // an assignment or a WHERE
const char *reduction_operation(const Term *call); // NULL unless it is an intrinsic that a launch can do
const char *plan_reduction(LoopPlan *plan, Term *call, Term *result); // a variable, or the call itself

// plain.c
bool is_large_array(Term *term);
bool may_repeat(const Position *position);
bool offload_plain(const Position *position);
void offload_element(const Position *position); // an assignment to a scalar

// elements.c
void offload_elements(const Unit *unit);

// lanes.c. With no `is_parallel`, only a DO CONCURRENT is.
void plan_lanes(LoopPlan *plan, bool (*is_parallel)(const void *context, const Stmt *loop), const void *context);

// gangs.c. It warns, and returns the gang loops that leave values in private variables for later statements.
Map check_gangs(const Stmt *region);

// region.c
int promised_depth(const Stmt *directive);
void plan_compute_region(const Position *position);

#endif
