// The values of the subscripts in a loop, in terms of its index, of the indices within, and of what does not change.
#include "offload/internal.h"

// What an integer variable holds at some point of an iteration.
typedef struct Binding {
  const Symbol *variable;
  Polynomial value;
  bool is_index;
  const struct Binding *earlier;
} Binding;

typedef struct {
  Survey *survey;
  const Binding *bindings;
  const Unknown *index; // of the innermost loop
  bool is_certain;
} Point;

typedef struct {
  const Survey *survey;
  bool varies;
} Change;

static bool find_change(Term *term, void *context) {
  Change *change = context;
  const Survey *survey = change->survey;
  const Symbol *root = root_symbol(term);
  change->varies |= term->kind == TERM_CALL || term->kind == TERM_UNKNOWN;
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY && operand(term, 0) &&
      whole_symbol(operand(term, 0)) && is_designator(operand(term, 0))) {
    // Shapes do not change in a loop that can be offloaded, whatever happens to the elements.
    change->varies |= root_symbol(operand(term, 0))->owner->is_device;
    for (int i = 1; i < term->operands.count; i++) walk_term(operand(term, i), find_change, context);
    root = root_symbol(term = operand(term, 0));
  } else if (root && root->kind == SYMBOL_VARIABLE) {
    change->varies |= root == survey->variable || root->owner->is_device || may_change(survey->effects, term);
  }
  for (; root && term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) walk_term(operand(term, i), find_change, context);
  return !root;
}

bool is_fixed(const Survey *survey, Term *term) {
  Change change = {survey, false};
  walk_term(term, find_change, &change);
  return !change.varies;
}

static Polynomial value_of(const Point *point, Term *term) {
  int64_t value;
  if (!term || term->type.class != TYPE_INTEGER || term->rank) return NULL;
  if (fold_integer(term, &value)) return constant_polynomial(value);
  for (const Binding *binding = point->bindings; binding && term->kind == TERM_SYMBOL; binding = binding->earlier)
    if (binding->variable == term->symbol) return binding->value;
  if (term->kind == TERM_PAREN) return value_of(point, operand(term, 0));
  if ((term->kind == TERM_UNARY || term->kind == TERM_BINARY) && is_one_of(term->name, " + - * ")) {
    Polynomial left = term->kind == TERM_UNARY ? constant_polynomial(0) : value_of(point, operand(term, 0));
    return (term->name[0] == '+'   ? plus
            : term->name[0] == '-' ? minus
                                   : times)(left, value_of(point, LAST(term->operands)));
  }
  if (!is_fixed(point->survey, term)) return NULL;
  Map *unknowns = &point->survey->unknowns;
  if (!map_get(unknowns, designator_key(term)))
    map_put(unknowns, designator_key(term), NEW(Unknown, .text = term_text(term), .term = term));
  return unknown_polynomial(map_get(unknowns, designator_key(term)));
}

static bool is_not_index(const Unknown *unknown) { return unknown->term; }

// The loops of a blocked nest end at min(first + size - 1, n), and it is the first of those that tells blocks apart.
static Polynomial limit_of(const Point *point, Term *term, bool is_upper, bool *is_exact) {
  Polynomial limit = value_of(point, term);
  if (limit || !term || !is_intrinsic(term, is_upper ? "min" : "max")) return limit;
  *is_exact = false;
  FOR_EACH(argument, term->operands) {
    Polynomial value = value_of(point, argument);
    if (value && (!limit || all_unknowns(limit, is_not_index))) limit = value;
  }
  return limit;
}

// Of a loop control or a range, whose operands are the first value, the last and the step.
static Unknown limits_of(const Point *point, const Term *range) {
  int64_t step = 1;
  if (operand(range, 2) && !fold_integer(operand(range, 2), &step)) step = 0;
  Unknown index = {.is_exact = step == 1 || step == -1, .outer = point->index};
  if (step) index.least = limit_of(point, operand(range, step < 0), false, &index.is_exact);
  if (step) index.most = limit_of(point, operand(range, step > 0), true, &index.is_exact);
  return index;
}

static void bind(Point *point, const Symbol *variable, Polynomial value, bool is_index) {
  point->bindings = NEW(Binding, variable, value, is_index, point->bindings);
}

