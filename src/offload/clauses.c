// What OpenACC's clauses say of loops and variables.
#include "offload/region.h"

enum { GANG, WORKER, VECTOR, LEVEL_COUNT };
static const struct {
  const char *name, *size;
} levels[LEVEL_COUNT] = {{"gang", "num_gangs"}, {"worker", "num_workers"}, {"vector", "vector_length"}};

static bool names_level(const Stmt *directive) {
  for (int i = 0; i < LEVEL_COUNT; i++)
    if (find_clause(directive, levels[i].name)) return true;
  return false;
}

bool is_gang_loop(const Stmt *loop) { return find_clause(loop->directive, "gang") || !names_level(loop->directive); }
bool is_atomic(const Stmt *statement) { return statement->kind == STMT_ACC && equal(statement->name, "atomic"); }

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
  bool is_size =
      clause && clause->variables.count == 1 && !equal(clause->operation, "static") && !equal(clause->operation, "dim");
  return is_size && fold_integer(clause->variables.items[0]->term, &size) && size == 1;
}

// Programs from before SERIAL keep a loop in order that way, whatever its iterations share.
bool has_one_thread(const Stmt *region, const Stmt *loop) {
  if (!loop->directive) return false;
  for (int i = 0; i < LEVEL_COUNT; i++) {
    const Clause *named = find_clause(loop->directive, levels[i].name), *size = find_clause(region, levels[i].size);
    bool is_usual = i == GANG || (i == WORKER ? size != NULL : !has_inner_directive(loop));
    bool is_used = named || (is_usual && !names_level(loop->directive));
    if (is_used && !gives_size_one(named) && !gives_size_one(size)) return false;
  }
  return true;
}

bool is_promised(const Builder *builder, const Stmt *loop) {
  const Stmt *directive = loop->directive;
  if (find_clause(directive, "seq") || find_clause(directive, "auto")) return false;
  if (has_one_thread(builder->directive, loop) || map_get(&builder->single_gang, loop)) return false;
  if (loop->kind != STMT_DO) return loop->kind == STMT_CONCURRENT;
  // In KERNELS a loop is only promised to be independent if it says so, or names a level of parallelism.
  bool says_so = !builder->is_kernels || find_clause(directive, "independent") || names_level(directive);
  return loop->left && directive && says_so;
}

int promised_depth(const Stmt *directive) {
  const Clause *collapse = find_clause(directive, "collapse"), *tile = find_clause(directive, "tile");
  int64_t depth = tile ? tile->variables.count : 1;
  if (collapse && !fold_integer(collapse->variables.items[0]->term, &depth))
    error_at(span_location(collapse->span), "COLLAPSE needs a constant");
  return (int)depth;
}

static void share_variables(Builder *builder, const Stmt *directive, const char *clauses) {
  TermList variables = clause_variables(directive, clauses);
  FOR_EACH(variable, variables) map_put(&builder->shared, place_of(variable), builder);
}

// A reduction across the gangs implies a COPY clause, and so does a counter that they change only atomically.
static bool share_reduced(Stmt *statement, void *builder) {
  if (statement->directive && is_gang_loop(statement)) share_variables(builder, statement->directive, " reduction ");
  if (!statement->directive || find_clause(statement->directive, "seq")) return true;
  Map has_plain_store = {0};
  AccessList accesses = effects_of(statement->body)->accesses;
  FOR_EACH(access, accesses)
    if (access.writes && !access.is_atomic) map_put(&has_plain_store, access.place, builder);
  FOR_EACH(access, accesses)
    if (access.is_atomic && !map_get(&has_plain_store, access.place))
      map_put(&((Builder *)builder)->shared, access.place, builder);
  return false;
}

void note_shared(Builder *builder, const Position *position) {
  for (const Position *around = position; around; around = around->outer)
    if (statement_at(around)->kind == STMT_ACC)
      share_variables(builder, statement_at(around), " copy copyin copyout create present no_create deviceptr ");
  share_variables(builder, builder->directive, " reduction ");
  if (!builder->is_kernels) walk_statements(builder->directive->body, share_reduced, builder);
}

bool is_shared(const Builder *builder, const Place *place) {
  bool is_named = place->root->is_declared_on_device;
  for (const Place *part = place; part; part = part->parent) is_named |= map_get(&builder->shared, part) != NULL;
  return is_named && !is_in_clause(builder->directive, OWN_CLAUSES, place);
}

bool is_indirect_scalar(const Term *term) {
  return term->kind == TERM_SYMBOL && is_plain_scalar(term) && has(term->symbol, ATTR(POINTER) | ATTR(ALLOCATABLE));
}

static bool is_used_outside(StmtList list, const char *clause, const Place *place) {
  const Stmt *previous = NULL;
  AccessList mentions = accesses_within(effects_of(list), variable_place(place->root));
  FOR_EACH(mention, mentions) {
    const Stmt *statement = list.items[mention.statement];
    if (statement == previous || is_in_clause(statement->directive, clause, place)) continue;
    previous = statement;
    FOR_EACH(access, own_effects(statement)->accesses)
      if (are_nested(access.place, place)) return true;
    if (is_used_outside(statement->body, clause, place) || is_used_outside(statement->branches, clause, place))
      return true;
  }
  return false;
}

static bool is_repointed(const Effects *effects, const Place *place) {
  AccessList accesses = accesses_within(effects, place);
  FOR_EACH(access, accesses)
    if (access.reassociates && !access.is_assigned) return true;
  return false;
}

