// Executable host statements, and fitting the work that each needs around it.
#include "host/flang_bugs.h"
#include "host/internal.h"

const Stmt *last_statement(const Stmt *statement) {
  if (statement->end) return statement->end;
  bool is_loop =
      statement->kind == STMT_DO || statement->kind == STMT_CONCURRENT || statement->kind >= STMT_KERNEL_LOOP;
  return is_loop && statement->body.count ? last_statement(LAST(statement->body)) : statement;
}

static StmtList only(Stmt *statement) { return (StmtList){arena_copy(&statement, sizeof(Stmt *)), 1, 1}; }

// In gfortran a variable that is first seen inside a BLOCK is local to it.
static bool declare_implicit(Term *term, void *unused) {
  (void)unused;
  Symbol *symbol = term->symbol;
  if (symbol && symbol->is_implicit)
    add_once(symbol->owner, SLOT_DECLARATIONS, format("%s :: %s", type_text(symbol->type), symbol->name));
  return true;
}

static void close_work(Stmt *statement) {
  if (work->declarations.count || work->uses.count || work->after.count)
    walk_terms(only(statement), declare_implicit, NULL);
}

// What a function in the condition needs done afterwards must not wait for the end of the construct.
static void read_condition(Term *condition) {
  read_value(condition);
  mend_condition(condition);
  if (!work->after.count) return;
  const char *truth = new_variable("logical", 0);
  before("%s = %s", truth, text_of(condition));
  finish_pending();
  splice(condition->source->span, "%s", truth);
}

// No call can stand inside WHERE or FORALL, so the whole construct works on host copies.
static bool stage_masked(Stmt *statement, void *unused) {
  (void)unused;
  if (statement->kind == STMT_ASSIGN) {
    rewrite_assignment(statement);
  } else {
    TermList terms = statement_terms(statement);
    FOR_EACH(term, terms) statement->kind == STMT_POINTER_ASSIGN ? pass_along(term) : read_value(term);
  }
  return true;
}

// A pointer, a target or a selector.
static void rewrite_association(const Stmt *statement, Term *term) {
  term->kind == TERM_CALL ? rewrite_call(term) : pass_along(term);
  bool is_selector = statement->kind == STMT_ASSOCIATE;
  if (is_selector || (statement->right && term == statement->right->term)) {
    if (term->rank || term_space(term) != SPACE_HOST) name_once(term);
    send_component_home(term);
    send_object_home(term);
    point_by_strides(term);
  }
  if (!is_selector || is_designator(term) || term_space(term) != SPACE_HOST) return;
  if (calls_procedure(term)) settle(term);
  const char *selector = as_selector(text_of(term));
  if (!equal(selector, text_of(term))) splice(term->source->span, "%s", selector);
}

// The statement itself, and of a construct its first line.
static void rewrite_simple(Stmt *statement) {
  TermList terms = statement_terms(statement);
  replace_half_type(statement->type);
  send_private_data_home(statement);
  track_declared_data(statement);
  leave_data_regions(statement);
  wait_before_finalizing(statement);
  switch (statement->kind) {
  case STMT_ASSIGN: rewrite_assignment(statement); break;
  case STMT_CALL: rewrite_call_statement(statement); break;
  case STMT_ALLOCATE: rewrite_allocate(statement); break;
  case STMT_KERNEL_LOOP: rewrite_kernel_loop(statement); break;
  case STMT_ACC: rewrite_openacc(statement); break;
  case STMT_IF: read_condition(statement->left->term); break;
  case STMT_WHERE:
  case STMT_FORALL:
    work->repeated = work->stages_all = true;
    walk_statements(only(statement), stage_masked, NULL);
    break;
  case STMT_DEALLOCATE:
    FOR_EACH(item, statement->exprs) name_object(item->term);
    FOR_EACH(item, statement->exprs) forget_declared(whole_symbol(item->term), text_of(item->term));
    FOR_EACH(item, statement->specifiers) rewrite_specifier(statement, item);
    break;
  case STMT_GOTO:
  case STMT_ARITHMETIC_IF:
  case STMT_SELECT_CASE:
    if (!statement->left) break;
    read_value(statement->left->term);
    if (calls_procedure(statement->left->term)) settle(statement->left->term);
    break;
  case STMT_POINTER_ASSIGN:
  case STMT_NULLIFY:
  case STMT_ASSOCIATE:
  case STMT_SELECT_TYPE:
    FOR_EACH(term, terms) rewrite_association(statement, term);
    if (statement->kind == STMT_ASSOCIATE) note_association(statement);
    break;
  case STMT_IO: rewrite_io(statement); break;
  case STMT_DO:
    if (!statement->left) break;
    if (is_device_object(statement->left->variable->term))
      error_at(span_location(statement->left->span), "the index of a host loop cannot be in device memory");
    name_object(statement->left->variable->term);
    for (int i = 0; i < 3; i++) {
      Term *limit = operand(statement->left->term, i);
      read_value(limit);
      if (calls_procedure(limit)) settle(limit);
    }
    mend_operation(statement->left->term);
    break;
  default:
    FOR_EACH(term, terms) read_value(term);
    break;
  }
  if (statement->kind == STMT_DEALLOCATE) spare_unallocated(statement);
  mend_statement(statement);
}

