// Device procedures whose bodies are elsewhere: in another Fortran file, in CUDA C, or in a prelude.
#include "lower/internal.h"

#include <stdlib.h>

static const char *binding_label(const Symbol *procedure) {
  Expr *given = procedure->unit->binding_label;
  const Value *value = given ? fold(resolve(procedure->unit->scope, given)) : NULL;
  if (given && !value) refuse(span_location(given->span), "a binding label must be a constant");
  if (!value) return procedure->name;
  const char *label = substring(value->elements.items[0].text, (size_t)value->type.length);
  label += strspn(label, " ");
  return substring(label, strcspn(label, " "));
}

static bool is_separate(const Symbol *procedure) {
  return has(procedure, ATTR(MODULE)) || procedure->unit->kind == UNIT_MODULE_PROCEDURE;
}

// A separate module procedure is known by the module that declares it.
static const char *global_name(const Symbol *procedure) {
  const Scope *module = procedure->owner;
  if (!is_separate(procedure)) return procedure->name;
  while (module->parent) module = module->parent;
  return format("%s_%s", qualified_name(module), procedure->name);
}

static void list_module_data(const Scope *module, SymbolList *found, Map *seen) {
  if (!module || module->is_library || module->is_foreign || map_get(seen, module)) return;
  map_put(seen, module, (void *)module);
  FOR_EACH(symbol, module->symbols) {
    if (is_module_data(symbol) && !complete(symbol)->type.polymorphic) PUSH(*found, symbol);
  }
  FOR_EACH(use, module->uses) list_module_data(use.module, found, seen);
}

static const char *full_name(const Symbol *data) { return format("%s.%s", qualified_name(data->owner), data->name); }
static int by_full_name(const void *a, const void *b) {
  return strcmp(full_name(*(Symbol *const *)a), full_name(*(Symbol *const *)b));
}

// A caller cannot see what a separate module procedure uses, so it passes all the device data that both sides know:
// that of the declaring module and of those it uses. The hash stops a link between files that disagree about it.
static void supply_module_data(IrFunction *function, const Symbol *procedure) {
  const Scope *module = procedure->owner;
  while (module->parent) module = module->parent;
  SymbolList data = {0};
  list_module_data(module, &data, &(Map){0});
  if (!data.count) return;
  qsort(data.items, (size_t)data.count, sizeof *data.items, by_full_name);
  Text layout = {0};
  FOR_EACH(symbol, data) {
    const IrArgument *argument = module_argument(symbol);
    if (function->linkage == IR_IMPORTED && !has(symbol, ATTR(CONSTANT))) mark_written(module_variable(symbol));
    FOR_EACH(part, argument->variables) PUSH(function->supplied, part);
    text_printf(&layout, "%s %d %d %lld,", full_name(symbol), argument->kind, symbol->rank, (long long)argument->size);
  }
  function->symbol = format("%s_%08x", function->symbol, (unsigned)(hash_string(text_string(&layout)) >> 20));
}

void name_for_linking(IrFunction *function, const Symbol *procedure) {
  function->is_interoperable = has(procedure, ATTR(BIND));
  function->symbol = function->is_interoperable ? binding_label(procedure) : global_name(procedure);
  if (function->symbol[strspn(function->symbol, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")])
    refuse(procedure->loc, "'%s' is not a name that device code can be linked by", function->symbol);
  if (is_separate(procedure) && !function->is_interoperable) supply_module_data(function, procedure);
}

bool may_be_called_from_elsewhere(const Symbol *procedure) {
  return has(procedure, ATTR(BIND)) || is_separate(procedure) || !procedure->unit->scope->parent;
}

// Nothing is known of the body, so it may do anything that its interface allows.
void import_instance(Instance *instance) {
  const Symbol *procedure = instance->procedure;
  IrFunction *function = instance->function;
  function->linkage = procedure->owner->is_library ? IR_FROM_PRELUDE : IR_IMPORTED;
  name_for_linking(function, procedure);
  // Old programs pass one type for another, and CUDA C allows a symbol only one declaration in a file.
  FOR_EACH(parameter, function->parameters)
    if (function->linkage == IR_IMPORTED && !function->is_interoperable && parameter->type->kind == IR_POINTER)
      parameter->type = ir_pointer(ir_void(), false);
  function->captured = function->supplied;
  function->flags = CUFC_SYNCHRONIZES;
  if (function->linkage == IR_IMPORTED)
    function->flags |= CUFC_PRINTS | CUFC_RECURSIVE | IR_ORDERS_MEMORY | IR_FOLLOWS_POINTERS;
  FOR_EACH(dummy, procedure->scope->dummies) {
    bool needs_descriptor = dummy->form == FORM_ASSUMED_SHAPE ||
                            has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE) | ATTR(OPTIONAL)) ||
                            dummy->type.class == TYPE_CHARACTER;
    if (dummy->kind == SYMBOL_PROCEDURE || dummy->type.polymorphic || (function->is_interoperable && needs_descriptor))
      refuse(dummy->loc, "device code cannot pass '%s' unless the body of '%s' is in a module", dummy->spelling,
             procedure->spelling);
    if ((dummy->attributes & (ATTR(INTENT_IN) | ATTR(INTENT_OUT))) != ATTR(INTENT_IN))
      mark_written(instance->given.items[dummy_index]);
  }
}
