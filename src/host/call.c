// Actual arguments: keeping the host compiler from touching device memory on the way into a procedure.
#include "host/copies.h"

static bool is_library_routine(const Term *call, const char *name) {
  return call->symbol->owner && call->symbol->owner->is_library && equal(call->symbol->name, name);
}

// A contiguous pointer, of the given type and rank, to what `packed` describes.
static void pass_view(Term *actual, const char *packed, Type type, int rank) {
  type.polymorphic = false;
  const char *view = new_variable(format("%s, pointer%s", type_text(type), rank ? ", contiguous" : ""), rank);
  StringList extents = {0};
  for (int i = 1; i <= rank; i++)
    PUSH(extents, rank == actual->rank ? format("%s%%extent(%d)", packed, i)
                  : i == 1             ? format("@product(%s%%extent)", packed)
                                       : "1");
  before("call @c_f_pointer(%s%%address, %s%s%s)", packed, view, rank ? ", " : "", rank ? long_array(extents) : "");
  splice(actual->source->span, "%s", view);
}

static void check_not_repeated(const Term *actual) {
  if (work->repeated)
    error_at(term_location(actual),
             "'%s' needs a temporary, so it cannot be passed inside an implied DO, WHERE or FORALL", term_text(actual));
}

static void pass_packed(Term *actual, const Symbol *dummy, Type type, int rank) {
  check_not_repeated(actual);
  if (is_part_array(actual))
    error_at(term_location(actual), "'%s' is a part of a complex array, which cannot be passed here: copy it first",
             term_text(actual));
  name_once(actual);
  prepare_for_runtime(actual);
  Attributes intent = dummy ? dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT)) : 0;
  bool is_read_only = intent == ATTR(INTENT_IN) || !(is_variable(actual) || returns_pointer(actual));
  const char *object = described_text(actual);
  if (!is_variable(actual)) object = returns_pointer(actual) ? held(object) : held_value(actual, object, actual->type);
  const char *packed = new_variable("type(@packed)", 0);
  before("call @pack%s(%s, %s, .true._4, %s)", runtime_twin(actual->type), packed, object, call_site());
  after("call @unpack(%s, .%s._4, %s)", packed, is_read_only ? "false" : "true", call_site());
  pass_view(actual, packed, type, rank);
}

static void pass_uploaded(Term *actual, Space space, Type type, int rank) {
  check_not_repeated(actual);
  const char *packed = new_variable("type(@packed)", 0);
  name_once(actual);
  const char *value = addressable(actual, described_text(actual), actual->type);
  before("call @upload%s%s(%s, %s, %s)", space == SPACE_MANAGED ? "_managed" : "", runtime_twin(actual->type), packed,
         value, call_site());
  after("call @unpack(%s, .false._4, %s)", packed, call_site());
  pass_view(actual, packed, type, rank);
}

static bool takes_sequence(const Symbol *dummy) {
  return dummy->form == FORM_EXPLICIT || dummy->form == FORM_ASSUMED_SIZE;
}

static bool wants_contiguous(const Symbol *dummy) {
  return !dummy || takes_sequence(dummy) || has(dummy, ATTR(CONTIGUOUS));
}

static Type disguised_type(const Symbol *dummy, const Term *actual) {
  bool takes_it = dummy->type.class == TYPE_ANY ||
                  (dummy->type.polymorphic && extends_type(actual->type.derived, dummy->type.derived));
  return takes_it ? actual->type : dummy->type;
}

// Whether IGNORE_TKR lets through what the host compiler would not.
static bool needs_disguise(const Symbol *dummy, const Term *actual) {
  if (!dummy->ignored || dummy->owner->is_foreign || dummy->owner->is_library ||
      (dummy->type.class == TYPE_ANY && !dummy->type.polymorphic) || actual->type.class == TYPE_UNKNOWN ||
      has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)))
    return false;
  return !same_type(disguised_type(dummy, actual), actual->type) ||
         (dummy->rank != actual->rank && dummy->form != FORM_ASSUMED_RANK);
}

// gfortran lets no element of such an array start a sequence.
static bool is_loose_element(const Term *term) {
  const Symbol *array = term->kind == TERM_SUBSCRIPT && !term->rank ? last_symbol(term) : NULL;
  return array && (has(array, ATTR(POINTER)) || array->form == FORM_ASSUMED_SHAPE);
}

