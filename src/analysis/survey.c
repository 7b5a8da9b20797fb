// Which elements does one iteration touch? Subscripts become polynomials in the loop's index, in the indices within it,
// and in values that do not change. They are followed through integer temporaries, associate names and calls.
//
//   do j = 1, m
//     k = (j - 1)*n
//     call clear(c(k + 1:k + n))    ! c, from j*n - n + 1 to j*n
//
// When unsure, a subscript has no bounds, and an argument is used all over.
#include "analysis/analysis.h"

enum { MOST_CALLEE_STATEMENTS = 20000, DEEPEST_CALL = 16 };

// What an integer variable holds.
typedef struct {
  Polynomial value;
  int labels; // that had been passed when it was set; -1 if no jump can change it
} Holding;

// The data that a designator means.
typedef struct {
  Reference reference; // its place, name and path; no place if the data belongs to the iteration
  int open_rank;       // of a whole array whose subscripts may yet follow
  bool is_final;       // further selections cannot be compared
} Target;

typedef struct {
  Survey *survey;
  const Effects *effects; // of the whole loop
  Map holdings;           // by place
  Map targets;            // of dummies and associate names
  Map unknowns;           // by term_key
  Map open_callees;       // their scopes
  int labels, order, depth, callee_statements;
} Surveyor;

// Where the walk is within an iteration.
typedef struct {
  Surveyor *surveyor;
  Reference site;
  Term *outer_call; // that the loop itself makes, if this is in a callee
} Point;

static bool belongs_to_callee(const Surveyor *surveyor, const Symbol *symbol) {
  return !symbol->storage && map_get(&surveyor->open_callees, unit_scope(symbol->owner));
}

typedef struct {
  const Surveyor *surveyor;
  bool is_found;
} CalleeSearch;

static bool find_callee_variable(Term *term, void *context) {
  CalleeSearch *search = context;
  if (term->kind == TERM_SYMBOL && term->symbol->kind == SYMBOL_VARIABLE)
    search->is_found |= belongs_to_callee(search->surveyor, term->symbol);
  return true;
}

static Polynomial invariant_value(Surveyor *surveyor, Term *term) {
  CalleeSearch search = {surveyor, false};
  walk_term(term, find_callee_variable, &search);
  if (search.is_found || !is_invariant(surveyor->effects, term)) return NULL;
  Unknown *unknown = map_get(&surveyor->unknowns, term_key(term));
  if (!unknown) {
    map_put(&surveyor->unknowns, term_key(term), unknown = new_unknown(term));
    unknown->is_in_callee = surveyor->depth > 0;
  }
  return unknown_polynomial(unknown);
}

static Polynomial value_of(Surveyor *surveyor, Term *term) {
  int64_t value;
  if (!term || term->type.class != TYPE_INTEGER || term->rank) return NULL;
  if (fold_integer(term, &value)) return constant_polynomial(value);
  if (term->kind == TERM_PAREN) return value_of(surveyor, operand(term, 0));
  const Holding *holding =
      is_designator(term) && names_whole_place(term) ? map_get(&surveyor->holdings, place_of(term)) : NULL;
  if (holding) return holding->labels < 0 || holding->labels == surveyor->labels ? holding->value : NULL;
  bool is_operation = term->kind == TERM_UNARY || term->kind == TERM_BINARY;
  if (!is_operation || !is_one_of(term->name, " + - * ")) return invariant_value(surveyor, term);
  Polynomial left = term->kind == TERM_UNARY ? constant_polynomial(0) : value_of(surveyor, operand(term, 0));
  Polynomial right = value_of(surveyor, LAST(term->operands));
  if (equal(term->name, "*")) return times(left, right);
  return equal(term->name, "+") ? plus(left, right) : minus(left, right);
}

bool has_constant_difference(Term *a, Term *b, int64_t *difference) {
  Surveyor surveyor = {.effects = effects_of((StmtList){0})};
  return is_constant_polynomial(minus(value_of(&surveyor, a), value_of(&surveyor, b)), difference);
}

static void hold(Surveyor *surveyor, const Place *place, Polynomial value, bool survives_jumps) {
  map_put(&surveyor->holdings, place, NEW(Holding, value, survives_jumps ? -1 : surveyor->labels));
}

