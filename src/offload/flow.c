// Whether a variable's value can reach a statement from outside. A small array or a structure is followed element by
// element, through loops with constant limits, so that scratch arrays can be made private.
#include "offload/internal.h"

enum { MOST_PARTS = 256, MOST_STEPS = 1 << 16, DEEPEST = 16 };

typedef struct {
  uint64_t words[MOST_PARTS / 64];
} Parts;

typedef struct {
  Symbol *variable;
  int part_count; // 0: too many to follow, so only an assignment to the whole counts
  Parts set;
  bool is_exposed;
  bool is_returned; // so a RETURN reads it
  int steps, depth;
  struct {
    const Symbol *index;
    int64_t value;
  } known[DEEPEST];
} Flow;

static bool value_of(const Flow *flow, Term *term, int64_t *value) {
  int64_t other;
  if (term->type.class != TYPE_INTEGER || term->rank) return false;
  if (fold_integer(term, value)) return true;
  for (int i = flow->depth - 1; i >= 0 && term->kind == TERM_SYMBOL; i--) {
    *value = flow->known[i].value;
    if (flow->known[i].index == term->symbol) return true;
  }
  if (term->kind == TERM_PAREN) return value_of(flow, operand(term, 0), value);
  if (term->kind != TERM_BINARY || !value_of(flow, operand(term, 0), value) ||
      !value_of(flow, operand(term, 1), &other))
    return false;
  if (equal(term->name, "*")) return !__builtin_mul_overflow(*value, other, value);
  return equal(term->name, "+") ? !__builtin_add_overflow(*value, other, value)
                                : equal(term->name, "-") && !__builtin_sub_overflow(*value, other, value);
}

static void add_part(Parts *parts, int64_t part) { parts->words[part / 64] |= (uint64_t)1 << part % 64; }

// Returns false if it had to take a whole dimension for a subscript that it could not work out.
static bool add_elements(const Flow *flow, const Term *term, int dimension, int64_t offset, Parts *parts) {
  if (dimension < 0) {
    add_part(parts, offset);
    return true;
  }
  int64_t lower, upper;
  constant_bounds(flow->variable, dimension, &lower, &upper);
  Term *subscript = operand(term, dimension + 1);
  int64_t first = lower, last = upper;
  bool is_exact = subscript->kind != TERM_RANGE
                      ? value_of(flow, subscript, &first) && value_of(flow, subscript, &last)
                      : !operand(subscript, 2) &&
                            (!operand(subscript, 0) || value_of(flow, operand(subscript, 0), &first)) &&
                            (!operand(subscript, 1) || value_of(flow, operand(subscript, 1), &last));
  is_exact &= first >= lower && last <= upper;
  bool all_exact = is_exact;
  for (int64_t i = is_exact ? first : lower; i <= (is_exact ? last : upper); i++)
    all_exact &= add_elements(flow, term, dimension - 1, offset * (upper - lower + 1) + i - lower, parts);
  return all_exact;
}

// The parts that a designator may touch. Returns whether it covers all of each.
static bool parts_of(const Flow *flow, const Term *term, Parts *parts) {
  const Term *selection = term;
  while (selection->kind != TERM_SYMBOL && operand(selection, 0)->kind != TERM_SYMBOL)
    selection = operand(selection, 0);
  *parts = (Parts){0};
  if (flow->part_count && selection->kind == TERM_SUBSCRIPT)
    return add_elements(flow, selection, flow->variable->rank - 1, 0, parts) && selection == term;
  if (flow->part_count && selection->kind == TERM_COMPONENT && !flow->variable->rank) {
    FOR_EACH(component, flow->variable->type.derived->components)
      if (component == selection->symbol) add_part(parts, component_index);
    return selection == term;
  }
  for (int i = 0; i < (flow->part_count ? flow->part_count : 1); i++) add_part(parts, i);
  return term->kind == TERM_SYMBOL;
}

static void note_read(Flow *flow, const Term *term) {
  Parts parts;
  parts_of(flow, term, &parts);
  for (int i = 0; i < COUNT_OF(parts.words); i++) flow->is_exposed |= (parts.words[i] & ~flow->set.words[i]) != 0;
}

static void note_set(Flow *flow, const Term *term) {
  Parts parts;
  if (!is_designator(term) || root_symbol(term) != flow->variable || !parts_of(flow, term, &parts)) return;
  for (int i = 0; i < COUNT_OF(parts.words); i++) flow->set.words[i] |= parts.words[i];
}

// What a statement sets without looking at it.
static TermList results_of(const Stmt *statement) {
  TermList results = {0};
  if (statement->kind == STMT_ASSIGN && !statement->call) PUSH(results, statement->left->term);
  if (statement->kind == STMT_DO && statement->left) PUSH(results, statement->left->variable->term);
  const Term *call = statement->kind == STMT_CALL ? statement->left->term : NULL;
  const Scope *interface = call && call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  for (int i = 0; interface && i < interface->dummies.count; i++) {
    const Symbol *dummy = interface->dummies.items[i];
    if (dummy && operand(call, i) && is_intent_out(dummy) &&
        (dummy->form == FORM_SCALAR || dummy->form == FORM_ASSUMED_SHAPE ||
         (has_constant_shape((Symbol *)dummy) && static_size(operand(call, i)) == declared_size((Symbol *)dummy))))
      PUSH(results, operand(call, i));
  }
  return results;
}

