// Specification statements: CUDA attributes go, and expressions in them are rewritten as far as they can be.
#include "host/internal.h"

void blank_out(Span span) { splice(span, "%*s", span.end - span.begin, ""); }

bool is_device_only(const Scope *module) {
  return module && module->is_library && own_symbol(module, name_of("cufc_device_only"));
}

bool uses_device_only(const Scope *scope, const Stmt *statement) {
  FOR_EACH(use, scope->uses)
    if (use.statement == statement) return is_device_only(use.module);
  return false;
}

static void remove_attribute(const Stmt *statement, AttributeSpec attribute) {
  if (attribute.bits & ATTR(VALUE)) {
    splice(attribute.span, "value");
    return;
  }
  if (!statement->type) {
    remove_statement(statement);
    return;
  }
  Span span = attribute.span;
  while (span.begin > statement->type->span.end && span.statement->text[span.begin] != ',') span.begin--;
  blank_out(span);
}

static bool visit_specification_term(Term *term, void *unused) {
  (void)unused;
  if (mend_term(term) || replace_half_constant(term) ||
      (term->kind == TERM_INTRINSIC && replace_static_inquiry(term, true)))
    return false;
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY) return false;
  if (read_unbound_integer(term)) return false;
  if (!is_device_object(term) && term->kind != TERM_CALL && term->kind != TERM_ARRAY) return true;
  read_value(term);
  if (work->declarations.count)
    error_at(term_location(term), "'%s' cannot be read in a declaration: assign it to a host variable first",
             term_text(term));
  return false;
}

static void rewrite_specification_expr(const Expr *expr) {
  if (!expr) return;
  if (expr->term) {
    walk_term(expr->term, visit_specification_term, NULL);
  } else if (expr->kind == EXPR_RANGE) {
    rewrite_specification_expr(expr->left);
    rewrite_specification_expr(expr->right);
  }
}

static void rewrite_shape(const Shape *shape) {
  if (!shape) return;
  FOR_EACH(dimension, shape->dimensions) rewrite_specification_expr(dimension);
}

static void rewrite_type_spec(const TypeSpec *spec) {
  if (!spec) return;
  rewrite_specification_expr(spec->kind);
  rewrite_specification_expr(spec->length);
}

static Symbol *declared_symbol(Scope *scope, Symbol *type, Name name) {
  if (!type) return own_symbol(scope, name);
  FOR_EACH(component, type->components)
    if (component->name == name) return component;
  return NULL;
}

// The host compiler would write the default values, from the host.
static bool is_initialized_on_entry(Symbol *symbol) {
  return symbol->is_dummy && is_device_space(symbol_space(symbol)) && has_default_initialization(symbol->type) &&
         !has(symbol, ATTR(ALLOCATABLE) | ATTR(POINTER)) && !host_must_reach(symbol->type);
}

static void rewrite_declaration(Scope *scope, Stmt *statement, Symbol *type) {
  bool initializes = false;
  Type declared = {0};
  FOR_EACH(entity, statement->entities) {
    Symbol *symbol = declared_symbol(scope, type, entity->name);
    if (!symbol || symbol->kind == SYMBOL_PROCEDURE) continue;
    declared = complete(symbol)->type;
    const Term *initial = entity->initial ? initial_term(symbol) : NULL;
    if (initial && has(symbol, ATTR(POINTER)) && is_variable(initial) && is_static_data(root_symbol(initial))) {
      error_at(term_location(initial), "'%s' has no address until the program runs, so it cannot be an initial target",
               term_text(initial));
      continue;
    }
    initializes |= is_initialized_on_entry(symbol);
    needs_shim |= symbol_space(symbol) != SPACE_HOST || copies_deeply(symbol->type, SPACE_HOST);
    watch_frees_of(symbol);
    rewrite_shape(entity->shape);
    rewrite_specification_expr(entity->length);
    if (entity->initial && is_half(symbol->type) && !has(symbol, ATTR(POINTER)))
      replace_half_initializer(symbol);
    else
      rewrite_specification_expr(entity->initial);
    if (type && starts_null(symbol)) splice(entity->span, "%s => null()", rendered(entity->span));
    // INTENT(OUT) would now nullify the component, which nvfortran leaves alone.
    initializes |= statement->type && symbol->is_dummy && has_only_our_defaults(symbol);
  }
  rewrite_type_spec(statement->type);
  rewrite_shape(statement->shape);
  if (statement->type && is_half(declared)) {
    splice(statement->type->span, "%s ", type_text(declared));
    if (scope->is_interface) add_once(scope, SLOT_USES, "use cufc_runtime, only: @half => cufc_half");
  }
  FOR_EACH(attribute, statement->attributes) {
    if (attribute.bits & CUDA_DATA_ATTRIBUTES) remove_attribute(statement, attribute);
    if (attribute.bits == ATTR(INTENT_OUT) && initializes) splice(attribute.span, "intent(inout)");
  }
}

