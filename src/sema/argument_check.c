// Checking calls and launches: everything in device code, and in host code what concerns the device.
#include "sema/internal.h"

bool accepts_type(Symbol *dummy, Type actual) {
  Type type = complete(dummy)->type;
  if (type.class == TYPE_UNKNOWN || actual.class == TYPE_UNKNOWN || ignores(dummy, 't')) return true;
  if (type.class == TYPE_ANY || actual.class == TYPE_ANY) return true;
  if (actual.class == TYPE_BOZ) return type.class == TYPE_INTEGER;
  if (type.class != actual.class) return false;
  if (type.class == TYPE_DERIVED && type.polymorphic) return extends_type(actual.derived, type.derived);
  return same_type(type, actual) || (ignores(dummy, 'k') && type.class != TYPE_DERIVED);
}

// Another compiler's module may not tell the names of its specific procedures.
static const char *callee_name(const Term *call) {
  bool is_hidden = call->generic && (call->generic->owner->is_library || starts_with(call->symbol->name, "cufc_"));
  return (is_hidden ? call->generic : call->symbol)->spelling;
}

static bool needs_interface(const Symbol *dummy) {
  return dummy->form == FORM_ASSUMED_SHAPE || has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE));
}

static void check_memory(const Term *call, Symbol *dummy, const Term *actual) {
  const char *callee = callee_name(call);
  Space wanted = symbol_space(dummy);
  Space given = term_space(actual);
  if (has(dummy, ATTR(VALUE)) || ignores(dummy, 'd') || actual->type.class == TYPE_UNKNOWN || may_be_managed(actual))
    return;
  if (is_kernel(procedure_attributes(call->symbol))) {
    // An expression is copied to a device temporary. Pinned memory is mapped into the device's address space.
    if (given != SPACE_HOST || !is_variable(actual)) return;
    error_at(term_location(actual), "'%s' is in host memory, which kernel '%s' cannot reach through its argument '%s'",
             term_text(actual), callee, dummy->spelling);
    if (!dummy->rank) note_at(dummy->loc, "give '%s' the VALUE attribute here", dummy->spelling);
    const Symbol *variable = last_symbol(actual);
    if (dummy->rank) note_at(variable->loc, "give '%s' the DEVICE or MANAGED attribute here", variable->spelling);
    return;
  }
  // To OpenACC a name in USE_DEVICE is an ordinary variable with the device's address.
  bool takes_anything =
      (is_variable(actual) && root_symbol(actual)->viewed) || dummy->owner->is_library ||
      dummy->type.class == TYPE_ANY ||
      (dummy->owner->result && dummy->owner->is_foreign && starts_with(qualified_name(dummy->owner), "ieee_")) ||
      (call->generic && equal(call->generic->name, "mpi_sizeof"));
  if (is_device_space(given) && !device_can_reach(wanted) && !takes_anything) {
    error_at(term_location(actual), "'%s' is in device memory, but '%s' takes its argument '%s' from host memory",
             term_text(actual), callee, dummy->spelling);
    note_at(dummy->loc, "copy it to a host variable first, or give '%s' the DEVICE attribute here", dummy->spelling);
  }
  if (is_device_space(wanted) && given == SPACE_HOST && is_variable(actual))
    error_at(term_location(actual), "'%s' is in host memory, but '%s' takes its argument '%s' from device memory",
             term_text(actual), callee, dummy->spelling);
}

static void check_type_and_rank(const Term *call, Symbol *dummy, const Term *actual) {
  const char *callee = callee_name(call);
  if (actual->type.class == TYPE_UNKNOWN || actual->type.class == TYPE_ANY) return;
  if (!accepts_type(dummy, actual->type)) {
    error_at(term_location(actual), "'%s' is %s, but argument '%s' of '%s' is %s", term_text(actual),
             type_name(actual->type), dummy->spelling, callee, type_name(dummy->type));
    return;
  }
  bool by_sequence = dummy->form == FORM_EXPLICIT || dummy->form == FORM_ASSUMED_SIZE;
  bool starts_sequence = actual->rank || actual->kind == TERM_SUBSCRIPT || actual->type.class == TYPE_CHARACTER;
  bool any_rank =
      dummy->form == FORM_ASSUMED_RANK || ignores(dummy, 'r') || procedure_attributes(call->symbol) & ATTR(ELEMENTAL);
  if (!any_rank && (by_sequence ? !starts_sequence : dummy->rank != actual->rank))
    error_at(term_location(actual), "'%s' has rank %d, but argument '%s' of '%s' has rank %d", term_text(actual),
             actual->rank, dummy->spelling, callee, dummy->rank);
  if (has(dummy, ATTR(INTENT_OUT)) && !is_variable(actual) && actual->kind != TERM_CALL)
    error_at(term_location(actual), "'%s' is not a variable, but '%s' writes to its argument '%s'", term_text(actual),
             callee, dummy->spelling);
}

