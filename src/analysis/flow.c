// May a statement read the value that a variable had before it? If an iteration does not, the variable can be private.
//
//   do k = 1, 3
//     w(k) = a(i) + k
//   end do
//   b(i) = sum(w)        ! w is not exposed, if it has three elements
//
// A small array is followed element by element, through loops with constant limits, and a structure component by
// component. When unsure: it may.
#include "analysis/analysis.h"

enum { MOST_PARTS = 256, MOST_STEPS = 1 << 16, DEEPEST = 16 };

typedef struct {
  uint64_t words[MOST_PARTS / 64];
} Parts;

typedef struct {
  const Place *place;
  int part_count; // 1 if there are too many to follow, so that only an assignment to the whole counts
  Parts set;      // on every path to here
  Parts set_at_jumps;
  bool is_exposed;
  int steps, depth;
  struct {
    const Symbol *index;
    int64_t value;
  } known[DEEPEST];
} Flow;

static void add_part(Parts *parts, int64_t part) { parts->words[part / 64] |= (uint64_t)1 << part % 64; }

static Parts all_parts(const Flow *flow) {
  Parts parts = {0};
  for (int i = 0; i < flow->part_count; i++) add_part(&parts, i);
  return parts;
}

static void intersect(Parts *parts, Parts other) {
  for (int i = 0; i < COUNT_OF(other.words); i++) parts->words[i] &= other.words[i];
}

static bool includes(Parts parts, Parts wanted) {
  intersect(&parts, wanted);
  return memcmp(&parts, &wanted, sizeof parts) == 0;
}

static bool value_of(const Flow *flow, Term *term, int64_t *value) {
  int64_t other;
  if (term->type.class != TYPE_INTEGER || term->rank) return false;
  if (fold_integer(term, value)) return true;
  for (int i = flow->depth - 1; i >= 0 && term->kind == TERM_SYMBOL; i--) {
    *value = flow->known[i].value;
    if (flow->known[i].index == term->symbol) return true;
  }
  if (term->kind == TERM_PAREN) return value_of(flow, operand(term, 0), value);
  if (term->kind != TERM_BINARY) return false;
  if (!value_of(flow, operand(term, 0), value) || !value_of(flow, operand(term, 1), &other)) return false;
  if (equal(term->name, "*")) return !__builtin_mul_overflow(*value, other, value);
  if (equal(term->name, "+")) return !__builtin_add_overflow(*value, other, value);
  return equal(term->name, "-") && !__builtin_sub_overflow(*value, other, value);
}

static bool subscript_range(const Flow *flow, Term *subscript, int64_t *first, int64_t *last) {
  if (subscript->kind != TERM_RANGE) return value_of(flow, subscript, first) && value_of(flow, subscript, last);
  if (operand(subscript, 0) && !value_of(flow, operand(subscript, 0), first)) return false;
  if (operand(subscript, 1) && !value_of(flow, operand(subscript, 1), last)) return false;
  return !operand(subscript, 2);
}

// Returns false if it had to take a whole dimension for a subscript that it could not work out.
static bool add_elements(const Flow *flow, const Term *section, int dimension, int64_t offset, Parts *parts) {
  if (dimension < 0) {
    add_part(parts, offset);
    return true;
  }
  int64_t lower, upper;
  constant_bounds(flow->place->symbol, dimension, &lower, &upper);
  int64_t first = lower, last = upper;
  bool is_exact =
      subscript_range(flow, operand(section, dimension + 1), &first, &last) && first >= lower && last <= upper;
  if (!is_exact) first = lower, last = upper;
  for (int64_t i = first; i <= last; i++)
    is_exact &= add_elements(flow, section, dimension - 1, offset * (upper - lower + 1) + i - lower, parts);
  return is_exact;
}

