// What becomes of each variable that a nest writes?
//
//   do i = 1, n
//     t = 2*a(i)        ! t is private; or last, if something reads it afterwards
//     b(i) = t          ! b is shared
//     s = s + t         ! s is a reduction
//
// The rules are the same for every way into a kernel. They differ only by the user's promise and by the Dialect.
// A variable for which no role gives the result of running in order is an obstacle.
#include "nest/internal.h"

enum { MOST_PRIVATE_ELEMENTS = 256, MOST_BUFFERED_STORES = 16 };

static const Obstacle NO_OBSTACLE;

static Obstacle take_role(Nest *nest, Term *term, Role role) {
  add_binding(nest, (Binding){term, role, REDUCER_NONE, false});
  return NO_OBSTACLE;
}

static Obstacle share(Nest *nest, const Variable *variable) {
  if (!variable->term->rank) set_transport(nest, variable->place, TRANSPORT_DEVICE_COPY);
  return NO_OBSTACLE;
}

static Obstacle needs_order(const Term *term, const char *text) { return (Obstacle){text, term, true}; }

static StmtList iteration_of(const Nest *nest) {
  return nest->levels.count ? nest->levels.items[0].loop->body : nest->body;
}

static bool is_used_by_mask(const Nest *nest, const Place *place) {
  const Stmt *loop = nest->levels.count ? nest->levels.items[0].loop : NULL;
  return loop && loop->kind != STMT_DO && may_use(own_effects(loop), place);
}

static bool is_exposed_in_iteration(const Nest *nest, const Variable *variable) {
  return is_exposed(iteration_of(nest), variable->place) || is_used_by_mask(nest, variable->place);
}

static bool is_surely_carried(const Nest *nest, const Variable *variable) {
  return nest->levels.count && is_surely_exposed(iteration_of(nest), variable->place, LAST(nest->levels).loop);
}

static bool is_live(const Nest *nest, const Variable *variable) {
  return nest->has_onlookers || is_live_after(&nest->position, variable->place);
}

// A procedure can be handed a thread's copy of its host's variable, but not of a module's.
static const char *find_bypass(const Nest *nest, const Variable *variable) {
  const Symbol *root = variable->place->root;
  const char *name = term_text(variable->term);
  bool is_global =
      root->owner->kind == SCOPE_MODULE || can_have_alias(variable->place) || root != root_symbol(variable->term);
  if (is_global && is_used_by_callee(nest->effects, variable->place))
    return format("it changes '%s', which a procedure that it calls may use; pass that as an argument", name);
  if (variable->other_name)
    return format("it sets '%s', and may use that under another name, as '%s'", name, term_text(variable->other_name));
  return NULL;
}

// Reductions.

static bool can_update_atomically(AccessList accesses) {
  FOR_EACH(access, accesses) {
    Type type = access.term->type;
    int bytes = type.class == TYPE_COMPLEX ? 2 * type.kind : type.kind;
    if (bytes != 4 && bytes != 8) return false;
  }
  return common_reducer(accesses);
}

// A thread's share stands in for the very term, so that must mean one number, which no other term of the nest means.
static bool can_have_share(const Nest *nest, const Term *term) {
  if (term->rank || !is_number(term->type) || !has_invariant_subscripts(nest->effects, term)) return false;
  const Place *place = place_of(term);
  if (place->parent && is_accessed_whole(nest->effects, place->parent)) return false;
  if (is_plain_scalar(term) || term->kind == TERM_SYMBOL) return true;
  const Survey *survey = survey_of(nest, 0);
  ReferenceList references = references_within(survey, place);
  const Reference *own = NULL;
  FOR_EACH(reference, references)
    if (is_same_term(reference->access.term, term)) own = reference;
  FOR_EACH(other, references)
    if (!is_same_term(other->access.term, term) && (!own || directions_between(survey, own, other))) return false;
  return true;
}

static Obstacle check_given_reduction(Nest *nest, Binding *binding) {
  if (can_have_share(nest, binding->term)) return NO_OBSTACLE;
  binding->role = ROLE_ATOMIC;
  if (can_update_atomically(accesses_within(nest->effects, place_of(binding->term)))) {
    map_put(&nest->atomic_places, place_of(binding->term), nest);
    return NO_OBSTACLE;
  }
  return needs_order(binding->term, format("it reduces '%s', and not by updating single elements of 4 or 8 bytes",
                                           last_symbol(binding->term)->spelling));
}

