// OpenACC's directives as calls to the runtime. All queues are one stream, so ASYNC only means not to wait.
#include "host/copies.h"

enum { IN = CUFC_COPY_IN, OUT = CUFC_COPY_OUT };

static const struct {
  const char *directive, *clause; // no directive: any region
  int action;
} actions[] = {
    {"enter data", "copyin", CUFC_ENTER_DATA | IN},
    {"enter data", "create", CUFC_ENTER_DATA},
    {"exit data", "copyout", CUFC_EXIT_DATA | OUT},
    {"exit data", "delete", CUFC_EXIT_DATA},
    {"update", "device", CUFC_UPDATE | IN},
    {"update", "host", CUFC_UPDATE | OUT},
    {"update", "self", CUFC_UPDATE | OUT},
    {NULL, "copy", CUFC_IN_REGION | IN | OUT},
    {NULL, "copyin", CUFC_IN_REGION | IN},
    {NULL, "copyout", CUFC_IN_REGION | OUT},
    {NULL, "create", CUFC_IN_REGION},
    {NULL, "device_resident", CUFC_IN_REGION},
    {NULL, "present", CUFC_IN_REGION | CUFC_MUST_BE_PRESENT},
    {NULL, "no_create", CUFC_IN_REGION | CUFC_IF_PRESENT},
};

static void act_on(Term *variable, int action) {
  bool may_be_absent = whole_symbol(variable) && has(variable->symbol, ATTR(OPTIONAL));
  before("%scall @acc_data%s(%s, %d_8, %s//@nul, %s)",
         may_be_absent ? format("if (@present(%s)) ", text_of(variable)) : "", runtime_twin(variable->type),
         described_text(variable), action, string_literal(term_text(variable)), call_site());
}

// A component that points to data on the device is made to do so in its parent's copy too.
static void attach(const Term *variable, bool attaches) {
  while (variable->kind == TERM_SUBSCRIPT) variable = operand(variable, 0);
  const Term *parent = variable->kind == TERM_COMPONENT ? operand(variable, 0) : NULL;
  if (parent && !parent->rank && has(variable->symbol, ATTR(ALLOCATABLE) | ATTR(POINTER)) &&
      !variable->type.polymorphic)
    before("call @acc_attach%s(@loc(%s), @storage_size(%s, 8) / 8, %s, .%s._1, %s)", runtime_twin(variable->type),
           text_of(parent), text_of(parent), text_of(variable), attaches ? "true" : "false", call_site());
}

// Declared data may be freed under another name, which only the shim sees.
void watch_frees_of(const Symbol *variable) {
  needs_shim |= variable->is_always_present && has(variable, ATTR(ALLOCATABLE) | ATTR(POINTER));
}

static void make_present(Term *variable) {
  if (variable && is_variable(variable)) watch_frees_of(root_symbol(variable));
  if (variable && is_variable(variable) && root_symbol(variable)->is_always_present)
    act_on(root_term(variable), CUFC_PERMANENT | IN);
}

static void forget_if_declared(const Term *freed) {
  if (!freed || freed->kind != TERM_SYMBOL) return;
  watch_frees_of(freed->symbol);
  forget_declared(freed->symbol, text_of(freed));
}

static void watch_reallocation(const Stmt *assignment) {
  Term *target = assignment->left->term;
  if (assignment->call || target->kind != TERM_SYMBOL || !target->symbol->is_always_present ||
      !has(target->symbol, ATTR(ALLOCATABLE)) || !assignment->right->term->rank)
    return;
  act_on(target, CUFC_BEFORE_ASSIGNMENT);
  after("call @acc_data%s(%s, %d_8, @nul, %s)", runtime_twin(target->type), text_of(target), CUFC_AFTER_ASSIGNMENT,
        call_site());
  after("%s", span_setting(target->symbol, text_of(target)));
}