typedef struct {
  const Symbol *variable;
  bool is_index, is_used_outside; // the implied DOs that set it
} IndexSearch;

static bool find_implied_do(Term *term, void *context) {
  IndexSearch *search = context;
  search->is_used_outside |= term->kind == TERM_SYMBOL && term->symbol == search->variable;
  if (term->kind != TERM_IMPLIED_DO || term->symbol != search->variable || term->operands.count <= 3) return true;
  search->is_index = true;
  for (int i = 0; i < 3; i++) walk_term(operand(term, i), find_implied_do, search);
  return false;
}

static void follow_own(Flow *flow, const Stmt *statement) {
  static Map cache;
  Effects *effects = map_get(&cache, statement);
  if (!effects) {
    map_put(&cache, statement, effects = NEW_ARRAY(Effects, 1));
    add_own_effects(effects, statement);
  }
  IndexSearch search = {.variable = flow->variable};
  TermList items = statement->kind == STMT_IO ? statement_terms(statement) : (TermList){0};
  FOR_EACH(item, items) walk_term(item, find_implied_do, &search);
  TermList results = results_of(statement);
  FOR_EACH(access, effects->accesses) {
    bool is_read = root_symbol(access.term) == flow->variable && (!search.is_index || search.is_used_outside);
    FOR_EACH(result, results) is_read &= result != access.term;
    if (is_read) note_read(flow, access.is_whole ? &(Term){.kind = TERM_SYMBOL} : access.term);
  }
  FOR_EACH(symbol, effects->outside)
    if (symbol == flow->variable) note_read(flow, &(Term){.kind = TERM_SYMBOL});
  if (flow->is_returned && statement->kind == STMT_RETURN) note_read(flow, &(Term){.kind = TERM_SYMBOL});
  flow->is_exposed |= statement->kind == STMT_INVALID;
  FOR_EACH(result, results) note_set(flow, result);
}

static bool note_targets(Stmt *statement, void *targets) {
  FOR_EACH(label, statement->labels) map_put(targets, name_of(format("%d", label)), statement);
  bool is_unknown = statement->kind == STMT_INVALID || statement->kind == STMT_OTHER_ACTION;
  FOR_EACH(item, statement->specifiers) {
    int64_t label;
    if (!item->keyword || !is_one_of(item->keyword, " err end eor ")) continue;
    if (item->term && fold_integer(item->term, &label))
      map_put(targets, name_of(format("%d", (int)label)), statement);
    else
      is_unknown = true;
  }
  for (int i = 0; statement->kind == STMT_CALL && i < statement->left->items.count; i++)
    is_unknown |= statement->left->items.items[i]->kind == EXPR_STAR;
  if (is_unknown) map_put(targets, name_of("any"), statement);
  return true;
}

static bool is_wanted_label(const Stmt *statement, int label) {
  static Map by_unit;
  const Scope *scope = label && statement->scope ? unit_scope(statement->scope) : NULL;
  if (!scope || !scope->has_jumps) return false;
  Map *targets = map_get(&by_unit, scope);
  if (!targets) {
    map_put(&by_unit, scope, targets = NEW_ARRAY(Map, 1));
    walk_statements(scope->unit->body, note_targets, targets);
  }
  return map_get(targets, name_of("any")) || map_get(targets, name_of(format("%d", label)));
}

bool is_jump_target(const Stmt *statement) { return is_wanted_label(statement, statement->span.statement->label); }

// A jump to the end of a loop only starts its next iteration.
bool ends_at_jump_target(const Stmt *construct) {
  return construct->end && construct->kind != STMT_DO &&
         is_wanted_label(construct, construct->end->span.statement->label);
}

static void follow(Flow *flow, StmtList list, int first);

bool find_jump(Stmt *statement, void *found) {
  *(bool *)found |= statement->kind == STMT_EXIT || statement->kind == STMT_CYCLE || statement->labels.count;
  return true;
}

static void follow_loop(Flow *flow, const Stmt *loop) {
  const Term *control = loop->kind == STMT_DO && loop->left ? loop->left->term : NULL;
  int64_t first, last;
  bool jumps = false;
  walk_statements(loop->body, find_jump, &jumps);
  bool is_counted = control && !jumps && !operand(control, 2) && value_of(flow, operand(control, 0), &first) &&
                    value_of(flow, operand(control, 1), &last) && first <= last && flow->depth < DEEPEST;
  Parts before = flow->set;
  if (!is_counted || !flow->variable->rank || last >= first + flow->part_count) {
    follow(flow, loop->body, 0);
    if (!is_counted) flow->set = before;
    return;
  }
  flow->known[flow->depth++].index = control->symbol;
  for (int64_t i = first; i <= last; i++) {
    flow->known[flow->depth - 1].value = i;
    follow(flow, loop->body, 0);
  }
  flow->depth--;
}

