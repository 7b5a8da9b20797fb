// OpenMP's copies of objects with CUDA components. The host compiler allocates the components in host memory, where
// assignments can use them, and they move to their own memory before anything else does.
#include "host/internal.h"

static Map is_copied;         // objects that some directive has copied so far
static Map last_values_after; // from a statement to the LASTPRIVATE objects of the construct that it ends

static bool has_cuda_components(Symbol *symbol) {
  return symbol->kind == SYMBOL_VARIABLE && copies_deeply(complete(symbol)->type, SPACE_HOST);
}

void note_private_object(Symbol *symbol, const Stmt *directive, bool takes_value) {
  if (!has_cuda_components(symbol)) return;
  needs_shim = true;
  map_put(&is_copied, symbol, symbol);
  // The value is copied with memcpy, at a place where no call can be put.
  if (takes_value) add_once(unit_scope(directive->scope), SLOT_ENTRY, "call @expect_private_copies()");
}

static bool is_accessible(const Symbol *component) {
  bool is_private = has(component, ATTR(PRIVATE));
  FOR_EACH(member, component->container->statement->body)
    is_private |= member->kind == STMT_DECLARATION && !member->type && !member->entities.count &&
                  attribute_bits(member->attributes) == ATTR(PRIVATE) && !has(component, ATTR(PUBLIC));
  for (const Scope *scope = work->scope; scope; scope = scope->parent)
    if (scope == component->container->owner) return true;
  return !is_private;
}

typedef struct Enclosing {
  const Symbol *type;
  const struct Enclosing *outer;
} Enclosing;

static void send_parts_home(const Symbol *variable, const char *text, const Enclosing *outer);

static void send_members_home(const Symbol *type, const char *object, const Enclosing *outer) {
  for (const Enclosing *known = outer; known; known = known->outer)
    if (known->type == type) return; // a recursive type
  Enclosing here = {type, outer};
  FOR_EACH(component, type->components) {
    if (type->parent && !component_index) {
      send_members_home(type->parent, object, &here);
      continue;
    }
    if (has(complete(component), ATTR(POINTER)) || !is_accessible(component)) continue;
    const char *text = format("%s%%%s", object, component->name);
    if (has(component, ATTR(ALLOCATABLE)) && can_name_type(component->type))
      before("%s", sent_home((Destination){text, component, symbol_space(component)}));
    send_parts_home(component, text, &here);
  }
}

// Of each element of a whole variable or component.
static void send_parts_home(const Symbol *variable, const char *text, const Enclosing *outer) {
  bool has_shape = variable->form != FORM_ASSUMED_SIZE && variable->form != FORM_ASSUMED_RANK;
  if (!variable->type.derived || !has_shape || !copies_deeply(variable->type, SPACE_HOST)) return;
  bool is_optional = has(variable, ATTR(OPTIONAL)), is_allocatable = has(variable, ATTR(ALLOCATABLE));
  if (is_optional) before("if (@present(%s)) then", text);
  if (is_allocatable) before("if (@allocated(%s)) then", text);
  StringList indices = {0};
  for (int i = 1; i <= variable->rank; i++) {
    PUSH(indices, new_variable("integer(8)", 0));
    before("do %s = @lbound(%s, %d, 8), @ubound(%s, %d, 8)", LAST(indices), text, i, text, i);
  }
  send_members_home(variable->type.derived, indices.count ? format("%s(%s)", text, join(indices, ", ")) : text, outer);
  for (int i = 0; i < variable->rank; i++) before("end do");
  for (int i = 0; i < is_optional + is_allocatable; i++) before("end if");
}

static bool can_move(const Term *variable) {
  return host_options.openmp && is_variable(variable) && is_definable(variable) && can_come_before(variable);
}

// The callee may have it as INTENT(IN), and the host compiler then counts on its components' staying where they are.
void send_object_home(const Term *actual) {
  if (!actual->type.derived || !can_move(actual) || !map_get(&is_copied, root_symbol(actual))) return;
  name_once_if_possible(actual);
  if (actual->rank) actual = whole_array_in(actual);
  if (whole_symbol(actual) && !has(actual->symbol, ATTR(POINTER)))
    send_parts_home(actual->symbol, without_full_section(actual), NULL);
  else if (!whole_symbol(actual))
    send_members_home(actual->type.derived, text_of(actual), NULL);
}

// Its owner may be such a copy, made where the component is private. One that is at home costs a look-up.
void send_component_home(const Term *designator) {
  for (const Term *part = designator; is_subobject(part); part = operand(part, 0)) {
    bool has_home =
        whole_symbol(part) && has(part->symbol, ATTR(ALLOCATABLE)) && symbol_space(part->symbol) != SPACE_HOST;
    if (!has_home || !can_move(part) || !can_name_type(part->type)) continue;
    before("%s", sent_home((Destination){without_full_section(part), part->symbol, term_space(part)}));
    return;
  }
}

void note_last_value(Symbol *symbol, const Stmt *end) {
  if (!has_cuda_components(symbol) || has(symbol, ATTR(POINTER))) return;
  if (!map_get(&last_values_after, end)) map_put(&last_values_after, end, NEW_ARRAY(SymbolList, 1));
  PUSH(*(SymbolList *)map_get(&last_values_after, end), symbol);
}

// The original gets new components too. Threads share it, so they cannot be left to move those as they come.
void send_last_values_home(const Stmt *statement) {
  const SymbolList *objects = map_get(&last_values_after, statement);
  if (!objects) return;
  Work *own = work;
  begin_work(statement->scope, span_location(statement->span));
  FOR_EACH(object, *objects) send_parts_home(object, object->name, NULL);
  add_lines(edit_of(last_statement(statement)), SLOT_AFTER,
            format("!$omp critical (cufc__home)\ncontinue\n%s\n%s\n!$omp end critical (cufc__home)", opening_lines(),
                   closing_lines()));
  work = own;
}
