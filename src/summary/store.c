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

// With the hashes here, a change to device code at any depth reaches the builds that watch only this file.
static void add_header(Text *out, const ModuleSearch *search, const SourceOptions *options, const Unit *module,
                       Fingerprint own) {
  text_printf(out, SUMMARY_OPENING "%d %s backslash=%d integer=%d real=%d openacc=%d", SUMMARY_VERSION,
              options->fixed_form ? "fixed" : "free", options->backslash, search->default_integer, search->default_real,
              options->openacc);
  StringList flags = code_rules_flags(&search->rules);
  FOR_EACH(flag, flags) text_printf(out, " %s", flag);
  text_printf(out, SUMMARY_HOLDS "%s", fingerprint_text(own));
  UsedList needs = used_modules(search, module);
  FOR_EACH(used, needs) {
    char *absolute = realpath(used->path, NULL);
    if (absolute && !strchr(absolute, '\n'))
      text_printf(out, SUMMARY_USES "%s %016" PRIx64 " %s %.*s", used->name, used->hash,
                  fingerprint_text(used->fingerprint), (int)(strrchr(absolute, '/') - absolute), absolute);
    free(absolute);
  }
  text_add(out, "\n");
}

static Text summary_of(const ModuleSearch *search, const Source *source, const Unit *module, const char *directory) {
  ModuleFile written;
  const char *path =
      summary_path(search, search->for_flang ? search->draft_directory : directory, summary_name(module));
  bool is_read = module_file_open(path, &written); // if not, storing the summary will say why
  Text out = {0};
  add_header(&out, search, &source->options, module,
             is_read ? fingerprint_new(search, source, module, &written) : (Fingerprint){0});
  Text text = summary_text(search, source, module, search->bodies, true);
  text_append(&out, text.data, text.length);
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
    Text summary = summary_of(search, file->source, unit, directory);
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
