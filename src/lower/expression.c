// Expressions. Scalar ones are computed at once; an elemental one over arrays waits until its elements are asked for.
#include "lower/constant.h"

#include <math.h>

IrExpr *evaluate_long(Term *term) { return load_long(evaluate(term)); }

IrExpr *truth(const Operand *scalar) {
  // nvfortran takes an integer for a condition too.
  if (scalar->type.class != TYPE_LOGICAL && scalar->type.class != TYPE_INTEGER)
    refuse(NOWHERE, "a condition must be logical, not %s", type_name(scalar->type));
  return load(scalar);
}

IrExpr *holds_or(const Operand *optional, bool otherwise) {
  if (!optional) return ir_int(otherwise);
  IrExpr *holds = ir_binary(truth(optional), "!=", ir_int(0));
  return optional->present ? ir_select(optional->present, holds, ir_int(otherwise)) : holds;
}

static const CodeRules *rules(void) { return rules_of(frame ? frame->scope : NULL); }

// C lets only unsigned arithmetic wrap round. Narrower integers are computed as ints, and so cannot overflow there.
static bool must_wrap(const IrType *type) {
  return rules()->wraps_integers && type->kind == IR_INTEGER && type->size >= 4;
}

static IrExpr *operate_wrapping(const char *name, IrExpr *left, IrExpr *right) {
  IrType *type = left->type;
  return ir_cast(type, ir_binary(ir_cast(ir_unsigned((int)type->size), left), name, ir_cast(type, right)));
}

// a * conjg(b) / abs(b)**2
static IrExpr *divide_simply(IrExpr *a, IrExpr *b) {
  const char *suffix = a->type->suffix;
  b = ir_hold(b);
  IrExpr *conjugate = ir_hold(IR_BUILTIN(b->type, format("conjg_%s", suffix), b));
  IrExpr *product = ir_hold(IR_BUILTIN(a->type, format("mul_%s", suffix), a, conjugate));
  IrExpr *re = ir_field(b, 0), *im = ir_field(b, 1);
  IrExpr *norm = ir_hold(ir_add(ir_multiply(re, re), ir_multiply(im, im)));
  return IR_BUILTIN(a->type, format("make_%s", suffix), ir_binary(ir_field(product, 0), "/", norm),
                    ir_binary(ir_field(product, 1), "/", norm));
}

static IrExpr *operate_on_complex(const char *name, IrExpr *left, IrExpr *right) {
  if (equal(name, "/") && rules()->divides_simply) return divide_simply(left, right);
  static const char *const functions[][2] = {{"+", "add"}, {"-", "sub"}, {"*", "mul"}, {"/", "div"}, {"**", "power"}};
  for (int i = 0; i < COUNT_OF(functions); i++)
    if (equal(name, functions[i][0]))
      return IR_BUILTIN(left->type, format("%s_%s", functions[i][1], left->type->suffix), left, right);
  IrExpr *same = IR_BUILTIN(I4, format("eq_%s", left->type->suffix), left, right);
  return equal(name, "==") ? same : ir_unary("!", same);
}

IrExpr *operate(const char *name, Type type, IrExpr *left, IrExpr *right) {
  static const struct {
    const char *name, *on_logicals, *on_numbers;
  } spellings[] = {{".and.", "&&", "&"},  {".or.", "||", "|"}, {".eqv.", "==", NULL},
                   {".neqv.", "!=", "^"}, {"==", "==", "=="},  {"/=", "!=", "!="},
                   {"iand", NULL, "&"},   {"ior", NULL, "|"},  {"ieor", NULL, "^"}};
  if (type.class == TYPE_COMPLEX) return operate_on_complex(name, left, right);
  if (type.class == TYPE_INTEGER && is_one_of(name, " + - * ") && must_wrap(left->type))
    return operate_wrapping(name, left, right);
  if (equal(name, "max") || equal(name, "min") || equal(name, "**"))
    return IR_BUILTIN(left->type, format("%s_%s", equal(name, "**") ? "power" : name, left->type->suffix), left, right);
  for (int i = 0; i < COUNT_OF(spellings); i++) {
    if (!equal(name, spellings[i].name)) continue;
    if (type.class != TYPE_LOGICAL)
      return spellings[i].on_numbers ? ir_binary(left, spellings[i].on_numbers, right)
                                     : ir_unary("~", ir_binary(left, "^", right));
    bool compares = strchr(spellings[i].on_logicals, '=');
    return ir_binary(compares ? ir_unary("!", left) : left, spellings[i].on_logicals,
                     compares ? ir_unary("!", right) : right);
  }
  return ir_binary(left, name, right);
}

