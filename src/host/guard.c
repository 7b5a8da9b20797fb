// What the host works out before a launch: whether it can stand for its statement, what it would cost to run that
// instead, and how far it reaches into its arrays.
#include "host/copies.h"

enum { GUESSED_TRIPS = 8 };
enum { COST_OF_FETCHING = 8 }; // an operand from the device, over that of an operation on it

static const char *step_text(const Term *control) { return operand(control, 2) ? text_of(operand(control, 2)) : "1"; }

// In 64 bits, since a loop may span more than its index can hold.
const char *index_after(const Term *control) {
  const char *first = text_of(operand(control, 0)), *step = step_text(control);
  return format("((%s) + (@int(%s, 8) - (%s) + (%s)) / (%s) * (%s))", first, text_of(operand(control, 1)), first, step,
                step, step);
}

static const char *polynomial_text(Polynomial p) {
  StringList addends = {0};
  for (const Product *product = p->products; product < p->products + p->count; product++) {
    Text text = {0};
    text_printf(&text, "(%lld_8)", (long long)product->scale);
    for (int i = 0; i < MOST_FACTORS && product->factors[i]; i++) {
      const Term *term = product->factors[i]->term;
      if (product->factors[i]->is_final)
        text_printf(&text, " * (%s - (%s))", index_after(term), step_text(term));
      else
        text_printf(&text, " * (%s)", text_of(term));
    }
    PUSH(addends, text.data);
  }
  return addends.count ? join(addends, " + ") : "0_8";
}

static const char *extreme_text(PolynomialList candidates, bool is_upper) {
  StringList texts = {0};
  FOR_EACH(candidate, candidates) PUSH(texts, polynomial_text(candidate));
  if (!texts.count) return is_upper ? "@huge(0_8)" : "-@huge(0_8)";
  return texts.count == 1 ? texts.items[0] : format("@%s(%s)", is_upper ? "max" : "min", join(texts, ", "));
}

void push_footprint(Pushed pushed) {
  FOR_EACH(box, pushed.footprint) {
    StringList limits = {0};
    for (int i = 0; i < pushed.term->rank; i++) {
      PUSH(limits, extreme_text(box.subscripts[i].least, false));
      PUSH(limits, extreme_text(box.subscripts[i].most, true));
    }
    FOR_EACH(condition, box.conditions) before("if (%s >= 0) then", polynomial_text(condition));
    before("call @push_footprint(%s, .%s._1)", long_array(limits),
           has_open_end(pushed.term->symbol) ? "true" : "false");
    for (int i = 0; i < box.conditions.count; i++) before("end if");
  }
}

static const char *trips_text(const Term *control) {
  const char *span = format("@real((%s) - (%s), 4)", term_text(operand(control, 1)), term_text(operand(control, 0)));
  const char *step = operand(control, 2) ? format(" / @real(%s, 4)", term_text(operand(control, 2))) : "";
  return format("@max(%s%s + 1.0_4, 0.0_4)", span, step);
}

static bool has_known_trips(const Nest *nest, const Stmt *loop) {
  FOR_EACH(level, nest->levels)
    if (level.loop == loop) return true;
  for (int i = 0; i < 3 && loop->left; i++) {
    Term *limit = operand(loop->left->term, i);
    if (!is_safe_to_evaluate(limit) || !is_invariant(nest->effects, limit)) return false;
  }
  return loop->left;
}

static const char *cost_of_list(const Nest *nest, StmtList list) {
  int64_t operations = 1;
  StringList addends = {0};
  FOR_EACH(statement, list) {
    if (statement->kind != STMT_DO) {
      operations += effects_of(list_of(statement))->operations;
      continue;
    }
    const char *trips =
        has_known_trips(nest, statement) ? trips_text(statement->left->term) : format("%d.0_4", GUESSED_TRIPS);
    PUSH(addends, format("%s * (%s)", trips, cost_of_list(nest, statement->body)));
  }
  PUSH(addends, format("%lld.0_4", (long long)operations));
  return join(addends, " + ");
}

