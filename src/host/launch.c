// Launches. A kernel leaves a host procedure of its name that launches it, so that USE, generics, bindings and
// external linkage work as they do for any other. A kernel loop is launched where it stood.
#include "host/internal.h"

static bool may_start_elsewhere(const Symbol *array) {
  for (int i = 0; array->bounds && i < array->rank; i++)
    if (array->bounds[i].lower) return true;
  return array->form == FORM_DEFERRED || array->selector;
}

static void push_bounds(const Symbol *bounds_of, const char *text) {
  if (!may_start_elsewhere(bounds_of)) return;
  bool is_optional = has(bounds_of, ATTR(OPTIONAL));
  const char *test = has(bounds_of, ATTR(POINTER))       ? "@associated"
                     : has(bounds_of, ATTR(ALLOCATABLE)) ? "@allocated"
                                                         : NULL;
  if (is_optional) before("if (@present(%s)) then", text);
  before("%scall @push_lower(@lbound(%s, kind=8))", test ? format("if (%s(%s)) ", test, text) : "", text);
  if (is_optional) before("end if");
}

void push_argument(const char *text, Type type, const Symbol *bounds_of) {
  before("call @push%s(%s)", runtime_twin(type), describable(bounds_of, text));
  if (bounds_of) push_bounds(bounds_of, text);
}

void push_variable(const Symbol *variable) {
  push_argument(described(variable, variable->name), variable->type, NULL);
  if (variable->form == FORM_DEFERRED) push_bounds(variable, variable->name);
}

void push_term(Term *term, const char *text, bool with_bounds) {
  int pending = work->after.count;
  send_component_home(term);
  const char *given = equal(text, text_of(term)) ? described_text(term) : text;
  push_argument(addressable(term, given, term->type), term->type, NULL);
  if (with_bounds && whole_symbol(term)) push_bounds(term->symbol, text);
  finish_pending_since(pending);
}

static const char *stub_shape(const Symbol *symbol) {
  static const char ones[] = "1,1,1,1,1,1,1,1,1,1,1,1,1,1,";
  if (symbol->form == FORM_ASSUMED_RANK) return "(..)";
  if (symbol->form != FORM_EXPLICIT && symbol->form != FORM_ASSUMED_SIZE) return deferred_shape(symbol->rank);
  return format("(%.*s%s)", 2 * (symbol->rank - 1), ones, symbol->is_result ? "1" : "*");
}

static const char *stub_type(const Symbol *symbol) {
  Type type = symbol->type;
  if (type.class == TYPE_CHARACTER && type.length < 0 && !symbol->is_result && !has(symbol, ATTR(VALUE)))
    return "character(*)";
  if (type.derived && is_device_only(type.derived->owner)) return "integer(1)";
  if (type.class != TYPE_DERIVED || !symbol->type_spec) return type_text(type);
  return format("%s(%s)", type.polymorphic ? "class" : "type", symbol->type_spec->name);
}

// A kernel's VALUE arguments come by reference, as they do from a caller that has no interface.
static const char *stub_declaration(Symbol *symbol, Attributes procedure) {
  if (symbol->kind == SYMBOL_PROCEDURE) return format("external :: %s", symbol->name);
  static const struct {
    Attributes bit;
    const char *text;
  } kept[] = {{ATTR(OPTIONAL), ", optional"}, {ATTR(POINTER), ", pointer"}, {ATTR(ALLOCATABLE), ", allocatable"}};
  Text attributes = {0};
  for (int i = 0; i < COUNT_OF(kept); i++)
    if (has(symbol, kept[i].bit)) text_add(&attributes, kept[i].text);
  bool keeps_value = (!is_kernel(procedure) || procedure & ATTR(BIND)) && !complete(symbol)->rank;
  if (has(symbol, ATTR(VALUE)) && keeps_value) text_add(&attributes, ", value");
  if (has(symbol, ATTR(INTENT_OUT)))
    text_add(&attributes, ", intent(inout)");
  else if (has(symbol, ATTR(INTENT_IN) | ATTR(VALUE)) ||
           (symbol->is_dummy && procedure & (ATTR(PURE) | ATTR(ELEMENTAL))))
    text_add(&attributes, ", intent(in)");
  return format("%s%s :: %s%s", stub_type(complete(symbol)), text_string(&attributes), symbol->name,
                stub_shape(symbol));
}

