// The Fortran text of a summary. It holds source that its module's author may not mean to ship, so it has only what
// users can reach: a private declaration or procedure, or a host procedure's local, goes in only if something else
// that is in names it.
#include "sema/sema.h"
#include "summary/internal.h"

typedef struct {
  const ModuleSearch *search;
  const Source *source;
  const Unit *module;
  Bodies bodies;
  bool is_located;
  StmtList directives; // OpenACC's DECLARE and ROUTINE, at any depth
} Writer;

// What the offloader has found depends on the flags, as the text for a fingerprint below BODIES_PLAIN must not.
static bool shows_plans(const Writer *writer) { return writer->is_located || writer->bodies == BODIES_PLAIN; }

// A declaration or a procedure.
typedef struct {
  Text text;
  StringList names; // that it declares; with none it is always kept
  bool is_kept;
} Part;
typedef VEC(Part *) PartList;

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

typedef struct {
  Map declarers; // from a name to a PartList
  PartList kept;
  bool is_fixed_form;
} Selection;

static void keep(Selection *selection, Part *part) {
  if (!part->is_kept) PUSH(selection->kept, part);
  part->is_kept = true;
}

// A name may end a word, as a kind does in 1.0_wp, or anything in fixed form, whose statements have lost their blanks.
static void keep_named_in(Selection *selection, const char *text) {
  enum { LONGEST_NAME = 128 };
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";
  while (*text) {
    size_t length = strspn(text, letters);
    for (size_t from = length > LONGEST_NAME ? length - LONGEST_NAME : 0; from < length; from++) {
      bool may_start = !from || selection->is_fixed_form || text[from - 1] == '_';
      const PartList *parts = may_start ? map_get(&selection->declarers, name_from(text + from, length - from)) : NULL;
      for (int i = 0; parts && i < parts->count; i++) keep(selection, parts->items[i]);
    }
    bool is_line_marker = text[0] == '\n' && text[1] == '#';
    text += length ? length : is_line_marker ? 1 + strcspn(text + 1, "\n") : 1;
  }
}

static void add_reachable(Text *out, const Writer *writer, PartList parts) {
  Selection selection = {.is_fixed_form = writer->source->options.fixed_form};
  FOR_EACH(part, parts) {
    if (!part->names.count) keep(&selection, part);
    FOR_EACH(name, part->names) {
      if (!map_get(&selection.declarers, name)) map_put(&selection.declarers, name, NEW_ARRAY(PartList, 1));
      PUSH(*(PartList *)map_get(&selection.declarers, name), part);
    }
  }
  FOR_EACH(part, selection.kept) keep_named_in(&selection, text_string(&part->text));
  FOR_EACH(part, parts)
    if (part->is_kept) text_append(out, text_string(&part->text), part->text.length);
}

static Part *statement_part(const Writer *writer, const Stmt *statement, StringList names) {
  Part *part = NEW(Part, .names = names);
  add_statements(&part->text, writer->source, statement, statement->end ? statement->end : statement, false);
  return part;
}

static void add_data_names(StringList *names, const Expr *object) {
  while (object->kind == EXPR_APPLY || object->kind == EXPR_MEMBER) object = object->left;
  if (object->kind == EXPR_NAME) PUSH(*names, object->text);
  FOR_EACH(item, object->items) add_data_names(names, item);
}

// None for a statement that may matter although nothing names it, such as USE or the interface of an operator.
static StringList declared_names(const Stmt *statement) {
  StringList names = {0};
  bool has_plain_name = statement->name && !strchr(statement->name, '(');
  if ((statement->kind == STMT_TYPE || statement->kind == STMT_INTERFACE) && has_plain_name)
    PUSH(names, statement->name);
  for (int i = 0; statement->kind == STMT_DATA && i < statement->exprs.count; i += 2)
    add_data_names(&names, statement->exprs.items[i]);
  if (statement->kind == STMT_INTERFACE && names.count) {
    FOR_EACH(body, statement->units) PUSH(names, body->name);
  }
  if (statement->kind != STMT_DECLARATION) return names;
  FOR_EACH(entity, statement->entities) {
    if (strchr(entity->name, '(')) return (StringList){0};
    PUSH(names, entity->name);
  }
  return names;
}

// A caller that leaves data on the device must know what is evaluated on entry, and what is finalized.
static bool has_work_on_entry(const Unit *unit, StringList names) {
  FOR_EACH(name, names) {
    Symbol *local = own_symbol(unit->scope, name);
    if (!local || local->kind != SYMBOL_VARIABLE) continue;
    bool is_automatic = complete(local)->form == FORM_EXPLICIT && !has_constant_shape(local);
    if (is_automatic || local->type.derived || (local->length && local->type.length < 0)) return true;
  }
  return false;
}

static void add_interface(Text *out, const Writer *writer, const Unit *unit) {
  PartList parts = {0};
  PUSH(parts, statement_part(writer, unit->head, (StringList){0}));
  bool keeps_data = unit->keeps_data_on_device && shows_plans(writer);
  if (keeps_data) text_add(&LAST(parts)->text, "!dir$ " KEEPS_DATA_DIRECTIVE "\n");
  bool executing = false;
  FOR_EACH(statement, unit->body) {
    executing |= statement->kind >= STMT_ASSIGN;
    // A declaration that did not parse stays, so that it is reported if a user of the module depends on it.
    bool declares = is_specification(statement) || (statement->kind == STMT_INVALID && !executing);
    if ((!declares || statement->kind == STMT_DATA) && statement->kind != STMT_ENTRY) continue;
    StringList names = declared_names(statement);
    PUSH(parts,
         statement_part(writer, statement, keeps_data && has_work_on_entry(unit, names) ? (StringList){0} : names));
  }
  add_reachable(out, writer, parts);
}