const char *cost_on_host(const Nest *nest) {
  if (!nest->shape && nest->statement->kind != STMT_FORALL) return cost_of_list(nest, nest->body);
  Text product = {0};
  if (nest->shape) text_printf(&product, "@real(@size(%s, kind=8), 4) * ", text_of(nest->shape));
  if (nest->dialect == &DEVICE_ARRAYS) text_printf(&product, "%d * ", COST_OF_FETCHING);
  FOR_EACH(level, nest->levels) text_printf(&product, "%s * ", trips_text(level.control));
  return format("%s%d", product.data, nest->effects->operations);
}

static const char *extent_text(const Term *array, int dimension) {
  if (is_intrinsic(array, "transpose")) return extent_text(operand(array, 0), 3 - dimension);
  return format("@size(%s, %d, 8)", text_of(array), dimension);
}

static const char *conformity_test(const Term *a, const Term *b) {
  StringList tests = {0};
  for (int i = 1; i <= a->rank; i++) PUSH(tests, format("%s == %s", extent_text(a, i), extent_text(b, i)));
  return join(tests, " .and. ");
}

// The host form reports arrays that are missing or that do not conform.
static StringList device_array_tests(const Nest *nest) {
  StringList tests = {0}, shapes = {0};
  Map is_tested = {0};
  FOR_EACH(access, nest->effects->accesses) {
    if (!access.term->rank || map_get(&is_tested, term_key(access.term))) continue;
    name_object(access.term);
    add_guards(&tests, access.term, true);
    if (map_get(&nest->moved, access.term)) continue;
    map_put(&is_tested, term_key(access.term), &tests);
    if (!is_same_term(access.term, nest->shape)) PUSH(shapes, conformity_test(nest->shape, access.term));
  }
  if (nest->other_shape) PUSH(shapes, conformity_test(nest->shape, nest->other_shape));
  if (shapes.count) PUSH(tests, join(shapes, " .and. "));
  return tests;
}

StringList shape_tests(const Nest *nest) {
  if (nest->dialect == &DEVICE_ARRAYS) return device_array_tests(nest);
  StringList tests = {0};
  const Term *target =
      nest->array_statement && nest->array_statement->kind == STMT_ASSIGN ? nest->array_statement->left->term : NULL;
  if (!target || !whole_symbol(target) || !has(target->symbol, ATTR(ALLOCATABLE))) return tests;
  PUSH(tests, format("@allocated(%s)", term_text(target)));
  if (nest->other_shape) PUSH(tests, conformity_test(target, nest->other_shape));
  return tests;
}

const char *entry_test(const char *first, const char *last, const char *step) {
  return step ? format("(@int(%s, 8) - (%s) + (%s)) / (%s) > 0", last, first, step, step)
              : format("(%s) >= (%s)", last, first);
}

StringList entry_tests(const Nest *nest) {
  StringList tests = {0};
  for (int i = 0; i + 1 < nest->levels.count && nest->statement->kind == STMT_DO; i++) {
    const Term *control = nest->levels.items[i].control;
    PUSH(tests, entry_test(term_text(operand(control, 0)), term_text(operand(control, 1)),
                           operand(control, 2) ? term_text(operand(control, 2)) : NULL));
  }
  return tests;
}

static void add_size_tests(StringList *tests, const Expr *size) {
  FOR_EACH(item, size->items)
    if (size->kind == EXPR_LIST) add_size_tests(tests, item);
  if (size->kind == EXPR_LIST) return;
  read_value(size->term);
  PUSH(*tests, format(".not. @any(@dims(%s) /= 1)", text_of(size->term)));
}

const char *one_thread_test(const Chevrons *chevrons) {
  StringList tests = {0};
  add_size_tests(&tests, chevrons->grid);
  add_size_tests(&tests, chevrons->block);
  return join(tests, " .and. ");
}
