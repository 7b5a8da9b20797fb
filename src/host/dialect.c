// Host Fortran that nvfortran accepts and gfortran does not.
#include "host/internal.h"

#include <strings.h>

static void mend_value_attribute(Scope *scope, const Stmt *statement, AttributeSpec attribute) {
  StringList dummies = {0};
  FOR_EACH(entity, statement->entities) {
    const Symbol *symbol = own_symbol(scope, entity->name);
    if (!symbol || symbol->is_dummy) PUSH(dummies, entity->name);
  }
  if (dummies.count == statement->entities.count || !statement->type || scope->has_entry) return;
  while (attribute.span.statement->text[attribute.span.begin] != ',') attribute.span.begin--;
  blank_out(attribute.span);
  if (dummies.count) add_lines(edit_of(statement), SLOT_AFTER, format("value :: %s", join(dummies, ", ")));
}

// An access statement may repeat a name, or list a module.
static void mend_access(Scope *scope, const Stmt *statement) {
  static Map given;
  StringList kept = {0};
  FOR_EACH(entity, statement->entities) {
    Name key = name_of(format("%p %s", (void *)scope, entity->name));
    if (!map_get(&given, key) && !is_used_module(scope, entity->name)) PUSH(kept, rendered(entity->name_span));
    map_put(&given, key, scope);
  }
  if (kept.count == statement->entities.count || statement->type) return;
  if (!kept.count) remove_statement(statement);
  splice((Span){statement->span.statement, statement->entities.items[0]->span.begin, statement->span.end}, "%s",
         join(kept, ", "));
}

static bool is_spelled_alike(const TypeSpec *a, const TypeSpec *b) {
  return a && name_of(span_text(a->span)) == name_of(span_text(b->span));
}

// A name may be given its type twice, and a function's result once more in the prefix.
static void mend_repeated_types(Scope *scope, const Stmt *statement) {
  static Map first_types;
  StringList kept = {0};
  FOR_EACH(entity, statement->entities) {
    const Symbol *symbol = own_symbol(scope, entity->name);
    if (!symbol || has(symbol, CUDA_DATA_ATTRIBUTES)) return;
    if (symbol == scope->result && is_spelled_alike(scope->unit->type, statement->type))
      blank_out(scope->unit->type->span);
    bool is_bare = !statement->attributes.count && !statement->shape && entity->span.end == entity->name_span.end;
    if (!is_bare || !is_spelled_alike(map_get(&first_types, symbol), statement->type))
      PUSH(kept, rendered(entity->span));
    map_put(&first_types, symbol, statement->type);
  }
  if (kept.count == statement->entities.count) return;
  if (!kept.count) remove_statement(statement);
  splice((Span){statement->span.statement, statement->entities.items[0]->span.begin, statement->span.end}, "%s",
         join(kept, ", "));
}

static bool find_deallocated(Stmt *statement, void *deallocated) {
  FOR_EACH(item, statement->exprs)
    if (statement->kind == STMT_DEALLOCATE && item->kind == EXPR_NAME) map_put(deallocated, item->text, statement);
  return true;
}

// nvfortran lets a procedure deallocate an INTENT(IN) dummy.
static void mend_intent_in(Scope *scope, const Stmt *statement, AttributeSpec attribute) {
  if (!scope->unit || !statement->type || !(attribute_bits(statement->attributes) & ATTR(ALLOCATABLE))) return;
  Map deallocated = {0};
  StringList others = {0};
  walk_statements(scope->unit->body, find_deallocated, &deallocated);
  FOR_EACH(entity, statement->entities)
    if (!map_get(&deallocated, entity->name)) PUSH(others, entity->name);
  if (others.count == statement->entities.count) return;
  while (attribute.span.statement->text[attribute.span.begin] != ',') attribute.span.begin--;
  blank_out(attribute.span);
  if (others.count) add_lines(edit_of(statement), SLOT_AFTER, format("intent(in) :: %s", join(others, ", ")));
}

void mend_specification(Scope *scope, Stmt *statement) {
  if (statement->kind == STMT_USE) hide_overridden_names(scope, statement);
  if (statement->kind != STMT_DECLARATION) return;
  if (statement->type) mend_repeated_types(scope, statement);
  if (statement->stray_comma.statement) splice(statement->stray_comma, " ");
  FOR_EACH(attribute, statement->attributes) {
    if (attribute.bits == ATTR(VALUE)) mend_value_attribute(scope, statement, attribute);
    if (attribute.bits == ATTR(INTENT_IN)) mend_intent_in(scope, statement, attribute);
    if (attribute.bits & (ATTR(PUBLIC) | ATTR(PRIVATE))) mend_access(scope, statement);
  }
}

