// Giving allocatables and pointers storage in device, managed, pinned or constant memory.
#include "host/internal.h"

Destination destination_of(const Term *whole) {
  return (Destination){text_of(whole), last_symbol(whole), term_space(whole)};
}

static bool is_dynamic(Symbol *component) { return has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)); }

// The host compiler reads and writes the descriptors in such an object, so it gets managed memory even if DEVICE.
bool host_must_reach(Type type) {
  return type.polymorphic || any_component(type, is_dynamic) || (type.derived && type.derived->is_final);
}

static CufcSpace storage_space(Destination place) {
  static const CufcSpace spaces[] = {
      [SPACE_HOST] = CUFC_HOST,     [SPACE_PINNED] = CUFC_PINNED,     [SPACE_MANAGED] = CUFC_MANAGED,
      [SPACE_DEVICE] = CUFC_DEVICE, [SPACE_CONSTANT] = CUFC_CONSTANT, [SPACE_SHARED] = CUFC_DEVICE};
  const Symbol *symbol = place.symbol;
  // The host compiler copies a scalar component in line, and one with no attribute may be copied to a host object.
  bool copied_by_host = symbol->kind == SYMBOL_COMPONENT && (!symbol->rank || !has(symbol, ATTR(DEVICE)));
  // FINAL procedures run on the host, those of a parent or a component too.
  bool used_by_host = host_must_reach(symbol->type) || is_finalizable(symbol->type);
  bool shared = is_device_space(place.space) && (copied_by_host || used_by_host);
  return shared ? CUFC_MANAGED : spaces[place.space];
}

static bool is_pointer(Destination place) { return has(place.symbol, ATTR(POINTER)); }

// The runtime keeps the variable's name for its reports.
static const char *named_site(Destination place) {
  return format("%s//%s//@nul", call_site(), string_literal(place.symbol->spelling));
}

static const char *has_storage(Destination place) {
  return format("%s(%s)", is_pointer(place) ? "@associated" : "@allocated", place.text);
}

// For a dummy that is allocatable or a pointer, as the variable is.
static const char *dummy_type(const Symbol *variable) {
  if (variable->type.class != TYPE_CHARACTER) return type_text(variable->type);
  const Expr *length =
      variable->length_spec || !variable->type_spec ? variable->length_spec : variable->type_spec->length;
  return format("character(%s, %d)", length && length->kind == EXPR_RANGE ? ":" : "*", variable->type.kind);
}

// cufc_home takes the host compiler's own descriptor, so each call declares it for the type at hand.
static const char *home_call(Destination place, bool keep, const char *key, const char *stat) {
  const char *routine = host_options.for_flang ? "cufc_flang_home" : "cufc_home";
  const Symbol *symbol = place.symbol;
  const char *type = dummy_type(symbol);
  // gfortran 12 crashes when asked for the storage size of a whole polymorphic array.
  Allocation bounds = with_bounds_of(place.text, symbol->type.polymorphic ? symbol->rank : 0);
  const char *element = bounds.lower.count ? format("%s(%s)", place.text, join(bounds.lower, ", ")) : place.text;
  needs_shim = true;
  return format("block\ninterface\npure subroutine %s(cufc__a, cufc__bytes, cufc__space, cufc__keep, cufc__key, "
                "cufc__site, cufc__stat)\nimport\n%s, %s, intent(inout) :: cufc__a%s\n"
                "integer(8), intent(in) :: cufc__bytes, cufc__space, cufc__keep\n"
                "character(*), intent(in) :: cufc__key, cufc__site\ninteger(4), optional, intent(out) :: cufc__stat\n"
                "end subroutine\nend interface\n"
                "if (%s) call %s(%s, @storage_size(%s, 8) / 8%s, %d_8, %d_8, %s, %s%s%s)\nend block",
                routine, type, is_pointer(place) ? "pointer" : "allocatable", deferred_shape(symbol->rank),
                has_storage(place), routine, place.text, element,
                symbol->rank ? format(" * @size(%s, kind=8)", place.text) : "", storage_space(place), keep,
                key ? key : "@nul", named_site(place), stat ? ", " : "", stat ? stat : "");
}

