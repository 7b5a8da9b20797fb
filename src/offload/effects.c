// Which variables statements read and write, and what keeps them from running on the device.
#include "offload/internal.h"

typedef struct {
  Effects effects;
  SymbolList written; // of its dummies
  bool is_open;
} Summary;

static void block(Effects *effects, const char *obstacle) {
  if (!effects->obstacle) effects->obstacle = obstacle;
}

static void add_symbol_once(SymbolList *list, Symbol *symbol) {
  FOR_EACH(known, *list)
    if (known == symbol) return;
  PUSH(*list, symbol);
}

void add_subscripts(Effects *effects, const Term *term) {
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) add_term_effects(effects, operand(term, i));
}

static void add_use(Effects *effects, Term *term, bool writes, bool is_whole) {
  if (!term) return;
  if (!is_designator(term)) {
    add_term_effects(effects, term);
    return;
  }
  add_subscripts(effects, term);
  effects->operations++;
  Symbol *root = root_symbol(term);
  if (root->kind != SYMBOL_VARIABLE) return;
  PUSH(effects->accesses, (Access){term, writes, is_whole});
  effects->is_opaque |= writes && is_finalizable(complete(last_symbol(term))->type);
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

// Whether a procedure's own variable may lead to its caller's data, or the reverse, by a pointer from an earlier call.
static bool may_be_linked(Symbol *local) {
  return is_static(local) && (has(local, ATTR(POINTER) | ATTR(TARGET)) || has_dynamic_component(local->type));
}

// Under -Msave most locals are still set anew in each call.
static bool keeps_value(const Scope *scope, Symbol *local) {
  return is_saved(local) || (is_static(local) && reads_before_setting(scope->unit->body, local));
}

static void note_access(Summary *summary, const Scope *scope, Access access) {
  Symbol *root = root_symbol(access.term);
  while (root && root->selector) root = root_symbol(root->selector);
  if (!root || root->kind != SYMBOL_VARIABLE) return;
  bool is_own = (unit_scope(root->owner) == scope || root->is_dummy) && !root->storage;
  if (root->is_dummy && root->owner != scope && scope->unit->kind != UNIT_MODULE_PROCEDURE) is_own = false;
  if (access.writes && is_own && root->is_dummy) add_symbol_once(&summary->written, root);
  bool is_outside = !is_own || may_be_linked(root);
  if (is_outside) add_symbol_once(&summary->effects.outside, root);
  summary->effects.writes_outside |= is_outside && access.writes;
  if (access.writes && (!is_own || keeps_value(scope, root)))
    block(&summary->effects, format("'%s' changes '%s', which is neither its argument nor new in each call",
                                    scope->procedure->spelling, root->spelling));
}

Symbol *visible_definition(Symbol *procedure) {
  Symbol *definition = procedure->is_dummy || has(procedure, ATTR(POINTER)) ? NULL : procedure_definition(procedure);
  return definition && definition->unit && has_body(definition) ? definition : NULL;
}

static Map summaries;

static bool is_being_summarized(Symbol *procedure) {
  const Symbol *definition = visible_definition(procedure);
  const Summary *summary = definition ? map_get(&summaries, definition) : NULL;
  return summary && summary->is_open;
}

// NULL if we do not have its body.
static const Summary *summarize(Symbol *procedure) {
  Symbol *definition = visible_definition(procedure);
  if (!definition) return NULL;
  Summary *summary = map_get(&summaries, definition);
  if (summary) return summary->is_open ? NULL : summary;
  summary = NEW(Summary, .is_open = true);
  map_put(&summaries, definition, summary);
  const Scope *scope = procedure_interface(definition);
  Effects body = effects_of(definition->unit->body);
  add_declarations(&body, scope);
  summary->effects = (Effects){.is_opaque = body.is_opaque || scope->has_entry,
                               .writes_outside = body.writes_outside,
                               .has_concurrent = body.has_concurrent,
                               .operations = body.operations};
  if (body.obstacle) block(&summary->effects, format("in '%s', %s", definition->spelling, body.obstacle));
  FOR_EACH(access, body.accesses) note_access(summary, scope, access);
  FOR_EACH(symbol, body.outside)
    if (unit_scope(symbol->owner) != scope || symbol->storage || may_be_linked(symbol))
      add_symbol_once(&summary->effects.outside, symbol);
  // An internal procedure may have written these on its behalf.
  FOR_EACH(dummy, scope->dummies)
    if (dummy && (definition->unit->units.count || body.is_opaque)) add_symbol_once(&summary->written, dummy);
  summary->is_open = false;
  return summary;
}

static bool may_write(const Summary *summary, const Symbol *dummy) {
  if (dummy && (has(dummy, ATTR(VALUE)) ||
                (dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT) | ATTR(POINTER))) == ATTR(INTENT_IN)))
    return false;
  if (!summary || !dummy || has(dummy, ATTR(INTENT_OUT))) return true;
  FOR_EACH(written, summary->written)
    if (written->name == dummy->name) return true;
  return false;
}

