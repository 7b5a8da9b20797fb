// Changes to statements, and the output that they make of the source.
#include "host/internal.h"

#include <ctype.h>

typedef struct {
  int begin, end;
  const char *text;
} Splice;

struct Edit {
  StringList slots[SLOT_COUNT];
  VEC(Splice) splices; // in order, and apart
  bool is_removed, loses_label;
  Edit *leader;
};

static const Source *source;
static Edit **edits;
static StringList runtime_names;
const char *runtime_prefix;

void edits_begin(const Source *text) {
  source = text;
  edits = NEW_ARRAY(Edit *, text->statements.count + 1);
}

static Edit *edit_at(int index) {
  if (!edits[index]) edits[index] = NEW_ARRAY(Edit, 1);
  return edits[index];
}

Edit *edit_of(const Stmt *statement) { return edit_at(statement->span.statement->index); }
bool is_edited(const Stmt *statement) { return edits[statement->span.statement->index] != NULL; }

bool has_edits(void) {
  for (int i = 0; i < source->statements.count; i++)
    if (edits[i]) return true;
  return false;
}

Edit *edit_ahead_of(const Stmt *statement) {
  Edit *edit = edit_of(statement);
  if (!edit->leader) edit->leader = NEW_ARRAY(Edit, 1);
  return edit->leader;
}

static void note_runtime_name(const char *start) {
  size_t length = 0;
  while (isalnum((unsigned char)start[length]) || start[length] == '_') length++;
  Name name = name_from(start, length);
  FOR_EACH(known, runtime_names)
    if (known == name) return;
  PUSH(runtime_names, name);
}

StringList take_runtime_names(void) {
  StringList names = runtime_names;
  runtime_names = (StringList){0};
  return names;
}

static const char *with_runtime_names(const char *text) {
  if (!strchr(text, '@')) return text;
  Text out = {0};
  char quote = 0;
  for (const char *at = text; *at; at++) {
    if (*at == '@' && !quote) {
      note_runtime_name(at + 1);
      text_add(&out, runtime_prefix);
      continue;
    }
    if (quote && *at == '\\' && source->options.backslash && at[1])
      text_append(&out, at++, 1);
    else if (quote ? *at == quote : *at == '\'' || *at == '"')
      quote = (char)(quote ? 0 : *at);
    text_append(&out, at, 1);
  }
  return out.data;
}

const char *string_literal(const char *text) {
  Text out = {0};
  for (const char *at = text; *at; at++) {
    if (*at == '\'' || (*at == '\\' && source->options.backslash)) text_append(&out, at, 1);
    text_append(&out, iscntrl((unsigned char)*at) ? "?" : at, 1);
  }
  return format("'%s'", text_string(&out));
}

void add_lines(Edit *edit, Slot slot, const char *lines) {
  if (*lines) PUSH(edit->slots[slot], with_runtime_names(lines));
}

void remove_statement(const Stmt *statement) { edit_of(statement)->is_removed = true; }

void remove_between(const Stmt *first, const Stmt *last, StmtList kept) {
  for (int i = first->span.statement->index + 1; i < last->span.statement->index; i++) {
    bool keep = false;
    FOR_EACH(statement, kept)
      keep |= i >= statement->span.statement->index && i <= last_statement(statement)->span.statement->index;
    if (!keep) edit_at(i)->is_removed = edit_at(i)->loses_label = true;
  }
}

void splice(Span span, const char *pattern, ...) {
  Text text = {0};
  va_list arguments;
  va_start(arguments, pattern);
  text_vprintf(&text, pattern, arguments);
  va_end(arguments);
  Edit *edit = edit_at(span.statement->index);
  __typeof__(edit->splices) later = {0};
  while (edit->splices.count && LAST(edit->splices).begin >= span.begin)
    PUSH(later, edit->splices.items[--edit->splices.count]);
  PUSH(edit->splices, (Splice){span.begin, span.end, with_runtime_names(text_string(&text))});
  for (; later.count; later.count--)
    if (LAST(later).end > span.end) PUSH(edit->splices, LAST(later));
}

bool is_replaced(Span span) {
  const Edit *edit = edits[span.statement->index];
  if (!edit) return false;
  FOR_EACH(piece, edit->splices)
    if (piece.begin <= span.begin && piece.end >= span.end) return true;
  return false;
}

