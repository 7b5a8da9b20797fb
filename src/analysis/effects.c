// What may these statements read and write, and what ties them to the host?
//
//   call scale(a(:, j), factor)    ! reads j and factor; reads and writes a; and whatever `scale` uses of its module
//
// A procedure is summarized once, by what it does with each dummy. When unsure, as of a procedure whose body we lack:
// it reads and writes all its arguments, and is opaque.
#include "analysis/analysis.h"

typedef struct {
  Effects effects; // as its callers see them, without accesses
  const Effects *body;
  bool is_open;
} Summary;

static const Access READ = {.reads = true}, ANY_USE = {.reads = true, .writes = true};

static void block(Effects *effects, const char *obstacle) {
  if (!effects->obstacle) effects->obstacle = obstacle;
}

static void tie_to_host(Effects *effects, const char *reason) {
  block(effects, reason);
  if (!effects->host_tie) effects->host_tie = reason;
}

static void add_outside(Effects *effects, Symbol *variable) {
  if (!map_get(&effects->is_outside, variable)) PUSH(effects->outside, variable);
  map_put(&effects->is_outside, variable, variable);
}

static void add_scope(Effects *effects, const Scope *scope) { map_put(&effects->inner_scopes, scope, effects); }

// All that does not concern particular variables.
static void add_properties(Effects *effects, const Effects *part) {
  enum { MOST_OPERATIONS = 1 << 24 };
  block(effects, part->obstacle);
  tie_to_host(effects, part->host_tie);
  effects->is_opaque |= part->is_opaque;
  effects->writes_outside |= part->writes_outside;
  effects->has_concurrent |= part->has_concurrent;
  effects->prints |= part->prints;
  effects->operations += part->operations;
  if (effects->operations > MOST_OPERATIONS) effects->operations = MOST_OPERATIONS;
}

void add_subscripts(Effects *effects, const Term *term) {
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) add_term_effects(effects, operand(term, i));
}

static void add_access(Effects *effects, Term *term, Access access) {
  if (!term || !is_designator(term)) {
    add_term_effects(effects, term);
    return;
  }
  add_subscripts(effects, term);
  effects->operations++;
  if (root_symbol(term)->kind != SYMBOL_VARIABLE) return;
  access.term = term;
  access.place = place_of(term);
  PUSH(effects->accesses, access);
  const Symbol *root = access.place->root;
  effects->is_opaque |= access.writes && is_finalizable(access.place->symbol->type);
  if (has(root, ATTR(VOLATILE) | ATTR(ASYNCHRONOUS)))
    block(effects, format("'%s' is VOLATILE or ASYNCHRONOUS", root->spelling));
  if (is_parameterized(root->type.derived)) block(effects, format("'%s' has type parameters", root->spelling));
  if (root->cray_pointer || equal(root->storage, "equivalence")) {
    block(effects, format("'%s' shares its storage with other variables", root->spelling));
    effects->is_opaque = true;
  }
}

void add_declarations(Effects *effects, const Scope *scope) {
  FOR_EACH(symbol, scope->symbols) {
    if (symbol->kind != SYMBOL_VARIABLE) continue;
    add_term_effects(effects, complete(symbol)->length);
    effects->is_opaque |= is_finalizable(symbol->type) && (!symbol->is_dummy || has(symbol, ATTR(INTENT_OUT)));
    for (int i = 0; symbol->bounds && i < symbol->rank; i++) {
      add_term_effects(effects, symbol->bounds[i].lower);
      add_term_effects(effects, symbol->bounds[i].upper);
    }
  }
}

Symbol *visible_definition(Symbol *procedure) {
  Symbol *definition = procedure->is_dummy || has(procedure, ATTR(POINTER)) ? NULL : procedure_definition(procedure);
  return definition && definition->unit && has_body(definition) ? definition : NULL;
}

