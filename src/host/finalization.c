// FINAL procedures run on the host, so kernels must have finished with a DEVICE object before it is finalized.
#include "host/internal.h"

static bool is_final_device_part(Symbol *component) {
  return !has(component, ATTR(POINTER)) && is_device_space(symbol_space(component)) && is_finalizable(component->type);
}

static bool needs_wait(Type type, bool is_on_device) {
  return is_on_device ? is_finalizable(type) : any_component(type, is_final_device_part);
}

static void wait_for(const Term *object) {
  if (object && is_variable(object) && needs_wait(object->type, is_device_space(term_space(object))))
    before("call @wait(%s)", call_site());
}

static bool wait_for_arguments(Term *call, void *unused) {
  (void)unused;
  if (is_intrinsic(call, "move_alloc")) wait_for(operand(call, 1));
  const Scope *interface = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  for (int i = 0; interface && i < call->operands.count; i++) {
    Symbol *dummy = interface->dummies.items[i];
    if (dummy && is_intent_out(dummy)) wait_for(operand(call, i));
  }
  return true;
}

void wait_for_locals(const Scope *scope) {
  FOR_EACH(symbol, scope->symbols)
    if (scope->kind != SCOPE_PROGRAM && symbol->kind == SYMBOL_VARIABLE && symbol->owner == scope &&
        !symbol->is_dummy && !symbol->selector && !has(symbol, ATTR(POINTER)) && !is_saved(symbol) &&
        needs_wait(complete(symbol)->type, is_device_space(symbol_space(symbol))))
      before("call @wait(%s)", call_site());
}

void wait_before_finalizing(Stmt *statement) {
  if (statement->kind == STMT_DEALLOCATE)
    FOR_EACH(item, statement->exprs) wait_for(item->term);
  if (statement->kind == STMT_CALL && !statement->chevrons) walk_term(statement->left->term, wait_for_arguments, NULL);
  bool jumps = statement->kind == STMT_RETURN || statement->kind == STMT_EXIT || statement->kind == STMT_CYCLE ||
               statement->kind == STMT_GOTO;
  for (const Scope *scope = statement->scope; jumps && !scope->unit; scope = scope->parent) wait_for_locals(scope);
}

void wait_at_end_of_block(const Stmt *block) {
  begin_work(block->inner_scope, span_location(block->end->span));
  wait_for_locals(block->inner_scope);
  if (has_work()) add_lines(edit_of(block->end), SLOT_BEFORE, format("%s\n%s", opening_lines(), closing_lines()));
}