// Whether the runtime has an ALLOCATE of its own for the type.
static bool is_plain(Type type) {
  if (type.class == TYPE_REAL || type.class == TYPE_COMPLEX) return type.kind == 4 || type.kind == 8;
  return type.class == TYPE_INTEGER || type.class == TYPE_LOGICAL;
}

const char *span_setting(const Symbol *array, const char *text) {
  if (!host_has_bug(BUG_UNSET_SPAN)) return "";
  const char *condition = has(array, ATTR(OPTIONAL)) ? format("if (@present(%s)) ", text) : "";
  const char *arguments = format("%s, @storage_size(%s, 8) / 8", text, text);
  if (is_plain(array->type)) return format("%scall @set_span(%s)", condition, arguments);
  bool has_name = can_name_type(array->type);
  if ((!has_name && *runtime_twin(array->type)) || array->form == FORM_ASSUMED_RANK) return "";
  // An assumed-shape dummy gets the array's own descriptor too, and needs no name for a private type.
  const char *dummy = has_name ? format("%s, allocatable", dummy_type(array)) : "type(*)";
  const char *call = format("if (@allocated(%s)) call cufc_set_span_of_any(%s)", text, arguments);
  return format("block\ninterface\npure subroutine cufc_set_span_of_any(cufc__a, cufc__bytes)\nimport\n"
                "%s, target, intent(in) :: cufc__a%s\ninteger(8), intent(in) :: cufc__bytes\n"
                "end subroutine\nend interface\n%s\nend block",
                dummy, deferred_shape(array->rank), *condition ? format("%sthen\n%s\nend if", condition, call) : call);
}

const char *sent_home(Destination place) {
  if (place.space == SPACE_HOST) return "";
  // Elsewhere an array gets its span when it is used.
  bool needs_span =
      is_device_space(place.space) && place.symbol->rank && !is_pointer(place) && !has_procedures(place.symbol->type);
  return format("%s\n%s", home_call(place, true, NULL, NULL), needs_span ? span_setting(place.symbol, place.text) : "");
}

Allocation with_extents_of(const char *array, int rank) {
  Allocation shape = {0};
  for (int i = 1; i <= rank; i++) {
    PUSH(shape.lower, "1_8");
    PUSH(shape.upper, format("@size(%s, %d, 8)", array, i));
  }
  return shape;
}

Allocation with_bounds_of(const char *array, int rank) {
  Allocation shape = {0};
  for (int i = 1; i <= rank; i++) {
    PUSH(shape.lower, format("@lbound(%s, %d, 8)", array, i));
    PUSH(shape.upper, format("@ubound(%s, %d, 8)", array, i));
  }
  return shape;
}

// Anything but a whole array starts at 1, and gfortran fails on LBOUND or UBOUND of some such.
static Allocation shaped_like(const Term *array) {
  return (whole_symbol(array) ? with_bounds_of : with_extents_of)(text_of(array), array->rank);
}

static const char *specifier(const char *keyword, const char *value) {
  return value ? format(", %s=%s", keyword, value) : "";
}

static const char *with_bounds(Destination place, Allocation allocation) {
  StringList bounds = {0};
  FOR_EACH(lower, allocation.lower) PUSH(bounds, format("%s:%s", lower, allocation.upper.items[lower_index]));
  return format("%s%s%s", allocation.type ? format("%s :: ", allocation.type) : "", place.text,
                bounds.count ? format("(%s)", join(bounds, ", ")) : "");
}

