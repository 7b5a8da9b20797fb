// C by which device code reaches other files, and they reach it. The GPU's side is linked when a kernel is first
// launched; the CPU's side is linked with the program, and tells the runtime which images belong together.
#include "emit/internal.h"

// The linker shows this name if no file exports the procedure.
static const char *cpu_symbol(const IrFunction *function) {
  return format("cufc_device_procedure_%s__is_missing_or_uses_module_or_shared_data_outside_a_module",
                function->symbol);
}

static const char *gpu_symbol(const IrFunction *function) {
  return function->is_interoperable ? function->symbol : format("cufc_device_%s", function->symbol);
}

static const char *record_name(const IrFunction *routine) { return format("cufc_record_of_%s", routine->symbol); }

static const char *heading(const IrFunction *function, const char *name, bool takes_thread) {
  StringList parameters = {0};
  if (takes_thread) PUSH(parameters, "CufcThread *t");
  FOR_EACH(parameter, function->parameters) PUSH(parameters, format("%s %s", c_type(parameter->type), parameter->name));
  FOR_EACH(data, function->supplied)
    PUSH(parameters, format("%s %s%s", c_type(data->type), data->type->kind >= IR_ARRAY ? "*" : "", data->name));
  return format("%s %s(%s)", function->result ? c_type(function->result->type) : "void", name, join(parameters, ", "));
}

static void forward(Output *out, const IrFunction *function, const char *name, bool takes_thread) {
  StringList arguments = {0};
  if (takes_thread) PUSH(arguments, "t");
  FOR_EACH(parameter, function->parameters) PUSH(arguments, parameter->name);
  FOR_EACH(data, function->captured)
    PUSH(arguments, !function->finds_own_data ? data->name
                                              : format("%s%s->%s", data->type->kind >= IR_ARRAY ? "&" : "",
                                                       record_name(function), data->name));
  line(out, "%s%s(%s);", function->result ? "return " : "", name, join(arguments, ", "));
}

void emit_import(Output *out, const IrFunction *function) {
  const char *weak = function->is_interoperable ? "__attribute__((weak)) " : "";
  out->loc = NOWHERE;
  if (function->linkage == IR_IMPORTED) {
    line(out, "#if CUFC_GPU");
    // A name of our own keeps the declaration apart from any that the prelude or another interface has.
    line(out, "namespace %s_space { extern \"C\" __device__ %s; }", function->name,
         heading(function, gpu_symbol(function), !function->is_interoperable));
    line(out, "#else");
    line(out, "%s%s __asm__(\"%s\");", weak, heading(function, format("%s_body", function->name), true),
         cpu_symbol(function));
    line(out, "%sCufcImageFinder cufc_image_of_%s;", weak, function->symbol);
    line(out, "#endif");
  }
  line(out, "CUFC_ALWAYS_INLINE %s {", heading(function, function->name, true));
  if (function->linkage == IR_IMPORTED) {
    line(out, "#if CUFC_GPU");
    forward(out, function, format("%s_space::%s", function->name, gpu_symbol(function)), !function->is_interoperable);
    line(out, "#else");
    if (function->is_interoperable)
      line(out, "if (!%s_body) cufc_fail(t, %s, \"'%s' is not written in Fortran, so it needs a GPU\");",
           function->name, c_string(format("%s:%d", function->loc.file, function->loc.line)), function->symbol);
    forward(out, function, format("%s_body", function->name), true);
    line(out, "#endif");
  } else {
    forward(out, function, format("cufc_%s", function->symbol), true);
  }
  line(out, "}");
}

// The runtime fills the record as it does the parameters of a kernel, and sets the pointer to it.
static void emit_routine_record(Output *out, const IrFunction *routine) {
  const char *name = record_name(routine);
  IrKernel layout = {.symbol = name};
  Map listed = {0};
  line(out, "typedef struct {");
  FOR_EACH(variable, routine->captured) {
    IrArgument *data = variable->argument;
    if (map_get(&listed, data)) continue;
    map_put(&listed, data, data);
    FOR_EACH(part, data->variables) line(out, "%s %s;", c_type(part->type), part->name);
    PUSH(layout.arguments, arena_copy(data, sizeof *data));
    if (data->is_written) LAST(layout.arguments)->flags |= CUFC_WRITTEN;
  }
  line(out, "} %s_parameters;", name);
  line(out, "#if !CUFC_GPU");
  line(out, "static %s_parameters *%s;", name, name);
  emit_arguments(out, &layout);
  line(out, "static CufcKernel %s_layout = {", name);
  line(out, ".image = &cufc_image, .name = \"%s\", .site = %s, .symbol = \"%s\",", routine->symbol,
       c_string(format("%s:%d", routine->loc.file, routine->loc.line)), name);
  line(out, ".arguments = %s_arguments, .argument_count = %d, .parameter_bytes = sizeof *%s,", name,
       layout.arguments.count, name);
  line(out, "};");
  line(out, "void cufc_add_routine(CufcKernel *layout, void *pointer), cufc_remove_routine(CufcKernel *layout);");
  line(out, "__attribute__((constructor)) static void %s_add(void) { cufc_add_routine(&%s_layout, &%s); }", name, name,
       name);
  line(out, "__attribute__((destructor)) static void %s_remove(void) { cufc_remove_routine(&%s_layout); }", name, name);
  line(out, "#elif defined(CUFC_EXPORTS)");
  line(out, "extern \"C\" { __device__ %s_parameters *%s; }", name, name);
  line(out, "#endif");
}

static void emit_export(Output *out, const IrFunction *function) {
  if (function->finds_own_data && function->captured.count) emit_routine_record(out, function);
  line(out, "#if !CUFC_GPU");
  line(out, "CufcImage *cufc_image_of_%s(void) { return &cufc_image; }", function->symbol);
  line(out, "%s {", heading(function, cpu_symbol(function), true));
  forward(out, function, function->name, true);
  line(out, "}");
  line(out, "#elif defined(CUFC_EXPORTS)");
  line(out, "extern \"C\" __device__ %s {", heading(function, gpu_symbol(function), !function->is_interoperable));
  if (function->is_interoperable) line(out, "CufcThread thread = {0}, *t = &thread;");
  forward(out, function, function->name, true);
  line(out, "}");
  line(out, "#endif");
}

static void emit_table(Output *out, const char *type, const char *name, StringList items) {
  line(out, "static %s *const %s[] = {%s%s0};", type, name, join(items, ", "), items.count ? ", " : "");
}

void emit_linkage(Output *out, const IrModule *module) {
  StringList imports = {0};
  out->loc = NOWHERE;
  FOR_EACH(function, module->functions) {
    if (function->linkage == IR_EXPORTED) emit_export(out, function);
    if (function->linkage == IR_IMPORTED) PUSH(imports, format("cufc_image_of_%s", function->symbol));
  }
  if (!imports.count && !module->children.count) return;
  line(out, "#if !CUFC_GPU");
  FOR_EACH(finder, module->children) line(out, "CufcKernelFinder %s;", finder);
  line(out, "__attribute__((weak, visibility(\"hidden\"))) extern const char __start___nv_relfatbin[], "
            "__stop___nv_relfatbin[];");
  emit_table(out, "CufcImageFinder", "cufc_imports", imports);
  emit_table(out, "CufcKernelFinder", "cufc_children", module->children);
  line(out,
       "static const CufcLinkage cufc_linkage = {cufc_imports, %d, __start___nv_relfatbin, __stop___nv_relfatbin, "
       "cufc_children};",
       imports.count);
  line(out, "#endif");
}
