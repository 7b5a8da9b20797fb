// Specification statements: what they declare is entered as written, for complete() to work out when it is needed.
#include "sema/internal.h"

static Symbol *declare(Scope *scope, Name name, Span span) {
  Symbol *symbol = own_symbol(scope, name);
  return symbol ? symbol : add_symbol(scope, SYMBOL_VARIABLE, name, span);
}

static void set_access(Scope *scope, Name name, Attributes bits) {
  if (bits & (ATTR(PUBLIC) | ATTR(PRIVATE))) map_put(&scope->access, name, arena_copy(&bits, sizeof bits));
}

static void describe(Symbol *symbol, const Stmt *statement, const Entity *entity) {
  symbol->attributes |= attribute_bits(statement->attributes);
  if (statement->type) {
    symbol->type_spec = statement->type;
    symbol->loc = span_location(entity->name_span);
  }
  if (entity->shape || statement->shape) symbol->shape = entity->shape ? entity->shape : statement->shape;
  if (entity->length) symbol->length_spec = entity->length;
  if (entity->initial) symbol->initial = entity->initial;
}

static void declare_entities(Scope *scope, Stmt *statement) {
  Attributes bits = attribute_bits(statement->attributes);
  if (!statement->entities.count) {
    if (bits & (ATTR(PRIVATE) | ATTR(PUBLIC))) scope->default_private = bits & ATTR(PRIVATE);
    scope->saves_all |= (bits & ATTR(SAVE)) != 0;
  }
  FOR_EACH(entity, statement->entities) {
    set_access(scope, entity->name, bits);
    if (!statement->type && !(bits & ~(ATTR(PUBLIC) | ATTR(PRIVATE)))) continue;
    // These two may be given to a variable that another scope declares.
    bool only_qualifies = !statement->type && !(bits & ~(ATTR(VOLATILE) | ATTR(ASYNCHRONOUS)));
    Symbol *symbol = only_qualifies ? lookup_specific(scope, entity->name) : NULL;
    if (!symbol) symbol = declare(scope, entity->name, entity->name_span);
    describe(symbol, statement, entity);
    if (bits & ATTR(PARAMETER)) symbol->kind = SYMBOL_CONSTANT;
    if (bits & ATTR(EXTERNAL) || (statement->type && statement->type->base == BASE_PROCEDURE))
      symbol->kind = SYMBOL_PROCEDURE;
  }
}

static void declare_use(Scope *scope, Stmt *statement) {
  Location loc = span_location(statement->span);
  int errors = error_count();
  Scope *module = find_module(statement->name, statement->intrinsic, loc);
  if (!module && !scope->is_loaded && errors == error_count())
    error_at(loc, "module '%s' was not found: compile it first, or name its directory with -I", statement->name);
  PUSH(scope->uses, (Use){statement, module});
}

static void declare_implicit(Scope *scope, const Stmt *statement) {
  if (!statement->rules.count) scope->implicit_none = true;
  FOR_EACH(rule, statement->rules) {
    for (int letter = 0; letter < COUNT_OF(scope->implicit); letter++)
      if (rule.letters >> letter & 1) scope->implicit[letter] = rule.type;
  }
}

static Symbol *add_member(Symbol *type, SymbolKind kind, Name name, Span span) {
  Symbol *member = add_symbol(type->owner, kind, name, span);
  member->container = type;
  if (kind == SYMBOL_COMPONENT) PUSH(type->components, member);
  if (kind == SYMBOL_BINDING) PUSH(type->bindings, member);
  return member;
}