// Whether callers must know of a variable that a procedure uses. A static local of its own may lead to their data, or
// the reverse, by a pointer from an earlier call.
static bool concerns_callers(const Scope *procedure, Symbol *variable) {
  bool has_interface_dummies = procedure->unit->kind == UNIT_MODULE_PROCEDURE && variable->is_dummy;
  if (variable->storage || (unit_scope(variable->owner) != procedure && !has_interface_dummies)) return true;
  return is_static(variable) && (has(variable, ATTR(POINTER) | ATTR(TARGET)) || has_dynamic_component(variable->type));
}

// Under -Msave most locals are still set anew in each call.
static bool keeps_value(const Scope *procedure, Symbol *local) {
  return is_saved(local) || (is_static(local) && is_exposed(procedure->unit->body, variable_place(local)));
}

static void summarize_access(Effects *summary, const Scope *procedure, Access access) {
  Symbol *root = access.place->root;
  bool is_outside = concerns_callers(procedure, root);
  if (is_outside) add_outside(summary, root);
  summary->writes_outside |= is_outside && access.writes;
  if (access.writes && !summary->obstacle && (is_outside || keeps_value(procedure, root)))
    block(summary, format("'%s' changes '%s', which is neither its argument nor new in each call",
                          procedure->procedure->spelling, root->spelling));
}

// NULL if we do not have its body.
static const Summary *summarize(Symbol *procedure) {
  static Map summaries;
  Symbol *definition = visible_definition(procedure);
  Summary *summary = definition ? map_get(&summaries, definition) : NULL;
  if (summary || !definition) return summary;
  summary = NEW(Summary, .is_open = true);
  map_put(&summaries, definition, summary);
  const Scope *scope = procedure_interface(definition);
  Effects *own = &summary->effects, declarations = {0};
  add_declarations(&declarations, scope);
  const char *withheld = outline_reason(definition);
  if (withheld) block(own, format("in '%s', %s", definition->spelling, withheld));
  const Effects *parts[] = {summary->body = effects_of(definition->unit->body), &declarations};
  for (int i = 0; i < COUNT_OF(parts); i++) {
    if (parts[i]->obstacle) block(own, format("in '%s', %s", definition->spelling, parts[i]->obstacle));
    add_properties(own, parts[i]);
    FOR_EACH(access, parts[i]->accesses) summarize_access(own, scope, access);
    FOR_EACH(variable, parts[i]->outside)
      if (concerns_callers(scope, variable)) add_outside(own, variable);
  }
  own->is_opaque |= scope->has_entry;
  summary->is_open = false;
  return summary;
}

// What the body does with a dummy; `definition` has it at the same position as any interface.
static Access use_in_body(const Summary *summary, Symbol *definition, int position) {
  SymbolList dummies = procedure_interface(definition)->dummies;
  Symbol *dummy = position < dummies.count ? dummies.items[position] : NULL;
  if (!dummy || summary->body->is_opaque || is_used_by_callee(summary->body, variable_place(dummy)))
    return (Access){.reads = true, .writes = true, .reassociates = true};
  Access use = {.reads = !dummy->rank}; // a scalar may stand in the declarations
  AccessList accesses = accesses_within(summary->body, variable_place(dummy));
  use.is_atomic = accesses.count;
  FOR_EACH(access, accesses) {
    use.reads |= access.reads;
    use.writes |= access.writes;
    use.reassociates |= access.reassociates;
    use.is_atomic &= access.is_atomic;
  }
  use.reads |= !use.writes;
  return use;
}

static bool is_all_defined(Symbol *dummy, Term *actual) {
  if (dummy->form == FORM_SCALAR) return dummy->type.class != TYPE_CHARACTER || dummy->type.length < 0;
  if (dummy->form == FORM_ASSUMED_SHAPE) return true;
  return has_constant_shape(dummy) && static_size(actual) == declared_size(dummy);
}

static bool is_pointer(Symbol *component) { return has(component, ATTR(POINTER)); }

