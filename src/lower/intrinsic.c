// Elemental intrinsics and those of CUDA. Most are functions of the prelude, chosen by the table's row alone.
#include "lower/internal.h"

#include <float.h>

static IrExpr *default_argument(const Term *call, IntrinsicDummy dummy) {
  if (equal(dummy.name, "size")) return ir_int(8 * call->operand_type.kind);
  return ir_int(equal(dummy.name, "width") ? 32 : -1);
}

static IrExpr *prelude_argument(const Term *call, IntrinsicDummy dummy, const Operand *actual, Type type) {
  if (!actual) return default_argument(call, dummy);
  if (dummy.optional && actual->present)
    return ir_select(actual->present, load_as(actual, type_of(TYPE_INTEGER, 4)), default_argument(call, dummy));
  if (dummy.letters[0] == 'n') return load_as(actual, type_of(TYPE_INTEGER, 4));
  if (dummy.letters[0] == 'p') return ir_binary(load(actual), "!=", ir_int(0));
  if (!strchr("w&", dummy.letters[0])) return load_as(actual, type);
  Type wanted = is_intrinsic(call, "match_all_sync")
                    ? type_of(actual->type.class == TYPE_LOGICAL ? TYPE_LOGICAL : TYPE_INTEGER, 4)
                    : type;
  if (!actual->address || !same_type(actual->type, wanted))
    refuse(term_location(call), "argument '%s' of '%s' must be a variable of %s", dummy.name, call->intrinsic->name,
           type_name(wanted));
  if (!starts_with(call->intrinsic->name, "__ld")) mark_written(actual);
  return ir_cast(ir_pointer(value_type(wanted), false), actual->address);
}

static void note_effects(int flags) {
  if (flags & SYNCHRONIZES && frame->loop)
    refuse(NOWHERE, "the iterations of a kernel loop cannot wait for each other: write a kernel");
  if (flags & SYNCHRONIZES) ir_cursor.function->flags |= CUFC_SYNCHRONIZES;
  if (flags & (ATOMIC | ORDERS)) ir_cursor.function->flags |= IR_ORDERS_MEMORY;
}

static Operand *call_prelude(Term *call, OperandList scalars) {
  const Intrinsic *intrinsic = call->intrinsic;
  Type type = call->operand_type;
  if (type.class == TYPE_REAL && type.kind == 2 && !(intrinsic->flags & ATOMIC)) type.kind = 4;
  bool adds_halves = type.class == TYPE_REAL && is_intrinsic(call, "atomicadd");
  if (intrinsic->flags & DEVICE_ONLY && type.class != TYPE_UNKNOWN && type.kind < 4 && !adds_halves)
    refuse(term_location(call), "'%s' does not take %s", intrinsic->name, type_name(type));
  note_effects(intrinsic->flags);
  const char *name = intrinsic->name + strspn(intrinsic->name, "_");
  if (type.class != TYPE_UNKNOWN) name = format("%s_%s", name, value_type(type)->suffix);
  IrExprList arguments = {0};
  if (intrinsic->flags & TAKES_THREAD) PUSH(arguments, ir_thread());
  FOR_EACH(actual, scalars) {
    IntrinsicDummy dummy = intrinsic_dummy(intrinsic, actual_index);
    if (dummy.letters[0] != 'k') PUSH(arguments, prelude_argument(call, dummy, actual, type));
  }
  if (is_intrinsic(call, "sign") && type.class == TYPE_REAL && rules_of(call->scope)->ignores_sign_of_zero) {
    IrExpr *sign = ir_hold(LAST(arguments)), *zero = ir_float(sign->type, 0);
    LAST(arguments) = ir_select(ir_binary(sign, "==", zero), zero, sign);
  }
  PUSH(arguments, NULL);
  if (!intrinsic->result) {
    ir_do(ir_builtin_of(ir_void(), name, arguments.items));
    return NULL;
  }
  Type result = call->type; // as the prelude returns it
  if (result.class == TYPE_INTEGER && type.class == TYPE_REAL) result.kind = 8;
  if (result.class == TYPE_REAL && type.class == TYPE_REAL) result.kind = type.kind;
  IrExpr *value = ir_builtin_of(value_type(result), name, arguments.items);
  value = convert(value, result, call->type);
  return value_operand(call->type, intrinsic->flags & ELEMENTAL ? value : ir_hold(value));
}

static IrExpr *fold_arguments(const Term *call, OperandList scalars) {
  Type type = working_type(call->type);
  IrExpr *result = load_as(scalars.items[0], type);
  FOR_EACH(actual, scalars) {
    if (!actual || !actual_index) continue;
    if (actual->present) result = ir_hold(result);
    IrExpr *joined = operate(call->intrinsic->name, type, result, load_as(actual, type));
    result = actual->present ? ir_select(actual->present, joined, result) : joined;
  }
  return convert(result, type, call->type);
}