IrExpr *identity_of(const char *name, Type type) {
  bool is_max = equal(name, "max");
  if (is_max || equal(name, "min")) {
    IrType *held = value_type(type);
    if (type.class == TYPE_REAL) return ir_float(held, is_max ? -INFINITY : INFINITY);
    int64_t huge = INT64_MAX >> (64 - 8 * type.kind);
    return ir_number(held, is_max ? -huge - 1 : huge);
  }
  int64_t value = equal(name, "*") || equal(name, ".and.") || equal(name, ".eqv.");
  return convert(ir_int(equal(name, "iand") ? -1 : value), type_of(TYPE_INTEGER, 4), type);
}

// real(2) is computed in single precision and rounded after each operation.
Type working_type(Type type) { return type.class == TYPE_REAL && type.kind == 2 ? type_of(TYPE_REAL, 4) : type; }

static Operand *apply_unary(const Term *term, const Operand *operand) {
  Type type = working_type(term->type);
  IrExpr *value = load_as(operand, type);
  if (equal(term->name, ".not.")) value = ir_unary(type.class == TYPE_LOGICAL ? "!" : "~", value);
  if (equal(term->name, "-") && must_wrap(value->type))
    value = operate_wrapping("-", ir_number(value->type, 0), value);
  else if (equal(term->name, "-"))
    value = type.class == TYPE_COMPLEX ? IR_BUILTIN(value->type, format("neg_%s", value->type->suffix), value)
                                       : ir_unary("-", value);
  return value_operand(term->type, convert(value, type, term->type));
}

// A real factor or divisor scales both parts, which is faster than a complex operation and keeps infinities.
static IrExpr *scale_complex(const Term *term, const Operand *complex, const Operand *factor) {
  IrExpr *z = ir_hold(load_as(complex, term->type));
  IrExpr *x = ir_hold(load_as(factor, type_of(TYPE_REAL, term->type.kind)));
  return IR_BUILTIN(z->type, format("make_%s", z->type->suffix), ir_binary(ir_field(z, 0), term->name, x),
                    ir_binary(ir_field(z, 1), term->name, x));
}

// The flags of this file reach the C compiler, but not those of a module from another. And the host compiler fuses
// nothing in a named constant.
static bool must_round_product(const Term *product) {
  return is_in_named_constant() || (product->scope->is_loaded && rules_of(product->scope)->never_fuses);
}

static Operand *apply_binary(Term *term, const Operand *left, const Operand *right) {
  Type type = working_type(term->operand_type);
  bool multiplies = equal(term->name, "*");
  IrExpr *value;
  if (type.class == TYPE_CHARACTER) {
    value = operate(term->name, type_of(TYPE_INTEGER, 4), compare_text(left, right), ir_int(0));
  } else if (equal(term->name, "**") && right->type.class == TYPE_INTEGER) {
    value = IR_BUILTIN(value_type(type), format("power_int_%s", value_type(type)->suffix), load_as(left, type),
                       load_long(right));
  } else if (type.class == TYPE_COMPLEX && right->type.class != TYPE_COMPLEX &&
             (multiplies || equal(term->name, "/"))) {
    value = scale_complex(term, left, right);
  } else if (type.class == TYPE_COMPLEX && left->type.class != TYPE_COMPLEX && multiplies) {
    value = scale_complex(term, right, left);
  } else {
    IrExpr *first = load_as(left, type);
    value = operate(term->name, type, first, load_as(right, type));
  }
  if (type.class == TYPE_REAL && (multiplies || equal(term->name, "**")) && must_round_product(term))
    value = ir_hold(value); // pass_fuse does not look through a variable
  return value_operand(term->type, convert(value, term->type.class == TYPE_LOGICAL ? term->type : type, term->type));
}

