// Formatted output from device code. A constant format becomes a table of the CufcEdits that prelude_text.h carries
// out.
#include "lower/internal.h"

#include <ctype.h>

enum { OUTPUT_WORDS = 32, MOST_EDITS = 4096, DEEPEST_GROUP = 32 }; // the first is the size of a CufcOutput

typedef struct {
  int code, width, digits, exponent;
} Edit;

typedef struct {
  const char *at;
  VEC(Edit) edits;
  Edit end;
} Format;

static int peek(Format *format) {
  format->at += strspn(format->at, " \t");
  return toupper((unsigned char)*format->at);
}

static bool accept(Format *format, int c) {
  if (peek(format) != c) return false;
  format->at++;
  return true;
}

static int number_or(Format *format, int otherwise) {
  int value = isdigit(peek(format)) ? 0 : otherwise;
  while (isdigit(peek(format)) && value <= MOST_EDITS) value = 10 * value + (*format->at++ - '0');
  return value;
}

static _Noreturn void refuse_edit(const char *at) {
  refuse(NOWHERE,
         "device code cannot follow this format from '%s': it has I, B, O, Z, F, E, ES, D and G with widths, "
         "and A, L, X, /, : and strings",
         at);
}

static void parse_string(Format *format) {
  const char *start = format->at++;
  for (; *format->at != *start || *++format->at == *start; format->at++) {
    if (!*format->at) refuse_edit(start);
    PUSH(format->edits, (Edit){'"', (unsigned char)*format->at, -1, -1});
  }
}

static Edit parse_descriptor(Format *format) {
  Edit edit = {peek(format), -1, -1, -1};
  const char *start = format->at++;
  if (!edit.code || !strchr("ABDEFGILOZX/:", edit.code)) refuse_edit(start);
  if (strchr("X/:", edit.code)) return (Edit){edit.code, 1, -1, -1};
  if (edit.code == 'E' && accept(format, 'S')) edit.code = 'S';
  edit.width = number_or(format, -1);
  if (accept(format, '.')) edit.digits = number_or(format, -1);
  if (strchr("EGS", edit.code) && accept(format, 'E')) edit.exponent = number_or(format, -1);
  bool needs_digits = strchr("DEFS", edit.code) || (edit.code == 'G' && edit.width);
  if ((edit.width < 0 && edit.code != 'A') || (needs_digits && edit.digits < 0)) refuse_edit(start);
  return edit;
}

static void parse_group(Format *format, int depth) {
  while (!accept(format, ')')) {
    if (accept(format, ',')) continue;
    bool unlimited = accept(format, '*');
    int repeats = number_or(format, 1);
    int first = format->edits.count;
    if (depth < DEEPEST_GROUP && accept(format, '(')) {
      parse_group(format, depth + 1);
      if (!depth) format->end = (Edit){unlimited ? '*' : ')', first, -1, -1};
    } else if (peek(format) == '"' || peek(format) == '\'') {
      parse_string(format);
    } else {
      PUSH(format->edits, parse_descriptor(format));
    }
    int count = format->edits.count - first;
    if (first + (int64_t)count * repeats > MOST_EDITS) refuse(NOWHERE, "this format is too long for device code");
    for (int i = 0; i < count * (repeats - 1); i++) PUSH(format->edits, format->edits.items[first + i]);
  }
}

static IrExpr *edit_table(const char *text) {
  Format format = {.at = text, .end = {')', 0, -1, -1}};
  if (!accept(&format, '(')) refuse_edit(text);
  parse_group(&format, 0);
  bool takes_items = false;
  for (int i = format.end.width; i < format.edits.count; i++)
    takes_items |= isalpha(format.edits.items[i].code) && format.edits.items[i].code != 'X';
  if (!takes_items) format.end.code = 'N'; // which no item suits, where going round again would never end
  PUSH(format.edits, format.end);
  IrVariable *table = ir_variable("format", ir_array(I4, 4 * (int64_t)format.edits.count), IR_TABLE, NULL);
  FOR_EACH(edit, format.edits) {
    const int parts[] = {edit.code, edit.width, edit.digits, edit.exponent};
    for (int i = 0; i < COUNT_OF(parts); i++) PUSH(table->values, ir_int(parts[i]));
  }
  return ir_address(ir_use(table));
}

static const char *format_text(Term *given) {
  const Value *value = fold(given);
  if (value && !value->rank && value->type.class == TYPE_CHARACTER) return value->elements.items[0].text;
  int64_t label;
  const char *text = fold_integer(given, &label) ? labelled_format(frame->scope->unit, label) : NULL;
  if (!text)
    refuse(term_location(given), "in device code a format must be *, a constant string or the label of a FORMAT");
  return text;
}

static void put(IrExpr *output, const char *what, IrExpr *value, IrExpr *size) {
  ir_do(IR_BUILTIN(ir_void(), format("output_%s", what), ir_thread(), output, site(), value, size));
}

static void put_operand(IrExpr *output, const Operand *array) {
  Operand *item = element(array, open_nest(array));
  Type type = item->type;
  IrExpr *value = type.class <= TYPE_LOGICAL ? ir_hold(load_as(item, type_of(type.class, 8))) : NULL;
  switch (type.class) {
  case TYPE_INTEGER: put(output, "integer", value, ir_int(type.kind)); break;
  case TYPE_REAL: put(output, "real", value, ir_int(type.kind)); break;
  case TYPE_LOGICAL: put(output, "logical", value, ir_int(type.kind)); break;
  case TYPE_CHARACTER: put(output, "text", item->address, item->length); break;
  case TYPE_COMPLEX:
    for (int part = 0; part < 2; part++) put(output, "real", ir_field(value, part), ir_int(type.kind));
    break;
  case TYPE_DERIVED:
    item = in_memory(item);
    FOR_EACH(component, type.derived->components) put_operand(output, component_of(item, component));
    break;
  default: refuse(NOWHERE, "%s cannot be printed", type_name(type));
  }
  close_nest(array);
}

static void put_item(IrExpr *output, Term *item) {
  if (item->kind != TERM_IMPLIED_DO) {
    put_operand(output, evaluate(item));
    return;
  }
  open_do(item, evaluate(item->source->variable->term));
  for (int i = 3; i < item->operands.count; i++) put_item(output, operand(item, i));
  ir_close();
}

void lower_formatted(const Stmt *statement, Term *given, bool advances) {
  IrExpr *room = ir_address(ir_local("output", ir_array(I8, OUTPUT_WORDS)));
  IrExpr *output = IR_BUILTIN(ir_pointer(ir_void(), false), "output_at", room);
  ir_do(IR_BUILTIN(ir_void(), "output_begin", output, edit_table(format_text(given))));
  FOR_EACH(item, statement->exprs) put_item(output, item->term);
  ir_do(IR_BUILTIN(ir_void(), "output_end", output, ir_int(advances)));
}
