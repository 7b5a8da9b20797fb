// Questions about types.
#include "sema/internal.h"

Type default_type(const Scope *scope, TypeClass class) {
  if (class == TYPE_CHARACTER) return (Type){.class = class, .kind = 1, .length = 1};
  if (class == TYPE_REAL || class == TYPE_COMPLEX)
    return type_of(class, scope->default_real ? scope->default_real : sema_options.default_real);
  return type_of(class, scope->default_integer ? scope->default_integer : sema_options.default_integer);
}

Type common_type(Type a, Type b) {
  if (a.class == TYPE_BOZ) return b.class == TYPE_BOZ ? type_of(TYPE_INTEGER, sema_options.default_integer) : b;
  if (b.class == TYPE_BOZ) return a;
  if (a.class != b.class && a.class == TYPE_INTEGER) return b;
  if (a.class != b.class && b.class == TYPE_INTEGER) return a;
  return type_of(a.class > b.class ? a.class : b.class, a.kind > b.kind ? a.kind : b.kind);
}

// Separate definitions are one type if both are SEQUENCE or BIND(C), or are a foreign module's copies of one.
static bool same_derived(const Symbol *a, const Symbol *b) {
  if (a == b) return true;
  if (a->name != b->name || a->components.count != b->components.count) return false;
  return a->owner->is_foreign || b->owner->is_foreign || (a->is_sequence && b->is_sequence) ||
         (has(a, ATTR(BIND)) && has(b, ATTR(BIND)));
}

bool same_type(Type a, Type b) {
  if (a.class != b.class) return false;
  return a.class == TYPE_DERIVED ? same_derived(a.derived, b.derived) : a.kind == b.kind;
}

bool extends_type(const Symbol *child, const Symbol *ancestor) {
  for (; child; child = child->parent)
    if (same_derived(child, ancestor)) return true;
  return false;
}

bool is_type_named(Type type, const char *name) {
  return type.class == TYPE_DERIVED && type.derived->owner->is_library && equal(type.derived->name, name);
}

bool can_assign(Type to, Type from) {
  if (to.class == TYPE_UNKNOWN || from.class == TYPE_UNKNOWN || to.class == TYPE_ANY) return true;
  if (is_numeric(to) && (is_numeric(from) || from.class == TYPE_BOZ)) return true;
  if (to.class == TYPE_DERIVED) return from.class == TYPE_DERIVED && same_derived(to.derived, from.derived);
  // nvfortran, like gfortran, converts between integer and logical.
  return to.class == from.class || (to.class == TYPE_LOGICAL && from.class == TYPE_INTEGER) ||
         (to.class == TYPE_INTEGER && from.class == TYPE_LOGICAL);
}

const char *type_name(Type type) {
  static const char *const names[] = {"an unknown type", "integer", "real", "complex", "logical", "character"};
  switch (type.class) {
  case TYPE_UNKNOWN:
  case TYPE_CHARACTER: return names[type.class];
  case TYPE_DERIVED: return format("%s(%s)", type.polymorphic ? "class" : "type", type.derived->name);
  case TYPE_ANY: return type.polymorphic ? "class(*)" : "type(*)";
  case TYPE_BOZ: return "a BOZ constant";
  default: return format("%s(%d)", names[type.class], type.kind);
  }
}

static bool search_components(Type type, bool (*test)(Symbol *), Map *seen) {
  if (type.class != TYPE_DERIVED || map_get(seen, type.derived)) return false;
  map_put(seen, type.derived, type.derived);
  FOR_EACH(component, type.derived->components) {
    if (test(complete(component))) return true;
    if (!has(component, ATTR(POINTER)) && search_components(component->type, test, seen)) return true;
  }
  return false;
}

bool any_component(Type type, bool (*test)(Symbol *component)) { return search_components(type, test, &(Map){0}); }

static bool is_allocatable(Symbol *component) { return has(component, ATTR(ALLOCATABLE)); }
static bool is_initialized(Symbol *component) { return component->initial || is_allocatable(component); }
bool has_allocatable_component(Type type) { return any_component(type, is_allocatable); }
bool has_default_initialization(Type type) { return any_component(type, is_initialized); }

static bool has_final(Symbol *component) {
  return !has(component, ATTR(POINTER)) && component->type.derived && component->type.derived->is_final;
}
bool is_finalizable(Type type) { return (type.derived && type.derived->is_final) || any_component(type, has_final); }

bool has_procedures(Type type) {
  for (const Symbol *derived = type.derived; derived; derived = derived->parent)
    if (derived->bindings.count || derived->is_final) return true;
  return type.polymorphic;
}
