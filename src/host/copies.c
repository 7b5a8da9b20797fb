// Keeping the host's arrays current around launches.
//
// A launch leaves its arrays on the device. In a procedure that keeps them there, each host statement first asks for
// the arrays that it uses; the procedure hands all back when it returns, unless its caller keeps them too.
#include "host/copies.h"

static bool is_covered; // an enclosing loop has asked for everything in it

bool is_keeping(Scope *scope) { return unit_scope(scope)->unit && unit_scope(scope)->unit->keeps_data_on_device; }

static bool guard_part(Term *term, void *guards) {
  if (is_variable(term)) add_guards(guards, term, true);
  return !is_designator(term) && !is_intrinsic(term, "merge") && !(term->intrinsic && term->intrinsic->flags & INQUIRY);
}

// What must hold for the host to name an object that the program itself might never get to, each condition resting on
// those before. The object as such may be absent, unallocated or null, unless it is to be followed.
void add_guards(StringList *guards, const Term *term, bool is_followed) {
  const Term *parent = term->kind == TERM_SYMBOL ? NULL : operand(term, 0);
  if (parent) add_guards(guards, parent, true);
  for (int i = 1; parent && term->kind == TERM_SUBSCRIPT && i < term->operands.count; i++) {
    Term *subscript = operand(term, i);
    if (subscript->rank || subscript->kind == TERM_RANGE) continue;
    walk_term(subscript, guard_part, guards);
    PUSH(*guards, format("%s >= @lbound(%s, %d)", text_of(subscript), text_of(parent), i));
    if (i < parent->rank || parent->symbol->form != FORM_ASSUMED_SIZE)
      PUSH(*guards, format("%s <= @ubound(%s, %d)", text_of(subscript), text_of(parent), i));
  }
  const Symbol *whole = whole_symbol(term);
  if (whole && has(whole, ATTR(OPTIONAL)) && (is_followed || has(whole, ATTR(ALLOCATABLE))))
    PUSH(*guards, format("@present(%s)", text_of(term)));
  if (is_followed && whole && has(whole, ATTR(POINTER) | ATTR(ALLOCATABLE)))
    PUSH(*guards, format("@%s(%s)", has(whole, ATTR(POINTER)) ? "associated" : "allocated", text_of(term)));
}

// Opens an IF for each guard, and returns their number.
int open_guards(const Term *term, bool is_followed) {
  StringList guards = {0};
  add_guards(&guards, term, is_followed);
  FOR_EACH(condition, guards) before("if (%s) then", condition);
  return guards.count;
}

void tell_of_use(const char *use, const Term *object) {
  int guards = open_guards(object, false);
  before("call @host_%s%s(%s, %s)", use, runtime_twin(object->type), described_text(object), call_site());
  while (guards--) before("end if");
}

// The device copy of a section or of a block of a matrix takes in the gaps between its elements. A scalar dummy may be
// an element of the same parent array that lies in such a gap.
static bool may_lie_in_gap(const Symbol *scalar) {
  FOR_EACH(dummy, scalar->owner->dummies)
    if (scalar->is_dummy && dummy &&
        (dummy->rank > 1 || dummy->form == FORM_ASSUMED_SHAPE || has(dummy, ATTR(POINTER))))
      return true;
  return false;
}

static bool may_be_element(const Symbol *scalar) {
  return has(scalar, ATTR(POINTER)) || (scalar->is_dummy && has(scalar, ATTR(TARGET)));
}

// What to ask for: the outermost array in a designator, or else a scalar that may be part of something that has a
// device copy. NULL for a scalar that stands alone.
static const Term *holder_of(const Term *term, bool writes) {
  const Term *holder = NULL;
  for (; term; term = term->kind == TERM_SYMBOL ? NULL : operand(term, 0)) {
    const Symbol *whole = whole_symbol(term);
    bool may_be_part =
        whole && (term->kind == TERM_COMPONENT || term->type.derived || whole->selector || may_be_element(whole) ||
                  equal(whole->storage, "common") || (writes && may_lie_in_gap(whole)));
    bool is_implied_parent = term->kind == TERM_COMPONENT && term->source == operand(term, 0)->source;
    if (whole && !is_implied_parent && (term->rank || (may_be_part && !holder))) holder = term;
  }
  return holder;
}