static bool find_device_only(Term *term, void *found) {
  Attributes callee = term->kind == TERM_CALL ? procedure_attributes(term->symbol) : 0;
  *(bool *)found |=
      (term->kind == TERM_SYMBOL &&
       (term->symbol->kind == SYMBOL_BUILTIN || equal(qualified_name(term->symbol->owner), "cufc_builtins"))) ||
      (term->kind == TERM_INTRINSIC && term->intrinsic->flags & DEVICE_ONLY && !is_intrinsic(term, "on_device")) ||
      (is_device_code(callee) && !(callee & ATTR(HOST)));
  return true;
}

static bool remove_all(Stmt *statement, void *unused) {
  (void)unused;
  if (statement->kind != STMT_FORMAT) remove_statement(statement);
  if (statement->end) remove_statement(statement->end);
  return true;
}

void remove_construct(Stmt *statement) {
  walk_statements(only(statement), remove_all, NULL);
  work->replaces = true;
}

// The host's version of a HOST, DEVICE procedure stops where only the device could go on.
static bool stop_if_device_only(Stmt *statement, bool is_action) {
  bool found = false;
  TermList terms = statement->scope->is_device ? statement_terms(statement) : (TermList){0};
  FOR_EACH(term, terms) walk_term(term, find_device_only, &found);
  if (!found) return false;
  before("error stop %s",
         string_literal(format("%s:%d: this statement runs only on the device", work->loc.file, work->loc.line)));
  work->replaces = true;
  if (!is_action) walk_statements(only(statement), remove_all, NULL);
  return true;
}

// Returns true if the statement's body needs no more care for offloaded data, until end_cover.
static bool rewrite_own(Stmt *statement, bool is_action) {
  bool covers = ask_for_host_data(statement);
  if (statement->offload && statement->kind != STMT_ACC) covers = rewrite_offloaded(statement);
  if (statement->borrows_copies) borrow_device_copies(statement);
  if (!work->replaces && !stop_if_device_only(statement, is_action)) rewrite_simple(statement);
  return covers;
}

// `if (c) action` becomes a construct if the action needs statements around it.
static void rewrite_action(Stmt *owner) {
  Stmt *action = owner->body.items[0];
  begin_work(action->scope, span_location(action->span));
  if (rewrite_own(action, true)) end_cover();
  if (!has_work()) return;
  close_work(action);
  Edit *edit = edit_of(owner);
  add_lines(edit, SLOT_AFTER, opening_lines());
  if (!work->replaces) add_lines(edit, SLOT_AFTER, rendered(action->span));
  add_lines(edit, SLOT_AFTER, closing_lines());
  add_lines(edit, SLOT_AFTER, "end if");
  splice(action->span, "then");
}

// An ELSE IF that needs statements before it becomes an IF nested in an ELSE.
static void rewrite_branches(Stmt *construct) {
  StringList closings = {0};
  FOR_EACH(branch, construct->branches) {
    begin_work(construct->scope, span_location(branch->span));
    if (construct->kind == STMT_IF && branch->left) prepare_condition(branch);
    if (construct->kind == STMT_IF && branch->left) read_condition(branch->left->term);
    FOR_EACH(value, branch->exprs) read_value(value->term);
    replace_half_type(branch->type);
    if (has_work() && construct->kind == STMT_IF && branch->left) {
      close_work(construct);
      splice(branch->span, "else\n%s\nif (%s) then", opening_lines(), text_of(branch->left->term));
      PUSH(closings, format("end if\n%s", closing_lines()));
    } else if (closings.count) {
      splice(branch->span, "%s", branch->left ? format("else if (%s) then", text_of(branch->left->term)) : "else");
    }
    rewrite_statements(branch->body);
  }
  for (int i = closings.count - 1; i >= 0; i--) add_lines(edit_ahead_of(construct->end), SLOT_AFTER, closings.items[i]);
}

