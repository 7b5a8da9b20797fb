// References to intrinsic procedures: their arguments, checked against the table, and their results.
#include "sema/internal.h"

StringList split_names(const char *text) {
  StringList words = {0};
  while (*text) {
    size_t length = strcspn(text, " ");
    PUSH(words, name_from(text, length));
    text += length + (text[length] == ' ');
  }
  return words;
}

typedef VEC(IntrinsicDummy) DummyList;

static const DummyList *dummies_of(const Intrinsic *intrinsic) {
  static Map parsed;
  DummyList *dummies = map_get(&parsed, intrinsic);
  if (dummies) return dummies;
  dummies = NEW_ARRAY(DummyList, 1);
  StringList words = split_names(intrinsic->dummies);
  FOR_EACH(word, words) {
    size_t length = strcspn(word, "?:");
    if (word[length])
      PUSH(*dummies, (IntrinsicDummy){name_from(word, length), strchr(word, ':') + 1, word[length] == '?'});
  }
  map_put(&parsed, intrinsic, dummies);
  return dummies;
}

IntrinsicDummy intrinsic_dummy(const Intrinsic *intrinsic, int index) {
  const DummyList *dummies = dummies_of(intrinsic);
  if (index < dummies->count) return dummies->items[index];
  if (!strstr(intrinsic->dummies, "...")) return (IntrinsicDummy){0};
  return (IntrinsicDummy){name_of(format("a%d", index + 1)), "=", true};
}

static int position_of(const Intrinsic *intrinsic, const char *name) {
  FOR_EACH(dummy, *dummies_of(intrinsic))
    if (equal(dummy.name, name)) return dummy_index;
  return -1;
}

Term *intrinsic_argument(const Term *call, const char *dummy) {
  int position = position_of(call->intrinsic, dummy);
  return position < 0 ? NULL : operand(call, position);
}

static bool letters_allow(const char *letters, Type type, Type first) {
  static const char *const allowing[] = {
      [TYPE_INTEGER] = "inkp", [TYPE_REAL] = "rsd", [TYPE_COMPLEX] = "c", [TYPE_LOGICAL] = "lp",
      [TYPE_CHARACTER] = "h",  [TYPE_DERIVED] = "", [TYPE_BOZ] = "binr",  [TYPE_ANY] = ""};
  if (strpbrk(letters, "aw")) return true;
  if (letters[0] != '=') return strpbrk(letters, allowing[type.class]) != NULL;
  return can_assign(first, type) || first.class == TYPE_BOZ;
}

static const char *pair_arguments(Term *call, const Expr *apply) {
  const Intrinsic *intrinsic = call->intrinsic;
  for (int i = 0; i < dummies_of(intrinsic)->count; i++) PUSH(call->operands, NULL);
  int next = 0;
  FOR_EACH(item, apply->items) {
    int position = item->keyword ? position_of(intrinsic, item->keyword) : -1;
    if (item->keyword && position < 0 && !strstr(intrinsic->dummies, "...") && !equal(item->keyword, "scalar"))
      return format("has no argument named '%s'", item->keyword);
    if (position < 0) position = next++;
    // DIM may be left out before MASK.
    if (!item->keyword && intrinsic->flags & REDUCES && equal(intrinsic_dummy(intrinsic, position).name, "dim") &&
        item->term->type.class == TYPE_LOGICAL)
      position = next++;
    if (!intrinsic_dummy(intrinsic, position).name) return "is given too many arguments";
    while (call->operands.count <= position) PUSH(call->operands, NULL);
    call->operands.items[position] = item->term;
  }
  FOR_EACH(actual, call->operands) {
    IntrinsicDummy dummy = intrinsic_dummy(intrinsic, actual_index);
    assert(dummy.letters);
    if (!actual && !dummy.optional) return format("needs its argument '%s'", dummy.name);
    if (!actual || (actual->type.class == TYPE_UNKNOWN && intrinsic->flags & INQUIRY)) continue;
    Type first = operand(call, 0) ? operand(call, 0)->type : (Type){0};
    if (actual->type.class == TYPE_UNKNOWN || !letters_allow(dummy.letters, actual->type, first))
      return format("cannot take %s as its argument '%s'", type_name(actual->type), dummy.name);
    if (strpbrk(dummy.letters, "w&") && !is_variable(actual))
      return format("needs a variable as its argument '%s'", dummy.name);
    if (dummy.letters[0] == '&' && actual->rank) return format("needs a scalar as its argument '%s'", dummy.name);
  }
  return NULL;
}