// Those that time loops call.
static bool is_gnu_intrinsic(const Symbol *procedure) {
  return is_one_of(procedure->name, " flush etime dtime ") && !procedure->is_dummy &&
         !has(procedure, ATTR(EXTERNAL) | ATTR(POINTER));
}

static void add_call(Effects *effects, Term *call) {
  Symbol *procedure = call->symbol;
  if (procedure->statement) {
    FOR_EACH(actual, call->operands) add_term_effects(effects, actual);
    Effects inside = {0};
    add_term_effects(&inside, procedure->statement->right->term);
    FOR_EACH(access, inside.accesses)
      if (root_symbol(access.term)->owner != procedure->scope)
        add_symbol_once(&effects->outside, root_symbol(access.term));
    effects->is_opaque |= inside.is_opaque || inside.outside.count;
    if (inside.obstacle || inside.outside.count)
      block(effects, format("statement function '%s' calls a procedure", procedure->spelling));
    return;
  }
  const Scope *interface = procedure_interface(procedure);
  const Summary *summary = call->object && call->object->type.polymorphic ? NULL : summarize(procedure);
  FOR_EACH(actual, call->operands) {
    Symbol *dummy = interface ? interface->dummies.items[actual_index] : NULL;
    add_use(effects, actual, may_write(summary, dummy), !dummy || (complete(dummy)->rank && actual && !actual->rank));
  }
  if (!summary) {
    if (is_being_summarized(procedure))
      block(effects, format("'%s' is recursive, and a GPU has little stack", procedure->spelling));
    block(effects, format("cufc cannot see all that '%s' does: put it in a module that is compiled with this option",
                          procedure->spelling));
    bool is_library = interface ? interface->is_library : is_gnu_intrinsic(procedure);
    effects->is_opaque |= !is_library || equal(procedure->name, "c_f_pointer");
    return;
  }
  if (summary->effects.obstacle) block(effects, summary->effects.obstacle);
  effects->is_opaque |= summary->effects.is_opaque;
  effects->writes_outside |= summary->effects.writes_outside;
  effects->has_concurrent |= summary->effects.has_concurrent;
  effects->operations += summary->effects.operations;
  FOR_EACH(symbol, summary->effects.outside) add_symbol_once(&effects->outside, symbol);
}

static void add_intrinsic(Effects *effects, Term *call) {
  enum { LIBRARY_FUNCTION = 20 };
  int flags = call->intrinsic->flags;
  effects->is_opaque |= is_intrinsic(call, "c_f_pointer");
  if (is_intrinsic(call, "associated") && operand(call, 1) && !operand(call, 1)->rank)
    block(effects, format("'%s' compares addresses in the host's memory", term_text(call)));
  if (flags & HOST_ONLY) block(effects, format("'%s' runs only on the host", call->intrinsic->name));
  effects->operations +=
      flags & PRELUDE && call->type.class != TYPE_INTEGER && !is_intrinsic(call, "abs") ? LIBRARY_FUNCTION : 1;
  FOR_EACH(actual, call->operands) {
    bool writes = strpbrk(intrinsic_dummy(call->intrinsic, actual_index).letters, "w&") || is_intrinsic(call, "loc");
    if (actual && !writes && !actual_index && flags & INQUIRY && is_designator(actual))
      add_subscripts(effects, actual);
    else
      add_use(effects, actual, writes, false);
  }
}

