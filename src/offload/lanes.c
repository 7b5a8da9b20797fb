// Parallel loops within an iteration that cannot be collapsed with it. A warp then runs each iteration: its lanes share
// out those loops, all of them keep the private variables, and the first alone changes anything else.
#include "offload/clauses.h"

// Of a loop with a directive, and of a DO CONCURRENT with none.
enum { FEWEST_TRIPS = 8, FEWEST_UNASKED_TRIPS = 32 };

typedef struct {
  const LoopPlan *plan;
  bool (*is_parallel)(const void *context, const Stmt *loop);
  const void *context;
  Map parts;
} Team;

// A structure is private as a whole, though the role may be on the usage of a component.
static bool is_private(const Team *team, const Symbol *root) {
  const Symbol *named = root->owner->is_device && root->selector ? root_symbol(root->selector) : NULL;
  if (named && (named->rank || named->type.derived || named->selector)) return is_private(team, named);
  FOR_EACH(usage, team->plan->usages)
    if (root_symbol(usage->term) == root && (usage->role == ROLE_PRIVATE || usage->role == ROLE_COPIED)) return true;
  return root->owner->is_device;
}

// Through a private name for other data, a write could be of either kind.
static bool is_alias(const Team *team, const Symbol *root) {
  return is_private(team, root) &&
         (root->selector || root->cray_pointer || has(root, ATTR(POINTER)) || has_dynamic_component(root->type));
}

static bool is_short(const Term *control, int fewest) {
  int64_t first, last, step = 1;
  return fold_integer(operand(control, 0), &first) && fold_integer(operand(control, 1), &last) &&
         (!operand(control, 2) || fold_integer(operand(control, 2), &step)) &&
         ((double)last - (double)first) / (double)step < fewest;
}

static bool forget_part(Stmt *statement, void *parts) {
  map_put(parts, statement, NULL);
  return true;
}

static bool is_named_by(const Stmt *loop, const Stmt *promise, const char *clause, const Symbol *root) {
  return is_in_clause(loop, clause, root) || is_in_clause(loop->directive, clause, root) ||
         is_in_clause(promise->directive, clause, root);
}

// What a BLOCK around the loop declares is from outside to it, and so may be a reduction.
static void scan_with_block_variables(LoopPlan *plan, Scope *scope) {
  if (!scope->is_device) {
    scan_loop(plan);
    return;
  }
  scope->is_device = false;
  scan_with_block_variables(plan, scope->parent);
  scope->is_device = true;
}

// Afterwards each lane has its own value of whatever private variable the loop sets, unless that is a reduction.
static bool spread(Team *team, const Position *position, Term *control, const Stmt *promise) {
  Stmt *loop = statement_at(position);
  if (is_short(control, FEWEST_TRIPS) || jumps_out(loop)) return false;
  LoopPlan own = {.statement = loop, .body = just(position)};
  add_level(&own, loop, control);
  scan_with_block_variables(&own, loop->scope);
  Part *part = NEW(Part, .kind = PART_SPREAD, .control = control);
  Effects effects = effects_of(own.body);
  Map seen = {0};
  FOR_EACH(access, effects.accesses) {
    Symbol *root = root_symbol(access.term);
    Usage *usage = map_get(&own.by_symbol, last_symbol(access.term));
    if (!access.writes || map_get(&seen, designator_key(access.term))) continue;
    map_put(&seen, designator_key(access.term), team);
    if (is_alias(team, root) || has_exact_role(team->plan, access.term, ROLE_RESULT)) return false;
    if (!is_private(team, root) && is_named_by(loop, promise, " reduction reduce ", root) &&
        !is_reduced_by_launch(team->plan, access.term))
      return false;
    if (!is_private(team, root) || is_named_by(loop, promise, " private local local_init ", root) ||
        root->owner == loop->inner_scope)
      continue;
    if (usage && is_plain_scalar(access.term) && !is_half(access.term->type) && is_updated_only(&own, usage))
      PUSH(part->reductions, usage);
    else if (root != control->symbol &&
             (has_associate_name(loop->scope, root) || reads_before_setting(loop->body, root) ||
              is_read_from(position, position->index + 1, root)))
      return false;
  }
  walk_statements(loop->body, forget_part, &team->parts);
  map_put(&team->parts, loop, part);
  return true;
}

// It pays if the lanes then make neighbouring accesses, and the launch's threads would not.
static bool spread_concurrent(Team *team, const Position *position) {
  Stmt *loop = statement_at(position);
  LoopPlan own = {.statement = loop, .body = just(position), .usages = team->plan->usages};
  add_indices(&own, loop);
  Term *control = LAST(own.controls);
  bool pays = loop->directive ? !find_clause(loop->directive, "seq")
                              : !is_short(control, FEWEST_UNASKED_TRIPS) &&
                                    mean_dimension(loop, control) < mean_dimension(loop, LAST(team->plan->controls));
  return pays && !find_shared_scratch(&own) && spread(team, position, control, loop);
}

// Each lane has a share of its own in a reduction, so the lanes would disagree about whatever depends on that.
static bool reads_share(const Team *team, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    if (is_reduced_by_launch(team->plan, access.term)) return true;
  return false;
}

