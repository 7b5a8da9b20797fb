// The resolved tree as text, for --dump=tree, and the check that it is well formed.
#include "sema/sema.h"

#include <stdio.h>

static const struct {
  const char *name;
  int least_operands;
} term_kinds[] = {
    [TERM_UNKNOWN] = {"unknown", 0},     [TERM_LITERAL] = {"literal", 0},     [TERM_SYMBOL] = {"symbol", 0},
    [TERM_COMPONENT] = {"component", 1}, [TERM_PART] = {"part", 1},           [TERM_SUBSCRIPT] = {"subscript", 1},
    [TERM_SUBSTRING] = {"substring", 2}, [TERM_RANGE] = {"range", 3},         [TERM_UNARY] = {"unary", 1},
    [TERM_BINARY] = {"binary", 2},       [TERM_PAREN] = {"parentheses", 1},   [TERM_ARRAY] = {"array", 0},
    [TERM_IMPLIED_DO] = {"control", 3},  [TERM_STRUCTURE] = {"structure", 0}, [TERM_CALL] = {"call", 0},
    [TERM_INTRINSIC] = {"intrinsic", 0},
};

static void print_term(const Term *term, int depth) {
  if (!term) {
    printf("%*sabsent\n", 2 * depth, "");
    return;
  }
  const char *name = term->symbol ? term->symbol->spelling : term->intrinsic ? term->intrinsic->name : term->name;
  if (term->kind == TERM_LITERAL && term->source) name = term_text(term);
  printf("%*s%s%s", 2 * depth, "", term_kinds[term->kind].name, name ? format(" %s", name) : "");
  if (term->type.class != TYPE_UNKNOWN) printf(": %s", type_name(term->type));
  printf("%s%s\n", term->rank ? format(", rank %d", term->rank) : "",
         is_device_space(term_space(term)) ? ", on the device" : "");
  FOR_EACH(inner, term->operands) print_term(inner, depth + 1);
}

static void print_statements(StmtList list, int depth) {
  FOR_EACH(statement, list) {
    if (!is_executable(statement)) continue;
    printf("%*sline %d: %s\n", 2 * depth, "", span_location(statement->span).line, span_text(statement->span));
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) print_term(term, depth + 2);
    print_statements(statement->body, depth + 1);
    print_statements(statement->branches, depth);
  }
}

static void print_units(UnitList units, int depth) {
  FOR_EACH(unit, units) {
    printf("%*sunit %s\n", 2 * depth, "", unit->name ? unit->name : "without a name");
    print_statements(unit->body, depth + 1);
    print_units(unit->units, depth + 1);
  }
}

void print_tree(const File *file) { print_units(file->units, 0); }

static bool verify_term(Term *term, void *statement) {
  bool needs_symbol = term->kind == TERM_SYMBOL || term->kind == TERM_COMPONENT || term->kind == TERM_CALL;
  if (term->operands.count < term_kinds[term->kind].least_operands || (needs_symbol && !term->symbol))
    fatal_at(span_location(((Stmt *)statement)->span), "fault in cufc: this was resolved to an ill-formed tree");
  return true;
}

static bool verify_statement(Stmt *statement, void *unused) {
  (void)unused;
  if (!is_executable(statement)) return true;
  if (!statement->scope) fatal_at(span_location(statement->span), "fault in cufc: this was never resolved");
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) walk_term(term, verify_term, statement);
  return true;
}

static void verify_units(UnitList units) {
  FOR_EACH(unit, units) {
    walk_statements(unit->body, verify_statement, NULL);
    verify_units(unit->units);
  }
}

void verify_tree(const File *file) { verify_units(file->units); }