static void forget_changes(Surveyor *surveyor, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    if (access.writes) map_put(&surveyor->holdings, access.place, NULL);
  FOR_EACH(variable, effects->outside)
    if (effects->writes_outside) map_put(&surveyor->holdings, variable_place(variable), NULL);
}

// The loops of a blocked nest end at min(first + size - 1, n), and it is the first of those that tells blocks apart.
static Polynomial bound_on(Surveyor *surveyor, Term *limit, bool is_upper) {
  Polynomial bound = value_of(surveyor, limit);
  if (bound || !limit || !is_intrinsic(limit, is_upper ? "min" : "max")) return bound;
  FOR_EACH(argument, limit->operands) {
    Polynomial value = value_of(surveyor, argument);
    if (value && (!bound || all_unknowns(bound, is_not_index))) bound = value;
  }
  return bound;
}

// Of a subscript, or of a range or loop control, whose operands are the first value, the last and the step.
static Extent extent_of(Surveyor *surveyor, Term *term) {
  if (term->kind != TERM_RANGE && term->kind != TERM_IMPLIED_DO) {
    Polynomial value = value_of(surveyor, term);
    return (Extent){.least = value, .most = value, .first = value, .is_exact = value != NULL};
  }
  Extent extent = {.first = value_of(surveyor, operand(term, 0)), .stride = 1, .is_range = true};
  if (operand(term, 2) && !fold_integer(operand(term, 2), &extent.stride)) extent.stride = 0;
  if (!extent.stride) return extent;
  extent.least = bound_on(surveyor, operand(term, extent.stride < 0), false);
  extent.most = bound_on(surveyor, operand(term, extent.stride > 0), true);
  extent.is_exact = extent.stride == 1 || extent.stride == -1;
  for (int i = 0; i < 2; i++) extent.is_exact &= !operand(term, i) || value_of(surveyor, operand(term, i));
  return extent;
}

static Unknown *new_index(Surveyor *surveyor, Term *control, const Unknown *outer) {
  Extent extent = extent_of(surveyor, control);
  Polynomial last = value_of(surveyor, operand(control, 1));
  Polynomial step = operand(control, 2) ? value_of(surveyor, operand(control, 2)) : constant_polynomial(1);
  Unknown *index = new_unknown(NULL);
  *index = (Unknown){.number = index->number,
                     .least = extent.least,
                     .most = extent.most,
                     .first = extent.first,
                     .slack = times(minus(last, extent.first), step),
                     .step = extent.stride,
                     .outer = outer};
  if (extent.is_exact) {
    index->final = last;
  } else if (all_unknowns(extent.first, is_not_index) && all_unknowns(index->slack, is_not_index)) {
    Unknown *final = new_unknown(control);
    final->is_final = true;
    final->is_in_callee = surveyor->depth > 0;
    index->final = unknown_polynomial(final);
  }
  return index;
}

static void enter_loop(Point *point, Unknown *index, const Term *control) {
  index->outer = point->site.index;
  point->site.index = index;
  if (control->symbol->type.class == TYPE_INTEGER)
    hold(point->surveyor, variable_place(control->symbol), unknown_polynomial(index), true);
}

static void add_selection(Target *target, Selection selection) {
  if (target->is_final) return;
  target->reference.path.capacity = target->reference.path.count; // it may be shared, so it must be copied
  PUSH(target->reference.path, selection);
}

static void select_all_elements(Target *target) {
  for (; target->open_rank; target->open_rank--)
    add_selection(target, (Selection){SELECT_SUBSCRIPT, .extent = {.is_range = true, .is_exact = true}});
}

static Target target_of(Surveyor *surveyor, const Term *term) {
  if (term->kind == TERM_SYMBOL) {
    const Target *known = map_get(&surveyor->targets, term->symbol);
    if (known) return *known;
    bool is_own = is_declared_in(surveyor->effects, term->symbol) || belongs_to_callee(surveyor, term->symbol);
    return (Target){{.place = is_own ? NULL : place_of(term), .name = term->symbol}, .open_rank = term->rank};
  }
  Target target = target_of(surveyor, operand(term, 0));
  if (!target.reference.place) return target;
  if (term->kind == TERM_SUBSCRIPT) target.open_rank = 0;
  select_all_elements(&target);
  for (int i = 1; i < term->operands.count; i++)
    add_selection(&target, (Selection){SELECT_SUBSCRIPT, .extent = extent_of(surveyor, operand(term, i))});
  if (term->kind != TERM_COMPONENT || target.is_final) return target;
  add_selection(&target, (Selection){SELECT_COMPONENT, .identity = term->symbol});
  target.reference.place = component_place(target.reference.place, term->symbol);
  target.open_rank = term->symbol->rank;
  return target;
}

