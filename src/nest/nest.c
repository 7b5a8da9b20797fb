// Setting up a nest, and the order of the passes over it.
#include "nest/internal.h"

const Dialect KERNEL_LOOP = {"kernel loop", KEEP_UNREAD, .maps_host_data = false};
const Dialect CONCURRENT_LOOP = {"do concurrent", KEEP_ALL, .maps_host_data = true, .has_host_form = true};
const Dialect CONCURRENT_ON_DEVICE = {"do concurrent on device data", KEEP_ALL, .maps_host_data = true};
const Dialect PLAIN_CODE = {"plain", KEEP_ALL, .maps_host_data = true, .has_host_form = true};
const Dialect DEVICE_ARRAYS = {"device arrays", KEEP_ALL, .has_host_form = true};
const Dialect ACC_KERNELS = {"kernels", KEEP_UNLESS_TEMPORARIES, .maps_host_data = true, .is_openacc = true};
// Between the launches of a region, a firstprivate scalar travels in the host's variable. A lone launch need keep none.
const Dialect ACC_PARALLEL = {"parallel", KEEP_UNREAD, .maps_host_data = true, .is_openacc = true,
                              .owns_scalars = true};
const Dialect ACC_PARALLEL_ALONE = {"parallel, alone", KEEP_NONE, .maps_host_data = true, .is_openacc = true,
                                    .owns_scalars = true};

bool dumps_nests;

Nest *new_nest(const Dialect *dialect, const Position *last, StmtList body) {
  return NEW(Nest, .dialect = dialect, .statement = body.items[0], .body = body, .position = *last,
             .effects = effects_of(body));
}

void add_level(Nest *nest, Stmt *loop, Term *control) { PUSH(nest->levels, (Level){loop, control, NULL}); }

void add_concurrent_levels(Nest *nest, Stmt *loop) {
  TermList controls = indices_by_memory(loop);
  FOR_EACH(control, controls) add_level(nest, loop, control);
  Stmt *inner = loop->body.count == 1 ? loop->body.items[0] : NULL;
  bool are_concurrent = inner && inner->kind == STMT_CONCURRENT && loop->kind == STMT_CONCURRENT;
  if (are_concurrent && !inner->clauses.count && !loop->clauses.count) add_concurrent_levels(nest, inner);
}

Stmt *nested_loop(const Stmt *outer) {
  Stmt *inner = NULL;
  FOR_EACH(statement, outer->body) {
    if (statement->kind == STMT_CONTINUE || !is_executable(statement)) continue;
    bool is_assignment = statement->kind == STMT_ASSIGN && !statement->call;
    if (inner || (!is_assignment && statement->kind != STMT_DO)) return NULL;
    if (statement->kind == STMT_DO) inner = statement;
  }
  return inner && inner->left ? inner : NULL;
}

// The first clause to name a variable has its way. One that the nest does not mention needs no role.
void give_role(Nest *nest, Term *variable, Role role, Reducer reducer) {
  if (!is_variable(variable) || is_declared_in(nest->effects, root_symbol(variable))) return;
  bool is_reduction = role == ROLE_REDUCTION;
  // A private section is a private array.
  while (!is_reduction && variable->kind != TERM_SYMBOL && !(whole_symbol(variable) && names_whole_place(variable)))
    variable = operand(variable, 0);
  const Place *place = place_of(variable);
  bool is_mentioned = accesses_within(nest->effects, place).count || is_accessed_whole(nest->effects, place);
  if (binding_of(nest, variable) || !(is_reduction ? is_mentioned : may_use(nest->effects, place))) return;
  add_binding(nest, (Binding){variable, role, reducer, .is_given = true});
}

void give_locality(Nest *nest, const Stmt *loop) {
  static const struct {
    const char *clause;
    Role role;
  } roles[] = {
      {"local", ROLE_PRIVATE}, {"local_init", ROLE_COPIED}, {"shared", ROLE_SHARED}, {"reduce", ROLE_REDUCTION}};
  FOR_EACH(clause, loop->clauses) {
    FOR_EACH(variable, clause.variables)
      for (int i = 0; i < COUNT_OF(roles); i++)
        if (equal(clause.name, roles[i].clause))
          give_role(nest, variable->term, roles[i].role, reducer_named(clause.operation));
  }
}

void set_transport(Nest *nest, const Place *place, Transport transport) {
  map_put(&nest->transports, place, NEW(Transport, transport));
}

Transport transport_of(const Nest *nest, const Place *place) {
  while (place && !map_get(&nest->transports, place)) place = place->parent;
  return place ? *(Transport *)map_get(&nest->transports, place) : TRANSPORT_DEFAULT;
}

TermList clause_variables(const Stmt *directive, const char *clauses) {
  TermList variables = {0};
  if (!directive) return variables;
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(item, clause.variables)
      if (is_one_of(clause.name, clauses) && is_variable(item->term)) PUSH(variables, item->term);
  }
  return variables;
}

bool is_in_clause(const Stmt *directive, const char *clauses, const Place *place) {
  TermList variables = clause_variables(directive, clauses);
  FOR_EACH(variable, variables)
    if (are_nested(place_of(variable), place)) return true;
  return false;
}

void add_binding(Nest *nest, Binding binding) {
  PUSH(nest->bindings, binding);
  map_put(&nest->binding_numbers, term_key(binding.term), NEW(int, nest->bindings.count - 1));
}

const Binding *binding_of(const Nest *nest, const Term *term) {
  for (; term; term = is_subobject(term) ? operand(term, 0) : NULL) {
    const int *number = map_get(&nest->binding_numbers, term_key(term));
    if (number) return &nest->bindings.items[*number];
    const Symbol *name = term->kind == TERM_SYMBOL ? term->symbol : NULL;
    if (name && name->selector && is_declared_in(nest->effects, name)) return binding_of(nest, name->selector);
  }
  return NULL;
}

Role role_of(const Nest *nest, const Term *term) {
  const Binding *binding = binding_of(nest, term);
  return binding ? binding->role : ROLE_SHARED;
}

const Survey *survey_of(const Nest *nest, int number) {
  if (!nest->levels.count) return nest->shape ? survey_array_statement(nest->effects) : survey_statements(nest->body);
  Level *level = &nest->levels.items[number];
  TermList equal = {0};
  for (int i = 0; i < number; i++) PUSH(equal, nest->levels.items[i].control);
  if (!level->survey) level->survey = survey_loop(level->loop, level->control, equal);
  return level->survey;
}

static void finish_pass(const Nest *nest, const char *name) {
  if (dumps_nests) print_nest(nest, name);
  verify_nest(nest);
}

Obstacle plan_nest(Nest *nest) {
  finish_pass(nest, "built");
  Obstacle obstacle = nest->shape ? check_array_statement(nest) : schedule(nest);
  if (obstacle.text) return obstacle;
  finish_pass(nest, "scheduled");
  if (nest->checks_overlap) note_common_subscripts(nest);
  plan_lanes(nest);
  if (nest->has_lanes) finish_pass(nest, "with lanes");
  return obstacle;
}
