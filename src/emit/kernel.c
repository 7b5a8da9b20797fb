// C for a kernel's entry on each target, and for the record that describes it to the runtime.
#include "emit/internal.h"

static IrVariableList parameters_of(const IrKernel *kernel) {
  IrVariableList parameters = {0};
  FOR_EACH(variable, kernel->loops) PUSH(parameters, variable);
  FOR_EACH(argument, kernel->arguments) {
    FOR_EACH(variable, argument->variables) PUSH(parameters, variable);
  }
  return parameters;
}

static bool is_restricted(const IrKernel *kernel, const IrVariable *variable) {
  FOR_EACH(argument, kernel->arguments)
    if (argument->variables.items[0] == variable) return argument->flags & CUFC_RESTRICTED;
  return false;
}

static void emit_gpu_heading(Output *out, const IrKernel *kernel) {
  Text text = {0};
  int threads = kernel->loop_depth ? CUFC_LOOP_THREADS : kernel->max_threads;
  if (threads && kernel->min_blocks) text_printf(&text, "__launch_bounds__(%d, %d) ", threads, kernel->min_blocks);
  if (threads && !kernel->min_blocks) text_printf(&text, "__launch_bounds__(%d) ", threads);
  text_printf(&text, "%s(CufcLaunchHeader header", kernel->symbol);
  IrVariableList parameters = parameters_of(kernel);
  const char *restricted = kernel->restricts_late ? "CUFC_LATE_RESTRICT " : "CUFC_RESTRICT ";
  FOR_EACH(parameter, parameters)
    text_printf(&text, ", %s%s %s%s", parameter->type->kind >= IR_ARRAY ? "CUFC_IN_PLACE " : "",
                c_type(parameter->type), is_restricted(kernel, parameter) ? restricted : "", parameter->name);
  line(out, "extern \"C\" __global__ void %s) {", text.data);
}

static void emit_unpacking(Output *out, const IrKernel *kernel) {
  IrVariableList parameters = parameters_of(kernel);
  line(out, "const %s_parameters *p = block;", kernel->symbol);
  line(out, "CufcLaunchHeader header = p->header;");
  FOR_EACH(parameter, parameters)
    line(out, "%s %s = p->%s;", c_type(parameter->type), parameter->name, parameter->name);
}

static StringList strings(const char *first, const char *second) {
  StringList list = {0};
  PUSH(list, first);
  if (second) PUSH(list, second);
  return list;
}

static void emit_loop_body(Output *out, const IrKernel *kernel) {
  StringList counts = {0};
  StringList arguments = {0};
  for (int i = 0; i < kernel->loop_depth; i++) {
    PUSH(counts, kernel->loops.items[3 * i + 2]->name);
    PUSH(arguments, format("at[%d]", i));
  }
  line(out, "const cufc_i8 counts[] = {%s};", join(counts, ", "));
  if (kernel->accumulator) {
    PUSH(arguments, "&total");
    line(out, "%s total, other;", kernel->accumulator->name);
    line(out, "%s;", c_call(out, kernel->start, strings("&total", NULL)));
  }
  line(out, "CUFC_EACH_ITERATION(%d, %d, %d, %s, %s);", kernel->loop_depth, kernel->loop_unroll, kernel->is_parallel,
       c_type(kernel->row_counter ? kernel->row_counter : I8), c_call(out, kernel->body, arguments));
  if (!kernel->accumulator) return;
  line(out, "CUFC_REDUCE(%s, %s, %s, %s);", kernel->accumulator->name,
       c_call(out, kernel->start, strings("&total", NULL)), c_call(out, kernel->combine, strings("&total", "&other")),
       c_call(out, kernel->finish, strings("&total", NULL)));
}

// Returns the call.
static const char *emit_other_body(Output *out, const IrKernel *kernel, const char *role, IrBlock body,
                                   IrVariable *result) {
  IrFunction other = *kernel->body;
  other.name = format("%s_%s", other.name, role);
  other.body = body;
  other.result = result;
  emit_function(out, &other, kernel->body);
  out->loc = kernel->loc;
  return c_call(out, &other, (StringList){0});
}

static void emit_entry(Output *out, const IrKernel *kernel) {
  line(out, "#if CUFC_GPU");
  const char *probe = kernel->passes ? emit_other_body(out, kernel, "probe", kernel->probe, kernel->passes) : "1";
  emit_gpu_heading(out, kernel);
  line(out, "#else");
  out->depth--;
  const char *whole_block =
      kernel->whole_block.count ? emit_other_body(out, kernel, "block", kernel->whole_block, NULL) : NULL;
  line(out, "static void %s_run(CufcThread *given, const void *block) {", kernel->symbol);
  emit_unpacking(out, kernel);
  line(out, "#endif");
  bool on_fiber = kernel->flags & CUFC_SYNCHRONIZES && !kernel->loop_depth;
  line(out, "%s;", on_fiber ? "CUFC_ENTER_FIBER" : kernel->flags & CUFC_ONE_THREAD ? "CUFC_ENTER_ALONE" : "CUFC_ENTER");
  if (kernel->loop_depth) emit_loop_body(out, kernel);
  const char *thread = kernel->loop_depth ? NULL : c_call(out, kernel->body, (StringList){0});
  if (whole_block)
    line(out, "CUFC_WHOLE_BLOCK(%s, %s, %s);", whole_block, probe, thread);
  else if (thread && on_fiber)
    line(out, "%s;", thread);
  else if (thread)
    line(out, "CUFC_EACH_THREAD(%s, %s);", probe, thread);
  if (kernel->flags & CUFC_COOPERATIVE) line(out, "cufc_leave_grid(t);");
  line(out, "}");
}