static Name written_name(const Term *call) {
  const Expr *apply = call->source;
  bool is_named = apply->kind == EXPR_APPLY && apply->left->kind == EXPR_NAME;
  return is_named && find_intrinsic(apply->left->text) == call->intrinsic ? apply->left->text : "";
}

bool is_double_specific(const Term *call) {
  Name name = written_name(call);
  return name[0] == 'd' && !equal(name, call->intrinsic->name);
}

// Arguments that should share a type are promoted, as nvfortran and gfortran do, unless the first one decides.
static Type operand_type(const Term *call) {
  const Intrinsic *intrinsic = call->intrinsic;
  bool first_decides = intrinsic->dummies[strcspn(intrinsic->dummies, "&")] || is_intrinsic(call, "sign") ||
                       is_intrinsic(call, "nearest");
  Type type = {0};
  FOR_EACH(actual, call->operands) {
    const char *letters = intrinsic_dummy(intrinsic, actual_index).letters;
    if (!actual || !letters || strchr("np", letters[0])) continue;
    if (type.class == TYPE_UNKNOWN)
      type = strchr("sd", letters[0]) ? type_of(TYPE_REAL, letters[0] == 's' ? 4 : 8) : actual->type;
    if (letters[0] == '=' && !first_decides && (is_numeric(type) || type.class == TYPE_BOZ))
      type = common_type(type, actual->type);
  }
  if (is_double_specific(call) && (type.class == TYPE_REAL || type.class == TYPE_COMPLEX) && type.kind < 8)
    type.kind = 8;
  return type.class == TYPE_BOZ ? default_type(call->scope, TYPE_INTEGER) : type;
}

static Type result_type(const Term *call) {
  static const struct {
    const char *name;
    TypeClass class;
    int kind; // 0: the default
  } results[] = {
      {"int", TYPE_INTEGER, 0},      {"int8", TYPE_INTEGER, 8},    {"real", TYPE_REAL, 0},
      {"real4", TYPE_REAL, 4},       {"double", TYPE_REAL, 8},     {"complex", TYPE_COMPLEX, 0},
      {"complex8", TYPE_COMPLEX, 8}, {"logical", TYPE_LOGICAL, 0}, {"char", TYPE_CHARACTER, 0},
  };
  const char *result = call->intrinsic->result;
  Type type = call->operand_type;
  if (!result) return (Type){0};
  if (is_intrinsic(call, "null") && !operand(call, 0)) return (Type){.class = TYPE_ANY};
  if (equal(result, "declared")) {
    Symbol *function = lookup_specific(call->scope, call->source->left->text);
    const Scope *interface = function ? procedure_interface(function) : NULL;
    return interface && interface->result ? complete(interface->result)->type : (Type){0};
  }
  if (equal(result, "=2")) type = operand(call, 1)->type;
  if (equal(result, "common")) type = common_type(operand(call, 0)->type, operand(call, 1)->type);
  if (equal(result, "string")) type.length = -1;
  if (equal(result, "part") && type.class == TYPE_COMPLEX) type.class = TYPE_REAL;
  for (int i = 0; i < COUNT_OF(results); i++)
    if (equal(result, results[i].name))
      type = results[i].kind ? type_of(results[i].class, results[i].kind) : default_type(call->scope, results[i].class);
  if (is_intrinsic(call, "real") && call->operand_type.class == TYPE_COMPLEX) type.kind = call->operand_type.kind;
  if (is_one_of(written_name(call), " int2 int4 int8 ")) type.kind = written_name(call)[3] - '0';
  Term *kind_argument = intrinsic_argument(call, "kind");
  int64_t kind = type.kind;
  if (kind_argument && !fold_integer(kind_argument, &kind)) return (Type){0};
  type.kind = (int)kind;
  return type;
}