static bool has_true_size(Symbol *variable) {
  return complete(variable)->form != FORM_ASSUMED_SIZE && variable->form != FORM_ASSUMED_RANK &&
         !has_false_size(variable) && !is_open_common(variable);
}

static bool can_name(const Term *holder) {
  const Term *root = root_term((Term *)holder);
  return lookup(work->scope, root->source->text) == root->symbol && has_true_size(root->symbol) &&
         holder->type.class != TYPE_UNKNOWN;
}

static bool can_name_symbol(Symbol *symbol) {
  return lookup(work->scope, symbol->name) == symbol && has_true_size(symbol) && symbol_space(symbol) == SPACE_HOST &&
         !has_dynamic_component(symbol->type) && symbol->type.class != TYPE_UNKNOWN;
}

void ask_for(const Effects *effects) {
  bool all = effects->is_opaque;
  Map asked = {0};
  VEC(Access) wanted = {0};
  SymbolList outside = {0};
  FOR_EACH(symbol, effects->outside) {
    if (!symbol->rank && !symbol->type.derived && !symbol->storage && !may_be_element(symbol)) continue;
    all |= !can_name_symbol(symbol);
    PUSH(outside, symbol);
  }
  for (int writes = 1; writes >= 0; writes--) {
    FOR_EACH(access, effects->accesses) {
      const Term *holder = holder_of(access.term, access.writes);
      const Symbol *root = root_symbol(access.term);
      bool is_inner = !root->owner->unit && !root->selector && lookup(work->scope, root->name) != root;
      if (access.writes != writes || is_device_space(term_space(access.term)) || !holder ||
          (is_inner && !has(root, ATTR(POINTER)) && !has_dynamic_component(root->type)))
        continue;
      all |= has_dynamic_component(holder->type) || !can_name(holder);
      if (map_get(&asked, term_key(holder))) continue;
      map_put(&asked, term_key(holder), &asked);
      PUSH(wanted, (Access){(Term *)holder, .writes = writes});
    }
  }
  if (all) before("call @host_uses_all(%s)", call_site());
  FOR_EACH(symbol, outside)
    if (!all)
      before("call @host_%s%s(%s, %s)", effects->writes_outside ? "writes" : "reads", runtime_twin(symbol->type),
             described(symbol, symbol->name), call_site());
  FOR_EACH(access, wanted)
    if (!all) tell_of_use(access.writes ? "writes" : "reads", access.term);
}

static void borrow(const Term *holder, bool writes, Map *asked) {
  if (!holder || is_device_space(term_space(holder)) || holder->type.class == TYPE_UNKNOWN) return;
  const Term *root = root_term((Term *)holder);
  Name key = name_of(format("%d %s", writes, term_key(holder)));
  if (lookup(work->scope, root->source->text) != root->symbol || map_get(asked, key)) return;
  map_put(asked, key, asked);
  tell_of_use(writes ? "borrows" : "consults", holder);
}

void borrow_device_copies(Stmt *loop) {
  Effects effects = *effects_of(list_of(loop));
  Map asked = {0};
  before("call @open_loans()");
  FOR_EACH(access, effects.accesses) borrow(holder_of(access.term, false), access.writes, &asked);
  if (effects.outside.count || effects.is_opaque) before("call @consult_declared(%s)", call_site());
  after("call @close_loans(%s)", call_site());
}

