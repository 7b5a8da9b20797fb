// What becomes of the variables around a loop that the user has promised to be parallel.
#include "offload/internal.h"

void give_role(LoopPlan *plan, Term *variable, Role role, Name operation) {
  Usage *usage = usage_of(plan, variable);
  if (!usage) return;
  usage->term = variable;
  usage->role = role;
  usage->is_settled = true;
  if (operation) usage->operation = operation;
}

void apply_locality(LoopPlan *plan, const Stmt *loop) {
  FOR_EACH(clause, loop->clauses) {
    FOR_EACH(variable, clause.variables) {
      if (equal(clause.name, "shared")) continue;
      Role role = equal(clause.name, "reduce")  ? ROLE_REDUCTION
                  : equal(clause.name, "local") ? ROLE_PRIVATE
                                                : ROLE_COPIED;
      give_role(plan, variable->term, role, clause.operation);
    }
  }
}

// For a variable that no clause mentions, in code that the user has promised to be parallel.
static Role default_role(LoopPlan *plan, const Usage *usage) {
  const Term *term = usage->term;
  Symbol *root = root_symbol(term);
  const Usage *whole = map_get(&plan->by_symbol, root);
  if (!usage->writes && !usage->updates && !usage->may_be_written) return ROLE_NONE;
  if (whole && whole != usage && whole->role) return ROLE_NONE;
  if (usage->is_index) return ROLE_PRIVATE;
  if (!plan->is_serial && is_plain_scalar(term) && is_updated_only(plan, usage)) return ROLE_REDUCTION;
  if (root->rank || term_space(term) != SPACE_HOST || map_get(&plan->by_address, last_symbol(term)) ||
      (term != root_term((Term *)term) && !is_plain_scalar(term) && has_dynamic_component(root->type)))
    return ROLE_NONE;
  bool is_number = term->kind == TERM_SYMBOL && term->type.class <= TYPE_LOGICAL;
  if (!is_number && (plan->is_serial || has_dynamic_component(root->type))) {
    map_put(&plan->by_address, last_symbol(term), plan);
    return ROLE_NONE;
  }
  if (is_number && !plan->keeps_no_scalars &&
      (plan->is_serial || (!usage->reads && !usage->updates && !usage->may_be_written)))
    return ROLE_RESULT;
  return usage->is_set_first ? ROLE_PRIVATE : ROLE_COPIED;
}

void give_default_roles(LoopPlan *plan) {
  FOR_EACH(usage, plan->usages)
    if (!usage->is_settled) usage->role = default_role(plan, usage);
}

static bool note_target(Stmt *statement, void *targets) {
  if (statement->kind == STMT_ASSIGN && !statement->call) map_put(targets, statement->left->term, statement);
  return true;
}

// Whether the loop assigns to parts of a variable and never looks at those, so that it is no temporary.
static bool is_only_stored(const LoopPlan *plan, const Effects *effects, const Symbol *root) {
  Map targets = {0};
  walk_statements(plan->body, note_target, &targets);
  FOR_EACH(symbol, effects->outside)
    if (symbol == root) return false;
  FOR_EACH(access, effects->accesses) {
    const Usage *usage = map_get(&plan->by_symbol, last_symbol(access.term));
    if (root_symbol(access.term) != root) continue;
    if (!usage || usage->is_settled || (!map_get(&targets, access.term) && may_change(effects, access.term)))
      return false;
  }
  return true;
}

// A scalar that just one iteration sets has that value afterwards. Returns whether any is to be shared for that.
bool keep_live_scalars(LoopPlan *plan, const Position *position) {
  Effects effects = effects_of(plan->body);
  bool shares = false;
  FOR_EACH(usage, plan->usages) {
    Symbol *root = root_symbol(usage->term);
    const Usage *whole = map_get(&plan->by_symbol, root);
    if (usage->is_settled || usage->role != ROLE_COPIED || !is_live_after(position, root)) continue;
    if (root->type.class > TYPE_LOGICAL && is_only_stored(plan, &effects, root)) {
      usage->role = ROLE_NONE;
      map_put(&plan->by_address, root, plan);
      map_put(&plan->by_address, last_symbol(usage->term), plan);
      shares = true;
    } else if (!plan->scalars_are_firstprivate && is_plain_scalar(usage->term) && (!whole || whole == usage)) {
      usage->role = ROLE_RESULT;
    }
  }
  return shares;
}