Operand *apply(Term *term, OperandList scalars) {
  assert(scalars.items || term->kind == TERM_CALL || term->kind == TERM_INTRINSIC);
  switch (term->kind) {
  case TERM_UNARY: return apply_unary(term, scalars.items[0]);
  case TERM_BINARY:
    return equal(term->name, "//") ? apply_text(term, scalars) : apply_binary(term, scalars.items[0], scalars.items[1]);
  case TERM_PAREN: // a test stays one expression, so that a guard is seen as such
    return term->type.class == TYPE_LOGICAL && scalars.items[0]->value ? scalars.items[0] : snapshot(scalars.items[0]);
  case TERM_CALL: return apply_call(term, scalars);
  default: return apply_intrinsic(term, scalars);
  }
}

static IrExpr *element_length(const Term *term, OperandList arguments) {
  if (term->type.length >= 0) return ir_long(term->type.length);
  if (term->kind == TERM_CALL)
    refuse(term_location(term), "in device code an elemental function needs a constant length");
  IrExpr *first = arguments.items[0]->length;
  return term->kind == TERM_BINARY ? ir_add(first, arguments.items[1]->length) : (first ? first : ir_long(1));
}

static bool may_be_absent(const Term *call, int position, const Operand *argument) {
  const Symbol *whole = argument->designator ? whole_symbol(argument->designator) : NULL;
  const Scope *callee = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  return argument->present || (whole && has(whole, ATTR(POINTER) | ATTR(ALLOCATABLE)) && callee &&
                               has(callee->dummies.items[position], ATTR(OPTIONAL)));
}

Operand *elementwise(Term *term, OperandList arguments) {
  const Operand *shape = NULL;
  FOR_EACH(argument, arguments) {
    // A constant extent is the better one to loop over, and an absent array has none.
    bool better = argument && argument->rank &&
                  (!shape || shape->present || (!argument->present && ir_is_constant(size_of(argument))));
    if (better) shape = argument;
  }
  if (!shape) return apply(term, arguments);
  Operand *result = NEW(Operand, .type = term->type, .rank = shape->rank, .term = term,
                        .dimensions = NEW_ARRAY(Dimension, shape->rank));
  for (int i = 0; i < shape->rank; i++)
    result->dimensions[i] = (Dimension){.lower = ir_long(1), .extent = extent_of(shape, i)};
  FOR_EACH(argument, arguments)
    PUSH(result->arguments,
         argument && !argument->rank && !may_be_absent(term, argument_index, argument) ? snapshot(argument) : argument);
  if (term->type.class == TYPE_CHARACTER) result->length = element_length(term, result->arguments);
  return result;
}

static bool find_synchronization(Term *term, void *found) {
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & SYNCHRONIZES) *(bool *)found = true;
  return true;
}

// Fortran does not promise it, but programs count on `i <= n .and. a(i) > 0` not touching a(i). An operand that other
// threads wait in is always evaluated.
static Operand *short_circuit(Term *term) {
  bool waits = false;
  walk_term(operand(term, 1), find_synchronization, &waits);
  IrExpr *result = ir_local("holds", value_type(term->type));
  IrExpr *left = load_as(evaluate(operand(term, 0)), term->type);
  ir_open_scope();
  IrStatement *scope = ir_cursor.open;
  IrExpr *right = load_as(evaluate(operand(term, 1)), term->type);
  ir_assign(result, operate(term->name, term->type, left, right));
  ir_close();
  if (waits || scope->body.count == 1) return value_operand(term->type, result);
  ir_cursor.block->count--;
  ir_assign(result, left);
  ir_open_if(equal(term->name, ".and.") ? result : ir_unary("!", result));
  PUSH(*ir_cursor.block, scope);
  ir_close();
  return value_operand(term->type, result);
}

static void append_items(const Operand *array, IrExpr *next, const Term *list, int first, Operand **evaluated) {
  for (int i = first; i < list->operands.count; i++) {
    Term *item = operand(list, i);
    if (item->kind == TERM_IMPLIED_DO) {
      bind_symbol(item->symbol, local_variable(item->symbol));
      open_do(item, variable(item->symbol, NOWHERE));
      append_items(array, next, item, 3, NULL);
      ir_close();
      continue;
    }
    Operand *value = evaluated && evaluated[i] ? evaluated[i] : evaluate(item);
    assign(element(array, &next), element(value, open_nest(value)));
    ir_assign(next, ir_add(next, ir_long(1)));
    close_nest(value);
  }
}