// Only a kernel loop reduces into elements unasked. Elsewhere an element might be out of bounds if no iteration gets to
// it, and the launch would have to wait for it.
static bool find_reductions(Nest *nest, const Variable *variable) {
  bool may_be_element = !nest->dialect->maps_host_data;
  bool is_found = false;
  Map by_term = {0};
  TermList targets = {0};
  FOR_EACH(access, variable->accesses) {
    if (!access.reducer && !may_be_element) return false;
    if (!map_get(&by_term, term_key(access.term))) {
      map_put(&by_term, term_key(access.term), NEW_ARRAY(AccessList, 1));
      PUSH(targets, access.term);
    }
    PUSH(*(AccessList *)map_get(&by_term, term_key(access.term)), access);
  }
  FOR_EACH(target, targets) {
    Reducer reducer = common_reducer(*(AccessList *)map_get(&by_term, term_key(target)));
    bool is_candidate =
        reducer && (may_be_element || is_same_term(target, variable->term)) && !binding_of(nest, target);
    if (!is_candidate || !has_invariant_subscripts(nest->effects, target) ||
        is_declared_in(nest->effects, root_symbol(target)))
      continue;
    bool has_share = can_have_share(nest, target);
    if (!has_share && (term_space(target) == SPACE_HOST || !can_update_atomically(variable->accesses))) continue;
    add_binding(nest, (Binding){target, has_share ? ROLE_REDUCTION : ROLE_ATOMIC, reducer, false});
    if (!has_share) map_put(&nest->atomic_places, place_of(target), nest);
    is_found = true;
  }
  return is_found;
}

static bool has_unbound_store(const Nest *nest, const Variable *variable) {
  FOR_EACH(access, variable->accesses)
    if (access.writes && !binding_of(nest, access.term) && !map_get(&nest->atomic_places, access.place)) return true;
  return false;
}

// Numbers in host memory.

static Obstacle carried_value(const Variable *variable) {
  const Term *stored = variable->term;
  FOR_EACH(access, variable->accesses)
    if (access.writes) stored = access.term;
  return needs_order(stored, format("'%s' carries a value from one iteration to the next, and is not a reduction",
                                    term_text(variable->term)));
}

static bool is_only_an_index(const Variable *variable) {
  FOR_EACH(access, variable->accesses)
    if (access.writes && (access.is_assigned || access.call)) return false;
  return true;
}

static bool keeps_last_value(const Nest *nest, const Variable *variable) {
  Keep keeps = nest->dialect->keeps;
  if (keeps == KEEP_NONE || !is_live(nest, variable)) return false;
  if (keeps == KEEP_ALL || is_serial(nest) || nest->promise == PROMISE_NONE) return true;
  if (is_only_an_index(variable)) return false;
  if (!variable->is_read || keeps == KEEP_UNREAD) return !variable->is_read;
  if (variable->place->root->is_in_data_clause) return true;
  return is_read_after(&nest->position, variable->place) || !is_always_set(iteration_of(nest), variable->place);
}

static Obstacle decide_number(Nest *nest, const Variable *variable) {
  bool is_exposed = is_exposed_in_iteration(nest, variable);
  // CUDA Fortran makes it private in any case, but one that is surely read first is a mistake.
  bool must_be_set = nest->promise == PROMISE_NONE ||
                     (!nest->dialect->maps_host_data && is_exposed && is_surely_carried(nest, variable));
  if (is_exposed && must_be_set && !is_serial(nest)) return carried_value(variable);
  if (!keeps_last_value(nest, variable))
    return take_role(nest, variable->term, is_exposed ? ROLE_COPIED : ROLE_PRIVATE);
  // Different iterations may set the two parts of a complex number.
  bool is_set_in_parts = false;
  FOR_EACH(access, variable->accesses) is_set_in_parts |= access.writes && access.term->kind == TERM_PART;
  if (is_set_in_parts && nest->promise == PROMISE_CONCURRENT && !is_serial(nest))
    return take_role(nest, variable->term, ROLE_MERGED);
  if (is_set_in_parts && !is_serial(nest) && (nest->promise == PROMISE_NONE || !variable->is_read))
    return needs_order(variable->term, format("any iteration may set a part of '%s', which may be used afterwards",
                                              term_text(variable->term)));
  // There is no telling whether a callee has set it to the value that it had.
  FOR_EACH(access, variable->accesses)
    if (access.writes && !access.defines && nest->promise == PROMISE_NONE && !is_serial(nest))
      return needs_order(access.term,
                         format("any iteration may set '%s', which may be used afterwards", term_text(access.term)));
  return take_role(nest, variable->term, ROLE_LAST);
}

