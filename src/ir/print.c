// The IR as text, for --dump=ir.
#include "ir/ir.h"

#include <stdio.h>

static const char *type_text(const IrType *type) {
  return type->kind == IR_POINTER ? format("%s*", type_text(type->element)) : type->name;
}

static const char *expr_text(const IrExpr *expr) {
  static const char *const words[] = {[IR_SELECT] = "select",
                                      [IR_LOAD] = "load",
                                      [IR_ADDRESS] = "address",
                                      [IR_OFFSET] = "offset",
                                      [IR_THREAD] = "thread"};
  StringList operands = {0};
  FOR_EACH(inner, expr->operands) PUSH(operands, expr_text(inner));
  const char *list = join(operands, ", ");
  switch (expr->kind) {
  case IR_NUMBER: return ir_is_constant(expr) ? format("%lld", (long long)expr->integer) : format("%.17g", expr->real);
  case IR_STRING: return format("string(%lld)", (long long)expr->integer);
  case IR_VARIABLE: return expr->variable->name;
  case IR_BINARY: return format("(%s)", join(operands, format(" %s ", expr->text)));
  case IR_FIELD: return format("%s.%s", list, expr->text);
  case IR_CAST: return format("%s(%s)", type_text(expr->type), list);
  case IR_CALL: return format("%s(%s)", expr->function->name, list);
  case IR_UNARY:
  case IR_BUILTIN: return format("%s(%s)", expr->text, list);
  default: return format("%s(%s)", words[expr->kind], list);
  }
}

static void print_block(IrBlock block, int depth) {
  static const char *const words[] = {
      [IR_ASSIGN] = "",      [IR_IF] = "if ",     [IR_LOOP] = "while ",     [IR_SCOPE] = "scope",
      [IR_LABEL] = "label ", [IR_GOTO] = "goto ", [IR_SCRATCH] = "scratch "};
  FOR_EACH(statement, block) {
    printf("%*s%s", 2 * depth, "", words[statement->kind]);
    if (statement->target) printf("%s = ", expr_text(statement->target));
    if (statement->value) printf("%s", expr_text(statement->value));
    if (statement->kind == IR_LABEL || statement->kind == IR_GOTO) printf("%d", statement->label);
    puts(statement->is_parallel ? ", in any order" : "");
    print_block(statement->body, depth + 1);
    if (statement->other.count) printf("%*s%s\n", 2 * depth, "", statement->kind == IR_IF ? "else" : "next");
    print_block(statement->other, depth + 1);
  }
}

void ir_print(const IrModule *module, const char *stage) {
  FOR_EACH(function, module->functions) {
    StringList parameters = {0};
    FOR_EACH(parameter, function->parameters)
      PUSH(parameters, format("%s %s", type_text(parameter->type), parameter->name));
    printf("function %s(%s), after %s\n", function->name, join(parameters, ", "), stage);
    print_block(function->body, 1);
  }
}