static void declare_members(Symbol *type, Stmt *statement) {
  statement->scope = type->owner;
  type->is_final |= statement->kind == STMT_FINAL;
  type->is_sequence |= statement->kind == STMT_OTHER_SPECIFICATION;
  if (statement->kind == STMT_GENERIC) {
    add_member(type, SYMBOL_BINDING, statement->name, statement->span)->specifics = statement->entities;
    return;
  }
  FOR_EACH(entity, statement->entities) {
    if (statement->kind == STMT_DECLARATION)
      describe(add_member(type, SYMBOL_COMPONENT, entity->name, entity->name_span), statement, entity);
    if (statement->kind != STMT_BINDING) continue;
    Symbol *binding = add_member(type, SYMBOL_BINDING, entity->name, entity->name_span);
    binding->attributes = attribute_bits(statement->attributes);
    binding->passed = statement->name;
    binding->target = entity->original ? entity->original : entity->name;
    if (statement->parent) binding->target = statement->parent;
  }
}

static void declare_type(Scope *scope, Stmt *statement) {
  Symbol *parent = statement->parent ? lookup_type(scope, statement->parent) : NULL;
  Symbol *type = add_symbol(scope, SYMBOL_TYPE, statement->name, statement->span);
  type->statement = statement;
  type->attributes = attribute_bits(statement->attributes);
  type->parent = parent;
  set_access(scope, type->name, type->attributes);
  if (statement->parent) {
    Symbol *component = add_member(type, SYMBOL_COMPONENT, statement->parent, statement->span);
    component->is_complete = true;
    if (parent) component->type = (Type){.class = TYPE_DERIVED, .derived = parent};
  }
  FOR_EACH(member, statement->body) declare_members(type, member);
}

static void add_specifics(Scope *scope, const Stmt *statement, EntityList specifics) {
  Symbol *generic = NULL;
  SymbolList visible = lookup_generics(scope, statement->name);
  FOR_EACH(candidate, visible)
    if (candidate->owner == scope) generic = candidate;
  if (!generic) generic = add_symbol(scope, SYMBOL_GENERIC, statement->name, statement->span);
  FOR_EACH(specific, specifics) PUSH(generic->specifics, specific);
}

Symbol *declare_procedure(Scope *scope, Unit *unit) {
  Symbol *symbol = own_symbol(scope, unit->name);
  if (symbol && symbol->unit) { // the interface of a separate module procedure, which this module goes on to define
    symbol->definition = NEW(Symbol, .name = unit->name, .spelling = symbol->spelling, .owner = scope);
    symbol->definition->loc = span_location(unit->name_span);
    symbol = symbol->definition;
  }
  if (!symbol) symbol = add_symbol(scope, SYMBOL_PROCEDURE, unit->name, unit->name_span);
  symbol->kind = SYMBOL_PROCEDURE;
  symbol->unit = unit;
  symbol->attributes |= attribute_bits(unit->prefixes);
  unit->scope = new_scope(SCOPE_PROCEDURE, scope, unit);
  unit->scope->procedure = symbol;
  return symbol;
}

static void declare_interface(Scope *scope, Stmt *statement) {
  EntityList specifics = {0};
  FOR_EACH(unit, statement->units) {
    declare_procedure(scope, unit);
    unit->scope->is_interface = true;
    PUSH(specifics, NEW(Entity, .name = unit->name, .name_span = unit->name_span));
  }
  FOR_EACH(list, statement->body) {
    FOR_EACH(entity, list->entities) PUSH(specifics, entity);
  }
  if (statement->name) add_specifics(scope, statement, specifics);
}

static void declare_enumerators(Scope *scope, const Stmt *statement) {
  Symbol *previous = NULL;
  FOR_EACH(list, statement->body) {
    FOR_EACH(entity, list->entities) {
      Symbol *symbol = add_symbol(scope, SYMBOL_CONSTANT, entity->name, entity->name_span);
      symbol->type = type_of(TYPE_INTEGER, 4);
      symbol->is_complete = true;
      symbol->initial = entity->initial;
      symbol->previous = previous;
      previous = symbol;
    }
  }
}

static void declare_data_object(Scope *scope, Stmt *statement, const Expr *object) {
  while (object->kind == EXPR_APPLY || object->kind == EXPR_MEMBER) object = object->left;
  if (object->kind == EXPR_NAME) {
    Symbol *symbol = declare(scope, object->text, object->span);
    if (!symbol->data_statements.count || LAST(symbol->data_statements) != statement)
      PUSH(symbol->data_statements, statement);
  }
  FOR_EACH(item, object->items) declare_data_object(scope, statement, item);
}