// The parts that an access may touch. Returns whether it covers all of each.
static bool parts_of(const Flow *flow, const Access *access, Parts *parts) {
  const Term *term = access->term;
  *parts = all_parts(flow);
  if (access->is_sequence) return false;
  if (names_whole_place(term) && is_within(flow->place, access->place)) return true;
  // The part of the designator that comes just after the place.
  const Term *next = term;
  while (is_subobject(next) && !(names_whole_place(operand(next, 0)) && place_of(operand(next, 0)) == flow->place))
    next = operand(next, 0);
  const Symbol *symbol = flow->place->symbol;
  bool is_element = next->kind == TERM_SUBSCRIPT;
  bool is_component = next->kind == TERM_COMPONENT && !symbol->rank;
  if (flow->part_count == 1 || (!is_element && !is_component)) return false;
  *parts = (Parts){0};
  if (is_element) return add_elements(flow, next, symbol->rank - 1, 0, parts) && next == term;
  FOR_EACH(component, symbol->type.derived->components)
    if (component == next->symbol) add_part(parts, component_index);
  return next == term;
}

static void read_all(Flow *flow) { flow->is_exposed |= !includes(flow->set, all_parts(flow)); }

static void follow_access(Flow *flow, const Access *access, bool is_certain) {
  Parts parts;
  if (!are_nested(access->place, flow->place)) return;
  bool is_exact = parts_of(flow, access, &parts);
  flow->is_exposed |= access->reads && !includes(flow->set, parts);
  for (int i = 0; i < COUNT_OF(parts.words) && access->defines && is_exact && is_certain; i++)
    flow->set.words[i] |= parts.words[i];
}

static void follow_own(Flow *flow, const Stmt *statement) {
  const Effects *effects = own_effects(statement);
  if (is_used_by_callee(effects, flow->place)) read_all(flow);
  flow->is_exposed |= statement->kind == STMT_INVALID;
  // A function need not be called, so what it would set does not count.
  FOR_EACH(access, effects->accesses) follow_access(flow, &access, !access.call || statement->kind == STMT_CALL);
  if (effects->jumps) intersect(&flow->set_at_jumps, flow->set);
}

static void follow(Flow *flow, StmtList list, int first);

static void follow_loop(Flow *flow, const Stmt *loop) {
  const Term *control = loop->kind == STMT_DO && loop->left ? loop->left->term : NULL;
  int64_t first, last, step = 1, distance;
  bool has_known_limits = control && value_of(flow, operand(control, 0), &first) &&
                          value_of(flow, operand(control, 1), &last) &&
                          (!operand(control, 2) || value_of(flow, operand(control, 2), &step)) && step &&
                          !__builtin_sub_overflow(last, first, &distance) && distance != INT64_MIN;
  bool surely_runs = has_known_limits && (step > 0 ? distance >= 0 : distance <= 0) && !effects_of(loop->body)->jumps;
  Parts before = flow->set;
  if (!surely_runs || distance / step >= flow->part_count || flow->depth == DEEPEST) {
    follow(flow, loop->body, 0);
    if (!surely_runs) flow->set = before;
    return;
  }
  flow->known[flow->depth++].index = control->symbol;
  for (int64_t trip = 0; trip <= distance / step; trip++) {
    flow->known[flow->depth - 1].value = first + trip * step;
    follow(flow, loop->body, 0);
  }
  flow->depth--;
}

static void follow_choice(Flow *flow, const Stmt *construct) {
  Parts before = flow->set, always = all_parts(flow);
  bool has_default = false;
  if (construct->kind == STMT_IF) {
    follow(flow, construct->body, 0);
    always = flow->set;
  }
  FOR_EACH(branch, construct->branches) {
    flow->set = before;
    follow_own(flow, branch);
    follow(flow, branch->body, 0);
    has_default |= !branch->left && !branch->exprs.count && !branch->type;
    intersect(&always, flow->set);
  }
  flow->set = has_default ? always : before;
}

static bool has_private_copy(const Stmt *construct, const Place *place) {
  if (!construct || construct->kind == STMT_KERNEL_LOOP) return false;
  FOR_EACH(clause, construct->clauses) {
    FOR_EACH(item, clause.variables)
      if (is_one_of(clause.name, " local private ") && is_variable(item->term) && place_of(item->term) == place)
        return true;
  }
  return false;
}

