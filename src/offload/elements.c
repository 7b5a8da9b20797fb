// Assignments to and from single elements between launches, as at a boundary. One thread does each of them, which costs
// less than moving the whole array to the host and back.
#include "offload/internal.h"

// With more of them in a loop, moving the arrays may well be cheaper.
enum { MOST_STATEMENTS = 8 };

typedef struct {
  Map arrays; // that the procedure may leave on the device
  VEC(const Position *) found;
} Search;

static bool note_arrays(Stmt *statement, void *arrays) {
  if (!statement->offload && !handed_calls(statement).count) return true;
  const Effects *effects = effects_of(list_of(statement));
  FOR_EACH(access, effects->accesses) map_put(arrays, access.place, statement);
  FOR_EACH(symbol, effects->outside) map_put(arrays, variable_place(symbol), statement);
  return true;
}

static bool uses_element(const Search *search, Stmt *statement) {
  if (statement->kind != STMT_ASSIGN || !is_executable(statement) || statement->call || statement->offload)
    return false;
  Term *target = statement->left->term;
  const Effects *effects = own_effects(statement);
  bool is_number_or_element = is_variable(target) && is_numeric(target->type) &&
                              (target->kind == TERM_SYMBOL || target->kind == TERM_SUBSCRIPT);
  if (!is_number_or_element || effects->calls.count || effects->obstacle) return false;
  bool found = false;
  FOR_EACH(access, effects->accesses) {
    if (access.term->rank) return false;
    found |= access.term->kind == TERM_SUBSCRIPT && is_large_array(operand(access.term, 0)) &&
             map_get(&search->arrays, access.place);
  }
  return found;
}

static void search_body(Map arrays, StmtList body, const Position *outer, bool repeats);

static void search_list(Search *search, StmtList list, const Position *outer) {
  FOR_EACH(statement, list) {
    const Position *here = NEW(Position, list, statement_index, outer ? statement_at(outer) : NULL, outer);
    StmtKind kind = statement->kind;
    if (uses_element(search, statement)) PUSH(search->found, here);
    if (statement->offload && !statement->offload->reduction) continue;
    if (kind == STMT_DO && has_device_work(statement)) search_body(search->arrays, statement->body, here, true);
    if (kind == STMT_IF || kind == STMT_BRANCH || kind == STMT_SELECT_CASE || kind == STMT_ASSOCIATE ||
        kind == STMT_BLOCK) {
      search_list(search, statement->body, here);
      search_list(search, statement->branches, here);
    }
  }
}

// Of a procedure, or of a loop with launches in it.
static void search_body(Map arrays, StmtList body, const Position *outer, bool repeats) {
  Search search = {.arrays = arrays};
  search_list(&search, body, outer);
  FOR_EACH(position, search.found)
    if (repeats && search.found.count <= MOST_STATEMENTS) build_element(position);
}

void offload_elements(const Unit *unit) {
  Map arrays = {0};
  walk_statements(unit->body, note_arrays, &arrays);
  search_body(arrays, unit->body, NULL, unit->scope->kind != SCOPE_PROGRAM);
}