static Access use_of_argument(Term *call, const Summary *summary, int position) {
  const Scope *interface = procedure_interface(call->symbol);
  Symbol *dummy = interface && position < interface->dummies.count ? interface->dummies.items[position] : NULL;
  Term *actual = operand(call, position);
  Access use = summary ? use_in_body(summary, visible_definition(call->symbol), position) : ANY_USE;
  use.call = call;
  use.is_sequence = !dummy || (complete(dummy)->rank && !actual->rank);
  if (!dummy) return use;
  bool leads_to_targets = is_pointer(dummy) || (summary && any_component(dummy->type, is_pointer));
  bool is_input = has(dummy, ATTR(INTENT_IN)) && !has(dummy, ATTR(INTENT_OUT));
  if (has(dummy, ATTR(VALUE)) || (is_input && !leads_to_targets))
    use = (Access){.reads = true, .call = call, .is_sequence = use.is_sequence};
  bool is_dynamic = has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) || has_dynamic_component(dummy->type);
  use.reassociates = is_dynamic && use.writes && (use.reassociates || !summary);
  if (!is_intent_out(dummy)) return use;
  use.writes = true;
  use.defines = is_all_defined(dummy, actual);
  use.reads &= !use.defines;
  use.reassociates |= has(dummy, ATTR(ALLOCATABLE)) || has_allocatable_component(dummy->type);
  return use;
}

static void add_statement_function(Effects *effects, Term *call) {
  FOR_EACH(actual, call->operands) add_term_effects(effects, actual);
  Effects inside = {0};
  add_term_effects(&inside, call->symbol->statement->right->term);
  FOR_EACH(access, inside.accesses)
    if (access.place->root->owner != call->symbol->scope) add_outside(effects, access.place->root);
  FOR_EACH(variable, inside.outside) add_outside(effects, variable);
  add_properties(effects, &inside);
}

// GNU's, which time loops call.
static bool is_harmless_extension(const Symbol *procedure) {
  return is_one_of(procedure->name, " flush etime dtime ") && !procedure->is_dummy &&
         !has(procedure, ATTR(EXTERNAL) | ATTR(POINTER));
}

static void add_call(Effects *effects, Term *call) {
  Symbol *procedure = call->symbol;
  PUSH(effects->calls, call);
  if (procedure->statement) {
    add_statement_function(effects, call);
    return;
  }
  const Summary *summary = call->object && call->object->type.polymorphic ? NULL : summarize(procedure);
  if (summary && summary->is_open) {
    block(effects, format("'%s' is recursive, and a GPU has little stack", procedure->spelling));
    summary = NULL;
  }
  FOR_EACH(actual, call->operands)
    if (actual) add_access(effects, actual, use_of_argument(call, summary, actual_index));
  if (summary) {
    add_properties(effects, &summary->effects);
    FOR_EACH(variable, summary->effects.outside) add_outside(effects, variable);
    return;
  }
  block(effects, format("cufc cannot see all that '%s' does: put it in a module that is compiled with this option",
                        (call->generic ? call->generic : procedure)->spelling));
  const Scope *interface = procedure_interface(procedure);
  bool is_library = interface ? interface->is_library : is_harmless_extension(procedure);
  effects->is_opaque |= !is_library || equal(procedure->name, "c_f_pointer");
  if (equal(procedure->name, "c_loc")) tie_to_host(effects, format("'%s' takes a host address", term_text(call)));
}

static void add_intrinsic(Effects *effects, Term *call) {
  enum { LIBRARY_FUNCTION = 20 };
  const char *name = call->intrinsic->name;
  int flags = call->intrinsic->flags;
  bool takes_address = is_one_of(name, " loc c_loc c_devloc ");
  bool moves_storage = is_one_of(name, " c_f_pointer move_alloc ");
  bool compares_addresses = equal(name, "associated") && operand(call, 1) && !operand(call, 1)->rank;
  effects->is_opaque |= equal(name, "c_f_pointer");
  if (takes_address || compares_addresses || equal(name, "c_f_pointer"))
    tie_to_host(effects, format("'%s' deals in addresses in the host's memory", term_text(call)));
  if (flags & HOST_ONLY) block(effects, format("'%s' runs only on the host", name));
  bool is_costly = flags & PRELUDE && call->type.class != TYPE_INTEGER && !equal(name, "abs");
  effects->operations += is_costly ? LIBRARY_FUNCTION : 1;
  FOR_EACH(actual, call->operands) {
    const char *letters = intrinsic_dummy(call->intrinsic, actual_index).letters;
    bool is_by_address = strchr(letters, '&') && !starts_with(name, "__ld");
    bool writes = is_by_address || strchr(letters, 'w') || takes_address;
    bool is_inquired = actual && !actual_index && flags & INQUIRY && !writes && is_designator(actual);
    if (is_inquired)
      add_subscripts(effects, actual);
    else
      add_access(effects, actual,
                 (Access){.reads = true,
                          .writes = writes,
                          .reassociates = writes && moves_storage,
                          .is_atomic = is_by_address && flags & ATOMIC});
  }
}

