// Finding the device code of a file, and giving up on a statement that cannot be translated.
#include "lower/internal.h"

#include <setjmp.h>

Frame *frame;
LowerOptions lower_options;
bool takes_host_procedures;
static jmp_buf *recovery;

void abandon(void) { longjmp(*recovery, 1); }

void refuse(Location loc, const char *pattern, ...) {
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  error_at(loc.file ? loc : ir_cursor.loc, "%s", text.data);
  abandon();
}

void attempt(void (*action)(void *), void *argument) {
  jmp_buf here;
  jmp_buf *outer = recovery;
  IrCursor cursor = ir_cursor;
  Frame *current = frame;
  Construct *construct = frame ? frame->construct : NULL;
  recovery = &here;
  if (setjmp(here) == 0) {
    action(argument);
  } else {
    ir_cursor = cursor;
    frame = current;
    if (frame) frame->construct = construct;
  }
  recovery = outer;
}

IrExpr *c_text(const char *text) {
  return IR_BUILTIN(ir_pointer(ir_void(), false), "c_text", ir_string(text, (int64_t)strlen(text)));
}
IrExpr *site(void) { return c_text(format("%s:%d", ir_cursor.loc.file, ir_cursor.loc.line)); }

typedef struct {
  const Nest *nest;
  KernelLoop *launch;
} Job;

static void attempt_nest(void *job) { ((Job *)job)->launch = lower_loop(((Job *)job)->nest); }

KernelLoop *lower_nest(const Nest *nest) {
  Job job = {nest, NULL};
  int errors = error_count();
  takes_host_procedures = nest->dialect->maps_host_data;
  attempt(attempt_nest, &job);
  takes_host_procedures = false;
  mapped_loop = NULL;
  return errors == error_count() ? job.launch : NULL;
}

TrialMark begin_trial(void) {
  hold_messages();
  return (TrialMark){ir_module.kernels.count, ir_module.functions.count, instances.count};
}

const char *end_trial(TrialMark mark, const char *problem) {
  const char *error = release_messages();
  if (!error && !problem) return NULL;
  ir_module.kernels.count = mark.kernels;
  ir_module.functions.count = mark.functions;
  instances.count = mark.instances;
  return error ? error : problem;
}

KernelLoop *try_lowering(const Nest *nest, const char **problem, const char *(*check)(const KernelLoop *)) {
  TrialMark mark = begin_trial();
  KernelLoop *launch = lower_nest(nest);
  *problem = end_trial(mark, launch ? check(launch) : NULL);
  return *problem ? NULL : launch;
}

static void attempt_procedure(void *procedure) { check_device_procedure(procedure); }

void export_routine(Symbol *procedure) {
  TrialMark mark = begin_trial();
  takes_host_procedures = true;
  attempt(attempt_procedure, procedure);
  takes_host_procedures = false;
  const char *problem = end_trial(mark, NULL);
  if (problem) warning_at(procedure->loc, "device code cannot call '%s': %s", procedure->spelling, problem);
}

static void lower_unit(void *argument) {
  Unit *unit = argument;
  Scope *scope = unit->scope;
  if (scope->procedure && is_kernel(scope->procedure->attributes)) {
    lower_kernel(scope);
  } else if (scope->is_device) {
    check_device_procedure(scope->procedure);
  } else {
    FOR_EACH(contained, unit->units) attempt(lower_unit, contained);
  }
}

void lower_file(File *file, const LowerOptions *options) {
  lower_options = *options;
  FOR_EACH(unit, file->units) attempt(lower_unit, unit);
}
