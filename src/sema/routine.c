// OpenACC's ROUTINE directive, and the interface that it implies for an external procedure that has none.
#include "sema/internal.h"

static const Stmt *routine_directive_in(const Unit *unit, Name name) {
  FOR_EACH(statement, unit->body) {
    if (statement->kind != STMT_ACC_DECLARATION || !equal(statement->name, "routine")) continue;
    const Clause *named = find_clause(statement, "routine");
    if ((named ? named->variables.items[0]->text : unit->name) == name) return statement;
  }
  return NULL;
}

bool is_openacc_routine(const Unit *unit) { return routine_directive_in(unit, unit->name); }

RoutineDirective find_routine_directive(Scope *caller, const Symbol *procedure) {
  Scope *starts[] = {procedure->unit ? procedure->unit->scope : NULL, procedure->owner, caller};
  for (int i = 0; i < COUNT_OF(starts); i++)
    for (Scope *scope = starts[i]; scope; scope = scope->parent) {
      const Stmt *directive = scope->unit ? routine_directive_in(scope->unit, procedure->name) : NULL;
      if (directive) return (RoutineDirective){directive, scope};
    }
  return (RoutineDirective){0};
}

static bool is_pointer(Symbol *component) { return has(component, ATTR(POINTER)); }

static Symbol *implied_variable(Scope *interface, const char *name, Type type) {
  return NEW(Symbol, .kind = SYMBOL_VARIABLE, .name = name_of(name), .spelling = name, .loc = interface->procedure->loc,
             .owner = interface, .type = type, .is_complete = true);
}

// What the caller may not change is an input, and so is never copied back to memory that may be read-only.
static Symbol *implied_dummy(Scope *interface, const Term *actual) {
  Symbol *dummy = implied_variable(interface, format("argument%d", interface->dummies.count + 1), actual->type);
  dummy->is_dummy = true;
  dummy->type.polymorphic = false;
  dummy->type.length = -1;
  dummy->spelling = term_text(actual);
  if (actual->kind == TERM_SYMBOL && actual->symbol->kind == SYMBOL_PROCEDURE) dummy->kind = SYMBOL_PROCEDURE;
  if (actual->rank || actual->kind == TERM_SUBSCRIPT) {
    dummy->form = FORM_ASSUMED_SIZE;
    dummy->rank = 1;
    dummy->bounds = NEW_ARRAY(Bounds, 1);
  }
  const Symbol *root = is_variable(actual) ? root_symbol(actual) : NULL;
  if (!root || ((root->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT) | ATTR(POINTER))) == ATTR(INTENT_IN) &&
                !any_component(root->type, is_pointer)))
    dummy->attributes = ATTR(INTENT_IN);
  return dummy;
}

// With no interface body every argument goes by address, so one call tells all that device code needs to make it.
Symbol *implied_routine(Scope *scope, Symbol *named, const Expr *apply, bool is_subroutine) {
  Type result = named->type_spec ? complete(named)->type : (Type){0};
  if (!find_routine_directive(scope, named).statement ||
      (!is_subroutine && !named->type_spec && !implicit_type(scope, named->name, &result)))
    return NULL;
  FOR_EACH(item, apply->items) {
    const Term *actual = resolve(scope, item);
    if (item->keyword || actual->kind == TERM_UNKNOWN ||
        (!scope->may_be_offloaded && is_device_space(term_space(actual))))
      return NULL;
  }
  Unit *unit = NEW(Unit, .kind = is_subroutine ? UNIT_SUBROUTINE : UNIT_FUNCTION, .name = named->name);
  Scope *interface = unit->scope = new_scope(SCOPE_PROCEDURE, unit_scope(scope), unit);
  interface->is_interface = true;
  interface->procedure =
      NEW(Symbol, .kind = SYMBOL_PROCEDURE, .name = named->name, .spelling = named->spelling, .is_complete = true,
          .loc = span_location(apply->span), .owner = named->owner, .unit = unit, .scope = interface);
  if (!is_subroutine) interface->result = implied_variable(interface, named->spelling, result);
  FOR_EACH(item, apply->items) {
    Symbol *dummy = implied_dummy(interface, resolve(scope, item));
    PUSH(interface->dummies, dummy);
  }
  return interface->procedure;
}
