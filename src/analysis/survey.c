// Which elements does one iteration touch? Subscripts become polynomials in the loop's index, in the indices within it,
// and in values that do not change. They are followed through integer temporaries, associate names and calls.
//
//   do j = 1, m
//     k = (j - 1)*n
//     call clear(c(k + 1:k + n))    ! c, from j*n - n + 1 to j*n
//
// When unsure, a subscript has no bounds, and an argument is used all over.
#include "analysis/surveyor.h"

enum { MOST_CALLEE_STATEMENTS = 20000, DEEPEST_CALL = 16 };

// Where the walk is within an iteration.
typedef struct {
  Surveyor *surveyor;
  Reference site;
  Term *outer_call; // that the loop itself makes, if this is in a callee
} Point;

static void enter_loop(Point *point, Unknown *index, const Term *control) {
  index->outer = point->site.index;
  point->site.index = index;
  if (control->symbol->type.class == TYPE_INTEGER)
    hold_value(point->surveyor, variable_place(control->symbol), unknown_polynomial(index), true);
}

static void add_reference(const Point *point, Access access, bool is_update) {
  Surveyor *surveyor = point->surveyor;
  Target target = target_of(surveyor, access.term);
  if (!target.reference.place) return;
  if (access.is_sequence && !access.term->rank) widen_to_sequence(surveyor, &target, NULL, access.term);
  select_all_elements(&target);
  Reference *reference = arena_copy(&point->site, sizeof *reference);
  reference->place = target.reference.place;
  reference->name = target.reference.name;
  reference->path = target.reference.path;
  reference->access = access;
  if (point->outer_call && target.reference.access.term) reference->access.term = target.reference.access.term;
  reference->order = ++surveyor->order;
  reference->is_update = is_update;
  reference->is_in_callee = point->outer_call != NULL;
  reference->is_certain &= !access.call;
  // A callee that is not followed, or a pointer, may store and read in any order.
  if (access.writes && !access.is_assigned && !reference->is_in_loop) {
    reference->is_in_loop = true;
    reference->first_in_loop = reference->order;
  }
  reference->access.reads |= access.call != NULL;
  PUSH(surveyor->survey->references, reference);
  for (const Place *place = reference->place; place; place = place->parent) {
    if (!map_get(&surveyor->survey->by_place, place))
      map_put(&surveyor->survey->by_place, place, NEW_ARRAY(ReferenceList, 1));
    PUSH(*(ReferenceList *)map_get(&surveyor->survey->by_place, place), reference);
  }
}

// Only one that may see data which the loop changes is worth following.
static bool is_worth_following(Surveyor *surveyor, Term *call) {
  Symbol *definition = call->symbol->statement ? NULL : visible_definition(call->symbol);
  if (!definition || (call->object && call->object->type.polymorphic)) return false;
  const Scope *callee = procedure_interface(definition);
  bool has_room = surveyor->depth < DEEPEST_CALL && surveyor->callee_statements < MOST_CALLEE_STATEMENTS;
  if (!has_room || map_get(&surveyor->open_callees, callee) || callee->has_entry) return false;
  bool sees_change = false;
  FOR_EACH(actual, call->operands) {
    if (actual && actual->rank && procedure_attributes(definition) & ATTR(ELEMENTAL)) return false;
    const Place *place = actual && is_variable(actual) ? target_of(surveyor, actual).reference.place : NULL;
    sees_change |= place && may_change(surveyor->effects, place);
  }
  FOR_EACH(variable, effects_of(definition->unit->body)->outside) {
    // Its own internal procedures and statement functions may use its dummies without being passed them.
    if (variable->is_dummy && unit_scope(variable->owner) == callee) return false;
    sees_change |= may_change(surveyor->effects, variable_place(variable));
  }
  FOR_EACH(access, effects_of(definition->unit->body)->accesses)
    sees_change |= unit_scope(access.place->root->owner) != callee && may_change(surveyor->effects, access.place);
  return sees_change;
}

static void survey_list(Point point, StmtList list);
static void survey_effects(Point point, const Effects *effects);

