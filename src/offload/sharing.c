// Without LOCAL, the standard still lets all iterations of a DO CONCURRENT use one array, if each sets what it reads.
// To find those, each index is followed through assignments and calls, to see which stores it has no part in.
#include "offload/clauses.h"

enum { MOST_STEPS = 1 << 16, DEEPEST_CALL = 16 };

// How a value behaves from one iteration to the next.
typedef enum { SAME, VARIES, NEVER_REPEATS } Variation;

// What a variable of the loop, or of a procedure that it calls, holds or stands for.
typedef struct {
  Variation value;
  Term *actual; // of a dummy or an associate name: the loop's own term for it, if that is data from outside
  bool moves;   // it is another part of that data in each iteration
} Meaning;

typedef struct {
  const Term *control; // of the index that is followed
  SymbolList outside;  // what the procedures use besides their own variables
  Map meanings;
  TermList stores, reads; // in the loop's own terms; only the stores that stay in one place
  bool is_pinned;         // a condition lets just one iteration get here
  int conditions, calls, steps;
} Trace;

static Meaning *meaning_of(Trace *trace, const Symbol *variable) {
  if (!map_get(&trace->meanings, variable)) map_put(&trace->meanings, variable, NEW_ARRAY(Meaning, 1));
  return map_get(&trace->meanings, variable);
}

static Variation variation_of(Trace *trace, const Term *term);

// Ranges that have one end in common overlap.
static Variation variation_of_range(Trace *trace, const Term *range) {
  return variation_of(trace, operand(range, 0)) && variation_of(trace, operand(range, 1)) ? VARIES : SAME;
}

static Variation variation_of(Trace *trace, const Term *term) {
  if (!term) return SAME;
  if (term->kind == TERM_SYMBOL) return meaning_of(trace, term->symbol)->value;
  if (term->kind == TERM_RANGE) return variation_of_range(trace, term);
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY) return SAME;
  if (term->kind == TERM_INTRINSIC && term->intrinsic->flags & ATOMIC) return VARIES;
  Variation last = SAME;
  int varying = 0;
  FOR_EACH(inner, term->operands) {
    Variation own = variation_of(trace, inner);
    varying += own != SAME;
    if (own) last = own;
  }
  bool is_linear = term->kind == TERM_PAREN || (term->kind == TERM_BINARY && is_one_of(term->name, " + - * "));
  return varying > is_linear ? VARIES : last;
}

// Whether `a + offset` is `b`.
static bool is_offset(Term *a, int offset, Term *b) {
  int64_t x, y;
  if (fold_integer(a, &x) && fold_integer(b, &y)) return x + offset == y;
  return !offset && designator_key(a) == designator_key(b);
}

// Whether `low <= high`, or `low < high`, holds only for the index's first value or only for its last.
static bool holds_at_one_end(const Trace *trace, Term *low, bool is_strict, Term *high) {
  const Term *control = trace->control;
  if (trace->calls || operand(control, 2)) return false;
  if (low->kind == TERM_SYMBOL && low->symbol == control->symbol)
    return is_offset(operand(control, 0), is_strict, high);
  return high->kind == TERM_SYMBOL && high->symbol == control->symbol && is_offset(low, is_strict, operand(control, 1));
}

// Whether the condition has that outcome in one iteration at most.
static bool pins(Trace *trace, Term *condition, bool outcome) {
  if (!condition) return false;
  const Value *constant = condition->type.class == TYPE_LOGICAL && !condition->rank ? fold(condition) : NULL;
  if (constant) return (constant->elements.items[0].integer != 0) != outcome;
  Term *left = operand(condition, 0), *right = operand(condition, 1);
  if (condition->kind == TERM_PAREN) return pins(trace, left, outcome);
  if (condition->kind == TERM_UNARY && equal(condition->name, ".not.")) return pins(trace, left, !outcome);
  if (condition->kind != TERM_BINARY) return false;
  if (equal(condition->name, outcome ? ".and." : ".or."))
    return pins(trace, left, outcome) || pins(trace, right, outcome);
  if (is_one_of(condition->name, " < <= > >= ")) {
    bool is_less = (condition->name[0] == '<') == outcome, is_strict = !condition->name[1] == outcome;
    return holds_at_one_end(trace, is_less ? left : right, is_strict, is_less ? right : left);
  }
  Variation a = variation_of(trace, left), b = variation_of(trace, right);
  return equal(condition->name, outcome ? "==" : "/=") && (a == NEVER_REPEATS ? !b : !a && b == NEVER_REPEATS);
}

