// A GPU's stack limit must be set before a launch, so the sizes of automatic arrays and temporaries are traced back to
// the kernel's parameters. This is only an estimate: the kernel checks each request, and fails clearly if it was short.
//
// The paths through a call graph can be exponentially many. So equal values are computed once, and a function is
// followed once for each set of them that it is given, up to a limit.
#include "pass/pass.h"

enum { UNTRACED_BYTES = 2048, UNTRACED_BYTES_ALONE = 64 << 20, LONGEST_TRACE = 64, RECURSION_ALLOWANCE = 8 };
// Past the first of these in all, a function that has the second is taken to need no more than it has so far.
enum { MOST_ACTIVATIONS = 512, MOST_VARIANTS = 4, SHORTCUT_ALLOWANCE = 2 };

// What is known at the launch of an argument, and of what it points at. Each may be NULL.
typedef struct {
  IrExpr *value, *target;
} Traced;

// A function with certain arguments, on the way down from a kernel.
typedef struct Activation {
  const IrFunction *function;
  Traced *arguments;
  struct Activation *caller;
  Map locals;     // to their traced values
  bool uses_host; // its need depends on variables of a caller's, as an internal procedure's may
  IrExpr *need;
} Activation;

typedef struct {
  VEC(Activation *) variants;
  IrExpr *greatest_need;
  bool is_open, is_needless;
} Callee;

// The work on one kernel.
static struct Estimate {
  Map callees;
  Map values; // from a description of each value to the one expression that stands for it
  IrVariableList steps;
  int activations;
  bool has_guessed, took_shortcut;
} estimate;

// Takes an expression whose operands have been through here. Equal values come out as equal pointers.
static IrExpr *shared(IrExpr *expr) {
  Text key = {0};
  text_printf(&key, "%d %p %p %s %lld %a", expr->kind, (void *)expr->type, (void *)expr->variable,
              expr->text ? expr->text : "", (long long)expr->integer, expr->real);
  FOR_EACH(operand, expr->operands) text_printf(&key, " %p", (void *)operand);
  IrExpr *known = map_get(&estimate.values, name_of(key.data));
  if (known) return known;
  if (expr->operands.count && expr->type->kind < IR_ARRAY) {
    PUSH(estimate.steps, ir_variable("step", expr->type, IR_PARAMETER, NULL));
    LAST(estimate.steps)->definition = expr;
    expr = ir_use(LAST(estimate.steps));
  }
  map_put(&estimate.values, name_of(key.data), expr);
  return expr;
}

static IrExpr *bytes(int64_t count) { return shared(ir_long(count)); }

static IrExpr *sum(IrExpr *a, IrExpr *b) {
  if (ir_equals(a, 0) || ir_equals(b, 0)) return ir_equals(a, 0) ? b : a;
  return shared(ir_add(a, b));
}

static IrExpr *larger(IrExpr *a, IrExpr *b) {
  if (ir_equals(a, 0) || ir_equals(b, 0) || a == b) return ir_equals(a, 0) ? b : a;
  return shared(ir_max(a, b));
}

static IrExpr *trace(IrExpr *expr, Activation *at, int depth);

static const Traced *argument_for(const IrVariable *parameter, const Activation *at) {
  FOR_EACH(own, at->function->parameters)
    if (own == parameter && at->arguments) return &at->arguments[own_index];
  return NULL;
}

static IrExpr *trace_variable(IrVariable *variable, Activation *at, int depth) {
  static IrExpr untraced;
  if (variable->argument) return shared(ir_use(variable));
  if (!variable->owner) return NULL;
  for (; at && at->function != variable->owner; at = at->caller) at->uses_host = true;
  if (!at) return NULL;
  if (argument_for(variable, at)) return argument_for(variable, at)->value;
  if (variable->assignments != 1) return NULL;
  IrExpr *value = map_get(&at->locals, variable);
  if (!value) {
    map_put(&at->locals, variable, &untraced); // its definition may name it
    value = trace(variable->definition, at, depth);
    if (value) map_put(&at->locals, variable, value);
  }
  return value == &untraced ? NULL : value;
}

// What an address points at, where that is a variable of a caller's.
static IrExpr *trace_load(IrExpr *address, Activation *at, int depth) {
  if (address->kind == IR_ADDRESS) return trace(address->operands.items[0], at, depth);
  const Traced *argument = argument_for(address->variable, at);
  return argument ? argument->target : NULL;
}

static bool is_known_at_launch(const IrExpr *expr) {
  if (expr->kind == IR_BUILTIN)
    return starts_with(expr->text, "max_") || starts_with(expr->text, "min_") ||
           starts_with(expr->text, "block_size_") || equal(expr->text, "first_stride");
  bool may_trap = equal(expr->text, "/") || equal(expr->text, "%");
  if (expr->kind == IR_BINARY)
    return !may_trap || (ir_is_constant(LAST(expr->operands)) && LAST(expr->operands)->integer);
  return expr->kind == IR_NUMBER || expr->kind == IR_THREAD || expr->kind == IR_UNARY || expr->kind == IR_SELECT ||
         expr->kind == IR_CAST || expr->kind == IR_FIELD;
}

