// Resolving expressions, other than procedure references, into typed terms.
#include "sema/internal.h"

#include <errno.h>
#include <stdlib.h>

Term *new_term(TermKind kind, Scope *scope, Expr *expr, Type type, int rank) {
  return NEW(Term, .kind = kind, .scope = scope, .source = expr, .type = type, .rank = rank);
}

// Keeps what is inside, so that device data there is still noticed.
static Term *unknown(Scope *scope, Expr *expr) {
  Term *term = new_term(TERM_UNKNOWN, scope, expr, (Type){0}, 0);
  bool names_procedure = expr->kind == EXPR_APPLY && expr->left->kind == EXPR_NAME && !expr->left->term;
  bool names_binding = expr->kind == EXPR_APPLY && expr->left->kind == EXPR_MEMBER && !expr->left->term;
  Expr *left = names_binding ? expr->left->left : expr->left;
  if (left && !names_procedure) PUSH(term->operands, resolve(scope, left));
  if (expr->right) PUSH(term->operands, resolve(scope, expr->right));
  FOR_EACH(item, expr->items) PUSH(term->operands, resolve(scope, item));
  return term;
}

Term *unresolved(Scope *scope, Expr *expr, const char *pattern, ...) {
  Term *term = unknown(scope, expr);
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  bool follows_on = false;
  FOR_EACH(inner, term->operands)
    follows_on |= inner->kind == TERM_UNKNOWN || (inner->kind == TERM_CALL && inner->type.class == TYPE_UNKNOWN);
  if (scope->is_device && !(follows_on && error_count())) error_at(span_location(expr->span), "%s", text.data);
  return term;
}

Term *mistaken(Scope *scope, Expr *expr, const char *pattern, ...) {
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  Term *term = unresolved(scope, expr, "%s", text.data);
  bool is_sure = !scope->is_device && knows_all_names(scope);
  FOR_EACH(inner, term->operands) is_sure &= inner->type.class != TYPE_UNKNOWN && inner->type.class != TYPE_ANY;
  if (is_sure) term->mistake = text.data;
  return term;
}

static Term *literal(Scope *scope, Expr *expr, Type type, Scalar scalar) {
  Term *term = new_term(TERM_LITERAL, scope, expr, type, 0);
  term->value = scalar_value(type, scalar);
  term->is_folded = true;
  return term;
}

// The digits may use the sign bit, as in -128_1. In host code the host compiler judges them.
static Term *integer_literal(Scope *scope, Expr *expr, Type type, const char *digits, int radix) {
  errno = 0;
  uint64_t bits = strtoull(digits, NULL, radix);
  if (scope->is_device && (errno == ERANGE || (type.kind > 0 && type.kind < 8 && bits >> 8 * type.kind)))
    error_at(span_location(expr->span), "this number does not fit in %d bits", type.kind < 8 ? 8 * type.kind : 64);
  return literal(scope, expr, type, (Scalar){.integer = (int64_t)bits});
}

static Term *resolve_number(Scope *scope, Expr *expr) {
  static const TypeClass classes[] = {
      [EXPR_INTEGER] = TYPE_INTEGER, [EXPR_REAL] = TYPE_REAL, [EXPR_LOGICAL] = TYPE_LOGICAL};
  Type type = default_type(scope, classes[expr->kind]);
  int64_t kind = type.kind;
  if (expr->left && !fold_integer(resolve(scope, expr->left), &kind))
    return unresolved(scope, expr, "the kind of '%s' is not a constant", span_text(expr->span));
  type.kind = (int)kind;
  if (type.class == TYPE_LOGICAL) return literal(scope, expr, type, (Scalar){.integer = equal(expr->text, "true")});
  if (type.class == TYPE_INTEGER) {
    if (!expr->left && strtoull(expr->text, NULL, 10) > INT32_MAX) type.kind = 8; // as nvfortran does
    return integer_literal(scope, expr, type, expr->text, 10);
  }
  char *digits = format("%s", expr->text);
  char *exponent = strpbrk(digits, "dq");
  if (exponent) {
    type.kind = *exponent == 'd' ? 8 : 16;
    *exponent = 'e';
  }
  return literal(scope, expr, type, (Scalar){.re = type.kind <= 4 ? strtof(digits, NULL) : strtod(digits, NULL)});
}

