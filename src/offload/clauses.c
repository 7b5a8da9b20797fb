// What OpenACC's clauses say of variables.
#include "offload/clauses.h"

TermList clause_variables(const Stmt *directive, const char *clauses) {
  TermList variables = {0};
  if (!directive) return variables;
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(item, clause.variables)
      if (is_one_of(clause.name, clauses) && is_variable(item->term)) PUSH(variables, item->term);
  }
  return variables;
}

bool is_in_clause(const Stmt *directive, const char *clauses, const Symbol *root) {
  TermList variables = clause_variables(directive, clauses);
  FOR_EACH(variable, variables)
    if (root_symbol(variable) == root) return true;
  return false;
}

bool has_exact_role(const LoopPlan *plan, const Term *variable, Role role) {
  FOR_EACH(usage, plan->usages)
    if (usage->role == role && designator_key(usage->term) == designator_key(variable)) return true;
  return false;
}

bool is_reduced_by_launch(const LoopPlan *plan, const Term *variable) {
  return has_exact_role(plan, variable, ROLE_REDUCTION) || map_get(&plan->atomic_arrays, last_symbol(variable));
}
