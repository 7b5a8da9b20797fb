// Resolving executable statements, and the walk over a whole file.
#include "sema/internal.h"

#include <ctype.h>

static void resolve_list(Scope *scope, StmtList list);

static void resolve_optional(Scope *scope, Expr *expr) {
  if (expr) resolve(scope, expr);
}

static void resolve_parts(Scope *scope, Stmt *statement) {
  resolve_optional(scope, statement->left);
  resolve_optional(scope, statement->right);
  FOR_EACH(expr, statement->exprs) resolve(scope, expr);
  FOR_EACH(expr, statement->specifiers) {
    // A namelist group is not a variable, and must not be implicitly declared as one.
    bool may_be_group = statement->kind == STMT_IO && expr->kind == EXPR_NAME && !lookup(scope, expr->text) &&
                        (!expr->keyword || equal(expr->keyword, "nml"));
    if (!may_be_group) resolve(scope, expr);
  }
}

static void resolve_chevrons(Scope *scope, Chevrons *chevrons) {
  if (!chevrons) return;
  resolve_optional(scope, chevrons->grid);
  resolve_optional(scope, chevrons->block);
  resolve_optional(scope, chevrons->bytes);
  resolve_optional(scope, chevrons->stream);
}

static bool is_inside(const Scope *scope, const Scope *outer) {
  while (scope && scope != outer) scope = scope->parent;
  return scope != NULL;
}

static void check_target(const Term *target) {
  const Symbol *root = root_symbol(target);
  bool through_pointer = false;
  for (const Term *part = target; part && part->kind != TERM_SYMBOL; part = operand(part, 0))
    through_pointer |= part->kind == TERM_COMPONENT && has(part->symbol, ATTR(POINTER) | ATTR(DEVICE));
  if (target->kind == TERM_UNKNOWN || target->kind == TERM_CALL) return;
  if (!root || !is_variable(target)) {
    error_at(term_location(target), "'%s' is not a variable, so it cannot be assigned to", term_text(target));
  } else if (target->scope->is_device && has(root, ATTR(CONSTANT) | ATTR(TEXTURE))) {
    error_at(term_location(target), "'%s' is %s data, which device code can only read", root->spelling,
             has(root, ATTR(CONSTANT)) ? "CONSTANT" : "TEXTURE");
  } else if ((root->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT) | ATTR(POINTER))) == ATTR(INTENT_IN) &&
             !through_pointer) {
    error_at(term_location(target), "'%s' is INTENT(IN), so it cannot be assigned to", root->spelling);
  } else if ((root->attributes & (ATTR(PROTECTED) | ATTR(POINTER))) == ATTR(PROTECTED) && !through_pointer &&
             !is_inside(target->scope, root->owner)) {
    error_at(term_location(target), "'%s' is PROTECTED, so only its own module can assign to it", root->spelling);
  }
}

static bool check_index_untouched(Stmt *statement, void *index) {
  const Expr *target = statement->kind == STMT_ASSIGN ? statement->left : NULL;
  if (statement->kind == STMT_DO && statement->left) target = statement->left->variable;
  if (target && target->term && target->term->kind == TERM_SYMBOL && target->term->symbol == index)
    error_at(span_location(target->span), "'%s' counts a loop around this statement, so it cannot be changed here",
             term_text(target->term));
  return true;
}

// What an intrinsic or a procedure with INTENT(OUT) writes to.
static bool check_written_arguments(Term *call, void *unused) {
  (void)unused;
  const Scope *interface = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  FOR_EACH(actual, call->operands) {
    const Symbol *dummy =
        interface && actual_index < interface->dummies.count ? interface->dummies.items[actual_index] : NULL;
    bool is_written = (dummy && has(dummy, ATTR(INTENT_OUT))) ||
                      (call->kind == TERM_INTRINSIC && call->intrinsic->flags & ATOMIC && !actual_index);
    const Symbol *root = is_written && actual ? root_symbol(actual) : NULL;
    if (root && has(root, ATTR(CONSTANT) | ATTR(TEXTURE))) check_target(actual);
  }
  return true;
}

