// Constants in device code, and the initial values of its local variables.
#include "lower/constant.h"

#include <math.h>
#include <stdlib.h>

static Map overflows; // from an IR number
static int open_constants;

static _Noreturn void refuse_overflow(const Overflow *overflow) {
  const Term *term = overflow->term;
  const char *text =
      format("'%s' overflows %s, so host and device could disagree on its value; compute it in a wider kind",
             term_text(term), type_name(term->type));
  // A module's summary has no lines for its declarations.
  refuse(term->scope->is_loaded ? NOWHERE : term_location(term), "%s", text);
}

void check_conversion(const IrExpr *value) {
  const Overflow *overflow = value ? map_get(&overflows, value) : NULL;
  if (overflow) refuse_overflow(overflow);
}

bool is_in_named_constant(void) { return open_constants; }

static IrExpr *number(Type type, Scalar scalar) {
  if (type.class == TYPE_REAL && type.kind == 2)
    return convert(ir_float(ir_real(8), scalar.re), type_of(TYPE_REAL, 8), type);
  IrType *held = value_type(type);
  if (type.class == TYPE_REAL) return ir_float(held, scalar.re);
  if (type.class != TYPE_COMPLEX) return ir_number(held, scalar.integer);
  return IR_BUILTIN(held, format("make_%s", held->suffix), ir_float(ir_real(type.kind), scalar.re),
                    ir_float(ir_real(type.kind), scalar.im));
}

static Operand *scalar_constant(Type type, Scalar scalar) {
  if (type.class == TYPE_CHARACTER)
    return memory_operand(type, ir_string(scalar.text, type.length), ir_long(type.length));
  if (scalar.overflow && !scalar.overflow->is_wrapped) refuse_overflow(scalar.overflow);
  if (type.class != TYPE_DERIVED) {
    IrExpr *value = number(type, scalar);
    if (scalar.overflow) map_put(&overflows, value, (void *)scalar.overflow);
    return value_operand(type, value);
  }
  Operand *object = temporary(type, NULL, 0, NULL);
  FOR_EACH(component, type.derived->components)
    assign(component_of(object, component), constant_operand(scalar.components[component_index]));
  return object;
}

// Numbers go in a table that all threads read. Complex ones are stored as their parts.
static IrExpr *table_of(const Value *value) {
  static Map tables;
  IrVariable *table = map_get(&tables, value);
  if (table) return ir_address(ir_use(table));
  Type type = value->type;
  bool is_complex = type.class == TYPE_COMPLEX;
  if (is_complex) type.class = TYPE_REAL;
  table =
      ir_variable("table", ir_array(value_type(type), (int64_t)value->elements.count << is_complex), IR_TABLE, NULL);
  FOR_EACH(scalar, value->elements) {
    if (scalar.overflow && !scalar.overflow->is_wrapped) refuse_overflow(scalar.overflow);
    PUSH(table->values, number(type, scalar));
    if (is_complex) PUSH(table->values, number(type, (Scalar){.re = scalar.im}));
  }
  map_put(&tables, value, table);
  return ir_address(ir_use(table));
}

Operand *constant_operand(const Value *value) {
  Type type = value->type;
  if (!value->rank) return scalar_constant(type, value->elements.items[0]);
  Dimension shape[CUFC_MAX_RANK] = {0};
  for (int i = 0; i < value->rank; i++) shape[i].extent = ir_long(value->extent[i]);
  if (value->elements.count && type.class <= TYPE_LOGICAL && value_type(type) != ir_real(2)) {
    Operand *array = memory_operand(type, ir_cast(ir_pointer(value_type(type), false), table_of(value)), NULL);
    set_contiguous(array, value->rank, shape);
    return array;
  }
  Operand *array = temporary(type, type.class == TYPE_CHARACTER ? ir_long(type.length) : NULL, value->rank, shape);
  Operand *flat = flattened(array);
  FOR_EACH(scalar, value->elements)
    assign(element(flat, (IrExpr *[]){ir_long(scalar_index)}), scalar_constant(type, scalar));
  return array;
}

typedef struct {
  Term *term;
  Operand *value;
} Evaluation;

static void attempt_evaluation(void *context) {
  Evaluation *evaluation = context;
  evaluation->value = evaluate(evaluation->term);
}

// One that sema could not evaluate is computed where it is used.
Operand *named_constant(Symbol *symbol) {
  Term *initial = initial_term(symbol);
  if (symbol->value) {
    Operand *constant = constant_operand(symbol->value);
    for (int i = 0; i < symbol->rank; i++)
      if (symbol->bounds[i].lower) constant->dimensions[i].lower = evaluate_long(symbol->bounds[i].lower);
    return constant;
  }
  if (!initial || initial->kind == TERM_UNKNOWN || open_constants > 100)
    refuse(NOWHERE, "cufc cannot work out the value of '%s'", symbol->spelling);
  Evaluation evaluation = {.term = initial};
  open_constants++;
  attempt(attempt_evaluation, &evaluation);
  open_constants--;
  Operand *value = evaluation.value;
  if (!value) abandon();
  Dimension *shape = declared_shape(symbol);
  for (int i = 0; i < symbol->rank && i < value->rank; i++)
    if (!shape[i].extent) shape[i].extent = extent_of(value, i);
  Operand *constant =
      temporary(symbol->type, symbol->type.length < 0 ? value->length : declared_length(symbol), symbol->rank, shape);
  assign(constant, value);
  return constant;
}