static IrExpr *make_complex(const Term *call, OperandList scalars) {
  if (!scalars.items[1]) return load_as(scalars.items[0], call->type);
  Type part = type_of(TYPE_REAL, call->type.kind);
  IrType *type = value_type(call->type);
  return IR_BUILTIN(type, format("make_%s", type->suffix), load_as(scalars.items[0], part),
                    load_as(scalars.items[1], part));
}

static IrExpr *make_mask(const Term *call, OperandList scalars) {
  IrType *type = value_type(call->type);
  IrExpr *unused = ir_subtract(ir_int(8 * type->size), load_long(scalars.items[0]));
  return IR_BUILTIN(type, format("%s_%s", is_intrinsic(call, "maskl") ? "shiftl" : "shiftr", type->suffix),
                    ir_number(type, -1), unused);
}

static IrExpr *converted(const Term *call, OperandList scalars) { return load_as(scalars.items[0], call->type); }
static IrExpr *inverted(const Term *call, OperandList scalars) { return ir_unary("~", converted(call, scalars)); }

static IrExpr *imaginary_part(const Term *call, OperandList scalars) {
  return ir_field(load_as(scalars.items[0], call->operand_type), 1);
}

static IrExpr *double_product(const Term *call, OperandList scalars) {
  return ir_multiply(converted(call, scalars), load_as(scalars.items[1], call->type));
}

static IrExpr *merged(const Term *call, OperandList scalars) {
  return ir_select(truth(scalars.items[2]), converted(call, scalars), load_as(scalars.items[1], call->type));
}

static IrExpr *is_normal(const Term *call, OperandList scalars) {
  Type type = working_type(call->operand_type);
  IrExpr *x = load_as(scalars.items[0], type);
  IrExpr *size = ir_hold(IR_BUILTIN(x->type, format("abs_%s", x->type->suffix), x));
  IrExpr *least = ir_float(x->type, call->operand_type.kind == 8   ? DBL_MIN
                                    : call->operand_type.kind == 4 ? FLT_MIN
                                                                   : 0x1p-14);
  IrExpr *in_range = ir_binary(ir_binary(size, ">=", least), "&&",
                               ir_binary(size, "<=", ir_float(x->type, type.kind == 8 ? DBL_MAX : FLT_MAX)));
  return ir_cast(value_type(call->type), ir_binary(ir_binary(size, "==", ir_float(x->type, 0)), "||", in_range));
}

static IrExpr *on_device(const Term *call, OperandList scalars) {
  (void)scalars;
  return ir_number(value_type(call->type), 1);
}

// A launch from a kernel is only queued, so it cannot have failed yet; its error goes to the host. The queue's one
// order suits any streams.
static IrExpr *manage_launches(const Term *call, OperandList scalars) {
  if (is_intrinsic(call, "cudastreamcreatewithflags"))
    assign(scalars.items[0], value_operand(type_of(TYPE_INTEGER, 8), ir_long(0)));
  return ir_number(value_type(call->type), 0);
}

static IrExpr *move_bits(const Term *call, OperandList scalars) {
  Type type = call->operand_type;
  IrType *word = value_type(type);
  IrExpr *length = ir_hold(ir_cast(I4, load_long(scalars.items[2])));
  IrExpr *position = ir_hold(ir_cast(I4, load_long(scalars.items[4])));
  const char *shift = format("shiftl_%s", word->suffix);
  const char *extract = format("ibits_%s", word->suffix);
  IrExpr *field = IR_BUILTIN(word, extract, load(scalars.items[0]), ir_cast(I4, load_long(scalars.items[1])), length);
  IrExpr *mask = IR_BUILTIN(word, shift, IR_BUILTIN(word, extract, ir_number(word, -1), ir_int(0), length), position);
  IrExpr *kept = ir_binary(load_as(scalars.items[3], type), "&", ir_unary("~", mask));
  assign(scalars.items[3], value_operand(type, ir_binary(kept, "|", IR_BUILTIN(word, shift, field, position))));
  return NULL;
}

static IrExpr *read_clock(const Term *call, OperandList scalars) {
  (void)call;
  assign(scalars.items[0], value_operand(type_of(TYPE_INTEGER, 8), ir_builtin_of(I8, "clock64", NULL)));
  return NULL;
}

// The copy is made at once, so there is never one to wait for.
static IrExpr *copy_in_pipeline(const Term *call, OperandList scalars) {
  if (is_intrinsic(call, "pipelinememcpyasync")) assign(scalars.items[0], scalars.items[1]);
  return NULL;
}

