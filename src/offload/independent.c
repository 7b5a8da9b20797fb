// Proving that a loop nest or an array statement gives the same result in any order.
#include "offload/internal.h"

static bool is_inner_variable(const Symbol *symbol) { return symbol->owner->is_device; }

static bool has_role(const LoopPlan *plan, const Term *term) {
  const Usage *usage = map_get(&plan->by_symbol, last_symbol(term));
  return usage && usage->is_settled;
}

static bool is_reduction(const LoopPlan *plan, const Effects *body, const Term *term) {
  const Usage *usage = map_get(&plan->by_symbol, last_symbol(term));
  FOR_EACH(symbol, body->outside)
    if (symbol == root_symbol(term)) return false;
  return usage && is_plain_scalar(term) && is_updated_only(plan, usage);
}

// Each procedure may lay a block out in its own way.
static bool may_share_common(const Symbol *a, const Symbol *b) {
  return equal(a->storage, "common") && equal(b->storage, "common") && a->common_block == b->common_block &&
         a->owner != b->owner;
}

static const char *check_shared_with_callees(const Effects *body, const Symbol *root) {
  FOR_EACH(symbol, body->outside)
    if (symbol == root || may_share_common(symbol, root))
      return format("it changes '%s', which a procedure that it calls may use; pass that as an argument",
                    root->spelling);
  return NULL;
}

static bool can_be_private(Symbol *root) {
  return has_constant_shape(root) && !has_dynamic_component(root->type) &&
         !has(root, ATTR(POINTER) | ATTR(ALLOCATABLE)) && !root->selector && !device_can_reach(symbol_space(root)) &&
         declared_size(root) <= 256 && (root->type.class != TYPE_CHARACTER || root->type.length >= 0);
}

static bool is_read_in(const Effects *effects, const Symbol *root) {
  FOR_EACH(access, effects->accesses)
    if (!access.writes && root_symbol(access.term) == root) return true;
  return false;
}

// Roles are settled at the outermost level, and must then suit each level within.
static const char *check_write(LoopPlan *plan, const Position *position, int level, const Survey *survey,
                               const Access *write) {
  const Effects *body = survey->effects;
  const Stmt *loop = plan->loops.items[level];
  Term *term = write->term;
  Symbol *root = root_symbol(term);
  const char *problem = check_shared_with_callees(body, root);
  const Usage *usage = map_get(&plan->by_symbol, root);
  if (problem || is_inner_variable(root) || (has_role(plan, term) && !usage) || (usage && usage->is_given))
    return problem;
  if (is_reduction(plan, body, term)) {
    give_role(plan, term, ROLE_REDUCTION, NULL);
    return NULL;
  }
  bool is_private = usage && (usage->role == ROLE_PRIVATE || usage->role == ROLE_RESULT);
  problem = is_private || (!root->rank && !root->type.derived) ? "" : find_dependence(survey, write);
  if (!problem || (level && !is_private)) return problem;
  if (!can_be_private(root) || reads_before_setting(loop->body, root))
    return *problem
               ? problem
               : format("'%s' carries a value from one iteration to the next, and is not a reduction", root->spelling);
  if (term->kind == TERM_PART && !root->rank && is_live_after(position, root))
    return format("every iteration sets a part of '%s', which may be used afterwards", root->spelling);
  if (is_private) return NULL;
  bool is_live = is_live_after(position, root);
  if (is_live && *problem && !is_read_in(body, root)) return problem;
  if (is_live && (root->rank || root->type.class > TYPE_LOGICAL))
    return format("every iteration sets '%s', which may be used afterwards; declare it in a BLOCK inside the loop",
                  root->spelling);
  give_role(plan, root_term(term), is_live ? ROLE_RESULT : ROLE_PRIVATE, NULL);
  return NULL;
}

bool find_call(Term *term, void *found) {
  *(bool *)found |= term->kind == TERM_CALL || term->kind == TERM_UNKNOWN;
  return true;
}

static bool may_alias(const Term *term) {
  for (;; term = operand(term, 0)) {
    if (term->symbol && (has(term->symbol, ATTR(POINTER)) || term->symbol->selector)) return true;
    if (term->kind == TERM_SYMBOL) return false;
  }
}

// What an associate name stands for. The selector of one within the loop is among the loop's own accesses.
static Term *origin_of(Term *term) {
  Term *selector = is_inner_variable(root_symbol(term)) ? NULL : root_symbol(term)->selector;
  return selector && is_designator(selector) ? origin_of(selector) : term;
}

