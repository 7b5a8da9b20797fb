// List-directed output from device code. A record is one printf where it can be, so that threads do not interleave.
#include "lower/internal.h"

enum { MOST_ARGUMENTS = 30, MOST_UNROLLED = 12 }; // CUDA's printf takes 32

typedef struct {
  Text pattern;
  IrExprList values;
  bool after_text; // adjacent strings have no blank between them
} Record;

static void flush(Record *record) {
  if (!record->pattern.length) return;
  IrExprList arguments = {0};
  PUSH(arguments, c_text(record->pattern.data));
  FOR_EACH(value, record->values) PUSH(arguments, value);
  PUSH(arguments, NULL);
  ir_do(ir_builtin_of(ir_void(), "printf", arguments.items));
  *record = (Record){.after_text = record->after_text};
}

static void add_value(Record *record, const char *pattern, IrExpr *value) {
  if (record->values.count == MOST_ARGUMENTS) flush(record);
  text_add(&record->pattern, pattern);
  PUSH(record->values, value);
}

static void add_text(Record *record, const Operand *string) {
  if (!record->after_text) text_add(&record->pattern, " ");
  if (string->address->kind == IR_STRING && ir_is_constant(string->length)) {
    for (int64_t i = 0; i < string->length->integer; i++) {
      if (string->address->text[i] == '%') text_add(&record->pattern, "%");
      text_append(&record->pattern, &string->address->text[i], 1);
    }
    return;
  }
  Operand *ended = temporary(string->type, ir_add(string->length, ir_long(1)), 0, NULL);
  assign(ended, string);
  ir_assign(ir_load(ir_offset(ended->address, string->length)), ir_int(0));
  add_value(record, "%s", ended->address);
}

static void add_operand(Record *record, const Operand *item);

static void add_scalar(Record *record, const Operand *item) {
  static const char *const integers[] = {[1] = " %4lld", [2] = " %6lld", [4] = " %11lld", [8] = " %20lld"};
  Type type = item->type;
  Type wide = type_of(type.class, 8);
  bool is_double = type.kind == 8;
  IrExpr *value = type.class <= TYPE_LOGICAL ? ir_hold(load_as(item, wide)) : NULL;
  switch (type.class) {
  case TYPE_INTEGER: add_value(record, integers[type.kind], value); break;
  case TYPE_REAL: add_value(record, is_double ? " %#24.17G" : " %#15.9G", value); break;
  case TYPE_LOGICAL: add_value(record, " %c", ir_select(value, ir_int('T'), ir_int('F'))); break;
  case TYPE_COMPLEX:
    add_value(record, is_double ? " (%#.17G" : " (%#.9G", ir_field(value, 0));
    add_value(record, is_double ? ",%#.17G)" : ",%#.9G)", ir_field(value, 1));
    break;
  case TYPE_CHARACTER: add_text(record, item); break;
  case TYPE_DERIVED:
    item = item->address ? item : copy_of(item, type);
    FOR_EACH(component, type.derived->components) add_operand(record, component_of(item, component));
    return;
  default: refuse(NOWHERE, "%s cannot be printed", type_name(type));
  }
  record->after_text = type.class == TYPE_CHARACTER;
}

static void add_operand(Record *record, const Operand *item) {
  IrExpr *size = size_of(item);
  if (ir_is_constant(size) && size->integer <= MOST_UNROLLED) {
    for (int64_t n = 0; n < size->integer; n++) add_scalar(record, nth_element(item, n));
    return;
  }
  flush(record);
  add_scalar(record, element(item, open_nest(item)));
  flush(record);
  close_nest(item);
}

static void add_item(Record *record, Term *item) {
  if (item->kind != TERM_IMPLIED_DO) {
    add_operand(record, evaluate(item));
    return;
  }
  flush(record);
  open_do(item, evaluate(item->source->variable->term));
  for (int i = 3; i < item->operands.count; i++) add_item(record, operand(item, i));
  flush(record);
  ir_close();
}

// The device has one stream of output, so unit 0 goes there too.
static bool is_standard_output(Expr *unit) {
  int64_t number;
  return unit->kind == EXPR_STAR || (fold_integer(unit->term, &number) && (number == 6 || number == 0));
}

static bool is_text(Term *term, const char *text) {
  const Value *value = term->type.class == TYPE_CHARACTER && !term->rank ? fold(term) : NULL;
  return value && strcasecmp(value->elements.items[0].text, text) == 0;
}

// OpenACC programs leave such lines in their loops, to report what should never happen. If it does, the line is shown,
// and the program stops rather than go on without it in its file.
static void stop_unless_standard_output(Term *unit) {
  IrExpr *number = ir_hold(evaluate_long(unit));
  ir_open_if(ir_binary(ir_binary(number, "!=", ir_long(6)), "&&", ir_binary(number, "!=", ir_long(0))));
  ir_do(IR_BUILTIN(ir_void(), "fail", ir_thread(), site(),
                   c_text("the device can write only to standard output, and not to this unit")));
  ir_close();
}

void lower_output(Stmt *statement) {
  bool prints = equal(statement->name, "print");
  if (!prints && !equal(statement->name, "write"))
    refuse(NOWHERE, "device code can PRINT and WRITE, but not '%s'", statement->name);
  const Expr *given = NULL;
  Term *unit = NULL;
  bool advances = true;
  FOR_EACH(specifier, statement->specifiers) {
    Name keyword = specifier->keyword;
    if (!keyword) keyword = prints || specifier_index ? "fmt" : "unit";
    if (equal(keyword, "fmt")) {
      given = specifier;
    } else if (equal(keyword, "advance") && (is_text(specifier->term, "no") || is_text(specifier->term, "yes"))) {
      advances = is_text(specifier->term, "yes");
    } else if (equal(keyword, "unit") && is_standard_output(specifier)) {
      continue;
    } else if (equal(keyword, "unit") && specifier->term->type.class == TYPE_INTEGER && takes_host_procedures) {
      unit = specifier->term;
    } else {
      refuse(span_location(specifier->span),
             "device code can write only to unit *, 6 or 0, with a format and a constant ADVANCE");
    }
  }
  if (!given) refuse(NOWHERE, "device code has no unformatted output: use PRINT * or WRITE(*, *)");
  ir_cursor.function->flags |= CUFC_PRINTS;
  if (given->kind == EXPR_STAR) {
    Record record = {0};
    FOR_EACH(item, statement->exprs) add_item(&record, item->term);
    text_add(&record.pattern, "\n");
    flush(&record);
  } else {
    lower_formatted(statement, given->term, advances);
  }
  if (unit) stop_unless_standard_output(unit);
}