static bool prepare_arguments(Term *call, void *unused) {
  (void)unused;
  if (is_intrinsic(call, "move_alloc") && is_variable(operand(call, 0))) watch_frees_of(root_symbol(operand(call, 0)));
  if (is_intrinsic(call, "move_alloc")) forget_if_declared(operand(call, 1));
  const Scope *interface = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  for (int i = 0; call->kind == TERM_CALL && i < call->operands.count; i++) {
    Symbol *dummy = interface ? interface->dummies.items[i] : NULL;
    if (dummy && has(dummy, ATTR(ALLOCATABLE)) && is_intent_out(dummy))
      forget_if_declared(operand(call, i));
    else if (!dummy || complete(dummy)->rank || dummy->type.derived || dummy->type.class == TYPE_ANY)
      make_present(operand(call, i));
  }
  return true;
}

// Declared data gets its copy when it is first named for the device, which must be before it goes by another name.
// The copy ends with the allocation.
void track_declared_data(const Stmt *statement) {
  bool renames = statement->kind == STMT_POINTER_ASSIGN || statement->kind == STMT_ASSOCIATE;
  if (statement->scope->is_device || is_openacc_routine(unit_scope(statement->scope)->unit) ||
      !(renames || statement->kind == STMT_CALL || statement->kind == STMT_ASSIGN || statement->kind == STMT_IF ||
        statement->kind == STMT_IO))
    return;
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) {
    if (renames && (statement->kind == STMT_ASSOCIATE || term == statement->right->term)) make_present(term);
    walk_term(term, prepare_arguments, NULL);
  }
  if (statement->kind == STMT_ASSIGN) watch_reallocation(statement);
}

static bool is_section_of_open_array(const Term *variable) {
  Symbol *array =
      variable->kind == TERM_SUBSCRIPT && operand(variable, 0)->kind == TERM_SYMBOL ? root_symbol(variable) : NULL;
  return array && (array->form == FORM_ASSUMED_SIZE || has_false_size(array));
}

// Adds to `attached` what is to be attached once the directive has made all its data present.
static void apply_data_clause(const Stmt *directive, Clause clause, TermList *attached) {
  int action = 0;
  for (int i = 0; i < COUNT_OF(actions) && !action; i++)
    if (equal(actions[i].clause, clause.name) &&
        (!actions[i].directive || equal(actions[i].directive, directive->name)))
      action = actions[i].action;
  if (action && find_clause(directive, "finalize")) action |= CUFC_FINALIZE;
  if (action && find_clause(directive, "if_present")) action |= CUFC_IF_PRESENT;
  if (action && equal(clause.operation, "zero")) action |= CUFC_ZERO;
  bool detaches = action & CUFC_EXIT_DATA || equal(clause.name, "detach");
  FOR_EACH(item, clause.variables) {
    if ((!action && !detaches && !equal(clause.name, "attach")) || !is_variable(item->term)) continue;
    if (directive->kind == STMT_ACC_DECLARATION && root_symbol(item->term)->is_always_present) continue;
    name_object(item->term);
    name_once(item->term);
    make_present(item->term);
    if (detaches) attach(item->term, false);
    if (action && is_section_of_open_array(item->term)) act_on(root_term(item->term), CUFC_SECTION_FOLLOWS);
    if (action) act_on(item->term, action);
    if (!detaches && !(action & CUFC_UPDATE)) PUSH(*attached, item->term);
  }
}

static void apply_data_clauses(const Stmt *directive) {
  TermList attached = {0};
  int pending = work->after.count;
  FOR_EACH(clause, directive->clauses) apply_data_clause(directive, clause, &attached);
  FOR_EACH(variable, attached) attach(variable, true);
  finish_pending_since(pending);
}

static const char *condition_of(const Stmt *directive) {
  const Clause *clause = find_clause(directive, "if");
  const Clause *self = is_compute_region(directive) ? find_clause(directive, "self") : NULL;
  StringList parts = {0};
  for (int i = 0; i < 2; i++, clause = self) {
    Term *term = clause && clause->variables.count ? clause->variables.items[0]->term : NULL;
    if (term) read_value(term);
    if (term) mend_condition(term);
    if (clause) PUSH(parts, format("%s(%s)", i ? ".not. " : "", term ? text_of(term) : ".true."));
  }
  return parts.count ? join(parts, " .and. ") : NULL;
}

static bool has_region_data(const Stmt *directive) {
  FOR_EACH(clause, directive->clauses)
    for (int i = 0; i < COUNT_OF(actions); i++)
      if (!actions[i].directive && equal(actions[i].clause, clause.name)) return true;
  return false;
}