// Arrays, structures, strings, and numbers in device memory.

static bool can_be_copied(const Variable *variable) {
  const Term *term = variable->term;
  bool has_length = term->type.class != TYPE_CHARACTER || term->type.length >= 0;
  bool is_plain = !has_dynamic_component(term->type) && !has(variable->place->root, ATTR(VOLATILE));
  return has_length && is_plain && names_whole_place(term) && !has_open_end(last_symbol(term)) &&
         !has(last_symbol(term), ATTR(OPTIONAL));
}

static bool is_small(const Variable *variable) {
  Symbol *symbol = last_symbol(variable->term);
  return can_be_copied(variable) && !has(symbol, ATTR(POINTER) | ATTR(ALLOCATABLE)) && !symbol->selector &&
         has_constant_shape(symbol) && declared_size(symbol) <= MOST_PRIVATE_ELEMENTS;
}

// The iteration must be able to list its stores: each is an assignment to a number, and is made at most once.
static bool can_buffer(const Nest *nest, const Variable *variable, bool needs_fixed_subscripts) {
  int stores = 0;
  FOR_EACH(access, variable->accesses) {
    bool is_direct = !access.call && !is_declared_in(nest->effects, root_symbol(access.term));
    if (!is_direct || access.term->rank || !is_number(access.term->type) || access.writes != access.is_assigned)
      return false;
    if (access.writes && needs_fixed_subscripts && !has_invariant_subscripts(nest->effects, access.term)) return false;
    if (!same_type(access.term->type, variable->accesses.items[0].term->type)) return false;
    stores += access.writes;
  }
  ReferenceList references = references_to(survey_of(nest, nest->levels.count - 1), variable);
  FOR_EACH(reference, references)
    if (reference->is_in_callee || (reference->access.writes && reference->is_in_loop)) return false;
  return stores <= MOST_BUFFERED_STORES && reads_after_stores(references).count;
}

static const char *describe_dependence(const Survey *survey, Dependence dependence) {
  const Term *stored = dependence.from->access.term, *used = dependence.to->access.term;
  if (!moves_with_index(survey, dependence.from))
    return format("every iteration writes '%s'; if it is a sum, keep it in a scalar, and if it is scratch space, "
                  "declare it in a BLOCK inside the loop",
                  term_text(stored));
  if (is_same_term(stored, used))
    return format("two iterations may write the same part of '%s', as '%s'; if they cannot, say so with DO CONCURRENT",
                  root_symbol(stored)->spelling, term_text(stored));
  // A second array would change the result of a recurrence.
  if (dependence.directions & DIRECTION_LESS || dependence.to->access.writes)
    return format("an iteration writes '%s', which a later one may use as '%s'", term_text(stored), term_text(used));
  return format(
      "an iteration writes '%s', which an earlier one reads as '%s'; reading from a copy of '%s' would cure it",
      term_text(stored), term_text(used), last_symbol(stored)->spelling);
}

// The inner levels of a DO nest are judged later, when they are joined.
static Dependence find_in_levels(const Nest *nest, const Variable *variable,
                                 Dependence (*find)(const Survey *, ReferenceList), const Survey **survey) {
  Dependence dependence = {0};
  FOR_EACH(level, nest->levels) {
    if (dependence.from || (level_index && level.loop->kind == STMT_DO)) break;
    *survey = survey_of(nest, level_index);
    dependence = find(*survey, references_to(*survey, variable));
  }
  return dependence;
}

