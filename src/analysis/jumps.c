// Where may control go other than to the next statement?
//
//   do i = 1, n
//     if (a(i) < 0) go to 10    ! an exit of the loop, unless label 10 is within it
//
// When unsure, as after a statement that did not parse: to any label.
#include "analysis/analysis.h"

static const void *label_key(int label) { return name_of(format("%d", label)); }
static int label_of(const Stmt *statement) { return statement ? statement->span.statement->label : 0; }

static bool note_label(Stmt *statement, void *labels) {
  if (label_of(statement)) map_put(labels, label_key(label_of(statement)), statement);
  if (label_of(statement->end)) map_put(labels, label_key(label_of(statement->end)), statement);
  return true;
}

typedef struct Enclosure {
  const Stmt *statement;
  const struct Enclosure *outer;
} Enclosure;

typedef struct {
  const Stmt *construct;
  Map labels; // within it
  StmtList exits;
} ExitSearch;

static bool is_meant_by(const Stmt *jump, const Stmt *construct) {
  if (jump->name) return construct->construct_name == jump->name;
  return construct->kind == STMT_DO || construct->kind == STMT_CONCURRENT;
}

static bool leaves(const ExitSearch *search, const Stmt *statement, const Enclosure *around) {
  FOR_EACH(label, statement->labels)
    if (!map_get(&search->labels, label_key(label))) return true;
  if (statement->kind != STMT_EXIT && statement->kind != STMT_CYCLE) return statement->kind == STMT_RETURN;
  while (around && !is_meant_by(statement, around->statement)) around = around->outer;
  return !around || (around->statement == search->construct && statement->kind == STMT_EXIT);
}

static void add_exits(ExitSearch *search, const Stmt *statement, const Enclosure *around) {
  if (leaves(search, statement, around)) PUSH(search->exits, (Stmt *)statement);
  Enclosure inner = {statement, around};
  FOR_EACH(member, statement->body) add_exits(search, member, &inner);
  FOR_EACH(branch, statement->branches) add_exits(search, branch, &inner);
}

StmtList exits_of(const Stmt *construct) {
  ExitSearch search = {.construct = construct};
  walk_statements(construct->body, note_label, &search.labels);
  if (label_of(construct->end)) map_put(&search.labels, label_key(label_of(construct->end)), &search);
  add_exits(&search, construct, NULL);
  return search.exits;
}

bool can_be_left(StmtList statements) { return exits_of(&(Stmt){.kind = STMT_BLOCK, .body = statements}).count; }

static bool note_targets(Stmt *statement, void *targets) {
  FOR_EACH(label, statement->labels) map_put(targets, label_key(label), statement);
  bool is_unknown = statement->kind == STMT_INVALID || statement->kind == STMT_OTHER_ACTION;
  FOR_EACH(item, statement->specifiers) {
    int64_t label;
    if (!item->keyword || !is_one_of(item->keyword, " err end eor ")) continue;
    if (item->term && fold_integer(item->term, &label))
      map_put(targets, label_key((int)label), statement);
    else
      is_unknown = true;
  }
  for (int i = 0; statement->kind == STMT_CALL && i < statement->left->items.count; i++)
    is_unknown |= statement->left->items.items[i]->kind == EXPR_STAR; // an alternate return
  if (is_unknown) map_put(targets, name_of("any"), statement);
  return true;
}

bool is_label_used(Scope *scope, const Stmt *labelled) {
  static Map by_unit;
  scope = scope && label_of(labelled) ? unit_scope(scope) : NULL;
  if (!scope || !scope->has_jumps) return false;
  Map *targets = map_get(&by_unit, scope);
  if (!targets) {
    map_put(&by_unit, scope, targets = NEW_ARRAY(Map, 1));
    walk_statements(scope->unit->body, note_targets, targets);
  }
  return map_get(targets, name_of("any")) || map_get(targets, label_key(label_of(labelled)));
}

bool is_jump_target(const Stmt *statement) { return is_label_used(statement->scope, statement); }

// A jump to the end of a loop only starts its next iteration.
bool ends_at_jump_target(const Stmt *construct) {
  return construct->kind != STMT_DO && is_label_used(construct->scope, construct->end);
}