void allocate_place(Destination place, Allocation allocation) {
  Type type = place.symbol->type;
  if (place.space != SPACE_HOST && is_plain(type) && !allocation.value) {
    needs_shim = true;
    const char *lower = long_array(allocation.lower);
    const char *upper = long_array(allocation.upper);
    if (is_pointer(place)) {
      // gfortran fills in the type and rank only of a pointer that is null. The bounds may ask for its old size.
      const char *bounds = new_name();
      PUSH(work->declarations, format("integer(8) :: %s(%d, 2)", bounds, place.symbol->rank ? place.symbol->rank : 1));
      before("%s(:, 1) = %s\n%s(:, 2) = %s\nnullify(%s)", bounds, lower, bounds, upper, place.text);
      lower = format("%s(:, 1)", bounds);
      upper = format("%s(:, 2)", bounds);
    }
    before("call @allocate(%s, %s, %s, %d_8, %s%s%s)", place.text, lower, upper,
           storage_space(place) | (allocation.replaces ? CUFC_REALLOCATE : 0) |
               (place.symbol->owner && place.symbol->owner->kind == SCOPE_PROGRAM ? CUFC_UNDEFINED : 0),
           named_site(place), specifier("stat", allocation.stat), specifier("key", allocation.key));
    return;
  }
  if (allocation.key || allocation.replaces) before("if (@allocated(%s)) deallocate(%s)", place.text, place.text);
  before("allocate(%s%s%s)", with_bounds(place, allocation), specifier("mold", allocation.mold),
         specifier("stat", allocation.stat));
  if (allocation.value) before("%s%s = %s", place.text, deferred_shape(place.symbol->rank), allocation.value);
  if (place.space == SPACE_HOST) return;
  bool keep = allocation.value || has_default_initialization(type) || host_must_reach(type);
  if (allocation.stat) before("if (%s == 0) then", allocation.stat);
  before("%s", home_call(place, keep, allocation.key, allocation.stat));
  if (allocation.stat) before("end if");
}

const char *new_array_like(const Term *model) {
  Type type = model->type;
  type.polymorphic = false;
  int rank = model->rank;
  bool any_length = type.class == TYPE_CHARACTER && type.length < 0;
  const char *name = new_variable(format("%s, allocatable", any_length ? "character(:)" : type_text(type)), rank);
  Allocation allocation = shaped_like(is_part_array(model) ? operand(model, 0) : model);
  if (any_length) allocation.type = format("character(@len(%s))", text_of(model));
  allocate_place((Destination){name, NEW(Symbol, .type = type, .rank = rank), SPACE_HOST}, allocation);
  return name;
}

void bind_to_address(Term *allocatable, const char *address, const char *shape) {
  if (!is_plain(allocatable->type))
    error_at(term_location(allocatable),
             "'%s' must be a POINTER: only a numeric or logical ALLOCATABLE can be given an address",
             term_text(allocatable));
  StringList ones = {0};
  for (int i = 0; i < allocatable->rank; i++) PUSH(ones, "1");
  needs_shim = true;
  before("call @allocate(%s, %s, %s, %d_8, %s, at=%s)", text_of(allocatable), long_array(ones),
         shape ? format("@int(%s, 8)", shape) : "[0_8]", CUFC_DEVICE, named_site(destination_of(allocatable)), address);
}

Term *specifier_of(const Stmt *statement, const char *keyword) {
  FOR_EACH(item, statement->specifiers)
    if (equal(item->keyword, keyword)) return item->term;
  return NULL;
}

static Term *allocated_object(Term *item) { return item->kind == TERM_SUBSCRIPT ? operand(item, 0) : item; }

static bool is_device_component(Symbol *component) { return is_device_space(symbol_space(component)); }

static bool has_cuda_specifier(const Stmt *statement) {
  return specifier_of(statement, "pinned") || specifier_of(statement, "align") || specifier_of(statement, "stream");
}

static bool concerns_device(const Stmt *statement) {
  const Term *source = specifier_of(statement, "source");
  bool found = has_cuda_specifier(statement) ||
               (source && (is_device_object(source) || copies_deeply(source->type, SPACE_HOST)));
  FOR_EACH(item, statement->exprs) {
    if (!is_designator(item->term)) return false;
    found |= term_space(item->term) != SPACE_HOST;
  }
  return found;
}