const char *rendered(Span span) {
  const Edit *edit = edits[span.statement->index];
  if (!edit) return span_text(span);
  Text out = {0};
  int at = span.begin;
  FOR_EACH(piece, edit->splices) {
    if (piece.begin < at || piece.end > span.end) continue;
    text_append(&out, span.statement->text + at, (size_t)(piece.begin - at));
    text_add(&out, piece.text);
    at = piece.end;
  }
  text_append(&out, span.statement->text + at, (size_t)(span.end - at));
  return text_string(&out);
}

typedef struct {
  Text text;
  Location next; // where the host compiler believes that the next line is
} Output;

static void move_to(Output *out, const char *file, int line) {
  if (line != out->next.line || !equal(file, out->next.file)) {
    text_printf(&out->text, "# %d \"", line);
    for (const char *c = file; *c; c++) {
      if (*c == '"' && host_has_bug(BUG_QUOTE_IN_LINE_MARKER))
        text_add(&out->text, "'");
      else
        text_printf(&out->text, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c == '\n' ? ' ' : *c);
    }
    text_add(&out->text, "\"\n");
  }
  out->next = (Location){.file = file, .line = line + 1};
}

static void copy_lines(Output *out, int first, int end) {
  for (int i = first; i < end; i++) {
    move_to(out, source->lines.items[i].file, source->lines.items[i].number);
    text_add(&out->text, source->lines.items[i].text);
    text_add(&out->text, "\n");
  }
}

// The host compiler shows the user's line with our column, so the indentation is kept where the form allows.
static void write_lines(Output *out, const SourceStatement *statement, int label, const char *lines) {
  enum { WIDEST_INDENTATION = 132 };
  Location loc = source_location(statement, 0);
  if (loc.column > WIDEST_INDENTATION) loc.column = 1;
  for (const char *line = lines; *line; label = 0) {
    int length = (int)strcspn(line, "\n");
    move_to(out, loc.file, loc.line);
    int indentation = starts_with(line, "!$") ? 0 : source->options.fixed_form ? 6 : loc.column - 1;
    text_printf(&out->text, "%-*s%.*s\n", indentation, label ? format("%d ", label) : "", length, line);
    line += length + (line[length] == '\n');
  }
}

static void write_slots(Output *out, const SourceStatement *statement, const Edit *edit, Slot first, Slot end) {
  for (Slot slot = first; edit && slot < end; slot++) {
    FOR_EACH(lines, edit->slots[slot]) write_lines(out, statement, 0, lines);
  }
}

static void write_statement(Output *out, const SourceStatement *statement, bool has_own_lines) {
  const Edit *edit = edit_at(statement->index);
  write_slots(out, statement, edit->leader, SLOT_BEFORE, SLOT_COUNT);
  bool label_moves = statement->label && (edit->is_removed || edit->slots[SLOT_BEFORE].count);
  if (label_moves && !edit->loses_label) write_lines(out, statement, statement->label, "continue");
  write_slots(out, statement, edit, SLOT_BEFORE, SLOT_AFTER);
  if (!edit->is_removed && has_own_lines && !edit->splices.count && !label_moves)
    copy_lines(out, statement->first_line, statement->last_line + 1);
  else if (!edit->is_removed && statement->sentinel == SENTINEL_NONE)
    write_lines(out, statement, label_moves ? 0 : statement->label, rendered((Span){statement, 0, statement->length}));
  write_slots(out, statement, edit, SLOT_AFTER, SLOT_COUNT);
}

const char *edited_source(void) {
  Output out = {0};
  SourceStatement *const *statements = source->statements.items;
  int copied = 0;
  for (int first = 0, end; first < source->statements.count; first = end) {
    // Statements that share a line are written together.
    int first_line = statements[first]->first_line;
    int last_line = statements[first]->last_line;
    bool edited = edits[first] != NULL;
    for (end = first + 1; end < source->statements.count && statements[end]->first_line <= last_line; end++) {
      edited |= edits[end] != NULL;
      if (statements[end]->last_line > last_line) last_line = statements[end]->last_line;
    }
    if (!edited) continue;
    copy_lines(&out, copied, first_line);
    for (int i = first; i < end; i++) write_statement(&out, statements[i], end == first + 1);
    copied = last_line + 1;
  }
  copy_lines(&out, copied, source->lines.count);
  return text_string(&out.text);
}