static void follow_call(Point point, Term *call) {
  Surveyor *surveyor = point.surveyor;
  Symbol *definition = visible_definition(call->symbol);
  const Scope *callee = procedure_interface(definition);
  const Effects *body = effects_of(definition->unit->body);
  forget_changes(surveyor, body); // what an earlier call left in its locals
  FOR_EACH(dummy, callee->dummies) {
    if (!dummy) continue;
    const Place *place = variable_place(dummy);
    Term *actual = operand(call, dummy_index);
    if (actual && is_variable(actual) && has(dummy, ATTR(VALUE)))
      add_reference(
          &point, (Access){actual, place_of(actual), .reads = true, .is_sequence = dummy->rank > actual->rank}, false);
    hold_value(surveyor, place, dummy->rank ? NULL : polynomial_of(surveyor, actual), !may_write(body, place));
  }
  map_put(&surveyor->open_callees, callee, surveyor);
  surveyor->depth++;
  FOR_EACH(dummy, callee->dummies)
    if (dummy) bind_name(surveyor, dummy, operand(call, dummy_index));
  if (!point.outer_call) point.outer_call = call;
  point.site.is_certain = false;
  Effects declarations = {0};
  add_declarations(&declarations, callee);
  survey_effects(point, &declarations);
  survey_list(point, definition->unit->body);
  surveyor->depth--;
  map_put(&surveyor->open_callees, callee, NULL);
}

static bool find_short_cut(Term *term, void *found) {
  bool is_connective = term->kind == TERM_BINARY && is_one_of(term->name, " .and. .or. ");
  *(bool *)found |= is_connective || is_intrinsic(term, "merge") || term->operands.count > 3;
  return true;
}

// A store counts as an update if its statement has just read the very same data.
static bool is_read_by(const Effects *effects, const Term *target) {
  FOR_EACH(access, effects->accesses)
    if (access.reads && !access.call && is_same_term(access.term, target)) return true;
  return false;
}

// Reads come first, then calls, then stores.
static void survey_effects(Point point, const Effects *effects) {
  Surveyor *surveyor = point.surveyor;
  Map followed = {0};
  FOR_EACH(call, effects->calls)
    if (is_worth_following(surveyor, call)) map_put(&followed, call, call);
  // An implied DO, or a function, may change a subscript in the middle of the statement.
  FOR_EACH(access, effects->accesses)
    if (access.writes && !access.is_assigned && !access.call) map_put(&surveyor->holdings, access.place, NULL);
  FOR_EACH(access, effects->accesses)
    if (!access.writes && !map_get(&followed, access.call)) add_reference(&point, access, false);
  FOR_EACH(call, effects->calls)
    if (map_get(&followed, call)) follow_call(point, call);
  FOR_EACH(variable, effects->outside) {
    bool is_seen = effects->calls.count == followed.count;
    Term *whole = NEW(Term, .kind = TERM_SYMBOL, .symbol = variable, .rank = variable->rank, .type = variable->type);
    if (is_seen || !may_change(surveyor->effects, place_of(whole))) continue;
    Point within = point;
    within.outer_call = effects->calls.items[0];
    whole->source = within.outer_call->source;
    add_reference(&within, (Access){whole, place_of(whole), .reads = true, .writes = effects->writes_outside}, false);
  }
  FOR_EACH(access, effects->accesses)
    if (access.writes && !map_get(&followed, access.call))
      add_reference(&point, access, access.is_assigned && is_read_by(effects, access.term));
}

static void survey_own(Point point, const Stmt *statement) {
  bool may_skip = statement->kind == STMT_WHERE || statement->kind == STMT_BRANCH;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, find_short_cut, &may_skip);
  point.site.is_certain &= !may_skip;
  survey_effects(point, own_effects(statement));
}

