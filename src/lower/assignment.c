// Assignment, plain and under WHERE. The whole right side counts as read before anything is stored.
#include "lower/constant.h"

// Allocatable components of one variable are either the same array or apart.
static bool moves_in_step(const Term *a, const Term *b) {
  if (!a || !b) return false;
  bool are_components = a->kind == TERM_COMPONENT && b->kind == TERM_COMPONENT && whole_symbol(a) && whole_symbol(b);
  if (are_components && root_symbol(a) == root_symbol(b) && !has(a->symbol, ATTR(POINTER)) &&
      !has(b->symbol, ATTR(POINTER)))
    return true;
  return are_in_step(a, b);
}

static bool share_memory(const Origin *a, const Origin *b) {
  return a && b && (a == b || (a->may_alias && b->may_alias) || a->aliases_all || b->aliases_all);
}

// An elemental function may read its host's variables, or a module's, without being given them.
static bool reads_unseen(Term *call, const Operand *target) {
  Effects effects = {0};
  add_term_effects(&effects, call);
  return target->designator ? is_used_by_callee(&effects, place_of(target->designator)) : effects.outside.count;
}

bool may_overlap(const Operand *target, const Operand *source) {
  FOR_EACH(argument, source->arguments)
    if (argument && may_overlap(target, argument)) return true;
  if (source->term && source->term->kind == TERM_CALL && reads_unseen(source->term, target)) return true;
  return source->rank && share_memory(target->origin, source->origin) &&
         !moves_in_step(target->designator, source->designator);
}

// The type-bound procedure that assigning an object must use for this component, or NULL.
static Symbol *bound_assignment(Symbol *component) {
  for (const Symbol *type = component->type.derived; type && !has(component, ATTR(POINTER)); type = type->parent)
    FOR_EACH(generic, type->bindings)
      FOR_EACH(specific, generic->specifics) {
        Symbol *binding =
            equal(generic->name, "assignment(=)") ? find_binding(component->type.derived, specific->name) : NULL;
        Symbol *procedure = binding && binding->target ? bound_procedure(binding) : NULL;
        const Scope *interface = procedure ? procedure_interface(procedure) : NULL;
        bool fits = interface && interface->dummies.count == 2;
        for (int i = 0; fits && i < 2; i++) {
          Symbol *dummy = interface->dummies.items[i];
          fits = dummy && accepts_type(dummy, component->type) &&
                 (dummy->rank == component->rank || procedure_attributes(procedure) & ATTR(ELEMENTAL));
        }
        if (fits) return procedure;
      }
  return NULL;
}

static bool has_bound_assignment(Symbol *component) { return bound_assignment(component) != NULL; }

static void check_copyable(const Operand *target) {
  if (has_allocatable_component(target->type))
    refuse(NOWHERE,
           "device code cannot copy %s, which has allocatable components, except from a variable to a plain local one",
           type_name(target->type));
}

void check_assignable(const Operand *target) {
  check_copyable(target);
  if (any_component(target->type, has_bound_assignment))
    refuse(NOWHERE, "a component of %s has a defined assignment, so device code must assign it in a DO loop",
           type_name(target->type));
}

static bool needs_own_assignment(Type type) {
  return has_allocatable_component(type) || any_component(type, has_bound_assignment);
}

static void assign_components(const Term *left, const Operand *target, const Operand *source, int depth);

static void assign_component(const Term *left, Symbol *component, Operand *to, Operand *from, int depth) {
  Symbol *procedure = bound_assignment(component);
  if (procedure)
    call_with(NEW(Term, .kind = TERM_CALL, .symbol = procedure, .scope = left->scope, .source = left->source),
              (OperandList){(Operand *[]){to, from}, 2, 2});
  else if (needs_own_assignment(component->type))
    assign_components(left, to, from, depth + 1);
  else
    assign(to, from);
}