static int transformed_rank(Term *call) {
  int first = operand(call, 0)->rank;
  int second = operand(call, 1) ? operand(call, 1)->rank : 0;
  if (call->intrinsic->flags & REDUCES) {
    if (!first) return -1;
    return intrinsic_argument(call, "dim") ? first - 1 : (call->intrinsic->flags & LOCATES) != 0;
  }
  if (is_intrinsic(call, "dot_product")) return first == 1 && second == 1 ? 0 : -1;
  if (is_intrinsic(call, "matmul"))
    return first && second && first <= 2 && second <= 2 && first + second > 2 ? first + second - 2 : -1;
  if (is_intrinsic(call, "transpose")) return first == 2 ? 2 : -1;
  if (is_intrinsic(call, "reshape")) return first && second == 1 ? (int)static_extent(operand(call, 1), 0) : -1;
  if (is_intrinsic(call, "spread")) return first + 1;
  if (is_intrinsic(call, "transfer")) return second || operand(call, 2);
  if (is_intrinsic(call, "unpack")) return first == 1 && second ? second : -1;
  if (!first) return -1;
  return is_intrinsic(call, "pack") ? 1 : first;
}

// Negative if the ranks of the arguments do not suit.
static int result_rank(Term *call) {
  int flags = call->intrinsic->flags;
  if (flags & TRANSFORMS) return transformed_rank(call);
  if (is_intrinsic(call, "shape")) return 1;
  if (is_intrinsic(call, "lbound") || is_intrinsic(call, "ubound")) return !operand(call, 1);
  if (is_intrinsic(call, "null")) return operand(call, 0) ? operand(call, 0)->rank : 0;
  Term *shaped = NULL;
  FOR_EACH(actual, call->operands) {
    if (!actual || !actual->rank || flags & INQUIRY || (flags & HOST_ONLY && !(flags & ELEMENTAL))) continue;
    if (!(flags & ELEMENTAL) || (shaped && !conforms(shaped, actual))) return -1;
    shaped = actual;
  }
  return shaped ? shaped->rank : 0;
}

// nvfortran's bit functions also take logicals, and are then the logical operators.
static Term *logical_operation(Scope *scope, Expr *apply, const Intrinsic *intrinsic) {
  static const struct {
    const char *function, *operation;
    int count;
  } forms[] = {{"not", ".not.", 1}, {"iand", ".and.", 2}, {"ior", ".or.", 2}, {"ieor", ".neqv.", 2}};
  for (int i = 0; i < COUNT_OF(forms); i++) {
    if (!equal(intrinsic->name, forms[i].function) || apply->items.count != forms[i].count) continue;
    Term *left = apply->items.items[0]->term;
    Term *right = LAST(apply->items)->term;
    if (left->type.class != TYPE_LOGICAL || right->type.class != TYPE_LOGICAL || !conforms(left, right)) return NULL;
    Term *term = new_term(left == right ? TERM_UNARY : TERM_BINARY, scope, apply, common_type(left->type, right->type),
                          left->rank ? left->rank : right->rank);
    term->name = name_of(forms[i].operation);
    term->operand_type = term->type;
    FOR_EACH(item, apply->items) PUSH(term->operands, item->term);
    return term;
  }
  return NULL;
}

Term *resolve_intrinsic(Scope *scope, Expr *apply, const Intrinsic *intrinsic) {
  const char *name = span_text(apply->left->span);
  FOR_EACH(item, apply->items) resolve(scope, item);
  if (equal(intrinsic->name, "atan") && apply->items.count == 2) intrinsic = find_intrinsic(name_of("atan2"));
  if (intrinsic->flags & HOST_ONLY && scope->is_device)
    return unresolved(scope, apply, "'%s' is not available in device code", name);
  Term *operation = logical_operation(scope, apply, intrinsic);
  if (operation) return operation;
  Term *call = new_term(TERM_INTRINSIC, scope, apply, (Type){0}, 0);
  call->intrinsic = intrinsic;
  const char *problem = pair_arguments(call, apply);
  if (problem) {
    Term *term = unresolved(scope, apply, "'%s' %s", name, problem);
    term->intrinsic = intrinsic;
    FOR_EACH(actual, term->operands)
      if (intrinsic->flags & ELEMENTAL && actual->rank && !scope->is_device) term->rank = actual->rank;
    return term;
  }
  call->operand_type = operand_type(call);
  call->type = result_type(call);
  call->rank = result_rank(call);
  if (intrinsic->result && call->type.class == TYPE_UNKNOWN)
    return unresolved(scope, apply, "the kind of this '%s' is not a constant", name);
  if (call->rank < 0 || call->rank > CUFC_MAX_RANK)
    return unresolved(scope, apply, "the shapes of these arguments do not suit '%s'", name);
  return call;
}
