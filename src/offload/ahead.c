// The parts of a statement that can be computed before it, on the device, to the same effect.
#include "offload/internal.h"

// An implied DO changes its index for the items after it.
TermList output_items(const Stmt *statement) {
  TermList items = {0};
  if (statement->kind != STMT_IO || !is_one_of(statement->name, " print write ")) return items;
  FOR_EACH(item, statement->exprs) {
    if (item->term->kind == TERM_IMPLIED_DO) break;
    PUSH(items, item->term);
  }
  return items;
}

Term *tested_condition(const Stmt *statement) {
  const Expr *condition = statement->kind == STMT_DO                                     ? statement->right
                          : statement->kind == STMT_IF || statement->kind == STMT_BRANCH ? statement->left
                                                                                         : NULL;
  return condition ? condition->term : NULL;
}

typedef struct {
  const Term *part;
  Effects effects;
} Earlier;

static bool note_earlier(Term *term, void *context) {
  Earlier *earlier = context;
  bool is_earlier = term->source && term->source->span.end <= earlier->part->source->span.begin;
  if (is_earlier) add_term_effects(&earlier->effects, term);
  return !is_earlier;
}

static bool disturbs(const Effects *writer, const Effects *user) {
  FOR_EACH(access, user->accesses)
    if (may_change(writer, access.place)) return true;
  FOR_EACH(variable, user->outside)
    if (may_change(writer, variable_place(variable))) return true;
  return false;
}

// Programs count on functions with side effects being called from left to right, above all in an output list.
bool can_come_first(const Stmt *statement, const Term *part, TermList done) {
  Earlier earlier = {.part = part, .effects.done = done};
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms)
    if (statement->kind != STMT_ASSIGN || term != statement->left->term) walk_term(term, note_earlier, &earlier);
  Effects own = {0};
  add_term_effects(&own, (Term *)part);
  return !earlier.effects.is_opaque && !disturbs(&earlier.effects, &own) && !disturbs(&own, &earlier.effects);
}

void walk_sure_terms(Term *term, bool (*visit)(Term *term, void *context), void *context) {
  if (!term || !visit(term, context) || term->kind == TERM_IMPLIED_DO || term->kind == TERM_UNKNOWN ||
      is_intrinsic(term, "merge") || (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY))
    return;
  bool may_stop_short = term->kind == TERM_BINARY && is_one_of(term->name, " .and. .or. ");
  FOR_EACH(inner, term->operands)
    if (!inner_index || !may_stop_short) walk_sure_terms(inner, visit, context);
}
