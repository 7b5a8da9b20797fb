// Names for values that generated code needs more than once, or needs to have an address.
#include "host/internal.h"

const char end_associate[] = "end associate";

static bool find_nested_data(Stmt *statement, void *found) {
  FOR_EACH(inner, statement->body) *(bool *)found |= inner->kind == STMT_DATA;
  return true;
}

static bool has_nested_data(const Unit *unit) {
  static const Unit *latest;
  static bool found;
  if (unit == latest) return found;
  latest = unit;
  found = false;
  walk_statements(unit->body, find_nested_data, &found);
  return found;
}

// A DATA statement cannot stand in a BLOCK.
const char *new_scalar(const char *type) {
  Scope *unit = unit_scope(work->scope);
  bool avoids_block = host_has_bug(BUG_DO_INDEX_IN_BLOCK) || has_nested_data(unit->unit);
  bool threads_would_share_it = host_options.openmp && has_openmp(unit->unit);
  if (!avoids_block || threads_would_share_it) return new_variable(type, 0);
  const char *name = new_name();
  add_once(unit, SLOT_DECLARATIONS, format("%s :: %s", type, name));
  return name;
}

static bool starts_with_runtime_name(const char *text) {
  return *text == '@' || (starts_with(text, runtime_prefix) && !starts_with(text, "cufc__"));
}

const char *as_selector(const char *expression) {
  bool may_lose_kind = host_has_bug(BUG_KIND_IN_SELECTOR) && starts_with_runtime_name(expression);
  return may_lose_kind ? format("(%s)", expression) : expression;
}

const char *held(const char *expression) {
  const char *name = new_name();
  before("associate (%s => %s)", name, as_selector(expression));
  after("%s", end_associate);
  return name;
}

static bool is_number_scalar(Type type, int rank) {
  return !rank && (is_numeric(type) || type.class == TYPE_LOGICAL) && !is_half(type);
}

const char *copied(const char *expression, Type type, int rank) {
  if (is_number_scalar(type, rank)) {
    const char *copy = new_scalar(type_text(type));
    before("%s = %s", copy, expression);
    return copy;
  }
  const char *copy = new_variable(format("%s, allocatable", any_length_type_text(type)), rank);
  // To anything but a string an assignment might be a defined one, or might not allocate.
  bool is_string = type.class == TYPE_CHARACTER && !rank && host_options.reallocate_on_assignment;
  before(is_string ? "%s = %s" : "allocate(%s, source=%s)", copy, expression);
  return copy;
}

static bool find_call_in_subscript(Term *term, void *found) {
  for (int i = 1; is_subobject(term) && i < term->operands.count; i++)
    *(bool *)found |= calls_procedure(operand(term, i));
  return true;
}

// Whether ASSOCIATE would fail to give the expression's value a name of its own.
static bool upsets_associate(Term *value) {
  bool has_call_in_subscript = false;
  walk_term(value, find_call_in_subscript, &has_call_in_subscript);
  if (has_call_in_subscript && host_has_bug(BUG_FUNCTION_IN_SELECTOR)) return true;
  while (value->kind == TERM_PAREN) value = operand(value, 0);
  return is_variable(value) && host_has_bug(BUG_UNCOPIED_SELECTOR);
}

const char *held_value(Term *value, const char *text, Type type) {
  bool wants_variable = is_number_scalar(type, value->rank) || upsets_associate(value);
  if (wants_variable && can_name_type(type) && !type.polymorphic) return copied(text, type, value->rank);
  return held(format("(%s)", text));
}

const char *addressable(Term *value, const char *text, Type type) {
  if (is_temporary(text)) return text;
  bool is_as_written = equal(text, text_of(value)) && !starts_with_runtime_name(text);
  if (is_as_written && must_be_gathered(value)) return gathered(value);
  if (is_as_written && !can_be_described(value)) return format("(%s)", text);
  bool has_address = is_as_written && (is_variable(value) || returns_pointer(value) || value->kind == TERM_LITERAL);
  if (type.class == TYPE_CHARACTER && !value->rank && !has_address && host_has_bug(BUG_STRING_LENGTH) &&
      !work->repeated)
    return copied(text, type, 0);
  bool goes_by_address = value->rank || type.class == TYPE_CHARACTER || type.class == TYPE_ANY || *runtime_twin(type);
  if (!host_has_bug(BUG_SCALAR_EXPRESSION) || has_address || goes_by_address) return text;
  if (!is_number_scalar(type, 0)) return held(text);
  return work->repeated ? format("[%s]", text) : copied(text, type, 0);
}

static bool may_call(Term *subscript) { return calls_procedure(subscript) && subscript->source->kind != EXPR_NAME; }
static bool may_vary(Term *subscript) { return !fold(subscript); }

static void hold_subscript(Term *subscript, bool (*is_wanted)(Term *subscript)) {
  static Map is_held;
  if (!subscript || map_get(&is_held, subscript)) return;
  if (subscript->kind == TERM_RANGE) {
    FOR_EACH(limit, subscript->operands) hold_subscript(limit, is_wanted);
  } else if (is_wanted(subscript)) {
    map_put(&is_held, subscript, subscript);
    splice(subscript->source->span, "%s", held_value(subscript, text_of(subscript), subscript->type));
  }
}

static void hold_subscripts(const Term *term, bool (*is_wanted)(Term *subscript)) {
  if (!is_subobject(term) || is_replaced(term->source->span)) return;
  hold_subscripts(operand(term, 0), is_wanted);
  for (int i = 1; i < term->operands.count; i++) hold_subscript(operand(term, i), is_wanted);
}

void name_once(const Term *designator) { hold_subscripts(designator, may_call); }

void name_once_if_possible(const Term *designator) {
  if (!work->repeated) name_once(designator);
}

void fix_subscripts(const Term *designator) { hold_subscripts(designator, may_vary); }