// nvfortran lets a procedure change the device data of an INTENT(IN) object.
static bool is_component_of_input(const Term *term) {
  bool is_on_device = false;
  for (;; term = term->kind == TERM_SYMBOL ? term->symbol->selector : operand(term, 0)) {
    if (!is_designator(term)) return false;
    is_on_device |= term->kind == TERM_COMPONENT && has(term->symbol, ATTR(DEVICE));
    if (term->kind == TERM_SYMBOL && !term->symbol->selector)
      return is_on_device && has(term->symbol, ATTR(INTENT_IN)) && !has(term->symbol, ATTR(INTENT_OUT));
  }
}

// A view would lose the dynamic type.
static void pass_first_element(Term *array) {
  Allocation bounds = with_bounds_of(text_of(array), array->rank);
  splice(array->source->span, "%s(%s)", text_of(array), join(bounds.lower, ", "));
}

// nvfortran lets a procedure declare more elements than it is given.
static bool is_short(Term *actual, Symbol *dummy) {
  if (!dummy || dummy->form != FORM_EXPLICIT || !actual->rank || !same_type(actual->type, dummy->type) ||
      (actual->type.class == TYPE_CHARACTER &&
       (actual->type.length < 0 || actual->type.length != dummy->type.length)) ||
      static_size(actual) < 0 || work->repeated)
    return false;
  int64_t wanted = 1;
  for (int i = 0; i < dummy->rank; i++) {
    int64_t lower, upper;
    if (!constant_bounds(dummy, i, &lower, &upper)) return false;
    wanted *= upper < lower ? 0 : upper - lower + 1;
  }
  return static_size(actual) < wanted;
}

// A function's arguments must go back before the statement goes on to use or change them, so it is called beforehand.
static bool can_call_apart(const Term *call) {
  return is_number(call->type) && !call->rank && !is_half(call->type) && !returns_pointer(call) &&
         term_space(call) == SPACE_HOST && (!work->transfer || can_come_first(work->transfer, call, work->computed));
}

static void call_apart(Term *call, int pending) {
  const char *result = new_scalar(type_text(call->type));
  before("%s = %s", result, text_of(call));
  finish_pending_since(pending);
  splice(call->source->span, "%s", result);
  PUSH(work->computed, call);
}

// A directive is an obstacle, and so is a call that cannot be seen into.
static bool may_use_device(const Term *call) {
  Effects effects = {0};
  add_term_effects(&effects, (Term *)call);
  return effects.obstacle || effects.is_opaque || effects.has_concurrent;
}

static bool may_need_device_copy(const Term *call, const Symbol *dummy) {
  return host_options.openacc && dummy->form == FORM_ASSUMED_SHAPE &&
         !(procedure_attributes(call->symbol) & ATTR(PURE)) && !work->repeated && may_use_device(call) &&
         (!dummy->owner->result || can_call_apart(call));
}

// gfortran copies such an array even if it is contiguous, and the copy would not be present on the device.
static bool would_lose_device_copy(const Term *call, const Term *actual, const Symbol *dummy) {
  return dummy && may_need_device_copy(call, dummy) && has(dummy, ATTR(CONTIGUOUS)) && !is_simply_contiguous(actual) &&
         !has_vector_subscript(actual) && !is_part_of_elements(actual) && !is_part_array(actual) &&
         !actual->type.polymorphic && actual->type.class != TYPE_CHARACTER && actual->type.class != TYPE_UNKNOWN;
}

// gfortran puts the type and rank into a descriptor when it allocates, and not after a BIND(C) procedure has.
static void describe_for_allocation(const Term *variable) {
  StringList zeros = {0};
  for (int i = 0; i < variable->rank; i++) PUSH(zeros, "0");
  const char *text = text_of(variable);
  before("if (%s) then\nallocate(%s(%s))\ndeallocate(%s)\nend if",
         has(variable->symbol, ATTR(POINTER)) ? ".true." : format(".not. @allocated(%s)", text), text,
         join(zeros, ", "), text);
}