static IrExpr *synchronize(const Term *call, OperandList scalars) {
  const Operand *group = scalars.items[0];
  const char *function = "syncthreads";
  if (group && is_type_named(group->type, "grid_group")) function = "sync_grid";
  if (group && is_type_named(group->type, "cluster_group")) function = "sync_cluster";
  if (group && is_type_named(group->type, "coalesced_group")) {
    note_effects(SYNCHRONIZES);
    ir_do(IR_BUILTIN(ir_void(), "syncwarp", ir_thread(), ir_int(-1)));
    return NULL;
  }
  if (group && equal(function, "syncthreads") && !is_type_named(group->type, "thread_group"))
    refuse(term_location(call), "'syncthreads' takes a thread block, cluster or grid group, not %s",
           type_name(group->type));
  note_effects(SYNCHRONIZES);
  ir_do(IR_BUILTIN(ir_void(), function, ir_thread()));
  return NULL;
}

static const struct {
  const char *name;
  IrExpr *(*lower)(const Term *call, OperandList scalars);
} written_out[] = {
    {"int", converted},
    {"real", converted},
    {"dble", converted},
    {"logical", converted},
    {"cmplx", make_complex},
    {"dcmplx", make_complex},
    {"aimag", imaginary_part},
    {"dprod", double_product},
    {"max", fold_arguments},
    {"min", fold_arguments},
    {"iand", fold_arguments},
    {"ior", fold_arguments},
    {"ieor", fold_arguments},
    {"not", inverted},
    {"maskl", make_mask},
    {"maskr", make_mask},
    {"merge", merged},
    {"ieee_is_normal", is_normal},
    {"mvbits", move_bits},
    {"on_device", on_device},
    {"gpu_time", read_clock},
    {"cudagetlasterror", manage_launches},
    {"cudapeekatlasterror", manage_launches},
    {"cudastreamcreatewithflags", manage_launches},
    {"cudastreamdestroy", manage_launches},
    {"syncthreads", synchronize},
    {"pipelinememcpyasync", copy_in_pipeline},
    {"pipelinecommit", copy_in_pipeline},
    {"pipelinewaitprior", copy_in_pipeline},
};

Operand *apply_intrinsic(Term *call, OperandList scalars) {
  if (call->type.class == TYPE_CHARACTER || call->operand_type.class == TYPE_CHARACTER)
    return apply_text(call, scalars);
  for (int i = 0; i < COUNT_OF(written_out); i++)
    if (is_intrinsic(call, written_out[i].name)) return value_operand(call->type, written_out[i].lower(call, scalars));
  if (call->intrinsic->flags & PRELUDE) return call_prelude(call, scalars);
  refuse(term_location(call), "in device code '%s' needs constant arguments", call->intrinsic->name);
}

static Operand *map_to_cluster(Term *call) {
  const Operand *shared = evaluate(operand(call, 0));
  if (!is_variable(operand(call, 0))) refuse(term_location(call), "'cluster_map_shared_rank' needs a SHARED variable");
  note_effects(SYNCHRONIZES);
  IrType *any = ir_pointer(ir_void(), false);
  IrExpr *rank = ir_cast(I4, ir_subtract(evaluate_long(operand(call, 1)), ir_long(1)));
  return value_operand(call->type,
                       ir_cast(I8, IR_BUILTIN(any, "cluster_map", ir_thread(), ir_cast(any, shared->address), rank)));
}

// Each host compiler numbers the classes in its own way, so they go by name.
static Operand *value_of_class(const Term *call) {
  const Term *class = operand(call, 1);
  Name name = class->kind == TERM_SYMBOL && class->symbol->kind == SYMBOL_CONSTANT ? class->symbol->name : "";
  bool is_nan = is_one_of(name, " ieee_quiet_nan ieee_signaling_nan ");
  if (operand(call, 0)->rank || !(is_nan || is_one_of(name, " ieee_positive_inf ieee_negative_inf ")))
    refuse(term_location(call), "in device code IEEE_VALUE takes a scalar, and the name of a NaN or an infinity");
  IrExpr *value = ir_builtin_of(ir_real(8), is_nan ? "nan" : "infinity", NULL);
  if (equal(name, "ieee_negative_inf")) value = ir_unary("-", value);
  return value_operand(call->type, convert(value, type_of(TYPE_REAL, 8), call->type));
}

Operand *evaluate_intrinsic(Term *call) {
  if (is_intrinsic(call, "ieee_value")) return value_of_class(call);
  if (is_intrinsic(call, "cluster_map_shared_rank")) return map_to_cluster(call);
  if (call->intrinsic->flags & INQUIRY) return evaluate_inquiry(call);
  Operand *supplied = frame->loop ? precomputed_value(call) : NULL;
  if (supplied) return supplied;
  if (frame->wants_one_element && can_pick_elements(call)) return picked_lazily(call);
  if (call->intrinsic->flags & TRANSFORMS) return evaluate_transformation(call);
  OperandList arguments = {0};
  FOR_EACH(actual, call->operands) PUSH(arguments, actual ? evaluate(actual) : NULL);
  return call->intrinsic->result ? elementwise(call, arguments) : call_elementwise(call, arguments);
}
