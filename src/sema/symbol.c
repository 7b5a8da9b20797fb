// The type, shape and memory of a declared name, worked out on first use.
#include "sema/internal.h"

static int64_t constant_length(Term *length) {
  int64_t value;
  if (!length || !fold_integer(length, &value)) return -1;
  return value < 0 ? 0 : value;
}

static Term *resolve_length(Scope *scope, Expr *length) {
  return length->kind == EXPR_STAR || length->kind == EXPR_RANGE ? NULL : resolve(scope, length);
}

static Type unknown_type(const Scope *scope, Span span, const char *problem) {
  if (scope->is_device) error_at(span_location(span), "%s", problem);
  return (Type){0};
}

Type resolve_type(Scope *scope, const TypeSpec *spec) {
  static const TypeClass classes[] = {TYPE_INTEGER, TYPE_REAL, TYPE_COMPLEX, TYPE_LOGICAL, TYPE_CHARACTER};
  if (spec->base == BASE_PROCEDURE) return (Type){0};
  if (spec->base == BASE_DERIVED) {
    if (!spec->name) return (Type){.class = TYPE_ANY, .polymorphic = spec->polymorphic};
    Symbol *derived = lookup_type(scope, spec->name);
    if (!derived) return unknown_type(scope, spec->span, format("type '%s' is not defined", spec->name));
    return (Type){.class = TYPE_DERIVED, .derived = derived, .polymorphic = spec->polymorphic};
  }
  Type type = default_type(scope, classes[spec->base]);
  if (spec->double_precision) type.kind = 8;
  if (spec->kind) {
    int64_t kind;
    Term *term = resolve(scope, spec->kind);
    if (term->type.class == TYPE_UNKNOWN) return (Type){0};
    if (!fold_integer(term, &kind)) return unknown_type(scope, spec->kind->span, "a kind must be a constant integer");
    type.kind = (int)kind;
  }
  if (type.class == TYPE_CHARACTER)
    type.length = spec->length ? constant_length(resolve_length(scope, spec->length)) : 1;
  return type;
}

bool implicit_type(Scope *scope, Name name, Type *type) {
  int letter = name[0] - 'a';
  for (Scope *outer = scope; outer; outer = outer->parent) {
    if (outer->implicit_none) return false;
    if (letter >= 0 && letter < COUNT_OF(outer->implicit) && outer->implicit[letter]) {
      static Map pending; // its kind may name a variable that it types
      TypeSpec *spec = (TypeSpec *)outer->implicit[letter];
      if (map_get(&pending, spec)) return false;
      map_put(&pending, spec, spec);
      *type = resolve_type(outer, spec);
      map_put(&pending, spec, NULL);
      return true;
    }
    if (outer->is_interface || outer->kind == SCOPE_MODULE) break;
  }
  *type = default_type(scope, name[0] >= 'i' && name[0] <= 'n' ? TYPE_INTEGER : TYPE_REAL);
  return true;
}

static void complete_shape(Symbol *symbol) {
  const Shape *shape = symbol->shape;
  if (shape->assumed_rank) {
    symbol->form = FORM_ASSUMED_RANK;
    return;
  }
  symbol->rank = shape->dimensions.count < CUFC_MAX_RANK ? shape->dimensions.count : CUFC_MAX_RANK;
  symbol->bounds = NEW_ARRAY(Bounds, shape->dimensions.count);
  const Expr *last = LAST(shape->dimensions)->right;
  if (!last) symbol->form = has(symbol, ATTR(ALLOCATABLE) | ATTR(POINTER)) ? FORM_DEFERRED : FORM_ASSUMED_SHAPE;
  if (last)
    symbol->form = last->kind == EXPR_STAR && symbol->kind != SYMBOL_CONSTANT ? FORM_ASSUMED_SIZE : FORM_EXPLICIT;
  FOR_EACH(dimension, shape->dimensions) {
    Bounds *bounds = &symbol->bounds[dimension_index];
    if (dimension->left) bounds->lower = resolve(symbol->owner, dimension->left);
    if (dimension->right && dimension->right->kind != EXPR_STAR)
      bounds->upper = resolve(symbol->owner, dimension->right);
  }
}

