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

static const char *check_shared_with_callees(const Effects *body, const Symbol *root) {
  FOR_EACH(symbol, body->outside)
    if (symbol == root || (equal(symbol->storage, "common") && equal(root->storage, "common")))
      return format("it changes '%s', which a procedure that it calls may use; pass that as an argument",
                    root->spelling);
  return NULL;
}

static bool can_be_private(Symbol *root) {
  return has_constant_shape(root) && !has_dynamic_component(root->type) &&
         !has(root, ATTR(POINTER) | ATTR(ALLOCATABLE)) && !root->selector && !device_can_reach(symbol_space(root)) &&
         declared_size(root) <= 256 && (root->type.class != TYPE_CHARACTER || root->type.length >= 0);
}

// Roles are settled at the outermost level, and must then suit each level within.
static const char *check_write(LoopPlan *plan, const Position *position, int level, const Effects *body,
                               const Access *write) {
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
  problem = is_private || (!root->rank && !root->type.derived) ? "" : find_dependence(body, loop->left->term, write);
  if (!problem || (level && !is_private)) return problem;
  if (!can_be_private(root) || reads_before_setting(loop->body, root))
    return *problem
               ? problem
               : format("'%s' carries a value from one iteration to the next, and is not a reduction", root->spelling);
  if (is_private) return NULL;
  bool is_live = is_live_after(position, root);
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

// A launch that may decline tests for overlap itself.
static const char *check_pointers(const LoopPlan *plan, const Effects *effects) {
  FOR_EACH(write, effects->accesses) {
    FOR_EACH(other, effects->accesses) {
      if (plan->may_decline || !write.writes) break;
      const Symbol *a = last_symbol(write.term);
      const Symbol *b = last_symbol(other.term);
      if (a != b && a->rank && b->rank && (may_alias(write.term) || may_alias(other.term)) &&
          same_type(a->type, b->type) && (may_alias(write.term) || has(root_symbol(write.term), ATTR(TARGET))) &&
          (may_alias(other.term) || has(root_symbol(other.term), ATTR(TARGET))))
        return format("'%s' may overlap '%s'; if not, add the INDEPENDENT clause", a->spelling, b->spelling);
    }
  }
  return NULL;
}

static const char *check_level(LoopPlan *plan, const Position *position, int level) {
  const Stmt *loop = plan->loops.items[level];
  Term *control = loop->left->term;
  bool calls = false;
  walk_term(control, find_call, &calls);
  if (calls) return "its limits call a procedure; compute them beforehand";
  for (int i = 0; i < 3; i++)
    if (control->symbol->type.class != TYPE_INTEGER ||
        (operand(control, i) && operand(control, i)->type.class != TYPE_INTEGER))
      return "its index and limits are not all integers";
  if (has_associate_name(loop->scope, control->symbol)) return "its index also has an associate name";
  if (jumps_out(loop)) return "it can be left early, by EXIT, RETURN or GO TO";
  Effects body = effects_of(loop->body);
  const char *problem = body.obstacle ? body.obstacle : check_shared_with_callees(&body, control->symbol);
  Effects limits = {0};
  for (int i = 0; i < 3; i++) add_term_effects(&limits, operand(control, i));
  FOR_EACH(access, limits.accesses)
    if (may_change(&body, access.term))
      problem = format("it changes '%s', which its limits use", last_symbol(access.term)->spelling);
  for (int i = 0; i < body.accesses.count && !problem; i++)
    if (body.accesses.items[i].writes) problem = check_write(plan, position, level, &body, &body.accesses.items[i]);
  return problem ? problem : check_pointers(plan, &body);
}

// Two arrays that are only ever used with the same subscripts may turn out to be one array.
static void find_elementwise_arrays(LoopPlan *plan, const Effects *effects) {
  FOR_EACH(access, effects->accesses)
    map_put(&plan->subscripts, last_symbol(access.term), (void *)subscripts_key(access.term));
  FOR_EACH(access, effects->accesses)
    if (access.is_whole || subscripts_key(access.term) != map_get(&plan->subscripts, last_symbol(access.term)) ||
        (!plan->array_statement && access.term->rank && whole_symbol(access.term)))
      map_put(&plan->subscripts, last_symbol(access.term), NULL);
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

// Whether each element of the value needs only the same element of each array in it. Notes one of those.
static bool is_elemental(Term *term, Term **array) {
  if (!term) return true;
  if (is_designator(term)) {
    if (term->rank && is_variable(term) && !*array) *array = term;
    return !has_vector_subscript(term);
  }
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY) return !term->rank;
  bool applies = term->kind == TERM_INTRINSIC ? term->intrinsic->flags & ELEMENTAL
                 : term->kind == TERM_CALL
                     ? procedure_attributes(term->symbol) & ATTR(ELEMENTAL)
                     : term->kind == TERM_LITERAL || (term->kind >= TERM_UNARY && term->kind <= TERM_PAREN);
  FOR_EACH(inner, term->operands) applies = applies && is_elemental(inner, array);
  return applies;
}

static const char *plan_array_reduction(LoopPlan *plan, const Stmt *statement, const Effects *effects) {
  static const char *const operations[][2] = {{"sum", "+"}, {"dot_product", "+"}, {"maxval", "max"}, {"minval", "min"}};
  Term *target = statement->left->term;
  const Term *value = statement->right->term;
  int which = 0;
  while (which < COUNT_OF(operations) && !is_intrinsic(value, operations[which][0])) which++;
  bool fits = which < COUNT_OF(operations) && is_plain_scalar(target) && same_type(target->type, value->type) &&
              value->type.class <= TYPE_REAL;
  FOR_EACH(argument, value->operands)
    fits = fits && (argument_index < (is_intrinsic(value, "dot_product") ? 2 : 1) ? is_elemental(argument, &plan->shape)
                                                                                  : !argument);
  FOR_EACH(access, effects->accesses) fits &= access.term == target || last_symbol(access.term) != last_symbol(target);
  if (!fits || !plan->shape || !plan->may_decline)
    return "it is not an elemental assignment, or one whole reduction of such a value";
  give_role(plan, target, ROLE_REDUCTION, name_of(operations[which][1]));
  return NULL;
}

const char *plan_array_statement(LoopPlan *plan, Stmt *statement) {
  Term *target = statement->left->term;
  Effects effects = effects_of(plan->body);
  plan->array_statement = statement;
  if (effects.obstacle) return effects.obstacle;
  if (statement->call || target->type.class == TYPE_CHARACTER || has_dynamic_component(target->type) ||
      !is_variable(target))
    return "it does not assign plain data";
  scan_loop(plan);
  if (!target->rank) return plan_array_reduction(plan, statement, &effects);
  if (!is_elemental(target, &plan->shape) || !is_elemental(statement->right->term, &plan->other_shape))
    return "its value is not computed element by element";
  const char *problem = check_shared_with_callees(&effects, root_symbol(target));
  FOR_EACH(access, effects.accesses)
    if (root_symbol(access.term) == root_symbol(target) && designator_key(access.term) != designator_key(target) &&
        !are_apart(&effects, target, access.term))
      problem = format("'%s' may overlap '%s'", term_text(target), term_text(access.term));
  find_elementwise_arrays(plan, &effects);
  return problem ? problem : check_pointers(plan, &effects);
}