static void resolve_assignment(Scope *scope, Stmt *statement) {
  Term *left = resolve(scope, statement->left);
  Term *right = resolve(scope, statement->right);
  bool typed = left->type.class != TYPE_UNKNOWN && right->type.class != TYPE_UNKNOWN;
  if (left->type.class == TYPE_DERIVED || right->type.class != left->type.class ||
      (right->rank && right->rank != left->rank))
    statement->call = resolve_defined_operation(scope, statement->left, name_of("assignment(=)"), left, right);
  bool ours = scope->is_device || scope->may_be_offloaded || is_device_space(term_space(left)) ||
              is_device_space(term_space(right));
  if (statement->call || !ours) return;
  check_target(left);
  const Symbol *whole = whole_symbol(left);
  bool takes_shape = whole && has(whole, ATTR(ALLOCATABLE));
  if (!can_assign(left->type, right->type) && !left->type.polymorphic) {
    error_at(term_location(right), "'%s' is %s, which cannot be assigned to '%s', which is %s", term_text(right),
             type_name(right->type), term_text(left), type_name(left->type));
  } else if (typed && right->rank && (left->rank != right->rank || (!takes_shape && !conforms(left, right)))) {
    error_at(term_location(right), "'%s' differs in shape from '%s'", term_text(right), term_text(left));
  }
}

static Symbol *associate(Scope *inner, Name name, Expr *selector) {
  Symbol *symbol = add_symbol(inner, SYMBOL_VARIABLE, name, (Span){0});
  symbol->loc = span_location(selector->span);
  symbol->selector = selector->term;
  symbol->type = selector->term->type;
  symbol->rank = selector->term->rank;
  symbol->form = symbol->rank ? FORM_ASSUMED_SHAPE : FORM_SCALAR;
  symbol->is_complete = true;
  return symbol;
}

static void resolve_select_type(Scope *scope, Stmt *statement) {
  Expr *selector = statement->left;
  resolve(scope, selector);
  Name name = selector->keyword || selector->kind != EXPR_NAME ? selector->keyword : selector->text;
  FOR_EACH(branch, statement->branches) {
    branch->scope = scope;
    branch->inner_scope = new_scope(SCOPE_CONSTRUCT, scope, NULL);
    Symbol *symbol = name ? associate(branch->inner_scope, name, selector) : NULL;
    int64_t rank;
    if (symbol && branch->type) symbol->type = resolve_type(scope, branch->type);
    if (symbol && branch->exprs.count)
      symbol->rank = fold_integer(resolve(scope, branch->exprs.items[0]), &rank) && rank >= 0 && rank <= CUFC_MAX_RANK
                         ? (int)rank
                         : 1;
    resolve_list(branch->inner_scope, branch->body);
  }
}

static Scope *open_concurrent(Scope *scope, Stmt *statement) {
  Scope *inner = new_scope(SCOPE_CONSTRUCT, scope, NULL);
  inner->may_be_offloaded |= statement->kind == STMT_CONCURRENT && sema_options.offloads_concurrent;
  FOR_EACH(control, statement->exprs) {
    Term *term = resolve_loop_control(inner, control, true);
    if (statement->type) term->symbol->type = resolve_type(scope, statement->type);
  }
  FOR_EACH(clause, statement->clauses) {
    FOR_EACH(variable, clause.variables) {
      const Term *term = resolve(scope, variable);
      if (starts_with(clause.name, "local") && !(term->kind == TERM_SYMBOL && is_variable(term)) && !scope->is_loaded)
        error_at(term_location(term), "'%s' is not the name of a variable that is known here", term_text(term));
    }
  }
  resolve_optional(inner, statement->left);
  return inner;
}

static bool calls_host(Scope *scope, Expr *expr) {
  if (!expr) return false;
  Expr *callee = expr->kind == EXPR_APPLY ? expr->left : NULL;
  Symbol *procedure = callee && callee->kind == EXPR_NAME ? lookup(scope, callee->text) : NULL;
  if (callee && callee->kind == EXPR_MEMBER) {
    Type type = resolve(scope, callee->left)->type;
    Symbol *binding = type.class == TYPE_DERIVED ? find_binding(type.derived, callee->text) : NULL;
    procedure = binding && binding->target ? bound_procedure(binding) : NULL;
  }
  bool found = procedure && procedure->kind == SYMBOL_PROCEDURE && !procedure->statement &&
               !is_device_code(procedure_attributes(procedure));
  FOR_EACH(item, expr->items) found = found || calls_host(scope, item);
  return found || calls_host(scope, expr->left) || calls_host(scope, expr->right);
}

// The host evaluates the limits of all the loops that run side by side.
static void resolve_inner_limits(Scope *scope, const Stmt *outer, int64_t depth) {
  FOR_EACH(loop, outer->body) {
    if (depth < 2 || loop->kind != STMT_DO || !loop->left) continue;
    Expr *limits[] = {loop->left->left, loop->left->right, loop->left->step};
    for (int i = 0; i < COUNT_OF(limits); i++)
      if (calls_host(scope, limits[i])) resolve(scope, limits[i]);
    resolve_inner_limits(scope, loop, depth - 1);
  }
}

