// Which of a nest's loops go to different threads?
//
//   do j = 1, m
//     do i = 2, n
//       a(i, j) = a(i - 1, j)    ! j does; i runs in order within each thread
//
// The outermost must, or the nest has an obstacle. When unsure of another, it runs in order, which is always right.
#include "nest/internal.h"

static const Obstacle NO_OBSTACLE;

typedef struct {
  const Symbol *index;
  bool is_used;
  int uses, dimensions; // the subscripts that have it, and the sum of their positions
} Tally;

static bool find_index(Term *term, void *context) {
  Tally *tally = context;
  tally->is_used |= term->kind == TERM_SYMBOL && term->symbol == tally->index;
  return true;
}

double mean_dimension(const Stmt *loop, const Term *control) {
  Tally tally = {.index = control->symbol};
  FOR_EACH(access, effects_of(loop->body)->accesses) {
    for (const Term *part = access.term; part->kind != TERM_SYMBOL; part = operand(part, 0)) {
      for (int i = 1; part->kind == TERM_SUBSCRIPT && i < part->operands.count; i++) {
        tally.is_used = false;
        walk_term(operand(part, i), find_index, &tally);
        tally.uses += tally.is_used;
        tally.dimensions += tally.is_used * i;
      }
    }
  }
  return tally.uses ? (double)tally.dimensions / tally.uses : CUFC_MAX_RANK;
}

// The indices may be written in any order; neighbouring threads get the one that makes their accesses neighbours.
TermList indices_by_memory(const Stmt *loop) {
  TermList controls = {0};
  FOR_EACH(control, loop->exprs) {
    PUSH(controls, control->term);
    Term **at = &LAST(controls);
    for (; at > controls.items && mean_dimension(loop, control->term) > mean_dimension(loop, at[-1]); at--)
      *at = at[-1];
    *at = control->term;
  }
  return controls;
}

// What must hold of a loop that nobody has vouched for, whatever its variables.
static const char *check_unpromised(const Nest *nest, Level level) {
  const Effects *body = effects_of(level.loop->body);
  Term *control = level.control;
  const Place *index = variable_place(control->symbol);
  if (exits_of(level.loop).count) return "it can be left early, by EXIT, RETURN or GO TO";
  if (has_call(control)) return "its limits call a procedure; compute them beforehand";
  Effects limits = {0};
  for (int i = 0; i < 3; i++) {
    Term *limit = operand(control, i);
    if (control->symbol->type.class != TYPE_INTEGER || (limit && limit->type.class != TYPE_INTEGER))
      return "its index and limits are not all integers";
    add_term_effects(&limits, limit);
  }
  if (has_associate_name(level.loop->scope, control->symbol)) return "its index also has an associate name";
  const Access *alias = find_alias(body, index, false);
  if (alias) return format("'%s' may point at its index", term_text(alias->term));
  // The host works out the index's last value from them afterwards.
  FOR_EACH(access, limits.accesses)
    if (may_write(body, access.place))
      return format("it changes '%s', which its limits use", access.place->symbol->spelling);
  if (is_used_by_callee(body, index))
    return format("it changes '%s', which a procedure that it calls may use; pass that as an argument",
                  control->symbol->spelling);
  return nest->effects->obstacle;
}

typedef struct {
  const Nest *nest;
  bool varies;
} LimitSearch;

// The limits of a kernel loop may call host functions, which sema has resolved outside it.
static bool find_varying(Term *term, void *context) {
  LimitSearch *search = context;
  const Nest *nest = search->nest;
  bool is_for_host = term->kind == TERM_CALL && !nest->dialect->maps_host_data && !term->scope->is_device;
  if (is_for_host || (term->kind != TERM_CALL && !is_designator(term) && has_call(term))) return true;
  search->varies |= !is_invariant(nest->effects, term);
  return false;
}

static bool has_invariant_limits(const Nest *nest, const Term *control) {
  LimitSearch search = {nest, false};
  for (int i = 0; i < 3; i++) walk_term(operand(control, i), find_varying, &search);
  return !search.varies;
}

