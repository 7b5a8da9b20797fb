// OpenACC's gangs. cufc keeps none from one loop to the next: each iteration of a gang loop is a gang of its own, and
// the statements between the loops are those of one more. These are the places where a PARALLEL region could tell.
#include "offload/region.h"

// Any loop that is not in order is shared among the gangs, unless it is inside another such.
static bool is_shared_out(const Stmt *statement) {
  return (statement->kind == STMT_CONCURRENT || statement->directive) && !find_clause(statement->directive, "seq");
}

// Whether the program says which gang gets which iterations.
static bool has_fixed_schedule(const Stmt *region, const Stmt *loop) {
  const Clause *gang = find_clause(loop->directive, "gang");
  return (gang && equal(gang->operation, "static")) || gives_size_one(find_clause(region, "num_gangs"));
}

typedef struct {
  const Stmt *region, *loop;
  const Place *place;
  bool is_found;
} Reader;

// A later gang loop that sets the variable too may as well be run by other gangs, which have not had this one.
static bool find_reader(Stmt *statement, void *context) {
  Reader *reader = context;
  const Effects *effects = is_shared_out(statement) ? effects_of(list_of(statement)) : own_effects(statement);
  bool may_be_other_gang =
      is_shared_out(statement) && may_write(effects, reader->place) && !has_fixed_schedule(reader->region, statement);
  AccessList accesses = may_be_other_gang ? (AccessList){0} : accesses_within(effects, reader->place);
  FOR_EACH(access, accesses) reader->is_found |= access.reads && statement != reader->loop;
  return !is_shared_out(statement);
}

static bool is_stored_by_index(Stmt *loop, const Place *place) {
  const Term *control = loop->kind == STMT_DO ? loop->left->term : loop->exprs.items[0]->term;
  const Survey *survey = survey_loop(loop, control, (TermList){0});
  return !find_carried_dependence(survey, references_within(survey, place)).from;
}

// Whether a gang would find there what its iterations of this loop have left.
static bool hands_on(const Stmt *region, const Position *position, const Place *place) {
  Stmt *loop = statement_at(position);
  if (!may_write(effects_of(loop->body), place) || is_in_clause(loop->directive, " private reduction ", place))
    return false;
  if (!is_read_after(position, place)) return false;
  Reader reader = {region, loop, place, false};
  walk_statements(region->body, find_reader, &reader);
  return reader.is_found || has_fixed_schedule(region, loop) || is_stored_by_index(loop, place);
}

static void check_list(Builder *builder, Position here) {
  TermList own = clause_variables(builder->directive, OWN_CLAUSES);
  FOR_EACH(statement, here.list) {
    here.index = statement_index;
    if (!is_shared_out(statement)) {
      check_list(builder, (Position){statement->body, 0, statement, &here});
      check_list(builder, (Position){statement->branches, 0, statement, &here});
      continue;
    }
    FOR_EACH(variable, own) {
      bool has_index = statement->kind == STMT_CONCURRENT || statement->left;
      if (!has_index || map_get(&builder->single_gang, statement) ||
          !hands_on(builder->directive, &here, place_of(variable)))
        continue;
      map_put(&builder->single_gang, statement, statement);
      warning_at(span_location(statement->span),
                 "this loop sets '%s', which is private to each gang and used later, so it runs as a single gang; "
                 "a shared array with an element for each iteration would avoid that",
                 root_symbol(variable)->spelling);
    }
  }
}

void find_single_gang_loops(Builder *builder) {
  check_list(builder, (Position){builder->directive->body, 0, builder->directive, NULL});
}

// With NUM_GANGS, the statements outside the loops run once in each gang. Only a reduction, an atomic update or output
// shows that. The first gang is taken to get all iterations of the loops, and its stores to shared data are enough
// unless they depend on what it has captured.
typedef struct {
  const Builder *builder;
  bool counts_gangs;
  Map differs; // places that hold another value in each gang, having got it from an atomic capture
} Excerpt;

