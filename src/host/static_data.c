// Device, managed and constant variables that the source never allocates. They become allocatables: a local is
// allocated on entry, and saved data is bound to the current device by a guard before each statement that uses it.
#include "host/internal.h"

Map hoisted_guards;

bool is_static_data(Symbol *symbol) {
  return symbol->kind == SYMBOL_VARIABLE && !symbol->selector && !symbol->is_dummy && !symbol->cray_pointer &&
         !symbol->owner->is_device && !has(symbol, ATTR(ALLOCATABLE) | ATTR(POINTER)) &&
         symbol_space(symbol) != SPACE_HOST && complete(symbol)->type.class != TYPE_UNKNOWN;
}

static const char *initial_name(const Symbol *symbol) {
  return format("cufc__initial_%08x", (unsigned)hash_string(format("%s %d", symbol->name, symbol->loc.line)));
}

static const char *bound_text(Term *bound) {
  int64_t value = 1;
  return !bound || fold_integer(bound, &value) ? format("%lld_8", (long long)value) : text_of(bound);
}

static Allocation declared_bounds(Symbol *symbol) {
  Allocation allocation = {0};
  for (int i = 0; i < complete(symbol)->rank; i++) {
    PUSH(allocation.lower, bound_text(symbol->bounds[i].lower));
    PUSH(allocation.upper, bound_text(symbol->bounds[i].upper));
  }
  return allocation;
}

// A host variable takes the initial value in its stead.
static void declare_initial(Symbol *symbol, const Stmt *statement, Slot slot, const char *initializer) {
  Allocation bounds = declared_bounds(symbol);
  StringList dimensions = {0};
  FOR_EACH(lower, bounds.lower) PUSH(dimensions, format("%s:%s", lower, bounds.upper.items[lower_index]));
  begin_work(symbol->owner, symbol->loc);
  const char *type = symbol->type_spec ? rendered(symbol->type_spec->span) : type_text(symbol->type);
  add_lines(edit_of(statement), slot,
            format("%s%s %s%s%s", symbol->length_spec ? type_text(symbol->type) : type,
                   *initializer == '/' ? "" : " ::", initial_name(symbol),
                   symbol->rank ? format("(%s)", join(dimensions, ", ")) : "", initializer));
  declare_private(symbol->owner, initial_name(symbol));
}

void rewrite_static_entity(Scope *scope, const Stmt *statement, const Entity *entity) {
  Symbol *symbol = own_symbol(scope, entity->name);
  if (!symbol || !is_static_data(symbol)) return;
  if (has(symbol, ATTR(BIND))) error_at(symbol->loc, "'%s' is device data, so it cannot be BIND(C)", symbol->spelling);
  if (entity->initial) {
    const char *value = rendered(entity->initial->span);
    declare_initial(symbol, statement, SLOT_AFTER, *value == '/' ? value : format(" = %s", value));
  }
  if (!entity->initial && !entity->shape && !statement->shape) return;
  splice(entity->span, "%s%s%s", symbol->spelling,
         entity->shape || statement->shape ? deferred_shape(symbol->rank) : "",
         entity->length ? format("*(%s)", rendered(entity->length->span)) : "");
}

static void redirect_data_object(Scope *scope, const Stmt *statement, const Expr *object) {
  static Map declared;
  while (object->kind == EXPR_APPLY || object->kind == EXPR_MEMBER) object = object->left;
  FOR_EACH(item, object->items) redirect_data_object(scope, statement, item);
  Symbol *symbol = object->kind == EXPR_NAME ? own_symbol(scope, object->text) : NULL;
  if (!symbol || !is_static_data(symbol)) return;
  if (!map_get(&declared, symbol)) declare_initial(symbol, statement, SLOT_BEFORE, "");
  map_put(&declared, symbol, symbol);
  splice(object->span, "%s", initial_name(symbol));
}

void rewrite_data_statement(Scope *scope, const Stmt *statement) {
  for (int i = 0; i < statement->exprs.count; i += 2) redirect_data_object(scope, statement, statement->exprs.items[i]);
}

// Whether -finit-real or its kin gives a variable of this type a value.
static bool is_initialized_by_flag(Type type) {
  static const char *const flags[TYPE_ANY + 1] = {
      [TYPE_INTEGER] = "-finit-integer=", [TYPE_REAL] = "-finit-real=",           [TYPE_COMPLEX] = "-finit-real=",
      [TYPE_LOGICAL] = "-finit-logical=", [TYPE_CHARACTER] = "-finit-character=", [TYPE_DERIVED] = "-finit-derived"};
  bool found = false;
  FOR_EACH(flag, host_options.initialization_flags)
    found |= (flags[type.class] && starts_with(flag, flags[type.class])) ||
             (type.class != TYPE_DERIVED && equal(flag, "-finit-local-zero"));
  return found && !is_half(type) && (type.class != TYPE_CHARACTER || type.length >= 0);
}

