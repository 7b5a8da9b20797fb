// Descriptors that gfortran gets wrong, most of them for a component of each element of an array, such as `a%x`.
#include "host/internal.h"

// Their size divides that of any type that holds them. A pointer to what the host can reach would be an alias that
// gfortran does not know of.
static bool can_go_by_strides(const Term *term) {
  Type type = term->type;
  return is_device_space(term_space(term)) && !is_half(type) &&
         (type.class == TYPE_INTEGER || type.class == TYPE_REAL || type.class == TYPE_LOGICAL);
}

static bool is_part_of_polymorphic(const Term *term) {
  for (; is_subobject(term); term = operand(term, 0))
    if (term->kind == TERM_COMPONENT && operand(term, 0)->rank && operand(term, 0)->type.polymorphic &&
        !has(last_symbol(operand(term, 0)), ATTR(ALLOCATABLE)))
      return true;
  return false;
}

// After `p => a%x`, gfortran finds the start of `p(2:3)` as if the x were side by side. And it spaces the x of
// a polymorphic dummy by the declared type.
bool is_misplaced_section(const Term *term) {
  if (host_has_bug(BUG_POLYMORPHIC_PARTS) && is_part_of_polymorphic(term)) return true;
  if (!host_has_bug(BUG_SECTION_OF_PARTS) || term->kind != TERM_SUBSCRIPT || !term->rank || can_go_by_strides(term))
    return false;
  const Term *array = operand(term, 0);
  return array->symbol->points_at_parts || (array->kind == TERM_SYMBOL && is_part_of_elements(array));
}

static void refuse_if_misplaced(const Term *term) {
  if (is_misplaced_section(term) && !is_temporary(text_of(term)))
    error_at(term_location(term), "gfortran would misplace '%s', which is a component of an array's elements: %s",
             term_text(term), is_part_of_polymorphic(term) ? "use SELECT TYPE" : "name the array itself");
}

// Asked for a C descriptor of `a%x`, it adds the offset of x to the address in a's own descriptor, for good. It leaves
// `a(:)%x` alone.
void prepare_for_runtime(const Term *term) {
  if (term_space(term) != SPACE_HOST) refuse_if_misplaced(term);
  for (; is_subobject(term); term = operand(term, 0)) {
    const Term *array = operand(term, 0);
    if (term->kind == TERM_SUBSCRIPT || !whole_symbol(array) || !array->symbol->rank) continue;
    const char *text = text_of(array);
    if (text[strlen(text) - 1] != ')') splice(array->source->span, "%s%s", text, deferred_shape(array->rank));
  }
}

static bool has_false_length(const Term *variable) {
  if (variable->type.class != TYPE_CHARACTER || !host_has_bug(BUG_STRING_LENGTH)) return false;
  bool may_be_deferred = variable->kind == TERM_SUBSCRIPT && variable->type.length < 0 &&
                         has(last_symbol(variable), ATTR(ALLOCATABLE) | ATTR(POINTER));
  return variable->kind == TERM_SUBSTRING || (may_be_deferred && !variable->rank);
}

// When `a = cshift(b, 1)` or its kin allocates a, in whatever file, the distance between its elements is left unset.
// The strides in a C descriptor of a, or of any part of it, are multiples of that distance.
static bool may_lack_span(const Symbol *array, Space space) {
  return host_has_bug(BUG_UNSET_SPAN) && has(array, ATTR(ALLOCATABLE)) && !array->selector && array->rank &&
         !array->type.polymorphic && !is_device_space(space); // which gets it on its way there
}

const Term *whole_array_in(const Term *designator) {
  while (!whole_symbol(designator)) designator = operand(designator, 0);
  return designator;
}

const char *without_full_section(const Term *whole) {
  const char *text = text_of(whole);
  size_t length = strlen(text);
  return text[length - 1] == ')' ? substring(text, length - strlen(deferred_shape(whole->rank))) : text;
}

