// Reductions and last values. Each thread keeps its share of them in an accumulator, and the launch combines those.
#include "lower/loop.h"

#include <float.h>

// MAXVAL and MINVAL of reals pass over NaNs unless there is nothing else, and have a special value for no elements.
static bool is_extreme_value(Binding binding) {
  bool is_extreme = binding.reducer == REDUCER_MAX || binding.reducer == REDUCER_MIN;
  return frame->loop->nest->intrinsic && is_extreme && binding.term->type.class == TYPE_REAL;
}

static bool has_second_field(Binding binding) { return binding.role == ROLE_LAST || is_extreme_value(binding); }

static void add_outcome(Binding binding, IrType *accumulator) {
  LoopFrame *loop = frame->loop;
  const Nest *nest = loop->nest;
  Term *term = binding.term;
  IrType *type = value_type(term->type);
  if (type == ir_real(2)) refuse(term_location(term), "a reduction cannot be real(2)");
  bool on_device = is_device_space(term_space(term));
  IrArgument *argument = push_from_host(term, on_device ? CUFC_ARG_ADDRESS : CUFC_ARG_REDUCTION);
  Outcome outcome = {.binding = binding,
                     .field = accumulator->fields.count,
                     .address = add_parameter(argument, ir_pointer(type, false))};
  if (on_device && binding.role == ROLE_REDUCTION) outcome.address = named_after(outcome.address, term);
  outcome.initial = on_device ? ir_load(outcome.address) : add_parameter(argument, type);
  if (may_be_missing(term) && on_device) {
    outcome.present = ir_binary(outcome.address, "!=", ir_long(0));
    outcome.initial = ir_select(outcome.present, outcome.initial, identity_of("+", term->type));
  } else if (may_be_missing(term)) {
    argument->flags = CUFC_OPTIONAL;
    outcome.present = add_parameter(argument, I1);
  }
  argument->size = type->size;
  argument->is_written = argument->may_alias = true;
  bool is_by_value = is_designator(term) && transport_of(nest, place_of(term)) == TRANSPORT_BY_VALUE;
  bool is_own = binding.role == ROLE_REDUCTION ? is_by_value : nest->dialect->owns_scalars;
  if (nest->dialect->maps_host_data && !is_own) argument->flags |= CUFC_MAPPED;
  loop->host->waits |= term_space(term) == SPACE_MANAGED;
  ir_add_field(accumulator, format("value%d", outcome.field), type);
  if (has_second_field(binding)) ir_add_field(accumulator, format("order%d", outcome.field), I8);
  if (binding.role == ROLE_LAST) map_put(&loop->outcome_numbers, term_key(term), NEW(int, loop->outcomes.count));
  PUSH(loop->outcomes, outcome);
}

static IrExpr *accumulator_parameter(void) {
  return ir_load(ir_parameter("total", ir_pointer(frame->loop->kernel->accumulator, false)));
}

static IrExpr *reduced(Binding binding, IrExpr *a, IrExpr *b) {
  return operate(reducer_name(binding.reducer), binding.term->type, a, b);
}

// The later iteration's value wins.
static void keep_later(IrExpr *total, int field, IrExpr *value, IrExpr *order) {
  ir_open_if(ir_binary(order, ">", ir_field(total, field + 1)));
  ir_assign(ir_field(total, field), value);
  ir_assign(ir_field(total, field + 1), order);
  ir_close();
}

static void start_outcome(Outcome outcome, IrExpr *total) {
  Binding binding = outcome.binding;
  IrExpr *value = ir_field(total, outcome.field);
  ir_assign(value, is_extreme_value(binding)
                       ? ir_builtin_of(ir_real(8), "nan", NULL)
                       : identity_of(binding.reducer ? reducer_name(binding.reducer) : "+", binding.term->type));
  if (has_second_field(binding)) ir_assign(ir_field(total, outcome.field + 1), ir_long(-1));
}

static void combine_outcome(Outcome outcome, IrExpr *total, IrExpr *other) {
  int field = outcome.field;
  if (outcome.binding.role == ROLE_LAST) {
    keep_later(total, field, ir_field(other, field), ir_field(other, field + 1));
    return;
  }
  ir_assign(ir_field(total, field), reduced(outcome.binding, ir_field(total, field), ir_field(other, field)));
  if (has_second_field(outcome.binding))
    ir_assign(ir_field(total, field + 1), ir_max(ir_field(total, field + 1), ir_field(other, field + 1)));
}

static IrExpr *final_value(Outcome outcome, IrExpr *total) {
  Binding binding = outcome.binding;
  IrExpr *value = ir_field(total, outcome.field), *otherwise = outcome.initial;
  // After `if (x > s) s = x`, s is still the NaN that it was.
  bool is_extreme = binding.reducer == REDUCER_MAX || binding.reducer == REDUCER_MIN;
  if (is_extreme && !frame->loop->nest->intrinsic)
    return ir_select(ir_binary(value, binding.reducer == REDUCER_MAX ? ">" : "<", otherwise), value, otherwise);
  if (!has_second_field(binding))
    return frame->loop->nest->intrinsic ? value : reduced(binding, outcome.initial, value);
  double huge = binding.term->type.kind == 4 ? FLT_MAX : DBL_MAX;
  if (is_extreme_value(binding)) otherwise = ir_float(value->type, binding.reducer == REDUCER_MAX ? -huge : huge);
  return ir_select(ir_binary(ir_field(total, outcome.field + 1), ">=", ir_long(0)), value, otherwise);
}

