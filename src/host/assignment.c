// Assignments that move data to, from or within the device.
#include "host/internal.h"

static bool is_off_host(Symbol *component) {
  return has(component, ATTR(ALLOCATABLE)) && symbol_space(component) != SPACE_HOST;
}

static void find_owning_types(const Scope *scope, Map *seen, SymbolList *found) {
  for (; scope && !map_get(seen, scope); scope = scope->parent) {
    map_put(seen, scope, (void *)scope);
    if (scope->is_foreign || scope->is_library) continue;
    FOR_EACH(symbol, scope->symbols)
      if (symbol->kind == SYMBOL_TYPE && any_component((Type){.class = TYPE_DERIVED, .derived = symbol}, is_off_host))
        PUSH(*found, symbol);
    FOR_EACH(use, scope->uses) find_owning_types(use.module, seen, found);
  }
}

static bool may_become_owner(Type type) {
  static Map seen;
  static SymbolList owners;
  if (!type.polymorphic) return false;
  find_owning_types(work->scope, &seen, &owners);
  FOR_EACH(owner, owners)
    if (!type.derived || extends_type(owner, type.derived)) return true;
  return false;
}

static bool may_hold_owner(Symbol *component) {
  return has(component, ATTR(ALLOCATABLE)) && may_become_owner(component->type);
}

// Whether a copy of such an object, in that memory, has components that must not stay in host memory.
bool copies_deeply(Type type, Space space) {
  return any_component(type, is_off_host) || may_become_owner(type) || any_component(type, may_hold_owner) ||
         (device_can_reach(space) && has_allocatable_component(type));
}

const char *deep_copy_end(const char *target, Space space) {
  needs_shim = true;
  return format("call @copy_end(%s, .%s._4, %s)", target,
                device_can_reach(space) || host_options.managed_allocatables ? "true" : "false", call_site());
}

// A constructor may take a component's value from the host. Under -gpu=managed the end of the copy moves those that
// have no attribute.
static void send_components_home(const char *object, const Term *value, StringList *lines) {
  while (value->kind == TERM_PAREN) value = operand(value, 0);
  if (value->kind != TERM_STRUCTURE) return;
  FOR_EACH(component, value->type.derived->components) {
    const Term *given = operand(value, component_index);
    const char *name = format("%s%%%s", object, component->name);
    if (given && is_off_host(component) && has(component, CUDA_DATA_ATTRIBUTES))
      PUSH(*lines, sent_home((Destination){name, component, symbol_space(component)}));
    if (given && !component->rank) send_components_home(name, given, lines);
  }
}

static const char *components_sent_home(const char *object, const Term *value) {
  StringList lines = {0};
  send_components_home(object, value, &lines);
  return join(lines, "\n");
}

void copy_to_temporary(Term *value, Space space) {
  const char *copy = new_variable(format("%s, allocatable", type_text(value->type)), value->rank);
  const Term *inner = value; // gfortran 12 copies no components of a variable in parentheses
  while (inner->kind == TERM_PAREN) inner = operand(inner, 0);
  // An assignment might be a defined one.
  before("call @copy_begin()\nallocate(%s, source=%s)", copy, text_of(inner));
  before("%s", deep_copy_end(copy, space));
  before("%s", components_sent_home(copy, value));
  splice(value->source->span, "%s", copy);
}

void build_apart(Term *value) {
  if (!work->repeated && *components_sent_home("", value)) copy_to_temporary(value, SPACE_HOST);
}

static bool reallocates(const Term *left, const Term *right) {
  const Symbol *whole = whole_symbol(left);
  return whole && has(whole, ATTR(ALLOCATABLE)) && host_options.reallocate_on_assignment &&
         (!left->rank || right->rank || right->type.class == TYPE_UNKNOWN);
}

static bool is_whole_managed(const Term *term) {
  return term->rank && whole_symbol(term) && term_space(term) == SPACE_MANAGED && has(term->symbol, ATTR(MANAGED));
}

static void read_right_side(const Term *left, Term *right) {
  bool gives_bounds = right->rank && whole_symbol(right) && is_device_object(right) && reallocates(left, right);
  gives_bounds ? stage(right, false) : read_value(right);
  if (is_half(left->type) || is_half(right->type))
    splice(right->source->span, "%s", converted(text_of(right), right->type, left->type));
}

