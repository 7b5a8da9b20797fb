// C for types, expressions, statements and functions.
#include "emit/internal.h"

#include <math.h>

const char *c_string(const char *text) { return c_string_literal(text, strlen(text)); }

// NVRTC copies the name into the PTX without escaping it.
static const char *ptx_file_name(const char *path) {
  char *name = format("%s", path);
  for (char *at = name; (at = strpbrk(at, "\"\\\n"));) *at = '_';
  return name;
}

void line(Output *out, const char *pattern, ...) {
  if (out->loc.file && pattern[0] != '#')
    text_printf(&out->text, "#line %d %s\n", out->loc.line, c_string(ptx_file_name(out->loc.file)));
  if (pattern[0] == '}') out->depth--;
  enum { INDENTED_LEVELS = 32 }; // each ELSE IF or CASE is a level, and there may be thousands
  text_printf(&out->text, "%*s", pattern[0] == '#' ? 0 : 2 * (out->depth % INDENTED_LEVELS), "");
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&out->text, pattern, arguments);
  va_end(arguments);
  if (pattern[strlen(pattern) - 1] == '{') out->depth++;
  text_add(&out->text, "\n");
}

const char *c_type(const IrType *type) {
  if (type->kind != IR_POINTER) return type->name;
  const char *tag = type->element->kind == IR_STRUCT ? "struct " : ""; // it may not be defined yet
  return format("%s%s%s *", type->is_volatile ? "volatile " : "", tag, c_type(type->element));
}

// A kernel's scalar parameters are copied down a chain of calls; all else that a function captures goes by address.
static bool is_passed_by_address(const IrVariable *variable) {
  return variable->owner || variable->type->kind >= IR_ARRAY;
}

static const char *c_variable(const Output *out, const IrVariable *variable) {
  if (variable->storage == IR_SHARED)
    return format("CUFC_SHARED(t, %s, %s, %lld)", c_type(variable->type), variable->name, (long long)variable->offset);
  bool captured = out->function && variable->owner != out->function && variable->storage != IR_TABLE;
  return captured && is_passed_by_address(variable) ? format("(*%s)", variable->name) : variable->name;
}

static const char *c_number(const IrExpr *number) {
  const char *type = c_type(number->type);
  if (number->type->kind != IR_REAL) {
    if (number->integer == INT64_MIN) return "(-9223372036854775807LL - 1)";
    if (number->type == I4 && number->integer >= 0) return format("%lld", (long long)number->integer);
    return format("((%s)%lldLL)", type, (long long)number->integer);
  }
  if (isnan(number->real)) return format("((%s)cufc_nan())", type);
  if (isinf(number->real)) return format("((%s)%scufc_infinity())", type, number->real < 0 ? "-" : "");
  return format("((%s)%.17e)", type, number->real);
}

const char *c_call(const Output *out, const IrFunction *function, StringList first) {
  FOR_EACH(variable, function->captured) {
    const char *value = c_variable(out, variable);
    PUSH(first, is_passed_by_address(variable) ? format("(%s *)&%s", c_type(variable->type), value) : value);
  }
  return format("%s(t%s%s)", function->name, first.count ? ", " : "", join(first, ", "));
}

static void add_expr(Text *text, const Output *out, const IrExpr *expr);

// Writes the pattern, with each `$` replaced by the next operand.
static void add_pattern(Text *text, const Output *out, const IrExpr *expr, const char *pattern) {
  FOR_EACH(operand, expr->operands) {
    size_t length = strcspn(pattern, "$");
    text_append(text, pattern, length);
    add_expr(text, out, operand);
    pattern += length + 1;
  }
  text_add(text, pattern);
}

static void add_expr(Text *text, const Output *out, const IrExpr *expr) {
  // C widens small integers to int, so results are narrowed again.
  const char *narrow = expr->type->kind == IR_INTEGER && expr->type->size < 4 ? format("(%s)", expr->type->name) : "";
  StringList operands = {0};
  if (expr->kind == IR_BUILTIN || expr->kind == IR_CALL) {
    FOR_EACH(operand, expr->operands) PUSH(operands, c_expr(out, operand));
  }
  switch (expr->kind) {
  case IR_NUMBER: text_add(text, c_number(expr)); break;
  case IR_STRING: text_printf(text, "((cufc_i1 *)%s)", c_string_literal(expr->text, (size_t)expr->integer)); break;
  case IR_VARIABLE: text_add(text, c_variable(out, expr->variable)); break;
  case IR_UNARY: add_pattern(text, out, expr, format("%s(%s$)", narrow, expr->text)); break;
  case IR_BINARY: add_pattern(text, out, expr, format("%s($ %s $)", narrow, expr->text)); break;
  case IR_SELECT: add_pattern(text, out, expr, "($ ? $ : $)"); break;
  case IR_CAST: add_pattern(text, out, expr, format("((%s)$)", c_type(expr->type))); break;
  case IR_LOAD: add_pattern(text, out, expr, "(*$)"); break;
  case IR_ADDRESS: add_pattern(text, out, expr, "(&$)"); break;
  case IR_FIELD: add_pattern(text, out, expr, format("$.%s", expr->text)); break;
  case IR_OFFSET: add_pattern(text, out, expr, "($ + $)"); break;
  case IR_THREAD: text_add(text, "t"); break;
  case IR_BUILTIN: text_printf(text, "cufc_%s(%s)", expr->text, join(operands, ", ")); break;
  case IR_CALL: text_add(text, c_call(out, expr->function, operands)); break;
  }
}