// The host compiler gives the value to a scalar of the same type, which is then copied to each element.
static void allocate_initialized(Destination place, Allocation allocation) {
  Type type = place.symbol->type;
  const char *model = new_name();
  before("block\n%s :: %s", type_text(type), model);
  // Saved data gets a value only when its storage is first made.
  if (allocation.key || host_must_reach(type)) allocation.value = model;
  allocate_place(place, allocation);
  if (!allocation.value) before("call @copy%s(%s, %s, 0_8, %s)", runtime_twin(type), place.text, model, call_site());
  before("end block");
}

static void allocate_static(Symbol *symbol, const char *name) {
  Allocation allocation = declared_bounds(symbol);
  if (symbol->initial || symbol->data_statements.count) allocation.value = initial_name(symbol);
  // SAVE with no list, or a flag that means the same, keeps an automatic array's allocatable between calls.
  allocation.replaces = !has_constant_shape(symbol);
  if (is_saved(symbol) && !allocation.replaces) {
    const char *key = format("%s.%s:%d", qualified_name(symbol->owner), symbol->name, symbol->loc.line);
    allocation.key = format("%s//@nul", string_literal(key));
  }
  Destination place = {name, symbol, symbol_space(symbol)};
  bool is_local = symbol->owner->kind != SCOPE_MODULE && !equal(symbol->storage, "common");
  if (is_local && !allocation.value && is_initialized_by_flag(symbol->type))
    allocate_initialized(place, allocation);
  else
    allocate_place(place, allocation);
}

void allocate_static_locals(Scope *scope) {
  FOR_EACH(symbol, scope->symbols) {
    if (!is_static_data(symbol)) continue;
    add_once(scope, SLOT_DECLARATIONS, format("allocatable :: %s", symbol->spelling));
    bool loses_save =
        (symbol->initial || symbol->data_statements.count) && !has(symbol, ATTR(SAVE)) && !scope->saves_all;
    if (loses_save) add_once(scope, SLOT_DECLARATIONS, format("save :: %s", symbol->spelling));
    if (is_saved(symbol) && has_constant_shape(symbol)) continue;
    begin_work(scope, symbol->loc);
    if (has_constant_shape(symbol)) before("if (.not. @allocated(%s)) then", symbol->spelling);
    allocate_static(symbol, symbol->spelling);
    if (has_constant_shape(symbol)) before("end if");
    add_lines(specification_end(scope), SLOT_ENTRY, opening_lines());
    add_lines(specification_end(scope), SLOT_ENTRY, closing_lines());
  }
}

static const char *declared_inquiry(const Term *call, Symbol *array, int dimension) {
  const char *lower = bound_text(array->bounds[dimension].lower);
  const char *upper = bound_text(array->bounds[dimension].upper);
  if (is_intrinsic(call, "lbound")) return lower;
  return is_intrinsic(call, "ubound") ? upper : format("@max((%s) - (%s) + 1_8, 0_8)", upper, lower);
}

// The answer may be needed as a constant, or before the variable has its memory.
bool replace_static_inquiry(Term *call, bool in_specification) {
  Term *object = call->intrinsic->flags & INQUIRY ? operand(call, 0) : NULL;
  Symbol *root = object ? root_symbol(object) : NULL;
  if (!root || !is_static_data(root) || call->type.class != TYPE_INTEGER) return false;
  const Value *value = fold(call);
  StringList items = {0};
  if (value) {
    FOR_EACH(element, value->elements) PUSH(items, format("(%lld_%d)", (long long)element.integer, call->type.kind));
    splice(call->source->span, call->rank ? "[%s]" : "%s", join(items, ", "));
    return true;
  }
  bool is_size = is_intrinsic(call, "size");
  bool asks_bounds = is_size || is_intrinsic(call, "lbound") || is_intrinsic(call, "ubound");
  if (!in_specification || !asks_bounds) return false;
  Term *given = intrinsic_argument(call, "dim");
  int64_t dimension = 0;
  if (object->kind != TERM_SYMBOL || (given ? !fold_integer(given, &dimension) : !is_size)) {
    error_at(term_location(call), "in a declaration, this inquiry needs the whole device array and a constant DIM");
    return true;
  }
  for (int i = 0; i < root->rank; i++)
    if (!given || dimension == i + 1) PUSH(items, declared_inquiry(call, root, i));
  splice(call->source->span, "@int(%s, %d)", join(items, " * "), call->type.kind);
  return true;
}

// No guard can come before a declaration. But what has no memory yet still has its initial value.
bool read_unbound_integer(const Term *term) {
  int64_t initial;
  if (term->kind != TERM_SYMBOL || term->rank || !is_static_data(term->symbol) || !term->symbol->initial ||
      term->type.class != TYPE_INTEGER || !fold_integer(initial_term(term->symbol), &initial))
    return false;
  splice(term->source->span, "@int(@integer_or(%s, %lld_8, %s), %d)", term_text(term), (long long)initial, call_site(),
         term->type.kind);
  return true;
}

