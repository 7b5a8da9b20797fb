// Whether two iterations of a loop can touch the same element. Subscripts are compared as linear forms.
#include "offload/internal.h"

typedef struct {
  Name key;
  int64_t factor;
} Addend;

// constant + slope * index + the sum of the addends, none of which changes in the loop.
typedef struct {
  bool is_valid;
  int64_t constant, slope;
  VEC(Addend) addends;
} Linear;

typedef struct {
  const Effects *body;
  const Symbol *index; // may be NULL
  bool varies;
} Context;

static bool find_change(Term *term, void *context) {
  Context *loop = context;
  loop->varies |=
      term->kind == TERM_CALL || term->kind == TERM_UNKNOWN ||
      (term->kind == TERM_SYMBOL && (term->symbol == loop->index || is_written_in(loop->body, term->symbol)));
  return true;
}

static void add_scaled(Linear *sum, Context *context, Term *term, int64_t factor) {
  enum { LARGEST = 1 << 30 }; // so that nothing below overflows
  int64_t value = 0;
  bool is_sum =
      (term->kind == TERM_BINARY || term->kind == TERM_UNARY) && (equal(term->name, "+") || equal(term->name, "-"));
  bool is_product = term->kind == TERM_BINARY && equal(term->name, "*");
  if (term->type.class != TYPE_INTEGER || term->rank || factor > LARGEST || factor < -LARGEST) {
    sum->is_valid = false;
  } else if (fold_integer(term, &value)) {
    sum->is_valid &= value < LARGEST && value > -LARGEST;
    sum->constant += sum->is_valid ? factor * value : 0;
  } else if (term->kind == TERM_SYMBOL && term->symbol == context->index) {
    sum->slope += factor;
  } else if (term->kind == TERM_PAREN || is_sum) {
    FOR_EACH(inner, term->operands)
      add_scaled(sum, context, inner,
                 equal(term->name, "-") && inner_index == term->operands.count - 1 ? -factor : factor);
  } else if (is_product && (fold_integer(operand(term, 0), &value) || fold_integer(operand(term, 1), &value)) &&
             value < LARGEST && value > -LARGEST) {
    add_scaled(sum, context, operand(term, fold(operand(term, 0)) != NULL), factor * value);
  } else {
    context->varies = false;
    walk_term(term, find_change, context);
    sum->is_valid &= !context->varies;
    FOR_EACH(addend, sum->addends) {
      if (addend.key != designator_key(term)) continue;
      sum->addends.items[addend_index].factor += factor;
      return;
    }
    PUSH(sum->addends, (Addend){designator_key(term), factor});
  }
}

// Whether two subscripts differ whenever the values of the index do, which are a multiple of `step` apart.
static bool subscripts_differ(Context *context, Term *a, Term *b, int64_t step) {
  if (a->kind == TERM_RANGE || b->kind == TERM_RANGE) return false;
  Linear difference = {.is_valid = true};
  add_scaled(&difference, context, a, 1);
  int64_t slope = difference.slope;
  add_scaled(&difference, context, b, -1);
  FOR_EACH(addend, difference.addends) difference.is_valid &= !addend.factor;
  if (!difference.is_valid || difference.slope) return false;
  if (!slope) return difference.constant != 0;
  return !difference.constant || difference.constant % slope || difference.constant / slope % step;
}

static bool designators_differ(Context *context, Term *a, Term *b, int64_t step) {
  TermList first = path_of(a);
  TermList second = path_of(b);
  // Different pointers may have one target.
  for (int i = 1; i < first.count + second.count; i++) {
    const Term *part = i < first.count ? first.items[i] : second.items[i - first.count];
    if (part->kind == TERM_COMPONENT && has(part->symbol, ATTR(POINTER)) && operand(part, 0)->kind == TERM_SUBSCRIPT)
      return false;
  }
  for (int i = 1; i < first.count && i < second.count && first.items[i]->kind == second.items[i]->kind; i++) {
    const Term *x = first.items[i];
    const Term *y = second.items[i];
    if (x->kind == TERM_COMPONENT && x->symbol != y->symbol) return true;
    for (int k = 1; x->kind == TERM_SUBSCRIPT && k < x->operands.count; k++)
      if (subscripts_differ(context, operand(x, k), operand(y, k), step)) return true;
  }
  return false;
}

bool are_apart(const Effects *effects, Term *a, Term *b) {
  return designators_differ(&(Context){.body = effects}, a, b, 1);
}

const char *find_dependence(const Effects *body, Term *control, const Access *write) {
  Context context = {body, control->symbol, false};
  int64_t step = 1;
  if (operand(control, 2) && (!fold_integer(operand(control, 2), &step) || !step)) step = 1;
  const Symbol *root = root_symbol(write->term);
  FOR_EACH(other, body->accesses) {
    if (root_symbol(other.term) != root ||
        (!write->is_whole && !other.is_whole && designators_differ(&context, write->term, other.term, step)))
      continue;
    if (designator_key(other.term) == designator_key(write->term))
      return format(
          "two iterations may write the same part of '%s', as '%s'; if they cannot, say so with DO CONCURRENT",
          root->spelling, term_text(write->term));
    return format("an iteration writes '%s', which another may use as '%s'; writing to a second array instead of '%s' "
                  "would cure it",
                  term_text(write->term), term_text(other.term), root->spelling);
  }
  return NULL;
}

// The subscripts of an array's reference without its name; empty for the whole array.
Name subscripts_key(const Term *term) {
  if (term->kind != TERM_SUBSCRIPT) return name_of(whole_symbol(term) ? "" : designator_key(term));
  return name_of(designator_key(term) + strlen(designator_key(operand(term, 0))));
}
