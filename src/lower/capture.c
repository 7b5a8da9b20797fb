// What a nest uses of the host's variables becomes its kernel's arguments, as lowering comes upon it.
#include "lower/loop.h"

bool is_thread_local(const Symbol *symbol) {
  return symbol->owner->is_device || (frame && frame->loop && is_declared_in(frame->loop->nest->effects, symbol));
}

IrArgument *push_from_host(Term *term, CufcArgumentKind kind) {
  IrArgument *argument = new_argument(term_text(term), kind);
  PUSH(frame->loop->kernel->arguments, argument);
  PUSH(frame->loop->host->pushes,
       (Pushed){.term = term, .with_bounds = kind == CUFC_ARG_ARRAY, .is_outcome = kind == CUFC_ARG_REDUCTION});
  return argument;
}

static bool touches_device(Term *term, void *found) {
  if (is_designator(term) && device_can_reach(term_space(term))) *(bool *)found = true;
  return true;
}

// Whether the host can name this before the launch, without reading device memory.
static bool host_can_name(const Term *term) {
  bool on_device = false;
  for (const Term *part = term; part->kind != TERM_SYMBOL; part = operand(part, 0)) {
    on_device |= device_can_reach(term_space(operand(part, 0)));
    for (int i = 1; i < part->operands.count; i++) walk_term(operand(part, i), touches_device, &on_device);
  }
  return !on_device && has_invariant_subscripts(frame->loop->nest->effects, term);
}

static bool is_array(Symbol *component) { return component->rank || has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)); }

bool has_open_length(const Term *term) { return term->type.class == TYPE_CHARACTER && term->type.length < 0; }

static bool is_too_large_for_value(const Term *term) {
  enum { MOST_COMPONENTS = 32 };
  Type type = term->type;
  if (!type.derived) return has_open_length(term);
  return type.polymorphic || type.derived->components.count > MOST_COMPONENTS || any_component(type, is_array);
}

// A dummy may be declared larger than its argument, and other threads may be at work on the rest of any array.
static void note_footprint(IrArgument *argument, const Term *term) {
  LoopFrame *loop = frame->loop;
  const Nest *nest = loop->nest;
  if (term->kind != TERM_SYMBOL || !term->rank || is_device_space(term_space(term))) return;
  Symbol *array = term->symbol;
  bool may_overrun = array->is_dummy && (array->form == FORM_EXPLICIT || array->form == FORM_ASSUMED_SIZE);
  bool may_be_in_pieces = array->has_section_in_clause && nest->dialect->is_openacc;
  bool is_worth_telling =
      may_overrun || may_be_in_pieces || (nest->dialect == &CONCURRENT_LOOP && !has(array, ATTR(ALLOCATABLE)));
  bool is_copied_whole = has_own_copy(role_of(nest, term)) || map_get(&nest->snapshots, term_key(term));
  if (!is_worth_telling || is_copied_whole || array->selector || is_used_by_callee(nest->effects, place_of(term)))
    return;
  if (!loop->survey) loop->survey = survey_of(nest, 0);
  LAST(loop->host->pushes).footprint = footprint_of(loop->survey, array);
  if (may_overrun) argument->flags |= CUFC_MAY_OVERRUN;
}

// What is used as a whole, or only where the declaration says, may well have just one element.
static bool seems_longer_than_declared(const Term *term) {
  if (!has_false_size(last_symbol(term))) return false;
  AccessList accesses = accesses_within(frame->loop->nest->effects, place_of(term));
  FOR_EACH(access, accesses)
    if (access.term->kind == TERM_SUBSCRIPT && !fold(LAST(access.term->operands))) return true;
  return false;
}

static bool is_stored_in_place(const Nest *nest, const Place *place) {
  AccessList accesses = accesses_within(nest->effects, place);
  FOR_EACH(access, accesses) {
    Role role = role_of(nest, access.term);
    if (access.writes && (role == ROLE_SHARED || role == ROLE_COPIED_OUT || role == ROLE_MERGED)) return true;
  }
  return false;
}

