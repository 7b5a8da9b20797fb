// cufc keeps no gangs from one loop to the next. These are the places where a PARALLEL region could tell.
#include "offload/clauses.h"

typedef struct {
  Symbol *variable;
  int count, updates;
} Assignments;

static bool note_assignment(Stmt *statement, void *context) {
  Assignments *assignments = context;
  const Term *target = statement->kind == STMT_ASSIGN ? statement->left->term : NULL;
  if (!target || !is_designator(target) || root_symbol(target) != assignments->variable) return true;
  assignments->count++;
  assignments->updates += reads_before_setting((StmtList){&statement, 1, 1}, assignments->variable);
  return true;
}

static bool writes_by_index(Stmt *loop, const Effects *effects, const Symbol *variable) {
  LoopPlan nest = {0};
  if (loop->kind == STMT_CONCURRENT)
    add_concurrent_levels(&nest, loop);
  else
    PUSH(nest.controls, loop->left->term);
  Effects subscripts = {0};
  FOR_EACH(access, effects->accesses)
    if (access.writes && root_symbol(access.term) == variable) add_subscripts(&subscripts, access.term);
  FOR_EACH(access, subscripts.accesses)
    FOR_EACH(control, nest.controls)
      if (root_symbol(access.term) == control->symbol) return true;
  return false;
}

static bool is_only_read_next(const Position *position, const Symbol *variable) {
  for (; position; position = position->outer)
    for (int i = position->index + 1; i < position->list.count; i++) {
      Effects effects = effects_of((StmtList){position->list.items + i, 1, 1});
      if (count_uses(&effects, variable)) return !is_written_in(&effects, variable);
    }
  return false;
}

// Scratch space often looks as if a later loop might read it unset, so that alone does not count.
static bool hands_on(const Position *position, Symbol *variable) {
  Stmt *loop = statement_at(position);
  Effects effects = effects_of(loop->body);
  if (!is_written_in(&effects, variable) || is_in_clause(loop->directive, " private reduction ", variable) ||
      !is_read_from(position, position->index + 1, variable))
    return false;
  Assignments assignments = {.variable = variable};
  walk_statements(loop->body, note_assignment, &assignments);
  bool never_reads = assignments.count == count_uses(&effects, variable);
  bool only_updates = assignments.updates == count_writes(&effects, variable);
  return never_reads || only_updates || writes_by_index(loop, &effects, variable) ||
         is_only_read_next(position, variable);
}

static void check_gang_loop(const Stmt *region, const Position *position, Map *handing) {
  Stmt *loop = statement_at(position);
  TermList own = clause_variables(region, " private firstprivate ");
  FOR_EACH(variable, own) {
    if (map_get(handing, loop) || !hands_on(position, root_symbol(variable))) continue;
    map_put(handing, loop, loop);
    warning_at(span_location(loop->span),
               "this loop sets '%s', which is private to each gang and used later, so it runs as a single gang; "
               "a shared array with an element for each iteration would avoid that",
               root_symbol(variable)->spelling);
  }
}

static bool counts_gangs(const Stmt *region, Stmt *statement) {
  if (statement->kind == STMT_ACC)
    return equal(statement->name, "atomic") && !find_clause(statement, "read") && !find_clause(statement, "write");
  if (statement->kind != STMT_ASSIGN || !is_designator(statement->left->term)) return false;
  Symbol *target = root_symbol(statement->left->term);
  FOR_EACH(clause, region->clauses) {
    if (!equal(clause.name, "reduction") || is_one_of(clause.operation, " max min iand ior .and. .or. ")) continue;
    FOR_EACH(variable, clause.variables)
      if (root_symbol(variable->term) == target) return reads_before_setting((StmtList){&statement, 1, 1}, target);
  }
  return false;
}

static void check_list(const Stmt *region, Position here, Map *handing) {
  const Clause *gangs = find_clause(region, "num_gangs");
  FOR_EACH(statement, here.list) {
    here.index = statement_index;
    bool is_concurrent = statement->kind == STMT_CONCURRENT;
    if ((is_concurrent || statement->directive) && !find_clause(statement->directive, "seq")) {
      if ((is_concurrent || statement->left) && is_gang_loop(statement)) check_gang_loop(region, &here, handing);
      continue;
    }
    if (gangs && !gives_size_one(gangs) && counts_gangs(region, statement))
      warning_at(span_location(statement->span),
                 "this runs once, and not once in each of NUM_GANGS gangs; put it in a gang loop to repeat it");
    check_list(region, (Position){statement->body, 0, statement, &here}, handing);
    FOR_EACH(branch, statement->branches) check_list(region, (Position){branch->body, 0, branch, &here}, handing);
  }
}

Map check_gangs(const Stmt *region) {
  Map handing = {0};
  check_list(region, (Position){region->body, 0, region, NULL}, &handing);
  return handing;
}