void add_term_effects(Effects *effects, Term *term) {
  enum { POWER = 30, DIVISION = 6 };
  FOR_EACH(done, effects->done)
    if (done == term) return;
  if (!term) return;
  if (is_designator(term)) {
    add_use(effects, term, false, false);
  } else if (term->kind == TERM_CALL) {
    add_call(effects, term);
  } else if (term->kind == TERM_INTRINSIC) {
    add_intrinsic(effects, term);
  } else if (term->kind == TERM_UNKNOWN && term->source->kind != EXPR_STAR) {
    block(effects, format("cufc does not understand '%s'", term_text(term)));
    effects->is_opaque = true;
    FOR_EACH(inner, term->operands) add_use(effects, inner, true, true);
  } else {
    if (term->kind == TERM_IMPLIED_DO) add_use(effects, term->source->variable->term, true, false);
    bool is_power = equal(term->name, "**") && operand(term, 1)->type.class != TYPE_INTEGER;
    effects->operations += term->kind != TERM_BINARY ? 0 : is_power ? POWER : equal(term->name, "/") ? DIVISION : 1;
    FOR_EACH(inner, term->operands) add_term_effects(effects, inner);
  }
}

static void add_written(Effects *effects, Term *term) {
  if (term->kind != TERM_IMPLIED_DO) {
    add_use(effects, term, true, false);
    return;
  }
  FOR_EACH(inner, term->operands)
    if (inner) add_written(effects, inner);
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

// An item of a derived type may be read or written by a procedure of the program's.
static bool find_defined_transfer(Term *item, void *found) {
  *(bool *)found |= item->type.class == TYPE_DERIVED;
  return item->kind == TERM_IMPLIED_DO;
}

static bool has_bound_assignment(Symbol *component) {
  Symbol *type = complete(component)->type.derived;
  return type && !has(component, ATTR(POINTER)) && find_binding(type, name_of("assignment(=)"));
}

// A selector stands for all that is done through its name.
static void add_selectors(Effects *effects, const Stmt *construct) {
  static Map bodies;
  Effects *body = map_get(&bodies, construct);
  if (!body) {
    Effects found = effects_of(construct->body);
    map_put(&bodies, construct, body = arena_copy(&found, sizeof found));
  }
  FOR_EACH(name, construct->inner_scope->symbols) {
    bool is_sequence = false;
    FOR_EACH(access, body->accesses) is_sequence |= access.is_whole && root_symbol(access.term) == name;
    add_use(effects, name->selector, is_written_in(body, name) || body->is_opaque, is_sequence);
  }
}

void add_own_effects(Effects *effects, const Stmt *statement) {
  const char *obstacle = obstacle_in(statement);
  if (obstacle) block(effects, format("line %d has %s", span_location(statement->span).line, obstacle));
  effects->is_opaque |= statement->kind == STMT_INVALID || statement->kind == STMT_OTHER_ACTION ||
                        statement->kind == STMT_KERNEL_LOOP || statement->kind == STMT_ACC;
  effects->has_concurrent |= statement->kind == STMT_CONCURRENT;
  if (!is_executable(statement)) return;
  // A namelist group has no term.
  FOR_EACH(item, statement->specifiers) effects->is_opaque |= !item->term;
  if (statement->kind == STMT_BLOCK) add_declarations(effects, statement->inner_scope);
  Expr *length = statement->kind == STMT_ALLOCATE && statement->type ? statement->type->length : NULL;
  if (length) add_term_effects(effects, resolve(statement->scope, length));
  if (statement->kind == STMT_ASSOCIATE) {
    add_selectors(effects, statement);
    return;
  }
  if (statement->kind == STMT_ASSIGN && !statement->call &&
      any_component(statement->left->term->type, has_bound_assignment)) {
    block(effects, format("assigning to '%s' calls a procedure for a component", term_text(statement->left->term)));
    effects->is_opaque = true;
  }
  // What a pointer is given may be changed through it.
  bool writes_all =
      statement->kind == STMT_POINTER_ASSIGN || statement->kind == STMT_ALLOCATE ||
      statement->kind == STMT_DEALLOCATE ||
      (statement->kind == STMT_IO && !equal(statement->name, "print") && !equal(statement->name, "write"));
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) {
    if (statement->kind == STMT_IO) walk_term(term, find_defined_transfer, &effects->is_opaque);
    bool is_target = statement->kind == STMT_ASSIGN && term == statement->left->term;
    FOR_EACH(item, statement->specifiers) is_target |= item->term == term;
    is_target || writes_all ? add_written(effects, term) : add_term_effects(effects, term);
  }
}

// To give a variable another name is not yet to use it.
Effects opening_effects(const Stmt *construct) {
  Effects effects = {0};
  if (construct->kind != STMT_ASSOCIATE) add_own_effects(&effects, construct);
  SymbolList names = construct->kind == STMT_ASSOCIATE ? construct->inner_scope->symbols : (SymbolList){0};
  FOR_EACH(name, names)
    is_variable(name->selector) ? add_subscripts(&effects, name->selector) : add_term_effects(&effects, name->selector);
  return effects;
}