static void pass_gathered(Term *actual) {
  check_not_repeated(actual);
  fix_subscripts(actual);
  const char *copy = gathered(actual);
  if (is_definable(actual)) after("%s = %s", text_of(actual), copy);
  splice(actual->source->span, "%s", copy);
}

static void lend_descriptor(Term *actual, const Symbol *dummy) {
  bool is_ours = dummy->owner->is_library;
  if (!is_ours && is_misplaced_section(actual)) return;
  const char *text = described_text(actual);
  // A user's procedure may pass it on to one of ours. gfortran 11 is trusted with sections of plain arrays only.
  bool is_plain = !actual->type.polymorphic && !dummy->type.polymorphic && actual->type.class != TYPE_CHARACTER &&
                  last_symbol(actual)->form != FORM_ASSUMED_SIZE;
  if ((is_ours || is_plain) && !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE) | ATTR(CONTIGUOUS)) &&
      !equal(text, text_of(actual)))
    splice(actual->source->span, "%s", text);
}

// Whether a temporary for this dummy must be in managed memory. A pure procedure launches nothing.
static bool wants_managed(const Term *call, const Term *actual, const Symbol *dummy) {
  Type type = actual->type;
  bool has_known_size = can_name_type(type) && !type.polymorphic && (type.class != TYPE_CHARACTER || type.length >= 0);
  return dummy && has(dummy, ATTR(MANAGED) | ATTR(UNIFIED)) && !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) &&
         !dummy->owner->is_library && !(procedure_attributes(call->symbol) & (ATTR(PURE) | ATTR(ELEMENTAL))) &&
         has_known_size && !work->repeated;
}

static void pass_variable(const Term *call, Term *actual, Symbol *dummy, bool to_device) {
  Space space = term_space(actual);
  bool to_managed = wants_managed(call, actual, dummy);
  bool to_device_dummy = dummy && !ignores(dummy, 'd') && is_device_space(symbol_space(dummy));
  // The host compiler would gather the elements into host memory.
  if (has_vector_subscript(actual) && (is_device_object(actual) || to_managed || to_device_dummy)) {
    read_value(actual);
    pass_uploaded(actual, to_managed ? SPACE_MANAGED : SPACE_DEVICE, actual->type, actual->rank);
    return;
  }
  name_object(actual);
  if (dummy && dummy->owner->is_library && dummy->form == FORM_ASSUMED_RANK && space == SPACE_HOST &&
      must_be_gathered(actual) && !starts_with(call->symbol->name, "acc_")) {
    pass_gathered(actual);
    return;
  }
  bool may_reach_device = to_device_dummy || to_managed || is_device_space(space) ||
                          (actual->rank && has(last_symbol(actual), CUDA_DATA_ATTRIBUTES));
  // The callee may hand such a descriptor on to the runtime as it is.
  bool lends_descriptor =
      dummy && ((dummy->form == FORM_ASSUMED_RANK && (!dummy->owner->is_foreign || space != SPACE_HOST)) ||
                (to_device_dummy && has(dummy, ATTR(ALLOCATABLE))));
  if (may_reach_device || lends_descriptor || (dummy && dummy->ignored)) name_once_if_possible(actual);
  if (may_reach_device) send_component_home(actual);
  if (is_device_space(space) || (dummy && dummy->owner->is_library)) prepare_for_runtime(actual);
  if (lends_descriptor) lend_descriptor(actual, dummy);
  if (dummy && dummy->owner->is_library && has(dummy, ATTR(ALLOCATABLE) | ATTR(POINTER)) && actual->rank &&
      whole_symbol(actual) && starts_with(call->symbol->name, "cudamalloc") && !work->repeated)
    describe_for_allocation(actual);
  if (dummy && has(dummy, ATTR(ALLOCATABLE)) && whole_symbol(actual) && symbol_space(dummy) == SPACE_HOST &&
      !dummy->owner->is_library && !is_device_space(space) && space != SPACE_HOST) {
    if (can_come_before(actual)) fix_subscripts(actual);
    after("%s", sent_home(destination_of(actual)));
  }
  if (dummy && needs_disguise(dummy, actual) && actual->type.polymorphic && !dummy->rank && whole_symbol(actual)) {
    pass_first_element(actual);
    return;
  }
  if (actual->type.class == TYPE_ANY) return;
  if (dummy && needs_disguise(dummy, actual)) {
    pass_packed(actual, dummy, disguised_type(dummy, actual), dummy->rank);
    return;
  }
  if (is_short(actual, dummy) || would_lose_device_copy(call, actual, dummy)) {
    pass_packed(actual, dummy, actual->type, actual->rank);
    return;
  }
  if (space == SPACE_HOST && dummy && may_need_device_copy(call, dummy) && !has(dummy, ATTR(CONTIGUOUS)))
    keep_part_present(actual, dummy);
  if (!(is_device_space(space) || (space != SPACE_HOST && (to_device || (to_managed && !is_part_array(actual))))))
    return;
  if (dummy && (has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) || procedure_attributes(call->symbol) & ATTR(ELEMENTAL)))
    return;
  if (dummy && has(dummy, ATTR(INTENT_OUT)) && is_component_of_input(actual))
    pass_packed(actual, dummy, actual->type, actual->rank ? actual->rank : dummy->rank);
  else if (actual->rank && (wants_contiguous(dummy) ? !is_simply_contiguous(actual)
                                                    : is_part_of_elements(actual) && dummy->form != FORM_ASSUMED_RANK))
    pass_packed(actual, dummy, actual->type, actual->rank);
  else if (dummy && takes_sequence(dummy) && is_loose_element(actual) && dummy->type.class != TYPE_ANY)
    pass_packed(actual, dummy, actual->type, dummy->rank);
}

