// Device data in host expressions: it is fetched, reduced on the device, or staged through a host copy.
#include "host/internal.h"

enum { MOST_FETCHED_RANK = 7 };

// The host can use an object with descriptors in it where it is.
bool is_device_object(const Term *term) {
  const Symbol *root = root_symbol(term);
  bool names_result = root && root->selector && root->selector->kind == TERM_CALL;
  return (is_variable(term) || returns_pointer(term) || names_result) && is_device_space(term_space(term)) &&
         !host_must_reach(term->type);
}

typedef struct {
  const Symbol *symbol;
  bool found;
} Search;

static bool find_symbol(Term *term, void *context) {
  Search *search = context;
  search->found |= (term->kind == TERM_SYMBOL || term->kind == TERM_COMPONENT) && term->symbol == search->symbol;
  return !search->found;
}

bool mentions(Term *term, const Symbol *symbol) {
  Search search = {symbol, false};
  walk_term(term, find_symbol, &search);
  return search.found;
}

bool is_definable(const Term *variable) {
  for (const Term *part = variable; is_subobject(part); part = operand(part, 0))
    if (part->kind == TERM_COMPONENT && has(part->symbol, ATTR(POINTER))) return true;
  const Symbol *root = root_symbol(variable);
  if (root->selector) return is_variable(root->selector) && is_definable(root->selector);
  bool is_input = has(root, ATTR(INTENT_IN)) && !has(root, ATTR(INTENT_OUT));
  return has(root, ATTR(POINTER)) || !(is_input || has(root, ATTR(PROTECTED)));
}

static bool find_call(Term *term, void *found) {
  *(bool *)found |= term->kind == TERM_CALL || term->kind == TERM_UNKNOWN;
  return true;
}

bool calls_procedure(Term *term) {
  bool found = false;
  walk_term(term, find_call, &found);
  return found;
}

const char *converted(const char *text, Type from, Type to) {
  if (same_type(from, to)) return text;
  if (is_half(from)) return converted(format("@from_half(%s)", text), type_of(TYPE_REAL, 4), to);
  if (is_half(to)) return format("@to_half(@real(%s, 4))", text);
  if (to.class == TYPE_INTEGER && from.class == TYPE_LOGICAL)
    return format("@merge(1_%d, 0_%d, %s)", to.kind, to.kind, text);
  if (to.class == TYPE_LOGICAL && from.class == TYPE_INTEGER) text = format("(%s) /= 0", text);
  static const char *const conversions[TYPE_ANY + 1] = {
      [TYPE_INTEGER] = "@int", [TYPE_REAL] = "@real", [TYPE_COMPLEX] = "@cmplx", [TYPE_LOGICAL] = "@logical"};
  return conversions[to.class] ? format("%s(%s, kind=%d)", conversions[to.class], text, to.kind) : text;
}

const char *long_value(Term *term) {
  read_value(term);
  return format("@int(%s, 8)", text_of(term));
}

void name_object(Term *term) {
  if (!term) return;
  if (term->kind == TERM_SYMBOL) {
    needs_shim |= symbol_space(term->symbol) != SPACE_HOST;
    guard(term);
  } else if (is_subobject(term)) {
    name_object(operand(term, 0));
    for (int i = 1; i < term->operands.count; i++) read_value(operand(term, i));
  } else if (term->kind == TERM_CALL) {
    rewrite_call(term);
  } else {
    read_value(term);
  }
}

void pass_along(Term *term) {
  if (term && (term->kind == TERM_SYMBOL || is_designator(term)))
    name_object(term);
  else
    read_value(term);
}

// The shortest start of a designator that is in device memory.
static Term *device_base(Term *term) {
  Term *base = term;
  for (; is_subobject(term); term = operand(term, 0))
    if (is_device_object(operand(term, 0))) base = operand(term, 0);
  return base;
}

static bool find_loop_index(Term *term, void *found) {
  if (term->kind == TERM_SYMBOL && term->symbol->owner->kind == SCOPE_CONSTRUCT && !term->symbol->selector &&
      lookup(work->scope, term->symbol->name) != term->symbol)
    *(bool *)found = true;
  return true;
}