static void declare_ignored(Scope *scope, const Stmt *statement) {
  FOR_EACH(entity, statement->entities) {
    Symbol *dummy = own_symbol(scope, entity->name);
    if (dummy) dummy->ignored = format("%s%s", dummy->ignored ? dummy->ignored : "", entity->letters);
  }
  if (statement->entities.count) return;
  FOR_EACH(dummy, scope->dummies)
    if (dummy) dummy->ignored = statement->name;
}

// `f(x) = ...` before the first executable statement defines a function unless f is an array.
static bool declare_statement_function(Scope *scope, Stmt *statement) {
  const Expr *left = statement->left;
  if (scope->kind == SCOPE_BLOCK || left->kind != EXPR_APPLY || left->left->kind != EXPR_NAME) return false;
  FOR_EACH(item, left->items)
    if (item->kind != EXPR_NAME || item->keyword) return false;
  const Symbol *known = lookup(scope, left->left->text);
  if (known ? known->shape || known->kind != SYMBOL_VARIABLE || known->is_dummy : may_hide_names(scope)) return false;
  Symbol *function = declare(scope, left->left->text, left->left->span);
  function->kind = SYMBOL_PROCEDURE;
  function->statement = statement;
  return true;
}

static void declare_statement(Scope *scope, Stmt *statement) {
  switch (statement->kind) {
  case STMT_USE: declare_use(scope, statement); break;
  case STMT_IMPLICIT: declare_implicit(scope, statement); break;
  case STMT_DECLARATION: declare_entities(scope, statement); break;
  case STMT_TYPE: declare_type(scope, statement); break;
  case STMT_INTERFACE: declare_interface(scope, statement); break;
  case STMT_ENUM: declare_enumerators(scope, statement); break;
  case STMT_IGNORE_TKR: declare_ignored(scope, statement); break;
  case STMT_INVALID: scope->has_unread = true; break;
  case STMT_ENTRY: scope->has_entry = true; break;
  case STMT_GENERIC:
    set_access(scope, statement->name, attribute_bits(statement->attributes));
    add_specifics(scope, statement, statement->entities);
    break;
  case STMT_DATA:
    for (int i = 0; i < statement->exprs.count; i += 2)
      declare_data_object(scope, statement, statement->exprs.items[i]);
    break;
  case STMT_CRAY_POINTER:
    FOR_EACH(entity, statement->entities) {
      Symbol *pointee = declare(scope, entity->name, entity->name_span);
      describe(pointee, statement, entity);
      pointee->cray_pointer = declare(scope, entity->original, entity->span);
      pointee->cray_pointer->type = type_of(TYPE_INTEGER, 8);
      pointee->cray_pointer->is_complete = true;
    }
    break;
  case STMT_STORAGE:
    FOR_EACH(entity, statement->entities) {
      Symbol *symbol = equal(statement->name, "namelist") ? lookup_specific(scope, entity->name) : NULL;
      if (!symbol) symbol = declare(scope, entity->name, entity->name_span);
      if (equal(statement->name, "namelist")) PUSH(scope->namelisted, symbol);
      if (equal(statement->name, "common")) describe(symbol, statement, entity);
      if (equal(statement->name, "common")) symbol->common_block = entity->original;
      if (!symbol->storage || equal(symbol->storage, "namelist")) symbol->storage = statement->name;
    }
    break;
  default: break;
  }
}

void declare_specifications(Scope *scope, StmtList body) {
  bool executing = false;
  FOR_EACH(statement, body) {
    statement->scope = scope;
    if (statement->kind == STMT_ASSIGN && !executing)
      statement->declares_function = declare_statement_function(scope, statement);
    executing |= is_executable(statement);
    declare_statement(scope, statement);
  }
  FOR_EACH(statement, body)
    if (statement->kind == STMT_ACC_DECLARATION && equal(statement->name, "declare"))
      declare_on_device(scope, statement);
}