const char *value_from_device_copies(Term *term) {
  Effects effects = {0};
  add_term_effects(&effects, term);
  Map asked = {0};
  const char *value = new_scalar(type_text(term->type));
  read_value(term);
  ask_for(&effects); // the region's own copies
  before("call @open_loans()");
  FOR_EACH(symbol, effects.outside)
    if (can_name_symbol(symbol))
      before("call @host_consults%s(%s, %s)", runtime_twin(symbol->type), described(symbol, symbol->name), call_site());
  FOR_EACH(access, effects.accesses)
    if (access.term->rank || access.is_sequence || access.term->type.derived)
      borrow(holder_of(access.term, false), false, &asked);
  if (effects.outside.count) before("call @consult_declared(%s)", call_site());
  before("%s = %s\ncall @close_loans(%s)", value, text_of(term), call_site());
  return value;
}

void ask_for_term(Term *term) {
  Effects effects = {0};
  add_term_effects(&effects, term);
  ask_for(&effects);
}

// Arrays go along as they are. The host still reads subscripts, scalars and the bounds that the callee declares.
void hand_over(const Term *call, TermList done) {
  Effects effects = {0};
  FOR_EACH(actual, call->operands) {
    Symbol *dummy = procedure_interface(call->symbol)->dummies.items[actual_index];
    Effects own = {.done = done};
    add_term_effects(&own, actual);
    FOR_EACH(access, own.accesses) {
      bool goes_along = access.term == actual && (dummy->rank || (dummy->type.derived && whole_symbol(actual)));
      if (!goes_along) PUSH(effects.accesses, (Access){access.term, .writes = access.term == actual});
    }
  }
  ask_for(&effects);
  // The host compiler may put these in temporaries, which need names so that no device copy outlives them.
  FOR_EACH(actual, call->operands) {
    if (!actual || !is_array_value(actual)) continue;
    read_value(actual);
    splice(actual->source->span, "%s", held_value(actual, text_of(actual), actual->type));
    after("call @host_writes(%s, %s)", text_of(actual), call_site());
  }
  before("call @hand_over()");
}

// gfortran makes a large local static, and some programs count on that. It can then stay on the device as if it were
// saved, unless the host may set it on entry.
static const char *use_on_return(Symbol *local) {
  if (is_static(local) || equal(local->storage, "equivalence")) return "writes";
  if (!has_constant_shape(local) || has(local, ATTR(ALLOCATABLE))) return "drops";
  return host_options.initializes_locals || has_default_initialization(local->type) ? "writes" : "leaves";
}

// No copy may outlive its variable. A TARGET may have got one under another name.
static const char *leaving_lines(Scope *scope) {
  Text lines = {0};
  if (scope->kind == SCOPE_PROGRAM) return "";
  FOR_EACH(symbol, scope->symbols) {
    if (symbol->kind == SYMBOL_VARIABLE && !symbol->is_dummy && !has(symbol, ATTR(POINTER)) &&
        is_finalizable(complete(symbol)->type))
      return format("call @host_uses_all(%s)", call_site());
    if (symbol->kind != SYMBOL_VARIABLE || !(symbol->is_offloaded || has(symbol, ATTR(TARGET))) || symbol->is_dummy ||
        symbol->is_result || is_saved(symbol) || equal(symbol->storage, "common") || symbol->cray_pointer ||
        has(symbol, ATTR(POINTER)) || is_device_space(symbol_space(symbol)) ||
        !(complete(symbol)->rank || symbol->type.derived))
      continue;
    if (has_dynamic_component(symbol->type) || has_procedures(symbol->type) ||
        lookup(work->scope, symbol->name) != symbol)
      return format("call @host_uses_all(%s)", call_site());
    text_printf(&lines, "call @host_%s(%s, %s)\n", use_on_return(symbol), described(symbol, symbol->name), call_site());
  }
  return format("%sif (.not. cufc__is_handed_over) call @host_uses_all(%s)", text_string(&lines), call_site());
}

static bool note_offloaded(Term *term, void *unused) {
  (void)unused;
  for (Symbol *symbol = term->kind == TERM_SYMBOL ? term->symbol : NULL; symbol;
       symbol = symbol->selector ? root_symbol(symbol->selector) : NULL)
    symbol->is_offloaded = true;
  return true;
}