// Whether all lanes can enter it together.
static bool is_joint_construct(const Team *team, const Stmt *statement) {
  bool is_construct = statement->kind == STMT_DO || statement->kind == STMT_IF || statement->kind == STMT_BRANCH ||
                      statement->kind == STMT_SELECT_CASE || statement->kind == STMT_ASSOCIATE ||
                      (statement->kind == STMT_BLOCK && !statement->name);
  if (!is_construct) return false;
  Effects effects = opening_effects(statement);
  FOR_EACH(branch, statement->branches) add_own_effects(&effects, branch);
  return !reads_share(team, &effects);
}

static bool assign_whole(Team *team, Stmt *statement, const Effects *effects) {
  bool keeps_private = false;
  bool changes_shared = effects->obstacle || reads_share(team, effects);
  FOR_EACH(access, effects->accesses) {
    if (!access.writes) continue;
    if (is_alias(team, root_symbol(access.term))) return false;
    bool is_own = is_private(team, root_symbol(access.term)) || has_exact_role(team->plan, access.term, ROLE_RESULT);
    *(is_own ? &keeps_private : &changes_shared) = true;
  }
  if (!changes_shared) return true;
  StmtList alone = {&statement, 1, 1};
  if (keeps_private || jumps_out(&(Stmt){.kind = STMT_BLOCK, .body = alone})) return false;
  map_put(&team->parts, statement, NEW(Part, .kind = PART_FIRST_LANE));
  return true;
}

typedef struct {
  bool is_possible, spreads;
} Verdict;

// `promise` is the loop whose COLLAPSE or TILE covers `promised` more levels.
static Verdict assign_list(Team *team, StmtList list, const Position *outer, const Stmt *owner, const Stmt *promise,
                           int promised) {
  Verdict verdict = {true, false};
  FOR_EACH(statement, list) {
    if (!is_executable(statement) && statement->kind != STMT_BRANCH) continue;
    Position here = {list, statement_index, owner, outer};
    if (statement->kind == STMT_CONCURRENT && spread_concurrent(team, &here)) {
      verdict.spreads = true;
      continue;
    }
    bool is_construct = is_joint_construct(team, statement);
    Effects effects = is_construct ? opening_effects(statement) : effects_of(just(&here));
    verdict.is_possible &= !statement->labels.count && assign_whole(team, statement, &effects) &&
                           !(is_construct && map_get(&team->parts, statement));
    if (!is_construct) continue;
    bool is_counted = statement->kind == STMT_DO && statement->left;
    bool is_marked = is_counted && team->is_parallel && team->is_parallel(team->context, statement);
    const Stmt *own_promise = is_marked ? statement : promise;
    int levels = is_marked ? promised_depth(statement->directive) : is_counted ? promised : 0;
    // The innermost parallel loop is the one along which memory lies.
    Verdict inner = assign_list(team, statement->body, &here, statement, own_promise, levels - 1);
    Verdict branches = assign_list(team, statement->branches, &here, statement, NULL, 0);
    bool is_spread =
        levels > 0 && !(inner.spreads && inner.is_possible) && spread(team, &here, statement->left->term, own_promise);
    verdict.is_possible &= is_spread || (inner.is_possible && branches.is_possible);
    verdict.spreads |= is_spread || inner.spreads || branches.spreads;
  }
  return verdict;
}

typedef struct {
  const LoopPlan *plan;
  TermList controls;
  bool are_known; // the host can work out their limits, even for a loop that is never reached
} Spreads;

static bool check_known(Term *term, void *context) {
  Spreads *spreads = context;
  if (fold(term)) return false;
  bool is_number = term->kind == TERM_SYMBOL && term_space(term) == SPACE_HOST && is_invariant(spreads->plan, term) &&
                   !has(term->symbol, ATTR(OPTIONAL) | ATTR(POINTER) | ATTR(ALLOCATABLE));
  spreads->are_known &=
      is_number || term->kind == TERM_PAREN || (term->kind == TERM_BINARY && is_one_of(term->name, " + - * "));
  return true;
}

static bool note_spread(Stmt *statement, void *context) {
  Spreads *spreads = context;
  const Part *part = map_get(&spreads->plan->parts, statement);
  if (!part || part->kind != PART_SPREAD) return true;
  PUSH(spreads->controls, part->control);
  spreads->are_known &= statement->kind == STMT_CONCURRENT && !statement->directive && !operand(part->control, 2);
  for (int i = 0; i < 2; i++) walk_term(operand(part->control, i), check_known, spreads);
  return false;
}

void plan_lanes(LoopPlan *plan, bool (*is_parallel)(const void *context, const Stmt *loop), const void *context) {
  FOR_EACH(level, plan->loops)
    if (find_clause(level->directive, "vector")) return;
  Team team = {plan, is_parallel, context, {0}};
  Verdict verdict = assign_list(&team, LAST(plan->loops)->body, NULL, NULL, NULL, 0);
  plan->has_lanes = verdict.is_possible && verdict.spreads;
  if (!plan->has_lanes) return;
  plan->parts = team.parts;
  Spreads spreads = {.plan = plan, .are_known = true};
  walk_statements(plan->body, note_spread, &spreads);
  if (spreads.are_known) plan->lane_loops = spreads.controls;
}