static const char *selector_text(Term *selector) {
  set_span(selector);
  return as_selector(text_of(selector));
}

// The variables of a BLOCK must outlive their device copies, which last until the region ends.
void open_names(const Stmt *construct) {
  StringList names = {0};
  FOR_EACH(name, construct->inner_scope->symbols) {
    if (name->selector) pass_along(name->selector);
    make_present(name->selector);
    const char *meaning = name->selector ? selector_text(name->selector) : new_variable(type_text(name->type), 0);
    PUSH(names, format("%s => %s", name->name, meaning));
  }
  before("associate (%s)", names.count ? join(names, ", ") : format("%s => 0", new_name()));
}

// Arrays and structures that the region reads from, or keeps in, their device copies, though they are its own.
static TermList borrowed_variables(const Stmt *directive) {
  TermList borrowed = {0};
  FOR_EACH(clause, directive->clauses) {
    FOR_EACH(item, clause.variables) {
      if (!is_one_of(clause.name, " private firstprivate ") || !is_variable(item->term)) continue;
      const Symbol *root = root_symbol(item->term);
      bool uses_copy = equal(clause.name, "firstprivate");
      FOR_EACH(kept, directive->offload->restored) uses_copy |= root_symbol(kept) == root;
      if (uses_copy && (root->rank || root->type.class > TYPE_LOGICAL) && term_space(item->term) == SPACE_HOST)
        PUSH(borrowed, item->term);
    }
  }
  return borrowed;
}

// An allocatable, so that it takes memory only while the region runs. It stays unallocated if the variable has none.
static const char *save_value(const Term *variable) {
  Type type = variable->type;
  const char *shape = variable->rank ? format(", dimension%s", deferred_shape(variable->rank)) : "";
  const char *declaration = format("%s, allocatable%s", any_length_type_text(type), shape);
  const char *saved = type.derived ? new_variable(declaration, 0) : new_scalar(declaration);
  int guards = open_guards(variable, true);
  before("allocate(%s, source=%s)", saved, term_text(variable));
  while (guards--) before("end if");
  return saved;
}

// A dummy may stand for a constant, in read-only memory.
static void restore(const Term *variable, const char *saved) {
  const char *name = term_text(variable);
  bool may_be_constant = !variable->rank && root_symbol(variable)->is_dummy;
  before("if (@allocated(%s)) then", saved);
  if (may_be_constant) before("if (@any(@transfer(%s, [0_1]) /= @transfer(%s, [0_1]))) then", name, saved);
  before("%s%s = %s", name, deferred_shape(variable->rank), saved);
  if (may_be_constant) before("end if");
  before("deallocate(%s)\nend if", saved);
}

static void rewrite_compute_region(Stmt *directive, const char *condition) {
  const Region *region = directive->offload;
  const Clause *by_default = find_clause(directive, "default");
  int how = by_default && equal(by_default->variables.items[0]->text, "present") ? CUFC_MUST_BE_PRESENT : 0;
  if (condition) before("if (%s) then", condition);
  TermList borrowed = borrowed_variables(directive);
  bool has_data = has_region_data(directive) || borrowed.count;
  if (has_data) before("call @acc_open()");
  apply_data_clauses(directive);
  FOR_EACH(variable, borrowed) {
    name_object(variable);
    make_present(variable);
    act_on(variable, CUFC_IN_REGION | CUFC_UPDATE | IN);
  }
  StringList saved = {0};
  FOR_EACH(variable, region->restored) PUSH(saved, save_value(variable));
  Location loc = work->loc;
  add_steps(region->steps, how);
  work->loc = loc;
  const char *finish =
      format("call @acc_finish(.%s._1, %s)", find_clause(directive, "async") ? "false" : "true", call_site());
  before("%s", finish);
  for (int i = saved.count - 1; i >= 0; i--) restore(region->restored.items[i], saved.items[i]);
  // They start with the values that the first gang started with.
  if (region->other_gangs.count) {
    add_steps(region->other_gangs, how);
    before("%s", finish);
  }
  if (has_data) before("call @acc_close(%s)", call_site());
  if (!condition) {
    remove_construct(directive);
    return;
  }
  before("else");
  after("end if");
}