static Term *resolve_string(Scope *scope, Expr *expr) {
  int64_t kind;
  if (!expr->left || !fold_integer(resolve(scope, expr->left), &kind)) kind = 1;
  return literal(scope, expr, (Type){.class = TYPE_CHARACTER, .kind = (int)kind, .length = expr->length},
                 (Scalar){.text = expr->text});
}

static Term *resolve_boz(Scope *scope, Expr *expr) {
  int radix = 16;
  if (expr->text[0] != 'z') radix = expr->text[0] == 'o' ? 8 : 2;
  return integer_literal(scope, expr, type_of(TYPE_BOZ, 8), expr->text + 1, radix);
}

// Also (x, y) of variables, which nvfortran allows.
static Term *resolve_complex(Scope *scope, Expr *expr) {
  Term *re = resolve(scope, expr->left);
  Term *im = resolve(scope, expr->right);
  if (!is_numeric(re->type) || !is_numeric(im->type))
    return unresolved(scope, expr, "a complex number needs two numbers");
  Type type = common_type(re->type, im->type);
  type = type.class == TYPE_INTEGER ? default_type(scope, TYPE_COMPLEX) : type_of(TYPE_COMPLEX, type.kind);
  Term *term = new_term(TERM_INTRINSIC, scope, expr, type, 0);
  term->intrinsic = find_intrinsic(name_of("cmplx"));
  PUSH(term->operands, re);
  PUSH(term->operands, im);
  return term;
}

static Term *resolve_name(Scope *scope, Expr *expr) {
  Symbol *symbol = lookup(scope, expr->text);
  if (!symbol && scope->is_device) symbol = lookup_builtin(expr->text);
  if (symbol && symbol->kind == SYMBOL_GENERIC) {
    Symbol *specific = lookup_specific(scope, expr->text);
    if (specific) symbol = specific;
  }
  if (!symbol) {
    Type type;
    if (may_hide_names(scope) || !implicit_type(scope, expr->text, &type))
      return mistaken(scope, expr, "'%s' is not declared", span_text(expr->span));
    symbol = add_symbol(unit_scope(scope), SYMBOL_VARIABLE, expr->text, expr->span);
    symbol->is_implicit = unit_scope(scope)->is_resolved;
  }
  if (symbol->kind == SYMBOL_TYPE) return unresolved(scope, expr, "'%s' is a type, not a value", symbol->spelling);
  bool is_data = symbol->kind != SYMBOL_PROCEDURE && symbol->kind != SYMBOL_GENERIC;
  if (is_data) complete(symbol);
  Term *term = new_term(TERM_SYMBOL, scope, expr, is_data ? symbol->type : (Type){0}, symbol->rank);
  term->symbol = symbol;
  return term;
}

// An inherited component is reached through the parent components, as it lies in memory.
Term *select_component(Term *object, Expr *expr, Name name) {
  Symbol *type = object->type.derived;
  Symbol *component = find_component(type, name);
  if (!component && !type->parent) return NULL;
  Symbol *selected = component ? component : type->components.items[0];
  Term *term = new_term(TERM_COMPONENT, object->scope, component ? expr : object->source, selected->type,
                        object->rank ? object->rank : selected->rank);
  term->symbol = selected;
  PUSH(term->operands, object);
  return component ? term : select_component(term, expr, name);
}

static void check_builtin_on_host(Scope *scope, const Expr *object) {
  if (scope->is_device || object->kind != EXPR_NAME ||
      !is_one_of(object->text, " threadidx blockidx blockdim griddim "))
    return;
  const Symbol *symbol = lookup(scope, object->text);
  if ((!symbol || symbol->is_implicit) && knows_all_names(scope))
    error_at(span_location(object->span), "'%s' exists only in device code, and this is host code",
             span_text(object->span));
}

