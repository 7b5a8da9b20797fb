// The rules for where each CUDA data attribute may stand.
#include "sema/internal.h"

static const char *attribute_name(Attributes bits) {
  static const struct {
    Attributes bit;
    const char *name;
  } names[] = {{ATTR(SHARED), "SHARED"}, {ATTR(CONSTANT), "CONSTANT"}, {ATTR(TEXTURE), "TEXTURE"},
               {ATTR(PINNED), "PINNED"}, {ATTR(MANAGED), "MANAGED"},   {ATTR(UNIFIED), "UNIFIED"},
               {ATTR(DEVICE), "DEVICE"}};
  for (int i = 0; i < COUNT_OF(names); i++)
    if (bits & names[i].bit) return names[i].name;
  return NULL;
}

// Completes "'x' is DEVICE, so it ...", or returns NULL if all is well.
static const char *misplacement(Symbol *symbol) {
  Attributes bits = symbol->attributes & CUDA_DATA_ATTRIBUTES;
  Attributes others = bits & (bits - 1) ? bits & ~ATTR(DEVICE) : bits;
  const Scope *owner = symbol->owner;
  bool is_dynamic = has(symbol, ATTR(ALLOCATABLE) | ATTR(POINTER));
  if (others & (others - 1) || (bits & ATTR(DEVICE) && bits & (ATTR(MANAGED) | ATTR(PINNED))))
    return "cannot be in another kind of memory as well";
  if (bits & ATTR(SHARED) && (!owner->is_device || symbol->kind == SYMBOL_COMPONENT))
    return "must be declared in a kernel or device procedure";
  if (bits & ATTR(SHARED) && (symbol->initial || has(symbol, ATTR(ALLOCATABLE))))
    return "cannot be initialized or allocatable";
  if (symbol->storage && !equal(symbol->storage, "namelist"))
    return format("cannot be listed in %s",
                  equal(symbol->storage, "common") ? "COMMON; put it in a module" : "an EQUIVALENCE");
  if (symbol->kind == SYMBOL_COMPONENT && !is_dynamic && bits & ~ATTR(MANAGED))
    return "must be an ALLOCATABLE or POINTER component";
  if (bits & ATTR(CONSTANT) && (is_dynamic || (!symbol->is_dummy && !has_constant_shape(symbol))))
    return "must have a constant shape";
  if (bits & ATTR(PINNED) && owner->is_device && !symbol->is_dummy && symbol->kind == SYMBOL_VARIABLE)
    return "must be declared in host code";
  if (owner->is_device || is_dynamic || symbol->is_dummy || symbol->cray_pointer) return NULL;
  if (symbol->type.class == TYPE_UNKNOWN && !symbol->type_spec && !symbol->shape) return NULL; // never declared
  if (symbol->type.class == TYPE_UNKNOWN) return "needs a type and kind that cufc can work out";
  if (owner->has_entry && !is_saved(symbol)) return "must be SAVE or ALLOCATABLE in a procedure with ENTRY";
  if (symbol->is_result) return "must be an ALLOCATABLE or POINTER result";
  bool is_automatic = owner->kind == SCOPE_PROCEDURE || owner->kind == SCOPE_BLOCK;
  if (symbol->rank && symbol->form != FORM_EXPLICIT) return "needs explicit bounds, or ALLOCATABLE or POINTER";
  return is_automatic || has_constant_shape(symbol) ? NULL : "needs bounds that are constants";
}

static void check_finalization(Symbol *symbol) {
  if (!symbol->owner->is_device || symbol->is_dummy || symbol->is_result || has(symbol, ATTR(POINTER))) return;
  if (is_finalizable(symbol->type))
    error_at(symbol->loc, "'%s' would be finalized, but device code does not call FINAL procedures", symbol->spelling);
}

static void check_variable(Symbol *symbol) {
  const char *name = attribute_name(symbol->attributes);
  const char *problem = name ? misplacement(complete(symbol)) : NULL;
  for (int i = 0; name && symbol->bounds && i < symbol->rank; i++) {
    int errors = error_count();
    report_mistakes(symbol->bounds[i].lower);
    report_mistakes(symbol->bounds[i].upper);
    if (error_count() > errors) return;
  }
  if (problem) error_at(symbol->loc, "'%s' is %s, so it %s", symbol->spelling, name, problem);
  // The host compiler never sees device code.
  if (symbol->owner->is_device && !symbol->is_dummy && has_constant_shape(symbol) && declared_size(symbol) == INT64_MAX)
    error_at(symbol->loc, "'%s' has more elements than a 64-bit integer can count", symbol->spelling);
}

void check_declarations(Scope *scope) {
  if (scope->procedure && is_kernel(scope->procedure->attributes)) {
    if (scope->unit->kind == UNIT_FUNCTION)
      error_at(scope->procedure->loc, "kernel '%s' must be a subroutine", scope->procedure->spelling);
    if (scope->parent && scope->parent->kind != SCOPE_MODULE && !scope->is_interface)
      error_at(scope->procedure->loc, "kernel '%s' cannot be an internal procedure: put it in a module",
               scope->procedure->spelling);
  }
  FOR_EACH(symbol, scope->namelisted)
    if (!scope->is_device && is_device_space(symbol_space(symbol)))
      error_at(symbol->owner == scope || !scope->unit->head ? symbol->loc : span_location(scope->unit->name_span),
               "'%s' is in device memory, so it cannot be listed in a NAMELIST: make it MANAGED", symbol->spelling);
  FOR_EACH(symbol, scope->symbols) {
    if (symbol->kind == SYMBOL_VARIABLE && !scope->is_loaded && starts_with(symbol->name, "cufc_"))
      error_at(symbol->loc, "'%s' starts with cufc_, and such names are reserved", symbol->spelling);
    if (symbol->kind == SYMBOL_VARIABLE) check_variable(complete(symbol));
    if (symbol->kind == SYMBOL_VARIABLE) check_finalization(symbol);
    FOR_EACH(component, symbol->components) check_variable(component);
  }
}