// Setting the span takes an interface, which a private type with bound procedures does not allow.
static bool is_part_without_span(const Term *variable) {
  if (!variable->rank || !is_designator(variable) || !can_name_type(variable->type)) return false;
  const Term *array = whole_array_in(variable);
  return may_lack_span(array->symbol, term_space(array)) && !can_name_type(array->type) && *runtime_twin(array->type);
}

bool can_be_described(const Term *variable) {
  return !has_vector_subscript(variable) && !is_part_array(variable) && !has_false_length(variable) &&
         !is_part_without_span(variable);
}

bool must_be_gathered(const Term *term) {
  bool is_on_host = is_variable(term) && !is_device_object(term);
  return is_on_host && (is_misplaced_section(term) || has_false_length(term) || is_part_without_span(term));
}

// By an assignment, in which the host compiler finds the elements without a descriptor.
const char *gathered(const Term *variable) {
  name_once(variable);
  const char *copy = new_array_like(variable);
  before("%s%s = %s", copy, deferred_shape(variable->rank), text_of(variable));
  return copy;
}

const char *declared_part(Term *polymorphic) {
  if (!is_designator(polymorphic)) splice(polymorphic->source->span, "%s", held(text_of(polymorphic)));
  if (polymorphic->rank) return gathered(polymorphic);
  // Not an allocatable, on which gfortran 12 would crash.
  const char *copy = new_variable(type_text((Type){.class = TYPE_DERIVED, .derived = polymorphic->type.derived}), 0);
  before("%s = %s", copy, text_of(polymorphic));
  return copy;
}

static Map associations; // from an associate name to its statement

void note_association(const Stmt *associate) {
  FOR_EACH(name, associate->inner_scope->symbols) map_put(&associations, name, (void *)associate);
}

// A name for a section takes the distance over when it is associated.
static void set_span_of_selector(const Symbol *name) {
  const Stmt *associate = map_get(&associations, name);
  if (!associate) return;
  map_put(&associations, name, NULL);
  Work *own = work;
  begin_work(associate->scope, span_location(associate->span));
  set_span(name->selector);
  if (has_work()) add_lines(edit_of(associate), SLOT_BEFORE, format("%s\n%s", opening_lines(), closing_lines()));
  work = own;
}

void set_span(const Term *term) {
  while (term->kind == TERM_PAREN || is_intrinsic(term, "transpose")) term = operand(term, 0);
  if (!term->rank || !is_designator(term)) return;
  bool is_untyped_object = *runtime_twin(term->type); // it goes by another kind of descriptor
  term = whole_array_in(term);
  if (term->symbol->selector) set_span_of_selector(term->symbol);
  if (is_untyped_object || !may_lack_span(term->symbol, term_space(term)) || !can_come_before(term)) return;
  if (!is_temporary(text_of(term))) before("%s", span_setting(term->symbol, without_full_section(term)));
}

// A section of the whole, which gfortran cannot see to be one, so that it makes a new descriptor for it.
static const char *opaque_section(const Symbol *array, const char *text) {
  const char *unknown = array->selector             ? format("@size(%s, kind=8) > 0", text)
                        : has(array, ATTR(POINTER)) ? format("@associated(%s)", text)
                                                    : format("@allocated(%s)", text);
  return format("%s(::@merge(1, 1, %s)%s", text, unknown, deferred_shape(array->rank) + strlen("(:"));
}

// Its last extent is -1, as the standard wants for the array itself.
static const char *endless_section(const Symbol *array, const char *text) {
  const char *first = format("@lbound(%s, %d, 8)", text, array->rank);
  return format("%s%.*s%s:%s - 2)", text, 2 * array->rank - 1, deferred_shape(array->rank), first, first);
}