static bool has_mask(const Nest *nest) {
  FOR_EACH(level, nest->levels)
    if (level.loop->kind != STMT_DO && level.loop->left) return true;
  return false;
}

// Under a promise an iteration reads only what it has stored itself, or what none stores, so a copy of its own serves.
static Obstacle copy_scratch_space(Nest *nest, const Variable *variable) {
  return take_role(nest, variable->term, is_live(nest, variable) ? ROLE_MERGED : ROLE_COPIED);
}

static Obstacle decide_concurrent_scratch(Nest *nest, Variable *variable, bool can_be_private) {
  const Survey *survey;
  Dependence scratch = find_in_levels(nest, variable, find_shared_scratch, &survey);
  if (!scratch.from) return share(nest, variable);
  if (!find_bypass(nest, variable) && can_buffer(nest, variable, false)) {
    share(nest, variable);
    return take_role(nest, variable->term, ROLE_BUFFERED);
  }
  if (can_be_private) return copy_scratch_space(nest, variable);
  variable->scratch = scratch.from->access.term;
  variable->can_be_copied = can_be_copied(variable) && !find_bypass(nest, variable) && !is_live(nest, variable);
  PUSH(nest->scratch, variable);
  return share(nest, variable);
}

static Obstacle decide_aggregate(Nest *nest, Variable *variable) {
  const Survey *survey = NULL;
  Dependence dependence = find_in_levels(nest, variable, find_carried_dependence, &survey);
  if (!dependence.from) return share(nest, variable);
  Term *term = variable->term;
  bool can_be_private = is_small(variable) && !find_bypass(nest, variable);
  bool is_scratch = can_be_private && !is_exposed_in_iteration(nest, variable);
  // Stores that nothing in the loop reads need no care if the user has promised that they do not clash.
  bool needs_care = variable->is_read || nest->promise == PROMISE_NONE;
  if (is_scratch && needs_care && !is_live(nest, variable)) return take_role(nest, term, ROLE_PRIVATE);
  bool is_set_by_last = is_scratch && !has_mask(nest) && is_always_set(LAST(nest->levels).loop->body, variable->place);
  if (is_set_by_last && needs_care) return take_role(nest, term, ROLE_COPIED_OUT);
  if (nest->promise == PROMISE_NONE) return needs_order(term, describe_dependence(survey, dependence));
  if (nest->promise == PROMISE_CONCURRENT) return decide_concurrent_scratch(nest, variable, can_be_private);
  // Strictly these iterations race. But a compiler that keeps the values in registers gets them right, and programs
  // have come to count on that.
  if (is_scratch && needs_care) return take_role(nest, term, ROLE_MERGED);
  bool is_temporary = can_be_private && !term->rank && term_space(term) == SPACE_HOST && !is_number(term->type);
  if (is_temporary && !is_live(nest, variable)) return take_role(nest, term, ROLE_COPIED);
  bool is_buffered = can_buffer(nest, variable, true);
  if (!is_buffered && can_be_private && find_in_levels(nest, variable, find_shared_scratch, &survey).from)
    return copy_scratch_space(nest, variable);
  share(nest, variable);
  return is_buffered ? take_role(nest, term, ROLE_BUFFERED) : NO_OBSTACLE;
}

static bool is_store_to_host(Access access) {
  return access.writes && !device_can_reach(term_space(access.term)) && !may_be_managed(access.term);
}

