// In: resolved statements. Out: what they read and write, which values reach them, and whether their iterations depend
// on each other. Each question has its answer here and nowhere else, and each answer errs on the safe side. Nothing
// here changes the tree.
#ifndef CUFC_ANALYSIS_H
#define CUFC_ANALYSIS_H

#include "analysis/polynomial.h"

// place.c

// Equal for terms that apply the same operations to the same symbols and constant values, however they are spelt.
typedef Name TermKey;
TermKey term_key(const Term *term);
static inline bool is_same_term(const Term *a, const Term *b) { return term_key(a) == term_key(b); }

// A variable or a component of one, whatever its subscripts: `g%u` for `g(k)%u(i, j)`. Associate names are resolved
// away. Places are interned, so equal places are equal pointers.
typedef struct Place {
  const struct Place *parent; // NULL for a variable
  Symbol *symbol, *root;
  bool is_behind_pointer;
  Map components;
} Place;

const Place *place_of(const Term *designator);
const Place *variable_place(Symbol *variable);
const Place *component_place(const Place *parent, Symbol *component);
bool is_within(const Place *part, const Place *whole); // a place is within itself
static inline bool are_nested(const Place *a, const Place *b) { return is_within(a, b) || is_within(b, a); }
bool can_have_alias(const Place *place);
bool may_alias(const Place *a, const Place *b); // by pointers, TARGET dummies, EQUIVALENCE or COMMON
TermList path_of(const Term *designator);       // its parts, from the variable on
bool names_whole_place(const Term *designator); // it has no subscripts, nor has a selector that it stands for
bool is_plain_scalar(const Term *term);         // such a number or logical
bool has_dynamic_component(Type type);
bool has_associate_name(const Scope *scope, const Symbol *variable); // in a construct around the scope
// Old programs declare a dummy x(1) for x(*), and w(1) in COMMON for the rest of the block.
bool has_false_size(Symbol *array);
static inline bool has_open_end(Symbol *array) { return array->form == FORM_ASSUMED_SIZE || has_false_size(array); }
bool is_open_common(Symbol *array);
static inline bool is_number(Type type) { return type.class >= TYPE_INTEGER && type.class <= TYPE_LOGICAL; }

// reducer.c

typedef enum {
  REDUCER_NONE,
  REDUCER_SUM,
  REDUCER_PRODUCT,
  REDUCER_MAX,
  REDUCER_MIN,
  REDUCER_AND,
  REDUCER_OR,
  REDUCER_EQV,
  REDUCER_NEQV,
  REDUCER_IAND,
  REDUCER_IOR,
  REDUCER_IEOR,
} Reducer;

const char *reducer_name(Reducer reducer); // as in a REDUCE clause
Reducer reducer_named(const char *name);
Reducer intrinsic_reducer(const Term *call); // of SUM and its kin, if the result is a scalar
bool reducer_applies(Reducer reducer, Type type);
bool is_idempotent(Reducer reducer); // to add a value twice is the same as to add it once

// `s = s + x`, or `if (x > s) s = x`.
typedef struct {
  Reducer reducer;
  const Term *target, *old_value; // the two mentions of `s`
} Update;
Update match_update(const Stmt *statement);

// effects.c

typedef struct {
  Term *term; // a variable
  const Place *place;
  Term *call;      // of which it is an argument; may be NULL
  int statement;   // in the list that was asked about: the index of the one that holds it
  Reducer reducer; // of the update that it is part of
  bool reads, writes;
  bool defines;      // it certainly sets all that it names, without reading it first
  bool is_assigned;  // as the left side of an intrinsic assignment
  bool reassociates; // it may allocate or free it, or point it elsewhere
  bool is_sequence;  // an element that stands for those after it too
  bool is_atomic;
} Access;
typedef VEC(Access) AccessList;

// What statements may do, with the procedures that they call.
typedef struct {
  AccessList accesses;
  TermList calls;       // made directly
  SymbolList outside;   // variables that the procedures use besides their own
  bool writes_outside;  // to any of them
  const char *obstacle; // the first reason why they cannot be proved to run on the device, in any order
  const char *host_tie; // the first thing that would go differently there, though it can be compiled
  bool is_opaque;       // they may use any data at all
  bool has_concurrent, prints;
  bool jumps; // by EXIT, CYCLE or a label, whether out of them or not
  int operations;
  TermList done; // set beforehand: terms to leave out
  Map inner_scopes, is_outside;
  struct AccessIndex *index;
} Effects;

void add_term_effects(Effects *effects, Term *term);
void add_subscripts(Effects *effects, const Term *designator);
void add_declarations(Effects *effects, const Scope *scope);
void add_own_effects(Effects *effects, const Stmt *statement); // without those of its body
const Effects *own_effects(const Stmt *statement);
const Effects *effects_of(StmtList statements);
static inline StmtList list_of(Stmt *statement) { return (StmtList){arena_copy(&statement, sizeof(Stmt *)), 1, 1}; }
Symbol *visible_definition(Symbol *procedure);   // NULL if it is chosen at run time, or we do not have its body
const Term *atomic_variable(const Stmt *atomic); // of that OpenACC construct
bool is_elemental_operation(const Term *term);

// queries.c

