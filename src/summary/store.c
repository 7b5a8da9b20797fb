// Writing a module's summary.
#include "summary/internal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static void collect_in_unit(const Unit *unit, StmtKind kind, StmtList *found);

static void collect(StmtList statements, StmtKind kind, StmtList *found) {
  FOR_EACH(statement, statements) {
    if (statement->kind == kind) PUSH(*found, statement);
    collect(statement->body, kind, found);
    collect(statement->branches, kind, found);
    FOR_EACH(unit, statement->units) collect_in_unit(unit, kind, found);
  }
}

static void collect_in_unit(const Unit *unit, StmtKind kind, StmtList *found) {
  collect(unit->body, kind, found);
  FOR_EACH(inner, unit->units) collect_in_unit(inner, kind, found);
}

StmtList summary_statements(const Unit *unit, StmtKind kind) {
  StmtList found = {0};
  collect_in_unit(unit, kind, &found);
  return found;
}

StringList summary_needs(const Unit *unit) {
  StringList names = {0};
  if (unit->ancestor) PUSH(names, unit->ancestor);
  if (unit->parent) PUSH(names, name_of(format("%s@%s", unit->ancestor, unit->parent)));
  Map seen = {0};
  StmtList uses = summary_statements(unit, STMT_USE);
  FOR_EACH(use, uses) {
    if (!use->intrinsic && !map_get(&seen, use->name)) PUSH(names, use->name);
    map_put(&seen, use->name, use);
  }
  return names;
}

static void add_line_marker(Text *out, const char *file, int line) {
  text_printf(out, "# %d \"", line);
  for (const char *c = file; *c; c++) text_printf(out, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c == '\n' ? ' ' : *c);
  text_add(out, "\"\n");
}

// Writes the statements from `first` to `last`, a line each, with six columns before them as fixed form needs.
static void add_statements(Text *out, const Source *source, const Stmt *first, const Stmt *last, bool located) {
  static const char *const sentinels[] = {
      [SENTINEL_NONE] = "     ", [SENTINEL_CUF] = "!$cuf", [SENTINEL_ACC] = "!$acc", [SENTINEL_DIR] = "!dir$"};
  Location next = {0};
  for (int i = first->span.statement->index; i <= last->span.statement->index; i++) {
    const SourceStatement *statement = source->statements.items[i];
    if (statement->sentinel == SENTINEL_OMP) continue;
    Location at = source_location(statement, 0);
    if (located && !(at.line == next.line && equal(at.file, next.file))) add_line_marker(out, at.file, at.line);
    next = (Location){.file = at.file, .line = at.line + 1};
    text_printf(out, "%-6s", statement->label ? format("%d", statement->label) : sentinels[statement->sentinel]);
    text_append(out, statement->text, (size_t)statement->length);
    text_add(out, "\n");
  }
}

static bool is_specification(const Stmt *statement) {
  return statement->kind >= STMT_USE && statement->kind <= STMT_OTHER_SPECIFICATION;
}

static void add_host_procedure(Text *out, const Source *source, const Unit *unit) {
  bool executing = false;
  FOR_EACH(statement, unit->body) {
    executing |= statement->kind >= STMT_ASSIGN;
    // A declaration that did not parse stays, so that it is reported if a user of the module depends on it.
    bool declares = is_specification(statement) || (statement->kind == STMT_INVALID && !executing);
    if ((declares && statement->kind != STMT_DATA) || statement->kind == STMT_ENTRY)
      add_statements(out, source, statement, statement->end ? statement->end : statement, false);
  }
  add_statements(out, source, unit->end, unit->end, false);
}

static bool is_routine(const Unit *module, const Unit *unit) {
  StmtList directives = summary_statements(module, STMT_ACC_DECLARATION);
  FOR_EACH(directive, directives) {
    const Clause *named = find_clause(directive, "routine");
    int index = directive->span.statement->index;
    if (named ? named->variables.items[0]->text == unit->name
              : equal(directive->name, "routine") && index > unit->head->span.statement->index &&
                    index < unit->end->span.statement->index)
      return true;
  }
  return false;
}

// The body of a MODULE PROCEDURE does not say whether it is device code.
static bool may_run_on_device(const ModuleSearch *search, const Unit *module, const Unit *unit) {
  enum { MOST_STATEMENTS = 200 };
  if (search->keeps_short_bodies &&
      unit->end->span.statement->index - unit->head->span.statement->index < MOST_STATEMENTS)
    return true;
  if (search->keeps_pure_bodies &&
      (attribute_bits(unit->prefixes) & (ATTR(PURE) | ATTR(ELEMENTAL)) || is_routine(module, unit)))
    return true;
  return unit->kind == UNIT_MODULE_PROCEDURE ||
         attribute_bits(unit->prefixes) & (ATTR(GLOBAL) | ATTR(GRID_GLOBAL) | ATTR(DEVICE));
}