// A kernel loop has no device copies. It can only give each thread its own.
static Obstacle decide_unreachable(Nest *nest, const Variable *variable) {
  Term *term = variable->term;
  bool is_exposed = is_exposed_in_iteration(nest, variable);
  bool is_structure = !term->rank && !term->type.polymorphic && !has_allocatable_component(term->type);
  if (is_structure && is_exposed && is_surely_carried(nest, variable)) return carried_value(variable);
  bool seems_set_first = !is_exposed || (!nest->effects->is_opaque && !is_surely_carried(nest, variable));
  bool is_scratch = is_small(variable) && variable->is_read && seems_set_first && !is_live(nest, variable);
  if (is_structure || is_scratch) return take_role(nest, term, is_exposed ? ROLE_COPIED : ROLE_PRIVATE);
  FOR_EACH(access, variable->accesses) {
    if (!is_store_to_host(access) || binding_of(nest, access.term)) continue;
    bool is_outcome =
        access.is_assigned && can_have_share(nest, access.term) && (is_serial(nest) || !variable->is_read);
    if (is_outcome) take_role(nest, access.term, ROLE_LAST);
    // Whether a callee really stores to it shows when that is lowered.
    if (is_outcome || (access.call && !access.defines)) continue;
    return (Obstacle){
        format("'%s' is in host memory, so a kernel loop cannot write to it: give '%s' the DEVICE or MANAGED "
               "attribute, or declare it in a BLOCK inside the loop",
               term_text(access.term), last_symbol(access.term)->spelling),
        access.term, false};
  }
  return NO_OBSTACLE;
}

static bool stores_to_host(const Variable *variable) {
  FOR_EACH(access, variable->accesses)
    if (is_store_to_host(access)) return true;
  return false;
}

// All variables.

static const Access *find_access(const Variable *variable, bool wants_atomic) {
  for (const Access *access = variable->accesses.items; access < variable->accesses.items + variable->accesses.count;
       access++)
    if (wants_atomic ? access->is_atomic : access->reassociates) return access;
  return NULL;
}

static bool travels_by_value(const Nest *nest, const Variable *variable) {
  const Term *term = variable->term;
  bool is_shared_component = term->kind != TERM_SYMBOL && nest->dialect->is_openacc;
  bool is_host_data = term_space(term) == SPACE_HOST || term_space(term) == SPACE_PINNED;
  return !term->rank && is_number(term->type) && is_host_data && !is_shared_component &&
         transport_of(nest, variable->place) != TRANSPORT_DEVICE_COPY;
}

// Two scalars in one storage sequence most likely are the same, so to check would be a waste.
static bool may_well_be_apart(const Nest *nest, const Variable *variable) {
  if (is_used_by_callee(nest->effects, variable->place)) return false;
  const Place *other = place_of(variable->other_name);
  return variable->place->root->storage ? other->root->rank : !are_nested(other, variable->place);
}

// By ASSOCIATE. Each name would get a copy of its own.
static bool is_host_scalar_with_two_names(const Variable *variable) {
  const Term *term = variable->term, *other = variable->other_name;
  if (!other || term->rank || device_can_reach(term_space(term))) return false;
  return names_whole_place(term) && names_whole_place(other) && are_nested(place_of(other), variable->place);
}

static Obstacle decide(Nest *nest, Variable *variable) {
  const Dialect *dialect = nest->dialect;
  const Access *reassociation = find_access(variable, false);
  bool follows_standard = dialect->maps_host_data && !dialect->is_openacc;
  bool moves_host_data =
      reassociation && !reassociation->is_assigned && !is_device_space(term_space(reassociation->term));
  if (reassociation && (dialect->has_host_form || (follows_standard && moves_host_data)))
    return (Obstacle){format(reassociation->is_assigned
                                 ? "assigning to '%s' may allocate it; if not, assign to a section or an element"
                                 : "it may allocate '%s' or point it elsewhere, which only the host can do",
                             term_text(reassociation->term)),
                      reassociation->term, true};
  bool is_repointed = reassociation == variable->accesses.items && variable->term->kind == TERM_SYMBOL &&
                      has(variable->term->symbol, ATTR(POINTER)) && !reassociation->is_assigned;
  if (is_repointed && !variable->term->rank) return take_role(nest, variable->term, ROLE_PRIVATE);
  // A counter that each iteration starts afresh is its own, and only its inner loops contend for it.
  if (find_access(variable, true) && nest->promise && (is_serial(nest) || is_exposed_in_iteration(nest, variable)))
    return share(nest, variable);
  // Directives make scalars private by their names alone; the standard does not.
  bool goes_by_name =
      dialect->owns_scalars || !dialect->maps_host_data || (nest->promise == PROMISE_INDEPENDENT && !is_serial(nest));
  bool has_two_names = is_host_scalar_with_two_names(variable);
  if (has_two_names && (dialect->owns_scalars || !dialect->maps_host_data))
    return (Obstacle){format("%s; use just one of the names", find_bypass(nest, variable)), variable->term, false};
  const char *bypass = goes_by_name && !has_two_names ? NULL : find_bypass(nest, variable);
  // The launch can check that no other name leads to a number that it returns.
  bool can_check = bypass && !is_serial(nest) && travels_by_value(nest, variable) && may_well_be_apart(nest, variable);
  if (can_check) bypass = NULL;
  nest->checks_overlap |= can_check;
  if (!is_serial(nest) && !bypass && find_reductions(nest, variable) && !has_unbound_store(nest, variable))
    return NO_OBSTACLE;
  if (travels_by_value(nest, variable) && !bypass) return decide_number(nest, variable);
  if (!dialect->maps_host_data && stores_to_host(variable)) return decide_unreachable(nest, variable);
  if (bypass && variable->other_name) set_transport(nest, place_of(variable->other_name), TRANSPORT_DEVICE_COPY);
  bool is_scalar = !variable->term->rank;
  bool callee_sees_stores = bypass && is_used_by_callee(nest->effects, variable->place);
  // A callee gets a module's scalar by value, as it was at the launch.
  if (callee_sees_stores && follows_standard && is_scalar) return (Obstacle){bypass, variable->term, false};
  if (is_serial(nest) || nest->replicas) return share(nest, variable);
  if ((bypass && is_scalar) || (callee_sees_stores && nest->promise == PROMISE_NONE))
    return needs_order(variable->term, bypass);
  return decide_aggregate(nest, variable);
}