const char *describable(const Symbol *whole, const char *text) {
  if (!whole || !whole->rank || whole->form == FORM_ASSUMED_RANK || has(whole, ATTR(OPTIONAL)) ||
      whole->type.class == TYPE_ANY || *runtime_twin(whole->type) || text[strlen(text) - 1] == ')' ||
      is_temporary(text))
    return text;
  if (whole->form == FORM_ASSUMED_SIZE && host_has_bug(BUG_ASSUMED_SIZE_EXTENT)) return endless_section(whole, text);
  bool owns_descriptor =
      whole->selector || has(whole, ATTR(ALLOCATABLE) | ATTR(POINTER)) || is_static_data((Symbol *)whole);
  return owns_descriptor && host_has_bug(BUG_DESCRIPTOR_REWRITTEN) ? opaque_section(whole, text) : text;
}

// An assumed-rank dummy has no sections, and its descriptor may be that of the caller's array.
void keep_descriptor(const Term *actual) {
  const Symbol *array = whole_symbol(actual);
  if (!host_has_bug(BUG_DESCRIPTOR_REWRITTEN) || !array || array->form != FORM_ASSUMED_RANK ||
      has(array, ATTR(ALLOCATABLE) | ATTR(POINTER)))
    return;
  const char *saved = new_variable("type(@saved_descriptor)", 0);
  before("call @save_descriptor(%s, %s)", saved, text_of(actual));
  after("call @restore_descriptor(%s, %s)", saved, text_of(actual));
}

const char *described_text(const Term *term) {
  refuse_if_misplaced(term);
  set_span(term);
  return describable(whole_symbol(term), text_of(term));
}

const char *described(const Symbol *whole, const char *text) {
  if (whole && whole->selector) set_span_of_selector(whole);
  if (whole && may_lack_span(whole, symbol_space((Symbol *)whole)) && !*runtime_twin(whole->type))
    before("%s", span_setting(whole, text));
  return describable(whole, text);
}

// An ordinary pointer with longer strides takes its place, which gfortran neither misplaces nor copies.
static void point_at_pushed(Term *target) {
  const char *declaration = format("%s, pointer", type_text(target->type));
  const char *pointer = new_variable(declaration, target->rank);
  before("nullify(%s)", pointer); // which sets its type and rank
  before("block\ninterface\npure subroutine cufc_point_at_pushed(cufc__p)\n%s, intent(inout) :: cufc__p%s\n"
         "end subroutine\nend interface\ncall cufc_point_at_pushed(%s)\nend block",
         declaration, deferred_shape(target->rank), pointer);
  splice(target->source->span, "%s", pointer);
}

static bool is_copied_part(const Term *term) {
  return host_has_bug(BUG_COPIED_PARTS) && is_variable(term) && term->rank && is_part_of_elements(term) &&
         !has_vector_subscript(term) && !is_part_array(term);
}

void point_by_strides(Term *target) {
  if (!is_copied_part(target) || !can_go_by_strides(target)) return;
  prepare_for_runtime(target);
  before("call @push(%s)", described_text(target));
  point_at_pushed(target);
}

static bool is_input(const Symbol *dummy) {
  return (dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT) | ATTR(POINTER))) == ATTR(INTENT_IN);
}

// gfortran would pass a copy, which is not present on the device.
void keep_part_present(Term *actual, const Symbol *dummy) {
  Type type = actual->type;
  if (!is_copied_part(actual) || is_misplaced_section(actual) || is_half(type) || !is_number(type) ||
      root_symbol(actual)->selector)
    return;
  const Symbol *root = root_symbol(actual);
  bool stays_unchanged = is_input(dummy) || (is_input(root) && !has_dynamic_component(root->type));
  const char *packed = new_variable("type(@packed)", 0);
  name_once(actual);
  prepare_for_runtime(actual);
  before("call @acc_push_part(%s, %s)", packed, described_text(actual));
  after("call @acc_end_part(%s, .%s._1)", packed, stays_unchanged ? "false" : "true");
  point_at_pushed(actual);
}
