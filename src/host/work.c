// The declarations and statements that surround a rewritten statement, and pieces of text to build them from.
#include "host/internal.h"

Work *work;

void begin_work(Scope *scope, Location loc) { work = NEW(Work, .scope = scope, .loc = loc); }

static void add_formatted(StringList *list, const char *pattern, va_list arguments) {
  Text text = {0};
  text_vprintf(&text, pattern, arguments);
  if (text.length) PUSH(*list, text.data);
}

void before(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  add_formatted(&work->before, pattern, arguments);
  va_end(arguments);
}

void after(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  add_formatted(&work->after, pattern, arguments);
  va_end(arguments);
}

void finish_pending_since(int count) {
  for (; work->after.count > count; work->after.count--) PUSH(work->before, LAST(work->after));
}

// A function's arguments must be copied back before the statement goes on to change them.
void settle(Term *value) {
  StringList pending = work->after;
  bool needed = false;
  FOR_EACH(line, pending) needed |= !equal(line, end_associate);
  if (!needed || work->repeated || value->type.class == TYPE_UNKNOWN || value->kind == TERM_SYMBOL ||
      returns_pointer(value))
    return;
  work->after = (StringList){0};
  FOR_EACH(line, pending)
    if (equal(line, end_associate)) PUSH(work->after, line);
  splice(value->source->span, "%s", held_value(value, text_of(value), value->type));
  for (int i = pending.count - 1; i >= 0; i--)
    if (!equal(pending.items[i], end_associate)) PUSH(work->before, pending.items[i]);
}

static bool has_block(void) { return work->uses.count || work->declarations.count; }
bool has_work(void) { return has_block() || work->before.count || work->after.count || work->replaces; }

const char *opening_lines(void) {
  StringList lines = {0};
  if (has_block()) PUSH(lines, "block");
  FOR_EACH(line, work->uses) PUSH(lines, line);
  FOR_EACH(line, work->declarations) PUSH(lines, line);
  FOR_EACH(line, work->before) PUSH(lines, line);
  return join(lines, "\n");
}

const char *closing_lines(void) {
  StringList lines = {0};
  for (int i = work->after.count - 1; i >= 0; i--) PUSH(lines, work->after.items[i]);
  if (has_block()) PUSH(lines, "end block");
  return join(lines, "\n");
}

const char *new_name(void) {
  static int count;
  return format("cufc__%d", ++count);
}

bool is_temporary(const char *text) {
  return starts_with(text, "cufc__") && !text[strlen("cufc__") + strspn(text + strlen("cufc__"), "0123456789")];
}

const char *deferred_shape(int rank) {
  static const char colons[] = ":,:,:,:,:,:,:,:,:,:,:,:,:,:,:";
  return rank ? format("(%.*s)", 2 * rank - 1, colons) : "";
}

const char *new_variable(const char *declaration, int deferred_rank) {
  const char *name = new_name();
  PUSH(work->declarations, format("%s :: %s%s", declaration, name, deferred_shape(deferred_rank)));
  return name;
}

const char *call_site(void) {
  return format("%s//@nul", string_literal(format("%s:%d", work->loc.file, work->loc.line)));
}

const char *long_array(StringList items) {
  return items.count ? format("[integer(8) :: %s]", join(items, ", ")) : "[0_8]";
}

const char *runtime_twin(Type type) { return has_procedures(type) || is_parameterized(type.derived) ? "_object" : ""; }

static bool is_visible(Symbol *type) { return lookup_type(work->scope, type->name) == type; }

static bool can_import(const Symbol *type) {
  return type->owner->kind == SCOPE_MODULE && is_public(type->owner, type->name);
}

bool can_name_type(Type type) {
  if (type.class != TYPE_DERIVED) return type.class >= TYPE_INTEGER && type.class <= TYPE_CHARACTER;
  return !is_parameterized(type.derived) && (is_visible(type.derived) || can_import(type.derived));
}

static const char *derived_name(Symbol *type) {
  if (is_visible(type)) return type->name;
  const Scope *module = type->owner;
  if (!can_import(type))
    error_at(work->loc, "this needs a temporary of type '%s', which is private to '%s'", type->spelling,
             qualified_name(module));
  const char *name = new_name();
  PUSH(work->uses, format("use %s, only: %s => %s", qualified_name(module), name, type->name));
  return name;
}

const char *type_text(Type type) {
  if (type.class == TYPE_DERIVED)
    return format("%s(%s)", type.polymorphic ? "class" : "type", derived_name(type.derived));
  if (type.class == TYPE_CHARACTER) return format("character(%lld)", type.length < 0 ? 1LL : (long long)type.length);
  if (is_half(type)) return "type(@half)";
  return type_name(type);
}

const char *any_length_type_text(Type type) {
  return type.class == TYPE_CHARACTER ? format("character(:, %d)", type.kind) : type_text(type);
}

const char *c_function(const char *symbol) {
  const char *name = format("cufc__%016llx", (unsigned long long)hash_string(symbol));
  add_once(unit_scope(work->scope), SLOT_DECLARATIONS,
           format("interface\nsubroutine %s() bind(c, name='%s')\nend subroutine\nend interface", name, symbol));
  return format("@c_funloc(%s)", name);
}
