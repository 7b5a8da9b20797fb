// What becomes of the variables of a launch in a compute region: by its clauses, and by OpenACC's defaults.
#include "offload/region_roles.h"

// A dummy with no intent need not be changed, and a constant may stand behind a variable that is only passed on.
void scan_region_loop(LoopPlan *plan) {
  scan_loop(plan);
  Effects effects = effects_of(plan->body);
  FOR_EACH(usage, plan->usages) {
    const Symbol *root = root_symbol(usage->term);
    bool is_input = (root->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT) | ATTR(POINTER))) == ATTR(INTENT_IN) &&
                    !root->type.derived;
    if (last_symbol(usage->term) != root) continue;
    // The scan takes the selector of an associate name to be only read.
    usage->may_be_written |= is_plain_scalar(usage->term) && !usage->writes && !usage->updates &&
                             (plan->is_serial || plan->scalars_are_firstprivate);
    usage->may_be_written &= !is_input && is_written_in(&effects, root);
  }
}

// A counter that each iteration starts afresh is its own, and only its inner loops contend for it.
bool note_atomic(Stmt *statement, void *context) {
  LoopPlan *plan = context;
  Term *variable = statement->kind == STMT_ACC && equal(statement->name, "atomic") ? atomic_variable(statement) : NULL;
  const Usage *usage = variable && is_variable(variable) ? map_get(&plan->by_symbol, last_symbol(variable)) : NULL;
  if (!usage || usage->is_given) return true;
  if (usage->is_set_first && !plan->is_serial && variable->kind == TERM_SYMBOL) return true;
  map_put(&plan->by_address, last_symbol(variable), plan);
  give_role(plan, variable, ROLE_NONE, NULL);
  return true;
}

static void give_explicit_role(LoopPlan *plan, Term *variable, Role role, Name operation) {
  if (role != ROLE_REDUCTION) variable = root_term(variable);
  const Usage *known = is_variable(variable) ? map_get(&plan->by_symbol, last_symbol(variable)) : NULL;
  if (!is_variable(variable) || root_symbol(variable)->owner->is_device || (known && known->is_given)) return;
  give_role(plan, variable, role, operation);
  ((Usage *)map_get(&plan->by_symbol, last_symbol(variable)))->is_given = true;
}

// A component is made private along with the rest of its object, which must then be of no other use.
static void check_private_component(const LoopPlan *plan, const Stmt *directive, const Term *variable) {
  Symbol *root = root_symbol(variable);
  if (last_symbol(variable) == root) return;
  Effects named = {0}, used = effects_of(plan->body);
  TermList own = clause_variables(directive, " private firstprivate ");
  FOR_EACH(part, own) PUSH(named.accesses, (Access){.term = part, .writes = true});
  bool can = !has_dynamic_component(root->type);
  FOR_EACH(access, used.accesses) can &= root_symbol(access.term) != root || may_change(&named, access.term);
  if (!can)
    error_at(term_location(variable), "'%s' cannot be private without the rest of '%s': use a local variable instead",
             term_text(variable), root->spelling);
}

void apply_private(LoopPlan *plan, const Stmt *directive, bool is_outermost) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables) {
      if (!is_one_of(clause.name, " private firstprivate ")) break;
      if (is_variable(variable->term)) check_private_component(plan, directive, variable->term);
      bool is_pointer = variable->term->kind == TERM_SYMBOL && has(variable->term->symbol, ATTR(POINTER));
      bool starts_empty = equal(clause.name, "private") && (is_outermost || variable->term->rank || is_pointer);
      give_explicit_role(plan, variable->term, starts_empty ? ROLE_PRIVATE : ROLE_COPIED, NULL);
    }
  }
}

bool apply_inner_private(Stmt *statement, void *plan) {
  if (statement->directive && equal(statement->directive->name, "loop"))
    apply_private(plan, statement->directive, false);
  return true;
}

static bool can_reduce_atomically(const Usage *usage) {
  Type type = usage->term->type;
  int bytes = type.class == TYPE_COMPLEX ? 2 * type.kind : type.kind;
  return !usage->reads && !usage->writes && !usage->may_be_written && type.class <= TYPE_LOGICAL &&
         (bytes == 4 || bytes == 8);
}