static void build_accumulator_functions(const LoopFrame *loop) {
  IrKernel *kernel = loop->kernel;
  kernel->start = ir_begin_function("start", kernel->loc);
  IrExpr *total = accumulator_parameter();
  FOR_EACH(outcome, loop->outcomes) start_outcome(outcome, total);
  ir_close();
  kernel->combine = ir_begin_function("combine", kernel->loc);
  total = accumulator_parameter();
  IrExpr *other = accumulator_parameter();
  FOR_EACH(outcome, loop->outcomes) combine_outcome(outcome, total, other);
  ir_close();
  kernel->finish = ir_begin_function("finish", kernel->loc);
  total = accumulator_parameter();
  FOR_EACH(outcome, loop->outcomes) {
    ir_open_if(outcome.present ? outcome.present : ir_int(1));
    ir_assign(ir_load(outcome.address), final_value(outcome, total));
    ir_close();
  }
  ir_close();
}

IrExpr *bind_outcomes(void) {
  LoopFrame *loop = frame->loop;
  IrType *accumulator = ir_begin_struct("accumulator");
  accumulator->alignment = 8;
  FOR_EACH(binding, loop->nest->bindings)
    if (binding.role == ROLE_REDUCTION || binding.role == ROLE_LAST) add_outcome(binding, accumulator);
  if (!loop->outcomes.count) return NULL;
  ir_add_field(accumulator, "word", I8); // aligns it in C as well
  ir_end_struct(accumulator);
  loop->kernel->accumulator = accumulator;
  IrExpr *total = accumulator_parameter();
  for (Outcome *outcome = loop->outcomes.items; outcome < loop->outcomes.items + loop->outcomes.count; outcome++) {
    Term *term = outcome->binding.term;
    outcome->value = ir_field(total, outcome->field);
    if (outcome->binding.role == ROLE_LAST) {
      ir_assign(outcome->value = ir_local("result", outcome->value->type), outcome->initial);
      ir_assign(outcome->assigned = ir_local("assigned", I4), ir_int(is_serial(loop->nest)));
    }
    Operand *object = memory_operand(term->type, ir_address(outcome->value), NULL);
    object->origin = new_origin(false);
    object->present = outcome->present;
    map_put(&loop->operands, term_key(term), object);
  }
  build_accumulator_functions(loop);
  return total;
}

void add_to_reduction(IrExpr *total, IrExpr *item) {
  Outcome outcome = frame->loop->outcomes.items[0];
  ir_assign(outcome.value, reduced(outcome.binding, outcome.value, item));
  if (has_second_field(outcome.binding)) ir_assign(ir_field(total, outcome.field + 1), ir_long(0));
}

void note_definitions(const Stmt *statement) {
  const LoopFrame *loop = frame->loop;
  AccessList accesses = loop->outcome_numbers.count ? own_effects(statement)->accesses : (AccessList){0};
  FOR_EACH(access, accesses) {
    const Binding *binding = access.defines ? binding_of(loop->nest, access.term) : NULL;
    const int *number = binding ? map_get(&loop->outcome_numbers, term_key(binding->term)) : NULL;
    if (number) ir_assign(loop->outcomes.items[*number].assigned, ir_int(1));
  }
}

static bool may_be_set_by_callee(const Term *term) {
  AccessList accesses = accesses_within(frame->loop->nest->effects, place_of(term));
  FOR_EACH(access, accesses)
    if (access.writes && (!access.defines || access.is_atomic)) return true;
  return frame->loop->nest->effects->writes_outside;
}

void keep_last_values(IrExpr *total, IrExpr **at) {
  const LoopFrame *loop = frame->loop;
  IrExpr *order = ir_long(0);
  for (int i = loop->kernel->loop_depth - 1; i >= 0 && loop->outcomes.count; i--)
    order = ir_add(ir_multiply(order, ir_use(loop->kernel->loops.items[3 * i + 2])), at[i]);
  FOR_EACH(outcome, loop->outcomes) {
    if (!outcome.assigned) continue;
    // Only the value tells whether a callee has set it. Comparing numbers would go wrong for NaN and -0.
    if (may_be_set_by_callee(outcome.binding.term)) {
      IrExpr *initial = ir_local("initial", outcome.value->type);
      ir_assign(initial, outcome.initial);
      open_changed_bytes(ir_address(outcome.value), ir_address(initial), ir_long(initial->type->size));
      ir_assign(outcome.assigned, ir_int(1));
      close_changed_bytes();
    }
    ir_open_if(outcome.assigned);
    keep_later(total, outcome.field, outcome.value, order);
    ir_close();
  }
}
