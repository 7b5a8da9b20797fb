// In: a nest as a builder of src/offload has set it up, with its loops and what the user has said of them and of their
// variables. Out: the same nest with a role for each variable that it writes and a schedule for its loops, or the
// reason why it cannot run in parallel. A nest refers to the user's statements, and changes none of them.
#ifndef CUFC_NEST_H
#define CUFC_NEST_H

#include "analysis/analysis.h"

// What the user has said of a loop.
typedef enum {
  PROMISE_NONE,       // cufc must prove that the iterations are independent
  PROMISE_CONCURRENT, // no value passes between them, but they may share scratch space (Fortran 2018, 11.1.7.5)
  PROMISE_INDEPENDENT,
} Promise;

// A loop whose iterations go to different threads. A DO CONCURRENT or FORALL has a level for each index.
typedef struct {
  Stmt *loop;
  Term *control;
  const Survey *survey; // see survey_of
} Level;

typedef enum {
  ROLE_SHARED,
  ROLE_PRIVATE,    // each iteration has its own, and sets it before use
  ROLE_COPIED,     // each has its own, which starts with the original's value
  ROLE_LAST,       // likewise, and the original gets the value of the last that sets it. Only for a number
  ROLE_COPIED_OUT, // private, and the last iteration's goes to the original
  ROLE_MERGED,     // copied, and each iteration stores the bytes that it has changed in the original
  ROLE_BUFFERED,   // shared, but an iteration remembers its own stores, and reads those
  ROLE_REDUCTION,
  ROLE_ATOMIC, // a reduction, by atomic updates of the original
} Role;

typedef struct {
  Term *term;
  Role role;
  Reducer reducer;
  bool is_given; // by a clause
} Binding;
typedef VEC(Binding) BindingList;

// How a scalar of the host's gets to the device.
typedef enum {
  TRANSPORT_DEFAULT,     // by value; from its device copy if it has one, unless the dialect owns its scalars
  TRANSPORT_BY_VALUE,    // the host's value, whatever copy there may be
  TRANSPORT_DEVICE_COPY, // by address
} Transport;

// Which numbers get their last values, if anything may read them afterwards. To get one, the host must wait.
typedef enum {
  KEEP_NONE,
  KEEP_UNREAD,             // those that the nest only sets
  KEEP_UNLESS_TEMPORARIES, // not those that each iteration sets and reads, and that its procedure has done with
  KEEP_ALL,
} Keep;

// The defaults of one way into a kernel.
typedef struct {
  const char *name;
  Keep keeps;
  bool maps_host_data; // it may use host variables and procedures, for which the runtime keeps device copies
  bool has_host_form;  // the statements can run on the host instead
  bool is_openacc;     // structures and strings are shared, and CLASS objects go by their declared types
  bool owns_scalars;   // they are firstprivate
} Dialect;
extern const Dialect KERNEL_LOOP, CONCURRENT_LOOP, CONCURRENT_ON_DEVICE, PLAIN_CODE, DEVICE_ARRAYS, ACC_KERNELS,
    ACC_PARALLEL, ACC_PARALLEL_ALONE;

// What the lanes of a warp do with a statement. All of them run one that is no such part.
typedef struct {
  enum { PART_FIRST_LANE, PART_SPREAD } kind;
  Term *control; // of a loop that is spread over the lanes
  BindingList reductions;
} Part;