static void open_if_unbound(const Symbol *symbol, const char *name) {
  const char *array = describable(symbol, name);
  if (has_procedures(symbol->type))
    before("if (.not. @allocated(%s)) then", name);
  else if (equal(array, name))
    before("if (@unbound(%s)) then", name);
  else // a section needs bounds, which it has only once it is allocated
    before("block\nlogical :: cufc__is_unbound\ncufc__is_unbound = .not. @allocated(%s)\n"
           "if (.not. cufc__is_unbound) cufc__is_unbound = @unbound(%s)\nif (cufc__is_unbound) then",
           name, array);
}

static void close_if_unbound(const Symbol *symbol, const char *name) {
  before(equal(describable(symbol, name), name) ? "end if" : "end if\nend block");
}

// `name` is NULL if the statement does not name it, so that a module's variable may not be visible.
static void guard_symbol(Symbol *symbol, const char *name) {
  if (!is_static_data(symbol) || !is_saved(symbol) || !has_constant_shape(symbol)) return;
  if (map_get(&work->guarded, symbol) || map_get(&hoisted_guards, symbol)) return;
  map_put(&work->guarded, symbol, symbol);
  bool is_in_module = symbol->owner->kind == SCOPE_MODULE;
  if (!name && !is_in_module) name = symbol->name;
  if (name) open_if_unbound(symbol, name);
  if (is_in_module)
    before("call @bind(%s, %d_8)", c_function(module_data_function(symbol->owner)), module_data_index(symbol));
  else
    allocate_static(symbol, name);
  if (name) close_if_unbound(symbol, name);
}

void guard(const Term *name) { guard_symbol(name->symbol, term_text(name)); }

static void guard_listed(Scope *scope, Map *seen) {
  if (!scope || scope->is_foreign || scope->is_library || map_get(seen, scope)) return;
  map_put(seen, scope, scope);
  FOR_EACH(symbol, scope->namelisted) guard_symbol(symbol, NULL);
  FOR_EACH(use, scope->uses) guard_listed(use.module, seen);
  guard_listed(scope->parent, seen);
}

// Of every group that the statement might name.
void guard_namelists(void) { guard_listed(work->scope, &(Map){0}); }

static bool guard_term(Term *term, void *unused) {
  (void)unused;
  if (term->kind == TERM_SYMBOL && is_static_data(term->symbol) &&
      lookup(work->scope, term->source->text) == term->symbol)
    guard(term);
  return true;
}

static bool guard_in_function(Term *term, void *unused) {
  if (term->kind == TERM_CALL) guard_statement_function(term->symbol);
  return guard_term(term, unused);
}

void guard_statement_function(const Symbol *function) {
  if (function->statement) walk_term(function->statement->right->term, guard_in_function, NULL);
}

void guard_all(StmtList statements) { walk_terms(statements, guard_term, NULL); }

// The module's CufcModuleData.
void add_module_accessor(Scope *module) {
  const Unit *unit = module->unit;
  begin_work(module, span_location(unit->end->span));
  FOR_EACH(symbol, module->symbols) {
    if (!(is_module_data(symbol) || (host_options.lends_host_data && is_mapped_module_data(symbol))) ||
        complete(symbol)->type.polymorphic || symbol->type.class == TYPE_UNKNOWN)
      continue;
    before("case (%d)", module_data_index(symbol));
    work->loc = symbol->loc;
    if (is_static_data(symbol)) {
      open_if_unbound(symbol, symbol->name);
      allocate_static(symbol, symbol->name);
      close_if_unbound(symbol, symbol->name);
    }
    before("if (cufc__push == 0) return");
    push_variable(symbol);
  }
  if (!work->before.count) return;
  const char *name = module_data_procedure(module);
  bool has_label = equal(name, module_data_function(module));
  Edit *edit = edit_ahead_of(unit->end);
  if (unit->kind == UNIT_MODULE)
    add_once(module, SLOT_DECLARATIONS, format("%s :: %s", has_label ? "private" : "public", name));
  if (!unit->contains) add_lines(edit, SLOT_AFTER, "contains");
  add_lines(edit, SLOT_AFTER, format("subroutine %s(cufc__index, cufc__push)%s", name, has_label ? " bind(c)" : ""));
  add_lines(edit, SLOT_AFTER, join(work->uses, "\n"));
  add_lines(edit, SLOT_AFTER, "integer(4), value :: cufc__index, cufc__push\nselect case (cufc__index)");
  add_lines(edit, SLOT_AFTER, join(work->before, "\n"));
  add_lines(edit, SLOT_AFTER, "end select\nend subroutine");
}