static Polynomial lower_bound(Surveyor *surveyor, const Symbol *array, int dimension) {
  if (array->form == FORM_DEFERRED || !array->bounds) return NULL;
  Term *lower = array->bounds[dimension].lower;
  return lower ? value_of(surveyor, lower) : constant_polynomial(1);
}

// Whether subscripts of the dummy mean what they would of the actual argument.
static bool has_same_bounds(Surveyor *surveyor, const Symbol *dummy, const Symbol *actual) {
  if (dummy->form == FORM_DEFERRED || dummy->selector) return true;
  bool is_same = dummy->rank == actual->rank && (dummy->form == FORM_ASSUMED_SHAPE || dummy->rank == 1);
  int64_t constant;
  for (int i = 0; is_same && i < dummy->rank; i++) {
    Polynomial lower = lower_bound(surveyor, actual, i);
    is_same = is_constant_polynomial(lower, &constant) && lower == lower_bound(surveyor, dummy, i);
  }
  return is_same;
}

// Subscripts of two views can be compared if their ranges and bounds are the same, and the same in all iterations.
static const void *view_key(Surveyor *surveyor, const Target *target, const Symbol *name, const Term *actual) {
  Text key = {0};
  PolynomialList values = {0};
  text_printf(&key, "%p %d", (const void *)term_key(actual), name->form);
  FOR_EACH(selection, target->reference.path) {
    bool is_whole = selection.extent.is_exact && !selection.extent.least && !selection.extent.most;
    if (!selection.extent.is_range || is_whole) continue;
    PUSH(values, selection.extent.is_exact ? selection.extent.least : NULL);
    PUSH(values, selection.extent.most);
  }
  for (int i = 0; i < name->rank && name->bounds; i++) {
    PUSH(values, lower_bound(surveyor, name, i));
    if (i + 1 < name->rank && name->form != FORM_ASSUMED_SHAPE) PUSH(values, value_of(surveyor, name->bounds[i].upper));
  }
  FOR_EACH(value, values) {
    if (!all_unknowns(value, is_not_index)) return NULL;
    text_printf(&key, " %p", (const void *)value);
  }
  return actual->rank && !has_vector_subscript(actual) ? name_of(key.data) : NULL;
}

static Polynomial declared_extent(Surveyor *surveyor, const Symbol *array, int dimension) {
  if (array->form != FORM_EXPLICIT && array->form != FORM_ASSUMED_SIZE) return NULL;
  Polynomial span = minus(value_of(surveyor, array->bounds[dimension].upper), lower_bound(surveyor, array, dimension));
  return plus(span, constant_polynomial(1));
}

// Its bounds were worked out on entry, so they are of use only if their variables have not changed since.
static bool has_lasting_bounds(const Symbol *array) {
  const Effects *procedure = effects_of(unit_scope(array->owner)->unit->body);
  bool lasts = array->bounds != NULL;
  for (int i = 0; lasts && i < array->rank; i++)
    lasts = is_invariant(procedure, array->bounds[i].lower) && is_invariant(procedure, array->bounds[i].upper);
  return lasts;
}