static void declare_view(Symbol *view, const Stmt *directive, const char *condition, Text *inner) {
  const char *pointer = new_variable(format("%s, pointer", type_text(view->type)), view->rank);
  const char *packed = new_variable("type(@packed)", 0);
  const char *name = term_text(view->viewed);
  const Symbol *original = whole_symbol(view->viewed);
  StringList extents = {0};
  StringList lower = {0};
  for (int i = 1; i <= view->rank; i++) {
    PUSH(extents, original->form == FORM_ASSUMED_SIZE && i == view->rank ? "1" : format("%s%%extent(%d)", packed, i));
    PUSH(lower, format("@lbound(%s, %d):", name, i));
  }
  // The pointer stays null for what is absent or has no storage.
  before("nullify(%s)", pointer);
  int guards = open_guards(view->viewed, true);
  const char *given = described(original, name);
  if (original->is_always_present)
    before("call @acc_data(%s, %d_8, @nul, %s)", given, CUFC_PERMANENT | IN, call_site());
  before("call @acc_locate(%s, %s, @logical(%s, 1), .%s._1, %s//@nul, %s)", packed, given,
         condition ? condition : ".true.", find_clause(directive, "if_present") ? "true" : "false",
         string_literal(name), call_site());
  before("call @c_f_pointer(%s%%address, %s%s%s)", packed, pointer, view->rank ? ", " : "",
         view->rank ? long_array(extents) : "");
  if (view->rank) before("%s(%s) => %s", pointer, join(lower, ", "), pointer);
  while (guards--) before("end if");
  text_printf(&inner[0], "%s, pointer%s :: %s%s\n", type_text(view->type),
              has(view, ATTR(CONTIGUOUS)) && view->rank ? ", contiguous" : "", view->name, deferred_shape(view->rank));
  text_printf(&inner[1], "\n%s => %s", view->name, pointer);
}

static bool is_view(const Term *term, const Scope *views) {
  return term && term->kind == TERM_SYMBOL && term->symbol->owner == views;
}

static bool name_view(Term *term, void *views) {
  if (is_intrinsic(term, "present") && is_view(operand(term, 0), views))
    splice(term->source->span, "%s", held(term_text(term)));
  if (is_view(term, views) && term->source->kind == EXPR_MEMBER) splice(term->source->span, "%s", term->symbol->name);
  return true;
}

static void rewrite_host_data(const Stmt *directive, const char *condition) {
  Text inner[2] = {0};
  FOR_EACH(view, directive->inner_scope->symbols) declare_view(view, directive, condition, inner);
  walk_terms(directive->body, name_view, directive->inner_scope);
  before("block\n%scontinue%s", text_string(&inner[0]), text_string(&inner[1]));
  after("end block");
}

static void rewrite_setting(const Stmt *directive) {
  const Clause *number = find_clause(directive, "device_num");
  const Clause *queue = find_clause(directive, "default_async");
  if (number && !equal(directive->name, "shutdown"))
    before("call @acc_select(%s, %s)", long_value(number->variables.items[0]->term), call_site());
  if (queue) before("call @acc_set_queue(%s)", long_value(queue->variables.items[0]->term));
  if (!equal(directive->name, "set")) before("call @acc_finish(.true._1, %s)", call_site());
}

static Map regions_left; // from a jump to the number of DATA regions that it leaves

// The standard forbids such a jump, but programs have them, and the next region to end would end this one instead.
static void open_data_region(const Stmt *directive) {
  before("call @acc_open()");
  after("call @acc_close(%s)", call_site());
  StmtList exits = exits_of(directive);
  FOR_EACH(jump, exits) {
    const int *outer = map_get(&regions_left, jump);
    bool is_certain = !jump->labels.count || (jump->kind == STMT_GOTO && !jump->left);
    if (is_certain) map_put(&regions_left, jump, NEW(int, outer ? *outer + 1 : 1));
    if (!is_certain)
      warning_at(span_location(jump->span), "a jump from here would leave a DATA region without ending it");
  }
}

void leave_data_regions(const Stmt *statement) {
  const int *count = map_get(&regions_left, statement);
  for (int i = 0; count && i < *count; i++) before("call @acc_close(%s)", call_site());
}