static void declare_dummies(Scope *scope, const Unit *unit) {
  FOR_EACH(entity, unit->dummies) {
    Symbol *dummy = equal(entity->name, "*") ? NULL : declare(scope, entity->name, entity->name_span);
    if (dummy) dummy->is_dummy = true;
    PUSH(scope->dummies, dummy);
  }
  if (unit->kind != UNIT_FUNCTION) return;
  scope->result = declare(scope, unit->result ? unit->result : unit->name, unit->name_span);
  scope->result->is_result = true;
  scope->result->type_spec = unit->type;
}

// The body of a separate module procedure shares the dummies of its interface.
static void inherit_interface(Scope *scope, Symbol *interface) {
  const Scope *declared = procedure_interface(interface);
  scope->procedure->attributes |= interface->attributes;
  scope->dummies = declared->dummies;
  scope->result = declared->result;
  FOR_EACH(dummy, scope->dummies)
    if (dummy) add_name(scope, dummy->name, dummy);
  if (scope->result) add_name(scope, scope->result->name, scope->result);
}

static void join_to_interface(Scope *scope, const Unit *unit) {
  Symbol *interface = NULL;
  for (const Scope *outer = scope->parent; outer && !interface; outer = outer->parent) {
    interface = own_symbol(outer, unit->name);
    if (interface && !(interface->unit && interface->unit->scope->is_interface)) interface = NULL;
  }
  if (!interface) return;
  interface->definition = scope->procedure;
  if (unit->kind == UNIT_MODULE_PROCEDURE) inherit_interface(scope, interface);
}

static void attach_submodule(Scope *scope, const Unit *unit) {
  Location loc = span_location(unit->name_span);
  Name parent = unit->parent ? name_of(format("%s@%s", unit->ancestor, unit->parent)) : unit->ancestor;
  scope->parent = find_module(parent, false, loc);
  if (!scope->parent) error_at(loc, "'%s', the parent of this submodule, was not found: compile it first", parent);
  bool lacks_private = scope->parent && scope->parent->is_foreign && !unit->parent && !equal(unit->name, PRIVATE_PART);
  Scope *whole = lacks_private ? find_module(name_of(format("%s@" PRIVATE_PART, parent)), false, loc) : NULL;
  if (whole) scope->parent = whole;
  define_module(name_of(format("%s@%s", unit->ancestor, unit->name)), scope);
}

Scope *declare_unit(Unit *unit, Scope *parent) {
  bool is_module = unit->kind == UNIT_MODULE || unit->kind == UNIT_SUBMODULE;
  if (!unit->scope) unit->scope = new_scope(is_module ? SCOPE_MODULE : SCOPE_PROGRAM, parent, unit);
  Scope *scope = unit->scope;
  if (unit->kind == UNIT_SUBMODULE) attach_submodule(scope, unit);
  bool has_own_rules = !scope->is_loaded || scope->rules;
  if (unit->kind == UNIT_MODULE && has_own_rules) scope->default_private = rules_of(scope)->private_by_default;
  if (scope->procedure) {
    scope->procedure->scope = scope;
    if (!scope->is_interface && (unit->kind == UNIT_MODULE_PROCEDURE || has(scope->procedure, ATTR(MODULE))))
      join_to_interface(scope, unit);
    // An internal procedure of device code is device code.
    if (scope->parent && scope->parent->is_device && !scope->is_interface) scope->procedure->attributes |= ATTR(DEVICE);
    scope->is_device = is_device_code(scope->procedure->attributes);
    if (unit->kind != UNIT_MODULE_PROCEDURE) declare_dummies(scope, unit);
  }
  declare_specifications(scope, unit->body);
  FOR_EACH(contained, unit->units) declare_procedure(scope, contained);
  if (unit->kind == UNIT_MODULE) define_module(unit->name, scope);
  return scope;
}
