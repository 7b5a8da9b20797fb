// Device procedures as IR functions, and how their arguments travel.
#include "lower/internal.h"

struct Instances instances;

bool returns_in_memory(const Symbol *result) {
  return !has(result, ATTR(POINTER) | ATTR(ALLOCATABLE)) && (result->rank || result->type.class == TYPE_CHARACTER);
}

static bool travels_by_value(const Symbol *dummy) {
  return has(dummy, ATTR(VALUE)) && !dummy->rank && dummy->type.class != TYPE_CHARACTER;
}

// For a pointer or allocatable, `address` is that of its descriptor.
SlotList parameter_slots(const Symbol *dummy, Operand *operand) {
  SlotList slots = {0};
  if (dummy->kind == SYMBOL_PROCEDURE) return slots;
  PUSH(slots, travels_by_value(dummy) ? &operand->value : &operand->address);
  if (has(dummy, ATTR(OPTIONAL))) PUSH(slots, &operand->present);
  if (has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE))) return slots;
  if (dummy->type.class == TYPE_CHARACTER) PUSH(slots, &operand->length);
  for (int i = 0; dummy->form == FORM_ASSUMED_SHAPE && i < dummy->rank; i++) {
    PUSH(slots, &operand->dimensions[i].extent);
    PUSH(slots, &operand->dimensions[i].stride);
  }
  return slots;
}

static Operand *receive_dummy(Symbol *dummy, const Operand *passed) {
  if (dummy->kind == SYMBOL_PROCEDURE)
    return NEW(Operand, .procedure = passed->procedure, .present = ir_int(passed->procedure != NULL));
  if (dummy->form == FORM_ASSUMED_RANK)
    refuse(dummy->loc, "'%s' is assumed-rank, which device code does not support", dummy->spelling);
  bool described = has(dummy, ATTR(POINTER) | ATTR(ALLOCATABLE));
  Operand *given = NEW(Operand, .type = dummy->type.polymorphic ? passed->type : dummy->type,
                       .dimensions = NEW_ARRAY(Dimension, dummy->rank));
  given->rank = dummy->form == FORM_ASSUMED_SHAPE ? dummy->rank : 0;
  given->origin = new_origin(has(dummy, ATTR(POINTER) | ATTR(TARGET)));
  SlotList slots = parameter_slots(dummy, given);
  FOR_EACH(slot, slots) {
    IrType *type = slot == &given->present ? I4 : I8;
    if (slot == &given->value) type = value_type(given->type);
    if (slot == &given->address)
      type = ir_pointer(described ? descriptor_type(dummy) : element_type(given->type), false);
    *slot = ir_parameter(dummy->name, type);
    if (!slot_index) (*slot)->variable->shown_as = dummy->name;
  }
  if (!described) return given;
  Operand *object = open_descriptor(dummy, ir_load(given->address), given->origin);
  object->present = given->present;
  return object;
}

static void lower_instance(Instance *instance, Scope *scope, OperandList passed) {
  Frame *caller = frame;
  frame = NEW(Frame, .scope = scope, .host = instance->host);
  instance->function = ir_begin_function(scope->procedure->name, scope->procedure->loc);
  FOR_EACH(actual, passed) {
    Symbol *dummy = scope->dummies.items[actual_index];
    if (!dummy) refuse(scope->procedure->loc, "alternate returns are not supported in device code");
    PUSH(instance->given, receive_dummy(complete(dummy), actual));
    map_put(&frame->given, dummy, LAST(instance->given));
  }
  Symbol *result = scope->result ? complete(scope->result) : NULL;
  if (result && returns_in_memory(result))
    map_put(&frame->given, result, receive_dummy(result, NEW(Operand, .type = result->type)));
  if (result && !returns_in_memory(result))
    instance->function->result = ir_local("result", storage_type(result))->variable;
  ir_open_scope();
  scope->is_interface ? import_instance(instance) : lower_body();
  if (instance->function->result && !scope->is_interface) {
    const Operand *value = variable(result, NOWHERE);
    ir_assign(ir_use(instance->function->result), value->descriptor ? value->descriptor : load(value));
  }
  ir_close();
  ir_close();
  frame = caller;
}

static bool suits(const Instance *instance, const Scope *scope, OperandList passed) {
  if (instance->given.count < scope->dummies.count)
    refuse(NOWHERE, "'%s' could not be translated", instance->procedure->spelling);
  FOR_EACH(actual, passed) {
    const Operand *given = instance->given.items[actual_index];
    if (given->procedure != actual->procedure) return false;
    bool is_same = same_type(given->type, actual->type) && given->type.polymorphic == actual->type.polymorphic;
    if (scope->dummies.items[actual_index]->type.polymorphic && !is_same) return false;
  }
  return true;
}

Instance *instance_for(Symbol *procedure, OperandList passed) {
  Scope *scope = procedure_interface(procedure);
  const char *withheld = procedure->unit ? outline_reason(procedure) : NULL;
  if (withheld)
    refuse(NOWHERE, "cufc does not have the body of '%s', where %s: make it PURE or an OpenACC ROUTINE",
           procedure->spelling, withheld);
  Frame *host = frame;
  while (host && (host->scope != scope->parent || host->loop)) host = host->host;
  // What an internal procedure uses of its host, the loop takes along.
  if (!host && scope->parent && scope->parent->kind != SCOPE_MODULE && !scope->is_interface) host = mapped_loop;
  FOR_EACH(known, instances)
    if (known->procedure == procedure && known->host == host && suits(known, scope, passed)) return known;
  Instance *instance = NEW(Instance, .procedure = procedure, .host = host, .is_open = true);
  PUSH(instances, instance);
  lower_instance(instance, scope, passed);
  instance->is_open = false;
  return instance;
}

// Its mistakes belong to its own file, even if nothing there calls it.
void check_device_procedure(Symbol *procedure) {
  OperandList passed = {0};
  FOR_EACH(dummy, procedure_interface(procedure)->dummies) {
    if (dummy && (dummy->kind == SYMBOL_PROCEDURE || complete(dummy)->type.polymorphic))
      return; // that depends on the caller
    PUSH(passed, NEW(Operand, .rank = 0));
  }
  IrFunction *function = instance_for(procedure, passed)->function;
  if (!may_be_called_from_elsewhere(procedure)) return;
  name_for_linking(function, procedure);
  function->linkage = IR_EXPORTED;
  function->finds_own_data = takes_host_procedures && !function->is_interoperable;
}
