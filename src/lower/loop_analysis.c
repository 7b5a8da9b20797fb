// What a kernel loop does with the variables around it, and how many of its loops can be run side by side.
#include "lower/internal.h"

typedef struct {
  LoopPlan *plan;
  int conditions;        // IFs and inner loops that are open, so that an assignment may not happen
  StmtList serial_loops; // those that are open inside one iteration
  const Stmt *under_way; // one of them whose first trip does not get here
} Scan;

Usage *usage_of(LoopPlan *plan, Term *term) {
  if (!is_variable(term) || root_symbol(term)->owner->is_device) return NULL;
  Usage *usage = map_get(&plan->by_symbol, last_symbol(term));
  if (usage) return usage;
  PUSH(plan->usages, NEW(Usage, .term = term));
  map_put(&plan->by_symbol, last_symbol(term), LAST(plan->usages));
  return LAST(plan->usages);
}

static bool is_new(const Usage *usage) {
  return !usage->reads && !usage->writes && !usage->updates && !usage->may_be_written;
}

static void note_read(const Scan *scan, Usage *usage) {
  if (usage->writes || usage->may_be_written) return;
  usage->is_read_first |= !scan->under_way;
  usage->handed_on_by = scan->under_way;
}

static void scan_read(Scan *scan, Term *term);

static void scan_subscripts(Scan *scan, Term *term) {
  for (; is_designator(term) && term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) scan_read(scan, operand(term, i));
}

static void scan_write(Scan *scan, Term *term) {
  scan_subscripts(scan, term);
  Usage *usage = usage_of(scan->plan, term);
  if (!usage) return;
  if (is_new(usage)) usage->is_set_first = !scan->conditions && term->kind == TERM_SYMBOL;
  usage->writes++;
  usage->term = term;
}

static void scan_argument(Scan *scan, const Term *call, int position) {
  Term *actual = operand(call, position);
  const Scope *interface = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  const Symbol *dummy = interface ? interface->dummies.items[position] : NULL;
  Attributes intent = dummy ? dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT) | ATTR(VALUE)) : ATTR(INTENT_IN);
  const char *letters = call->kind == TERM_INTRINSIC ? intrinsic_dummy(call->intrinsic, position).letters : "";
  if (letters[0] == 'w') intent = ATTR(INTENT_OUT);
  if (letters[0] == '&' && !starts_with(call->intrinsic->name, "__ld")) intent = ATTR(INTENT_IN) | ATTR(INTENT_OUT);
  Usage *usage = intent ? NULL : usage_of(scan->plan, actual);
  if (usage) usage->may_be_written = true;
  if (intent != ATTR(INTENT_OUT)) scan_read(scan, actual);
  if (intent & ATTR(INTENT_OUT) && !(intent & ATTR(VALUE))) scan_write(scan, actual);
}

static void scan_read(Scan *scan, Term *term) {
  if (!term || fold(term)) return;
  if (is_designator(term)) {
    scan_subscripts(scan, term);
    Usage *usage = usage_of(scan->plan, term);
    if (usage) note_read(scan, usage);
    if (usage) usage->reads++;
    // A part of a variable counts as a use of the whole.
    Usage *whole = map_get(&scan->plan->by_symbol, root_symbol(term));
    if (whole && whole != usage) whole->reads++;
    return;
  }
  bool is_loop = term->kind == TERM_IMPLIED_DO;
  FOR_EACH(inner, term->operands) {
    if (inner && (term->kind == TERM_CALL || term->kind == TERM_INTRINSIC)) {
      scan_argument(scan, term, inner_index);
    } else {
      scan_read(scan, inner);
    }
    if (!is_loop || inner_index != 2) continue;
    Usage *index = usage_of(scan->plan, term->source->variable->term);
    scan_write(scan, term->source->variable->term);
    if (index) index->is_index = true;
  }
}

static bool is_same_variable(const Term *a, const Term *b) {
  return is_designator(a) && designator_key(a) == designator_key(b);
}

static const char *operation_name(const Term *term) {
  static const char *const operations[] = {"+",   "*",   ".and.", ".or.", ".eqv.", ".neqv.",
                                           "max", "min", "iand",  "ior",  "ieor"};
  const char *name = term->kind == TERM_INTRINSIC ? term->intrinsic->name : term->name;
  if (term->kind == TERM_BINARY && equal(name, "-")) return operations[0];
  for (int i = 0; i < COUNT_OF(operations) && (term->kind == TERM_BINARY || term->kind == TERM_INTRINSIC); i++)
    if (equal(name, operations[i])) return operations[i];
  return NULL;
}