// If the condition has that outcome in one iteration at most, a polynomial that is 0 in that one.
static Polynomial pin_of(Surveyor *surveyor, Term *condition, bool outcome) {
  if (condition->kind == TERM_PAREN) return pin_of(surveyor, operand(condition, 0), outcome);
  if (condition->kind != TERM_BINARY || !surveyor->survey->index) return NULL;
  Term *left = operand(condition, 0), *right = operand(condition, 1);
  if (equal(condition->name, outcome ? ".and." : ".or.")) {
    Polynomial pin = pin_of(surveyor, left, outcome);
    return pin ? pin : pin_of(surveyor, right, outcome);
  }
  if (!equal(condition->name, outcome ? "==" : "/=")) return NULL;
  Polynomial difference = minus(polynomial_of(surveyor, left), polynomial_of(surveyor, right)), rest;
  int64_t slope;
  bool moves = is_constant_polynomial(slope_of(difference, surveyor->survey->index, &rest), &slope) && slope;
  return moves && all_unknowns(rest, is_not_index) ? difference : NULL;
}

static bool is_always(Term *condition, bool outcome) {
  const Value *value = condition && condition->type.class == TYPE_LOGICAL && !condition->rank ? fold(condition) : NULL;
  return value && (value->elements.items[0].integer != 0) == outcome;
}

static void survey_choice(Point point, const Stmt *construct) {
  Surveyor *surveyor = point.surveyor;
  for (int i = -1; i < construct->branches.count; i++) {
    const Stmt *branch = i < 0 ? construct : construct->branches.items[i];
    Term *condition = construct->kind == STMT_IF && branch->left ? branch->left->term : NULL;
    survey_own(point, branch);
    forget_changes(surveyor, own_effects(branch));
    point.site.is_certain = false;
    Point within = point;
    if (condition && !point.site.pin) {
      within.site.pin = pin_of(surveyor, condition, true);
      point.site.pin = pin_of(surveyor, condition, false);
    }
    SymbolList names = branch->inner_scope ? branch->inner_scope->symbols : (SymbolList){0};
    FOR_EACH(name, names) bind_name(surveyor, name, name->selector);
    if (!is_always(condition, false)) survey_list(within, branch->body);
    forget_changes(surveyor, effects_of(branch->body));
    if (is_always(condition, true)) return;
  }
}

static void start_repeating(Point *point) {
  if (!point->site.is_in_loop) point->site.first_in_loop = point->surveyor->order;
  point->site.is_in_loop = true;
}

static TermList controls_of(const Stmt *loop) {
  TermList controls = {0};
  if (loop->kind == STMT_DO && loop->left) PUSH(controls, loop->left->term);
  FOR_EACH(control, loop->exprs) PUSH(controls, control->term);
  return controls;
}

static void survey_iteration(Point point, const Stmt *loop) {
  const Expr *condition = loop->kind == STMT_DO ? loop->right : loop->left;
  Effects tested = {0};
  if (condition) add_term_effects(&tested, condition->term);
  Point at_test = point;
  at_test.site.is_in_mask = loop->kind != STMT_DO && !point.site.is_in_loop;
  at_test.site.is_certain = false;
  survey_effects(at_test, &tested);
  point.site.is_certain &= !condition && controls_of(loop).count && !effects_of(loop->body)->jumps;
  survey_list(point, loop->body);
}

static void survey_inner_loop(Point point, Stmt *loop) {
  Surveyor *surveyor = point.surveyor;
  TermList controls = controls_of(loop);
  VEC(Unknown *) indices = {0};
  FOR_EACH(control, controls) PUSH(indices, new_index(surveyor, control, NULL));
  Effects header = {0};
  FOR_EACH(control, controls) add_term_effects(&header, control);
  survey_effects(point, &header);
  forget_changes(surveyor, effects_of(list_of(loop)));
  start_repeating(&point);
  FOR_EACH(control, controls) enter_loop(&point, indices.items[control_index], control);
  survey_iteration(point, loop);
  forget_changes(surveyor, effects_of(list_of(loop)));
}

