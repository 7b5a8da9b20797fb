// A main program's variables are saved, but under OpenMP gfortran puts them on the stack unless they say SAVE.
// This goes by the syntax alone, so that it also serves files that are otherwise passed on as they stand.
#include "host/internal.h"

#include <strings.h>

typedef struct {
  VEC(Name) wanted;
  Map declaration; // after which a wanted name gets its SAVE
  Map is_threadprivate, is_dynamic, is_excluded, is_equivalenced;
  bool has_common, is_hopeless;
} MainVariables;

static void want(MainVariables *variables, Name name, Stmt *statement) {
  if (!map_get(&variables->declaration, name)) PUSH(variables->wanted, name);
  map_put(&variables->declaration, name, statement);
}

// The names in the list, but for those of COMMON blocks.
static void note_threadprivate(MainVariables *variables, Stmt *directive) {
  for (const char *at = strchr(directive->span.statement->text, '('); at; at = strchr(at, ',')) {
    at += 1 + strspn(at + 1, " ");
    size_t length = 0;
    while (is_name_character(at[length])) length++;
    if (!length) continue;
    want(variables, name_from(at, length), directive);
    map_put(&variables->is_threadprivate, name_from(at, length), directive);
  }
}

// Whether a parenthesis follows the name anywhere, as one would follow that of an external function.
static bool is_applied(const Source *source, Name name) {
  FOR_EACH(statement, source->statements) {
    for (const char *at = statement->text; (at = strcasestr(at, name)); at++) {
      const char *end = at + strlen(name);
      bool starts_name = at == statement->text || !(is_name_character(at[-1]) || at[-1] == '%');
      if (starts_name && end[strspn(end, " ")] == '(') return true;
    }
  }
  return false;
}

static void note_declaration(MainVariables *variables, Stmt *statement, const Source *source) {
  Attributes attributes = attribute_bits(statement->attributes);
  variables->is_hopeless |= attributes & ATTR(SAVE) && !statement->entities.count;
  FOR_EACH(entity, statement->entities) {
    bool is_object = statement->type && statement->type->base == BASE_DERIVED;
    if (entity->shape || statement->shape || (is_object && !is_applied(source, entity->name)))
      want(variables, entity->name, statement);
    if (entity->initial || attributes & (ATTR(SAVE) | ATTR(PARAMETER) | ATTR(EXTERNAL)))
      map_put(&variables->is_excluded, entity->name, statement);
    if (attributes & (ATTR(ALLOCATABLE) | ATTR(POINTER) | CUDA_DATA_ATTRIBUTES))
      map_put(&variables->is_dynamic, entity->name, statement);
  }
}

static void note_statement(MainVariables *variables, Stmt *statement, const Source *source) {
  bool is_common = statement->kind == STMT_STORAGE && equal(statement->name, "common");
  variables->has_common |= is_common;
  variables->is_hopeless |= statement->kind == STMT_INVALID;
  if (statement->kind == STMT_DECLARATION) note_declaration(variables, statement, source);
  if (is_openmp(statement) && starts_with_word(statement, "threadprivate")) note_threadprivate(variables, statement);
  FOR_EACH(entity, statement->entities) {
    if (is_common || statement->kind == STMT_CRAY_POINTER) map_put(&variables->is_excluded, entity->name, statement);
    if (statement->kind == STMT_STORAGE && equal(statement->name, "equivalence"))
      map_put(&variables->is_equivalenced, entity->name, statement);
  }
}

static bool needs_save(const MainVariables *variables, Name name) {
  bool may_be_in_common = variables->has_common && map_get(&variables->is_equivalenced, name);
  if (may_be_in_common || map_get(&variables->is_excluded, name)) return false;
  return map_get(&variables->is_threadprivate, name) || !map_get(&variables->is_dynamic, name);
}

void save_main_variables(const Unit *unit, const Source *source) {
  if (unit->kind != UNIT_PROGRAM || !host_has_bug(BUG_MAIN_ON_STACK)) return;
  MainVariables variables = {0};
  FOR_EACH(statement, unit->body) {
    if (is_executable(statement)) break;
    note_statement(&variables, statement, source);
  }
  FOR_EACH(name, variables.wanted)
    if (!variables.is_hopeless && needs_save(&variables, name))
      add_lines(edit_of(map_get(&variables.declaration, name)), SLOT_DECLARATIONS, format("save :: %s", name));
}

const char *host_with_saved_main(const File *file) {
  edits_begin(file->source);
  FOR_EACH(unit, file->units) save_main_variables(unit, file->source);
  return has_edits() ? edited_source() : NULL;
}