// Whether `target` is one of the terms that a chain of `operation` joins. The others are added to `rest`.
static bool split_update(Term *term, const Term *target, const char *operation, TermList *rest) {
  if (is_same_variable(term, target)) return true;
  if (term->kind == TERM_PAREN) return split_update(operand(term, 0), target, operation, rest);
  bool found = false;
  if (operation_name(term) != operation) PUSH(*rest, term);
  FOR_EACH(inner, term->operands) {
    if (!inner || operation_name(term) != operation) continue;
    bool subtracted = inner_index && equal(term->name, "-");
    if (found || subtracted) PUSH(*rest, inner);
    if (!found && !subtracted) found = split_update(inner, target, operation, rest);
  }
  return found;
}

static bool note_update(Scan *scan, Term *target, const char *operation, TermList rest) {
  Usage *usage = target->rank ? NULL : usage_of(scan->plan, target);
  if (!usage) return false;
  FOR_EACH(term, rest) scan_read(scan, term);
  scan_subscripts(scan, target);
  note_read(scan, usage);
  usage->has_mixed_updates |=
      usage->updates && (!equal(usage->operation, operation) || !is_same_variable(usage->term, target));
  usage->updates++;
  usage->operation = operation;
  usage->term = target;
  return true;
}

static bool scan_update(Scan *scan, const Stmt *assignment) {
  Term *target = assignment->left->term;
  Term *value = assignment->right->term;
  while (value->kind == TERM_PAREN) value = operand(value, 0);
  const char *operation = operation_name(value);
  TermList rest = {0};
  // An integer that takes a real sum is truncated at each step, so the order would matter.
  return operation && target->type.class == value->type.class && split_update(value, target, operation, &rest) &&
         note_update(scan, target, operation, rest);
}

// `if (x > most) most = x`
static bool scan_guarded_update(Scan *scan, const Stmt *statement) {
  const Term *test = statement->left->term;
  const Stmt *action = statement->body.count == 1 && !statement->branches.count ? statement->body.items[0] : NULL;
  if (!action || action->kind != STMT_ASSIGN || action->call || test->kind != TERM_BINARY ||
      !strchr("<>", test->name[0]))
    return false;
  for (int side = 0; side < 2; side++) {
    if (!is_same_variable(operand(test, side), action->left->term) ||
        designator_key(operand(test, !side)) != designator_key(action->right->term))
      continue;
    TermList rest = {0};
    PUSH(rest, action->right->term);
    return note_update(scan, action->left->term, (test->name[0] == '<') == (side == 0) ? "max" : "min", rest);
  }
  return false;
}

// Splits `n - 1` into `n` and -1. A constant has no first part.
static Name split_offset(Term *term, int64_t *offset) {
  if (fold_integer(term, offset)) return NULL;
  bool is_sum = term->kind == TERM_BINARY && (equal(term->name, "+") || equal(term->name, "-")) &&
                fold_integer(operand(term, 1), offset);
  *offset = !is_sum ? 0 : equal(term->name, "-") ? -*offset : *offset;
  return designator_key(is_sum ? operand(term, 0) : term);
}

static bool is_false_on_first_trip(const Term *test, const Stmt *loop) {
  if (test->kind == TERM_PAREN) return is_false_on_first_trip(operand(test, 0), loop);
  if (test->kind != TERM_BINARY) return false;
  if (equal(test->name, ".and."))
    return is_false_on_first_trip(operand(test, 0), loop) || is_false_on_first_trip(operand(test, 1), loop);
  for (int side = 0; side < 2 && (strchr("<>=", test->name[0]) || equal(test->name, "/=")); side++) {
    int64_t first, limit;
    if (!is_same_variable(operand(test, side), loop->left->variable->term) ||
        split_offset(operand(loop->left->term, 0), &first) != split_offset(operand(test, !side), &limit))
      continue;
    if (equal(test->name, "/=")) return first == limit;
    return !strchr(test->name, first == limit ? '=' : (first < limit) == (side == 0) ? '<' : '>');
  }
  return false;
}

static void scan_list(Scan *scan, StmtList list);

// Under `if (j > first)`, a variable may have its value from an earlier trip of the loop over j.
static void scan_body(Scan *scan, Stmt *statement, bool is_serial) {
  const Stmt *outer = scan->under_way;
  FOR_EACH(loop, scan->serial_loops)
    if (statement->kind == STMT_IF && is_false_on_first_trip(statement->left->term, loop)) scan->under_way = loop;
  bool opens_loop = is_serial && statement->kind == STMT_DO && statement->left;
  if (opens_loop) PUSH(scan->serial_loops, statement);
  scan_list(scan, statement->body);
  scan->serial_loops.count -= opens_loop;
  scan->under_way = outer;
  FOR_EACH(usage, scan->plan->usages) usage->is_read_first |= usage->handed_on_by == statement && !usage->writes;
}