void emit_arguments(Output *out, const IrKernel *kernel) {
  FOR_EACH(argument, kernel->arguments)
    if (argument->module) line(out, "CufcModuleData %s;", argument->module);
  line(out, "static const CufcArgument %s_arguments[] = {", kernel->symbol);
  FOR_EACH(argument, kernel->arguments)
    line(out, "{%s, %d, %d, %d, __builtin_offsetof(%s_parameters, %s), %lld, %s, %d},", c_string(argument->name),
         argument->kind, argument->flags, argument->rank, kernel->symbol, argument->variables.items[0]->name,
         (long long)argument->size, argument->module ? argument->module : "0", argument->index);
  line(out, "{0}");
  line(out, "};");
}

// Returns how many there are.
static int emit_integers(Output *out, const IrKernel *kernel) {
  IrVariableList parameters = parameters_of(kernel);
  StringList names = {0};
  if (kernel->scratch_bytes) PUSH(names, "header.scratch_bytes");
  FOR_EACH(parameter, parameters)
    if (parameter->type == I4 || parameter->type == I8) PUSH(names, parameter->name);
  line(out, "static const CufcInteger %s_integers[] = {", kernel->symbol);
  FOR_EACH(name, names) line(out, "CUFC_INTEGER(%s_parameters, %s),", kernel->symbol, name);
  line(out, "{0}");
  line(out, "};");
  return names.count;
}

static void emit_record(Output *out, const IrKernel *kernel, int number) {
  const char *symbol = kernel->symbol;
  IrVariableList parameters = parameters_of(kernel);
  if (kernel->scratch_bytes) {
    line(out, "static long long %s_scratch(CufcThread *t, const void *block) {", symbol);
    emit_unpacking(out, kernel);
    FOR_EACH(step, kernel->scratch_steps)
      line(out, "%s %s = %s;", c_type(step->type), step->name, c_expr(out, step->definition));
    line(out, "return %s;", c_expr(out, kernel->scratch_bytes));
    line(out, "}");
  }
  emit_arguments(out, kernel);
  int integer_count = emit_integers(out, kernel);
  // The driver wants the end of the last parameter, without the padding that may follow it in a struct.
  const char *last = parameters.count ? LAST(parameters)->name : "header";
  int flags = kernel->flags & (IR_ORDERS_MEMORY - 1);
  line(out, "%sCufcKernel *cufc_find_%s(void) {", kernel->loop_depth ? "__attribute__((visibility(\"hidden\"))) " : "",
       symbol);
  line(out, "static CufcKernel kernel = {");
  line(out, ".image = &cufc_image, .name = %s, .site = %s, .symbol = \"%s\",", c_string(kernel->name),
       c_string(kernel->site), symbol);
  line(out, ".number = %d, .flags = %d,", number, kernel->loop_depth ? flags & ~CUFC_SYNCHRONIZES : flags);
  line(out, ".arguments = %s_arguments, .argument_count = %d,", symbol, kernel->arguments.count);
  line(out, ".parameter_bytes = CUFC_END_OF(%s_parameters, %s),", symbol, last);
  line(out, ".shared_bytes = %lld, .cpu_shared_bytes = %lld, .frame_bytes = %lld,", (long long)kernel->shared_bytes,
       (long long)kernel->cpu_shared_bytes, (long long)kernel->frame_bytes);
  line(out, ".max_threads = %d, .cluster = {%d, %d, %d},", kernel->max_threads, kernel->cluster[0], kernel->cluster[1],
       kernel->cluster[2]);
  line(out, ".loop_depth = %d, .loop_unroll = %d, .reduction_bytes = %lld,", kernel->loop_depth, kernel->loop_unroll,
       kernel->accumulator ? (long long)kernel->accumulator->size : 0);
  if (kernel->scratch_bytes) line(out, ".scratch_bytes = %s_scratch,", symbol);
  line(out, ".run_on_cpu = %s_run, .integers = %s_integers, .integer_count = %d,", symbol, symbol, integer_count);
  line(out, "};");
  line(out, "return &kernel;");
  line(out, "}");
}

void emit_kernel(Output *out, const IrKernel *kernel, int number) {
  out->loc = NOWHERE;
  line(out, "#if !defined(CUFC_ONLY) || CUFC_ONLY == %d", number);
  line(out, "typedef struct {");
  line(out, "CufcLaunchHeader header;");
  IrVariableList parameters = parameters_of(kernel);
  FOR_EACH(parameter, parameters) line(out, "%s %s;", c_type(parameter->type), parameter->name);
  line(out, "} %s_parameters;", kernel->symbol);
  out->loc = kernel->loc;
  emit_entry(out, kernel);
  out->loc = NOWHERE;
  line(out, "#if !CUFC_GPU");
  emit_record(out, kernel, number);
  line(out, "#endif");
  line(out, "#endif");
}
