// A component of each element of an array, such as `a%x`. gfortran 12 gets several descriptors for it wrong.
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

// An ordinary pointer with longer strides takes its place, which gfortran neither misplaces nor copies.
void point_by_strides(Term *target) {
  if (host_options.for_flang || !is_variable(target) || !target->rank || !is_part_of_elements(target) ||
      !can_go_by_strides(target) || has_vector_subscript(target) || is_part_array(target))
    return;
  const char *declaration = format("%s, pointer", type_text(target->type));
  const char *pointer = new_variable(declaration, target->rank);
  prepare_for_runtime(target);
  before("nullify(%s)\ncall @push(%s)", pointer, text_of(target)); // the first sets its type and rank
  before("block\ninterface\npure subroutine cufc_point_at_pushed(cufc__p)\n%s, intent(inout) :: cufc__p%s\n"
         "end subroutine\nend interface\ncall cufc_point_at_pushed(%s)\nend block",
         declaration, deferred_shape(target->rank), pointer);
  splice(target->source->span, "%s", pointer);
}