static Term *resolve_member(Scope *scope, Expr *expr) {
  Term *view = resolve_device_view(scope, expr);
  if (view) return view;
  check_builtin_on_host(scope, expr->left);
  Term *object = resolve(scope, expr->left);
  Term *term = object->type.class == TYPE_DERIVED ? select_component(object, expr, expr->text) : NULL;
  if (term) return term;
  if (object->type.class == TYPE_COMPLEX && (equal(expr->text, "re") || equal(expr->text, "im"))) {
    term = new_term(TERM_PART, scope, expr, type_of(TYPE_REAL, object->type.kind), object->rank);
    term->name = expr->text;
  } else if (equal(expr->text, "kind") || equal(expr->text, "len")) {
    term = new_term(TERM_INTRINSIC, scope, expr, default_type(scope, TYPE_INTEGER), 0);
    term->intrinsic = find_intrinsic(expr->text);
  } else {
    return mistaken(scope, expr, "'%s' has no component '%s'", term_text(object), expr->text);
  }
  PUSH(term->operands, object);
  return term;
}

static Term *resolve_substring(Scope *scope, Expr *expr, Term *string) {
  Term *range = resolve(scope, expr->items.items[0]);
  Term *term = new_term(TERM_SUBSTRING, scope, expr, string->type, string->rank);
  PUSH(term->operands, string);
  PUSH(term->operands, range);
  int64_t first = 1;
  int64_t last = string->type.length;
  bool known = (!operand(range, 0) || fold_integer(operand(range, 0), &first)) &&
               (operand(range, 1) ? fold_integer(operand(range, 1), &last) : last >= 0);
  term->type.length = -1;
  if (known) term->type.length = last < first ? 0 : last - first + 1;
  return term;
}

static Term *resolve_subscripts(Scope *scope, Expr *expr, Term *array) {
  if (expr->items.count != array->symbol->rank)
    return mistaken(scope, expr, "'%s' has rank %d, but is given %d subscripts", array->symbol->spelling,
                    array->symbol->rank, expr->items.count);
  Term *term = new_term(TERM_SUBSCRIPT, scope, expr, array->type, 0);
  if (array->kind == TERM_COMPONENT) term->rank = operand(array, 0)->rank;
  PUSH(term->operands, array);
  FOR_EACH(item, expr->items) {
    Term *subscript = resolve(scope, item);
    if (subscript->kind == TERM_RANGE || subscript->rank) term->rank++;
    bool numeric = subscript->kind == TERM_RANGE || subscript->type.class <= TYPE_REAL;
    if (!numeric || subscript->rank > 1)
      return mistaken(scope, expr, "'%s' cannot be a subscript", term_text(subscript));
    PUSH(term->operands, subscript);
  }
  return term;
}

static bool is_range_list(const Expr *expr) {
  return expr->items.count == 1 && expr->items.items[0]->kind == EXPR_RANGE;
}

static Term *resolve_apply(Scope *scope, Expr *expr) {
  Expr *left = expr->left;
  if (left->kind == EXPR_NAME) {
    Symbol *symbol = lookup(scope, left->text);
    bool is_data = symbol && (symbol->kind == SYMBOL_VARIABLE || symbol->kind == SYMBOL_CONSTANT);
    if (!is_data || !(symbol->shape || symbol->selector || symbol->viewed || is_range_list(expr)))
      return resolve_call(scope, expr, false);
  }
  if (left->kind == EXPR_MEMBER) {
    Term *object = resolve(scope, left->left);
    const Term *member = object->type.class == TYPE_DERIVED ? select_component(object, left, left->text) : NULL;
    if (!member || (member->symbol->type_spec && member->symbol->type_spec->base == BASE_PROCEDURE))
      return resolve_call(scope, expr, false);
  }
  Term *base = resolve(scope, left);
  bool is_array = (base->kind == TERM_SYMBOL || base->kind == TERM_COMPONENT) && base->symbol->rank;
  if (is_array) return resolve_subscripts(scope, expr, base);
  if (base->type.class == TYPE_CHARACTER && is_range_list(expr)) return resolve_substring(scope, expr, base);
  return mistaken(scope, expr, "'%s' is not an array", term_text(base));
}

bool conforms(Term *a, Term *b) {
  if (!a->rank || !b->rank) return true;
  if (a->rank != b->rank) return false;
  for (int i = 0; i < a->rank; i++) {
    int64_t in_a = static_extent(a, i);
    int64_t in_b = static_extent(b, i);
    if (in_a >= 0 && in_b >= 0 && in_a != in_b) return false;
  }
  return true;
}