static void drop_parentheses(Term *value) {
  Term *inner = value;
  while (inner->kind == TERM_PAREN) inner = operand(inner, 0);
  if (inner == value || !is_variable(inner) || is_replaced(value->source->span)) return;
  name_once(inner);
  // A section's bounds start at 1, as those of the expression did.
  splice(value->source->span, "%s%s", text_of(inner), whole_symbol(inner) ? deferred_shape(inner->rank) : "");
}

// The host compiler does the assignment.
static void assign_on_host(Term *left, Term *right) {
  read_right_side(left, right);
  if (left->rank || left->type.polymorphic) build_apart(right);
  if (term_space(left) != SPACE_HOST && calls_procedure(right)) settle(right);
  use_in_place(left);
  if (is_whole_managed(left) || is_whole_managed(right)) before("call @wait(%s)", call_site());
  // It is allocatable in the output, where gfortran would swap its memory for that of a result such as MATMUL's.
  if (left->kind == TERM_SYMBOL && left->rank && is_static_data(left->symbol))
    splice(left->source->span, "%s%s", text_of(left), deferred_shape(left->rank));
  bool moves = reallocates(left, right) && term_space(left) != SPACE_HOST;
  // When the type changes gfortran 12 calls realloc, and then writes to the old address. Nor does it free the old
  // components, which would soon fill a device.
  bool leaks = reallocates(left, right) && copies_deeply(left->type, SPACE_HOST) && !calls_procedure(right) &&
               !has(root_symbol(left), ATTR(TARGET) | ATTR(POINTER)) && !root_symbol(left)->selector &&
               !(is_designator(right) && root_symbol(right)->selector);
  bool is_deep = copies_deeply(right->type.class == TYPE_UNKNOWN ? left->type : right->type, term_space(left));
  if (moves || leaks || is_deep) fix_subscripts(left);
  if (is_deep && host_has_bug(BUG_SHALLOW_PARENTHESES)) drop_parentheses(right);
  if (moves || is_deep) name_once(right); // gfortran would evaluate it for each bound and component
  if ((moves || leaks) && left->type.polymorphic && left->rank == right->rank && !mentions(right, root_symbol(left)))
    before("if (@allocated(%s)) deallocate(%s)", text_of(left), text_of(left));
  if (moves) after("%s", sent_home(destination_of(left)));
  if (!is_deep) return;
  before("call @copy_begin()");
  if (!left->rank && !left->type.polymorphic) after("%s", components_sent_home(text_of(left), right));
  after("%s", deep_copy_end(text_of(left), term_space(left)));
}

static bool may_overlap(const Term *left, const Term *right) {
  const Symbol *from = last_symbol(right);
  return root_symbol(left) == root_symbol(right)
             ? left->symbol == from || from->kind != SYMBOL_COMPONENT || left->kind == TERM_SYMBOL
             : has(from, ATTR(POINTER)) || root_symbol(right)->selector;
}

static void reallocate(Destination place, Allocation shape) {
  StringList differences = {0};
  FOR_EACH(lower, shape.lower)
    PUSH(differences, format("@size(%s, %d, 8) /= @max(%s - %s + 1_8, 0_8)", place.text, lower_index + 1,
                             shape.upper.items[lower_index], lower));
  const char *differs = new_variable("logical", 0);
  before("%s = .not. @allocated(%s)", differs, place.text);
  if (differences.count) before("if (.not. %s) %s = %s", differs, differs, join(differences, " .or. "));
  before("if (%s) then", differs);
  shape.replaces = true;
  allocate_place(place, shape);
  before("end if");
}

// The object that the runtime can copy in place of the right side, or NULL.
static Term *direct_source(const Term *left, Term *right) {
  while (right->kind == TERM_PAREN) right = operand(right, 0);
  // Under checks the runtime must see the shape that RESHAPE gives.
  if (is_intrinsic(right, "reshape") && !intrinsic_argument(right, "pad") && !intrinsic_argument(right, "order") &&
      !host_options.checks_shapes)
    right = operand(right, 0);
  bool fits = !is_misplaced_section(left) && !is_misplaced_section(right) && is_variable(right) &&
              can_be_described(right) && !right->type.polymorphic && same_type(left->type, right->type);
  return fits && !(reallocates(left, right) && is_device_object(right) && may_overlap(left, right)) ? right : NULL;
}

