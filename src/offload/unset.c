// Locals that may count on -finit-real and its kin, which only the host compiler obeys.
#include "offload/internal.h"

typedef struct {
  Map visited; // procedures
  const Symbol *found;
} Search;

static void search_scope(Search *search, const Scope *scope, StmtList body) {
  FOR_EACH(local, scope->symbols)
    if (!search->found && local->kind == SYMBOL_VARIABLE && local->owner == scope && !local->is_dummy &&
        !local->storage && !is_saved(local) && !has(local, ATTR(ALLOCATABLE) | ATTR(POINTER)) &&
        (local->is_result ? may_return_unset : reads_before_setting)(body, complete(local)))
      search->found = local;
}

static bool search_block(Stmt *statement, void *search) {
  if (statement->kind == STMT_BLOCK) search_scope(search, statement->inner_scope, statement->body);
  return true;
}

static bool search_call(Term *call, void *context) {
  Search *search = context;
  if (call->kind != TERM_CALL) return true;
  if (call->symbol->statement) walk_term(call->symbol->statement->right->term, search_call, search);
  Symbol *definition = call->symbol->statement ? NULL : visible_definition(call->symbol);
  if (!definition || map_get(&search->visited, definition)) return true;
  map_put(&search->visited, definition, definition);
  search_scope(search, procedure_interface(definition), definition->unit->body);
  walk_statements(definition->unit->body, search_block, search);
  walk_terms(definition->unit->body, search_call, search);
  return true;
}

const char *find_unset_local(StmtList statements, Term *term) {
  if (!offload_options.initializes_locals) return NULL;
  Search search = {0};
  walk_statements(statements, search_block, &search);
  walk_terms(statements, search_call, &search);
  walk_term(term, search_call, &search);
  if (!search.found) return NULL;
  const Symbol *procedure = unit_scope(search.found->owner)->procedure;
  return format("'%s'%s may be used before it is set, and -finit does not reach the device; give it a value first",
                search.found->spelling,
                procedure && !search.found->is_result ? format(" in '%s'", procedure->spelling) : "");
}

void warn_of_unset_local(const Position *position) {
  const char *problem = find_unset_local(just(position), NULL);
  if (problem) warning_at(span_location(statement_at(position)->span), "%s", problem);
}