static void map_argument(IrArgument *argument, const Term *term) {
  const Nest *nest = frame->loop->nest;
  const Place *place = place_of(term);
  Symbol *last = last_symbol(term);
  Transport transport = transport_of(nest, place);
  if (argument->kind == CUFC_ARG_VALUE &&
      (is_too_large_for_value(term) || transport == TRANSPORT_DEVICE_COPY || is_stored_in_place(nest, place)))
    argument->kind = CUFC_ARG_ADDRESS;
  bool is_own = argument->kind == CUFC_ARG_VALUE && term->kind == TERM_SYMBOL && !term->type.derived &&
                (nest->dialect->owns_scalars || transport == TRANSPORT_BY_VALUE);
  argument->flags = is_own || is_device_space(term_space(term)) ? 0 : CUFC_MAPPED;
  LAST(frame->loop->host->pushes).is_copied = argument->kind != CUFC_ARG_VALUE && argument->flags & CUFC_MAPPED;
  if (has_open_end(last)) argument->flags |= CUFC_OPEN_ENDED;
  if (seems_longer_than_declared(term)) argument->flags |= CUFC_FALSE_SIZE;
  if (last->is_always_present) argument->flags |= CUFC_ALWAYS_PRESENT;
  if (map_get(&nest->own_clauses, place)) argument->flags |= CUFC_OWN_CLAUSE;
  note_footprint(argument, term);
  const int *subscripts = map_get(&nest->subscripts, place);
  if (!subscripts) return;
  argument->flags |= CUFC_ELEMENTWISE;
  argument->index = *subscripts;
}

// Whether two names outside may be one array, which costs each assignment of a section a temporary. A launch that
// checks for overlap has made sure that they are not.
static bool may_be_another(const IrArgument *argument, const Term *term) {
  const Nest *nest = frame->loop->nest;
  if (nest->checks_overlap) return false;
  bool may = !nest->dialect->maps_host_data || argument->may_alias || can_have_alias(place_of(term)) ||
             !names_whole_place(term);
  return may || root_symbol(term)->selector || has_associate_name(nest->statement->scope, root_symbol(term));
}

// It travels as single characters, and its length follows as one more argument.
static Operand *receive_string(IrArgument *argument, Term *term, const Symbol *whole) {
  Type type = term->type;
  type.length = 1;
  Operand *string = receive(argument, type, term->rank, whole);
  IrArgument *length = push_from_host(term, CUFC_ARG_VALUE);
  LAST(frame->loop->host->pushes).is_length = true;
  length->size = I8->size;
  length->name = format("len(%s)", length->name);
  string->type = term->type;
  string->length = add_parameter(length, I8);
  if (term->rank && ir_is_constant(string->dimensions[0].stride)) string->dimensions[0].stride = string->length;
  return string;
}

Operand *capture(Term *term) {
  const Nest *nest = frame->loop->nest;
  const Dialect *dialect = nest->dialect;
  const Symbol *whole = whole_symbol(term);
  bool is_assumed_size = whole && whole->form == FORM_ASSUMED_SIZE;
  bool is_written = may_write(nest->effects, place_of(term));
  // What is only read is copied for the launch, wherever it turns out to be.
  bool is_taken_for_managed = may_be_managed(term) && (is_assumed_size || is_written) && !dialect->maps_host_data;
  bool is_reachable = device_can_reach(term_space(term)) || is_taken_for_managed;
  IrArgument *argument = push_from_host(term, term->rank     ? CUFC_ARG_ARRAY
                                              : is_reachable ? CUFC_ARG_ADDRESS
                                                             : CUFC_ARG_VALUE);
  if (term->rank && !is_reachable) argument->flags = CUFC_STAGED;
  if (dialect->maps_host_data) map_argument(argument, term);
  if (argument->flags & CUFC_STAGED && is_assumed_size)
    refuse(term_location(term),
           "'%s' is an assumed-size array in host memory, so cufc cannot tell how much of it to copy to the device",
           term_text(term));
  if (argument->kind == CUFC_ARG_VALUE && may_be_missing(term)) argument->flags |= CUFC_OPTIONAL;
  Type type = term->type;
  type.polymorphic &= !dialect->is_openacc || term->rank || !type.derived || binding_of(nest, term);
  // An assignment could change a length that is deferred.
  bool takes_length =
      has_open_length(term) && dialect->is_openacc && whole && !(has(whole, ATTR(ALLOCATABLE)) && is_written);
  Operand *object = takes_length ? receive_string(argument, term, whole) : receive(argument, type, term->rank, whole);
  object->type.polymorphic = term->type.polymorphic;
  argument->may_alias |= whole && has(place_of(term)->symbol, ATTR(POINTER) | ATTR(TARGET));
  object->origin->may_alias = may_be_another(argument, term);
  return object;
}