static Meaning meaning_of_term(Trace *trace, Term *term) {
  Meaning meaning = {.value = variation_of(trace, term)};
  if (!term || !is_variable(term)) return meaning;
  const Symbol *root = root_symbol(term);
  const Meaning *whole = meaning_of(trace, root);
  bool is_outer = !trace->calls && !root->owner->is_device;
  FOR_EACH(symbol, trace->outside) is_outer |= symbol == root && !root->owner->is_device;
  meaning.actual = whole->actual ? whole->actual : is_outer ? term : NULL;
  meaning.moves = whole->moves;
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) meaning.moves |= variation_of(trace, operand(term, i)) != SAME;
  return meaning;
}

static void note_value(Trace *trace, const Term *target, Variation value) {
  Variation *known = &meaning_of(trace, root_symbol(target))->value;
  if (target->kind == TERM_SYMBOL && !trace->conditions)
    *known = value;
  else if (value != *known)
    *known = VARIES;
}

static void note_store(Trace *trace, Term *target) {
  Meaning place = meaning_of_term(trace, target);
  if (place.actual && !place.moves && !trace->is_pinned) PUSH(trace->stores, place.actual);
}

// What an atomic update or an unseen procedure gives back may be anything.
static void note_unknown_results(Trace *trace, Effects effects) {
  FOR_EACH(access, effects.accesses)
    if (access.writes) note_value(trace, access.term, VARIES);
}

static void follow_list(Trace *trace, StmtList list);
static bool follow_term(Term *term, void *context);

static void follow_subscripts(Trace *trace, const Term *term) {
  for (; term->kind != TERM_SYMBOL; term = operand(term, 0))
    for (int i = 1; i < term->operands.count; i++) walk_term(operand(term, i), follow_term, trace);
}

static void bind_name(Trace *trace, const Symbol *name, Term *term) {
  term &&is_designator(term) ? follow_subscripts(trace, term) : walk_term(term, follow_term, trace);
  Meaning meaning = meaning_of_term(trace, term);
  *meaning_of(trace, name) = meaning;
}

// Returns false if the procedure's body is not to be had.
static bool follow_call(Trace *trace, Term *call) {
  Symbol *definition = visible_definition(call->symbol);
  if (!definition || trace->calls == DEEPEST_CALL) {
    Effects effects = {0};
    add_term_effects(&effects, call);
    note_unknown_results(trace, effects);
    return false;
  }
  SymbolList dummies = procedure_interface(definition)->dummies;
  FOR_EACH(dummy, dummies) {
    if (dummy) bind_name(trace, dummy, operand(call, dummy_index));
    if (dummy && has(dummy, ATTR(VALUE))) meaning_of(trace, dummy)->actual = NULL;
  }
  int conditions = trace->conditions;
  trace->conditions = 0;
  trace->calls++;
  follow_list(trace, definition->unit->body);
  trace->calls--;
  trace->conditions = conditions;
  FOR_EACH(dummy, dummies) {
    const Term *actual = operand(call, dummy_index);
    if (dummy && actual && is_variable(actual) && meaning_of(trace, dummy)->value != variation_of(trace, actual))
      note_value(trace, actual, VARIES);
  }
  return true;
}