static bool is_behind_pointer(const Term *term) {
  TermList path = path_of(term);
  FOR_EACH(part, path)
    if (part->symbol && has(part->symbol, ATTR(POINTER))) return true;
  const Term *selector = root_symbol(term)->selector;
  return selector && (is_designator(selector) ? is_behind_pointer(selector) : returns_pointer(selector));
}

static bool may_point_at(const Term *pointer, Term *target) {
  return is_behind_pointer(pointer) && (is_behind_pointer(target) || has(root_symbol(origin_of(target)), ATTR(TARGET)));
}

static bool may_be_one(Term *a, Term *b) {
  Effects first = {0};
  PUSH(first.accesses, (Access){.term = origin_of(a), .writes = true});
  if (root_symbol(a) != root_symbol(b) && may_change(&first, origin_of(b))) return true;
  const Symbol *x = last_symbol(a), *y = last_symbol(b);
  return x != y && x->rank && y->rank && same_type(x->type, y->type) && (may_point_at(a, b) || may_point_at(b, a));
}

// A launch that may decline tests for overlap itself.
static const char *check_pointers(const LoopPlan *plan, const Effects *effects) {
  FOR_EACH(write, effects->accesses) {
    FOR_EACH(other, effects->accesses) {
      if (plan->may_decline || !write.writes) break;
      if (may_be_one(write.term, other.term))
        return format("'%s' may overlap '%s'; if not, add the INDEPENDENT clause", term_text(write.term),
                      term_text(other.term));
    }
  }
  return NULL;
}

static const char *check_control(const Effects *body, const Scope *scope, Term *control) {
  bool calls = false;
  walk_term(control, find_call, &calls);
  if (calls) return "its limits call a procedure; compute them beforehand";
  for (int i = 0; i < 3; i++)
    if (control->symbol->type.class != TYPE_INTEGER ||
        (operand(control, i) && operand(control, i)->type.class != TYPE_INTEGER))
      return "its index and limits are not all integers";
  if (has_associate_name(scope, control->symbol)) return "its index also has an associate name";
  FOR_EACH(access, body->accesses)
    if (has(control->symbol, ATTR(TARGET)) && !last_symbol(access.term)->rank && may_alias(access.term) &&
        same_type(access.term->type, control->symbol->type))
      return format("'%s' may point at its index", term_text(access.term));
  Effects limits = {0};
  for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(control, i));
  FOR_EACH(access, limits.accesses)
    if (may_change(body, access.term))
      return format("it changes '%s', which its limits use", last_symbol(access.term)->spelling);
  return body->obstacle ? body->obstacle : check_shared_with_callees(body, control->symbol);
}

static const char *check_level(LoopPlan *plan, const Position *position, int level) {
  Stmt *loop = plan->loops.items[level];
  if (jumps_out(loop)) return "it can be left early, by EXIT, RETURN or GO TO";
  Effects body = effects_of(loop->body);
  const char *problem = check_control(&body, loop->scope, loop->left->term);
  if (problem) return problem;
  const Survey *survey = survey_loop(&body, loop, loop->left->term);
  for (int i = 0; i < body.accesses.count && !problem; i++)
    if (body.accesses.items[i].writes) problem = check_write(plan, position, level, survey, &body.accesses.items[i]);
  return problem ? problem : check_pointers(plan, &body);
}

// Whether the same text means the same subscripts throughout an iteration.
static bool has_steady_subscripts(const LoopPlan *plan, const Effects *effects, const Term *term) {
  Effects subscripts = {0};
  add_subscripts(&subscripts, term);
  FOR_EACH(access, subscripts.accesses) {
    const Symbol *root = root_symbol(access.term);
    bool is_index = false;
    FOR_EACH(control, plan->controls) is_index |= control->symbol == root;
    if (!is_index && (is_inner_variable(root) || may_change(effects, access.term))) return false;
  }
  return true;
}

// Two arrays that are only ever used with the same subscripts may turn out to be one array.
static void find_elementwise_arrays(LoopPlan *plan, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    map_put(&plan->subscripts, last_symbol(access.term), (void *)subscripts_key(access.term));
  FOR_EACH(access, effects->accesses)
    if (access.is_whole || subscripts_key(access.term) != map_get(&plan->subscripts, last_symbol(access.term)) ||
        (!plan->array_statement && access.term->rank && whole_symbol(access.term)) ||
        !has_steady_subscripts(plan, effects, access.term))
      map_put(&plan->subscripts, last_symbol(access.term), NULL);
  FOR_EACH(access, effects->accesses) {
    TermList path = path_of(access.term);
    FOR_EACH(part, path)
      if (part->symbol && part->symbol != last_symbol(access.term)) map_put(&plan->subscripts, part->symbol, NULL);
  }
  FOR_EACH(symbol, effects->outside) map_put(&plan->subscripts, symbol, NULL);
}