static bool is_bare_function(const Term *term) {
  if (term->kind != TERM_SYMBOL || term->symbol->kind == SYMBOL_VARIABLE) return false;
  const Scope *interface = term->symbol->kind == SYMBOL_PROCEDURE ? procedure_interface(term->symbol) : NULL;
  return term->symbol->owner->is_library && (term->symbol->kind == SYMBOL_GENERIC || (interface && interface->result));
}

// The 2147483648 of -2147483648, or the 2**31 of 2**31 - 1.
static bool is_just_past_huge(Term *term) {
  int64_t base, power;
  if (term->type.class != TYPE_INTEGER) return false;
  if (term->kind == TERM_BINARY)
    return equal(term->name, "**") && fold_integer(operand(term, 0), &base) && base == 2 &&
           fold_integer(operand(term, 1), &power) && power == 8 * term->type.kind - 1;
  if (term->kind != TERM_LITERAL || !fold_integer(term, &base) || base != -(int64_t)INT32_MIN) return false;
  Span span = term->source->span;
  while (span.begin && span.statement->text[span.begin - 1] == ' ') span.begin--;
  return span.begin && span.statement->text[span.begin - 1] == '-' && !term->source->left;
}

bool mend_term(Term *term) {
  if (is_just_past_huge(term)) {
    overflows_on_purpose = true;
  } else if (is_bare_function(term)) {
    splice(term->source->span, "%s()", term_text(term));
  } else if (is_intrinsic(term, "int_ptr_kind")) {
    splice(term->source->span, "8");
  } else if (term->kind == TERM_LITERAL && term->source->kind == EXPR_INTEGER && !term->source->left &&
             term->type.kind != default_type(term->scope, TYPE_INTEGER).kind) {
    splice(term->source->span, "%s_8", term_text(term));
  } else if (is_intrinsic(term, "on_device")) {
    splice(term->source->span, ".false.");
  } else {
    return false;
  }
  return true;
}

static void mend_lengths(Term *constructor) {
  bool differ = false;
  FOR_EACH(item, constructor->operands) {
    if (item->type.length < 0) return;
    differ |= item->type.length != constructor->type.length;
  }
  if (!differ || constructor->type.kind != 1) return;
  Term *first = operand(constructor, 0);
  splice(first->source->span, "%s :: %s", type_text(constructor->type), text_of(first));
}

static void mend_operator(Term *term) {
  static const struct {
    const char *name;
    TypeClass operands;
    const char *pattern;
  } forms[] = {{"==", TYPE_LOGICAL, "((%s) .eqv. (%s))"}, {"/=", TYPE_LOGICAL, "((%s) .neqv. (%s))"},
               {".and.", TYPE_INTEGER, "@iand(%s, %s)"},  {".or.", TYPE_INTEGER, "@ior(%s, %s)"},
               {".neqv.", TYPE_INTEGER, "@ieor(%s, %s)"}, {".eqv.", TYPE_INTEGER, "@not(@ieor(%s, %s))"},
               {".not.", TYPE_INTEGER, "@not(%s)%.0s"}};
  for (int i = 0; i < COUNT_OF(forms); i++) {
    if (!equal(term->name, forms[i].name) || term->operand_type.class != forms[i].operands) continue;
    const Term *left = operand(term, 0);
    const Term *right = LAST(term->operands);
    splice(term->source->span, forms[i].pattern, converted(text_of(left), left->type, term->operand_type),
           converted(text_of(right), right->type, term->operand_type));
  }
}

// `a <> b`, and a BOZ constant as an operand.
static void mend_operands(Term *term) {
  Term *left = operand(term, 0);
  Term *right = LAST(term->operands);
  FOR_EACH(inner, term->operands) {
    Type type = term->operand_type.class == TYPE_BOZ ? default_type(term->scope, TYPE_INTEGER) : term->operand_type;
    if (inner->type.class == TYPE_BOZ && type.class == TYPE_INTEGER)
      splice(inner->source->span, "%s", converted(text_of(inner), inner->type, type));
  }
  if (!equal(term->name, "/=")) return;
  Span between = {term->source->span.statement, left->source->span.end, right->source->span.begin};
  if (strstr(span_text(between), "<>")) splice(between, " /= ");
}

