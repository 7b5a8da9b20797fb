// Which procedures of a module may run on the device for other files, and outlines of the others.
#include "offload/outline.h"
#include "offload/offload.h"

enum { MOST_STATEMENTS = 200 };

typedef struct {
  Scope *scope;
  Text uses, calls;
  bool uses_any_data;
} Outline;

// What a caller would find out about a call whose arguments are the dummies themselves.
static Effects effects_of_call(Scope *procedure) {
  Expr *source = NEW(Expr, .kind = EXPR_NAME, .span = procedure->unit->name_span, .text = procedure->unit->name);
  Term *call = NEW(Term, .kind = TERM_CALL, .source = source, .scope = procedure, .symbol = procedure->procedure);
  FOR_EACH(dummy, procedure->dummies) {
    bool is_data = dummy && complete(dummy)->kind == SYMBOL_VARIABLE;
    PUSH(call->operands, is_data ? NEW(Term, .kind = TERM_SYMBOL, .rank = dummy->rank, .type = dummy->type,
                                       .source = source, .scope = procedure, .symbol = dummy)
                                 : NULL);
  }
  Effects effects = {0};
  add_term_effects(&effects, call);
  return effects;
}

static void add_use(Outline *outline, const char *name, bool writes) {
  text_printf(&outline->calls, "call cufc_%s(%s)\n", writes ? "writes" : "reads", name);
}

static void add_outside(Outline *outline, Symbol *variable, bool writes) {
  const Scope *owner = variable->owner;
  bool is_in_module = owner->kind == SCOPE_MODULE;
  bool may_be_on_device = complete(variable)->rank || variable->type.derived || variable->storage ||
                          has(variable, ATTR(POINTER) | ATTR(TARGET));
  if (is_in_module && lookup(outline->scope, variable->name) == variable) {
    add_use(outline, variable->name, writes);
  } else if (is_in_module && owner->unit->kind == UNIT_MODULE && owner != outline->scope->parent &&
             is_public(owner, variable->name)) {
    const char *local = format("cufc_outside_%zu", outline->uses.length);
    text_printf(&outline->uses, "use %s, only: %s => %s\n", owner->unit->name, local, variable->name);
    add_use(outline, local, writes);
  } else if (may_be_on_device) {
    outline->uses_any_data = true;
  } else {
    add_use(outline, "cufc_unnamed_scalar", writes);
  }
}

static const char *fortran_string(const char *text) {
  Text quoted = {0};
  for (const char *c = text; *c; c++) text_printf(&quoted, "%s%c", *c == '\'' ? "'" : "", *c == '\\' ? '/' : *c);
  return format("'%s'", text_string(&quoted));
}

static const char *outline_of(Scope *procedure, const Effects *effects, const char *reason) {
  Outline outline = {.scope = procedure, .uses_any_data = effects->is_opaque};
  FOR_EACH(access, effects->accesses) add_use(&outline, root_symbol(access.term)->name, access.writes);
  FOR_EACH(variable, effects->outside) add_outside(&outline, variable, effects->writes_outside);
  if (outline.uses_any_data) text_add(&outline.calls, "call cufc_uses_any_data()\n"); // which nothing declares
  return format("block\nuse " OUTLINE_MODULE "\n%scall " OUTLINE_REASON "(%s)\n%send block", text_string(&outline.uses),
                fortran_string(reason), text_string(&outline.calls));
}

// An OpenACC region may call what a plain loop may not, such as a procedure that prints.
static bool find_host_work(Stmt *statement, void *found) {
  bool uses_files = statement->kind == STMT_IO && !is_one_of(statement->name, " print write ");
  bool directs_device = statement->kind == STMT_ACC && !is_one_of(statement->name, " atomic cache ");
  *(bool *)found |= uses_files || directs_device || statement->kind == STMT_KERNEL_LOOP;
  return true;
}

static void outline_procedure(Unit *unit, bool for_openacc) {
  Effects effects = effects_of_call(unit->scope);
  bool is_short = unit->end->span.statement->index - unit->head->span.statement->index < MOST_STATEMENTS;
  bool has_host_work = false;
  walk_statements(unit->body, find_host_work, &has_host_work);
  unit->suits_loops = is_short && (!effects.obstacle || (for_openacc && !has_host_work));

  const char *reason = effects.obstacle;
  const char *opening = format("in '%s', ", unit->scope->procedure->spelling); // the caller will add this itself
  if (reason && starts_with(reason, opening)) reason += strlen(opening);
  if (!reason && is_short) reason = "the statements are withheld by --module-bodies=marked";
  if (!reason)
    reason = format("there are %d statements or more, so its module file does not hold them", MOST_STATEMENTS);
  unit->outline = outline_of(unit->scope, &effects, reason);
}

void outline_procedures(File *file, bool for_openacc) {
  FOR_EACH(module, file->units) {
    if (module->kind != UNIT_MODULE && module->kind != UNIT_SUBMODULE) continue;
    FOR_EACH(unit, module->units)
      if (!unit->scope->is_device) outline_procedure(unit, for_openacc);
  }
}