static void enter_loop(Point *point, const Term *control, Unknown limits) {
  limits.outer = point->index;
  point->index = arena_copy(&limits, sizeof limits);
  bind(point, control->symbol, unknown_polynomial(point->index), true);
}

static bool find_short_cut(Term *term, void *found) {
  *(bool *)found |= is_intrinsic(term, "merge") || term->kind == TERM_IMPLIED_DO ||
                    (term->kind == TERM_BINARY && is_one_of(term->name, " .and. .or. "));
  return true;
}

static void note_accesses(const Point *point, const Stmt *statement) {
  Effects own = {0};
  add_own_effects(&own, statement);
  bool may_skip = statement->kind == STMT_WHERE || statement->kind == STMT_BRANCH;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) {
    bool is_control = term->kind == TERM_IMPLIED_DO;
    for (int i = 0; i < (is_control ? 3 : 1); i++)
      walk_term(is_control ? operand(term, i) : term, find_short_cut, &may_skip);
  }
  FOR_EACH(access, own.accesses) {
    map_put(&point->survey->sites, access.term, NEW(Site, point->index, point->is_certain && !may_skip));
    TermList path = path_of(access.term);
    FOR_EACH(part, path)
      for (int i = 1; part->kind == TERM_SUBSCRIPT && i < part->operands.count; i++) {
        Term *subscript = operand(part, i);
        Polynomial value = subscript->kind == TERM_RANGE ? NULL : value_of(point, subscript);
        Unknown span = subscript->kind == TERM_RANGE ? limits_of(point, subscript)
                                                     : (Unknown){.least = value, .most = value, .is_exact = true};
        span.outer = point->index;
        map_put(&point->survey->spans, subscript, arena_copy(&span, sizeof span));
      }
  }
}

static void forget_changes(Point *point, Stmt *statement) {
  Effects effects = effects_of((StmtList){&statement, 1, 1});
  for (const Binding *binding = point->bindings; binding; binding = binding->earlier)
    if (binding->value && !binding->is_index && is_written_in(&effects, binding->variable))
      bind(point, binding->variable, NULL, false);
}

static void survey_list(Point point, StmtList list);

static void survey_construct(Point point, Stmt *construct) {
  Point entry = point;
  forget_changes(&point, construct);
  bool is_counted = construct->kind == STMT_DO && construct->left;
  bool has_indices = construct->kind == STMT_CONCURRENT || construct->kind == STMT_FORALL;
  note_accesses(is_counted ? &entry : &point, construct);
  if (is_counted) enter_loop(&point, construct->left->term, limits_of(&entry, construct->left->term));
  FOR_EACH(control, construct->exprs)
    if (has_indices && control->term->symbol != point.survey->variable)
      enter_loop(&point, control->term, limits_of(&entry, control->term));
  bool jumps = false;
  walk_statements(construct->body, find_jump, &jumps);
  point.is_certain &= !jumps && (is_counted || construct->kind == STMT_BLOCK || (has_indices && !construct->left));
  survey_list(point, construct->body);
  point.is_certain = false;
  FOR_EACH(branch, construct->branches) survey_construct(point, branch);
}

static void survey_list(Point point, StmtList list) {
  FOR_EACH(statement, list) {
    if (!is_executable(statement)) continue;
    if (is_jump_target(statement) || ends_at_jump_target(statement))
      for (const Binding *binding = point.bindings; binding; binding = binding->earlier)
        if (binding->value && !binding->is_index) bind(&point, binding->variable, NULL, false);
    const Term *target = statement->kind == STMT_ASSIGN && !statement->call ? statement->left->term : NULL;
    bool sets_integer = target && target->kind == TERM_SYMBOL && !target->rank && target->type.class == TYPE_INTEGER &&
                        target->type.kind >= 4;
    Polynomial value = sets_integer ? value_of(&point, statement->right->term) : NULL;
    statement->kind >= STMT_IF ? survey_construct(point, statement) : note_accesses(&point, statement);
    forget_changes(&point, statement);
    if (value) bind(&point, target->symbol, value, false);
  }
}