// `not(flag)` and `iand(a, b)` of logicals.
static void mend_logical_function(Term *term) {
  const char *left = term->kind == TERM_BINARY ? format("(%s) ", text_of(operand(term, 0))) : "";
  splice(term->source->span, "(%s%s (%s))", left, term->name, text_of(LAST(term->operands)));
}

// The first item gives the type, unless that would drop the fractions of later ones.
static void mend_items(TermList items, int first, Type type) {
  for (int i = first; i < items.count; i++) {
    Term *item = items.items[i];
    if (item->kind == TERM_IMPLIED_DO)
      mend_items(item->operands, 3, type);
    else if (item->type.class == TYPE_BOZ ||
             (is_numeric(item->type) && item->type.class <= type.class && !same_type(item->type, type)))
      splice(item->source->span, "%s", converted(text_of(item), item->type, type));
  }
}

static void mend_limits(const Term *control) {
  for (int i = 0; i < 3 && control->symbol && control->symbol->type.class == TYPE_INTEGER; i++) {
    const Term *limit = operand(control, i);
    if (limit && limit->type.class == TYPE_REAL)
      splice(limit->source->span, "%s", converted(text_of(limit), limit->type, control->symbol->type));
  }
}

// Arguments that should be of one type and kind are converted, unless gfortran does that itself.
static void mend_arguments(const Term *call) {
  bool is_double = is_double_specific(call);
  bool takes_kinds = is_one_of(call->intrinsic->name, " max min mod modulo dim ") && !is_double;
  if (!(call->intrinsic->flags & ELEMENTAL) || !(is_double || strchr(call->intrinsic->dummies, '='))) return;
  FOR_EACH(actual, call->operands) {
    bool is_alike = !actual_index || intrinsic_dummy(call->intrinsic, actual_index).letters[0] == '=';
    if (actual && is_alike && is_numeric(actual->type) && !is_half(actual->type) && is_numeric(call->operand_type) &&
        !is_half(call->operand_type) && !same_type(actual->type, call->operand_type) &&
        !(takes_kinds && actual->type.class == call->operand_type.class))
      splice(actual->source->span, "%s", converted(text_of(actual), actual->type, call->operand_type));
  }
}

bool is_allocated_of_pointer(const Term *term) {
  return is_intrinsic(term, "allocated") && whole_symbol(operand(term, 0)) &&
         has(operand(term, 0)->symbol, ATTR(POINTER));
}

// Called once the operands have been rewritten.
void mend_operation(Term *term) {
  if (term->kind == TERM_BINARY && term->source->kind == EXPR_BINARY) mend_operands(term);
  if (term->kind == TERM_BINARY || term->kind == TERM_UNARY)
    term->source->kind == EXPR_APPLY ? mend_logical_function(term) : mend_operator(term);
  if (term->kind == TERM_ARRAY && term->type.class == TYPE_CHARACTER && !term->source->type) mend_lengths(term);
  if (term->kind == TERM_ARRAY && is_numeric(term->type) && !term->source->type)
    mend_items(term->operands, 0, term->type);
  if (term->kind == TERM_IMPLIED_DO) mend_limits(term);
  if (term->kind == TERM_INTRINSIC) mend_arguments(term);
  if (is_intrinsic(term, "int") && term->source->kind == EXPR_APPLY &&
      is_one_of(term->source->left->text, host_options.for_flang ? " int2 int4 int8 " : " int4 ") &&
      !find_external(term->source->left->text))
    splice(term->source->span, "@int(%s, %d)", text_of(operand(term, 0)), term->type.kind);
  if (host_options.for_flang && is_intrinsic(term, "cotan"))
    splice(term->source->span, "(1 / @tan(%s))", text_of(operand(term, 0)));
  Term *seed = is_intrinsic(term, "random_seed") ? intrinsic_argument(term, "put") : NULL;
  Type integer = default_type(term->scope, TYPE_INTEGER);
  if (seed && !same_type(seed->type, integer))
    splice(seed->source->span, "%s", converted(text_of(seed), seed->type, integer));
  if (is_allocated_of_pointer(term)) splice(term->source->span, "@associated(%s)", text_of(operand(term, 0)));
  if (is_intrinsic(term, "cmplx") && term->source->kind == EXPR_COMPLEX && !fold(term))
    splice(term->source->span, "@cmplx(%s, %s, %d)", text_of(operand(term, 0)), text_of(operand(term, 1)),
           term->type.kind);
}

