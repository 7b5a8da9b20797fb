// A GPU's stack limit must be set before a launch, so the sizes of automatic arrays and temporaries are traced back to
// the kernel's parameters. This is only an estimate: the kernel checks each request, and fails clearly if it was short.
#include "pass/pass.h"

enum { UNTRACED_BYTES = 2048, LONGEST_TRACE = 64, RECURSION_ALLOWANCE = 8, MOST_STEPS = 1 << 16 };

// One call on the way down from a kernel.
typedef struct Activation {
  const IrFunction *function;
  IrExprList arguments;
  const struct Activation *caller;
} Activation;

static bool has_guessed;
static int steps; // spent on the present request, since shared subexpressions could make a trace explode

static IrExpr *trace(IrExpr *expr, const Activation *at, int depth);

static IrExpr *trace_variable(IrVariable *variable, const Activation *at, int depth) {
  if (variable->argument) return ir_use(variable);
  while (at && at->function != variable->owner) at = at->caller;
  if (!at) return NULL;
  FOR_EACH(argument, at->arguments)
    if (variable->owner->parameters.items[argument_index] == variable) return trace(argument, at->caller, depth);
  return variable->assignments == 1 ? trace(variable->definition, at, depth) : NULL;
}

// What an address points at, where that is a variable of a caller's.
static IrExpr *trace_load(IrExpr *address, const Activation *at, int depth) {
  if (address->kind == IR_ADDRESS) return trace(address->operands.items[0], at, depth);
  FOR_EACH(argument, at->arguments)
    if (at->function->parameters.items[argument_index] == address->variable)
      return trace_load(argument, at->caller, depth);
  return NULL;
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

static IrExpr *trace(IrExpr *expr, const Activation *at, int depth) {
  if (depth > LONGEST_TRACE || ++steps > MOST_STEPS) return NULL;
  if (expr->kind == IR_VARIABLE) return trace_variable(expr->variable, at, depth + 1);
  if (expr->kind == IR_LOAD) return trace_load(expr->operands.items[0], at, depth + 1);
  if (!is_known_at_launch(expr)) return NULL;
  IrExpr *traced = arena_copy(expr, sizeof *expr);
  traced->operands = (IrExprList){0};
  FOR_EACH(operand, expr->operands) {
    PUSH(traced->operands, trace(operand, at, depth + 1));
    if (!LAST(traced->operands)) return NULL;
  }
  return traced;
}

static IrExpr *larger(IrExpr *a, IrExpr *b) {
  if (ir_equals(a, 0)) return b;
  return ir_equals(b, 0) ? a : ir_max(a, b);
}

static IrExpr *block_need(IrBlock block, const Activation *at, Map *needless);

static IrExpr *call_need(const IrExpr *call, const Activation *at, Map *needless) {
  for (const Activation *open = at; open; open = open->caller)
    if (open->function == call->function) return ir_long(0);
  if (call->function->linkage == IR_IMPORTED) return ir_long(call->function->is_interoperable ? 0 : UNTRACED_BYTES / 4);
  if (map_get(needless, call->function)) return ir_long(0);
  IrExpr *need = block_need(call->function->body, &(Activation){call->function, call->operands, at}, needless);
  if (ir_equals(need, 0) && !(call->function->flags & CUFC_RECURSIVE)) map_put(needless, call->function, need);
  return need;
}

static IrExpr *block_need(IrBlock block, const Activation *at, Map *needless) {
  IrExpr *own = ir_long(0);
  IrExpr *inner = ir_long(0);
  FOR_EACH(statement, block) {
    if (statement->kind == IR_SCRATCH) {
      steps = 0;
      IrExpr *bytes = trace(statement->value, at, 0);
      has_guessed |= !bytes;
      own = ir_add(own, bytes ? ir_add(bytes, ir_long(16)) : ir_long(UNTRACED_BYTES));
    }
    if (statement->value && statement->value->kind == IR_CALL)
      inner = larger(inner, call_need(statement->value, at, needless));
    inner =
        larger(inner, larger(block_need(statement->body, at, needless), block_need(statement->other, at, needless)));
  }
  return ir_add(own, inner);
}

bool is_scratch_known(const IrKernel *kernel) {
  has_guessed = false;
  block_need(kernel->body->body, &(Activation){.function = kernel->body}, &(Map){0});
  return !has_guessed;
}

void pass_scratch(IrModule *module) {
  Map needless = {0};
  FOR_EACH(kernel, module->kernels) {
    IrExpr *need = block_need(kernel->body->body, &(Activation){.function = kernel->body}, &needless);
    if (kernel->flags & CUFC_RECURSIVE) need = ir_multiply(need, ir_long(RECURSION_ALLOWANCE));
    kernel->scratch_bytes = ir_equals(need, 0) ? NULL : need;
  }
}