// The two must not overlap.
static void assign_components(const Term *left, const Operand *target, const Operand *source, int depth) {
  enum { DEEPEST = 8 };
  if (depth > DEEPEST) refuse(NOWHERE, "device code cannot copy %s, which is nested too deeply", type_name(left->type));
  IrExpr **index = open_nest(target);
  const Operand *to_object = element(target, index), *from_object = element(source, index);
  FOR_EACH(component, target->type.derived->components) {
    Operand *to = component_of(to_object, component), *from = component_of(from_object, component);
    if (has(component, ATTR(POINTER))) {
      ir_assign(to->descriptor, from->descriptor);
      continue;
    }
    if (to->descriptor) release_components(to);
    if (to->descriptor) release(to);
    ir_open_if(to->descriptor ? ir_binary(from->address, "!=", ir_long(0)) : ir_int(1));
    if (to->descriptor) reallocate(to, from);
    assign_component(left, component, to, from, depth);
    ir_close();
  }
  close_nest(target);
  mark_written(target);
}

// Whether one variable goes to a local one that nothing else can reach, whose old components can thus be freed first.
static bool fills_own_variable(const Term *left, const Term *right) {
  const Symbol *to = root_symbol(left), *from = root_symbol(right);
  if (!to || !from || !is_variable(right) || to == from || to->selector || from->selector) return false;
  for (const Term *part = left; part->kind != TERM_SYMBOL; part = operand(part, 0))
    if (part->kind == TERM_COMPONENT && has(part->symbol, ATTR(POINTER))) return false;
  return is_thread_local(to) && unit_scope(to->owner) == unit_scope(left->scope) && !to->is_dummy && !to->is_result &&
         !to->cray_pointer && !has(to, ATTR(POINTER) | ATTR(TARGET) | ATTR(SHARED) | ATTR(ALLOCATABLE));
}

static void lower_defined_assignment(Term *call) {
  OperandList sides = {0};
  FOR_EACH(side, call->operands) PUSH(sides, side ? evaluate(side) : NULL);
  assert(sides.count >= 2 && sides.items[0] && sides.items[1]);
  const Operand *target = sides.items[0];
  Operand *source = sides.items[1];
  bool may_change = target->rank ? may_overlap(target, source) : share_memory(target->origin, source->origin);
  if (may_change && !has_allocatable_component(source->type)) sides.items[1] = copy_of(source, source->type);
  call_with(call, sides);
}

// Whether device code may have declared the object. The components of the host's objects keep their shapes.
static bool may_be_local(const Symbol *root) {
  if (root && root->selector) return may_be_local(root_symbol(root->selector));
  if (!root) return false;
  if (!is_thread_local(root)) return !frame->loop && !root->is_dummy && unit_scope(root->owner) == frame->scope;
  return !root->is_dummy || !root->owner->procedure || !is_kernel(root->owner->procedure->attributes);
}

// Only the host can give its own arrays another shape.
static void stop_unless_same_shape(const Term *left, const Operand *target, const Operand *source) {
  IrExpr *differs = ir_int(0);
  for (int i = 0; i < target->rank; i++)
    differs = ir_binary(differs, "||", ir_binary(extent_of(target, i), "!=", extent_of(source, i)));
  ir_open_if(differs);
  const char *message = format(
      "this assignment would reallocate '%s', which the device cannot do: allocate it beforehand", term_text(left));
  ir_do(IR_BUILTIN(ir_void(), "fail", ir_thread(), site(), c_text(message)));
  ir_close();
}

