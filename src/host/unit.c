// The walk over program units, and the places in them where generated statements go.
#include "host/flang_bugs.h"
#include "host/internal.h"

#include <strings.h>

HostOptions host_options;
bool needs_shim, overflows_on_purpose;

static const Stmt *first_statement(const Unit *unit) {
  return unit->body.count ? unit->body.items[0] : unit->contains ? unit->contains : unit->end;
}

Edit *head_edit(const Scope *scope) {
  if (!scope->unit) return edit_of(scope->block);
  return scope->unit->head ? edit_of(scope->unit->head) : edit_ahead_of(first_statement(scope->unit));
}

static bool directs_execution(const Stmt *statement) {
  const char *text = statement->span.statement->text;
  return statement->kind == STMT_DIRECTIVE && strncasecmp(text, "threadprivate", strlen("threadprivate")) != 0 &&
         strncasecmp(text, "declare", strlen("declare")) != 0;
}

Edit *specification_end(Scope *scope) {
  const Stmt *last = NULL;
  FOR_EACH(statement, scope->unit ? scope->unit->body : scope->block->body) {
    if (is_executable(statement) || statement->kind == STMT_ENTRY) break;
    if (!directs_execution(statement) && statement->kind != STMT_INVALID) last = statement;
  }
  return last ? edit_of(last_statement(last)) : head_edit(scope);
}

void add_once(Scope *scope, Slot slot, const char *lines) {
  static Map added;
  Name key = name_of(format("%p %s", (void *)scope, lines));
  if (map_get(&added, key)) return;
  map_put(&added, key, scope);
  add_lines(slot == SLOT_USES ? head_edit(scope) : specification_end(scope), slot, lines);
}

void declare_private(Scope *scope, const char *name) {
  if (scope->unit && scope->unit->kind == UNIT_MODULE)
    add_once(scope, SLOT_DECLARATIONS, format("private :: %s", name));
}

static void rewrite_unit(Unit *unit);

static bool rewrite_interface_bodies(Stmt *statement, void *unused) {
  (void)unused;
  FOR_EACH(body, statement->units) rewrite_unit(body);
  return statement->kind != STMT_INTERFACE && statement->kind != STMT_KERNEL_LOOP;
}

static void finish_execution(const Unit *unit) {
  const Stmt *last = unit->contains ? unit->contains : unit->end;
  begin_work(unit->scope, span_location(last->span));
  before_return(unit->scope);
  if (has_work()) add_lines(edit_of(last), SLOT_BEFORE, format("%s\n%s", opening_lines(), closing_lines()));
}

static void rewrite_unit(Unit *unit) {
  Scope *scope = unit->scope;
  rename_clashes(unit);
  if (scope->is_device && !(scope->procedure && has(scope->procedure, ATTR(HOST)))) {
    replace_by_stub(unit);
    return;
  }
  FOR_EACH(prefix, unit->prefixes)
    if (prefix.bits & (ATTR(HOST) | ATTR(DEVICE))) blank_out(prefix.span);
  if (scope->kind == SCOPE_MODULE) match_overridden_dummies(scope);
  rewrite_specifications(scope, unit->body);
  bool runs = scope->kind != SCOPE_MODULE && !scope->is_interface;
  if (unit->watches_ieee_state) add_once(scope, SLOT_ENTRY, "call @watch_ieee_state()");
  if (runs) begin_keeping_data(unit);
  if (runs) open_declared_data(scope);
  rewrite_statements(unit->body);
  if (runs) finish_execution(unit);
  walk_statements(unit->body, rewrite_interface_bodies, NULL);
  FOR_EACH(contained, unit->units) rewrite_unit(contained);
  if (scope->kind == SCOPE_MODULE) add_module_accessor(scope);
}

// One USE for a whole unit, since the host compiler reads the module again for each.
static void import_runtime_names(Scope *scope) {
  StringList names = take_runtime_names();
  StringList locals = {0};
  StringList renames = {0};
  FOR_EACH(name, names) {
    PUSH(locals, format("%s%s", runtime_prefix, name));
    PUSH(renames, format("%s => cufc_%s", LAST(locals), name));
  }
  if (!names.count) return;
  add_once(scope, SLOT_USES, format("use cufc_runtime, only: %s", join(renames, ", ")));
  declare_private(scope, join(locals, ", "));
}

HostCode host_rewrite(File *file, const HostOptions *options) {
  host_options = *options;
  edits_begin(file->source);
  shorten_long_names(file->source);
  FOR_EACH(unit, file->units) find_tested_pointers(unit);
  FOR_EACH(unit, file->units) {
    // gfortran does not let a submodule import a name that its ancestor has.
    runtime_prefix = unit->kind == UNIT_SUBMODULE ? format("cufc_%08x_", (unsigned)hash_string(unit->name)) : "cufc_";
    rewrite_unit(unit);
    mark_external(unit);
    if (options->openmp) save_main_variables(unit, file->source);
    if (unit->kind == UNIT_MODULE && has_device_content(unit->scope))
      add_once(unit->scope, SLOT_DECLARATIONS,
               format("integer, parameter, public :: %s = 1", options->summary_marker(unit->name)));
    // gfortran keeps a module file whose text is unchanged, so without this one a later compilation with no offloading
    // would leave the old bodies in it.
    if (unit->kind == UNIT_MODULE && options->lends_host_data && unit->units.count)
      add_once(unit->scope, SLOT_DECLARATIONS,
               format("integer, parameter, public :: cufc_offloads_%08x = 1", (unsigned)hash_string(unit->name)));
    import_runtime_names(unit->scope);
  }
  bool is_changed = has_edits();
  join_continued_literals(file->source);
  return (HostCode){edited_source(), needs_shim, is_changed, overflows_on_purpose};
}