static bool is_plain_array_name(const Term *term) {
  return term && term->kind == TERM_SYMBOL && term->rank && !term->type.derived && term->symbol->owner->unit;
}

// Time loops swap their arrays in these two ways, which touch no element.
static bool only_names(const Stmt *statement) {
  bool only = statement->kind == STMT_POINTER_ASSIGN || statement->kind == STMT_ASSOCIATE;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) only &= is_variable(term) && !has_vector_subscript(term);
  return only;
}

static Term *moved_to(const Stmt *statement) {
  const Term *call = statement->kind == STMT_CALL ? statement->left->term : NULL;
  bool moves = call && is_intrinsic(call, "move_alloc") && is_plain_array_name(operand(call, 0)) &&
               is_plain_array_name(operand(call, 1)) && !operand(call, 2) && !operand(call, 3) &&
               term_space(operand(call, 0)) == term_space(operand(call, 1));
  return moves ? operand(call, 1) : NULL;
}

static bool find_offloaded(Stmt *statement, void *inside) {
  bool is_on_device = inside || statement->offload || handed_calls(statement).count || moved_to(statement);
  TermList terms = is_on_device ? statement_terms(statement) : (TermList){0};
  FOR_EACH(term, terms) walk_term(term, note_offloaded, NULL);
  // The procedures that it calls may use variables of their host.
  Effects own = {0};
  if (is_on_device) add_own_effects(&own, statement);
  FOR_EACH(symbol, own.outside) note_offloaded(&(Term){.kind = TERM_SYMBOL, .symbol = symbol}, NULL);
  bool is_whole = statement->offload && !statement->offload->reduction;
  if (is_whole && !inside) walk_statements(statement->body, find_offloaded, statement);
  if (is_whole && !inside) walk_statements(statement->branches, find_offloaded, statement);
  return inside || !is_whole;
}

void begin_keeping_data(Unit *unit) {
  Scope *scope = unit->scope;
  if (!unit->keeps_data_on_device || scope->kind == SCOPE_PROGRAM) return;
  walk_statements(unit->body, find_offloaded, NULL);
  FOR_EACH(contained, unit->units) walk_statements(contained->body, find_offloaded, NULL);
  add_once(scope, SLOT_DECLARATIONS, "logical(1) :: cufc__is_handed_over");
  add_once(scope, SLOT_ENTRY, "call @take_over(cufc__is_handed_over)");
}

void before_return(Scope *scope) {
  if (scope->unit->keeps_data_on_device) before("%s", leaving_lines(scope));
  close_declared_data(scope);
  wait_for_locals(scope);
}

void prepare_condition(Stmt *statement) {
  if (!is_covered) compute_ahead(statement);
}

bool ask_for_host_data(Stmt *statement) {
  if (statement->kind == STMT_RETURN) before_return(unit_scope(statement->scope));
  if (!is_keeping(statement->scope) || is_covered || (statement->offload && statement->kind != STMT_ACC)) return false;
  if (handed_calls(statement).count && !is_while(statement)) {
    compute_ahead(statement);
    return false;
  }
  if (only_names(statement)) {
    Effects subscripts = {0};
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) add_subscripts(&subscripts, term);
    ask_for(&subscripts);
    return false;
  }
  if (moved_to(statement)) {
    Effects freed = {0};
    PUSH(freed.accesses, (Access){moved_to(statement), .writes = true});
    ask_for(&freed);
    return false;
  }
  bool covers = statement->kind != STMT_IF && statement->kind != STMT_SELECT_CASE && statement->kind != STMT_BLOCK &&
                statement->kind != STMT_ASSOCIATE && statement->body.count && !has_device_work(statement);
  if (!is_while(statement) || covers) ask_for(covers ? effects_of(list_of(statement)) : own_effects(statement));
  return is_covered = covers;
}

void begin_cover(void) { is_covered = true; }
void end_cover(void) { is_covered = false; }