void add_term_effects(Effects *effects, Term *term) {
  enum { POWER = 30, DIVISION = 6 };
  FOR_EACH(done, effects->done)
    if (done == term) return;
  if (!term) return;
  if (is_designator(term)) {
    add_access(effects, term, READ);
  } else if (term->kind == TERM_CALL) {
    add_call(effects, term);
  } else if (term->kind == TERM_INTRINSIC) {
    add_intrinsic(effects, term);
  } else if (term->kind == TERM_UNKNOWN && term->source->kind != EXPR_STAR) {
    block(effects, format("cufc does not understand '%s'", term_text(term)));
    effects->is_opaque = true;
    FOR_EACH(inner, term->operands)
      add_access(effects, inner, (Access){.reads = true, .writes = true, .is_sequence = true});
  } else if (term->kind == TERM_IMPLIED_DO) {
    // In a constructor the index is a variable of its own.
    if (term->symbol->owner == term->scope && term->scope->kind == SCOPE_CONSTRUCT) add_scope(effects, term->scope);
    for (int i = 0; i < 3; i++) add_term_effects(effects, operand(term, i));
    add_access(effects, term->source->variable->term, (Access){.writes = true, .defines = true});
    for (int i = 3; i < term->operands.count; i++) add_term_effects(effects, operand(term, i));
  } else {
    bool is_power = equal(term->name, "**") && operand(term, 1)->type.class != TYPE_INTEGER;
    if (term->kind == TERM_BINARY) effects->operations += is_power ? POWER : equal(term->name, "/") ? DIVISION : 1;
    FOR_EACH(inner, term->operands) add_term_effects(effects, inner);
  }
}

bool is_elemental_operation(const Term *term) {
  if (term->kind == TERM_INTRINSIC) return term->intrinsic->flags & ELEMENTAL;
  if (term->kind == TERM_CALL) return procedure_attributes(term->symbol) & ATTR(ELEMENTAL);
  return term->kind == TERM_UNARY || term->kind == TERM_BINARY || term->kind == TERM_PAREN;
}

// Whether the value is sure to have the target's shape, as `2 * v + w` has that of `v`.
static bool has_shape_of(const Term *value, const Term *target) {
  if (is_same_term(value, target)) return true;
  FOR_EACH(inner, value->operands)
    if (inner && is_elemental_operation(value) && has_shape_of(inner, target)) return true;
  return false;
}

static bool may_reallocate(const Term *target, const Term *value) {
  if (target->type.polymorphic || has_allocatable_component(target->type)) return true;
  const Symbol *whole = whole_symbol(target);
  if (!whole || !has(whole, ATTR(ALLOCATABLE))) return false;
  if (target->type.class == TYPE_CHARACTER && target->type.length < 0) return true;
  return value->rank == target->rank && !has_shape_of(value, target);
}

static bool has_bound_assignment(Symbol *component) {
  Symbol *type = complete(component)->type.derived;
  return type && !has(component, ATTR(POINTER)) && find_binding(type, name_of("assignment(=)"));
}