// The type in which an intrinsic operation is done, or TYPE_UNKNOWN. With `lenient`, nvfortran's extensions count:
// == on logicals, and logical operators on integers.
static Type operation_type(Name name, Type a, Type b, bool lenient) {
  bool numbers = (is_numeric(a) || a.class == TYPE_BOZ) && (is_numeric(b) || b.class == TYPE_BOZ);
  bool logicals = a.class == TYPE_LOGICAL && b.class == TYPE_LOGICAL;
  bool strings = a.class == TYPE_CHARACTER && b.class == TYPE_CHARACTER;
  bool valid = false;
  if (is_one_of(name, " + - * / ** ")) valid = numbers;
  if (is_one_of(name, " == /= ")) valid = numbers || strings || (logicals && lenient);
  if (is_one_of(name, " < <= > >= ")) valid = strings || (numbers && common_type(a, b).class != TYPE_COMPLEX);
  if (is_one_of(name, " .not. .and. .or. .eqv. .neqv. "))
    valid = logicals || (lenient && numbers && common_type(a, b).class == TYPE_INTEGER);
  if (equal(name, "//")) valid = strings;
  return valid ? common_type(a, b) : (Type){0};
}

static Term *resolve_operation(Scope *scope, Expr *expr) {
  Term *left = resolve(scope, expr->left);
  Term *right = expr->right ? resolve(scope, expr->right) : NULL;
  Term *last = right ? right : left;
  Type type = operation_type(expr->text, left->type, last->type, false);
  if (type.class == TYPE_UNKNOWN || (left->rank && last->rank && left->rank != last->rank)) {
    Term *call = resolve_defined_operation(scope, expr, name_of(format("operator(%s)", expr->text)), left, right);
    if (call) return call;
    type = operation_type(expr->text, left->type, last->type, true);
  }
  if (type.class == TYPE_UNKNOWN) {
    Term *term = mistaken(scope, expr, "operator %s is not defined for %s%s%s", expr->text, type_name(left->type),
                          right ? " and " : "", right ? type_name(right->type) : "");
    bool may_be_defined = left->type.class == TYPE_DERIVED || last->type.class == TYPE_DERIVED ||
                          lookup_generics(scope, name_of(format("operator(%s)", expr->text))).count;
    if (may_be_defined) term->mistake = NULL;
    if (!may_be_defined && !scope->is_device) term->rank = left->rank ? left->rank : last->rank;
    return term;
  }
  if (!conforms(left, last))
    return mistaken(scope, expr, "'%s' and '%s' differ in shape", term_text(left), term_text(last));
  Term *term = new_term(right ? TERM_BINARY : TERM_UNARY, scope, expr, type, left->rank ? left->rank : last->rank);
  term->name = expr->text;
  term->operand_type = type;
  if (is_one_of(expr->text, " == /= < <= > >= ")) term->type = default_type(scope, TYPE_LOGICAL);
  if (equal(expr->text, "//") && left->type.length >= 0 && last->type.length >= 0)
    term->type.length = left->type.length + last->type.length;
  PUSH(term->operands, left);
  if (right) PUSH(term->operands, right);
  return term;
}