static void follow_statement(Flow *flow, Stmt *statement) {
  if (!is_executable(statement) && statement->kind != STMT_INVALID) return;
  flow->is_exposed |= ++flow->steps > MOST_STEPS;
  if (is_jump_target(statement)) flow->set = (Parts){0}; // the jump may have passed over an assignment
  follow_own(flow, statement);
  Parts before = flow->set;
  if (has_private_copy(statement, flow->place) || has_private_copy(statement->directive, flow->place)) return;
  switch (statement->kind) {
  case STMT_CONCURRENT:
  case STMT_DO:
  case STMT_FORALL: follow_loop(flow, statement); break;
  case STMT_IF:
  case STMT_SELECT_CASE:
  case STMT_SELECT_TYPE: follow_choice(flow, statement); break;
  case STMT_WHERE:
    FOR_EACH(access, effects_of(list_of(statement))->accesses) follow_access(flow, &access, false);
    break;
  default: follow(flow, statement->body, 0);
  }
  // An EXIT may leave a named construct early. And what a directive governs may set only a copy.
  bool may_end_early = statement->construct_name && statement->kind != STMT_DO;
  if (may_end_early || statement->kind >= STMT_KERNEL_LOOP) flow->set = before;
  if (ends_at_jump_target(statement)) flow->set = (Parts){0};
}

static void follow(Flow *flow, StmtList list, int first) {
  const Effects *effects = effects_of(list);
  bool has_labels = list.count && list.items[0]->scope && unit_scope(list.items[0]->scope)->has_jumps;
  if (has_labels || effects->jumps || effects->is_opaque || is_used_by_callee(effects, flow->place)) {
    for (int i = first; i < list.count && !flow->is_exposed; i++) follow_statement(flow, list.items[i]);
    return;
  }
  // Only the statements that mention it matter, and none once it is all set.
  AccessList mentions = accesses_within(effects, variable_place(flow->place->root));
  FOR_EACH(access, mentions) {
    if (access.statement < first) continue;
    if (flow->is_exposed || includes(flow->set, all_parts(flow))) return;
    follow_statement(flow, list.items[access.statement]);
    first = access.statement + 1;
  }
}

static Flow followed(StmtList list, int first, const Place *place) {
  Symbol *symbol = place->symbol;
  int64_t parts = !symbol->rank && symbol->type.derived ? symbol->type.derived->components.count : 1;
  if (symbol->rank && !symbol->selector && has_constant_shape(symbol)) parts = declared_size(symbol);
  Flow flow = {.place = place};
  flow.part_count = parts > 0 && parts <= MOST_PARTS ? (int)parts : 1;
  flow.set_at_jumps = all_parts(&flow);
  follow(&flow, list, first);
  return flow;
}

bool is_exposed(StmtList statements, const Place *place) { return followed(statements, 0, place).is_exposed; }

bool is_always_set(StmtList statements, const Place *place) {
  Flow flow = followed(statements, 0, place);
  intersect(&flow.set, flow.set_at_jumps);
  read_all(&flow);
  return !flow.is_exposed;
}

static bool is_read_from(const Position *position, int first, const Place *place) {
  for (; position; position = position->outer, first = position ? position->index + 1 : 0) {
    // The later branches of a construct do not follow this one.
    bool is_branch = statement_at(position)->kind == STMT_BRANCH;
    if (!is_branch && followed(position->list, first, place).is_exposed) return true;
    Stmt *owner = (Stmt *)position->owner;
    bool comes_round = owner && (owner->kind == STMT_DO || owner->kind == STMT_CONCURRENT);
    if (comes_round && is_exposed(list_of(owner), place)) return true;
  }
  return false;
}

bool is_read_after(const Position *position, const Place *place) {
  return is_read_from(position, position->index + 1, place);
}