// The host works limits out beforehand, and cannot tell whether a mask would let any iteration get to them.
static bool may_trap_under_mask(const Nest *nest, Level inner) {
  bool is_masked = false, is_safe = true;
  FOR_EACH(level, nest->levels) {
    if (level.loop == inner.loop) break;
    is_masked |= level.loop->kind != STMT_DO && level.loop->left;
  }
  for (int i = 0; i < 3; i++) is_safe &= is_safe_to_evaluate(operand(inner.control, i));
  return is_masked && !is_safe;
}

// A statement between two loops is repeated in every iteration of the inner one.
static bool can_repeat(const Nest *nest, const Stmt *assignment, const Stmt *inner) {
  const Term *target = assignment->left->term;
  if (role_of(nest, target) != ROLE_PRIVATE || may_write(effects_of(inner->body), place_of(target))) return false;
  FOR_EACH(access, own_effects(assignment)->accesses)
    if (access.term != target && (access.writes || may_change(effects_of(list_of((Stmt *)inner)), access.place)))
      return false;
  FOR_EACH(variable, own_effects(assignment)->outside)
    if (may_change(effects_of(inner->body), variable_place(variable))) return false;
  return !own_effects(assignment)->prints && !own_effects(assignment)->writes_outside;
}

static bool is_disturbed_mask(const Stmt *loop, const Place *place) {
  return loop->kind == STMT_CONCURRENT && loop->left && is_mask_disturbed(loop, place);
}

static Effects mask_effects(const Stmt *loop) {
  Effects mask = {0};
  if (loop->kind == STMT_CONCURRENT && loop->left) add_term_effects(&mask, loop->left->term);
  return mask;
}

bool has_disturbed_mask(const Stmt *loop) {
  Effects mask = mask_effects(loop);
  FOR_EACH(access, mask.accesses)
    if (is_disturbed_mask(loop, access.place)) return true;
  FOR_EACH(variable, mask.outside)
    if (is_disturbed_mask(loop, variable_place(variable))) return true;
  return false;
}

// The roles were chosen for the outermost loop, and must suit this one too.
static bool roles_suit(const Nest *nest, int number) {
  const Stmt *loop = nest->levels.items[number].loop;
  TermList reduced = clause_variables(loop->directive, " reduction ");
  FOR_EACH(variable, reduced)
    if (role_of(nest, variable) != ROLE_REDUCTION && !map_get(&nest->atomic_places, place_of(variable))) return false;
  VariableList variables =
      nest->promise == PROMISE_NONE ? written_variables(effects_of(loop->body)) : (VariableList){0};
  FOR_EACH(variable, variables) {
    const Binding *binding = binding_of(nest, variable->term);
    const Survey *survey = binding ? NULL : survey_of(nest, number);
    if (!binding && find_carried_dependence(survey, references_to(survey, variable)).from) return false;
    if (binding && has_own_copy(binding->role) && is_exposed(loop->body, variable->place)) return false;
  }
  return true;
}

// The outer loop's mask is evaluated anew in every iteration of the inner one.
static bool can_repeat_mask(const Stmt *outer) {
  Effects mask = mask_effects(outer);
  FOR_EACH(access, mask.accesses)
    if (may_change(effects_of(outer->body), access.place)) return false;
  FOR_EACH(variable, mask.outside)
    if (may_change(effects_of(outer->body), variable_place(variable))) return false;
  return true;
}

static bool can_join(const Nest *nest, int number) {
  Level level = nest->levels.items[number];
  const Stmt *outer = nest->levels.items[number - 1].loop;
  if (level.loop == nest->levels.items[0].loop) return nest->promise != PROMISE_NONE || !check_unpromised(nest, level);
  if (!has_invariant_limits(nest, level.control) || may_trap_under_mask(nest, level)) return false;
  if (level.loop->kind == STMT_CONCURRENT)
    return level.loop == outer || (can_repeat_mask(outer) && !has_disturbed_mask(level.loop));
  FOR_EACH(statement, outer->body)
    if (statement->kind == STMT_ASSIGN && !can_repeat(nest, statement, level.loop)) return false;
  bool is_vouched_for = nest->promise != PROMISE_NONE;
  return (is_vouched_for ? !exits_of(level.loop).count : !check_unpromised(nest, level)) && roles_suit(nest, number);
}