static bool add_statement(Stmt *statement, void *effects) {
  add_own_effects(effects, statement);
  return statement->kind != STMT_TYPE && statement->kind != STMT_INTERFACE;
}

Effects effects_of(StmtList statements) {
  Effects effects = {0};
  walk_statements(statements, add_statement, &effects);
  return effects;
}

int count_uses(const Effects *effects, const Symbol *root) {
  int count = 0;
  FOR_EACH(access, effects->accesses) count += root_symbol(access.term) == root;
  return count;
}

int count_writes(const Effects *effects, const Symbol *root) {
  int count = 0;
  FOR_EACH(access, effects->accesses) count += access.writes && root_symbol(access.term) == root;
  return count;
}

bool is_written_in(const Effects *effects, const Symbol *root) {
  FOR_EACH(access, effects->accesses)
    if (access.writes && root_symbol(access.term) == root) return true;
  return false;
}

TermList path_of(const Term *designator) {
  TermList path = designator->kind == TERM_SYMBOL ? (TermList){0} : path_of(operand(designator, 0));
  PUSH(path, (Term *)designator);
  return path;
}

static SymbolList names_in(const Term *designator) {
  SymbolList names = {0};
  TermList path = path_of(designator);
  FOR_EACH(part, path)
    if (part->kind == TERM_SYMBOL || part->kind == TERM_COMPONENT) PUSH(names, part->symbol);
  return names;
}

bool may_change(const Effects *effects, const Term *designator) {
  FOR_EACH(access, effects->accesses) {
    if (!access.writes || root_symbol(access.term) != root_symbol(designator)) continue;
    SymbolList written = names_in(access.term);
    SymbolList wanted = names_in(designator);
    int same = 0;
    while (same < written.count && same < wanted.count && written.items[same] == wanted.items[same]) same++;
    if (same == written.count || same == wanted.count) return true;
  }
  return false;
}

bool has_associate_name(const Scope *scope, const Symbol *variable) {
  for (; !scope->unit; scope = scope->parent)
    FOR_EACH(name, scope->symbols)
      if (name->selector && root_symbol(name->selector) == variable) return true;
  return false;
}

bool is_open_common(Symbol *variable) {
  return equal(variable->storage, "common") && complete(variable)->rank && has_constant_shape(variable) &&
         declared_size(variable) == 1;
}

static bool is_dynamic(Symbol *component) { return has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)); }
bool has_dynamic_component(Type type) {
  return type.polymorphic || type.class == TYPE_ANY || any_component(type, is_dynamic);
}

typedef struct Enclosure {
  const Stmt *statement;
  const struct Enclosure *outer;
} Enclosure;

static bool find_label(Stmt *statement, void *label) {
  if (statement->span.statement->label == *(int *)label ||
      (statement->end && statement->end->span.statement->label == *(int *)label))
    *(int *)label = 0;
  return *(int *)label;
}

static bool leaves(const Stmt *statement, const Enclosure *around, const Stmt *loop) {
  FOR_EACH(label, statement->labels) {
    int missing = loop->end && loop->end->span.statement->label == label ? 0 : label;
    if (missing) walk_statements(loop->body, find_label, &missing);
    if (missing) return true;
  }
  if (statement->kind != STMT_EXIT && statement->kind != STMT_CYCLE) return statement->kind == STMT_RETURN;
  while (around && (statement->name ? around->statement->construct_name != statement->name
                                    : around->statement->kind != STMT_DO && around->statement->kind != STMT_CONCURRENT))
    around = around->outer;
  return !around || (around->statement == loop && statement->kind == STMT_EXIT);
}

static void add_exits(StmtList *exits, const Stmt *statement, const Enclosure *around, const Stmt *construct) {
  if (leaves(statement, around, construct)) PUSH(*exits, (Stmt *)statement);
  Enclosure inner = {statement, around};
  FOR_EACH(member, statement->body) add_exits(exits, member, &inner, construct);
  FOR_EACH(branch, statement->branches) add_exits(exits, branch, &inner, construct);
}

StmtList exits_of(const Stmt *construct) {
  StmtList exits = {0};
  add_exits(&exits, construct, NULL, construct);
  return exits;
}

bool jumps_out(const Stmt *loop) { return exits_of(loop).count; }