static bool is_routine(const Writer *writer, const Unit *unit) {
  const Unit *module = writer->module;
  const Symbol *declared = unit->kind == UNIT_MODULE_PROCEDURE ? lookup_specific(module->scope, unit->name) : NULL;
  if (declared && declared->unit && is_openacc_routine(declared->unit)) return true;
  FOR_EACH(directive, writer->directives) {
    const Clause *named = find_clause(directive, "routine");
    int index = directive->span.statement->index;
    if (named ? named->variables.items[0]->text == unit->name
              : equal(directive->name, "routine") && index > unit->head->span.statement->index &&
                    index < unit->end->span.statement->index)
      return true;
  }
  return false;
}

static bool needs_body(const Writer *writer, const Unit *unit) {
  Attributes attributes = procedure_attributes(unit->scope->procedure);
  if (is_device_code(attributes) || is_routine(writer, unit)) return true;
  if (writer->bodies >= BODIES_PURE && attributes & (ATTR(PURE) | ATTR(ELEMENTAL))) return true;
  return writer->bodies >= BODIES_PLAIN && unit->suits_loops;
}

static Part *procedure_part(const Writer *writer, const Unit *unit) {
  Part *part = NEW_ARRAY(Part, 1);
  Text *out = &part->text;
  if (!unit->scope->has_entry) PUSH(part->names, unit->name);
  if (needs_body(writer, unit)) {
    add_statements(out, writer->source, unit->head, unit->head, writer->is_located);
    if (unit->keeps_data_on_device && shows_plans(writer)) text_add(out, "!dir$ " KEEPS_DATA_DIRECTIVE "\n");
    Stmt first = {.span.statement = writer->source->statements.items[unit->head->span.statement->index + 1]};
    add_statements(out, writer->source, &first, unit->end, writer->is_located);
    if (writer->is_located) add_line_marker(out, summary_path(writer->search, ".", summary_name(writer->module)), 1);
    return part;
  }
  add_interface(out, writer, unit);
  StringList outline = unit->outline && shows_plans(writer) ? split_lines(unit->outline) : (StringList){0};
  FOR_EACH(line, outline) text_printf(out, "      %s\n", line);
  add_statements(out, writer->source, unit->end, unit->end, false);
  return part;
}

// A submodule sees all that its ancestors have.
static bool may_have_submodule(const Unit *module) {
  StmtList interfaces = summary_statements(module, STMT_INTERFACE);
  FOR_EACH(interface, interfaces) {
    FOR_EACH(body, interface->units)
      if (attribute_bits(body->prefixes) & ATTR(MODULE)) return true;
  }
  return module->kind == UNIT_SUBMODULE;
}

static bool is_any_public(const Unit *module, StringList names) {
  FOR_EACH(name, names)
    if (is_public(module->scope, name)) return true;
  return false;
}

// `private :: a, b` must not keep `b` for the sake of `a`, and does no harm if they are gone.
static bool lists_private_names(const Stmt *statement) {
  return statement->kind == STMT_DECLARATION && !statement->type && statement->entities.count &&
         attribute_bits(statement->attributes) == ATTR(PRIVATE);
}

Text summary_text(const ModuleSearch *search, const Source *source, const Unit *module, Bodies bodies,
                  bool is_located) {
  const Writer writer = {search, source, module, bodies, is_located, summary_statements(module, STMT_ACC_DECLARATION)};
  PartList parts = {0};
  PUSH(parts, statement_part(&writer, module->head, (StringList){0}));
  FOR_EACH(statement, module->body) {
    if (!lists_private_names(statement)) {
      PUSH(parts, statement_part(&writer, statement, declared_names(statement)));
      continue;
    }
    FOR_EACH(entity, statement->entities) {
      PUSH(parts, NEW_ARRAY(Part, 1));
      text_printf(&LAST(parts)->text, "      private :: %s\n", entity->name);
      // Without this line, a name or a generic from a module that it uses would be passed on.
      bool is_own = map_get(&module->scope->names, entity->name) && !lookup_generics(module->scope, entity->name).count;
      if (is_own) PUSH(LAST(parts)->names, entity->name);
    }
  }
  if (module->contains) PUSH(parts, statement_part(&writer, module->contains, (StringList){0}));
  FOR_EACH(unit, module->units) PUSH(parts, procedure_part(&writer, unit));
  PUSH(parts, statement_part(&writer, module->end, (StringList){0}));

  bool shows_all = may_have_submodule(module);
  FOR_EACH(part, parts)
    if (shows_all || is_any_public(module, part->names)) part->names.count = 0;
  Text out = {0};
  add_reachable(&out, &writer, parts);
  return out;
}

bool has_device_parts(const Unit *module) {
  FOR_EACH(unit, module->units)
    if (unit->scope->is_device) return true;
  return has_device_content(module->scope) || summary_statements(module, STMT_ACC_DECLARATION).count;
}