static bool follow_term(Term *term, void *context) {
  Trace *trace = context;
  if (term->kind == TERM_CALL) return !follow_call(trace, term);
  if (!is_designator(term)) return !(term->kind == TERM_INTRINSIC && term->intrinsic->flags & INQUIRY);
  follow_subscripts(trace, term);
  Term *actual = meaning_of_term(trace, term).actual;
  if (actual) PUSH(trace->reads, actual);
  return false;
}

static void follow_assignment(Trace *trace, const Stmt *assignment) {
  Term *target = assignment->left->term;
  Term *value = assignment->right->term;
  walk_term(value, follow_term, trace);
  follow_subscripts(trace, target);
  note_store(trace, target);
  note_value(trace, target, variation_of(trace, value));
}

// `head` is the construct's first condition, or its selector.
static bool pins_branch(Trace *trace, StmtKind construct, Term *head, const Stmt *branch) {
  if (construct == STMT_IF) return pins(trace, head, false);
  return construct == STMT_SELECT_CASE && variation_of(trace, head) == NEVER_REPEATS && branch->exprs.count == 1 &&
         branch->exprs.items[0]->kind != EXPR_RANGE;
}

static void follow_construct(Trace *trace, const Stmt *statement) {
  TermList terms = statement->kind == STMT_ASSOCIATE ? (TermList){0} : statement_terms(statement);
  FOR_EACH(term, terms) {
    walk_term(term, follow_term, trace);
    if (term->kind == TERM_IMPLIED_DO && term->symbol != trace->control->symbol)
      meaning_of(trace, term->symbol)->value = variation_of_range(trace, term);
  }
  SymbolList names = statement->kind == STMT_ASSOCIATE ? statement->inner_scope->symbols : (SymbolList){0};
  FOR_EACH(name, names) bind_name(trace, name, name->selector);
  bool was_pinned = trace->is_pinned;
  bool is_choice = statement->kind == STMT_IF || statement->kind == STMT_BRANCH;
  Term *head = statement->left ? statement->left->term : NULL;
  trace->is_pinned |= pins(trace, head, true);
  trace->conditions += is_choice;
  follow_list(trace, statement->body);
  trace->conditions -= is_choice;
  FOR_EACH(branch, statement->branches) {
    trace->is_pinned = was_pinned || pins_branch(trace, statement->kind, head, branch);
    follow_construct(trace, branch);
  }
  trace->is_pinned = was_pinned;
}

// Whether at most one iteration gets past it.
static bool turns_others_away(Trace *trace, const Stmt *statement) {
  StmtKind last = statement->kind == STMT_IF && statement->body.count ? LAST(statement->body)->kind : STMT_CONTINUE;
  return (last == STMT_CYCLE || last == STMT_RETURN) && pins(trace, statement->left->term, false);
}

static void follow_list(Trace *trace, StmtList list) {
  bool was_pinned = trace->is_pinned;
  FOR_EACH(statement, list) {
    if (!is_executable(statement) || ++trace->steps > MOST_STEPS) continue;
    if (statement->kind == STMT_ACC && equal(statement->name, "atomic")) {
      note_unknown_results(trace, effects_of(statement->body));
    } else if (statement->kind == STMT_ASSIGN && !statement->call && is_designator(statement->left->term)) {
      follow_assignment(trace, statement);
    } else {
      bool pins_rest = turns_others_away(trace, statement);
      follow_construct(trace, statement);
      trace->is_pinned |= pins_rest;
    }
  }
  trace->is_pinned = was_pinned;
}

static const char LOCALITY[] = " local local_init shared reduce ";

static bool has_own_copy(const LoopPlan *plan, const Term *term) {
  FOR_EACH(usage, plan->usages) {
    bool copies_all = usage->role == ROLE_PRIVATE || usage->role == ROLE_COPIED;
    if (usage->role && root_symbol(usage->term) == root_symbol(term) &&
        (copies_all || last_symbol(usage->term) == last_symbol(term)))
      return true;
  }
  return false;
}

static bool is_name_for(const Symbol *name, const Term *term) {
  Effects effects = {0};
  if (name->selector && is_designator(name->selector)) PUSH(effects.accesses, (Access){name->selector, true, false});
  return may_change(&effects, term);
}