static void add_assignment(Effects *effects, Term *target, Term *value) {
  add_term_effects(effects, value);
  add_access(
      effects, target,
      (Access){.writes = true, .defines = true, .is_assigned = true, .reassociates = may_reallocate(target, value)});
  if (!any_component(target->type, has_bound_assignment)) return;
  block(effects, format("assigning to '%s' calls a procedure for a component", term_text(target)));
  effects->is_opaque = true;
}

static void add_input_item(Effects *effects, Term *item) {
  if (item->kind != TERM_IMPLIED_DO) {
    add_access(effects, item, ANY_USE);
    return;
  }
  add_term_effects(effects, item);
  for (int i = 3; i < item->operands.count; i++) add_input_item(effects, operand(item, i));
}

// An item of a derived type may be read or written by a procedure of the program's.
static bool find_defined_transfer(Term *item, void *found) {
  *(bool *)found |= item->type.class == TYPE_DERIVED;
  return item->kind == TERM_IMPLIED_DO;
}

static bool is_standard_output(const Stmt *statement) {
  if (!equal(statement->name, "write")) return equal(statement->name, "print");
  int64_t number;
  FOR_EACH(item, statement->specifiers)
    if (item->keyword ? equal(item->keyword, "unit") : !item_index)
      return item->kind == EXPR_STAR || (item->term && fold_integer(item->term, &number) && number == 6);
  return false;
}

static void add_transfer(Effects *effects, const Stmt *statement) {
  bool is_output = is_one_of(statement->name, " print write ");
  effects->prints = true;
  if (!is_standard_output(statement))
    tie_to_host(effects, format("line %d uses a unit other than standard output", span_location(statement->span).line));
  FOR_EACH(item, statement->exprs) {
    walk_term(item->term, find_defined_transfer, &effects->is_opaque);
    (is_output ? add_term_effects : add_input_item)(effects, item->term);
  }
  FOR_EACH(item, statement->specifiers) {
    effects->is_opaque |= !item->term; // a namelist group
    bool is_unit_number = is_output && item->term && item->term->type.class == TYPE_INTEGER && !item->keyword;
    add_access(effects, item->term, is_unit_number ? READ : ANY_USE);
  }
}

static const char *obstacle_in(const Stmt *statement) {
  switch (statement->kind) {
  case STMT_IO: return "input or output";
  case STMT_STOP: return "a STOP";
  case STMT_ALLOCATE:
  case STMT_DEALLOCATE: return "an allocation";
  case STMT_POINTER_ASSIGN:
  case STMT_NULLIFY: return "a change to a pointer";
  case STMT_SELECT_TYPE: return "a SELECT TYPE or SELECT RANK";
  case STMT_KERNEL_LOOP: return "a kernel loop";
  case STMT_INVALID:
  case STMT_OTHER_ACTION: return "a statement that only the host can run";
  case STMT_ACC: return equal(statement->name, "cache") ? NULL : "an OpenACC directive";
  case STMT_DIRECTIVE: return statement->span.statement->sentinel == SENTINEL_OMP ? "an OpenMP directive" : NULL;
  default: return NULL;
  }
}

static void add_reassociation(Effects *effects, const Stmt *statement) {
  const Access reassociation = {.reads = true, .writes = true, .reassociates = true};
  Expr *length = statement->type ? statement->type->length : NULL;
  if (length) add_term_effects(effects, resolve(statement->scope, length));
  // What a pointer is given may be changed through it.
  if (statement->right) add_access(effects, statement->right->term, ANY_USE);
  if (statement->left) add_access(effects, statement->left->term, reassociation);
  FOR_EACH(object, statement->exprs) add_access(effects, object->term, reassociation);
  FOR_EACH(item, statement->specifiers)
    add_access(effects, item->term, equal(item->keyword, "source") || equal(item->keyword, "mold") ? READ : ANY_USE);
}

