// The operations that a reduction can have, and the statements that update a variable by one.
#include "analysis/analysis.h"

enum { INTEGERS = 1 << TYPE_INTEGER, LOGICALS = 1 << TYPE_LOGICAL };
enum { ORDERED = INTEGERS | 1 << TYPE_REAL, NUMBERS = ORDERED | 1 << TYPE_COMPLEX };

static const struct {
  const char *name, *intrinsics;
  int types;
  bool is_idempotent;
} reducers[] = {
    [REDUCER_SUM] = {"+", " sum dot_product count norm2 ", NUMBERS, false},
    [REDUCER_PRODUCT] = {"*", " product ", NUMBERS, false},
    [REDUCER_MAX] = {"max", " maxval ", ORDERED, true},
    [REDUCER_MIN] = {"min", " minval ", ORDERED, true},
    [REDUCER_AND] = {".and.", " all ", LOGICALS, true},
    [REDUCER_OR] = {".or.", " any ", LOGICALS, true},
    [REDUCER_EQV] = {".eqv.", "", LOGICALS, false},
    [REDUCER_NEQV] = {".neqv.", "", LOGICALS, false},
    [REDUCER_IAND] = {"iand", "", INTEGERS, true},
    [REDUCER_IOR] = {"ior", "", INTEGERS, true},
    [REDUCER_IEOR] = {"ieor", "", INTEGERS, false},
};

const char *reducer_name(Reducer reducer) { return reducers[reducer].name; }
bool reducer_applies(Reducer reducer, Type type) { return reducers[reducer].types & 1 << type.class; }
bool is_idempotent(Reducer reducer) { return reducers[reducer].is_idempotent; }

Reducer reducer_named(const char *name) {
  for (int i = REDUCER_SUM; i < COUNT_OF(reducers); i++)
    if (equal(name, reducers[i].name)) return (Reducer)i;
  return equal(name, "-") ? REDUCER_SUM : REDUCER_NONE;
}

Reducer intrinsic_reducer(const Term *call) {
  for (int i = REDUCER_SUM; i < COUNT_OF(reducers) && call->kind == TERM_INTRINSIC && !call->rank; i++)
    if (is_one_of(call->intrinsic->name, reducers[i].intrinsics)) return (Reducer)i;
  return REDUCER_NONE;
}

static Reducer outermost_reducer(const Term *term) {
  if (term->kind == TERM_PAREN) return outermost_reducer(operand(term, 0));
  if (term->kind == TERM_INTRINSIC) return reducer_named(term->intrinsic->name);
  return term->kind == TERM_BINARY ? reducer_named(term->name) : REDUCER_NONE;
}

// The mention of `target` among the terms that a chain of one operation joins.
static const Term *find_in_chain(const Term *chain, const Term *target, Reducer reducer) {
  if (is_same_term(chain, target)) return chain;
  FOR_EACH(inner, chain->operands) {
    bool is_subtracted = inner_index && equal(chain->name, "-");
    if (!inner || is_subtracted || outermost_reducer(chain) != reducer) continue;
    const Term *found = find_in_chain(inner, target, reducer);
    if (found) return found;
  }
  return NULL;
}

static Update match_guarded_update(const Term *test, const Stmt *assignment) {
  const Term *target = assignment->left->term;
  if (test->kind != TERM_BINARY || !is_one_of(test->name, " < <= > >= ")) return (Update){0};
  bool is_less = test->name[0] == '<';
  const Term *lesser = operand(test, !is_less), *greater = operand(test, is_less);
  const Term *value = assignment->right->term;
  if (is_same_term(lesser, target) && is_same_term(greater, value)) return (Update){REDUCER_MAX, target, lesser};
  if (is_same_term(greater, target) && is_same_term(lesser, value)) return (Update){REDUCER_MIN, target, greater};
  return (Update){0};
}

static bool assigns_number(const Stmt *statement) {
  if (statement->kind != STMT_ASSIGN || statement->call || !is_executable(statement)) return false;
  const Term *target = statement->left->term;
  return is_variable(target) && !target->rank && is_number(target->type);
}

Update match_update(const Stmt *statement) {
  bool is_lone_if = statement->kind == STMT_IF && statement->body.count == 1 && !statement->branches.count;
  if (is_lone_if && assigns_number(statement->body.items[0]))
    return match_guarded_update(statement->left->term, statement->body.items[0]);
  if (!assigns_number(statement)) return (Update){0};
  const Term *target = statement->left->term, *value = statement->right->term;
  Reducer reducer = outermost_reducer(value);
  // An integer that takes a real sum is truncated at each step, so the order would matter.
  if (!reducer || target->type.class != value->type.class) return (Update){0};
  const Term *old_value = find_in_chain(value, target, reducer);
  return old_value ? (Update){reducer, target, old_value} : (Update){0};
}