static bool is_raw_pointer(Type type) { return is_type_named(type, "c_ptr") || is_type_named(type, "c_devptr"); }

// The buffers of cudafor are TYPE(*), and a raw pointer stands for the bytes that it points at.
static void pass_buffer(const Term *call, Term *actual) {
  if (is_raw_pointer(actual->type) && !actual->rank && !is_device_object(actual) &&
      starts_with((call->generic ? call->generic : call->symbol)->name, "cuda"))
    splice(actual->source->span, "@bytes_at(%s)", text_of(actual));
  else if (has_procedures(actual->type))
    splice(actual->source->span, "@object_at(%s)", text_of(actual));
}

// IGNORE_TKR lets a procedure stand for data, as it does for C's function pointers.
static void pass_code_address(Term *procedure, const Symbol *dummy) {
  // In a variable, since gfortran would put a constant address in read-only data, which the loader must then patch.
  const char *address = new_variable("type(@c_funptr)", 0);
  before("%s = @c_funloc(%s)", address, text_of(procedure));
  if (has(dummy, ATTR(VALUE))) {
    splice(procedure->source->span, "@transfer(%s, %s)", address, new_variable(type_text(dummy->type), 0));
    return;
  }
  const char *packed = new_variable("type(@packed)", 0);
  before("%s = @packed(@transfer(%s, @c_null_ptr), 1, @c_null_ptr)", packed, address);
  pass_view(procedure, packed, dummy->type, dummy->rank);
}

// Under IGNORE_TKR a number is converted, data stands for a pointer to it, and anything else passes as its bits.
static void pass_value(Term *actual, const Symbol *dummy) {
  bool disguised = needs_disguise(dummy, actual) && !dummy->rank;
  bool is_address =
      !actual->rank && (is_raw_pointer(actual->type) || same_type(actual->type, type_of(TYPE_INTEGER, 8)));
  bool by_address = disguised && is_raw_pointer(dummy->type) && is_variable(actual) && !is_address;
  by_address ? name_object(actual) : read_value(actual);
  if (!disguised) return;
  const char *value = by_address ? address_of(actual) : text_of(actual);
  if (actual->type.class == dummy->type.class && dummy->type.class <= TYPE_LOGICAL)
    splice(actual->source->span, "%s", converted(value, actual->type, dummy->type));
  else
    splice(actual->source->span, "@transfer(%s, %s)", value, new_variable(type_text(dummy->type), 0));
}

// A bare NULL() has no rank, so the standard lets it match no assumed-rank dummy.
static void pass_null_pointer(Term *actual, const Symbol *dummy) {
  Type type = dummy->type.class == TYPE_ANY ? type_of(TYPE_INTEGER, 4) : dummy->type;
  const char *pointer = new_variable(format("%s, pointer", type_text(type)), 0);
  before("nullify(%s)", pointer);
  splice(actual->source->span, "%s", pointer);
}