static void rewrite_while(Stmt *loop) {
  begin_work(loop->scope, span_location(loop->span));
  prepare_condition(loop);
  read_condition(loop->right->term);
  if (!has_work()) return;
  close_work(loop);
  add_lines(edit_of(loop), SLOT_AFTER, format("%s\nif (.not. (%s)) exit", opening_lines(), text_of(loop->right->term)));
  add_lines(edit_of(loop), SLOT_AFTER, closing_lines());
  splice(loop->right->span, ".true.");
}

static bool find_calls(Stmt *statement, void *found) {
  TermList terms = statement_terms(statement);
  FOR_EACH(term, terms) *(bool *)found |= calls_procedure(term);
  return !*(bool *)found;
}

// The device cannot change in a loop that calls nothing, so its guards need to run only once.
static bool keeps_device(Stmt *loop) {
  bool calls = false;
  if (loop->kind == STMT_DO) walk_statements(only(loop), find_calls, &calls);
  return loop->kind == STMT_CONCURRENT || (loop->kind == STMT_DO && !calls);
}

static bool hoist_guard(Term *term, void *hoisted) {
  if (term->kind != TERM_SYMBOL || !map_get(&work->guarded, term->symbol) || map_get(&hoisted_guards, term->symbol))
    return true;
  map_put(&hoisted_guards, term->symbol, term->symbol);
  PUSH(*(SymbolList *)hoisted, term->symbol);
  return true;
}

static void rewrite_body(Stmt *statement) {
  if (statement->kind == STMT_IF && !statement->end) {
    rewrite_action(statement);
    return;
  }
  if (statement->kind == STMT_WHERE || statement->kind == STMT_FORALL) return;
  if (statement->kind == STMT_DO && statement->right) rewrite_while(statement);
  if (statement->kind == STMT_BLOCK) rewrite_specifications(statement->inner_scope, statement->body);
  rewrite_statements(statement->body);
  if (statement->kind == STMT_BLOCK) wait_at_end_of_block(statement);
  rewrite_branches(statement);
  // A loop cannot end on a statement that has become several.
  const Stmt *last = last_statement(statement);
  if (statement->do_label.end > statement->do_label.begin && !statement->end && is_edited(last)) {
    blank_out(statement->do_label);
    add_lines(edit_of(last), SLOT_AFTER, "end do");
  }
}

// `is_directed`: an OpenMP directive applies to it, so nothing may come between them.
static void rewrite_statement(Stmt *statement, bool is_directed) {
  begin_work(statement->scope, span_location(statement->span));
  SymbolList hoisted = {0};
  if (is_directed || keeps_device(statement)) {
    guard_all(only(statement));
    if (work->guarded.count) walk_terms(only(statement), hoist_guard, &hoisted);
    if (is_directed) work->before.count = 0;
  }
  bool covers = rewrite_own(statement, false);
  if (!work->replaces) keep_outer_index(statement);
  Work *own = work;
  if (has_work()) {
    close_work(statement);
    add_lines(edit_of(statement), SLOT_BEFORE, opening_lines());
  }
  if (own->replaces) remove_statement(statement);
  if (!own->replaces) rewrite_body(statement);
  if (covers) end_cover();
  work = own;
  if (has_work()) add_lines(edit_of(last_statement(statement)), SLOT_AFTER, closing_lines());
  FOR_EACH(symbol, hoisted) map_put(&hoisted_guards, symbol, NULL);
}

void rewrite_statements(StmtList list) {
  const Stmt *previous = NULL;
  const Stmt *workshare = NULL;
  bool makes_calls = false;
  FOR_EACH(statement, list) {
    if (is_openmp(statement)) prepare_openmp(list, statement_index);
    bool is_directed = previous && is_openmp(previous) && !starts_with_word(previous, "end") &&
                       !starts_with_word(previous, "section") &&
                       (statement->kind == STMT_DO || starts_with_word(previous, "atomic"));
    if (statement->kind == STMT_FORMAT) mend_format_statement(statement);
    if (is_executable(statement)) rewrite_statement(statement, is_directed);
    // A BLOCK just after a directive would be all that it governs.
    if (previous && is_openmp(previous) && !is_directed && is_executable(statement) && has_work())
      add_lines(edit_ahead_of(statement), SLOT_BEFORE, "continue");
    send_last_values_home(statement);
    makes_calls |= workshare && is_executable(statement) && has_work();
    if (is_workshare(statement)) {
      if (makes_calls) leave_to_one_thread(workshare, statement);
      workshare = starts_with_word(statement, "end") ? NULL : statement;
      makes_calls = false;
    }
    previous = statement;
  }
}