static void complete_length(Symbol *symbol) {
  Expr *spec = symbol->length_spec || !symbol->type_spec ? symbol->length_spec : symbol->type_spec->length;
  if (!spec) return;
  symbol->length = resolve_length(symbol->owner, spec);
  symbol->type.length = constant_length(symbol->length);
  if (symbol->kind == SYMBOL_CONSTANT && !symbol->length && symbol->initial)
    symbol->type.length = initial_term(symbol)->type.length;
}

// Every walk over components relies on this to end.
static void refuse_endless_type(Symbol *component) {
  static Map enclosing;
  void *before = map_get(&enclosing, component->container);
  map_put(&enclosing, component->container, component);
  bool is_endless = false;
  for (const Symbol *type = component->type.derived; type; type = type->parent)
    is_endless |= map_get(&enclosing, type) != NULL;
  for (const Symbol *type = component->type.derived; type && !is_endless; type = type->parent) {
    FOR_EACH(inner, type->components) complete(inner);
  }
  map_put(&enclosing, component->container, before);
  if (!is_endless) return;
  error_at(component->loc, "type '%s' would contain itself: make '%s' a POINTER or ALLOCATABLE",
           component->container->spelling, component->spelling);
  component->type = (Type){0};
}

Symbol *complete(Symbol *symbol) {
  if (symbol->is_complete) return symbol;
  symbol->is_complete = true;
  if (symbol->type_spec) {
    symbol->type = resolve_type(symbol->owner, symbol->type_spec);
  } else if (symbol->kind == SYMBOL_VARIABLE || symbol->kind == SYMBOL_CONSTANT || symbol->statement) {
    bool typed = has(symbol, ATTR(INTRINSIC)) || implicit_type(symbol->owner, symbol->name, &symbol->type);
    if (!typed && symbol->owner->is_device) error_at(symbol->loc, "'%s' has no type", symbol->spelling);
  }
  if (symbol->type.class == TYPE_CHARACTER) complete_length(symbol);
  if (symbol->shape) complete_shape(symbol);
  if (symbol->kind == SYMBOL_COMPONENT && symbol->type.derived && !has(symbol, ATTR(ALLOCATABLE) | ATTR(POINTER)))
    refuse_endless_type(symbol);
  return symbol;
}

Term *initial_term(Symbol *symbol) { return symbol->initial ? resolve(symbol->owner, symbol->initial) : NULL; }

bool is_saved(const Symbol *variable) {
  const Scope *owner = variable->owner;
  return owner->kind == SCOPE_MODULE || owner->kind == SCOPE_PROGRAM || has(variable, ATTR(SAVE)) ||
         variable->initial || variable->data_statements.count ||
         (owner->saves_all && !variable->is_dummy && !variable->is_result);
}

bool is_static(Symbol *variable) {
  const Symbol *procedure = unit_scope(variable->owner)->procedure;
  if (is_saved(variable) || !rules_of(variable->owner)->static_locals || !procedure) return is_saved(variable);
  return !variable->is_dummy && !variable->is_result && !has(procedure, ATTR(RECURSIVE) | ATTR(PURE)) &&
         (has_constant_shape(variable) || has(variable, ATTR(ALLOCATABLE) | ATTR(POINTER)));
}

bool is_parameterized(const Symbol *type) {
  while (type && !(type->statement && type->statement->exprs.count)) type = type->parent;
  return type;
}

// No kernel can use CLASS(*) or a parameterized type, and the host compiler does not tell all of their sizes.
bool is_only_for_host(const Symbol *symbol) {
  const TypeSpec *spec = symbol->type_spec;
  if (!spec || (spec->polymorphic && !spec->name)) return spec;
  const Symbol *type = spec->name && spec->base != BASE_PROCEDURE ? lookup_type(symbol->owner, spec->name) : NULL;
  return type && is_parameterized(type);
}