// The values of a DATA statement, one for each scalar that it sets.
static TermList data_values(const Expr *list) {
  enum { MOST_VALUES = 1 << 19 }; // the bytes that CUDA allows a thread
  TermList values = {0};
  FOR_EACH(item, list->items) {
    bool repeated = item->kind == EXPR_BINARY && equal(item->text, "*");
    int64_t count = 1;
    if (repeated && !fold_integer(item->left->term, &count))
      refuse(span_location(item->span), "this repeat count is not a constant");
    if (count > MOST_VALUES - values.count)
      refuse(span_location(item->span), "in device code a DATA statement may give at most %d values", MOST_VALUES);
    for (int64_t i = 0; i < count; i++) PUSH(values, repeated ? item->right->term : item->term);
  }
  return values;
}

// Sets what `object` lists of `symbol`, from the values that `next` has not yet passed.
static void apply_data(const Symbol *symbol, Term *object, TermList values, int *next) {
  if (object->kind != TERM_IMPLIED_DO) {
    int64_t count = static_size(object);
    if (!is_variable(object) || count < 0 || *next + count > values.count)
      refuse(term_location(object), "DATA must give one value to each element of a variable of constant size");
    const Operand *target = root_symbol(object) == symbol ? evaluate(object) : NULL;
    for (int64_t i = 0; i < count && target; i++) assign(nth_element(target, i), evaluate(values.items[*next + i]));
    *next += (int)count;
    return;
  }
  int64_t limits[] = {0, 0, 1};
  for (int i = 0; i < COUNT_OF(limits); i++)
    if (operand(object, i) && (!fold_integer(operand(object, i), &limits[i]) || !limits[2]))
      refuse(term_location(object), "in device code the limits of an implied DO in DATA must be constants");
  for (int64_t at = limits[0]; limits[2] > 0 ? at <= limits[1] : at >= limits[1]; at += limits[2]) {
    Frame *outside = frame;
    frame = NEW(Frame, .scope = outside->scope, .host = outside);
    bind_symbol(object->symbol, value_operand(type_of(TYPE_INTEGER, 8), ir_long(at)));
    for (int i = 3; i < object->operands.count; i++) apply_data(symbol, operand(object, i), values, next);
    frame = outside;
  }
}

void apply_initial_value(Symbol *symbol, const Operand *variable) {
  if (symbol->initial) assign(variable, evaluate(initial_term(symbol)));
  bind_symbol(symbol, copy_operand(variable));
  FOR_EACH(statement, symbol->data_statements) {
    // That of a host procedure was left to the host compiler until now.
    FOR_EACH(list, statement->exprs) {
      FOR_EACH(item, list->items) resolve(statement->scope, item);
    }
    for (int i = 0; i + 1 < statement->exprs.count; i += 2) {
      TermList values = data_values(statement->exprs.items[i + 1]);
      int next = 0;
      FOR_EACH(object, statement->exprs.items[i]->items) apply_data(symbol, object->term, values, &next);
    }
  }
}

static const char *initial_setting(Type type, const CodeRules *rules) {
  switch (type.class) {
  case TYPE_INTEGER: return rules->initial_integer;
  case TYPE_REAL:
  case TYPE_COMPLEX: return rules->initial_real;
  case TYPE_LOGICAL: return rules->initial_logical;
  case TYPE_CHARACTER: return rules->initial_character;
  default: return rules->initializes_derived ? "" : NULL;
  }
}

static Scalar initial_number(const char *setting) {
  double real = strstr(setting, "nan")   ? NAN
                : equal(setting, "inf")  ? INFINITY
                : equal(setting, "-inf") ? -INFINITY
                                         : 0;
  return (Scalar){.integer = equal(setting, "true") ? 1 : strtoll(setting, NULL, 10), .re = real, .im = real};
}

void apply_initial_flags(const Operand *variable, const CodeRules *rules) {
  Type type = variable->type;
  const char *setting = initial_setting(type, rules);
  if (!setting) return;
  Operand *scalar = element(variable, open_nest(variable));
  if (type.class == TYPE_DERIVED) {
    FOR_EACH(component, type.derived->components) {
      Operand *part = component_of(scalar, component);
      part->descriptor ? store_descriptor(part->descriptor, NULL) : apply_initial_flags(part, rules);
    }
  } else if (type.class == TYPE_CHARACTER) {
    ir_assign(ir_load(ir_offset(scalar->address, ir_open_count(scalar->length))),
              ir_int(initial_number(setting).integer));
    ir_close();
  } else {
    assign(scalar, scalar_constant(type, initial_number(setting)));
  }
  close_nest(variable);
}