void add_own_effects(Effects *effects, const Stmt *statement) {
  StmtKind kind = statement->kind;
  const char *obstacle = obstacle_in(statement);
  if (obstacle) block(effects, format("line %d has %s", span_location(statement->span).line, obstacle));
  bool moves_data = kind == STMT_KERNEL_LOOP || (kind == STMT_ACC && !is_one_of(statement->name, " atomic cache "));
  effects->is_opaque |= kind == STMT_INVALID || kind == STMT_OTHER_ACTION || moves_data;
  effects->has_concurrent |= kind == STMT_CONCURRENT;
  effects->jumps |= kind == STMT_EXIT || kind == STMT_CYCLE || kind == STMT_RETURN || statement->labels.count;
  if (!is_executable(statement)) return;
  if (kind == STMT_BLOCK) add_declarations(effects, statement->inner_scope);
  if (kind == STMT_ASSIGN && !statement->call) {
    add_assignment(effects, statement->left->term, statement->right->term);
  } else if (kind == STMT_IO) {
    add_transfer(effects, statement);
  } else if (kind == STMT_POINTER_ASSIGN || kind == STMT_NULLIFY || kind == STMT_ALLOCATE || kind == STMT_DEALLOCATE) {
    add_reassociation(effects, statement);
  } else {
    // To give a variable another name is not yet to use it.
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms)
      kind == STMT_ASSOCIATE &&is_variable(term) ? add_subscripts(effects, term) : add_term_effects(effects, term);
  }
}

const Effects *own_effects(const Stmt *statement) {
  static Map known;
  if (!map_get(&known, statement)) {
    Effects *effects = NEW_ARRAY(Effects, 1);
    add_own_effects(effects, statement);
    map_put(&known, statement, effects);
  }
  return map_get(&known, statement);
}

// What the constructs around a statement say of its accesses.
typedef struct {
  int index; // of the outermost statement
  Update update;
  const Term *atomic;
} Context;

const Term *atomic_variable(const Stmt *atomic) {
  const Stmt *first = atomic->body.items[0], *last = LAST(atomic->body);
  if (find_clause(atomic, "read")) return first->right->term;
  // In a capture, either `v = x` or the change of x comes first.
  bool reads_first = first != last && is_same_term(last->left->term, first->right->term);
  return (reads_first ? last : first)->left->term;
}

static void add_statement(Effects *effects, const Stmt *statement, Context context) {
  if (statement->kind == STMT_TYPE || statement->kind == STMT_INTERFACE) return;
  const Effects *own = own_effects(statement);
  if (!context.update.reducer) context.update = match_update(statement);
  if (statement->kind == STMT_ACC && equal(statement->name, "atomic")) context.atomic = atomic_variable(statement);
  FOR_EACH(access, own->accesses) {
    access.statement = context.index;
    bool is_updated = access.term == context.update.target || access.term == context.update.old_value;
    if (is_updated) access.reducer = context.update.reducer;
    access.is_atomic |= context.atomic && is_same_term(access.term, context.atomic);
    PUSH(effects->accesses, access);
    const Scope *owner = root_symbol(access.term)->owner;
    if (map_get(&own->inner_scopes, owner)) add_scope(effects, owner);
  }
  if (statement->inner_scope) add_scope(effects, statement->inner_scope);
  FOR_EACH(call, own->calls) PUSH(effects->calls, call);
  FOR_EACH(variable, own->outside) add_outside(effects, variable);
  add_properties(effects, own);
  effects->jumps |= own->jumps;
  FOR_EACH(inner, statement->body) add_statement(effects, inner, context);
  FOR_EACH(branch, statement->branches) add_statement(effects, branch, context);
}

const Effects *effects_of(StmtList statements) {
  static const Effects none;
  static Map by_first; // to a Map by the last statement
  if (!statements.count) return &none;
  if (!map_get(&by_first, statements.items[0])) map_put(&by_first, statements.items[0], NEW_ARRAY(Map, 1));
  Map *by_last = map_get(&by_first, statements.items[0]);
  if (!map_get(by_last, LAST(statements))) {
    Effects *effects = NEW_ARRAY(Effects, 1);
    FOR_EACH(statement, statements) add_statement(effects, statement, (Context){.index = statement_index});
    map_put(by_last, LAST(statements), effects);
  }
  return map_get(by_last, LAST(statements));
}