// Returns false if all could be joined.
static bool drop_inner_levels(Nest *nest) {
  int count = 1;
  while (count < nest->levels.count && can_join(nest, count)) count++;
  if (count >= nest->levels.count) return false;
  // A construct is joined with all its indices, or with none.
  while (count > 1 && nest->levels.items[count - 1].loop == nest->levels.items[count].loop) count--;
  nest->levels.count = count;
  return true;
}

static bool splits_scratch(const Nest *nest, const Survey *survey) {
  FOR_EACH(variable, nest->scratch)
    if (variable->other_name || find_shared_scratch(survey, references_to(survey, variable)).from) return false;
  return true;
}

// Iterations that share scratch space get the same thread. Returns false if no index is left to run in parallel.
static bool order_sharing_indices(Nest *nest) {
  Stmt *loop = nest->levels.items[0].loop;
  TermList parallel = {0}, ordered = {0}, controls = indices_by_memory(loop);
  FOR_EACH(control, controls) {
    bool splits = splits_scratch(nest, survey_loop(loop, control, parallel));
    if (!splits && !has_invariant_limits(nest, control)) return false;
    PUSH(*(splits ? &parallel : &ordered), control);
  }
  if (!parallel.count) return false;
  nest->levels.count = 0;
  FOR_EACH(control, parallel) add_level(nest, loop, control);
  nest->ordered = ordered;
  return true;
}

// The launch then finds out whether a thread has room for the copies.
static bool copy_scratch(Nest *nest) {
  FOR_EACH(variable, nest->scratch)
    if (!variable->can_be_copied || !nest->dialect->has_host_form) return false;
  FOR_EACH(variable, nest->scratch) add_binding(nest, (Binding){variable->term, ROLE_COPIED, REDUCER_NONE, false});
  return nest->checks_stack = true;
}

static Obstacle separate_scratch(Nest *nest) {
  const Term *scratch = nest->scratch.items[0]->scratch;
  nest->sharing =
      format("several iterations may set and use '%s'; if that is scratch space, name it in a LOCAL clause or "
             "declare it in a BLOCK inside the loop, and if they cannot, in a SHARED clause",
             term_text(scratch));
  // The loops within the outermost then run in order, which may change the roles.
  if (order_sharing_indices(nest)) return assign_roles(nest);
  return copy_scratch(nest) ? NO_OBSTACLE : (Obstacle){nest->sharing, scratch, true};
}

// A mask picks the iterations before any of them runs (Fortran 2018, 11.1.7.4.2). So it reads from a copy of whatever
// they change, which the launch makes.
static Obstacle protect_mask(Nest *nest) {
  const Stmt *loop = nest->levels.items[0].loop;
  Effects mask = mask_effects(loop);
  FOR_EACH(variable, mask.outside)
    if (is_disturbed_mask(loop, variable_place(variable)))
      return (Obstacle){format("it changes '%s', which a function in its mask uses", variable->spelling), NULL, true};
  FOR_EACH(access, mask.accesses) {
    if (!is_disturbed_mask(loop, access.place)) continue;
    const Term *whole = access.term->kind == TERM_SUBSCRIPT ? operand(access.term, 0) : access.term;
    Symbol *symbol = whole_symbol(whole);
    bool is_sized = symbol && !has_open_end(symbol);
    if (!is_sized || has_dynamic_component(whole->type) || !has_invariant_subscripts(nest->effects, whole))
      return (Obstacle){format("it changes '%s', which its mask uses", term_text(whole)), whole, true};
    map_put(&nest->snapshots, term_key(whole), nest);
  }
  return NO_OBSTACLE;
}