// With the hashes here, a change to device code at any depth reaches the builds that watch only this file.
static void add_header(Text *out, const ModuleSearch *search, const SourceOptions *options, const Unit *module) {
  text_printf(out, SUMMARY_OPENING "%d %s backslash=%d integer=%d real=%d openacc=%d", SUMMARY_VERSION,
              options->fixed_form ? "fixed" : "free", options->backslash, search->default_integer, search->default_real,
              options->openacc);
  StringList flags = code_rules_flags(&search->rules);
  FOR_EACH(flag, flags) text_printf(out, " %s", flag);
  StringList needs = summary_needs(module);
  FOR_EACH(name, needs) {
    const char *path = summary_find(search, name);
    ModuleFile used;
    if (!path || !module_file_open(path, &used)) continue;
    char *absolute = realpath(path, NULL);
    if (absolute && !strchr(absolute, '\n'))
      text_printf(out, SUMMARY_USES "%s %016" PRIx64 " %.*s", name, module_file_hash(&used),
                  (int)(strrchr(absolute, '/') - absolute), absolute);
    free(absolute);
  }
  text_add(out, "\n");
}

static Text summary_of(const ModuleSearch *search, const Source *source, const Unit *module) {
  Text out = {0};
  add_header(&out, search, &source->options, module);
  add_statements(&out, source, module->head, module->contains ? module->contains : module->end, false);
  FOR_EACH(unit, module->units) {
    bool is_whole = may_run_on_device(search, module, unit);
    add_statements(&out, source, unit->head, unit->head, is_whole);
    if (unit->keeps_data_on_device) text_add(&out, "!dir$ " KEEPS_DATA_DIRECTIVE "\n");
    if (is_whole) {
      Stmt first = {.span.statement = source->statements.items[unit->head->span.statement->index + 1]};
      add_statements(&out, source, &first, unit->end, true);
      add_line_marker(&out, summary_path(search, ".", summary_name(module)), 1);
    } else {
      add_host_procedure(&out, source, unit);
    }
  }
  if (module->contains) add_statements(&out, source, module->end, module->end, false);
  return out;
}

static bool store_in(const char *path, const char *summary, Location at) {
  ModuleFile file;
  errno = 0;
  if (module_file_open(path, &file) && module_file_set_summary(&file, summary)) return true;
  error_at(at, "cannot update '%s': %s", path, errno ? strerror(errno) : "it is not a module file of gfortran");
  return false;
}

static bool publish_draft(const ModuleSearch *search, Name name, const char *summary, const char *directory,
                          Location at) {
  const char *path = summary_path(search, directory, name);
  ModuleFile draft;
  errno = 0;
  bool is_read = module_file_open(summary_path(search, search->draft_directory, name), &draft) && draft.flang_text;
  const char *text = is_read ? flang_file_with_summary(&draft, name, summary) : NULL;
  if (text && module_file_write(path, text, strlen(text))) return true;
  error_at(at, "cannot write '%s': %s", path, errno ? strerror(errno) : "flang wrote it in an unknown format");
  return false;
}

bool summary_store(const ModuleSearch *search, const File *file, const char *directory) {
  FOR_EACH(unit, file->units) {
    if (unit->kind != UNIT_MODULE && unit->kind != UNIT_SUBMODULE) continue;
    Location at = span_location(unit->head->span);
    Text summary = summary_of(search, file->source, unit);
    if (strlen(summary.data) != summary.length) {
      error_at(at, "module '%s' holds a NUL byte; write achar(0) instead", unit->name);
      return false;
    }
    if (search->for_flang) {
      if (!publish_draft(search, summary_name(unit), summary.data, directory, at)) return false;
      continue;
    }
    if (!store_in(summary_path(search, directory, summary_name(unit)), summary.data, at)) return false;
    // Builds make a submodule depend on this second file of its ancestor.
    const char *for_submodules = format("%s/%s.smod", directory, unit->name);
    if (unit->kind == UNIT_MODULE && access(for_submodules, F_OK) == 0 && !store_in(for_submodules, summary.data, at))
      return false;
  }
  return true;
}