static Scope *open_kernel_loop(Scope *scope, Stmt *statement) {
  if (scope->is_device) error_at(span_location(statement->span), "a kernel loop cannot stand in device code");
  resolve_optional(scope, statement->left);
  resolve_chevrons(scope, statement->chevrons);
  FOR_EACH(clause, statement->clauses) {
    FOR_EACH(variable, clause.variables) resolve(scope, variable);
  }
  // The host evaluates the limits of the outermost loop, so they may call its procedures.
  const Stmt *outermost = statement->body.items[0];
  if (outermost->kind == STMT_DO) resolve_optional(scope, outermost->left);
  int64_t depth;
  if (statement->left && fold_integer(statement->left->term, &depth)) resolve_inner_limits(scope, outermost, depth);
  FOR_EACH(control, outermost->exprs) {
    resolve_optional(scope, control->left);
    resolve_optional(scope, control->right);
    resolve_optional(scope, control->step);
  }
  Scope *inner = new_scope(SCOPE_CONSTRUCT, scope, NULL);
  inner->is_device = true;
  return inner;
}

// A statement that did not parse is the host compiler's business unless it has something of ours in it.
static bool mentions_device(Scope *scope, const Stmt *statement) {
  static const char *const words[] = {"device", "managed", "pinned", "constant", "shared", "attributes"};
  const char *text = span_text(statement->span);
  if (statement->span.statement->sentinel == SENTINEL_CUF || strstr(text, "<<<")) return true;
  for (const char *at = text; *at; at++) {
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
    if (!length) continue;
    Name name = name_from(at, length);
    Symbol *symbol = lookup(scope, name);
    if (symbol && symbol_space(symbol) != SPACE_HOST) return true;
    for (int i = 0; i < COUNT_OF(words); i++)
      if (!symbol && equal(name, words[i])) return true;
    at += length - 1;
  }
  return false;
}

static bool holds_device_work(Scope *scope, const Stmt *statement) {
  bool found = statement->kind == STMT_ACC || statement->directive || mentions_device(scope, statement);
  FOR_EACH(inner, statement->body) found = found || holds_device_work(scope, inner);
  FOR_EACH(branch, statement->branches) found = found || holds_device_work(scope, branch);
  return found;
}

// What is in a construct whose first statement did not parse cannot be resolved, so no later stage may see it.
static void report_invalid(Scope *scope, Stmt *statement) {
  if (statement->kind != STMT_INVALID) return;
  if (scope->is_device || scope->may_be_offloaded || holds_device_work(scope, statement))
    error_at(source_location(statement->span.statement, statement->problem_at), "%s", statement->problem);
  if (statement->body.count || statement->branches.count) unit_scope(scope)->has_jumps = true;
  statement->body = statement->branches = (StmtList){0};
}

// A kernel loop takes host variables along; a kernel or device procedure cannot.
static bool check_reachable(Term *term, void *unused) {
  (void)unused;
  if (term->kind == TERM_INTRINSIC && fold(term)) return false;
  Symbol *symbol = term->kind == TERM_SYMBOL ? term->symbol : NULL;
  if (!symbol || symbol->kind != SYMBOL_VARIABLE || symbol->owner->is_device || device_can_reach(symbol_space(symbol)))
    return true;
  error_at(term_location(term), "'%s' is a host variable, which device code cannot reach", symbol->spelling);
  note_at(symbol->loc, "give it the CONSTANT, DEVICE or MANAGED attribute here, or pass it as an argument");
  return true;
}

static bool may_jump(const Stmt *statement) {
  FOR_EACH(item, statement->specifiers)
    if (equal(item->keyword, "err") || equal(item->keyword, "end") || equal(item->keyword, "eor")) return true;
  for (int i = 0; statement->kind == STMT_CALL && i < statement->left->items.count; i++)
    if (statement->left->items.items[i]->kind == EXPR_STAR) return true;
  return statement->labels.count;
}

static void check_subroutine(const Term *call) {
  const Scope *interface = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  if (interface && interface->result)
    error_at(term_location(call), "'%s' is a function, so it needs no CALL: assign its result", call->symbol->spelling);
}

