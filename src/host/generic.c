// Generics whose procedures differ by where their arguments live, which the host compiler cannot tell apart. Each
// pattern of memories gets a generic of its own, and a call goes to the one that holds the procedure sema chose.
#include "host/internal.h"

// A letter for each dummy; empty for a procedure that takes host data alone.
static const char *memory_pattern(Symbol *procedure) {
  const Scope *interface = procedure ? procedure_interface(procedure) : NULL;
  if (!interface || interface->is_library || interface->is_foreign) return "";
  Attributes attributes = procedure_attributes(procedure);
  if (is_device_code(attributes)) return attributes & ATTR(HOST) ? "" : is_kernel(attributes) ? "kernel" : "device";
  Text pattern = {0};
  FOR_EACH(dummy, interface->dummies) {
    Attributes bits = dummy && !ignores(dummy, 'd') ? dummy->attributes : 0;
    text_add(&pattern, bits & (ATTR(MANAGED) | ATTR(UNIFIED))   ? "m"
                       : bits & (ATTR(DEVICE) | ATTR(CONSTANT)) ? "d"
                                                                : "h");
  }
  return strpbrk(text_string(&pattern), "md") ? pattern.data : "";
}

static bool look_alike(Symbol *a, Symbol *b) {
  const Scope *first = procedure_interface(a);
  const Scope *second = b ? procedure_interface(b) : NULL;
  if (!second || first->dummies.count != second->dummies.count) return false;
  FOR_EACH(dummy, first->dummies) {
    Symbol *other = second->dummies.items[dummy_index];
    if (!dummy || !other || complete(dummy)->rank != complete(other)->rank) return false;
    if (!same_type(dummy->type, other->type) && !(dummy->type.polymorphic && other->type.polymorphic)) return false;
  }
  return true;
}

static Symbol *specific_of(Symbol *generic, Name name) {
  Symbol *binding = generic->container ? find_binding(generic->container, name) : NULL;
  return binding ? bound_procedure(binding) : lookup_specific(generic->owner, name);
}

static bool has_rival(Symbol *generic, Symbol *procedure) {
  SymbolList generics = generic->container ? (SymbolList){0} : lookup_generics(generic->owner, generic->name);
  for (Symbol *type = generic->container; type; type = type->parent) {
    FOR_EACH(binding, type->bindings)
      if (binding->name == generic->name) PUSH(generics, binding);
  }
  FOR_EACH(other, generics) {
    FOR_EACH(specific, other->specifics) {
      Symbol *rival = specific_of(other, specific->name);
      if (look_alike(procedure, rival) && strcmp(memory_pattern(rival), memory_pattern(procedure)) < 0) return true;
    }
  }
  return false;
}

// The generic that holds the procedure in the output, or NULL if it stays where it is. A named generic may meet its
// rival only in a later USE, so it is always split; the others cannot be left empty.
static const char *displaced_to(Symbol *generic, Symbol *procedure) {
  const char *pattern = memory_pattern(procedure);
  if (!*pattern || generic->owner->is_library || generic->owner->is_foreign) return NULL;
  bool may_be_emptied = !generic->container && !strchr(generic->name, '(') && generic->name != procedure->name;
  if (!may_be_emptied && !has_rival(generic, procedure)) return NULL;
  const char *path =
      format("%s %s %s", generic->container ? "" : qualified_name(generic->owner), generic->name, pattern);
  return format("cufc__generic_%016llx", (unsigned long long)hash_string(path));
}

static void make_public(Scope *scope, const char *name) {
  if (scope->unit && scope->unit->kind == UNIT_MODULE) add_once(scope, SLOT_DECLARATIONS, format("public :: %s", name));
}

