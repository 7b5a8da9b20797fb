// The builder for !$cuf kernel do.
#include "offload/internal.h"

typedef enum { NEVER_ONE, MAYBE_ONE, SURELY_ONE } Size;

// Of a grid or a block.
static Size size_of(const Expr *size) {
  int64_t value;
  if (!size || size->kind == EXPR_STAR || has_call(size->kind == EXPR_LIST ? NULL : size->term)) return NEVER_ONE;
  if (size->kind != EXPR_LIST && fold_integer(size->term, &value)) return value == 1 ? SURELY_ONE : NEVER_ONE;
  if (size->kind != EXPR_LIST)
    return size->term->type.class == TYPE_INTEGER || is_type_named(size->term->type, "dim3") ? MAYBE_ONE : NEVER_ONE;
  Size all = SURELY_ONE;
  FOR_EACH(item, size->items) all = size_of(item) < all ? size_of(item) : all;
  return all;
}

static bool give_reductions(Nest *nest, const Stmt *directive) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(item, clause.variables) {
      Term *term = item->term;
      Reducer reducer = equal(clause.name, "reduce") ? reducer_named(clause.operation) : REDUCER_NONE;
      if (directive->kind == STMT_CONCURRENT && !equal(clause.name, "reduce")) continue;
      if (!is_variable(term) || term->rank || !reducer_applies(reducer, term->type)) {
        error_at(term_location(term), "'%s' is not a scalar variable of a type that this reduction applies to",
                 term_text(term));
        return false;
      }
      if (!is_serial(nest)) give_role(nest, term, ROLE_REDUCTION, reducer);
    }
  }
  return true;
}

static bool refuse_host_call(Term *term, void *unused) {
  (void)unused;
  if (term->kind == TERM_CALL && !term->symbol->statement && !is_device_code(procedure_attributes(term->symbol)))
    error_at(term_location(term), "'%s' is a host procedure, but the device must work out this loop's limits",
             term->symbol->spelling);
  return true;
}

// With a depth of 0 it runs in order.
static KernelLoop *build(const Position *position, int64_t depth) {
  Stmt *directive = statement_at(position), *outermost = directive->body.items[0];
  Nest *nest = new_nest(&KERNEL_LOOP, position, directive->body);
  nest->statement = directive;
  nest->promise = PROMISE_INDEPENDENT;
  if (depth && outermost->kind == STMT_CONCURRENT) add_concurrent_levels(nest, outermost);
  for (Stmt *loop = outermost; loop && loop->kind == STMT_DO && nest->levels.count < depth; loop = nested_loop(loop))
    add_level(nest, loop, loop->left->term);
  int errors = error_count();
  if (!give_reductions(nest, directive) || !give_reductions(nest, outermost)) return NULL;
  if (depth) give_locality(nest, outermost);
  Obstacle obstacle = plan_nest(nest);
  if (obstacle.text)
    error_at(obstacle.term ? term_location(obstacle.term) : span_location(directive->span), "%s%s", obstacle.text,
             obstacle.is_order ? ", so the iterations of this kernel loop cannot run at the same time" : "");
  int level = 0;
  for (Stmt *loop = outermost; loop && loop->kind == STMT_DO && loop->left; loop = nested_loop(loop))
    if (level++ >= nest->levels.count) walk_term(loop->left->term, refuse_host_call, NULL);
  return errors == error_count() ? lower_nest(nest) : NULL;
}

void build_kernel_loop(const Position *position) {
  Stmt *directive = statement_at(position), *loop = directive->body.items[0];
  int64_t depth = 1;
  if (directive->left && (!fold_integer(directive->left->term, &depth) || depth < 1)) {
    error_at(span_location(directive->left->span), "the depth of a kernel loop must be a positive constant");
    return;
  }
  if (loop->kind == STMT_DO && !loop->left) {
    error_at(span_location(loop->span), "a kernel loop must be a DO with an index and limits");
    return;
  }
  const Chevrons *chevrons = directive->chevrons;
  Size grid = chevrons ? size_of(chevrons->grid) : NEVER_ONE, block = chevrons ? size_of(chevrons->block) : NEVER_ONE;
  bool is_one_thread = grid == SURELY_ONE && block == SURELY_ONE;
  KernelLoop *launch = directive->loop = build(position, is_one_thread ? 0 : depth);
  bool may_be_one_thread = launch && !is_one_thread && grid != NEVER_ONE && block != NEVER_ONE;
  if (!may_be_one_thread || !may_depend_on_order(launch->nest)) return;
  // What only the loop in order could not do is no reason to refuse a loop that is meant to be parallel.
  TrialMark mark = begin_trial();
  launch->in_order = build(position, 0);
  if (end_trial(mark, NULL)) launch->in_order = NULL;
}