// A thread's share of an element stands in only for the very text that a clause has, and only while that means one
// place.
static bool may_go_by_another_name(const LoopPlan *plan, const Stmt *directive, const Term *element,
                                   const Usage *usage) {
  if (is_plain_scalar(element)) return false;
  Effects used = effects_of(plan->body), subscripts = {0};
  add_subscripts(&subscripts, element);
  FOR_EACH(access, subscripts.accesses)
    if (may_change(&used, access.term)) return true;
  Map spellings = {0};
  TermList listed = clause_variables(directive, " reduction ");
  FOR_EACH(variable, listed) map_put(&spellings, designator_key(variable), variable);
  FOR_EACH(access, used.accesses)
    if (root_symbol(access.term) == root_symbol(element) && last_symbol(access.term) == last_symbol(element) &&
        (access.writes || usage->writes) && !map_get(&spellings, designator_key(access.term)))
      return true;
  return false;
}

bool apply_reductions(LoopPlan *plan, const Stmt *directive) {
  bool all_scalar = true;
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables) {
      Usage *usage = equal(clause.name, "reduction") ? map_get(&plan->by_symbol, last_symbol(variable->term)) : NULL;
      if (!usage) continue;
      bool is_array = variable->term->rank || may_go_by_another_name(plan, directive, variable->term, usage);
      if (is_array && can_reduce_atomically(usage)) {
        map_put(&plan->atomic_arrays, last_symbol(variable->term), plan);
        continue;
      }
      all_scalar &= !is_array && variable->term->type.class <= TYPE_LOGICAL;
      Name operation = equal(clause.operation, "-") ? name_of("+") : clause.operation;
      if (!all_scalar || is_reduced_by_launch(plan, variable->term)) continue;
      // The scan has one usage for a%x and b%x, or for two elements of an array.
      if (usage->role == ROLE_REDUCTION)
        PUSH(plan->usages, NEW(Usage, .term = variable->term, .role = ROLE_REDUCTION, .operation = operation,
                               .is_settled = true, .is_given = true));
      give_explicit_role(plan, variable->term, ROLE_REDUCTION, operation);
    }
  }
  return all_scalar;
}

// All threads share a structure or a string, unless it is no more than scratch space to each iteration.
void share_aggregates(LoopPlan *plan, const Position *position) {
  Effects effects = effects_of(plan->body);
  Map is_scratch = {0};
  FOR_EACH(access, effects.accesses) {
    Symbol *root = root_symbol(access.term);
    const Usage *whole = map_get(&plan->by_symbol, root);
    if (!access.writes || root->rank || root->type.class <= TYPE_LOGICAL || root->owner->is_device ||
        has_dynamic_component(root->type) || (whole && whole->is_settled))
      continue;
    if (!map_get(&is_scratch, root))
      map_put(&is_scratch, root, NEW(bool, !reads_before_setting(plan->body, root) || !is_live_after(position, root)));
    const Usage *usage = map_get(&plan->by_symbol, last_symbol(access.term));
    if (!*(bool *)map_get(&is_scratch, root)) {
      map_put(&plan->by_address, root, plan);
      map_put(&plan->by_address, last_symbol(access.term), plan);
    } else if (usage && root_symbol(usage->term) != root && !is_live_after(position, root)) {
      give_role(plan, root_term(access.term), ROLE_COPIED, NULL); // its usage is that of another object's component
    }
  }
}

// A gang keeps its private arrays throughout the region, so a loop may find there what was set before it.
void inherit_private_arrays(LoopPlan *plan, const Stmt *region) {
  TermList variables = clause_variables(region, " private ");
  if (!variables.count) return;
  Effects whole = effects_of(region->body), own = effects_of(plan->body);
  FOR_EACH(variable, variables) {
    Symbol *root = root_symbol(variable);
    if (count_writes(&whole, root) > count_writes(&own, root) && reads_before_setting(plan->body, root) &&
        (root->rank || root->type.class > TYPE_LOGICAL))
      give_explicit_role(plan, variable, ROLE_COPIED, NULL);
  }
}