static void scan_list(Scan *scan, StmtList list) {
  FOR_EACH(statement, list) {
    scan->plan->statements++;
    bool assigns = (statement->kind == STMT_ASSIGN && !statement->call) || statement->kind == STMT_POINTER_ASSIGN;
    if (statement->kind == STMT_IF && scan_guarded_update(scan, statement)) continue;
    if (assigns && scan_update(scan, statement)) continue;
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) (assigns && term == statement->left->term ? scan_write : scan_read)(scan, term);
    // A jump may pass over whatever follows it.
    bool jumps = statement->kind == STMT_GOTO || statement->kind == STMT_ARITHMETIC_IF;
    bool guards = statement->kind != STMT_BLOCK && statement->kind != STMT_ASSOCIATE;
    FOR_EACH(loop, scan->plan->loops) guards &= statement != loop;
    scan->conditions += guards + jumps;
    scan_body(scan, statement, guards);
    scan_list(scan, statement->branches);
    scan->conditions -= guards;
  }
}

typedef struct {
  const LoopPlan *plan;
  bool varies;
} Variance;

static bool find_variance(Term *term, void *context) {
  Variance *variance = context;
  const Symbol *symbol = term->kind == TERM_SYMBOL || term->kind == TERM_COMPONENT ? term->symbol : NULL;
  const Usage *usage = symbol ? map_get(&variance->plan->by_symbol, symbol) : NULL;
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY && whole_symbol(operand(term, 0)) &&
      device_can_reach(term_space(operand(term, 0))) && !root_symbol(operand(term, 0))->owner->is_device) {
    for (int i = 1; i < term->operands.count; i++) walk_term(operand(term, i), find_variance, context);
    if (operand(term, 0)->kind == TERM_COMPONENT) walk_term(operand(operand(term, 0), 0), find_variance, context);
    return false;
  }
  variance->varies |= usage && (usage->writes || usage->updates ||
                                (usage->may_be_written && !symbol->rank && symbol->type.class != TYPE_DERIVED));
  variance->varies |= symbol && term->kind == TERM_SYMBOL && symbol->kind != SYMBOL_CONSTANT &&
                      (symbol->owner->is_device || (symbol->owner->kind == SCOPE_CONSTRUCT && !symbol->selector));
  bool is_for_host = term->kind == TERM_CALL && variance->plan->statement->kind == STMT_KERNEL_LOOP &&
                     term->scope == variance->plan->statement->scope;
  variance->varies |= (term->kind == TERM_CALL && !is_for_host) ||
                      (term->kind == TERM_INTRINSIC && term->intrinsic->flags & DEVICE_ONLY);
  return true;
}

// Whether it is the same in all iterations, and the host can evaluate it.
bool is_invariant(const LoopPlan *plan, Term *term) {
  Variance variance = {plan, false};
  walk_term(term, find_variance, &variance);
  return !variance.varies;
}

static bool has_invariant_subscripts(const LoopPlan *plan, const Term *term) {
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++)
      if (!is_invariant(plan, operand(term, i))) return false;
  return true;
}

// Usages are in order of first mention, so this asks whether the whole structure was assigned before the part was used.
static bool is_part_of_private(const LoopPlan *plan, const Usage *part) {
  const Usage *whole = map_get(&plan->by_symbol, root_symbol(part->term));
  FOR_EACH(usage, plan->usages) {
    if (usage == part) return false;
    if (usage == whole) return whole->writes && !whole->is_read_first && !root_symbol(part->term)->rank;
  }
  return false;
}

bool is_plain_scalar(const Term *term) {
  const Term *part = term;
  while (part->kind == TERM_COMPONENT) part = operand(part, 0);
  return part->kind == TERM_SYMBOL && !term->rank && term->type.class >= TYPE_INTEGER &&
         term->type.class <= TYPE_LOGICAL;
}

bool has_false_size(Symbol *array) {
  int64_t lower, upper;
  return array->is_dummy && complete(array)->form == FORM_EXPLICIT &&
         constant_bounds(array, array->rank - 1, &lower, &upper) && lower == 1 && upper == 1;
}

static bool is_used_as_a_whole(const LoopPlan *plan, const Usage *usage) {
  const Usage *whole = map_get(&plan->by_symbol, root_symbol(usage->term));
  return whole && whole != usage;
}