// `model` is the text of SOURCE= or MOLD=.
static void allocate_item(const Stmt *statement, Term *item, const char *model, const char *stat) {
  Term *source = specifier_of(statement, "source");
  name_once(allocated_object(item));
  Destination place = destination_of(allocated_object(item));
  Type type = place.symbol->type;
  Allocation allocation = {.stat = stat, .type = statement->type ? rendered(statement->type->span) : NULL};
  for (int i = 1; item->kind == TERM_SUBSCRIPT && i < item->operands.count; i++) {
    const Term *bound = operand(item, i);
    bool is_range = bound->kind == TERM_RANGE;
    if (is_range && (!operand(bound, 0) || !operand(bound, 1))) {
      error_at(term_location(bound), "ALLOCATE needs both bounds here");
      return;
    }
    PUSH(allocation.lower, is_range ? text_of(operand(bound, 0)) : "1");
    PUSH(allocation.upper, text_of(is_range ? operand(bound, 1) : bound));
  }
  if (item->kind != TERM_SUBSCRIPT && place.symbol->rank && !model)
    error_at(term_location(item), "'%s' needs bounds, SOURCE= or MOLD= to be allocated", term_text(item));
  if (item->kind != TERM_SUBSCRIPT && model) {
    const Term *given = source ? source : specifier_of(statement, "mold");
    bool may_be_whole = whole_symbol(given) || returns_pointer(given) || given->type.class == TYPE_UNKNOWN;
    Allocation shape = (may_be_whole ? with_bounds_of : with_extents_of)(model, place.symbol->rank);
    allocation.lower = shape.lower;
    allocation.upper = shape.upper;
  }
  bool by_runtime = source && !host_must_reach(type) && (is_device_space(place.space) || is_device_object(source));
  if (by_runtime && !can_be_described(source) && is_device_object(source))
    error_at(term_location(source), "'%s' cannot be a SOURCE=: allocate first, then assign it", term_text(source));
  if (by_runtime && is_device_object(source) && !same_type(source->type, type))
    error_at(term_location(source), "'%s' is %s, but '%s' is %s", term_text(source), type_name(source->type),
             term_text(item), type_name(type));
  if (source && !by_runtime) {
    bool deep = copies_deeply(source->type, place.space);
    if (deep) before("call @copy_begin()");
    before("allocate(%s, source=%s%s)", with_bounds(place, allocation), model, specifier("stat", stat));
    if (deep) before("%s", deep_copy_end(place.text, place.space));
    before("%s", sent_home(place));
    return;
  }
  if (type.polymorphic || type.class == TYPE_CHARACTER) allocation.mold = model;
  allocate_place(place, allocation);
  if (!source) return;
  const char *value = same_type(source->type, type) ? describable(whole_symbol(source), model)
                                                    : addressable(source, converted(model, source->type, type), type);
  before("%scall @copy%s%s(%s, %s, %s, %s)", stat ? format("if (%s == 0) ", stat) : "",
         is_device_space(place.space) ? "" : "_out", runtime_twin(type), place.text, value, copy_mode(0), call_site());
}

static bool is_device_allocatable(const Term *term) {
  return whole_symbol(term) && has(term->symbol, ATTR(ALLOCATABLE)) && is_device_space(term_space(term));
}

// flang reads past the end of a pointer's target when it deallocates it, so the runtime frees the target first.
static void release_target(const Term *object) {
  if (!host_has_bug(BUG_DEALLOCATE_READS_TARGET) || !whole_symbol(object) || !has(object->symbol, ATTR(POINTER)) ||
      term_space(object) == SPACE_HOST || host_must_reach(object->type))
    return;
  name_once(object);
  before("%s", home_call((Destination){text_of(object), last_symbol(object), SPACE_HOST}, false, NULL, NULL));
}

// As cudaFree takes a null pointer, so DEALLOCATE with no STAT= passes over device data that is not allocated.
void spare_unallocated(const Stmt *statement) {
  const Term *stream = specifier_of(statement, "stream");
  FOR_EACH(item, statement->exprs) release_target(item->term);
  if (stream) {
    // Freeing waits for every stream.
    Span span = stream->source->span;
    while (span.statement->text[span.begin] != ',') span.begin--;
    blank_out(span);
  }
  FOR_EACH(item, statement->exprs)
    work->replaces |= statement->specifiers.count == (stream != NULL) && is_device_allocatable(item->term);
  FOR_EACH(item, statement->exprs) {
    if (work->replaces) name_once(item->term);
    const char *object = text_of(item->term);
    if (work->replaces)
      before("%sdeallocate(%s)", is_device_allocatable(item->term) ? format("if (@allocated(%s)) ", object) : "",
             object);
  }
}