// Whether iterations could clash through another name, were that to turn out to be the same data.
static bool needs_overlap_check(const Nest *nest, const Variable *variable) {
  if (!variable->other_name || is_serial(nest) || nest->promise == PROMISE_INDEPENDENT) return false;
  if (nest->promise == PROMISE_NONE) return true;
  const Survey *survey = survey_of(nest, 0);
  ReferenceList related = references_to(survey, variable);
  bool is_stored_twice = find_in_levels(nest, variable, find_carried_dependence, &survey).from;
  FOR_EACH(other, survey_of(nest, 0)->references) {
    bool has_other_name = other->name != root_symbol(variable->term);
    if (!may_alias(other->place, variable->place) && !(has_other_name && are_nested(other->place, variable->place)))
      continue;
    PUSH(related, other);
    is_stored_twice |= other->access.writes;
  }
  return is_stored_twice && reads_after_stores(related).count;
}

static void forget_implicit_roles(Nest *nest) {
  BindingList earlier = nest->bindings;
  nest->bindings = (BindingList){0};
  nest->binding_numbers = nest->atomic_places = (Map){0};
  nest->scratch.count = 0;
  FOR_EACH(binding, earlier)
    if (binding.is_given) add_binding(nest, binding);
}

Obstacle assign_roles(Nest *nest) {
  forget_implicit_roles(nest);
  FOR_EACH(binding, nest->bindings) {
    bool is_reduction = binding.role == ROLE_REDUCTION || binding.role == ROLE_ATOMIC;
    Obstacle obstacle = is_reduction ? check_given_reduction(nest, &nest->bindings.items[binding_index]) : NO_OBSTACLE;
    if (obstacle.text) return obstacle;
    if (binding.role == ROLE_SHARED && may_write(nest->effects, place_of(binding.term)))
      share(nest, &(Variable){.term = binding.term, .place = place_of(binding.term)});
  }
  FOR_EACH(level, nest->levels) {
    Term *index = level.control->source->variable->term;
    if (level.loop->kind == STMT_DO && !binding_of(nest, index)) take_role(nest, index, ROLE_PRIVATE);
  }
  VariableList variables = written_variables(nest->effects);
  FOR_EACH(variable, variables) {
    if (!has_unbound_store(nest, variable)) continue;
    Obstacle obstacle = decide(nest, variable);
    if (obstacle.text) return obstacle;
    nest->checks_overlap =
        nest->checks_overlap || (!binding_of(nest, variable->term) && needs_overlap_check(nest, variable));
  }
  return NO_OBSTACLE;
}