static bool takes_c_descriptor(const Term *call, const Symbol *dummy) {
  return dummy && dummy->form == FORM_ASSUMED_RANK && !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) &&
         (dummy->owner->is_library || procedure_attributes(call->symbol) & ATTR(BIND));
}

static void pass_expression(const Term *call, Term *actual, Symbol *dummy, bool to_device) {
  pass_along(actual);
  if (is_intrinsic(actual, "null")) return;
  Type type = actual->type;
  Space space = to_device ? SPACE_DEVICE : wants_managed(call, actual, dummy) ? SPACE_MANAGED : SPACE_HOST;
  bool is_uploaded = space != SPACE_HOST && type.class != TYPE_UNKNOWN;
  bool is_disguised = dummy && needs_disguise(dummy, actual);
  // The components of a function's result are where the function put them, but do not outlive an upload.
  bool builds_object = type.class == TYPE_DERIVED && !type.polymorphic && !is_designator(actual) &&
                       (actual->kind != TERM_CALL || is_uploaded);
  if (builds_object && !work->repeated && copies_deeply(type, space)) copy_to_temporary(actual, space);
  if (is_uploaded)
    pass_uploaded(actual, space, disguised_type(dummy, actual), is_disguised ? dummy->rank : actual->rank);
  else if (is_disguised)
    pass_packed(actual, dummy, disguised_type(dummy, actual), dummy->rank);
  else if (takes_c_descriptor(call, dummy))
    splice(actual->source->span, "%s", addressable(actual, text_of(actual), type));
}

static void pass_argument(const Term *call, Term *actual, Symbol *dummy) {
  bool is_library = dummy && dummy->owner->is_library;
  if (actual->kind == TERM_SYMBOL && actual->symbol->kind == SYMBOL_PROCEDURE) {
    if (is_library && is_kernel(procedure_attributes(actual->symbol)) && !is_library_routine(call, "c_funloc"))
      splice(actual->source->span, "%s", c_function(kernel_finder(procedure_interface(actual->symbol))));
    if (dummy && dummy->kind == SYMBOL_VARIABLE && dummy->ignored && !is_library && !dummy->owner->is_foreign)
      pass_code_address(actual, complete(dummy));
    return;
  }
  if (dummy && has(complete(dummy), ATTR(VALUE))) {
    pass_value(actual, dummy);
    return;
  }
  if (is_library && dummy->form == FORM_ASSUMED_RANK && is_intrinsic(actual, "null") &&
      !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE))) {
    pass_null_pointer(actual, dummy);
    return;
  }
  bool to_device = dummy && !ignores(dummy, 'd') && is_device_space(symbol_space(dummy));
  // The IEEE modules' functions are part of the language, like the intrinsics.
  if (dummy && dummy->owner->result && starts_with(qualified_name(dummy->owner), "ieee_") &&
      (is_library || dummy->owner->is_foreign)) {
    read_value(actual);
  } else if (is_variable(actual)) {
    if (takes_c_descriptor(call, dummy)) keep_descriptor(actual);
    pass_variable(call, actual, dummy, to_device || is_library || !dummy);
  } else if (actual->kind == TERM_CALL && device_can_reach(term_space(actual))) {
    rewrite_call(actual);
    if (actual->rank && returns_pointer(actual) && wants_contiguous(dummy) && !(dummy && has(dummy, ATTR(POINTER))) &&
        !has(procedure_interface(actual->symbol)->result, ATTR(CONTIGUOUS)))
      pass_packed(actual, dummy, actual->type, actual->rank);
  } else {
    pass_expression(call, actual, dummy, to_device);
  }
  if (is_library && dummy->type.class == TYPE_ANY && equal(qualified_name(dummy->owner->parent), "cudafor"))
    pass_buffer(call, actual);
}

static bool has_target(const Term *term) {
  for (;; term = operand(term, 0)) {
    const Symbol *symbol = term->symbol;
    if (symbol && has(symbol, ATTR(POINTER) | ATTR(TARGET))) return true;
    if (term->kind == TERM_SYMBOL)
      return symbol->selector && is_designator(symbol->selector) && has_target(symbol->selector);
  }
}