// With `own_variable` the index belongs to the construct, and `scope` must be a new one for it.
Term *resolve_loop_control(Scope *scope, Expr *control, bool own_variable) {
  Term *term = new_term(TERM_IMPLIED_DO, scope, control, (Type){0}, 1);
  Expr *limits[] = {control->left, control->right, control->step};
  for (int i = 0; i < COUNT_OF(limits); i++) PUSH(term->operands, limits[i] ? resolve(scope, limits[i]) : NULL);
  Expr *variable = control->variable;
  if (own_variable) {
    Symbol *outer = lookup(scope, variable->text);
    Symbol *index = add_symbol(scope, SYMBOL_VARIABLE, variable->text, variable->span);
    index->is_complete = true;
    if (outer && outer->kind == SYMBOL_VARIABLE) {
      index->type = complete(outer)->type;
    } else if (!implicit_type(scope, index->name, &index->type)) {
      index->type = default_type(scope, TYPE_INTEGER);
    }
  }
  const Term *index = resolve(scope, variable);
  term->symbol = index->symbol;
  if (!term->symbol) { // every loop has an index, even if it is of unknown type
    term->symbol = add_symbol(new_scope(SCOPE_CONSTRUCT, scope, NULL), SYMBOL_VARIABLE, variable->text, variable->span);
    term->symbol->is_complete = true;
  }
  if ((scope->is_device || scope->may_be_offloaded) && !scope->is_loaded && !(is_variable(index) && !index->rank))
    error_at(term_location(index), "'%s' is not a scalar variable that is known here, so it cannot count a loop",
             term_text(index));
  FOR_EACH(item, control->items) {
    bool nested = own_variable && item->kind == EXPR_IMPLIED_DO;
    PUSH(term->operands,
         nested ? resolve_loop_control(new_scope(SCOPE_CONSTRUCT, scope, NULL), item, true) : resolve(scope, item));
  }
  if (control->items.count) term->type = operand(term, 3)->type;
  control->term = term;
  return term;
}

static Term *resolve_constructor(Scope *scope, Expr *expr) {
  Term *term = new_term(TERM_ARRAY, scope, expr, (Type){0}, 1);
  FOR_EACH(item, expr->items) {
    if (item->kind == EXPR_IMPLIED_DO) resolve_loop_control(new_scope(SCOPE_CONSTRUCT, scope, NULL), item, true);
    PUSH(term->operands, resolve(scope, item));
  }
  if (expr->type) term->type = resolve_type(scope, expr->type);
  if (!expr->type && term->operands.count) term->type = operand(term, 0)->type;
  if (term->type.class == TYPE_BOZ) term->type = default_type(scope, TYPE_INTEGER);
  FOR_EACH(item, term->operands) {
    if (!can_assign(term->type, item->type))
      return unresolved(scope, expr, "'%s' is %s in an array of %s", term_text(item), type_name(item->type),
                        type_name(term->type));
    if (!expr->type && term->type.length >= 0 && item->type.length > term->type.length)
      term->type.length = item->type.length;
  }
  return term;
}

static Term *resolve_range(Scope *scope, Expr *expr) {
  Term *term = new_term(TERM_RANGE, scope, expr, default_type(scope, TYPE_INTEGER), 1);
  Expr *parts[] = {expr->left, expr->right, expr->step};
  for (int i = 0; i < COUNT_OF(parts); i++) PUSH(term->operands, parts[i] ? resolve(scope, parts[i]) : NULL);
  return term;
}

static Term *resolve_fresh(Scope *scope, Expr *expr) {
  switch (expr->kind) {
  case EXPR_INTEGER:
  case EXPR_REAL:
  case EXPR_LOGICAL: return resolve_number(scope, expr);
  case EXPR_COMPLEX: return resolve_complex(scope, expr);
  case EXPR_BOZ: return resolve_boz(scope, expr);
  case EXPR_STRING: return resolve_string(scope, expr);
  case EXPR_NAME: return resolve_name(scope, expr);
  case EXPR_MEMBER: return resolve_member(scope, expr);
  case EXPR_APPLY: return resolve_apply(scope, expr);
  case EXPR_RANGE: return resolve_range(scope, expr);
  case EXPR_UNARY:
  case EXPR_BINARY: return resolve_operation(scope, expr);
  case EXPR_ARRAY: return resolve_constructor(scope, expr);
  case EXPR_IMPLIED_DO: return resolve_loop_control(scope, expr, false);
  case EXPR_PAREN: {
    Term *inner = resolve(scope, expr->left);
    Term *term = new_term(TERM_PAREN, scope, expr, inner->type, inner->rank);
    PUSH(term->operands, inner);
    return term;
  }
  case EXPR_STAR:
  case EXPR_LIST: return unknown(scope, expr);
  default: return unresolved(scope, expr, "'%s' is not supported in device code", span_text(expr->span));
  }
}

Term *resolve(Scope *scope, Expr *expr) {
  if (!expr->term) expr->term = resolve_fresh(scope, expr);
  return expr->term;
}
