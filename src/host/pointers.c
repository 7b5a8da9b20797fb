// nvfortran starts pointers out disassociated, and programs ask ALLOCATED of them. So a pointer to CUDA data starts as
// null here too, and so does any pointer of which this file asks that.
#include "host/internal.h"

static Map is_tested;

static bool note_tested(Term *term, void *unused) {
  (void)unused;
  if (is_allocated_of_pointer(term)) map_put(&is_tested, operand(term, 0)->symbol, term);
  return true;
}

void find_tested_pointers(const Unit *unit) {
  walk_terms(unit->body, note_tested, NULL);
  FOR_EACH(contained, unit->units) find_tested_pointers(contained);
}

bool starts_null(Symbol *pointer) {
  if (!has(pointer, ATTR(POINTER)) || pointer->initial || pointer->data_statements.count) return false;
  if (!has(pointer, CUDA_DATA_ATTRIBUTES) && !map_get(&is_tested, pointer)) return false;
  if (pointer->kind != SYMBOL_COMPONENT) return pointer->kind == SYMBOL_VARIABLE;
  // An object in COMMON may have no default values.
  bool may_be_in_common = pointer->container->is_sequence;
  return !may_be_in_common && !lookup(pointer->container->owner, name_of("null"));
}

bool has_only_our_defaults(const Symbol *dummy) {
  Type type = dummy->type;
  return !has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE)) && !type.polymorphic && any_component(type, starts_null) &&
         !has_default_initialization(type) && !is_finalizable(type);
}

// Saved ones are in static storage, which starts as zeros.
void nullify_local_pointers(Scope *scope) {
  FOR_EACH(symbol, scope->symbols) {
    bool is_fresh = scope->kind == SCOPE_PROGRAM || (!symbol->is_dummy && starts_null(symbol) && !is_static(symbol));
    if (is_fresh && starts_null(symbol) && !symbol->storage && !scope->has_entry)
      add_lines(specification_end(scope), SLOT_ENTRY, format("nullify(%s)", symbol->spelling));
  }
}