Survey *survey_loop(const Effects *body, Stmt *loop, Term *control) {
  Survey *survey = NEW(Survey, .effects = body, .variable = control->symbol);
  Point point = {.survey = survey, .is_certain = true};
  survey->step = operand(control, 2) ? value_of(&point, operand(control, 2)) : constant_polynomial(1);
  enter_loop(&point, control, limits_of(&point, control));
  survey->index = point.index;
  if (loop->kind != STMT_DO) {
    survey_construct(point, loop);
    return survey;
  }
  bool jumps = false;
  walk_statements(loop->body, find_jump, &jumps);
  point.is_certain = !jumps;
  survey_list(point, loop->body);
  return survey;
}

static bool note_statement(Stmt *statement, void *point) {
  note_accesses(point, statement);
  return true;
}

Survey *survey_array_statement(const Effects *effects, StmtList statement) {
  Point point = {.survey = NEW(Survey, .effects = effects), .is_certain = true};
  walk_statements(statement, note_statement, &point);
  return point.survey;
}

static bool find_memory(Term *term, void *found) {
  *(bool *)found |= term->rank || term->kind == TERM_COMPONENT ||
                    (term->kind == TERM_SYMBOL && (term->symbol->selector || has(term->symbol, ATTR(POINTER))));
  return true;
}

// The host has such a value without asking the device.
static bool is_at_hand(const Unknown *unknown) {
  bool uses_memory = !unknown->term;
  walk_term((Term *)unknown->term, find_memory, &uses_memory);
  return !uses_memory;
}

// Its conditions, a line each, and then its subscripts; NULL unless the access is sure to get that far if they hold.
static const char *farthest_element(const Survey *survey, const Access *access) {
  const Site *site = map_get(&survey->sites, access->term);
  TermList path = path_of(access->term);
  if (!site || access->is_whole || path.count < 2 || path.items[1]->kind != TERM_SUBSCRIPT) return NULL;
  const char *conditions = "";
  for (const Unknown *index = site->index; index; index = index->outer) {
    Polynomial trips = minus(index->most, index->least);
    if (!index->is_exact || !all_unknowns(trips, is_at_hand)) return NULL;
    conditions = format("%s >= 0\n%s", polynomial_text(trips), conditions);
  }
  StringList subscripts = {0};
  for (int i = 1; i < path.items[1]->operands.count; i++) {
    Term *subscript = operand(path.items[1], i);
    const Unknown *span = map_get(&survey->spans, subscript);
    Polynomial most = span->is_exact ? extreme_of(span->most, true, site->index, NULL) : NULL;
    Polynomial width = minus(span->most, span->least);
    if (subscript->kind == TERM_RANGE && !operand(subscript, 1) && !operand(subscript, 2)) {
      PUSH(subscripts, format("@ubound(%s, %d)", term_text(path.items[0]), i));
      continue;
    }
    if (!all_unknowns(most, is_at_hand) || !all_unknowns(width, is_at_hand)) return NULL;
    if (subscript->kind == TERM_RANGE) conditions = format("%s%s >= 0\n", conditions, polynomial_text(width));
    PUSH(subscripts, polynomial_text(most));
  }
  return format("%s%s", conditions, join(subscripts, ", "));
}

// An access that may not happen could be out of bounds, so it must be matched by one that does happen.
const Symbol *find_reaches(const Survey *survey, ReachList *reaches) {
  FOR_EACH(symbol, survey->effects->outside)
    if (symbol->form == FORM_ASSUMED_SIZE) return symbol;
  Map found = {0};
  for (int is_certain = 1; is_certain >= 0; is_certain--) {
    FOR_EACH(access, survey->effects->accesses) {
      Symbol *root = root_symbol(access.term);
      const Site *site = map_get(&survey->sites, access.term);
      bool may_be_longer = has_false_size(root);
      if ((root->form != FORM_ASSUMED_SIZE && !may_be_longer) || is_device_space(term_space(access.term)) ||
          (site && site->is_certain != is_certain))
        continue;
      const char *element = farthest_element(survey, &access);
      Name key = element ? name_of(format("%s %s", root->name, element)) : NULL;
      if (key && map_get(&found, key)) continue;
      if ((!key || !is_certain) && may_be_longer) continue;
      if (!key || !is_certain) return root;
      map_put(&found, key, &found);
      StringList conditions = split_lines(element);
      const char *subscripts = conditions.items[--conditions.count];
      PUSH(*reaches, (Reach){root_term(access.term), conditions, subscripts});
    }
  }
  return NULL;
}