// Statements between two loops are repeated in every iteration, so what they call must change nothing, and what they
// read must not be changed by a call either.
bool can_join(const LoopPlan *plan, int level) {
  if (plan->loops.items[level]->kind == STMT_CONCURRENT) return true;
  StmtList outer = plan->loops.items[level - 1]->body;
  Effects inner = effects_of(plan->loops.items[level]->body);
  FOR_EACH(statement, outer) {
    Effects own = {0};
    if (statement->kind == STMT_ASSIGN) add_own_effects(&own, statement);
    FOR_EACH(access, own.accesses)
      if (access.term != statement->left->term && (access.writes || may_change(&inner, access.term))) return false;
  }
  return can_map(plan, level);
}

const char *plan_independent_loop(LoopPlan *plan, const Position *position) {
  for (Stmt *loop = statement_at(position); loop && !find_clause(loop->directive, "seq"); loop = nested_loop(loop))
    add_level(plan, loop, loop->left->term);
  scan_loop(plan);
  const char *problem = check_level(plan, position, 0);
  if (problem) return problem;
  int levels = 1;
  while (levels < plan->loops.count && can_join(plan, levels) && !check_level(plan, position, levels)) levels++;
  plan->loops.count = plan->controls.count = levels;
  FOR_EACH(control, plan->controls) give_role(plan, control->source->variable->term, ROLE_PRIVATE, NULL);
  Effects effects = effects_of(plan->loops.items[0]->body);
  find_elementwise_arrays(plan, &effects);
  return NULL;
}

void privatize_scratch_arrays(LoopPlan *plan, const Position *position) {
  Effects effects = effects_of(plan->body);
  FOR_EACH(access, effects.accesses) {
    Symbol *root = root_symbol(access.term);
    const Usage *usage = map_get(&plan->by_symbol, root);
    if (access.writes && root->rank && !is_inner_variable(root) && !(usage && usage->is_settled) &&
        can_be_private(root) && !check_shared_with_callees(&effects, root) && !reads_before_setting(plan->body, root) &&
        !is_live_after(position, root))
      give_role(plan, root_term(access.term), ROLE_PRIVATE, NULL);
  }
}

// With no dependence along any index, it does not matter that FORALL reads all before it assigns.
const char *plan_forall(LoopPlan *plan, Stmt *forall) {
  Effects effects = effects_of(plan->body);
  add_concurrent_levels(plan, forall);
  scan_loop(plan);
  FOR_EACH(control, forall->exprs) {
    const char *problem = check_control(&effects, forall->scope, control->term);
    const Survey *survey = survey_loop(&effects, forall, control->term);
    FOR_EACH(access, effects.accesses) {
      if (problem || !access.writes || is_inner_variable(root_symbol(access.term))) continue;
      problem = check_shared_with_callees(&effects, root_symbol(access.term));
      if (!problem) problem = find_dependence(survey, &access);
    }
    if (problem) return problem;
  }
  find_elementwise_arrays(plan, &effects);
  return check_pointers(plan, &effects);
}

static bool find_array(Term *term, void *found) {
  *(bool *)found |= term->rank && is_designator(term);
  return term->kind == TERM_SUBSCRIPT ? false : !(term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY);
}

// An elemental procedure may be given such an array while it is absent, and so has no shape.
static bool is_optional(const Term *array) { return array->kind == TERM_SYMBOL && has(array->symbol, ATTR(OPTIONAL)); }

// Whether each element of the value needs only one element of each array in it. Notes an array of its shape.
static bool is_elemental(Term *term, Term **array) {
  if (!term) return true;
  if (is_designator(term)) {
    if (term->rank && is_variable(term) && (!*array || (is_optional(*array) && !is_optional(term)))) *array = term;
    bool has_array_in_subscript = false;
    TermList path = path_of(term);
    FOR_EACH(part, path)
      for (int i = 1; i < part->operands.count; i++) walk_term(operand(part, i), find_array, &has_array_in_subscript);
    return !has_vector_subscript(term) && !has_array_in_subscript;
  }
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY) return !term->rank;
  if (can_pick_elements(term)) {
    Term *unused = NULL;
    bool keeps_shape = is_intrinsic(term, "cshift") || is_intrinsic(term, "eoshift"), all = true;
    if (is_intrinsic(term, "transpose") && is_variable(operand(term, 0)) && !*array) *array = term;
    FOR_EACH(inner, term->operands) all = all && is_elemental(inner, keeps_shape ? array : &unused);
    return all;
  }
  bool applies = term->kind == TERM_INTRINSIC ? term->intrinsic->flags & ELEMENTAL
                 : term->kind == TERM_CALL
                     ? procedure_attributes(term->symbol) & ATTR(ELEMENTAL)
                     : term->kind == TERM_LITERAL || (term->kind >= TERM_UNARY && term->kind <= TERM_PAREN);
  FOR_EACH(inner, term->operands) applies = applies && is_elemental(inner, array);
  return applies;
}