static Transport choose_transport(const Builder *builder, const Effects *effects, const Term *term) {
  const Place *place = place_of(term);
  bool is_own = is_in_clause(builder->directive, OWN_CLAUSES, place);
  if (map_get(&builder->counters, place)) return TRANSPORT_BY_VALUE;
  if (is_indirect_scalar(term))
    return is_own || is_repointed(effects, place) ? TRANSPORT_DEFAULT : TRANSPORT_DEVICE_COPY;
  if (is_shared(builder, place)) return TRANSPORT_DEVICE_COPY;
  // Other launches take a gang's own scalar from the host, so a reduction must not go to a copy that is present.
  bool may_travel =
      !builder->is_kernels && !builder->is_single_launch && term->kind == TERM_SYMBOL && is_plain_scalar(term);
  bool travels = may_travel && may_write(effects, place) &&
                 (is_own || is_used_outside(builder->directive->body, " reduction ", place));
  return travels ? TRANSPORT_BY_VALUE : TRANSPORT_DEFAULT;
}

static bool note_own_clauses(Stmt *statement, void *places) {
  TermList own = clause_variables(statement->directive ? statement->directive : statement,
                                  " private firstprivate reduction local local_init ");
  FOR_EACH(variable, own) map_put(places, place_of(variable), statement);
  return true;
}

// COLLAPSE and TILE also promise the loops just within.
static void note_promises(const Builder *builder, Nest *nest, StmtList list, Stmt *promise, int depth) {
  FOR_EACH(statement, list) {
    bool is_counted = statement->kind == STMT_DO && statement->left;
    bool is_marked = is_counted && is_promised(builder, statement);
    Stmt *own_promise = is_marked ? statement : promise;
    int own_depth = is_marked ? promised_depth(statement->directive) : is_counted ? depth : 0;
    if (own_depth > 0) map_put(&nest->promises, statement, own_promise);
    note_promises(builder, nest, statement->body, own_promise, own_depth - 1);
    note_promises(builder, nest, statement->branches, NULL, 0);
  }
}

Nest *new_region_nest(const Builder *builder, const Position *last, StmtList body) {
  const Dialect *parallel = builder->is_single_launch ? &ACC_PARALLEL_ALONE : &ACC_PARALLEL;
  Nest *nest = new_nest(builder->is_kernels ? &ACC_KERNELS : parallel, last, body);
  if (builder->is_single_launch) nest->statement = builder->directive;
  walk_statements(list_of(builder->directive), note_own_clauses, &nest->own_clauses);
  note_promises(builder, nest, body, NULL, 0);
  Map is_chosen = {0};
  FOR_EACH(access, nest->effects->accesses) {
    if (map_get(&is_chosen, access.place)) continue;
    map_put(&is_chosen, access.place, nest);
    Transport transport = choose_transport(builder, nest->effects, access.term);
    if (transport != TRANSPORT_DEFAULT) set_transport(nest, access.place, transport);
  }
  return nest;
}

// A component can be private by itself only if the nest has no other way to it.
static void give_own_copy(Nest *nest, Term *variable, Role role) {
  const Place *place = place_of(variable);
  bool is_alone = !place->parent || (!is_accessed_whole(nest->effects, place->parent) && !place->parent->symbol->rank);
  if (!is_alone)
    error_at(term_location(variable), "'%s' cannot be private without the rest of '%s': use a local variable instead",
             term_text(variable), place->root->spelling);
  give_role(nest, variable, role, REDUCER_NONE);
}

void give_private(Nest *nest, const Stmt *directive, bool is_outermost) {
  TermList initialized = clause_variables(directive, " firstprivate "),
           others = clause_variables(directive, " private ");
  FOR_EACH(variable, initialized) give_own_copy(nest, variable, ROLE_COPIED);
  FOR_EACH(variable, others) {
    // A gang's scalar may have been set by an earlier launch.
    bool starts_empty = is_outermost || variable->rank || has(last_symbol(variable), ATTR(POINTER));
    give_own_copy(nest, variable, starts_empty ? ROLE_PRIVATE : ROLE_COPIED);
  }
}

// What is used only where it is private can be private to the whole nest. Anything else gets a copy within the loop.
static void give_private_within(Nest *nest, StmtList statements, StmtList enclosing) {
  FOR_EACH(statement, statements) {
    bool is_level = false;
    FOR_EACH(level, nest->levels) is_level |= level.loop == statement;
    bool is_loop_directive = statement->directive && equal(statement->directive->name, "loop");
    bool is_outermost = nest->levels.count && statement == nest->levels.items[0].loop;
    TermList own =
        is_loop_directive && !is_outermost ? clause_variables(statement->directive, " private ") : (TermList){0};
    FOR_EACH(variable, own) {
      bool is_used_elsewhere = is_used_outside(nest->body, " private ", place_of(variable));
      FOR_EACH(outer, enclosing) is_used_elsewhere |= is_in_clause(outer->directive, " private ", place_of(variable));
      if (!is_used_elsewhere || is_level)
        give_own_copy(nest, variable, is_used_elsewhere && !variable->rank ? ROLE_COPIED : ROLE_PRIVATE);
      if (is_used_elsewhere) map_put(&nest->inner_copies, variable, statement);
      nest->has_inner_copies |= is_used_elsewhere && role_of(nest, variable) == ROLE_SHARED && variable->rank;
    }
    StmtList within = enclosing;
    if (statement->directive) PUSH(within, statement);
    give_private_within(nest, statement->body, within);
    give_private_within(nest, statement->branches, within);
  }
}

void give_inner_private(Nest *nest) { give_private_within(nest, nest->body, (StmtList){0}); }

void give_reductions(Nest *nest, const Stmt *directive) {
  if (!directive) return;
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables)
      if (equal(clause.name, "reduction"))
        give_role(nest, variable->term, ROLE_REDUCTION, reducer_named(clause.operation));
  }
}