static void rewrite_c_f_pointer(Term *call) {
  Term *address = operand(call, 0);
  Term *pointer = operand(call, 1);
  Term *shape = operand(call, 2);
  read_value(address);
  name_object(pointer);
  read_value(shape);
  if (shape && !shape->rank && shape->type.class == TYPE_INTEGER) splice(shape->source->span, "[%s]", text_of(shape));
  if (is_type_named(address->type, "c_devptr"))
    splice(address->source->span, "@transfer(%s, @c_null_ptr)", text_of(address));
  if (!whole_symbol(pointer) || !has(pointer->symbol, ATTR(ALLOCATABLE)) || term_space(pointer) == SPACE_HOST) return;
  bind_to_address(pointer, text_of(address), shape ? text_of(shape) : NULL);
  work->replaces = true;
}

void rewrite_call(Term *call) {
  const Scope *interface = procedure_interface(call->symbol);
  if (is_library_routine(call, "c_f_pointer")) {
    rewrite_c_f_pointer(call);
    return;
  }
  stop_if_interface_is_needed(call);
  guard_statement_function(call->symbol);
  bool copies = call->symbol->owner && call->symbol->owner->is_library &&
                (starts_with(call->symbol->name, "cudamemcpy") || starts_with(call->symbol->name, "cudamemset"));
  if (copies && !work->repeated) before("call @note_site(%s)", call_site());
  bool object_is_passed = false, may_copy = false;
  int pending = work->after.count;
  FOR_EACH(actual, call->operands) {
    object_is_passed |= actual == call->object;
    Symbol *dummy = interface ? interface->dummies.items[actual_index] : NULL;
    may_copy |= actual && dummy && is_variable(actual) && may_need_device_copy(call, complete(dummy)) &&
                (is_part_of_elements(actual) || would_lose_device_copy(call, actual, dummy));
    if (actual && call->symbol->statement)
      read_value(actual);
    else if (actual &&
             (actual == call->object || is_library_routine(call, "c_loc") || is_library_routine(call, "c_sizeof")))
      pass_along(actual);
    else if (actual)
      pass_argument(call, actual, dummy);
    if (actual && !is_replaced(actual->source->span)) send_object_home(actual);
  }
  if (!object_is_passed) name_object(call->object);
  FOR_EACH(actual, call->operands)
    if (actual && is_library_routine(call, "c_associated") && is_type_named(actual->type, "c_devptr"))
      splice(actual->source->span, "@transfer(%s, @c_null_ptr)", text_of(actual));
  if (is_library_routine(call, "c_loc") && term_space(operand(call, 0)) != SPACE_HOST) {
    name_once_if_possible(operand(call, 0));
    send_component_home(operand(call, 0));
  }
  if (is_library_routine(call, "c_loc") && is_variable(operand(call, 0)) && !has_target(operand(call, 0)))
    splice(call->source->span, "@transfer(%s, @c_null_ptr)", address_of(operand(call, 0)));
  // Such an array cannot be given a descriptor.
  const Symbol *untyped = is_library_routine(call, "c_devloc") ? whole_symbol(operand(call, 0)) : NULL;
  if (untyped && untyped->type.class == TYPE_ANY && !untyped->type.polymorphic && untyped->form == FORM_ASSUMED_SIZE)
    splice(call->source->span, "@c_devptr(@transfer(@address_of(%s), @c_null_ptr))", text_of(operand(call, 0)));
  redirect_generic_call(call, NULL);
  if (may_copy && interface->result && work->after.count > pending) call_apart(call, pending);
}

void rewrite_call_statement(Stmt *statement) {
  Term *call = statement->left->term;
  if (call->kind == TERM_CALL)
    rewrite_call(call);
  else
    read_value(call);
  FOR_EACH(item, statement->left->items)
    if (item->kind == EXPR_STAR && work->after.count)
      error_at(span_location(item->span), "an alternate return would skip the copying back of this call's arguments");
  if (statement->chevrons) configure_launch(statement);
  if (call->kind == TERM_CALL) call_by_address_if_marked(call);
}
