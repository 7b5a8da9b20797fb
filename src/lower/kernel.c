// Kernels, and the parameters through which their arguments and module data arrive.
#include "lower/internal.h"

#include <ctype.h>

enum { LARGEST_CONSTANT_BY_VALUE = 256 };

// Readable in a profiler, and kept apart from any other by the hash.
static const char *unique_symbol(const Scope *scope, int serial) {
  const char *path = format("%s/%d", qualified_name(scope), serial);
  char *symbol = format("%s%s_%08x", scope->unit->name ? scope->unit->name : "main",
                        serial ? format("_loop_%d", ir_cursor.loc.line) : "", (unsigned)(hash_string(path) >> 20));
  for (char *c = symbol; *c; c++)
    if (!isalnum((unsigned char)*c)) *c = '_';
  return symbol;
}

const char *kernel_finder(const Scope *kernel) { return format("cufc_find_%s", unique_symbol(kernel, 0)); }

const char *module_data_procedure(const Scope *module) {
  return format("cufc_data_%016llx", (unsigned long long)hash_string(qualified_name(module)));
}

// gfortran warns of a private name with a binding label. And where a unit has both a public one and our interface with
// the same label, gfortran 12 takes the interface to mean the unit itself. So there it goes by gfortran's own symbol.
const char *module_data_function(const Scope *module) {
  enum { LONGEST_NAME = 63 };
  const Unit *unit = module->unit;
  if (lower_options.for_flang || unit->kind != UNIT_MODULE || strlen(unit->name) > LONGEST_NAME)
    return module_data_procedure(module);
  return format("__%s_MOD_%s", unit->name, module_data_procedure(module));
}

int module_data_index(const Symbol *variable) { return (int)(hash_string(variable->name) >> 33); }

bool is_module_data(Symbol *symbol) {
  return symbol->kind == SYMBOL_VARIABLE && symbol->owner->kind == SCOPE_MODULE && !symbol->owner->is_foreign &&
         !symbol->cray_pointer && (device_can_reach(symbol_space(symbol)));
}

bool is_mapped_module_data(Symbol *symbol) {
  if (symbol->kind != SYMBOL_VARIABLE || symbol->owner->kind != SCOPE_MODULE || symbol->owner->is_foreign ||
      symbol->cray_pointer || has(symbol, ATTR(CODIMENSION) | ATTR(INTRINSIC)))
    return false;
  Type type = complete(symbol)->type;
  return is_numeric(type) || type.class == TYPE_LOGICAL ||
         (type.class == TYPE_DERIVED &&
          (!has_procedures(type) || (symbol->is_declared_on_device && !type.polymorphic)));
}

CufcArgumentKind argument_kind(Symbol *symbol) {
  if (has(symbol, ATTR(VALUE))) return CUFC_ARG_VALUE;
  return complete(symbol)->form == FORM_ASSUMED_SHAPE || symbol->form == FORM_DEFERRED ? CUFC_ARG_ARRAY
                                                                                       : CUFC_ARG_ADDRESS;
}

IrArgument *new_argument(const char *name, CufcArgumentKind kind) {
  return NEW(IrArgument, .name = name, .kind = kind);
}

IrExpr *add_parameter(IrArgument *argument, IrType *type) {
  PUSH(argument->variables, ir_variable(argument->name, type, IR_PARAMETER, NULL));
  LAST(argument->variables)->argument = argument;
  bool is_plain_name = !argument->name[strcspn(argument->name, "%( ")];
  if (argument->variables.count == 1 && is_plain_name) LAST(argument->variables)->shown_as = name_of(argument->name);
  return ir_use(LAST(argument->variables));
}

static void receive_dimensions(IrArgument *argument, Operand *array, const Symbol *declared) {
  bool adjacent = argument->flags & CUFC_STAGED ||
                  (declared && !declared->selector &&
                   (has(declared, ATTR(ALLOCATABLE) | ATTR(CONTIGUOUS)) || declared->form < FORM_ASSUMED_SHAPE));
  if (!adjacent) argument->flags |= CUFC_UNIT_STRIDE;
  array->dimensions = NEW_ARRAY(Dimension, array->rank);
  for (int i = 0; i < array->rank; i++) {
    Dimension *dimension = &array->dimensions[i];
    dimension->lower = add_parameter(argument, I8);
    dimension->extent = add_parameter(argument, I8);
    dimension->stride = add_parameter(argument, I8);
    if (!i) dimension->stride = adjacent ? ir_long(1) : IR_BUILTIN(I8, "first_stride", dimension->stride);
    if (array->length) dimension->stride = ir_multiply(dimension->stride, array->length);
  }
  if (declared && declared->form == FORM_ASSUMED_SIZE) array->dimensions[array->rank - 1].extent = NULL;
}