static void resolve_statement(Scope *scope, Stmt *statement) {
  statement->scope = scope;
  report_invalid(scope, statement);
  if (statement->kind == STMT_TYPE) {
    FOR_EACH(member, statement->body) report_invalid(scope, member);
  }
  if (statement->kind == STMT_DATA && scope->is_device) {
    FOR_EACH(list, statement->exprs) {
      FOR_EACH(item, list->items) resolve(scope, item);
    }
  }
  if (statement->kind == STMT_ACC_DECLARATION) resolve_clauses(scope, statement);
  if (!is_executable(statement)) {
    FOR_EACH(member, statement->body)
      if (is_executable(member))
        error_at(span_location(member->span), "an executable statement cannot stand within the definition at line %d",
                 span_location(statement->span).line);
    return;
  }
  if (statement->directive) resolve_clauses(scope, statement->directive);
  unit_scope(scope)->has_jumps |= may_jump(statement);
  switch (statement->kind) {
  case STMT_ASSIGN: resolve_assignment(scope, statement); break;
  case STMT_CALL:
    statement->left->term = resolve_call(scope, statement->left, true);
    if (scope->is_device) check_subroutine(statement->left->term);
    resolve_chevrons(scope, statement->chevrons);
    check_launch(statement);
    break;
  case STMT_SELECT_TYPE: resolve_select_type(scope, statement); return;
  case STMT_CONCURRENT:
  case STMT_FORALL: statement->inner_scope = open_concurrent(scope, statement); break;
  case STMT_ACC: statement->inner_scope = open_openacc(scope, statement); break;
  case STMT_KERNEL_LOOP: statement->inner_scope = open_kernel_loop(scope, statement); break;
  case STMT_ASSOCIATE:
    resolve_parts(scope, statement);
    statement->inner_scope = new_scope(SCOPE_CONSTRUCT, scope, NULL);
    FOR_EACH(selector, statement->exprs) associate(statement->inner_scope, selector->keyword, selector);
    break;
  case STMT_BLOCK:
    statement->inner_scope = new_scope(SCOPE_BLOCK, scope, NULL);
    statement->inner_scope->block = statement;
    declare_specifications(statement->inner_scope, statement->body);
    check_declarations(statement->inner_scope);
    break;
  default: resolve_parts(scope, statement); break;
  }
  Symbol *pointer = statement->kind == STMT_POINTER_ASSIGN ? last_symbol(statement->left->term) : NULL;
  if (pointer && is_variable(statement->right->term))
    pointer->points_at_parts |=
        is_part_of_elements(statement->right->term) || last_symbol(statement->right->term)->points_at_parts;
  if (!scope->is_device && !scope->may_be_offloaded) check_host_statement(statement);
  TermList terms = unit_scope(scope)->is_device ? statement_terms(statement) : (TermList){0};
  FOR_EACH(term, terms) walk_term(term, check_reachable, NULL);
  FOR_EACH(term, terms) walk_term(term, check_written_arguments, NULL);
  resolve_list(statement->inner_scope ? statement->inner_scope : scope, statement->body);
  if (scope->is_device && statement->kind == STMT_DO && statement->left)
    walk_statements(statement->body, check_index_untouched, statement->left->term->symbol);
  resolve_list(scope, statement->branches);
}

static void resolve_list(Scope *scope, StmtList list) {
  FOR_EACH(statement, list) resolve_statement(scope, statement);
}

void resolve_body(Scope *scope) {
  if (scope->is_resolved) return;
  check_declarations(scope);
  scope->is_resolved = true;
  FOR_EACH(expr, scope->unit->launch_bounds) resolve(scope, expr);
  FOR_EACH(expr, scope->unit->cluster_dims) resolve(scope, expr);
  resolve_optional(scope, scope->unit->binding_label);
  resolve_list(scope, scope->unit->body);
}

static void analyze_unit(Unit *unit);

static bool analyze_interfaces(Stmt *statement, void *unused) {
  (void)unused;
  FOR_EACH(body, statement->units) analyze_unit(body);
  return statement->kind != STMT_INTERFACE;
}

static void analyze_unit(Unit *unit) {
  if (!unit->scope) declare_unit(unit, NULL);
  resolve_body(unit->scope->procedure ? procedure_interface(unit->scope->procedure) : unit->scope);
  walk_statements(unit->body, analyze_interfaces, NULL);
  FOR_EACH(contained, unit->units) analyze_unit(contained);
}

void sema_analyze(File *file, const SemaOptions *options) {
  sema_options = *options;
  Scope *outside = new_scope(SCOPE_CONSTRUCT, NULL, NULL);
  FOR_EACH(unit, file->units) {
    if (unit->kind != UNIT_SUBROUTINE && unit->kind != UNIT_FUNCTION) continue;
    define_external(declare_procedure(outside, unit));
    unit->scope->parent = NULL;
  }
  // All modules are declared first, since a call may look at an external procedure that uses a later one.
  FOR_EACH(unit, file->units)
    if (unit->kind == UNIT_MODULE || unit->kind == UNIT_SUBMODULE) declare_unit(unit, NULL);
  FOR_EACH(unit, file->units) analyze_unit(unit);
}
