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

// As in `read *, n, a(1:n)`, where a subscript is not known before the statement.
static bool reads_own_subscripts(const Stmt *statement) {
  TermList items = {0};
  FOR_EACH(item, statement->exprs) {
    if (item->term->kind != TERM_IMPLIED_DO) PUSH(items, item->term);
    walk_term(item->term, find_item, &items);
  }
  FOR_EACH(item, items) {
    for (int i = 0; i < item_index; i++) {
      const Symbol *earlier = root_symbol(items.items[i]);
      bool is_same_array = earlier == root_symbol(item) && item->kind != TERM_SYMBOL;
      if (earlier && !is_same_array && mentions(item, earlier)) return true;
    }
  }
  return false;
}

void rewrite_io(Stmt *statement) {
  bool is_input = equal(statement->name, "read");
  work->transfer = statement;
  FOR_EACH(item, statement->specifiers) rewrite_specifier(statement, item);
  if (is_input && reads_own_subscripts(statement)) work->repeated = work->stages_all = true;
  FOR_EACH(item, statement->exprs) {
    rewrite_item(item->term, is_input);
    note_changes(item->term, is_input);
  }
}
