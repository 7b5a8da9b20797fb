// Chooses the arguments that are __restrict__.
// That lets the C compiler keep a value in a register across a barrier, fence or atomic, where another thread
// may have changed it. So a kernel that has any of those gets it only on what it never writes.
#include "pass/pass.h"

enum { FEWEST_STENCIL_LOADS = 5 };

typedef struct {
  const IrVariable *variable;
  int count;
} Tally;

static void count_uses(IrExpr *expr, void *context) {
  Tally *tally = context;
  tally->count += expr->kind == IR_VARIABLE && expr->variable == tally->variable;
}

static int uses_in(IrBlock block, const IrVariable *variable) {
  Tally tally = {variable, 0};
  ir_walk(block, count_uses, &tally);
  return tally.count;
}

static void flatten(IrBlock *flat, IrBlock block) {
  FOR_EACH(statement, block) {
    if (statement->kind == IR_SCOPE)
      flatten(flat, statement->body);
    else if (statement->kind != IR_LABEL)
      PUSH(*flat, statement);
  }
}

// Whether each pass of the loop reads a neighbourhood of one array, and ends with its only store, to a new place.
static bool is_stencil(const IrKernel *kernel, const IrStatement *loop) {
  IrBlock body = {0};
  flatten(&body, loop->body);
  FOR_EACH(statement, body) {
    bool stores = statement->target && statement->target->kind == IR_LOAD;
    if (statement->kind != IR_ASSIGN || stores != (statement == LAST(body))) return false;
  }
  if (!body.count || loop->other.count != 1) return false;
  IrStatement *place = NEW(IrStatement, .value = LAST(body)->target);
  if (!uses_in((IrBlock){&place, 1, 1}, loop->other.items[0]->target->variable)) return false;
  FOR_EACH(argument, kernel->arguments)
    if (argument->kind != CUFC_ARG_VALUE && !argument->is_written &&
        uses_in(body, argument->variables.items[0]) >= FEWEST_STENCIL_LOADS)
      return true;
  return false;
}

// In such a loop __restrict__ can only move loads into earlier passes. Threads then run ahead of their neighbours,
// and miss the cache lines that they would have shared.
static bool marches(const IrKernel *kernel, IrBlock block) {
  FOR_EACH(statement, block) {
    if (statement->kind == IR_LOOP ? is_stencil(kernel, statement)
                                   : marches(kernel, statement->body) || marches(kernel, statement->other))
      return true;
  }
  return false;
}

void pass_restrict(IrModule *module) {
  FOR_EACH(kernel, module->kernels) {
    bool communicates = kernel->flags & (CUFC_SYNCHRONIZES | IR_ORDERS_MEMORY);
    kernel->restricts_late = marches(kernel, kernel->body->body);
    FOR_EACH(shared, kernel->arguments) {
      if (shared->kind != CUFC_ARG_ADDRESS && shared->kind != CUFC_ARG_ARRAY) continue;
      IrArgument *argument = arena_copy(shared, sizeof *shared); // module data is an argument of many kernels
      kernel->arguments.items[shared_index] = argument;
      if (argument->is_written) argument->flags |= CUFC_WRITTEN;
      if (!argument->may_alias && !(kernel->flags & IR_FOLLOWS_POINTERS) && !(communicates && argument->is_written))
        argument->flags |= CUFC_RESTRICTED;
    }
  }
}