const char *c_expr(const Output *out, const IrExpr *expr) {
  Text text = {0};
  add_expr(&text, out, expr);
  return text_string(&text);
}

static const char *c_assignment(const Output *out, const IrStatement *statement) {
  const char *value = c_expr(out, statement->value);
  return statement->target ? format("%s = %s", c_expr(out, statement->target), value) : value;
}

static void emit_block(Output *out, IrBlock block);

static void emit_compound(Output *out, const IrStatement *statement) {
  StringList steps = {0};
  bool braced = statement->kind != IR_SCOPE;
  FOR_EACH(inner, statement->body) braced |= inner->kind == IR_SCRATCH;
  if (statement->kind == IR_LOOP) {
    FOR_EACH(step, statement->other) PUSH(steps, c_assignment(out, step));
    const char *hint = statement->stays_rolled ? "CUFC_ROLLED " : statement->is_parallel ? "CUFC_PARALLEL_1 " : "";
    line(out, "%sfor (; %s; %s) {", hint, c_expr(out, statement->value), join(steps, ", "));
  }
  if (statement->kind == IR_IF) line(out, "if (%s) {", c_expr(out, statement->value));
  if (statement->kind == IR_SCOPE && braced) line(out, "{");
  emit_block(out, statement->body);
  if (statement->kind == IR_IF && statement->other.count) {
    line(out, "} else {");
    emit_block(out, statement->other);
  }
  if (braced) line(out, "}");
}

static void emit_block(Output *out, IrBlock block) {
  FOR_EACH(statement, block) {
    out->loc = statement->loc;
    switch (statement->kind) {
    case IR_ASSIGN: line(out, "%s;", c_assignment(out, statement)); break;
    case IR_LABEL: line(out, "label_%d:;", statement->label); break;
    case IR_GOTO: line(out, "goto label_%d;", statement->label); break;
    case IR_SCRATCH:
      line(out, "CUFC_SCRATCH(t, %s, %s, %s);", statement->target->variable->name, c_expr(out, statement->value),
           c_string(format("%s:%d", statement->loc.file, statement->loc.line)));
      break;
    default: emit_compound(out, statement); break;
    }
  }
}

static const char *c_heading(const IrFunction *function) {
  Text text = {0};
  if (function->never_inline) text_add(&text, "__attribute__((noinline)) ");
  text_printf(&text, "%s %s %s(CufcThread *t", function->always_inline ? "CUFC_ALWAYS_INLINE" : "CUFC_FUNCTION",
              function->result ? c_type(function->result->type) : "void", function->name);
  FOR_EACH(parameter, function->parameters) text_printf(&text, ", %s %s", c_type(parameter->type), parameter->name);
  FOR_EACH(variable, function->captured)
    text_printf(&text, ", %s %s%s", c_type(variable->type), is_passed_by_address(variable) ? "*" : "", variable->name);
  return format("%s)", text.data);
}

void emit_function(Output *out, const IrFunction *function, const IrFunction *owner) {
  out->function = owner;
  emit_debug_names(out, function, DEBUG_DEFINE);
  out->loc = function->loc;
  line(out, "%s {", c_heading(function));
  out->loc = NOWHERE;
  // Declared before any label, since C++ does not let a goto pass a declaration.
  FOR_EACH(local, function->locals) line(out, "%s %s;", c_type(local->type), local->name);
  emit_debug_names(out, function, DEBUG_DECLARE);
  emit_block(out, function->body);
  if (function->result) line(out, "return %s;", function->result->name);
  line(out, "}");
  emit_debug_names(out, function, DEBUG_UNDEFINE);
  out->function = NULL;
}

// An array is wrapped in a struct so that it can be assigned. What is empty in Fortran is left out of its parent.
static void emit_type(Output *out, const IrType *type) {
  line(out, "typedef struct %s {", type->name);
  if (!type->size) line(out, "char empty;");
  if (type->size && type->kind == IR_ARRAY) line(out, "%s item[%lld];", c_type(type->element), (long long)type->count);
  FOR_EACH(field, type->fields)
    if (field.type->size) line(out, "%s %s;", c_type(field.type), field.name);
  line(out, "} %s;", type->name);
}

static void emit_global(Output *out, const IrVariable *variable) {
  if (variable->storage == IR_SHARED) {
    line(out, "CUFC_SHARED_DECLARE(%s, %s);", c_type(variable->type), variable->name);
    return;
  }
  StringList values = {0};
  FOR_EACH(value, variable->values) PUSH(values, c_expr(out, value));
  line(out, "CUFC_TABLE %s %s = {{%s}};", c_type(variable->type), variable->name, join(values, ", "));
}

const char *emit_module(const IrModule *module, bool is_for_debugger) {
  Output out = {.is_for_debugger = is_for_debugger};
  line(&out, "typedef %s cufc_last_index;", module->has_unchecked_offsets ? "cufc_i8" : "cufc_index");
  FOR_EACH(type, module->types) line(&out, "struct %s;", type->name);
  FOR_EACH(type, module->types) emit_type(&out, type);
  FOR_EACH(variable, module->globals) emit_global(&out, variable);
  FOR_EACH(function, module->functions)
    function->linkage >= IR_IMPORTED ? emit_import(&out, function) : line(&out, "%s;", c_heading(function));
  FOR_EACH(function, module->functions)
    if (function->linkage < IR_IMPORTED) emit_function(&out, function, function);
  if (is_for_debugger) allow_for_scalars(module);
  FOR_EACH(kernel, module->kernels) emit_kernel(&out, kernel, kernel_index);
  emit_linkage(&out, module);
  return text_string(&out.text);
}