static bool is_negation(const Term *term) { return term->kind == TERM_UNARY && equal(term->name, ".not."); }

static bool find_complement(Term *term, void *found) {
  bool is_operation = term->kind == TERM_UNARY || term->kind == TERM_BINARY;
  *(bool *)found |= is_operation && (equal(term->name, ".not.") || equal(term->name, ".eqv."));
  return is_operation || term->kind == TERM_PAREN;
}

// An integer is true unless it is 0. But the complement of 1 is not 0, so among complements the lowest bit decides.
void mend_condition(Term *condition) {
  if (condition->type.class != TYPE_INTEGER) return;
  bool complements = false;
  const Term *inner = condition;
  while (inner->kind == TERM_PAREN) inner = operand(inner, 0);
  walk_term(is_negation(inner) ? operand(inner, 0) : condition, find_complement, &complements);
  if (complements)
    splice(condition->source->span, "@iand(@int(%s, 8), 1_8) /= 0", text_of(condition));
  else
    splice(condition->source->span, "(%s) %s", text_of(condition), is_negation(inner) ? "== -1" : "/= 0");
}

// The loop runs in order on the host, where only LOCAL and LOCAL_INIT change anything: the variable keeps its value.
static void mend_locality(Stmt *loop) {
  FOR_EACH(clause, loop->clauses) {
    blank_out(clause.span);
    FOR_EACH(variable, clause.variables) {
      if (!starts_with(clause.name, "local") || has(variable->term->symbol, ATTR(POINTER))) continue;
      const char *name = rendered(variable->span);
      const char *saved = held_value(variable->term, name, variable->term->type);
      after("%s = %s", name, saved);
      if (equal(clause.name, "local_init")) add_lines(edit_of(loop), SLOT_AFTER, format("%s = %s", name, saved));
    }
  }
}

// With its keyword.
static Span whole_specifier(const Expr *item) {
  Span span = item->span;
  while (!strchr(",(", span.statement->text[span.begin - 1])) span.begin--;
  return span;
}

static void mend_open(const Stmt *statement) {
  static const char *const older_names[][2] = {{"name", "file"}, {"type", "status"}, {"recordsize", "recl"}};
  bool is_binary = false;
  FOR_EACH(item, statement->specifiers) {
    for (int i = 0; i < COUNT_OF(older_names); i++)
      if (equal(item->keyword, older_names[i][0]))
        splice(whole_specifier(item), "%s=%s", older_names[i][1], rendered(item->span));
    if (item_index && !item->keyword && item->kind == EXPR_NAME && equal(item->text, "readonly") &&
        !specifier_of(statement, "action"))
      splice(item->span, "action='read'");
    if (item_index && equal(item->keyword, "carriagecontrol") && item->kind == EXPR_STRING &&
        !strcasecmp(item->text, "list"))
      blank_out((Span){item->span.statement, whole_specifier(item).begin - 1, item->span.end});
    if (!equal(item->keyword, "form") || item->kind != EXPR_STRING || strcasecmp(item->text, "binary") != 0) continue;
    splice(item->span, "'unformatted'%s", specifier_of(statement, "access") ? "" : ", access='stream'");
    is_binary = true;
  }
  FOR_EACH(item, statement->specifiers) {
    if (!is_binary || !equal(item->keyword, "access") || item->kind != EXPR_STRING) continue;
    if (!strcasecmp(item->text, "sequential")) splice(item->span, "'stream'");
    if (!strcasecmp(item->text, "append")) splice(item->span, "'stream', position='append'");
  }
}

static void mend_specifiers(const Stmt *statement) {
  bool transfers = equal(statement->name, "read") || equal(statement->name, "write");
  FOR_EACH(item, statement->specifiers) {
    bool is_format = equal(item->keyword, "fmt") ||
                     (!item->keyword && (equal(statement->name, "print") || (transfers && item_index == 1)));
    if (is_format && item->term) mend_format(item->term);
    if (is_format && transfers && !item->keyword && item->term && statement->specifiers.items[0]->keyword)
      splice(item->span, "fmt=%s", rendered(item->span));
  }
  if (equal(statement->name, "open")) mend_open(statement);
}

void mend_statement(Stmt *statement) {
  if (statement->kind == STMT_CONCURRENT) mend_locality(statement);
  if (statement->kind == STMT_IO) mend_specifiers(statement);
}
