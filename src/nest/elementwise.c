// Can an array statement, or a reduction of an array expression, give each element to a thread of its own?
//
//   a(2:n) = b(2:n) + a(2:n)      ! it can
//   a(2:n) = a(1:n - 1)           ! it cannot, since all of the right side is read before anything is stored
//
// When unsure: it cannot.
#include "nest/internal.h"

int picked_dimension(const Term *call) {
  int64_t dimension = 1;
  Term *given = is_intrinsic(call, "transpose") ? NULL : intrinsic_argument(call, "dim");
  if (given && !fold_integer(given, &dimension)) return -1;
  return dimension >= 1 && dimension <= call->rank ? (int)dimension - 1 : -1;
}

bool can_pick_elements(const Term *call) {
  if (call->kind != TERM_INTRINSIC || !is_one_of(call->intrinsic->name, " cshift eoshift transpose spread "))
    return false;
  for (int i = 1; i < call->operands.count; i++)
    if (operand(call, i) && operand(call, i)->rank) return false;
  const Term *boundary = is_intrinsic(call, "eoshift") ? operand(call, 2) : NULL;
  if (boundary && may_be_missing(boundary)) return false;
  return picked_dimension(call) >= 0 && is_number(call->type);
}

static bool is_inquiry(const Term *term) { return term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY; }

static bool find_array(Term *term, void *found) {
  *(bool *)found |= term->rank && is_designator(term);
  return term->kind != TERM_SUBSCRIPT && !is_inquiry(term);
}

// An elemental procedure may be given such an array while it is absent, and so has no shape.
static bool is_optional(const Term *array) { return array->kind == TERM_SYMBOL && has(array->symbol, ATTR(OPTIONAL)); }

static bool is_plain_section(const Term *designator) {
  bool has_array_in_subscript = false;
  for (const Term *part = designator; part->kind != TERM_SYMBOL; part = operand(part, 0))
    for (int i = 1; i < part->operands.count; i++) walk_term(operand(part, i), find_array, &has_array_in_subscript);
  return !has_vector_subscript(designator) && !has_array_in_subscript;
}

// Whether each element of the value needs only one element of each array in it. Notes an array of its shape.
static bool is_elemental(Nest *nest, Term *term, Term **array, bool is_moved) {
  FOR_EACH(known, nest->precomputed)
    if (known == term) return true;
  if (!term || term->kind == TERM_LITERAL) return true;
  if (is_inquiry(term)) return !term->rank;
  if (is_designator(term)) {
    bool is_better_shape = !*array || (is_optional(*array) && !is_optional(term));
    if (term->rank && is_variable(term) && is_better_shape) *array = term;
    if (is_moved) map_put(&nest->moved, term, term);
    return is_plain_section(term);
  }
  bool moves = can_pick_elements(term);
  if (moves && is_intrinsic(term, "transpose") && is_variable(operand(term, 0)) && !*array) *array = term;
  bool changes_shape = moves && !is_intrinsic(term, "cshift") && !is_intrinsic(term, "eoshift");
  Term *unused = NULL;
  FOR_EACH(inner, term->operands)
    if (!is_elemental(nest, inner, changes_shape ? &unused : array, is_moved || moves)) return false;
  return moves || is_elemental_operation(term);
}

const char *shape_by_reduction(Nest *nest, Term *call, Term *result) {
  Effects *effects = NEW_ARRAY(Effects, 1);
  add_term_effects(effects, call);
  nest->effects = effects;
  if (effects->obstacle) return effects->obstacle;
  if (is_intrinsic(call, "norm2") && result != call)
    return format("'%s' takes the root of a sum; assign the SUM of the squares first", term_text(call));
  bool fits = !is_intrinsic(call, "dot_product") || call->type.class <= TYPE_REAL;
  FOR_EACH(argument, call->operands) {
    bool is_varying_dim =
        argument && !fold(argument) && equal(intrinsic_dummy(call->intrinsic, argument_index).name, "dim");
    fits = fits && !is_varying_dim && is_elemental(nest, argument, &nest->shape, false);
  }
  FOR_EACH(access, effects->accesses) fits &= !access.writes;
  if (result != call) fits &= !may_use(effects, place_of(result));
  if (!fits || !nest->shape || !is_variable(nest->shape))
    return format("'%s' does not reduce all of an elemental value", term_text(call));
  nest->intrinsic = call;
  add_binding(nest, (Binding){result, ROLE_REDUCTION, intrinsic_reducer(call), true});
  return NULL;
}

static const char *add_elementwise(Nest *nest, Stmt *statement, Effects *effects) {
  if (!is_executable(statement)) return NULL;
  add_own_effects(effects, statement);
  Term *left = statement->left ? statement->left->term : NULL;
  if (left && statement->kind == STMT_ASSIGN) {
    bool is_plain = left->type.class != TYPE_CHARACTER && !has_dynamic_component(left->type) && !statement->call;
    if (!is_plain || !is_variable(left) || !left->rank) return "it does not assign plain data";
    if (!is_elemental(nest, left, &nest->shape, false) ||
        !is_elemental(nest, statement->right->term, &nest->other_shape, false))
      return "its value is not computed element by element";
  } else if (!is_elemental(nest, left, &nest->other_shape, false)) {
    return "its mask is not computed element by element";
  }
  const char *problem = NULL;
  FOR_EACH(inner, statement->body) problem = problem ? problem : add_elementwise(nest, inner, effects);
  FOR_EACH(branch, statement->branches) problem = problem ? problem : add_elementwise(nest, branch, effects);
  return problem;
}

const char *shape_by_statement(Nest *nest, Stmt *statement) {
  Effects *effects = NEW(Effects, .done = nest->precomputed);
  const char *problem = add_elementwise(nest, statement, effects);
  nest->effects = effects;
  nest->array_statement = statement;
  if (effects->obstacle || problem) return effects->obstacle ? effects->obstacle : problem;
  if (!nest->shape) return "it assigns nothing";
  return may_reshape(nest) && !nest->other_shape ? "it may give its variable another shape" : NULL;
}

bool may_reshape(const Nest *nest) {
  const Stmt *statement = nest->array_statement;
  return statement && statement->kind == STMT_ASSIGN && LAST(nest->effects->accesses).reassociates;
}

Obstacle check_array_statement(Nest *nest) {
  const Survey *survey = survey_of(nest, 0);
  VariableList variables = written_variables(nest->effects);
  FOR_EACH(variable, variables) {
    if (is_used_by_callee(nest->effects, variable->place))
      return (Obstacle){format("it changes '%s', which a procedure that it calls may use; pass that as an argument",
                               term_text(variable->term)),
                        variable->term, true};
    nest->checks_overlap |= variable->other_name != NULL;
    ReferenceList references = references_to(survey, variable);
    FOR_EACH(store, references) {
      FOR_EACH(other, references) {
        const Term *stored = store->access.term, *used = other->access.term;
        if (!store->access.writes) break;
        bool is_in_step = stored->rank && are_in_step(stored, used) && !map_get(&nest->moved, used);
        if (!is_in_step && directions_between(survey, store, other))
          return (Obstacle){format("'%s' may overlap '%s'; assigning to a second array would cure it",
                                   term_text(stored), term_text(used)),
                            stored, true};
      }
    }
  }
  return (Obstacle){0};
}
