// The ATOMIC construct of OpenACC, and reductions of arrays, which are done in the same way.
#include "lower/internal.h"

static bool find_key(Term *term, void *key) {
  if (term_key(term) == *(TermKey *)key) *(TermKey *)key = NULL;
  return *(TermKey *)key != NULL;
}

static bool mentions(Term *term, const Term *variable) {
  TermKey key = term_key(variable);
  walk_term(term, find_key, &key);
  return !key;
}

// What `x = x + e`, `x = e + x` or `x = x - e` adds, or NULL.
static IrExpr *addend(const Stmt *update, const Term *variable) {
  const Term *sum = update->right->term;
  if (sum->kind != TERM_BINARY || !strchr("+-", sum->name[0]) || !same_type(sum->type, variable->type) ||
      variable->type.class > TYPE_REAL)
    return NULL;
  for (int side = 0; side < (sum->name[0] == '+' ? 2 : 1); side++) {
    if (!is_same_term(operand(sum, side), variable) || mentions(operand(sum, !side), variable)) continue;
    IrExpr *value = load_as(evaluate(operand(sum, !side)), variable->type);
    return sum->name[0] == '+' ? value : ir_unary("-", value);
  }
  return NULL;
}

static void copy_bits(IrExpr *to, IrExpr *from) {
  ir_do(IR_BUILTIN(ir_void(), "copy_bytes", ir_address(to), ir_address(from), ir_long(to->type->size)));
}

// The statements work on a copy, and run again until nobody else has changed the variable meanwhile.
static void exchange_until_done(const Stmt *atomic, Term *variable, IrExpr *address) {
  IrType *word = ir_integer((int)address->type->element->size);
  IrExpr *seen = ir_local("seen", word);
  IrExpr *wanted = ir_local("wanted", word);
  IrExpr *copy = ir_local("copy", address->type->element);
  int done = ir_new_label();
  ir_open_loop(ir_int(1));
  ir_assign(seen, ir_load(ir_cast(ir_pointer(word, true), address)));
  copy_bits(copy, seen);
  frame->atomic_key = term_key(variable);
  frame->atomic_copy = memory_operand(variable->type, ir_address(copy), NULL);
  if (atomic->left) ir_open_if(truth(evaluate(atomic->left->term)));
  FOR_EACH(statement, atomic->body) lower_assignment(statement);
  if (atomic->left) ir_close();
  frame->atomic_key = NULL;
  copy_bits(wanted, copy);
  IrExpr *found = find_clause(atomic, "read")
                      ? seen
                      : ir_hold(IR_BUILTIN(word, format("atomiccas_%s", word->suffix),
                                           ir_cast(ir_pointer(word, false), address), seen, wanted));
  ir_open_if(ir_binary(found, "==", seen));
  ir_goto(done);
  ir_close();
  ir_close();
  ir_label(done);
}

void lower_atomic(const Stmt *atomic) {
  Term *variable = (Term *)atomic_variable(atomic);
  const Operand *object = evaluate(variable);
  if (find_clause(atomic, "write")) object = unchecked(object); // it is read too, though it may be undefined
  int64_t bytes = is_variable(variable) && !variable->rank && variable->type.class <= TYPE_LOGICAL
                      ? value_type(variable->type)->size
                      : 0;
  if (bytes != 4 && bytes != 8)
    refuse(term_location(variable), "ATOMIC needs a numeric or logical scalar variable of 4 or 8 bytes");
  // What only this thread can see needs no care, and CUDA has no atomics for its memory.
  IrExpr *place = object->address;
  while (place->kind == IR_CAST || place->kind == IR_OFFSET) place = place->operands.items[0];
  if (place->kind == IR_ADDRESS || (object->origin && object->origin->is_private)) {
    FOR_EACH(statement, atomic->body) lower_assignment(statement);
    return;
  }
  IrType *type = value_type(variable->type);
  IrExpr *address = ir_hold(ir_cast(ir_pointer(type, false), object->address));
  if (!find_clause(atomic, "read")) mark_written(object);
  ir_cursor.function->flags |= IR_ORDERS_MEMORY;
  IrExpr *amount =
      atomic->body.count == 1 && !find_clause(atomic, "read") ? addend(atomic->body.items[0], variable) : NULL;
  if (amount)
    ir_do(IR_BUILTIN(type, format("atomicadd_%s", type->suffix), address, amount));
  else
    exchange_until_done(atomic, variable, address);
}

// In `if (x > most(k)) most(k) = x`, another thread may get in after the test, which is therefore made again.
void lower_array_reduction(Stmt *update) {
  const Stmt *around = frame->construct ? frame->construct->statement : NULL;
  bool is_guarded = around && around->kind == STMT_IF && mentions(around->left->term, update->left->term);
  lower_atomic(&(Stmt){.kind = STMT_ACC, .left = is_guarded ? around->left : NULL, .body = {&update, 1, 1}});
}
