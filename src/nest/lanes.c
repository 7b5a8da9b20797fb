// Can the lanes of a warp share out a parallel loop that lies within an iteration, but cannot be collapsed with it?
//
//   do concurrent (j = 1:m)
//     s = 0                          ! every lane keeps the private variables
//     do concurrent (i = 1:n)        ! the lanes share this out, and then add up their s
//       s = s + a(i, j)
//     end do
//     total(j) = s                   ! the first lane alone changes anything else
//
// When unsure, the inner loop runs in order in one thread.
#include "nest/internal.h"

// Of a loop with a directive, and of a DO CONCURRENT with none.
enum { FEWEST_TRIPS = 8, FEWEST_UNASKED_TRIPS = 32 };

static bool is_private(const Nest *nest, const Term *term) {
  Role role = role_of(nest, term);
  return !outer_term(nest->effects, term) || role == ROLE_PRIVATE || role == ROLE_COPIED;
}

static bool is_reduced(const Nest *nest, const Term *term) {
  return role_of(nest, term) == ROLE_REDUCTION || map_get(&nest->atomic_places, place_of(term));
}

// Through a private pointer, a store could go to data of either kind.
static bool may_lead_elsewhere(const Nest *nest, const Access *access) {
  const Symbol *root = access->place->root;
  return is_private(nest, access->term) &&
         (root->cray_pointer || access->place->is_behind_pointer || has_dynamic_component(root->type));
}

static bool is_short(const Term *control, int fewest) {
  int64_t first, last, step = 1;
  if (!fold_integer(operand(control, 0), &first) || !fold_integer(operand(control, 1), &last)) return false;
  if (operand(control, 2) && !fold_integer(operand(control, 2), &step)) return false;
  return ((double)last - (double)first) / (double)step < fewest;
}

static bool forget_part(Stmt *statement, void *parts) {
  map_put(parts, statement, NULL);
  return true;
}

static bool is_named_by(const Stmt *loop, const Stmt *promise, const char *clauses, const Place *place) {
  return is_in_clause(loop, clauses, place) || is_in_clause(loop->directive, clauses, place) ||
         is_in_clause(promise->directive, clauses, place);
}

static bool shares_scratch(Stmt *loop, const Variable *variable) {
  if (loop->kind != STMT_CONCURRENT || loop->directive || is_in_clause(loop, " shared ", variable->place)) return false;
  TermList equal = {0}, controls = indices_by_memory(loop);
  const Survey *survey = NULL;
  FOR_EACH(control, controls) {
    survey = survey_loop(loop, control, equal);
    PUSH(equal, control);
  }
  ReferenceList references = references_within(survey, variable->place);
  return find_shared_scratch(survey, references).from;
}

// Afterwards each lane has its own value of whatever private variable the loop sets, unless that is a reduction.
static bool spread(Nest *nest, const Position *position, Term *control, const Stmt *promise) {
  Stmt *loop = statement_at(position);
  if (is_short(control, FEWEST_TRIPS) || exits_of(loop).count || has_disturbed_mask(loop)) return false;
  Part *part = NEW(Part, .kind = PART_SPREAD, .control = control);
  const Effects *effects = effects_of(list_of(loop));
  FOR_EACH(access, effects->accesses)
    if (access.writes && may_lead_elsewhere(nest, &access)) return false;
  VariableList variables = written_variables(effects);
  FOR_EACH(variable, variables) {
    Term *term = variable->term;
    const Place *place = variable->place;
    if (role_of(nest, term) == ROLE_LAST) return false;
    if (!is_private(nest, term)) {
      bool is_reduced_by_loop = is_named_by(loop, promise, " reduction reduce ", place);
      if (is_reduced_by_loop ? !is_reduced(nest, variable->accesses.items[0].term) : shares_scratch(loop, variable))
        return false;
      continue;
    }
    if (is_named_by(loop, promise, " private local local_init ", place) || place->root == control->symbol) continue;
    Reducer reducer = is_plain_scalar(term) && !is_half(term->type) ? common_reducer(variable->accesses) : REDUCER_NONE;
    if (variable->other_name) return false;
    if (reducer)
      PUSH(part->reductions, (Binding){term, ROLE_REDUCTION, reducer, false});
    else if (is_exposed(loop->body, place) || is_read_after(position, place))
      return false;
  }
  walk_statements(loop->body, forget_part, &nest->parts);
  map_put(&nest->parts, loop, part);
  return true;
}

// It pays if the lanes then make neighbouring accesses, and the launch's threads would not.
static bool spread_concurrent(Nest *nest, const Position *position) {
  Stmt *loop = statement_at(position);
  TermList controls = indices_by_memory(loop);
  Term *control = LAST(controls);
  bool runs_along_memory = mean_dimension(loop, control) < mean_dimension(loop, LAST(nest->levels).control);
  bool pays = loop->directive ? !find_clause(loop->directive, "seq")
                              : runs_along_memory && !is_short(control, FEWEST_UNASKED_TRIPS);
  return pays && spread(nest, position, control, loop);
}

