// Descriptors that gfortran 12 gets wrong, most of them for a component of each element of an array, such as `a%x`.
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
  if (!host_options.for_flang && is_part_of_polymorphic(term)) return true;
  if (host_options.for_flang || term->kind != TERM_SUBSCRIPT || !term->rank || can_go_by_strides(term)) return false;
  const Term *array = operand(term, 0);
  return array->symbol->points_at_parts || (array->kind == TERM_SYMBOL && is_part_of_elements(array));
}

// Asked for a C descriptor of `a%x`, it adds the offset of x to the address in a's own descriptor, for good. It leaves
// `a(:)%x` alone.
void prepare_for_runtime(const Term *term) {
  if (is_misplaced_section(term) && term_space(term) != SPACE_HOST)
    error_at(term_location(term), "gfortran would misplace '%s', which is a component of an array's elements: %s",
             term_text(term), is_part_of_polymorphic(term) ? "use SELECT TYPE" : "name the array itself");
  for (; is_subobject(term); term = operand(term, 0)) {
    const Term *array = operand(term, 0);
    if (term->kind == TERM_SUBSCRIPT || !whole_symbol(array) || !array->symbol->rank) continue;
    const char *text = text_of(array);
    if (text[strlen(text) - 1] != ')') splice(array->source->span, "%s%s", text, deferred_shape(array->rank));
  }
}

// When `a = cshift(b, 1)` or its kin allocates a, in whatever file, the size of its elements is left unset, and so
// are the strides in a C descriptor of it. A section gets them right, unless gfortran can see that it is the whole.
const char *described_as_present(const Symbol *whole, const char *text) {
  const Symbol *origin = whole;
  while (origin && origin->selector) origin = whole_symbol(origin->selector);
  if (host_options.for_flang || !origin || !has(origin, ATTR(ALLOCATABLE)) || !whole->rank ||
      whole->form == FORM_ASSUMED_RANK || *runtime_twin(whole->type) || text[strlen(text) - 1] == ')')
    return text;
  const char *unknown = format(whole == origin ? "@allocated(%s)" : "@size(%s, kind=8) > 0", text);
  return format("%s(::@merge(1, 1, %s)%s", text, unknown, deferred_shape(whole->rank) + strlen("(:"));
}

const char *described(const Symbol *whole, const char *text) {
  return whole && has(whole, ATTR(OPTIONAL)) ? text : described_as_present(whole, text);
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
  return !host_options.for_flang && is_variable(term) && term->rank && is_part_of_elements(term) &&
         !has_vector_subscript(term) && !is_part_array(term);
}

void point_by_strides(Term *target) {
  if (!is_copied_part(target) || !can_go_by_strides(target)) return;
  prepare_for_runtime(target);
  before("call @push(%s)", text_of(target));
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
  prepare_for_runtime(actual);
  before("call @acc_push_part(%s, %s)", packed, text_of(actual));
  after("call @acc_end_part(%s, .%s._1)", packed, stays_unchanged ? "false" : "true");
  point_at_pushed(actual);
}
