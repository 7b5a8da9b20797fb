// Questions about resolved expressions and statements, and ways to walk them.
#include "sema/internal.h"

Symbol *root_symbol(const Term *term) {
  while (is_subobject(term)) term = operand(term, 0);
  return term->kind == TERM_SYMBOL && term->symbol->kind != SYMBOL_PROCEDURE ? term->symbol : NULL;
}

Term *root_term(Term *designator) {
  while (is_subobject(designator)) designator = operand(designator, 0);
  return designator;
}

bool is_designator(const Term *term) { return root_symbol(term) != NULL; }

bool returns_pointer(const Term *term) {
  const Scope *interface = term->kind == TERM_CALL ? procedure_interface(term->symbol) : NULL;
  return interface && interface->result && has(interface->result, ATTR(POINTER));
}

bool is_variable(const Term *term) {
  const Symbol *root = root_symbol(term);
  if (!root || root->kind != SYMBOL_VARIABLE) return false;
  return !root->selector || is_variable(root->selector) || (!root->owner->is_device && returns_pointer(root->selector));
}

Symbol *whole_symbol(const Term *term) {
  if (term->kind == TERM_SYMBOL) return term->symbol;
  return term->kind == TERM_COMPONENT && operand(term, 0)->rank == 0 ? term->symbol : NULL;
}

Symbol *last_symbol(const Term *term) {
  while (is_subobject(term) && term->kind != TERM_COMPONENT) term = operand(term, 0);
  return term->kind == TERM_SYMBOL || term->kind == TERM_COMPONENT ? term->symbol : NULL;
}

Space term_space(const Term *term) {
  if (term->kind == TERM_SYMBOL) return symbol_space(term->symbol);
  if (term->kind == TERM_CALL) {
    const Scope *interface = procedure_interface(term->symbol);
    return interface && interface->result && !interface->is_device ? symbol_space(interface->result) : SPACE_HOST;
  }
  if (!is_subobject(term)) return SPACE_HOST;
  Space outer = term_space(operand(term, 0));
  if (term->kind != TERM_COMPONENT || !has(term->symbol, ATTR(ALLOCATABLE) | ATTR(POINTER))) return outer;
  // An allocatable component with no attribute of its own lives where its parent does.
  Space own = symbol_space(term->symbol);
  bool stays = outer == SPACE_PINNED || (outer == SPACE_MANAGED && is_only_for_host(term->symbol));
  return own == SPACE_HOST && !stays ? outer : own;
}

bool may_be_managed(const Term *term) {
  const Symbol *root = root_symbol(term);
  if (root && root->selector) return may_be_managed(root->selector);
  return root && sema_options.managed_allocatables && root->is_dummy && root->rank && !root->owner->is_device &&
         term_space(term) == SPACE_HOST;
}

bool is_part_of_elements(const Term *term) {
  for (; is_subobject(term); term = operand(term, 0))
    if (term->kind != TERM_SUBSCRIPT && operand(term, 0)->rank) return true;
  const Term *selector = term->kind == TERM_SYMBOL ? term->symbol->selector : NULL;
  return selector && is_designator(selector) && is_part_of_elements(selector);
}

bool has_vector_subscript(const Term *term) {
  for (; is_subobject(term); term = operand(term, 0)) {
    FOR_EACH(subscript, term->operands)
      if (term->kind == TERM_SUBSCRIPT && subscript_index && subscript->kind != TERM_RANGE && subscript->rank)
        return true;
  }
  return false;
}

// Whole dimensions, then at most one range without a stride, then scalars.
static bool subscripts_are_contiguous(const Term *term) {
  bool partial = false;
  for (int i = 1; i < term->operands.count; i++) {
    const Term *subscript = operand(term, i);
    if (subscript->kind != TERM_RANGE && subscript->rank) return false;
    if (subscript->kind == TERM_RANGE && (partial || operand(subscript, 2))) return false;
    partial = subscript->kind != TERM_RANGE || operand(subscript, 0) || operand(subscript, 1);
  }
  return true;
}

bool is_simply_contiguous(const Term *term) {
  if (!term->rank || !is_designator(term)) return true;
  if (term->kind == TERM_SUBSCRIPT) return is_simply_contiguous(operand(term, 0)) && subscripts_are_contiguous(term);
  const Symbol *symbol = whole_symbol(term);
  if (!symbol) return false;
  if (symbol->selector) return !returns_pointer(symbol->selector) && is_simply_contiguous(symbol->selector);
  return has(symbol, ATTR(CONTIGUOUS)) || (!has(symbol, ATTR(POINTER)) && symbol->form != FORM_ASSUMED_SHAPE);
}

bool is_intrinsic(const Term *term, const char *name) {
  return term->kind == TERM_INTRINSIC && equal(term->intrinsic->name, name);
}

void walk_term(Term *term, bool (*visit)(Term *term, void *context), void *context) {
  if (!term || !visit(term, context)) return;
  FOR_EACH(inner, term->operands) walk_term(inner, visit, context);
}

void walk_statements(StmtList list, bool (*visit)(Stmt *statement, void *context), void *context) {
  FOR_EACH(statement, list) {
    if (!visit(statement, context)) continue;
    walk_statements(statement->body, visit, context);
    walk_statements(statement->branches, visit, context);
  }
}

static void add_term(TermList *terms, const Expr *expr) {
  if (expr && expr->term) PUSH(*terms, expr->term);
}

TermList statement_terms(const Stmt *statement) {
  TermList terms = {0};
  if (statement->call) {
    PUSH(terms, statement->call);
    return terms;
  }
  add_term(&terms, statement->right);
  add_term(&terms, statement->left);
  FOR_EACH(expr, statement->exprs) add_term(&terms, expr);
  FOR_EACH(expr, statement->specifiers) add_term(&terms, expr);
  FOR_EACH(clause, statement->clauses) {
    FOR_EACH(variable, clause.variables)
      if (statement->kind == STMT_ACC && !equal(clause.name, "cache") && !equal(clause.name, "private"))
        add_term(&terms, variable);
  }
  const Chevrons *chevrons = statement->chevrons;
  if (chevrons) {
    const Expr *parts[] = {chevrons->grid, chevrons->block, chevrons->bytes, chevrons->stream};
    for (int i = 0; i < COUNT_OF(parts); i++) add_term(&terms, parts[i]);
  }
  return terms;
}

bool is_executable(const Stmt *statement) { return statement->kind >= STMT_ASSIGN && !statement->declares_function; }

void walk_terms(StmtList list, bool (*visit)(Term *term, void *context), void *context) {
  FOR_EACH(statement, list) {
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) walk_term(term, visit, context);
    walk_terms(statement->body, visit, context);
    walk_terms(statement->branches, visit, context);
  }
}

const char *format_of(const Stmt *statement) { return strchr(span_text(statement->span), '('); }

typedef struct {
  int64_t label;
  const char *text;
} FormatSearch;

static bool find_format(Stmt *statement, void *context) {
  FormatSearch *search = context;
  if (statement->kind == STMT_FORMAT && statement->span.statement->label == search->label)
    search->text = format_of(statement);
  return true;
}

const char *labelled_format(const Unit *unit, int64_t label) {
  FormatSearch search = {label, NULL};
  walk_statements(unit->body, find_format, &search);
  return search.text;
}