static Reducer region_reducer(const Stmt *region, const Place *place) {
  FOR_EACH(clause, region->clauses) {
    FOR_EACH(item, clause.variables)
      if (equal(clause.name, "reduction") && is_variable(item->term) && are_nested(place_of(item->term), place))
        return reducer_named(clause.operation);
  }
  return REDUCER_NONE;
}

static bool is_gang_own(const Builder *builder, const Access *access) {
  if (!outer_term(effects_of(builder->directive->body), access->term)) return true;
  bool is_firstprivate = is_plain_scalar(access->term) && !access->place->parent && !is_indirect_scalar(access->term) &&
                         !is_shared(builder, access->place);
  return is_firstprivate || is_in_clause(builder->directive, OWN_CLAUSES, access->place);
}

static bool find_gang_clause(Stmt *statement, void *found) {
  *(bool *)found |= find_clause(statement, "gang") || find_clause(statement->directive, "gang");
  return true;
}

// The gangs share out the loops of such a routine, so the first has run them all.
static bool calls_gang_routine(const Effects *effects) {
  bool found = false;
  FOR_EACH(call, effects->calls) {
    const Symbol *definition = call->symbol->statement ? NULL : visible_definition(call->symbol);
    if (definition) walk_statements(definition->unit->body, find_gang_clause, &found);
  }
  return found;
}

static bool differs_by_gang(const Excerpt *excerpt, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    if (access.reads && map_get(&excerpt->differs, access.place)) return true;
  return false;
}

// `is_chosen` says that a test which differs by gang leads to the statement.
static bool is_repeated(Excerpt *excerpt, Stmt *statement, bool is_chosen) {
  const Effects *effects = effects_of(list_of(statement));
  if (calls_gang_routine(effects)) return false;
  bool counts = effects->prints;
  bool differs = is_chosen || find_clause(statement, "capture") || differs_by_gang(excerpt, effects);
  FOR_EACH(access, effects->accesses) {
    if (!access.writes) continue;
    if (is_gang_own(excerpt->builder, &access)) {
      if (differs) map_put(&excerpt->differs, access.place, excerpt);
      continue;
    }
    Reducer reducer = region_reducer(excerpt->builder->directive, access.place);
    if (!reducer && !access.is_atomic && !is_atomic(statement) && !differs) return false;
    counts |= reducer ? !is_idempotent(reducer) : !find_clause(statement, "write") && !find_clause(statement, "read");
  }
  excerpt->counts_gangs |= counts;
  return true;
}

static StmtList excerpt_of(Excerpt *excerpt, StmtList list, bool is_chosen) {
  StmtList kept = {0};
  FOR_EACH(statement, list) {
    bool is_construct = statement->kind >= STMT_IF && statement->kind != STMT_WHERE && statement->kind != STMT_FORALL &&
                        !is_atomic(statement);
    Stmt *copy = arena_copy(statement, sizeof *statement);
    if (is_shared_out(statement) || (!is_construct && !is_repeated(excerpt, statement, is_chosen))) {
      *copy = (Stmt){.kind = STMT_CONTINUE, .span = statement->span, .scope = statement->scope}; // it may have a label
    } else if (is_construct) {
      bool chooses = is_chosen || differs_by_gang(excerpt, own_effects(statement));
      copy->body = excerpt_of(excerpt, statement->body, chooses);
      copy->branches = excerpt_of(excerpt, statement->branches, chooses);
    }
    PUSH(kept, copy);
  }
  return kept;
}

Nest *nest_of_other_gangs(const Builder *builder, const Position *position) {
  const Stmt *region = builder->directive;
  const Clause *gangs = find_clause(region, "num_gangs");
  if (!equal(region->name, "parallel") || !gangs || gives_size_one(gangs)) return NULL;
  Excerpt excerpt = {.builder = builder};
  StmtList body = excerpt_of(&excerpt, region->body, false);
  if (!excerpt.counts_gangs) return NULL;
  Builder alone = *builder;
  alone.is_single_launch = true;
  Nest *nest = new_region_nest(&alone, position, body);
  nest->promise = PROMISE_INDEPENDENT;
  nest->replicas = gangs->variables.items[0]->term;
  give_reductions(nest, region);
  give_private(nest, region, true);
  return nest;
}
