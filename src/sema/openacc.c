// The names in OpenACC directives.
#include "sema/internal.h"

bool is_compute_region(const Stmt *statement) {
  return statement->kind == STMT_ACC &&
         (equal(statement->name, "parallel") || equal(statement->name, "kernels") || equal(statement->name, "serial"));
}

static bool lists_variables(Clause clause) {
  static const char words[] =
      " copy copyin copyout create no_create present deviceptr attach detach delete host device "
      "private firstprivate reduction use_device device_resident link ";
  return is_one_of(clause.name, words);
}

void resolve_clauses(Scope *scope, const Stmt *directive) {
  FOR_EACH(clause, directive->clauses) {
    if (is_one_of(clause.name, " default device_type bind routine ")) continue;
    bool is_data_clause = lists_variables(clause) && !is_one_of(clause.name, " private firstprivate reduction ");
    FOR_EACH(expr, clause.variables) {
      const Term *term = resolve(scope, expr);
      if (lists_variables(clause) && !is_designator(term) && !scope->is_loaded)
        error_at(term_location(term), "'%s' is not a variable that is known here", term_text(term));
      if (is_data_clause && is_designator(term)) root_symbol(term)->is_in_data_clause = true;
      if (is_data_clause && term->kind == TERM_SUBSCRIPT && operand(term, 0)->kind == TERM_SYMBOL)
        operand(term, 0)->symbol->has_section_in_clause = true;
    }
  }
}

void declare_on_device(Scope *scope, const Stmt *directive) {
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(expr, clause.variables) {
      const Expr *root = expr;
      while (root->kind == EXPR_APPLY || root->kind == EXPR_MEMBER) root = root->left;
      Symbol *symbol = root->kind == EXPR_NAME ? lookup(scope, root->text) : NULL;
      if (!symbol || symbol->owner != scope) continue;
      symbol->is_declared_on_device = true;
      // A saved variable keeps its value between calls on the device too.
      bool is_static =
          scope->kind == SCOPE_PROCEDURE && is_saved(symbol) && is_one_of(clause.name, " create device_resident ");
      // LINK leaves the copy to the data clauses that name the variable.
      symbol->is_always_present =
          !equal(clause.name, "link") &&
          (is_static || scope->kind == SCOPE_MODULE || (has(symbol, ATTR(ALLOCATABLE)) && !symbol->is_dummy) ||
           (equal(symbol->storage, "common") && is_one_of(clause.name, " create copyin device_resident ")));
    }
  }
}

// Within HOST_DATA the name means a pointer to the device's copy.
static void declare_device_view(Scope *inner, Term *term) {
  static int components;
  if (term->kind == TERM_SUBSCRIPT) term = operand(term, 0);
  const Symbol *original = whole_symbol(term);
  if (!original && is_designator(term))
    error_at(term_location(term), "USE_DEVICE needs a variable or a component, which '%s' is not", term_text(term));
  if (!original || device_can_reach(term_space(term))) return;
  Name name = term->kind == TERM_SYMBOL ? original->name : name_of(format("cufc__view%d", ++components));
  Symbol *view = add_symbol(inner, SYMBOL_VARIABLE, name, term->source->span);
  view->viewed = term;
  view->attributes = ATTR(DEVICE) | ATTR(POINTER) |
                     (original->form == FORM_ASSUMED_SHAPE || has(original, ATTR(POINTER)) ? 0 : ATTR(CONTIGUOUS));
  view->ignored = "d";
  view->type = original->type;
  view->rank = original->rank;
  view->form = view->rank ? FORM_DEFERRED : FORM_SCALAR;
  view->is_complete = true;
}

Term *resolve_device_view(Scope *scope, Expr *member) {
  for (const Scope *around = scope; !around->unit; around = around->parent) {
    FOR_EACH(view, around->symbols) {
      if (!view->viewed || span_key(view->viewed->source->span) != span_key(member->span)) continue;
      Term *term = new_term(TERM_SYMBOL, scope, member, view->type, view->rank);
      term->symbol = view;
      return term;
    }
  }
  return NULL;
}

Scope *open_openacc(Scope *scope, Stmt *directive) {
  resolve_clauses(scope, directive);
  Scope *inner = new_scope(SCOPE_CONSTRUCT, scope, NULL);
  inner->may_be_offloaded |= is_compute_region(directive);
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(variable, clause.variables)
      if (equal(clause.name, "use_device")) declare_device_view(inner, variable->term);
  }
  return inner;
}