static bool uses_loop_index(const Term *term) {
  bool found = false;
  walk_term((Term *)term, find_loop_index, &found);
  return found;
}

bool can_come_before(const Term *designator) {
  if (!work->repeated) return true;
  if (work->transfer) // its implied DO has an ordinary variable for an index
    for (const Term *part = designator; is_subobject(part); part = operand(part, 0))
      if (part->kind == TERM_SUBSCRIPT) return false;
  return !uses_loop_index(designator) && !calls_procedure((Term *)designator);
}

static bool find_impure_call(Term *term, void *found) {
  Attributes callee = term->kind == TERM_CALL ? procedure_attributes(term->symbol) : ATTR(PURE);
  *(bool *)found |= !(callee & (ATTR(PURE) | ATTR(ELEMENTAL))) || callee & ATTR(IMPURE);
  return true;
}

static bool find_changed(Term *term, void *found) {
  *(bool *)found |=
      (term->kind == TERM_SYMBOL || term->kind == TERM_COMPONENT) && map_get(&work->changed, term->symbol);
  return true;
}

static bool subscripts_have(const Term *designator, bool (*find)(Term *term, void *found)) {
  bool found = false;
  for (; is_subobject(designator); designator = operand(designator, 0))
    for (int i = 1; i < designator->operands.count; i++) walk_term(operand(designator, i), find, &found);
  return found;
}

// Whether its subscripts may have other values when the statement comes to it than they had before the statement.
static bool has_changing_subscript(const Term *designator) {
  bool is_masked = work->stages_all && !work->transfer; // WHERE or FORALL, which counts as one repetition
  bool in_implied_do = work->repeated > is_masked;
  return subscripts_have(designator, find_changed) || (in_implied_do && subscripts_have(designator, find_impure_call));
}

// The variable or component whose own memory holds it, or NULL if it is reached through a pointer or another name.
static const Symbol *owner_of(Term *object) {
  const Symbol *owner = whole_symbol(device_base(object));
  return owner && !owner->selector && !has(owner, ATTR(POINTER)) ? owner : NULL;
}

// What has been stored in one copy would be missing from a second copy of the same memory.
static void check_apart(StagedObject next) {
  FOR_EACH(earlier, work->written) {
    const Symbol *first = owner_of(earlier.term), *second = owner_of(next.term);
    bool are_distinct = first && second && first != second;
    Name pair = name_of(format("%s %s", earlier.copy, next.copy));
    if (earlier.copy == next.copy || are_distinct || map_get(&work->staged, pair)) continue;
    map_put(&work->staged, pair, (void *)pair);
    push_argument(earlier.text, earlier.term->type, NULL);
    push_argument(next.text, next.term->type, NULL);
    before("call @check_apart(%s)", call_site());
  }
}

// A host copy takes the place of the object while the statement runs.
void stage(Term *term, bool is_written) {
  name_object(term);
  if (is_part_array(term)) term = operand(term, 0);
  if (work->repeated || !can_be_described(term) || term->kind == TERM_SUBSTRING || has_changing_subscript(term))
    term = device_base(term);
  if (has_changing_subscript(term))
    error_at(
        term_location(term),
        "'%s' is copied to the host before the statement runs, so its subscripts must not change in it: use a DO loop",
        term_text(term));
  if (uses_loop_index(term) || (whole_symbol(term) && term->symbol->form == FORM_ASSUMED_SIZE))
    error_at(term_location(term), "'%s' would have to be copied to the host as a whole, which cannot be done here",
             term_text(term));
  // The statement may change a subscript before the copy goes back. In a construct, one text must mean one copy.
  if (!work->repeated) is_written ? fix_subscripts(term) : name_once(term);
  Name key = name_of(text_of(term));
  const char *twin = runtime_twin(term->type);
  const char *copy = map_get(&work->staged, key);
  if (!copy || (is_written && !map_get(&work->staged, copy))) name_once(term);
  prepare_for_runtime(term);
  const char *object = text_of(term);
  if (!copy) {
    copy = new_array_like(term);
    before("call @copy_out%s(%s, %s, 0_8, %s)", twin, copy, described_text(term), call_site());
    map_put(&work->staged, key, (void *)copy);
  }
  StagedObject staged = {term, describable(whole_symbol(term), object), copy};
  check_apart(staged);
  if (is_written && !map_get(&work->staged, copy)) {
    after("call @copy%s(%s, %s, 0_8, %s)", twin, staged.text, copy, call_site());
    PUSH(work->written, staged);
    map_put(&work->staged, copy, term);
  }
  splice(term->source->span, "%s", copy);
}