void lower_assignment(Stmt *statement) {
  if (statement->call) {
    lower_defined_assignment(statement->call);
    return;
  }
  Term *left = statement->left->term;
  Operand *source = evaluate(statement->right->term);
  Operand *target = evaluate(left);
  if (!fills_own_variable(left, statement->right->term)) check_copyable(target);
  bool by_components = needs_own_assignment(target->type);
  const Symbol *whole = whole_symbol(left);
  bool takes_shape = !rules_of(frame->scope)->never_reallocates && whole && has(whole, ATTR(ALLOCATABLE)) &&
                     source->rank == target->rank;
  bool reallocates =
      takes_shape && target->descriptor && (whole->kind == SYMBOL_VARIABLE || may_be_local(root_symbol(left)));
  if (takes_shape && !reallocates && mapped_loop) stop_unless_same_shape(left, target, source);
  if (frame->loop) source = note_buffered_store(left, target, source);
  if (target->rank && !source->rank) source = snapshot(source);
  if (by_components || (reallocates && left->kind == TERM_SYMBOL) || may_overlap(target, source))
    source = copy_of(source, source->type);
  if (reallocates && left->kind == TERM_COMPONENT) mark_written(evaluate(operand(left, 0)));
  if (reallocates) reallocate(target, source);
  if (by_components) assign_components(left, target, source, 0);
  if (!by_components) assign(target, source);
}

static void open_masked(const Operand *mask, IrExpr **index) { ir_open_if(truth(element(mask, index))); }

static void assign_masked(const Operand *to, const Operand *from, const Operand *mask) {
  if (to->rank != mask->rank) refuse(NOWHERE, "this array differs in rank from the mask of its WHERE");
  IrExpr **index = open_nest(mask);
  open_masked(mask, index);
  assign(element(to, index), element(from, index));
  ir_close();
  close_nest(mask);
}

static void call_masked(Term *call, const Operand *to, const Operand *from, const Operand *mask) {
  if (to->rank != mask->rank || !(procedure_attributes(call->symbol) & ATTR(ELEMENTAL)))
    refuse(NOWHERE, "a defined assignment in a WHERE must be elemental, and have the rank of the mask");
  IrExpr **index = open_nest(mask);
  open_masked(mask, index);
  apply_call(call, (OperandList){(Operand *[]){element(to, index), element(from, index)}, 2, 2});
  ir_close();
  close_nest(mask);
}

static void lower_masked(StmtList body, const Operand *mask);

// `pending` holds the elements that no branch has taken yet; this branch takes those for which its own mask holds.
static void lower_where_branch(const Stmt *branch, const Operand *pending, const Operand *own) {
  Type flag = pending->type;
  Operand *control = temporary(flag, NULL, pending->rank, pending->dimensions);
  assign(control, value_operand(flag, ir_number(I1, 0)));
  assign_masked(control, own ? own : value_operand(flag, ir_number(I1, 1)), pending);
  assign_masked(pending, value_operand(flag, ir_number(I1, 0)), control);
  lower_masked(branch->body, control);
}

static void lower_where_within(const Stmt *statement, const Operand *outer) {
  Type flag = type_of(TYPE_LOGICAL, 1);
  const Operand *first = evaluate(statement->left->term);
  if (!first->rank) refuse(NOWHERE, "the mask of a WHERE must be an array");
  Operand *pending = temporary(flag, NULL, first->rank, first->dimensions);
  assign(pending, outer ? outer : value_operand(flag, ir_number(I1, 1)));
  lower_where_branch(statement, pending, first);
  FOR_EACH(branch, statement->branches)
    lower_where_branch(branch, pending, branch->left ? evaluate(branch->left->term) : NULL);
}

static void lower_masked(StmtList body, const Operand *mask) {
  FOR_EACH(statement, body) {
    ir_cursor.loc = span_location(statement->span);
    if (statement->kind == STMT_WHERE) {
      lower_where_within(statement, mask);
      continue;
    }
    if (statement->kind != STMT_ASSIGN) refuse(NOWHERE, "a WHERE may hold only assignments and other WHEREs");
    Operand *source = evaluate(statement->right->term);
    Operand *target = evaluate(statement->left->term);
    if (!source->rank) source = snapshot(source);
    if (may_overlap(target, source)) {
      Operand *copy = temporary(source->type, source->length, mask->rank, mask->dimensions);
      assign_masked(copy, source, mask);
      source = copy;
    }
    if (statement->call) {
      call_masked(statement->call, target, source, mask);
      continue;
    }
    check_assignable(target);
    assign_masked(target, source, mask);
  }
}

void lower_where(Stmt *statement) { lower_where_within(statement, NULL); }