static bool is_read_after_label(StmtList list, const Position *outer, const Stmt *owner, const Place *place) {
  FOR_EACH(statement, list) {
    Position here = {list, statement_index, owner, outer};
    bool is_target =
        is_executable(statement) && (is_jump_target(statement) || is_label_used(statement->scope, statement->end));
    if (is_target && (is_read_from(&here, statement_index, place) || is_read_after(&here, place))) return true;
    if (is_read_after_label(statement->body, &here, statement, place)) return true;
    if (is_read_after_label(statement->branches, &here, statement, place)) return true;
  }
  return false;
}

bool is_live_after(const Position *position, const Place *place) {
  Scope *scope = unit_scope(statement_at(position)->scope);
  const Unit *unit = scope->unit;
  Symbol *root = place->root;
  bool outlives_call = unit_scope(root->owner) != scope || root->is_dummy || root->is_result;
  if (outlives_call || root->storage || can_have_alias(place) || has(root, ATTR(VOLATILE))) return true;
  bool is_recursive = scope->procedure && procedure_attributes(scope->procedure) & ATTR(RECURSIVE);
  if (scope->kind != SCOPE_PROGRAM && is_static(root) && (is_recursive || is_exposed(unit->body, place))) return true;
  // Whatever the host goes on to store in it, its device copy keeps this value.
  if (root->is_in_data_clause) return true;
  FOR_EACH(contained, unit->units) {
    Effects declarations = {0};
    add_declarations(&declarations, contained->scope);
    if (is_exposed(contained->body, place) || may_use(&declarations, place)) return true;
  }
  return is_read_after(position, place) || (scope->has_jumps && is_read_after_label(unit->body, NULL, NULL, place));
}

// Whether `left <operator> right` holds when left - right has this value.
static bool comparison_holds(const char *operator, int64_t difference) {
  if (difference == 0) return is_one_of(operator, " == <= >= ");
  return is_one_of(operator, difference<0 ? " /= < <= " : " /= > >= ");
}

static bool is_false_on_first_trip(Term *test, const Term *control) {
  if (test->kind == TERM_PAREN) return is_false_on_first_trip(operand(test, 0), control);
  if (test->kind != TERM_BINARY) return false;
  Term *left = operand(test, 0), *right = operand(test, 1), *first = operand(control, 0);
  if (equal(test->name, ".and."))
    return is_false_on_first_trip(left, control) || is_false_on_first_trip(right, control);
  if (is_same_term(left, control->source->variable->term)) left = first;
  if (is_same_term(right, control->source->variable->term)) right = first;
  int64_t difference;
  return is_one_of(test->name, " == /= < <= > >= ") && has_constant_difference(left, right, &difference) &&
         !comparison_holds(test->name, difference);
}

typedef enum { MEETS_NOTHING, MEETS_READ, MEETS_STORE } FirstUse;

// Under `if (j > 1)` a read may get its value from an earlier trip of the loop over j, if that has a store.
static bool may_follow_earlier_trip(const Stmt *statement, const Place *place, StmtList loops) {
  FOR_EACH(loop, loops)
    if (statement->kind == STMT_IF && is_false_on_first_trip(statement->left->term, loop->left->term) &&
        may_write(effects_of(loop->body), place))
      return true;
  return false;
}

static FirstUse first_use(StmtList list, const Place *place, StmtList loops, const Stmt *parallel) {
  FOR_EACH(statement, list) {
    FOR_EACH(access, own_effects(statement)->accesses)
      if (are_nested(access.place, place))
        return access.writes && (!access.reads || access.call) ? MEETS_STORE : MEETS_READ;
    StmtList inner_loops = loops;
    if (statement->kind == STMT_DO && statement->left) PUSH(inner_loops, statement);
    FirstUse use = first_use(statement->body, place, statement == parallel ? (StmtList){0} : inner_loops, parallel);
    if (use == MEETS_READ && may_follow_earlier_trip(statement, place, loops)) use = MEETS_NOTHING;
    if (!use) use = first_use(statement->branches, place, loops, parallel);
    if (use) return use;
  }
  return MEETS_NOTHING;
}

bool is_surely_exposed(StmtList statements, const Place *place, const Stmt *parallel) {
  return first_use(statements, place, (StmtList){0}, parallel) == MEETS_READ;
}