const char *reduction_operation(const Term *call) {
  static const char *const operations[][2] = {{"sum", "+"},     {"dot_product", "+"}, {"count", "+"},
                                              {"product", "*"}, {"maxval", "max"},    {"minval", "min"},
                                              {"any", ".or."},  {"all", ".and."},     {"norm2", "+"}};
  for (int i = 0; i < COUNT_OF(operations) && !call->rank; i++)
    if (is_intrinsic(call, operations[i][0])) return name_of(operations[i][1]);
  return NULL;
}

const char *plan_reduction(LoopPlan *plan, Term *call, Term *result) {
  Effects effects = {0};
  add_term_effects(&effects, call);
  if (effects.obstacle) return effects.obstacle;
  if (is_intrinsic(call, "norm2") && result != call)
    return format("'%s' takes the root of a sum; assign the SUM of the squares first", term_text(call));
  bool fits = !is_intrinsic(call, "dot_product") || call->type.class <= TYPE_REAL;
  FOR_EACH(argument, call->operands)
    fits = fits && is_elemental(argument, &plan->shape) &&
           (!argument || fold(argument) || !equal(intrinsic_dummy(call->intrinsic, argument_index).name, "dim"));
  FOR_EACH(access, effects.accesses) fits &= !access.writes && last_symbol(access.term) != last_symbol(result);
  if (!fits || !plan->shape || !is_variable(plan->shape))
    return format("'%s' does not reduce all of an elemental value", term_text(call));
  plan->intrinsic = call;
  plan->reduction = NEW(Usage, .term = result, .role = ROLE_REDUCTION, .operation = reduction_operation(call));
  PUSH(plan->usages, plan->reduction);
  return NULL;
}

typedef struct {
  LoopPlan *plan;
  const char *problem;
  Effects moved; // arrays whose elements go to other places
} Elementwise;

static bool note_moved(Term *term, void *moved) {
  if (can_pick_elements(term)) add_term_effects(moved, term);
  return !can_pick_elements(term);
}

static bool check_elementwise(Stmt *statement, void *context) {
  Elementwise *check = context;
  LoopPlan *plan = check->plan;
  Term *left = statement->left ? statement->left->term : NULL;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, note_moved, &check->moved);
  if (statement->kind != STMT_ASSIGN) {
    if (!is_elemental(left, &plan->other_shape)) check->problem = "its mask is not computed element by element";
  } else if (!left || statement->call || left->type.class == TYPE_CHARACTER || has_dynamic_component(left->type) ||
             !is_variable(left) || !left->rank) {
    check->problem = "it does not assign plain data";
  } else if (!is_elemental(left, &plan->shape) || !is_elemental(statement->right->term, &plan->other_shape)) {
    check->problem = "its value is not computed element by element";
  }
  return true;
}

const char *plan_array_statement(LoopPlan *plan, Stmt *statement) {
  Effects effects = effects_of(plan->body);
  Elementwise check = {.plan = plan};
  plan->array_statement = statement;
  if (effects.obstacle) return effects.obstacle;
  walk_statements(plan->body, check_elementwise, &check);
  if (check.problem || !plan->shape) return check.problem ? check.problem : "it assigns nothing";
  scan_loop(plan);
  const Survey *survey = survey_array_statement(&effects, plan->body);
  FOR_EACH(write, effects.accesses) {
    const char *problem = write.writes ? check_shared_with_callees(&effects, root_symbol(write.term)) : NULL;
    if (problem) return problem;
    FOR_EACH(other, effects.accesses) {
      if (!write.writes || root_symbol(other.term) != root_symbol(write.term)) continue;
      bool is_in_step = write.term->rank && are_in_step(write.term, other.term);
      FOR_EACH(moved, check.moved.accesses) is_in_step &= moved.term != other.term;
      if (!is_in_step && !are_apart(survey, write.term, other.term))
        return format("'%s' may overlap '%s'; assigning to a second array would cure it", term_text(write.term),
                      term_text(other.term));
    }
  }
  find_elementwise_arrays(plan, &effects);
  FOR_EACH(moved, check.moved.accesses) map_put(&plan->subscripts, last_symbol(moved.term), NULL);
  return check_pointers(plan, &effects);
}
