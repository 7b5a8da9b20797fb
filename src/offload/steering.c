// Sequential constructs around the parallel loops of a compute region. The host runs one if it has all that it needs.
#include "offload/region.h"

bool can_fetch(Access access) {
  Type type = access.term->type;
  return !access.writes && !access.is_sequence && is_number(type) && type.class != TYPE_COMPLEX && type.kind <= 8;
}

// A launch leaves a number with the host, but a string or a structure on the device.
static bool is_current_on_host(const Builder *builder, const Term *term) {
  if (term->kind != TERM_SYMBOL || is_shared(builder, place_of(term)) || is_indirect_scalar(term)) return false;
  if (term->type.class == TYPE_CHARACTER) return !may_write(effects_of(builder->directive->body), place_of(term));
  return is_plain_scalar(term) && !place_of(term)->parent;
}

static bool is_host_number(const Builder *builder, const Term *term) {
  return is_current_on_host(builder, term) && is_number(term->type);
}

static bool host_can_give_name(const Builder *builder, const Stmt *construct, const Symbol *name) {
  const Term *selector = name->selector;
  bool is_plain_local = name->kind == SYMBOL_VARIABLE && !name->attributes && !is_saved(name);
  if (!selector) return is_plain_local && !name->rank && is_number(name->type);
  if (!is_variable(selector)) return !selector->rank && is_numeric(selector->type) && !returns_pointer(selector);
  // The host's own scalar goes to each launch by value, under either of its names, so neither may change it.
  if (is_host_number(builder, selector) && may_write(effects_of(construct->body), place_of(selector))) return false;
  bool has_plain_layout =
      !is_part_of_elements(selector) && !has_vector_subscript(selector) && selector->kind != TERM_PART;
  bool has_plain_type = selector->type.class != TYPE_CHARACTER && !selector->type.polymorphic;
  bool is_own = is_in_clause(builder->directive, " private firstprivate reduction ", place_of(selector));
  return has_plain_layout && has_plain_type && !is_own && !is_device_space(term_space(selector));
}

static bool gives_names(const Stmt *construct) {
  return construct->kind == STMT_ASSOCIATE || (construct->kind == STMT_BLOCK && !construct->name);
}

static bool host_can_open(const Builder *builder, const Stmt *construct) {
  if (!gives_names(construct))
    return construct->kind == STMT_DO || construct->kind == STMT_IF || construct->kind == STMT_SELECT_CASE;
  FOR_EACH(name, construct->inner_scope->symbols)
    if (!host_can_give_name(builder, construct, complete(name))) return false;
  return !construct->inner_scope->uses.count;
}

// The host has its own scalars, and can fetch single numbers from the device.
static bool host_can_evaluate(const Builder *builder, const Stmt *statement) {
  const Effects *effects = own_effects(statement);
  FOR_EACH(access, effects->accesses) {
    bool is_host_scalar = !access.term->rank && term_space(access.term) == SPACE_HOST;
    if (!is_host_scalar || !(can_fetch(access) || is_current_on_host(builder, access.term))) return false;
  }
  FOR_EACH(symbol, effects->outside) {
    bool may_have_copy =
        symbol->is_declared_on_device || symbol->is_in_data_clause || symbol->rank || symbol->type.derived;
    if (may_have_copy) return false;
  }
  // Launches must be complete in themselves, with no jump from one to another.
  FOR_EACH(inner, statement->body)
    if (can_be_left(list_of(inner))) return false;
  return !effects->obstacle;
}

bool host_can_steer(const Builder *builder, const Stmt *construct) {
  if (!host_can_open(builder, construct) || !host_can_evaluate(builder, construct)) return false;
  FOR_EACH(branch, construct->branches)
    if (!host_can_evaluate(builder, branch)) return false;
  // Its inner loops take such scalars to be private without being told.
  TermList own = clause_variables(construct->directive, " private ");
  FOR_EACH(variable, own)
    if (!is_host_number(builder, variable)) return false;
  return true;
}

// In KERNELS a scalar that is present means its copy, though no clause in sight need say so.
static bool has_device_value(const Builder *builder, const Term *term) {
  return !map_get(&builder->counters, place_of(term)) && (builder->is_kernels || !is_host_number(builder, term));
}

Step *steering_step(Builder *builder, Stmt *construct) {
  Step *step = NEW(Step, .statement = construct);
  FOR_EACH(access, own_effects(construct)->accesses)
    if (can_fetch(access) && has_device_value(builder, access.term)) PUSH(step->device_values, access.term);
  // A name for a scalar that may be on the device means the copy there.
  SymbolList names = gives_names(construct) ? construct->inner_scope->symbols : (SymbolList){0};
  FOR_EACH(name, names)
    if (name->selector && !name->rank && is_variable(name->selector) && !is_host_number(builder, name->selector))
      map_put(&builder->shared, variable_place(name), builder);
  return step;
}
