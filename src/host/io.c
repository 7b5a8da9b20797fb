// Input and output of device data, and the specifiers that these and other statements have.
#include "host/internal.h"

static bool is_written(const Stmt *statement, const Expr *item) {
  bool is_unit = equal(item->keyword, "unit") || (!item->keyword && item == statement->specifiers.items[0]);
  if (is_unit) return equal(statement->name, "write") && item->term->type.class == TYPE_CHARACTER;
  if (equal(statement->name, "inquire")) return !equal(item->keyword, "file");
  return item->keyword && is_one_of(item->keyword, " iostat iomsg size newunit stat errmsg pinned ");
}

void rewrite_specifier(const Stmt *statement, const Expr *item) {
  if (statement->kind == STMT_IO && item->kind == EXPR_NAME && !item->term) guard_namelists();
  if (item->term && is_device_object(item->term) && is_written(statement, item))
    stage(item->term, true);
  else if (statement->kind == STMT_IO)
    read_value(item->term);
  else
    pass_along(item->term);
}

static void note_changes(const Term *item, bool is_input) {
  if (item->kind == TERM_IMPLIED_DO) {
    map_put(&work->changed, item->symbol, item->symbol);
    for (int i = 3; i < item->operands.count; i++) note_changes(operand(item, i), is_input);
  } else if (is_input && last_symbol(item)) {
    map_put(&work->changed, last_symbol(item), last_symbol(item));
  }
}

static void rewrite_item(Term *item, bool is_input) {
  if (item->kind == TERM_IMPLIED_DO) {
    note_changes(item, is_input); // each trip follows the whole of the last
    work->repeated++;
    FOR_EACH(inner, item->operands) inner_index < 3 ? read_value(inner) : rewrite_item(inner, is_input);
    work->repeated--;
    mend_operation(item);
  } else if (!is_input) {
    read_value(item);
    widen_half(item);
  } else if (is_half(item->type)) {
    read_half_item(item);
  } else if (is_device_object(item)) {
    stage(item, true);
  } else {
    pass_along(item);
  }
}

static bool find_item(Term *term, void *items) {
  if (term->kind != TERM_IMPLIED_DO) return false;
  for (int i = 0; i < term->operands.count; i++)
    if (operand(term, i) && operand(term, i)->kind != TERM_IMPLIED_DO) PUSH(*(TermList *)items, operand(term, i));
  return true;
}

static bool has_in_subscript(const Term *designator, const Symbol *symbol) {
  for (; is_subobject(designator); designator = operand(designator, 0))
    for (int i = 1; i < designator->operands.count; i++)
      if (mentions(operand(designator, i), symbol)) return true;
  return false;
}

// Whether an input statement needs one copy of each whole array. In `read *, n, a(1:n)` a subscript is not known
// beforehand. In `read *, (a(i), i = 1, 2), a(3)` the copy of all of a would undo that of a(3).
static bool needs_whole_copies(const Stmt *statement) {
  TermList items = {0};
  bool has_implied_do = false;
  FOR_EACH(item, statement->exprs) {
    has_implied_do |= item->term->kind == TERM_IMPLIED_DO;
    if (item->term->kind != TERM_IMPLIED_DO) PUSH(items, item->term);
    walk_term(item->term, find_item, &items);
  }
  FOR_EACH(item, items) {
    for (int i = 0; i < item_index; i++) {
      const Term *earlier = items.items[i];
      const Symbol *root = root_symbol(earlier);
      bool is_same_array = root == root_symbol(item) && item->kind != TERM_SYMBOL;
      if (root && !is_same_array && mentions(item, root)) return true;
      if (!is_same_array || !(is_device_object(earlier) || is_device_object(item))) continue;
      if (has_implied_do || has_in_subscript(item, last_symbol(earlier))) return true;
    }
  }
  return false;
}

void rewrite_io(Stmt *statement) {
  bool is_input = equal(statement->name, "read");
  work->transfer = statement;
  FOR_EACH(item, statement->specifiers) rewrite_specifier(statement, item);
  if (is_input && needs_whole_copies(statement)) work->repeated = work->stages_all = true;
  FOR_EACH(item, statement->exprs) {
    rewrite_item(item->term, is_input);
    note_changes(item->term, is_input);
  }
}