// Items whose size changes with the index are evaluated once more, just to be counted.
static IrExpr *implied_size(Term *item) {
  if (static_size(item) >= 0) return ir_long(static_size(item));
  if (item->kind != TERM_IMPLIED_DO) return size_of(evaluate(item));
  int64_t each = 0;
  for (int i = 3; i < item->operands.count && each >= 0; i++)
    each = static_size(operand(item, i)) < 0 ? -1 : each + static_size(operand(item, i));
  if (each >= 0) {
    IrExpr *step = operand(item, 2) ? evaluate_long(operand(item, 2)) : ir_long(1);
    IrExpr *trips = trip_count(evaluate_long(operand(item, 0)), evaluate_long(operand(item, 1)), step);
    return ir_multiply(ir_long(each), trips);
  }
  IrExpr *total = ir_local("total", I8);
  ir_assign(total, ir_long(0));
  bind_symbol(item->symbol, local_variable(item->symbol));
  open_do(item, variable(item->symbol, NOWHERE));
  for (int i = 3; i < item->operands.count; i++) ir_assign(total, ir_add(total, implied_size(operand(item, i))));
  ir_close();
  return ir_hold(total);
}

static Operand *evaluate_constructor(Term *term) {
  Operand **evaluated = NEW_ARRAY(Operand *, term->operands.count);
  IrExpr *size = ir_long(0);
  IrExpr *length = term->type.class == TYPE_CHARACTER && term->type.length >= 0 ? ir_long(term->type.length) : NULL;
  FOR_EACH(item, term->operands) {
    if (item->kind != TERM_IMPLIED_DO) evaluated[item_index] = evaluate(item);
    size = ir_add(size, evaluated[item_index] ? size_of(evaluated[item_index]) : implied_size(item));
    if (!length && evaluated[item_index]) length = evaluated[item_index]->length;
  }
  if (term->type.class == TYPE_CHARACTER && !length)
    refuse(term_location(term), "in device code an array of characters needs a constant length");
  Operand *array = temporary(term->type, length, 1, &(Dimension){.extent = size});
  IrExpr *next = ir_local("next", I8);
  ir_assign(next, ir_long(0));
  append_items(array, next, term, 0, evaluated);
  return array;
}

static Operand *evaluate_structure(Term *term) {
  Operand *object = temporary(term->type, NULL, 0, NULL);
  initialize(object);
  FOR_EACH(component, term->type.derived->components) {
    Term *value = operand(term, component_index);
    if (value && has(component, ATTR(ALLOCATABLE)) && !is_intrinsic(value, "null"))
      refuse(term_location(value), "device code cannot give a value to allocatable component '%s' in a constructor",
             component->spelling);
    Operand *part = value ? component_of(object, component) : NULL;
    if (part && part->descriptor) associate_pointer(part, value);
    if (part && !part->descriptor) assign(part, evaluate(value));
  }
  return object;
}

Operand *evaluate(Term *term) {
  const Value *constant = whole_symbol(term) && term->rank ? NULL : fold(term); // a named array has bounds too
  if (constant) return constant_operand(constant);
  OperandList operands = {0};
  switch (term->kind) {
  case TERM_SYMBOL:
  case TERM_COMPONENT:
  case TERM_PART:
  case TERM_SUBSCRIPT:
  case TERM_SUBSTRING: return evaluate_designator(term);
  case TERM_ARRAY: return evaluate_constructor(term);
  case TERM_STRUCTURE: return evaluate_structure(term);
  case TERM_CALL: return evaluate_call(term);
  case TERM_INTRINSIC: return evaluate_intrinsic(term);
  case TERM_BINARY:
  case TERM_UNARY:
  case TERM_PAREN:
    if (!term->rank && term->type.class == TYPE_LOGICAL && (equal(term->name, ".and.") || equal(term->name, ".or.")))
      return short_circuit(term);
    FOR_EACH(inner, term->operands) PUSH(operands, evaluate(inner));
    return elementwise(term, operands);
  default:
    refuse(term_location(term), "%s",
           term->mistake ? term->mistake : format("'%s' cannot be evaluated in device code", term_text(term)));
  }
}