static void declare_stub(Unit *unit, SymbolList declared) {
  Attributes attributes = unit->scope->procedure->attributes;
  FOR_EACH(prefix, unit->prefixes)
    if (!prefix.bits || is_device_code(prefix.bits)) blank_out(prefix.span);
  if (unit->type) blank_out(unit->type->span);
  FOR_EACH(symbol, declared) {
    const char *declaration = stub_declaration(symbol, attributes);
    if (strchr(declaration, '@')) add_once(unit->scope, SLOT_USES, "use cufc_runtime, only: @half => cufc_half");
    before("%s", declaration);
  }
}

void replace_by_stub(Unit *unit) {
  Scope *scope = unit->scope;
  begin_work(scope, span_location(unit->head->span));
  SymbolList declared = {0};
  FOR_EACH(dummy, scope->dummies)
    if (dummy) PUSH(declared, dummy);
  if (scope->result) PUSH(declared, scope->result);
  bool names_types = false;
  bool defines_types = false;
  FOR_EACH(symbol, declared) {
    names_types |= complete(symbol)->type.class == TYPE_DERIVED;
    defines_types |= symbol->type.derived && symbol->type.derived->owner == scope;
  }
  StmtList kept = {0};
  FOR_EACH(statement, unit->body)
    if ((names_types &&
         ((statement->kind == STMT_USE && !uses_device_only(scope, statement)) || statement->kind == STMT_IMPORT)) ||
        (defines_types && statement->kind == STMT_TYPE))
      PUSH(kept, statement);
  remove_between(unit->head, unit->end, kept);
  if (unit->kind != UNIT_MODULE_PROCEDURE) declare_stub(unit, declared);
  if (!scope->is_interface && is_kernel(scope->procedure->attributes)) {
    const char *finder = new_name();
    before("interface\nsubroutine %s() bind(c, name='%s')\nend subroutine\nend interface", finder,
           kernel_finder(scope));
    if (has(scope->procedure, ATTR(BIND))) before("call @adopt_configuration(%s)", call_site());
    FOR_EACH(dummy, declared) push_variable(dummy);
    before("call @launch(@c_funloc(%s))", finder);
  } else if (!scope->is_interface) {
    before("error stop %s", string_literal(format("the host called %s, which is device code", unit->name)));
  }
  add_lines(edit_ahead_of(unit->end), SLOT_AFTER, opening_lines());
  add_lines(edit_ahead_of(unit->end), SLOT_AFTER, closing_lines());
}

static const char *launch_size(const Expr *size) {
  if (size->kind == EXPR_STAR) return "[-1_8, 1_8, 1_8]";
  read_value(size->term);
  return format(size->term->type.class == TYPE_REAL ? "@dims(@int(%s, 8))" : "@dims(%s)", text_of(size->term));
}

static const char *stream_argument(const Chevrons *chevrons) {
  return chevrons && chevrons->stream ? format(", %s", long_value(chevrons->stream->term)) : "";
}

// nvfortran launches a module's kernel even if the ONLY list leaves it out.
static void import_unlisted_kernel(const Term *call) {
  Name name = call->symbol->name;
  if (lookup(work->scope, name)) return;
  for (const Scope *scope = work->scope; scope; scope = scope->parent) {
    FOR_EACH(use, scope->uses) {
      Symbol *kernel = use.module && is_public(use.module, name) ? lookup_specific(use.module, name) : NULL;
      if (!kernel || !is_kernel(procedure_attributes(kernel))) continue;
      warning_at(term_location(call), "'%s' is taken from module '%s', although the USE statement leaves it out",
                 call->symbol->spelling, use.statement->name);
      add_once(unit_scope(work->scope), SLOT_USES, format("use %s, only: %s", use.statement->name, name));
      return;
    }
  }
}

void configure_launch(const Stmt *statement) {
  const Chevrons *chevrons = statement->chevrons;
  const char *grid = launch_size(chevrons->grid);
  const char *block = launch_size(chevrons->block);
  const char *bytes = chevrons->bytes ? long_value(chevrons->bytes->term) : "0_8";
  const Term *call = statement->left->term;
  const Scope *kernel = call->kind == TERM_CALL ? procedure_interface(call->symbol) : NULL;
  if (call->kind == TERM_CALL && !kernel) import_unlisted_kernel(call);
  bool may_be_c = kernel && kernel->is_interface && has(kernel->procedure, ATTR(BIND));
  if (may_be_c) after("call @check_c_launch(%s)", call_site());
  before("call @configure%s(%s, %s, %s, %s%s)", may_be_c ? "_c" : "", grid, block, bytes, call_site(),
         stream_argument(chevrons));
  blank_out(chevrons->span);
}