const char *copy_mode(int how) { return format("%d_8", how | (host_options.checks_shapes ? CUFC_COPY_CHECKED : 0)); }

static Allocation with_extents_in(Term *extents, int rank) {
  const char *name = held_value(extents, long_value(extents), type_of(TYPE_INTEGER, 8));
  Allocation shape = {0};
  for (int i = 1; i <= rank; i++) {
    PUSH(shape.lower, "1_8");
    PUSH(shape.upper, format("%s(%d)", name, i));
  }
  return shape;
}

// The text of a variable that the runtime can copy as it stands.
static const char *source_text(Term *source, const Term *left, bool is_repeated) {
  name_object(source);
  // Its subscripts are evaluated while the variable on the left still has its old shape.
  if (is_repeated && mentions(source, root_symbol(left)))
    fix_subscripts(source);
  else
    name_once(source);
  prepare_for_runtime(source);
  return described_text(source);
}

// The text of anything else, once the host has computed it.
static const char *value_text(Term *right, const Term *left, bool is_repeated) {
  read_value(right);
  if (calls_procedure(right)) settle(right);
  if (right->type.polymorphic) return declared_part(right);
  if (must_be_gathered(right)) return converted(gathered(right), right->type, left->type);
  name_once(is_intrinsic(right, "transpose") ? operand(right, 0) : right);
  prepare_for_runtime(right);
  const char *value = converted(described_text(right), right->type, left->type);
  return is_repeated && right->rank ? held_value(right, value, left->type) : addressable(right, value, left->type);
}

static void copy(Term *left, Term *right, Term *source) {
  bool keeps_bounds = right->kind != TERM_PAREN;
  while (source && right->kind == TERM_PAREN) right = operand(right, 0);
  bool is_reshaped = source && source != right;
  bool allocates = reallocates(left, right) && (right->rank || !left->rank);
  // A value that is converted or fetched on its way loses its bounds.
  bool lends_bounds = allocates && !source && right->rank && whole_symbol(right);
  if (lends_bounds) {
    name_object(right);
    name_once(right);
  }
  const char *whole = text_of(right);
  const char *value = source ? source_text(source, left, allocates) : value_text(right, left, allocates);
  name_object(left);
  allocates ? fix_subscripts(left) : name_once(left);
  prepare_for_runtime(left);
  if (allocates) {
    bool has_bounds = keeps_bounds && whole_symbol(right);
    reallocate(destination_of(left), is_reshaped  ? with_extents_in(operand(right, 1), left->rank)
                                     : has_bounds ? with_bounds_of(source ? text_of(source) : whole, left->rank)
                                                  : with_extents_of(value, left->rank));
  }
  before("call @copy%s%s(%s, %s, %s, %s)", is_device_object(left) ? "" : "_out", runtime_twin(left->type),
         described_text(left), value, copy_mode(is_reshaped ? CUFC_COPY_RESHAPED : 0), call_site());
  work->replaces = true;
}

static bool is_copyable(const Term *left, const Term *right) {
  bool pads = left->type.class == TYPE_CHARACTER && (left->type.length < 0 || left->type.length != right->type.length);
  return !pads && can_be_described(left) && !left->type.polymorphic && !work->stages_all;
}

void rewrite_assignment(Stmt *statement) {
  Term *left = statement->left->term;
  Term *right = statement->right->term;
  if (statement->call) {
    rewrite_call(statement->call);
    redirect_generic_call(statement->call, statement);
    return;
  }
  Term *source = is_variable(left) && is_copyable(left, right) ? direct_source(left, right) : NULL;
  if (is_device_object(left) && !is_copyable(left, right)) {
    read_right_side(left, right);
    if (calls_procedure(right)) settle(right);
    stage(left, true);
  } else if (is_device_object(left) || (source && is_device_object(source))) {
    copy(left, right, source);
  } else if (work->stages_all) {
    if (any_component(left->type, is_off_host))
      error_at(term_location(left), "'%s' has components in device memory, so it cannot be assigned in WHERE or FORALL",
               term_text(left));
    read_right_side(left, right);
    name_object(left);
  } else {
    assign_on_host(left, right);
  }
}