bool is_updated_only(const LoopPlan *plan, const Usage *usage) {
  return usage->updates && !usage->reads && !usage->writes && !usage->has_mixed_updates && !usage->may_be_written &&
         !is_used_as_a_whole(plan, usage);
}

static Role role_of(const LoopPlan *plan, const Usage *usage) {
  const Term *term = usage->term;
  const Symbol *root = root_symbol(term);
  bool is_stored = usage->writes || usage->updates;
  if (is_part_of_private(plan, usage)) return ROLE_NONE;
  bool is_single = !term->rank && term->type.class <= TYPE_LOGICAL && has_invariant_subscripts(plan, term) &&
                   !is_used_as_a_whole(plan, usage);
  if (usage->updates && !usage->reads && !usage->writes && !usage->has_mixed_updates && is_single)
    return ROLE_REDUCTION;
  if (term_space(term) != SPACE_HOST || (may_be_managed(term) && !plan->maps_host_data)) return ROLE_NONE;
  bool is_plain = !root->rank && !root->type.polymorphic && !has_allocatable_component(root->type);
  if (!is_stored) return usage->may_be_written && is_plain && term->kind == TERM_SYMBOL ? ROLE_COPIED : ROLE_NONE;
  if (is_single && !usage->is_index &&
      (plan->is_serial || (!usage->reads && !usage->updates && !usage->may_be_written)))
    return ROLE_RESULT;
  if (!is_plain)
    refuse(term_location(term),
           "'%s' is in host memory, so a kernel loop cannot write to it: give '%s' the DEVICE or MANAGED attribute, or "
           "declare it in a BLOCK inside the loop",
           term_text(term), last_symbol(term)->spelling);
  if (usage->is_read_first)
    refuse(term_location(term),
           "'%s' carries a value from one iteration to the next, and is not a reduction, so the iterations of this "
           "kernel loop cannot run at the same time",
           term_text(term));
  return usage->is_set_first || usage->is_index ? ROLE_PRIVATE : ROLE_COPIED;
}

static void apply_clauses(LoopPlan *plan, const Stmt *directive) {
  FOR_EACH(clause, directive->clauses) {
    if (directive->kind == STMT_CONCURRENT && !equal(clause.name, "reduce")) continue; // the scan finds what is local
    FOR_EACH(expr, clause.variables) {
      Term *term = expr->term;
      TypeClass class = term->type.class;
      bool on_logicals = clause.operation && clause.operation[0] == '.';
      bool on_integers = clause.operation && clause.operation[0] == 'i';
      bool suits =
          on_logicals ? class == TYPE_LOGICAL
                      : (on_integers ? class == TYPE_INTEGER
                                     : is_numeric(term->type) && (class != TYPE_COMPLEX || clause.operation[0] != 'm'));
      Usage *usage = equal(clause.name, "reduce") && suits && !term->rank ? usage_of(plan, term) : NULL;
      if (!usage)
        refuse(term_location(term), "'%s' is not a scalar variable of a type that this reduction applies to",
               term_text(term));
      usage->term = term;
      usage->role = ROLE_REDUCTION;
      usage->operation = equal(clause.operation, "-") ? "+" : clause.operation;
    }
  }
}

// The one loop inside another, if nothing but assignments comes before it and nothing comes after.
Stmt *nested_loop(const Stmt *outer) {
  Stmt *inner = NULL;
  FOR_EACH(statement, outer->body) {
    if (statement->kind == STMT_CONTINUE || !is_executable(statement)) continue;
    if (inner || (statement->kind != STMT_ASSIGN && statement->kind != STMT_DO) || statement->call) return NULL;
    if (statement->kind == STMT_DO) inner = statement;
  }
  return inner && inner->left ? inner : NULL;
}

static bool find_written_array(Term *term, void *context) {
  Variance *variance = context;
  const Usage *usage = whole_symbol(term) ? map_get(&variance->plan->by_symbol, whole_symbol(term)) : NULL;
  variance->varies |= usage && term->rank && (usage->writes || usage->updates);
  return true;
}

// Statements between two loops are repeated in every iteration, so they may only set private variables, and only from
// arrays that no iteration changes.
bool can_map(const LoopPlan *plan, int level) {
  if (plan->loops.items[level]->kind == STMT_CONCURRENT) return true;
  FOR_EACH(statement, plan->loops.items[level - 1]->body) {
    const Usage *usage =
        statement->kind == STMT_ASSIGN ? map_get(&plan->by_symbol, last_symbol(statement->left->term)) : NULL;
    if (statement->kind == STMT_ASSIGN &&
        (!usage || usage->role != ROLE_PRIVATE || usage->writes != 1 || usage->updates))
      return false;
    Variance source = {plan, false};
    if (statement->kind == STMT_ASSIGN) walk_term(statement->right->term, find_written_array, &source);
    if (source.varies) return false;
  }
  const Term *control = plan->loops.items[level]->left->term;
  return is_invariant(plan, operand(control, 0)) && is_invariant(plan, operand(control, 1)) &&
         is_invariant(plan, operand(control, 2));
}