typedef struct Nest {
  const Dialect *dialect;
  Stmt *statement;   // that names it in messages and profiles
  StmtList body;     // the statements that it stands for
  Position position; // of the last of them
  const Effects *effects;
  bool has_onlookers; // OpenMP's threads and clauses, which may use any of its variables afterwards

  // The iterations: those of `levels`, the elements of `shape`, or `replicas` - 1 runs of the body. Else just one.
  Promise promise;
  VEC(Level) levels; // outermost first
  TermList ordered;  // the other indices of a DO CONCURRENT, which each thread runs through
  Term *shape;
  Term *replicas;

  // With a shape.
  Stmt *array_statement; // an assignment or a WHERE
  Term *intrinsic;       // or else a call of SUM or its kin, which the first binding receives
  Term *other_shape;     // an array in the value that is assigned, if there is one
  TermList precomputed;  // scalars in the statement that the host works out beforehand
  Map moved;             // designators whose elements go to other positions, as in CSHIFT

  BindingList bindings;  // none for what is only read, or is shared
  Map binding_numbers;   // by term_key
  Map atomic_places;     // of those with ROLE_ATOMIC
  Map transports;        // by place
  Map own_clauses;       // places that a PRIVATE, FIRSTPRIVATE or REDUCTION in its region names
  Map subscripts;        // a number for each place that is always given the same ones; see CUFC_ELEMENTWISE
  Map snapshots;         // by term_key: what a mask must see as it was before any iteration
  Map promises;          // from each inner loop that may run in parallel to the loop whose directive says so
  Map inner_copies;      // variables in the PRIVATE clauses of inner loops, which the nest uses outside them too
  bool has_inner_copies; // of arrays
  bool checks_overlap;   // it is right only if different names turn out to be different data
  bool checks_stack;     // its private copies may turn out to be too large
  const char *sharing;   // why `ordered` is not empty
  VEC(struct Variable *) scratch;

  bool has_lanes;      // a warp runs each iteration
  TermList lane_loops; // if any: the controls of its inner loops; a thread runs each iteration when all are short
  Map parts;           // from statements to Part
} Nest;

// nest.c: for builders

Nest *new_nest(const Dialect *dialect, const Position *last, StmtList body);
void add_level(Nest *nest, Stmt *loop, Term *control);
void add_concurrent_levels(Nest *nest, Stmt *loop); // of a DO CONCURRENT or a FORALL, and of any that is all its body
Stmt *nested_loop(const Stmt *outer);               // the one DO in it, if only assignments come before and none after
void give_role(Nest *nest, Term *variable, Role role, Reducer reducer);
void give_locality(Nest *nest, const Stmt *loop); // by the clauses of a DO CONCURRENT
void set_transport(Nest *nest, const Place *place, Transport transport);
// A directive may be NULL, and `clauses` is a list such as " copy copyin ".
TermList clause_variables(const Stmt *directive, const char *clauses);
bool is_in_clause(const Stmt *directive, const char *clauses, const Place *place);

// What keeps a nest from running in parallel.
typedef struct {
  const char *text; // NULL if nothing does
  const Term *term; // that it is about; may be NULL
  bool is_order;    // so one thread could run it
} Obstacle;

// Runs the passes.
Obstacle plan_nest(Nest *nest);
extern bool dumps_nests;

// nest.c: for later stages

static inline bool is_serial(const Nest *nest) { return !nest->levels.count && !nest->shape && !nest->replicas; }
static inline bool has_own_copy(Role role) { return role >= ROLE_PRIVATE && role <= ROLE_MERGED; }
const Binding *binding_of(const Nest *nest, const Term *term); // of it, or of what it is a part of; may be NULL
Role role_of(const Nest *nest, const Term *term);
Transport transport_of(const Nest *nest, const Place *place);
const Survey *survey_of(const Nest *nest, int level); // of the whole nest, if it has no levels

// variables.c

// What a designator in some statements means outside them; NULL if it is their own data.
const Term *outer_term(const Effects *effects, const Term *designator);

// schedule.c

bool may_depend_on_order(const Nest *nest); // whatever the user has promised
bool has_disturbed_mask(const Stmt *loop);  // a DO CONCURRENT whose iterations may change what picks the others

// elementwise.c: for builders. Each gives the nest a shape, or returns why it cannot.

const char *shape_by_statement(Nest *nest, Stmt *statement);
const char *shape_by_reduction(Nest *nest, Term *call, Term *result); // a variable, or the call itself
bool can_pick_elements(const Term *call); // an intrinsic that moves elements, in a way that needs no temporary
int picked_dimension(const Term *call);   // of that, from 0
bool may_reshape(const Nest *nest);       // it assigns to a whole allocatable, perhaps a value of another shape

// print.c

const char *index_names(const Nest *nest);
const char *describe_roles(const Nest *nest); // for -Minfo

#endif