static void survey_action(Point point, const Stmt *statement) {
  Surveyor *surveyor = point.surveyor;
  const Term *target = statement->kind == STMT_ASSIGN && !statement->call ? statement->left->term : NULL;
  bool sets_integer = target && is_variable(target) && is_plain_scalar(target) && !place_of(target)->parent &&
                      target->type.class == TYPE_INTEGER && target->type.kind >= 4 && !can_have_alias(place_of(target));
  Polynomial value = sets_integer ? polynomial_of(surveyor, statement->right->term) : NULL;
  survey_own(point, statement);
  forget_changes(surveyor, own_effects(statement));
  if (value) hold_value(surveyor, place_of(target), value, false);
}

static void survey_statement(Point point, Stmt *statement) {
  Surveyor *surveyor = point.surveyor;
  switch (statement->kind) {
  case STMT_DO:
  case STMT_CONCURRENT:
  case STMT_FORALL: survey_inner_loop(point, statement); return;
  case STMT_IF:
  case STMT_WHERE:
  case STMT_SELECT_CASE:
  case STMT_SELECT_TYPE: survey_choice(point, statement); return;
  case STMT_ASSOCIATE:
    FOR_EACH(name, statement->inner_scope->symbols) {
      bind_name(surveyor, name, name->selector);
      if (!is_variable(name->selector))
        hold_value(surveyor, variable_place(name), polynomial_of(surveyor, name->selector), true);
    }
    break;
  default: break;
  }
  int first = surveyor->survey->references.count;
  survey_action(point, statement);
  survey_list(point, statement->body);
  // An EXIT may have passed over an assignment.
  if (effects_of(statement->body)->jumps) forget_changes(surveyor, effects_of(statement->body));
  if (statement->kind != STMT_ACC || !equal(statement->name, "atomic")) return;
  for (int i = first; i < surveyor->survey->references.count; i++) {
    Access *access = (Access *)&surveyor->survey->references.items[i]->access;
    access->is_atomic |= point.outer_call || is_same_term(access->term, atomic_variable(statement));
  }
}

static void survey_list(Point point, StmtList list) {
  Surveyor *surveyor = point.surveyor;
  FOR_EACH(statement, list) {
    if (!is_executable(statement)) continue;
    surveyor->callee_statements += surveyor->depth > 0;
    // A jump may come back to a label, as well as pass over assignments.
    if (is_jump_target(statement)) start_repeating(&point);
    surveyor->labels += is_jump_target(statement);
    survey_statement(point, statement);
    surveyor->labels += ends_at_jump_target(statement);
  }
}

const Survey *survey_loop(Stmt *loop, const Term *control, TermList equal) {
  Surveyor surveyor = {.survey = NEW_ARRAY(Survey, 1), .effects = effects_of(list_of(loop))};
  Point point = {&surveyor, {.is_certain = true}, NULL};
  Term *step = operand(control, 2);
  surveyor.survey->step = step ? polynomial_of(&surveyor, step) : constant_polynomial(1);
  enter_loop(&point, new_index(&surveyor, (Term *)control, NULL), control);
  surveyor.survey->index = point.site.index;
  TermList controls = controls_of(loop);
  FOR_EACH(other, controls) {
    bool is_equal = false;
    FOR_EACH(known, equal) is_equal |= known == other;
    if (is_equal)
      hold_value(&surveyor, variable_place(other->symbol), unknown_polynomial(new_unknown(other)), true);
    else if (other != control)
      enter_loop(&point, new_index(&surveyor, other, NULL), other);
  }
  survey_iteration(point, loop);
  return surveyor.survey;
}

const Survey *survey_statements(StmtList statements) {
  Surveyor surveyor = {.survey = NEW_ARRAY(Survey, 1), .effects = effects_of(statements)};
  survey_list((Point){&surveyor, {.is_certain = !surveyor.effects->jumps}, NULL}, statements);
  return surveyor.survey;
}

const Survey *survey_array_statement(const Effects *effects) {
  Surveyor surveyor = {.survey = NEW_ARRAY(Survey, 1), .effects = effects};
  survey_effects((Point){&surveyor, {.is_certain = true}, NULL}, effects);
  return surveyor.survey;
}

ReferenceList references_within(const Survey *survey, const Place *place) {
  const ReferenceList *references = map_get(&survey->by_place, place);
  return references ? *references : (ReferenceList){0};
}
