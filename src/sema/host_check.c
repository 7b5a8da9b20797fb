// Mistakes in host statements that touch device data. The host compiler never sees these statements as they were
// written, so it would accept them or describe the generated code.
#include "sema/internal.h"

static bool find_device_data(Term *term, void *found) {
  bool is_data = term->kind == TERM_SYMBOL || term->kind == TERM_COMPONENT;
  *(bool *)found |= is_data && has(term->symbol, CUDA_DATA_ATTRIBUTES);
  *(bool *)found |= is_data && is_device_space(term_space(term));
  return true;
}

static bool has_any(const Term *term, Attributes attributes) {
  const Symbol *whole = whole_symbol(term);
  return whole && has(whole, attributes);
}

// Static device data is allocatable in the output, where such a mistake would pass.
static void require(const Term *term, Attributes attributes, const char *user) {
  if (term && is_designator(term) && term_space(term) != SPACE_HOST && !has_any(term, attributes) &&
      !root_symbol(term)->selector)
    error_at(term_location(term), "'%s' is not ALLOCATABLE%s, which %s needs", term_text(term),
             attributes & ATTR(POINTER) ? " or a POINTER" : "", user);
}

static bool check_term(Term *term, void *unused) {
  (void)unused;
  if (term->mistake) error_at(term_location(term), "%s", term->mistake);
  if (is_intrinsic(term, "allocated")) require(operand(term, 0), ATTR(ALLOCATABLE) | ATTR(POINTER), "ALLOCATED");
  for (int i = 0; i < 2 && is_intrinsic(term, "move_alloc"); i++)
    require(operand(term, i), ATTR(ALLOCATABLE), "MOVE_ALLOC");
  Term *dim = term->kind == TERM_INTRINSIC && term->intrinsic->flags & REDUCES ? intrinsic_argument(term, "dim") : NULL;
  int64_t dimension;
  if (dim && fold_integer(dim, &dimension) && (dimension < 1 || dimension > operand(term, 0)->rank))
    error_at(term_location(dim), "DIM must lie between 1 and %d here", operand(term, 0)->rank);
  const Scope *interface = term->kind == TERM_CALL ? procedure_interface(term->symbol) : NULL;
  FOR_EACH(actual, term->operands) {
    const Symbol *dummy = interface ? interface->dummies.items[actual_index] : NULL;
    if (dummy && interface->is_library && actual && actual->type.class == TYPE_REAL && !actual->rank &&
        is_one_of(dummy->name, " count width height pitch dpitch spitch offset stream "))
      error_at(term_location(actual), "'%s' is %s, but argument '%s' must be an integer", term_text(actual),
               type_name(actual->type), dummy->spelling);
    if (dummy && has(dummy, ATTR(ALLOCATABLE) | ATTR(POINTER)) && interface->is_library)
      require(actual, ATTR(ALLOCATABLE) | ATTR(POINTER), (term->generic ? term->generic : term->symbol)->spelling);
    if (dummy && has(dummy, ATTR(ALLOCATABLE)) && !interface->is_library)
      require(actual, ATTR(ALLOCATABLE), format("argument '%s' of '%s'", dummy->spelling, term->symbol->spelling));
  }
  return true;
}

void report_mistakes(Term *term) { walk_term(term, check_term, NULL); }

static void check_model(const Term *object, const Term *model, bool has_bounds) {
  if (model->type.class == TYPE_UNKNOWN) return;
  if (!object->type.polymorphic && !can_assign(object->type, model->type))
    error_at(term_location(model), "'%s' is %s, but '%s' is %s", term_text(model), type_name(model->type),
             term_text(object), type_name(object->type));
  else if (model->rank != object->rank && (model->rank || !has_bounds))
    error_at(term_location(model), "'%s' has rank %d, so it cannot give its shape to '%s', which has rank %d",
             term_text(model), model->rank, term_text(object), object->rank);
}

static void check_allocation(const Stmt *statement) {
  bool allocates = statement->kind == STMT_ALLOCATE;
  const char *name = allocates ? "ALLOCATE" : "DEALLOCATE";
  const Term *model = NULL;
  FOR_EACH(item, statement->specifiers) {
    if (!strstr(allocates ? " stat errmsg source mold pinned align stream " : " stat errmsg stream ",
                format(" %s ", item->keyword)))
      error_at(span_location(item->span), "%s has no specifier '%s'", name, item->keyword);
    if (equal(item->keyword, "source") || equal(item->keyword, "mold")) model = item->term;
    bool is_status = item->term->type.class <= TYPE_INTEGER && !item->term->rank;
    if (equal(item->keyword, "stat") && !is_status)
      error_at(span_location(item->span), "STAT= needs an integer scalar, not '%s'", span_text(item->span));
  }
  FOR_EACH(item, statement->exprs) {
    bool has_bounds = allocates && item->term->kind == TERM_SUBSCRIPT;
    const Term *object = has_bounds ? operand(item->term, 0) : item->term;
    require(object, ATTR(ALLOCATABLE) | ATTR(POINTER), name);
    if (model && is_designator(object)) check_model(object, model, has_bounds);
  }
}

static void check_association(const Term *pointer, const Term *target) {
  if (!is_variable(pointer) || !is_variable(target) || ignores(root_symbol(target), 'd')) return;
  if (has(last_symbol(pointer), ATTR(DEVICE) | ATTR(TEXTURE)) && term_space(target) == SPACE_HOST)
    error_at(term_location(target), "'%s' is in host memory, so the DEVICE pointer '%s' cannot point to it",
             term_text(target), term_text(pointer));
  if (term_space(pointer) == SPACE_HOST && is_device_space(term_space(target)))
    warning_at(term_location(pointer), "'%s' points to device memory, so it needs the DEVICE attribute",
               term_text(pointer));
}

static void check_input_item(const Term *item) {
  for (int i = 3; item->kind == TERM_IMPLIED_DO && i < item->operands.count; i++) check_input_item(operand(item, i));
  if (item->kind != TERM_IMPLIED_DO && item->kind != TERM_UNKNOWN && !is_variable(item) && !returns_pointer(item))
    error_at(term_location(item), "'%s' is not a variable, so it cannot be read", term_text(item));
}

void check_host_statement(const Stmt *statement) {
  TermList terms = statement_terms(statement);
  if (statement->kind == STMT_KERNEL_LOOP && statement->body.items[0]->kind == STMT_DO &&
      statement->body.items[0]->left)
    PUSH(terms, statement->body.items[0]->left->term);
  bool is_ours = statement->chevrons || statement->kind == STMT_KERNEL_LOOP;
  FOR_EACH(term, terms) walk_term(term, find_device_data, &is_ours);
  if (!is_ours) return;
  FOR_EACH(term, terms) report_mistakes(term);
  if (statement->kind == STMT_ALLOCATE || statement->kind == STMT_DEALLOCATE) check_allocation(statement);
  FOR_EACH(item, statement->exprs)
    if (statement->kind == STMT_IO && equal(statement->name, "read")) check_input_item(item->term);
  if (statement->kind == STMT_POINTER_ASSIGN) check_association(statement->left->term, statement->right->term);
}