static bool is_all_ones(Expr *size) {
  int64_t value;
  if (!size || size->kind == EXPR_STAR) return false;
  bool all = size->kind == EXPR_LIST || (fold_integer(size->term, &value) && value == 1);
  FOR_EACH(item, size->items) all &= size->kind != EXPR_LIST || is_all_ones(item);
  return all;
}

void add_level(LoopPlan *plan, Stmt *loop, Term *control) {
  PUSH(plan->loops, loop);
  PUSH(plan->controls, control);
}

void scan_loop(LoopPlan *plan) { scan_list(&(Scan){.plan = plan}, plan->body); }

typedef struct {
  const Symbol *index;
  bool is_used;
  int uses, dimensions; // the subscripts that have it, and the sum of their positions
} Tally;

static bool find_index(Term *term, void *context) {
  Tally *tally = context;
  tally->is_used |= term->kind == TERM_SYMBOL && term->symbol == tally->index;
  return true;
}

static bool tally_subscripts(Term *term, void *context) {
  Tally *tally = context;
  for (int i = 1; term->kind == TERM_SUBSCRIPT && i < term->operands.count; i++) {
    tally->is_used = false;
    walk_term(operand(term, i), find_index, tally);
    tally->uses += tally->is_used;
    tally->dimensions += tally->is_used * i;
  }
  return true;
}

double mean_dimension(const Stmt *loop, const Term *control) {
  Tally tally = {.index = control->symbol};
  walk_terms(loop->body, tally_subscripts, &tally);
  return tally.uses ? (double)tally.dimensions / tally.uses : CUFC_MAX_RANK;
}

// The indices may be written in any order; neighbouring threads get the one that makes their accesses neighbours.
void add_indices(LoopPlan *plan, Stmt *loop) {
  int first = plan->controls.count;
  FOR_EACH(control, loop->exprs) {
    add_level(plan, loop, control->term);
    Term **controls = plan->controls.items;
    for (int i = plan->controls.count - 1;
         i > first && mean_dimension(loop, controls[i]) > mean_dimension(loop, controls[i - 1]); i--) {
      controls[i] = controls[i - 1];
      controls[i - 1] = control->term;
    }
  }
}

static bool refuse_host_call(Term *term, void *unused) {
  (void)unused;
  if (term->kind == TERM_CALL && !term->symbol->statement && !is_device_code(procedure_attributes(term->symbol)))
    refuse(term_location(term), "'%s' is a host procedure, but the device must work out this loop's limits",
           term->symbol->spelling);
  return true;
}

LoopPlan *plan_loop(Stmt *directive) {
  LoopPlan *plan = NEW(LoopPlan, .statement = directive, .body = directive->body);
  ir_cursor.loc = span_location(directive->span);
  Stmt *loop = directive->body.items[0];
  int64_t depth = 1;
  if (directive->left && (!fold_integer(directive->left->term, &depth) || depth < 1))
    refuse(span_location(directive->left->span), "the depth of a kernel loop must be a positive constant");
  if (loop->kind == STMT_DO && !loop->left)
    refuse(span_location(loop->span), "a kernel loop must be a DO with an index and limits");
  if (loop->kind == STMT_CONCURRENT) add_indices(plan, loop);
  for (; loop && loop->kind == STMT_DO && plan->loops.count < depth; loop = nested_loop(loop))
    add_level(plan, loop, loop->left->term);
  plan->is_serial =
      directive->chevrons && is_all_ones(directive->chevrons->grid) && is_all_ones(directive->chevrons->block);
  scan_loop(plan);
  apply_clauses(plan, directive);
  apply_clauses(plan, directive->body.items[0]);
  FOR_EACH(usage, plan->usages)
    if (!usage->role) usage->role = role_of(plan, usage);
  // Loops that cannot be mapped run in order within each iteration of those outside, which is always right.
  int mapped = 1;
  while (mapped < plan->loops.count && can_map(plan, mapped)) mapped++;
  for (int level = plan->is_serial ? 0 : mapped; level < plan->controls.count; level++)
    for (int i = 0; i < 3; i++) walk_term(operand(plan->controls.items[level], i), refuse_host_call, NULL);
  plan->loops.count = plan->controls.count = plan->is_serial ? 0 : mapped;
  return plan;
}