// flang would take a module of ours for two, if it were intrinsic in one place and not in another.
static void drop_intrinsic_nature(const Stmt *use) {
  if (!use->intrinsic || starts_with(use->name, "iso_") || starts_with(use->name, "ieee_") ||
      starts_with(use->name, "omp_"))
    return;
  const char *text = use->span.statement->text;
  splice((Span){use->span.statement, use->span.begin, (int)(strstr(text + use->span.begin, "::") - text)}, "use");
}

static void set_default_values(Scope *scope) {
  FOR_EACH(dummy, scope->dummies) {
    if (!dummy || !is_intent_out(dummy) || !is_initialized_on_entry(complete(dummy)) ||
        dummy->form == FORM_ASSUMED_SIZE)
      continue;
    begin_work(scope, dummy->loc);
    before("%scall @copy%s(%s, %s, 0_8, %s)",
           has(dummy, ATTR(OPTIONAL)) ? format("if (@present(%s)) ", dummy->name) : "", runtime_twin(dummy->type),
           dummy->name, new_variable(type_text(dummy->type), 0), call_site());
    add_lines(specification_end(scope), SLOT_ENTRY, format("%s\n%s", opening_lines(), closing_lines()));
  }
}

void rewrite_specifications(Scope *scope, StmtList body) {
  if (scope->result && scope->unit->type) {
    begin_work(scope, scope->result->loc);
    complete(scope->result);
    rewrite_type_spec(scope->unit->type);
  }
  FOR_EACH(statement, body) {
    if (is_executable(statement)) continue;
    begin_work(scope, span_location(statement->span));
    if (statement->kind == STMT_DECLARATION || statement->kind == STMT_CRAY_POINTER)
      rewrite_declaration(scope, statement, NULL);
    if (statement->kind == STMT_USE && uses_device_only(scope, statement)) remove_statement(statement);
    if (statement->kind == STMT_USE && host_has_bug(BUG_MODULE_NATURE)) drop_intrinsic_nature(statement);
    // If a module that mentions C_PTR is read before ISO_C_BINDING, gfortran may later find the name ambiguous.
    if (statement->kind == STMT_USE && equal(statement->name, "iso_c_binding"))
      add_once(scope, SLOT_USES, span_text(statement->span));
    if (statement->declares_function) rewrite_specification_expr(statement->right);
    if (statement->kind == STMT_DATA) rewrite_data_statement(scope, statement);
    Symbol *type = statement->kind == STMT_TYPE ? lookup_type(scope, statement->name) : NULL;
    FOR_EACH(member, statement->body)
      if (type && member->kind == STMT_DECLARATION) rewrite_declaration(scope, member, type);
    split_generics(scope, statement);
    mend_specification(scope, statement);
  }
  if (scope->is_interface) return;
  set_default_values(scope);
  nullify_local_pointers(scope);
  // The bounds are wanted as they were written, before the declarations lose them.
  allocate_static_locals(scope);
  FOR_EACH(statement, body) {
    FOR_EACH(entity, statement->entities)
      if (statement->kind == STMT_DECLARATION) rewrite_static_entity(scope, statement, entity);
  }
}