static bool can_be_fetched(const Term *term) {
  Type type = term->type;
  bool is_float = type.class == TYPE_REAL || type.class == TYPE_COMPLEX;
  return term->rank <= MOST_FETCHED_RANK && !has_vector_subscript(term) && !is_part_array(term) &&
         (is_float ? type.kind == 4 || type.kind == 8 : type.class == TYPE_INTEGER || type.class == TYPE_LOGICAL);
}

void use_in_place(Term *term) {
  name_object(term);
  if (is_variable(term) && is_device_space(term_space(term)) && host_must_reach(term->type))
    before("call @wait(%s)", call_site());
}

static void name_owner_once(Term *term) {
  const Term *base = device_base(term);
  if (base == term || !host_has_bug(BUG_OWNER_EVALUATED_TWICE) || !subscripts_have(base, find_impure_call)) return;
  if (has_changing_subscript(base))
    error_at(term_location(base), "gfortran would call the function in '%s' twice: use a DO loop", term_text(base));
  name_once(base);
}

static void read_object(Term *term) {
  if (!is_device_object(term)) {
    use_in_place(term);
  } else if (work->stages_all || !can_be_fetched(term) || is_part_of_elements(term)) {
    stage(term, false);
  } else {
    name_object(term);
    name_owner_once(term);
    splice(term->source->span, "@fetch(%s, %s)", text_of(term), call_site());
  }
}

static bool is_reduced_in_place(const Term *array) {
  bool whole_managed = whole_symbol(array) && term_space(array) == SPACE_MANAGED && has(array->symbol, ATTR(MANAGED));
  return is_variable(array) && !has_vector_subscript(array) && (is_device_object(array) || whole_managed);
}

static bool reduce_on_device(Term *call) {
  static const char *const names[] = {"sum", "maxval", "minval", "maxloc", "minloc"};
  int which = 0;
  while (which < COUNT_OF(names) && !is_intrinsic(call, names[which])) which++;
  if (which == COUNT_OF(names) || work->stages_all) return false;
  Term *array = operand(call, 0);
  Term *mask = intrinsic_argument(call, "mask");
  Term *stream = intrinsic_argument(call, "stream");
  bool locates = call->intrinsic->flags & LOCATES;
  bool along_one = intrinsic_argument(call, "dim") != NULL;
  if (!is_reduced_in_place(array) || !can_be_fetched(array) || array->type.kind > 8 ||
      (locates && (is_part_of_elements(array) || (mask && is_part_of_elements(mask)))) ||
      intrinsic_argument(call, "back") || (along_one && array->rank > 1) ||
      (mask && !(mask->rank && is_reduced_in_place(mask))))
    return false;
  name_object(array);
  name_object(mask);
  name_once_if_possible(array);
  if (mask) name_once_if_possible(mask);
  prepare_for_runtime(array);
  if (mask) prepare_for_runtime(mask);
  const char *result = format("@%s(%s, %s%s%s)", names[which], described_text(array), call_site(),
                              mask ? format(", mask=%s", described_text(mask)) : "",
                              stream ? format(", stream=%s", long_value(stream)) : "");
  if (locates && along_one) result = format("@transfer(%s, 0_8)", result);
  splice(call->source->span, "%s", locates ? format("@int(%s, %d)", result, call->type.kind) : result);
  return true;
}

