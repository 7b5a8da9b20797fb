// Which data does a designator mean, and may two designators mean the same?
//
//   associate (u => g%u)
//     u(i) = p(i) + G % U(i + 1)    ! u and g%u are one place; p is another, which aliases it if g is a TARGET
//
// When unsure: they may.
#include "analysis/analysis.h"

TermKey term_key(const Term *term) {
  static Map keys;
  if (!term) return NULL;
  TermKey key = map_get(&keys, term);
  if (key) return key;
  Text text = {0};
  int64_t value;
  if (term->type.class == TYPE_INTEGER && !term->rank && fold_integer((Term *)term, &value)) {
    text_printf(&text, "%lld", (long long)value);
  } else if (term->kind == TERM_LITERAL) {
    // In hexadecimal, since a Name has no letter case and a string has.
    for (const char *c = term_text(term); *c; c++) text_printf(&text, "x%02x", (unsigned char)*c);
    text_printf(&text, " %d", term->type.kind);
  } else {
    const void *identity = term->kind == TERM_UNKNOWN ? (const void *)term : term->symbol;
    text_printf(&text, "%d %d %d %p %p %s", term->kind, term->type.class, term->type.kind, identity,
                (const void *)term->intrinsic, term->name ? term->name : "");
    FOR_EACH(inner, term->operands) text_printf(&text, " %p", (const void *)term_key(inner));
  }
  key = name_of(text.data);
  map_put(&keys, term, (void *)key);
  return key;
}

const Place *variable_place(Symbol *variable) {
  static Map places;
  if (variable->selector && is_designator(variable->selector)) return place_of(variable->selector);
  if (!map_get(&places, variable)) {
    bool is_pointer = has(variable, ATTR(POINTER)) || (variable->selector && returns_pointer(variable->selector));
    map_put(&places, variable,
            NEW(Place, .symbol = complete(variable), .root = variable, .is_behind_pointer = is_pointer));
  }
  return map_get(&places, variable);
}

const Place *component_place(const Place *parent, Symbol *component) {
  // SELECT TYPE may give an object components that its declared type lacks. Those that it has then have two paths.
  const Symbol *type = component->container, *declared = parent->symbol->type.derived;
  bool is_inheritance = type->parent && component == type->components.items[0];
  if (type != declared && (is_inheritance || !declared || !extends_type(type, declared))) return parent;
  Map *components = &((Place *)parent)->components;
  if (!map_get(components, component))
    map_put(components, component,
            NEW(Place, .parent = parent, .symbol = complete(component), .root = parent->root,
                .is_behind_pointer = parent->is_behind_pointer || has(component, ATTR(POINTER))));
  return map_get(components, component);
}

const Place *place_of(const Term *designator) {
  if (designator->kind == TERM_SYMBOL) return variable_place(designator->symbol);
  const Place *parent = place_of(operand(designator, 0));
  return designator->kind == TERM_COMPONENT ? component_place(parent, designator->symbol) : parent;
}

bool is_within(const Place *part, const Place *whole) {
  while (part && part != whole) part = part->parent;
  return part != NULL;
}

static bool is_target(const Place *place) { return place->is_behind_pointer || has(place->root, ATTR(TARGET)); }
static bool is_in(const Place *place, const char *storage) { return equal(place->root->storage, storage); }

bool can_have_alias(const Place *place) {
  return is_target(place) || is_in(place, "equivalence") || is_in(place, "common") || place->root->cray_pointer;
}

// A pointer can point at a component of a structure, or at a part of a complex number.
static bool can_share_target(Type a, Type b) {
  if (!is_number(a) && a.class != TYPE_CHARACTER) return true;
  if (!is_number(b) && b.class != TYPE_CHARACTER) return true;
  return same_type(a, b) || a.class == TYPE_COMPLEX || b.class == TYPE_COMPLEX;
}

// Dummies may overlap other data that changes only if they are such targets (Fortran 2018, 15.5.2.13).
static bool is_aliasing_dummy(const Symbol *root) {
  bool has_own_shape = root->form == FORM_SCALAR || root->form == FORM_ASSUMED_SHAPE;
  return root->is_dummy && has(root, ATTR(TARGET)) && has_own_shape && !has(root, ATTR(VALUE));
}

static bool can_be_argument_for(const Symbol *variable, const Symbol *dummy) {
  bool is_new_in_call = unit_scope(variable->owner) == dummy->owner && !variable->is_dummy && !is_saved(variable);
  return is_aliasing_dummy(dummy) && (!is_new_in_call || variable->storage);
}

static bool share_storage(const Place *a, const Place *b) {
  if (a->root == b->root) return false;
  if (a->root->cray_pointer || b->root->cray_pointer) return a->root->rank && b->root->rank;
  // Each procedure may lay a block out in its own way.
  if (is_in(a, "common") && is_in(b, "common"))
    return a->root->common_block == b->root->common_block && a->root->owner != b->root->owner;
  bool is_listed = (is_in(a, "equivalence") || is_in(a, "common")) && (is_in(b, "equivalence") || is_in(b, "common"));
  return is_listed && (a->root->owner == b->root->owner || is_in(a, "common") || is_in(b, "common"));
}

bool may_alias(const Place *a, const Place *b) {
  if (are_nested(a, b)) return false;
  if (share_storage(a, b)) return true;
  if (!is_target(a) || !is_target(b) || !can_share_target(a->symbol->type, b->symbol->type)) return false;
  if (a->is_behind_pointer || b->is_behind_pointer) return true;
  return a->root != b->root && (can_be_argument_for(a->root, b->root) || can_be_argument_for(b->root, a->root));
}

TermList path_of(const Term *designator) {
  TermList path = designator->kind == TERM_SYMBOL ? (TermList){0} : path_of(operand(designator, 0));
  PUSH(path, (Term *)designator);
  return path;
}

bool names_whole_place(const Term *designator) {
  while (designator->kind == TERM_COMPONENT) designator = operand(designator, 0);
  if (designator->kind != TERM_SYMBOL) return false;
  const Term *selector = designator->symbol->selector;
  if (!selector || !is_designator(selector)) return true;
  return selector->type.derived == designator->type.derived && names_whole_place(selector);
}

bool is_plain_scalar(const Term *term) { return !term->rank && is_number(term->type) && names_whole_place(term); }

static bool is_dynamic(Symbol *component) { return has(component, ATTR(ALLOCATABLE) | ATTR(POINTER)); }
bool has_dynamic_component(Type type) {
  return type.polymorphic || type.class == TYPE_ANY || any_component(type, is_dynamic);
}

bool has_associate_name(const Scope *scope, const Symbol *variable) {
  for (; !scope->unit; scope = scope->parent)
    FOR_EACH(name, scope->symbols)
      if (name->selector && root_symbol(name->selector) == variable) return true;
  return false;
}

bool has_false_size(Symbol *array) {
  int64_t lower, upper;
  return array->is_dummy && complete(array)->form == FORM_EXPLICIT &&
         constant_bounds(array, array->rank - 1, &lower, &upper) && lower == 1 && upper == 1;
}

bool is_open_common(Symbol *array) {
  return equal(array->storage, "common") && complete(array)->rank && has_constant_shape(array) &&
         declared_size(array) == 1;
}