// An element that is passed for an array stands for as many elements as that has: a run of them, or whole columns.
static void widen_to_sequence(Surveyor *surveyor, Target *target, const Symbol *dummy, const Term *element) {
  const Symbol *array = element->kind == TERM_SUBSCRIPT ? operand(element, 0)->symbol : NULL;
  if (!array || target->is_final) return;
  Polynomial size = constant_polynomial(1), columns = size;
  for (int i = 0; dummy && i < dummy->rank; i++) size = times(size, declared_extent(surveyor, dummy, i));
  if (!dummy || dummy->type.class == TYPE_CHARACTER || has_false_size((Symbol *)dummy)) size = NULL;
  Selection *subscripts = target->reference.path.items + target->reference.path.count - array->rank;
  bool is_known = size && has_lasting_bounds(array);
  for (int i = 0; i < array->rank; i++) {
    Extent *extent = &subscripts[i].extent;
    Polynomial start = extent->first;
    *extent = (Extent){.is_range = true};
    if (size && array->rank == 1) {
      extent->least = start;
      extent->most = minus(plus(start, size), constant_polynomial(1));
    }
    is_known = is_known && start && start == lower_bound(surveyor, array, i);
    columns = is_known ? times(columns, declared_extent(surveyor, array, i)) : NULL;
    if (is_at_least(minus(columns, size), 0, NULL)) return;
  }
}

// Gives a dummy or an associate name its target, or its value.
static void bind_name(Surveyor *surveyor, Symbol *name, Term *actual) {
  Target target = actual && is_variable(actual) && !has(name, ATTR(VALUE)) ? target_of(surveyor, actual) : (Target){0};
  bool is_whole = actual && target.open_rank && target.open_rank == actual->rank && whole_symbol(actual);
  if (target.reference.place && actual && name->rank &&
      !(is_whole && has_same_bounds(surveyor, name, actual->symbol))) {
    select_all_elements(&target);
    const void *key = name->type.class == TYPE_CHARACTER ? NULL : view_key(surveyor, &target, name, actual);
    if (!actual->rank) widen_to_sequence(surveyor, &target, name, actual);
    add_selection(&target, (Selection){SELECT_VIEW, .identity = key});
    target.open_rank = name->rank;
  }
  target.is_final |= actual && name->type.derived != actual->type.derived;
  if (actual && !target.reference.access.term) target.reference.access.term = actual;
  map_put(&surveyor->targets, name, arena_copy(&target, sizeof target));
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
  FOR_EACH(variable, effects_of(definition->unit->body)->outside)
    sees_change |= may_change(surveyor->effects, variable_place(variable));
  FOR_EACH(access, effects_of(definition->unit->body)->accesses)
    sees_change |= unit_scope(access.place->root->owner) != callee && may_change(surveyor->effects, access.place);
  return sees_change;
}

static void survey_list(Point point, StmtList list);

static void follow_call(Point point, Term *call) {
  Surveyor *surveyor = point.surveyor;
  Symbol *definition = visible_definition(call->symbol);
  const Scope *callee = procedure_interface(definition);
  const Effects *body = effects_of(definition->unit->body);
  forget_changes(surveyor, body); // what an earlier call left in its locals
  FOR_EACH(dummy, callee->dummies) {
    if (!dummy) continue;
    const Place *place = variable_place(dummy);
    hold(surveyor, place, dummy->rank ? NULL : value_of(surveyor, operand(call, dummy_index)), !may_write(body, place));
  }
  map_put(&surveyor->open_callees, callee, surveyor);
  surveyor->depth++;
  FOR_EACH(dummy, callee->dummies)
    if (dummy) bind_name(surveyor, dummy, operand(call, dummy_index));
  if (!point.outer_call) point.outer_call = call;
  point.site.is_certain = false;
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
  Polynomial difference = minus(value_of(surveyor, left), value_of(surveyor, right)), rest;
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
  Polynomial value = sets_integer ? value_of(surveyor, statement->right->term) : NULL;
  survey_own(point, statement);
  forget_changes(surveyor, own_effects(statement));
  if (value) hold(surveyor, place_of(target), value, false);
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
      if (!is_variable(name->selector)) hold(surveyor, variable_place(name), value_of(surveyor, name->selector), true);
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
  surveyor.survey->step = step ? value_of(&surveyor, step) : constant_polynomial(1);
  enter_loop(&point, new_index(&surveyor, (Term *)control, NULL), control);
  surveyor.survey->index = point.site.index;
  TermList controls = controls_of(loop);
  FOR_EACH(other, controls) {
    bool is_equal = false;
    FOR_EACH(known, equal) is_equal |= known == other;
    if (is_equal)
      hold(&surveyor, variable_place(other->symbol), unknown_polynomial(new_unknown(other)), true);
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