static void follow_choice(Flow *flow, const Stmt *construct) {
  Parts before = flow->set;
  Parts always = {{~0ULL, ~0ULL, ~0ULL, ~0ULL}};
  bool has_default = false;
  for (int i = construct->kind == STMT_IF ? -1 : 0; i < construct->branches.count; i++) {
    const Stmt *branch = i < 0 ? construct : construct->branches.items[i];
    flow->set = before;
    if (i >= 0) follow_own(flow, branch);
    has_default |= !branch->left && !branch->exprs.count && !branch->type;
    follow(flow, branch->body, 0);
    for (int word = 0; word < COUNT_OF(always.words); word++) always.words[word] &= flow->set.words[word];
  }
  flow->set = has_default ? always : before;
}

static void follow(Flow *flow, StmtList list, int first) {
  for (int i = first; i < list.count && !flow->is_exposed; i++) {
    const Stmt *statement = list.items[i];
    if (!is_executable(statement) && statement->kind != STMT_INVALID) continue;
    flow->is_exposed |= ++flow->steps > MOST_STEPS;
    // A jump to it may have passed over an assignment.
    if (is_jump_target(statement)) flow->set = (Parts){0};
    follow_own(flow, statement);
    Parts before = flow->set;
    if (statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT || statement->kind == STMT_FORALL) {
      follow_loop(flow, statement);
    } else if (statement->kind == STMT_IF || statement->kind == STMT_SELECT_CASE) {
      follow_choice(flow, statement);
    } else if (statement->kind == STMT_WHERE) {
      Effects masked = effects_of((StmtList){list.items + i, 1, 1});
      FOR_EACH(access, masked.accesses)
        if (root_symbol(access.term) == flow->variable) note_read(flow, access.term);
    } else {
      follow(flow, statement->body, 0);
      FOR_EACH(branch, statement->branches) {
        flow->set = before;
        follow(flow, branch->body, 0);
      }
      flow->set = before;
    }
    // An EXIT may leave a named construct early.
    if (statement->construct_name && statement->kind != STMT_DO) flow->set = before;
    if (ends_at_jump_target(statement)) flow->set = (Parts){0};
  }
}

static Flow start_flow(Symbol *variable) {
  int64_t parts = variable->rank           ? (has_constant_shape(variable) ? declared_size(variable) : 0)
                  : variable->type.derived ? variable->type.derived->components.count
                                           : 0;
  return (Flow){.variable = variable, .part_count = parts > 0 && parts <= MOST_PARTS ? (int)parts : 0};
}

static bool is_exposed_from(StmtList list, int first, Symbol *variable) {
  Flow flow = start_flow(variable);
  follow(&flow, list, first);
  return flow.is_exposed;
}

bool reads_before_setting(StmtList statements, Symbol *variable) { return is_exposed_from(statements, 0, variable); }

bool may_return_unset(StmtList body, Symbol *result) {
  Flow flow = start_flow(result);
  flow.is_returned = true;
  follow(&flow, body, 0);
  note_read(&flow, &(Term){.kind = TERM_SYMBOL});
  // A jump to the END statement is a return too.
  const Stmt *end = unit_scope(result->owner)->unit->end;
  return flow.is_exposed || (end && is_wanted_label(body.items[0], end->span.statement->label));
}

bool is_read_from(const Position *position, int first, Symbol *variable) {
  for (; position; position = position->outer, first = position ? position->index + 1 : 0) {
    if (is_exposed_from(position->list, first, variable)) return true;
    Stmt *owner = (Stmt *)position->owner;
    if (owner && (owner->kind == STMT_DO || owner->kind == STMT_CONCURRENT) &&
        reads_before_setting((StmtList){&owner, 1, 1}, variable))
      return true;
  }
  return false;
}

static bool is_read_after_label(StmtList list, const Position *outer, const Stmt *owner, Symbol *variable) {
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    bool is_labelled = is_jump_target(statement) || (statement->end && statement->end->span.statement->label);
    if (is_labelled && is_executable(statement) &&
        (is_read_from(&here, statement_index, variable) || is_read_from(&here, statement_index + 1, variable)))
      return true;
    if (is_read_after_label(statement->body, &here, statement, variable)) return true;
    FOR_EACH(branch, statement->branches)
      if (is_read_after_label(branch->body, &here, branch, variable)) return true;
  }
  return false;
}

bool is_live_after(const Position *position, Symbol *variable) {
  Scope *scope = unit_scope(statement_at(position)->scope);
  const Unit *unit = scope->unit;
  if (unit_scope(variable->owner) != scope || variable->is_dummy || variable->is_result || variable->storage ||
      variable->selector || has(variable, ATTR(TARGET) | ATTR(POINTER) | ATTR(VOLATILE)) ||
      has_associate_name(statement_at(position)->scope, variable))
    return true;
  if (scope->kind != SCOPE_PROGRAM && is_static(variable) && reads_before_setting(unit->body, variable)) return true;
  FOR_EACH(contained, unit->units)
    if (reads_before_setting(contained->body, variable)) return true;
  return is_read_from(position, position->index + 1, variable) ||
         (scope->has_jumps && is_read_after_label(unit->body, NULL, NULL, variable));
}