Space symbol_space(Symbol *symbol) {
  if (symbol->selector) return term_space(symbol->selector);
  if (symbol->kind != SYMBOL_VARIABLE && symbol->kind != SYMBOL_COMPONENT) return SPACE_HOST;
  bool in_device_code = symbol->kind == SYMBOL_VARIABLE && symbol->owner->is_device;
  // The host's version of a HOST, DEVICE procedure works on host data.
  const Symbol *procedure = unit_scope(symbol->owner)->procedure;
  if (in_device_code && procedure && has(procedure, ATTR(HOST))) return SPACE_HOST;
  if (has(symbol, ATTR(SHARED))) return SPACE_SHARED;
  if (has(symbol, ATTR(CONSTANT))) return SPACE_CONSTANT;
  if (has(symbol, ATTR(MANAGED) | ATTR(UNIFIED))) return SPACE_MANAGED;
  if (has(symbol, ATTR(DEVICE) | ATTR(TEXTURE)) || (in_device_code && !has(symbol, ATTR(VALUE)))) return SPACE_DEVICE;
  if (has(symbol, ATTR(PINNED))) return SPACE_PINNED;
  bool promoted = sema_options.managed_allocatables && has(symbol, ATTR(ALLOCATABLE) | ATTR(POINTER));
  return promoted && !is_only_for_host(symbol) && !symbol->owner->is_library ? SPACE_MANAGED : SPACE_HOST;
}

Scope *procedure_interface(Symbol *procedure) {
  // Following the names one by one, to a limit, survives interfaces that name each other.
  for (int depth = 0; procedure && depth < 100; depth++) {
    if (procedure->scope) return procedure->scope;
    if (procedure->unit) return declare_unit(procedure->unit, procedure->owner);
    const TypeSpec *spec = procedure->type_spec;
    if (!spec || spec->base != BASE_PROCEDURE || !spec->name) return NULL;
    procedure = lookup_specific(procedure->owner, spec->name);
  }
  return NULL;
}

Attributes procedure_attributes(Symbol *procedure) {
  const Scope *interface = procedure_interface(procedure);
  return interface && interface->procedure ? interface->procedure->attributes : procedure->attributes;
}

Symbol *procedure_definition(Symbol *procedure) {
  if (procedure->definition) procedure = procedure->definition;
  if (!procedure->unit || procedure->unit->scope->is_interface) procedure = find_external(procedure->name);
  if (procedure) resolve_body(procedure_interface(procedure));
  return procedure;
}

Symbol *find_component(Symbol *type, Name name) {
  FOR_EACH(component, type->components)
    if (component->name == name) return complete(component);
  return NULL;
}

Symbol *find_binding(Symbol *type, Name name) {
  for (; type; type = type->parent) {
    FOR_EACH(binding, type->bindings)
      if (binding->name == name) return binding;
  }
  return NULL;
}

Symbol *bound_procedure(Symbol *binding) {
  return binding->kind == SYMBOL_COMPONENT ? binding : lookup_specific(binding->owner, binding->target);
}

bool has_body(const Symbol *definition) {
  FOR_EACH(statement, definition->unit->body)
    if (is_executable(statement)) return true;
  return !definition->unit->scope->is_loaded;
}

static bool find_outline_reason(Term *call, void *reason) {
  bool gives_reason = call->kind == TERM_CALL && equal(call->symbol->name, OUTLINE_REASON) && operand(call, 0);
  const Value *text = gives_reason ? fold(operand(call, 0)) : NULL;
  if (text && !text->rank) *(const char **)reason = text->elements.items[0].text;
  return false;
}

const char *outline_reason(const Symbol *definition) {
  const char *reason = NULL;
  if (definition->unit->scope->is_loaded) walk_terms(definition->unit->body, find_outline_reason, &reason);
  return reason;
}

// Whether a user of the module would be misled by its .mod file alone.
bool has_device_content(const Scope *scope) {
  FOR_EACH(symbol, scope->symbols) {
    if (has(symbol, CUDA_DATA_ATTRIBUTES) || is_kernel(symbol->attributes) || symbol->ignored) return true;
    if (symbol->unit && has_device_content(symbol->unit->scope)) return true;
    FOR_EACH(component, symbol->components)
      if (has(component, CUDA_DATA_ATTRIBUTES)) return true;
  }
  return false;
}

int64_t declared_size(Symbol *symbol) {
  int64_t size = 1;
  for (int i = 0; i < symbol->rank; i++) {
    int64_t lower, upper;
    if (!constant_bounds(symbol, i, &lower, &upper) ||
        __builtin_mul_overflow(size, upper < lower ? 0 : (__int128)upper - lower + 1, &size))
      return INT64_MAX;
  }
  return size;
}