void rewrite_openacc(Stmt *directive) {
  if (equal(directive->name, "atomic") || equal(directive->name, "cache")) return;
  const char *condition = condition_of(directive);
  if (directive->offload) {
    rewrite_compute_region(directive, condition);
    return;
  }
  if (equal(directive->name, "host_data")) {
    rewrite_host_data(directive, condition);
    return;
  }
  if (equal(directive->name, "data")) open_data_region(directive);
  if (condition) before("if (%s) then", condition);
  apply_data_clauses(directive);
  if (equal(directive->name, "wait") && !find_clause(directive, "async"))
    before("call @acc_finish(.true._1, %s)", call_site());
  if (equal(directive->name, "init") || equal(directive->name, "set") || equal(directive->name, "shutdown"))
    rewrite_setting(directive);
  if (condition) before("end if");
}

static bool has_declared_data(const Scope *scope) {
  FOR_EACH(statement, scope->unit->body)
    if (statement->kind == STMT_ACC_DECLARATION && equal(statement->name, "declare"))
      return scope->kind != SCOPE_MODULE;
  return false;
}

// In a procedure, DECLARE opens a region that lasts until it returns.
void open_declared_data(Scope *scope) {
  if (!has_declared_data(scope)) return;
  begin_work(scope, span_location(scope->unit->body.items[0]->span));
  before("call @acc_open()");
  FOR_EACH(statement, scope->unit->body) {
    if (statement->kind != STMT_ACC_DECLARATION || !equal(statement->name, "declare")) continue;
    work->loc = span_location(statement->span);
    apply_data_clauses(statement);
  }
  add_lines(specification_end(scope), SLOT_ENTRY, opening_lines());
  add_lines(specification_end(scope), SLOT_ENTRY, closing_lines());
}

void forget_declared(const Symbol *symbol, const char *name) {
  if (symbol && symbol->is_always_present)
    before("call @acc_data%s(%s, %d_8, @nul, %s)", runtime_twin(symbol->type), described(symbol, name),
           CUFC_EXIT_DATA | CUFC_FINALIZE | CUFC_PERMANENT, call_site());
}

static bool enters_data(const char *routine) {
  return starts_with(routine, "acc_") && (strstr(routine, "copyin") || strstr(routine, "create"));
}

static bool find_entered(Stmt *statement, void *entered) {
  const Term *call = statement->kind == STMT_CALL ? statement->left->term : NULL;
  if (call && call->kind == TERM_CALL && enters_data(call->symbol->name) && operand(call, 0) &&
      is_variable(operand(call, 0)))
    map_put(entered, root_symbol(operand(call, 0)), statement);
  FOR_EACH(clause, statement->clauses) {
    FOR_EACH(item, clause.variables)
      if (statement->kind == STMT_ACC && equal(statement->name, "enter data") && is_variable(item->term))
        map_put(entered, root_symbol(item->term), statement);
  }
  return true;
}

// A copy that outlived its variable would be taken for that of the next variable at the same address.
static void forget_entered_locals(Scope *scope) {
  Map entered = {0};
  if (scope->kind == SCOPE_PROCEDURE) walk_statements(scope->unit->body, find_entered, &entered);
  FOR_EACH(symbol, scope->symbols) {
    if (!map_get(&entered, symbol) || symbol->is_dummy || symbol->is_result || is_saved(symbol) || symbol->storage ||
        symbol->cray_pointer || has(symbol, ATTR(POINTER)) || symbol_space(symbol) != SPACE_HOST)
      continue;
    bool may_be_static = symbol->rank && has_constant_shape(symbol);
    before("call @acc_data%s(%s, %d_8, @nul, %s)", runtime_twin(symbol->type), described(symbol, symbol->name),
           CUFC_EXIT_DATA | CUFC_FINALIZE | (may_be_static ? CUFC_IF_ON_STACK : 0), call_site());
  }
}

void close_declared_data(Scope *scope) {
  forget_entered_locals(scope);
  if (!has_declared_data(scope)) return;
  FOR_EACH(symbol, scope->symbols)
    if (!is_saved(symbol) && !symbol->storage) forget_declared(symbol, symbol->name);
  before("call @acc_close(%s)", call_site());
}