// gfortran 12 mishandles associate names for strings and objects, and one would be finalized once too often. So a
// statement with such a SOURCE= or MOLD= stays as it is, where the host can do all of it.
static bool stays_with_host(const Stmt *statement, const Term *given) {
  if (!given || is_plain(given->type) || is_device_object(given) || has_cuda_specifier(statement)) return false;
  FOR_EACH(item, statement->exprs)
    if (is_device_space(term_space(item->term))) return false;
  // Of several copies that are watched at once, only the first gets DEVICE components.
  return statement->exprs.count == 1 || !any_component(given->type, is_device_component);
}

static void send_home_afterwards(const Stmt *statement, Term *source) {
  const Term *status = specifier_of(statement, "stat");
  const char *stat = status ? new_variable("integer(4)", 0) : NULL;
  StringList copies = {0}, moves = {0};
  if (source) name_once(source);
  if (source) build_apart(source);
  if (status) name_once(status);
  FOR_EACH(item, statement->exprs) {
    name_once(allocated_object(item->term));
    Destination place = destination_of(allocated_object(item->term));
    if (source && copies_deeply(source->type.class == TYPE_UNKNOWN ? place.symbol->type : source->type, place.space)) {
      before("call @copy_begin()");
      PUSH(copies, deep_copy_end(place.text, place.space));
    }
    if (place.space == SPACE_HOST) continue;
    const char *move = home_call(place, true, NULL, stat);
    PUSH(moves,
         stat ? format("if (%s == 0) then\n%s\n%s = %s\nend if", text_of(status), move, text_of(status), stat) : move);
  }
  if (stat) before("%s = 0", stat);
  after("%s", join(moves, "\n"));
  after("%s", join(copies, "\n"));
}

// The text of SOURCE= or MOLD=, which may then be written many times.
static const char *model_text(const Stmt *statement, Term *given) {
  bool is_source = given == specifier_of(statement, "source");
  bool keeps_dynamic_type = false;
  FOR_EACH(item, statement->exprs) keeps_dynamic_type |= item->term->type.polymorphic;
  if (must_be_gathered(given)) return gathered(given);
  if (given->type.polymorphic && !keeps_dynamic_type && !host_must_reach(statement->exprs.items[0]->term->type))
    return declared_part(given);
  name_once(given);
  prepare_for_runtime(given);
  if (is_source) build_apart(given);
  if (!is_designator(given) && given->kind != TERM_LITERAL)
    return returns_pointer(given) ? held(text_of(given)) : held_value(given, described_text(given), given->type);
  if (!is_source) return text_of(given);
  set_span(given);
  return addressable(given, text_of(given), given->type);
}

void rewrite_allocate(Stmt *statement) {
  FOR_EACH(item, statement->exprs) name_object(item->term);
  FOR_EACH(item, statement->specifiers) rewrite_specifier(statement, item);
  if (!concerns_device(statement)) return;
  Term *given = specifier_of(statement, "source") ? specifier_of(statement, "source") : specifier_of(statement, "mold");
  if (stays_with_host(statement, given)) {
    send_home_afterwards(statement, specifier_of(statement, "source"));
    return;
  }
  work->replaces = true;
  const char *model = given ? model_text(statement, given) : NULL;
  const Term *status = specifier_of(statement, "stat");
  const char *stat = status ? new_variable("integer(4)", 0) : NULL;
  if (stat) before("%s = 0", stat);
  FOR_EACH(item, statement->exprs) {
    if (stat) before("if (%s == 0) then", stat);
    int pending = work->after.count;
    allocate_item(statement, item->term, model, stat);
    finish_pending_since(pending);
    if (stat) before("end if");
  }
  const Term *message = specifier_of(statement, "errmsg");
  const Term *pinned = specifier_of(statement, "pinned");
  if (stat) before("%s = %s", text_of(status), stat);
  if (stat && message) before("if (%s /= 0) %s = 'Already allocated, or out of memory'", stat, text_of(message));
  if (pinned) before("%s = %s", text_of(pinned), stat ? format("%s == 0", stat) : ".true.");
}