bool may_depend_on_order(const Nest *nest) {
  VariableList variables = written_variables(nest->effects);
  FOR_EACH(variable, variables) {
    Role role = role_of(nest, variable->accesses.items[0].term);
    if (role == ROLE_COPIED || variable->other_name) return true;
    for (int i = 0; i < nest->levels.count && (role == ROLE_SHARED || role == ROLE_BUFFERED); i++) {
      const Survey *survey = survey_of(nest, i);
      if (find_carried_dependence(survey, references_to(survey, variable)).from) return true;
    }
  }
  return false;
}

Obstacle schedule(Nest *nest) {
  if (!nest->levels.count) return assign_roles(nest);
  FOR_EACH(level, nest->levels) {
    bool is_outermost = level.loop == nest->levels.items[0].loop;
    const char *problem = is_outermost && nest->promise == PROMISE_NONE ? check_unpromised(nest, level) : NULL;
    if (problem) return (Obstacle){problem, NULL, true};
  }
  Obstacle obstacle = assign_roles(nest);
  while (!obstacle.text && drop_inner_levels(nest)) obstacle = assign_roles(nest);
  if (!obstacle.text && nest->scratch.count) obstacle = separate_scratch(nest);
  return obstacle.text ? obstacle : protect_mask(nest);
}

static bool is_same_throughout_iteration(const Nest *nest, const Term *designator) {
  Effects subscripts = {0};
  add_subscripts(&subscripts, designator);
  FOR_EACH(access, subscripts.accesses) {
    bool is_index = false;
    FOR_EACH(level, nest->levels) is_index |= level.control->symbol == root_symbol(access.term);
    if (!is_index && !is_invariant(nest->effects, access.term)) return false;
  }
  return !subscripts.calls.count;
}

static Name subscripts_key(const Nest *nest, const Access *access) {
  const Term *term = access->term;
  const Term *array = term->kind == TERM_SUBSCRIPT ? operand(term, 0) : term;
  bool is_direct = whole_symbol(array) && !is_declared_in(nest->effects, root_symbol(term)) && !access->is_sequence;
  bool is_one_per_iteration = nest->shape ? !map_get(&nest->moved, term) : !term->rank;
  if (!is_direct || !is_one_per_iteration || !is_same_throughout_iteration(nest, term)) return NULL;
  Text key = {0};
  for (int i = 1; term->kind == TERM_SUBSCRIPT && i < term->operands.count; i++)
    text_printf(&key, "%p ", (const void *)term_key(operand(term, i)));
  return name_of(text_string(&key));
}

// By its subscripts alone, and not because a test keeps it to one iteration.
static bool are_stores_apart(const Nest *nest, const Place *place) {
  for (int i = 0; i < nest->levels.count; i++) {
    const Survey *survey = survey_of(nest, i);
    ReferenceList references = references_within(survey, place);
    FOR_EACH(reference, references) {
      Reference anywhere = *reference;
      anywhere.pin = NULL;
      if (reference->access.writes && directions_between(survey, &anywhere, &anywhere) & ~DIRECTION_EQUAL) return false;
    }
  }
  return true;
}

// Two arrays that are only ever used with the same subscripts may turn out to be one array.
void note_common_subscripts(Nest *nest) {
  Map keys = {0}, numbers = {0};
  FOR_EACH(access, nest->effects->accesses) {
    Name key = subscripts_key(nest, &access), known = map_get(&keys, access.place);
    bool is_common = key && (!known || known == key) && !is_used_by_callee(nest->effects, access.place);
    if (!known) is_common = is_common && are_stores_apart(nest, access.place);
    map_put(&keys, access.place, (void *)(is_common ? key : "various"));
    if (is_common && !map_get(&numbers, key)) map_put(&numbers, key, NEW(int, numbers.count));
    map_put(&nest->subscripts, access.place, is_common ? map_get(&numbers, key) : NULL);
  }
}