static bool check_caller(const Term *call, Attributes attributes) {
  const char *callee = callee_name(call);
  if (call->symbol->statement) return true;
  if (call->scope->is_device && !is_device_code(attributes)) {
    if (call->symbol->owner->is_library && equal(call->symbol->name, "c_f_pointer")) return false;
    if (!procedure_interface(call->symbol)) {
      error_at(term_location(call),
               "'%s' is not an array, an intrinsic of device code, or a procedure whose interface "
               "has ATTRIBUTES(DEVICE)",
               callee);
      return false;
    }
    error_at(term_location(call), "'%s' is a host procedure, which device code cannot call", callee);
    if (!call->symbol->owner->is_library)
      note_at(call->symbol->loc, "give it ATTRIBUTES(DEVICE) or ATTRIBUTES(HOST, DEVICE) here");
    return false;
  }
  if (!call->scope->is_device && !call->scope->may_be_offloaded && attributes & ATTR(DEVICE) &&
      !(attributes & ATTR(HOST))) {
    error_at(term_location(call), "'%s' is a device procedure, which host code cannot call", callee);
    note_at(call->symbol->loc, "give it ATTRIBUTES(HOST, DEVICE) here");
    return false;
  }
  return true;
}

void check_arguments(Term *call) {
  Attributes attributes = procedure_attributes(call->symbol);
  const Scope *interface = procedure_interface(call->symbol);
  if (!check_caller(call, attributes) || !interface) return;
  bool in_device_code = call->scope->is_device || call->scope->may_be_offloaded;
  FOR_EACH(actual, call->operands) {
    Symbol *dummy = interface->dummies.items[actual_index];
    if (!actual || !dummy || dummy->kind == SYMBOL_PROCEDURE) continue;
    bool on_device = is_device_space(symbol_space(complete(dummy)));
    if (!in_device_code && call->no_interface && on_device && needs_interface(dummy)) {
      error_at(term_location(call), "'%s' is called with no interface, but its argument '%s' is %s, which needs one",
               call->symbol->spelling, dummy->spelling,
               dummy->form == FORM_ASSUMED_SHAPE ? "an assumed-shape device array" : "a device pointer or allocatable");
      note_at(dummy->loc, "declared here; put '%s' in a module, or give the caller an interface block",
              call->symbol->spelling);
      return;
    }
    // With no interface, old codes pass one type for another on purpose.
    if (in_device_code || is_kernel(attributes) || (on_device && !call->no_interface))
      check_type_and_rank(call, dummy, actual);
    if (!in_device_code) check_memory(call, dummy, actual);
  }
}

static void check_launch_size(const Expr *expr, const char *what, bool may_be_dim3) {
  if (!expr || expr->term->type.class == TYPE_UNKNOWN) return;
  const Term *term = expr->term;
  if (term->rank || !(term->type.class == TYPE_INTEGER || term->type.class == TYPE_REAL ||
                      (may_be_dim3 && is_type_named(term->type, "dim3"))))
    error_at(term_location(term), "the %s of a launch must be an integer%s, but '%s' is %s%s", what,
             may_be_dim3 ? " or a type(dim3)" : "", term_text(term), term->rank ? "an array of " : "",
             type_name(term->type));
}

void check_launch(Stmt *statement) {
  const Term *call = statement->left->term;
  const Chevrons *chevrons = statement->chevrons;
  Location loc = term_location(call);
  bool known = call->kind == TERM_CALL && procedure_interface(call->symbol);
  bool kernel = known && is_kernel(procedure_attributes(call->symbol));
  if (kernel && !chevrons)
    error_at(loc, "'%s' is a kernel, so it needs a configuration: call %s<<<grid, block>>>(...)",
             call->symbol->spelling, call->symbol->spelling);
  if (!chevrons) return;
  if ((known && !kernel) || call->kind == TERM_INTRINSIC)
    error_at(loc, "'%s' is launched, but it has no ATTRIBUTES(GLOBAL)", span_text(statement->left->left->span));
  check_launch_size(chevrons->grid, "grid", true);
  check_launch_size(chevrons->block, "block", true);
  check_launch_size(chevrons->bytes, "shared memory size", false);
  check_launch_size(chevrons->stream, "stream", false);
  bool cooperative = known && procedure_attributes(call->symbol) & ATTR(GRID_GLOBAL);
  if (!chevrons->grid || !chevrons->block || chevrons->grid->kind == EXPR_LIST || chevrons->block->kind == EXPR_LIST ||
      chevrons->block->kind == EXPR_STAR || (chevrons->grid->kind == EXPR_STAR && !cooperative))
    error_at(span_location(chevrons->span), "a launch needs a grid and a block, each an integer or a type(dim3)");
}