static bool has_other_name(const Effects *effects, const Term *term) {
  const Symbol *root = root_symbol(term);
  FOR_EACH(other, effects->accesses) {
    const Symbol *name = root_symbol(other.term);
    bool may_be_equivalent = equal(name->storage, "equivalence") && equal(root->storage, "equivalence") && !name->rank;
    if (name != root && !name->owner->is_device &&
        (is_name_for(name, term) || is_name_for(root, other.term) || may_be_equivalent))
      return true;
  }
  FOR_EACH(symbol, effects->outside)
    if (symbol == root && root->owner->kind == SCOPE_MODULE) return true;
  return false;
}

const char *find_bypassed_copy(const LoopPlan *plan) {
  Effects effects = effects_of(plan->body);
  FOR_EACH(access, effects.accesses) {
    const Symbol *root = root_symbol(access.term);
    if (access.writes && !is_in_clause(plan->statement, LOCALITY, root) && has_own_copy(plan, access.term) &&
        has_other_name(&effects, access.term))
      return format("it sets '%s', and may use that under another name or in a procedure that it calls",
                    root->spelling);
  }
  return NULL;
}

// An inner loop may reach shared data by names that an iteration of the outer one has given it.
static void bind_outer_names(Trace *trace, const Scope *scope) {
  if (!scope->is_device || scope->unit) return;
  bind_outer_names(trace, scope->parent);
  FOR_EACH(name, scope->symbols)
    if (name->selector) *meaning_of(trace, name) = meaning_of_term(trace, name->selector);
}

static TermList shared_stores(const LoopPlan *plan, const Effects *effects) {
  TermList shared = {0};
  FOR_EACH(control, plan->controls) {
    if (is_offset(operand(control, 0), 0, operand(control, 1))) continue;
    Trace trace = {.control = control, .outside = effects->outside};
    bind_outer_names(&trace, plan->statement->scope);
    meaning_of(&trace, control->symbol)->value = NEVER_REPEATS;
    follow_list(&trace, plan->body);
    const Survey *survey = trace.stores.count ? survey_loop(effects, plan->loops.items[control_index], control) : NULL;
    FOR_EACH(store, trace.stores) {
      if (has_own_copy(plan, store) || is_in_clause(plan->statement, LOCALITY, root_symbol(store))) continue;
      bool is_used = false;
      FOR_EACH(read, trace.reads)
        is_used = is_used || (root_symbol(read) == root_symbol(store) && !are_apart(survey, store, read));
      if (is_used) PUSH(shared, store);
    }
  }
  return shared;
}

const char *find_shared_scratch(const LoopPlan *plan) {
  Effects effects = effects_of(plan->body);
  TermList stores = shared_stores(plan, &effects);
  if (!stores.count) return NULL;
  return format("several iterations may set and use '%s'; if that is scratch space, name it in a LOCAL clause or "
                "declare it in a BLOCK inside the loop, and if they cannot, in a SHARED clause",
                term_text(stores.items[0]));
}

static bool gives_own_part(const Survey *survey, const Term *store) {
  const Effects *effects = survey->effects;
  const Symbol *root = root_symbol(store);
  FOR_EACH(symbol, effects->outside)
    if (symbol == root) return false;
  FOR_EACH(access, effects->accesses)
    if (access.writes && root_symbol(access.term) == root && find_dependence(survey, &access)) return false;
  return !has_other_name(effects, store);
}

TermList find_sharing_indices(const LoopPlan *plan) {
  Effects effects = effects_of(plan->body);
  TermList stores = shared_stores(plan, &effects), controls = {0};
  FOR_EACH(control, plan->statement->exprs) {
    const Survey *survey = survey_loop(&effects, plan->statement, control->term);
    bool separates = true;
    FOR_EACH(store, stores) separates = separates && gives_own_part(survey, store);
    if (!separates) PUSH(controls, control->term);
  }
  return controls;
}
