// Assignments to and from single elements between launches, as at a boundary. One thread does each of them, which costs
// less than moving the whole array to the host and back.
#include "offload/internal.h"

// With more of them in a loop, moving the arrays may well be cheaper.
enum { MOST_STATEMENTS = 8 };

typedef struct {
  Map arrays; // that the procedure may leave on the device
  VEC(Position) found;
} Search;

static bool note_arrays(Stmt *statement, void *arrays) {
  if (!statement->offload && !handed_calls(statement).count) return true;
  Effects effects = effects_of((StmtList){&statement, 1, 1});
  FOR_EACH(access, effects.accesses) map_put(arrays, last_symbol(access.term), statement);
  FOR_EACH(symbol, effects.outside) map_put(arrays, symbol, statement);
  return true;
}

static bool uses_element(const Search *search, Stmt *statement) {
  if (statement->kind != STMT_ASSIGN || !is_executable(statement) || statement->call || statement->offload)
    return false;
  Term *target = statement->left->term;
  bool calls = false, found = false;
  walk_term(target, find_call, &calls);
  walk_term(statement->right->term, find_call, &calls);
  if (calls || !is_variable(target) || target->rank || !is_numeric(target->type) ||
      (target->kind != TERM_SYMBOL && target->kind != TERM_SUBSCRIPT))
    return false;
  Effects effects = effects_of((StmtList){&statement, 1, 1});
  FOR_EACH(access, effects.accesses) {
    if (access.term->rank) return false;
    found |= access.term->kind == TERM_SUBSCRIPT && is_large_array(operand(access.term, 0)) &&
             map_get(&search->arrays, last_symbol(access.term));
  }
  return found && !effects.obstacle;
}

static void search_body(Map arrays, StmtList body, bool repeats);

static void search_list(Search *search, StmtList list) {
  FOR_EACH(statement, list) {
    if (uses_element(search, statement)) PUSH(search->found, (Position){list, statement_index, NULL, NULL});
    if (statement->offload && !statement->offload->reduction) continue;
    if (statement->kind == STMT_DO && has_device_work(statement)) search_body(search->arrays, statement->body, true);
    if (statement->kind == STMT_IF || statement->kind == STMT_BRANCH || statement->kind == STMT_SELECT_CASE ||
        statement->kind == STMT_ASSOCIATE || statement->kind == STMT_BLOCK) {
      search_list(search, statement->body);
      search_list(search, statement->branches);
    }
  }
}

// Of a procedure, or of a loop with launches in it.
static void search_body(Map arrays, StmtList body, bool repeats) {
  Search search = {.arrays = arrays};
  search_list(&search, body);
  FOR_EACH(position, search.found)
    if (repeats && search.found.count <= MOST_STATEMENTS) offload_element(&position);
}

void offload_elements(const Unit *unit) {
  Map arrays = {0};
  walk_statements(unit->body, note_arrays, &arrays);
  search_body(arrays, unit->body, unit->scope->kind != SCOPE_PROGRAM);
}