static void move_allocation(Term *call) {
  Term *from = operand(call, 0);
  Term *to = operand(call, 1);
  if (is_device_space(term_space(from)) && !is_device_space(term_space(to)))
    error_at(term_location(to), "'%s' needs the DEVICE attribute to take over the memory of '%s'", term_text(to),
             term_text(from));
  if (term_space(from) == term_space(to)) return;
  name_once(from);
  fix_subscripts(to);
  after("%s", sent_home(destination_of(to)));
}

static bool has_gaps_on_device(const Term *term) {
  return term->rank && is_variable(term) && term_space(term) != SPACE_HOST && !is_simply_contiguous(term) &&
         !has_vector_subscript(term) && !has_procedures(term->type);
}

// For LOC of an array with gaps, gfortran makes a contiguous copy.
const char *address_of(const Term *variable) {
  if (!has_gaps_on_device(variable)) return format("@loc(%s)", text_of(variable));
  prepare_for_runtime(variable);
  return format("@transfer(@c_devloc(%s), 0_8)", describable(whole_symbol(variable), text_of(variable)));
}

static void read_intrinsic(Term *call) {
  if (replace_static_inquiry(call, false) || reduce_on_device(call)) return;
  FOR_EACH(actual, call->operands) {
    IntrinsicDummy dummy = intrinsic_dummy(call->intrinsic, actual_index);
    if (!actual) continue;
    bool inquires = call->intrinsic->flags & INQUIRY && (!actual_index || strpbrk(dummy.letters, "aw"));
    if (equal(dummy.name, "stream"))
      error_at(term_location(actual), "STREAM= needs a reduction of a whole array in device memory");
    if (inquires || equal(dummy.name, "mold"))
      pass_along(actual);
    else if (strchr(dummy.letters, 'w') && is_device_object(actual))
      stage(actual, true);
    else
      read_value(actual);
  }
  if (is_intrinsic(call, "loc") && has_gaps_on_device(operand(call, 0)))
    splice(call->source->span, "%s", address_of(operand(call, 0)));
  if (is_intrinsic(call, "move_alloc")) move_allocation(call);
}

static void read_operands(Term *term) {
  // What cannot be resolved may be a procedure that takes its arguments from any memory.
  bool needs_values = term->intrinsic && term->intrinsic->result && !(term->intrinsic->flags & INQUIRY);
  bool is_opaque = term->kind == TERM_UNKNOWN && !needs_values &&
                   (term->source->kind == EXPR_APPLY || term->source->kind == EXPR_MEMBER);
  work->repeated += term->kind == TERM_IMPLIED_DO && term->operands.count > 3;
  FOR_EACH(inner, term->operands) {
    Symbol *component = term->kind == TERM_STRUCTURE ? term->type.derived->components.items[inner_index] : NULL;
    // The host compiler copies a whole array with memcpy, which the runtime watches.
    bool is_copied = component && inner && is_device_space(symbol_space(component)) && inner->rank &&
                     whole_symbol(inner) && is_simply_contiguous(inner) && same_type(inner->type, component->type);
    if (is_opaque || is_copied || (component && has(component, ATTR(POINTER))))
      pass_along(inner);
    else if (component && has(component, ATTR(ALLOCATABLE)) && inner && inner->rank && whole_symbol(inner) &&
             is_device_object(inner))
      stage(inner, false); // which keeps its bounds
    else
      read_value(inner);
    if (term->kind == TERM_ARRAY) build_apart(inner);
  }
  work->repeated -= term->kind == TERM_IMPLIED_DO && term->operands.count > 3;
}

void read_value(Term *term) {
  if (!term || mend_term(term) || replace_half_constant(term)) return;
  if (term->kind == TERM_SYMBOL || is_subobject(term)) {
    read_object(term);
  } else if (term->kind == TERM_INTRINSIC) {
    read_intrinsic(term);
  } else if (term->kind == TERM_CALL) {
    rewrite_call(term);
    if (is_device_space(term_space(term))) splice(term->source->span, "@fetch(%s, %s)", text_of(term), call_site());
  } else {
    read_operands(term);
  }
  mend_operation(term);
  compute_half(term);
}