// Each lane has a share of its own in a reduction, so the lanes would disagree about whatever depends on that.
static bool reads_share(const Nest *nest, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    if (is_reduced(nest, access.term)) return true;
  return false;
}

// Whether all lanes can enter it together.
static bool is_joint_construct(const Nest *nest, const Stmt *statement) {
  StmtKind kind = statement->kind;
  bool is_choice = kind == STMT_IF || kind == STMT_BRANCH || kind == STMT_SELECT_CASE;
  bool gives_names = kind == STMT_ASSOCIATE || (kind == STMT_BLOCK && !statement->name);
  FOR_EACH(branch, statement->branches)
    if (reads_share(nest, own_effects(branch))) return false;
  return (kind == STMT_DO || is_choice || gives_names) && !reads_share(nest, own_effects(statement));
}

// Returns false if it changes both private and shared data, so that neither all lanes nor the first alone can run it.
static bool assign_whole(Nest *nest, Stmt *statement, const Effects *effects) {
  bool changes_private = false;
  bool changes_shared = effects->obstacle || reads_share(nest, effects);
  FOR_EACH(access, effects->accesses) {
    if (!access.writes) continue;
    if (may_lead_elsewhere(nest, &access)) return false;
    bool is_own = is_private(nest, access.term) || role_of(nest, access.term) == ROLE_LAST;
    *(is_own ? &changes_private : &changes_shared) = true;
  }
  if (!changes_shared) return true;
  if (changes_private || can_be_left(list_of(statement))) return false;
  map_put(&nest->parts, statement, NEW(Part, .kind = PART_FIRST_LANE));
  return true;
}

typedef struct {
  bool is_possible, spreads;
} Verdict;

static Verdict assign_list(Nest *nest, StmtList list, const Position *outer, const Stmt *owner) {
  Verdict verdict = {true, false};
  FOR_EACH(statement, list) {
    if (!is_executable(statement)) continue;
    Position here = {list, statement_index, owner, outer};
    if (statement->kind == STMT_CONCURRENT && spread_concurrent(nest, &here)) {
      verdict.spreads = true;
      continue;
    }
    bool is_construct = is_joint_construct(nest, statement);
    bool is_assigned =
        assign_whole(nest, statement, is_construct ? own_effects(statement) : effects_of(list_of(statement)));
    verdict.is_possible &=
        is_assigned && !statement->labels.count && !(is_construct && map_get(&nest->parts, statement));
    if (!is_construct) continue;
    // The innermost parallel loop is the one along which memory lies.
    Verdict inner = assign_list(nest, statement->body, &here, statement);
    Verdict branches = assign_list(nest, statement->branches, &here, statement);
    const Stmt *promise = inner.spreads && inner.is_possible ? NULL : map_get(&nest->promises, statement);
    bool is_spread = promise && spread(nest, &here, statement->left->term, promise);
    verdict.is_possible &= is_spread || (inner.is_possible && branches.is_possible);
    verdict.spreads |= is_spread || inner.spreads || branches.spreads;
  }
  return verdict;
}

typedef struct {
  const Nest *nest;
  TermList controls;
  bool are_known; // the host can work out their limits, even for a loop that is never reached
} Spreads;

static bool note_spread(Stmt *statement, void *context) {
  Spreads *spreads = context;
  const Part *part = map_get(&spreads->nest->parts, statement);
  if (!part || part->kind != PART_SPREAD) return true;
  PUSH(spreads->controls, part->control);
  spreads->are_known &= statement->kind == STMT_CONCURRENT && !statement->directive && !operand(part->control, 2);
  for (int i = 0; i < 2; i++) {
    Term *limit = operand(part->control, i);
    spreads->are_known &= is_safe_to_evaluate(limit) && is_invariant(spreads->nest->effects, limit);
  }
  return false;
}

static bool may_have_lanes(const Nest *nest) {
  FOR_EACH(level, nest->levels)
    if (find_clause(level.loop->directive, "vector")) return false;
  FOR_EACH(binding, nest->bindings)
    if (binding.role == ROLE_COPIED_OUT || binding.role == ROLE_MERGED || binding.role == ROLE_BUFFERED) return false;
  bool has_promises = nest->dialect->is_openacc || nest->promise == PROMISE_CONCURRENT;
  return nest->levels.count && has_promises && !nest->sharing && !nest->has_inner_copies;
}

void plan_lanes(Nest *nest) {
  Verdict verdict = may_have_lanes(nest) ? assign_list(nest, LAST(nest->levels).loop->body, NULL, NULL) : (Verdict){0};
  nest->has_lanes = verdict.is_possible && verdict.spreads;
  if (!nest->has_lanes) nest->parts = (Map){0};
  Spreads spreads = {.nest = nest, .are_known = true};
  if (nest->has_lanes) walk_statements(nest->body, note_spread, &spreads);
  if (spreads.are_known) nest->lane_loops = spreads.controls;
}