// The operand that an argument's parameters describe. Only a CUFC_ARG_ARRAY has a shape yet.
Operand *receive(IrArgument *argument, Type type, int rank, const Symbol *declared) {
  if (type.polymorphic)
    refuse(NOWHERE, "'%s' is polymorphic, so a kernel cannot know its type: pass a TYPE, not a CLASS", argument->name);
  if (type.class == TYPE_CHARACTER && type.length < 0)
    refuse(NOWHERE, "'%s' needs a constant length to be passed to a kernel", argument->name);
  IrType *unit = element_type(type);
  Operand *object = memory_operand(type, NULL, type.class == TYPE_CHARACTER ? ir_long(type.length) : NULL);
  bool by_value = argument->kind == CUFC_ARG_VALUE || argument->kind == CUFC_ARG_CONSTANT;
  argument->size = element_bytes(object)->integer;
  argument->may_alias = declared && has(declared, ATTR(POINTER) | ATTR(TARGET) | ATTR(VOLATILE));
  object->origin = NEW(Origin, .may_alias = argument->may_alias, .is_written = &argument->is_written);
  if (by_value) {
    IrType *whole = rank ? storage_type((Symbol *)declared) : (object->length ? ir_array(I1, type.length) : unit);
    argument->size = whole->size;
    object->address = ir_cast(ir_pointer(unit, false), ir_address(add_parameter(argument, whole)));
    if (argument->flags & CUFC_OPTIONAL) object->present = add_parameter(argument, I1);
    return object;
  }
  object->address = add_parameter(argument, ir_pointer(unit, declared && has(declared, ATTR(VOLATILE))));
  if (declared && has(declared, ATTR(OPTIONAL))) object->present = ir_binary(object->address, "!=", ir_long(0));
  argument->rank = rank;
  if (argument->kind != CUFC_ARG_ARRAY) return object;
  object->rank = rank;
  receive_dimensions(argument, object, declared);
  return object;
}

static Map module_arguments;

IrArgument *module_argument(Symbol *symbol) {
  module_variable(symbol);
  return map_get(&module_arguments, symbol);
}

Operand *module_variable(Symbol *symbol) {
  static Map known;
  Operand *object = map_get(&known, symbol);
  if (object) return object;
  IrArgument *argument = new_argument(symbol->spelling, argument_kind(symbol));
  if (has(symbol, ATTR(CONSTANT)) && storage_type(symbol)->size &&
      storage_type(symbol)->size <= LARGEST_CONSTANT_BY_VALUE)
    argument->kind = CUFC_ARG_CONSTANT;
  if (!is_device_space(symbol_space(symbol)))
    argument->flags = CUFC_MAPPED | (symbol->is_always_present ? CUFC_ALWAYS_PRESENT : 0);
  if (!is_module_data(symbol) && !symbol->rank && !symbol->is_declared_on_device && !symbol->type.derived)
    argument->kind = CUFC_ARG_VALUE;
  argument->module = module_data_function(symbol->owner);
  argument->index = module_data_index(symbol);
  object = receive(argument, symbol->type, symbol->rank, symbol);
  if (argument->kind != CUFC_ARG_ARRAY) set_contiguous(object, symbol->rank, declared_shape(symbol));
  map_put(&known, symbol, object);
  map_put(&module_arguments, symbol, argument);
  return object;
}

IrKernel *new_kernel(const Scope *scope, int serial, Location loc) {
  const char *name = scope->procedure ? scope->procedure->spelling : qualified_name(scope);
  IrKernel *kernel = NEW(IrKernel, .name = name, .site = format("%s:%d", loc.file, loc.line),
                         .symbol = unique_symbol(scope, serial), .loc = loc);
  kernel->body = ir_begin_function(name, loc);
  kernel->body->always_inline = true;
  PUSH(ir_module.kernels, kernel);
  return kernel;
}

static int constant_at(ExprList list, int position, int otherwise) {
  int64_t value = otherwise;
  if (position < list.count && (!fold_integer(list.items[position]->term, &value) || value < 1 || value > 1024))
    refuse(span_location(list.items[position]->span), "this must be a constant between 1 and 1024");
  return (int)value;
}

void lower_kernel(Scope *scope) {
  const Unit *unit = scope->unit;
  frame = NEW(Frame, .scope = scope);
  IrKernel *kernel = new_kernel(scope, 0, scope->procedure->loc);
  if (has(scope->procedure, ATTR(GRID_GLOBAL))) kernel->flags = CUFC_COOPERATIVE | CUFC_SYNCHRONIZES;
  kernel->max_threads = constant_at(unit->launch_bounds, 0, 0);
  kernel->min_blocks = constant_at(unit->launch_bounds, 1, 0);
  for (int i = 0; unit->cluster_dims.count && i < COUNT_OF(kernel->cluster); i++)
    kernel->cluster[i] = constant_at(unit->cluster_dims, i, 1);
  FOR_EACH(dummy, scope->dummies) {
    if (!dummy || dummy->kind != SYMBOL_VARIABLE || complete(dummy)->form == FORM_ASSUMED_RANK)
      refuse(dummy ? dummy->loc : NOWHERE, "the arguments of a kernel must be variables of known rank");
    IrArgument *argument = new_argument(dummy->spelling, argument_kind(dummy));
    if (has(dummy, ATTR(VALUE)) && has(dummy, ATTR(OPTIONAL))) argument->flags = CUFC_OPTIONAL;
    PUSH(kernel->arguments, argument);
    ir_cursor.loc = dummy->loc;
    map_put(&frame->given, dummy, receive(argument, dummy->type, dummy->rank, dummy));
  }
  ir_open_scope();
  lower_body();
  ir_close();
  ir_close();
  frame = NULL;
}
