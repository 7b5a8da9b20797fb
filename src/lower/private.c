// A thread's own copies of variables, and what the originals get of them.
#include "lower/loop.h"

// A variable is bound by its symbol, so that callees find it too, and a component by its term.
static Operand *rebind(const Term *term, Operand *object) {
  Map *map = term->kind == TERM_SYMBOL ? &frame->bindings : &frame->loop->operands;
  const void *key = term->kind == TERM_SYMBOL ? (const void *)term->symbol : term_key(term);
  Operand *earlier = map_get(map, key);
  map_put(map, key, object);
  return earlier;
}

// `original` is evaluated only if the copy needs it, or its shape.
static Operand *new_copy(Term *term, bool needs_original, const Operand **original) {
  Symbol *symbol = last_symbol(term);
  bool is_pointer = !needs_original && has(symbol, ATTR(POINTER));
  bool has_own_shape = !term->rank || (has_constant_shape(symbol) && !symbol->selector);
  bool takes_length = has_open_length(term) && frame->loop->nest->dialect->is_openacc;
  if (is_pointer) return local_variable(symbol);
  const Operand *given = *original = needs_original || !has_own_shape || takes_length ? evaluate(term) : NULL;
  Operand *copy = temporary(term->type, takes_length ? given->length : declared_length(symbol), term->rank,
                            has_own_shape ? declared_shape(symbol) : given->dimensions);
  copy->origin = new_origin(has(symbol, ATTR(TARGET) | ATTR(POINTER)));
  copy->origin->is_private = true;
  if (copy->address->kind == IR_ADDRESS) copy->address->operands.items[0]->variable->shown_as = symbol->name;
  if (!needs_original) initialize(copy);
  return copy;
}

// NVRTC would unroll the loops over a few kilobytes, and then take minutes to keep it all in registers.
static IrExpr **open_elements(const Operand *array) {
  enum { MOST_UNROLLED_BYTES = 256 };
  IrExpr *bytes = ir_multiply(size_of(array), element_bytes(array));
  IrExpr **index = NEW_ARRAY(IrExpr *, array->rank);
  for (int i = array->rank - 1; i >= 0; i--) {
    index[i] = ir_open_count(extent_of(array, i));
    ir_cursor.open->stays_rolled = ir_is_constant(bytes) && bytes->integer > MOST_UNROLLED_BYTES;
  }
  return index;
}

static void copy_elements(const Operand *to, const Operand *from) {
  IrExpr **index = open_elements(to);
  assign(element(to, index), element(from, index));
  close_nest(to);
}

void bind_private(Binding binding) {
  Role role = binding.role;
  const Operand *original = NULL, *at_start = NULL;
  Operand *copy = new_copy(binding.term, role != ROLE_PRIVATE, &original);
  if (role == ROLE_COPIED) copy->present = original->present;
  if (role == ROLE_MERGED) {
    at_start = temporary(original->type, original->length, original->rank, original->dimensions);
    copy_elements(at_start, unchecked(original));
    copy_elements(copy, at_start);
  }
  if (role == ROLE_COPIED) {
    ir_open_if(copy->present ? copy->present : ir_int(1));
    assign(copy, unchecked(original));
    ir_close();
  }
  if (role == ROLE_COPIED_OUT || role == ROLE_MERGED)
    PUSH(frame->loop->copies, (Copy){role, unchecked(original), copy, at_start});
  rebind(binding.term, copy);
}

static IrExpr *byte_of(IrExpr *address, IrExpr *offset) {
  return ir_load(ir_offset(with_name(ir_cast(ir_pointer(I1, false), address), ""), offset));
}

IrExpr *open_changed_bytes(IrExpr *now, IrExpr *before, IrExpr *bytes) {
  IrExpr *offset = ir_open_count(bytes);
  ir_open_if(ir_binary(byte_of(now, offset), "!=", byte_of(before, offset)));
  return offset;
}

void close_changed_bytes(void) {
  ir_close();
  ir_close();
}

// Other iterations may be storing other parts of the original.
static void store_changes(Copy copy) {
  IrExpr **index = open_elements(copy.copy);
  const Operand *now = element(copy.copy, index), *before = element(copy.at_start, index);
  IrExpr *offset = open_changed_bytes(now->address, before->address, element_bytes(now));
  ir_assign(byte_of(element(copy.original, index)->address, offset), byte_of(now->address, offset));
  close_changed_bytes();
  close_nest(copy.copy);
  mark_written(copy.original);
}

void copy_out(IrExpr **at) {
  const IrKernel *kernel = frame->loop->kernel;
  FOR_EACH(copy, frame->loop->copies) {
    if (copy.role == ROLE_MERGED) {
      store_changes(copy);
      continue;
    }
    for (int i = 0; i < kernel->loop_depth; i++)
      ir_open_if(ir_binary(ir_add(at[i], ir_long(1)), "==", ir_use(kernel->loops.items[3 * i + 2])));
    assign(copy.original, copy.copy);
    for (int i = 0; i < kernel->loop_depth; i++) ir_close();
  }
}

InnerCopies open_inner_copies(const Stmt *loop) {
  InnerCopies copies = {0};
  TermList own = frame->loop ? clause_variables(loop->directive, " private ") : (TermList){0};
  FOR_EACH(variable, own) {
    if (!map_get(&frame->loop->nest->inner_copies, variable)) continue;
    const Operand *unused;
    Term *whole = variable->kind == TERM_SUBSCRIPT ? operand(variable, 0) : variable;
    PUSH(copies.terms, whole);
    PUSH(copies.outer, rebind(whole, new_copy(whole, false, &unused)));
  }
  return copies;
}

void close_inner_copies(InnerCopies copies) {
  FOR_EACH(term, copies.terms) rebind(term, copies.outer.items[term_index]);
}

// An iteration that has stored to an element must read what it stored, though others may store there meanwhile. So it
// remembers each store, and compares the address of each load with those. The C compiler resolves most comparisons.
void open_store_buffer(Binding binding) {
  LoopFrame *loop = frame->loop;
  AccessList accesses = accesses_within(loop->nest->effects, place_of(binding.term));
  FOR_EACH(access, accesses) {
    if (!access.writes) continue;
    IrType *type = value_type(access.term->type);
    BufferedStore store = {access.term, ir_local("stored_at", ir_pointer(type, false)), ir_local("stored", type),
                           false};
    ir_assign(store.address, ir_long(0));
    ir_assign(store.value, identity_of("+", access.term->type));
    PUSH(loop->stores, store);
  }
}

Operand *read_through_buffer(const Term *term, Operand *object) {
  IrExpr *value = NULL;
  FOR_EACH(store, frame->loop->stores) {
    if (store.target == term) return unchecked(object);
    if (!store.is_lowered || term->rank || place_of(store.target) != place_of(term) ||
        !same_type(store.target->type, term->type))
      continue;
    value = ir_select(ir_binary(store.address, "==", object->address), store.value, value ? value : load(object));
  }
  return value ? value_operand(term->type, ir_hold(value)) : object;
}

Operand *note_buffered_store(const Term *target, const Operand *place, Operand *source) {
  LoopFrame *loop = frame->loop;
  for (BufferedStore *store = loop->stores.items; store < loop->stores.items + loop->stores.count; store++) {
    if (store->target != target) continue;
    ir_assign(store->value, load_as(source, target->type));
    ir_assign(store->address, place->address);
    store->is_lowered = true;
    return value_operand(target->type, store->value);
  }
  return source;
}