AccessList accesses_within(const Effects *effects, const Place *place); // in order
bool is_accessed_whole(const Effects *effects, const Place *place);     // and not just through its components
bool is_used_by_callee(const Effects *effects, const Place *place);
bool may_use(const Effects *effects, const Place *place);
bool may_write(const Effects *effects, const Place *place);  // under its own name, or an associate name
bool may_change(const Effects *effects, const Place *place); // under any name
const Access *find_alias(const Effects *effects, const Place *place, bool must_write);
bool is_declared_in(const Effects *effects, const Symbol *symbol);
bool is_invariant(const Effects *effects, Term *term); // it has one value throughout the statements
bool has_invariant_subscripts(const Effects *effects, const Term *designator);
bool is_safe_to_evaluate(Term *term);  // by the host, at no cost, even if the program would never get to it
bool may_be_missing(const Term *term); // absent, unallocated or disassociated
bool has_call(Term *term);

// jumps.c

StmtList exits_of(const Stmt *construct); // the statements in it that may jump out of it; a loop's CYCLE does not
bool can_be_left(StmtList statements);    // other than at their end
bool is_label_used(Scope *scope, const Stmt *labelled); // by a jump; the statement may be NULL
bool is_jump_target(const Stmt *statement);
bool ends_at_jump_target(const Stmt *construct);

// flow.c

// A statement's place in its procedure.
typedef struct Position {
  StmtList list;
  int index;
  const Stmt *owner; // of the list; NULL at the top
  const struct Position *outer;
} Position;
static inline Stmt *statement_at(const Position *position) { return position->list.items[position->index]; }

bool is_exposed(StmtList statements, const Place *place);         // they may read the value that it had before them
bool is_always_set(StmtList statements, const Place *place);      // all of it, by the time that they end
bool is_read_after(const Position *position, const Place *place); // by the statements up to the outermost position
bool is_live_after(const Position *position, const Place *place); // by anything
// A read comes before any store. No value passes between the trips of `parallel`, or of the loops around it.
bool is_surely_exposed(StmtList statements, const Place *place, const Stmt *parallel);

// survey.c

// The values of a subscript, a range or a substring.
typedef struct {
  Polynomial least, most, first;
  int64_t stride; // 0 unless it is a known constant
  bool is_range;
  bool is_exact; // it takes both `least` and `most`, or where they are not written, the array's bounds
} Extent;

// One step from a variable towards the data that a reference means.
typedef struct {
  enum { SELECT_COMPONENT, SELECT_SUBSCRIPT, SELECT_VIEW } kind;
  // The component. For a view, that is a dummy or an associate name with bounds of its own: a key that is equal for
  // views whose subscripts mean the same, or NULL.
  const void *identity;
  Extent extent;
} Selection;

typedef struct {
  Access access; // as the loop itself has it, even if a callee makes the reference
  const Place *place;
  const Symbol *name; // from outside the loop, at which the path starts
  VEC(Selection) path;
  const Unknown *index;     // of the innermost loop around it
  Polynomial pin;           // if not NULL, it is made only in the one iteration in which this is 0
  int order, first_in_loop; // of its statement, and of the outermost loop around that within the iteration
  bool is_certain;          // it is made for every value of the indices
  bool is_in_loop, is_in_callee, is_in_mask;
  bool is_update; // a store to what its statement has just read
} Reference;
typedef VEC(const Reference *) ReferenceList;

// The references of one iteration.
typedef struct {
  const Unknown *index; // the one that tells iterations apart; NULL if there is only one
  Polynomial step;
  ReferenceList references;
  Map by_place; // to a ReferenceList of those within it
} Survey;

// `control` picks the index. Those of the same DO CONCURRENT or FORALL in `equal` are the same in both iterations that
// will be compared, and its others take any values.
const Survey *survey_loop(Stmt *loop, const Term *control, TermList equal);
const Survey *survey_statements(StmtList statements);
const Survey *survey_array_statement(const Effects *effects);
ReferenceList references_within(const Survey *survey, const Place *place);
bool has_constant_difference(Term *a, Term *b, int64_t *difference); // as `i + 1` and `i - 1` have

// dependence.c

// Where the iteration of the first reference may lie, relative to that of the second, when they meet.
typedef enum { DIRECTION_LESS = 1, DIRECTION_EQUAL = 2, DIRECTION_GREATER = 4, DIRECTION_ANY = 7 } Direction;
typedef struct {
  const Reference *from, *to; // the first writes; NULL if there is no dependence
  Direction directions;
} Dependence;

Direction directions_between(const Survey *survey, const Reference *a, const Reference *b);
bool moves_with_index(const Survey *survey, const Reference *reference);
Dependence find_carried_dependence(const Survey *survey, ReferenceList references);
Dependence find_shared_scratch(const Survey *survey, ReferenceList references); // another iteration's store, and a read
ReferenceList reads_after_stores(ReferenceList references);   // that may get what the same iteration has stored
bool is_mask_disturbed(const Stmt *loop, const Place *place); // by other iterations of this DO CONCURRENT
bool are_in_step(const Term *a, const Term *b); // two sections are the same elements in the same order, or share none

// footprint.c

// A subscript lies between the least of some values and the greatest of others. With none, the array's bound holds.
typedef VEC(Polynomial) PolynomialList;
typedef struct {
  PolynomialList least, most;
} Interval;

typedef struct {
  Interval *subscripts;
  PolynomialList conditions; // it counts only if none of these is negative
} Box;
typedef VEC(Box) Footprint;

Footprint footprint_of(const Survey *survey, Symbol *array); // empty if it is not known

#endif