static Operand *capture_for_mask(Term *term) {
  int number = frame->loop->kernel->arguments.count;
  Operand *object = capture(term);
  frame->loop->kernel->arguments.items[number]->flags |= CUFC_SNAPSHOT;
  return object;
}

// Only whole arrays have device copies, and a part of a scalar that has one must be found in it.
static bool can_go_alone(const Nest *nest, const Term *term) {
  if (term->kind == TERM_SYMBOL || term->rank) return whole_symbol(term);
  const Place *place = place_of(term);
  bool is_part_of_whole =
      place->parent && (is_accessed_whole(nest->effects, place->parent) || is_used_by_callee(nest->effects, place));
  if (nest->dialect->maps_host_data && !is_device_space(symbol_space(root_symbol(term))))
    return is_plain_scalar(term) && !is_part_of_whole;
  return whole_symbol(term) || term->kind == TERM_SUBSCRIPT;
}

Operand *captured(Term *term) {
  LoopFrame *loop = frame->loop;
  const Nest *nest = loop->nest;
  Symbol *root = root_symbol(term);
  bool is_implied_parent = term->kind == TERM_COMPONENT && term->source == operand(term, 0)->source;
  if (!root || root->kind != SYMBOL_VARIABLE || is_thread_local(root) || is_implied_parent) return NULL;
  if (loop->is_in_mask && map_get(&nest->snapshots, term_key(term))) return capture_for_mask(term);
  if (map_get(&frame->bindings, root)) return NULL;
  Operand *object = map_get(&loop->operands, term_key(term));
  if (object) return object;
  const Term *parent = is_subobject(term) ? operand(term, 0) : NULL;
  bool is_part_of_own = parent && (role_of(nest, parent) != ROLE_SHARED || map_get(&nest->snapshots, term_key(parent)));
  bool is_mapped = nest->dialect->maps_host_data && !is_device_space(symbol_space(root));
  if (is_part_of_own || (is_module_data(root) && !is_mapped) || !can_go_alone(nest, term) || !host_can_name(term))
    return NULL;
  object = capture(term);
  map_put(&loop->operands, term_key(term), object);
  return object;
}

Operand *captured_for_callee(Term *name) {
  Symbol *symbol = name->kind == TERM_SYMBOL ? name->symbol : NULL;
  if (!mapped_loop || !symbol || symbol->kind != SYMBOL_VARIABLE || symbol->owner->kind == SCOPE_MODULE ||
      symbol->owner->is_device)
    return NULL;
  for (const Frame *owner = frame; owner != mapped_loop; owner = owner->host)
    if (!owner || unit_scope(symbol->owner) == owner->scope || map_get(&owner->bindings, symbol)) return NULL;
  if (lookup(mapped_loop->loop->nest->statement->scope, symbol->name) != symbol)
    refuse(term_location(name), "'%s' means something else where the loop stands, so the loop cannot take it along",
           symbol->spelling);
  Frame *callee = frame;
  frame = mapped_loop;
  Operand *object = captured(name);
  frame = callee;
  return object;
}

Operand *precomputed_value(Term *term) {
  FOR_EACH(known, frame->loop->nest->precomputed)
    if (known == term) return receive(push_from_host(term, CUFC_ARG_VALUE), term->type, 0, NULL);
  return NULL;
}
