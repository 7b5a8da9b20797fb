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

enum { GANG, WORKER, VECTOR, LEVEL_COUNT };
static const struct {
  const char *name, *size;
} levels[LEVEL_COUNT] = {{"gang", "num_gangs"}, {"worker", "num_workers"}, {"vector", "vector_length"}};

bool names_level(const Stmt *directive) {
  for (int i = 0; i < LEVEL_COUNT; i++)
    if (find_clause(directive, levels[i].name)) return true;
  return false;
}

bool is_gang_loop(const Stmt *loop) {
  return find_clause(loop->directive, "gang") ||
         (!find_clause(loop->directive, "worker") && !find_clause(loop->directive, "vector"));
}

static bool find_directive(Stmt *statement, void *found) {
  *(bool *)found |= statement->directive != NULL;
  return true;
}

bool has_inner_directive(const Stmt *statement) {
  bool found = false;
  walk_statements(statement->body, find_directive, &found);
  return found;
}

bool gives_size_one(const Clause *clause) {
  int64_t size;
  return clause && clause->variables.count == 1 && !equal(clause->operation, "static") &&
         !equal(clause->operation, "dim") && fold_integer(clause->variables.items[0]->term, &size) && size == 1;
}

// Programs from before SERIAL keep a loop in order that way, whatever its iterations share.
bool has_one_thread(const Stmt *region, const Stmt *loop) {
  if (!loop->directive) return false;
  bool is_left_open = !names_level(loop->directive);
  for (int i = 0; i < LEVEL_COUNT; i++) {
    const Clause *named = find_clause(loop->directive, levels[i].name), *size = find_clause(region, levels[i].size);
    if (gives_size_one(named) || gives_size_one(size)) continue;
    if (named || (is_left_open && (i == GANG || (i == WORKER ? size != NULL : !has_inner_directive(loop)))))
      return false;
  }
  return true;
}
