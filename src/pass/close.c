// The closure over calls. A variable that a function uses but does not own, be it module data or its host's, is passed
// down to it by every caller; what reaches a kernel that way becomes a hidden argument of the launch.
#include "pass/pass.h"

enum { MOST_PARAMETER_BYTES = 32764, MOST_STATIC_SHARED_BYTES = 48 * 1024, MOST_FRAME_BYTES = 512 * 1024 };

static bool add_variable(IrVariableList *list, IrVariable *variable) {
  FOR_EACH(known, *list)
    if (known == variable) return false;
  PUSH(*list, variable);
  return true;
}

static void note_reference(IrExpr *expr, void *context) {
  IrFunction *function = context;
  if (expr->kind == IR_CALL) {
    FOR_EACH(known, function->callees)
      if (known == expr->function) return;
    PUSH(function->callees, expr->function);
  }
  if (expr->kind != IR_VARIABLE || expr->variable->owner == function || expr->variable->storage == IR_TABLE) return;
  add_variable(expr->variable->storage == IR_SHARED ? &function->shared : &function->captured, expr->variable);
}

static bool inherit(IrFunction *caller, const IrFunction *callee) {
  bool changed = (callee->flags & ~caller->flags) != 0;
  caller->flags |= callee->flags;
  FOR_EACH(variable, callee->captured)
    if (variable->owner != caller) changed |= add_variable(&caller->captured, variable);
  FOR_EACH(variable, callee->shared) changed |= add_variable(&caller->shared, variable);
  return changed;
}

// The stack that the deepest chain of calls needs; a function met again while it is open is recursive.
static int64_t frame_bytes(IrFunction *function, Map *known) {
  int64_t *bytes = map_get(known, function);
  if (bytes && *bytes < 0) function->flags |= CUFC_RECURSIVE;
  if (bytes) return *bytes < 0 ? 0 : *bytes;
  bytes = NEW(int64_t, -1);
  map_put(known, function, bytes);
  int64_t total = 0;
  FOR_EACH(callee, function->callees) {
    int64_t below = frame_bytes(callee, known);
    if (below > total) total = below;
  }
  FOR_EACH(local, function->locals)
    if (local->type->kind >= IR_ARRAY) total += local->type->size;
  return *bytes = total;
}

// On the CPU each shared variable has one offset for the whole file, since kernels may have functions in common.
static void place_shared_variables(const IrModule *module) {
  int64_t offset = 0;
  FOR_EACH(variable, module->globals) {
    if (variable->storage != IR_SHARED) continue;
    variable->offset = offset;
    offset += (variable->type->size + 15) / 16 * 16;
  }
}

static void find_block_memory(IrExpr *expr, void *function) {
  if (expr->kind == IR_BUILTIN ? equal(expr->text, "dynamic_shared") || starts_with(expr->text, "cluster_")
                               : expr->kind == IR_VARIABLE && expr->variable->storage == IR_SHARED)
    ((IrFunction *)function)->flags |= IR_USES_BLOCK;
}

static void close_kernel(IrKernel *kernel) {
  const IrFunction *body = kernel->body;
  kernel->flags |= body->flags;
  if (!(kernel->flags & (CUFC_SYNCHRONIZES | IR_ORDERS_MEMORY | IR_USES_BLOCK)) && !kernel->accumulator &&
      !kernel->cluster[0])
    kernel->flags |= CUFC_INDEPENDENT;
  FOR_EACH(variable, body->captured) {
    bool listed = !variable->argument;
    FOR_EACH(argument, kernel->arguments) listed |= argument == variable->argument;
    if (!listed) PUSH(kernel->arguments, variable->argument);
  }
  FOR_EACH(variable, body->shared) {
    kernel->shared_bytes += variable->type->size;
    int64_t end = variable->offset + variable->type->size;
    if (end > kernel->cpu_shared_bytes) kernel->cpu_shared_bytes = end;
  }
}

static void check_limits(const IrKernel *kernel) {
  int64_t parameter_bytes = 0;
  FOR_EACH(argument, kernel->arguments) {
    FOR_EACH(variable, argument->variables) parameter_bytes += (variable->type->size + 7) / 8 * 8;
  }
  const struct {
    int64_t bytes, limit;
    const char *what;
  } needs[] = {{parameter_bytes, MOST_PARAMETER_BYTES, "arguments"},
               {kernel->shared_bytes, MOST_STATIC_SHARED_BYTES, "fixed-size SHARED data"},
               {kernel->frame_bytes, MOST_FRAME_BYTES, "local arrays in each thread"}};
  for (int i = 0; i < COUNT_OF(needs); i++)
    if (needs[i].bytes > needs[i].limit)
      error_at(kernel->loc, "'%s' has %lld bytes of %s, and CUDA allows %lld", kernel->name, (long long)needs[i].bytes,
               needs[i].what, (long long)needs[i].limit);
}

static bool is_supplied(const IrFunction *function) {
  int found = 0;
  FOR_EACH(needed, function->captured) {
    FOR_EACH(given, function->supplied) found += given == needed;
  }
  return found == function->captured.count;
}

// No launch makes a copy for a routine that it cannot see, so an array must have one of its own.
static bool can_find_data(const IrFunction *routine) {
  FOR_EACH(variable, routine->captured) {
    const IrArgument *data = variable->argument;
    if (data->kind == CUFC_ARG_VALUE || !(data->flags & CUFC_MAPPED) || data->flags & CUFC_ALWAYS_PRESENT) continue;
    warning_at(routine->loc, "device code in other files cannot call '%s' unless '%s' is in '!$acc declare create'",
               routine->symbol, data->name);
    return false;
  }
  return true;
}

void pass_close(IrModule *module) {
  FOR_EACH(function, module->functions) {
    ir_walk(function->body, note_reference, function);
    ir_walk(function->body, find_block_memory, function);
  }
  Map frames = {0};
  FOR_EACH(kernel, module->kernels) kernel->frame_bytes = frame_bytes(kernel->body, &frames);
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH(function, module->functions) {
      FOR_EACH(callee, function->callees) changed |= inherit(function, callee);
    }
  }
  // A caller in another file cannot supply these.
  FOR_EACH(function, module->functions)
    if (function->linkage == IR_EXPORTED &&
        (!(function->finds_own_data ? can_find_data(function) : is_supplied(function)) || function->shared.count))
      function->linkage = IR_INTERNAL;
  place_shared_variables(module);
  FOR_EACH(kernel, module->kernels) {
    close_kernel(kernel);
    check_limits(kernel);
  }
}