// Moves names out of a PROCEDURE or GENERIC statement. `last` is the statement that the new generics follow.
static void split_list(Symbol *generic, const Stmt *list, const Stmt *last) {
  StringList kept = {0};
  FOR_EACH(entity, list->entities) {
    const char *name = displaced_to(generic, specific_of(generic, entity->name));
    if (!name) {
      PUSH(kept, entity->name);
    } else if (generic->container) {
      add_lines(edit_of(last), SLOT_AFTER, format("generic, public :: %s => %s", name, entity->name));
    } else {
      add_lines(edit_of(last), SLOT_AFTER, format("interface %s\nprocedure %s\nend interface", name, entity->name));
      make_public(generic->owner, name);
    }
  }
  if (kept.count == list->entities.count) return;
  if (!kept.count) remove_statement(list);
  splice((Span){list->span.statement, list->entities.items[0]->span.begin, list->span.end}, "%s", join(kept, ", "));
}

// gfortran does not export an empty generic, which a USE may yet name. So it gets a specific that no call can match.
static void keep_exported(Symbol *generic, const Stmt *interface) {
  Symbol *procedure = NULL;
  FOR_EACH(specific, generic->specifics) {
    procedure = specific_of(generic, specific->name);
    if (!displaced_to(generic, procedure)) return;
  }
  if (!procedure || generic->owner->kind != SCOPE_MODULE) return;
  const char *place =
      format("%s %s %d", generic->owner->unit->name, generic->name, span_location(interface->span).line);
  const char *name = format("cufc__none_%016llx", (unsigned long long)hash_string(place));
  add_lines(edit_ahead_of(interface->end), SLOT_AFTER,
            format("%s %s(a)\ntype %s_t\nend type\ntype(%s_t) :: a(:,:,:,:,:,:,:)\nend",
                   procedure_interface(procedure)->result ? "integer function" : "subroutine", name, name, name));
}

static void split_interface(Scope *scope, const Stmt *interface) {
  Symbol *generic = NULL;
  SymbolList visible = lookup_generics(scope, interface->name);
  FOR_EACH(candidate, visible)
    if (candidate->owner == scope) generic = candidate;
  if (!generic) return;
  FOR_EACH(list, interface->body) split_list(generic, list, interface->end);
  FOR_EACH(body, interface->units) {
    const char *name = displaced_to(generic, body->scope->procedure);
    if (!name) continue;
    add_lines(edit_ahead_of(body->head), SLOT_AFTER, format("end interface\ninterface %s", name));
    add_lines(edit_of(body->end), SLOT_AFTER, format("end interface\n%s", span_text(interface->span)));
    make_public(scope, name);
  }
  keep_exported(generic, interface);
}

void split_generics(Scope *scope, Stmt *statement) {
  if (statement->kind == STMT_INTERFACE && statement->name) split_interface(scope, statement);
  if (statement->kind != STMT_TYPE) return;
  Symbol *type = lookup_type(scope, statement->name);
  if (!type || type->statement != statement) return; // defined twice, as the host compiler will say
  FOR_EACH(member, statement->body) {
    Symbol *generic = member->kind == STMT_GENERIC ? find_binding(type, member->name) : NULL;
    if (generic) split_list(generic, member, member);
  }
}

static void import_generic(const Scope *owner, const char *name) {
  for (const Scope *scope = work->scope; scope; scope = scope->parent)
    if (scope == owner) return;
  add_once(unit_scope(work->scope), SLOT_USES, format("use %s, only: %s", owner->unit->name, name));
}

void redirect_generic_call(Term *call, const Stmt *assignment) {
  const char *name = call->generic ? displaced_to(call->generic, call->symbol) : NULL;
  bool is_assignment = name && equal(call->generic->name, "assignment(=)");
  if (!name || is_assignment != (assignment != NULL)) return;
  if (!call->binding) import_generic(call->generic->owner, name);
  if (call->binding && !is_designator(call->object))
    error_at(term_location(call), "this operator is bound to '%s', which must be a variable", term_text(call->object));
  const char *callee = call->binding ? format("%s%%%s", text_of(call->object), name) : name;
  if (!strchr(call->generic->name, '(')) {
    splice(call->source->left->span, "%s", callee);
    return;
  }
  StringList arguments = {0};
  FOR_EACH(actual, call->operands)
    if (actual != call->object) PUSH(arguments, text_of(actual));
  const char *reference = format("%s(%s)", callee, join(arguments, ", "));
  if (assignment) before("call %s", reference);
  if (!assignment) splice(call->source->span, "%s", reference);
  work->replaces |= assignment != NULL;
}