static IrExpr *trace(IrExpr *expr, Activation *at, int depth) {
  if (depth > LONGEST_TRACE) return NULL;
  if (expr->kind == IR_VARIABLE) return trace_variable(expr->variable, at, depth + 1);
  if (expr->kind == IR_LOAD) return trace_load(expr->operands.items[0], at, depth + 1);
  if (!is_known_at_launch(expr)) return NULL;
  IrExpr *traced = arena_copy(expr, sizeof *expr);
  traced->operands = (IrExprList){0};
  FOR_EACH(operand, expr->operands) {
    PUSH(traced->operands, trace(operand, at, depth + 1));
    if (!LAST(traced->operands)) return NULL;
  }
  return shared(traced);
}

static IrExpr *block_need(IrBlock block, Activation *at);

static IrExpr *call_need(const IrExpr *call, Activation *at) {
  const IrFunction *function = call->function;
  if (function->linkage == IR_IMPORTED) return bytes(function->is_interoperable ? 0 : UNTRACED_BYTES / 4);
  if (!map_get(&estimate.callees, function))
    map_put(&estimate.callees, function, NEW(Callee, .greatest_need = bytes(0)));
  Callee *callee = map_get(&estimate.callees, function);
  if (callee->is_open || callee->is_needless) return bytes(0);

  Traced *arguments = NEW_ARRAY(Traced, call->operands.count);
  FOR_EACH(operand, call->operands)
    arguments[operand_index] = (Traced){trace(operand, at, 0), trace_load(operand, at, 0)};
  FOR_EACH(known, callee->variants)
    if ((!known->uses_host || known->caller == at) &&
        !memcmp(known->arguments, arguments, (size_t)call->operands.count * sizeof *arguments))
      return known->need;
  if (++estimate.activations > MOST_ACTIVATIONS && callee->variants.count >= MOST_VARIANTS) {
    estimate.has_guessed = estimate.took_shortcut = true;
    return callee->greatest_need;
  }

  Activation *variant = NEW(Activation, .function = function, .arguments = arguments, .caller = at);
  callee->is_open = true;
  variant->need = block_need(function->body, variant);
  callee->is_open = false;
  callee->is_needless = ir_equals(variant->need, 0) && !(function->flags & CUFC_RECURSIVE);
  callee->greatest_need = larger(callee->greatest_need, variant->need);
  PUSH(callee->variants, variant);
  return variant->need;
}

static IrExpr *block_need(IrBlock block, Activation *at) {
  enum { ALIGNMENT = 16 };
  IrExpr *own = bytes(0);
  IrExpr *inner = bytes(0);
  FOR_EACH(statement, block) {
    if (statement->kind == IR_SCRATCH) {
      IrExpr *size = trace(statement->value, at, 0);
      estimate.has_guessed |= !size;
      own = sum(own, size ? sum(size, bytes(ALIGNMENT)) : bytes(UNTRACED_BYTES));
    }
    if (statement->value && statement->value->kind == IR_CALL) inner = larger(inner, call_need(statement->value, at));
    inner = larger(inner, block_need(statement->body, at));
    inner = larger(inner, block_need(statement->other, at));
  }
  return sum(own, inner);
}

static IrExpr *kernel_need(const IrKernel *kernel) {
  estimate = (struct Estimate){0};
  return block_need(kernel->body->body, NEW(Activation, .function = kernel->body));
}

bool is_scratch_known(const IrKernel *kernel) {
  kernel_need(kernel);
  return !estimate.has_guessed;
}

static void mark_used(const IrExpr *expr, Map *used) {
  if (expr->variable) map_put(used, expr->variable, expr->variable);
  FOR_EACH(operand, expr->operands) mark_used(operand, used);
}

// Each step uses only earlier ones.
static IrVariableList steps_behind(const IrExpr *need) {
  Map used = {0};
  mark_used(need, &used);
  for (int i = estimate.steps.count - 1; i >= 0; i--)
    if (map_get(&used, estimate.steps.items[i])) mark_used(estimate.steps.items[i]->definition, &used);
  IrVariableList steps = {0};
  FOR_EACH(step, estimate.steps)
    if (map_get(&used, step)) PUSH(steps, step);
  return steps;
}

void pass_scratch(IrModule *module) {
  FOR_EACH(kernel, module->kernels) {
    IrExpr *need = kernel_need(kernel);
    if (kernel->flags & CUFC_ONE_THREAD && estimate.has_guessed) need = sum(need, bytes(UNTRACED_BYTES_ALONE));
    if (ir_equals(need, 0)) continue;
    if (estimate.took_shortcut) need = ir_multiply(need, ir_long(SHORTCUT_ALLOWANCE));
    kernel->scratch_bytes = kernel->flags & CUFC_RECURSIVE ? ir_multiply(need, ir_long(RECURSION_ALLOWANCE)) : need;
    kernel->scratch_steps = steps_behind(need);
  }
}
